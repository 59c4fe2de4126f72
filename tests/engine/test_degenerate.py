"""Tables and settings at the edges: a right result or a clear message, and never NaN."""

import re

import pytest

from tests.shell import as_json, output, refusal, write

STEP = "x,y\n1,0\n2,0\n3,1\n4,1\n"


@pytest.mark.parametrize(
    ("table", "flags", "predictions", "last_stop"),
    [
        ("x,y\n1,5\n", "", [5], "one_row"),
        ("x,y\n1,5\n2,5\n3,5\n", "", [5, 5, 5], "no_gain"),
        ("x,y\n1,0\n2,0\n", "", [0, 0], "no_gain"),
        ("x,y\n7,1\n7,2\n7,6\n", "", [3, 3, 3], "no_candidates"),
        ("x,y\n1,2\n1,2\n2,8\n2,8\n", "--lambda 0", [2, 2, 8, 8], "no_gain"),
        ("x,y\n1,1e90\n2,-1e90\n3,3e90\n", "--lambda 0 --depth 2", [1e90, -1e90, 3e90], "no_gain"),
        ("x,y\n-1e308,2\n1e308,4\n", "--lambda 0", [2, 4], "no_gain"),
        ("x,y\n1,2\n1.0000000000000002,4\n", "--lambda 0", [2, 4], "no_gain"),
        (STEP, "--min-leaf 3", [0.5] * 4, "blocked"),
        (STEP, "--lambda 0 --eta 1000", [0, 0, 1, 1], "blocked"),
        (STEP, "--algo gb --eta 1000", [0, 0, 1, 1], "no_gain"),
        ("x,y\n1,a\n2,b\n3,c\n", "--lambda 0 --eta 1000 --depth 2", [1, 0, 0], "blocked"),
    ],
)
def test_a_right_result(table, flags, predictions, last_stop):
    line = f"run {write('t.csv', table)} {flags}"
    trace = as_json(line)
    found = trace["predictions"][0] if "a" in table else trace["predictions"]
    assert found == pytest.approx(predictions)
    assert trace["iterations"][-1]["trees"][0]["nodes"][0]["stop"] == last_stop
    assert not re.search(r"\b(nan|inf)\b|−0\.0+\b", output(f"{line} --detail full"), re.IGNORECASE)


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        ("x,y\n1,yes\n2,yes\n", "", "is always 'yes'"),
        ("x,y\n1,1e200\n2,5\n", "", "Rescale it"),
        ("x,y\n1,1\n2,5\n", "--eta 1000 --lambda 0 -n 100", "Lower --eta"),
        ("x,y\n1,1\n2,1e999\n", "", "line 3, column y"),
    ],
)
def test_a_clear_message(table, flags, cause):
    assert cause in refusal(f"run {write('t.csv', table)} {flags}")
