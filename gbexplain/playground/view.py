"""Everything that the page shows for a state. Users' text is escaped in every field named html."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gbexplain.document import Block, Heading, Paragraph
from gbexplain.playground import pictures
from gbexplain.playground.changes import what_changed
from gbexplain.playground.controls import Control, Controls
from gbexplain.playground.lesson import section, sections, with_force_buttons
from gbexplain.playground.links import link_to
from gbexplain.playground.opening import Opened, open_state, source_of
from gbexplain.playground.questions import Question, RowField, iteration_of, questions, row_fields
from gbexplain.playground.sheet import Sheet, cell_named, sheet_of
from gbexplain.playground.state import State
from gbexplain.problem import InputError
from gbexplain.problem.options import OPTIONS
from gbexplain.readers.table import Source
from gbexplain.trace.run import Progress

_HEADINGS = {
    "predict": "Its path",
    "shap": "What each feature added",
    "whatif": "What would change it",
}


@dataclass
class Fault:
    """Bad input, and where on the page its message belongs."""

    message: str
    control: str | None = None  # or "table"
    cell: tuple[int, int] | None = None


@dataclass
class Shown:
    link: str
    is_link_whole: bool
    sheet: Sheet | None
    forced: list[str]
    has_own_forces: bool  # the file forces splits, unless it is told not to
    controls: list[Control] = field(default_factory=list)
    fault: Fault | None = None  # with one, none of the rest is known
    title: str = ""
    notes: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)
    iteration: int = 1
    iterations: int = 1
    axes: pictures.Axes | None = None
    row: list[RowField] = field(default_factory=list)
    takes_answers: bool = False
    html: dict[str, str] = field(default_factory=dict)  # by the id of its place on the page


def view(state: State, before: State | None, progress: Progress) -> Shown:
    source = None
    sheet = None
    with suppress(InputError):  # opening the state gives the same message
        source = source_of(state)
    with suppress(InputError):
        sheet = sheet_of(state, source)
    link, is_link_whole = link_to(state, sheet)
    own_forces = list(source.options.get("force", ())) if source else []
    around = Shown(
        link=link,
        is_link_whole=is_link_whole,
        sheet=sheet,
        forced=state.every("force") or ([] if state.get("no_force") == "true" else own_forces),
        has_own_forces=bool(own_forces),
    )
    try:
        opened = open_state(state, progress)
        shown = replace(around, controls=Controls(state, source, opened).listed(), html={})
        _fill(shown, state, opened, progress)
    except InputError as error:
        fault = _placed(str(error), state, source, sheet)
        return replace(around, controls=Controls(state, source, None).listed(), fault=fault)
    if before and opened.run and state.get("tab") != "practice":
        with suppress(InputError):
            earlier = open_state(before, progress)
            if earlier.run and earlier is not opened:
                changes = what_changed(earlier.page, opened.page, shown.iteration)
                shown.html["changes"] = section(changes)
    return shown


def _placed(message: str, state: State, source: Source | None, sheet: Sheet | None) -> Fault:
    if source and sheet and (cell := cell_named(message, source.table, sheet)):
        return Fault(message, "table", cell)
    given = {OPTIONS[x].flags[0]: x for x in state.option_names if x in OPTIONS}
    named = [given[flag] for flag in re.findall(r"--[a-z0-9-]+", message) if flag in given]
    if named:
        return Fault(message, named[0])
    data = state.get("data")
    return Fault(message, "table" if data and message.startswith(data) else None)


def _fill(shown: Shown, state: State, opened: Opened, progress: Progress) -> None:
    shown.notes = opened.notes
    shown.iteration = iteration_of(state, opened)
    shown.iterations = opened.n_iterations
    if state.get("tab") == "practice":  # with no picture, which would give answers away
        _fill_practice(shown, state, opened, progress)
        return
    asked = questions(state, opened, progress)
    shown.commands = {name: question.command for name, question in asked.items()}
    if state.get("tab") == "row":
        shown.title = "Predict a row"
        shown.row = row_fields(state, opened)
        shown.html["lesson"] = "".join(map(section, _about_a_row(asked)))
    else:
        _fill_steps(shown, opened)
    if "why" in asked:
        shown.html["why"] = section(_answer(asked["why"], "Your number"))
    if opened.run:
        page = opened.page
        shown.axes = pictures.axes_for(page, state)
        shown.html["picture"] = section(pictures.the_model(page, shown.axes, shown.iteration))
        shown.html["loss"] = section(pictures.the_loss(page, shown.iteration))


def _fill_steps(shown: Shown, opened: Opened) -> None:
    document = opened.report._document(replace(opened.view, show=(shown.iteration,)), True)
    blocks = document.blocks
    if opened.run:
        blocks = (with_force_buttons(opened.page, block) for block in blocks)
    is_example = bool(opened.run and opened.run.trace.problem.origin.is_example)
    shown.title = document.title
    shown.html["lesson"] = sections(blocks, folds_data=is_example)


def _about_a_row(asked: dict[str, Question]) -> Iterator[list[Block]]:
    """A row that cannot be read gets the same message from each command, which is shown once."""
    answers: list[list[Block]] = []
    for name, heading in _HEADINGS.items():
        if name in asked:
            answer = _answer(asked[name], heading)
            if answer[1:] not in answers:
                yield answer
            answers.append(answer[1:])


def _answer(question: Question, heading: str) -> list[Block]:
    """One question that is refused leaves the others standing."""
    try:
        document = question.report()._document(replace(question.view, fragment=True), True)
        blocks = [replace(x, level=2) if isinstance(x, Heading) else x for x in document.blocks]
    except InputError as error:
        blocks = [Paragraph(str(error), "warning")]
    return [Heading(heading), *blocks]


def _fill_practice(shown: Shown, state: State, opened: Opened, progress: Progress) -> None:
    from gbexplain.playground.practice import practice  # the marker is slow to load

    iteration = shown.iteration if shown.iteration > 1 else None
    which = ["--iteration", str(iteration)] if iteration else []
    try:
        so_far = practice(opened, iteration, state.every("typed"), progress)
    except InputError as error:
        shown.title = "Practice"
        shown.html["lesson"] = section([Paragraph(str(error), "warning")])
        return
    shown.title = so_far.dialogue.teacher.title
    shown.commands = {"practice": opened.command("practice", *which, takes_view=False)}
    shown.takes_answers = not so_far.dialogue.is_over
    shown.html["lesson"] = "".join(so_far.html)
