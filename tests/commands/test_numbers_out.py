"""Arrays, frames and CSV, held to the libraries' own numbers."""

import json
import tracemalloc
from functools import cache

import numpy as np
import pytest

import gbexplain
from gbexplain.commands.subject import Asked, rows_asked
from gbexplain.trace.json_text import dumps
from gbexplain.trees import fast_shap, leaf_paths
from gbexplain.trees.ledger import Ledgers
from tests import lender, trained_models
from tests.benchmarks import numbers_out
from tests.shell import output

pandas = pytest.importorskip("pandas")


@cache
def opened(kind):
    return gbexplain.load(lender.fitted(kind))


@pytest.mark.parametrize("kind", ["amount", "default", "grade"])
def test_predictions_are_the_estimators_under_the_users_index(kind):
    rows = lender.table()[::-7]
    fitted = lender.fitted(kind)
    expected = fitted.predict(rows) if kind == "amount" else fitted.predict_proba(rows)
    result = opened(kind).predict(rows)
    np.testing.assert_allclose(
        result.values, expected[:, 1] if kind == "default" else expected, 1e-5
    )
    np.testing.assert_allclose(result.margins, fitted.predict(rows, output_margin=True), atol=1e-5)
    frame = result.to_frame()
    assert frame.index.identical(rows.index)
    assert (frame.filter(like="prediction").squeeze().to_numpy() == result.values).all()
    if kind != "amount":
        assert (frame["predicted_class"] == fitted.predict(rows)).all()


@pytest.mark.parametrize("kind", ["amount", "grade"])
def test_shap_values_are_the_librarys(kind):
    xgboost = pytest.importorskip("xgboost")
    rows = lender.table()[:40]
    matrix = xgboost.DMatrix(rows, enable_categorical=True)
    expected = lender.fitted(kind).get_booster().predict(matrix, pred_contribs=True)
    expected = np.moveaxis(expected, -1, 1)
    result = opened(kind).shap(rows)
    np.testing.assert_allclose(result.values, expected[:, :-1], atol=1e-5)
    np.testing.assert_allclose(result.base_values, expected[:, -1], atol=1e-5)
    frame = result.to_frame()
    assert frame.index.identical(rows.index)
    if kind == "amount":
        assert list(frame.columns) == list(rows.columns)
        assert (frame.to_numpy() == result.values).all()
    else:
        assert (frame["loan[2]"] == result.values[:, 1, 2]).all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["default", "grade"])
def test_shaps_own_plots_take_the_explanation(kind):
    shap = pytest.importorskip("shap")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    explanation = opened(kind).shap(lender.table()[:60]).to_shap()
    explanation = explanation[:, :, "1"] if kind == "grade" else explanation

    def labels(plot, part, axis="y"):
        pyplot.close("all")
        plot(part, show=False)
        return {x.get_text() for x in getattr(pyplot.gcf().axes[0], f"get_{axis}ticklabels")()}

    assert f"{lender.table()['home'].iloc[1]} = home" in labels(
        shap.plots.waterfall, explanation[1]
    )
    assert labels(shap.plots.beeswarm, explanation) == set(lender.table().columns)
    assert labels(shap.plots.bar, explanation) == set(lender.table().columns)
    assert {"RENT", "(missing)"} < labels(shap.plots.scatter, explanation[:, "home"], "x")
    pyplot.close("all")


def test_importance_as_a_frame():
    fitted = lender.fitted("default")
    frame = opened("default").importance().to_frame()
    assert frame["weight"].to_dict() == fitted.get_booster().get_score()
    np.testing.assert_allclose(frame["library_default"], fitted.feature_importances_, 1e-5)


@pytest.mark.parametrize("command", ["predict", "shap", "importance"])
def test_a_csv_file_has_the_frame(command, tmp_path):
    ids = {} if command == "importance" else {"id": [3, 5]}
    flags = "--id 3 --id 5" if ids else ""
    output(f"{command} house --depth 2 {flags} -o {tmp_path / 'out.csv'}")
    frame = getattr(gbexplain.run("house", depth=2), command)(**ids).to_frame()
    saved = pandas.read_csv(tmp_path / "out.csv", index_col=0)
    pandas.testing.assert_frame_equal(saved, frame, check_dtype=False)


def test_an_index_of_two_levels_is_two_columns_of_a_csv_file():
    rows = lender.table()[:3]
    rows = rows.set_index(rows.age.rename("band"), append=True)
    result = opened("amount").predict(rows)
    result.save("out.csv")
    saved = pandas.read_csv("out.csv", index_col=["case", "band"])
    pandas.testing.assert_frame_equal(saved, result.to_frame())


def test_fractions_come_out_as_floats():
    result = gbexplain.run("house", fractions=True, iterations=1, depth=2)
    assert result.predict(id=3).values.tolist() == [152.0]
    assert result.shap(id=3).base_values.dtype == float
    assert result.shap(id=3).values[0] == pytest.approx([-32 / 15, 0])


def test_numbers_build_no_paths_or_pages(monkeypatch):
    model = opened("default")
    monkeypatch.delattr(Ledgers, "leaves")
    monkeypatch.setattr("gbexplain.narrate.page.ModelPage.__init__", None)
    rows = lender.table()
    results = [model.predict(rows), model.shap(rows), gbexplain.compare(model, model, rows)]
    assert [len(each.to_frame()) for each in results] == [len(rows)] * 3


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("library", trained_models.LIBRARIES)
def test_streamed_json_is_that_of_the_ledgers(library, seed, tmp_path):
    case = trained_models.trained(library, seed, tmp_path)
    try:
        model = gbexplain.load(case.model)
        rows = rows_asked(model._subject, Asked(table=case.rows))
    except gbexplain.InputError:
        pytest.skip("this model is refused")
    streamed = json.loads(model.predict(case.rows).to_json())["rows"]
    ledgers = Ledgers(rows)
    assert streamed == [json.loads(dumps(ledgers.ledger(i))) for i in range(len(rows))]


def test_streamed_json_gives_each_reason():
    xgboost = pytest.importorskip("xgboost")
    fitted = xgboost.XGBRegressor(n_estimators=1, max_depth=1).fit([[0.1], [0.3]] * 3, [0, 1] * 3)
    rows = np.array([[0.2], [np.nan], [0.3 - 1e-12], [0.3], [np.nan]])
    listed = json.loads(gbexplain.load(fitted).predict(rows).to_json())["rows"]
    reasons = [row["steps"][0]["comparisons"][0]["reason"] for row in listed]
    assert reasons == ["compared", "missing", "rounded", "compared", "missing"]


@pytest.mark.parametrize("command", ["predict", "shap"])
def test_progress_rises_to_the_end(command):
    told = []
    result = getattr(opened("grade"), command)(lender.table(), progress=lambda *x: told.append(x))
    result.to_json()
    assert told == sorted(told)
    assert told[-1] == (600, 600)


def test_shap_is_the_same_in_blocks_of_any_size(monkeypatch):
    model = opened("grade")
    rows = lender.table()
    whole = model.shap(rows).values
    monkeypatch.setattr(leaf_paths, "ROWS", 45)
    monkeypatch.setattr(leaf_paths, "_NODES", 50)
    np.testing.assert_allclose(model.shap(rows).values, whole, atol=1e-12)


def test_memory_beyond_the_shap_values_does_not_grow(monkeypatch):
    rows = rows_asked(opened("amount")._subject, Asked(table=lender.table()))
    monkeypatch.setattr(leaf_paths, "ROWS", 600)

    def beyond(copies):
        X = np.tile(rows.X, copies)
        tracemalloc.start()
        values = fast_shap.shap_values(rows.model, X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - values.nbytes

    assert beyond(20) < 1.2 * beyond(2)


@pytest.mark.slow
def test_the_benchmark_runs(capsys):
    numbers_out.main(shrink=200, repeats=1)
    assert capsys.readouterr().out.count("\n| ") == 7
