"""From a row's raw scores to its prediction."""

import numpy as np

from gbexplain.document import Equations, Paragraph, Text, joined
from gbexplain.expression import Expression, Symbol, apply, equal, exp, phrase
from gbexplain.losses import links
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import Blocks, Column, ModelPage, table
from gbexplain.narrate.worked_line import worked
from gbexplain.steps.finished import Followed
from gbexplain.steps.predicted import Predicted, last_lines
from gbexplain.steps.step import Step
from gbexplain.trees.model import Model


def unknown_link(model: Model) -> str | None:
    if model.link.is_known:
        return None
    return (
        "The model does not name its objective, so the link from its raw score to a prediction is "
        "unknown. What is given here is the raw score: for a classifier, that is no probability."
    )


def prediction_name(model: Model) -> str:
    return "Prediction" if model.link.is_known else "Raw score"


def score_name(model: Model) -> str:
    """What F is called within a sentence."""
    if not model.is_mean:
        return "raw score"
    if model.classes is None:
        return "prediction"
    return "probability" if len(model.base) > 1 else f"probability of {model.classes[1]}"


def link_in_symbols(model: Model) -> Expression:
    if model.link.is_sorted:
        return phrase("the raw scores, put in rising order")
    letter = "p" if model.link.gives_probabilities else "prediction"
    if model.link.formula is links.stacked:
        terms = [Symbol(letter, "k−1"), Symbol("F", "k")]
        first = equal(Symbol(letter, 1), Symbol("F", 1))
        return phrase(first, ", and then ", equal(Symbol(letter, "k"), links.stacked(terms, 1)))
    shares_votes = model.leaves_hold == "votes" and model.link.gives_probabilities
    divisor = apply("Sum", Symbol("α")) if shares_votes else None
    if model.link.formula is links.softmax:
        power = [exp(model.link.scaled(Symbol("F", index), divisor)) for index in "kj"]
        return equal(Symbol(letter, "k"), power[0] / apply("Sum", power[1]))
    return equal(Symbol(letter), model.link.of([Symbol("F")], 0, divisor))


def to_prediction(page: ModelPage, row: Followed) -> Blocks:
    """From a row's margins, through the link."""
    model = page.model
    figures = page.figures
    link = model.link
    if model.last_steps:
        yield from _through_last_steps(page, row)
        return
    outputs = [Predicted(row, k) for k in range(len(model.base))]
    margins = [output.predict_margin for output in outputs]
    predictions = [output.predict for output in outputs]
    k = int(np.argmax([prediction.value for prediction in predictions]))
    if len(margins) > 1:
        names = [name or "" for name in model.output_names]
        columns: list[Column] = [("Class" if model.classes else "Output", "l", names)]
        if not model.is_mean:
            columns.append((Symbol("F"), "r", figures.column(margins)))
        if link.is_known:
            header = Symbol("p") if link.gives_probabilities else "Prediction"
            columns.append((header, "r", figures.column(predictions)))
        yield table(columns)
    if not link.is_known:
        values = _listed(figures, predictions)
        yield Paragraph(("The raw score is ", values, ", and its link is unknown."), "verdict")
        return
    if link.is_sorted:
        yield Paragraph("The raw scores are put in rising order, so that quantiles never cross.")
    elif link.formula is links.stacked:
        yield Equations(
            [
                (f"output {k + 1}", worked(figures, predictions[k], Symbol("prediction", k + 1)))
                for k in range(1, len(predictions))
            ]
        )
    elif not link.is_identity:
        line = worked(figures, predictions[k], link_in_symbols(model))
        yield Equations([(model.output_names[k] or "", line)])
    yield _verdict(page, row, predictions)


def _through_last_steps(page: ModelPage, row: Followed) -> Blocks:
    for step, lines in zip(page.model.last_steps, last_lines(row), strict=True):
        yield Paragraph(step.words)
        yield Equations([(line.at.name or "", page.line(line)) for line in lines])
    predictions = [Predicted(row, k).predict for k in range(len(row.rows.predictions))]
    yield _verdict(page, row, predictions)


def _listed(figures: Figures, predictions: list[Step]) -> Text:
    *others, last = map(figures.of, predictions)
    return (joined(others, ", "), " and ", last) if others else last


def _verdict(page: ModelPage, row: Followed, predictions: list[Step]) -> Paragraph:
    model = page.model
    figures = page.figures
    predicted = row.rows.classes[row.index] if row.rows.classes else None
    verdict: Text
    if model.classes is None or not model.link.gives_probabilities:
        verdict = "The prediction is ", predicted or _listed(figures, predictions), "."
    elif len(predictions) > 1:
        highest = max(predictions, key=lambda prediction: prediction.value)
        verdict = f"The prediction is {predicted}, with probability ", figures.of(highest), "."
    else:
        cutoff = "" if model.cutoff == 0.5 else f" at the cutoff of {in_full(model.cutoff)}"
        verdict = (
            f"The probability of {model.classes[1]} is ",
            figures.apart(predictions[0], model.cutoff)[0],
            f", so{cutoff} the prediction is {predicted}.",
        )
    return Paragraph(verdict, "verdict")


def margin_name(model: Model) -> str:
    link = model.link
    is_plain_sigmoid = link.formula is links.sigmoid and link.scale == link.divisor == 1
    return "Log-odds" if is_plain_sigmoid and len(model.base) == 1 else "Total"
