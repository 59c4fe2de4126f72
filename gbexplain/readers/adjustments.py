"""The teacher's own marks: a CSV file that they edit, and to which rows are only ever added.

A spreadsheet may have saved it in any encoding, with semicolons and decimal commas.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gbexplain.problem import InputError
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.numbers import typed_number
from gbexplain.readers import files
from gbexplain.readers.text_cells import tidy

EVERY_STUDENT = "*"
_NEEDED = ("student", "question", "points")
COLUMNS = (*_NEEDED, "comment", "out_of", "answer", "stamp")
# Excel may declare its delimiter on a line before the header.
_HEADER = re.compile(r'\ufeff?(?:"?sep=.*?[\r\n])?[\s,;]*?(?P<line>[^\r\n]*\w[^\r\n]*)', re.I)


@dataclass(frozen=True)
class Adjustment:
    where: str  # its file and line
    student: str
    question: str
    points: float | None
    is_dropped: bool
    comment: str
    stamp: str  # stands for the words that were marked, in a row that `grade` wrote

    @property
    def gives_mark(self) -> bool:
        return self.points is not None or self.is_dropped


def _header(text: str, where: str) -> tuple[re.Match[str], str, list[str]]:
    """Where it is, its delimiter, and its names."""
    found = _HEADER.match(text)
    line = found["line"] if found else ""
    delimiter = max(",;\t", key=line.count)
    names = [tidy(name).lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
    if not found or any(names.count(name) != 1 for name in _NEEDED):
        raise InputError(f"{where}: its first line must name the columns {listing(COLUMNS[:4])}.")
    return found, delimiter, names


def read_adjustments(content: bytes, where: str) -> list[Adjustment]:
    text = files.decode(content, where) if content else ""
    if not text.strip():
        return []
    header, delimiter, names = _header(text, where)
    first = text.count("\n", 0, header.end()) + 1
    body = io.StringIO(text[header.end() :])
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=True)
    found = []
    line = first  # on which the next row starts; a comment may take several
    try:
        for row in reader:
            cells = list(map(tidy, row))
            if any(cells):
                found.append(_adjustment(names, cells, delimiter, f"{where}, line {line}"))
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f"{where}, line {line}: a cell that starts with a quote must end with one."
        ) from None
    return found


def _adjustment(names: list[str], cells: list[str], delimiter: str, where: str) -> Adjustment:
    row = dict.fromkeys(COLUMNS, "") | dict(zip(names, cells, strict=False))
    has_spilt = any(cells[len(names) :]) or (row["out_of"] and typed_number(row["out_of"]) is None)
    is_cut_number = delimiter == "," and row["points"].isdigit() and row["comment"].isdigit()
    if has_spilt or is_cut_number:
        raise InputError(
            f"{where}: a comment or a number with {quoted(delimiter)} in it needs double quotes "
            "around it."
        )
    is_dropped = row["points"].lower() == "drop"
    points = typed_number(row["points"])
    if row["points"] and not is_dropped and (points is None or points < 0):
        raise InputError(
            f"{where}: points must be a number from 0 up, or drop, not {quoted(row['points'])}."
        )
    return Adjustment(
        where,
        student=row["student"],
        question=row["question"],
        points=points,
        is_dropped=is_dropped,
        comment=row["comment"],
        stamp=row["stamp"],
    )


def _encoding(content: bytes) -> str:
    """One that gives the same bytes back, with any byte-order mark as a character."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16-le" if content.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    is_utf8 = content.decode(errors="ignore").encode() == content
    return "utf-8" if is_utf8 else "cp1252"


def with_rows(content: bytes, rows: Iterable[Mapping[str, str]], where: str) -> bytes:
    """The file with these rows at its end, in its own encoding, delimiter and order of columns."""
    encoding = _encoding(content)
    text = content.decode(encoding)
    is_new = not text.strip("\ufeff \r\n")
    text = ",".join(COLUMNS) if is_new else text
    header, delimiter, names = _header(text, where)
    missing = [name for name in COLUMNS if name not in names]
    text = delimiter.join([text[: header.end()], *missing]) + text[header.end() :]
    line_end = "\r\n" if "\r\n" in text else "\n"
    added = io.StringIO()
    writer = csv.writer(added, delimiter=delimiter, lineterminator=line_end)
    writer.writerows([row.get(name, "") for name in (*names, *missing)] for row in rows)
    text += ("" if text.endswith(("\n", "\r")) else line_end) + added.getvalue()
    if is_new and not text.isascii():
        text = f"\ufeff{text}"  # without it, Excel takes UTF-8 for another encoding
    return text.encode(encoding, errors="replace")
