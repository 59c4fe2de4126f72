"""All the steps of one run, found by their place or by their key."""

import math
from collections.abc import Sequence

from gbexplain.expression import Constant, Expression, Value, apply
from gbexplain.problem.splits import ROOT, child
from gbexplain.steps.bins import Binned
from gbexplain.steps.givens import ALL_TREES, OF_A_NEW_ROW, OF_SHAP, OF_THE_BASE
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group, Member
from gbexplain.steps.rows import Clipping, GivenRow, Row, RowSteps
from gbexplain.steps.shap import Explained
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Given, Key, NoSuchNumber, Place, Step
from gbexplain.steps.totals import FeatureTotals, HeldOutRow, NewRow, Totals
from gbexplain.steps.votes import OfClass, Round, VoteDivision, VoteGroup, VoteTotals, round_at
from gbexplain.trace import Trace
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node
from gbexplain.trees.rows import Rows, encode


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
        return self.algorithm.totals(self, Key("", iteration, ALL_TREES), self._reach)

    def feature_totals(self, feature: str) -> FeatureTotals:
        return FeatureTotals(self, Key("", name=feature), self._gains, self._covers)

    def new_row(self, name: str, k: int = 0) -> NewRow:
        values = [
            encode(f, [self.trace.problem.new_rows[name].get(f.name)]) for f in self.data.features
        ]
        at = Key("", self.settings.iterations, name=name, cell=k if self.classes else None)
        return self.algorithm.new_row(self, at, values, self._reach)

    def explained(self, row: int) -> Explained:
        """A training row, for its SHAP values."""

        def make() -> Explained:
            cells = {c.name: c.cell(row) for c in self.data.columns}
            rows = Rows(self.trace.model, {f"row {self.data.row_id(row)}": cells})
            return Explained(rows, 0, row, self.text, self._of_model)

        return self.once((Explained, row), make)

    def _of_model(self, what: str, tree: int, node: int) -> Expression:
        if what == "base":
            return self.base(tree).base
        forest = self.trace.model.forest
        k = int(forest.outputs[tree])
        at = Key("", int(forest.iterations[tree]), k if self.n_trees > 1 else 0, forest.path(node))
        if what == "output":
            return self.group(at).added_to(k)
        if self.has_saved_model:
            is_rows = forest.count is not None
            return (
                Constant(int(forest.count[node]))
                if is_rows
                else self.stored(at._replace(field="cover"))
            )
        return self.group(at).cover

    def _covers(self, feature: str) -> list[Expression]:
        model = self.trace.model
        splits = model.own_splits[
            model.forest.feature[model.own_splits] == self.data.feature_names.index(feature)
        ]
        return [self._of_model("cover", model.forest.tree_of[i], i) for i in splits.tolist()]

    def _gains(self, feature: str) -> list[Expression]:
        return [
            self._gain(Key("", iteration, k, path))
            for iteration in range(1, self.settings.iterations + 1)
            for k, tree in enumerate(self.trace.grown(iteration))
            for path, node in reversed(tree.items())
            if node.split
            and not node.stop
            and self.data.features[node.split.feature].name == feature
        ]

    def _gain(self, at: Key) -> Expression:
        """What importance counts: a saved model's own gain, which this table may not give."""
        gain = self.division(at).gain
        try:
            stored = self.stored(at._replace(field="gain"))
        except NoSuchNumber:
            return gain
        return gain if math.isclose(gain.value, stored.value, rel_tol=1e-6) else stored

    def added(self, iteration: int, k: int, row: int | None) -> Expression:
        rows = slice(None) if row is None else slice(row, row + 1)
        return self._reach(iteration, k, [feature.values[rows] for feature in self.setup.features])

    def _reach(self, iteration: int, k: int, values: Sequence[Value]) -> Expression:
        """The output of the leaf that these rows reach. A student may have pruned above it."""
        number = k if self.n_trees > 1 else 0
        tree = self.trace.grown(iteration)[number]

        def below(path: str) -> Expression:
            at, split = Key("", iteration, number, path), tree[path].split
            output = self.group(at).added_to(k)
            if split is None or child(path, "L") not in tree:
                return output
            left = split.goes_left(values[split.feature])
            if len(left) == 1:
                further = below(child(path, "L" if left[0] else "R"))
            else:
                sides = (below(child(path, side)) for side in "LR")
                further = apply("If", Given("", "left", left), *sides)
            return apply("If", self.division(at).pruned, output, further)

        return below(ROOT)

    def place(self, key: Key) -> Place:
        at, field = key._replace(field=""), key.field
        if field in OF_THE_BASE:
            return self.base(key.cell or 0)
        if field in OF_A_NEW_ROW:
            return self.new_row(key.name or "", key.cell or 0)
        if field in OF_SHAP:
            return self.explained(key.cell or 0).place(key)
        if key.name:
            return self.feature_totals(key.name)
        if field in Round.definitions():
            return round_at(self, key.iteration)
        if field in VoteTotals.definitions():
            return self.totals(key.iteration)
        if field in Clipping.definitions():
            if not self.loss.clips_errors or not key.iteration:
                raise NoSuchNumber("only an iteration under Huber's loss has a δ")
            return self.clipping(key.iteration)
        if field in HeldOutRow.definitions():
            return HeldOutRow(self, at._replace(tree=max(key.tree, 0)), self._reach)
        if key.path is None:
            return self.row(key.iteration, max(key.tree, 0), key.cell)
        node = at._replace(side=None, cell=None, label=None)
        if not key.side and field in (*VoteDivision.definitions(), "split"):
            return self.division(node)
        if key.side:
            group = self.division(node).right if key.side == "R" else self.division(node).left
        else:
            group = self.group(node)
        if key.label is not None and isinstance(group, VoteGroup):
            return OfClass(group, key.label)
        if field not in Member.definitions():
            return group
        if not group.has("sse"):
            raise NoSuchNumber("this run has no residuals")
        if key.cell not in group.rows:
            raise NoSuchNumber("that row is not among its rows")
        return group.member(key.cell)

    def step(self, key: Key) -> Step:
        """Raises `NoSuchNumber` where this run's trees or settings have no such thing."""
        return self.once((Step, key), lambda: self._step(key))

    def _step(self, key: Key) -> Step:
        place = self.place(key)
        place.check()
        if isinstance(place, Row) and key.field in ("margins", "predictions"):
            return place.margin if key.field == "margins" else place.prediction
        if not place.has(key.field):
            raise NoSuchNumber(f"this run has no {key.field} there")
        return getattr(place, key.field)
