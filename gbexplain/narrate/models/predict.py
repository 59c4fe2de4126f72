"""`predict`: the ledger of a row's prediction."""

import numpy as np

from gbexplain.document import (
    Document,
    Equations,
    Heading,
    Paragraph,
    Text,
)
from gbexplain.engine.formulas import Number
from gbexplain.expression import (
    Symbol,
)
from gbexplain.models.ledger import Fork, Ledger, Ledgers
from gbexplain.narrate.number_format import Figures, column_in_full, in_full
from gbexplain.narrate.page import (
    EVERYTHING,
    Blocks,
    Column,
    left_out,
    table,
)
from gbexplain.narrate.run.introduction import cell_text, row_text
from gbexplain.narrate.worked_line import Line
from gbexplain.problem import View
from gbexplain.problem.dataset import Array
from gbexplain.steps.losses import Logistic, Softmax
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Given

_LEDGERS, _STEPS = 3, 30


def explain_predictions(ledgers: Ledgers, subject: str, figures: Figures, view: View) -> Document:
    count = len(ledgers.rows)
    title = (
        f"The prediction for {ledgers.names[0]}"
        if count == 1
        else f"Predictions for {count:,} rows"
    )
    return Document(title, _blocks(ledgers, subject, figures, view))


def _blocks(ledgers: Ledgers, subject: str, figures: Figures, view: View) -> Blocks:
    yield Paragraph(f"From {subject}.", "aside")
    count, everything = len(ledgers.rows), view.all or view.detail == "full"
    usual = 0 if view.detail == "brief" else min(count, _LEDGERS)
    worked = count if everything else usual
    for row in range(worked):
        if count > 1:
            yield Heading(f"Row {ledgers.names[row]}", in_sequence=True)
        yield from _ledger(
            ledgers, ledgers.ledger(row), figures, EVERYTHING if everything else _STEPS
        )
    if count > 1 or not worked:
        yield Heading("All predictions")
        yield from predictions_table(
            ledgers, figures, view.max_rows or (EVERYTHING if view.all else 50)
        )
        yield from left_out(worked, count, "ledger", "--detail full")


def _comparison(step: Fork) -> str:
    answer = {"missing": "missing", "unseen": "unseen"}.get(
        step.reason, "yes" if step.went == "left" else "no"
    )
    return f"{step.split}? {answer}"


def _ledger(ledgers: Ledgers, ledger: Ledger, figures: Figures, most: int) -> Blocks:
    model = ledgers.model
    is_softmax = len(model.base) > 1
    if ledger.name != row_text(ledger.values):
        yield Paragraph(f"{row_text(ledger.values)}.")
    columns = _ledger_columns(ledgers, ledger, figures, most)
    yield table(columns if is_softmax else columns[1:], keys=2 if is_softmax else 1)
    yield from _detours(ledgers, ledger)
    if model.classes is None:
        yield Paragraph(
            f"The prediction is {figures.fixed(ledger.prediction)}: "
            f"the base plus η = {in_full(model.eta)} times each leaf's weight.",
            "verdict",
        )
        return
    loss = Softmax() if is_softmax else Logistic()
    margins = [Given("", "F", margin, style="short") for margin in np.ravel(ledger.margin).tolist()]
    shares = np.ravel(ledger.prediction).tolist()
    k = int(np.argmax(shares))
    line = Line(figures, loss.prediction(margins, k), shares[k], lambda leaf: leaf.value)
    link = line.write(before=[Symbol("p", "k" if is_softmax else ""), loss.link()])
    if is_softmax:
        yield table(
            [
                ("Class", "l", model.classes),
                (Symbol("F"), "r", figures.column(margins)),
                (Symbol("p"), "r", figures.column(shares)),
            ]
        )
        yield Equations([(model.classes[k], link)])
        share = figures.fixed(shares[k])
        verdict = f"The prediction is {ledger.predicted_class}, with probability {share}."
    else:
        yield Equations([("", link)])
        share = figures.apart(shares[0], 0.5)[0].text
        verdict = (
            f"The probability of {model.classes[1]} is {share}, "
            f"so the prediction is {ledger.predicted_class}."
        )
    yield Paragraph(verdict, "verdict")


def _ledger_columns(ledgers: Ledgers, ledger: Ledger, figures: Figures, most: int) -> list[Column]:
    model = ledgers.model
    names = model.classes if len(model.base) > 1 and model.classes else [None]
    words: list[tuple[str, str, str, str]] = []
    numbers: list[tuple[Number, Number, Number]] = []
    for name, base in zip(names, model.base, strict=True):
        words.append((name or "", "base", "", ""))
        numbers.append((None, None, base))
        steps = [step for step in ledger.steps if step.class_name == name]
        hidden = steps[max(most // len(names) - 1, 1) : -1] if len(ledger.steps) > most else []
        for step in steps:
            if len(hidden) < 2 or not hidden[0].iteration <= step.iteration <= hidden[-1].iteration:
                way = [_comparison(fork) for fork in step.comparisons] or ["no split"]
                for i, text in enumerate(way):
                    is_last = i == len(way) - 1
                    words.append(
                        ("", "" if i else str(step.iteration), text, step.leaf if is_last else "")
                    )
                    numbers.append(
                        (step.weight, step.output, step.margin) if is_last else (None, None, None)
                    )
            elif step is hidden[-1]:
                words.append(
                    ("", f"{hidden[0].iteration}–{step.iteration}", "together (--detail full)", "")
                )
                numbers.append((None, sum(each.output for each in hidden), step.margin))
    total = "Log-odds " if model.classes and len(names) == 1 else "Total "
    columns: list[Column] = list(
        zip(("Class", "Tree", "Comparisons", "Leaf"), "lrll", zip(*words, strict=True), strict=True)
    )
    headers: tuple[Text, ...] = Symbol("w"), Symbol("η") * Symbol("w"), (total, Symbol("F"))
    for header, values in zip(headers, zip(*numbers, strict=True), strict=True):
        shown = iter(figures.column([value for value in values if value is not None], True))
        columns.append((header, "r", ["" if value is None else next(shown) for value in values]))
    return columns


def _detours(ledgers: Ledgers, ledger: Ledger) -> Blocks:
    """Where missing and unseen values went, and why."""
    said = {}
    had_gaps = {
        feature.name: feature.n_missing or not len(feature.values)
        for feature in ledgers.model.features
    }
    for comparison in (comparison for step in ledger.steps for comparison in step.comparisons):
        name, went = comparison.feature, comparison.went
        if comparison.reason == "unseen":
            said[name, went] = (
                f"No training row has {name} = {comparison.value}, so it goes {went}, with all "
                "other values."
            )
        elif comparison.reason == "rounded":
            said[comparison.split, went] = (
                f"The library rounds to float32 before it compares, so at {comparison.split} the "
                f"value {cell_text(comparison.value)} goes {went}."
            )
        elif comparison.reason == "missing":
            why = "the side that training chose for missing values there"
            why = why if had_gaps[name] else f"the default side, as no training row lacked {name}"
            said[comparison.split, went] = (
                f"{name} is missing, so at {comparison.split} it goes {went}: {why}."
            )
    yield from (Paragraph(sentence) for sentence in list(said.values())[:8])


def predictions_table(
    ledgers: Ledgers, figures: Figures, most: int, steps: Steps | None = None
) -> Blocks:
    """With `steps`, the rows are the problem's own new rows, whose numbers have keys."""
    shown, model = range(len(ledgers.rows))[:most], ledgers.model
    columns: list[Column] = [("Row", "l", ledgers.names[:most])]
    for feature in model.features if len(model.features) <= 4 else ():
        cells = [ledgers.rows[i].get(feature.name) for i in shown]
        numbers = iter(column_in_full(cell for cell in cells if isinstance(cell, float)))
        texts = [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]
        columns.append((feature.name, "l" if feature.levels else "r", texts))

    def column(header: str, values: Array, k: int, name: str = "predict") -> Column:
        if steps:
            keyed = [getattr(steps.new_row(row, k), name) for row in ledgers.names[:most]]
            return header, "r", figures.column(keyed, True)
        return header, "r", figures.column(values[k, :most], True)

    if model.classes is None:
        columns.append(column("Prediction", ledgers.predictions, 0))
    else:
        if len(ledgers.margins) == 1:
            columns.append(column("Log-odds", ledgers.margins, 0, "predict_margin"))
        names = model.classes[-len(ledgers.margins) :]
        columns += [column(f"p({name})", ledgers.predictions, k) for k, name in enumerate(names)]
        columns.append(("Prediction", "l", [ledgers.predicted_class(i) or "" for i in shown]))
    yield table(columns)
    yield from left_out(len(shown), len(ledgers.rows), "row", "--max-rows")
