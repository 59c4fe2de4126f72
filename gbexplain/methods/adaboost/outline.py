"""AdaBoost's worked example: the row weights, ε and α, the update, the vote and the bound."""

from typing import Literal

import numpy as np

from gbexplain.document import Chart, Equations, Heading, Panel, Paragraph, Series, Text
from gbexplain.expression import (
    Expression,
    Symbol,
    Words,
    apply,
    equal,
    in_symbols,
    phrase,
    sign,
    total,
)
from gbexplain.methods.adaboost.kernel import class_of
from gbexplain.methods.adaboost.narrator import wrong_rows
from gbexplain.methods.adaboost.rounds import VoteRow, round_at, vote_row
from gbexplain.methods.adaboost.steps import VoteTotals
from gbexplain.narrate.classes import SIGNS, class_label
from gbexplain.narrate.meanings import MEANINGS
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import Blocks, Column, Page, left_out, table
from gbexplain.narrate.run import charts, introduction, summary
from gbexplain.narrate.run.narrator import Lines, narrator_of
from gbexplain.narrate.run.outlines import Outline
from gbexplain.narrate.worked_line import symbols_of
from gbexplain.problem.errors import counted
from gbexplain.trace.nodes import Tree

_W, _U, _Y, _Z = Symbol("w"), Symbol("u"), Symbol("y"), Symbol("Z")
_ALPHA, _ERROR = Symbol("α"), Symbol("ε")


def what_is_predicted(page: Page) -> str:
    classes, target = page.data.classes or (), page.data.target.name
    if len(classes) > 2:
        return (
            f"Each tree votes for one of the K = {len(classes)} classes of {target}. The method "
            "is SAMME, in which a tree need only beat guessing."
        )
    signs = f"y is +1 where {target} is {classes[1]}, and −1 where it is {classes[0]}. "
    return ("" if classes == ("-1", "1") else signs) + "Each tree votes +1 or −1 for a row."


def formulas(page: Page) -> Lines:
    has_half = page.settings.vote == "half"
    narrator = narrator_of(page)
    row = vote_row(page.steps, 1, 0)
    say = in_symbols(row.round.alpha_formula(has_half))
    wrong, right = (in_symbols(x, subscripts=False) for x in row.scalings(_ALPHA, has_half))
    total_scaled = equal(_Z, symbols_of(row.round.Z))
    error = symbols_of(row.round.error, subscripts=False)
    votes = apply("Sum", narrator.for_any_tree(narrator.root.output.expression))
    for_a_class = equal(Symbol("F", "k"), phrase(votes, "over the trees that vote for k"))
    return [
        ("Error", equal(_ERROR, phrase(error, "over the wrong rows"))),
        ("Say", equal(_ALPHA, say)),
        ("A wrong row", equal(_U, wrong)),
        ("A right row", equal(_U, right)),
        ("New weights", phrase(equal(_W, in_symbols(row.normalised)), "with", total_scaled)),
        ("Total vote", for_a_class if page.steps.classes else equal(Symbol("F"), votes)),
    ]


def method(page: Page) -> Blocks:
    yield Paragraph(
        f"{what_is_predicted(page)} Every row has a weight w, and the weights add up to 1. After "
        "each tree the rows that it got wrong weigh more, so the next tree attends to them. "
        f"{MEANINGS['say']}"
    )
    yield Equations(formulas(page))
    yield introduction.the_trees(page)


def where_rows_start(page: Page) -> str:
    if page.steps.is_weighted:
        return "Each row starts with its share of the table's weights v."
    return "All rows start with the same weight."


def start(page: Page) -> Blocks:
    yield Paragraph(where_rows_start(page))
    label = f"Row {page.data.row_id(0)}" if page.steps.is_weighted else ""
    yield Equations([(label, page.line(vote_row(page.steps, 0, 0).weights))])


def _rows(page: Page, iteration: int) -> list[VoteRow]:
    return [vote_row(page.steps, iteration, row) for row in page.shown_rows]


def _classes(page: Page, header: Text, classes: list[int]) -> Column:
    cells = [class_label(page.data.classes, k, with_name=False) for k in classes]
    return header, "l" if page.steps.classes else "r", cells


def targets(page: Page) -> Column:
    return _classes(page, _Y, [int(page.data.y[row]) for row in page.shown_rows])


def before_tree(page: Page, tree: Tree) -> Blocks:
    rows = _rows(page, tree.iteration - 1)
    features = introduction.data_columns(page)[: len(page.data.features)]
    weights = page.numbers(rows[0].weights.symbol, [row.weights for row in rows], fixed=True)
    yield table(
        [page.id_column(), *(features if len(features) <= 3 else ()), targets(page), weights]
    )
    yield from page.rows_left_out()


def say(page: Page, tree: Tree) -> Blocks:
    own = round_at(page.steps, tree.iteration)
    yield wrong_rows(page, tree.iteration)
    alpha = page.line(own.alpha, symbols=page.first("alpha"))
    yield Equations([("Error", page.line(own.error)), ("Say", alpha)])
    yield from _ending(page, tree)


def _ending(page: Page, tree: Tree) -> Blocks:
    own, K = round_at(page.steps, tree.iteration).record, len(page.data.classes or ())
    if own.ending == "perfect":
        given = "scikit-learn gives it α = 1"
        if not page.settings.like:
            given = f"It is given α = {in_full(own.alpha)}, enough to decide every row by itself"
        yield Paragraph(
            "AdaBoost stops here: with ε = 0 no row is left to attend to, and the formula would "
            f"make α infinite. {given}.",
            "verdict",
        )
    elif own.ending == "chance":
        outlook = (
            "The weights would not change, and every later tree would be this one again. Deeper "
            "trees (--depth) may do better."
        )
        if any(node.chosen_by == "force" for node in tree.nodes):
            outlook = "A tree that is not forced may do better."
        yield Paragraph(
            f"AdaBoost stops here: an error of {K - 1}/{K} is no better than chance, so α is 0. "
            + outlook,
            "verdict",
        )


def update(page: Page, tree: Tree) -> Blocks:
    own, rows = round_at(page.steps, tree.iteration), _rows(page, tree.iteration)
    if own.record.ending:
        yield Paragraph("They stay as they were.")
        return
    is_wrong = own.record.is_wrong
    wrong, right = (
        vote_row(page.steps, tree.iteration, int(x.argmax())) for x in (is_wrong, ~is_wrong)
    )
    lines: Lines = []
    for word, row in (("wrong", wrong), ("right", right)):
        label = f"Row {page.data.row_id(row.at.cell or 0)}, {word}"
        lines.append(
            (
                label,
                page.line(
                    row.weights if page.settings.fractions else row.scaled, page.settings.fractions
                ),
            )
        )
    if page.settings.fractions and page.first("exact weights"):
        yield Paragraph("With α and Z written out, the update needs only ε, and stays exact.")
    lines.append(("All rows", page.line(own.Z)))
    if not page.settings.fractions:
        lines.append((f"Row {page.data.row_id(wrong.at.cell or 0)}", page.line(wrong.weights)))
    yield Equations(lines)
    leaves = [tree.by_path[tree.rows.leaves[row]] for row in page.shown_rows]
    yield table(
        [
            page.id_column(),
            targets(page),
            _classes(page, "Vote", [class_of(leaf.weight, page.trace.setup) for leaf in leaves]),
            ("", "l", ["wrong" if is_wrong[row] else "" for row in page.shown_rows]),
            page.numbers(rows[0].old_weight.symbol, [row.old_weight for row in rows], True),
            *(
                []
                if page.settings.fractions
                else [page.numbers(_U, [x.scaled for x in rows], True)]
            ),
            page.numbers(rows[0].weights.symbol, [row.weights for row in rows], True),
        ]
    )


def in_brief(page: Page, tree: Tree) -> Blocks:
    own, figures = round_at(page.steps, tree.iteration), page.figures
    error, alpha, Z = map(figures.of, (own.error, own.alpha, own.Z))
    yield Paragraph(("Its error is ε = ", error, ", so α = ", alpha, " and Z = ", Z, "."))
    yield from _ending(page, tree)


def _totals(page: Page, iteration: int) -> VoteTotals:
    totals = page.steps.totals(iteration)
    assert isinstance(totals, VoteTotals)
    return totals


def _n_wrong(page: Page, iteration: int) -> int:
    return int((page.steps.tree(iteration).predicted_classes != page.data.y).sum())


def progress(page: Page, iteration: int) -> Paragraph:
    trees = "This tree gets" if iteration == 1 else f"Voting together, the {iteration} trees get"
    wrong = f"{_n_wrong(page, iteration):,} of {counted(page.data.n_rows, 'row')}"
    return Paragraph(f"{trees} {wrong} wrong.")


def picture(page: Page, tree: Tree) -> Blocks:
    """The rows, each as large as the weight that this tree leaves it with."""
    data, split = page.data, tree.root.grown.split
    numbers = [i for i, feature in enumerate(data.features) if feature.levels is None]
    if not page.pictures or not numbers:
        return
    by_use = [data.feature_names.index(name) for name in page.steps.importance]
    across, *others = [i for i in by_use if i in numbers][:2]
    x = data.features[across].values
    y = data.features[others[0]].values if others else data.y
    names = [class_label(data.classes, k) for k in range(len(data.classes or ()))]
    rows = np.flatnonzero(~np.isnan(x + y))
    rows = rows[charts.thinned(len(rows))]
    weights = vote_row(page.steps, tree.iteration, None).weights.value.astype(float)
    if not len(rows):
        return
    series = []
    for k, name in enumerate(names):
        own = rows[data.y[rows] == k]
        sizes = (weights[own] / weights[rows].sum()).tolist()
        series.append(
            Series(
                name,
                x[own].tolist(),
                y[own].tolist(),
                "sized",
                sizes=sizes,
            )
        )
    if split and split.threshold is not None and split.feature in (across, *others):
        style: Literal["rule", "level"] = "rule" if split.feature == across else "level"
        series.append(
            Series(tree.root.split_text or "", [split.threshold], [split.threshold], style)
        )
    some = f" Only {len(rows)} of the rows are drawn." if len(rows) < data.n_rows else ""
    up = data.features[others[0]].name if others else "Class"
    yield Chart(
        f"The rows after iteration {tree.iteration}, each with an area in proportion to its new "
        f"weight.{some}",
        [Panel(data.features[across].name, up, series, () if others else names)],
    )


def _by_round(page: Page) -> Blocks:
    last, best = page.settings.iterations, page.trace.best_iteration
    shown = [number for number in summary.iterations_listed(page) if number]
    rounds = [round_at(page.steps, number) for number in shown]
    errors = [_totals(page, number).training_error for number in shown]
    bounds = [_totals(page, number).bound for number in shown]
    yield Heading("The error and its bound", 2)
    factor = in_symbols(_totals(page, 1).bound_factor(has_half=False))
    product = "the Z's" if page.settings.vote == "half" else ("each tree's ", factor)
    weighted = "weighted " if page.steps.is_weighted else ""
    yield Paragraph(
        (
            f"The training error is the {weighted}share of the rows that the trees together get "
            "wrong. "
            "It can never be above the product of ",
            product,
            ", which is also the mean exponential loss.",
        )
    )
    columns: list[Column] = [
        ("Iteration", "r", list(map(str, shown))),
        page.numbers(_ERROR, [each.error for each in rounds], True),
        page.numbers(_ALPHA, [each.alpha for each in rounds], True),
        page.numbers(_Z, [each.Z for each in rounds], True),
        page.numbers("Bound ΠZ" if page.settings.vote == "half" else "Bound", bounds, True),
        page.numbers("Training error", errors, True),
    ]
    if best is not None:
        held = [page.steps.totals(number).held_out_mean_loss for number in shown]
        columns.append(page.numbers("Held-out loss", held))
    yield table(columns, answers=2)
    yield from left_out(len(shown), last, "iteration", "--detail full")
    yield Equations([("", page.line(bounds[-1])), ("", page.line(errors[-1]))])
    if best is not None:
        yield summary.overfitting(page)
    if page.pictures:
        curves = [
            Series(name, shown, [float(step.value) for step in steps], "cycle")
            for name, steps in (("training error", errors), ("bound", bounds))
        ]
        yield Chart(
            "The training error and its bound.", [Panel("Iteration", "Share of the rows", curves)]
        )


def _whole_vote(page: Page) -> Blocks:
    steps, last, narrator = page.steps, page.settings.iterations, narrator_of(page)
    yield Heading("The vote", 2)
    if steps.classes:
        yield Paragraph(
            "Each tree adds its α to the class that it votes for, and the highest total wins."
        )
    else:
        listed = range(1, last + 1) if last <= 4 else (1, 2, last)
        terms: list[Expression] = [
            Figures(page.figures.digits).of(round_at(steps, m).alpha) * narrator.tree(m)
            for m in listed
        ]
        whole = apply("Call", Symbol("F"), Symbol("x"))
        terms[2:2] = [Words("…")] if last > 4 else []
        yield Equations([("", equal(whole, total(terms))), ("", equal(Symbol("ŷ"), sign(whole)))])
    columns = [page.id_column()]
    for k, name in enumerate(steps.classes or [""]):
        margins = [steps.row(last, k, row).margins for row in page.shown_rows]
        columns.append(page.numbers((Symbol("F"), name and f"({name})"), margins, True))
    predicted = steps.tree(last).predicted_classes
    yield table(
        [
            *columns,
            _classes(page, "Predicted", [predicted[row] for row in page.shown_rows]),
            targets(page),
        ]
    )
    if not steps.classes and not steps.tree(last).after.all():
        yield Paragraph(f"A total vote of 0 counts as {SIGNS[0]}.", "aside")


def result(page: Page) -> Blocks:
    yield from _by_round(page)
    yield from _whole_vote(page)


OUTLINE = Outline(
    what_is_predicted=what_is_predicted,
    method=method,
    where_rows_start=where_rows_start,
    start=start,
    before_tree=before_tree,
    after_tree=(("The tree's error, and its say", say), ("The new weights", update)),
    in_brief=in_brief,
    picture=picture,
    progress=progress,
    result=result,
    targets=targets,
)
