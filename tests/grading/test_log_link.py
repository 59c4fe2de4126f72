"""Under a log link a prediction is not its margin, and a residual need not be y less either."""

from math import exp, log

import pytest

from tests.shell import as_json, output, prose, write

# y is 1, 1 and 7, so every row starts from μ = 3. The left leaf has the first two rows.
# Each loss, with the first row's residual and hessian.
ROOT_3 = 3**0.5
LOSSES = [
    ("poisson", 1 - 3, 3),
    ("gamma", 1 / 3 - 1, 1 / 3),
    ("tweedie", 1 / ROOT_3 - ROOT_3, (1 / ROOT_3 + ROOT_3) / 2),
]


@pytest.fixture(autouse=True)
def table():
    write("t.csv", "x,y\n1,1\n2,1\n3,7\n")


def marked(loss, answers):
    write("a.yaml", answers)
    return as_json(f"grade t.csv a.yaml --loss {loss} -n 2")["students"][0]["items"][-1]


@pytest.mark.parametrize(("loss", "r", "h"), LOSSES)
def test_a_slip_in_the_update_is_made_in_the_margin(loss, r, h):
    w = 2 * r / (2 * h + 1)
    assert marked(loss, f"predictions.1: {exp(log(3) + w):.4f}")["verdict"] == "correct"
    assert marked(loss, f"predictions.1: {exp(w):.4f}")["slip"] == "forgot-base"
    assert marked(loss, f"margins.1: {w:.4f}")["slip"] == "forgot-base"


@pytest.mark.parametrize(("loss", "r", "h"), LOSSES)
def test_a_turned_residual_is_called_what_it_is(loss, r, h):
    said = prose(f"why t.csv --loss {loss} --key residuals.1 --got {-r:.4f}")
    assert ("μ − y" if loss == "poisson" else "the gradient in place of the residual") in said
    assert "F − y" not in said


def test_the_next_margin_follows_from_a_wrong_prediction():
    """With μ = 2 for the first row, and so F = ln 2, its second tree adds to that."""
    item = marked(
        "gamma",
        f"predictions.1: 2\niteration2.L.weight: -3\niteration2.margins.1: {log(2) - 3:.4f}",
    )
    assert item["verdict"] == "carried"


@pytest.mark.parametrize("loss", ["gamma", "tweedie"])
def test_the_hint_for_a_prediction_speaks_of_the_link(loss):
    said = output(f"practice t.csv --loss {loss} --ask predictions.1", b"hint\n")
    assert "The trees add to F, and that has still to be made the prediction μ." in said
