"""A folder with a page of feedback for each paper, and none for a paper that was withdrawn."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from gbexplain.commands import own_files
from gbexplain.commands.report import EXTENSIONS, notify
from gbexplain.commands.worksheet_folder import folder_name
from gbexplain.grading.marks import Marked
from gbexplain.problem.errors import listing
from gbexplain.readers.answers import is_our_output

INDEX = ".gbexplain-feedback.json"  # for each page: its digest, its student and their paper
_REPLACED = ".replaced"
_FORMATS = {EXTENSIONS[name]: name for name in ("markdown", "text", "latex", "html")}


def write_feedback(
    folder: Path,
    papers: list[Marked],
    page: Callable[[Marked, str], str],
    *,
    format: str,
    is_class: bool,
) -> None:
    """A class's pages replace all that were there. A single paper's is added to the others'."""
    old = _read_index(folder)
    students = {marked.student.casefold() for marked in papers}
    index = {
        name: about
        for name, about in old.items()
        if not is_class and about["student"] not in students and (folder / about["paper"]).exists()
    }
    record = {name: about["digest"] for name, about in old.items() if name not in index}

    # Pages of a release that kept no index may have been edited, so they are copied first.
    stems = _stems(papers)
    unlisted = [name for name in _pages_in(folder) if name not in old]
    unlisted = [name for name in unlisted if is_class or Path(name).stem in stems]
    place, saved = own_files.copies(folder, unlisted, _REPLACED)
    for name in [*unlisted, INDEX]:
        record[name] = own_files.digest_on_disk(folder / name) or ""

    # Pages in another format are written again too, or they would show the old marks.
    ends = {Path(name).suffix for name in record if (folder / name).exists()}
    wanted = {}
    for stem, marked in zip(stems, papers, strict=True):
        for end in sorted({EXTENSIONS[format], *ends & _FORMATS.keys()}):
            wanted[stem + end] = own_files.encoded(page(marked, _FORMATS[end]))
            index[stem + end] = {
                "digest": own_files.digest(wanted[stem + end]),
                "student": marked.student.casefold(),
                "paper": _paper(marked, folder),
            }
    wanted[INDEX] = own_files.encoded(json.dumps(index, indent=1) + "\n")
    stale = [name for name in record if name not in wanted and (folder / name).exists()]
    own_files.replace_files(folder, record, saved | wanted)
    if saved:
        notify([f"A copy of the pages that were in {folder} is in {folder / place}."])
    if stale:
        notify([f"Removed from {folder}, for having no paper now: {listing(stale, 5)}."])


def _stems(papers: list[Marked]) -> list[str]:
    """A student's second paper is s01-2, unless another student has that name."""
    ids = {folder_name(marked.student).casefold() for marked in papers}
    seen: Counter[str] = Counter()
    stems = []
    for marked in papers:
        name = folder_name(marked.student)
        seen[name.casefold()] += 1
        stem = name if seen[name.casefold()] == 1 else f"{name}-{seen[name.casefold()]}"
        while stem != name and stem.casefold() in ids:
            stem += "_"
        stems.append(stem)
    return stems


def _paper(marked: Marked, folder: Path) -> str:
    """The way from the folder to the answers' file. A class table's row has its line after that."""
    path = re.sub(r", line \d+$", "", marked.source)
    is_near = os.path.isfile(path) and Path(path).resolve().drive == folder.resolve().drive
    return os.path.relpath(Path(path).resolve(), folder.resolve()) if is_near else "."


def _pages_in(folder: Path) -> list[str]:
    """The files that are titled as the page of the student after whom they are named."""
    names = []
    for path in sorted(folder.glob("*")):
        if path.suffix in _FORMATS and path.is_file() and is_our_output(path.read_bytes()):
            text = path.read_text(encoding="utf-8", errors="replace").replace("\\", "")
            title = re.search(r"Marks for ([^\n<}]+)", text)
            if title and re.fullmatch(rf"{re.escape(folder_name(title[1]))}(-\d+)?", path.stem):
                names.append(path.name)
    return names


def _read_index(folder: Path) -> dict[str, dict[str, str]]:
    """Without it, or with a damaged one, no page is known to be unedited."""
    try:
        return {
            name: {key: str(about[key]) for key in ("digest", "student", "paper")}
            for name, about in json.loads((folder / INDEX).read_bytes()).items()
            if own_files.is_inside(name)
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
