"""`compare` of two models: each feature's part in a row's move."""

import json
import re

import numpy as np
import pytest

import gbexplain
from gbexplain.narrate.number_format import read_back
from tests import lender
from tests.shell import output, prose

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")


def text_of(report, **view):
    return "".join(report._pieces("text", report._view(view)))


def contributions(fitted, rows):
    matrix = xgboost.DMatrix(rows, enable_categorical=True)
    return fitted.get_booster().predict(matrix, pred_contribs=True)


@pytest.mark.parametrize("kind", ["amount", "default", "grade"])
def test_changes_are_those_of_the_librarys_shap_values(kind, caplog):
    a = lender.fitted(kind)
    b = lender.fitted(kind, 500)
    rows = lender.table()[500:].rename(index={"A501": "A500"})  # an index may repeat itself
    result = gbexplain.compare(a, b, rows)
    frame = result.to_frame()
    expected = contributions(b, rows) - contributions(a, rows)
    if kind == "grade":
        widest = np.abs(b.predict_proba(rows) - a.predict_proba(rows)).argmax(axis=1)
        assert frame["class"].tolist() == list(map(str, widest))
        expected = expected[np.arange(len(rows)), widest]
    assert frame.index.identical(rows.index)
    np.testing.assert_allclose(frame[[*rows.columns, "base"]], expected, atol=1e-5)
    np.testing.assert_allclose(frame["move"], expected.sum(axis=1), atol=1e-5)
    first = json.loads(result.to_json())["moves"][0]
    at = frame["gap"].argmax()
    assert first["id"] == rows.index[at]
    assert list(first["changes"].values()) == pytest.approx(expected[at, :-1], abs=1e-5)
    assert first["base"] + sum(first["changes"].values()) == pytest.approx(first["move"])
    assert caplog.text == ""


@pytest.mark.parametrize("digits", [1, 4])
def test_every_line_and_column_adds_up_as_printed(digits):
    random = np.random.RandomState(0)
    X = random.randn(200, 12)
    a, b = (xgboost.XGBRegressor(n_estimators=5).fit(X, X.sum(axis=1) * x) for x in (1, 2))
    page = text_of(gbexplain.compare(a, b, X), max_rows=20, digits=digits)
    tables = page.split("Why they moved")[1].split("\nRow ")[1:]
    assert len(tables) == 20
    for table in tables:
        found = re.findall(r"(?m)(−?[\d.]+) +(−?[\d.]+) +(−?[\d.]+)(?: +[+−]█+)?$", table)
        numbers = np.array([list(map(read_back, line)) for line in found])
        assert len(numbers) == table.count(" = ") + 3 + table.count("Rounding")
        assert (numbers[:, 1] - numbers[:, 0] == numbers[:, 2]).all()
        assert (numbers[:-1].sum(axis=0) == numbers[-1]).all()


def test_pipelines_with_other_columns_and_libraries():
    a = lender.pipeline(xgboost.XGBClassifier(n_estimators=5), numbers=("income", "loan"))
    b = lender.pipeline(lightgbm.LGBMClassifier(n_estimators=5, verbose=-1))
    rows = lender.table()[500:]
    result = gbexplain.compare(a, b, rows)
    frame = result.to_frame()
    before, after = (each.predict_proba(rows)[:, 1] for each in (a, b))
    move = np.log(after / (1 - after)) - np.log(before / (1 - before))
    np.testing.assert_allclose(frame[[*rows.columns, "base"]].sum(axis=1), move, atol=1e-5)
    np.testing.assert_allclose(frame["age"], gbexplain.load(b).shap(rows).to_frame()["age"])
    page = " ".join(text_of(result).split())
    assert "a: It has no age, years or cards" in page
    assert f"different classes for {(a.predict(rows) != b.predict(rows)).sum()} rows" in page


def test_classes_in_the_other_order_do_not_count_as_a_move():
    table = {"x": [1, 2, 3, 4, 5, 6], "move": [1, 1, 2, 2, 1, 2], "y": list("aababb")}
    a = gbexplain.run(table, positive="a", iterations=2)
    b = gbexplain.run(table, positive="b", iterations=2)
    assert a.predictions == pytest.approx(1 - b.predictions)
    frame = gbexplain.compare(a, b).to_frame()
    assert np.abs(frame[["gap", "_move", "base", "x", "move"]].to_numpy()).max() < 1e-12


def test_raw_scores_on_other_scales_are_not_subtracted():
    rows = lender.table()[["loan", "age"]]
    a, b = (
        xgboost.XGBRegressor(n_estimators=3, objective=objective).fit(rows, rows.age)
        for objective in ("reg:squarederror", "count:poisson")
    )
    result = gbexplain.compare(a, b, rows)
    assert list(result.to_frame().columns) == ["prediction_a", "prediction_b", "gap"]
    assert json.loads(result.to_json())["moves"] is None
    assert "on different scales" in " ".join(text_of(result).split())


@pytest.mark.slow
def test_new_rows_on_the_command_line_draw_no_warning():
    table = lender.table().drop(columns="home").assign(y=lender.target("amount"))
    for name, n_rows in (("a", 300), ("b", 400)):
        part = table[:n_rows]
        xgboost.XGBRegressor(n_estimators=3).fit(part.drop(columns="y"), part.y).save_model(
            f"{name}.json"
        )
    table[500:].to_csv("new.csv", index=False)
    for rows in ("new.csv", "--rows new.csv"):
        command = f"compare {rows} --vary model=a.json,b.json"
        assert json.loads(output(f"{command} --json"))["notes"] == []
        assert "Why they moved" in prose(command)
        assert len(output(f"{command} --format csv").splitlines()) == 101


def test_the_same_trees_under_a_calibration_or_another_cutoff():
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import FixedThresholdClassifier

    X = np.random.default_rng(0).normal(size=(80, 2))
    y = (X[:, 0] > 0).astype(int)
    plain = xgboost.XGBClassifier(n_estimators=3).fit(X, y)
    calibrated = CalibratedClassifierCV(plain, ensemble=False, cv=2).fit(X, y)
    page = " ".join(text_of(gbexplain.compare(plain, calibrated, X)).split())
    assert "neither the base nor any SHAP value changed" in page
    assert "0.00000" not in page
    assert "cutoffs" not in page
    strict = FixedThresholdClassifier(plain, threshold=0.9).fit(X, y)
    page = " ".join(text_of(gbexplain.compare(plain, strict, X)).split())
    assert "Their cutoffs differ: 0.5 for a and 0.9 for b." in page
