"""An assignment's key: one page with each asked answer of a student's sheet, and its last step."""

from collections.abc import Sequence
from itertools import groupby

from gbexplain.assignments.assignment import Cover, Part
from gbexplain.document import Code, Document, Equations, Heading, Paragraph, joined
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run import candidates, trees
from gbexplain.problem import View
from gbexplain.steps.step import Key


def solution(
    cover: Cover, parts: Sequence[tuple[Part, str]], student: str | None, view: View
) -> Document:
    """Each part comes with the name of its problem's file."""
    blocks = [block for part, file in parts for block in _answers(part, file, view)]
    title = f"{cover.title or 'Assignment'}: solution"
    return Document(f"{title} ({student})" if student else title, blocks)


def _answers(part: Part, file: str, view: View) -> Blocks:
    exam = part.exam
    page = Page(exam.trace, view, steps=exam.paper.steps)
    yield Heading(part.heading)
    keys = sorted(exam.points or (), key=page.steps.order)
    for whole, group in groupby(keys, key=lambda key: key._replace(cell=None)):
        cells = list(group)
        if len(cells) > 1 and cells == exam.keys.cells(whole):
            steps = map(page.steps.step, cells)
            values = joined(page.figures.text(step.value, step.style) for step in steps)
            yield Paragraph((Code(part.prefix + exam.keys.text(whole)), ": ", values))
        else:
            for key in cells:
                yield from _answer(page, key, Code(part.prefix + exam.keys.text(key)))
    for name in part.wording.by_hand:
        yield Paragraph((Code(part.prefix + name), " is marked by hand."))
    yield Paragraph((Code(f"gbexplain run {file}"), " shows every step."), "aside")


def _answer(page: Page, key: Key, label: Code) -> Blocks:
    if key.field not in ("split", "pruned"):
        yield Equations([(label, page.line(page.steps.step(key)))])
        return
    node = page.steps.node(key.iteration, key.tree, key.path or "")
    if key.field == "pruned":
        yield Paragraph((label, ": yes." if node.stop else ": no."))
    elif node.split:
        yield Paragraph((label, ": ", candidates.verdict(page, node).text))
    else:
        yield Paragraph((label, ": ", trees.why_no_split(page, node)))
