"""One row's SHAP values as steps. `trees/shap.py` has the definition in plain Python."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value, Words, apply, total
from gbexplain.problem import limits
from gbexplain.problem.errors import require
from gbexplain.steps.finished import Followed, dotted
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Entry,
    Given,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Place,
    starts_with,
    step,
)
from gbexplain.trees import fast_shap, shap

MOST_LISTED = 4  # features of a tree whose subsets are listed
_SEARCHED_ROWS = 20  # of a table in whose SHAP values `why` looks


class Explained:
    """By cover. `background_shap.py` has the other way."""

    head = "shap"  # of its keys
    against = ""  # what ends each description

    def __init__(self, followed: Followed):
        self.followed = followed
        self.steps = followed.steps
        self.model = self.steps.model
        self.forest = self.model.forest
        self.names = self.model.player_names
        self.rows = followed.rows
        self.row = followed.index
        self.x = self.rows.X[:, self.row]
        self.trees = followed.trees
        self.check()

    def check(self) -> None:
        shap.check_defined(self.model)

    @property
    def mean_of_trees(self) -> Value:
        return self.model.mean_of_trees

    def in_tree(self, tree: int, feature: int | None, known: Sequence[int] = ()) -> "InTree":
        return InTree(self, tree, feature, known)

    @cached_property
    def by_tree(self) -> Value:
        return fast_shap.by_tree(self.model, self.x)

    def whole(self, k: int, feature: int | None = None) -> "Whole":
        return Whole(self, k, feature)

    def place(self, key: Key) -> Place:
        """For a key whose name holds its features, as `InTree` writes them."""
        if key.field in ("shap", "shap_base"):
            return self.whole(
                key.tree, self.names.index(key.name or "") if key.field == "shap" else None
            )
        tree = next(t for t in self.trees(key.tree) if self.forest.iterations[t] == key.iteration)
        feature, *known = (
            None if not x else self.names.index(x) for x in (key.name or "").split("\n")
        )
        return InTree(self, tree, feature, [x for x in known if x is not None])


class _OfRow(Place):
    head = "shap"

    def __init__(self, row: Explained, at: Key):
        self.row = row
        self.at = at._replace(cell=row.followed.cell)
        self.in_fractions = row.steps.is_exact

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        return [cls.find(run, key).key(key.field)]

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        row, rest = starts_with(rest, run.data.ids)
        parts = re.fullmatch(r"(?is)(?:iteration(\d{1,9})\.)?(?:(class\[.*?\])\.)?(.+)", rest)
        if not parts or bool(parts[2]) != bool(run.classes):
            raise NoSuchKey
        key = Key(
            "shap", int(parts[1] or 0), run.class_named(parts[2], text) if parts[2] else 0, cell=row
        )
        names = run.data.feature_names
        if not parts[1] and parts[3].lower() == "base" and "base" not in names:
            return key._replace(field="shap_base", name="base")
        if not parts[1]:
            return key._replace(name=names[require(parts[3], names, "feature", text)])
        if not 1 <= key.iteration <= run.trace.settings.iterations:
            raise NoSuchKey
        field, feature, listed = "tree_shap", parts[3], ""
        if inner := re.fullmatch(r"(?i)expected\[(.*)\]", parts[3]):
            field, feature, listed = "expected", "", inner[1]
        elif inner := re.fullmatch(r"(?i)marginal\[(.+?)(?:\|(.*))?\]", parts[3]):
            field, feature, listed = "marginal", inner[1], inner[2] or ""
        known = sorted(
            {require(x.strip(), names, "feature", text) for x in listed.split(",") if x.strip()}
        )
        feature = feature and names[require(feature, names, "feature", text)]
        return key._replace(field=field, name="\n".join([feature, *(names[i] for i in known), ""]))

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> Place:
        return run.explained(key.cell or 0).place(key)


class InTree(_OfRow):
    """One tree, with some features known, and perhaps one more to be learnt."""

    def __init__(self, row: Explained, tree: int, feature: int | None, known: Sequence[int] = ()):
        self.tree, self.feature, self.known, forest = tree, feature, sorted(known), row.forest
        names = ["" if feature is None else row.names[feature], *(row.names[i] for i in self.known)]
        super().__init__(
            row,
            Key(
                "",
                int(forest.iterations[tree]),
                int(forest.outputs[tree]),
                name="\n".join([*names, ""]),
            ),
        )

    @cached_property
    def features(self) -> list[int]:
        return shap.features_of(self.row.model, self.tree)

    def check(self) -> None:
        if self.feature in self.known:
            raise NoSuchNumber("that feature is known already")

    def knowing(self, known: Sequence[int], feature: int | None = None) -> "InTree":
        return InTree(self.row, self.tree, feature, known)

    def _below(self, node: int) -> Expression:
        row, forest = self.row, self.row.forest
        if forest.is_leaf[node]:
            return row.steps.output(node)
        if row.model.player_at[node] in self.known:
            return self._below(shap.own_side(forest, node, row.x))
        sides = int(forest.left[node]), int(forest.right[node])
        return total([row.steps.share(side) * self._below(side) for side in sides])

    @step("E", "the expected output", "fixed")
    def expected(self) -> Expression:
        limits.check_count(self.row.forest.depth, limits.WRITTEN_DEPTH, "levels", "A formula")
        return self._below(int(self.row.forest.roots[self.tree]))

    @step("Δ", "the marginal contribution", "fixed")
    def marginal(self) -> Expression:
        assert self.feature is not None
        return (
            self.knowing([*self.known, self.feature]).expected - self.knowing(self.known).expected
        )

    @step("φ", "the SHAP value", "fixed")
    def tree_shap(self) -> Expression:
        if self.feature not in self.features:
            return Constant(0)
        if len(self.features) > MOST_LISTED:
            return self.by_leaves()
        weighed = (
            (shap.shapley_weight(len(each.known), len(self.features)), each)
            for each in self.marginals()
        )
        return total(
            [
                each.marginal if w == 1 else Constant(w.numerator) / w.denominator * each.marginal
                for w, each in weighed
            ]
        )

    def marginals(self) -> list["InTree"]:
        others = [feature for feature in self.features if feature != self.feature]
        return [self.knowing(known, self.feature) for known in shap.subsets(others)]

    def by_leaves(self) -> Expression:
        return total([part.formula() for part in self.leaf_parts()])

    def leaf_parts(self) -> list["LeafPart"]:
        forest = self.row.forest
        parts = (
            LeafPart(self.row, path, i, self.feature)
            for path, i in forest.nodes(self.tree)
            if forest.is_leaf[i]
        )
        return [part for part in parts if self.feature in part.z]

    def recorded(self, name: str) -> Value | None:
        if self.in_fractions or name != "tree_shap":
            return None
        value = self.row.by_tree[self.tree, self.feature]
        return value if abs(value) > 1e-13 * np.abs(self.row.by_tree[self.tree]).max() else 0.0

    def key(self, name: str) -> str:
        own = "" if self.feature is None else self.row.names[self.feature]
        listed = ",".join(self.row.names[i] for i in self.known)
        last = {"expected": f"expected[{listed}]", "marginal": f"marginal[{own}|{listed}]"}
        tree = self.row.steps.tree_key(self.tree)
        return dotted(self.row.head, self.row.followed.label, tree, last.get(name, own))

    def _set(self) -> str:
        return ", ".join(self.row.names[i] for i in self.known) or "nothing"

    def symbol(self, definition: Definition) -> Expression:
        own = "" if self.feature is None else self.row.names[self.feature]
        inside = {"expected": self._set(), "marginal": f"{own} after {self._set()}"}.get(
            definition.name, own
        )
        return apply("Call", Symbol(definition.symbol, self.at.iteration), Words(inside))

    def describe(self, definition: Definition) -> str:
        of = "" if self.feature is None else f" of {self.row.names[self.feature]}"
        given = "" if definition.name == "tree_shap" else f", with {self._set()} known"
        return (
            f"{definition.words}{of} for {self.row.rows.names[self.row.row]} in the tree of "
            f"iteration {self.at.iteration}{given}{self.row.against}"
        )


class LeafPart:
    """What one leaf gives one feature, in the terms of `trees/fast_shap.py`."""

    def __init__(self, row: Explained, path: str, leaf: int, feature: int | None):
        self.path, self.feature, self.output = path, feature or 0, row.steps.output(leaf)
        self.z: dict[int, float] = {}
        self.o: dict[int, int] = {}
        forest = row.forest
        for node in forest.way_to(leaf)[1:]:
            above = int(forest.parent[node])
            own = int(row.model.player_at[above])
            self.z[own] = self.z.get(own, 1) * float(forest.share[node])
            self.o[own] = self.o.get(own, 1) * (shap.own_side(forest, above, row.x) == node)

    @property
    def others(self) -> list[int]:
        return [feature for feature in self.z if feature != self.feature]

    @cached_property
    def reach(self) -> float:
        """The chance of passing the other features' splits, averaged over the orders."""
        z, o = (np.array(list(each.values()), dtype=float) for each in (self.z, self.o))
        return float(fast_shap.subset_weights(z, o)[list(self.z).index(self.feature)].round(15))

    def by_size(self) -> list[float]:
        """For each number of other features known, that chance summed over all such subsets."""
        sums = np.ones(1)
        for feature in self.others:
            sums = np.convolve(sums, [self.z[feature], self.o[feature]])
        return list(sums.tolist())

    def formula(self) -> Expression:
        z, reach = (
            Given("", *pair, style="short")
            for pair in (("z", self.z[self.feature]), ("R", self.reach))
        )
        return self.output * (Constant(self.o[self.feature], "o") - z) * reach


class Whole(_OfRow):
    """Over all trees of one output."""

    def __init__(self, row: Explained, k: int, feature: int | None):
        self.feature = feature
        super().__init__(
            row, Key("", tree=k, name="base" if feature is None else row.names[feature])
        )

    @classmethod
    def listed(cls, run: AnyRun) -> Iterator[Entry]:
        for k in range(run.n_margins):
            yield from run.explained(0).whole(k).entries(0.9, ["shap_base"])
            for row in range(run.data.n_rows if run.data.n_rows <= _SEARCHED_ROWS else 0):
                for feature in range(len(run.data.features)):
                    yield from run.explained(row).whole(k, feature).entries(1.5, ["shap"])

    @step("φ", "the SHAP base", "fixed")
    def shap_base(self) -> Expression:
        means = [self.row.in_tree(tree, None).expected for tree in self.row.trees(self.at.tree)]
        return total([self.row.steps.start(self.row.followed, self.at.tree), *means])

    @step("φ", "the SHAP value", "fixed")
    def shap(self) -> Expression:
        parts = [x.tree_shap / count if count > 1 else x.tree_shap for x, count in self.terms()]
        return total(list[Expression](parts) or [Constant(0)])

    def terms(self) -> list[tuple[InTree, int]]:
        """Each tree that splits on the feature, and how many features share its value there."""
        row, splits = self.row, self.row.model.splits
        found = []
        for player, count in self.shares.items():
            using = set(row.forest.tree_of[splits[row.model.player_at[splits] == player]].tolist())
            trees = [tree for tree in row.trees(self.at.tree) if tree in using]
            found += [(row.in_tree(tree, player), count) for tree in trees]
        return found

    @property
    def shares(self) -> dict[int, int]:
        """Each player that the feature is part of, and how many features share it."""
        return {
            i: len(each) for i, each in enumerate(self.row.model.players) if self.feature in each
        }

    def recorded(self, name: str) -> Value | None:
        row, k = self.row, self.at.tree
        if name == "shap_base":
            return row.rows.starts[k, row.row] + row.mean_of_trees[k]
        if self.in_fractions:
            return None
        return sum(row.by_tree[row.trees(k), i].sum() / count for i, count in self.shares.items())

    def key(self, name: str) -> str:
        output = self.row.model.output_names[self.at.tree]
        of_class = output and f"class[{output}]"
        return dotted(self.row.head, self.row.followed.label, of_class, self.at.name)

    def symbol(self, definition: Definition) -> Expression:
        return (
            Symbol("φ", 0)
            if self.feature is None
            else apply("Call", Symbol("φ"), Words(self.at.name or ""))
        )

    def describe(self, definition: Definition) -> str:
        row, output = self.row, self.row.model.output_names[self.at.tree]
        of = "" if self.feature is None else f" of {self.at.name} for {row.rows.names[row.row]}"
        return definition.words + of + (f", class {output}" if output else "") + row.against
