"""Numbers that are read as written, with a notice that they may not be what was meant."""

import numpy as np
import pandas
import pytest

import gbexplain
from gbexplain.readers import files
from tests.shell import as_json, attempt, write

SENSOR = """\
temp,wind,level
12.1,3.2,0.71
-200,-200,-200
14.0,2.1,0.83
15.2,4.4,0.92
-200,-200,-200
11.3,1.9,0.66
13.5,2.8,0.78
16.1,3.9,0.95
"""
STAMPS = [2**53, 2**53 + 1, 2**53, 2**53 + 1]


def notes(values, flags=""):
    rows = "".join(f"{value},{i * i}\n" for i, value in enumerate(values))
    write("t.csv", "x,y\n" + rows)
    outcome = attempt(f"run t.csv {flags}")
    assert outcome.status == 0
    return outcome.err


def test_a_sensor_that_writes_minus_200():
    notice = attempt(f"run {write('t.csv', SENSOR)}").err
    assert "temp, wind and level (6 cells)" in notice
    assert "add --missing -200." in notice
    assert as_json("run t.csv")["base"] == [pytest.approx(-49.39375)]
    assert as_json("run t.csv --missing -200")["base"] == [pytest.approx(4.85 / 6)]
    assert "stands apart" not in attempt("run t.csv --missing -200").err


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ("30000 -999 52000 81000", "-999"),
        ("-3.5 4 -9999.0 12 NA", "-9999"),
        ("2.1 -99.9 3.4 2.8", "-99.9"),
        ("1 5 99 3 99 2", "99"),
        ("61 -1 70 66 -1", "-1"),
    ],
)
def test_a_code_far_from_the_rest(values, code):
    assert f"add --missing {code}." in notes(values.split())


@pytest.mark.parametrize(
    "values",
    [
        "0 0 61 70 66",
        "-1 0 1 2 -1",
        "-200 -150 30 90 -200",
        "-200 12 14 15",
        "199 249 999 299",
        "70 85 99 99 91",
        "-999 -500 -20 400",
        "-137 -137 12 14 15",
        "1 2 99 99",
    ],
)
def test_honest_numbers_get_no_notice(values):
    assert notes(values.split()) == ""


def test_no_example_has_a_doubtful_number():
    names = [name for name in files.examples() if ".answers" not in name]
    assert [name for name in names if "--missing" in attempt(f"run {name} -n 1").err] == []


def test_whole_numbers_that_merge():
    assert "x has 9007199254740992 and 9007199254740993" in notes(STAMPS)
    assert notes(STAMPS, "--categorical x") == ""
    assert as_json("run t.csv --categorical x")["data"]["columns"]["x"] == list(map(str, STAMPS))
    assert notes([2**53, 2**53 + 2, "1e20", 10**20]) == ""


@pytest.mark.parametrize("column", [STAMPS, np.array(STAMPS), pandas.array(STAMPS, "Int64")])
def test_whole_numbers_that_merge_in_python_and_in_parquet(column, caplog):
    gbexplain.run({"x": column, "y": [1, 50, 2, 51]})
    assert "9007199254740993, which become the same number" in caplog.text
    pandas.DataFrame({"x": column, "y": [1, 50, 2, 51]}).to_parquet("t.parquet")
    assert "9007199254740993, which become the same number" in attempt("run t.parquet").err
