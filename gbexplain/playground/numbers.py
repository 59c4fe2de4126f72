"""One number, worked out when it is clicked."""

from collections.abc import Iterator
from itertools import islice

from gbexplain.commands.derive import find_number
from gbexplain.commands.subject import Asked
from gbexplain.document import Button, Paragraph, Table
from gbexplain.expression import Each, Expression, Operation
from gbexplain.narrate.page import Blocks
from gbexplain.narrate.run.derive import definition
from gbexplain.narrate.worked_line import LONGEST_LIST, formula_of
from gbexplain.playground.opening import Opened
from gbexplain.steps.step import Given, Step

_TERMS = 25  # at a time


def worked_out(opened: Opened, rows: list[str], key: str, first_term: int | None = None) -> Blocks:
    """Its line, or with `first_term` the terms that a long sum leaves out of its line."""
    page, number = find_number(opened.start, key, Asked(rows), opened.view)
    if first_term is None:
        yield from definition(page, number)
    terms = _in_long_lists(formula_of(number)) if isinstance(number, Step) else iter(())
    start = first_term or 0
    wanted = 0 if first_term is None else _TERMS
    found = list(islice(terms, start, start + wanted + 1))
    if shown := found[:wanted]:
        lines = [(term.words or term.key, page.figures.of(term)) for term in shown]
        yield Table(("In its terms", "Value"), lines, "lr")
    if len(found) > wanted:
        text = "More terms" if wanted else "List its terms"
        yield Paragraph(Button.of(text, action="terms", value=str(start + wanted), spoken=text))


def _in_long_lists(formula: Expression, is_inside: bool = False) -> Iterator[Step | Given]:
    """The numbers of each list that is too long to be written out."""
    if isinstance(formula, Each):
        if is_inside or len(formula.rows) > LONGEST_LIST:
            for row in formula.rows.tolist():
                yield from _in_long_lists(formula.term(row), is_inside=True)
    elif isinstance(formula, Operation):
        is_long = formula.operator == "List" and len(formula.operands) > LONGEST_LIST
        for operand in formula.operands:
            yield from _in_long_lists(operand, is_inside or is_long)
    elif is_inside and isinstance(formula, Step | Given) and formula.key:
        yield formula
