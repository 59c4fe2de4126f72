"""What every command shares: its options, its output, its progress bar and its errors."""

import inspect
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

import typer

from gbexplain.cli.help import SECTIONS, show_all
from gbexplain.commands.report import Report
from gbexplain.problem import InputError, View
from gbexplain.problem.options import (
    NEGATABLE,
    OPTIONS,
    Option,
    Options,
    parse_options,
    switch,
    texts,
)
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import spell

BAD_INPUT, INTERRUPTED = 2, 130
OUTPUT = SECTIONS["View"]


def say(text: str) -> None:
    """A line on standard error."""
    print(spell(visible(text), sys.stderr.encoding or "utf-8"), file=sys.stderr)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Note: {record.getMessage()}")


class ProgressBar:
    """Appears on a terminal's standard error once the work has taken a second."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._timer = threading.Timer(1, self._appear)
        if sys.stderr.isatty():
            self._timer.start()

    def _appear(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        columns = "Working", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task("", total=None)
        bar.start()
        self._bar = bar

    def __call__(self, done: int, total: int) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=min(done, total - 0.01), total=total)

    def close(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._bar:
            self._bar.stop()
        self._bar = None


@dataclass
class Call:
    """One use of a command: the shared options, and where its result goes."""

    options: Options
    format: str | None
    output: str | None
    step: bool
    progress: ProgressBar

    def deliver(self, report: Report) -> None:
        if self.output and self.output != "-":
            report.save(self.output, self.format)
            return
        if sys.stdout.isatty() or self.step or not _is_file(sys.stdout):
            self.progress.close()
        if self.format not in (None, "text") and hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        report._print(
            (self.format or "text").lower(),
            View.of(self.options),
            self._pause if self.step else None,
        )

    def _pause(self) -> None:
        if self.step:
            print("[Enter] ", end="", file=sys.stderr, flush=True)
            self.step = bool(sys.stdin.readline())  # at the end of input, run on
            print(
                "\x1b[A\x1b[2K" if sys.stderr.isatty() and sys.stdin.isatty() else "\n",
                end="",
                file=sys.stderr,
                flush=True,
            )


def _is_file(stream: Any) -> bool:
    """Whether output goes to a file, and not to a pager that the bar would draw over."""
    with suppress(OSError, ValueError):
        return bool(stream.seekable())
    return False


def _stop(number: int, _frame: Any) -> None:
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


@contextmanager
def _signals_raising() -> Iterator[None]:
    """A signal that would end the process raises instead, so that half-written files are removed.

    One that is ignored, as under nohup, stays so.
    """
    stopping = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    fatal = [each for each in stopping if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, _stop)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def _guarded(progress: ProgressBar) -> Iterator[None]:
    logger, notices = logging.getLogger("gbexplain"), _Notices()
    logger.addHandler(notices)
    try:
        try:
            with _signals_raising():
                yield
        finally:
            progress.close()
            logger.removeHandler(notices)
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        say("Interrupted.")
        raise typer.Exit(INTERRUPTED) from None


def _parameter(name: str, kind: Any, *flags: str, **details: Any) -> inspect.Parameter:
    declared = Annotated[kind | None, typer.Option(*flags, show_default=False, **details)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=declared
    )


@cache
def _shared(option: Option) -> inspect.Parameter:
    details = {"help": option.help, "rich_help_panel": SECTIONS[option.group]}
    if option.parse is switch:
        flag = option.flags[0] + (f"/--no-{option.name}" if option.name in NEGATABLE else "")
        return _parameter(f"shared_{option.name}", bool, flag, **details)
    # Values stay text here, so that flags, files and Python share one parser and its messages.
    kind = list[str] if option.parse is texts else str
    return _parameter(
        f"shared_{option.name}", kind, *option.flags, metavar=option.metavar, **details
    )


def _delivery(formats: str, can_pause: bool) -> Iterator[inspect.Parameter]:
    """The options that say where a result goes, and in what form."""
    option = partial(_parameter, rich_help_panel=OUTPUT)
    yield option("format", str, "--format", metavar="NAME", help=f"{formats}.")
    to_a_file = "Write to a file. Its extension picks the format."
    yield option("output", str, "--output", "-o", metavar="FILE", help=to_a_file)
    if "json" in formats:
        yield option("json", bool, "--json", help="The same as --format json.")
    if can_pause:
        yield option("step", bool, "--step", help="Wait for Enter between steps.")


def _call(given: dict[str, Any], progress: ProgressBar) -> Call:
    if given.get("json") and given["format"] not in (None, "json"):
        raise InputError(f"--json and --format {given['format']} ask for different things.")
    return Call(
        options=parse_options({name: given.get(f"shared_{name}") for name in OPTIONS}),
        format="json" if given.get("json") else given.get("format"),
        output=given.get("output"),
        step=bool(given.get("step")),
        progress=progress,
    )


def command(
    *groups: str, formats: str | None = "text, json, markdown, latex or html"
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of these groups. Its first parameter gets the `Call`."""
    extra = [
        _shared(option)
        for option in OPTIONS.values()
        if option.group in groups or option.name in groups
    ]
    if formats:
        extra += _delivery(formats, can_pause="View" in groups)
    everything = "Show every option, under each of its names."
    extra.append(
        _parameter(
            "help_all", bool, "--help-all", help=everything, callback=show_all, is_eager=True
        )
    )

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        def wrapper(**values: Any) -> None:
            given = {parameter.name: values.pop(parameter.name) for parameter in extra}
            progress = ProgressBar()
            with _guarded(progress):
                function(_call(given, progress), **values)

        own = list(inspect.signature(function).parameters.values())[1:]
        wrapper.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
        wrapper.__annotations__ = {
            parameter.name: parameter.annotation for parameter in [*own, *extra]
        }
        wrapper.__name__ = function.__name__
        wrapper.__doc__ = function.__doc__
        return wrapper

    return decorate
