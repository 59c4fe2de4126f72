"""`why`: a search for what gives a number."""

from dataclasses import dataclass
from typing import Any

from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import prepare
from gbexplain.grading import why as searching
from gbexplain.grading.number_check import readings
from gbexplain.libraries import replay
from gbexplain.narrate.marking import feedback
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress


@dataclass
class MatchJson:
    key: str
    slip: str | None
    value: float
    expected: float | None
    settings: dict[str, Any]
    explanation: str


@dataclass
class WhyJson(Shape):
    got: float
    matches: list[MatchJson]


def why(
    data: Any, options: Options, got: str, key: str | None, progress: Progress | None = None
) -> Report:
    numbers = readings(got)
    if not numbers:
        raise InputError(f"--got must be a number such as 981.17 or -58/3, not {quoted(got)}.")
    options = {name: value for name, value in options.items() if name != "fractions"}
    source = read_source(data, options)
    trace = prepare(source, options).grow(progress=progress)
    notify(trace.problem.notices)
    reach = {} if key else {"iterations": min(trace.settings.iterations, searching.DEEP_ITERATIONS)}
    rerun = (
        None
        if isinstance(trace, replay.Replay)
        else lambda changes: prepare(source, options | reach | changes)
    )
    search = searching.Search(trace, numbers, key, rerun)
    matches = search.matches()
    page = Page(trace, View.of(options))
    listed = [
        MatchJson(
            m.key,
            m.slip.code if m.slip else None,
            m.value,
            m.right,
            m.changes,
            feedback.match_sentence(page, got, m),
        )
        for m in matches
    ]
    return Report(
        lambda view, _: feedback.explain_matches(Page(trace, view), got, search, matches),
        {"json": lambda _: envelope("why", WhyJson(numbers[0].value, listed))},
        options,
        [*source.files, options.get("model")],
    )
