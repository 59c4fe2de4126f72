"""`predict`: the ledger of a row's prediction."""

from collections.abc import Sequence

from gbexplain.document import Document, Equations, Heading, Math, Paragraph, Text
from gbexplain.models.ledger import Fork, Ledger, Ledgers
from gbexplain.narrate.arithmetic import SOFTMAX, Arithmetic
from gbexplain.narrate.number_format import Figures, equals, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, left_out, table
from gbexplain.narrate.run.introduction import cell_text, row_text
from gbexplain.problem import Settings, View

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
    steps = (
        ledger.steps
        if len(ledger.steps) <= most
        else ledger.steps[: most - len(model.base)] + ledger.steps[-len(model.base) :]
    )
    rows: list[Sequence[str]] = []
    for k, name in enumerate(model.classes if is_softmax and model.classes else [None]):
        rows.append([name or "", "base", "", "", "", "", figures.fixed(model.base[k])])
        for step in (step for step in steps if step.class_name == name):
            way = [_comparison(comparison) for comparison in step.comparisons] or ["no split"]
            rows += [
                ["", str(step.iteration) * (i == 0), text, "", "", "", ""]
                for i, text in enumerate(way[:-1])
            ]
            numbers = map(figures.fixed, (step.weight, step.output, step.margin))
            rows.append(["", str(step.iteration) * (len(way) == 1), way[-1], step.leaf, *numbers])
    total: Text = (
        ("Log-odds ", Math("F")) if model.classes and not is_softmax else ("Total ", Math("F"))
    )
    headers: list[Text] = ["Class", "Tree", "Comparisons", "Leaf", Math("w"), Math("η × w"), total]
    columns = list(zip(headers, "lrllrrr", zip(*rows, strict=True), strict=True))
    yield table(columns[not is_softmax :], keys=1 + is_softmax)
    yield from left_out(len(steps), len(ledger.steps), "tree", "--detail full")
    yield from _detours(ledgers, ledger)
    if isinstance(ledger.prediction, list) and isinstance(ledger.margin, list):
        yield Equations([("", f"p_k = {SOFTMAX}")])
        yield table(
            [
                ("Class", "l", model.classes or ()),
                (Math("F"), "r", figures.column(ledger.margin)),
                (Math("p"), "r", figures.column(ledger.prediction)),
            ]
        )
        yield Paragraph(
            f"The prediction is {ledger.predicted_class}, with probability "
            f"{figures.fixed(max(ledger.prediction))}.",
            "verdict",
        )
    elif model.classes:
        arithmetic = Arithmetic(figures, Settings("xgb", "logistic", model.eta))
        yield Equations([("", equals("p", arithmetic.sigmoid(ledger.margin, ledger.prediction)))])
        yield Paragraph(
            f"The probability of {model.classes[1]} is {figures.fixed(ledger.prediction)}, so the "
            f"prediction is {ledger.predicted_class}.",
            "verdict",
        )
    else:
        yield Paragraph(
            f"The prediction is {figures.fixed(ledger.prediction)}: "
            f"the base plus η = {in_full(model.eta)} times each leaf's weight.",
            "verdict",
        )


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
        elif comparison.reason == "missing":
            why = "the side that training chose for missing values there"
            why = why if had_gaps[name] else f"the default side, as no training row lacked {name}"
            said[comparison.split, went] = (
                f"{name} is missing, so at {comparison.split} it goes {went}: {why}."
            )
    yield from (Paragraph(sentence) for sentence in list(said.values())[:8])


def predictions_table(ledgers: Ledgers, figures: Figures, most: int) -> Blocks:
    shown, classes = range(len(ledgers.rows))[:most], ledgers.model.classes
    columns: list[tuple[Text, str, Sequence[Text]]] = [("Row", "l", ledgers.names[:most])]
    if len(ledgers.model.features) <= 4:
        for feature in ledgers.model.features:
            columns.append(
                (
                    feature.name,
                    "l" if feature.levels else "r",
                    [cell_text(ledgers.rows[i].get(feature.name)) for i in shown],
                )
            )
    if classes is None:
        columns.append(
            ("Prediction", "r", [figures.fixed(value) for value in ledgers.predictions[0, :most]])
        )
    else:
        if len(ledgers.margins) == 1:
            columns.append(("Log-odds", "r", figures.column(ledgers.margins[0, :most])))
        names = classes[-len(ledgers.margins) :]
        columns += [
            (f"p({name})", "r", figures.column(p[:most]))
            for name, p in zip(names, ledgers.predictions, strict=True)
        ]
        columns.append(("Prediction", "l", [ledgers.predicted_class(i) or "" for i in shown]))
    yield table(columns)
    yield from left_out(len(shown), len(ledgers.rows), "row", "--max-rows")
