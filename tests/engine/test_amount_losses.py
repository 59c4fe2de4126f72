"""Gamma and Tweedie loss: by hand, against scikit-learn's deviances, and against the libraries."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import mean_tweedie_deviance

import gbexplain
from tests.calculator import check, lines_of_text
from tests.shell import as_json, output, prose, refusal, write

POWERS = {"gamma": 2, "tweedie": 1.5}


def amounts(seed, loss, n_rows=40):
    """Of any scale, with ties and gaps. Tweedie's are often 0."""
    random = np.random.RandomState(seed)
    a, b = random.rand(n_rows).round(2), random.randint(0, 4, n_rows) * 1.0
    y = random.gamma(2, np.exp(a + b / 3)) * 10.0 ** random.randint(-1, 5) + 0.01
    y[1:] *= (random.rand(n_rows - 1) < 0.7) | (loss == "gamma")
    b[random.rand(n_rows) < 0.1] = np.nan
    table = pd.DataFrame({"a": a, "b": b, "y": y.round(2)})
    table.to_csv("t.csv", index=False)
    return table


def test_gamma_by_hand():
    # μ = 4, so y/μ is 1/4, 3/4, 1 and 2. Then g = 1 − y/μ and h = y/μ.
    tree = gbexplain.run({"x": [1, 2, 3, 4], "y": [1, 3, 4, 8]}, loss="gamma").trace.tree(1)
    assert tree.rows.gradients == pytest.approx([3 / 4, 1 / 4, 0, -1])
    assert (tree.root.split.text, tree.root.split.gain) == ("x < 2.5", pytest.approx(1 / 2 + 1 / 4))
    assert [leaf.weight for leaf in tree.leaves] == pytest.approx([-1 / 2, 1 / 4])


def test_tweedie_by_hand():
    # μ = 4 and √μ = 2, so g = 2 − y/2 and h = y/4 + 1.
    tree = gbexplain.run({"x": [1, 2, 3, 4], "y": [0, 0, 4, 12]}, loss="tweedie").trace.tree(1)
    assert tree.rows.gradients == pytest.approx([2, 2, 0, -4])
    assert tree.rows.hessians == pytest.approx([1, 1, 2, 4])
    assert tree.root.split.gain == pytest.approx(16 / 3 + 16 / 7)


@pytest.mark.parametrize(("loss", "power"), [("gamma", 2), ("tweedie", 1.5), ("tweedie", 1.2)])
def test_the_loss_is_half_the_deviance(loss, power):
    table = amounts(0, loss)
    flag = f"--tweedie-variance-power {power}" if loss == "tweedie" else ""
    trace = as_json(f"run t.csv --loss {loss} {flag}")
    deviance = mean_tweedie_deviance(table.y, trace["predictions"], power=power)
    assert trace["iterations"][-1]["mean_loss"] == pytest.approx(deviance / 2)
    assert as_json("run -", output(f"run t.csv --loss {loss} {flag} --json").encode()) == trace


@pytest.mark.parametrize("like", ["", "xgboost", "xgboost-exact", "lightgbm --min-leaf 3"])
@pytest.mark.parametrize("loss", POWERS)
@pytest.mark.parametrize("seed", range(10))
def test_verify_finds_no_difference(seed, loss, like):
    amounts(seed, loss)
    flags = f"--like {like}" if like else "--eta 0.5"
    flags += f" --tweedie-variance-power {1.1 + seed / 12}" if loss == "tweedie" else ""
    assert "They agree" in output(f"verify t.csv --loss {loss} --depth 3 {flags}")


@pytest.mark.parametrize("loss", POWERS)
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_saved_model_shows_its_losing_candidates(library, loss):
    table = amounts(3, loss, n_rows=200)
    X = table[["a", "b"]]
    power = {"tweedie_variance_power": 1.3} if loss == "tweedie" else {}
    if library == "xgboost":
        model = xgboost.XGBRegressor(objective=f"reg:{loss}", n_estimators=4, max_depth=2, **power)
        model.fit(X, table.y).save_model(file := "m.json")
    else:
        model = lightgbm.LGBMRegressor(objective=loss, n_estimators=4, verbose=-1, **power)
        model.fit(X, table.y).booster_.save_model(file := "m.txt")
    trace = as_json(f"run t.csv --model {file}")
    root = trace["iterations"][2]["trees"][0]["nodes"][0]
    assert len(root["candidates"]) > 20
    assert root["split"]["gain"] == pytest.approx(root["stored"]["gain"], rel=1e-3)
    assert trace["predictions"] == pytest.approx(model.predict(X), rel=1e-5)
    assert "agrees with the one recomputed" in prose(f"run t.csv --model {file}")


@pytest.mark.parametrize("loss", POWERS)
def test_the_page_is_true_and_gives_this_loss_its_own_gradient(loss):
    amounts(1, loss, n_rows=6)
    page = output(f"run t.csv --loss {loss} --eta 0.5")
    false, n_claims, _ = check(lines_of_text(page))
    assert (false, n_claims > 20) == ([], True)
    gradient = {"gamma": "g = 1 − y / μ = −r", "tweedie": "g = μ^(2 − ρ) − y × μ^(1 − ρ) = −r"}
    assert gradient[loss] in page


def test_what_these_losses_refuse():
    write("t.csv", "x,y\n1,0\n2,3\n3,5\n")
    assert "needs amounts above 0" in refusal("run t.csv --loss gamma")
    assert "between 1 and 2" in refusal("run t.csv --loss tweedie --tweedie-variance-power 2")
    assert "needs --loss tweedie" in refusal("run t.csv --tweedie-variance-power 1.2")
    assert "needs --algo xgb" in refusal("run t.csv --loss tweedie --algo gb")
