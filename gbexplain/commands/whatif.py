"""`whatif`: what would have to change for one row to get another prediction."""

from collections.abc import Callable
from dataclasses import dataclass

from gbexplain.commands.report import Report, notify_of_no_keys
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document
from gbexplain.losses.links import likeliest
from gbexplain.narrate.models.whatif import WhatIfPage
from gbexplain.narrate.number_format import in_full
from gbexplain.problem import InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import find, quoted, require
from gbexplain.problem.numbers import typed_number
from gbexplain.trees.ledger import Numbers
from gbexplain.trees.rows import Rows, plain
from gbexplain.trees.whatif import Piece, changes, gaps_that_reach, pieces_of

PieceJson = dict[str, float | list[float] | list[str] | bool | None]


@dataclass
class Along:
    feature: str
    pieces: list[PieceJson]


@dataclass
class WhatIfJson(RowsJson):
    name: str
    margin: Numbers
    prediction: Numbers
    changes: list[Along]  # each with the one piece that reaches the goal; the smallest first
    features: list[Along]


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


def _goal(rows: Rows, typed: str | None, k: int) -> tuple[str, Callable[[Array], bool]] | None:
    """Its words, and a test of a prediction. A goal is a class, or else a number."""
    classes, now = rows.model.classes, rows.predictions[:, 0]
    own = likeliest(now[:, None])[0]
    if typed is None:
        return (
            ("gives another class", lambda p: likeliest(p[:, None])[0] != own) if classes else None
        )
    if classes and (wanted := find(typed, classes)) is not None:
        if wanted == own:
            raise InputError(f"--goal: the prediction is {classes[own]} already.")
        return f"gives {classes[wanted]}", lambda p: likeliest(p[:, None])[0] == wanted
    number = typed_number(typed)
    if number is None:
        raise InputError(
            f"--goal must be a number{' or a class' if classes else ''}, not {quoted(typed)}."
        )
    if number == now[k]:
        raise InputError(f"--goal: the prediction is {typed} already.")
    if number > now[k]:
        return f"reaches {in_full(number)} or more", lambda p: p[k] >= number
    return f"reaches {in_full(number)} or less", lambda p: p[k] <= number


def whatif(
    subject: Subject, asked: Asked, goal: str | None = None, feature: str | None = None
) -> Report:
    notify_of_no_keys(subject.options, "whatif")
    rows = rows_asked(subject, asked, "change")
    if len(rows) != 1:
        raise InputError(f"whatif takes one row, not {len(rows):,}.")
    k = int(rows.predictions[:, 0].argmax())
    names = [column.name for column in rows.model.features]
    wanted = (
        range(len(names)) if feature is None else [require(feature, names, "feature", "--feature")]
    )
    aim = _goal(rows, goal, k)
    pieces = {i: pieces_of(rows, i) for i in wanted}
    found = changes(rows, pieces, aim[1]) if aim else []
    fields = WhatIfJson(
        rows.names[0],
        plain(rows.margins[:, 0]),
        plain(rows.predictions[:, 0]),
        [Along(names[change.feature], [_piece(change.piece)]) for change in found],
        [Along(names[i], list(map(_piece, each))) for i, each in pieces.items()],
    )

    def document(view: View, pictures: bool) -> Document:
        gaps = gaps_that_reach(rows, wanted, aim[1]) if aim and not found else []
        page = WhatIfPage(rows, k, pieces, subject.figures(view), view)
        title = f"What would change the prediction for {rows.names[0]}"
        return Document(title, page.blocks(aim[0] if aim else None, found, gaps))

    return report_on_rows("whatif", subject, asked, rows, document=document, fields=lambda: fields)
