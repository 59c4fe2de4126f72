"""AdaBoost, sampling, histograms and LightGBM's training, against the real libraries."""

import json
import re
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import gbexplain
from gbexplain.libraries import verify
from gbexplain.methods.adaboost.kernel import round_of
from gbexplain.methods.adaboost.trainer import AdaBoostTrainer
from tests import agreement
from tests.shell import as_json, attempt, output, prose, text_of

RANDOM = np.random.RandomState(0)
X = pd.DataFrame(RANDOM.randn(600, 4).round(3), columns=list("abcd"))
AMOUNT = X.a + X.b * X.c + 0.3 * RANDOM.randn(600)
LABELS = {
    2: np.where(AMOUNT > 0, "yes", "no"),
    3: np.array(["p", "q", "r"])[np.digitize(AMOUNT, [-0.5, 0.5])],
}


@pytest.mark.parametrize("flags", agreement.MORE_RUNS)
@pytest.mark.parametrize("seed", range(15))
def test_random_tables(flags, seed):
    assert "difference" not in agreement.findings(*agreement.MORE_RUNS[flags](seed))


def test_verify_of_adaboost_says_what_it_changed_and_can_fail():
    page = prose("verify ten-points")
    assert "minimise the Gini impurity" in page
    assert "They agree." in page
    trace = gbexplain.run("ten-points", like="sklearn").trace
    saved, predictions = AdaBoostTrainer().train(trace)
    slower = replace(trace.problem, settings=replace(trace.settings, eta=0.9))
    assert verify.compare(slower, saved, predictions).differences[0].what == "alpha"


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("depth", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_an_adaboost_classifier(n_classes, depth):
    tree = DecisionTreeClassifier(max_depth=depth)
    model = AdaBoostClassifier(tree, n_estimators=12, learning_rate=0.7, random_state=0)
    model.fit(X, LABELS[n_classes])
    expected = model.predict_proba(X)[:, 1] if n_classes == 2 else model.predict_proba(X)
    loaded, result = (
        gbexplain.load(model),
        gbexplain.run(X.assign(y=LABELS[n_classes]), model=model),
    )
    rows = json.loads(loaded.predict(X).to_json())["rows"]
    np.testing.assert_allclose([row["prediction"] for row in rows], expected)
    assert [row["predicted_class"] for row in rows] == model.predict(X).tolist()
    np.testing.assert_allclose(result.predictions, expected)
    assert result.trace.mismatches == []
    errors = [round_of(result.trace.tree(m + 1)).error for m in range(12)]
    assert errors == pytest.approx(model.estimator_errors_)
    features = json.loads(loaded.importance().to_json())["features"]
    assert [x["library_default"] for x in features] == pytest.approx(model.feature_importances_)
    assert "The tree's error, and its say" in text_of(result)
    assert "AdaBoost (SAMME)" in text_of(loaded)
    result.save("trace.json")
    np.testing.assert_allclose(as_json("run trace.json")["predictions"], expected)
    fewer = json.loads(gbexplain.load(model, n=5).predict(X[:1]).to_json())["rows"][0]
    assert np.ravel(fewer["prediction"])[-1] == pytest.approx(
        list(model.staged_predict_proba(X[:1]))[4][0, -1]
    )


def test_other_adaboost_models_are_refused():
    with pytest.raises(gbexplain.InputError, match="AdaBoost for regression"):
        gbexplain.load(AdaBoostRegressor(n_estimators=2).fit(X, AMOUNT))
    with pytest.raises(gbexplain.InputError, match="only trees"):
        gbexplain.load(AdaBoostClassifier(LogisticRegression(), n_estimators=2).fit(X, LABELS[2]))


def test_a_subsampled_estimator_is_worked_from_its_own_rows():
    table = X.assign(y=LABELS[3])
    model = GradientBoostingClassifier(n_estimators=3, subsample=0.6, random_state=5).fit(
        X, table.y
    )
    assert gbexplain.run(table, model=model).trace.mismatches == []
    model = xgboost.XGBRegressor(
        n_estimators=3, subsample=0.6, colsample_bytree=0.5, random_state=5
    )
    assert gbexplain.run(X.assign(y=AMOUNT), model=model.fit(X, AMOUNT)).trace.mismatches == []


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_the_covers_say_whether_a_seed_is_the_right_one(method):
    X.assign(y=AMOUNT).to_csv("t.csv", index=False)
    settings = {"subsample": 0.7, "colsample_bytree": 0.5, "seed": 11, "tree_method": method}
    xgboost.train(settings, xgboost.DMatrix(X, AMOUNT), 4).save_model("m.json")
    line = "run t.csv --model m.json --subsample 0.7 --colsample 0.5 --detail brief --seed"
    assert "That confirms the seed 11." in prose(f"{line} 11")
    assert "The seed 12" in prose(f"{line} 12")
    assert "subsampling (--subsample and --seed)" in prose(
        "run t.csv --model m.json --detail brief"
    )


def test_past_256_values_the_cuts_are_the_librarys():
    table = X.assign(y=AMOUNT)
    booster = xgboost.train({}, xgboost.DMatrix(X, AMOUNT), 3)
    ours = gbexplain.run(table, like="xgboost", xgboost_version=agreement.ROUNDING)
    np.testing.assert_allclose(ours.predictions, booster.predict(xgboost.DMatrix(X)), 1e-5, 1e-6)
    replayed = gbexplain.run(table, model=booster)
    nodes = [node for node in replayed.trace.tree().nodes if node.children]
    assert {node.split.rank for node in nodes} == {1}
    node = max(nodes, key=lambda node: node.best_of_every_gap.gain - node.split.gain)
    page = text_of(replayed.split(node.best_of_every_gap.text, node=node.path))
    assert "divides the rows of one bin, so it is never tried" in " ".join(page.split())


def test_cuts_that_are_not_the_models_are_not_used():
    xgboost.train({"max_bin": 20}, xgboost.DMatrix(X, AMOUNT), 3).save_model("m.json")
    X.assign(y=AMOUNT).to_csv("t.csv", index=False)
    assert as_json("run t.csv --model m.json --max-candidates 1")["bins"] is None
    assert "are not the model's" in prose("run t.csv --model m.json --detail brief")
    assert len(as_json("run t.csv --model m.json --max-bin 20")["bins"]["a"]) == 19


def test_like_lightgbm_with_its_defaults_and_its_names():
    table = X.assign(k=pd.Categorical(RANDOM.choice(list("uvwxyz"), 600)))
    y = AMOUNT + 2 * table.k.isin(["u", "x"])
    table.loc[::9, "a"] = np.nan
    model = lightgbm.LGBMRegressor(n_estimators=3, reg_lambda=2, verbose=-1).fit(table, y)
    ours = gbexplain.run(
        table.assign(y=y), like="lightgbm", lambda_l2=2, num_leaves=31, min_data_in_leaf=20
    )
    np.testing.assert_allclose(ours.predictions, model.predict(table), 1e-6, 1e-6)
    assert "are sorted by G / (H + 10)" in " ".join(text_of(ours, detail="full", show="1").split())


@pytest.mark.parametrize("example", ["house", "dosage", "picnic", "picnic --features Sky", "iq"])
def test_on_a_small_table_it_says_which_setting_to_lower(example):
    page = prose(f"run {example} --like lightgbm -n 1")
    flags = re.search("This tree makes no split.*? With (.*?) it (would|may) split", page)[1]
    assert "--min-" in flags
    root = as_json(f"run {example} --like lightgbm -n 1 {flags}")["iterations"][0]["trees"][0][
        "nodes"
    ][0]
    assert root["kind"] == "split"


@pytest.mark.parametrize(
    "flags", ["house --like lightgbm --min-leaf 1", "ten-points --like sklearn"]
)
def test_the_script_gives_the_same_model(flags):
    scope = {}
    script = output(f"run {flags} --format markdown").rpartition("```\n")[0].rpartition("```")[2]
    exec(script.partition("\n")[2], scope)
    model, rows = scope["model"], np.array(scope["X"])
    theirs = model.predict_proba(rows)[:, 1] if "sklearn" in flags else model.predict(rows)
    assert as_json(f"run {flags}")["predictions"] == pytest.approx(theirs)


def test_verify_asks_for_the_librarys_own_draws():
    assert "Add --like xgboost" in attempt("verify house --subsample 0.5").err
