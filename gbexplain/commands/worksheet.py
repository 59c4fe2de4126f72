"""`worksheet`: each student's numbers, and the sheet, key and solution that go with them.

`worksheet_folder.py` puts these on disk.
"""

import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gbexplain.commands import own_files
from gbexplain.commands.report import EXTENSIONS, notify, render
from gbexplain.commands.start import Run, prepare, trace_of
from gbexplain.commands.worksheet_folder import INDEX, Entry, Worksheet, folder_name, read_worksheet
from gbexplain.document import Document, bound_together
from gbexplain.exercises.problem_yaml import problem_yaml
from gbexplain.exercises.variants import Maker, Variant, assess
from gbexplain.libraries.class_order import renumbered
from gbexplain.narrate.marking.sheets import Sheet, hidden_slips_warning
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import Dataset, InputError, Problem, View, limits
from gbexplain.problem.answers import Roster
from gbexplain.problem.errors import counted, listing
from gbexplain.render import moodle
from gbexplain.trace.run import Progress

Sheets = list[tuple[Entry, Variant]]


def write_worksheets(
    run: Run,
    folder: Path,
    *,
    students: Roster | None,
    roster: str | None,
    formats: Sequence[str],
    overwrite: bool,
    progress: Progress,
) -> str:
    """Returns a sentence on what was written."""
    problem = run.trace.problem
    if problem.held_out or "model" in run.trace.stored_settings():
        raise InputError(
            "A worksheet is worked from its whole table, so it takes neither --holdout nor --model."
        )
    limits.check_count(
        problem.data.n_rows, limits.WORKSHEET_ROWS, "rows", "A worksheet is done by hand"
    )
    old = _worksheet_in(folder, overwrite, [roster, *run.inputs])
    # A trace always holds a seed, whether or not anyone chose it.
    has_seed = "seed" in (run.options if run.source.table.curated else problem.chosen)
    seed = problem.settings.seed if has_seed else (old and old.seed) or secrets.randbits(32)

    kept: dict[str, Problem] = {}
    if old and ("" in old.entries) == (students is None):
        problem, kept = _handed_out(old, problem, has_seed)
    new = Worksheet(folder, seed, _entries(students, old), table=_table_digest(problem))
    if old and kept:
        names = new.entries
        new.removed = [entry for name, entry in old.entries.items() if name not in names]
    maker = Maker(trace_of(problem), trace_of)
    sheets: Sheets = []
    for entry in new.sheets:
        sheets.append((entry, _variant(maker, entry, kept, seed)))
        progress(len(sheets), len(new.sheets))

    staying = [kept[name] for name in new.entries if name in kept]
    is_new_edition = not kept or any(_method(each) != _method(problem) for each in staying)
    texts = dict(_files(sheets, formats, View.of(run.options)))
    notify(new.write(texts, old, is_new_edition))
    if old and students and staying and has_seed and seed != old.seed:
        notify(
            ["Sheets that exist keep their numbers, whatever the seed. A new folder gets others."]
        )
    notify(_warnings(sheets))
    return (
        f"Wrote {counted(len(sheets), 'sheet')}. Hand out {folder / 'students'}, and keep "
        f"{folder / 'teacher'} to yourself."
    )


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


def _handed_out(
    old: Worksheet, problem: Problem, has_seed: bool
) -> tuple[Problem, dict[str, Problem]]:
    """The problem to set, and each student's as it stands, if these come from the same table."""
    theirs = {name: prepare(old.problem(entry), {}).problem for name, entry in old.entries.items()}
    same = _with_defaults_of(next(iter(theirs.values())), problem, has_seed)
    if old.table:
        is_same_table = old.table == _table_digest(same)
    else:  # up to 0.2.0 the index did not identify the table
        maker = Maker(trace_of(same), trace_of)
        is_same_table = any(_draws(maker, name, old.seed, theirs[name]) for name in [*theirs][:3])
    return (same, theirs) if is_same_table else (problem, {})


def _draws(maker: Maker, student: str, seed: int, sheet: Problem) -> bool:
    """Whether this sheet's numbers are among those that the maker would try for it."""
    tables = [maker.problem.data]
    if student:
        tables = [*maker.tables(student, seed, False), *maker.tables(student, seed, True)]
    return _cells(sheet.data) in map(_cells, tables)


def _with_defaults_of(old: Problem, problem: Problem, has_seed: bool) -> Problem:
    """The sampled rows, the stumps tried and the positive class stay, unless others are chosen."""
    settings = problem.settings
    data = problem.data
    if not has_seed:
        settings = replace(settings, seed=old.settings.seed)
    settings = settings.method.as_before(settings, old.settings, problem.chosen)
    if "positive" not in problem.chosen and data.classes and data.classes[::-1] == old.data.classes:
        data = renumbered(data, [1, 0])
    return replace(problem, settings=settings, data=data)


def _variant(maker: Maker, entry: Entry, kept: dict[str, Problem], seed: int) -> Variant:
    if entry.student is None:
        return assess(trace_of(maker.problem), maker.asked)
    if entry.student.casefold() not in kept:
        return maker.make(entry.student, seed)
    try:
        return maker.again(kept[entry.student.casefold()].data)
    except InputError as error:
        raise InputError(
            f"The sheet of {entry.student} keeps its numbers, and this does not fit them: {error} "
            "For new numbers, choose another folder."
        ) from None


def _files(sheets: Sheets, formats: Sequence[str], view: View) -> Iterator[tuple[str, str]]:
    view = replace(view, max_rows=limits.WORKSHEET_ROWS, detail=view.detail or "full")
    pages = [name for name in formats if name != "moodle"]
    handouts: list[Document] = []
    solutions: list[Document] = []
    quiz = []

    def page(stem: str, document: Document, format: str) -> tuple[str, str]:
        return stem + EXTENSIONS[format], "".join(render(document, format, view.fragment))

    for entry, variant in sheets:
        exam = variant.exam
        sheet = Sheet(Page(exam.trace, view), exam, entry.student)
        yield entry.handout("answers.yaml"), sheet.template()
        yield entry.kept_back("problem.yaml"), problem_yaml(exam.trace.problem)
        handout = sheet.document()
        handouts.append(Document(handout.title, list(handout.blocks)))
        solutions.append(_solution(Page(exam.trace, view), entry))
        for name in pages:
            solution = solutions[-1]
            if name == "html":
                solution = _solution(Page(exam.trace, view, pictures=True), entry)
            yield page(entry.handout("sheet"), handouts[-1], name)
            yield page(entry.kept_back("solution"), solution, name)
        if "moodle" in formats:
            questions = Sheet(Page(exam.trace, view), exam, entry.student, as_quiz=True).document()
            quiz.append((entry.student or "Worksheet", questions, solutions[-1]))
    for name in pages if len(sheets) > 1 else ():
        yield page("teacher/all-sheets", bound_together(handouts), name)
        yield page("teacher/all-solutions", bound_together(solutions), name)
    if quiz:
        yield "teacher/moodle.xml", "".join(moodle.render(quiz[0][1].title, quiz))


def _solution(page: Page, entry: Entry) -> Document:
    """It may be handed out, so it does not tell the seed. Its commands name this sheet's file."""
    page.first("seed")
    if entry.student:
        name = entry.kept_back("problem.yaml")
        origin = replace(page.problem.origin, name=name, is_example=False)
        page.problem = replace(page.problem, origin=origin, given={})
    solution = explain_run(page)
    title = f"{solution.title} ({entry.student})" if entry.student else solution.title
    return Document(title, list(solution.blocks))


def _warnings(sheets: Sheets) -> Iterator[str]:
    exams = [variant.exam for _, variant in sheets]
    if hidden := set.intersection(*(set(variant.hidden) for _, variant in sheets)):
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
