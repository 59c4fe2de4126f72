"""Lessons on what a finished model's features and training rows do."""

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Symbol, total
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.models.influence import NOT_A_REFIT, credit_lines
from gbexplain.narrate.page import EVERYTHING, Blocks, table
from gbexplain.narrate.worked_line import calculated
from gbexplain.steps.influence import Influence
from gbexplain.steps.shap import InTree
from gbexplain.steps.step import Key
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


def influence(run: Examples) -> Blocks:
    page = run("house")
    whole = Influence.find(page.steps, Key("", name="3"))
    yield Paragraph(
        "A leaf's output is a sum, with a term for each training row in it. A training row's "
        "credit for a prediction is its terms in the leaves that the predicted row reaches. House "
        "1 shares two leaves with house 3:"
    )
    yield credit_lines(page, whole.of(0), EVERYTHING)
    credits = [whole.of(row).credit for row in range(page.data.n_rows)]
    parts = total([page.steps.base().base, *credits])
    yield Paragraph("The base and all five credits add up to house 3's prediction:")
    yield Equations([("", calculated(page.figures, Symbol("F"), parts))])
    yield Paragraph(
        f"{NOT_A_REFIT} Under squared loss, the prediction is also the sum of the targets, each "
        "times a target weight."
    )
