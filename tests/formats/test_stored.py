"""What users have stored keeps opening. The samples beside this file are never edited."""

import json
from pathlib import Path

import pytest

from tests.shell import as_json, write

V1 = Path(__file__).parent / "v1"


def holds(old, new):
    """Whether every field of the old JSON is in the new one, with the same value."""
    if isinstance(old, dict):
        return all(key in new and holds(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(holds, old, new))
    return new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old)


def scores(line):
    return [(m["student"], m["score"], m["max_score"]) for m in as_json(line)["students"]]


@pytest.mark.parametrize("data", ["problem.yaml", "trace.json"])
def test_a_problem_and_its_answers(data):
    # The weighted mean is 930 / 6 = 155. L has G = 60 and H = 2, and R has G = −60 and H = 4.
    line = f"grade '{V1 / data}' '{V1}/answers.yaml' '{V1}/answers.csv'"
    assert scores(line) == [("s01", 7, 7), ("s02", 2.4, 7)]
    assert as_json(f"run '{V1 / data}'")["predictions"] == pytest.approx([145, 145, 161, 161, 161])


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("trace.json", ""),
        ("trace-held-out.json", "--max-candidates 1 --max-rows 1"),
        ("trace-model.json", "--max-candidates 1"),
        *((f"0.2.0/{path.name}", "") for path in sorted(V1.glob("0.2.0/trace-*.json"))),
    ],
)
def test_a_trace_opens_whole(name, flags):
    stored = json.loads((V1 / name).read_text())
    again = as_json(f"run '{V1 / name}' {flags}")
    assert holds(stored | {"version": again["version"]}, again)
    assert not holds(stored | {"base": [0.5]}, again)


def test_a_worksheet_folder():
    write("v2.yaml", "base: 161")
    assert scores(f"grade '{V1}/worksheet' v2.yaml") == [("v2", 1, 10)]
    assert scores(f"grade '{V1}/worksheet' '{V1}/worksheet/students'") == [
        ("v1", 0, 10),
        ("v2", 0, 10),
    ]


def test_worksheet_folders_of_0_2_0():
    # The first sheet's prices add up to 780, and its best split is Size < 850.
    write("s01.yaml", "base: 156\nroot.split: Size < 850\nroot.gain: 1481.2")
    assert scores(f"grade '{V1}/0.2.0/worksheet' s01.yaml")[0] == ("s01", 5, 10)
    # Below 5.5 the vote is −1, which misses one row with x = 1 and one with x = 5.
    write("v1.yaml", "root.split: x < 5.5\niteration1.error: 0.2\niteration1.alpha: 0.6931")
    assert scores(f"grade '{V1}/0.2.0/worksheet-adaboost' v1.yaml")[0] == ("v1", 3, 9)


def test_an_assignments_folder_and_its_adjustments():
    # L has G = 58 and H = 2. The stump errs on 2 rows of 8. The teacher gave 2.5 for the words.
    folder = V1.parent / "v2" / "assignment"
    write("ann.yaml", "q1.error: 0.25\nq2.L.weight: -19.33\nq2.discuss: It divides.")
    assert scores(f"grade '{folder}' ann.yaml") == [("ann", 5.5, 8)]


def test_the_json_of_a_saved_model_keeps_its_fields():
    stored = json.loads((V1 / "0.2.0/model.json").read_text())
    write("xgb.json", (V1 / "0.2.0/xgboost.json").read_bytes())
    assert holds(stored, as_json("run --model xgb.json"))
