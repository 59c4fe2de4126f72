"""`run`: the worked example, or the whole trace as JSON."""

from collections.abc import Iterable

from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import Run
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View


class RunReport(Report):
    def __init__(self, run: Run):
        self.trace = run.trace
        super().__init__(
            lambda view, pictures: explain_run(Page(run.trace, view, pictures)),
            {"json": self._json},
            run.options,
            run.inputs,
        )

    def _json(self, view: View) -> Iterable[str]:
        from gbexplain.trace.as_json import TraceJson

        written = TraceJson(self.trace, view)
        notify(written.notices)
        return written
