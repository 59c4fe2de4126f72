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
