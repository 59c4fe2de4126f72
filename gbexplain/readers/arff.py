"""Weka's ARFF format: a declaration of each column, and then rows, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import counted, listing, quoted
from gbexplain.problem.numbers import plain
from gbexplain.readers.cells import tidy
from gbexplain.readers.table import Cell, Table

_IN_QUOTES = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WORD = re.compile(rf"""{_IN_QUOTES}|%.*|[{{}},'"]|[^\s{{}},%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    categories: dict[str, None]  # in the order declared

    def cell(self, word: str, place: str) -> Cell:
        if word == "?":
            return ""
        text = _unquoted(word)
        if self.kind == "numeric" and text.casefold() == "nan":  # Weka takes it for a gap too
            return ""
        if self.kind == "numeric" and "," not in text and plain(text, "."):
            return float(text) if "." in text and text.isascii() else text
        if self.kind in ("string", "date") or text in self.categories:
            return text
        wanted = listing(map(quoted, self.categories), last="or") or "a number"
        raise InputError(
            f"{place}, column {self.name}: {quoted(text)} is not {wanted}, as declared."
        )

    @property
    def zero(self) -> Cell:
        """What a sparse row leaves out."""
        return "0" if self.kind == "numeric" else next(iter(self.categories), "")


def read_arff(text: str, where: str) -> Table:
    lines = _lines(text, where)
    attributes = _header(lines, where)
    limits.check_count(len(attributes), limits.COLUMNS, "columns", where)
    n_lines = text.count("\n") - len(attributes)
    if n_lines > limits.ROWS + 1000:  # room for comments
        limits.check_count(n_lines, limits.ROWS, "rows", where)
    limits.check_count(n_lines * len(attributes), limits.TABLE_BYTES // 2, "cells", where)
    rows = {line: _row(words, attributes, f"{where}, line {line}") for line, words in lines}
    return Table(
        where,
        [attribute.name for attribute in attributes],
        list(zip(*rows.values(), strict=True)),
        list(rows),
        categories={i: set(a.categories) for i, a in enumerate(attributes) if a.categories},
    )


def _lines(text: str, where: str) -> Iterator[tuple[int, list[str]]]:
    """The words and marks of each line that has any, without its comment."""
    for line, content in enumerate(text.split("\n"), 1):
        words = [word for word in _WORD.findall(content) if not word.startswith("%")]
        if "'" in words or '"' in words:
            raise InputError(f"{where}, line {line}: a quote is not closed.")
        if words:
            yield line, words


def _unquoted(word: str) -> str:
    if word[0] in "'\"":
        word = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])
    return tidy(word)


def _header(lines: Iterator[tuple[int, list[str]]], where: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line, (keyword, *words) in lines:
        if keyword.lower() == "@data" and not words:
            return attributes
        if keyword.lower() == "@attribute" and len(words) > 1:
            attributes.append(_attribute(words, f"{where}, line {line}"))
        elif keyword.lower() != "@relation":
            raise InputError(
                f"{where}, line {line}: an ARFF header has lines of '@relation NAME' and "
                "'@attribute NAME TYPE', and ends with '@data' on a line by itself."
            )
    raise InputError(f"{where} has no @data line, which an ARFF file needs before its rows.")


def _attribute(words: list[str], place: str) -> _Attribute:
    name, kind = _unquoted(words[0]), words[1].lower()
    if kind == "{" and words[-1] == "}" and len(words) > 3:
        categories = dict.fromkeys(_unquoted(word) for word in words[2:-1] if word != ",")
        return _Attribute(name, "nominal", categories)
    if kind in (*_NUMERIC, "string", "date"):
        return _Attribute(name, "numeric" if kind in _NUMERIC else kind, {})
    raise InputError(
        f"{place}: the type of {name} must be numeric, string, date or {{a, list}}, not "
        f"{quoted(' '.join(words[1:]))}. A name with spaces needs quotes."
    )


def _row(words: list[str], attributes: list[_Attribute], place: str) -> list[Cell]:
    if "{" in words[1:]:
        raise InputError(
            f"{place}: a row's weight in braces is not read. Make it an attribute, and name that "
            "with --weight."
        )
    values = [word for word in words if word != ","]
    if words[0] == "{" and words[-1] == "}":
        return _sparse_row(values[1:-1], attributes, place)
    if len(values) != len(attributes):
        raise InputError(
            f"{place}: {counted(len(values), 'value')}, but the header declares {len(attributes)}. "
            "A missing value is ?, and one with a space or a comma needs quotes."
        )
    return [attribute.cell(word, place) for attribute, word in zip(attributes, values, strict=True)]


def _sparse_row(pairs: list[str], attributes: list[_Attribute], place: str) -> list[Cell]:
    positions = [int(word) for word in pairs[::2] if re.fullmatch("[0-9]{1,9}", word)]
    if 2 * len(set(positions)) != len(pairs) or max(positions, default=0) >= len(attributes):
        raise InputError(
            f"{place}: a sparse row has pairs of a position, from 0 to {len(attributes) - 1}, and "
            "a value, with each position once."
        )
    given = dict(zip(positions, pairs[1::2], strict=True))
    return [a.cell(given[i], place) if i in given else a.zero for i, a in enumerate(attributes)]
