"""Seeded tables, the real libraries' models of them, and a way to read a page's tables.

Nothing here comes from the package: a library's own `predict` and dump are the reference.
"""

import re
from dataclasses import dataclass
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TOWNS = ["Ayr", "Bath", "Cork", "Deal"]
NUMBERS = ["age", "debt", "kids"]
LIGHTGBM = {"verbose": -1, "n_jobs": 1, "min_child_samples": 3, "min_data_in_bin": 1}


def table(seed, n_rows=120):
    """Whole numbers with many ties, zeros and gaps; four towns of equal size; and a score."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": np.where(random.random(n_rows) < 0.2, np.nan, random.integers(0, 10, n_rows)),
            "debt": random.integers(-3, 4, n_rows).astype(float),
            "kids": random.integers(0, 2, n_rows).astype(float),
            "town": pd.Categorical(random.permutation(TOWNS * (n_rows // 4))),
        }
    )
    parts = [
        X.age.fillna(random.choice([-9, 18])) / 3,
        X.debt / 2,
        X.kids * 2,
        X.town.cat.codes % 2 * 2,
    ]
    score = sum(part * random.normal() for part in parts) + random.normal(size=n_rows)
    return X, score.round(1)


@dataclass
class Case:
    X: pd.DataFrame
    y: pd.Series
    booster: object
    text: str

    @property
    def is_xgboost(self):
        return isinstance(self.booster, xgboost.Booster)

    def saved(self):
        """The flag that names the model, once it and its table are in the present folder."""
        file = "model.json" if self.is_xgboost else "model.txt"
        with open(file, "w") as out:
            out.write(self.text)
        self.X.assign(y=self.y).to_csv("train.csv", index=False)
        return f"--model {file}"

    def predict(self, rows):
        if self.is_xgboost:
            return self.booster.predict(xgboost.DMatrix(rows, enable_categorical=True))
        return self.booster.predict(rows, num_threads=1)

    def shap(self, rows, n_trees=0):
        """The library's values from its first trees, with the base last."""
        if self.is_xgboost:
            rows = xgboost.DMatrix(rows, enable_categorical=True)
            return self.booster.predict(rows, pred_contribs=True, iteration_range=(0, n_trees))[0]
        return self.booster.predict(rows, pred_contrib=True, num_iteration=n_trees or None)[0]

    def nodes(self):
        """Each node's tree, feature, threshold, gain, output, hessians and rows."""
        dump = self.booster.trees_to_dataframe()
        if self.is_xgboost:
            columns = (
                dump.Tree,
                dump.Feature.replace("Leaf", None),
                dump.Split,
                dump.Gain,
                dump.Gain,
            )
            columns += dump.Cover, dump.Cover * np.nan
        else:
            columns = (
                dump.tree_index,
                dump.split_feature,
                dump.threshold,
                dump.split_gain,
                dump.value,
            )
            columns += dump.weight, dump["count"]
        names = ["tree", "feature", "threshold", "gain", "output", "hessians", "rows"]
        return pd.DataFrame(dict(zip(names, columns, strict=True)))


@cache
def trained(library, seed, classifies=True, n_trees=6):
    X, y = table(seed)
    y = (y > y.median()) * 1 if classifies else y
    kind = "Classifier" if classifies else "Regressor"
    settings = {"n_estimators": n_trees, "max_depth": 2, "learning_rate": 0.5}
    if library == "xgboost":
        model = getattr(xgboost, f"XGB{kind}")(enable_categorical=True, n_jobs=1, **settings)
        booster = model.fit(X, y).get_booster()
        return Case(X, y, booster, booster.save_raw("json").decode())
    model = getattr(lightgbm, f"LGBM{kind}")(min_data_per_group=3, **LIGHTGBM, **settings)
    booster = model.fit(X, y).booster_
    return Case(X, y, booster, booster.model_to_string())


def scaled_and_encoded(estimator):
    """A Pipeline for the columns of `table`."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), ["town"]))
    return make_pipeline(columns, estimator)


def typed(row):
    cells = (f"{name}={'' if pd.isna(cell) else cell}" for name, cell in row.iloc[0].items())
    return "--row " + ",".join(cells)


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def table_under(page, header):
    """The cells of the first table whose header matches."""
    body = re.search(rf"^  +{header}.*\n  +─+\n((?:.+\n)+)", page + "\n", re.MULTILINE)[1]
    return [re.split(r"\s{2,}", line.strip()) for line in body.splitlines()]
