"""Keys on a page: printed beside the numbers, or behind them for a reader to click."""

from collections.abc import Sequence
from dataclasses import replace

from gbexplain.document import (
    Block,
    Branch,
    Cases,
    Code,
    Derivations,
    Equations,
    Paragraph,
    Table,
    Text,
    joined,
    numerals,
    spans,
)
from gbexplain.narrate.page import AnyPage, Blocks
from gbexplain.narrate.run.derive import definition, inputs_shown
from gbexplain.steps.step import Given, Step

_MOST_OPENED = 2_500  # lines behind the numbers of one page


def with_keys(page: AnyPage, blocks: Blocks) -> Blocks:
    opened: dict[str, list[Paragraph | Equations]] = {}
    further: list[Step | Given] = []
    can_click = page.pictures and not page.view.fragment
    if page.view.keys:
        cell = (
            " A cell of the table is ",
            Code("data.COLUMN.ID"),
            ", and a setting is ",
            Code("settings.NAME"),
            ".",
        )
        how = " To derive one, add it to this command: ", page.how_to_derive()
        yield Paragraph(("Keys are in braces.", cell if page.of_run is page else how), "aside")
    for block in blocks:
        # A long table's trees are at hand only now, and only its worked lines are opened.
        if can_click and (page.is_small or isinstance(block, Equations)):
            further += _open(page, list(inputs_shown([block])), opened)
        yield _showing_keys(block) if page.view.keys else block
    while page.is_small and further:
        further = _open(page, further, opened)
    if can_click:
        yield Derivations(opened, page.how_to_derive())


def with_keys_of_each(commands: dict[str, Code], blocks: Blocks) -> Blocks:
    """Several runs or models on one page have the same keys, so no number opens."""
    yield Paragraph(
        "Keys are in braces. A key is that of one run, so add it to that run's command:", "aside"
    )
    yield from (Paragraph((f"{label}: ", command), "aside") for label, command in commands.items())
    yield from map(_showing_keys, blocks)


def _open(
    page: AnyPage, numbers: list[Step | Given], opened: dict[str, list[Paragraph | Equations]]
) -> list[Step | Given]:
    """Add these numbers' lines while there is room, and give the numbers in those lines."""
    inputs: list[Step | Given] = []
    for number in numbers:
        if number.key not in opened and len(opened) < _MOST_OPENED:
            opened[number.key] = definition(page, number)
            inputs += inputs_shown(opened[number.key]) if page.is_small else ()
    return inputs


def _key(text: Text) -> Text:
    """That of the last worked number in the text, which in a line is its result."""
    sources = [x.source for x in numerals([Paragraph(text)]) if x.source]
    keys = [x.key for x in sources if isinstance(x, Step) or x.key.startswith("settings.model.")]
    return Code(f"{{{keys[-1]}}}") if keys else ""


def _beside(text: Text) -> Text:
    return tuple((span, " ", _key(span)) if _key(span) else span for span in spans(text))


def _showing_keys(block: Block) -> Block:
    match block:
        case Paragraph(text):
            return replace(block, text=_beside(text))
        case Equations(lines):
            labels = [
                joined(filter(None, [label and _beside(label), _key(x)]), " ") for label, x in lines
            ]
            return Equations(
                [(label or "", line) for label, (_, line) in zip(labels, lines, strict=True)]
            )
        case Cases(name, cases):
            return Cases(
                name, [(value, (_key(value), " ", _beside(when))) for value, when in cases]
            )
        case Branch(label, details, _, children):
            below = [each for each in map(_showing_keys, children) if isinstance(each, Branch)]
            return replace(
                block, label=_beside(label), details=list(map(_beside, details)), children=below
            )
        case Table() if _key(tuple(map(tuple, block.rows))):
            return _one_number_a_line(block)
    return block


def _one_number_a_line(wide: Table) -> Table:
    rows: list[Sequence[Text]] = []
    for first, *cells in wide.rows:
        lines: list[tuple[Text, ...]] = [("threshold", "", _key(first))] if _key(first) else []
        for header, cell in zip(wide.headers[1:], cells, strict=True):
            lines += [(header, cell, _key(cell))] if cell else []
        rows += [(first if i == 0 else "", *line) for i, line in enumerate(lines)]
    return Table((wide.headers[0], "", "", "Key"), rows, "llll", keys=4)
