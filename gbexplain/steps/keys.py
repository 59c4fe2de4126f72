"""Answer keys: the dotted paths that name each number of a run."""

import re
from typing import NamedTuple

from gbexplain.problem import InputError, Split
from gbexplain.problem.errors import find, nearest, quoted, require
from gbexplain.problem.splits import ROOT, depth_of, node_path, parse_split
from gbexplain.trace import Trace

BEFORE_TREE = ("residuals", "gradients", "hessians")
AFTER_TREE = ("margins", "predictions")
SUMS = ("G", "residual_sum", "H", "similarity", "sse")
OF_SPLIT = ("split_sse", "gain")
OF_LEAF = ("weight", "output")
NODE_FIELDS = (*SUMS, "split", *OF_SPLIT, "pruned", *OF_LEAF)
_SIDES = {"left": "L", "right": "R"}


class Key(NamedTuple):
    field: str
    iteration: int = 0
    tree: int = 0
    path: str | None = None
    candidate: Split | None = None
    side: str | None = None  # of the candidate
    name: str | None = None  # of a new row
    cell: int | None = None  # a row; or for `base` and `predict` under softmax, a class

    def order(self) -> tuple[object, ...]:
        """Sorts each answer after all that it may depend on."""
        if self.field in ("base", "predict"):
            return (0 if self.field == "base" else 10**9,)
        if self.path is None:
            steps = (*BEFORE_TREE, "tree", *AFTER_TREE, "loss")
            return self.iteration, steps.index(self.field), self.tree, self.cell or 0
        depth, step = depth_of(self.path), NODE_FIELDS.index(self.field)
        stage: tuple[int, ...]
        if self.candidate or self.field in (*SUMS, "split"):
            stage = 0, depth, 1 if self.candidate else 2 * (self.field == "split")
        else:
            stage = (
                (2, -depth, 0)
                if self.field == "pruned"
                else (1 if self.field in OF_SPLIT else 3, 0, 0)
            )
        return self.iteration, len(BEFORE_TREE), self.tree, *stage, self.path, step


class Keys:
    """Reads and writes the keys of one problem."""

    def __init__(self, trace: Trace):
        self.trace, self.data, self.classes = trace, trace.data, trace.tree_classes

    def cells(self, key: Key) -> list[Key]:
        """The items of a key that names a list. Any other key is its own one item."""
        if key.cell is None and key.field in BEFORE_TREE + AFTER_TREE:
            return [key._replace(cell=row) for row in range(self.data.n_rows)]
        if key.cell is None and key.field in ("base", "predict") and self.classes:
            return [key._replace(cell=k) for k in range(len(self.classes))]
        return [key]

    def text(self, key: Key) -> str:
        if key.field in ("base", "predict"):
            parts = [key.field, key.name, None if key.cell is None else self.classes[key.cell]]
        else:
            has_class = self.classes and key.field != "loss"
            parts = [
                f"iteration{key.iteration}",
                f"class[{self.classes[key.tree]}]" if has_class else None,
                key.path,
            ]
            if key.candidate:
                with_missing = (
                    key.candidate.missing and self.data.features[key.candidate.feature].n_missing
                )
                written = key.candidate.text(self.data.features, bool(with_missing))
                parts += [
                    f"candidate[{written.replace(' < ', '<').replace(' <= ', '<=')}]",
                    key.side,
                ]
            parts += [key.field, None if key.cell is None else self.data.row_id(key.cell)]
        return ".".join(part for part in parts if part)

    def question(self, key: Key) -> str:
        """The same for all cells of a list, and for all candidates of a node."""
        return self.text(Key("candidates", *key[1:4]) if key.candidate else key._replace(cell=None))

    def parse(self, text: str) -> Key:
        """Raises an error that offers the nearest real key."""
        try:
            return self._parse(text.strip())
        except InputError:
            raise
        except ValueError:
            hint = self._nearest(text)
            raise InputError(f"There is no key {quoted(text)}.{hint}") from None

    def _parse(self, text: str) -> Key:
        head, _, rest = text.partition(".")
        if head.lower() == "base":
            return Key("base", cell=self._class(rest, text) if rest else None)
        if head.lower() == "predict":
            names = list(self.trace.problem.new_rows)
            name, _, label = (
                (rest, "", "") if find(rest, names) is not None else rest.partition(".")
            )
            if find(name, names) is None:
                raise ValueError
            return Key(
                "predict",
                name=names[find(name, names) or 0],
                cell=self._class(label, text) if label else None,
            )
        numbered = re.fullmatch(r"iteration[ _]?(\d{1,9})", head, re.IGNORECASE)
        if numbered is None:
            raise ValueError
        iteration, last = int(numbered[1]), self.trace.settings.iterations
        if not 1 <= iteration <= last:
            raise InputError(
                f"There is no key {quoted(text)}: the iterations run from 1 to {last}."
            )
        if rest.lower() == "loss":
            return Key("loss", iteration)
        tree = 0
        if self.classes:
            named = re.fullmatch(r"(class\[.*?\])\.(.*)", rest, re.IGNORECASE)
            if named is None:
                raise ValueError
            tree, rest = self._class(named[1], text), named[2]
        head, _, rest = rest.partition(".")
        if head.lower() in BEFORE_TREE + AFTER_TREE:
            return Key(
                head.lower(),
                iteration,
                tree,
                cell=require(rest, self.data.ids, "row", text) if rest else None,
            )
        path = node_path(_SIDES.get(head.lower(), head))
        if path is None or depth_of(path) > self.trace.settings.depth:
            raise ValueError
        return self._node_key(Key("", iteration, tree, path), rest, text)

    def _node_key(self, key: Key, rest: str, text: str) -> Key:
        fields: tuple[str, ...] = NODE_FIELDS
        if named := re.fullmatch(
            r"candidate\[(.*)\]\.(?:(L|R|left|right)\.)?(\w+)", rest, re.IGNORECASE
        ):
            side = named[2] and _SIDES.get(named[2].lower(), named[2].upper())
            key = key._replace(candidate=parse_split(named[1], self.data.features, text), side=side)
            rest = "split_sse" if named[3].lower() == "sse" and not side else named[3]
            fields = (*SUMS, *OF_LEAF) if side else OF_SPLIT
        position = find(rest, fields)
        if position is None:
            raise ValueError
        return key._replace(field=fields[position])

    def _class(self, label: str, text: str) -> int:
        if not self.classes:
            raise ValueError
        return require(re.sub(r"(?i)^class\[(.*)\]$", r"\1", label), self.classes, "class", text)

    def _nearest(self, text: str) -> str:
        digits = re.search(r"\d{1,4}", text)
        iteration = min(max(int(digits[0]), 1), self.trace.settings.iterations) if digits else 1
        paths = [ROOT, "L", "R", *["LL", "LR", "RL", "RR"] * (self.trace.settings.depth > 1)]
        known = [
            Key("base"),
            Key("loss", iteration),
            *(Key("predict", name=n) for n in self.trace.problem.new_rows),
        ]
        for tree in range(min(len(self.classes), 5) or 1):
            known += [Key(field, iteration, tree) for field in BEFORE_TREE + AFTER_TREE]
            known += [Key(field, iteration, tree, path) for path in paths for field in NODE_FIELDS]
        return nearest(text, map(self.text, known))
