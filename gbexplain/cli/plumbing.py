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
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gbexplain.commands.report import Report
from gbexplain.problem import InputError, View
from gbexplain.problem.options import OPTIONS, Option, Options, parse_options, switch, texts
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import spell

BAD_INPUT, INTERRUPTED = 2, 130
_PANELS = {"Model": "Settings", "Data": "Reading the table", "View": "Output"}
OUTPUT = _PANELS["View"]


def say(text: str) -> None:
    """A line on standard error."""
    print(spell(visible(text), sys.stderr.encoding or "utf-8"), file=sys.stderr)


class GroupedHelp(TyperCommand):
    """Plain help, in sections. Typer's own panels cut off a flag that has several names."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer would put braces round each argument, and repeat the dots after ANSWERS..."""
        arguments = [each for each in self.get_params(ctx) if each.param_type_name == "argument"]
        names = [(each.metavar or str(each.name).upper(), each.required) for each in arguments]
        return ["[OPTIONS]", *(name if required else f"[{name}]" for name, required in names)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = ("Arguments", "Options", *_PANELS.values())
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and parameter.param_type_name == "argument":
                sections["Arguments"].append((parameter.metavar or "", record[1]))
            elif record:
                sections[getattr(parameter, "rich_help_panel", None) or "Options"].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=24)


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
    details = {"help": option.help, "rich_help_panel": _PANELS[option.group]}
    if option.parse is switch:
        flag = "--header/--no-header" if option.name == "header" else option.flags[0]
        return _parameter(f"shared_{option.name}", bool, flag, **details)
    # Values stay text here, so that flags, files and Python share one parser and its messages.
    kind = list[str] if option.parse is texts else str
    return _parameter(
        f"shared_{option.name}", kind, *option.flags, metavar=option.metavar, **details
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
        extra += [
            _parameter(
                "format",
                str,
                "--format",
                metavar="NAME",
                help=f"{formats}.",
                rich_help_panel=OUTPUT,
            ),
            _parameter(
                "output",
                str,
                "--output",
                "-o",
                metavar="FILE",
                help="Write to a file. Its extension picks the format.",
                rich_help_panel=OUTPUT,
            ),
        ]
        if "json" in formats:
            extra.append(
                _parameter(
                    "json",
                    bool,
                    "--json",
                    help="The same as --format json.",
                    rich_help_panel=OUTPUT,
                )
            )
        if "View" in groups:
            extra.append(
                _parameter(
                    "step",
                    bool,
                    "--step",
                    help="Wait for Enter between steps.",
                    rich_help_panel=OUTPUT,
                )
            )

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        def wrapper(**values: Any) -> None:
            given = {parameter.name: values.pop(parameter.name) for parameter in extra}
            progress = ProgressBar()
            with _guarded(progress):
                raw = {
                    name.removeprefix("shared_"): value
                    for name, value in given.items()
                    if name.startswith("shared_")
                }
                if given.get("json") and given["format"] not in (None, "json"):
                    raise InputError(
                        f"--json and --format {given['format']} ask for different things."
                    )
                format = "json" if given.get("json") else given.get("format")
                function(
                    Call(
                        parse_options(raw),
                        format,
                        given.get("output"),
                        bool(given.get("step")),
                        progress,
                    ),
                    **values,
                )

        own = list(inspect.signature(function).parameters.values())[1:]
        wrapper.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
        wrapper.__annotations__ = {
            parameter.name: parameter.annotation for parameter in [*own, *extra]
        }
        wrapper.__name__, wrapper.__doc__ = function.__name__, function.__doc__
        return wrapper

    return decorate
