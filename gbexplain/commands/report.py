"""A command's result: as text, JSON, Markdown, LaTeX or HTML, shown or saved."""

import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from gbexplain.document import Document, Heading, Paragraph
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import listing
from gbexplain.problem.options import FORMATS, Options, choice, parse_options, parse_value
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import Terminal

EXTENSIONS = {
    "text": ".txt",
    "json": ".json",
    "markdown": ".md",
    "latex": ".tex",
    "html": ".html",
    "csv": ".csv",
}
_BY_EXTENSION = {
    **{end: name for name, end in EXTENSIONS.items()},
    ".htm": "html",
    ".markdown": "markdown",
}


def notify(notices: Iterable[str]) -> None:
    """Notices go to standard error, unless the program has set up logging otherwise."""
    for notice in dict.fromkeys(notices):
        logging.getLogger("gbexplain").warning(visible(notice))


def notify_of_no_keys(options: Options, command: str) -> None:
    if options.get("keys"):
        notify([f"{command} prints no keys. run, predict and shap do, given the same settings."])


def with_notes(document: Document, notes: Sequence[str]) -> Document:
    """The notes come first, since they bear on all that follows."""
    warnings = [Paragraph(note, "warning") for note in dict.fromkeys(notes)]
    return replace(document, blocks=chain(warnings, document.blocks)) if notes else document


def render(document: Document, format: str, fragment: bool = False) -> Iterable[str]:
    if format == "text":
        return (text for _, text in Terminal().pieces(document))
    from gbexplain.render import html, latex, markdown

    if format == "markdown":
        return markdown.render(document)
    if format == "html":
        return html.render(document, fragment)
    return latex.render(document, fragment)


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(pieces)


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write beside the file and then rename, so that a failure leaves what was there."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe
            _write(path, pieces)
            return
        target = path.resolve()
        partial = target.with_name(f".gbexplain-{os.getpid()}.partial")
        is_replaced = target.exists()
        try:
            partial.touch(0o600 if is_replaced else 0o666)  # the old file may be private
            _write(partial, pieces)
            if is_replaced:
                with suppress(OSError):  # some file systems have no modes
                    shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


@dataclass(repr=False, eq=False)
class Report:
    """In every method, `view` takes the view options, such as `detail="full"` or `max_rows=10`."""

    _document: Callable[[View, bool], Document]  # told whether pictures can be shown
    _formats: dict[str, Callable[[View], Iterable[str]]] = field(
        default_factory=dict
    )  # JSON, gradebooks
    _options: Options = field(default_factory=dict)
    _inputs: Iterable[Any] = ()  # paths that must not be overwritten

    def _view(self, view: dict[str, Any]) -> View:
        options = parse_options(view)
        if others := [name for name in options if name not in vars(View())]:
            raise InputError(f"{listing(others)} cannot be changed once the run is made.")
        return View.of(self._options | options)

    def _pieces(self, format: str, view: View) -> Iterable[str]:
        names = dict.fromkeys([*(name for name in FORMATS if name != "json"), *self._formats])
        format = parse_value(
            choice(*names, md="markdown", tex="latex", txt="text"), format, "--format"
        )
        if format in self._formats:
            return self._formats[format](view)
        return render(self._document(view, format == "html"), format, view.fragment)

    def to_json(self, **view: Any) -> str:
        return "".join(self._pieces("json", self._view(view)))

    def show(self, format: str = "text", **view: Any) -> None:
        """Print it. Text fits the terminal, or 80 columns when the output is not one."""
        self._print(format, self._view(view))

    def _print(self, format: str, view: View, pause: Callable[[], None] | None = None) -> None:
        for piece in (
            self._on_screen(view, pause) if format == "text" else self._pieces(format, view)
        ):
            sys.stdout.write(piece)
        sys.stdout.flush()

    def _on_screen(self, view: View, pause: Callable[[], None] | None) -> Iterator[str]:
        follows_heading = True
        for block, text in Terminal.of(sys.stdout).pieces(self._document(view, False)):
            if pause and isinstance(block, Heading) and not follows_heading:
                sys.stdout.flush()
                pause()
            follows_heading = isinstance(block, Heading) or block is None
            yield text

    def save(self, path: str | os.PathLike[str], format: str | None = None, **view: Any) -> None:
        """Write it to a file, in the format that the extension names unless one is given."""
        target = Path(path)
        if os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(target):
            self._save_in(target, format, self._view(view))
            return
        self._refuse_input(target)
        if target.is_file():
            from gbexplain.commands.worksheet_folder import refuse_worksheet_file  # slow to load

            refuse_worksheet_file(target)
        format = format or _BY_EXTENSION.get(target.suffix.lower() or ".txt")
        if format is None or (format == "csv" and format not in self._formats):
            known = [EXTENSIONS[name] for name in FORMATS]
            raise InputError(
                f"{target}: the extension names no format. Use {listing(known, last='or')}, or "
                "give --format."
            )
        write_whole(target, self._pieces(format, self._view(view)))

    def _save_in(self, folder: Path, format: str | None, view: View) -> None:
        raise InputError(f"Cannot write {folder}: it names a folder, and this is one file.")

    def _refuse_input(self, target: Path) -> None:
        if not os.path.isfile(target):
            return
        paths = (path for path in self._inputs if isinstance(path, str | os.PathLike))
        inputs = [os.stat(path) for path in paths if os.path.exists(path)]
        with suppress(OSError):
            inputs.append(os.fstat(0))  # a file may have come in on standard input
        if any(os.path.samestat(target.stat(), each) for each in inputs):
            raise InputError(
                f"{target} is an input of this command, so it will not be overwritten."
            )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """How a notebook shows it."""
        return {"text/html": "".join(self._pieces("html", self._view({"fragment": True})))}
