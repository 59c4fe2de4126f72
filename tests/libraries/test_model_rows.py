"""Rows for a model are read as its library would read them, however they are given."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import gbexplain
from gbexplain import InputError
from gbexplain.commands.subject import Asked, rows_asked
from gbexplain.libraries import loading
from tests import dirty_models
from tests.benchmarks import rows as benchmark
from tests.shell import as_json, output, prose, refusal, text_of, write

CASES = Path(__file__).parent / "cases"
DECKS = ["", "NA", "Total", "a", "a ", "b"]
pytestmark = pytest.mark.filterwarnings("ignore")


def numbers(report):
    return [row["prediction"] for row in json.loads(report.to_json())["rows"]]


def notes(report):
    return json.loads(report.to_json())["notes"]


def predicted(line):
    return [row["prediction"] for row in as_json(f"predict {line}")["rows"]]


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def table(levels=DECKS, count=60):
    random = np.random.RandomState(0)
    deck = pd.Categorical(random.choice(levels, count))
    X = pd.DataFrame({"deck": deck, "age": random.randint(1, 80, count).astype(float)})
    return X, X.age / 40 + 3.0 * deck.codes


def small_xgboost():
    return xgboost.XGBRegressor(n_estimators=4, enable_categorical=True, n_jobs=1)


def small_lightgbm():
    small = {"min_child_samples": 2, "min_data_per_group": 2, "cat_smooth": 1}
    return lightgbm.LGBMRegressor(n_estimators=4, verbose=-1, n_jobs=1, **small)


@pytest.fixture
def decks():
    """Saved as m.json too, since a file has no estimator to ask."""
    X, y = table()
    model = small_xgboost().fit(X, y)
    model.save_model("m.json")
    X.assign(y=y).to_csv("t.csv", index=False)
    return model, X, y


@pytest.mark.parametrize("library", dirty_models.LIBRARIES)
@pytest.mark.parametrize("seed", range(5))
def test_untidy_models(library, seed, tmp_path):
    case = dirty_models.dirty(library, seed, tmp_path, n_rows=60, n_trees=5)
    for is_asked in (False, True):
        assert set(dirty_models.outcomes(case, is_asked).values()) == {"matches"}


def test_true_and_false_from_parquet_through_a_pipeline():
    X = pd.DataFrame({"floor area": np.arange(60.0), "lift": pd.Categorical([True, False] * 30)})
    trees = ensemble.HistGradientBoostingRegressor(max_iter=3)
    model = make_pipeline(dirty_models.Logs(), trees).fit(X, [5, 0] * 30)
    X.to_parquet("t.parquet")
    same(numbers(gbexplain.load(model).predict("t.parquet")), model.predict(X))


def test_every_way_of_giving_rows(decks):
    model, X, _ = decks
    X.to_parquet("t.parquet")
    X.to_excel("t.xlsx", index=False)
    as_text = X.astype({"deck": object})
    ways = [X, as_text, as_text.to_dict("list"), as_text.to_dict("records"), as_text.to_numpy()]
    for loaded in (gbexplain.load("m.json"), gbexplain.load(model)):
        for rows in [*ways, X[["age", "deck"]], "t.csv", "t.parquet", "t.xlsx"]:
            same(numbers(loaded.predict(rows)), model.predict(X))
        for i in X.deck.drop_duplicates().index:
            for row in (X.loc[i], dict(X.loc[i]), f"deck={X.deck[i]},age={X.age[i]}"):
                same(numbers(loaded.predict(row)), model.predict(X[i : i + 1]))


def test_the_training_table_is_not_tidied_and_nor_is_its_trace(decks):
    model, X, y = decks
    same(gbexplain.run(X.assign(y=y), model=model).predictions, model.predict(X))
    assert "Every stored cover and gain agrees" in prose("run t.csv --model m.json")
    write("trace.json", output("run t.csv --model m.json --json"))
    same(as_json("run trace.json")["predictions"], model.predict(X))
    write("p.yaml", "data: t.csv\nsettings: {model: m.json}")
    same(as_json("run p.yaml")["predictions"], model.predict(X))
    same(predicted("trace.json --rows t.csv"), model.predict(X))


def test_rows_to_test_on_are_not_tidied(decks):
    model, X, y = decks
    result = as_json("run --model m.json --test t.csv")
    same(result["held_out_mean_losses"][-1], np.mean((model.predict(X) - y) ** 2))
    assert "A blank deck" in result["notes"][0]
    held = gbexplain.run("t.csv", model="m.json", test="t.csv").trace.scores[-1].held_out_mean
    same(held, result["held_out_mean_losses"][-1])


def test_a_long_file_keeps_its_codes():
    X, y = table(["262.80", "262.8", "010", "10"])
    model = small_lightgbm().fit(X, y)
    long = pd.concat([X] * 1000)
    long.to_csv("long.csv", index=False)
    subject = gbexplain.load(model)._subject
    same(rows_asked(subject, Asked(table="long.csv")).predictions[0], model.predict(long))


def test_a_near_match_is_for_text_and_is_said():
    X, y = table(["Bath", "2", "Y", "y", "\u00e9"])
    model = small_lightgbm().fit(X, y)
    loaded = gbexplain.load(model)

    def library(deck):
        return model.predict(pd.DataFrame({"deck": pd.Categorical([deck]), "age": [9.0]}))

    for typed, meant in [("bath", "Bath"), ("2.0", "2"), (" y", "y"), ("e\u0301", "\u00e9")]:
        report = loaded.predict(f"age=9,deck={typed}")
        same(numbers(report), library(meant))
        assert f"'{typed}' as '{meant}'" in notes(report)[0]
        exact = loaded.predict({"age": 9, "deck": typed})
        same(numbers(exact), library(typed))
        assert notes(exact)[0].startswith("No training row has deck = ")
    assert notes(loaded.predict("age=9,deck=Y")) == []


def test_two_near_matches_are_none():
    model = small_lightgbm().fit(*table(["Yes", "YES", "no"]))
    report = gbexplain.load(model).predict("age=9,deck=yes")
    assert notes(report) == ["No training row has deck = yes."]


@pytest.mark.parametrize("command", ["predict", "shap", "whatif"])
def test_notes_are_on_the_page_and_in_the_json(command):
    line = f"{command} --model {CASES}/towns.json --row 'Age=30,Home Town=Zed,Pclass=2'"
    said = as_json(line)["notes"]
    assert [note[:24] for note in said] == ["No value is given for Fa", "No split lists Home Town"]
    assert all(note in prose(line) for note in said)
    assert "#" not in output(line)


@pytest.mark.parametrize("cells", ["bath,Pclass=2", "Bath,Pclass=2.0", "Bath,Pclass=2"])
def test_a_hashed_category_is_nearly_matched(cells):
    (found,) = predicted(f"--model {CASES}/towns.json --row 'Age=30,Fare=20.5,Home Town={cells}'")
    assert round(found, 2) == 103.05


def test_a_model_with_no_names():
    write("swapped.csv", "Fare,Age\n20.5,30\n")
    line = f"--model {CASES}/nameless.json --rows swapped.csv"
    assert round(predicted(f"{line} --features Age,Fare")[0], 4) == 53.6789
    assert as_json(f"predict {line} --features Age,Fare")["notes"] == []
    assert "matched by position: Fare and Age" in prose(f"predict {line}")
    assert "2 unnamed features" in refusal(f"predict {line} --features Age")


def test_untidy_text(decks):
    model, *_ = decks
    write("r.csv", "Passengers\n\nage;deck\n30,5;b\n-999;Total\n;\n")
    rows = pd.DataFrame({"deck": pd.Categorical(["b", "Total", ""], DECKS)})
    expected = model.predict(rows.assign(age=[30.5, np.nan, np.nan]))
    same(predicted("--model m.json --rows r.csv --missing -999"), expected)
    page = prose("predict --model m.json --rows r.csv")
    assert "left out line 1" in page
    assert "a line of empty cells is read as a row" in page


def test_a_table_s_notes_are_on_every_page_about_it(decks):
    write("u.csv", "deck,age,y\nB,9,1\n")
    for line in ("run t.csv", "predict t.csv --id 1", "compare t.csv --vary model=m.json,./m.json"):
        assert "A blank deck is taken" in prose(f"{line} --model m.json")
    assert "'B' as 'b'" in prose("run t.csv --model m.json --test u.csv")
    assert "A blank deck" in as_json("compare t.csv --vary model=m.json,./m.json")["notes"][0]


def test_the_index_names_the_rows(decks):
    model, X, _ = decks
    rows = X[:3].set_axis(pd.Index([17, 4, 4]))
    found = rows_asked(gbexplain.load(model)._subject, Asked(table=rows))
    assert found.names == ["17", "4", "4"]
    assert found.index is rows.index


def test_a_frame_of_numbers_takes_no_step_for_each_cell():
    X = pd.DataFrame(np.random.RandomState(0).rand(4000, 30)).add_prefix("x")
    subject = gbexplain.load(small_xgboost().fit(X[:50], X.x0[:50]))._subject

    def calls(rows):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            found = rows_asked(subject, Asked(table=rows))
        finally:
            sys.setprofile(None)
        np.testing.assert_array_equal(found.X.T, rows)
        return len(events)

    assert calls(X) < calls(X[:40]) + 3 * len(X)  # a row has 30 cells


@pytest.mark.parametrize(
    "make", [small_xgboost, small_lightgbm, ensemble.GradientBoostingRegressor]
)
def test_sparse_rows(make):
    random = np.random.RandomState(0)
    X = random.randn(60, 3) * (random.rand(60, 3) < 0.6)
    model = (
        make().set_params(n_estimators=4).fit(sparse.csr_matrix(X), X[:, 0] + 3 * (X[:, 1] == 0))
    )
    for rows in (sparse.csr_matrix(X), sparse.csr_array(X), X):
        same(numbers(gbexplain.load(model).predict(rows)), model.predict(rows))


def test_an_array_of_numbers_gives_codes():
    X, y = table([10, 20, 30])
    model = small_lightgbm().fit(X, y)
    model.booster_.save_model("m.txt")
    codes = X.assign(deck=X.deck.cat.codes).to_numpy()
    same(numbers(gbexplain.load("m.txt").predict(codes)), model.predict(X))


def test_parquet_keeps_float32_and_has_room_for_bytes():
    X = pd.DataFrame({"x": np.random.RandomState(0).randn(600).round(2)}, dtype="float32")
    model = ensemble.HistGradientBoostingRegressor(max_iter=9, max_bins=63).fit(X, np.sin(5 * X.x))
    X.assign(photo=[b"\xff\x00"] * len(X)).to_parquet("t.parquet")
    found = rows_asked(gbexplain.load(model)._subject, Asked(table="t.parquet"))
    np.testing.assert_array_equal(found.X.T, X)
    same(found.predictions[0], model.predict(X))


def test_parquet_keeps_declared_categories_apart_for_a_learner_too():
    codes = pd.Categorical(["010", "10"] * 3)
    pd.DataFrame({"code": codes, "y": [1.0, 5.0] * 3}).to_parquet("t.parquet")
    assert as_json("run t.parquet")["data"]["columns"]["code"] == list(codes)


def test_nan_in_arff_is_a_gap():
    write("t.arff", "@relation r\n@attribute x real\n@attribute y real\n@data\n1,2\nNaN,3\n2,5\n")
    assert as_json("run t.arff")["data"]["columns"]["x"] == [1, None, 2]


def test_none_is_a_category_to_scikit_learn():
    X = pd.DataFrame({"k": pd.Series([None, "a", np.nan] * 40, dtype=object)})
    model = ensemble.HistGradientBoostingRegressor(max_iter=3, categorical_features=["k"])
    model.fit(X, [0, 5, 9] * 40)
    same(numbers(gbexplain.load(model).predict(X[:3])), model.predict(X[:3]))


@pytest.mark.parametrize("kind", ["GradientBoostingClassifier", "AdaBoostClassifier"])
def test_a_missing_value_is_refused_where_the_library_refuses_it(kind):
    X, y = table()
    model = getattr(ensemble, kind)(n_estimators=2).fit(X[["age"]], y > 8)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(pd.DataFrame({"age": [np.nan]}))
    for row in ({"age": None}, "age=NA"):
        with pytest.raises(InputError, match="age is missing, and this scikit-learn model takes"):
            gbexplain.load(model).predict(row)


def encoded():
    X, y = table(["010", "10", "", "b"])
    X = X.astype({"deck": str})
    steps = make_column_transformer((OneHotEncoder(), ["deck"]), (StandardScaler(), ["age"]))
    return make_pipeline(steps, ensemble.GradientBoostingRegressor(n_estimators=5)).fit(X, y), X, y


def test_a_pipeline_takes_every_way_of_giving_rows():
    model, X, y = encoded()
    X.assign(y=y).to_csv("t.csv", index=False)
    X.to_parquet("t.parquet")
    loaded = gbexplain.load(model)
    for rows in (X, X.assign(y=y), X.to_dict("records"), X.to_numpy(), "t.csv", "t.parquet"):
        same(numbers(loaded.predict(rows)), model.predict(X))
    same(numbers(loaded.predict(X.loc[7])), model.predict(X[7:8]))
    typed = pd.DataFrame({"deck": ["010"], "age": [30]})
    same(numbers(loaded.predict("age=30,deck=010")), model.predict(typed))
    for data in (X.assign(y=y), "t.csv"):
        same(gbexplain.run(data, model=model).predictions, model.predict(X))
    with pytest.raises(InputError, match="Pipeline refuses these rows: Found unknown categories"):
        loaded.predict("age=30,deck=z")
    with pytest.raises(InputError, match="needs the columns age"):
        loaded.predict("deck=b")


def test_polars(decks):
    polars = pytest.importorskip("polars")
    for model, X, _ in (decks, encoded()):
        rows = polars.DataFrame(X.astype({"deck": object}).to_dict("list"))
        same(numbers(gbexplain.load(model).predict(rows)), model.predict(X))


@pytest.mark.parametrize("first", [dirty_models.Logs(), "passthrough"])
def test_a_first_step_that_does_not_name_its_columns(first):
    X = pd.DataFrame({"floor area": np.arange(60.0), "rooms": np.arange(60) % 4})
    y = X["floor area"] + 20 * X.rooms
    model = Pipeline([("first", first), ("trees", small_lightgbm())]).fit(X, y)
    same(numbers(gbexplain.load(model).predict(X)), model.predict(X))
    same(numbers(gbexplain.load(model).predict("rooms=1,floor area=9")), model.predict(X[9:10]))
    same(gbexplain.run(X.assign(y=y), model=model).predictions, model.predict(X))


@pytest.fixture
def misread(decks, monkeypatch):
    """As if a new version of the library meant something else by its leaves."""
    read = loading._OBJECTS["xgboost.XGBModel"]

    def wrongly(estimator, where):
        model = read(estimator, where)
        return replace(model, base=model.base + np.float32(0.01))

    monkeypatch.setitem(loading._OBJECTS, "xgboost.XGBModel", wrongly)
    return decks


@pytest.mark.parametrize("command", ["predict", "shap", "whatif"])
def test_a_disagreement_is_an_error_with_both_numbers(misread, command):
    model, X, _ = misread
    theirs = model.predict(X[:1])[0]
    for rows in (X[:1], dict(X.loc[0]), f"deck={X.deck[0]},age={X.age[0]}"):
        with pytest.raises(InputError, match="XGBRegressor gives the prediction") as error:
            getattr(gbexplain.load(model), command)(rows)
        assert f"{theirs:.8g}," in str(error.value)
        assert f"give {theirs + 0.01:.4f}"[:-1] in str(error.value)


def test_the_estimator_is_asked_about_tables_too(misread):
    model, X, y = misread
    with pytest.raises(InputError, match="differ on 60 of 60 rows"):
        gbexplain.run(X.assign(y=y), model=model)
    with pytest.raises(InputError, match="differ on 60 of 60 rows"):
        gbexplain.load(model, test="t.csv")


def test_an_estimator_that_refuses_or_decides_otherwise():
    class Fussy(ensemble.GradientBoostingClassifier):
        def predict(self, X):
            if np.max(X) > 100:
                raise RuntimeError("too old")
            return self.predict_proba(X)[:, 1] > 0.99

    X, _ = table()
    loaded = gbexplain.load(Fussy(n_estimators=3).fit(X[["age"]], X.age > 40))
    assert "False" in text_of(loaded.predict("age=5"))
    with pytest.raises(InputError, match="This Fussy refuses these rows: too old"):
        loaded.predict("age=500")
    with pytest.raises(InputError, match=r"gives the class False, but .* give True"):
        loaded.predict("age=70")


def test_fewer_iterations_are_no_disagreement(decks):
    model, X, _ = decks
    for fitted in (model, model.get_booster()):
        for rows in (X, "t.csv"):
            found = numbers(gbexplain.load(fitted, iterations=2).predict(rows))
            same(found, model.predict(X, iteration_range=(0, 2)))


@pytest.mark.slow
def test_the_benchmark_runs(capsys):
    benchmark.main(count=1, n_rows=20, n_trees=3)
    assert capsys.readouterr().out.count("| 4 | 4 | 0 | 0 | 0 |") == 4


def test_infinite_values_where_the_library_takes_them(decks):
    _, X, y = decks
    model = small_lightgbm().fit(X, y + X.age)
    rows = X[:3].assign(age=[np.inf, -np.inf, 40.5])
    rows.to_csv("r.csv", index=False)
    for given in (rows, "r.csv"):
        same(numbers(gbexplain.load(model).predict(given)), model.predict(rows))
    assert "'inf' is not a value" in refusal("predict --model m.json --rows r.csv")
