"""A training row's credit: its terms in every leaf that the asked row reaches.

A leaf adds η × −G / (H + λ), and G is a sum, so each of its rows has a term η × −g / (H + λ). The
base and all the terms add up to the asked row's raw score.

α or a limit on the weights may make a leaf add something else. If that is a share of the plain sum,
every term is scaled by the share. Anything beyond is divided among the leaf's rows by their h.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import GrownTree, TreePlace
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, branches_of, child
from gbexplain.trace.nodes import Tree
from gbexplain.trace.run import Trace

# How a leaf's output stands to the plain sum: that sum, a share of it, none, or more than all.
Form = Literal["plain", "scaled", "replaced", "extended"]


class NoCredit(InputError):
    def __init__(self, reason: str):
        self.reason = reason
        super().__init__(f"No credit can be given to this model's training rows: {reason}.")


class Terms(NamedTuple):
    rows: Array  # that the leaf was made from, in rising order
    values: Array
    form: Form


def rate_of(inputs: TreeInputs, tree: GrownTree, path: str, H: Number) -> Number:
    """What a leaf adds for each unit of −G, short of α and any limit."""
    return inputs.within(tree[path].inherited).leaf_rate(H, is_lone=path == ROOT)


def _rows_in(tree: Tree, leaf: str) -> Array:
    rows, path = tree.inputs.rows, ROOT
    for side in branches_of(leaf):
        split = tree.grown[path].split
        assert split is not None
        rows = tree.inputs.setup.divide(rows, split)[split.branches.index(side)]
        path = child(path, side)
    return np.sort(rows)


def terms_of(tree: Tree, path: str) -> Terms:
    inputs, setup = tree.inputs, tree.inputs.setup
    if inputs.draw.rows is not None and not setup.settings.method.kernel.corrects_earlier_trees:
        raise NoCredit("it is worked out for boosting and for one tree, and not for a forest")
    if inputs.why_no_sum:
        raise NoCredit(inputs.why_no_sum)
    where = f"leaf {path} of iteration {tree.iteration}"
    rows, output = _rows_in(tree, path), tree.grown[path].output
    if not len(rows):
        raise NoCredit(f"no row of this table reaches {where}")
    _, g, h = (column.take(rows) for column in inputs.row_columns())
    rate = rate_of(inputs, tree.grown, path, h.sum())
    plain = 0 - rate * g
    free = plain.sum()
    # A library's gradients are good only to float32's last digit of the prediction.
    is_library = bool(tree.stored or setup.settings.like)
    blur = 2e-6 * rate * setup.gradient_size * setup.weights.take(rows).sum() if is_library else 0
    slack = (1e-4 if is_library else 1e-9) * np.abs(plain).sum() + blur + rate * setup.noise
    form: Form
    if abs(output - free) <= slack and not setup.alpha:
        form, kept = "plain", 1
    elif not (setup.alpha or setup.settings.bounds_weights):
        raise NoCredit(
            f"{where} adds {float(output):.6g}, but its rows in this table give {float(free):.6g}"
        )
    elif output * free <= 0:
        form, kept = "replaced", 0
    elif abs(output) <= abs(free):
        form, kept = "scaled", output / free
    else:
        form, kept = "extended", 1
    values = kept * plain
    if form != "plain" or tree.stored:  # what is left of a saved leaf is the library's rounding
        shares = h / h.sum() if h.sum() else np.full(len(rows), 1 / len(rows))
        values = values + (output - kept * free) * shares
    return Terms(rows, values + 0, form)  # adding 0 turns −0.0 into 0.0


class Totals(NamedTuple):
    """Each is (K, n_training_rows)."""

    credits: Array
    n_leaves: Array  # that the row shares with the asked one
    forms: frozenset[Form]  # of those leaves


@dataclass(frozen=True)
class Credits:
    """For the asked row `x`, as the model reads it."""

    trace: Trace
    x: Array
    progress: Callable[[int, int], None] | None = None

    def _leaves(self, x: Array) -> dict[TreePlace, str]:
        model, forest = self.trace.model, self.trace.model.forest
        reached = model.reach(x[:, None])[:, 0].tolist()
        return {
            TreePlace(int(forest.iterations[tree]), int(forest.outputs[tree])): forest.path(leaf)
            for tree, leaf in zip(model.trees, reached, strict=True)
        }

    @cached_property
    def leaves(self) -> dict[TreePlace, str]:
        """The one that it reaches in each tree."""
        return self._leaves(self.x)

    def leaves_of(self, row: int) -> dict[TreePlace, str]:
        """The same for a training row, in the trees that drew it."""
        setup = self.trace.setup
        return {
            place: path
            for place, path in self._leaves(setup.X[:, row]).items()
            if (drawn := setup.draw(place).rows) is None or row in drawn
        }

    def shared_with(self, row: int, k: int) -> Iterator[TreePlace]:
        """The trees of one margin in which a training row has a term."""
        own = self.leaves_of(row).items()
        return (place for place, path in own if place.tree == k and path == self.leaves[place])

    @cached_property
    def totals(self) -> Totals:
        trace = self.trace
        shape = len(trace.base), trace.data.n_rows
        credits = np.zeros(shape, dtype=object if trace.settings.fractions else float)
        n_leaves = np.zeros(shape, dtype=int)
        forms = set()
        for iteration in trace.iterations:
            for tree in iteration.trees:
                terms = terms_of(tree, self.leaves[tree.inputs.place])
                credits[tree.index, terms.rows] += terms.values
                n_leaves[tree.index, terms.rows] += 1
                forms.add(terms.form)
            if self.progress:
                self.progress(iteration.iteration, trace.settings.iterations)
        return Totals(credits, n_leaves, frozenset(forms))
