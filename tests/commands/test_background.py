"""SHAP against a background, held to the shap package and to brute force."""

import json
import warnings

import numpy as np
import pytest

import gbexplain
from gbexplain.trees import background_shap
from tests import lender
from tests.shell import output, prose, write
from tests.steps import background_by_hand
from tests.steps.test_every_step import checks


def fitted_to(name, X, y):
    ensemble = pytest.importorskip("sklearn.ensemble")
    if name == "sklearn":
        return ensemble.GradientBoostingRegressor(n_estimators=10, max_depth=5).fit(X, y)
    if name == "lightgbm":
        lightgbm = pytest.importorskip("lightgbm")
        return lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, min_child_samples=3).fit(
            X, y > 0
        )
    xgboost = pytest.importorskip("xgboost")
    return xgboost.XGBClassifier(n_estimators=5).fit(X, np.digitize(y, [-1, 1]))


def numbers():
    random = np.random.RandomState(0)
    X = random.randn(700, 9).astype(np.float32).astype(float)
    return X, X[:, 0] * X[:, 1] + X[:, 2] + random.randn(700)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sklearn", "lightgbm", "xgboost"])
def test_values_are_shaps(name, monkeypatch):
    shap = pytest.importorskip("shap")
    monkeypatch.setattr(background_shap, "_ROWS", 70)
    X, y = numbers()
    fitted = fitted_to(name, X, y)
    background = X[:150]
    rows = X[150:]
    explainer = shap.TreeExplainer(fitted, shap.maskers.Independent(background, max_samples=150))
    with warnings.catch_warnings(action="ignore"):
        expected = explainer(rows)
    for count in (3, len(rows)):
        result = gbexplain.load(fitted).shap(rows[:count], background=background)
        np.testing.assert_allclose(result.values, expected.values[:count], atol=1e-5)
    base = expected.base_values[0]
    if name == "xgboost":  # shap starts every class from the first one's base score
        base = fitted.predict(background, output_margin=True).mean(axis=0)
    np.testing.assert_allclose(result.base_values[0], base, atol=1e-5)


@pytest.mark.slow
def test_the_sample_that_shap_takes_by_default_is_named_and_recognised():
    shap = pytest.importorskip("shap")
    X, y = numbers()
    fitted = fitted_to("sklearn", X, y)
    theirs = shap.TreeExplainer(fitted, X)(X[:1])
    model = gbexplain.load(fitted)
    page = " ".join(
        "".join(model.shap(X[:1], background=X)._pieces("text", model._view({}))).split()
    )
    assert f"and a base of {theirs.base_values[0]:.4f}.".replace("-", "−") in page
    for got, key in ((theirs.base_values[0], "base"), (theirs.values[0, 2], "f2")):
        found = json.loads(model.why(f"{got:.6f}", rows=X[:1], background=X).to_json())
        assert found["matches"][0]["key"] == f"shap_sampled.row1.{key}"


def test_a_pipelines_columns_are_mixed_whole():
    xgboost = pytest.importorskip("xgboost")
    estimator = xgboost.XGBClassifier(n_estimators=6, max_depth=4, n_jobs=1)
    fitted = lender.pipeline(estimator, numbers=("income", "loan", "age"))
    table = lender.table()[["income", "loan", "age", "home"]]
    unused = {"years": 0, "cards": 0}
    row = table[1:2]
    background = table[10:40]
    expected, values = background_by_hand.values(
        lambda mixed: fitted.predict(mixed.assign(**unused), output_margin=True), row, background
    )
    result = gbexplain.load(fitted).shap(
        row.assign(**unused), background=background.assign(**unused)
    )
    assert result.to_frame().iloc[0][list(values)].to_dict() == pytest.approx(values, abs=1e-5)
    assert result.base_values[0] == pytest.approx(expected(frozenset()), abs=1e-5)


def test_every_key_is_the_brute_force_number():
    derive, expected = background_by_hand.saved()
    found = checks(derive, expected, expected)
    assert len(found) == len(expected)
    assert [check for check in found if not check.holds] == []


def test_one_small_tree_by_hand():
    write("two.csv", "Size,Beds\n800,2\n1200,4\n")
    page = prose("shap house --id 3 --depth 2 -n 1 --fractions --background two.csv")
    assert "The base is the mean raw score of the 2 rows of two.csv." in page
    assert "nothing LL R Size LR LR" in page
    assert "E₁(nothing) = (1 × (−58/3) + 1 × (62/3)) / 2 = 2/3" in page
    assert "Base 464/3 Size = 1000 −8/3" in page
    assert "shap package" not in page
    brief = prose("shap house --id 3 --depth 2 -n 1 --background two.csv --detail brief")
    assert "Size = 1000 −2.67" in brief
    assert "in the tree of" not in brief


@pytest.mark.slow
def test_why_takes_the_training_table_or_a_background():
    table = lender.table().drop(columns="home").dropna()[:60]
    result = gbexplain.run(table.assign(y=table.loan > table.income / 3), iterations=3, depth=3)
    for background in (None, table[:7]):
        against = result.shap(id=2, background=table if background is None else background)
        for got, key in ((against.base_values[0], "base"), (against.values[0, 1], "2.loan")):
            found = json.loads(result.why(f"{got:.7f}", background=background).to_json())
            assert any(
                x["key"].startswith("shap_background.") and x["key"].endswith(key)
                for x in found["matches"]
            )


def test_a_bad_background_is_named_and_a_good_one_is_not_overwritten():
    model = gbexplain.load(lender.fitted("default"))
    table = lender.table()
    with pytest.raises(gbexplain.InputError, match=r"In the background: .*lacks .*age"):
        model.shap(table[:1], background=table.drop(columns="age"))
    with pytest.raises(gbexplain.InputError, match="In the background"):
        model.shap(table[:1], background=table[:0])
    write("two.csv", "Size,Beds\n800,2\n1200,4\n")
    with pytest.raises(gbexplain.InputError, match="will not be overwritten"):
        gbexplain.run("house").shap(id=3, background="two.csv").save("two.csv")
    assert (
        json.loads(output("shap house --id 3 --background two.csv --json"))["background_rows"] == 2
    )
