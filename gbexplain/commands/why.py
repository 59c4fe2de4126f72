"""`why`: a search for what gives a number."""

from dataclasses import dataclass
from typing import Any

from gbexplain.commands.derive import derive
from gbexplain.commands.report import Report
from gbexplain.commands.start import Run, prepare
from gbexplain.grading.typed_answers import readings
from gbexplain.grading.why import DEEP_ITERATIONS, Search
from gbexplain.narrate.marking.why import explain_matches, match_sentence
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options
from gbexplain.trace import Trace
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress


@dataclass
class MatchJson:
    key: str
    slip: str | None
    slips: list[str]  # both, where two were made at once
    value: float
    expected: float | None
    settings: dict[str, Any]
    explanation: str


@dataclass
class WhyJson(Shape):
    got: float
    matches: list[MatchJson]


def why(run: Run, got: str | None, key: str | None, progress: Progress | None = None) -> Report:
    if got is None:
        if key is None:
            raise InputError("Give the number that you got with --got, or a --key to work out.")
        return derive(run, key, progress=progress)
    numbers = readings(got)
    if not numbers:
        raise InputError(f"--got must be a number such as 981.17 or -58/3, not {quoted(got)}.")
    options = run.options | {"fractions": False}
    trace = prepare(run.source, options) if run.trace.settings.fractions else run.trace
    trace.grow(progress=progress)
    reach = {} if key else {"iterations": min(trace.settings.iterations, DEEP_ITERATIONS)}

    def rerun(changes: Options) -> Trace:
        return prepare(run.source, options | reach | changes)

    page = Page(trace, View.of(options))
    search = Search(trace, numbers, key, None if page.steps.has_saved_model else rerun)
    matches = search.matches()
    listed = [
        MatchJson(
            match.key,
            match.slip.code if match.slip else None,
            [part.code for part in match.slip.parts] if match.slip else [],
            match.value,
            float(match.step.value) if match.step and not match.changes else None,
            match.changes,
            match_sentence(page, got, search, match),
        )
        for match in matches
    ]
    return Report(
        lambda view, _: explain_matches(Page(trace, view), got, search, matches),
        {"json": lambda _: envelope("why", WhyJson(numbers[0].value, listed))},
        run.options,
        run.inputs,
    )
