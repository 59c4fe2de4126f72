"""`--model`, on models that the real libraries have just trained."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import gbexplain
from tests.shell import as_json, attempt, output, prose, refusal, write

random = np.random.RandomState(0)
X = pd.DataFrame(
    {
        "size": random.rand(300).round(3) * 100,
        "age": np.where(random.rand(300) < 0.2, np.nan, random.randint(0, 60, 300)),
        "town": pd.Categorical(random.choice(["Ayr", "Bath", "Cork", "Deal", "Ely"], 300)),
    }
)
NUMBERS = X[["size", "age"]]
PRICE = (X["size"] + 9 * X.town.cat.codes - X.age.fillna(70) + 5 * random.randn(300)).round(1)
TARGETS = {"price": PRICE, "dear": (PRICE > 40) * 1, "band": pd.qcut(PRICE, 3, labels=False)}


def saved(target="price", features=X, file="m.json", rows=slice(None), **settings):
    kind = xgboost.XGBRegressor if target == "price" else xgboost.XGBClassifier
    model = kind(**{"n_estimators": 5, "enable_categorical": True, "n_jobs": 1} | settings)
    model.fit(features[rows], TARGETS[target][rows]).save_model(file)
    features.assign(y=TARGETS[target]).to_csv("train.csv", index=False)
    return model


def predictions(model, features):
    if not hasattr(model, "classes_"):
        return model.predict(features)
    probabilities = model.predict_proba(features)
    return probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities


@pytest.mark.parametrize(
    ("target", "features", "settings"),
    [
        ("price", X, {}),
        ("dear", X, {}),
        ("band", X, {}),
        ("dear", X, {"scale_pos_weight": 3}),
        ("price", X, {"learning_rate": 0.123, "reg_lambda": 4.5, "reg_alpha": 2}),
        ("price", X, {"colsample_bytree": 0.7, "max_bin": 8}),
        ("price", NUMBERS, {"tree_method": "exact", "gamma": 900, "enable_categorical": False}),
    ],
)
def test_a_model_replays_and_its_settings_are_recovered(target, features, settings):
    model = saved(target, features, **settings)
    result = gbexplain.run("train.csv", model="m.json")
    np.testing.assert_allclose(result.predictions, predictions(model, features), rtol=1e-5)
    assert result.trace.mismatches == []
    assert result.trace.recovered == {
        "eta": settings.get("learning_rate", 0.3),
        "lambda": settings.get("reg_lambda", 1),
        "alpha": settings.get("reg_alpha", 0),
    }


def test_the_page_says_what_is_recovered_and_flags_override_it():
    saved(max_depth=2)
    page = prose("run train.csv --model m.json")
    assert "η = 0.3, λ = 1 and α = 0 are recovered" in page
    assert "Every stored cover and gain agrees" in page
    assert "does not give the model's numbers" in prose("run train.csv --model m.json --lambda 9")
    assert "--depth cannot be used" in refusal("run train.csv --model m.json --depth 1")


def test_other_ways_to_give_a_model():
    model = saved(file="m.ubj")
    for given in ("m.ubj", model, model.get_booster()):
        result = gbexplain.run(X.assign(y=PRICE), model=given)
        np.testing.assert_allclose(result.predictions, model.predict(X), rtol=1e-5)


def test_columns_are_matched_by_name():
    model = saved()
    X.assign(y=PRICE)[["y", "town", "age", "size"]].to_csv("train.csv", index=False)
    np.testing.assert_allclose(
        as_json("run train.csv --model m.json --max-candidates 1")["predictions"], model.predict(X)
    )
    X.assign(y=PRICE).drop(columns="town").to_csv("train.csv", index=False)
    error = refusal("run train.csv --model m.json")
    assert "lacks the model's 'town'" in error
    assert "to_csv" in error


@pytest.mark.parametrize("rows", [slice(None), slice(200)])
@pytest.mark.parametrize(
    ("target", "names"),
    [("dear", ["cheap", "dear"]), ("dear", ["low", "high"]), ("band", ["low", "mid", "high"])],
)
def test_named_classes_are_matched_to_the_models_numbers(target, names, rows):
    model = saved(target, rows=rows, max_depth=2)
    X.assign(y=np.array(names)[TARGETS[target]]).to_csv("train.csv", index=False)
    outcome = attempt("predict train.csv --model m.json --id 1 --id 2 --id 3 --json")
    said = [row["predicted_class"] for row in json.loads(outcome.out)["rows"]]
    assert said == [names[k] for k in model.predict(X[:3])]
    assert f"0 as {names[0]}" in outcome.err
    output("run train.csv --model m.json --max-candidates 1 -o trace.json")
    assert output("run trace.json --max-candidates 1 --json") == Path("trace.json").read_text()


@pytest.mark.parametrize("target", TARGETS)
def test_scikit_learn(target):
    kind = "Regressor" if target == "price" else "Classifier"
    features = NUMBERS.fillna(0)
    model = getattr(ensemble, f"GradientBoosting{kind}")(n_estimators=4, random_state=0)
    model.fit(features, TARGETS[target])
    result = gbexplain.run(features.assign(y=TARGETS[target]), model=model)
    np.testing.assert_allclose(result.predictions, predictions(model, features), rtol=1e-9)
    assert result.trace.mismatches == []


@pytest.mark.parametrize("settings", [{"subsample": 0.5}, {"rows": slice(200)}])
def test_a_model_that_saw_other_rows(settings):
    model = saved(max_depth=2, **settings)
    assert "train/test split; or subsampling" in prose("run train.csv --model m.json")
    assert "does not give the model's numbers" in prose("split train.csv --model m.json")
    trace = as_json("run train.csv --model m.json --max-candidates 1")
    np.testing.assert_allclose(trace["predictions"], model.predict(X), rtol=1e-5)


def test_zeros_of_a_sparse_matrix():
    from scipy.sparse import csr_matrix

    features = NUMBERS.fillna(0)
    rows = xgboost.DMatrix(csr_matrix(features), PRICE, feature_names=list(features))
    xgboost.train({"max_depth": 3}, rows, 2).save_model("m.json")
    features.assign(y=PRICE).to_csv("train.csv", index=False)
    assert "--missing 0" in prose("run train.csv --model m.json")
    assert "gain agrees" in prose("run train.csv --model m.json --missing 0")


def test_early_stopping():
    model = xgboost.XGBRegressor(learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    model.fit(NUMBERS[:200], PRICE[:200], eval_set=[(NUMBERS[200:], PRICE[200:])], verbose=False)
    model.save_model("m.json")
    NUMBERS.to_csv("rows.csv", index=False)
    best = model.best_iteration + 1
    booster = model.get_booster()
    booster.save_model("booster.json")
    whole = booster.predict(xgboost.DMatrix(NUMBERS))
    assert f"-n {best} does the same" in attempt("predict --model booster.json --rows rows.csv").err
    for given, expected in {
        "m.json": model.predict(NUMBERS),
        f"m.json -n {booster.num_boosted_rounds()}": whole,
        "booster.json": whole,
        f"booster.json -n {best}": model.predict(NUMBERS),
    }.items():
        rows = as_json(f"predict --model {given} --rows rows.csv")["rows"]
        np.testing.assert_allclose([row["prediction"] for row in rows], expected, 1e-5)
    loaded = gbexplain.load(xgboost.Booster(model_file="m.json"))
    rows = json.loads(loaded.predict(NUMBERS).to_json())["rows"]
    np.testing.assert_allclose([row["prediction"] for row in rows], whole, 1e-5)


@pytest.mark.parametrize("target", TARGETS)
def test_predict_needs_no_table(target):
    model = saved(target)
    X[:20].to_csv("rows.csv", index=False)
    rows = as_json("predict --model m.json --rows rows.csv")["rows"]
    np.testing.assert_allclose([r["prediction"] for r in rows], predictions(model, X[:20]), 1e-5)
    assert "never saw" in refusal("predict --model m.json --row size=1,age=2,town=Fife")


def test_why_not_this_other_split():
    saved(features=NUMBERS, max_bin=2, max_depth=1)
    answer = as_json("split train.csv --model m.json --feature size --threshold 10")
    assert answer["candidate"]["gain"] < answer["best"]["gain"]
    assert "histogram" in prose("run train.csv --model m.json")
    root = json.loads(Path("m.json").read_text())["learner"]["gradient_booster"]["model"]["trees"][
        0
    ]
    match = as_json(f"why train.csv --model m.json --got {root['loss_changes'][0]:.1f}")["matches"]
    assert match[0]["key"] == "iteration1.root.gain"


def test_a_trace_keeps_its_model():
    saved("dear", max_depth=2)
    output("run train.csv --model m.json -o trace.json")
    Path("m.json").unlink()
    assert output("run trace.json --json") == Path("trace.json").read_text()


@pytest.mark.parametrize(("written", "base"), [("1.54E2", 154), ("[1.54E2]", 154), ("[5E-1]", 0.5)])
def test_the_base_score_as_each_version_writes_it(written, base):
    saved()
    model = json.loads(Path("m.json").read_text())
    model["learner"]["learner_model_param"]["base_score"] = written
    write("m.json", json.dumps(model))
    assert as_json("predict --model m.json --row size=1")["rows"][0]["base"] == base


def test_damaged_files_and_pickles():
    model = saved()
    text = Path("m.json").read_text()
    for content, cause in [
        (text[:500], "not valid JSON"),
        (text.replace('"left_children":[1', '"left_children":[0'), "damaged"),
        (text.replace("sum_hessian", "other"), "damaged"),
        (b"{L\0\0\0", "damaged"),
        ("[]", "not a saved model"),
        (pickle.dumps(model), "A pickle is never opened"),
    ]:
        assert cause in refusal(f"run train.csv --model {write('m.json', content)}")
