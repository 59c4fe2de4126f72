"""`why`: a search for what gives a number."""

from typing import Any

from gbexplain.grading import why as searching
from gbexplain.grading.judging import readings
from gbexplain.libraries import replay
from gbexplain.loading import prepare
from gbexplain.narrate import feedback
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.reports import Report, notify
from gbexplain.trace.as_json import envelope
from gbexplain.trace.run import Progress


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
        {
            "key": m.key,
            "slip": m.slip and m.slip.code,
            "value": m.value,
            "expected": m.right,
            "settings": m.changes,
            "explanation": feedback.match_sentence(page, got, m),
        }
        for m in matches
    ]
    return Report(
        lambda view, _: feedback.explain_matches(Page(trace, view), got, search, matches),
        {"json": lambda _: envelope("why", {"got": numbers[0].value, "matches": listed})},
        options,
        [*source.files, options.get("model")],
    )
