"""From the page's state to a run or a saved model, opened as the command line opens it."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from gbexplain.commands.report import Report
from gbexplain.commands.run import RunReport, report_on
from gbexplain.commands.start import Run
from gbexplain.methods import method_named
from gbexplain.methods.choosing import choose_method, why_not
from gbexplain.narrate.page import Page, command_line
from gbexplain.playground.state import State
from gbexplain.problem import InputError, View, limits
from gbexplain.problem.options import OPTIONS, READING, Options, as_flags
from gbexplain.readers import files, read_source
from gbexplain.readers.table import Source
from gbexplain.trace.run import Progress
from gbexplain.trees.model import Model

if TYPE_CHECKING:  # what reads saved models is slow to load, and the first page does without it
    from gbexplain.commands.subject import Subject

_KEPT = 3  # runs: the one on the page, the one that it is compared with, and the next

Pairs = tuple[tuple[str, object], ...]  # a dict, in a form that a cache can take


def too_large(name: str, what: str, is_model: bool = False) -> InputError:
    given = f"{'--model ' if is_model else ''}{shlex.quote(name)}"
    return InputError(
        f"{name} is too large for a browser, where the limit is {what}. The command line takes "
        f"it: gbexplain run {given} -o report.html"
    )


def check_file_size(name: str, size: int, is_model: bool = False) -> None:
    if size > limits.PLAYGROUND_BYTES:
        raise too_large(name, f"{limits.PLAYGROUND_BYTES // limits.MB} MB", is_model)


@lru_cache(_KEPT)
def _source(name: str, reading: Pairs, _contents: Pairs) -> Source:
    return read_source(name, dict(reading))


def source_of(state: State) -> Source | None:
    """The table. A fault in a setting that has no part in reading it does not hide it."""
    name = state.get("data")
    if not name:
        return None
    reading = tuple((x, state.option(x)[x]) for x in state.option_names if x in READING)
    source = _source(name, reading, tuple(state.files().items()))
    table = source.table
    if len(table.lines) > limits.PLAYGROUND_ROWS:
        raise too_large(name, f"{limits.PLAYGROUND_ROWS:,} rows")
    if len(table.lines) * len(table.names) > limits.PLAYGROUND_CELLS:
        raise too_large(name, f"{limits.PLAYGROUND_CELLS:,} cells")
    return source


def why_unused(name: str, value: object, flags: Options, from_file: Options) -> str | None:
    """Why the method that these flags choose has no use for a setting, if it has none."""
    method, like = choose_method(flags, from_file)
    loss = (from_file | flags).get("loss")
    if loss and why_not(method, "loss", loss, {"like": like}):
        loss = None
    if "gradients" in from_file | flags and method.has("gradients"):
        loss = "given"
    return why_not(method, name, value, {"like": like, "loss": loss})


def in_use(options: Options, from_file: Options) -> Options:
    """The page remembers a setting of another method, for when that method is chosen again."""
    flags = dict(options)
    method = flags.get("algo")
    if method and flags.get("like") not in method_named(method).presets:
        flags.pop("like", None)
    if "model" in flags:
        return flags
    if why_unused("loss", flags.get("loss"), flags, from_file):
        del flags["loss"]
    return {x: value for x, value in flags.items() if not why_unused(x, None, flags, from_file)}


def is_open_beside(model: Model, name: str) -> bool:
    """Whether a saved model leaves this setting to the user."""
    from gbexplain.commands.given_model import check_beside_model

    try:
        check_beside_model({name: ""}, model)
    except InputError:
        return False
    return True


@dataclass
class Opened:
    """What `gbexplain run` gives for the state."""

    data: str | None
    flags: Options  # those of the state that the method has a use for
    report: Report
    start: "Run | Subject"
    notes: list[str]  # what the command line would print on standard error

    @property
    def run(self) -> Run | None:
        return self.start if isinstance(self.start, Run) else None

    @cached_property
    def subject(self) -> "Subject":
        from gbexplain.commands.subject import of_run

        return of_run(self.start) if isinstance(self.start, Run) else self.start

    @property
    def n_iterations(self) -> int:
        return self.run.trace.settings.iterations if self.run else self.subject.model.n_iterations

    @property
    def view(self) -> View:
        """A fragment has no derivations inside it. They are worked out when they are clicked."""
        return replace(View.of(self.flags), fragment=True)

    @cached_property
    def page(self) -> Page:
        assert self.run is not None
        return Page(self.run.trace, self.view, pictures=True)

    def command(self, verb: str, *more: str, takes_view: bool = True) -> str:
        """A command that does not take every option of the view takes those for its figures."""
        of_the_view = {
            name: value
            for name, value in self.flags.items()
            if OPTIONS[name].group == "View" and (takes_view or name in ("digits", "fractions"))
        }
        words = [*as_flags(of_the_view), *map(shlex.quote, more)]
        return command_line(verb, self.data, self.flags, *words)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.said.append(record.getMessage())


@contextmanager
def notes_kept() -> Iterator[list[str]]:
    notes = _Notes()
    logger = logging.getLogger("gbexplain")
    logger.addHandler(notes)
    try:
        yield notes.said
    finally:
        logger.removeHandler(notes)


_latest: dict[tuple[object, ...], Opened] = {}


def open_state(state: State, progress: Progress | None = None) -> Opened:
    contents = state.files()
    with files.only(contents):
        options = state.options()
        for name, content in contents.items():
            check_file_size(name, len(content), is_model=name == options.get("model"))
        source = source_of(state)
        flags = in_use(options, source.options if source else {})
        key = (state.get("data"), *flags.items(), *contents.items())
        opened = _latest.pop(key, None) or _open(state.get("data") or None, flags, progress)
    _latest[key] = opened
    if len(_latest) > _KEPT:
        del _latest[next(iter(_latest))]
    return opened


def _open(data: str | None, flags: Options, progress: Progress | None) -> Opened:
    with notes_kept() as notes:
        report = report_on(data, flags, progress)
        if not isinstance(report, RunReport):
            return Opened(data, flags, report, report.subject, notes)
        report.trace.grow(progress=progress)
        return Opened(data, flags, report, report.run, notes)
