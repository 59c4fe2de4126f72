"""AdaBoost: trees that vote for a class, and the row weights that each leaves for the next.

With two classes a vote is +1 or −1. With more it is a class's number, from 0, and the method is
SAMME (Zhu, Zou, Rosset and Hastie, 2009). The row weights always add up to 1.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.algorithm import Algorithm, Model, State
from gbexplain.engine.criteria.impurity import ByImpurity
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, Reached, TreePlace, finished, kept_paths
from gbexplain.engine.tree_inputs import Leaf, SideColumns, Sums
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT
from gbexplain.trace.json_shapes import Ending
from gbexplain.trace.nodes import Tree
from gbexplain.trees import voting


class Round(NamedTuple):
    """What comes of one tree."""

    is_wrong: Array  # for each row
    error: Number  # ε
    alpha: float
    Z: float
    weights: Array  # for the next tree
    ending: Ending | None  # why there is no next tree


def _round(
    setup: Setup, weights: Array, votes: Iterable[tuple[int, Array]], alpha: float | None = None
) -> Round:
    """`votes` has each leaf's class, and its rows. Without an α, the formula's is taken."""
    K = len(setup.data.classes or ())
    is_wrong = np.zeros(len(weights), dtype=bool)
    for voted, rows in votes:
        is_wrong[rows] = setup.data.y[rows] != voted
    error = (weights * is_wrong).sum()
    ending: Ending | None = None
    if error <= 0:
        ending = "perfect"
    elif error * K >= (K - 1) * (1 - setup.conventions.tie):
        ending = "chance"
    odds = 1 if ending else (1 - error) / error * (K - 1)
    power = min(float(setup.eta) * math.log(odds), 600)
    # A wrong row gains this factor on a right one, whichever way α is written.
    factor = odds if setup.eta == 1 else math.exp(power)
    has_half = setup.settings.vote == "half"
    by_formula = power / 2 if has_half else power
    alpha = by_formula if alpha is None else alpha
    if abs(alpha - by_formula) > 1e-9:  # a saved model's, on another table; or a perfect tree's
        factor = math.exp(min(2 * alpha if has_half else alpha, 600))
    scaled = np.where(is_wrong, weights * factor, weights)
    Z = float(scaled.sum()) * (math.exp(-alpha) if has_half else 1)
    return Round(is_wrong, error, alpha, Z=Z, weights=scaled / scaled.sum(), ending=ending)


def leaf_for(voted: int, n_classes: int, alpha: float) -> Leaf:
    if n_classes == 2:
        return Leaf(2 * voted - 1, alpha * (2 * voted - 1), 0)
    return Leaf(voted, alpha, voted)


def class_of(vote: Number, setup: Setup) -> int:
    return int(vote > 0) if len(setup.y) == 1 else int(vote)


def say_of(tree: GrownTree) -> float:
    """α, which every leaf holds."""
    return abs(next(node.output for node in tree.values() if node.stop))


def _round_from(
    setup: Setup, weights: Array, tree: GrownTree, reached: Reached, by_formula: bool = False
) -> Round:
    """With the α that the tree has, unless the formula's is asked for."""
    votes = ((class_of(tree[path].weight, setup), rows) for path, rows in reached.items())
    return _round(setup, weights, votes, None if by_formula else say_of(tree))


@dataclass(frozen=True, eq=False, kw_only=True)
class VoteInputs(ByImpurity):
    """A tree whose leaves vote for a class, all with the same say α."""

    perfect_alpha: float  # for a tree with ε = 0, where the formula's α is infinite

    @property
    def is_two_way(self) -> bool:
        """Whether the two sides of a split must vote opposite ways."""
        is_stump = self.setup.settings.depth == 1
        return self.measure == "error" and is_stump and len(self.by_class) == 2

    @property
    def offers_no_split(self) -> bool:
        """Opposite votes may be worse than one vote for every row, so that is a stump too."""
        return self.is_two_way and not self.setup.settings.always_split

    def classes_chosen(self, left: Array, right: Array) -> tuple[Array, Array]:
        if not self.is_two_way:
            return super().classes_chosen(left, right)
        on_left = self.majority(left + right[::-1])  # what each way round gets right
        return on_left, 1 - on_left

    def splits_without_gain(self, rows: Array) -> bool:
        return self.is_two_way or super().splits_without_gain(rows)

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        class_weights = {path: self.class_weights(node.rows) for path, node in sums.items()}
        voted = {path: self.majority(each) for path, each in class_weights.items()}
        if self.is_two_way and ROOT not in sums:
            voted["L"], voted["R"] = self.classes_chosen(class_weights["L"], class_weights["R"])
        votes = ((int(voted[path]), node.rows) for path, node in sums.items())
        found = _round(self.setup, self.row_weights, votes)
        alpha = self.perfect_alpha if found.ending == "perfect" else found.alpha
        return {path: leaf_for(int(k), len(self.by_class), alpha) for path, k in voted.items()}

    def output_for(self, weight: Number, tree: GrownTree) -> Number:
        alpha = say_of(tree)
        return alpha * weight if len(self.by_class) == 2 else alpha

    # A trace has the same fields under every method. These two say what AdaBoost puts in them.

    def row_columns(self) -> tuple[Array, Array, Array]:
        """For two classes, they are the derivatives of exponential loss, scaled as the weights."""
        signs = 2 * self.setup.y[-1] - 1
        return signs, 0 - signs * self.row_weights + 0, self.row_weights

    def sides(self, line: Line, is_split: bool, is_brief: bool) -> list[SideColumns]:
        both = line.sums(self.by_class)
        chosen = self.classes_chosen(*both) if is_split else map(self.majority, both)
        found = []
        for n, class_weights, voted in zip(self.counts(line), both, chosen, strict=True):
            W = class_weights.sum(axis=0)
            impurity = self.side_impurity(class_weights, voted)
            wrong_less_right = W - 2 * class_weights[voted, np.arange(len(voted))]
            columns = SideColumns(
                n=n,
                G=wrong_less_right,
                H=W,
                similarity=0 - impurity,
                sse=impurity,
                weight=2 * voted - 1 if len(self.by_class) == 2 else voted,
                W=W,
                mean=formulas.leaf_weight(wrong_less_right, W),
            )
            found.append(columns)
        return found


def round_of(tree: Tree, by_formula: bool = False) -> Round:
    """A tree's error, its α, and the row weights that it leaves."""
    return _round_from(
        setup=tree.inputs.setup,
        weights=tree.inputs.cover,
        tree=tree.grown,
        reached=tree.reached,
        by_formula=by_formula,
    )


class Reweighing(Algorithm):
    may_stop_early = True

    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data).astype(float), setup.weights / setup.weights.sum())

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> list[VoteInputs]:
        # A perfect tree is given enough to outvote all before it, except in scikit-learn.
        lead = 0 if setup.settings.like else math.ceil(np.abs(state.margins).max())
        inputs = VoteInputs(
            setup=setup,
            place=TreePlace(iteration),
            loss=setup.loss,
            predictions=setup.predictions(state.margins)[0],
            row_weights=state.weights,
            measure=setup.settings.stump or "error",
            perfect_alpha=lead + 1,
        )
        return [inputs]

    def advance(
        self, setup: Setup, before: State, trees: Sequence[GrownTree], reached: Sequence[Reached]
    ) -> State:
        own = _round_from(setup, before.weights, trees[0], reached[0])
        after = super().advance(setup, before, trees, reached)
        return after._replace(weights=own.weights, ending=own.ending)

    def iteration_fields(self, trace: Any, first_tree: Tree) -> dict[str, Any]:
        own = round_of(first_tree)
        return {"error": own.error, "alpha": own.alpha, "Z": own.Z, "weights": own.weights}

    def finished(self, setup: Setup, trees: Sequence[GrownTree], plain_sum: Model) -> Model:
        voters = []
        for iteration, tree in enumerate(trees, start=1):
            votes = [tree[path].weight for path in kept_paths(tree)]
            voters.append(voting.Voter(finished(tree, TreePlace(iteration)), votes, say_of(tree)))
        return voting.voting_model(
            plain_sum.with_importance("votes").identity,
            plain_sum.features,
            plain_sum.classes,
            voters,
            comparing=plain_sum.forest.comparing,
            gives_probabilities=bool(setup.settings.like),
        )

    def predictions(self, setup: Setup, margins: Array, model: Callable[[], Model]) -> Array:
        """A probability is a share of all the votes, so it takes the finished model."""
        return model().link.predict(margins)

    def stored_leaf(self, model: Model, node: int, eta: float) -> Leaf:
        alpha = model.forest.scales[model.forest.tree_of[node]]
        return leaf_for(voting.voted(model, node), len(model.classes), alpha)
