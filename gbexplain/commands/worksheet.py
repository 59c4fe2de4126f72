"""`worksheet`: a folder of exercises, with what students get apart from what only the teacher gets.

    students/ID/sheet.md, answers.yaml
    teacher/ID/problem.yaml, solution.md
    teacher/all-sheets.md, all-solutions.md     to print, a page or more for each student
    teacher/worksheet.json      whose problem is where
    teacher/moodle.xml          with --format moodle

With no roster there is one sheet for everyone, and no ID folders.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gbexplain.commands.report import EXTENSIONS, notify, render
from gbexplain.commands.start import trace_of
from gbexplain.document import Document, bound_together
from gbexplain.exercises.variants import Maker, Variant, asked_iterations, assess
from gbexplain.narrate.marking.sheets import Sheet, hidden_slips_warning
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import InputError, Problem, View, limits
from gbexplain.problem.answers import Roster
from gbexplain.problem.errors import counted, listing
from gbexplain.readers import files
from gbexplain.readers.saved_trace import check_format
from gbexplain.readers.yaml_text import parse_json
from gbexplain.render import moodle
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress

FORMAT, VERSION = "gbexplain-worksheet", 1
MANIFEST = Path("teacher", "worksheet.json")
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d|worksheet|moodle|all-sheets|all-solutions)(\..*)?", re.IGNORECASE
)


def folder_name(student: str) -> str:
    """The id itself where that is a safe name anywhere, and otherwise a safe likeness of it.

    >>> folder_name("s01@example.org"), folder_name("../../etc")
    ('s01@example.org', 'etc-74ccf3c5')
    """
    safe = re.sub(r"[^\w@.+-]+", "_", student, flags=re.ASCII).strip("._-")[:60]
    if safe == student and not _RESERVED.fullmatch(safe):
        return safe
    digest = hashlib.sha256(student.encode(errors="replace")).hexdigest()
    return f"{safe.replace('.', '_') or 'student'}-{digest[:8]}"


def problem_yaml(problem: Problem) -> str:
    import yaml

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                str(key): plain(item)
                for key, item in value.items()
                if item not in (None, (), {}) or key in data.feature_names
            }
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return (
            int(value)
            if isinstance(value, float) and value.is_integer() and abs(value) < 1e15
            else value
        )

    data, settings = problem.data, problem.settings.stored()
    label = next(
        name
        for name in ("ID", "row_id", "label_id", "sheet_id")
        if name.casefold() not in {c.name.casefold() for c in data.columns}
    )
    is_given = settings["loss"] == "given"
    has_positive = settings["loss"] != "softmax" and len(data.classes or ()) == 2
    roles = {
        "features": data.feature_names,
        "categorical": tuple(column.name for column in data.columns if column.levels),
        "weight": data.weights and data.weights.name,
        "base_margin": data.offset and data.offset.name,
        "gradients": data.target.name if is_given else None,
        "hessians": data.hessians and data.hessians.name,
        "positive": data.classes[1] if data.classes and has_positive else None,
        "seed": problem.settings.seed if problem.settings.is_sampled else None,
    }
    fields = {
        "title": problem.origin.title,
        "source": problem.origin.source,
        "target": None if is_given else data.target.name,
        "data": {
            label: [int(i) if re.fullmatch(r"[1-9]\d{0,14}", i) else i for i in data.ids],
            **{c.name: c.cells() for c in data.columns},
        },
        "settings": {**settings, **roles},
        "ask": problem.ask,
        "new_rows": problem.new_rows,
        "tolerance": problem.tolerance,
    }
    parts = (
        yaml.safe_dump(
            {key: value},
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None if key in ("data", "settings") else False,
        )
        for key, value in plain(fields).items()
    )
    return "".join(parts)


def write_worksheets(
    original: Trace,
    folder: Path,
    students: Roster | None,
    formats: Sequence[str],
    view: View,
    overwrite: bool,
    inputs: Sequence[Any],
    progress: Progress | None,
) -> str:
    """Returns a sentence on what was written."""
    if original.problem.held_out or "model" in original.stored_settings():
        raise InputError(
            "A worksheet is worked from its whole table, so it takes neither --holdout nor --model."
        )
    limits.check_count(
        original.data.n_rows, limits.WORKSHEET_ROWS, "rows", "A worksheet is done by hand"
    )
    _check_free(folder, overwrite, inputs)
    variants: dict[str | None, Variant] = {}
    if students is None:
        variants[None] = assess(original, asked_iterations(original))
    else:
        maker = Maker(original, trace_of)
        for student in students:
            variants[student] = maker.make(student)
            if progress:
                progress(len(variants), len(students))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gbexplain-", dir=folder.parent) as scratch:
            for path, text in _files(
                variants, students or {}, formats, view, original.settings.seed
            ):
                (Path(scratch) / path).parent.mkdir(parents=True, exist_ok=True)
                (Path(scratch) / path).write_text(
                    text, encoding="utf-8", errors="backslashreplace", newline="\n"
                )
            folder.mkdir(exist_ok=True)
            for part in ("students", "teacher"):  # anything else in the folder is the teacher's own
                if (folder / part).exists():
                    shutil.move(folder / part, Path(scratch) / f"old-{part}")
                shutil.move(Path(scratch) / part, folder / part)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    notify(_warnings(variants))
    return (
        f"Wrote {counted(len(variants), 'sheet')}. Hand out {folder / 'students'}, and keep "
        f"{folder / 'teacher'} to yourself."
    )


def _check_free(folder: Path, overwrite: bool, inputs: Sequence[Any]) -> None:
    if not os.path.exists(folder) or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} already exists and is not a worksheet folder. Choose another name."
        )
    if not overwrite:
        raise InputError(
            f"{folder} already holds a worksheet. --overwrite replaces its students and teacher "
            "folders."
        )
    for path in (Path(path).resolve() for path in inputs if isinstance(path, str | os.PathLike)):
        if any(path.is_relative_to((folder / part).resolve()) for part in ("students", "teacher")):
            raise InputError(
                f"{path.name} is an input of this command, and --overwrite would remove it. "
                "Move it first."
            )


def _files(
    variants: dict[str | None, Variant],
    roster: Roster,
    formats: Sequence[str],
    view: View,
    seed: int,
) -> Iterator[tuple[Path, str]]:
    view, quiz = replace(view, max_rows=limits.WORKSHEET_ROWS, detail=view.detail or "full"), []
    pages = [name for name in formats if name != "moodle"]
    places = {student: folder_name(student) if student else "" for student in variants}
    sheets: list[Document] = []
    solutions: list[Document] = []
    for student, variant in variants.items():
        exam, theirs, ours = (
            variant.exam,
            Path("students", places[student]),
            Path("teacher", places[student]),
        )
        yield theirs / "answers.yaml", Sheet(Page(exam.trace, view), exam, student).template()
        yield ours / "problem.yaml", problem_yaml(exam.trace.problem)
        sheets.append(_kept(Sheet(Page(exam.trace, view), exam, student).document()))
        solutions.append(_solution(Page(exam.trace, view), student))
        for name in pages:
            solution = (
                _solution(Page(exam.trace, view, True), student)
                if name == "html"
                else solutions[-1]
            )
            yield (
                theirs / f"sheet{EXTENSIONS[name]}",
                "".join(render(sheets[-1], name, view.fragment)),
            )
            yield (
                ours / f"solution{EXTENSIONS[name]}",
                "".join(render(solution, name, view.fragment)),
            )
        if "moodle" in formats:
            questions = Sheet(Page(exam.trace, view), exam, student, as_quiz=True).document()
            quiz.append((student or "Worksheet", questions, solutions[-1]))
    for name in pages if len(variants) > 1 else ():
        for stem, documents in (("all-sheets", sheets), ("all-solutions", solutions)):
            whole = render(bound_together(documents), name, view.fragment)
            yield Path("teacher", stem + EXTENSIONS[name]), "".join(whole)
    if quiz:
        yield Path("teacher", "moodle.xml"), "".join(moodle.render(quiz[0][1].title, quiz))
    index = [
        {"student": student, "folder": place, "details": roster.get(student or "", {})}
        for student, place in places.items()
    ]
    yield (
        MANIFEST,
        json.dumps({"format": FORMAT, "version": VERSION, "seed": seed, "sheets": index}, indent=1)
        + "\n",
    )


def _kept(document: Document) -> Document:
    """One that can be read more than once."""
    return Document(document.title, list(document.blocks))


def _solution(page: Page, student: str | None) -> Document:
    solution = explain_run(page)
    return Document(
        f"{solution.title} ({student})" if student else solution.title, list(solution.blocks)
    )


def _warnings(variants: dict[str | None, Variant]) -> Iterator[str]:
    first = next(iter(variants.values()))
    if hidden := [
        code
        for code in first.hidden
        if all(code in variant.hidden for variant in variants.values())
    ]:
        yield hidden_slips_warning(Page(first.exam.trace, View()), hidden)
    if close := [
        student or "the sheet" for student, variant in variants.items() if variant.has_close_call
    ]:
        yield (
            f"There is a tie or near-tie for a split in {listing(close, 5)}. "
            "A tied split is marked right."
        )
    tables = {
        str([column.cells() for column in variant.exam.trace.data.columns])
        for variant in variants.values()
    }
    if len(tables) < len(variants):
        yield (
            f"By chance, {counted(len(variants) - len(tables), 'sheet has', 'sheets have')} the "
            "same numbers as another. More rows allow more variants."
        )


def read_manifest(folder: Path) -> tuple[dict[str, Any], Roster]:
    """Each student's problem file, and the roster's other columns. No name stands for everyone."""
    where = str(folder / MANIFEST)
    tree = parse_json(
        files.read_text(folder / MANIFEST, where, limits.ANSWER_BYTES, "a worksheet's index"), where
    )
    try:
        check_format(tree, FORMAT, VERSION, where)
        sheets = {
            sheet["student"] or "": folder / "teacher" / sheet["folder"] / "problem.yaml"
            for sheet in tree["sheets"]
        }
        details = {
            sheet["student"] or "": {
                name: str(cell) for name, cell in sheet.get("details", {}).items()
            }
            for sheet in tree["sheets"]
        }
    except (KeyError, TypeError, AttributeError):
        sheets = {}
    if not sheets or not all(isinstance(student, str) for student in sheets):
        raise InputError(f"{where} is damaged: it does not list the sheets.")
    return sheets, details
