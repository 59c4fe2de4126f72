"""Saved models side by side, on the rows where they disagree most."""

import numpy as np

from gbexplain.document import Document, Heading, Paragraph
from gbexplain.losses.links import likeliest
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.problem import View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted
from gbexplain.trees.model import Model


def explain_disagreement(
    models: dict[str, Model],
    ids: list[str],
    predictions: Array,
    order: list[int],
    figures: Figures,
    view: View,
) -> Document:
    """`predictions` is (n_models, K, n_rows), and `order` has the widest gaps first."""
    return Document(
        "Where the models disagree", _blocks(models, ids, predictions, order, figures, view)
    )


def _blocks(
    models: dict[str, Model],
    ids: list[str],
    predictions: Array,
    order: list[int],
    figures: Figures,
    view: View,
) -> Blocks:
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
    for label, values in zip([*models, "Gap"], [*predictions, gaps], strict=True):
        columns.append((label, "r", figures.column(values[widest[shown], shown], True)))
    yield table(columns)
    yield from left_out(len(shown), len(ids), "row", "--max-rows")
    yield Paragraph(
        f"predict with --id {ids[order[0]]} and each --model shows how that row gets there.",
        "aside",
    )
