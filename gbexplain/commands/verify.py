"""`verify`: a run, held against the real library."""

from typing import Any

from gbexplain.api import start
from gbexplain.libraries import replay
from gbexplain.libraries import verify as verifying
from gbexplain.narrate import libraries
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.options import Options, flag
from gbexplain.reports import Report
from gbexplain.trace.as_json import envelope
from gbexplain.trace.run import Progress


def verify(data: Any, options: Options, progress: Progress | None = None) -> tuple[Report, bool]:
    """The report, and whether the library agrees."""
    run = start(data, options)
    if isinstance(run.trace, replay.Replay):
        raise InputError(
            f"verify trains the library itself. To check a saved model, use run {flag('model')}."
        )
    verdict = verifying.verify(run.trace.problem, progress)
    fields = {
        "agrees": not verdict.differences,
        "library": verdict.library,
        "library_version": verdict.library_version,
        "differences": verdict.differences,
        "explained": [finding for finding in verdict.findings if finding.kind != "difference"],
        "departures": verdict.departures,
        "checked": verdict.checked,
    }
    subject = Page(run.trace, View()).subject()
    report = Report(
        lambda view, _: libraries.explain_verdict(verdict, subject, view),
        {"json": lambda _: envelope("verify", fields)},
        options,
        run._inputs,
    )
    return report, not verdict.differences
