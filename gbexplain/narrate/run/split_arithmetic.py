"""One split, and one leaf, worked out in full."""

from gbexplain.document import (
    Paragraph,
)
from gbexplain.expression import (
    Expression,
    Numeral,
    Symbol,
    equal,
    in_symbols,
    leaves,
    phrase,
)
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import (
    Blocks,
    Page,
)
from gbexplain.narrate.run.algorithms import Lines, narrator_of
from gbexplain.steps import losses
from gbexplain.steps.nodes import Group
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step


def split_worked_out(page: Page, split: Division) -> Blocks:
    left, right = (
        f"{page.which_rows(rows)} {'goes' if len(rows) == 1 else 'go'}" for rows in split.sides
    )
    yield Paragraph(("Under ", page.split_text(split), f", {left} left and {right} right."))
    yield from narrator_of(page).work_out(split)


def introduce_weights(page: Page) -> Blocks:
    if not page.first("weights"):
        return
    narrator, loss = narrator_of(page), page.steps.loss
    if not isinstance(loss, losses.Absolute):
        formula = in_symbols(narrator.root.weight_formula())
        yield Paragraph(narrator.about_weights(equal(Symbol("w"), formula)))
        return
    rule = {
        "absolute": "their median",
        "quantile": f"their {in_full(page.settings.quantile)}-quantile",
        "huber": "their median, plus the mean of their distances from it, each clipped to ±δ",
    }[page.settings.loss]
    yield Paragraph(
        "The residuals only choose the splits. A leaf's weight comes from a line search, for "
        f"a step that lowers its rows' loss. Of their errors y − F, it takes {rule}."
    )


def weight_lines(page: Page, group: Group) -> Lines:
    """A leaf's weight, after whatever it needs that working out the split did not show."""
    lines: list[Expression]
    if not group.is_stored and not page.steps.loss.by_line_search and group.why_no_weight:
        lines = [equal(group.weight.symbol, phrase(Numeral("0"), group.why_no_weight))]
    else:
        inputs = [
            step
            for step in leaves(group.weight.expression)
            if isinstance(step, Step) and step.name != "n" and step.place is group
        ]
        if any(step.name == "shrunk" for step in inputs):
            inputs.insert(0, group.G)
        inputs = [
            step for step in inputs if page.settings.monotone or step.name not in ("low", "high")
        ]
        lines = [page.line(step) for step in inputs if not page.has_worked(step)]
        lines.append(page.line(group.weight))
    label = (group.letter or group.path, ", n = ", page.count(group.n))
    return [(label, lines[0]), *(("", line) for line in lines[1:])]
