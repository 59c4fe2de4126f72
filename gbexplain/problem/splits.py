"""A split: which rows it sends left, how it is written, and how a typed one is read."""

import re
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.problem.categories import shown
from gbexplain.problem.dataset import Array, Column
from gbexplain.problem.errors import InputError, find, quoted, require
from gbexplain.problem.numbers import typed_number, written

Operator = Literal["<", "<=", "in", "present", "none", "each"]
Direction = Literal["left", "right"]

ROOT = "root"
UNSEEN = -1.0  # the code of a text value that no training row had
NEARLY_ZERO = float(np.float32(1e-35))


# A node is named by the branches down to it. Those of a two-way split are L and R, which run
# together, as in LR. A branch for a value is named by it, between dots: Sunny.High, or L.Sunny.RR.
GAPS = "missing"  # the branch for rows that have no value
NAME_PART = re.compile(r"\[(?:[^\]]|\]\])*\]|[^.]+")
_NEEDS_BRACKETS = re.compile(r"(?is)[LR]*|root|left|right|missing|\s.*|.*\s|.*[.:\[\]].*")


def branch_name(value: str) -> str:
    """In brackets, where it could be taken for something else.

    >>> print(*map(branch_name, ["Sunny", "L", "31...40", "a]"]))
    Sunny [L] [31...40] [a]]]
    """
    return f"[{value.replace(']', ']]')}]" if _NEEDS_BRACKETS.fullmatch(value) else value


def branch_names(features: Sequence[Column]) -> list[str]:
    """Every name that a branch for a value may have."""
    values = (value for feature in features for value in feature.levels or ())
    return list(dict.fromkeys([*map(branch_name, values), GAPS]))


@lru_cache(maxsize=4096)  # every tree asks for the same few paths
def child(path: str, branch: str) -> str:
    if path == ROOT:
        return branch
    runs_on = branch in ("L", "R") and not path.rpartition(".")[2].strip("LR")
    return path + branch if runs_on else f"{path}.{branch}"


def branches_of(path: str) -> list[str]:
    """
    >>> branches_of("LR.Sunny.[1.5].L")
    ['L', 'R', 'Sunny', '[1.5]', 'L']
    """
    parts = [] if path == ROOT else NAME_PART.findall(path)
    return [branch for part in parts for branch in ([part] if part.strip("LR") else part)]


def path_of(branches: Sequence[str]) -> str:
    return reduce(child, branches, ROOT)


def parent_of(path: str) -> str:
    return path_of(branches_of(path)[:-1])


def depth_of(path: str) -> int:
    return len(branches_of(path) if path.strip("LR") else path)


def node_path(text: str, names: Sequence[str] = ()) -> str | None:
    """A typed name as it is written here. `names` are the `branch_names`, if there are any."""
    text = text.strip()
    if text.lower() == ROOT:
        return ROOT
    parts = NAME_PART.findall(text) if names else [text]
    branches: list[str] = []
    for part in parts:
        if re.fullmatch("[LR]+", part.upper()):
            branches += part.upper()
        elif (position := find(part, names)) is not None:
            branches.append(names[position])
        else:
            return None
    return path_of(branches) if branches and ".".join(parts) == text else None


class Boundary(NamedTuple):
    """Where a Pipeline's split falls in the user's own numbers."""

    least: float  # the least value above it
    short: float  # the number to print, which differs from that only by the model's rounding

    @property
    def is_inclusive(self) -> bool:
        """Whether the short number itself is on the lower side."""
        return self.short < self.least


class Split(NamedTuple):
    """Rows that satisfy the condition go left. Under "each", every value has its own branch."""

    feature: int
    operator: Operator
    threshold: float | None = None
    categories: tuple[int, ...] | None = None  # positions in the feature's levels
    missing: Direction | None = "left"  # None in a typed split that leaves it to be worked out
    float32: Literal["value", "both"] | None = None  # what a library rounds before comparing
    mirrored: bool = False  # typed the other way round, as in Size > 950
    unseen_left: bool = False  # where a category that no training row had goes
    zero_is_missing: bool = False
    boundaries: tuple[Boundary, ...] = ()  # rising; a value below an odd number of them goes left
    # Under "each": a name for each of the categories, and then one for gaps if the node has any.
    # A typed split has neither names nor categories, until it is settled at a node.
    labels: tuple[str, ...] = ()
    largest: int = 0  # the branch that also takes any value that the node never saw

    @property
    def is_multiway(self) -> bool:
        return self.operator == "each"

    @property
    def branches(self) -> tuple[str, ...]:
        return self.labels or ("L", "R")

    def branch_of(self, values: Array) -> Array:
        """Each value's position among the branches."""
        if not self.is_multiway:
            return 1 - self.goes_left(values)
        codes = self.categories or ()
        taken = np.full(len(values), self.largest)
        for position, code in enumerate(codes):
            taken[values == code] = position
        if len(self.labels) > len(codes):
            taken[np.isnan(values)] = len(codes)
        return taken

    def goes_left(self, values: Array) -> Array:
        """Of more branches than two, the first is the left one."""
        if self.is_multiway:
            return np.asarray(self.branch_of(values) == 0)
        threshold = self.threshold or 0.0
        if self.float32:
            with np.errstate(over="ignore"):
                values = values.astype(np.float32).astype(np.float64)
                threshold = float(np.float32(threshold)) if self.float32 == "both" else threshold
        if self.zero_is_missing:
            values = np.where(np.abs(values) <= NEARLY_ZERO, np.nan, values)
        # NaN fails every comparison, so testing the opposite one sends it the other way.
        left: Array
        if self.boundaries:
            left = np.sum([values < each.least for each in self.boundaries], axis=0) % 2 == 1
            left |= np.isnan(values) & (self.missing == "left")
        elif self.operator == "<":
            left = ~(values >= threshold) if self.missing == "left" else values < threshold
        elif self.operator == "<=":
            left = ~(values > threshold) if self.missing == "left" else values <= threshold
        elif self.operator == "in":
            left = np.isin(values, self.categories or ())
            left |= np.isnan(values) & (self.missing == "left")
            left |= (values == UNSEEN) & self.unseen_left
        elif self.operator == "present":
            left = ~np.isnan(values)
        else:
            left = np.ones(len(values), dtype=bool)
        return ~left if self.mirrored else left

    def names(self, features: Sequence[Column]) -> tuple[str, ...] | None:
        levels = features[self.feature].levels or ()
        return None if self.categories is None else tuple(levels[i] for i in self.categories)

    def text(self, features: Sequence[Column], with_missing: bool = False) -> str:
        """The split as `parse_split` reads it."""
        name, names = features[self.feature].name, self.names(features)
        if self.operator == "none":
            return "no split"
        if self.is_multiway:
            return name
        if self.operator == "present":
            return f"{name} is present"
        if len(self.boundaries) > 1:
            text = _ranges_text(name, self.boundaries)
        elif names is None:
            text = f"{name} {self.operator} {written(self.threshold or 0.0)}"
        else:
            names = tuple(map(shown, names))
            text = (
                f"{name} = {names[0]}" if len(names) == 1 else f"{name} in {{{', '.join(names)}}}"
            )
        return f"{text}, missing {self.missing}" if with_missing else text

    def answers(self, features: Sequence[Column]) -> list[str]:
        """For each branch, as a drawn tree has it."""
        if not self.is_multiway:
            return ["yes", "no"]
        values = [f'"{x}"' if x == GAPS else shown(x) for x in self.names(features) or ()]
        return [*values, GAPS][: len(self.labels)]

    def condition(self, features: Sequence[Column], branch: str) -> str:
        """What is true of the training rows that take a branch."""
        feature = features[self.feature]
        if self.operator == "present" or branch == GAPS:
            return f"{feature.name} {'present' if branch == 'L' else 'missing'}"
        if self.is_multiway:
            return f"{feature.name} = {self.answers(features)[self.labels.index(branch)]}"
        sign, _, value = self.text(features).removeprefix(f"{feature.name} ").partition(" ")
        text = f"{feature.name} {sign if branch == 'L' else _OPPOSITES[sign]} {value}"
        takes_missing = feature.n_missing and self.missing == ("left" if branch == "L" else "right")
        return f"{text} (or missing)" if takes_missing else text


_OPPOSITES = {"<": "≥", "<=": ">", "=": "≠", "in": "not in"}


def _ranges_text(name: str, boundaries: Sequence[Boundary]) -> str:
    """
    >>> _ranges_text("age", [Boundary(30, 30), Boundary(40.000001, 40)])
    '30 <= age <= 40'
    >>> _ranges_text("debt", [Boundary(0, 0), Boundary(5e-324, 0), Boundary(9, 9)])
    'debt < 9 and debt != 0'
    """

    def below(boundary: Boundary) -> str:
        return f"{name} {'<=' if boundary.is_inclusive else '<'} {written(boundary.short)}"

    *first, low, high = boundaries
    if first and first[0].short == low.short:
        return f"{below(high)} and {name} != {written(low.short)}"
    if low.short == high.short:
        between = f"{name} = {written(low.short)}"
    else:
        between = f"{written(low.short)} {'<' if low.is_inclusive else '<='} {below(high)}"
    return " or ".join([*map(below, first), between])


# Every row goes left, whatever the feature: AdaBoost's stump that gives all rows one vote.
NO_SPLIT = Split(0, "none")

# What may follow a feature's name -> the operator, and whether the sides are swapped.
_OPERATORS: dict[str, tuple[Operator, bool]] = {
    **dict.fromkeys(["<=", "=<", "≤"], ("<=", False)),
    **dict.fromkeys([">=", "=>", "≥"], ("<", True)),
    **dict.fromkeys(["!=", "≠", "<>"], ("in", True)),
    **dict.fromkeys(["is present", "present"], ("present", False)),
    **dict.fromkeys(["is missing", "missing"], ("present", True)),
    **dict.fromkeys(["==", "=", "in ", "is "], ("in", False)),
    "<": ("<", False),
    ">": ("<=", True),
}
_MISSING_GOES = re.compile(
    r"[,;( ] ?(?:missing (?:goes |go )?(left|right)|or missing)\)?$", re.IGNORECASE
)


def parse_split(text: str, features: Sequence[Column], where: str, by_value: bool = False) -> Split:
    """Where text features split `by_value`, the name of one is a split."""
    if not by_value:
        return _two_way(text, features, where)
    index = find(text.strip().removesuffix("?"), [feature.name for feature in features])
    if index is None or features[index].levels is None:
        split = _two_way(text, features, where)
        index = split.feature
        column = features[index]
        if split == NO_SPLIT or column.levels is None:
            return split
        if len(column.levels) + bool(column.n_missing) > 2:  # or else it is the same split
            raise InputError(
                f"{where}: under --multiway every value of {column.name} has its own branch, so "
                f"the split is written {quoted(column.name)}."
            )
    return Split(index, "each", missing=None)


def _two_way(text: str, features: Sequence[Column], where: str) -> Split:
    """Read `size<=950`, `Color = Red`, `Age < 30, missing right`, `Age is present`."""
    condition, missing = text.strip().removesuffix("?"), None
    if condition.lower() in ("none", "no split"):
        return NO_SPLIT
    if suffix := _MISSING_GOES.search(condition):
        condition, missing = (
            condition[: suffix.start()].rstrip(",; "),
            (suffix[1] or "left").lower(),
        )
    names = [feature.name for feature in features]
    # A name may itself hold an operator, so each known name is tried, the longest first.
    for length in sorted({len(name) for name in names}, reverse=True):
        feature, rest = find(condition[:length], names), condition[length:].lstrip()
        sign = next((sign for sign in _OPERATORS if rest.lower().startswith(sign)), None)
        if feature is not None and sign is not None:
            operator, mirrored = _OPERATORS[sign]
            way: Direction = "left" if (missing == "left") != mirrored else "right"
            split = Split(feature, operator, missing=way if missing else None, mirrored=mirrored)
            return _with_value(split, rest[len(sign) :].strip(), features[feature], where)
    name, *value = re.split("[<>=≤≥≠!]", condition, maxsplit=1)
    if value:
        require(name.strip(), names, "feature", where)
    raise InputError(
        f"{where}: {quoted(text)} is not a split. Write it as 'Size<950' or 'Color=Red'."
    )


def _with_value(split: Split, value: str, column: Column, where: str) -> Split:
    if split.operator == "present":
        return split._replace(missing="right")
    if (split.operator == "in") != (column.levels is not None):
        kind, form = ("text", f"={column.levels[0]}") if column.levels else ("numbers", "<NUMBER")
        raise InputError(
            f"{where}: {column.name} holds {kind}, so split it as {column.name}{form}."
        )
    if column.levels is None:
        threshold = typed_number(value)
        if threshold is None:
            raise InputError(f"{where}: {quoted(value)} is not a number such as 1050 or 2.5.")
        return split._replace(threshold=threshold)
    whole = find(value, column.levels) is not None
    names = [value] if whole else [name.strip(" '\"") for name in value.strip("{}[]").split(",")]
    kind = f"{column.name} value"
    return split._replace(categories=tuple(require(n, column.levels, kind, where) for n in names))


class Forced(NamedTuple):
    iteration: int
    tree: int | None  # the class; None for every tree of the iteration
    path: str
    split: Split
    text: str


def parse_force(
    text: str, features: Sequence[Column], tree_classes: Sequence[str], by_value: bool = False
) -> Forced:
    """Read `Size<950`, `2.L:Size<=950`, `2.setosa.L:Size<950` or `Sunny.High:Wind`."""
    where = f"--force {quoted(text)}"
    for colon in re.finditer(":", text) if by_value else ():
        numbered = re.match(r"(?i)\s*(?:iteration)?(\d{1,9})\.", text)
        named = text[numbered.end() if numbered else 0 : colon.start()]
        if (numbered or not named.isdigit()) and (node := node_path(named, branch_names(features))):
            split = parse_split(text[colon.end() :], features, where, by_value)
            number = int(numbered[1]) if numbered else 1
            return Forced(number, None, node, split._replace(mirrored=False), text)
    place = re.match(r"\s*(?:iteration)?(\d{1,9}|root|[LR]+)(?:\.([^:]*))?:", text, re.IGNORECASE)
    if place is None or any(
        text.startswith(column.name) for column in features if ":" in column.name
    ):
        iteration, tree, path, condition = 1, None, ROOT, text
    else:
        has_number = place[1].isdigit()
        iteration = int(place[1]) if has_number else 1
        condition = text[place.end() :]
        name = (place[2] or "") if has_number else place[1]
        path = ROOT
        if find(name, tree_classes) is None and (last := node_path(name.rpartition(".")[2])):
            name, path = name.rpartition(".")[0], last
        if name and not tree_classes:
            raise InputError(f"{where}: {quoted(name)} is not a node. Nodes are root, L, R, LL...")
        tree = require(name, tree_classes, "class", where) if name else None
    split = parse_split(condition, features, where, by_value)._replace(mirrored=False)
    return Forced(iteration, tree, path, split, text)
