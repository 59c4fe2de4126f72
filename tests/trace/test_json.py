import json
from functools import cache

import jsonschema
import pytest
import yaml

import gbexplain
from gbexplain.readers.files import examples
from gbexplain.trace import as_json as writer
from tests.shell import as_json, attempt, output, refusal, write
from tests.tables import random_problem

RUNS = [
    "house.yaml",
    "house --algo gb --fractions",
    "house --force Size<950 --force 2.L:Beds<2.5 --depth 2 --min-leaf 2",
    "house --like xgboost",
    "dosage --gamma 150",
    "dosage-class",
    "picnic --depth 2 --positive no",
    "iris -n 1 --base 0.2,0.3,0.5",
    "noisy -n 2 --seed 3",
    "rent --loss huber --max-leaves 3",
]


@cache
def validator(name):
    schema = json.loads(output(f"schema {name}"))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def errors(name, value):
    return [error.message for error in validator(name).iter_errors(value)]


@pytest.mark.parametrize(
    "line",
    [
        *(f"run {run}" for run in RUNS),
        "split --threshold 1000",
        "predict iris --id 1",
        "predict picnic --row Sky=snow",
        "compare house --vary algo=gb,xgb",
        "why house --got 1100",
        "verify rent",
        "grade house.yaml lesson-xgb.answers.yaml",
    ],
)
def test_output_meets_its_schema(line):
    assert errors(line.split()[0].replace("run", "trace"), as_json(line)) == []


def test_the_schema_refuses_what_is_wrong():
    trace = as_json("run house")
    trace["iterations"][0]["trees"][0]["nodes"][1]["stop"] = "tired"
    del trace["base"]
    assert len(errors("trace", trace)) == 2


def test_the_examples_meet_the_problem_schema():
    for name, path in examples().items():
        if name.endswith(".yaml"):
            is_problem = not errors("problem", yaml.safe_load(path.read_text()))
            assert is_problem == ("answers" not in name)


@pytest.mark.parametrize("run", RUNS)
def test_a_trace_read_back_gives_the_same_trace(run):
    first = output(f"run {run} --json")
    again = output("run - --json" + " --fractions" * ("--fractions" in run), first.encode())
    assert again == first


@pytest.mark.parametrize("seed", range(40))
def test_random_traces_read_back(seed):
    columns, options = random_problem(seed, ("squared", "logistic", "softmax", "quantile"))
    first = gbexplain.run(columns, **options).to_json()
    assert gbexplain.run(write("t.json", first)).to_json() == first


def test_what_is_left_out_is_flagged_and_the_data_stays_whole():
    whole = as_json("run house")
    for flags in ("--show 2", "--max-rows 2", "--max-candidates 2"):
        part = as_json(f"run house {flags}")
        assert (whole["complete"], part["complete"]) == (True, False)
        assert as_json("run -", json.dumps(part).encode()) == whole
    root = part["iterations"][0]["trees"][0]["nodes"][0]
    assert [(c["threshold"], c["rank"]) for c in root["candidates"]] == [(950, 2), (1050, 1)]


def test_a_large_trace_is_capped_or_announced(monkeypatch):
    monkeypatch.setattr(writer, "MOST_CANDIDATES", 200)
    monkeypatch.setattr(writer, "LARGE_BYTES", 200_000)
    for flags, listed, notice in [("", 100, "lists its best 100"), ("--all", 119, "Writing about")]:
        outcome = attempt(f"run iris -n 1 --json {flags}")
        root = json.loads(outcome.out)["iterations"][0]["trees"][0]["nodes"][0]
        assert (len(root["candidates"]), root["n_candidates"]) == (listed, 119)
        assert notice in outcome.err


def test_a_newer_or_damaged_trace():
    trace = as_json("run house")
    assert "Upgrade gbexplain" in refusal("run -", json.dumps(trace | {"version": 99}).encode())
    assert "damaged" in refusal("run -", json.dumps(trace | {"data": {}}).encode())
