"""`why`: a search for what gives a number."""

from dataclasses import dataclass, replace
from typing import Any

from gbexplain.commands.derive import derive
from gbexplain.commands.model_numbers import keys_for, model_page
from gbexplain.commands.report import Report
from gbexplain.commands.start import Run, prepare
from gbexplain.commands.subject import Asked, Subject
from gbexplain.grading.finder import ModelSearch
from gbexplain.grading.typed_answers import Written, readings
from gbexplain.grading.why import DEEP_ITERATIONS, Search
from gbexplain.narrate.marking.why import explain_matches, match_sentence
from gbexplain.narrate.run.stored_checks import as_replay
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options
from gbexplain.steps.model_keys import ModelKeys, is_beyond_a_run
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


def why(
    start: Run | Subject,
    got: str | None,
    key: str | None,
    progress: Progress | None = None,
    asked: Asked | None = None,
) -> Report:
    asked = asked or Asked()
    if got is None:
        if key is None:
            raise InputError("Give the number that you got with --got, or a --key to work out.")
        return derive(start, key, progress=progress, asked=asked)
    numbers = readings(got)
    if not numbers:
        raise InputError(f"--got must be a number such as 981.17 or -58/3, not {quoted(got)}.")
    if isinstance(start, Run):
        start.trace.grow(progress=progress)
        if start.trace.settings.fractions:
            options = start.options | {"fractions": False}
            start = replace(start, options=options, trace=prepare(start.source, options))
    subject, keys = keys_for(start, asked, key)
    search = _search(subject, keys, numbers, key)
    matches = search.matches()
    page = model_page(subject, asked, keys, View.of(subject.options))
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
        lambda view, _: explain_matches(
            model_page(subject, asked, keys, view), got, search, matches
        ),
        {"json": lambda _: envelope("why", WhyJson(numbers[0].value, listed))},
        subject.options,
        [asked.table, asked.background, *subject.inputs],
    )


def _search(
    subject: Subject, keys: ModelKeys, numbers: list[Written], key: str | None
) -> Search | ModelSearch:
    run = subject.run
    if run is None:
        return ModelSearch(keys, numbers, key)
    reach = {} if key else {"iterations": min(run.trace.settings.iterations, DEEP_ITERATIONS)}

    def rerun(changes: Options) -> Trace:
        return prepare(run.source, run.options | reach | changes)

    try:
        return Search(run.trace, numbers, key, None if as_replay(run.trace) else rerun, keys)
    except InputError:
        if not is_beyond_a_run(key or ""):
            raise
        return ModelSearch(keys, numbers, key)
