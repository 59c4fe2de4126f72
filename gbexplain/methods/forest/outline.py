"""A forest's lesson: each sample and its tree, the vote, and the out-of-bag error."""

import numpy as np

from gbexplain.document import Chart, Code, Equations, Heading, Panel, Paragraph, Series, Text
from gbexplain.losses.links import likeliest
from gbexplain.methods.forest.drawing import draws_features
from gbexplain.methods.forest.narrator import ids
from gbexplain.methods.forest.out_of_bag import misses, tally_after
from gbexplain.methods.forest.steps import ForestRow, ForestTotals, forest_row
from gbexplain.methods.tree import outline as one_tree
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, Page, left_out, table
from gbexplain.narrate.run import candidates, summary, trees
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import Outline
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted
from gbexplain.trace.run import shown_iterations

_TREES = 5  # that are drawn, and that get a column each
_CLASSES = 4  # that get a column each


def what_is_predicted(page: Page) -> str:
    return f"A forest predicts {page.data.target.name} by the mean of many decision trees."


def method(page: Page) -> Blocks:
    settings = page.settings
    drawn = "Here the samples are given."
    if not settings.samples:
        drawn = f"It makes {page.data.n_rows:,} draws from the {page.data.n_rows:,} rows."
    features = "Every node tries all the features, so this forest is plain bagging."
    if draws_features(page.trace.setup):
        features = (
            f"Each node also draws {settings.max_features} of the {len(page.data.features)} "
            "features, and tries only those, which makes the trees less alike. If its rows are "
            "the same in all of those, it draws on."
        )
    yield Paragraph(
        f"{what_is_predicted(page)} This one has {settings.iterations:,}. Each is grown on a "
        f"bootstrap sample of its own: rows drawn at random, with replacement. {drawn} A row that "
        "is drawn c times counts as c rows in every count, share and mean. A row "
        f"that is not drawn is out of the bag for that tree. {features}"
    )
    yield from one_tree.method(page)


def _trees(page: Page) -> Blocks:
    wanted = shown_iterations(page.trace, page.view)
    everything = page.detail == "full" or page.view.show
    shown = wanted[: EVERYTHING if everything else _TREES if page.is_small else 2]
    for position, number in enumerate(shown):
        tree = page.steps.tree(number)
        yield Heading(f"Tree {number} of {page.settings.iterations}", in_sequence=True)
        yield from narrator_of(page).draw(tree)
        if everything or not position:
            yield from one_tree.growing(page, tree)
        if not tree.root.was_searched:
            yield Paragraph(trees.why_no_split(page, tree.root), "verdict")
        yield from narrator_of(page).introduce_weights()
        yield trees.picture(page, tree)
    if len(wanted) > 1 and not everything:
        yield Paragraph(
            (
                "Every tree is grown as the first was. ",
                Code("--show 2"),
                " works out the second, and ",
                Code("--detail full"),
                " all of them.",
            ),
            "aside",
            ends_sequence=True,
        )


def _rows(page: Page, tree: int, k: int = 0) -> list[ForestRow]:
    return [forest_row(page.steps, tree, k, row) for row in page.shown_rows]


def _named(page: Page, header: str, classes: Array) -> Column:
    names = page.data.classes or ()
    return header, "l", [names[int(classes[row])] for row in page.shown_rows]


def _actual(page: Page) -> Column:
    if page.data.classes:
        return _named(page, "Actual", page.data.y)
    return page.numbers("Actual", [row.y for row in _rows(page, 1)])


def _outputs(page: Page) -> dict[int, str]:
    """The margins that get a column, and their headers."""
    classes = page.data.classes
    if classes is None:
        return {0: "Mean"}
    names = page.steps.classes or classes[1:]
    return {k: f"p({name})" for k, name in enumerate(names) if len(names) <= _CLASSES}


def _each_tree(page: Page) -> list[Column]:
    """Its number, its share of the second of two classes, or else the class that it votes for."""
    columns: list[Column] = []
    for tree in range(1, page.settings.iterations + 1):
        if page.steps.classes:
            shares = [forest_row(page.steps, tree, k, None) for k in range(page.steps.n_margins)]
            votes = likeliest(np.array([each.answers.value for each in shares]))
            columns.append(_named(page, f"Tree {tree}", votes))
        else:
            columns.append(page.numbers(f"Tree {tree}", [x.answers for x in _rows(page, tree)]))
    return columns


def _together(page: Page) -> Blocks:
    last = page.settings.iterations
    classes = page.data.classes
    has_columns = last <= _TREES
    yield Heading("The vote" if classes else "The mean of the trees")
    said = "The forest predicts the mean of the trees' predictions."
    if classes:
        said = (
            "There are two ways to combine the trees. Each can vote for its leaf's commonest "
            "class, or p can be the mean of the leaves' shares. The forest predicts by p, as "
            "scikit-learn does, and a tie goes to the first class."
        )
        if has_columns and len(classes) == 2:
            said += f" A tree's column has its leaf's share of {classes[1]}."
    yield Paragraph(f"Every row goes down every tree, whether that tree drew it or not. {said}")
    columns = [page.id_column(), *(_each_tree(page) if has_columns else ())]
    means = [
        page.numbers(header, [row.predictions for row in _rows(page, last, k)], True)
        for k, header in _outputs(page).items()
    ]
    predicted = page.steps.tree(last).predicted_classes
    columns += [*_votes(page), *means, _named(page, "Predicted", predicted)] if classes else means
    yield table([*columns, _actual(page)])
    yield from page.rows_left_out()
    first = forest_row(page.steps, last, int(predicted[0]) if page.steps.classes else 0, 0)
    of = f", {page.steps.classes[first.at.tree]}" if page.steps.classes else ""
    if last > 1:
        yield Equations([(f"Row {page.data.row_id(0)}{of}", page.line(first.predictions))])
    if classes:
        yield _where_they_differ(page, predicted)


def _majority(votes: Array) -> Array:
    """Each row's class, or −1 where the vote is tied."""
    return np.where((votes == votes.max(axis=0)).sum(axis=0) > 1, -1, votes.argmax(axis=0))


def _votes(page: Page) -> list[Column]:
    classes = page.data.classes or ()
    votes = tally_after(page.trace, page.settings.iterations).votes[:, page.shown_rows]
    names = [*classes, "tied"]
    majority: Column = "Majority", "l", [names[k] for k in _majority(votes)]
    if len(classes) > _CLASSES:
        return [majority]
    counts = [":".join(map(str, each)) for each in votes.T.tolist()]
    return [(f"Votes {':'.join(classes)}", "r", counts), majority]


def _where_they_differ(page: Page, predicted: Array) -> Paragraph:
    majority = _majority(tally_after(page.trace, page.settings.iterations).votes)
    other = np.flatnonzero((majority != predicted) & (majority >= 0))
    n_tied = int((majority < 0).sum())
    said = f"The majority and p agree on every {'other ' if n_tied else ''}row."
    if len(other):
        said = (
            f"The majority and p disagree on {page.which_rows(other)}, since p also counts how "
            "sure each leaf is."
        )
    return Paragraph(f"The vote is tied on {counted(n_tied, 'row')}. {said}" if n_tied else said)


def _totals(page: Page, n_trees: int) -> ForestTotals:
    totals = page.steps.totals(n_trees)
    assert isinstance(totals, ForestTotals)
    return totals


def _out_of_bag_table(page: Page) -> Blocks:
    last = page.settings.iterations
    tally = tally_after(page.trace, last)
    is_tested = (tally.n_out > 0)[page.shown_rows].tolist()

    def where_tested(column: Column) -> Column:
        header, align, cells = column
        return header, align, [x if has else "" for x, has in zip(cells, is_tested, strict=True)]

    def by_trees(row: ForestRow) -> str:
        numbers = [str(each.at.iteration) for each in row.left_out_by]
        return counted(len(numbers), "tree") if last > _TREES else ", ".join(numbers) or "none"

    columns = [page.id_column(), ("Left out by", "l", list(map(by_trees, _rows(page, last))))]
    for k, header in _outputs(page).items():
        rows = [row for row, has in zip(_rows(page, last, k), is_tested, strict=True) if has]
        figures = iter(page.figures.column([row.out_of_bag_predictions for row in rows], True))
        cells: list[Text] = [next(figures) if has else "" for has in is_tested]
        columns.append((header, "r", cells))
    if page.data.classes:
        marks = ["wrong" if x else "" for x in misses(page.trace, tally)[page.shown_rows]]
        columns.append(where_tested(_named(page, "Predicted", likeliest(tally.predictions))))
        yield table([*columns, _actual(page), where_tested(("", "l", marks))])
    else:
        yield table([*columns, _actual(page)])


def _out_of_bag(page: Page) -> Blocks:
    totals = _totals(page, page.settings.iterations)
    untested = np.flatnonzero(totals.tally.n_out == 0)
    yield Heading("The out-of-bag error")
    if not totals.has("out_of_bag_error"):
        yield Paragraph("Every sample has every row, so no row is left to test a tree on.")
        return
    weighted = "weighted " if page.steps.is_weighted else ""
    measure = f"{weighted}mean of the squared errors"
    if page.data.classes:
        measure = f"{weighted}share of the rows that this gets wrong"
    rest = "Every row is out of the bag for some tree."
    if len(untested):
        which = counted(len(untested), "row")
        if page.ids(untested):
            which += f" ({ids(page, untested)})"
        rest = (
            "A row that is in every sample has no such prediction, and is not counted at all. "
            f"That leaves out {which}."
        )
    yield Paragraph(
        "A tree has not seen the rows that its sample left out, so they can test it. Each row is "
        "predicted by the mean of only those trees that left it out, and the out-of-bag error is "
        f"the {measure}. {rest}"
    )
    yield from _out_of_bag_table(page)
    yield Equations([("", page.line(totals.out_of_bag_error))])


def _by_number_of_trees(page: Page) -> Blocks:
    shown = [number for number in summary.iterations_listed(page) if number]
    names = {"Training": "training_error", "Out-of-bag": "out_of_bag_error"}
    if page.problem.held_out:
        names["Held-out"] = "held_out_error" if page.data.classes else "held_out_mean_loss"
    word = "error" if page.data.classes else "MSE"
    columns: list[Column] = [("Trees", "r", list(map(str, shown)))]
    series = []
    for title, name in names.items():
        totals = [_totals(page, number) for number in shown]
        steps = {x.at.iteration: x.step_named(name) for x in totals if x.has(name)}
        values = [float(step.value) for step in steps.values()]
        cells = dict(zip(steps, page.figures.column(steps.values(), True), strict=True))
        columns.append((f"{title} {word}", "r", [cells.get(number, "") for number in shown]))
        series += [Series(title.lower(), list(steps), values, "cycle")] if steps else []
    yield Heading("As trees are added", 2)
    yield table(columns)
    yield from left_out(len(shown), page.settings.iterations, "line", "--detail full")
    if page.pictures:
        yield Chart(f"The {word} by the number of trees.", [Panel("Trees", word, series)])


def lesson(page: Page) -> Blocks:
    yield Heading("How a forest is grown")
    yield from method(page)
    yield from candidates.introduce_scores(page)
    yield from _trees(page)
    yield from _together(page)
    yield from _out_of_bag(page)
    yield from _by_number_of_trees(page)
    if not page.is_small or page.detail == "full":
        yield from summary.importance(page)


OUTLINE = Outline(
    what_is_predicted=what_is_predicted,
    method=method,
    where_rows_start=lambda page: (
        "There is no base: a row's prediction is the mean over the trees so far. The out-of-bag "
        "error leaves out any row that is in every sample."
    ),
    lesson=lesson,
)
