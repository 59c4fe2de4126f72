"""Seeded models trained on untidy tables, and every way of giving them rows."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import compose, ensemble, impute, preprocessing
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline

import gbexplain
from gbexplain.commands.subject import Asked, rows_asked
from tests.trained_models import is_close, pick, target

LIBRARIES = ("XGBoost", "LightGBM", "CatBoost", "scikit-learn")
WAYS = ("DataFrame", "CSV", "Parquet", "typed row")
CATEGORIES = {
    "blank": ["", " ", "a", "b"],
    "padded": ["a", "a ", " a", "b"],
    "mixed case": ["Y", "y", "N", "Yes"],
    "accented": ["Malmö", "e\u0301", "\u00e9", "Ayr"],
    "boolean": [False, True],
    "like numbers": ["010", "10", "2.0", "2", "262.80"],
    "whole numbers": [30, 10, 20, 5],
    "like gaps": ["NA", "None", "null", "?", "x"],
    "like totals": ["Total", "max", "#1", "mean", "b"],
    "punctuated": ["a, b", 'say "hi"', "c;d", "it's"],
}
_TYPED_ROWS = 5


class Logs(BaseEstimator, TransformerMixin):
    """A step of a user's own, which does not say what columns it takes."""

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return X.assign(**{"floor area": np.log1p(X["floor area"])})


@dataclass
class Dirty:
    name: str
    estimator: object
    model: object  # the estimator, or the file that it saved
    rows: pd.DataFrame
    folder: Path

    def expected(self, rows):
        if not hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict(rows)
        shares = self.estimator.predict_proba(rows)
        return shares[:, 1] if shares.shape[1] == 2 else shares


def _tables(random, library, n_rows, has_gaps):
    """Rows to train on, their signal, new rows, and what was done to them."""
    count, done = 400 + n_rows, []
    table = pd.DataFrame(
        {
            "floor area": (random.rand(count) * 100).round(2),
            "rooms": random.randint(0, 4, count),
            "noise": random.randn(count).round(pick(random, [1, 3, 15])),
        }
    )
    signal = table["floor area"] / 40 + table.rooms / 2 + table.noise + random.randn(count) / 2
    if has_gaps:
        table.loc[random.rand(count) < 0.1, "noise"] = np.nan
    if random.rand() < 0.4:
        table = table.astype({"floor area": "float32", "noise": "float32"})
        done.append("float32")
    kinds = [kind for kind in CATEGORIES if (library, kind) != ("XGBoost", "boolean")]
    for name in ("kind", "grade"):
        kind = pick(random, kinds)
        values = CATEGORIES[kind]
        codes = random.randint(len(values), size=count)
        signal += random.permutation(len(values))[codes]
        if has_gaps and library != "CatBoost" and kind not in ("blank", "boolean"):
            codes[random.rand(count) < 0.05] = -1
        column = pd.Categorical.from_codes(codes, values)
        order = pick(random, ["sorted", "sorted", "ordered", "unused", "ordered, unused"])
        if "ordered" in order:
            column = column.as_ordered()
        else:
            column = column.reorder_categories(sorted(values))
        if "unused" in order and kind != "boolean":
            column = column.add_categories([99 if kind == "whole numbers" else "never"])
            column[random.randint(400, count, 3)] = column.categories[-1]
        table.insert(random.randint(table.shape[1] + 1), name, column)
        done.append(f"{kind} ({order})")
    return table[:400], signal.to_numpy()[:400], table[400:], done


def _estimator(library, is_classifier, is_hist, n_trees):
    """With the library's defaults, unless `n_trees` is given."""
    kind = "Classifier" if is_classifier else "Regressor"
    size = {"n_estimators": n_trees} if n_trees else {}
    if library == "XGBoost":
        import xgboost

        return getattr(xgboost, f"XGB{kind}")(enable_categorical=True, n_jobs=1, **size)
    if library == "LightGBM":
        import lightgbm

        return getattr(lightgbm, f"LGBM{kind}")(verbose=-1, n_jobs=1, **size)
    if library == "CatBoost":
        import catboost

        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return getattr(catboost, f"CatBoost{kind}")(**quiet, **size)
    if is_hist:
        return getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=n_trees or 100)
    return getattr(ensemble, f"GradientBoosting{kind}")(random_state=0, **size)


def _encoding(random):
    encoder = pick(
        random,
        [
            preprocessing.OneHotEncoder(handle_unknown="ignore"),
            preprocessing.OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
            ),
        ],
    )
    numbers = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    return compose.ColumnTransformer(
        [("text", encoder, ["kind", "grade"]), ("numbers", numbers, ["floor area", "noise"])],
        remainder="passthrough",
        sparse_threshold=pick(random, [0, 1]),
    )


def dirty(library, seed, folder, n_rows=2000, n_trees=None):
    random = np.random.RandomState([seed, LIBRARIES.index(library)])
    form = ("file", "estimator", "file", "estimator", "encoded", "own step")[seed % 6]
    X, signal, rows, done = _tables(random, library, n_rows, has_gaps=random.rand() < 0.7)
    task = pick(random, ["number", "number", "two", "three"])
    estimator = _estimator(library, task != "number", form != "encoded", n_trees)
    if library == "CatBoost" and form != "encoded":
        estimator.set_params(cat_features=["kind", "grade"])
    if form in ("encoded", "own step"):
        steps = [Logs()] if form == "own step" or random.rand() < 0.5 else []
        steps += [_encoding(random)] if form == "encoded" else []
        estimator = make_pipeline(*steps, estimator)
    with warnings.catch_warnings(action="ignore"):
        model = estimator.fit(X, target(task, signal))
    if form == "file" and library != "scikit-learn":
        model = str(Path(folder, "model.txt" if library == "LightGBM" else "model.json"))
        saving = {"format": "json"} if library == "CatBoost" else {}
        getattr(estimator, "booster_", estimator).save_model(model, **saving)
    return Dirty(f"{form}, {task}: {'; '.join(done)}", estimator, model, rows, Path(folder))


def _as_text(rows):
    """A float32 number is written by its shortest digits, which then are the row."""
    narrow = rows.select_dtypes("float32").columns
    return rows.assign(**{name: rows[name].astype(str).astype(float) for name in narrow})


def _questions(case, way):
    """Each thing to ask about, with the rows that it stands for."""
    rows = case.rows
    if way == "DataFrame":
        return [(rows, rows)]
    if way == "Parquet":
        rows.to_parquet(path := case.folder / "rows.parquet")
        return [(path, rows)]
    rows = _as_text(rows)
    if way == "CSV":
        rows.to_csv(path := case.folder / "rows.csv", index=False)
        return [(path, rows)]
    cells = rows[:_TYPED_ROWS].astype(object)
    cells = cells.where(cells.notna(), "")
    lines = [",".join(f"{k}={v}" for k, v in row.items()) for row in cells.to_dict("records")]
    return [(line, rows[i : i + 1]) for i, line in enumerate(lines)]


def outcomes(case, is_asked=False):
    """For each way: "matches", "wrong", or "refused" or "crash" with the reason.

    Unless `is_asked`, the estimator is not asked, so that our own reading is what is measured.
    """
    subject = gbexplain.load(case.model)._subject
    if not is_asked:
        subject = replace(subject, model=replace(subject.model, ask=None))
    with warnings.catch_warnings(action="ignore"):
        return {way: _outcome(case, subject, way) for way in WAYS}


def _outcome(case, subject, way):
    verdicts = []
    for given, rows in _questions(case, way):
        expected = case.expected(rows)
        try:
            found = rows_asked(subject, Asked.of(given, None, None))
            is_right = is_close(found.predictions.T, expected)
            verdicts.append("matches" if is_right else f"wrong: {found.notes}")
        except gbexplain.InputError as refusal:
            verdicts.append(f"refused: {refusal}")
        except Exception as error:
            verdicts.append(f"crash: {error!r}")
    worst_first = ("wrong", "crash", "refused", "matches")
    return min(verdicts, key=lambda verdict: worst_first.index(verdict.partition(":")[0]))
