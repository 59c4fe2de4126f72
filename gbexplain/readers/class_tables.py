"""Tables with a row for each student: a class's answers, or a roster."""

import re
from collections import Counter
from itertools import takewhile

from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import LeftOut, Submission
from gbexplain.problem.errors import quoted
from gbexplain.problem.numbers import typed_number
from gbexplain.readers.cells import as_text
from gbexplain.readers.delimited import read_rows

TextRow = tuple[int, list[str]]  # its line, and its cells

ID_HEADERS = (
    "student",
    "student id",
    "id",
    "sid",
    "id number",
    "username",
    "login",
    "email",
    "email address",
    "name",
)
_FORM_HEADERS = ("timestamp", "start time", "completion time", "last modified time", "score")
NO_STUDENT = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|maximum|minimum|units?|points possible):?", re.I
)
_NAME_OR_SUMMARY = re.compile(r"(max|min):?", re.I)


def unquoted(text: str) -> str:
    """A word processor's curly quotes mean nothing to YAML."""
    return re.sub(r"^[“‘„«](.*)[”’“»]$", r"\1", text.strip()).strip()


def folded_header(header: str) -> str:
    return re.sub(r"[-_ ]+", " ", header.casefold()).replace("e mail", "email")


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, and not the words of the names in a plain list."""
    first_words = [line.split()[0] for line in lines[:2]]
    if (
        not lines
        or folded_header(lines[0].strip()) in ID_HEADERS
        or first_words[1:] == first_words[:1]
    ):
        return False  # one header of two words, or "Student 1" over "Student 2"
    words = " ".join(lines[:10]).split()
    return any(folded_header(w) in ID_HEADERS or re.match(r'"|base|iteration\d', w) for w in words)


def people(content: bytes, where: str) -> tuple[list[str], int | None, list[TextRow]]:
    """A table's header, the column that names its people, and its other rows."""
    rows = [
        (line, list(map(as_text, cells))) for line, cells in read_rows(content, where, _is_spaced)
    ]
    if not rows:
        raise InputError(f"{where} is empty.")
    limits.check_count(len(rows) - 1, limits.STUDENTS, "students", where)
    for start, (_, cells) in enumerate(rows[:10]):
        folded = list(map(folded_header, cells))
        if ids := [folded.index(name) for name in ID_HEADERS if name in folded]:
            below = [row for row in rows[start + 1 :] if not row[1][0].startswith(("# ", "```"))]
            return cells, ids[0], [row for row in below if row[1] != cells]
    return rows[0][1], None, rows[1:]


def read_class_table(
    content: bytes, where: str, owner: str | None = None
) -> list[Submission | LeftOut]:
    header, column, rows = people(content, where)
    if column is None and len(rows) > 1:
        raise InputError(f"{where} needs a column named student, and a column for each key.")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{where}: two columns are named {quoted(twice[0])}.")
    if not rows:
        raise InputError(f"{where} has a header but no students.")
    folded = list(map(folded_header, header))
    emails = [i for i, name in enumerate(folded) if name.startswith("email")]
    if emails and "start time" in folded and folded[column or 0] == "id":
        column = emails[0]  # a form's export numbers its responses under ID
    keys = [i for i, name in enumerate(folded) if name not in ("", *ID_HEADERS, *_FORM_HEADERS)]
    submissions: list[Submission | LeftOut] = []
    labels = [
        unquoted(c[column]) if column is not None and column < len(c) else "" for _, c in rows
    ]
    summaries = _summaries(labels)
    for label, (line, cells) in zip(labels, rows, strict=True):
        source = f"{where}, line {line}"
        student = label or owner or f"line {line}"
        if label in summaries or (
            column is not None and not label and _is_no_paper(cells, keys, rows)
        ):
            submissions.append(LeftOut(f"{source} holds units or totals, and is left out."))
        elif any(cells[len(header) :]) or len(cells) <= max(keys, default=0):
            error = f"{source} has {len(cells)} cells, but the header has {len(header)}."
            submissions.append(Submission(student, source, error=error))
        else:
            submissions.append(Submission(student, source, {header[i]: cells[i] for i in keys}))
    return submissions


def _summaries(labels: list[str]) -> set[str]:
    """The labels that name no student. Max or Min is a name, unless it stands among summaries."""
    found = set(filter(NO_STUDENT.fullmatch, labels))
    last = list(takewhile(lambda x: x in found or _NAME_OR_SUMMARY.fullmatch(x), labels[::-1]))
    has_both = len(set(last) - found) > 1
    return found | set(last if has_both else last[:-1])


def _is_no_paper(cells: list[str], keys: list[int], rows: list[TextRow]) -> bool:
    """A row with no name that has no digits, or whose numbers sum up the other rows'."""
    numbers = {i: typed_number(cells[i]) for i in keys if i < len(cells)}
    if not any(re.search(r"\d", cells[i]) for i in numbers):
        return True
    for i, number in numbers.items():
        column = (
            typed_number(other[i]) for _, other in rows if other is not cells and i < len(other)
        )
        others = [value for value in column if value is not None]
        if number is not None and (len(others) < 2 or abs(number - sum(others)) > 0.01):
            return False
    return any(number is not None for number in numbers.values())
