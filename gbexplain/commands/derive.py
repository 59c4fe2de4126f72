"""`derive`: where one number comes from."""

from collections.abc import Iterator
from dataclasses import dataclass

from gbexplain.commands.report import Report
from gbexplain.commands.start import Run
from gbexplain.document import Document
from gbexplain.narrate.page import EVERYTHING, Page
from gbexplain.narrate.run.derive import explain_choice, explain_derivation
from gbexplain.problem import View
from gbexplain.steps.derivation import Derivation, Derived
from gbexplain.steps.keys import Keys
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


def derive(
    run: Run, typed: str, levels: int | None = None, progress: Progress | None = None
) -> Report:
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
        depth = levels if levels is not None else EVERYTHING if view.all else 2
        return explain_derivation(page, wanted, key, depth)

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
