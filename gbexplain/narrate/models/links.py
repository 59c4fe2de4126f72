"""From a row's raw scores to its prediction."""

import numpy as np

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Expression, Symbol, apply, equal, exp, phrase
from gbexplain.losses import links
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Blocks, Column, table
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem.errors import listing
from gbexplain.steps.step import Given
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows


def unknown_link(model: Model) -> str | None:
    if model.link.is_known:
        return None
    return (
        "The model does not name its objective, so the link from its raw score to a prediction is "
        "unknown. What is given here is the raw score: for a classifier, that is no probability."
    )


def prediction_name(model: Model) -> str:
    return "Prediction" if model.link.is_known else "Raw score"


def link_in_symbols(model: Model) -> Expression:
    if model.link.is_sorted:
        return phrase("the raw scores, put in rising order")
    letter = "p" if model.link.gives_probabilities else "prediction"
    if model.link.formula is links.stacked:
        terms = [Symbol(letter, "k−1"), Symbol("F", "k")]
        first = equal(Symbol(letter, 1), Symbol("F", 1))
        return phrase(first, ", and then ", equal(Symbol(letter, "k"), links.stacked(terms, 1)))
    divisor = apply("Sum", Symbol("α")) if model.alphas and model.link.gives_probabilities else None
    if model.link.formula is links.softmax:
        power = [exp(model.link.scaled(Symbol("F", index), divisor)) for index in "kj"]
        return equal(Symbol(letter, "k"), power[0] / apply("Sum", power[1]))
    return equal(Symbol(letter), model.link.of([Symbol("F")], 0, divisor))


def to_prediction(rows: Rows, row: int, figures: Figures) -> Blocks:
    """From a row's margins, through the link."""
    model = rows.model
    link = model.link
    predictions = rows.predictions[:, row].tolist()
    margins = [Given("", "F", margin, style="short") for margin in rows.margins[:, row].tolist()]
    k = int(np.argmax(predictions))
    if len(margins) > 1:
        names = [name or "" for name in model.output_names]
        columns: list[Column] = [
            ("Class" if model.classes else "Output", "l", names),
            (Symbol("F"), "r", figures.column(margins)),
        ]
        if link.is_known:
            header = Symbol("p") if link.gives_probabilities else "Prediction"
            columns.append((header, "r", figures.column(predictions)))
        yield table(columns)
    if not link.is_known:
        scores = listing(map(figures.fixed, predictions))
        yield Paragraph(f"The raw score is {scores}, and its link is unknown.", "verdict")
        return
    if link.is_sorted:
        yield Paragraph("The raw scores are put in rising order, so that quantiles never cross.")
    elif link.formula is links.stacked:
        yield Equations(_stacked_lines(margins, predictions, figures))
    elif not link.is_identity:
        is_shared = model.alphas and link.gives_probabilities
        divisor = Given("", "", link.divisor, style="short") if is_shared else None
        formula = link.of(margins, k, divisor)
        line = calculated(figures, link_in_symbols(model), formula, result=predictions[k])
        yield Equations([(model.output_names[k] or "", line)])
    value = figures.fixed(predictions[k])
    predicted = rows.classes[row] if rows.classes else None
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


def _stacked_lines(
    margins: list[Given], predictions: list[float], figures: Figures
) -> list[tuple[str, Expression]]:
    """Each output after the first, from the one before it."""
    lines = []
    for k in range(1, len(margins)):
        formula = links.stacked([Given("", "", predictions[k - 1], style="short"), margins[k]], 1)
        line = calculated(figures, Symbol("prediction", k + 1), formula, result=predictions[k])
        lines.append((f"output {k + 1}", line))
    return lines


def margin_name(model: Model) -> str:
    link = model.link
    is_plain_sigmoid = link.formula is links.sigmoid and link.scale == link.divisor == 1
    return "Log-odds" if is_plain_sigmoid and len(model.base) == 1 else "Total"
