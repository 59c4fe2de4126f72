"""`whatif`: what would have to change for a row to get another prediction."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from gbexplain.commands.cutoff import with_cutoff
from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.report import notify_of_no_keys
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document
from gbexplain.narrate.models.whatif import WhatIfPage
from gbexplain.narrate.number_format import in_full
from gbexplain.problem import Column, InputError, View
from gbexplain.problem.errors import find, quoted
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.options import OPTIONS, parse_value, texts, whole
from gbexplain.trace.run import Progress
from gbexplain.trees.ledger import Numbers
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Cell, Rows, plain, position_of
from gbexplain.trees.whatif.axes import Categories, axis_of
from gbexplain.trees.whatif.pieces import Piece, Pieces, pieces_of
from gbexplain.trees.whatif.search import Answer, Goal, Question, answers

PieceJson = dict[str, float | list[float] | list[str] | bool | None]
Typed = float | bool | str | None
OwnTypes = dict[str, dict[str, Typed]]  # by feature, its categories that are not really text
_NEEDS_GOAL = "Say what prediction to reach, with --goal N, '<=N' or '>=N'."


@dataclass
class Along:
    feature: str
    pieces: list[PieceJson]


@dataclass
class Best:
    row: dict[str, Typed]  # all of it, with the changes made
    changed: list[str]
    size: float
    margin: Numbers
    prediction: Numbers
    predicted_class: str | None


@dataclass
class WhatIfRow:
    name: str
    margin: Numbers
    prediction: Numbers
    predicted_class: str | None
    already: bool  # it reaches the goal as it is
    best: Best | None


@dataclass
class WhatIfJson(RowsJson):
    """With several rows, all but `rows` is null or empty."""

    name: str | None
    margin: Numbers | None
    prediction: Numbers | None
    best: Best | None
    changes: list[Along]  # each with the one piece that reaches the goal; the smallest first
    features: list[Along]
    rows: Iterable[WhatIfRow]


def _goal(rows: Rows, row: int, typed: str | None) -> Goal | None:
    """A goal is a class, or else a number."""
    model, now = rows.model, rows.predictions[:, row]
    k = int(now.argmax())
    if model.classes and typed is None:
        own = model.class_of(now[:, None])[0]
        return Goal("gives another class", k, lambda p: model.class_of(p) != own)
    if typed is None:
        return None
    if model.classes and (wanted := find(typed, model.classes)) is not None:
        k = wanted if len(now) > 1 else 0
        name = model.classes[wanted]
        words = f"gives {name}" if typed_number(name) is None else f"gives class {name}"
        return Goal(words, k, lambda p: model.class_of(p) == wanted)
    side, digits = re.findall(r"(?s)^\s*(<=|>=|)(.*)", typed)[0]
    number = typed_number(digits)
    if number is None:
        kinds = "a class, a number" if model.classes else "a number"
        raise InputError(f"--goal must be {kinds}, '<=N' or '>=N', not {quoted(typed)}.")
    # In float64, or NumPy would round the goal to a library's float32.
    if side == ">=" or (not side and number > float(now[k])):
        words = f"reaches {in_full(number)} or more"
        return Goal(words, k, lambda p: p[k].astype(float) >= number)
    return Goal(f"reaches {in_full(number)} or less", k, lambda p: p[k].astype(float) <= number)


def _fixed(model: Model, given: Any) -> frozenset[int]:
    names = [feature.name for feature in model.features]
    words = () if given is None else texts(given)
    parts = [part for word in words for part in ([word] if word in names else word.split(","))]
    return frozenset(position_of(model, part.strip(), "--fixed") for part in parts if part.strip())


def _directions(model: Model, given: Any) -> dict[int, int]:
    directions: dict[int, int] = {}
    for text in parse_value(OPTIONS["monotone"].parse, given, "--direction") if given else ():
        name, _, way = text.rpartition("=")
        if not name:
            raise InputError("--direction names each feature, as in Size=+1,Age=-1.")
        feature = position_of(model, name, "--direction")
        if model.features[feature].levels is not None:
            raise InputError(f"--direction: {name} has categories, which neither rise nor fall.")
        if directions.setdefault(feature, int(way)) != int(way):
            raise InputError(f"--direction gives {name} two directions.")
    return {feature: way for feature, way in directions.items() if way}


def _table_columns(subject: Subject) -> Sequence[Column | None]:
    if subject.table:
        return subject.table.columns
    return subject.run.trace.data.features if subject.run else [None] * len(subject.model.features)


def whatif(
    subject: Subject,
    asked: Asked,
    *,
    goal: str | None = None,
    feature: str | None = None,
    fixed: Any = None,
    direction: Any = None,
    changes: Any = None,
    cutoff: Any = None,
    progress: Progress | None = None,
) -> FrameReport:
    notify_of_no_keys(subject.options, "whatif")
    most = 1 if changes is None else parse_value(whole(1, 2), changes, "--changes")
    if subject.model.forest.linear:
        raise InputError(
            "With linear leaves the prediction is no step function, so whatif has no answer."
        )
    if feature is not None and most > 1:
        raise InputError("--feature tries one feature alone. To limit the pairs, use --fixed.")
    subject = replace(subject, model=with_cutoff(subject.model, cutoff))
    rows = rows_asked(subject, asked, "change")
    model, taken = rows.model, _table_columns(subject)
    kept = _fixed(model, fixed)
    wanted = range(len(model.features))
    if feature is not None:
        wanted = range(at := position_of(model, feature, "--feature"), at + 1)
    tied = model.transform.tied if model.transform else frozenset()
    question = Question(
        axes={i: axis_of(model, i, taken[i]) for i in wanted if i not in kept | tied},
        fixed=kept,
        directions=_directions(model, direction),
        most=most,
    )
    if not question.axes:
        cause = "--fixed" if kept else "The Pipeline, whose steps mix its columns,"
        raise InputError(f"{cause} leaves no feature to change.")
    goals = [_goal(rows, row, goal) for row in range(len(rows))]
    if goals[0] is None and (len(rows) > 1 or most > 1):
        raise InputError(_NEEDS_GOAL)
    found = answers(rows, goals, question, progress)
    if len(rows) == 1 and found[0].is_there:
        now = (rows.classes or [])[0] if find(goal or "", model.classes or ()) is not None else None
        now = now or f"{float(rows.predictions[found[0].output, 0]):.6g}"
        raise InputError(f"--goal: the prediction is {now} already.")

    types = _own_types(rows, question)

    @cache
    def pieces() -> dict[int, Pieces]:
        return {i: pieces_of(rows, axis) for i, axis in question.axes.items()}

    def document(view: View, pictures: bool) -> Document:
        is_confirmed = bool(model.ask) and not subject.options.keys() & {
            "iterations",
            "base_margin",
        }
        page = WhatIfPage(rows, question, subject.figures(view), view, is_confirmed)
        if len(rows) > 1:
            return page.of_many(subject.name, found)
        return page.of_one(subject.name, found[0], pieces())

    def fields() -> WhatIfJson:
        each = (_as_json(rows, answer, types) for answer in found)
        if len(rows) > 1:
            return WhatIfJson(None, None, None, best=None, changes=[], features=[], rows=each)
        own, names = next(each), [column.name for column in model.features]
        singles = [change for single in found[0].singles for change in single.changes.items()]
        return WhatIfJson(
            name=own.name,
            margin=own.margin,
            prediction=own.prediction,
            best=own.best,
            changes=[Along(names[i], [_piece(pieces()[i].holding(x))]) for i, x in singles],
            features=[Along(names[i], list(map(_piece, x.all))) for i, x in pieces().items()],
            rows=[own],
        )

    report = report_on_rows("whatif", subject, asked, rows, document=document, fields=fields)
    return FrameReport(report, lambda: _frame(rows, found, most, types))


def _piece(piece: Piece) -> PieceJson:
    low, high = piece.low, piece.high
    where: PieceJson = {
        "from": low.threshold if low else None,
        "to": high.threshold if high else None,
        "includes_from": bool(low and not low.inclusive),
        "includes_to": bool(high and high.inclusive),
    }
    where = where if piece.categories is None else {"categories": list(piece.categories)}
    return where | {"margin": plain(piece.margin), "prediction": plain(piece.prediction)}


def _typed(cell: Cell, categories: Mapping[str, Typed] | None) -> Typed:
    """As the library takes it."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return (categories or {}).get(cell, cell) if cell else cell


def _own_types(rows: Rows, question: Question) -> OwnTypes:
    """We hold every category as text, though to the library it may be 3 or True."""
    model, found = rows.model, {}
    for i, feature in enumerate(model.features):
        if feature.levels is None or i in model.hashes:
            continue
        if hasattr(rows.original, "iloc") and feature.name in rows.original:
            given = rows.original[feature.name].dropna().iloc[:1].tolist()
            if given and isinstance(given[0], str):
                continue
        axis = question.axes.get(i)
        texts = {*feature.levels, *(rows.columns[i].levels or ())}
        texts |= set(axis.names if isinstance(axis, Categories) else ())
        numbers = {text: typed_number(text) for text in texts}
        if texts <= {"True", "False"}:
            found[feature.name] = dict[str, Typed]({"True": True, "False": False})
        elif all(x is not None and written(x) == text for text, x in numbers.items()):
            found[feature.name] = {text: _typed(x, None) for text, x in numbers.items()}
    return found


def _as_json(rows: Rows, answer: Answer, types: OwnTypes) -> WhatIfRow:
    model, row, best = rows.model, answer.row, None
    if proposal := answer.best:
        cells = {column.name: None for column in model.inputs} | answer.changed(proposal)
        classes = model.predicted_classes(proposal.prediction[:, None])
        best = Best(
            row={name: _typed(cell, types.get(name)) for name, cell in cells.items()},
            changed=[model.features[i].name for i in proposal.changes],
            size=proposal.size,
            margin=plain(proposal.margin),
            prediction=plain(proposal.prediction),
            predicted_class=classes[0] if classes else None,
        )
    return WhatIfRow(
        name=rows.names[row],
        margin=plain(rows.margins[:, row]),
        prediction=plain(rows.predictions[:, row]),
        predicted_class=rows.classes[row] if rows.classes else None,
        already=answer.is_there,
        best=best,
    )


def _frame(rows: Rows, found: list[Answer], most: int, types: OwnTypes) -> Frame:
    """A line for each row, with its best change."""
    if found[0].goal is None:
        raise InputError(_NEEDS_GOAL)
    model, lines = rows.model, [_as_json(rows, answer, types) for answer in found]
    count = len(rows.predictions)
    ends = ["" if name is None else f"_{name}" for name in rows.prediction_names]

    def outcomes(start: str, each: Sequence[WhatIfRow | Best | None]) -> dict[str, Any]:
        numbers = [np.ravel(x.prediction) if x else np.full(count, np.nan) for x in each]
        by_output = zip(ends, np.array(numbers, dtype=float).T, strict=True)
        columns: dict[str, Any] = {f"{start}prediction{end}": x for end, x in by_output}
        classes = [x.predicted_class if x else None for x in each]
        return columns | ({f"{start}class": classes} if model.classes else {})

    columns = outcomes("", lines)
    columns["status"] = ["already" if x.already else "found" if x.best else "none" for x in lines]
    for n, end in enumerate(["", "_2"][:most]):
        changes: list[tuple[Typed, Typed, Typed]] = [(None, None, None)] * len(rows)
        for row, line in enumerate(lines):
            for name in line.best.changed[n : n + 1] if line.best else ():
                assert line.best is not None
                before = _typed(rows.cells[row].get(name), types.get(name))
                changes[row] = name, before, line.best.row[name]
        for header, cells in zip(
            ("feature", "from", "to"), zip(*changes, strict=True), strict=True
        ):
            columns[header + end] = list(cells)
    columns["size"] = [line.best.size if line.best else np.nan for line in lines]
    return Frame.of_rows(rows, columns | outcomes("new_", [line.best for line in lines]))
