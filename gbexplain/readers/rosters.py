"""A class list: a plain one, or as Canvas, Moodle or Gradescope exports it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import Roster
from gbexplain.problem.errors import quoted
from gbexplain.readers import files
from gbexplain.readers.class_tables import ID_HEADERS, NO_STUDENT, TextRow, folded_header, people

# The columns that may name a platform's students. The first that names them all is used.
_NAMED_BY = {
    "canvas": ("sis login id", "sis user id", "id"),
    "moodle": ("id number", "username", "email address"),
    "gradescope": ("email",),  # all that its autograder is told
}
_CANVAS_COLUMNS = (
    "Student",
    "LastName",
    "FirstName",
    "ID",
    "SIS User ID",
    "SIS Login ID",
    "Section",
)
_CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")


def platform_of(headers: Iterable[str]) -> str | None:
    """Whose export has these columns.

    >>> platform_of(["Name", "SID", "Email"]), platform_of(["student", "name", "email"])
    ('gradescope', None)
    """
    exact = set(headers)
    names = set(map(folded_header, exact))
    if {"ID", "Section"} <= exact and exact & {"Student", "LastName", "SIS Login ID"}:
        return "canvas"
    if names & {"student", "student id", "id"}:  # a teacher's own list, which says who is who
        return None
    if {"first name", "email address"} <= names and names & {"last name", "surname"}:
        return "moodle"
    return "gradescope" if {"sid", "email"} <= names else None


def read_roster(path: str | os.PathLike[str], known: Collection[str] = ()) -> Roster:
    """Students by their ids. Where a worksheet has `known` ids, their column stays the id."""
    where = os.fspath(path)
    content = files.read_bytes(Path(path), where, limits.ANSWER_BYTES, "a roster")
    header, column, rows = people(content, where)
    if column is None:
        if sum(map(bool, header)) > 1:
            raise InputError(
                f"{where} needs a column named student, or else just one id on each line."
            )
        return _by_id([(1, header), *rows], [], 0, where)
    rows = [(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows]
    if "sis login id" in map(folded_header, header):  # Canvas's importer minds the case
        spelt = {folded_header(name): name for name in _CANVAS_COLUMNS}
        header = [spelt.get(folded_header(name), name) for name in header]
    platform = platform_of(header)
    if platform is None:
        rows = [row for row in rows if not NO_STUDENT.fullmatch(row[1][column])]
        others = ["" if i == column else name for i, name in enumerate(header)]
        return _by_id(rows, others, column, where)
    rows = [row for row in rows if _is_student(platform, dict(zip(header, row[1], strict=False)))]
    folded = list(map(folded_header, header))
    choices = [folded.index(name) for name in _NAMED_BY[platform] if name in folded]
    if platform == "canvas" and not any(cells[folded.index("id")].isdigit() for _, cells in rows):
        choices.insert(0, column)  # only the headings are like Canvas's, whose ids are numbers
    ids = {student.casefold() for student in known}
    in_use = [i for i in [*choices, column] if any(row[1][i].casefold() in ids for row in rows)]
    complete = (i for i in choices if _tells_apart([cells[i] for _, cells in rows]))
    column = in_use[0] if in_use else next(complete, choices[-1])
    return _by_id(rows, _without_marks(platform, header), column, where)


def _is_student(platform: str, row: dict[str, str]) -> bool:
    if platform != "canvas":
        return row.get("Role", "").casefold() not in ("instructor", "ta", "reader")
    name = row.get("Student", f"{row.get('LastName')}, {row.get('FirstName')}").strip(", ")
    if name in _CANVAS_TEST_STUDENT and not row.get("SIS User ID"):
        return False
    return bool(row["ID"] or (name and not NO_STUDENT.match(name)))


def _without_marks(platform: str, header: list[str]) -> list[str]:
    """An export of grades goes on to other assignments' marks, which are none of ours."""
    if platform == "canvas":
        return [name if name in _CANVAS_COLUMNS else "" for name in header]
    if header[-1] == "Last downloaded from this course" and "Email address" in header:
        return header[: header.index("Email address") + 1]
    return header


def _tells_apart(ids: list[str]) -> bool:
    return all(ids) and len({each.casefold() for each in ids}) == len(ids)


def _by_id(rows: list[TextRow], header: list[str], column: int, where: str) -> Roster:
    seen: set[str] = set()
    roster: Roster = {}
    for line, cells in rows:
        student = cells[column]
        if not student or student.casefold() in seen:
            cause = f"{quoted(student)} is listed twice" if student else "the student's id is empty"
            raise InputError(f"{where}, line {line}: {cause}.")
        seen.add(student.casefold())
        roster[student] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    if not seen:
        raise InputError(f"{where} lists no students.")
    return roster


def other_ids(roster: Roster) -> dict[str, str]:
    """Whose each email address, login or student number is, unless two students share it.

    >>> other_ids({"s1": {"Email": "A@x.org", "SID": "7"}, "s2": {"Name": "Bo", "SID": "7"}})
    {'a@x.org': 's1'}
    """
    kinds = {*ID_HEADERS, *_NAMED_BY["canvas"]} - {"name", "student"}
    pairs = {
        (cell.casefold(), student)
        for student, details in roster.items()
        for name, cell in details.items()
        if cell and folded_header(name) in kinds
    }
    owners = Counter(other for other, _ in pairs)
    return {other: student for other, student in pairs if owners[other] == 1}
