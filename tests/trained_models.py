"""Seeded models of every library, over its objectives and options, and rows that they never saw."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import gbexplain

TOWNS = ["Ayr", "Bath", "Cork", "Deal", "Ely", "Fife", "Goole", "None", " Hull"]


@dataclass
class Trained:
    name: str
    model: object  # a path or a fitted object
    X: pd.DataFrame
    y: np.ndarray
    rows: pd.DataFrame  # with gaps, unseen categories and values on a threshold
    margins: np.ndarray
    predictions: np.ndarray
    library: object  # the fitted object itself
    shap: object = None  # gives (n_rows, K, n_features + 1), with the base last


def table(random, gaps, texts, n_rows=150):
    X = pd.DataFrame(
        {
            "floor area": (random.rand(n_rows) * 100).round(2),
            "age": random.randint(-3, 9, n_rows).astype(float),
            "noise": random.randn(n_rows),
        }
    )
    signal = X["floor area"] / 40 - X.age / 4 + (X.age == 0) + random.randn(n_rows) / 2
    if texts:
        X["town"] = pd.Categorical(random.choice(TOWNS, n_rows))
        X["side"] = pd.Categorical(random.choice(["east", "west"], n_rows))
        signal += X.town.cat.codes % 3 - (X.side == "east") * (X.age > 2)
    if gaps:
        X.loc[random.rand(n_rows) < 0.15, "age"] = np.nan
    return X, signal.to_numpy()


def target(kind, signal):
    ranks = signal.argsort().argsort() / len(signal)
    return {
        "number": signal,
        "positive": np.exp(signal / 3),
        "count": np.floor(np.exp(signal / 2)),
        "share": ranks,
        "two": (ranks > 0.6) * 1,
        "three": (ranks * 3).astype(int),
        "pair": np.c_[signal, ranks],
        "labels": np.c_[ranks > 0.3, ranks > 0.7] * 1,
    }[kind]


def unseen_rows(random, X, model, gaps=True, strangers=True):
    rows = table(random, gaps, "town" in X, 30)[0]
    if gaps:
        rows.loc[:2, "noise"] = np.nan  # which no training row lacked
    forest = gbexplain.load(model)._subject.model.forest
    for row, node in enumerate(random.permutation(forest.splits)[:12], start=3):
        if forest.feature[node] < 3 and abs(forest.threshold[node]) < 1e30:
            edge = forest.threshold[node]
            rows.iloc[row, forest.feature[node]] = random.choice(
                [edge, edge, np.nextafter(edge, 1e9), np.nextafter(edge, -1e9)]
            )
    for name in X.select_dtypes("category"):
        rows[name] = rows[name].cat.set_categories(
            [*X[name].cat.categories, *["Zed"][: int(strangers)]]
        )
        if strangers:
            rows.loc[20:22, name] = "Zed"
    return rows


def pick(random, options):
    return options[random.randint(len(options))]


XGBOOST = [
    *[("reg:squarederror", "number"), ("binary:logistic", "two"), ("multi:softprob", "three")] * 2,
    *[("reg:squarederror", "pair"), ("binary:logistic", "labels"), ("multi:softmax", "three")],
    *[("reg:logistic", "share"), ("binary:logitraw", "two"), ("binary:hinge", "two")],
    *[("count:poisson", "count"), ("reg:gamma", "positive"), ("reg:tweedie", "count")],
    *[
        ("reg:absoluteerror", "number"),
        ("reg:quantileerror", "number"),
        ("survival:cox", "positive"),
    ],
    *[
        ("reg:pseudohubererror", "number"),
        ("reg:squaredlogerror", "positive"),
        ("survival:aft", "positive"),
    ],
    *[("rank:pairwise", "three"), ("rank:ndcg", "three"), ("rank:map", "two")],
]


def xgboost_model(seed, folder):
    import xgboost

    random, (objective, kind) = np.random.RandomState(seed), XGBOOST[seed % len(XGBOOST)]
    options = pick(
        random,
        [
            {},
            {},
            {"booster": "dart", "rate_drop": 0.4},
            {"num_parallel_tree": 2, "subsample": 0.8},
            {"grow_policy": "lossguide", "max_leaves": 6},
            {"tree_method": "exact", "gamma": 0.5},
        ],
    )
    is_wide = kind in ("pair", "labels") and random.rand() < 0.5
    options = {"multi_strategy": "multi_output_tree"} if is_wide else options
    X, signal = table(
        random,
        random.rand() < 0.7,
        random.rand() < 0.6 and not is_wide and "tree_method" not in options,
    )
    y = target(kind, signal)
    options |= {"num_class": 3} if objective.startswith("multi") else {}
    options |= (
        {"quantile_alpha": pick(random, [0.3, [0.2, 0.8]])} if "quantile" in objective else {}
    )
    data = xgboost.DMatrix(X, y, enable_categorical=True)
    if objective == "survival:aft":
        data.set_info(label_lower_bound=y, label_upper_bound=y)
    if "absolute" in objective or "quantile" in objective:
        options.pop("num_parallel_tree", None)
    booster = xgboost.train(
        {"objective": objective, "max_depth": 3, "nthread": 1, "seed": seed} | options, data, 5
    )
    booster.save_model(path := Path(folder, "model.json"))
    rows = unseen_rows(random, X, path, strangers=False)
    new = xgboost.DMatrix(rows, enable_categorical=True)
    margins, predictions = booster.predict(new, output_margin=True), booster.predict(new)
    if objective == "multi:softmax":  # the library gives only the class
        predictions = np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
    shap = None if is_wide else lambda: booster.predict(new, pred_contribs=True, strict_shape=True)
    return Trained(f"{objective} {options}", path, X, y, rows, margins, predictions, booster, shap)


LIGHTGBM = [
    *[("regression", "number"), ("binary", "two"), ("multiclass", "three")] * 2,
    *[(name, "number") for name in ("regression_l1", "huber", "fair", "quantile")],
    *[("mape", "positive"), ("poisson", "count"), ("gamma", "positive"), ("tweedie", "count")],
    *[("multiclassova", "three"), ("cross_entropy", "share"), ("cross_entropy_lambda", "share")],
    *[("lambdarank", "three"), ("rank_xendcg", "three")],
]


def lightgbm_model(seed, folder):
    import lightgbm

    random, (objective, kind) = np.random.RandomState(seed), LIGHTGBM[seed % len(LIGHTGBM)]
    forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
    options = pick(
        random,
        [
            {},
            {},
            forest,
            {"boosting": "dart", "skip_drop": 0},
            {"zero_as_missing": True},
            {"use_missing": False},
            {"linear_tree": True},
            {"sigmoid": 0.7, "reg_sqrt": objective == "regression"},
        ],
    )
    options = (
        {}
        if "linear_tree" in options and objective in ("regression_l1", "quantile", "mape")
        else options
    )
    options |= {"num_class": 3} if objective.startswith("multi") else {}
    X, signal = table(random, random.rand() < 0.7, random.rand() < 0.6)
    y = target(kind, signal)
    small = {"num_leaves": 6, "min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}
    data = lightgbm.Dataset(X, y, group=[len(y)] if "rank" in objective else None)
    booster = lightgbm.train(
        {"objective": objective, "verbose": -1, "num_threads": 1, "seed": seed} | small | options,
        data,
        5,
    )
    if random.rand() < 0.5:
        booster.save_model(path := Path(folder, "model.txt"))
    else:
        (path := Path(folder, "model.json")).write_text(json.dumps(booster.dump_model()))
    rows = unseen_rows(random, X, path)

    def shap():
        return booster.predict(rows, pred_contrib=True).reshape(len(rows), -1, X.shape[1] + 1)

    margins, predictions = booster.predict(rows, raw_score=True), booster.predict(rows)
    return Trained(
        f"{objective} {options} {path.name}",
        path,
        X,
        y,
        rows,
        margins,
        predictions,
        booster,
        None if "linear_tree" in options else shap,
    )


CATBOOST = [
    *[("RMSE", "number"), ("Logloss", "two"), ("MultiClass", "three")] * 2,
    *[("MAE", "number"), ("Quantile:alpha=0.3", "number"), ("Huber:delta=1", "number")],
    *[("Poisson", "count"), ("Tweedie:variance_power=1.5", "count"), ("CrossEntropy", "share")],
    *[("MultiClassOneVsAll", "three"), ("MultiRMSE", "pair"), ("MultiLogloss", "labels")],
]


def catboost_model(seed, folder):
    import catboost

    random, (objective, kind) = np.random.RandomState(seed), CATBOOST[seed % len(CATBOOST)]
    options = pick(
        random,
        [
            {},
            {},
            {"grow_policy": "Depthwise"},
            {"grow_policy": "Lossguide"},
            {"nan_mode": "Max"},
            {"one_hot_max_size": 20},
            {"one_hot_max_size": 20},
            {"depth": 5, "iterations": 12},
        ],
    )
    X, signal = table(random, random.rand() < 0.7, random.rand() < 0.6)
    y, texts = target(kind, signal), list(X.select_dtypes("category"))
    is_classifier = kind in ("two", "three", "share", "labels")
    settings = {
        "iterations": 5,
        "depth": 3,
        "learning_rate": 0.2,
        "thread_count": 1,
        "random_seed": seed,
    } | options
    model = (catboost.CatBoostClassifier if is_classifier else catboost.CatBoostRegressor)(
        loss_function=objective, verbose=0, allow_writing_files=False, **settings
    )
    pool = catboost.Pool(X, y, cat_features=texts)
    model.fit(pool).save_model(
        path := str(Path(folder, "model.json")), "json", pool=pool if seed % 2 else None
    )
    rows = unseen_rows(random, X, path)
    predictions = model.predict_proba(rows) if is_classifier else model.predict(rows)
    predictions = predictions[:, 1] if kind in ("two", "share") else predictions

    def shap():
        values = model.get_feature_importance(
            catboost.Pool(rows, cat_features=texts), type="ShapValues"
        )
        return values.reshape(len(rows), -1, X.shape[1] + 1)

    return Trained(
        f"{objective} {options}",
        path,
        X,
        y,
        rows,
        model.predict(rows, "RawFormulaVal"),
        predictions,
        model,
        shap,
    )


SKLEARN = [
    *[(False, name, "number") for name in ("squared_error", "absolute_error", "huber", "quantile")],
    *[(False, "log_loss", "two"), (False, "log_loss", "three"), (False, "exponential", "two")],
    *[(True, name, "number") for name in ("squared_error", "absolute_error", "quantile")],
    *[(True, "poisson", "count"), (True, "gamma", "positive")],
    *[(True, "log_loss", "two"), (True, "log_loss", "three")],
]


def shap_of(model, rows):
    import shap

    explainer = shap.TreeExplainer(model)
    values = explainer.shap_values(rows, check_additivity=False)
    values = values.reshape(*rows.shape, -1).transpose(0, 2, 1)
    base = np.broadcast_to(np.ravel(explainer.expected_value), values.shape[:2])
    return np.dstack([values, base])


def sklearn_model(seed, folder):
    from sklearn import ensemble

    random, (is_hist, loss, kind) = np.random.RandomState(seed), SKLEARN[seed % len(SKLEARN)]
    X, signal = table(random, is_hist, is_hist and random.rand() < 0.6)
    y, is_classifier = target(kind, signal), kind in ("two", "three")
    name = f"{'Hist' * is_hist}GradientBoosting{'Classifier' if is_classifier else 'Regressor'}"
    if is_hist:
        options = {"max_iter": 5, "min_samples_leaf": 5, "l2_regularization": pick(random, [0, 2])}
        options |= {"quantile": 0.3} if loss == "quantile" else {}
    else:
        options = {"n_estimators": 5} | pick(random, [{}, {"subsample": 0.7}, {"init": "zero"}])
    model = getattr(ensemble, name)(loss=loss, max_depth=3, random_state=seed, **options).fit(X, y)
    rows = unseen_rows(random, X, model, gaps=is_hist)
    predictions = model.predict_proba(rows) if is_classifier else model.predict(rows)
    margins = model.decision_function(rows) if is_classifier else predictions
    margins = np.log(margins) if loss in ("poisson", "gamma") else margins

    def shap():
        return shap_of(model, rows)

    # With categories or exponential loss, shap's own values do not add up to the margin.
    has_reference = (
        "town" not in X
        and loss != "exponential"
        and (is_hist or (kind != "three" and "init" not in options))
    )
    return Trained(
        f"{name} {loss} {options}",
        model,
        X,
        y,
        rows,
        margins,
        predictions[:, 1] if kind == "two" else predictions,
        model,
        shap if has_reference else None,
    )


FORESTS = ["RandomForest", "DecisionTree", "ExtraTrees", "ExtraTree"]


def forest_model(seed, folder):
    from sklearn import ensemble, tree

    random = np.random.RandomState(seed)
    family = FORESTS[seed % 4]
    kind = ["two", "three", "number", "pair", "count"][seed % 5]
    is_classifier = kind in ("two", "three")
    choices = [{}, {}, {"max_depth": 3}, {"min_samples_leaf": 4}, {"max_leaf_nodes": 9}]
    options = pick(random, [*choices, {"ccp_alpha": 0.01}, {"max_features": 1}])
    if is_classifier:
        options |= pick(random, [{}, {"criterion": "entropy"}, {"class_weight": "balanced"}])
    elif kind == "count":
        options |= {"criterion": pick(random, ["poisson", "absolute_error"])}
    if is_many := family in ("RandomForest", "ExtraTrees"):
        options |= {"n_estimators": pick(random, [1, 4, 6, 10])}
        options |= pick(random, [{}, {"bootstrap": False}, {"bootstrap": True, "max_samples": 0.5}])
    name = family + ("Classifier" if is_classifier else "Regressor")
    has_gaps = random.rand() < 0.6 and kind != "count"
    X, signal = table(random, has_gaps, texts=False)
    y = target(kind, signal)
    weights = pick(random, [None, random.randint(0, 4, len(y)) / 2])
    model = getattr(ensemble if is_many else tree, name)(random_state=seed, **options)
    model.fit(X, y, sample_weight=weights)
    rows = unseen_rows(random, X, model, gaps=has_gaps)
    predictions = model.predict_proba(rows) if is_classifier else model.predict(rows)
    predictions = predictions[:, 1] if kind == "two" else predictions
    return Trained(
        name=f"{name} {options}",
        model=model,
        X=X,
        y=y,
        rows=rows,
        margins=predictions,
        predictions=predictions,
        library=model,
        shap=lambda: shap_of(model, rows)[:, int(kind == "two") :],
    )


LIBRARIES = {
    "XGBoost": xgboost_model,
    "LightGBM": lightgbm_model,
    "CatBoost": catboost_model,
    "scikit-learn": sklearn_model,
    "scikit-learn's forests": forest_model,
}


def trained(library, seed, folder):
    with warnings.catch_warnings(action="ignore"):
        return LIBRARIES[library](seed, folder)


def is_close(ours, theirs):
    """To 1e-5, relative to the largest of the numbers where one is near 0."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    return ours.shape == theirs.shape and np.allclose(
        ours, theirs, 1e-5, 1e-6 * np.abs(theirs).max()
    )


def shap_agrees(case):
    """None where the library has no SHAP values, or none that add up to its own margin."""
    if case.shap is None:
        return None
    rows = json.loads(gbexplain.load(case.model).shap(case.rows).to_json())["rows"]
    ours = np.array([[*row["values"].values(), row["base"]] for row in rows])
    with warnings.catch_warnings(action="ignore"):
        theirs = case.shap()
    if not np.allclose(theirs.sum(axis=2).ravel(), np.ravel(case.margins), 1e-4, 1e-4):
        return None
    return is_close(ours.reshape(*ours.shape[:2], -1).transpose(0, 2, 1), theirs)


def outcome(case):
    """matches, wrong, or the reason for a refusal."""
    try:
        rows = json.loads(gbexplain.load(case.model).predict(case.rows).to_json())["rows"]
    except gbexplain.InputError as refusal:
        return str(refusal)
    margins, predictions = ([row[name] for row in rows] for name in ("margin", "prediction"))
    return (
        "matches"
        if is_close(margins, case.margins) and is_close(predictions, case.predictions)
        else "wrong"
    )
