"""A worksheet's folder, with what students get apart from what only the teacher gets.

    students/ID/sheet.md, answers.yaml
    teacher/ID/problem.yaml, solution.md
    teacher/ID/problem-q1.yaml      for each named problem; with --detail, solution-q1.md too
    teacher/adjustments.csv     the teacher's own marks, to which `grade` adds the rows that wait
    teacher/all-sheets.md, all-solutions.md     to print, a page or more for each student
    teacher/worksheet.json      the index: whose problem is where, the seed, and what was written
    teacher/moodle.xml          with --format moodle
    teacher/earlier/1/          the whole worksheet as it was before its table or settings changed
    teacher/replaced/1/         files from a release whose index could not tell if they were edited

With no roster there is one sheet for everyone, and no ID folders.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from gbexplain.assignments.assignment import NAME, UNNAMED, Cover
from gbexplain.commands import own_files
from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import Submission
from gbexplain.problem.errors import listing
from gbexplain.readers import files, read_source
from gbexplain.readers.answers import read_answers
from gbexplain.readers.problem_file import about
from gbexplain.readers.saved_trace import as_stored, check_format
from gbexplain.readers.table import Source
from gbexplain.readers.yaml_text import parse_json

FORMAT = "gbexplain-worksheet"
VERSION = 2  # which has named problems. A folder with none is still written as version 1
INDEX = "teacher/worksheet.json"
ADJUSTMENTS = "teacher/adjustments.csv"
EARLIER = "teacher/earlier"
REPLACED = "teacher/replaced"
_PAGES = (".txt", ".md", ".tex", ".html")
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d|worksheet|moodle|adjustments|all-sheets|all-solutions)(\..*)?",
    re.IGNORECASE,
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


@dataclass
class Entry:
    student: str | None  # None where one sheet is for everyone
    folder: str
    details: dict[str, str] = field(default_factory=dict)  # the roster's other columns

    def handout(self, name: str) -> str:
        return str(PurePosixPath("students", self.folder, name))

    def kept_back(self, name: str) -> str:
        return str(PurePosixPath("teacher", self.folder, name))

    def about(self, problem: str, kind: str) -> str:
        """The name, less its extension, of a file that the teacher has for each problem."""
        return self.kept_back(f"{kind}-{problem}" if problem else kind)

    def problem_file(self, problem: str) -> str:
        return self.about(problem, "problem") + ".yaml"


@dataclass
class Worksheet:
    """What the index says."""

    path: Path
    seed: int
    sheets: list[Entry]
    removed: list[Entry] = field(default_factory=list)  # their problems stay, in case they return
    # For each problem, a digest of the table that its sheets were drawn from.
    tables: dict[str, str | None] = field(default_factory=dict)
    cover: Cover = field(default_factory=Cover)
    record: own_files.Record | None = None  # like those digests, not kept up to 0.2.0

    @property
    def entries(self) -> dict[str, Entry]:
        """By id, whatever its case. The sheet for everyone is under the empty one."""
        return {(each.student or "").casefold(): each for each in self.sheets + self.removed}

    def problems_of(self, entry: Entry) -> list[str]:
        """A student who was taken off the roster has none that were set or changed since."""
        if entry not in self.removed:
            return list(self.tables)
        return [name for name in self.tables if entry.problem_file(name) in (self.record or ())]

    def problem(self, entry: Entry, name: str) -> Source:
        path = self.path / entry.problem_file(name)
        if not path.is_file():
            raise InputError(f"{path} is gone, and it held a sheet's numbers. Put it back.")
        return as_stored(read_source(path, {}))

    def editions(self) -> list["Worksheet"]:
        """As it was before each change to its table or settings."""
        indexes = sorted((self.path / EARLIER).glob(f"*/{INDEX}"), reverse=True)
        return [read_worksheet(index.parent.parent) for index in indexes]

    def names(self) -> list[str]:
        """The files that were written, or with no record, that may have been."""
        if self.record is not None:
            return [*self.record, INDEX]
        names = [f"teacher/all-{kind}{end}" for kind in ("sheets", "solutions") for end in _PAGES]
        for entry in self.sheets:
            names += [entry.handout("answers.yaml"), entry.problem_file(UNNAMED)]
            names += [entry.handout(f"sheet{end}") for end in _PAGES]
            names += [entry.kept_back(f"solution{end}") for end in _PAGES]
        return [*names, "teacher/moodle.xml", INDEX]

    def filled_in(self) -> list[str]:
        """The answer files that are no longer blank templates."""
        names = [entry.handout("answers.yaml") for entry in self.entries.values()]
        return [name for name in names if (self.path / name).is_file() and self._is_filled(name)]

    def _is_filled(self, name: str) -> bool:
        if self.record is not None:
            return own_files.digest_on_disk(self.path / name) != self.record.get(name)
        paper = next(read_answers(self.path / name, accept_traces=False))
        if not isinstance(paper, Submission) or paper.error:
            return True
        return any(map(any, paper.answers.values()))

    def write(
        self, texts: dict[str, str], old: "Worksheet | None", kept: list[str], is_new_edition: bool
    ) -> list[str]:
        """Put these files in place of the old worksheet's. Returns notices.

        `kept` names the problems whose sheets have the numbers that they had.
        """
        wanted = {name: own_files.encoded(text) for name, text in texts.items()}
        record = {name: own_files.digest(content) for name, content in wanted.items()}
        replaced: own_files.Record = {}
        saved: dict[str, bytes] = {}
        notices = []
        if old:
            on_disk = {name: own_files.digest_on_disk(self.path / name) for name in old.names()}
            replaced = {name: found for name, found in on_disk.items() if found} | (
                old.record or {}
            )
            if is_new_edition or old.record is None:
                shelf = EARLIER if is_new_edition else REPLACED
                place, saved = own_files.copies(self.path, old.names(), shelf)
                notices.append(_about_copies(self.path / place, is_new_edition))
            for name in (entry.problem_file(each) for entry in self.removed for each in kept):
                if name in replaced:
                    record[name] = replaced.pop(name)
            if filled := old.filled_in():
                notices.append(
                    "Left as filled in, and so perhaps without today's questions: "
                    f"{listing((self.path / name for name in filled), 3)}."
                )
            for name in filled:
                wanted.pop(name, None)
                replaced.pop(name, None)
        is_named = UNNAMED not in self.tables
        problems = {"problems": self.tables, "cover": asdict(self.cover)}
        index = {
            "format": FORMAT,
            "version": VERSION if is_named else 1,
            "seed": self.seed,
            "sheets": list(map(asdict, self.sheets)),
            "removed": list(map(asdict, self.removed)),
            **(problems if is_named else {"table": self.tables[UNNAMED]}),
            "files": record,
        }
        wanted[INDEX] = own_files.encoded(json.dumps(index, indent=1) + "\n")
        own_files.replace_files(self.path, replaced, saved | wanted)
        return notices


def _about_copies(place: Path, is_new_edition: bool) -> str:
    if is_new_edition:
        return (
            f"The table or the settings have changed, and the answers with them. The worksheet as "
            f"it was is in {place}, and a paper that was worked from it is marked against it. If "
            "it was never handed out, delete that folder."
        )
    return (
        "An earlier gbexplain wrote this worksheet, and kept no record to show what was edited "
        f"since. A copy of its files is in {place}."
    )


def read_worksheet(folder: Path) -> Worksheet:
    where = str(folder / INDEX)
    text = files.read_text(folder / INDEX, where, limits.ANSWER_BYTES, "a worksheet's index")
    tree = parse_json(text, where)
    try:
        check_format(tree, FORMAT, VERSION, where)
        found = Worksheet(
            folder,
            seed=int(tree.get("seed", 0)),
            sheets=list(map(_entry, tree["sheets"])),
            removed=list(map(_entry, tree.get("removed", ()))),
            tables=dict(tree["problems"]) if "problems" in tree else {UNNAMED: tree.get("table")},
            cover=Cover(**about(tree.get("cover", {}), where)),
            record=dict(tree["files"]) if "files" in tree else None,
        )
        folders = [entry.folder for entry in found.entries.values()]
        is_named_well = list(found.tables) == [UNNAMED] or all(map(NAME.fullmatch, found.tables))
        is_whole = found.sheets and found.tables and is_named_well
        if is_whole and all(map(own_files.is_inside, folders + found.names())):
            return found
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise InputError(f"{where} is damaged: it does not list the sheets.")


def _entry(fields: dict[str, Any]) -> Entry:
    details = {name: str(cell) for name, cell in fields.get("details", {}).items()}
    return Entry(fields["student"], fields["folder"], details)


def refuse_worksheet_file(target: Path) -> None:
    """No other command's output may take the place of a key, a sheet or a student's work."""
    path = target.resolve()
    for folder in path.parents if path.is_file() else ():
        name = path.relative_to(folder).as_posix()
        if not (name.startswith(("students/", "teacher/")) and (folder / INDEX).is_file()):
            continue
        if name.startswith("students/") or name in (ADJUSTMENTS, *read_worksheet(folder).names()):
            raise InputError(f"{target} is part of a worksheet, so it will not be overwritten.")
