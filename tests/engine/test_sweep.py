"""Whole columns at a time give the leaves that a walk gives."""

import numpy as np
import pytest

from gbexplain.engine import sweep
from gbexplain.libraries.loading import load_model


def table():
    random = np.random.RandomState(0)
    X = random.randn(300, 4).round(1)
    X[:, 3] = random.randint(0, 6, 300)
    y = X[:, 0] * X[:, 1] + X[:, 2] + np.isin(X[:, 3], [1, 4]) + random.randn(300) / 3
    X[:, :2][random.rand(300, 2) < 0.15] = np.nan
    return X, y


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "zeros", "sklearn"])
def test_a_sweep_reaches_the_leaves_of_a_walk(library, monkeypatch):
    X, y = table()
    if library == "xgboost":
        xgboost = pytest.importorskip("xgboost")
        fitted = xgboost.XGBRegressor(n_estimators=12, max_depth=5, gamma=3).fit(X, y)
    elif library == "sklearn":
        ensemble = pytest.importorskip("sklearn.ensemble")
        X = np.nan_to_num(X)
        fitted = ensemble.GradientBoostingRegressor(n_estimators=8, max_depth=5).fit(X, y)
    else:
        lightgbm = pytest.importorskip("lightgbm")
        settings = {"verbose": -1, "min_data_per_group": 5, "zero_as_missing": library == "zeros"}
        fitted = lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=[3]), 8)
    model = load_model(fitted)
    # Rows that lie on each threshold, and just either side of it.
    forest = model.forest
    plain = forest.splits[~forest.by_category[forest.splits]]
    edges = np.repeat(X[:1].T, 3 * len(plain), axis=1)
    cuts = np.outer([1 - 1e-7, 1, 1 + 1e-7], forest.threshold[plain]).ravel()
    edges[np.tile(forest.feature[plain], 3), np.arange(len(cuts))] = cuts
    rows = np.hstack([X.T, edges])
    walked = model.reach(rows)
    monkeypatch.setattr(sweep, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(sweep, "_MOST_ROWS", 170)
    monkeypatch.setattr(sweep, "_SLOW_SPLIT", 0)
    assert sweep.pays(forest, forest.roots, rows.shape[1])
    assert (model.reach(rows) == walked).all()
    margins = model.margins(X.T, model.base[:, None].repeat(len(X), axis=1))
    np.testing.assert_allclose(margins[0], fitted.predict(X), atol=1e-5)
