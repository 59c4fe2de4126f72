"""A worksheet's `teacher/adjustments.csv`: applied at every marking, and added to."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gbexplain.assignments.adjustments import Adjustments, Items, as_given, stamp
from gbexplain.assignments.results import Result, points_text
from gbexplain.commands import own_files
from gbexplain.commands.frames import inert
from gbexplain.commands.report import notify
from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import counted, listing
from gbexplain.readers import files
from gbexplain.readers.adjustments import EVERY_STUDENT, read_adjustments, with_rows


def adjust(
    path: Path,
    results: Sequence[Result],
    *,
    students: Iterable[str],
    is_whole_class: bool,
    blank: Callable[[str], Iterable[Result]],
    may_write: bool,
) -> None:
    """`students` are all who are known, and `blank` gives their sheets."""
    where = str(path)
    content = b""
    if path.exists():
        content = files.read_bytes(path, where, limits.TABLE_BYTES, "a table")
    adjustments = Adjustments(read_adjustments(content, where)).for_class(students, is_whole_class)
    adjustments.check(results, blank)
    for result in results:
        adjustments.apply(result)
    if not may_write:
        return

    # Two papers of one student with the same words share a row.
    rows = {
        (result.student, name, as_given(items)): _row(result.student, name, items)
        for result in results
        for name, items in adjustments.to_be_marked(result)
    }
    if rows:
        record = {path.name: own_files.digest(content)}
        try:
            wanted = {path.name: with_rows(content, rows.values(), where)}
            own_files.replace_files(path.parent, record, wanted)
        except InputError:
            notify([f"Cannot add the rows that wait to {path}. If it is open, close it."])
    if count := sum(len(_open_questions(result)) for result in results):
        notify(
            [
                f"{counted(count, 'answer waits', 'answers wait')} for your points in {path}. "
                "Fill them in, and mark again."
            ]
        )
    present = {EVERY_STUDENT, *(result.student for result in results)}
    unused = [row.student for row in adjustments.rows if row.gives_mark]
    if len(results) > 1 and (absent := [x for x in dict.fromkeys(unused) if x not in present]):
        notify([f"No paper was handed in, so {path} is not applied, for {listing(absent, 5)}."])
    if others := [x for end in (".xlsx", ".ods") if (x := path.with_suffix(end)).exists()]:
        notify([f"{others[0]} is not read. Save it as CSV, under the name {path.name}."])


def _open_questions(result: Result) -> set[str]:
    unreadable = [item.question for item in result.unreadable]
    return {*(item.key for item in result.waiting), *unreadable, *result.rewritten}


def _row(student: str, question: str, items: Items) -> dict[str, str]:
    return {
        "student": inert(student),
        "question": question,
        "out_of": points_text(sum(item.max_points for item in items)),
        "answer": inert(as_given(items) or "(no answer)"),
        "stamp": stamp(student, items),
    }
