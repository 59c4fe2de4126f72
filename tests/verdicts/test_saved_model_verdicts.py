"""What a page says of a saved model: its settings, its loss on new rows, and a table's fit."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import huber
from sklearn import ensemble, metrics

import gbexplain
from tests.shell import as_json, output, prose, refusal, text_of, write
from tests.verdicts.library_models import LIGHTGBM, NUMBERS, number, table, table_under, trained


def page_of(report):
    return " ".join(text_of(report, detail="brief").split())


def estimator(library, kind="Regressor", **settings):
    settings = {"n_estimators": 3, "max_depth": 3} | settings
    if library == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(n_jobs=1, **settings)
    return getattr(lightgbm, f"LGBM{kind}")(**LIGHTGBM | settings)


def saved(model):
    if isinstance(model, xgboost.XGBModel):
        model.save_model("m.json")
        return "m.json"
    model.booster_.save_model("m.txt")
    return "m.txt"


# Each cause of a mismatch, and the words that name it.
CAUSES = {
    "split": "train/test split",
    "more rows": "rows that this table lacks",
    "sampling": "subsampling",
    "weights": "other row weights",
    "margin": "a base margin (",
    "target": "another target",
    "encoding": "other values in a feature",
    "sentinel": "add --missing -999",
    "monotone": "monotone",
}


def plant(cause, library, classifies, seed):
    """A model that differs from its table by one cause: its file, with the table in train.csv."""
    X, y = table(seed, 240)
    X, y = X[NUMBERS], y + X.debt.abs() + X.age.isna() * 4
    random = np.random.default_rng(seed)
    shown_X, shown_y = X, y
    settings, fitting = {}, {}
    if cause == "split":
        X, y = X[:180], y[:180]
    elif cause == "more rows":
        shown_X, shown_y = X[:180], y[:180]
    elif cause == "sampling":
        settings = {"subsample": 0.6} | ({"subsample_freq": 1} if library == "lightgbm" else {})
    elif cause == "weights":
        fitting = {"sample_weight": random.uniform(0.2, random.choice([1, 3]), len(X))}
    elif cause == "margin":
        fitting = {
            "init_score" if library == "lightgbm" else "base_margin": random.normal(size=240)
        }
    elif cause == "target":
        shown_y = pd.Series(random.permutation(y))
    elif cause == "encoding":
        shown_X = X.assign(debt=X.debt + 1, age=9 - X.age)
    elif cause == "sentinel":
        shown_X = X.fillna(-999)
    elif cause == "monotone":
        settings = {"monotone_constraints": (1, 1, 1)}
    if classifies:
        y, shown_y = (y > y.median()) * 1, (shown_y > y.median()) * 1
    model = estimator(library, "Classifier" if classifies else "Regressor", **settings)
    shown_X.assign(y=shown_y).to_csv("train.csv", index=False)
    return saved(model.fit(X, y, **fitting))


def symptom(page):
    """Which figure is the first to differ, and at a root which way. None if all agree."""
    found = re.search(
        r"node (\w+), the stored (\w+) is (\S+) but the table gives ([^;\s]*\d)", page
    )
    if not found:
        return None
    node, what, stored, computed = found.groups()
    if what in ("gain", "leaf"):
        return "gain"
    if what == "H":
        return "H"
    return "below" if node != "root" else "fewer" if number(stored) < number(computed) else "more"


# What could leave each symptom. LightGBM's cover counts rows, and its file says whether it sampled.
# XGBoost's cover is a sum of hessians. A start changes a hessian only under a link.
def could_do_it(library, classifies, seen):
    weighing = {"weights", "margin"} if classifies else {"weights"}
    of_rows = {
        "fewer": {"split", "sampling"},
        "more": {"more rows"},
        "below": {"encoding", "sentinel"},
    }
    if seen == "gain":
        return {"target", "monotone"} | (set() if classifies else {"margin"})
    if seen == "H":
        return weighing
    return of_rows[seen] | (weighing if library == "xgboost" else set())


@pytest.mark.parametrize("classifies", [False, True])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("cause", [None, *CAUSES])
@pytest.mark.parametrize("seed", [0])
def test_the_cause_of_a_mismatch(seed, cause, library, classifies):
    file = plant(cause, library, classifies, seed)
    penalties = "--eta 0.3 --lambda 1" if (cause, library) == ("monotone", "xgboost") else ""
    page = prose(f"run train.csv --model {file} --detail brief {penalties}")
    seen = symptom(page)
    if cause is None or (cause == "monotone" and seen is None):
        assert seen is None
        assert "Every stored cover and gain agrees" in page
        return
    assert "agrees with" not in page
    sentence = re.search(r"may have been trained with (.*?)\. [A-Z]", page)[1]
    named = {name for name, words in CAUSES.items() if words in sentence}
    assert cause in named
    assert named <= could_do_it(library, classifies, seen)
    if library == "lightgbm":  # its file rules these out
        assert not named & ({"sampling", "monotone"} - {cause})
    assert ("sentinel" in named) == (cause == "sentinel")
    assert ("Unless it had a base margin" in page) == ("margin" in named)


def test_a_base_margin_under_poisson_loss():
    X, y = table(0)
    X, y, start = X[NUMBERS], y.abs().round(), np.linspace(-1, 1, 120)
    model = estimator("lightgbm", objective="poisson").fit(X, y, init_score=start)
    X.assign(off=start, y=y).to_csv("train.csv", index=False)
    line = f"predict train.csv --model {saved(model)} --target y --id 1"
    assert "trained with other row weights (--weight); or a base margin (--base" in prose(line)
    page = prose(f"{line} --base-margin off")
    assert f"The prediction is {model.predict(X[:1])[0] * np.exp(start[0]):.4f}." in page
    assert "does not give" not in page


def test_an_estimator_rules_out_what_it_did_not_do():
    X, y = table(0)
    X = X[NUMBERS].fillna(0)
    models = [
        estimator("xgboost", learning_rate=0.5),
        ensemble.GradientBoostingRegressor(n_estimators=2),
        ensemble.HistGradientBoostingRegressor(max_iter=2),
    ]
    for model in models:
        page = page_of(gbexplain.run(X.assign(y=y), model=model.fit(X[:90], y[:90])))
        assert "train/test split" in page
        assert not re.search("subsampling|base margin", page)
    unseeded = ensemble.GradientBoostingRegressor(n_estimators=2, subsample=0.5).fit(X, y)
    assert "subsampling" in page_of(gbexplain.run(X.assign(y=y), model=unseeded))
    weighted = models[2].fit(X, y, sample_weight=1 + X.kids)
    assert "other row weights" in page_of(gbexplain.run(X.assign(y=y), model=weighted))


def test_causes_for_catboost():
    catboost = pytest.importorskip("catboost")
    X, y = table(0)
    X, weights = X[NUMBERS], 1 + X.kids
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostRegressor(3, **quiet).fit(X, y, sample_weight=weights)
    model.save_model("m.json", format="json")
    X.assign(w=weights, y=y).to_csv("train.csv", index=False)
    line = "run train.csv --model m.json --target y"
    assert "with rows that this table lacks; or other row weights (--weight). " in prose(line)
    assert "This table gives the covers" in prose(f"{line} --weight w")
    X.fillna(999).assign(w=weights, y=y).to_csv("train.csv", index=False)
    assert "add --missing 999" in prose(f"{line} --weight w")


def test_a_wrong_flag_is_a_cause():
    file = plant(None, "xgboost", False, 0)
    assert "another --lambda than" in prose(f"run train.csv --model {file} --lambda 9 -n 1")


def test_covers_alone_say_nothing_of_the_target():
    """An objective that is not replayed: only its counts are checked."""
    X, y = table(0)
    X = X[NUMBERS]
    file = saved(estimator("lightgbm", objective="huber", n_estimators=20).fit(X, y))
    for feature in NUMBERS:
        X.assign(**{feature: 1 - X[feature]}, y=y).to_csv("train.csv", index=False)
        page = prose(f"run train.csv --model {file}")
        assert (
            "trained with other values in a feature, such as another encoding or other gaps."
            in page
        )


def test_a_setting_is_the_models_own_or_unknown():
    X, y = table(0)
    X = X[NUMBERS]
    rows = X.assign(y=y)
    rows.to_csv("train.csv", index=False)
    model = estimator("xgboost", gamma=5, min_child_weight=4).fit(X, y)
    page = page_of(gbexplain.run(rows, model=model))
    assert "γ = 5" in page
    assert "an H of 4" in page
    assert "unknown" not in page
    line = f"train.csv --model {saved(model)}"
    page = prose(f"run {line}") + prose(f"predict {line} --id 1")
    assert not re.search("γ =|needs at least", page)
    assert "γ is unknown" in page
    assert "is unknown" in refusal(f"derive {line} settings.gamma")
    settings = as_json(f"run {line} --max-candidates 1")["settings"]
    assert settings["gamma"] is settings["min_child_weight"] is None
    assert "an H of 4" in prose(f"run {line} --min-child-weight 4")
    file = saved(estimator("lightgbm", min_split_gain=5).fit(X, y))
    assert "γ = 5" in prose(f"run train.csv --model {file}")


@pytest.mark.parametrize("seed", range(10))
def test_gains_under_cat_l2(seed):
    X, y = table(seed)
    X["town"] = pd.Categorical(X.town.astype(str) + X.kids.astype(str))
    X["sign"] = pd.Categorical(X.debt > 0).rename_categories(["low", "high"])
    y = y + 3 * (X.town.cat.codes % 3) + 2 * X.sign.cat.codes
    settings = {
        "min_data_per_group": 3,
        "cat_smooth": 1,
        "cat_l2": 3 + seed,
        "reg_lambda": seed % 3,
    }
    model = estimator("lightgbm", n_estimators=1, **settings).fit(X, y)
    page = output(f"run --model {saved(model)} --detail full")
    assert f"c = {3 + seed}," in " ".join(page.split())
    dump = model.booster_.trees_to_dataframe()
    gain = re.search(r"\n *Gain +S.*?(\S+)\n\n", page, re.DOTALL)[1]
    assert number(gain) == pytest.approx(dump.split_gain[0], rel=1e-4)
    # Under squared loss, a leaf's G is the sum of the mean less y over its rows.
    sums = (y.mean() - y).groupby(model.predict(X, pred_leaf=True).ravel()).sum()
    leaves = [number(row[1]) for row in table_under(page, "Node +G") if len(row) == 7]
    assert sorted(leaves) == pytest.approx(sorted(sums), abs=0.02)
    X.assign(y=y).to_csv("train.csv", index=False)
    page = prose("run train.csv --model m.txt --detail full")
    assert "which this table confirms" in page
    assert not re.search("does not give|e−[0-9]{2}", page)


def pinball(q):
    return lambda y, p: metrics.mean_pinball_loss(y, p, alpha=q)


def deviance(power):
    return lambda y, p: metrics.mean_tweedie_deviance(y, p, power=power) / 2


def huber_loss(delta):
    return lambda y, p: huber(delta, y - p).mean()


OBJECTIVES = [
    ("lightgbm", {"objective": "regression"}, metrics.mean_squared_error),
    ("lightgbm", {"objective": "regression_l1"}, metrics.mean_absolute_error),
    ("lightgbm", {"objective": "quantile", "alpha": 0.8}, pinball(0.8)),
    ("lightgbm", {"objective": "huber", "alpha": 0.7}, huber_loss(0.7)),
    ("lightgbm", {"objective": "poisson"}, deviance(1)),
    ("lightgbm", {"objective": "gamma"}, deviance(2)),
    ("lightgbm", {"objective": "tweedie", "tweedie_variance_power": 1.2}, deviance(1.2)),
    ("lightgbm", {"objective": "binary", "sigmoid": 2}, metrics.log_loss),
    ("lightgbm", {"objective": "multiclass"}, metrics.log_loss),
    ("lightgbm", {"objective": "mape"}, None),
    ("lightgbm", {"objective": "regression", "reg_sqrt": True}, None),
    ("xgboost", {"objective": "reg:quantileerror", "quantile_alpha": 0.9}, pinball(0.9)),
    ("xgboost", {"objective": "reg:tweedie", "tweedie_variance_power": 1.7}, deviance(1.7)),
    ("xgboost", {"objective": "reg:absoluteerror"}, metrics.mean_absolute_error),
    ("xgboost", {"objective": "reg:pseudohubererror", "huber_slope": 3}, None),
    ("catboost", {"loss_function": "Quantile:alpha=0.2"}, pinball(0.2)),
    ("catboost", {"loss_function": "Huber:delta=0.5"}, huber_loss(0.5)),
    ("catboost", {"loss_function": "Expectile:alpha=0.2"}, None),
]


def staged(library, settings, X, y):
    """A model's file, and its predictions of the second half of the rows after each iteration."""
    if library == "catboost":
        catboost = pytest.importorskip("catboost")
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        model = catboost.CatBoostRegressor(20, 0.7, 4, **settings, **quiet).fit(X[:120], y[:120])
        model.save_model("m.json", format="json")
        return "m.json", list(model.staged_predict(X[120:]))
    kind = "Classifier" if y.dtype == int else "Regressor"
    model = estimator(library, kind, n_estimators=20, learning_rate=0.5, **settings)
    model.fit(X[:120], y[:120])
    predict = getattr(model, "predict_proba", model.predict)
    upto = [
        {"num_iteration": n} if library == "lightgbm" else {"iteration_range": (0, n)}
        for n in range(1, 21)
    ]
    return saved(model), [predict(X[120:], **each) for each in upto]


@pytest.mark.parametrize(("library", "settings", "loss"), OBJECTIVES)
def test_the_best_iteration_is_by_the_models_own_loss(library, settings, loss):
    X, y = table(3, 240)
    n_classes = {"binary": 2, "multiclass": 3}.get(settings.get("objective"))
    X, y = X[NUMBERS], pd.qcut(y, n_classes, labels=False) if n_classes else y - y.min() + 0.5
    file, predictions = staged(library, settings, X, y)
    X.assign(y=y)[120:].to_csv("test.csv", index=False)
    line = f"run --model {file} --test test.csv"
    page, result = prose(line), as_json(line)
    if loss is None:
        assert not re.search("is lowest|overfit| best [0-9]", page)
        assert result["best_iteration"] is None
        return
    losses = np.array([loss(y[120:], each) for each in predictions])
    best = losses.argmin() + 1
    assert f"lowest after iteration {best}." in page
    assert ("overfit" in page) == (best < 20)
    assert result["best_iteration"] == best
    # A deviance also has a term that depends on y alone.
    assert np.diff(result["held_out_mean_losses"][1:]) == pytest.approx(np.diff(losses), abs=1e-5)


@pytest.mark.parametrize("seed", range(15))
def test_to_overfit_is_to_gain_on_the_training_rows_and_lose_on_new_ones(seed):
    X, y = table(seed, 240)
    X = X[NUMBERS]
    settings = [{"learning_rate": 0.9}, {"learning_rate": 0.05}, {"learning_rate": 2.5}][seed % 3]
    model = estimator("lightgbm", n_estimators=8, **settings).fit(X[:120], y[:120])
    X.assign(y=y)[:120].to_csv("train.csv", index=False)
    X.assign(y=y)[120:].to_csv("test.csv", index=False)
    stages = [y[:120].mean(), *(model.predict(X, num_iteration=n) for n in range(1, 9))]
    errors = np.array([(y - each) ** 2 for each in stages])
    training, held = errors[:, :120].mean(axis=1), errors[:, 120:].mean(axis=1)
    best = held.argmin()
    page = prose(f"run train.csv --model {saved(model)} --test test.csv --detail brief")
    assert f"is lowest {f'after iteration {best}' if best else 'at the base'}." in page
    assert ("they overfit" in page) == (held[-1] > held[best] and training[-1] < training[best])
    assert ("That is the last one" in page) == (best == 8)


def test_trees_that_add_nothing_do_not_overfit():
    write("t.csv", "x,y\n1,0\n2,0\n3,8\n4,8\n")
    write("test.csv", "x,y\n1,1\n4,7\n")
    page = prose("run t.csv --features x --lambda 0 --eta 1 --test test.csv")
    assert "lowest after iteration 1. With all the trees it is the same." in page


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_of_a_run(seed):
    case = trained("lightgbm", seed)
    page = output(f"run train.csv {case.saved()} --detail brief --show 1-6")
    text = " ".join(page.split())
    stages = [case.booster.predict(case.X, num_iteration=n) for n in range(1, 7)]
    losses = [metrics.log_loss(case.y, p, normalize=False) for p in stages]
    changes = re.findall(r"training [\w ]+ (falls|rises) from \S+ to (\S+\d)", text)[1:]
    assert [way for way, _ in changes] == ["falls" if x < 0 else "rises" for x in np.diff(losses)]
    assert [number(after) for _, after in changes] == pytest.approx(losses[1:], abs=1e-3)
    accuracy = re.search(r"accuracy = .*?(\d\.\d+)", text, re.IGNORECASE)[1]
    assert float(accuracy) == pytest.approx(((stages[-1] > 0.5) == case.y).mean(), abs=1e-4)
    gains = dict(zip(case.X, case.booster.feature_importance("gain"), strict=True))
    shares = {row[0]: float(row[3][:-1]) for row in table_under(page, "Feature +Splits")}
    assert list(shares) == sorted(gains, key=gains.get, reverse=True)
    assert shares == pytest.approx(
        {k: 100 * x / sum(gains.values()) for k, x in gains.items()}, abs=0.06
    )


def test_which_trees_count_after_early_stopping():
    X, y = table(0)
    X = X[NUMBERS].fillna(0)
    model = estimator("xgboost", n_estimators=50, learning_rate=1, early_stopping_rounds=3)
    model.fit(X[:60], y[:60], eval_set=[(X[60:], y[60:])], verbose=False)
    best, booster = model.best_iteration + 1, model.get_booster()
    held = booster.num_boosted_rounds()
    line = f"predict --model {saved(model)} --row age=3,debt=1,kids=0"
    row = pd.DataFrame({"age": [3.0], "debt": [1.0], "kids": [0.0]})
    for flag, words, expected in [
        ("", "The trees after it are left out", model.predict(row)),
        (f"-n {held}", f"All {held} are used here", booster.predict(xgboost.DMatrix(row))),
        (
            f"-n {best + 1}",
            f" {best + 1} are used.",
            model.predict(row, iteration_range=(0, best + 1)),
        ),
    ]:
        page = prose(f"{line} {flag}")
        assert f"iteration {best} of {held} was the best" in page
        assert words in page
        assert f"The prediction is {expected[0]:.4f}".replace("-", "−") in page
    assert f"All {held} are used here" in prose("importance --model m.json")
    counts = {x["feature"]: x["weight"] for x in as_json("importance --model m.json")["features"]}
    assert counts == dict.fromkeys(X, 0) | booster.get_score()
