"""`predict`: the ledger of a row's prediction."""

import numpy as np

from gbexplain.document import Document, Equations, Heading, Paragraph, Text
from gbexplain.engine.formulas import Number
from gbexplain.expression import Symbol, Words, total
from gbexplain.narrate.classes import class_label
from gbexplain.narrate.models.links import margin_name, prediction_name, to_prediction
from gbexplain.narrate.models.saved import UNNAMED_CATEGORIES
from gbexplain.narrate.number_format import Figures, column_in_full, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.narrate.run.introduction import cell_text, row_text
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem import View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Given
from gbexplain.trees.ledger import Fork, Ledger, Ledgers
from gbexplain.trees.model import Model, is_unnamed
from gbexplain.trees.rows import Rows
from gbexplain.trees.thresholds import readable
from gbexplain.trees.voting import voted

_LEDGERS, _STEPS = 3, 30


def explain_predictions(ledgers: Ledgers, subject: str, figures: Figures, view: View) -> Document:
    count = len(ledgers.rows)
    title = (
        f"The prediction for {ledgers.rows.names[0]}"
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
            yield Heading(f"Row {ledgers.rows.names[row]}", in_sequence=True)
        yield from _ledger(ledgers, row, figures, EVERYTHING if everything else _STEPS)
    if count > 1 or not worked:
        yield Heading("All predictions")
        yield from predictions_table(
            ledgers.rows, figures, view.max_rows or (EVERYTHING if view.all else 50)
        )
        yield from left_out(worked, count, "ledger", "--detail full")


def _comparison(step: Fork) -> str:
    answer = {"missing": "missing", "unseen": "unseen"}.get(
        step.reason, "yes" if step.went == "left" else "no"
    )
    return f"{step.split}? {answer}"


def _ledger(ledgers: Ledgers, row: int, figures: Figures, most: int) -> Blocks:
    model, ledger = ledgers.model, ledgers.ledger(row)
    has_several = len(model.base) > 1
    if ledger.name != row_text(ledger.values):
        yield Paragraph(f"{row_text(ledger.values)}.")
    yield from _statistics(ledgers, row, ledger, figures, most)
    if model.alphas:
        yield from _votes(ledgers, row, ledger, figures, most)
        return
    columns = _ledger_columns(ledgers, ledger, figures, most)
    yield table(columns if has_several else columns[1:], keys=2 if has_several else 1, answers=1)
    yield from _linear_leaves(ledgers, row, figures, most)
    yield from _detours(ledgers, ledger, most)
    yield from _as_float32(ledgers, row, figures)
    yield from _by_feature(model, ledger, figures, most)
    if model.link.is_identity and not has_several:
        eta = (
            f"η = {in_full(model.eta)} times each leaf's weight"
            if model.eta
            else "what each leaf adds"
        )
        value = figures.fixed(without_noise(model, ledger.prediction))
        yield Paragraph(f"The prediction is {value}: the base plus {eta}.", "verdict")
    else:
        yield from to_prediction(ledgers.rows, row, figures)


def without_noise(model: Model, total: Number) -> Number:
    """0 for a sum whose terms cancel, in place of what float64 leaves of them."""
    return 0 if abs(total) < 1e-14 * np.abs(model.base).max() else total


def _as_float32(ledgers: Ledgers, row: int, figures: Figures) -> Blocks:
    """A library that compares in float64 gives another answer if it is handed a rounded row."""
    model, forest, rows = ledgers.model, ledgers.forest, ledgers.rows
    if forest.comparing.float32 or model.identity.library.key == "gbexplain":
        return
    X = rows.X[:, [row]]
    rounded = X.clip(-3e38, 3e38).astype(np.float32).astype(float)
    for own, other in zip(ledgers.leaves(row), model.reach(rounded)[:, 0], strict=True):
        if own != other:
            ways = zip(forest.way_to(own), forest.way_to(other), strict=False)
            fork = [node for node, same in ways if node == same][-1]
            index = forest.feature[fork]
            split = readable(forest.split(fork, model.columns), np.r_[X[index], rounded[index]])
            predictions = model.link.predict(model.margins(rounded, rows.starts[:, [row]]))
            values = listing(figures.fixed(without_noise(model, x)) for x in predictions[:, 0])
            yield Paragraph(
                f"As float32, {in_full(X[index, 0])} is {in_full(rounded[index, 0])}, which goes "
                f"the other way at {split.text(model.columns)}. Given the row as float32, "
                f"{model.identity.library.name} would predict {values}.",
                "warning",
            )
            return


def _votes(ledgers: Ledgers, row: int, ledger: Ledger, figures: Figures, most: int) -> Blocks:
    """AdaBoost's ledger."""
    model, n_margins = ledgers.model, len(ledgers.model.base)
    steps, classes = ledger.steps[::n_margins], model.classes or ()
    votes = [voted(model, leaf) for leaf in ledgers.leaves(row)[::n_margins].tolist()]
    shown = range(len(steps)) if len(steps) <= most else [*range(most - 1), len(steps) - 1]
    trees, chosen = [str(i + 1) for i in shown], [class_label(classes, votes[i]) for i in shown]
    ways = [", ".join(map(_comparison, steps[i].comparisons)) or "no split" for i in shown]
    says: list[Text] = [*figures.column((model.alphas[i] for i in shown), True)]
    if len(shown) < len(steps):
        trees[-1], ways[-1] = f"{most}–{len(steps)}", "together (--detail full)"
        chosen[-1] = says[-1] = ""
    columns: list[Column] = [
        ("Tree", "r", trees),
        ("Comparisons", "l", ways),
        ("Votes for", "l", chosen),
        (Symbol("α"), "r", says),
    ]
    for k, name in enumerate(model.output_names):
        totals = figures.column((ledger.steps[i * n_margins + k].margin for i in shown), True)
        columns.append((("Total ", Symbol("F"), f"({name})" if name else ""), "r", totals))
    yield table(columns, answers=n_margins)
    yield from _detours(ledgers, ledger, most)
    if model.link.gives_probabilities:
        yield Paragraph(
            f"scikit-learn divides by the total of every α, {figures.fixed(model.link.divisor)}, "
            "for a probability."
        )
        yield from to_prediction(ledgers.rows, row, figures)
    else:
        rule = "which has the highest total" if n_margins > 1 else "the sign of the total vote"
        totals = sorted(np.ravel(ledger.margin).tolist())
        if totals[-1] == (totals[-2] if n_margins > 1 else 0):
            rule = "as the votes tie, and a tie goes to the first class"
        name = class_label(classes, classes.index(ledger.predicted_class or ""))
        yield Paragraph(f"The prediction is {name}, {rule}.", "verdict")


def _statistics(ledgers: Ledgers, row: int, ledger: Ledger, figures: Figures, most: int) -> Blocks:
    asked = dict.fromkeys(fork.feature for step in ledger.steps for fork in step.comparisons)
    by_name = {each.name: each for each in ledgers.model.statistics}
    used = [by_name[name] for name in asked if name in by_name]
    if not used:
        return
    shown, lines = used[: most // 5], []
    for each in shown:
        hits, all_rows = (
            Given("", "", x, style="short") for x in each.counts(ledgers.rows.in_order[row])
        )
        lines.append(
            (
                "",
                calculated(
                    figures,
                    Words(each.name),
                    each.formula(hits, all_rows, lambda x: Given("", "", x)),
                ),
            )
        )
    kinds = {each.meaning: each.name for each in reversed(shown)}
    yield Paragraph(
        "The trees split on target statistics. Each takes two counts from the training rows that "
        "have this row's category, adds a prior to both, and scales their ratio. "
        + "The targets are put in groups from 0, which for two classes are the classes. "
        + " ".join(
            f"For {name} the counts are {meaning}." for meaning, name in reversed(kinds.items())
        )
    )
    yield Equations(lines)
    yield from left_out(len(shown), len(used), "statistic", "--detail full")


def _linear_leaves(ledgers: Ledgers, row: int, figures: Figures, most: int) -> Blocks:
    forest, values, lines = ledgers.forest, ledgers.rows.X[:, row], []
    for tree, leaf in enumerate(ledgers.leaves(row).tolist() if forest.linear else ()):
        line = forest.linear.get(leaf)
        if line and line.features and not np.isnan(values[list(line.features)]).any():
            terms = [
                Given("", "", slope, style="short") * Given("", "", values[i])
                for i, slope in zip(line.features, line.slopes, strict=True)
            ]
            formula = total([Given("", "", line.constant, style="short"), *terms])
            names = listing(ledgers.model.columns[i].name for i in line.features)
            lines.append(
                (
                    f"Tree {forest.iterations[tree]}, on {names}",
                    calculated(figures, Words("adds"), formula),
                )
            )
    if lines:
        yield Paragraph(
            "A leaf is a linear model. If one of its features is missing, it adds its plain "
            "value instead."
        )
        yield Equations(lines[: most // 5])
        yield from left_out(len(lines[: most // 5]), len(lines), "leaf", "--detail full")


def _by_feature(model: Model, ledger: Ledger, figures: Figures, most: int) -> Blocks:
    if ledger.by_feature is None or not ledger.by_feature.totals:
        return
    k = int(np.argmax(ledger.prediction))
    totals = {name: np.ravel(each).tolist()[k] for name, each in ledger.by_feature.totals.items()}
    ranked = sorted(totals.items(), key=lambda item: -abs(item[1]))
    entries = [
        ("Mean, by cover", np.ravel(ledger.by_feature.average).tolist()[k]),
        *ranked[: most // 3],
    ]
    if rest := ranked[most // 3 :]:
        entries.append((counted(len(rest), "other"), sum(value for _, value in rest)))
    names, values = zip(*entries, ("Total F", np.ravel(ledger.margin).tolist()[k]), strict=True)
    of = f" for {model.output_names[k]}" if len(model.base) > 1 else ""
    yield Paragraph(
        f"Totals by feature{of}. Each comparison moves the row to leaves with another mean, "
        "weighted by their covers, and its feature is given that change."
    )
    yield table([("Feature", "l", names), ("Adds", "r", figures.column(values, True))])


def _ledger_columns(ledgers: Ledgers, ledger: Ledger, figures: Figures, most: int) -> list[Column]:
    model = ledgers.model
    names = model.output_names
    words: list[tuple[str, str, str, str]] = []
    numbers: list[tuple[Number, Number, Number]] = []
    for name, base in zip(names, np.ravel(ledger.base).tolist(), strict=True):
        words.append((name or "", "base", "", ""))
        numbers.append((None, None, base))
        steps = [step for step in ledger.steps if step.class_name == name]
        hidden = steps[max(most // len(names) - 1, 1) : -1] if len(ledger.steps) > most else []
        for position, step in enumerate(steps):
            if len(hidden) < 2 or not len(steps) - 1 - len(hidden) <= position < len(steps) - 1:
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
    running = f"{margin_name(model)} "
    columns: list[Column] = list(
        zip(("Class", "Tree", "Comparisons", "Leaf"), "lrll", zip(*words, strict=True), strict=True)
    )
    headers: tuple[Text, ...] = (
        Symbol("w"),
        Symbol("η") * Symbol("w") if model.eta else "Adds",
        (running, Symbol("F")),
    )
    for header, values in list(zip(headers, zip(*numbers, strict=True), strict=True))[
        0 if model.eta else 1 :
    ]:
        shown = iter(figures.column([value for value in values if value is not None], True))
        columns.append((header, "r", ["" if value is None else next(shown) for value in values]))
    return columns


def _detours(ledgers: Ledgers, ledger: Ledger, most: int) -> Blocks:
    """Where missing and unseen values went, and why."""
    said = {}
    never_missing = {c.name for c in ledgers.model.features if len(c.values) and not c.n_missing}
    forks = [(step, fork) for step in ledger.steps for fork in step.comparisons]
    for step, comparison in forks:
        name, went = comparison.feature, comparison.went
        if comparison.reason == "unseen":
            like = (
                "as a missing value does"
                if ledgers.model.identity.library.unseen == "missing"
                else "with all other values"
            )
            unlisted = [*ledgers.model.coded, *ledgers.model.hashes]
            is_code = any(ledgers.model.features[i].name == name for i in unlisted)
            said[name, went] = (
                f"No {'split lists' if is_code else 'training row has'} {name} = "
                f"{cell_text(comparison.value)}, so it goes {went}, {like}."
            )
        elif comparison.reason == "rounded":
            said[comparison.split, went] = (
                f"The library rounds to float32 before it compares, so at {comparison.split} the "
                f"value {cell_text(comparison.value)} goes {went}."
            )
        elif comparison.reason == "missing":
            why = "that split's side for missing values"
            if name in never_missing:
                why = f"the default side, as no row of the table lacks {name}"
            gap = (
                "is missing"
                if comparison.value is None
                else f"= {cell_text(comparison.value)} counts as missing"
            )
            said.setdefault(
                (comparison.split, went),
                f"{name} {gap}, so at {comparison.split} it goes {went} in tree {step.iteration}: "
                f"{why}.",
            )
    if any(is_unnamed(fork.split.removeprefix(f"{fork.feature} = ")) for _, fork in forks):
        yield Paragraph(UNNAMED_CATEGORIES, "aside")
    yield from map(Paragraph, list(said.values())[: most // 4 + 1])
    yield from left_out(most // 4 + 1, len(said), "such remark", "--detail full")


def predictions_table(
    rows: Rows, figures: Figures, most: int, steps: Steps | None = None
) -> Blocks:
    """With `steps`, the rows are the problem's own new rows, whose numbers have keys."""
    shown, model = range(len(rows))[:most], rows.model
    columns: list[Column] = [("Row", "l", rows.names[:most])]
    for feature in model.features if len(model.features) <= 4 else ():
        cells = [rows.cells[i].get(feature.name) for i in shown]
        numbers = iter(column_in_full(cell for cell in cells if isinstance(cell, float)))
        texts = [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]
        columns.append((feature.name, "l" if feature.levels else "r", texts))

    def column(header: str, values: Array, k: int, name: str = "predict") -> Column:
        if steps:
            keyed = [getattr(steps.new_row(row, k), name) for row in rows.names[:most]]
            return header, "r", figures.column(keyed, True)
        return header, "r", figures.column(values[k, :most], True)

    if model.classes is None:
        columns += [
            column(name or prediction_name(model), rows.predictions, k)
            for k, name in enumerate(model.output_names)
        ]
    else:
        if len(rows.margins) == 1:
            columns.append(column(margin_name(model), rows.margins, 0, "predict_margin"))
        names = model.classes[-len(rows.margins) :] if model.link.gives_probabilities else ()
        columns += [column(f"p({name})", rows.predictions, k) for k, name in enumerate(names)]
        columns.append(("Prediction", "l", (rows.classes or [])[:most]))
    yield table(columns)
    yield from left_out(len(shown), len(rows), "row", "--max-rows")
