"""The numbers on a model's pages have keys, by which `derive` gives them and `why` finds them."""

import json
import random
import re

import pytest

import gbexplain
from gbexplain.document import numerals
from gbexplain.narrate.number_format import read_back
from gbexplain.problem import View
from gbexplain.trees.rows import spelling
from tests.shell import as_json, output, prose, refusal, write
from tests.steps.by_library import X, Y
from tests.steps.math_json import calculate
from tests.tables import any_problem
from tests.trained_models import LIBRARIES, trained


def keyed_numbers(report):
    """Each key on the page, with its number as it is printed."""
    blocks = list(report._document(View(), True).blocks)
    return {x.source.key: x.text for x in numerals(blocks) if x.source and x.source.key}


def assert_known(model, pages, seed, most=6, **rows):
    printed = {key: text for page in pages for key, text in keyed_numbers(page).items()}
    # Keys that differ only in a number or a node are of one kind, and each kind is tried.
    kinds = {re.sub(r"\d+|\b[LR]+\b|\[.*?\]", "", key): key for key in sorted(printed)}
    chosen = random.Random(seed).sample(sorted(printed), min(most, len(printed)))
    for key in {*kinds.values(), *chosen}:
        derived = json.loads(model.derive(key, **rows).to_json())
        text = printed[key]
        digits, _, power = text.replace("−", "-").partition("e")
        last_digit = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
        assert spelling(derived["key"]) == spelling(key)
        assert derived["value"] == pytest.approx(float(read_back(text)), 1e-6, last_digit), key
        if expression := derived["steps"][derived["key"]]["expression"]:
            calculated = calculate(expression, derived["steps"])
            assert calculated == pytest.approx(derived["value"], 1e-4, 1e-4), key
    for key in chosen[:2]:
        value = json.loads(model.derive(key, **rows).to_json())["value"]
        matches = json.loads(model.why(f"{value:.9g}", **rows).to_json())["matches"]
        assert value == 0 or matches[0]["value"] == pytest.approx(value, 1e-5), key
    return printed


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("seed", range(5))
def test_a_saved_model_with_no_table(library, seed, tmp_path, monkeypatch):
    monkeypatch.setattr("gbexplain.steps.derivation.MOST_STEPS", 1)  # only its own expression
    case = trained(library, seed, tmp_path)
    model, rows = gbexplain.load(case.model), case.X[:2]
    pages = [model, model.predict(rows), model.importance()]
    if case.shap and not model._subject.model.forest.linear:
        pages.append(model.shap(rows))
    printed = assert_known(model, pages, seed, rows=rows)
    assert {"predict", "importance", "settings"} <= {key.split(".")[0] for key in printed}


@pytest.mark.parametrize("seed", range(5))
def test_a_run(seed):
    columns, options = any_problem(seed)
    run = gbexplain.run(columns, **options)
    row = {name: cells[0] for name, cells in columns.items() if name != "y"}
    for rows in ({"id": 2}, {"rows": row}):
        pages = [run.predict(**rows), run.shap(**rows), run.importance()]
        assert len(assert_known(run, pages, seed, most=4, **rows)) > 3


@pytest.mark.slow
def test_saved_models_with_their_table():
    """One stopped early, and so has trees that only `importance` counts. One has three classes."""
    from sklearn.ensemble import AdaBoostClassifier
    from xgboost import XGBRegressor

    other_rows = [(X, (Y + Y[::-1].to_numpy()) / 2)]
    stopped = XGBRegressor(max_depth=2, early_stopping_rounds=2, n_jobs=1)
    stopped.fit(X, Y, eval_set=other_rows, verbose=False)
    classes = (Y // 2).astype(int)
    voting = AdaBoostClassifier(n_estimators=3, random_state=0).fit(X, classes)
    for fitted, y, head in ((stopped, Y, "importance_all"), (voting, classes, "importance")):
        run = gbexplain.run(X.assign(y=y), model=fitted)
        pages = [run.predict(id=2), run.shap(id=2), run.importance()]
        assert f"{head}.a.splits" in assert_known(run, pages, 0, id=2)


@pytest.fixture
def house_model():
    import xgboost

    sizes = [[800], [900], [1000], [1200], [1500]]
    data = xgboost.DMatrix(sizes, [110, 120, 140, 180, 220], feature_names=["Size"])
    settings = {"max_depth": 1, "eta": 0.5, "lambda": 1, "base_score": 154, "tree_method": "exact"}
    xgboost.train(settings, data, 2).save_model("model.json")
    return "--model model.json"


def test_the_command_line_needs_no_table(house_model):
    """The left three houses have G = 3 × 154 − 370 = 92, so w = −92 / (3 + 1)."""
    assert "{iteration1.L.G}" in output(f"run {house_model} --keys")
    assert as_json(f"derive {house_model} L.G")["value"] == pytest.approx(92)
    assert "it is G of node L in iteration 1" in prose(f"why {house_model} --got 92 --key L.G")
    assert "Did you mean" in refusal(f"derive {house_model} L.wieght")
    assert "Give the KEY" in refusal("derive house")
    assert "Nothing here gives" in output(f"why {house_model} --got 77.123")


def test_a_typed_row_has_keys(house_model):
    flags = f"{house_model} --row Size=850"
    page = prose(f"predict {flags} --keys")
    assert f"gbexplain derive {flags}" in page
    assert "{predict_margin.row1.iteration1}" in page
    key = "predict_margin.row1.iteration1"
    assert as_json(f"derive {flags} {key}")["value"] == pytest.approx(154 - 0.5 * 23)
    assert as_json(f"why {flags} --got 142.5")["matches"][0]["key"] == key
    assert "Give the --row" in refusal(f"derive {house_model} {key}")
    assert f'<template data-for="{key}">' in output(f"predict {flags} --format html")


def test_a_training_row_keeps_the_keys_of_its_run():
    page = output("predict house --id 3 --keys")
    assert "{iteration2.predictions.3}" in page
    assert "Nothing here" in output("why house --key predict_total.3.Size --got 5.4321")
    assert as_json("derive house predict.3")["value"] == pytest.approx(142.8917, abs=1e-4)


def test_a_new_row_never_takes_a_training_row_s_label():
    write("t.csv", "id,x,y\nrow1,1,1\nrow2,2,5\nrow3,3,9\n")
    assert "{predict.new_row1}" in output("predict t.csv --row x=3 --keys")


def test_compare_says_whose_key_it_is():
    page = prose("compare house --vary lambda=0,1 --keys")
    assert "lambda = 0: gbexplain derive house --lambda 0" in page
    for key in set(re.findall(r"{(\S+)}", page)):
        assert as_json(f"derive house --lambda 0 {key}")["key"] == key
