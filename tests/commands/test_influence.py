"""`influence`: credits that add up, and target weights against finite differences."""

import json

import jsonschema
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import gbexplain
from tests.shell import as_json, output, prose, refusal, text_of, write
from tests.tables import any_problem
from tests.verdicts.library_models import (
    LIGHTGBM,
    NUMBERS,
    number,
    scaled_and_encoded,
    table,
    table_under,
)


def test_the_house():
    found = as_json("influence house --id 3")
    jsonschema.validate(found, json.loads(output("schema influence")))
    rows = pd.DataFrame(found["rows"])
    assert (found["base"], found["margin"]) == pytest.approx((154, 142.8917), abs=5e-5)
    assert list(rows.id) == list("12345")
    assert list(rows.credit) == pytest.approx([-10.4, -5.9, 2.5667, -3.7083, 6.3333], abs=5e-5)
    weights = [0.188333, 0.188333, 0.471667, 0.175833, -0.024167]
    assert list(rows.target_weight) == pytest.approx(weights, abs=5e-7)
    page = output("influence house --id 3")
    assert len(page.splitlines()) <= 36
    assert "ID 5 pushes it up hardest. ID 1 pushes it down hardest." in " ".join(page.split())
    assert "not what would happen without the row" in " ".join(page.split())
    assert "−52/5" in output("influence house --id 3 --fractions")


def test_a_lone_tree_credits_each_target_in_the_leaf():
    line = "house --algo tree --depth 1"
    rows = pd.DataFrame(as_json(f"influence {line} --id 3")["rows"])
    assert list(rows.credit) == pytest.approx([40, 130 / 3, 50, 0, 0])
    assert list(rows.target_weight) == pytest.approx([1 / 3] * 3 + [0, 0])
    assert "150 / 3 = 50" in prose(f"influence {line} --id 3")
    assert "1 / 3" in prose(f"derive {line} influence.3.target_weight.1")


def test_keys_lead_to_derive_and_why():
    assert "{influence.3.credit.1}" in output("influence house --id 3 --keys")
    assert "influence.3.iteration1.term.1" in output("derive house influence.3.credit.1")
    assert "influence.3.target_weight.4" in prose("why house --got 0.175833")
    assert "had no part in the leaf" in refusal("derive house influence.3.iteration1.term.5")
    assert "need squared loss" in refusal("derive picnic influence.1.target_weight.2")


@pytest.mark.parametrize("seed", range(60))
def test_credits_add_up_or_are_refused(seed):
    columns, options = any_problem(seed)
    result = gbexplain.run(columns, **options)
    if options.get("loss") in ("absolute", "quantile", "huber", "exponential"):
        with pytest.raises(gbexplain.InputError, match=r"quantile|vote"):
            result.influence(id=2)
        return
    report = result.influence(id=2)
    found = json.loads(report.to_json())
    margin = json.loads(result.predict(id=2).to_json())["rows"][0]["margin"]
    credits = np.sum([row["credit"] for row in found["rows"]], axis=0)
    np.testing.assert_allclose(np.add(found["base"], credits), margin, atol=1e-9)
    *parts, whole = table_under(text_of(report, max_rows=4, digits=6), ".*Credit")
    if found["rows"][0]["target_weight"] is None:
        printed = sum(number(line[-1]) for line in parts)
        assert printed == pytest.approx(number(whole[-1]), abs=1e-5)


@pytest.mark.parametrize("seed", range(15))
def test_target_weights_are_slopes_with_the_splits_forced(seed):
    X, y = table(seed, n_rows=16)
    data = X[NUMBERS].assign(v=np.arange(16) % 3 + 1.0, y=y)
    options = {"depth": 2, "iterations": 3, "eta": 0.6, "weight": "v", "target": "y"}
    options |= [{"algo": "gb"}, {"subsample": 0.7}, {"base": 0.5}, {"reg_lambda": 3}][seed % 4]
    result = gbexplain.run(data, **options)
    forced = [
        f"{each.iteration}.{node.path}:{node.split_text}"
        for each in result.trace.iterations
        for node in each.trees[0].nodes
        if node.kind == "split"
    ]
    row = {"age": 4.2, "debt": -1, "kids": 1}

    def prediction(target):
        again = gbexplain.run(data.assign(y=target), force=forced, **options)
        return json.loads(again.predict(row).to_json())["rows"][0]["prediction"]

    now = prediction(y)
    slopes = [(prediction(y + 1e-4 * step) - now) / 1e-4 for step in np.eye(16)]
    weights = result.influence(row).to_frame().target_weight
    np.testing.assert_allclose(weights, slopes, atol=1e-7)
    assert weights @ y + (1 - weights.sum()) * options.get("base", 0) == pytest.approx(now)
    assert (weights.sum() == pytest.approx(1)) == ("base" not in options)


SMALL = {"n_estimators": 4, "max_depth": 3}
LIBRARIES = {
    "xgboost": lambda: xgboost.XGBRegressor(n_jobs=1, enable_categorical=True, **SMALL),
    "xgboost, limited": lambda: xgboost.XGBClassifier(
        n_jobs=1, enable_categorical=True, reg_alpha=1, monotone_constraints={"debt": 1}, **SMALL
    ),
    "xgboost, sampled": lambda: xgboost.XGBRegressor(
        n_jobs=1, enable_categorical=True, subsample=0.6, random_state=3, **SMALL
    ),
    "lightgbm": lambda: lightgbm.LGBMRegressor(min_data_per_group=3, **LIGHTGBM, **SMALL),
    "lightgbm, classes": lambda: lightgbm.LGBMClassifier(**LIGHTGBM, **SMALL),
    "sklearn": lambda: ensemble.GradientBoostingRegressor(**SMALL),
    "sklearn, classes": lambda: ensemble.GradientBoostingClassifier(**SMALL),
    "sklearn, histograms": lambda: ensemble.HistGradientBoostingRegressor(max_iter=4),
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_saved_model_with_its_table(name):
    model, (X, y) = LIBRARIES[name](), table(1)
    X = X[NUMBERS].fillna(0) if "sklearn" in name else X
    is_classifier = hasattr(model, "predict_proba")
    if is_classifier:
        y = pd.qcut(y, 3 if "classes" in name else 2, labels=False)
    model.fit(X, y)
    data = X.assign(y=y).set_axis([f"loan {i}" for i in X.index])
    report = gbexplain.run(data, model=model).influence(X[5:6])
    frame, found = report.to_frame(), json.loads(report.to_json())
    assert frame.index.equals(data.index)
    margin = np.add(found["base"], frame.filter(like="credit").sum().to_numpy())
    if not is_classifier:
        assert margin[0] == pytest.approx(model.predict(X[5:6])[0], abs=1e-5)
        assert frame.target_weight @ frame.target == pytest.approx(margin[0], abs=1e-5)
    else:
        powers = np.exp(margin if len(margin) > 1 else [0, margin[0]])
        np.testing.assert_allclose(powers / powers.sum(), model.predict_proba(X[5:6])[0], atol=1e-5)
        assert frame.target_weight.isna().all()
    credits = frame.filter(like="credit").iloc[:, np.argmax(margin)]
    first, name, *_ = table_under(text_of(report), ".*Leaves")[0]
    assert credits[frame.id == first].item() == credits[name] == credits.max()


def test_a_pipeline_is_followed_from_the_users_own_row():
    X, y = table(2)
    model = scaled_and_encoded(ensemble.GradientBoostingRegressor(**SMALL)).fit(X, y)
    data = X.assign(y=y).set_axis(X.index + 500)
    frame = gbexplain.run(data, model=model).influence(X.iloc[7]).to_frame()
    assert frame.index.equals(data.index)
    expected = pytest.approx(model.predict(X[7:8])[0])
    assert (y.mean() + frame.credit.sum(), frame.target_weight @ data.y) == (expected, expected)


def test_a_frame_keeps_the_index_of_the_rows_that_were_trained_on():
    data = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, None, 5, 9]}, index=list("abcd"))
    frame = gbexplain.run(data).influence(id=1).to_frame()
    assert frame.target.to_dict() == {"a": 1, "c": 5, "d": 9}
    output("influence house --id 3 -o out.csv")
    assert pd.read_csv("out.csv", index_col="id").credit[1] == pytest.approx(-10.4)


def test_what_gives_no_credit():
    X, y = table(0)
    X = X[NUMBERS]
    model = lightgbm.LGBMRegressor(**LIGHTGBM, **SMALL).fit(X, y)
    model.booster_.save_model("m.txt")
    write("other.csv", X.assign(y=y.to_numpy()[::-1]).to_csv(index=False))
    assert "needs the model's training table" in refusal("influence --model m.txt --row age=1")
    assert "table does not give its trees" in refusal("influence other.csv --model m.txt --id 1")
    assert "vote" in refusal("influence ten-points --id 1")
    assert "one row, not 2" in refusal("influence house --id 1 --id 2")
    assert "no training row '9'" in refusal("influence house --id 1 --credit 9")


def test_the_page_names_training_rows_by_the_index_too():
    index = pd.Index([3, 1, 4, 2], name="Loan")  # easily taken for the ids, which only count
    data = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, None, 5, 9]}, index=index)
    page = text_of(gbexplain.run(data, iterations=1).influence({"x": 4}))
    assert "ID 4 (Loan 2) pushes it up hardest" in " ".join(page.split())
    assert ["4", "2", "4", "9"] in [line.split()[:4] for line in page.splitlines()]
