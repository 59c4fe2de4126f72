"""Saved models side by side, on the rows where they disagree most."""

from itertools import chain

from gbexplain.document import Document, Heading, Paragraph
from gbexplain.narrate.models.moves import explain_moves
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.keyed import with_keys_of_each
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.step import Step
from gbexplain.trees.comparison import Comparison, class_order
from gbexplain.trees.model import Model


def explain_disagreement(pages: dict[str, ModelPage], comparison: Comparison) -> Document:
    blocks: Blocks = chain(_blocks(pages, comparison), explain_moves(pages, comparison))
    if next(iter(pages.values())).view.keys:
        blocks = with_keys_of_each({x: page.how_to_derive() for x, page in pages.items()}, blocks)
    return Document("Where the models disagree", blocks)


def _prediction(page: ModelPage, first: Model, row: int, k: int) -> Step | None:
    """For the first model's output k. None if no step of this model gives that number."""
    order = class_order(page.model, first)
    if page.model.last_steps or (order and len(page.model.base) == 1):
        return None
    return Predicted(page.row(row), order[k] if order else k).predict


def _blocks(pages: dict[str, ModelPage], comparison: Comparison) -> Blocks:
    models = {label: page.model for label, page in pages.items()}
    figures = next(iter(pages.values())).figures
    view = next(iter(pages.values())).view
    each = list(models.values())
    first = each[0]
    yield table(
        [
            ("Model", "l", list(models)),
            ("Library", "l", [model.identity.library.name for model in each]),
            ("Objective", "l", [model.identity.objective for model in each]),
            ("Trees", "r", [f"{len(model.trees):,}" for model in each]),
            ("Depth", "r", [str(model.forest.depth) for model in each]),
        ]
    )
    ids = comparison.ids
    widest = comparison.widest
    shown = comparison.order[: view.max_rows or (EVERYTHING if view.all else 10)].tolist()
    text = (
        f"Over {counted(len(ids), 'row')}, the gap between their predictions is "
        f"{figures.fixed(comparison.gaps.mean())} on average."
    )
    if first.classes:
        differ = counted(comparison.n_other_classes(), "row")
        text += f" They predict different classes for {differ}."
        if len({model.cutoff for model in each}) > 1:
            cutoffs = (f"{in_full(model.cutoff)} for {label}" for label, model in models.items())
            text += f" Their cutoffs differ: {listing(cutoffs, len(each))}."
    yield Paragraph(text, "verdict")
    yield Heading("The widest gaps", 2)
    columns: list[Column] = [("ID", "l", [ids[row] for row in shown])]
    if len(comparison.output_names) > 1:
        columns.append(("Of", "l", [comparison.output_names[widest[row]] or "" for row in shown]))
    elif first.classes:
        yield Paragraph(f"Each prediction is the probability of {first.classes[1]}.")
    for side, (label, page) in enumerate(pages.items()):
        cells = figures.column(comparison.predictions[side][widest[shown], shown], True)
        positions = comparison.positions[side].tolist()
        steps = (_prediction(page, first, positions[row], widest[row]) for row in shown)
        columns.append((label, "r", page.keyed(cells, steps)))
    columns.append(("Gap", "r", figures.column(comparison.gaps[shown], True)))
    yield table(columns)
    yield from left_out(len(shown), len(ids), "row", "--max-rows")
