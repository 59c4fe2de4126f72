"""All the steps of one run, found by their place or by their key."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gbexplain.engine.forest import Forest
from gbexplain.engine.tree import as_forest, unpruned
from gbexplain.expression import Expression, Value, apply
from gbexplain.problem.splits import NO_SPLIT, ROOT, depth_of
from gbexplain.steps.bins import Binned
from gbexplain.steps.finished import Followed
from gbexplain.steps.finished_run import FinishedRun
from gbexplain.steps.given_rows import GivenRow
from gbexplain.steps.givens import ALL_TREES, InRun
from gbexplain.steps.importance import FeatureTotals
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.shap import Explained
from gbexplain.steps.splits import SPLIT, Division
from gbexplain.steps.step import Given, Hint, Key, Label, Place, Stage, Step
from gbexplain.steps.totals import NewRow, Totals
from gbexplain.trace import Trace
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node
from gbexplain.trees.rows import Rows


def key_of(node: Node) -> Key:
    return Key("", node.tree.iteration, node.tree.index, node.path)


class Steps(RowSteps):
    """
    >>> import gbexplain
    >>> weight = Steps(gbexplain.run("house").trace).step(Key("weight", 1, 0, "L"))
    >>> weight.key, weight.value, weight.expression.operator
    ('iteration1.L.weight', -15.5, 'Divide')
    """

    def __init__(self, trace: Trace):
        super().__init__(trace)
        self.algorithm: StepKinds = self.settings.method.steps
        self.row_kind = self.algorithm.row if self.loss.has_target() else GivenRow
        kinds = self.algorithm.all
        # By each step's name.
        self.kinds = {name: kind for kind in kinds for name in kind.definitions()}
        self.definitions = {name: kind.definitions()[name] for name, kind in self.kinds.items()}
        self.kinds[SPLIT.name] = self.algorithm.division
        self.definitions[SPLIT.name] = SPLIT
        self.stages = {
            name: self.kinds[name].stage if x.stage is None else x.stage
            for name, x in self.definitions.items()
        }
        self._positions: dict[str, float] = {name: i for i, name in enumerate(self.definitions)}
        for name, definition in self.definitions.items():
            if definition.after:
                self._positions[name] = self._positions[definition.after] + 0.5
        # By the first word of a key that names no iteration.
        self.heads = {
            kind.head or name: kind for name, kind in self.kinds.items() if kind.scope == "run"
        }

    def kind(self, key: Key) -> type[Place]:
        return self.kinds.get(key.field, InRun)

    def text(self, key: Key) -> str:
        return ".".join(filter(None, self.kind(key).write(self, key)))

    def label(self, key: Key) -> Label:
        label = self.definitions[key.field].label
        return label(self) if callable(label) else label

    def hint(self, key: Key) -> Hint:
        hint = self.definitions[key.field].hint or (
            "It follows from the numbers given.",
            "boosting",
        )
        return hint(self) if callable(hint) else hint

    def position(self, key: Key) -> tuple[Stage, float]:
        return self.stages[key.field], self._positions[key.field]

    def order(self, key: Key) -> tuple[object, ...]:
        """Sorts each answer after all that it may depend on."""
        stage, position = self.position(key)
        if self.kind(key).scope == "run":
            return -1 if stage == Stage.START else math.inf, position
        if key.path is None:
            return key.iteration, stage, position, key.tree, key.cell or 0
        depth = depth_of(key.path)
        turn = 0, 0
        if key.candidate:
            stage = Stage.GROWING
            turn = depth, 1
        elif stage == Stage.GROWING:  # a node's sums, then its candidates, then its split
            turn = depth, 2 if key.field == SPLIT.name else 0
        elif stage == Stage.PRUNING:
            turn = -depth, 0
        # One class's tree is finished before the next is begun.
        return key.iteration, Stage.GROWING, key.tree, stage, turn, key.path, position

    def group(self, at: Key | Node) -> Group:
        place = key_of(at) if isinstance(at, Node) else at
        letter = "" if place.path == ROOT else place.path or ""
        kind = self.algorithm.division.group_kind
        bins = Binned(self, place) if place.bins else None
        return self.once((Group, place), lambda: kind(self, place, letter, bins))

    def division(self, at: Key | Node, record: Candidate | None = None) -> Division:
        """A node's own split, or else the candidate in the key or the record."""
        place = key_of(at) if isinstance(at, Node) else at
        own = self.once((Division, place), lambda: self.algorithm.division(self, place))
        return own.other(record) if record else own

    def totals(self, iteration: int) -> Totals:
        return self.algorithm.totals(self, Key("", iteration, ALL_TREES), self.reach)

    @cached_property
    def finished(self) -> FinishedRun:
        return FinishedRun(self, self.trace.model)

    def feature_totals(self, feature: str) -> FeatureTotals:
        return FeatureTotals(self.finished, self.data.feature_names.index(feature))

    def new_row(self, name: str, k: int = 0) -> NewRow:
        def follow() -> Followed:
            rows = Rows(self.trace.model, {name: self.trace.problem.new_rows[name]})
            return Followed(self.finished, rows, 0, name)

        return self.algorithm.new_row(self, self.once((NewRow, name), follow), k)

    def explained(self, row: int) -> Explained:
        """A training row, for its SHAP values."""

        def make() -> Explained:
            label = self.data.row_id(row)
            cells = {c.name: c.cell(row) for c in self.data.columns}
            rows = Rows(self.trace.model, {f"row {label}": cells})
            return Explained(Followed(self.finished, rows, 0, label, row))

        return self.once((Explained, row), make)

    def added(self, iteration: int, k: int, row: int | None) -> Expression:
        rows = slice(None) if row is None else slice(row, row + 1)
        return self.reach(iteration, k, [feature.values[rows] for feature in self.setup.features])

    def reach(self, iteration: int, k: int, values: Sequence[Value]) -> Expression:
        """The output of the leaf that these rows reach. A student may have pruned above it."""
        number = k if self.n_trees > 1 else 0
        tree = self.trace.grown(iteration)[number]
        forest = self.always_once((Forest, iteration, number), lambda: as_forest(unpruned(tree)))
        ends = forest.reach(np.array(values), forest.roots)[0]
        under = defaultdict(list)  # each node that a row passes, and those rows' ends
        for end in set(ends.tolist()):
            for node in forest.way_to(end):
                under[node].append(end)

        def below(node: int) -> Expression:
            at = Key("", iteration, number, forest.path(node))
            output = self.group(at).added_to(k)
            if forest.is_leaf[node]:
                return output
            *others, last = (branch for branch in forest.branches(node) if branch in under)
            further = below(last)
            for branch in others:
                takes_it = Given("", "branch", np.isin(ends, under[branch]))
                further = apply("If", takes_it, below(branch), further)
            return apply("If", self.division(at).pruned, output, further)

        return below(0)

    def step(self, key: Key) -> Step:
        """Raises `NoSuchNumber` where this run's trees or settings have no such thing."""
        return self.once((Step, key), lambda: self._step(key))

    def _step(self, key: Key) -> Step:
        place = self.kind(key).find(self, key)
        is_of_some_rows = key.bins or (key.side and key.candidate == NO_SPLIT)
        if not (is_of_some_rows and self.definitions[key.field].is_sum):
            place.check()
        return place.step_named(key.field)
