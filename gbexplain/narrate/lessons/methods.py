"""The lessons on AdaBoost, and on what makes the libraries quick or random."""

from typing import Any

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Symbol, equal, exp
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.page import Blocks, table
from gbexplain.narrate.run import histograms as binned
from gbexplain.narrate.run.leaf_queue import leaf_queue
from gbexplain.steps.step import Key


def adaboost(run: Examples) -> Blocks:
    page = run("ten-points")
    first: Any = page.steps.step(Key("alpha", 1)).place
    yield Paragraph(
        "AdaBoost gives each stump a say α from its weighted error ε, and then makes the rows that "
        "it got wrong weigh more. Of ten points, the first stump misses three:"
    )
    yield Equations([("", page.line(first.error)), ("", page.line(first.alpha))])
    loss = equal(Symbol("L"), exp(-(Symbol("y") * Symbol("F"))))
    yield Paragraph(
        (
            "This is gradient boosting on the exponential loss ",
            loss,
            ". Its gradient is −y × L, so a row's weight is its share of the loss, and α is the "
            "step that lowers the loss most.",
        )
    )
    shown: list[Any] = [page.steps.row(1, 0, row) for row in (0, int(first.wrong_rows[0]))]
    whole = page.steps.totals(1).loss
    yield table(
        [
            ("Row", "l", ["right", "wrong"]),
            page.numbers(Symbol("L"), [row.losses for row in shown]),
            page.numbers("Total", [whole, whole]),
            page.numbers("Its share, the new weight", [row.weights for row in shown]),
        ]
    )


def sampling(run: Examples) -> Blocks:
    page = run("house", subsample=0.6, colsample=0.5, n=3)
    yield Paragraph(
        "Each tree may be grown from a random share of the rows, and of the features. The trees "
        "then differ more, so their errors partly cancel, and each is quicker to grow. A row "
        "that was left out still follows the splits and gets its update. On five houses:"
    )
    trees = [page.steps.tree(number) for number in (1, 2, 3)]
    names = page.data.feature_names
    yield table(
        [
            ("Tree", "r", [str(tree.iteration) for tree in trees]),
            ("Rows", "l", [page.ids(tree.inputs.rows) or "" for tree in trees]),
            ("Feature", "l", [names[tree.inputs.features[0].index] for tree in trees]),
            ("Split", "l", [tree.root.split_text or "none" for tree in trees]),
            page.numbers("SSE of all rows", [page.steps.totals(t.iteration).loss for t in trees]),
        ]
    )
    yield Paragraph("The seed decides the draws, so the same seed gives the same model.")


def histograms(run: Examples) -> Blocks:
    page = run("noisy", max_bin=4, depth=1, n=1)
    root = page.steps.tree(1).root
    yield Paragraph(
        "A long column has too many gaps to try. So its values are put into bins once, and only "
        "the edges are tried. That is quicker, and may miss the best threshold."
    )
    yield from binned.histogram(page, root)
    yield from binned.lost_gain(page, root)


def leaf_wise(run: Examples) -> Blocks:
    page = run("noisy", max_leaves=4, n=1)
    yield Paragraph(
        "XGBoost grows a tree level by level. LightGBM limits the number of leaves instead, which "
        "usually lowers the training loss more for a tree of that size, and overfits sooner."
    )
    yield from leaf_queue(page, page.steps.tree(1))
