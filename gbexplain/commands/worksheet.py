"""`worksheet`: each student's numbers, and the sheet, key and solution that go with them.

`worksheet_files.py` words these, and `worksheet_folder.py` puts them on disk.
"""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from gbexplain.assignments.assignment import Part, in_problem, of_problem, read_assignment
from gbexplain.commands import own_files
from gbexplain.commands.report import notify
from gbexplain.commands.start import inputs_of, prepare, trace_of
from gbexplain.commands.worksheet_files import worksheet_files
from gbexplain.commands.worksheet_folder import INDEX, Entry, Worksheet, folder_name, read_worksheet
from gbexplain.exercises.class_variants import ClassVariants
from gbexplain.exercises.variants import Maker, Variant, assess, exam_on
from gbexplain.libraries.class_order import renumbered
from gbexplain.narrate.marking.sheets import hidden_slips_warning
from gbexplain.problem import Dataset, InputError, Problem, View, limits
from gbexplain.problem.answers import Roster
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.options import Options
from gbexplain.readers.rosters import read_roster
from gbexplain.readers.table import Source, Wording
from gbexplain.trace.run import Progress


@dataclass
class _Posed:
    """One problem of the assignment."""

    name: str
    problem: Problem
    wording: Wording
    has_seed: bool  # a trace always holds one, whether or not anyone chose it
    kept: dict[str, Problem] = field(default_factory=dict)  # the sheets that exist, by student


def write_worksheets(
    data: Any,
    options: Options,
    folder: Path,
    *,
    students: Roster | None,
    roster: str | None,
    formats: Sequence[str],
    overwrite: bool,
    progress: Progress,
) -> str:
    """Returns a sentence on what was written."""
    assignment = read_assignment(data, options)
    problems = [_posed(name, source, options) for name, source in assignment.problems.items()]
    inputs = [path for each in assignment.problems.values() for path in inputs_of(each, options)]
    old = _worksheet_in(folder, overwrite, [roster, *inputs])
    if roster:
        students = read_roster(roster, known=old.entries if old else ())
    # A named problem's own seed only samples its rows: the whole worksheet has one secret.
    has_seed = "seed" in options or (problems[0].has_seed and not problems[0].name)
    chosen = problems[0].problem.settings.seed
    seed = chosen if has_seed else (old and old.seed) or secrets.randbits(32)

    if old and ("" in old.entries) == (students is None):
        problems = [_as_handed_out(each, old) for each in problems]
    kept = [each.name for each in problems if each.kept]
    tables: dict[str, str | None] = {each.name: _table_digest(each.problem) for each in problems}
    new = Worksheet(folder, seed, _entries(students, old), tables=tables, cover=assignment.cover)
    names = new.entries
    if old and kept:
        new.removed = [entry for name, entry in old.entries.items() if name not in names]

    # Each sheet is a step for each problem's numbers, and as many again for its pages.
    done = count(1)
    steps = 2 * len(new.sheets) * len(problems)
    parts: list[list[Part]] = [[] for _ in new.sheets]
    warnings = []
    for each in problems:
        with in_problem(each.name):
            variants, notes = _variants(each, new.sheets, seed, lambda: progress(next(done), steps))
        for own, variant in zip(parts, variants, strict=True):
            own.append(Part(each.name, variant.exam, each.wording))
        warnings += [of_problem(each.name, note) for note in notes]
    if "moodle" in formats and any(each.wording.by_hand for each in problems):
        warnings.append("moodle.xml leaves out the questions that are marked by hand.")

    def sheets() -> Iterator[tuple[Entry, list[Part]]]:
        for entry, own in zip(new.sheets, parts, strict=True):
            yield entry, own
            for _ in own:
                progress(next(done), steps)

    texts = dict(worksheet_files(assignment.cover, sheets(), formats, View.of(options)))
    staying = [(each, each.kept[name]) for each in problems for name in names if name in each.kept]
    is_new_edition = (old is not None and set(old.tables) != set(kept)) or any(
        _method(sheet) != _method(each.problem) for each, sheet in staying
    )
    notify(new.write(texts, old, kept, is_new_edition))
    if old and students and staying and has_seed and seed != old.seed:
        notify(
            ["Sheets that exist keep their numbers, whatever the seed. A new folder gets others."]
        )
    notify(warnings)
    return (
        f"Wrote {counted(len(new.sheets), 'sheet')}. Hand out {folder / 'students'}, and keep "
        f"{folder / 'teacher'} to yourself."
    )


def _posed(name: str, source: Source, options: Options) -> _Posed:
    with in_problem(name):
        has_model = source.model is not None or "model" in source.options | options
        problem = None if has_model else prepare(source, options).problem
        if problem is None or problem.held_out:
            raise InputError(
                "A worksheet is worked from its whole table, so it takes neither --holdout nor "
                "--model."
            )
        limits.check_count(
            problem.data.n_rows, limits.WORKSHEET_ROWS, "rows", "A worksheet is done by hand"
        )
    notify(of_problem(name, notice) for notice in problem.notices)
    has_seed = "seed" in (options if source.table.curated else problem.chosen)
    return _Posed(name, problem, source.wording, has_seed)


def _worksheet_in(folder: Path, overwrite: bool, inputs: Sequence[Any]) -> Worksheet | None:
    if not os.path.exists(folder) or (folder.is_dir() and not any(folder.iterdir())):
        return None
    if not (folder / INDEX).is_file():
        raise InputError(
            f"{folder} already exists and is not a worksheet folder. Choose another name."
        )
    if not overwrite:
        raise InputError(f"{folder} already holds a worksheet. --overwrite makes it again.")
    old = read_worksheet(folder)
    replaced = {(folder / name).resolve() for name in old.names()}
    for path in inputs:
        if isinstance(path, str | os.PathLike) and Path(path).resolve() in replaced:
            raise InputError(
                f"{path} is an input of this command, and --overwrite would replace it. "
                "Work from a copy."
            )
    return old


def _entries(students: Roster | None, old: Worksheet | None) -> list[Entry]:
    if students is None:
        return [Entry(None, "")]
    folders = {name: entry.folder for name, entry in old.entries.items()} if old else {}
    return [
        Entry(student, folders.get(student.casefold()) or folder_name(student), details)
        for student, details in students.items()
    ]


def _cells(data: Dataset) -> list[Any]:
    return [data.ids, data.classes, [(column.name, column.cells()) for column in data.columns]]


def _table_digest(problem: Problem) -> str:
    """The loss is part of it, since it decides what kind of target is drawn."""
    return own_files.digest(ascii([problem.settings.loss, _cells(problem.data)]).encode())


def _method(problem: Problem) -> list[Any]:
    """All that an answer depends on, besides the table."""
    settings = problem.settings
    return [settings.stored() | {"seed": settings.is_sampled and settings.seed}, problem.new_rows]


def _as_handed_out(posed: _Posed, old: Worksheet) -> _Posed:
    """With each student's problem as it stands, if those come from the same table."""
    theirs = {
        student: prepare(old.problem(entry, posed.name), {}).problem
        for student, entry in old.entries.items()
        if posed.name in old.problems_of(entry)
    }
    if not theirs:
        return posed
    same = _with_defaults_of(next(iter(theirs.values())), posed.problem, posed.has_seed)
    if old.tables[posed.name]:
        is_same_table = old.tables[posed.name] == _table_digest(same)
    else:  # up to 0.2.0 the index did not identify the table
        maker = Maker(trace_of(same), trace_of)
        is_same_table = any(_draws(maker, name, old.seed, theirs[name]) for name in [*theirs][:3])
    return replace(posed, problem=same, kept=theirs) if is_same_table else posed


def _draws(maker: Maker, student: str, seed: int, sheet: Problem) -> bool:
    """Whether this sheet's numbers are among those that the maker would try for it."""
    tables = [maker.problem.data]
    if student:
        tables = [*maker.tables(student, seed, False), *maker.tables(student, seed, True)]
    return _cells(sheet.data) in map(_cells, tables)


def _with_defaults_of(old: Problem, problem: Problem, has_seed: bool) -> Problem:
    """The sampled rows, stumps tried, positive class and prices stay, unless others are chosen."""
    settings = problem.settings
    data = problem.data
    if not has_seed:
        settings = replace(settings, seed=old.settings.seed)
    settings = settings.method.as_before(settings, old.settings, problem.chosen)
    if "positive" not in problem.chosen and data.classes and data.classes[::-1] == old.data.classes:
        data = renumbered(data, [1, 0])
    slip_cost = problem.slip_cost or old.slip_cost
    return replace(problem, settings=settings, data=data, slip_cost=slip_cost)


def _variants(
    posed: _Posed, entries: list[Entry], seed: int, tick: Callable[[], None]
) -> tuple[list[Variant], list[str]]:
    """Each sheet's, and what the teacher should know about them."""
    maker = Maker(trace_of(posed.problem), trace_of, name=posed.name)
    if entries[0].student is None:
        variants = [assess(exam_on(trace_of(maker.problem)), maker.asked)]
        return variants, list(_warnings(entries, variants))
    students = {(entry.student or "").casefold(): entry.student or "" for entry in entries}
    drawing = ClassVariants(maker, seed, len(students))
    made = {}
    # The roster's order does not matter.
    for name in sorted(students, key=lambda name: (name not in posed.kept, name)):
        if name in posed.kept:
            made[name] = drawing.keep(_again(maker, students[name], posed.kept[name]))
        else:
            made[name] = drawing.make(name)
        tick()
    variants = [made[name] for name in students]
    shared = drawing.warning(has_kept=bool(students.keys() & posed.kept))
    return variants, [*_warnings(entries, variants), *filter(None, [shared])]


def _again(maker: Maker, student: str, sheet: Problem) -> Variant:
    try:
        return maker.again(sheet.data)
    except InputError as error:
        raise InputError(
            f"The sheet of {student} keeps its numbers, and this does not fit them: {error} "
            "For new numbers, choose another folder."
        ) from None


def _warnings(entries: list[Entry], variants: list[Variant]) -> Iterator[str]:
    sheets = list(zip(entries, variants, strict=True))
    exams = [variant.exam for variant in variants]
    if hidden := set.intersection(*(set(variant.hidden) for variant in variants)):
        yield hidden_slips_warning(exams, sorted(hidden))
    close = [entry.student or "the sheet" for entry, variant in sheets if variant.has_close_call]
    if close:
        yield (
            f"There is a tie or near-tie for a split in {listing(close, 5)}. "
            "A tied split is marked right."
        )
    totals = {round(sum((exam.points or {}).values()), 4) for exam in exams}
    if len(totals) > 1:
        yield (
            f"The sheets' trees differ, so they have from {min(totals):g} to {max(totals):g} "
            "points. Name the questions under 'ask' to give all the same."
        )
    if repeats := len(exams) - len({str(_cells(exam.trace.data)) for exam in exams}):
        yield (
            f"By chance, {counted(repeats, 'sheet has', 'sheets have')} the same numbers as "
            "another. More rows allow more variants."
        )
