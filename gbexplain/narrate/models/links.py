"""From a row's raw scores to its prediction."""

import numpy as np

from gbexplain.document import (
    Equations,
    Paragraph,
)
from gbexplain.expression import (
    Expression,
    Symbol,
    apply,
    equal,
    exp,
)
from gbexplain.models import links
from gbexplain.models.model import Model
from gbexplain.models.rows import Rows
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import (
    Blocks,
    table,
)
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem.errors import listing
from gbexplain.steps.step import Given


def link_in_symbols(model: Model) -> Expression:
    letter = "p" if model.link.gives_probabilities else "prediction"
    divisor = apply("Sum", Symbol("α")) if model.alphas and model.link.gives_probabilities else None
    if model.link.formula is links.softmax:
        power = [exp(model.link.scaled(Symbol("F", index), divisor)) for index in "kj"]
        return equal(Symbol(letter, "k"), power[0] / apply("Sum", power[1]))
    return equal(Symbol(letter), model.link.of([Symbol("F")], 0, divisor))


def to_prediction(rows: Rows, row: int, figures: Figures) -> Blocks:
    """From a row's margins, through the link."""
    model, predictions = rows.model, rows.predictions[:, row].tolist()
    margins = [Given("", "F", margin, style="short") for margin in rows.margins[:, row].tolist()]
    k = int(np.argmax(predictions))
    if len(margins) > 1:
        yield table(
            [
                (
                    "Class" if model.classes else "Output",
                    "l",
                    [name or "" for name in model.output_names],
                ),
                (Symbol("F"), "r", figures.column(margins)),
                (
                    Symbol("p") if model.link.gives_probabilities else "Prediction",
                    "r",
                    figures.column(predictions),
                ),
            ]
        )
    if not model.link.is_identity:
        is_shared = model.alphas and model.link.gives_probabilities
        divisor = Given("", "", model.link.divisor, style="short") if is_shared else None
        formula = model.link.of(margins, k, divisor)
        line = calculated(figures, link_in_symbols(model), formula, result=predictions[k])
        yield Equations([(model.output_names[k] or "", line)])
    value, predicted = figures.fixed(predictions[k]), rows.classes[row] if rows.classes else None
    if model.classes is None or not model.link.gives_probabilities:
        verdict = f"The prediction is {predicted or listing(map(figures.fixed, predictions))}."
    elif len(margins) > 1:
        verdict = f"The prediction is {predicted}, with probability {value}."
    else:
        share = figures.apart(predictions[0], 0.5)[0].text
        verdict = (
            f"The probability of {model.classes[1]} is {share}, so the prediction is {predicted}."
        )
    yield Paragraph(verdict, "verdict")


def margin_name(model: Model) -> str:
    link = model.link
    is_log_odds = (link.formula, link.scale, link.divisor, len(model.base)) == (
        links.sigmoid,
        1,
        1,
        1,
    )
    return "Log-odds" if is_log_odds else "Total"
