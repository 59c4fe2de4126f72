"""A problem file: a table with its target, its settings and the questions on it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gbexplain.problem import InputError, Origin, limits
from gbexplain.problem import options as parsers
from gbexplain.problem.errors import counted, nearest, quoted
from gbexplain.problem.options import OPTIONS, Options, find_option, parse_options, parse_value
from gbexplain.readers import files
from gbexplain.readers.delimited import read_delimited, read_table
from gbexplain.readers.frames import to_cell
from gbexplain.readers.table import Cell, Source, Table, Wording
from gbexplain.readers.yaml_text import Scalar, as_typed, located

KEYS = (
    "title",
    "source",
    "description",
    "target",
    "data",
    "settings",
    "ask",
    "new_rows",
    "tolerance",
    "slip_cost",
)
QUESTION_KEYS = ("points", "text", "by_hand")


class SeveralProblems(InputError):
    """A file of named problems, where one was wanted. It holds what an assignment is read from."""

    def __init__(self, fields: dict[str, Any], where: str, folder: Path):
        super().__init__(
            f"{where} is an assignment, which worksheet and grade take. Give this command one "
            "of its problems, in a file of its own."
        )
        self.fields = fields
        self.where = where
        self.folder = folder


def read_problem(tree: Any, origin: Origin, where: str, folder: Path, flags: Options) -> Source:
    if isinstance(tree, dict) and "problems" in tree:
        raise SeveralProblems(tree, where, folder)
    fields = known_fields(
        {"data": tree} if isinstance(tree, list) else tree, KEYS, where, "a problem file"
    )
    if not fields.get("data"):
        raise InputError(
            f"{where} has no data. Give 'data:' columns, rows or the path of a CSV file."
        )
    settings = dict(mapping(fields.get("settings"), where, "settings"))
    if fields.get("target"):
        if "target" in settings:
            raise InputError(f"{where}: the target is given twice, once under settings.")
        settings[next((key for key in tree if key == "target"), "target")] = fields["target"]
    options = read_settings(settings, where)
    if "model" in options:
        options["model"] = str(
            folder / parse_value(parsers.text, options["model"], f"{where}: model")
        )
    table = _table(fields["data"], where, folder, options | flags)
    read = [folder / fields["data"]] if isinstance(fields["data"], str) else []
    return with_exercise(Source(table, origin, options, files=read), fields, where)


def read_settings(settings: dict[str, Any], where: str) -> Options:
    given = {key: None if value == "" else value for key, value in settings.items()}
    return parse_options(given, lambda key: located(where, key))


def with_exercise(source: Source, fields: dict[str, Any], where: str) -> Source:
    """Add what a problem file and a trace both may hold, beside their data and settings."""
    tolerance = known_fields(fields.get("tolerance") or {}, ("abs", "rel"), where, "tolerance")
    ask, wording = _questions(fields.get("ask"), where)
    rows = fields.get("new_rows")
    rows = {str(i + 1): row for i, row in enumerate(rows)} if isinstance(rows, list) else rows
    return replace(
        source,
        origin=replace(source.origin, **about(fields, where)),
        ask=ask if ask or wording.by_hand else None,
        wording=wording,
        tolerance=_amounts(tolerance, where) or None,
        slip_cost=_slip_cost(fields.get("slip_cost"), where),
        new_rows={
            str(name): {key: _cell(cell, where) for key, cell in mapping(row, where, name).items()}
            for name, row in mapping(rows, where, "new_rows").items()
        },
    )


def _slip_cost(given: Any, where: str) -> dict[str, float] | None:
    """One share stands for both."""
    if given in (None, ""):
        return None
    names = ("first", "repeats")
    shares = given if isinstance(given, dict) else dict.fromkeys(names, given)
    return {
        str(name): parse_value(parsers.number(0, 1), share, f"{located(where, share)}: slip_cost")
        for name, share in known_fields(shares, names, where, "slip_cost").items()
    }


def about(fields: dict[str, Any], where: str) -> dict[str, Any]:
    return {
        key: parse_value(parsers.text, fields[key], f"{where}: {key}")
        for key in ("title", "source", "description")
        if fields.get(key)
    }


def _questions(ask: Any, where: str) -> tuple[dict[str, float], Wording]:
    """The points for each key that the marker is to check, and the rest of what `ask` says."""
    if isinstance(ask, list):
        ask = {parse_value(parsers.text, key, f"{where}: each key under ask"): 1 for key in ask}
    points: dict[str, float] = {}
    wording = Wording()
    for key, value in flatten(mapping(ask, where, "ask"), where, is_leaf=_is_question).items():
        fields = value if isinstance(value, dict) else {"points": value}
        if cut_off := [x for x in fields if x not in QUESTION_KEYS and fields[x] == ""]:
            raise InputError(
                f"{located(where, cut_off[0])}: {quoted(cut_off[0])} stands alone. Inside braces, "
                "a text with a comma needs quotes."
            )
        known_fields(fields, QUESTION_KEYS, where, "a question")
        label = f"{located(where, next(iter(fields)))}: {key}"
        amount = _amounts({key: fields.get("points", 1)}, where)
        if fields.get("text"):
            wording.texts[str(key)] = parse_value(parsers.text, fields["text"], f"{label}: text")
        if not parse_value(parsers.switch, fields.get("by_hand", "no"), f"{label}: by_hand"):
            points |= amount
        elif re.fullmatch(r"\w[\w.-]*", key) and key.lower() not in ("student", "format"):
            wording.by_hand.update(amount)
        else:
            raise InputError(f"{label} cannot name a question. Use one word, such as 'discuss'.")
    return points, wording


def _is_question(key: str, fields: dict[str, Any]) -> bool:
    """Under `predict`, these words would be the names of new rows."""
    return key != "predict" and any(name in fields for name in QUESTION_KEYS)


def mapping(value: Any, where: str, what: str) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise InputError(
            f"{located(where, value)}: {what} must be lines of 'name: "
            "value', with a space after the colon."
        )
    return value or {}


def flatten(
    tree: dict[str, Any],
    where: str,
    prefix: str = "",
    depth: int = 1,
    is_leaf: Callable[[str, dict[str, Any]], bool] = lambda *_: False,
) -> dict[str, Any]:
    """Nested keys as dotted ones. A mapping that `is_leaf` stays whole."""
    limits.check_count(depth, limits.NESTING, "levels of nesting", where)
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}" if prefix else key
        inner = (
            flatten(value, where, f"{name}.", depth + 1, is_leaf)
            if isinstance(value, dict) and not is_leaf(name, value)
            else {name: value}
        )
        if twice := flat.keys() & inner.keys():
            raise InputError(f"{located(where, key)}: the key {quoted(min(twice))} is given twice.")
        flat |= inner
    return flat


def _amounts(values: dict[str, Any], where: str) -> dict[str, float]:
    return {
        str(key): parse_value(parsers.number(0, 1e6), value, f"{located(where, value)}: {key}")
        for key, value in values.items()
    }


def known_fields(tree: Any, keys: tuple[str, ...], where: str, what: str) -> dict[str, Any]:
    fields = mapping(tree, where, what)
    for key in fields:
        if key not in keys:
            hint = nearest(key, keys) or f" Its keys are {', '.join(keys)}."
            if keys is KEYS and parsers.key_of(key) in OPTIONS and key.lower() not in keys:
                hint = f" {find_option(key).name} belongs under 'settings:'."
            raise InputError(f"{located(where, key)}: {what} has no key {quoted(key)}.{hint}")
    return fields


def _cell(value: Any, where: str) -> Cell:
    if isinstance(value, list | dict):
        inner = next(iter(value), None)
        raise InputError(
            f"{located(where, inner)}: a cell must be one value, not a list or mapping."
        )
    return value if isinstance(value, Scalar) else to_cell(value)


def _table(data: Any, where: str, folder: Path, options: Options) -> Table:
    if isinstance(data, str):
        if "\n" in data:
            return read_delimited("\n" * getattr(data, "line", 0) + data, where, options)
        name = str(folder / data)
        return read_table(
            files.read_bytes(folder / data, name, limits.TABLE_BYTES, "a table"), name, options
        )
    if isinstance(data, dict):
        for name, values in data.items():
            if not isinstance(values, list):
                raise InputError(
                    f"{located(where, name)}: column {quoted(name)} must be a list, as in [1, 2]."
                )
        _check_commas(data, where)
        names, columns = list(data), list(data.values())
    elif isinstance(data, list) and all(isinstance(row, dict) for row in data):
        names = _row_keys(data, where)
        columns = [[row.get(name, "") for row in data] for name in names]
    elif isinstance(data, list) and all(isinstance(row, list) and row for row in data):
        names = [str(_cell(name, where)) for name in data[0]]
        for row in data:
            if len(row) != len(names):
                raise InputError(
                    f"{located(where, row[0])}: {counted(len(row), 'value')}, but the first row "
                    f"names {counted(len(names), 'column')}."
                )
        if any(name[:1].isdigit() and name.replace(".", "").isdigit() for name in names):
            raise InputError(f"{located(where, data[0][0])}: the first row must name the columns.")
        columns = [[row[i] for row in data[1:]] for i in range(len(names))]
    else:
        raise InputError(
            f"{where}: data must be columns, a list of rows, or the path of a CSV file."
        )
    cells = [[_cell(value, where) for value in values] for values in columns]
    rows = range(1, len(cells[0]) + 1 if cells else 0)
    from_yaml = any(isinstance(cell, Scalar) for column in cells for cell in column[:1])
    by_row = isinstance(data, list) and from_yaml
    lines = (
        [max(getattr(cell, "line", 0) for cell in row) for row in zip(*cells, strict=True)]
        if by_row
        else rows
    )
    return Table(where, list(map(str, names)), [*cells], lines, "line" if by_row else "row")


def _check_commas(columns: dict[str, list[Any]], where: str) -> None:
    """YAML cuts 1,200 in two. That is only taken as meant if a clearer column is just as long."""
    doubtful = {name: typed for name, cells in columns.items() if (typed := as_typed(cells))}
    lengths = {len(cells) for name, cells in columns.items() if name not in doubtful}
    for name, typed in doubtful.items():
        if len(columns[name]) not in lengths:
            raise InputError(
                f"{located(where, name)}, column {name}: "
                f"{next(cell for cell in typed if ',' in cell)} may be one number or two. "
                "Put a space after each comma between numbers, and no comma inside one."
            )


def _row_keys(rows: list[dict[str, Any]], where: str) -> list[str]:
    """The columns. A row may leave one out, but a key that only one row has is likely a slip."""
    names = list(dict.fromkeys(key for row in rows for key in row))
    limits.check_count(len(names), limits.COLUMNS, "columns", where)
    for name in names:
        holders = [row for row in rows if name in row]
        absent = [other for other in names if other not in holders[0]]
        hint = nearest(name, absent) if 2 * len(holders) <= len(rows) else ""
        if hint or (len(holders) == 1 < len(rows) and holders[0][name] == ""):
            cause = hint or " A comma inside a value needs quotes, and a colon a space after it."
            raise InputError(f"{located(where, name)}: other rows have no {quoted(name)}.{cause}")
    fullest = max(rows, key=len)
    return [*fullest, *(name for name in names if name not in fullest)]
