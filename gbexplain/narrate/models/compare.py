"""Saved models side by side, on the rows where they disagree most."""

import numpy as np

from gbexplain.document import Document, Heading, Paragraph
from gbexplain.losses.links import likeliest
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.keyed import with_keys_of_each
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.step import Step
from gbexplain.trees.model import Model


def explain_disagreement(
    pages: dict[str, ModelPage], ids: list[str], predictions: Array, order: list[int]
) -> Document:
    """`predictions` is (n_models, K, n_rows), and `order` has the widest gaps first."""
    blocks = _blocks(pages, ids, predictions, order)
    if next(iter(pages.values())).view.keys:
        blocks = with_keys_of_each({x: page.how_to_derive() for x, page in pages.items()}, blocks)
    return Document("Where the models disagree", blocks)


def _prediction(page: ModelPage, first: Model, name: str, k: int) -> Step | None:
    """For the first model's output k. None if this model has only the other class's."""
    ours, theirs = page.model.classes or (), first.classes or ()
    if ours != theirs and set(ours) == set(theirs):
        if len(first.base) == 1:
            return None
        k = ours.index(theirs[k])
    return Predicted(page.row(page.row(0).rows.names.index(name)), k).predict


def _blocks(
    pages: dict[str, ModelPage], ids: list[str], predictions: Array, order: list[int]
) -> Blocks:
    models = {label: page.model for label, page in pages.items()}
    figures = next(iter(pages.values())).figures
    view = next(iter(pages.values())).view
    each, first = list(models.values()), next(iter(models.values()))
    yield table(
        [
            ("Model", "l", list(models)),
            ("Library", "l", [model.identity.library.name for model in each]),
            ("Objective", "l", [model.identity.objective for model in each]),
            ("Trees", "r", [f"{len(model.trees):,}" for model in each]),
            ("Depth", "r", [str(model.forest.depth) for model in each]),
        ]
    )
    gaps = np.ptp(predictions, axis=0)
    widest, shown = gaps.argmax(axis=0), order[: view.max_rows or (EVERYTHING if view.all else 10)]
    text = (
        f"Over {counted(len(ids), 'row')}, the gap between their predictions is "
        f"{figures.fixed(gaps.max(axis=0).mean())} on average."
    )
    if first.classes:
        differ = int((np.ptp([likeliest(own) for own in predictions], axis=0) > 0).sum())
        text += f" They predict different classes for {counted(differ, 'row')}."
    yield Paragraph(text, "verdict")
    yield Heading("The widest gaps", 2)
    columns: list[Column] = [("ID", "l", [ids[row] for row in shown])]
    if len(gaps) > 1:
        columns.append(("Of", "l", [first.output_names[widest[row]] or "" for row in shown]))
    elif first.classes:
        yield Paragraph(f"Each prediction is the probability of {first.classes[1]}.")
    for (label, page), values in zip(pages.items(), predictions, strict=True):
        cells = figures.column(values[widest[shown], shown], True)
        steps = (_prediction(page, first, ids[row], widest[row]) for row in shown)
        columns.append((label, "r", page.keyed(cells, steps)))
    columns.append(("Gap", "r", figures.column(gaps[widest[shown], shown], True)))
    yield table(columns)
    yield from left_out(len(shown), len(ids), "row", "--max-rows")
    yield Paragraph(
        f"predict with --id {ids[order[0]]} and each --model shows how that row gets there.",
        "aside",
    )
