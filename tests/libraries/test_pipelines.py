"""Pipelines in the user's columns and the wrappers after the trees, against the real estimators."""

import json
import re
from dataclasses import replace
from itertools import combinations
from math import factorial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, feature_selection, impute, model_selection
from sklearn import preprocessing as pre
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import gbexplain
from gbexplain import InputError
from gbexplain.commands.subject import Asked, rows_asked
from gbexplain.expression import Constant, evaluate
from gbexplain.libraries.loading import load_model

pytestmark = pytest.mark.filterwarnings("ignore")
slow = pytest.mark.slow


def loans(n=300):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "loan": random.integers(0, 500, n) * 100.0,
            "income": np.where(random.random(n) < 0.15, np.nan, random.integers(20, 90, n) * 1e3),
            "age": random.integers(20, 70, n),
            "home": random.choice(["RENT", "OWN", "BANK", "BOAT"], n, p=[0.4, 0.3, 0.27, 0.03]),
        }
    )
    X.loc[::11, "home"] = np.nan
    risk = X.loan / 2e4 - X.income.fillna(5e3) / 4e4 + (X.home == "RENT") + X.age.between(35, 45)
    return X, risk + X.home.isna() + random.normal(0, 0.3, n)


X, RISK = loans()
BAD = RISK.gt(RISK.median()).astype(int)
NUMBERS = ["loan", "income", "age"]
SIZE = {"n_estimators": 6, "max_depth": 3}


def trees(library, kind="Regressor"):
    if library == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(n_jobs=1, **SIZE)
    if library == "lightgbm":
        return getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1, min_child_samples=5, **SIZE)
    return getattr(ensemble, f"GradientBoosting{kind}")(random_state=0, **SIZE)


def columns(numbers=(), text=None, **more):
    numbers = make_pipeline(
        impute.SimpleImputer(add_indicator=not numbers), *numbers or [pre.StandardScaler()]
    )
    text = text or pre.OneHotEncoder(handle_unknown="ignore")
    return ColumnTransformer([("num", numbers, NUMBERS), ("cat", text, ["home"])], **more)


def filled(encoder):
    return make_pipeline(impute.SimpleImputer(strategy="most_frequent"), encoder)


STEPS = {
    "usual": lambda: [columns()],
    "sparse": lambda: [columns([pre.RobustScaler()], sparse_threshold=1)],
    "bins": lambda: [columns([pre.KBinsDiscretizer(5)], sparse_threshold=0)],
    "scaled sparse bins": lambda: [
        columns([pre.StandardScaler(), pre.KBinsDiscretizer(6)], sparse_threshold=1)
    ],
    "log and rare": lambda: [
        columns(
            [pre.FunctionTransformer(np.log1p), pre.MinMaxScaler()],
            pre.OneHotEncoder(drop="first", min_frequency=30, handle_unknown="infrequent_if_exist"),
        )
    ],
    "falling and ordinal": lambda: [
        columns(
            [pre.FunctionTransformer(lambda x: -x / 7)],
            filled(pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
        )
    ],
    "target and power": lambda: [
        columns([pre.PowerTransformer()], pre.TargetEncoder(target_type="continuous"))
    ],
    "selected": lambda: [
        columns(),
        feature_selection.SelectKBest(feature_selection.f_regression, k=5),
    ],
    "pandas remainder": lambda: [
        ColumnTransformer(
            [("cat", pre.OneHotEncoder(sparse_output=False, handle_unknown="ignore"), ["home"])],
            remainder="passthrough",
        ).set_output(transform="pandas"),
        make_pipeline(impute.SimpleImputer(), pre.QuantileTransformer(n_quantiles=20)),
    ],
}


def unasked(loaded, rows):
    """Our own predictions, with no estimator to hold them to."""
    subject = replace(loaded._subject, model=replace(loaded._subject.model, ask=None))
    return rows_asked(subject, Asked.of(rows, None, None)).predictions.T.squeeze()


def page(report):
    report.save("page.md")
    with open("page.md", encoding="utf-8") as file:
        return " ".join(file.read().replace("\\", "").split())


def on_boundaries(model):
    """Rows at each boundary, just below it, and at its printed number."""
    found = []
    for node, boundaries in model.forest.boundaries.items():
        name = model.features[model.forest.feature[node]].name
        for each in boundaries:
            for value in (each.least, np.nextafter(each.least, -np.inf), each.short):
                found += [X.iloc[i].to_dict() | {name: value} for i in range(6)]
    return pd.DataFrame(found)


QUICK = {("usual", "xgboost"), ("sparse", "xgboost"), ("bins", "lightgbm")}


@pytest.mark.parametrize(
    ("steps", "library"),
    [
        pytest.param(steps, library, marks=[] if (steps, library) in QUICK else [slow])
        for steps in STEPS
        for library in ("xgboost", "lightgbm", "sklearn")
    ],
)
def test_restated_trees_predict_as_the_pipeline(steps, library):
    np.random.seed(2)  # for TargetEncoder's folds, which here put a split beyond every category
    fitted = make_pipeline(*STEPS[steps](), trees(library)).fit(X, RISK)
    loaded = gbexplain.load(fitted)
    model = loaded._subject.model
    assert {feature.name for feature in model.features} <= set(X.columns)
    assert not model.notes
    for rows in (X, X[:40].assign(home="TENT"), on_boundaries(model)):
        np.testing.assert_allclose(unasked(loaded, rows), fitted.predict(rows), 1e-5, 1e-6)


@pytest.fixture(scope="module")
def lender():
    fitted = make_pipeline(columns(), trees("xgboost", "Classifier")).fit(X, BAD)
    return fitted, gbexplain.load(fitted)


def test_a_page_is_in_the_users_units(lender):
    fitted, loaded = lender
    row = "loan=40200,income=30000,age=40,home=RENT"
    assert "loan = 40200" in page(loaded.shap(row))
    # XGBoost's thresholds are values that the table has.
    thresholds = re.findall(r"loan (?:<|&lt;) ([\d.]+)\?", page(loaded.predict(row)))
    assert thresholds
    assert set(map(float, thresholds)) <= set(X.loan)
    names = [x["feature"] for x in json.loads(loaded.importance().to_json())["features"]]
    assert names == list(X.columns)
    for own in (
        loaded.shap(row, transformed=True),
        gbexplain.load(fitted, transformed=True).shap(row),
    ):
        assert "num__loan" in json.loads(own.to_json())["rows"][0]["values"]


def test_shap_has_one_player_for_each_column(lender):
    fitted, loaded = lender
    steps, booster = fitted[0], fitted[-1].get_booster()
    made = steps.transform(X[:1]).astype(np.float32)[0]
    players = [next(x for x in X if x in name) for name in steps.get_feature_names_out()]

    def expected(node, known):
        if "leaf" in node:
            return node["leaf"]
        index = int(node["split"][1:])
        left, right = node["children"]
        if players[index] in known:
            return expected(
                left if made[index] < np.float32(node["split_condition"]) else right, known
            )
        return sum(x["cover"] * expected(x, known) for x in (left, right)) / node["cover"]

    roots = list(map(json.loads, booster.get_dump(with_stats=True, dump_format="json")))
    ours = json.loads(loaded.shap(X[:1]).to_json())["rows"][0]["values"]
    for name in X:
        value = sum(
            factorial(size)
            * factorial(3 - size)
            / 24
            * (expected(root, {*known, name}) - expected(root, known))
            for size in range(4)
            for known in combinations(set(X) - {name}, size)
            for root in roots
        )
        assert ours[name] == pytest.approx(value, abs=1e-5)


@slow
def test_float32_rows_none_and_the_training_table(lender):
    fitted, loaded = lender
    singles = X.astype(dict.fromkeys(NUMBERS, "float32"))
    nones = X.assign(home=X.home.astype(object).where(X.home.notna(), None))
    for rows in (singles, nones):
        np.testing.assert_allclose(unasked(loaded, rows), fitted.predict_proba(rows)[:, 1], 1e-5)
    result = gbexplain.run(X.assign(bad=BAD), model=fitted)
    assert "transformed=True" in page(result)
    assert json.loads(result.to_json())["table_fits"]
    assert f"loan = {X.loan[2]:g}" in page(result.shap(id=3))


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (PCA(2), "because the step pca (PCA) mixes columns"),
        pytest.param(
            pre.PolynomialFeatures(interaction_only=True),
            "(PolynomialFeatures) mixes columns",
            marks=slow,
        ),
        pytest.param(
            pre.FunctionTransformer(np.sin),
            "(FunctionTransformer) both rises and falls",
            marks=slow,
        ),
    ],
)
def test_columns_that_cannot_be_followed_stay(step, said):
    fitted = make_pipeline(columns([step]), trees("xgboost", "Classifier")).fit(X, BAD)
    loaded = gbexplain.load(fitted)
    np.testing.assert_allclose(unasked(loaded, X), fitted.predict_proba(X)[:, 1], 1e-5)
    text = page(loaded.shap(X[1:2]))
    assert said in text
    assert f"home = {X.home[1]}" in text
    loaded.whatif(X[:20]).to_json()  # each proposal is confirmed by the Pipeline


@slow
def test_dates_and_free_text_stay_while_the_rest_is_restated():
    table = X.assign(
        day=pd.date_range("2020", periods=len(X)), why=np.where(X.age > 50, "new car", "old debt")
    )
    month = pre.FunctionTransformer(lambda part: part.day.dt.month.to_frame())
    steps = ColumnTransformer(
        [
            ("d", month, ["day"]),
            ("t", CountVectorizer(), "why"),
            ("n", pre.StandardScaler(), ["loan"]),
        ]
    )
    y = (RISK + 2 * (X.age > 50) + table.day.dt.month / 4).gt(4).astype(int)
    fitted = make_pipeline(steps, trees("xgboost", "Classifier")).fit(table, y)
    loaded = gbexplain.load(fitted)
    np.testing.assert_allclose(unasked(loaded, table), fitted.predict_proba(table)[:, 1], 1e-5)
    text = page(loaded.shap(table[:1]))
    assert f"loan = {X.loan[0]:g}" in text
    assert "cannot be traced back" in text
    assert "confirms" in page(loaded.whatif(table[:20]))


def test_what_the_probes_miss_is_refused():
    quirk = pre.FunctionTransformer(lambda x: np.where(x == 40217, 0, x))
    fitted = make_pipeline(columns([quirk]), trees("xgboost")).fit(X, RISK)
    with pytest.raises(InputError, match=r"could not be restated.*transformed=True"):
        gbexplain.load(fitted).predict(X[:1].assign(loan=40217.0))


@slow
def test_a_step_that_tidies_categories_and_a_value_outside_a_logarithm():
    def tidy(table):
        return table.assign(home=table.home.str.upper(), loan=np.log1p(table.loan))

    encode = ColumnTransformer(
        [("c", pre.OneHotEncoder(handle_unknown="ignore"), ["home"])], remainder="passthrough"
    )
    fitted = make_pipeline(pre.FunctionTransformer(tidy), encode, trees("xgboost")).fit(X, RISK)
    loaded = gbexplain.load(fitted)
    assert all(len(x) == 1 for x in loaded._subject.model.forest.boundaries.values())
    for rows in (X.assign(home="rent"), X.assign(loan=-5.0)):
        np.testing.assert_allclose(unasked(loaded, rows), fitted.predict(rows), 1e-5, 1e-6)


def check_lines(fitted, rows):
    """Each line of a last step is true, and the last one gives the prediction."""
    found = rows_asked(gbexplain.load(fitted)._subject, Asked.of(rows, None, None))
    model = found.model
    for i in range(10):
        margins = found.margins[:, [i]]
        lines = model.last_steps[0].lines(margins, model.link.predict(margins), Constant)
        for line in lines:
            assert evaluate(line.formula, lambda x: x.value) == pytest.approx(line.result, 1e-6)
        assert lines[-1].result == pytest.approx(found.predictions[-1, i])
    return found


FULL = X[NUMBERS].fillna(0)
THREE = np.digitize(RISK, RISK.quantile([0.3, 0.7]))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
@pytest.mark.parametrize("y", [BAD, pytest.param(THREE, marks=slow)], ids=["two", "three"])
@pytest.mark.parametrize("library", ["xgboost", pytest.param("sklearn", marks=slow)])
@pytest.mark.parametrize("ensemble", [False, True])
def test_calibration(method, y, library, ensemble):
    inner = trees(library, "Classifier")
    fitted = CalibratedClassifierCV(inner, method=method, cv=2, ensemble=ensemble).fit(FULL, y)
    found = check_lines(fitted, FULL)
    theirs = fitted.predict_proba(FULL)[:, -len(found.predictions) :]
    np.testing.assert_allclose(found.predictions.T, theirs, atol=1e-4)


@slow
def test_wrappers_inside_and_outside_a_pipeline(lender):
    pipeline = make_pipeline(columns(), trees("lightgbm", "Classifier"))
    folds = CalibratedClassifierCV(pipeline, cv=2)
    search = model_selection.GridSearchCV(folds, {"method": ["isotonic"]}, cv=2)
    inside = make_pipeline(columns(), CalibratedClassifierCV(trees("xgboost", "Classifier"), cv=2))
    frozen = CalibratedClassifierCV(FrozenEstimator(lender[0]))
    for fitted in (search, inside, frozen):
        loaded = gbexplain.load(fitted.fit(X, BAD))
        np.testing.assert_allclose(unasked(loaded, X), fitted.predict_proba(X)[:, 1], atol=1e-5)
        assert "CalibratedClassifierCV" in page(loaded.predict(X[:4]))
        assert "loan" in page(loaded.whatif(X[:1]))
        assert "loan" in page(loaded.importance())
    assert "SHAP values add up to the raw score" in page(loaded.shap(X[:1]))
    with pytest.raises(InputError, match=r"averages 2 models.*ensemble=False"):
        gbexplain.load(inside).shap(X[:1])


@slow
def test_thresholds():
    inner = trees("sklearn", "Classifier")
    fixed = model_selection.FixedThresholdClassifier
    for fitted in (
        model_selection.TunedThresholdClassifierCV(inner, cv=2),
        fixed(inner, threshold=0.4, pos_label=0),
        fixed(inner, threshold=0.2, response_method="decision_function"),
        fixed(CalibratedClassifierCV(inner, method="isotonic", cv=2), threshold=0.3),
    ):
        loaded = gbexplain.load(fitted.fit(FULL, BAD))
        rows = json.loads(loaded.predict(FULL).to_json())["rows"]
        assert [int(row["predicted_class"]) for row in rows] == fitted.predict(FULL).tolist()
    rows = json.loads(loaded.predict(FULL, cutoff=0.8).to_json())["rows"]
    wanted = fitted.predict_proba(FULL)[:, 1] >= 0.8
    assert [row["predicted_class"] == "1" for row in rows] == wanted.tolist()
    assert "cutoff of 0.3" in page(loaded.predict(FULL[:1]))


@pytest.mark.parametrize(
    "how",
    [
        {"func": np.log1p, "inverse_func": np.expm1},
        {"transformer": pre.StandardScaler()},
        {"transformer": pre.MinMaxScaler()},
        {"transformer": pre.PowerTransformer()},
        {"transformer": pre.QuantileTransformer(n_quantiles=20)},
    ],
)
def test_a_transformed_target(how):
    fitted = TransformedTargetRegressor(trees("xgboost"), **how).fit(FULL, np.exp(RISK))
    np.testing.assert_allclose(check_lines(fitted, FULL).predictions[0], fitted.predict(FULL), 1e-4)


def test_an_unfitted_wrapper_is_named():
    with pytest.raises(InputError, match="CalibratedClassifierCV has not been fitted"):
        load_model(CalibratedClassifierCV(trees("sklearn", "Classifier")))


def test_rows_of_text_for_an_encoder_that_saw_a_gap():
    X, y = loans()
    encoder = ColumnTransformer([("c", pre.OrdinalEncoder(), ["home"])], remainder="passthrough")
    trees = ensemble.HistGradientBoostingRegressor(categorical_features=[0], max_iter=3)
    pipeline = make_pipeline(encoder, trees).fit(X, y)
    X[:12].to_csv("rows.csv", index=False)
    assert gbexplain.load(pipeline).predict("rows.csv").values == pytest.approx(
        pipeline.predict(X[:12])
    )
