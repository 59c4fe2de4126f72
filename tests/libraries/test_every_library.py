"""Models of every library, held against that library's own answers."""

import json
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import compose, ensemble, impute, pipeline, preprocessing

import gbexplain
from tests import trained_models
from tests.shell import as_json, attempt, output, prose, refusal, text_of, write

OLD = Path(__file__).with_name("old_xgboost")
X, SIGNAL = trained_models.table(np.random.RandomState(0), gaps=True, texts=True)
NUMBERS, TWO = X.select_dtypes("number"), trained_models.target("two", SIGNAL)
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
SMALL = {"n_estimators": 6, "verbose": -1, "min_child_samples": 5, "n_jobs": 1}


def field(report, name="prediction"):
    return [row[name] for row in json.loads(report.to_json())["rows"]]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("library", trained_models.LIBRARIES)
def test_predictions_and_shap_values_are_the_librarys(library, seed):
    case = trained_models.trained(library, seed, ".")
    assert trained_models.outcome(case) == "matches"
    is_sound = (
        case.shap and "grow_policy': 'Depthwise" not in case.name and "Lossguide" not in case.name
    )
    assert trained_models.shap_agrees(case) in ([True] if is_sound else [True, None])
    model = gbexplain.load(case.model)
    model.save("model.md")
    model.predict(case.rows[:2]).save("rows.md")
    row = json.loads(model.predict(case.rows[:1]).to_json())["rows"][0]
    if parts := row["by_feature"]:
        whole = np.sum([parts["average"], *parts["totals"].values()], axis=0)
        np.testing.assert_allclose(whole, row["margin"], atol=1e-5)


@pytest.mark.parametrize("version", ["1.7", "2.1"])
def test_files_of_old_xgboost(version):
    table, model = OLD / "table.csv", OLD / f"{version}.json"
    expected = pd.read_csv(OLD / "predictions.csv")[version]
    np.testing.assert_allclose(gbexplain.run(table, model=model).predictions, expected, 1e-5)
    assert "--categories" in refusal(f"predict --model {model} --row x=1,town=Ayr")
    named = gbexplain.load(model, categories=["town=Ayr,Bath,Cork", "rooms=1,2,3"])
    np.testing.assert_allclose(field(named.predict(table)), expected, 1e-5)
    pd.read_csv(table)[:20].to_csv("part.csv", index=False)
    assert "covers confirm no order" in refusal(f"run part.csv --model {model}")


@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass", "poisson"])
def test_lightgbm_with_its_table(objective):
    kind = {"regression": "number", "binary": "two", "multiclass": "three", "poisson": "count"}
    y = trained_models.target(kind[objective], SIGNAL)
    options = {"objective": objective, "lambda_l2": 2, "verbose": -1, "num_leaves": 4}
    options |= {"num_class": 3} if objective == "multiclass" else {}
    booster = lightgbm.train(options, lightgbm.Dataset(X, y), 3)
    booster.save_model("m.txt")
    X.assign(y=y).to_csv("train.csv", index=False)
    assert "Every stored cover and gain agrees" in prose("run train.csv --model m.txt")
    root = booster.dump_model()["tree_info"][0]["tree_structure"]
    assert as_json("split train.csv --model m.txt")["candidate"]["gain"] == pytest.approx(
        root["split_gain"], 1e-5
    )
    output("run train.csv --model m.txt --max-candidates 1 -o trace.json")
    assert output("run trace.json --max-candidates 1 --json") == Path("trace.json").read_text()
    np.testing.assert_allclose(
        json.loads(Path("trace.json").read_text())["predictions"], booster.predict(X)
    )


def test_catboost_with_combinations_of_features():
    texts = ["town", "side"]
    model = catboost.CatBoostRegressor(200, cat_features=texts, **QUIET).fit(X, SIGNAL)
    loaded = gbexplain.load(model)
    assert any(each.borders for each in loaded._subject.model.statistics)
    np.testing.assert_allclose(field(loaded.predict(X[:5])), model.predict(X[:5]))
    theirs = model.get_feature_importance(catboost.Pool(X[:5], cat_features=texts), "ShapValues")
    ours = [list(values.values()) for values in field(loaded.shap(X[:5]), "values")]
    np.testing.assert_allclose(ours, theirs[:, :-1], atol=1e-9)
    for piece in json.loads(loaded.whatif(X[:1], feature="noise").to_json())["features"][0][
        "pieces"
    ][:-1]:
        assert piece["margin"] == pytest.approx(model.predict(X[:1].assign(noise=piece["to"]))[0])


def test_a_mistyped_category_gets_a_notice():
    model = lightgbm.LGBMRegressor(min_data_per_group=5, **SMALL).fit(X[["town"]], SIGNAL)
    model.booster_.save_model("m.txt")
    assert "No training row has town = Aire" in attempt("shap --model m.txt --row town=Aire").err


def test_an_ordered_category_in_lightgbm():
    table = X.assign(town=X.town.cat.as_ordered())
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, SIGNAL)
    np.testing.assert_allclose(field(gbexplain.load(model).predict(table)), model.predict(table))


def test_an_estimator_is_followed_in_everything():
    coded = NUMBERS.fillna(-999)
    model = xgboost.XGBClassifier(missing=-999, learning_rate=1, early_stopping_rounds=2, n_jobs=1)
    model.fit(coded[:100], TWO[:100], eval_set=[(coded[100:], TWO[100:])], verbose=False)
    expected = model.predict_proba(coded)[:, 1]
    np.testing.assert_allclose(
        gbexplain.run(coded.assign(y=TWO), model=model).predictions, expected, 1e-5
    )
    np.testing.assert_allclose(field(gbexplain.load(model).predict(coded)), expected, 1e-5)
    model.save_model("m.json")
    coded.assign(y=TWO)[:100].to_csv("train.csv", index=False)
    assert "--missing -999" in attempt("predict train.csv --model m.json --id 1").err


@pytest.mark.parametrize(
    "kind", [ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier]
)
def test_classes_keep_the_estimators_order(kind):
    y = np.array(["10", "9", "2"])[trained_models.target("three", SIGNAL)]
    table = NUMBERS.fillna(0)
    model = (
        kind(max_depth=2)
        .set_params(**{"max_iter" if "Hist" in kind.__name__ else "n_estimators": 4})
        .fit(table, y)
    )
    result = gbexplain.run(table.assign(y=y), model=model)
    assert field(result.predict(table), "predicted_class") == list(model.predict(table))
    assert result.trace.mismatches == []


@pytest.mark.parametrize("sparse", [0, 1])
@pytest.mark.parametrize(
    "last", [xgboost.XGBRegressor(n_estimators=4), lightgbm.LGBMRegressor(**SMALL)]
)
def test_a_pipeline(last, sparse):
    steps = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["town", "side"]),
        (impute.SimpleImputer(), list(NUMBERS)),
        sparse_threshold=sparse,
    )
    model = pipeline.make_pipeline(steps, last).fit(X, SIGNAL)
    result = gbexplain.run(X.assign(y=SIGNAL), model=model, transformed=True)
    expected = model.predict(X)
    np.testing.assert_allclose(result.predictions, expected, 1e-5, 1e-6)
    assert result.trace.mismatches == []
    assert "onehotencoder__town_Ayr" in field(result.shap(X.iloc[0]), "values")[0]
    assert "never swapped for another" in " ".join(text_of(result.whatif(X.iloc[0])).split())


def test_lightgbm_is_called_by_its_name_and_its_cover_has_one_meaning():
    NUMBERS.assign(y=TWO).to_csv("t.csv", index=False)
    booster = lightgbm.LGBMClassifier(**SMALL).fit(NUMBERS, TWO).booster_
    booster.save_model("m.txt")
    H = booster.dump_model()["tree_info"][0]["tree_structure"]["internal_weight"]
    page = prose("run t.csv --model m.txt")
    assert page.startswith("LightGBM on t.csv")
    assert f"n = {len(X)}, H = {H:g}" in page
    assert f"cover {len(X)}" in prose("run --model m.txt")
    assert "a saved LightGBM model" in prose("predict t.csv --model m.txt --id 1")
    assert prose("run house.csv --like lightgbm").startswith("LightGBM on house.csv")


@pytest.mark.parametrize(
    ("stored", "drawn"),
    [("6.5000000000000009", "<= 6.5"), ("6.4999999999999991", "< 6.5")],
)
def test_a_drawn_threshold_is_shortened_only_if_it_stays_true(stored, drawn):
    table = pd.DataFrame({"x": [6.0, 7.0] * 10})
    text = lightgbm.LGBMRegressor(**SMALL).fit(table, table["x"]).booster_.model_to_string()
    write("m.txt", text.replace("threshold=6.5000000000000009", f"threshold={stored}"))
    assert f"x {drawn} " in prose("run --model m.txt")


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (xgboost.XGBClassifier(n_estimators=6, enable_categorical=True), X),
        (xgboost.XGBClassifier(n_estimators=6, importance_type="total_cover"), NUMBERS),
        (lightgbm.LGBMClassifier(**SMALL), X),
        (lightgbm.LGBMClassifier(importance_type="gain", **SMALL), X),
        (ensemble.GradientBoostingClassifier(n_estimators=6, subsample=0.7), NUMBERS.fillna(0)),
        (catboost.CatBoostClassifier(8, depth=3, **QUIET), NUMBERS),
        (catboost.CatBoostClassifier(8, depth=3, grow_policy="Depthwise", **QUIET), NUMBERS),
        (catboost.CatBoostClassifier(30, depth=4, cat_features=["town", "side"], **QUIET), X),
    ],
)
def test_importance_is_the_estimators(model, table):
    report = gbexplain.load(model.fit(table, TWO)).importance()
    found = [each["library_default"] for each in json.loads(report.to_json())["features"]]
    np.testing.assert_allclose(found, model.feature_importances_, 1e-4, 1e-9)
    report.save("importance.md")
    assert "worked out" in Path("importance.md").read_text()


def test_unknown_settings_are_called_unknown():
    table = pd.DataFrame({"x": range(8), "y": [0, 1, 0, 1, 30, 31, 30, 32]})
    model = xgboost.XGBRegressor(n_estimators=1, max_depth=1, max_delta_step=2)
    model.fit(table[["x"]], table.y).save_model("m.json")
    table.to_csv("train.csv", index=False)
    assert "η, λ and α are unknown" in prose("run train.csv --model m.json")
    assert "--eta and --lambda" in refusal("split train.csv --model m.json")
    flags = "--eta 0.3 --lambda 1 --max-delta-step 2"
    # G is ±60.5 and H is 4 on each side: S = −(2 × 60.5 × (−2) + 5 × 4) = 222.
    assert as_json(f"split train.csv --model m.json {flags}")["candidate"]["gain"] == 444
    assert gbexplain.run(table, model=model).trace.mismatches == []


def test_a_base_margin():
    model = xgboost.XGBRegressor(n_estimators=3, max_depth=2)
    model.fit(NUMBERS, SIGNAL, base_margin=X.noise * 3).save_model("m.json")
    NUMBERS.assign(start=X.noise * 3, y=SIGNAL).to_csv("train.csv", index=False)
    line = "predict train.csv --model m.json --target y --id 1"
    for command in (line, "why train.csv --model m.json --target y --got 1"):
        assert "--base-margin" in attempt(command).err
    found = as_json(f"{line} --base-margin start")["rows"][0]["prediction"]
    assert found == pytest.approx(model.predict(NUMBERS, base_margin=X.noise * 3)[0], 1e-5)


def test_unseen_rows_and_two_models():
    table = NUMBERS.assign(y=TWO)
    table[:100].to_csv("train.csv", index=False)
    table[100:].to_csv("test.csv", index=False)
    first = xgboost.XGBClassifier(n_estimators=8, learning_rate=0.9)
    first.fit(
        NUMBERS[:100], TWO[:100], eval_set=[(NUMBERS[100:], TWO[100:])], verbose=False
    ).save_model("a.json")
    theirs = first.evals_result()["validation_0"]["logloss"]
    trace = as_json("run train.csv --model a.json --test test.csv --max-candidates 1")
    np.testing.assert_allclose([i["held_out_mean_loss"] for i in trace["iterations"]], theirs, 1e-5)
    alone = as_json("run --model a.json --test test.csv")
    np.testing.assert_allclose(alone["held_out_mean_losses"][1:], theirs, 1e-5)
    assert alone["best_iteration"] == trace["best_iteration"] == np.argmin(theirs) + 1
    own = as_json("run train.csv --like xgboost --eta 0.9 -n 8 --test test.csv --max-candidates 1")
    np.testing.assert_allclose([i["held_out_mean_loss"] for i in own["iterations"]], theirs, 1e-5)
    assert "held-out loss is lowest" in prose("run train.csv --test test.csv")
    assert "--test" in refusal("run train.csv --model a.json --holdout 0.25")
    second = catboost.CatBoostClassifier(5, **QUIET).fit(NUMBERS[:100], TWO[:100])
    second.save_model("b.json", "json")
    gaps = np.abs(first.predict_proba(NUMBERS[:100]) - second.predict_proba(NUMBERS[:100]))[:, 1]
    widest = as_json("compare train.csv --vary model=a.json,b.json")["disagreements"][0]
    assert widest == {"id": str(gaps.argmax() + 1), "gap": pytest.approx(gaps.max(), 1e-5)}
    assert "different classes" in prose("compare train.csv --vary model=a.json,b.json")


def test_other_files_are_named():
    booster = xgboost.XGBRegressor(n_estimators=2).fit(NUMBERS, SIGNAL).get_booster()
    booster.dump_model("dump.txt")
    booster.dump_model("dump.json", dump_format="json")
    catboost.CatBoostRegressor(2, **QUIET).fit(NUMBERS, SIGNAL).save_model("m.cbm")
    text = lightgbm.LGBMRegressor(**SMALL).fit(NUMBERS, SIGNAL).booster_.model_to_string()
    for file, cause in {
        "dump.txt": "an XGBoost dump",
        "dump.json": "an XGBoost dump",
        "m.cbm": "format='json'",
        write("config.json", booster.save_config()): "XGBoost's settings",
        write("short.ubj", bytes(booster.save_raw("ubj"))[:900]): "damaged",
        write("short.txt", text[:2000]): "cut short",
        write("lies.txt", text.replace("num_leaves=", "num_leaves=9999999999", 1)): "miscounts",
        write("loop.txt", text.replace("left_child=", "left_child=0 ", 1)): "damaged",
    }.items():
        assert cause in refusal(f"run --model {file}")
