"""A class's totals, as the gradebook of Canvas or of Moodle imports them.

An importer takes every number for a final mark, and an empty cell may wipe one out. So a student
whose mark is not final has no row.
"""

import re
from collections.abc import Mapping

from gbexplain.assignments.classroom import Classroom
from gbexplain.assignments.results import Result, points_text
from gbexplain.commands.frames import as_csv, inert
from gbexplain.commands.report import notify
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.readers.class_tables import folded_header
from gbexplain.readers.rosters import platform_of

Row = list[str]
Final = list[tuple[Result, Mapping[str, str]]]  # each with the student's row of the roster

_CANVAS_IDS = ("ID", "SIS User ID", "SIS Login ID", "Section")
_CANVAS_IGNORES = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")
_MOODLE_IDS = ("Email address", "ID number", "Username")


def importer_of(room: Classroom) -> str | None:
    """The platform that the roster came from, if it imports marks from a file."""
    student, row = next(iter(room.details.items()), ("", {}))
    platform = platform_of(row)
    is_export = student in row.values()  # a teacher's own list has its ids in a column apart
    return platform if platform in IMPORTERS and is_export else None


def marks_for(platform: str, room: Classroom, title: str) -> str:
    details = {student.casefold(): row for student, row in room.details.items()}
    final: Final = []
    held = []
    for result in room.students:
        name = result.student.casefold()
        if name in details and _is_final(result) and len(room.sources_of(name)) == 1:
            final.append((result, details[name]))
        else:
            held.append(result.student)
    most = max(result.max_score for result in room.students)
    rows = IMPORTERS[platform](room, final, " ".join(title.split()), points_text(most))
    notices = [f"These are totals for {platform.title()} to import. --format csv has the rest."]
    if held:
        notices.append(f"No final mark yet, and so no row: {listing(dict.fromkeys(held), 500)}.")
    if fewer := [result.student for result, _ in final if result.max_score != most]:
        notices.append(
            f"Marked out of fewer than {points_text(most)} points: {listing(fewer, 20)}."
        )
    notify(notices)
    return as_csv(rows, inert)


def _is_final(result: Result) -> bool:
    return result.is_scored and not (result.unreadable or result.waiting or result.rewritten)


def _canvas(room: Classroom, final: Final, title: str, most: str) -> list[Row]:
    """Canvas wants these columns in this order, and takes any other for an assignment."""
    if not room.details or not all({"ID", "Section"} <= set(x) for x in room.details.values()):
        raise InputError("--format canvas needs Canvas's export of the gradebook as the --roster.")
    title = _CANVAS_IGNORES.sub(lambda found: found[0].lower(), title)
    title = re.sub(r"\((\d+)\)$", r"\1", title)  # it would be read as an assignment's id
    rows = [["Student", *_CANVAS_IDS, title], ["Points Possible", "", "", "", "", most]]
    for result, row in final:
        in_parts = ", ".join(row[part] for part in ("LastName", "FirstName") if part in row)
        name = row.get("Student") or in_parts or result.student
        rows.append([name, *(row.get(x, "") for x in _CANVAS_IDS), points_text(result.score)])
    return rows


def _moodle(room: Classroom, final: Final, title: str, most: str) -> list[Row]:
    """Moodle asks which column is which, and gives up on a file with a student it cannot find."""

    def cell(row: Mapping[str, str], name: str) -> str:
        return next((row[x] for x in row if folded_header(x) == name.casefold()), "")

    roster = room.details.values()
    for name in _MOODLE_IDS:
        if roster and len({cell(row, name).casefold() for row in roster} - {""}) == len(roster):
            rows = [[cell(row, name), points_text(result.score)] for result, row in final]
            return [[name, f"{title} (out of {most})"], *rows]
    raise InputError("--format moodle needs Moodle's export of the class as the --roster.")


IMPORTERS = {"canvas": _canvas, "moodle": _moodle}
