"""A worksheet's folder, with what students get apart from what only the teacher gets.

    students/ID/sheet.md, answers.yaml
    teacher/ID/problem.yaml, solution.md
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

from gbexplain.commands import own_files
from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import Submission
from gbexplain.problem.errors import listing
from gbexplain.readers import files, read_source
from gbexplain.readers.answers import read_answers
from gbexplain.readers.saved_trace import as_stored, check_format
from gbexplain.readers.table import Source
from gbexplain.readers.yaml_text import parse_json

FORMAT = "gbexplain-worksheet"
VERSION = 1
INDEX = "teacher/worksheet.json"
EARLIER = "teacher/earlier"
REPLACED = "teacher/replaced"
_PAGES = (".txt", ".md", ".tex", ".html")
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


@dataclass
class Entry:
    student: str | None  # None where one sheet is for everyone
    folder: str
    details: dict[str, str] = field(default_factory=dict)  # the roster's other columns

    def handout(self, name: str) -> str:
        return str(PurePosixPath("students", self.folder, name))

    def kept_back(self, name: str) -> str:
        return str(PurePosixPath("teacher", self.folder, name))


@dataclass
class Worksheet:
    """What the index says."""

    path: Path
    seed: int
    sheets: list[Entry]
    removed: list[Entry] = field(default_factory=list)  # their problems stay, in case they return
    table: str | None = None  # a digest of the table that the sheets were drawn from
    record: own_files.Record | None = None  # like `table`, not kept up to 0.2.0

    @property
    def entries(self) -> dict[str, Entry]:
        """By id, whatever its case. The sheet for everyone is under the empty one."""
        return {(each.student or "").casefold(): each for each in self.sheets + self.removed}

    def problem(self, entry: Entry) -> Source:
        path = self.path / entry.kept_back("problem.yaml")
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
            names += [entry.handout("answers.yaml"), entry.kept_back("problem.yaml")]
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
        self, texts: dict[str, str], old: "Worksheet | None", is_new_edition: bool
    ) -> list[str]:
        """Put these files in place of the old worksheet's. Returns notices."""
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
            for name in (entry.kept_back("problem.yaml") for entry in self.removed):
                record[name] = replaced.pop(name, "")
            if filled := old.filled_in():
                notices.append(
                    "Left as filled in, and so perhaps without today's questions: "
                    f"{listing((self.path / name for name in filled), 3)}."
                )
            for name in filled:
                wanted.pop(name, None)
                replaced.pop(name, None)
        index = {
            "format": FORMAT,
            "version": VERSION,
            "seed": self.seed,
            "sheets": list(map(asdict, self.sheets)),
            "removed": list(map(asdict, self.removed)),
            "table": self.table,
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
            table=tree.get("table"),
            record=dict(tree["files"]) if "files" in tree else None,
        )
        folders = [entry.folder for entry in found.entries.values()]
        if found.sheets and all(map(own_files.is_inside, folders + found.names())):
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
        if name.startswith("students/") or name in read_worksheet(folder).names():
            raise InputError(f"{target} is part of a worksheet, so it will not be overwritten.")
