"""A file that has lost a part is refused, or gives the answers that it gave before."""

import json
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import gbexplain
from tests.shell import refusal, write

random = np.random.RandomState(0)
X = pd.DataFrame(
    {
        "x": np.where(random.rand(120) < 0.2, np.nan, random.randint(0, 50, 120)),
        "town": pd.Categorical(random.choice(["Ayr", "Bath", "Cork", "Deal"], 120)),
        "side": pd.Categorical(random.choice(["east", "west"], 120)),
    }
)
Y = X.x.fillna(60) / 15 + 3 * X.town.isin(["Bath", "Deal"]) + 2 * (X.side == "east")
TWO = (Y > 4) * 1
THREE = np.digitize(Y, [3, 5.5])
ROWS = X[:30]


def of_lightgbm(target=TWO, **settings):
    small = {"objective": "binary", "num_leaves": 4, "min_data_in_leaf": 5, "min_data_per_group": 5}
    return lightgbm.train(small | {"verbose": -1} | settings, lightgbm.Dataset(X, target), 2)


def of_xgboost(target=TWO, features=X, **settings):
    rows = xgboost.DMatrix(features, target, enable_categorical=True)
    small = {"objective": "binary:logistic", "max_depth": 2, "nthread": 1}
    return json.loads(xgboost.train(small | settings, rows, 2).save_raw("json"))


def of_catboost(target=TWO, **settings):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostClassifier(3, depth=2, cat_features=["town", "side"], **quiet)
    model.set_params(**settings).fit(X, target).save_model("m.json", "json")
    document = json.loads(Path("m.json").read_text())
    about = document["model_info"]  # hundreds of settings that are never read
    about["params"] = {name: about["params"][name] for name in ["loss_function"]}
    del about["training"]
    return document


def with_a_line_lost(text):
    lines = text.split("\n")
    for i, line in enumerate(lines):
        if line and not line.startswith("["):
            yield line, "\n".join([*lines[:i], *lines[i + 1 :]])
            if " " in line:
                yield (
                    f"end of {line}",
                    "\n".join([*lines[:i], line.rpartition(" ")[0], *lines[i + 1 :]]),
                )


def with_a_field_lost(part, place=""):
    if isinstance(part, dict):
        for key, value in part.items():
            yield f"{place}/{key}", {k: v for k, v in part.items() if k != key}
            for lost, rest in with_a_field_lost(value, f"{place}/{key}"):
                yield lost, part | {key: rest}
    elif isinstance(part, list):
        for i, value in enumerate(part):
            yield f"{place}/{i}", [*part[:i], *part[i + 1 :]]
            for lost, rest in with_a_field_lost(value, f"{place}/{i}"):
                yield lost, [*part[:i], rest, *part[i + 1 :]]


def answers(content):
    """None if the file is refused, or if the answer says that it is only a raw score."""
    file = write("model", content if isinstance(content, str) else json.dumps(content))
    try:
        page = gbexplain.load(file).predict(ROWS).to_json()
    except gbexplain.InputError:
        return None
    if "raw score" in page:
        return None
    return [(row["prediction"], row["predicted_class"]) for row in json.loads(page)["rows"]]


def changed_in_silence(saved):
    right = answers(saved)
    assert right is not None
    damaged = with_a_line_lost(saved) if isinstance(saved, str) else with_a_field_lost(saved)
    return [lost for lost, rest in damaged if answers(rest) not in (None, right)]


SLOW = pytest.mark.slow
FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.8}
CLASSES = {"objective": "multi:softprob", "num_class": 3}


@pytest.mark.parametrize(
    "settings", [{}, *(pytest.param(x, marks=SLOW) for x in (FOREST, {"linear_tree": True}))]
)
def test_no_line_of_lightgbm_is_lost_in_silence(settings):
    assert changed_in_silence(of_lightgbm(**settings).model_to_string()) == []


@SLOW
@pytest.mark.parametrize("settings", [{}, FOREST, {"linear_tree": True}])
def test_no_field_of_lightgbm_is_lost_in_silence(settings):
    # Without its last tree, a dump is the very dump of the model that stops one tree sooner.
    assert changed_in_silence(of_lightgbm(**settings).dump_model()) == ["/tree_info/1"]


@SLOW
@pytest.mark.parametrize(
    ("target", "features", "settings"),
    [
        (TWO, X, {}),
        (THREE, X[["x"]], CLASSES | {"multi_strategy": "multi_output_tree"}),
        (TWO, X[["x"]], {"tree_method": "exact", "gamma": 3, "booster": "dart", "rate_drop": 1}),
    ],
)
def test_no_field_of_xgboost_is_lost_in_silence(target, features, settings):
    lost = changed_in_silence(of_xgboost(target, features, **settings))
    # From 3.3 on, dart is saved as any other model, with this one list more.
    assert [each for each in lost if not each.endswith("/model/weight_drop")] == []


@SLOW
@pytest.mark.parametrize(
    ("target", "settings"), [(TWO, {}), (THREE + 1, {"grow_policy": "Depthwise"})]
)
def test_no_field_of_catboost_is_lost_in_silence(target, settings):
    lost = changed_in_silence(of_catboost(target, **settings))
    # The file does not count its trees, so one with a whole tree less is a valid file.
    assert [each for each in lost if not each[:-1].endswith("trees/")] == []


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("left_children", lambda x: [x[0], -1, *x[2:]], "cut off from its root"),
        ("categories_sizes", lambda x: [*x[:-1], x[-1] + 9], "miscounts its categories"),
        ("categories_segments", lambda x: [99, *x[1:]], "miscounts its categories"),
        ("categories_nodes", lambda x: [*x[:-1], 8], "miscounts its categories"),
    ],
)
def test_parts_of_xgboost_that_do_not_fit(field, change, cause):
    saved = of_xgboost()
    tree = saved["learner"]["gradient_booster"]["model"]["trees"][0]
    tree[field] = change(tree[field])
    assert cause in refusal(f"run --model {write('m.json', json.dumps(saved))}")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cat_threshold=", "lost=", "cat_threshold line is gone"),
        ("cat_boundaries=0 1", "cat_boundaries=0 7", "cat_threshold line"),
        ("left_child=1", "left_child=-1", "damaged"),
        ("objective=binary", "lost=", "objective line is gone"),
    ],
)
def test_parts_of_lightgbm_that_do_not_fit(old, new, cause):
    text = of_lightgbm().model_to_string()
    assert cause in refusal(f"run --model {write('m.txt', text.replace(old, new, 1))}")


def test_a_catboost_split_that_names_another_border():
    saved = of_catboost()
    saved["features_info"]["float_features"][0]["borders"].insert(0, -5)
    assert "does not match" in refusal(f"run --model {write('m.json', json.dumps(saved))}")
