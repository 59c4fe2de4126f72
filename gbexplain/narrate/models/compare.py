"""Saved models side by side, on the rows where they disagree most."""

from itertools import chain

from gbexplain.document import Document, Heading, Paragraph
from gbexplain.narrate.models.moves import explain_moves
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.compared import Compared, OneRow


def explain_disagreement(page: ModelPage, compared: Compared) -> Document:
    blocks = chain(_blocks(page, compared), explain_moves(page, compared))
    return Document("Where the models disagree", with_keys(page, blocks))


def _blocks(page: ModelPage, compared: Compared) -> Blocks:
    comparison = compared.comparison
    models = {side.label: comparison.rows[side.position].model for side in compared.sides}
    view = page.view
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
    text = ""
    if first.classes:
        differ = counted(comparison.n_other_classes(), "row")
        text += f" They predict different classes for {differ}."
        if len({model.cutoff for model in each}) > 1:
            cutoffs = (f"{in_full(model.cutoff)} for {label}" for label, model in models.items())
            text += f" Their cutoffs differ: {listing(cutoffs, len(each))}."
    opening = f"Over {counted(len(ids), 'row')}, the gap between their predictions is "
    yield Paragraph((opening, page.figures.of(compared.mean_gap), f" on average.{text}"), "verdict")
    yield Heading("The widest gaps", 2)
    columns: list[Column] = [("ID", "l", [ids[row] for row in shown])]
    if len(comparison.output_names) > 1:
        columns.append(("Of", "l", [comparison.output_names[widest[row]] or "" for row in shown]))
    elif first.classes:
        yield Paragraph(f"Each prediction is the probability of {first.classes[1]}.")
    rows = [OneRow(compared, row) for row in shown]
    for side in compared.sides:
        columns.append(page.numbers(side.label, [row.prediction(side) for row in rows], True))
    columns.append(page.numbers("Gap", [row.gap for row in rows], True))
    yield table(columns)
    yield from left_out(len(shown), len(ids), "row", "--max-rows")
