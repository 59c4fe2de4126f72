"""`run`: the worked example, or the whole trace as JSON."""

from collections.abc import Iterable
from typing import Any

from gbexplain.commands.given_model import read_data
from gbexplain.commands.model import ModelReport
from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import Run, notify_of_misfit, start_from
from gbexplain.commands.subject import open_subject, with_notes, without_run
from gbexplain.libraries.replay import CannotReplay, Replay
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View
from gbexplain.problem.options import Options
from gbexplain.trace.run import Progress


class RunReport(Report):
    def __init__(self, run: Run):
        self.run, self.trace = run, run.trace
        notes = run.trace.saved.notes if isinstance(run.trace, Replay) else ()
        super().__init__(
            lambda view, pictures: with_notes(explain_run(Page(run.trace, view, pictures)), notes),
            {"json": self._json},
            run.options,
            run.inputs,
        )

    def _json(self, view: View) -> Iterable[str]:
        from gbexplain.trace.as_json import TraceJson

        written = TraceJson(self.trace, view)
        notify(written.notices)
        notify_of_misfit(self.trace)
        return written


def report_on(
    data: Any, options: Options, progress: Progress | None = None
) -> "RunReport | ModelReport":
    """A worked example where there is a trace, and otherwise what a saved model stores."""
    if data is not None:
        source, model = read_data(data, options)
        try:
            return RunReport(start_from(source, options, model, progress))
        except CannotReplay as refusal:
            return ModelReport(without_run(refusal, source, options))
    return ModelReport(open_subject(None, options))
