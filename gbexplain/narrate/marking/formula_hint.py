"""A practice question's second hint: its working in symbols, a line for each kind of step."""

import re
from collections.abc import Hashable, Sequence

from gbexplain.document import Equations, Paragraph, Text
from gbexplain.exercises.practice import is_a_count
from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Operation,
    Symbol,
    apply,
    equal,
    in_symbols,
    rewrite,
)
from gbexplain.losses.loss import P
from gbexplain.narrate.marking.premises import Premises
from gbexplain.narrate.page import Blocks
from gbexplain.narrate.worked_line import formula_of
from gbexplain.steps.nodes import Group
from gbexplain.steps.step import Given, Step

_OF_A_NODE = re.compile("[LR]+|P")
_OVER_THE_CLASSES = ("base", "predictions", "predict", "held_out_predictions")


def formula_hint(premises: Premises, inline: Sequence[str]) -> Blocks:
    """A line that serves several nodes names none of them. The last line is the answer's."""
    *before, answer = premises.working
    # A row's log loss depends on its class, so it gets a line that holds for every row.
    inline = [x for x in (*inline, "distances") if x != "losses" or not premises.page.data.classes]
    kinds: dict[Hashable, Step] = {}
    for step in before:
        if step.name not in inline and not is_a_count(step):
            kind = step.name, step.at.iteration
            kinds.pop(kind, None)  # it comes after all that any step of its kind needs
            kinds[kind] = step
    involved = [x for x in (*premises.given, *premises.working) if isinstance(x, Step)]
    is_general = len({x.place.identity for x in involved if isinstance(x.place, Group)}) > 1
    lines: list[tuple[Text, Expression]] = []
    for step in (*kinds.values(), answer):
        sides = [premises.symbol(step), _in_symbols(premises, step, inline)]
        if is_general and step is not answer:
            sides = list(map(_of_any_node, sides))
        if _shape(_of_any_node(sides[0])) != _shape(_of_any_node(sides[1])):
            lines.append(
                ("" if step is answer else _scope(step, before, is_general), equal(*sides))
            )
        elif step is answer:
            yield Paragraph(f"Its name is its formula: it is {step.words}.")
    if lines:
        yield Equations(lines)
    yield from map(Paragraph, sorted({x.definition.note for x in premises.working} - {""}))
    if premises.steps.classes and any(x.name in _OVER_THE_CLASSES for x in premises.working):
        yield Paragraph("In the base or a probability, Σ runs over the classes.")


def _scope(step: Step, working: Sequence[Step], is_general: bool) -> str:
    if step.place.is_column:
        rows = {other.place.row_number for other in working if other.name == step.name}
        return "Each row" if len(rows) > 1 else ""
    return "Each node" if is_general and isinstance(step.place, Group) else ""


def _in_symbols(premises: Premises, step: Step, inline: Sequence[str]) -> Expression:
    steps = premises.steps
    if step.name == "losses" and steps.data.classes:
        p = premises.symbol(steps.row(step.at.iteration, 0, None).prediction)
        definition = steps.loss.definition(steps.named(step.at.iteration))
        return rewrite(definition, lambda part: p if part is P else part)

    def leaf(part: Expression) -> Expression:
        if isinstance(part, Each):
            return rewrite(part.term(int(part.rows[0]) if len(part.rows) else None), leaf)
        return premises.symbol(part) if isinstance(part, Step | Given) else in_symbols(part)

    formula = rewrite(formula_of(step, inline), leaf)
    return _as_one_sum(formula) if steps.classes and step.name in _OVER_THE_CLASSES else formula


def _as_one_sum(formula: Expression) -> Expression:
    """A term for each class reads the same for all of them, so it is written once."""
    match formula:
        case Operation(operator="Sum", operands=(Operation(operator="List") as terms,)):
            return apply("Sum", terms.operands[0])
        case Operation():
            return Operation(formula.operator, tuple(map(_as_one_sum, formula.operands)))
    return formula


def _of_any_node(formula: Expression) -> Expression:
    def leaf(part: Expression) -> Expression:
        if isinstance(part, Symbol) and _OF_A_NODE.fullmatch(part.subscript):
            return Symbol(part.name)
        return part

    return rewrite(formula, leaf)


def _shape(formula: Expression) -> Hashable:
    """Equal for formulas that read the same."""
    if isinstance(formula, Operation):
        return formula.operator, *map(_shape, formula.operands)
    if isinstance(formula, Symbol):
        return formula.name, formula.subscript
    return formula.value if isinstance(formula, Constant) else formula
