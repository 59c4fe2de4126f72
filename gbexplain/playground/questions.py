"""What a visitor can ask of a run or a model. Each answer is a command's own report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gbexplain.commands.report import Report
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
    typed = state.get("iteration") or ""
    return (
        max(1, min(int(typed), opened.n_iterations)) if typed.isdecimal() and len(typed) < 9 else 1
    )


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


def typed_row(state: State, opened: Opened) -> list[str]:
    """As `--row` takes it, if a row is on the page."""
    if state.get("tab") != "row":
        return []
    pairs = [f"{x.name}={x.value}" for x in row_fields(state, opened) if x.value.strip()]
    return [",".join(pairs)] if pairs else []


def questions(state: State, opened: Opened, progress: Progress) -> dict[str, Question]:
    """Those whose answers are on the page, by their commands' names."""
    found: dict[str, Question] = {}
    rows = typed_row(state, opened)
    if rows:
        found |= _of_a_row(opened, rows[0], state.get("goal") or None, progress)
    elif state.get("tab") != "row":
        found["run"] = _of_the_steps(opened, iteration_of(state, opened))
    if got := state.get("got"):
        found["why"] = _of_a_number(opened, got, state.get("key") or None, rows, progress)
    return found


def _of_the_steps(opened: Opened, iteration: int) -> Question:
    view = View.of(opened.flags)
    if iteration == 1:
        return Question(opened.command("run"), lambda: opened.report, view)
    command = opened.command("run", "--show", str(iteration))
    return Question(command, lambda: opened.report, replace(view, show=(iteration,)))


def _of_a_number(
    opened: Opened, got: str, key: str | None, rows: list[str], progress: Progress
) -> Question:
    from gbexplain.commands.subject import Asked
    from gbexplain.commands.why import why

    words = [f"--got={got}", *(["--key", key] if key else []), *(["--row", *rows] if rows else [])]
    return Question(
        command=opened.command("why", *words),
        report=lambda: why(opened.start, got, key, progress, Asked(rows)),
        view=View.of(opened.flags),
    )


def _of_a_row(
    opened: Opened, row: str, goal: str | None, progress: Progress
) -> dict[str, Question]:
    from gbexplain.commands.predict import predict
    from gbexplain.commands.shap import shap
    from gbexplain.commands.subject import Asked
    from gbexplain.commands.whatif import whatif

    subject = opened.subject
    asked = Asked([row])
    reports: dict[str, Callable[[], Report]] = {
        "predict": lambda: predict(subject, asked, progress),
        "shap": lambda: shap(subject, asked, progress=progress),
        "whatif": lambda: whatif(subject, asked, goal=goal, progress=progress),
    }
    found = {}
    for verb, report in reports.items():
        towards = [f"--goal={goal}"] if goal and verb == "whatif" else []
        command = opened.command(verb, "--row", row, *towards)
        found[verb] = Question(command, report, View.of(opened.flags))
    return found
