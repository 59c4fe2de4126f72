"""What a page says of a decision tree, or of a forest, which takes the mean of its trees."""

from collections.abc import Sequence

import numpy as np

from gbexplain.document import Equations, Paragraph, Table, Text, joined
from gbexplain.expression import Numeral, Symbol
from gbexplain.narrate.page import Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.worked_line import worked
from gbexplain.problem.errors import listing
from gbexplain.steps.finished import Followed
from gbexplain.steps.predicted import Predicted
from gbexplain.trees.averaging import votes_of
from gbexplain.trees.model import Model

_SHORT_WAY = 3  # comparisons, that fit on a line


def answer_names(model: Model) -> list[str]:
    """For each output."""
    if model.classes:
        return [f"p({name})" for name in model.classes[-len(model.base) :]]
    return [name or "Prediction" for name in model.output_names]


def how_it_predicts(model: Model) -> str:
    holds = "each class's share of its training rows" if model.classes else "a number"
    if model.n_iterations == 1:
        return f"A row follows the tree to a leaf, which holds {holds}."
    return (
        f"A row follows each tree to a leaf, which holds {holds}. The forest takes the mean over "
        f"its {model.n_iterations:,} trees."
    )


def ledger(page: ModelPage, row: Followed, ways: Sequence[list[str]], most: int) -> Blocks:
    """`ways` has the comparisons that the row meets in each tree."""
    model = page.model
    yield Paragraph(how_it_predicts(model))
    n_shown = min(len(ways), max(most // 3, 1))
    are_short = len(ways) > 1 and all(len(way) <= _SHORT_WAY for way in ways[:n_shown])
    if not are_short:
        for tree in range(n_shown if page.is_full else 1):
            yield _way(tree, ways[tree], is_only=len(ways) == 1)
    yield _answers(page, row, ways[:n_shown], are_short)
    yield from left_out(n_shown, len(ways), "tree", "--detail full")
    if len(ways) > 1:
        yield _means(page, row)
    if len(ways) > 1 and model.classes:
        yield _vote(model, row)


def _way(tree: int, comparisons: list[str], is_only: bool) -> Paragraph:
    where = "" if is_only else f" in tree {tree + 1}"
    if not comparisons:
        return Paragraph(f"There is no split{where}, so every row gets the same answer.")
    return Paragraph(f"The row's way{where}: {'; '.join(comparisons)}.")


def _answers(page: ModelPage, row: Followed, ways: Sequence[list[str]], with_ways: bool) -> Table:
    model = page.model
    steps = page.steps
    n_outputs = len(model.base)
    leaves = np.reshape(row.leaves, (-1, n_outputs))[: len(ways)].tolist()
    columns: list[Column] = []
    if model.n_iterations > 1:
        columns.append(("Tree", "r", [str(tree + 1) for tree in range(len(ways))]))
    if with_ways:
        columns.append(("Comparisons", "l", [", ".join(way) or "no split" for way in ways]))
    columns.append(("Leaf", "l", [model.forest.path(each[0]) for each in leaves]))
    for k, name in enumerate(answer_names(model)):
        own = [each[k] for each in leaves]
        cells = page.figures.column(model.held_by_leaves[own], True)
        columns.append((name, "r", page.keyed(cells, map(steps.answer, own))))
    if model.classes and model.n_iterations > 1:
        votes = votes_of(model, row.leaves)[: len(ways)]
        columns.append(("Votes for", "l", [model.classes[vote] for vote in votes]))
    return table(columns, answers=n_outputs)


def _means(page: ModelPage, row: Followed) -> Equations:
    lines = []
    for k, name in enumerate(answer_names(page.model)):
        lines.append((name, worked(page.figures, Predicted(row, k).predict_margin, Symbol("F"))))
    return Equations(lines)


def _vote(model: Model, row: Followed) -> Paragraph:
    votes = votes_of(model, row.leaves)
    counts = np.bincount(votes, minlength=len(model.classes or ())).tolist()
    return Paragraph(
        f"Each tree votes for its leaf's largest share. {tally(model.classes or (), counts)} The "
        "forest predicts by the mean of the shares."
    )


def tally(classes: Sequence[str], counts: list[int]) -> str:
    names = [f"class {name}" if name[:1].isdecimal() else name for name in classes]
    voted = {name: count for name, count in zip(names, counts, strict=True) if count}
    leaders = [name for name, count in voted.items() if count == max(counts)]
    outcome = f"goes to {leaders[0]}" if len(leaders) == 1 else "is tied"
    each = listing((f"{count:,} for {name}" for name, count in voted.items()), len(voted))
    return f"The vote {outcome}: {each}."


def leaf_label(page: ModelPage, leaf: int) -> Text:
    """In the picture of a tree."""
    model = page.model
    forest = model.forest
    tree = forest.tree_of[leaf]
    copies = np.flatnonzero(forest.iterations == forest.iterations[tree])
    leaves = (leaf - forest.roots[tree] + forest.roots[copies]).tolist()
    cells = [Numeral(page.figures.fixed(x)) for x in model.held_by_leaves[leaves]]
    answers = page.keyed(cells, map(page.steps.answer, leaves))
    if not model.classes:
        return "predicts ", joined(answers, ", ")
    named = zip(answer_names(model), answers, model.held_by_leaves[leaves], strict=True)
    shares = [(f"{name} = ", cell) for name, cell, share in named if share or len(leaves) == 1]
    return joined(shares, ", ")
