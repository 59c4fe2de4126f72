"""`predict`: the ledger of a row's prediction."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gbexplain.document import Document, Equations, Heading, Paragraph, Text
from gbexplain.engine.formulas import Number
from gbexplain.expression import Expression, Numeral, Symbol
from gbexplain.narrate.classes import class_label
from gbexplain.narrate.models import means
from gbexplain.narrate.models.links import margin_name, to_prediction
from gbexplain.narrate.models.prediction_table import predictions_table
from gbexplain.narrate.models.saved import UNNAMED_CATEGORIES
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.introduction import cell_text, row_text
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import GAPS
from gbexplain.steps.finished import AllVotes, Followed
from gbexplain.steps.givens import node_name
from gbexplain.steps.predicted import (
    LISTED_TOTALS,
    LISTED_TREES,
    AfterTree,
    OfCategories,
    Predicted,
)
from gbexplain.steps.shap import Explained
from gbexplain.trees.ledger import Fork, Ledger, Ledgers
from gbexplain.trees.model import Model, is_unnamed
from gbexplain.trees.rows import Rows
from gbexplain.trees.thresholds import readable
from gbexplain.trees.voting import voted

_LEDGERS = 3


def explain_predictions(page: ModelPage, rows: Rows) -> Document:
    count = len(rows)
    title = (
        f"The prediction for {rows.names[0]}" if count == 1 else f"Predictions for {count:,} rows"
    )
    return Document(title, with_keys(page, _blocks(page, rows)))


def _blocks(page: ModelPage, rows: Rows) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    view = page.view
    count = len(rows)
    ledgers = Ledgers(rows)
    usual = 0 if view.detail == "brief" else min(count, _LEDGERS)
    worked = count if page.is_full else usual
    for index in range(worked):
        if count > 1:
            yield Heading(f"Row {rows.names[index]}", in_sequence=True)
        row = page.row(index)
        row.ledger = ledgers.ledger(index)  # which shares the text of each split among the rows
        yield from _ledger(page, row, EVERYTHING if page.is_full else LISTED_TREES)
    if count > 1 or not worked:
        yield Heading("All predictions")
        most = view.max_rows or (EVERYTHING if view.all else 50)
        yield from predictions_table(rows, page.figures, most, page)
        yield from left_out(worked, count, "ledger", "--detail full")


def _comparison(step: Fork) -> str:
    answer = step.went if step.is_multiway else "yes" if step.went == "left" else "no"
    answer = {"missing": "missing", "unseen": "unseen"}.get(step.reason, answer)
    return f"{step.split}? {answer}"


def _ledger(page: ModelPage, row: Followed, most: int) -> Blocks:
    model = page.model
    ledger = row.ledger
    has_several = len(model.base) > 1
    if ledger.name != row_text(ledger.values):
        yield Paragraph(f"{row_text(ledger.values)}.")
    yield from _statistics(page, row, most)
    if model.leaves_hold == "votes":
        yield from _votes(page, row, most)
        return
    if model.is_mean:
        ways = [list(map(_comparison, x.comparisons)) for x in ledger.steps[:: len(model.base)]]
        yield from means.ledger(page, row, ways, most)
        yield from _detours(model, ledger, most)
        yield from _by_feature(page, row)
        yield from to_prediction(page, row)
        return
    columns = _ledger_columns(page, row)
    yield table(columns if has_several else columns[1:], keys=2 if has_several else 1, answers=1)
    yield from _linear_leaves(page, row, most)
    yield from _detours(model, ledger, most)
    yield from _as_float32(row, page.figures)
    yield from _by_feature(page, row)
    if model.link.is_identity and not has_several and not model.last_steps:
        eta = (
            f"η = {in_full(model.eta)} times each leaf's weight"
            if model.eta
            else "what each leaf adds"
        )
        text = page.figures.fixed(without_noise(model, ledger.prediction))
        value = Numeral(text, Predicted(row, 0).predict)
        yield Paragraph(("The prediction is ", value, f": the base plus {eta}."), "verdict")
    else:
        yield from to_prediction(page, row)


def without_noise(model: Model, total: Number) -> Number:
    """0 for a sum whose terms cancel, in place of what float64 leaves of them."""
    return 0 if abs(total) < 1e-14 * np.abs(model.base).max() else total


def _as_float32(followed: Followed, figures: Figures) -> Blocks:
    """A library that compares in float64 gives another answer if it is handed a rounded row."""
    rows, row = followed.rows, followed.index
    model = rows.model
    forest = model.forest
    if forest.comparing.float32 or model.identity.library.key == "gbexplain":
        return
    if model.transform and model.transform.origins:  # the steps would round it, in their own way
        return
    X = rows.X[:, [row]]
    rounded = X.clip(-3e38, 3e38).astype(np.float32).astype(float)
    for own, other in zip(followed.leaves, model.reach(rounded)[:, 0], strict=True):
        if own != other:
            ways = zip(forest.way_to(own), forest.way_to(other), strict=False)
            fork = [node for node, same in ways if node == same][-1]
            index = forest.feature[fork]
            split = readable(forest.split(fork, model.columns), np.r_[X[index], rounded[index]])
            predictions = model.predict(model.margins(rounded, rows.starts[:, [row]]))
            values = listing(figures.fixed(without_noise(model, x)) for x in predictions[:, 0])
            yield Paragraph(
                f"As float32, {in_full(X[index, 0])} is {in_full(rounded[index, 0])}, which goes "
                f"the other way at {split.text(model.columns)}. Given the row as float32, "
                f"{model.identity.library.name} would predict {values}.",
                "warning",
            )
            return


def _votes(page: ModelPage, row: Followed, most: int) -> Blocks:
    """AdaBoost's ledger."""
    model = page.model
    figures = page.figures
    ledger = row.ledger
    n_margins = len(model.base)
    steps, classes = ledger.steps[::n_margins], model.classes or ()
    votes = [voted(model, leaf) for leaf in row.leaves[::n_margins]]
    shown = range(len(steps)) if len(steps) <= most else [*range(most - 1), len(steps) - 1]
    trees, chosen = [str(i + 1) for i in shown], [class_label(classes, votes[i]) for i in shown]
    ways = [", ".join(map(_comparison, steps[i].comparisons)) or "no split" for i in shown]
    says: list[Text] = [
        *page.keyed(
            figures.column((page.steps.scales[i] for i in shown), True),
            (page.steps.say(i + 1) for i in shown),
        )
    ]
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
        own = [i * n_margins + k for i in shown]
        cells = figures.column((ledger.steps[tree].margin for tree in own), True)
        totals = page.keyed(cells, (AfterTree(row, tree).margin for tree in own))
        columns.append((("Total ", Symbol("F"), f"({name})" if name else ""), "r", totals))
    yield table(columns, answers=n_margins)
    yield from _detours(model, ledger, most)
    if model.link.gives_probabilities:
        whole = figures.of(AllVotes(page.steps).total_alpha)
        yield Paragraph(
            ("scikit-learn divides by the total of every α, ", whole, ", for a probability.")
        )
        yield from to_prediction(page, row)
    else:
        rule = "which has the highest total" if n_margins > 1 else "the sign of the total vote"
        totals = sorted(np.ravel(ledger.margin).tolist())
        if totals[-1] == (totals[-2] if n_margins > 1 else 0):
            rule = "as the votes tie, and a tie goes to the first class"
        name = class_label(classes, classes.index(ledger.predicted_class or ""))
        yield Paragraph(f"The prediction is {name}, {rule}.", "verdict")


def _statistics(page: ModelPage, row: Followed, most: int) -> Blocks:
    asked = dict.fromkeys(fork.feature for step in row.ledger.steps for fork in step.comparisons)
    by_name = {each.name: each for each in page.model.statistics}
    used = [by_name[name] for name in asked if name in by_name]
    if not used:
        return
    shown = used[: most // 5]
    kinds = {each.meaning: each.name for each in reversed(shown)}
    yield Paragraph(
        "The trees split on target statistics. Each takes two counts from the training rows that "
        "have this row's category, adds a prior to both, and scales their ratio. "
        + "The targets are put in groups from 0, which for two classes are the classes. "
        + " ".join(
            f"For {name} the counts are {meaning}." for meaning, name in reversed(kinds.items())
        )
    )
    yield Equations([("", page.line(OfCategories(row, each).predict_statistic)) for each in shown])
    yield from left_out(len(shown), len(used), "statistic", "--detail full")


def _linear_leaves(page: ModelPage, row: Followed, most: int) -> Blocks:
    forest = page.model.forest
    lines = []
    for tree in page.model.trees.tolist() if forest.linear else ():
        after = AfterTree(row, tree)
        if after.is_linear and (features := forest.linear[after.leaf].features):
            names = listing(page.model.columns[i].name for i in features)
            lines.append(
                (f"Tree {forest.iterations[tree]}, on {names}", page.line(after.predict_output))
            )
    if lines:
        yield Paragraph(
            "A leaf is a linear model. If one of its features is missing, it adds its plain "
            "value instead."
        )
        yield Equations(lines[: most // 5])
        yield from left_out(len(lines[: most // 5]), len(lines), "leaf", "--detail full")


def _by_feature(page: ModelPage, row: Followed) -> Blocks:
    model = page.model
    by_feature = row.ledger.by_feature
    if by_feature is None or not by_feature.totals:
        return
    k = int(np.argmax(row.ledger.prediction))
    predicted = Predicted(row, k)
    shown = predicted.totals[: EVERYTHING if page.is_full else LISTED_TOTALS]
    entries = [("Mean, by cover", Explained(row).whole(k).shap_base)]
    entries += [(each.at.name or "", each) for each in shown]
    if len(shown) < len(predicted.totals):
        rest = predicted.other_features
        entries.append((counted(len(rest.terms), "other"), rest.others))
    names, values = zip(*entries, ("Total F", predicted.predict_margin), strict=True)
    of = f" for {model.output_names[k]}" if len(model.base) > 1 else ""
    yield Paragraph(
        f"Totals by feature{of}. Each comparison moves the row to leaves with another mean, "
        "weighted by their covers, and its feature is given that change."
    )
    yield table([("Feature", "l", names), ("Adds", "r", page.figures.column(values, True))])


class _Line(NamedTuple):
    """Of a ledger. The last three are its figures, where it has them."""

    words: tuple[str, str, str, str]
    k: int = 0
    tree: int | None = None  # after which the row has that margin
    weight: Number = None
    output: Number = None
    margin: Number = None


def _ledger_lines(page: ModelPage, row: Followed) -> Iterator[_Line]:
    ledger = row.ledger
    names = page.model.output_names
    for k, base in enumerate(np.ravel(ledger.base).tolist()):
        yield _Line((names[k] or "", "base", "", ""), k, margin=base)
        hidden = [] if page.is_full else Predicted(row, k).folded
        for tree in row.trees(k):
            step = ledger.steps[tree]
            if not hidden or not hidden[0] <= tree <= hidden[-1]:
                way = [_comparison(fork) for fork in step.comparisons] or ["no split"]
                labels = [str(step.iteration), *[""] * (len(way) - 1)]
                for label, text in zip(labels[:-1], way, strict=False):
                    yield _Line(("", label, text, ""))
                words = "", labels[-1], way[-1], step.leaf
                yield _Line(
                    words, k, tree, weight=step.weight, output=step.output, margin=step.margin
                )
            elif tree == hidden[-1]:
                span = f"{ledger.steps[hidden[0]].iteration}–{step.iteration}"
                added = sum(ledger.steps[each].output for each in hidden)
                words = "", span, "together (--detail full)", ""
                yield _Line(words, k, tree, output=added, margin=step.margin)


def _ledger_columns(page: ModelPage, row: Followed) -> list[Column]:
    model = page.model
    lines = list(_ledger_lines(page, row))

    def step_of(line: _Line, name: str) -> Expression | None:
        if line.tree is None:
            return page.steps.start(row, line.k)
        after = AfterTree(row, line.tree)
        if name == "margin":
            return after.margin
        if not line.words[-1]:  # several trees together
            return Predicted(row, line.k).other_trees.others
        return after.added if name == "output" else after.weight

    def column(header: Text, name: str) -> Column:
        filled = [line for line in lines if getattr(line, name) is not None]
        figures = page.figures.column([getattr(line, name) for line in filled], True)
        cells = iter(page.keyed(figures, (step_of(line, name) for line in filled)))
        return header, "r", ["" if getattr(line, name) is None else next(cells) for line in lines]

    words = zip(*(line.words for line in lines), strict=True)
    return [
        *zip(("Class", "Tree", "Comparisons", "Leaf"), "lrll", words, strict=True),
        *([column(Symbol("w"), "weight")] if model.eta else []),
        column(Symbol("η") * Symbol("w") if model.eta else "Adds", "output"),
        column((f"{margin_name(model)} ", Symbol("F")), "margin"),
    ]


def _detours(model: Model, ledger: Ledger, most: int) -> Blocks:
    """Where missing and unseen values went, and why."""
    said = {}
    never_missing = {c.name for c in model.features if len(c.values) and not c.n_missing}
    forks = [(step, fork) for step in ledger.steps for fork in step.comparisons]
    for step, comparison in forks:
        name, went = comparison.feature, comparison.went
        if comparison.is_multiway:
            if comparison.reason == "unseen" or (comparison.reason == "missing" and went != GAPS):
                said[name, comparison.node] = (
                    f"At {node_name(comparison.node)} no training row has {name} = "
                    f"{cell_text(comparison.value)}, so it takes the largest branch, {went}."
                )
        elif comparison.reason == "unseen":
            like = (
                "as a missing value does"
                if model.identity.library.unseen == "missing"
                else "with all other values"
            )
            unlisted = [*model.coded, *model.hashes]
            is_code = any(model.features[i].name == name for i in unlisted)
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
