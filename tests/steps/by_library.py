"""What a saved model's keys should come to, from the table and from the libraries."""

import numpy as np
import pandas as pd

import gbexplain
from tests.steps.by_hand import under

RANDOM = np.random.RandomState(0)
X = pd.DataFrame({"a": RANDOM.rand(80), "b": RANDOM.rand(80)})
TOWNS = RANDOM.randint(8, size=80)
Y = 4 * X.a + X.b + RANDOM.rand(80)
ROW = X[:1]
LIGHTGBM = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 5, "boost_from_average": False}


def sums_behind_leaves():
    """From a start of 0, a row's gradient is −y. The sides of this split have cat_l2 = 10."""
    import lightgbm

    y = TOWNS % 2 * 8 + 1.0
    data = lightgbm.Dataset(TOWNS[:, None], y, categorical_feature=[0])
    penalties = {"lambda_l1": 2, "lambda_l2": 1, "min_data_per_group": 1, "cat_smooth": 1}
    booster = lightgbm.train(LIGHTGBM | penalties | {"num_leaves": 2}, data, 1)
    is_left = booster.predict(TOWNS[:, None], pred_leaf=True).ravel() == 0
    found = {}
    for path, own in {"L": y[is_left], "R": y[~is_left], "root": y}.items():
        T, H = 2 - own.sum(), len(own)
        node = {"G": -own.sum(), "H": H, "shrunk": T, "similarity": T**2 / (H + 1)}
        if path != "root":
            weight = -T / (H + 11)
            node |= {"side_similarity": T**2 / (H + 11), "weight": weight, "output": 0.1 * weight}
        found |= under(f"iteration1.{path}", node)
    sides = sum(found[f"iteration1.{side}.side_similarity"] for side in "LR")
    found["iteration1.root.gain"] = sides - found["iteration1.root.similarity"]
    return gbexplain.load(booster), None, found


def linear_leaves():
    import lightgbm

    booster = lightgbm.train(LIGHTGBM | {"linear_tree": True}, lightgbm.Dataset(X, Y), 3)
    found = {
        "predict_output.row1.iteration2": booster.predict(ROW, 1, 1)[0],
        "predict_margin.row1.iteration2": booster.predict(ROW, 0, 2)[0],
    }
    return gbexplain.load(booster), ROW, found


def means_and_importance():
    from sklearn.ensemble import GradientBoostingRegressor

    fitted = GradientBoostingRegressor(n_estimators=1, max_depth=2, random_state=0).fit(X, Y)
    tree = fitted.estimators_[0, 0].tree_
    name = X.columns[tree.feature[0]]
    means = 0.1 * tree.value.ravel()
    way = fitted.estimators_[0, 0].decision_path(ROW.to_numpy()).indices
    changes = np.diff(means[way])[tree.feature[way[:-1]] == tree.feature[0]]
    squares = tree.impurity * tree.n_node_samples
    gain = squares[0] - squares[tree.children_left[0]] - squares[tree.children_right[0]]
    unscaled = tree.compute_feature_importances(normalize=False)
    found = {
        "base": Y.mean(),
        "iteration1.root.threshold": tree.threshold[0],
        "iteration1.L.mean_output": means[tree.children_left[0]],
        "iteration1.root.importance": gain / len(Y),
        f"predict_total.row1.{name}": changes.sum(),
        f"importance.{name}.library_total": unscaled[tree.feature[0]],
        f"importance.{name}.library": fitted.feature_importances_[tree.feature[0]],
    }
    return gbexplain.load(fitted), ROW, found


def votes():
    from sklearn.ensemble import AdaBoostClassifier

    fitted = AdaBoostClassifier(n_estimators=3, random_state=0).fit(X, Y > 3)
    found = {
        "total_alpha": fitted.estimator_weights_.sum(),
        "predict.row1": fitted.predict_proba(ROW)[0, 1],
        "importance.a.library": fitted.feature_importances_[0],
    }
    return gbexplain.load(fitted), ROW, found


def target_statistic():
    """CatBoost scales (hits + prior) / (rows + 1) to its 15 borders."""
    import catboost

    towns = pd.DataFrame({"town": [f"t{town}" for town in TOWNS]})
    y = (TOWNS % 2 + X.a > 0.8).astype(int)
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    fitted = catboost.CatBoostClassifier(2, depth=1, simple_ctr="Borders:Prior=0.5", **quiet)
    model = gbexplain.load(fitted.fit(towns, y, cat_features=["town"]))
    own = y[np.equal(TOWNS, TOWNS[0])]
    key = f"predict_statistic.row1.{model._subject.model.statistics[0].name}"
    return model, towns[:1], {key: 15 * (own.sum() + 0.5) / (len(own) + 1)}


SAVED = sums_behind_leaves, linear_leaves, means_and_importance, votes, target_statistic
