"""The lessons on what XGBoost adds: the second-order step, missing values, and when to stop."""

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import HALF, Symbol, equal
from gbexplain.narrate.lessons.trees import Examples, held_out_table, root_splits
from gbexplain.narrate.page import Blocks, table
from gbexplain.narrate.run.candidates import missing_direction
from gbexplain.narrate.worked_line import symbols_of


def second_order(run: Examples) -> Blocks:
    page = run("dosage-class")
    root = page.trace.tree().root
    leaf = page.steps.group(root.tree.leaves[0])
    g, h, w, G, H, lam = map(Symbol, "ghwGHλ")
    yield Paragraph(
        "Near a row's prediction, any smooth loss is close to a parabola with its slope g and its "
        "curvature h. Add w to a leaf's rows, and sum their parabolas with the penalty:"
    )
    yield Equations(
        [
            ("One row changes by", g * w + HALF * h * w**2),
            ("The leaf changes by", G * w + HALF * (H + lam) * w**2),
            ("That is lowest at", equal(w, symbols_of(leaf.weight, subscripts=False))),
            (
                "Where it is",
                equal(-HALF * symbols_of(leaf.similarity, subscripts=False), -HALF * Symbol("S")),
            ),
        ]
    )
    yield Paragraph("So a split lowers the loss by about half its gain. On the dosage example:")
    yield Equations([("", page.line(leaf.weight)), ("", page.line(page.steps.division(root).gain))])


def missing_values(run: Examples) -> Blocks:
    page = run("picnic", features="Temp")
    root = page.trace.tree().root
    assert root.split is not None
    yield Paragraph(
        "A missing value is not filled in. Each threshold is tried twice, with the rows that lack "
        "the feature on the left and then on the right, and the higher gain wins. The split keeps "
        "that side as its default for new rows."
    )
    yield Paragraph(
        (
            "On the picnic days, the best split on Temp is ",
            page.split_text(page.steps.division(root)),
            ".",
        )
    )
    yield from missing_direction(page, root, root.split)
    yield Paragraph(
        "So being missing can itself predict the target. Where no training row lacked the "
        "feature, the default side is only a convention."
    )


def min_child_weight(run: Examples) -> Blocks:
    limits = [0, 0.5, 1]
    pages = [
        run("dosage-class", no_force=True, min_child_weight=limit, reg_lambda=0) for limit in limits
    ]
    tried = [page.trace.tree().root.candidates for page in pages]
    allowed = [f"{sum(not each.blocked for each in own)} of {len(own)}" for own in tried]
    yield Paragraph(
        (
            "Each side of a split needs an H of at least the minimum child weight. Under squared "
            "loss that is a number of rows. In classification a row adds only ",
            symbols_of(pages[0].steps.row(1, 0, 0).hessians),
            ", at most 0.25, so XGBoost's default of 1 takes four rows a side or more. "
            "On four dosages:",
        )
    )
    yield table(
        [
            pages[0].numbers("Minimum", limits),
            ("Allowed", "r", allowed),
            ("Root's split", "l", root_splits(pages)),
        ]
    )
    yield Paragraph("If a small example gives trees with no split, lower it to 0.")


def early_stopping(run: Examples) -> Blocks:
    page = run("noisy")
    best, last = page.trace.best_iteration or 0, page.settings.iterations
    yield Paragraph(
        "Keep some rows out of training, and measure the loss on them after each tree. When it has "
        "not improved for some rounds, stop, and keep the trees up to the best one. "
        "On a noisy wave:"
    )
    yield held_out_table(page, {max(best - 1, 0), best, min(best + 1, last), last})
    yield Paragraph("Those rows have now helped to choose the model, so judge it on yet others.")
