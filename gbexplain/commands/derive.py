"""`derive`: where one number comes from."""

from collections.abc import Iterator
from dataclasses import dataclass

from gbexplain.commands.model_numbers import keys_for, model_page
from gbexplain.commands.report import Report, notify
from gbexplain.commands.run import RunReport, report_on
from gbexplain.commands.start import Run, notify_of_misfit
from gbexplain.commands.subject import Asked, Subject, warnings_of
from gbexplain.document import Document
from gbexplain.narrate.page import EVERYTHING, AnyPage, Page
from gbexplain.narrate.run.derive import explain_choice, explain_derivation
from gbexplain.problem import InputError, View
from gbexplain.problem.options import Options
from gbexplain.steps.derivation import Derivation, Derived
from gbexplain.steps.keys import Keys
from gbexplain.steps.model_keys import is_beyond_a_run
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Given, Step
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.nodes import Node
from gbexplain.trace.run import Progress

_RANKED = 24


@dataclass
class DeriveJson(Shape):
    key: str
    value: float | str | list[float] | None
    complete: bool
    steps: dict[str, Derived]


def run_or_model(data: str | None, options: Options, progress: Progress | None) -> Run | Subject:
    """A run whose trees are grown as they are needed, or else a saved model that gives none."""
    report = report_on(data, options, progress)
    if isinstance(report, RunReport):
        notify_of_misfit(report.trace)
        return report.run
    notify(warnings_of(report.subject))
    return report.subject


def derive(
    start: Run | Subject,
    typed: str,
    levels: int | None = None,
    progress: Progress | None = None,
    asked: Asked | None = None,
) -> Report:
    """A run is asked first. What it does not know may be a number of its finished model."""
    if not isinstance(start, Run):
        return _of_model(start, asked or Asked(), typed, levels)
    try:
        return _of_run(start, typed, levels, progress)
    except InputError:
        if not is_beyond_a_run(typed):
            raise
        return _of_model(start, asked or Asked(), typed, levels)


def find_number(
    start: Run | Subject, key: str, asked: Asked, view: View
) -> tuple[AnyPage, Step | Given]:
    """The number behind a key on a page, and the page on which to work it out."""
    if isinstance(start, Run):
        page = Page(start.trace, view)
        try:
            return page, Keys(page.steps).number(key)
        except InputError:
            if not is_beyond_a_run(key):
                raise
    subject, keys = keys_for(start, asked, key)
    return model_page(subject, asked, keys, view), keys.find(key)


def _depth(levels: int | None, view: View) -> int:
    return levels if levels is not None else EVERYTHING if view.all else 2


def _of_model(start: Run | Subject, asked: Asked, typed: str, levels: int | None) -> Report:
    subject, keys = keys_for(start, asked, typed)
    number = keys.find(typed)

    def document(view: View, _: bool) -> Document:
        page = model_page(subject, asked, keys, view)
        return explain_derivation(page, [number], number.key, _depth(levels, view))

    def as_json(_: View) -> Iterator[str]:
        derivation = Derivation(subject.run.trace.data if subject.run else None)
        own = derivation.steps[derivation.add(number)]
        derivation.finish()
        return envelope(
            "derive", DeriveJson(number.key, own.value, derivation.complete, derivation.steps)
        )

    return Report(
        document,
        {"json": as_json},
        subject.options,
        [asked.table, asked.background, *subject.inputs],
    )


def _of_run(run: Run, typed: str, levels: int | None, progress: Progress | None) -> Report:
    steps = Steps(run.trace)
    keys, node = Keys(steps), None
    wanted: list[Step | Given]
    if given := keys.given(typed):
        key, wanted = given.key, [given]
    else:
        at = keys.parse(typed)
        run.trace.grow(run.trace.settings.iterations if at.name else at.iteration, progress)
        key = keys.text(at)
        if at.field == "split":
            keys.step(at._replace(field="n"))
            node, wanted = steps.node(at.iteration, at.tree, at.path or ""), []
        else:
            wanted = [keys.step(cell) for cell in keys.cells(at)]

    def document(view: View, _: bool) -> Document:
        page = Page(run.trace, view, steps=steps)
        if node:
            return explain_choice(page, node, key)
        return explain_derivation(page, wanted, key, _depth(levels, view))

    def as_json(_: View) -> Iterator[str]:
        derivation = Derivation(steps.data)
        names = [derivation.add(quantity) for quantity in wanted]
        own = _choice(steps, node, derivation) if node else None
        derivation.finish()
        if own is None and len(names) > 1:
            own = Derived([quantity.value for quantity in wanted], ["List", *names])
        own = own or derivation.steps[names[0]]
        return envelope(
            "derive", DeriveJson(key, own.value, derivation.complete, {key: own} | derivation.steps)
        )

    return Report(document, {"json": as_json}, run.options, run.inputs)


def _choice(steps: Steps, node: Node, derivation: Derivation) -> Derived:
    """The split, and the scores of the best candidates in the order of their rank."""
    table = node.candidates
    ranked = [record for record in table.records(table.top(_RANKED)) if not record.blocked]
    scores = [derivation.add(steps.division(node, record).score) for record in ranked]
    return Derived(node.split.text if node.split else "none", ["Best", *scores])
