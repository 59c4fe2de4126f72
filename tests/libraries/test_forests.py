"""scikit-learn's decision trees and forests. `test_every_library.py` has their numbers."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn import calibration, compose, ensemble, impute, metrics, pipeline, preprocessing, tree

import gbexplain
from gbexplain.trees import deep_shap, shap
from tests import calculator, trained_models
from tests.shap_by_subsets import shap_value

X, SIGNAL = trained_models.table(np.random.RandomState(0), gaps=True, texts=True)
NUMBERS = X.select_dtypes("number")
TWO = trained_models.target("two", SIGNAL)


def rows_of(report):
    return json.loads(report.to_json())["rows"]


def assert_true(report):
    report.save("page.md")
    false, count, _ = calculator.check(
        calculator.lines_of_latex(Path("page.md").read_text("utf-8"))
    )
    assert false == []
    return count


def page(report):
    report.save("page.txt")
    return " ".join(Path("page.txt").read_text("utf-8").split())


@pytest.mark.parametrize("seed", range(15))
def test_importance_is_the_librarys_and_no_page_speaks_of_boosting(seed):
    case = trained_models.forest_model(seed, ".")
    model = gbexplain.load(case.model)
    found = json.loads(model.importance().to_json())["features"]
    ours = {entry["feature"]: entry["library_default"] for entry in found}
    np.testing.assert_allclose([ours[x] for x in case.X], case.model.feature_importances_, 0, 1e-12)
    for report in (
        model,
        model.predict(case.rows[:2]),
        model.shap(case.rows[:1]),
        model.importance(),
    ):
        assert not re.search(r"(?i)boost|η|raw score|log-odds|gradient|\siteration", page(report))
        assert_true(report)


def test_an_even_vote_is_exactly_a_half_and_goes_to_the_first_class():
    forest = ensemble.RandomForestClassifier(14, random_state=0).fit(NUMBERS, TWO)
    rows = trained_models.table(np.random.RandomState(1), True, False, 400)[0]
    shares = forest.predict_proba(rows)[:, 1]
    assert (shares == 0.5).sum() > 5
    found = rows_of(gbexplain.load(forest).predict(rows))
    assert [row["prediction"] for row in found] == shares.tolist()
    assert [int(row["predicted_class"]) for row in found] == forest.predict(rows).tolist()
    text = page(gbexplain.load(forest).predict(rows[shares == 0.5][:1]))
    assert "The vote is tied: 7 for class 0 and 7 for class 1." in text
    assert "/ 14 = 7 / 14 = 0.5000" in text


def test_the_first_trees_alone_are_averaged():
    forest = ensemble.RandomForestRegressor(6, random_state=0).fit(NUMBERS, SIGNAL)
    expected = np.mean([each.predict(NUMBERS.to_numpy()[:5]) for each in forest.estimators_[:2]], 0)
    found = rows_of(gbexplain.load(forest, iterations=2).shap(NUMBERS[:5]))
    np.testing.assert_allclose([row["prediction"] for row in found], expected)
    np.testing.assert_allclose(
        [row["base"] + sum(row["values"].values()) for row in found], expected
    )


@pytest.mark.parametrize("kind", ["two", "three"])
def test_test_rows_are_measured_by_the_brier_score(kind):
    y = trained_models.target(kind, SIGNAL)
    forest = ensemble.RandomForestClassifier(3, random_state=0).fit(NUMBERS[:100], y[:100])
    model = gbexplain.load(forest, test=NUMBERS.assign(y=y)[100:])
    expected = metrics.brier_score_loss(y[100:], forest.predict_proba(NUMBERS[100:]))
    assert json.loads(model.to_json())["held_out_mean_losses"][-1] == pytest.approx(expected)
    assert "Trees Held-out Brier score" in page(model)


@pytest.mark.parametrize("last", [tree.DecisionTreeClassifier, ensemble.ExtraTreesClassifier])
def test_a_pipeline_that_ends_in_one(last):
    steps = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["town", "side"]), remainder=impute.SimpleImputer()
    )
    fitted = pipeline.make_pipeline(steps, last(min_samples_leaf=3, random_state=0)).fit(X, TWO)
    for report in (gbexplain.load(fitted).predict(X[:20]), gbexplain.load(fitted).shap(X[:20])):
        ours = [row["prediction"] for row in rows_of(report)]
        np.testing.assert_allclose(ours, fitted.predict_proba(X[:20])[:, 1])


@pytest.mark.parametrize("kind", ["two", "three"])
@pytest.mark.parametrize("keeps_folds", [False, True])
def test_a_calibrated_forest(kind, keeps_folds):
    forest = ensemble.RandomForestClassifier(3, max_depth=3, random_state=0)
    fitted = calibration.CalibratedClassifierCV(forest, cv=2, ensemble=keeps_folds)
    fitted.fit(NUMBERS, trained_models.target(kind, SIGNAL))
    report = gbexplain.load(fitted).predict(NUMBERS[:3])
    expected = fitted.predict_proba(NUMBERS[:3])[:, 1 if kind == "two" else slice(None)]
    np.testing.assert_allclose([row["prediction"] for row in rows_of(report)], expected)
    assert_true(report)


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_for_deep_trees_follows_the_definition(seed):
    case = trained_models.forest_model(seed, ".")
    model = gbexplain.load(case.model)._subject.model
    x = case.rows.to_numpy()[seed]
    trees = np.arange(len(model.forest.roots))
    ours = deep_shap.summed(model, x[:, None], trees)[:, :, 0]
    for number in trees[-2:]:
        for feature in shap.features_of(model, number):
            expected = shap_value(model, number, x, feature)
            assert ours[number, feature] == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
def test_a_tree_hundreds_of_levels_deep():
    """As sparse text gives: each word parts off one row."""
    words = sparse.eye(1200, format="csr")
    fitted = tree.DecisionTreeClassifier(random_state=0).fit(words, np.arange(1200) % 2)
    assert fitted.get_depth() == 600
    model = gbexplain.load(fitted)
    report = model.shap(words[:2])
    found = [row["base"] + sum(row["values"].values()) for row in rows_of(report)]
    np.testing.assert_allclose(found, [0, 1], atol=1e-9)
    for each in (model, report, model.predict(words[:2]), model.importance()):
        assert page(each)


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda: ensemble.RandomForestClassifier(2).fit(NUMBERS, np.c_[TWO, TWO]), "2 targets"),
        (lambda: tree.DecisionTreeClassifier().fit(NUMBERS, 0 * TWO), "one class"),
        (lambda: ensemble.RandomTreesEmbedding(2).fit(NUMBERS.fillna(0)), "predicts no target"),
        (ensemble.RandomForestRegressor, "has not been fitted"),
    ],
)
def test_what_is_refused(fit, words):
    with pytest.raises(gbexplain.InputError, match=words):
        gbexplain.load(fit())
