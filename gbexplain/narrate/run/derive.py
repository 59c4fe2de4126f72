"""`derive`: where a number comes from, input by input."""

from collections.abc import Iterator, Sequence

from gbexplain.document import Block, Code, Document, Equations, Heading, Paragraph, Table, numerals
from gbexplain.expression import Each, Name, Operation, Quantity, Symbol, leaves
from gbexplain.narrate.page import AnyPage, Blocks, Page, left_out, table
from gbexplain.narrate.run import candidates, trees
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.narrate.worked_line import LONGEST_LIST, formula_of, symbols_of, worked
from gbexplain.problem.errors import listing
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Given, Step
from gbexplain.trace.nodes import Node

_MOST_LINES = 2_000


def definition(page: AnyPage, quantity: Step | Given) -> list[Paragraph | Equations]:
    """What a number is, and its line."""
    opening = Paragraph((Code(quantity.key), f": {quantity.words}."), "aside")
    if isinstance(quantity, Given):
        value = quantity.value
        shown = cell_text(value) if isinstance(value, str | None) else page.figures.of(quantity)
        return [Paragraph((Code(quantity.key), f": {quantity.words}. It is ", shown, "."), "aside")]
    if quantity.name == "pruned":
        assert isinstance(quantity.place, Division)
        assert page.of_run is not None
        return [opening, Paragraph(trees.pruning_verdict(page.of_run, quantity.place.node))]
    formula = formula_of(quantity)
    is_named = any(isinstance(leaf, Quantity | Each) for leaf in leaves(formula))
    before = [symbols_of(quantity)] if is_named and isinstance(formula, Operation) else []
    has_name = any(isinstance(leaf, Name) for leaf in leaves(quantity.symbol))
    if isinstance(quantity.symbol, Symbol) or has_name or not before:
        before.insert(0, quantity.symbol)
    line = worked(page.figures, quantity, *before, show_copy=True)
    return [opening, Equations([("", line)])]


def inputs_shown(blocks: Sequence[Block]) -> Iterator[Step | Given]:
    """The numbers that a definition prints."""
    for numeral in numerals(blocks):
        if isinstance(numeral.source, Step | Given) and numeral.source.key:
            yield numeral.source


def explain_derivation(
    page: AnyPage, wanted: Sequence[Step | Given], key: str, levels: int
) -> Document:
    return Document(f"Where {key} comes from", _blocks(page, wanted, levels))


def _blocks(page: AnyPage, wanted: Sequence[Step | Given], levels: int) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    waiting = list(wanted[: page.max_rows])
    seen, given = {quantity.key for quantity in waiting}, list[Given]()
    for level in range(levels + 1):
        given += [quantity for quantity in waiting if isinstance(quantity, Given)]
        steps = [quantity for quantity in waiting if isinstance(quantity, Step)]
        if level and steps:
            yield Heading("Its inputs" if level == 1 else f"{level} levels down", 2)
        waiting = []
        for step in steps:
            yield from (blocks := definition(page, step))
            new = {x.key: x for x in _inputs(page, step, blocks) if x.key not in seen}
            seen |= new.keys()
            waiting += new.values()
        if not waiting or len(seen) > _MOST_LINES:
            break
    yield from left_out(min(len(wanted), page.max_rows), len(wanted), "row", "--max-rows")
    if given := given + [quantity for quantity in waiting if isinstance(quantity, Given)]:
        yield _givens(page, given)
    if more := [quantity.key for quantity in waiting if isinstance(quantity, Step)]:
        text = f"Those rest on {listing(more, 3)}. "
        if len(seen) > _MOST_LINES:
            yield Paragraph((text, Code("--json"), " goes further."), "aside")
        else:
            further = Code(f"--levels {levels + 1}"), " or ", Code("--all")
            yield Paragraph((text, further, " goes further."), "aside")


def _inputs(page: AnyPage, step: Step, blocks: Sequence[Block]) -> list[Step | Given]:
    """Those in its line, or with --all every term of a long sum."""
    found = list(inputs_shown(blocks))
    for part in leaves(formula_of(step)) if page.view.all else ():
        if isinstance(part, Each) and len(part.rows) > LONGEST_LIST:
            terms = leaves(part.listed(_MOST_LINES))
            found += [term for term in terms if isinstance(term, Step | Given)]
    return found


def _givens(page: AnyPage, given: Sequence[Given]) -> Table:
    values = [
        cell_text(x.value) if isinstance(x.value, str | None) else page.figures.of(x) for x in given
    ]
    return table(
        [
            ("Given", "l", [Code(quantity.key) for quantity in given]),
            ("Value", "l", values),
            ("", "l", [quantity.words for quantity in given]),
        ]
    )


def explain_choice(page: Page, node: Node, key: str) -> Document:
    return Document(f"Where {key} comes from", _choice(page, node))


def _choice(page: Page, node: Node) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    if node.was_searched and len(node.table):
        yield from candidates.candidate_tables(page, node)
    if node.split is None:
        yield Paragraph(trees.why_no_split(page, node), "verdict")
        return
    yield candidates.verdict(page, node)
    split = page.steps.division(node)
    yield from definition(page, split.score)
    if split.has("threshold"):
        yield from definition(page, split.threshold)
