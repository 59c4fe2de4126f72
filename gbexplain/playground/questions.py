"""What a visitor can ask of a run or a model. Each answer is a command's own report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gbexplain.commands.report import Report
from gbexplain.commands.subject import Asked
from gbexplain.playground.opening import Opened
from gbexplain.playground.state import ROW, State
from gbexplain.problem import View
from gbexplain.problem.numbers import written
from gbexplain.trace.run import Progress

_SUGGESTED = 200  # categories of one feature


@dataclass
class Question:
    command: str  # that gives the same report
    report: Callable[[], Report]
    view: View


@dataclass
class RowField:
    name: str
    value: str
    categories: list[str]


def iteration_of(state: State, opened: Opened) -> int:
    """The one on the page. Where the run has since been cut shorter, its last."""
    last = opened.run.trace.settings.iterations if opened.run else opened.subject.model.n_iterations
    typed = state.get("iteration") or ""
    return max(1, min(int(typed), last)) if typed.isdecimal() and len(typed) < 9 else 1


def row_fields(state: State, opened: Opened) -> list[RowField]:
    """Until a value is typed, the row is the table's first."""
    typed = state.under(ROW)
    if not typed and opened.run:
        cells = {column.name: column.cell(0) for column in opened.run.trace.data.inputs}
        typed = {name: written(x) if isinstance(x, float) else x or "" for name, x in cells.items()}
    return [
        RowField(column.name, typed.get(column.name, ""), list(column.levels or ())[:_SUGGESTED])
        for column in opened.subject.model.inputs
    ]


def asked_of(state: State, opened: Opened) -> Asked:
    if state.get("tab") != "row":
        return Asked()
    pairs = [f"{x.name}={x.value}" for x in row_fields(state, opened) if x.value.strip()]
    return Asked([",".join(pairs)] if pairs else [])


def questions(state: State, opened: Opened, progress: Progress) -> dict[str, Question]:
    """Those whose answers are on the page, by their commands' names."""
    view = View.of(opened.flags)
    asked = asked_of(state, opened)
    row = [word for typed in asked.typed for word in ("--row", typed)]
    found: dict[str, Question] = {}
    if state.get("tab") == "practice":
        return found
    if row:
        found |= _of_a_row(state, opened, asked, progress)
    elif state.get("tab") != "row":
        iteration = iteration_of(state, opened)
        show = ["--show", str(iteration)] if iteration > 1 else []
        shown = replace(view, show=(iteration,)) if show else view
        found["run"] = Question(opened.command("run", *show), lambda: opened.report, shown)
    if got := state.get("got"):
        from gbexplain.commands.why import why

        key = state.get("key") or None
        command = opened.command("why", *row, f"--got={got}", *(["--key", key] if key else []))
        found["why"] = Question(command, lambda: why(opened.start, got, key, progress, asked), view)
    return found


def _of_a_row(
    state: State, opened: Opened, asked: Asked, progress: Progress
) -> dict[str, Question]:
    from gbexplain.commands.predict import predict
    from gbexplain.commands.shap import shap
    from gbexplain.commands.whatif import whatif

    subject = opened.subject
    view = View.of(opened.flags)
    row = "--row", asked.typed[0]
    goal = state.get("goal") or None
    return {
        "predict": Question(
            opened.command("predict", *row), lambda: predict(subject, asked, progress), view
        ),
        "shap": Question(
            opened.command("shap", *row), lambda: shap(subject, asked, progress=progress), view
        ),
        "whatif": Question(
            opened.command("whatif", *row, *([f"--goal={goal}"] if goal else [])),
            lambda: whatif(subject, asked, goal=goal, progress=progress),
            view,
        ),
    }
