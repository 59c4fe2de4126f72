"""`run`: the worked example, or the whole trace as JSON."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gbexplain.commands.report import Report, notify, with_notes
from gbexplain.commands.start import Run, notify_of_misfit, read_data, start_from
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.stored_checks import as_replay
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View
from gbexplain.problem.options import Options
from gbexplain.trace.run import Progress

if TYPE_CHECKING:
    from gbexplain.commands.model import ModelReport


class RunReport(Report):
    def __init__(self, run: Run):
        self.run, self.trace = run, run.trace
        replay = as_replay(run.trace)
        notes = replay.saved.notes if replay else ()
        super().__init__(
            lambda view, pictures: with_notes(explain_run(Page(run.trace, view, pictures)), notes),
            {"json": self._json},
            run.options,
            run.inputs,
        )

    def _json(self, view: View) -> Iterable[str]:
        from gbexplain.trace.as_json import TraceJson

        written = TraceJson(self.trace, view, self._notes())
        notify(written.notices)
        notify_of_misfit(self.trace)
        return written

    def _notes(self) -> list[str]:
        if not as_replay(self.trace):
            return []
        from gbexplain.narrate.models.saved import early_stopping

        model = self.trace.model
        return [note for note in dict.fromkeys([*model.notes, early_stopping(model)]) if note]


def report_on(
    data: Any, options: Options, progress: Progress | None = None
) -> "RunReport | ModelReport":
    """A worked example where there is a trace, and otherwise what a saved model stores."""
    source, model = (None, None) if data is None else read_data(data, options)
    if source and model is None:
        return RunReport(start_from(source, options, None, progress))

    # The rest is for saved models, whose code is slow to load.
    from gbexplain.commands.model import ModelReport
    from gbexplain.commands.subject import open_subject, without_run
    from gbexplain.libraries.replay import CannotReplay

    if source is None:
        return ModelReport(open_subject(None, options))
    try:
        return RunReport(start_from(source, options, model, progress))
    except CannotReplay as refusal:
        return ModelReport(without_run(refusal, source, options))
