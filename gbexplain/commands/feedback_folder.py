"""A folder with a page of feedback for each paper, and none for a paper that was withdrawn.

The folder is handed out, so it holds no index. Each page ends with a stamp instead: its name, a
digest that shows whether it was edited, and two that stand for its paper's folder and file.
"""

import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from gbexplain.assignments.results import Result
from gbexplain.commands import own_files
from gbexplain.commands.report import EXTENSIONS, notify
from gbexplain.commands.worksheet_folder import folder_name
from gbexplain.problem.errors import listing
from gbexplain.readers.answers import is_our_output

_FORMATS = {EXTENSIONS[name]: name for name in ("markdown", "text", "latex", "html")}
_COMMENTS = {".md": "[//]: # ({})", ".txt": "({})", ".tex": "% {}", ".html": "<!-- {} -->"}
_STAMP = re.compile(r"gbexplain (?P<name>\S+) \w{8}-(?P<folder>\w{8})-(?P<file>\w{8})")


def write_feedback(
    folder: Path,
    papers: list[Result],
    page: Callable[[Result, str], str],
    *,
    format: str,
    is_class: bool,
) -> None:
    """A class's pages replace all that were there. A single paper's is added to the others'."""
    old = _pages_in(folder)
    if not is_class:
        old = {name: text for name, text in old.items() if _is_outdated(text, name, papers[0])}

    # Pages in another format are written again too, or they would show the old marks.
    ends = sorted({EXTENSIONS[format], *(Path(name).suffix for name in old)})
    new = {
        stem + end: _stamped(page(marked, _FORMATS[end]), stem + end, _origin(marked))
        for stem, marked in zip(_stems(papers), papers, strict=True)
        for end in ends
    }
    wanted = {name: own_files.encoded(text) for name, text in new.items()}
    record = {}
    for name, text in old.items():
        stamp = _stamp_in(text)
        if not stamp or _is_unedited(text, name, stamp):
            record[name] = own_files.digest_on_disk(folder / name) or ""
        elif stamp[0] in new.get(name, ""):  # edited, and the marks are still the same
            del wanted[name]
        else:
            record[name] = "edited"

    # Up to 0.2.0 pages had no stamp. They may have been edited, so they are copied first.
    unstamped = [name for name, text in old.items() if not _stamp_in(text)]
    place, saved = own_files.copies(folder, unstamped, ".replaced")
    own_files.replace_files(folder, record, saved | wanted)
    if saved:
        notify([f"A copy of the pages that were in {folder} is in {folder / place}."])
    if stale := [name for name in old if name not in new]:
        notify([f"Removed from {folder}, for having no paper here: {listing(stale, 5)}."])


def _stems(papers: list[Result]) -> list[str]:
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


def _short(text: str) -> str:
    return own_files.digest(own_files.encoded(text))[:8]


def _paper(marked: Result) -> Path:
    """The file of the answers. A class table's row has its line after that."""
    return Path(re.sub(r", line \d+$", "", marked.source))


def _origin(marked: Result) -> tuple[str, str]:
    return _short(str(_paper(marked).parent)), _short(_paper(marked).name)


def _stamped(text: str, name: str, origin: tuple[str, str]) -> str:
    stamp = f"gbexplain {name} " + "-".join([_short(text), *origin])
    return f"{text}\n{_COMMENTS[Path(name).suffix].format(stamp)}\n"


def _stamp_in(text: str) -> re.Match[str] | None:
    """The last, since a student's answer may look like one."""
    return next(reversed(list(_STAMP.finditer(text))), None)


def _is_unedited(text: str, name: str, stamp: re.Match[str]) -> bool:
    body = text[: text.rfind("\n", 0, stamp.start())]
    return text == _stamped(body, name, (stamp["folder"], stamp["file"]))


def _is_outdated(text: str, name: str, marked: Result) -> bool:
    """Whether a page is this student's, or its paper is gone from the place that has theirs."""
    if Path(name).stem.casefold() == folder_name(marked.student).casefold():
        return True
    stamp = _stamp_in(text)
    paper = _paper(marked)
    if not (stamp and paper.is_file() and stamp["folder"] == _origin(marked)[0]):
        return False
    beside = {_short(other) for other in os.listdir(paper.parent) if other != paper.name}
    return stamp["file"] not in beside


def _pages_in(folder: Path) -> dict[str, str]:
    """The text of each page. A copy under another name is the teacher's own."""
    pages = {}
    for path in sorted(folder.glob("*")):
        if path.suffix not in _FORMATS or not path.is_file() or path.is_symlink():
            continue
        text = path.read_text(encoding="utf-8", errors="replace")
        if stamp := _stamp_in(text):
            is_page = stamp["name"] == path.name
        else:
            title = re.search(r"Marks for ([^\n<}]+)", text.replace("\\", ""))
            stems = (path.stem, re.sub(r"-\d+$", "", path.stem))
            is_named = title is not None and folder_name(title[1]) in stems
            is_page = is_named and is_our_output(path.read_bytes())
        if is_page:
            pages[path.name] = text
    return pages
