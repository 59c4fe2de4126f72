"""Valid models that are easy to misread, held to the library's own answers."""

import json

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree

import gbexplain
from gbexplain.engine.forest import LEAF, Comparing, Forest, NodeLists
from tests.shell import as_json, output, prose, refusal, text_of

random = np.random.RandomState(0)
N = 300
X = pd.DataFrame({"a": random.randn(N).round(2), "k": random.randint(0, 4, N)})
LEVEL = random.randint(0, 3, N)
QUIET = {"iterations": 8, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
SMALL = {"n_estimators": 6, "verbose": -1, "n_jobs": 1}


def ours(model, rows, name="prediction"):
    return [row[name] for row in json.loads(gbexplain.load(model).predict(rows).to_json())["rows"]]


def assert_agrees(model, rows):
    np.testing.assert_allclose(ours(model, rows), model.predict(rows), 1e-5, 1e-6)


@pytest.mark.parametrize("declared", ["auto", ["k"]])
@pytest.mark.parametrize("names", [[10, 20, 30, 40], ["low", "mid", "high", "top"], [1, 2, 3, 4]])
def test_an_ordered_category_with_an_unused_level(names, declared):
    table = X.assign(g=pd.Categorical.from_codes(LEVEL, names, ordered=True))
    target = X.a + 5 * LEVEL + 3 * (X.k % 2)
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, target, categorical_feature=declared)
    assert_agrees(model, table[:20])
    assert_agrees(model, table[:1])
    model.booster_.save_model("m.txt")
    table.assign(y=target).to_csv("t.csv", index=False)
    table[:20].to_csv("rows.csv", index=False)
    np.testing.assert_allclose(ours("m.txt", "rows.csv"), model.predict(table[:20]))
    found = as_json("run t.csv --model m.txt --max-candidates 1")["predictions"]
    np.testing.assert_allclose(found, model.predict(table))


def test_a_row_that_cannot_show_whose_categories_they_are():
    table = X.assign(g=pd.Categorical.from_codes(LEVEL, [1, 2, 3, 4], ordered=True))
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, 5 * LEVEL + 3 * X.k)
    model.booster_.save_model("m.txt")
    line = "predict --model m.txt --row a=0,k=2,g=2"
    assert "does not say which features" in refusal(line)
    row = pd.DataFrame({"a": [0], "k": [2], "g": pd.Categorical([2], ordered=True)})
    found = as_json(f"{line} --categories g=1,2,3,4")["rows"][0]["prediction"]
    assert found == pytest.approx(model.predict(row)[0])


def test_a_plain_category_is_not_taken_for_a_column_of_small_numbers():
    table = X.assign(k=X.k % 2, g=pd.Categorical(LEVEL + 1))
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, 5 * (LEVEL == 1) + 3 * table.k)
    model.booster_.save_model("m.txt")
    for _, row in table.drop_duplicates(["k", "g"]).iterrows():
        found = ours("m.txt", f"a={row.a},k={row.k:g},g={row.g:g}")
        np.testing.assert_allclose(found, model.predict(table.loc[[row.name]]))


@pytest.mark.parametrize("names", [["a", "b", "e\u0301"], ["Åre", "Évry", "Ölü", "ü"], [""]])
def test_names_that_xgboost_cuts_off(names):
    table = X.assign(c=pd.Categorical.from_codes(X.k % len(names), names))
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, n_jobs=1)
    model.fit(table[["a", "c"]], table.c.cat.codes * 4 + X.a).save_model("m.json")
    rows = table[["a", "c"]][:20]
    np.testing.assert_allclose(ours("m.json", rows), model.predict(rows), 1e-5)


def test_names_that_xgboost_cuts_off_in_rows_of_text():
    table = pd.DataFrame({"c": pd.Categorical.from_codes(X.k, ["Ayr", "Malmö", "e\u0301", "é"])})
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, n_jobs=1)
    model.fit(table, X.k).save_model("m.json")
    table[:20].to_csv("rows.csv", index=False)
    np.testing.assert_allclose(ours("m.json", "rows.csv"), model.predict(table[:20]), 1e-5)
    assert "Zug" in refusal("predict --model m.json --row c=Zug")


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMRegressor(**SMALL),
        ensemble.HistGradientBoostingRegressor(max_iter=6),
        catboost.CatBoostRegressor(**QUIET),
    ],
)
def test_infinite_values(model):
    table = X.assign(a=np.select([X.a > 1, X.a < -1, X.k == 0], [np.inf, -np.inf, np.nan], X.a))
    assert_agrees(model.fit(table, np.nan_to_num(table.a, nan=40, posinf=9, neginf=-9)), table[:40])
    table[:40].to_csv("rows.csv", index=False)
    np.testing.assert_allclose(ours(model, "rows.csv"), model.predict(table[:40]), 1e-5, 1e-6)
    assert "infinite in a row" in " ".join(
        text_of(gbexplain.load(model).predict(table[:40])).split()
    )


@pytest.mark.filterwarnings("ignore:.*updater")
def test_a_split_on_categories_that_was_pruned():
    table = X.assign(k=pd.Categorical(X.k))
    rows = xgboost.DMatrix(table, X.a + 3 * (X.k == 2), enable_categorical=True)
    pruning = {"process_type": "update", "updater": "prune", "gamma": 50}
    booster = xgboost.train(pruning, rows, 2, xgb_model=xgboost.train({}, rows, 2))
    np.testing.assert_allclose(ours(booster, table[:20]), booster.predict(rows)[:20], 1e-5)


def test_lightgbm_names_with_spaces():
    table = X.set_axis(["a  b", "c d"], axis=1)
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, X.a + X.k)
    assert_agrees(model, table[:5])
    table[:5].to_csv("rows.csv", index=False)
    np.testing.assert_allclose(ours(model, "rows.csv"), model.predict(table[:5]))


def test_a_classifier_by_cross_entropy():
    target = np.where(X.a > 0, "up", "down")
    model = lightgbm.LGBMClassifier(objective="cross_entropy", **SMALL).fit(X, target)
    np.testing.assert_allclose(ours(model, X[:9]), model.predict_proba(X[:9])[:, 1])
    assert ours(model, X[:9], "predicted_class") == list(model.predict(X[:9]))


def test_more_features_than_a_table_may_have_columns():
    wide = random.rand(50, 2001)
    model = lightgbm.LGBMRegressor(min_child_samples=5, **SMALL).fit(wide, wide[:, -1])
    assert_agrees(model, wide[:2])


def test_shap_of_many_rows_on_long_paths():
    """With over 8 features on a path and over 2⁹ rows, each pattern of failures is done once."""
    rows = (random.rand(600, 9) < 0.85) * 1.0
    model = lightgbm.LGBMRegressor(min_child_samples=1, **SMALL)
    model.set_params(n_estimators=1).fit(rows, rows.prod(axis=1))
    report = json.loads(gbexplain.load(model).shap(rows).to_json())
    found = [list(row["values"].values()) for row in report["rows"]]
    theirs = model.predict(rows, pred_contrib=True)[:, :-1]
    assert theirs.any(axis=0).all()
    np.testing.assert_allclose(found, theirs, atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "target"),
    [
        ({"classes_count": 4}, LEVEL + 1),
        ({"classes_count": 3}, 2 * (LEVEL > 0)),
        ({"class_names": ["z", "c", "b", "a"]}, np.array(["a", "b", "c"])[LEVEL]),
    ],
)
def test_a_catboost_class_that_no_row_had(settings, target):
    table = X.assign(a=X.a + 3 * LEVEL)
    model = catboost.CatBoostClassifier(loss_function="MultiClass", **QUIET, **settings)
    theirs = model.fit(table, target).predict(table[:20]).ravel()
    assert ours(model, table[:20], "predicted_class") == list(map(str, theirs))


@pytest.mark.parametrize("loss", ["Poisson", "Tweedie:variance_power=1.5", "RMSPE"])
@pytest.mark.parametrize("kind", [catboost.CatBoost, lambda x: catboost.CatBoostRegressor(**x)])
def test_each_catboost_class_has_its_own_link(kind, loss):
    assert_agrees(kind(QUIET | {"loss_function": loss}).fit(X, X.k + 1), X[:9])


def test_a_sum_of_catboost_models():
    parts = [catboost.CatBoostClassifier(**QUIET, random_seed=i).fit(X, X.a > 0) for i in (0, 1)]
    model = catboost.sum_models(parts)
    np.testing.assert_allclose(ours(model, X[:9]), model.predict(X[:9], "Probability")[:, 1])


def test_catboost_counts_an_unseen_category_as_0_of_the_usual_total():
    table = X.assign(c=random.choice(list("abcdefgh"), N, p=np.arange(1, 9) / 36))
    prior = {"simple_ctr": "Counter:Prior=0.5", "combinations_ctr": "Counter:Prior=0.5"}
    model = catboost.CatBoostRegressor(**QUIET, **prior, cat_features=["c"])
    model.fit(table, table.c.map(table.c.value_counts()))
    assert_agrees(model, table[:9].assign(c="new"))


def test_a_catboost_category_is_never_drawn_as_its_hash():
    table = X.assign(c=np.array(["Ayr", "Bath", "Cork"])[LEVEL])
    model = catboost.CatBoostRegressor(**QUIET, one_hot_max_size=3, cat_features=["c"])
    model.fit(table, 9 * LEVEL).save_model("m.json", "json")
    assert "c = (unnamed category 1)" in prose("run --model m.json")
    assert "#" not in output("run --model m.json --all") + output(
        "predict --model m.json --row c=Ayr"
    )
    model.save_model("m.json", "json", pool=catboost.Pool(table, cat_features=["c"]))
    assert "unnamed" not in output("run --model m.json --all")


@pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeClassifier().get_params(),
    reason="scikit-learn's trees take categories from 1.10 on",
)
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_adaboost_over_trees_with_categories(splitter):
    table = X.assign(k=X.k * 10 + 5)
    target = (X.a + 2 * (X.k % 2) > 1) * 1
    each = tree.DecisionTreeClassifier(max_depth=2, categorical_features=[1], splitter=splitter)
    model = ensemble.AdaBoostClassifier(each, n_estimators=8, random_state=0).fit(table, target)
    rows = pd.concat([table[:30], table[:9].assign(k=7)], ignore_index=True)
    np.testing.assert_allclose(ours(model, rows), model.predict_proba(rows)[:, 1])
    rows.to_csv("rows.csv", index=False)
    np.testing.assert_allclose(ours(model, "rows.csv"), model.predict_proba(rows)[:, 1])
    result = gbexplain.run(table.assign(y=target), model=model)
    np.testing.assert_allclose(result.predictions, model.predict_proba(table)[:, 1])
    assert result.trace.mismatches == []


def test_categories_are_found_where_node_numbers_have_32_bits():
    def stump(iteration, code):
        sides = [[1, LEAF, LEAF], [2, LEAF, LEAF]]
        return NodeLists(iteration, 0, *sides, *[[0, 0, 0]] * 4, categories={0: (code,)})

    forest = Forest([stump(1, 0), stump(2, 1)], Comparing())
    roots = forest.roots.astype(np.int32)[:, None]
    assert forest.goes_left(roots, np.array([[0.0, 1.0]])).tolist() == [
        [True, False],
        [False, True],
    ]
