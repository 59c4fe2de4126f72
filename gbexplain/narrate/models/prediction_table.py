"""Many rows' predictions as one table, for `predict` and for a run's new rows."""

from gbexplain.narrate.models.links import margin_name, prediction_name
from gbexplain.narrate.number_format import Figures, column_in_full
from gbexplain.narrate.page import Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem.dataset import Array
from gbexplain.steps.predicted import (
    Predicted,
)
from gbexplain.steps.run import Steps
from gbexplain.trees.rows import Rows


def predictions_table(rows: Rows, figures: Figures, most: int, steps: Steps | ModelPage) -> Blocks:
    """With a run's `steps`, the rows are the problem's own new rows."""
    shown, model = range(len(rows))[:most], rows.model
    columns: list[Column] = [("Row", "l", rows.names[:most])]
    for feature in model.features if len(model.features) <= 4 else ():
        cells = [rows.cells[i].get(feature.name) for i in shown]
        numbers = iter(column_in_full(cell for cell in cells if isinstance(cell, float)))
        texts = [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]
        columns.append((feature.name, "l" if feature.levels else "r", texts))

    def column(header: str, values: Array, k: int, name: str = "predict") -> Column:
        cells = figures.column(values[k, :most], True)
        if isinstance(steps, Steps):
            keyed = [getattr(steps.new_row(row, k), name) for row in rows.names[:most]]
            return header, "r", figures.column(keyed, True)
        return (
            header,
            "r",
            steps.keyed(cells, (getattr(Predicted(steps.row(i), k), name) for i in shown)),
        )

    if model.classes is None:
        columns += [
            column(name or prediction_name(model), rows.predictions, k)
            for k, name in enumerate(model.output_names)
        ]
    else:
        if len(rows.margins) == 1 and not model.is_mean:
            columns.append(column(margin_name(model), rows.margins, 0, "predict_margin"))
        names = model.classes[-len(rows.predictions) :] if model.link.gives_probabilities else ()
        columns += [column(f"p({name})", rows.predictions, k) for k, name in enumerate(names)]
        columns.append(("Prediction", "l", (rows.classes or [])[:most]))
    yield table(columns)
    yield from left_out(len(shown), len(rows), "row", "--max-rows")
