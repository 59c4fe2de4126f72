"""Lessons on what a finished model's features do."""

from gbexplain.document import Equations, Paragraph
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.page import Blocks, table
from gbexplain.steps.shap import InTree
from gbexplain.trees.importance import importances


def shap(run: Examples) -> Blocks:
    page = run("house", depth=2, iterations=1, force="1.L:Beds<2.5", fractions=True)
    size = InTree(page.steps.explained(2), 0, 0)
    yield Paragraph(
        "A feature's SHAP value φ is how much learning it moves a row's expected prediction E, "
        "averaged over every order of learning the features. For house 3, in a tree on Size and "
        "Beds:"
    )
    steps = [*(each.marginal for each in size.marginals()), size.tree_shap]
    yield Equations([("", page.line(step)) for step in steps])
    yield Paragraph(
        "Each Δ is E with Size known, less E without it. An unknown feature takes both sides of "
        "its splits, by their covers. The base and all the φ add up to the row's raw score."
    )


def importance(run: Examples) -> Blocks:
    page = run("iris", depth=2)
    entries = importances(page.trace.model)
    yield Paragraph(
        "Importance sums up a feature's splits, and there is more than one way. On the iris "
        "flowers:"
    )
    yield table(
        [
            ("Feature", "l", [entry.feature for entry in entries]),
            page.numbers("Splits", [entry.weight for entry in entries]),
            page.numbers("Total gain", [entry.total_gain for entry in entries]),
            page.numbers("Mean gain", [entry.gain for entry in entries]),
        ]
    )
    yield Paragraph(
        "LightGBM counts splits, scikit-learn adds up gains, and XGBoost takes their mean, so "
        "they can rank one model differently. None says which way a feature pushes a row."
    )
