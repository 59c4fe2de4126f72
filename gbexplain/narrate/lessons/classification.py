"""The lessons on predicting a class: log-odds, the sigmoid, log loss and softmax."""

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Symbol, equal
from gbexplain.losses.logistic import Logistic
from gbexplain.losses.loss import F, P
from gbexplain.losses.softmax import Softmax
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.page import Blocks, table
from gbexplain.narrate.run.rows import shown_rows


def log_odds(run: Examples) -> Blocks:
    yield Paragraph(
        "A probability must stay between 0 and 1, but a sum of trees can be any number. So the "
        "trees add up on another scale F, the logarithm of the odds. Even odds are 0, and each "
        "0.69 added doubles the odds."
    )
    yield Equations([("Log-odds", equal(F, Logistic().margin_formula(P)))])
    page = run("picnic", target="Windy", features="Temp")
    base = page.steps.base()
    yield Paragraph("Predicting which of eight days are windy, every row starts from their share:")
    yield Equations(
        [("Probability", page.line(base.base_probability)), ("Log-odds", page.line(base.base))]
    )
    yield Paragraph("A leaf's weight is added to F, and never to p.")


def sigmoid(run: Examples) -> Blocks:
    page = run("dosage-class", n=3)
    rows = [page.steps.row(iteration, 0, 1) for iteration in range(4)]
    yield Paragraph(
        "The sigmoid turns log-odds back into a probability. It is steepest at F = 0, and never "
        "quite reaches 0 or 1, so a row that is nearly certain hardly moves."
    )
    yield Equations(
        [
            ("Sigmoid", equal(*Logistic().link_in_symbols())),
            ("After one tree", page.line(rows[1].prediction)),
        ]
    )
    yield Paragraph("One effective dosage, as the trees add up:")
    yield table(
        [
            ("Trees", "r", [str(row.at.iteration) for row in rows]),
            page.numbers(F, [row.margin for row in rows]),
            page.numbers(P, [row.prediction for row in rows]),
        ]
    )


def log_loss(run: Examples) -> Blocks:
    page = run("dosage-class")
    rows = shown_rows(page, 1)
    yield Paragraph(
        "A row's log loss is −ln of the probability that its own class was given: 0.69 for a coin "
        "toss, and without limit for a confident mistake. Its slope in F is just p − y, which is "
        "why the residual is y − p. After one tree on the dosage example:"
    )
    yield table(
        [
            page.id_column(),
            page.numbers(Symbol("y"), [row.y for row in rows]),
            page.numbers(P, [row.prediction for row in rows]),
            page.numbers(Symbol("L"), [row.losses for row in rows]),
        ]
    )
    yield Equations(
        [
            ("Row 1", page.line(rows[0].losses, symbols=True)),
            ("All rows", page.line(page.steps.totals(1).loss)),
        ]
    )


def softmax(run: Examples) -> Blocks:
    page = run("iris", n=1)
    row = page.steps.row(1, 0, 0)
    yield Paragraph(
        "With three or more classes, each has its own score F and its own tree in every iteration. "
        "Softmax makes the scores into probabilities that add up to 1. The first iris, after one "
        "iteration:"
    )
    yield table(
        [
            ("Class", "l", page.trace.tree_classes),
            page.numbers(F, [each.margin for each in row.of_each_class]),
            page.numbers(P, [each.prediction for each in row.of_each_class]),
        ]
    )
    yield Equations([("", equal(*Softmax().link_in_symbols())), ("", page.line(row.prediction))])
