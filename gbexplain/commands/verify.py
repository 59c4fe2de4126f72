"""`verify`: a run, held against the real library."""

from dataclasses import dataclass
from typing import Any

from gbexplain.commands.report import Report
from gbexplain.commands.start import start
from gbexplain.libraries import replay
from gbexplain.libraries import verify as verifying
from gbexplain.libraries.agreement import Finding
from gbexplain.narrate.models import libraries
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.options import Options, flag
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress


@dataclass
class VerifyJson(Shape):
    agrees: bool
    library: str
    library_version: str
    differences: list[Finding]
    explained: list[Finding]
    departures: list[str]
    checked: dict[str, int]


def verify(data: Any, options: Options, progress: Progress | None = None) -> tuple[Report, bool]:
    """The report, and whether the library agrees."""
    run = start(data, options, progress)
    if isinstance(run.trace, replay.Replay):
        raise InputError(
            f"verify trains the library itself. To check a saved model, use run {flag('model')}."
        )
    verdict = verifying.verify(run.trace.problem, progress)
    fields = VerifyJson(
        not verdict.differences,
        verdict.library,
        verdict.library_version,
        verdict.differences,
        [finding for finding in verdict.findings if finding.kind != "difference"],
        verdict.departures,
        verdict.checked,
    )
    subject = Page(run.trace, View()).subject()
    report = Report(
        lambda view, _: libraries.explain_verdict(verdict, subject, view),
        {"json": lambda _: envelope("verify", fields)},
        options,
        run.inputs,
    )
    return report, not verdict.differences
