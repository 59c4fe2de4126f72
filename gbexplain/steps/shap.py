"""One row's SHAP values as steps. `trees/shap.py` has the definition in plain Python."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value, Words, apply, total
from gbexplain.problem import limits
from gbexplain.problem.errors import require
from gbexplain.steps.finished import Followed
from gbexplain.steps.model_figures import dotted
from gbexplain.steps.others import Others, largest_first
from gbexplain.steps.shap_leaves import LeafPart, OfLeaf
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Entry,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Place,
    Step,
    starts_with,
    step,
)
from gbexplain.trees import fast_shap, shap

MOST_LISTED = 4  # features of a tree whose subsets are listed
LISTED_FEATURES = 12  # in a row's table, before the others
LISTED_TERMS = 8  # of a sum over trees or leaves
_SEARCHED_ROWS = 20  # of a table in whose SHAP values `why` looks


def base_name(features: Sequence[str]) -> str:
    """How the key of the base ends. A feature called base keeps its name."""
    return "[base]" if "base" in features else "base"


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

    def shap_values(self, k: int) -> list[Step]:
        return [self.whole(k, i).shap for i in range(len(self.model.features))]

    def others(self, k: int) -> Others:
        rest = largest_first(self.shap_values(k))[LISTED_FEATURES:]
        whole = f"the SHAP values for {self.followed.name}{self.against}"
        return Others(self.key(k), "features", rest, whole)

    def key(self, k: int) -> str:
        """How the keys of one output start."""
        output = self.model.output_names[k]
        return dotted(self.head, self.followed.label, output and f"class[{output}]")

    def weightiest(
        self, k: int, iteration: int | None = None, feature: int | None = None
    ) -> tuple[int, int]:
        """The tree that gives most to the feature that matters most, unless they are chosen."""
        trees = [t for t in self.trees(k) if iteration in (None, self.forest.iterations[t])]
        parts = self.by_tree[trees, : len(self.model.features)]
        feature = int(np.abs(parts.sum(axis=0)).argmax()) if feature is None else feature
        return trees[int(np.abs(parts[:, feature]).argmax())], feature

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
            return total([each.leaf_part for each in self.leaves] or [Constant(0)])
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

    @cached_property
    def leaves(self) -> Sequence[OfLeaf]:
        """Those that give the feature anything, where the tree is taken leaf by leaf."""
        forest = self.row.forest
        nodes = (node for _, node in forest.nodes(self.tree) if forest.is_leaf[node])
        is_by_leaves = len(self.features) > MOST_LISTED and self.feature in self.features
        return list(filter(None, map(self.of_leaf, nodes))) if is_by_leaves else []

    def of_leaf(self, leaf: int) -> OfLeaf | None:
        part = LeafPart(self.tree_shap, self.row.followed, leaf, self.feature or 0)
        return part if self.feature in part.sides else None

    @cached_property
    def others(self) -> Others:
        return _beyond_listed(self.tree_shap, "leaves", [x.leaf_part for x in self.leaves])

    def details(self) -> Iterator[Step]:
        yield from (each.leaf_part for each in self.leaves)
        yield from self.others.every_step()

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


def _beyond_listed(whole: Step, noun: str, terms: list[Step]) -> Others:
    return Others(whole.key, noun, largest_first(terms)[LISTED_TERMS:], whole.words)


class Shared(Place):
    """One feature's part of a tree's value for several, which a statistic combines."""

    def __init__(self, whole: Step, combined: InTree, count: int):
        self.of = whole
        self.combined = combined
        self.count = count
        self.name = combined.row.names[combined.feature or 0]
        self.at = Key("", name=self.key("shared"))

    @step("part", "the part", "fixed")
    def shared(self) -> Expression:
        return self.combined.tree_shap / self.count

    def key(self, name: str) -> str:
        tree = self.combined.row.steps.iteration_key(self.combined.tree)
        return dotted(self.of.key, tree, f"{name}[{self.name}]")

    def describe(self, definition: Definition) -> str:
        return f"one feature's equal part of {self.combined.tree_shap.words}"


class Whole(_OfRow):
    """Over all trees of one output."""

    def __init__(self, row: Explained, k: int, feature: int | None):
        self.feature = feature
        name = base_name(row.names) if feature is None else row.names[feature]
        super().__init__(row, Key("", tree=k, name=name))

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
        return total([*self.terms] or [Constant(0)])

    @cached_property
    def terms(self) -> list[Step]:
        """From each tree that splits on the feature, or on a statistic of it."""
        row = self.row
        splits = row.model.splits
        found = []
        for player, count in self.shares.items():
            using = set(row.forest.tree_of[splits[row.model.player_at[splits] == player]].tolist())
            for tree in filter(using.__contains__, row.trees(self.at.tree)):
                own = row.in_tree(tree, player)
                found.append(own.tree_shap if count == 1 else Shared(self.shap, own, count).shared)
        return found

    @cached_property
    def others(self) -> Others:
        return _beyond_listed(self.shap, "trees", self.terms)

    def details(self) -> Iterator[Step]:
        yield from (term for term in self.terms if isinstance(term.place, Shared))
        yield from self.others.every_step()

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
        return dotted(self.row.key(self.at.tree), self.at.name)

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
