"""A lender's table, with text, gaps and an index of its own, and models fitted to it."""

from functools import cache

import numpy as np
import pytest


@cache
def _made():
    pandas = pytest.importorskip("pandas")
    random = np.random.RandomState(0)
    n_rows = 600
    columns = {
        "income": random.lognormal(10.5, 0.5, n_rows).round(),
        "loan": random.lognormal(9.5, 0.6, n_rows).round(),
        "age": random.randint(20, 70, n_rows),
        "home": pandas.Categorical(random.choice(["RENT", "OWN", "MORTGAGE"], n_rows)),
        "years": random.randint(0, 20, n_rows),
        "cards": random.randint(0, 6, n_rows),
    }
    rows = pandas.DataFrame(columns, pandas.Index([f"A{i}" for i in range(n_rows)], name="case"))
    risk = 4 * rows.loan / rows.income + (rows.home == "RENT") - rows.age / 40 - rows.years / 20
    risk += rows.cards / 5 + random.randn(n_rows) / 2
    rows.loc[rows.index[::17], "home"] = None
    rows.loc[rows.index[::13], "income"] = np.nan
    return rows, risk.to_numpy()


def table():
    return _made()[0]


def target(kind):
    risk = _made()[1]
    return {"amount": risk, "default": 1 * (risk > 1.2), "grade": np.digitize(risk, [0.5, 2])}[kind]


@cache
def fitted(kind, n_rows=400):
    xgboost = pytest.importorskip("xgboost")
    estimator = xgboost.XGBRegressor if kind == "amount" else xgboost.XGBClassifier
    model = estimator(n_estimators=8, max_depth=4, enable_categorical=True, n_jobs=1)
    return model.fit(table()[:n_rows], target(kind)[:n_rows])


def pipeline(estimator, kind="default", numbers=("income", "loan", "age", "years", "cards")):
    pytest.importorskip("sklearn")
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    steps = make_column_transformer((StandardScaler(), list(numbers)), (OneHotEncoder(), ["home"]))
    return make_pipeline(steps, estimator).fit(table()[:400], target(kind)[:400])
