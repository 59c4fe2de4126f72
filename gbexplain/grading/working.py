"""A run as it is done by hand: each number from the ones written before it.

Where a student's own number has been adopted, later steps use it. The trees come from the engine,
which is given that student's base, gradients and splits as overrides. A slip swaps the formula of
a step. Every value has a first axis with an entry for each pencil; see `pencils.py`.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.growth import falls_short
from gbexplain.engine.losses import Robust
from gbexplain.grading.rounding import Pencils
from gbexplain.models.ledger import encode
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child
from gbexplain.steps.keys import Key

if TYPE_CHECKING:
    from gbexplain.grading.student_run import Paper

Formula = Callable[[Any], Array]
At = TypeVar("At", bound="_At")


class NoSuchNumber(Exception):
    """The tree has no such node, or the node no split."""


class Working:
    def __init__(
        self,
        paper: "Paper",
        pencils: Pencils,
        swapped: dict[str, Formula] | None = None,
        since: int = 0,
    ):
        """`swapped` formulas apply from iteration `since`."""
        self.paper, self.pencils, self.swapped, self.since = paper, pencils, swapped or {}, since
        self.setup, self.known = paper.key.setup, dict[Hashable, Array]()
        self._trees: dict[tuple[int, int], Rows] = {}
        self._values: dict[Key, Array] = {}

    def tree(self, iteration: int, k: int) -> "Rows":
        if (iteration, k) not in self._trees:
            self._trees[iteration, k] = Rows(self, iteration, k)
        return self._trees[iteration, k]

    def at(self, key: Key) -> "_At":
        """The place whose step `key.field` is the key's number."""
        if key.field in ("base", "predict", "loss"):
            return Whole(self, key.iteration, name=key.name)
        tree = self.tree(key.iteration, key.tree)
        if key.path is None:
            return tree
        if key.field in ("gain", "split_sse", "pruned"):
            return tree.division(key.path, key.candidate)
        if key.side:
            division = tree.division(key.path, key.candidate)
            return division.left if key.side == "L" else division.right
        return tree.group(key.path)

    def value(self, key: Key) -> Array:
        if key not in self._values:
            values: Array = getattr(self.at(key), key.field)
            self._values[key] = values.reshape(len(values), -1)[:, key.cell or 0]
        return self._values[key]


class step:
    """A number that is written down, and that an answer or a slip may replace."""

    def __init__(self, formula: Formula):
        self.formula, self.name = formula, formula.__name__

    def __get__(self, at: "_At", owner: type) -> Array:
        working, name = at.working, (at.identity, self.name)
        if name not in working.known:
            swapped = working.swapped.get(self.name) if at.iteration >= working.since else None
            with np.errstate(all="ignore"):
                values = working.pencils.write(
                    np.asarray((swapped or self.formula)(at), dtype=float)
                )
            if name in working.paper.adopted:
                values = values.copy()
                for cell, (value, last_digit) in working.paper.adopted[name].items():
                    values.reshape(len(values), -1)[:, cell] = (
                        value + last_digit * working.pencils.wobble
                    )
            working.known[name] = values
        return working.known[name]


class _At:
    identity: Hashable

    def __init__(self, working: Working, iteration: int):
        self.working, self.iteration, setup = working, iteration, working.setup
        self.setup, self.write, self.is_xgb = (
            setup,
            working.pencils.write,
            setup.settings.algo == "xgb",
        )
        self.lam, self.alpha, self.eta, self.gamma = setup.lam, setup.alpha, setup.eta, setup.gamma

    def right_way(self, name: str) -> Array:
        """A step by its own formula, for a slip that builds on that."""
        return vars(type(self))[name].formula(self)

    def same_for_all(self, values: Any) -> Array:
        return np.repeat(np.asarray(values, dtype=float)[None], self.working.pencils.count, axis=0)


class Whole(_At):
    """What concerns all trees of an iteration. Iteration 0 is the base."""

    def __init__(self, working: Working, iteration: int, name: str | None = None):
        super().__init__(working, working.setup.settings.iterations if name else iteration)
        self.name, self.identity = name, (iteration, name)

    @property
    def trees(self) -> list["Rows"]:
        return [self.working.tree(self.iteration, k) for k in range(len(self.setup.base))]

    @step
    def base(self) -> Array:
        return self.same_for_all(self.setup.base)

    @property
    def margins(self) -> Array:
        """(pencils, K, n_rows), after this iteration."""
        name, known = (self.identity, "margins"), self.working.known
        if name not in known:
            # Earlier iterations first, or a long run would recurse too deeply.
            for earlier in range(self.iteration - 20, 0, -20)[::-1]:
                _ = Whole(self.working, earlier).margins
            known[name] = self._margins()
        return known[name]

    def _margins(self) -> Array:
        if self.iteration == 0:
            return np.repeat(self.base[:, :, None], self.setup.data.n_rows, axis=2)
        margins = np.stack([tree.margins for tree in self.trees], axis=1)
        if self.iteration not in self.working.paper.margins_from_predictions:
            return margins
        p = np.stack([tree.predictions for tree in self.trees], axis=1)
        if not self.setup.data.classes:
            return p
        with np.errstate(all="ignore"):
            implied = np.log(p) if margins.shape[1] > 1 else np.log(p / (1 - p))
        return np.where(np.isfinite(implied).all(axis=1, keepdims=True), implied, margins)

    def predictions_before(self, tree: int) -> Array:
        if self.iteration > 1:
            return self.working.tree(self.iteration - 1, tree).predictions
        return self.write(
            self.setup.predictions(Whole(self.working, 0).margins)[:, tree].astype(float)
        )

    @step
    def loss(self) -> Array:
        values = self.working.paper.loss_at(self.iteration).values(self.setup.y, self.margins)
        return self.write(values * self.setup.weights).sum(axis=1)

    @property
    def new_margins(self) -> Array:
        row, margins = (
            self.working.paper.key.problem.new_rows[self.name or ""],
            Whole(self.working, 0).base.copy(),
        )
        values = [encode(feature, [row]) for feature in self.setup.data.features]
        for iteration in range(1, self.iteration + 1):
            for tree in Whole(self.working, iteration).trees:
                path = ROOT
                while split := tree.kept_split(path):
                    path = child(path, "L" if split.goes_left(values[split.feature])[0] else "R")
                margins[:, tree.k] += tree.group(path).output
        return margins

    @step
    def predict(self) -> Array:
        return self.setup.loss.predict(self.new_margins[:, :, None])[:, :, 0]


class Rows(_At):
    """One tree's columns of the table: (pencils, n_rows)."""

    def __init__(self, working: Working, iteration: int, k: int):
        super().__init__(working, iteration)
        self.k, self.identity, self.y = k, (iteration, k), working.setup.y[k].astype(float)
        self._groups: dict[str, Group] = {}

    @property
    def margins_before(self) -> Array:
        return Whole(self.working, self.iteration - 1).margins[:, self.k]

    @property
    def predictions_before(self) -> Array:
        return Whole(self.working, self.iteration).predictions_before(self.k)

    @step
    def residuals(self) -> Array:
        return self.working.paper.loss_at(self.iteration).residuals(self.y, self.predictions_before)

    @step
    def gradients(self) -> Array:
        return -self.residuals * self.setup.weights

    @step
    def hessians(self) -> Array:
        loss = self.working.paper.loss_at(self.iteration)
        return loss.hessians(self.y, self.predictions_before) * self.setup.weights

    def group(self, path: str) -> "Group":
        if path not in self._groups:
            node = self.working.paper.node(self.iteration, self.k, path)
            self._groups[path] = Group(self, node.rows)
        return self._groups[path]

    def division(self, path: str, candidate: Split | None = None) -> "Division":
        return Division(
            self, path, *self.working.paper.sides(self.iteration, self.k, path, candidate)
        )

    def kept_split(self, path: str) -> Split | None:
        node = self.working.paper.node(self.iteration, self.k, path)
        is_kept = node.children and not (
            self.working.paper.may_prune and self.division(path).pruned[0]
        )
        return node.grown.split if is_kept else None

    @property
    def outputs(self) -> Array:
        outputs, waiting = np.empty((self.working.pencils.count, len(self.y))), [ROOT]
        for path in waiting:
            if self.kept_split(path):
                waiting += [child(path, "L"), child(path, "R")]
            else:
                leaf = self.group(path)
                outputs[:, leaf.rows] = leaf.output[:, None]
        return outputs

    @step
    def margins(self) -> Array:
        return self.margins_before + self.outputs

    @step
    def predictions(self) -> Array:
        margins = np.stack(
            [tree.margins for tree in Whole(self.working, self.iteration).trees], axis=1
        )
        return self.setup.predictions(margins)[:, self.k]


class Group(_At):
    """Some rows of one tree: a node, or one side of a candidate."""

    def __init__(self, tree: Rows, rows: Array):
        super().__init__(tree.working, tree.iteration)
        self.tree, self.rows, self.identity = tree, rows, (tree.identity, rows.tobytes())
        self.weights = self.setup.weights[rows].astype(float)
        self.W = self.weights.sum()

    @step
    def G(self) -> Array:
        return self.tree.gradients[:, self.rows].sum(axis=1)

    @step
    def residual_sum(self) -> Array:
        return -self.G

    @step
    def H(self) -> Array:
        return self.tree.hessians[:, self.rows].sum(axis=1)

    @property
    def split_H(self) -> Any:
        return self.H if self.is_xgb else self.W

    @property
    def residuals(self) -> Array:
        return -self.tree.gradients[:, self.rows] / self.weights

    @step
    def similarity(self) -> Array:
        square = self.write(formulas.shrink(self.residual_sum, self.alpha) ** 2)
        return square * formulas.similarity(1, self.split_H, self.lam)

    @step
    def sse(self) -> Array:
        mean = self.write(self.residual_sum / self.W)
        return self.write(self.weights * (self.residuals - mean[:, None]) ** 2).sum(axis=1)

    @step
    def weight(self) -> Array:
        loss = self.working.paper.loss_at(self.iteration)
        if isinstance(loss, Robust):
            errors = (self.tree.y - self.tree.predictions_before)[:, self.rows]
            return np.array([loss.line_search(each, self.weights) for each in errors])
        return self.newton_step(self.H, self.lam)

    def newton_step(self, H: Any, lam: float) -> Array:
        step: Array = formulas.leaf_weight(-self.residual_sum, H, lam, self.alpha)
        return step if self.is_xgb else step * self.setup.loss.step_scale

    @step
    def output(self) -> Array:
        return self.eta * self.weight


class Division(_At):
    """A node's rows, split in two."""

    def __init__(self, tree: Rows, path: str, left: Array, right: Array):
        super().__init__(tree.working, tree.iteration)
        self.tree, self.path = tree, path
        self.left, self.right, self.parent = Group(tree, left), Group(tree, right), tree.group(path)
        self.identity = frozenset([self.left.identity, self.right.identity])

    @step
    def split_sse(self) -> Array:
        return self.left.sse + self.right.sse

    @step
    def gain(self) -> Array:
        if self.is_xgb:
            return formulas.gain(
                self.left.similarity, self.right.similarity, self.parent.similarity
            )
        return self.parent.sse - self.split_sse

    @step
    def pruned(self) -> Array:
        node = self.working.paper.node(self.iteration, self.tree.k, self.path)
        if node.chosen_by in ("force", "model") or any(
            self.tree.kept_split(n.path) for n in node.children
        ):
            return self.same_for_all(False)
        needed = self.setup.needed_gain
        return self.same_for_all(falls_short(self.gain[0], needed, 1e-9 * needed))
