"""Answers as students write them."""

import pytest

import gbexplain
from gbexplain.grading.typed_answers import readings
from tests.shell import as_json, write


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("-57/(3+1)", -14.25),
        ("870.25 + 1160.33 - 0", 2030.58),
        ("30.33...", 30.33),
        ("30.33…", 30.33),
        ("26 1/3", 79 / 3),
        ("-26 1/3", -79 / 3),
        ("26⅓", 79 / 3),
        ("-14.75 (left)", -14.75),
        ("(5)", -5),
        ("(-5)", -5),
        ("5-", -5),
        ("(−62)² ÷ (2 + 1)", 3844 / 3),
        ("-2^2", -4),
        ("2**-1", 0.5),
        ("0,5 × 31", 15.5),
        ("1,200 + 1", 1201),
        ("154 + 0.1(-20)", 152),
        ("3 x 4", 12),
        ("½ × 3", 1.5),
        ("1/(1+e^0.6)", 0.354343693),
        ("ln(4/2)", 0.693147180),
        ("w = -62/4 = -15.5", -15.5),
        ("about $154", 154),
        ("154 dollars", 154),
        ("-15.5.", -15.5),
        ("1e-3", 0.001),
    ],
)
def test_what_is_meant(typed, value):
    assert readings(typed)[0].value == pytest.approx(value)


@pytest.mark.parametrize(
    "typed",
    [
        *("9^9^9", "9**9**9**9", "10^100*10^100", "(" * 13 + "1" + ")" * 13, "-" * 200 + "1"),
        *("1/0", "(-8)^0.5", "ln(0)", "exp(999)", "1+" * 500 + "1", "1 or 2", "12 13", "1..2", ""),
        *("__import__('os')", "nan", "inf", "1e999", "1_000", "(1", "G/H", "5 k"),
        *("size <= 1000", "gain = 5.2 >= 0", "w != 3"),
    ],
)
def test_what_is_refused(typed):
    assert readings(typed) == []


def test_arithmetic_on_rounded_numbers_is_marked_as_its_result():
    answers = {
        "root.gain": "961 + 1281.33 - 0",
        "iteration2.R.weight": "32.17/(3+1)",
        "L.weight": "-62/3",
    }
    marked = gbexplain.grade("house", answers).students[0]
    assert [(item.verdict, item.slip and item.slip.code) for item in marked.items[:2]] == [
        ("correct", None),
        ("wrong", "forgot-lambda"),
    ]
    assert marked.items[2].verdict == "correct"


def test_a_list_with_arithmetic_and_a_name_in_curly_quotes():
    write("a.yaml", "student: “s3”\niteration1.residuals: (34), 130-154, 4-, 16, 45 2/2")
    (marked,) = as_json("grade house a.yaml")["students"]
    assert (marked["student"], marked["score"]) == ("s3", 1)


def test_why_reads_them_too():
    assert as_json("why house --got '-62/(3+1)'")["matches"][0]["key"] == "iteration1.L.weight"
