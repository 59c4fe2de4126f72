"""Any number leads back to the data. `test_every_step.py` checks that the numbers are right."""

import json
import re

import jsonschema
import numpy as np
import pytest
import xgboost

from gbexplain.commands.derive import derive
from gbexplain.commands.start import start
from gbexplain.document import Table, numerals
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View
from gbexplain.problem.options import parse_options
from gbexplain.steps import derivation
from gbexplain.steps.keys import Keys
from gbexplain.steps.run import Steps
from tests.shell import as_json, output, prose, refusal, write
from tests.steps.math_json import calculate
from tests.tables import any_problem


def check_chain(derived, tolerance=1e-9):
    steps = derived["steps"]

    assert derived["complete"]
    assert derived["value"] == steps[derived["key"]]["value"]
    for key, step in steps.items():
        if step["expression"] is None:
            assert key.startswith(("data.", "settings."))
        else:
            assert calculate(step["expression"], steps) == pytest.approx(
                step["value"], tolerance, tolerance
            ), key


def test_the_contracts_example():
    derived = as_json("derive house L.weight")
    jsonschema.validate(derived, json.loads(output("schema derive")))
    steps = derived["steps"]
    assert (derived["key"], derived["value"]) == ("iteration1.L.weight", -15.5)
    assert steps["iteration1.L.weight"]["expression"] == [
        "Divide",
        ["Negate", "iteration1.L.G"],
        ["Add", "iteration1.L.H", "settings.lambda"],
    ]
    assert steps["iteration1.L.G"] == {
        "value": 62,
        "expression": ["Add", *(f"iteration1.gradients.{row}" for row in (1, 2, 3))],
    }
    assert steps["data.Price.1"] == {"value": 120, "expression": None}


@pytest.mark.parametrize("seed", range(90))
def test_the_json_leads_to_the_data(seed):
    columns, options = any_problem(seed)
    if seed % 4 == 0 and options.get("loss", "softmax") != "softmax":
        options["holdout"] = 0.2
    run = start(columns, parse_options(options))
    last = run.trace.settings.iterations
    key = f"iteration{last}.{'held_out_' if 'holdout' in options else ''}mean_loss"
    check_chain(json.loads(derive(run, key).to_json()))


@pytest.mark.parametrize(
    "line",
    [
        "rows.yaml predict.kid",
        "iq root.pruned --lambda 1",
        "house importance.Size.share",
        "house iteration2.residuals",
        "house iteration2.margins.4 --fractions",
        "house 'root.candidate[Beds<2.5].L.similarity' --alpha 5",
        "house 'root.candidate[Size<=1000].shortfall' --algo gb",
        "iris iteration2.accuracy",
        "iris 'iteration2.class[virginica].predictions.7'",
        "picnic root.gain",
        "rent iteration2.loss --like sklearn --loss quantile",
        "house root.threshold --like xgboost",
        "house root.threshold --force Size<1001",
    ],
)
def test_kinds_of_key(line):
    write("rows.yaml", "data: {x: [1, 2, 3], y: [0, 1, 1]}\nnew_rows: {kid: {x: 2.2}}")
    check_chain(as_json(f"derive {line}"))
    assert "comes from" in output(f"derive {line}")


@pytest.mark.parametrize("subsample", [1, 0.5])
def test_a_saved_model_ends_at_what_it_stores(subsample):
    X = np.random.RandomState(0).rand(40, 2).round(2)
    xgboost.train({"subsample": subsample}, xgboost.DMatrix(X, X.sum(axis=1)), 2).save_model(
        "m.json"
    )
    np.savetxt("t.csv", np.c_[X, X.sum(axis=1)], "%g", ",", header="a,b,y", comments="")
    derived = as_json("derive t.csv --model m.json iteration2.loss")
    check_chain(derived, 1e-4)
    stored = [key for key in derived["steps"] if key.startswith("settings.model.")]
    assert (len(stored) > 1) == (subsample < 1)
    assert (
        as_json(f"derive t.csv --model m.json {stored[-1]}")["value"]
        == derived["steps"][stored[-1]]["value"]
    )


def test_a_long_derivation_says_that_it_is_cut_short(monkeypatch):
    monkeypatch.setattr(derivation, "MOST_STEPS", 20)
    derived = as_json("derive house iteration3.loss")
    named = set(
        re.findall(r'"((?:iteration|base|data|settings)[^"]*)"', json.dumps(derived["steps"]))
    )
    assert not derived["complete"]
    assert named == set(derived["steps"])


def test_text_goes_two_levels_down_unless_told_otherwise():
    usual, deeper = output("derive house L.weight"), output("derive house L.weight --all")
    assert "g = −r = −(−34) = 34" in usual
    assert "r = y − F₀ = 120 − 154 = −34" in deeper
    assert "120" not in usual
    assert "data.Price.5" in deeper
    assert "Σg" not in output("derive house L.weight --levels 0")


def test_a_split_shows_the_ranking_that_chose_it():
    assert "Size < 950 58 2 −58 3 1962.33 Size < 1050 62 3 −62 2 2242.33 best" in prose(
        "derive house root.split"
    )
    derived = as_json("derive house root.split")
    ranked = [
        derived["steps"][key]["value"] for key in derived["steps"][derived["key"]]["expression"][1:]
    ]
    assert derived["value"] == "Size < 1050"
    assert ranked == pytest.approx([2242.33, 1962.33, 1962.33, 1481.2, 1481.2, 809.2], abs=0.005)


@pytest.mark.parametrize(
    ("key", "offered"),
    [
        ("L.wieght", "iteration1.L.weight"),
        ("iteration9.root.gain", "iteration3.root.gain"),
        ("LL.G", "iteration1.L.G"),
        ("L.gain", "iteration1.root.gain"),
        ("data.Prise.1", "data.Price.1"),
        ("settings.lamda", "settings.lambda"),
        ("zzz", "iteration1.root.gain"),
    ],
)
def test_an_unknown_key_gets_the_nearest(key, offered):
    assert f"'{offered}'" in refusal(f"derive house {key}")


def page_of(example, **options):
    run = start(example, parse_options(options))
    return run, list(explain_run(Page(run.trace, View())).blocks)


PAGES = [
    ("house", {}),
    ("house", {"algo": "gb"}),
    ("dosage-class", {}),
    ("iq", {"gain": "paper"}),
    ("picnic", {"depth": 2}),
    ("rent", {"loss": "huber"}),
    ("iris", {}),
    ("noisy", {}),
]


@pytest.mark.parametrize(("example", "options"), PAGES)
def test_every_number_in_a_table_has_a_key_that_leads_to_it(example, options):
    run, blocks = page_of(example, **options)
    keys = Keys(Steps(run.trace))
    assert all(x.source for x in numerals(block for block in blocks if isinstance(block, Table)))
    for source in {x.source.key: x.source for x in numerals(blocks) if x.source}.values():
        found = keys.given(source.key) or keys.step(keys.parse(source.key))
        assert found.value == pytest.approx(source.value), source.key


def test_run_prints_the_keys_beside_the_numbers():
    page = prose("run house --keys")
    assert "Gain 1962.33 {iteration1.root.candidate[Size<950].gain}" in page
    assert "{iteration2.R.similarity} S_R = (−32.1667)² / (3 + 1) = 258.67" in page


def test_names_with_dots_and_brackets():
    write("t.csv", "ID,a.b[0],y.1\nr.1,1,3\nr.2,2,5\nr.3,3,10\n")
    derived = as_json("derive t.csv 'root.candidate[a.b[0]<1.5].L.G'")
    assert derived["value"] == 3
    assert (
        as_json("derive t.csv data.y.1.r.3")["value"]
        == derived["steps"]["data.y.1.r.3"]["value"]
        == 10
    )
