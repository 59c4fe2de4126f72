"""Reading a typed key, as far as its step's name. That step's kind of place reads the rest."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gbexplain.problem import InputError, Split
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.splits import NAME_PART, ROOT, depth_of, node_path, parse_split
from gbexplain.steps.bins import Binned
from gbexplain.steps.givens import ALL_TREES
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import SPLIT
from gbexplain.steps.step import (
    Bins,
    Given,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Place,
    Stage,
    Step,
    one_of,
    starts_with,
)

_SIDES = {"left": "L", "right": "R"}


class Keys:
    """Reads and writes the keys of one problem."""

    def __init__(self, steps: Steps):
        self.steps, self.trace, self.text = steps, steps.trace, steps.text
        self.data, self.classes = steps.data, steps.classes

    def cells(self, key: Key) -> list[Key]:
        return self.steps.kind(key).cells(self.steps, key)

    def question(self, key: Key) -> str:
        """The same for all cells of a list, and for all candidates of a node."""
        return self.text(Key("candidates", *key[1:4]) if key.candidate else key._replace(cell=None))

    def parse(self, text: str) -> Key:
        """Raises an error that offers the nearest real keys."""
        try:
            return self._parse(text.strip())
        except NoSuchKey:
            raise InputError(f"There is no key {quoted(text)}.{self.nearest(text)}") from None

    def step(self, key: Key) -> Step:
        try:
            return self.steps.step(key)
        except NoSuchNumber as reason:
            text = self.text(key)
            raise InputError(
                f"{text} has no value, because {reason}.{self.nearest(text)}"
            ) from None

    def number(self, text: str) -> Step | Given:
        """For a key that names one number, as those on a page do."""
        if given := self.given(text):
            return given
        key, *more = self.cells(self.parse(text))
        if more or key.field == SPLIT.name:
            raise InputError(f"{quoted(text)} names a list or a split, and not one number.")
        return self.step(key)

    def given(self, text: str) -> Given | None:
        """A cell of the table or a setting, if the key is of that kind."""
        head, _, rest = text.strip().partition(".")
        if head.lower() not in ("data", "settings"):
            return None
        try:
            return self._cell(rest, text) if head.lower() == "data" else self._setting(rest, text)
        except (NoSuchKey, NoSuchNumber):
            raise InputError(f"There is no key {quoted(text)}.{self.nearest(text)}") from None

    def _cell(self, rest: str, text: str) -> Given:
        rest, _, label = (
            rest.removesuffix("]").partition(".class[") if ".class[" in rest else (rest, "", "")
        )
        names = [column.name for column in self.data.columns]
        index, row_id = starts_with(rest, names)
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
            saved = self.steps.setting(
                name.lower(), self.steps.class_named(more, text) if more else 0
            )
        if not isinstance(saved, Given):
            raise NoSuchKey
        return saved

    def _parse(self, text: str) -> Key:
        head, _, rest = text.partition(".")
        field = head.lower()
        if kind := self.steps.heads.get(field):
            return kind.read(self.steps, Key(field), rest, text)
        numbered = re.fullmatch(r"iteration[ _]?(\d{1,9})", field)
        iteration, rest = (int(numbered[1]), rest) if numbered else (1, text)
        if iteration > (last := self.trace.settings.iterations):
            raise InputError(
                f"There is no key {quoted(text)}: the iterations run from 1 to {last}."
                + self.nearest(text)
            )
        return self._in_iteration(iteration, rest, text)

    def _named(self, *scopes: str) -> list[str]:
        return [name for name, kind in self.steps.kinds.items() if kind.scope in scopes]

    def _finish(self, key: Key, field: str, rest: str, text: str) -> Key:
        key = key._replace(
            field=field, tree=key.tree if self.steps.definitions[field].has_class else 0
        )
        return self.steps.kind(key).read(self.steps, key, rest, text)

    def _in_iteration(self, iteration: int, rest: str, text: str) -> Key:
        key = Key("", iteration)
        for node, more in self._nodes_by_value(rest) if iteration else ():
            with suppress(NoSuchKey):
                return self._in_node(key._replace(path=node), more, text)
        first = rest.partition(".")[0]
        of_no_class = [name for name, x in self.steps.definitions.items() if not x.has_class]
        is_in_the_one_tree = self.steps.n_trees == 1 and node_path(_SIDES.get(first.lower(), first))
        if find(first, self._named("iteration")) is not None:
            key = key._replace(tree=ALL_TREES)
        elif self.classes and not is_in_the_one_tree and find(first, of_no_class) is None:
            named = re.fullmatch(r"(class\[.*?\])\.(.*)", rest, re.IGNORECASE)
            if named is None:
                raise NoSuchKey
            key = key._replace(tree=self.steps.class_named(named[1], text))
            rest = named[2]
        head, _, rest = rest.partition(".")
        path = node_path(_SIDES.get(head.lower(), head))
        if path is None:
            return self._finish(key, one_of(head, self._named("iteration", "tree")), rest, text)
        if depth_of(path) > self.trace.settings.depth or not iteration:
            raise NoSuchKey
        return self._in_node(key._replace(path=path), rest, text)

    def _nodes_by_value(self, text: str) -> Iterator[tuple[str, str]]:
        """Each way to read a node's name and the rest, longest first. A value may name a step."""
        names = self.steps.setup.branch_names
        for dot in reversed(list(re.finditer(r"\.", text[:2000]))) if names else ():
            if path := node_path(text[: dot.start()], names):
                yield path, text[dot.end() :]

    def _candidate(self, rest: str, text: str) -> tuple[Split, str | None, str] | None:
        """The candidate that the rest of a key opens with, any branch of it, and what follows."""
        features = self.data.features
        names = self.steps.setup.branch_names
        with suppress(NoSuchKey):
            by_value = [f"candidate[{x.name}]" if names and x.levels else "" for x in features]
            index, more = starts_with(rest, by_value)
            first = NAME_PART.match(more)
            branch = find(first[0], names) if first and first[0] != more else None
            if by_value[index] and first:
                split = Split(index, "each", missing=None)
                if branch is None:
                    return split, None, more
                return split, names[branch], more[first.end() + 1 :]
        named = re.fullmatch(r"(?i)candidate\[(.*)\]\.(?:(L|R|left|right)\.)?(.+)", rest)
        if named is None:
            return None
        side = named[2] and _SIDES.get(named[2].lower(), named[2].upper())
        return parse_split(named[1], features, text, by_value=bool(names)), side, named[3]

    def _in_node(self, key: Key, rest: str, text: str) -> Key:
        fields: Sequence[str] = self._named("node", "split")
        if found := self._candidate(rest, text):
            split, side, rest = found
            key = key._replace(candidate=split, side=side)
            if side:
                fields = self._named("node")
            else:
                fields = [x for x in self._named("split") if self.steps.stages[x] == Stage.GROWN]
                rest = next(
                    (x for x in fields if rest.lower() in self.steps.definitions[x].also), rest
                )
        elif named := re.fullmatch(r"(?i)bin\[(.*)\]\.(.+)", rest):
            key = key._replace(bins=self._bins(named[1], text))
            rest = named[2]
            fields = Binned.names
        field, _, rest = rest.partition(".")
        return self._finish(key, one_of(field, fields), rest, text)

    def _bins(self, inner: str, text: str) -> Bins:
        index, which = starts_with(inner, self.data.feature_names, ",")
        levels, which = self.data.features[index].levels or (), which.strip()
        if which.lower() == "missing" and which not in levels:
            return Bins(index, None, None)
        if levels:
            code = require(which, levels, "value", text)
            return Bins(index, code, code)
        span = re.fullmatch(r"([1-9]\d{0,8})(?:[-–]([1-9]\d{0,8}))?", which)
        if span is None:
            raise NoSuchKey
        return Bins(index, int(span[1]) - 1, int(span[2] or span[1]) - 1)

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
            keys += [Key("margins", iteration, k), *_usual_in(self.steps.row(iteration, k, None))]
            for path in sorted(tree, key=depth_of)[:7]:
                at = Key("", iteration, k, path)
                keys += _usual_in(self.steps.group(at))
                if tree[path].split:
                    keys += [at._replace(field=SPLIT.name), *_usual_in(self.steps.division(at))]
        yield from map(self.text, keys)
        yield from (f"data.{c.name}.{self.data.row_id(0)}" for c in self.data.columns[-20:])
        settings = self.trace.settings
        yield from (f"settings.{x}" for x in ("eta", "lambda", "gamma", "alpha") if settings.has(x))


def _usual_in(place: Place) -> list[Key]:
    usual = [
        name for name, x in place.definitions().items() if x.obscurity == 0 or x.label or x.hint
    ]
    return [place.at._replace(field=name) for name in filter(place.has, usual)]
