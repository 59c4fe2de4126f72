"""Reading a typed key, and putting keys in the order of the working."""

import difflib
import re
from collections.abc import Iterator, Sequence

from gbexplain.problem import InputError
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.splits import ROOT, depth_of, node_path, parse_split
from gbexplain.steps.givens import ALL_TREES, OF_A_NEW_ROW, OF_NO_CLASS, OF_SHAP, OF_THE_BASE
from gbexplain.steps.nodes import Member
from gbexplain.steps.rows import BEFORE_TREE, Clipping, Row
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Bins, Given, Key, NoSuchNumber, Step
from gbexplain.steps.totals import FeatureTotals, HeldOutRow
from gbexplain.steps.votes import Round, VoteDivision, VoteGroup, VoteRow, VoteTotals

OF_ROWS = tuple(VoteRow.definitions())
OF_MEMBERS = tuple(Member.definitions())
OF_GROUPS = ("class_weight", *VoteGroup.definitions())
OF_SPLITS = tuple(VoteDivision.definitions())
OF_LEAVES = ("median", "correction", "weight", "vote", "output")
_OF_ALL_TREES = (
    *Clipping.definitions(),
    *Round.definitions(),
    *OF_NO_CLASS,
    "held_out_losses",
    *VoteTotals.definitions(),
)
_SCORES = {
    "sse": "split_sse",
    **dict.fromkeys(["error", "gini", "entropy", "impurity"], "split_impurity"),
}
_SIDES = {"left": "L", "right": "R"}
_BEFORE_SSE = OF_GROUPS.index("sse")
_IN_A_NODE = (*OF_GROUPS[:_BEFORE_SSE], *OF_MEMBERS, *OF_GROUPS[_BEFORE_SSE:], "split", *OF_SPLITS)
_IN_AN_ITERATION = (
    *Clipping.definitions(),
    *BEFORE_TREE,
    "tree",
    *("error", "alpha", "scaled", "Z", "weights"),
    *tuple(Row.definitions())[len(BEFORE_TREE) :],
    *HeldOutRow.definitions(),
    *VoteTotals.definitions(),
)
_AT_THE_END = (*OF_A_NEW_ROW, *FeatureTotals.definitions(), *OF_SHAP)


def order(key: Key) -> tuple[object, ...]:
    """Sorts each answer after all that it may depend on."""
    if key.field in OF_THE_BASE:
        return -1, OF_THE_BASE.index(key.field)
    if key.name:
        return 10**9, _AT_THE_END.index(key.field)
    if key.path is None:
        return key.iteration, _IN_AN_ITERATION.index(key.field), key.tree, key.cell or 0
    # A tree is grown from the top, pruned from the bottom, and then its leaves are weighed.
    depth = depth_of(key.path)
    if key.candidate:
        stage = 0, depth, 1
    elif key.field in OF_LEAVES:
        stage = 3, 0, 0
    elif key.field == "pruned":
        stage = 2, -depth, 0
    elif key.field in OF_SPLITS:
        stage = 1, 0, 0
    else:
        stage = 0, depth, 2 if key.field == "split" else 0
    position = (OF_LEAVES if key.field in OF_LEAVES else _IN_A_NODE).index(key.field)
    return key.iteration, _IN_AN_ITERATION.index("tree"), key.tree, *stage, key.path, position


class _Unknown(Exception):
    """The text has no key's form."""


class Keys:
    """Reads and writes the keys of one problem."""

    def __init__(self, steps: Steps):
        self.steps, self.trace, self.text = steps, steps.trace, steps.text
        self.data, self.classes = steps.data, steps.classes

    def cells(self, key: Key) -> list[Key]:
        """The items of a key that names a list. Any other key is its own one item."""
        if key.cell is None and key.field in OF_ROWS:
            return [key._replace(cell=row) for row in range(self.data.n_rows)]
        if key.cell is None and key.field in OF_THE_BASE + OF_A_NEW_ROW and self.classes:
            return [key._replace(cell=k) for k in range(len(self.classes))]
        return [key]

    def question(self, key: Key) -> str:
        """The same for all cells of a list, and for all candidates of a node."""
        return self.text(Key("candidates", *key[1:4]) if key.candidate else key._replace(cell=None))

    def parse(self, text: str) -> Key:
        """Raises an error that offers the nearest real keys."""
        try:
            return self._parse(text.strip())
        except _Unknown:
            raise InputError(f"There is no key {quoted(text)}.{self.nearest(text)}") from None

    def step(self, key: Key) -> Step:
        try:
            return self.steps.step(key)
        except NoSuchNumber as reason:
            text = self.text(key)
            raise InputError(
                f"{text} has no value, because {reason}.{self.nearest(text)}"
            ) from None

    def given(self, text: str) -> Given | None:
        """A cell of the table or a setting, if the key is of that kind."""
        head, _, rest = text.strip().partition(".")
        if head.lower() not in ("data", "settings"):
            return None
        try:
            return self._cell(rest, text) if head.lower() == "data" else self._setting(rest, text)
        except (_Unknown, NoSuchNumber):
            raise InputError(f"There is no key {quoted(text)}.{self.nearest(text)}") from None

    def _cell(self, rest: str, text: str) -> Given:
        rest, _, label = (
            rest.removesuffix("]").partition(".class[") if ".class[" in rest else (rest, "", "")
        )
        names = [column.name for column in self.data.columns]
        index, row_id = _starts_with(rest, names)
        held = self.trace.problem.held_out
        data = held if held and row_id in held.ids else self.data
        row, column = require(row_id, data.ids, "row", text), data.columns[index]
        if label:
            return self.steps.y(data, require(label, data.classes or (), "class", text), row)
        given = self.steps.cell(
            data, column.name, column.values, row, "y" if column is data.target else "x"
        )
        return (
            Given(given.key, "x", column.cell(row), given.words)
            if column.levels or column.n_missing
            else given
        )

    def _setting(self, rest: str, text: str) -> Given:
        name, _, more = rest.partition(".")
        if name in self.trace.unknown:
            raise InputError(f"{text} is unknown: the saved model does not hold it.")
        if name == "model" and more.startswith("base"):
            saved = self.steps.step(self._parse(more)).expression
        elif name == "model":
            node, _, field = more.rpartition(".")
            at = self._parse(f"{node}.n")._replace(field=field)
            saved = self.steps.stored(at)
        elif name.startswith("iteration") and more:
            saved = self.steps.step(self._parse(rest)).expression
        else:
            saved = self.steps.setting(name.lower(), self._class(more, text) if more else 0)
        if not isinstance(saved, Given):
            raise _Unknown
        return saved

    def _parse(self, text: str) -> Key:
        head, _, rest = text.partition(".")
        field = head.lower()
        if field in OF_THE_BASE:
            return Key(field, cell=self._class(rest, text) if rest else None)
        if field in OF_A_NEW_ROW:
            names = list(self.trace.problem.new_rows)
            index, label = _starts_with(rest, names)
            return Key(field, name=names[index], cell=self._class(label, text) if label else None)
        if field == "shap":
            return self._shap(rest, text)
        if field == "importance":
            index, field = _starts_with(rest, self.data.feature_names)
            field = _one_of(field, tuple(FeatureTotals.definitions()))
            return Key(field, name=self.data.feature_names[index])
        numbered = re.fullmatch(r"iteration[ _]?(\d{1,9})", field)
        iteration, rest = (int(numbered[1]), rest) if numbered else (1, text)
        if iteration > (last := self.trace.settings.iterations):
            raise InputError(
                f"There is no key {quoted(text)}: the iterations run from 1 to {last}."
                + self.nearest(text)
            )
        return self._in_iteration(iteration, rest, text)

    def _shap(self, rest: str, text: str) -> Key:
        row, rest = _starts_with(rest, self.data.ids)
        parts = re.fullmatch(r"(?is)(?:iteration(\d{1,9})\.)?(?:(class\[.*?\])\.)?(.+)", rest)
        if not parts or bool(parts[2]) != bool(self.classes):
            raise _Unknown
        key = Key(
            "shap", int(parts[1] or 0), self._class(parts[2], text) if parts[2] else 0, cell=row
        )
        names = self.data.feature_names
        if not parts[1] and parts[3].lower() == "base" and "base" not in names:
            return key._replace(field="shap_base", name="base")
        if not parts[1]:
            return key._replace(name=names[require(parts[3], names, "feature", text)])
        if not 1 <= key.iteration <= self.trace.settings.iterations:
            raise _Unknown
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

    def _in_iteration(self, iteration: int, rest: str, text: str) -> Key:
        tree = 0
        first = rest.partition(".")[0]
        if find(first, _OF_ALL_TREES) is not None:
            tree = ALL_TREES
        elif self.classes and (
            self.steps.n_trees > 1 or not node_path(_SIDES.get(first.lower(), first))
        ):
            named = re.fullmatch(r"(class\[.*?\])\.(.*)", rest, re.IGNORECASE)
            if named is None:
                raise _Unknown
            tree, rest = self._class(named[1], text), named[2]
        head, _, rest = rest.partition(".")
        key = Key("Z" if head.lower() == "z" else head.lower(), iteration, tree)
        if key.field in OF_ROWS:
            key = key._replace(tree=0) if key.field in ("scaled", "weights") else key
            return key._replace(cell=require(rest, self.data.ids, "row", text) if rest else None)
        if key.field in HeldOutRow.definitions() and (held := self.trace.problem.held_out):
            return key._replace(cell=require(rest, held.ids, "held-out row", text))
        if key.field in _OF_ALL_TREES and not rest:
            return key
        path = node_path(_SIDES.get(key.field, head))
        if path is None or depth_of(path) > self.trace.settings.depth or not iteration:
            raise _Unknown
        return self._in_node(key._replace(path=path), rest, text)

    def _in_node(self, key: Key, rest: str, text: str) -> Key:
        fields = _IN_A_NODE
        if named := re.fullmatch(r"(?i)candidate\[(.*)\]\.(?:(L|R|left|right)\.)?(.+)", rest):
            side = named[2] and _SIDES.get(named[2].lower(), named[2].upper())
            key = key._replace(candidate=parse_split(named[1], self.data.features, text), side=side)
            rest = named[3] if side else _SCORES.get(named[3].lower(), named[3])
            of_candidates = tuple(name for name in OF_SPLITS if name != "pruned")
            fields = (*OF_GROUPS, *OF_MEMBERS) if side else of_candidates
        elif named := re.fullmatch(r"(?i)bin\[(.*)\]\.(.+)", rest):
            key, rest = key._replace(bins=self._bins(named[1], text)), named[2]
            fields = ("n", "W", "G", "H", "residual_sum", "ratio")
        field, _, row = rest.partition(".")
        key = key._replace(field=_one_of(field, fields))
        if key.field in OF_MEMBERS:
            return key._replace(cell=require(row, self.data.ids, "row", text))
        if key.field == "class_weight":
            return key._replace(label=require(row, self.data.classes or (), "class", text))
        if row:
            raise _Unknown
        return key

    def _bins(self, inner: str, text: str) -> Bins:
        index, which = _starts_with(inner, self.data.feature_names, ",")
        levels, which = self.data.features[index].levels or (), which.strip()
        if which.lower() == "missing" and which not in levels:
            return Bins(index, None, None)
        if levels:
            code = require(which, levels, "value", text)
            return Bins(index, code, code)
        span = re.fullmatch(r"([1-9]\d{0,8})(?:[-–]([1-9]\d{0,8}))?", which)
        if span is None:
            raise _Unknown
        return Bins(index, int(span[1]) - 1, int(span[2] or span[1]) - 1)

    def _class(self, label: str, text: str) -> int:
        if not self.classes:
            raise _Unknown
        return require(re.sub(r"(?i)^class\[(.*)\]$", r"\1", label), self.classes, "class", text)

    def nearest(self, text: str) -> str:
        """A sentence that offers the real keys most like the text."""
        digits = re.match(r"(?i)iteration[ _]?(\d{1,9})", text)
        iteration = min(max(int(digits[1]), 1), self.trace.settings.iterations) if digits else 1
        known = {key.casefold(): key for key in self._usual(iteration)}
        if not digits:
            known |= {short.removeprefix("iteration1."): key for short, key in known.items()}
        close = difflib.get_close_matches(text[:200].casefold(), known, n=4, cutoff=0.55)
        keys = list(dict.fromkeys(known[each] for each in close))[:3]
        if not keys:
            return f" Keys look like {quoted(self.text(Key('gain', iteration, 0, ROOT)))}."
        return f" Did you mean {listing(map(quoted, keys), last='or')}?"

    def _usual(self, iteration: int) -> Iterator[str]:
        keys = [Key("base"), *(Key(field, iteration, ALL_TREES) for field in ("loss", "mean_loss"))]
        keys += [Key(field, iteration, ALL_TREES) for field in self.steps.algorithm.of_rounds]
        keys += [Key("predict", name=name) for name in self.trace.problem.new_rows]
        keys += [Key("total_gain", name=name) for name in self.data.feature_names[:20]]
        for k, tree in enumerate(self.trace.grown(iteration)[:5]):
            row = self.steps.row(iteration, k, None)
            of_rows = (*BEFORE_TREE, "margins", "predictions", "weights")
            keys += [row.at._replace(field=x) for x in of_rows if x == "margins" or row.has(x)]
            for path in sorted(tree, key=depth_of)[:7]:
                at = Key("", iteration, k, path)
                usual = ["G", "residual_sum", "H", "mean", "similarity", "sse", "weight", "vote"]
                fields = [x for x in (*usual, "output") if self.steps.group(at).has(x)]
                if tree[path].split:
                    usual = ["threshold", "gain", "split_sse", "split_impurity", "pruned"]
                    fields += ["split", *filter(self.steps.division(at).has, usual)]
                keys += [Key(field, iteration, k, path) for field in fields]
        yield from map(self.text, keys)
        yield from (f"data.{c.name}.{self.data.row_id(0)}" for c in self.data.columns[-20:])
        settings = self.trace.settings
        yield from (f"settings.{x}" for x in ("eta", "lambda", "gamma", "alpha") if settings.has(x))


def _one_of(text: str, fields: Sequence[str]) -> str:
    position = find(text, fields)
    if position is None:
        raise _Unknown
    return fields[position]


def _starts_with(text: str, names: Sequence[str], mark: str = ".") -> tuple[int, str]:
    """Which name the text opens with, and what follows its dot. A name may hold dots itself."""
    ends = [len(text), *(i for i in reversed(range(min(len(text), 500))) if text[i] == mark)]
    for end in ends:
        if (position := find(text[:end], names)) is not None:
            return position, text[end + 1 :]
    raise _Unknown
