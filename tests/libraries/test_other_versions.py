"""Files that other versions of the libraries saved, held to those versions' own answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gbexplain
from tests.shell import as_json, output, prose, refusal

FOLDER = Path(__file__).with_name("other_versions")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
TABLE = FOLDER / "table.csv"
ROWS = pd.read_csv(TABLE)[["x", "kind"]][:12]


def rows_of(report):
    return json.loads(report.to_json())["rows"]


@pytest.mark.parametrize(
    "file", [pytest.param(x, marks=[pytest.mark.slow] * x.endswith(".ubj")) for x in ANSWERS]
)
def test_the_answers_are_that_versions(file):
    model = gbexplain.load(FOLDER / file)
    theirs = ANSWERS[file]
    for name in theirs.keys() - {"shap"}:
        ours = [row[name] for row in rows_of(model.predict(ROWS))]
        np.testing.assert_allclose(ours, theirs[name], 1e-5, 1e-6)
    if "shap" in theirs:
        ours = [[*row["values"].values(), row["base"]] for row in rows_of(model.shap(ROWS))]
        np.testing.assert_allclose(ours, theirs["shap"], atol=1e-7)


@pytest.mark.parametrize("file", [name for name in ANSWERS if not name.endswith(".ubj")])
def test_every_page_opens(file):
    for command in ("run", "importance", "predict --row x=3,kind=1", "whatif --row x=3,kind=1"):
        assert output(f"{command} --model {FOLDER / file}")


@pytest.mark.parametrize("version", ["2.0", "2.2", "2.3"])
def test_old_lightgbm_accepts_its_own_table(version):
    line = f"run {TABLE} --model {FOLDER}/lightgbm-{version}.txt"
    page = prose(line)
    assert "This table gives the covers" in page or "Every stored cover and gain agrees" in page
    if version != "2.0":  # which stores no settings, and so gives no trace
        output(f"{line} -o trace.json")
        assert "Every stored cover and gain agrees" in prose("run trace.json")


def test_covers_that_are_not_stored_are_not_made_up():
    model = f"--model {FOLDER}/xgboost-2.1-targets.json"
    assert "does not store" in refusal(f"shap {model} --row x=3,kind=1")
    assert as_json(f"predict {model} --row x=3,kind=1")["rows"][0]["by_feature"] is None
    assert {each["cover"] for each in as_json(f"importance {model}")["features"]} == {None}


def test_quantiles_are_sorted_only_since_the_version_that_sorts_them():
    theirs = ANSWERS["xgboost-3.4-quantiles.json"]
    assert theirs["margin"] != theirs["prediction"]
    saved = json.loads((FOLDER / "xgboost-3.4-quantiles.json").read_text())
    Path("m.json").write_text(json.dumps(saved | {"version": [3, 3, 0]}))
    ours = [row["prediction"] for row in rows_of(gbexplain.load("m.json").predict(ROWS))]
    np.testing.assert_allclose(ours, theirs["margin"], 1e-5, 1e-6)


@pytest.mark.parametrize("command", ["predict", "shap", "whatif", "importance", "run"])
def test_a_file_with_no_objective_gives_only_a_raw_score(command):
    row = "" if command in ("importance", "run") else "--row x=3,kind=1"
    line = f"{command} --model {FOLDER}/lightgbm-2.0.json {row}"
    page = prose(line)
    assert "the link from its raw score to a prediction is unknown" in page
    assert "The prediction is" not in page
    assert "to a prediction is unknown" in output(f"{line} --json")
