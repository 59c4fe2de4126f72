import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas
import pyarrow as pa
import pytest
from pyarrow import parquet

from gbexplain.problem import limits
from tests.shell import as_json, attempt, refusal, write

FRAME = pandas.DataFrame(
    {
        "Size": [800.5, None, 1000, 1100, 1200, 950],
        "Beds": pandas.array([2, 2, None, 3, 4, 1], "Int64"),
        "Slope": np.array([0.1, 0.2, 0.3, 0.7, 1.1, 0.1], np.float32),
        "Tax": [Decimal(text) for text in ("1.200", "0.5", "3", "4.25", "2", "1")],
        "Sky": ["sun", "rain", None, " sun", "fog", "NA"],
        "Zone": pandas.Categorical(["b", "a", "b", None, "a", "a"], ["z", "b", "a"]),
        "Floor": pandas.Categorical([3, 1, 3, 2, 1, 1]),
        "Lift": [True, False, True, True, False, False],
        "Yard": pandas.array([True, None, True, False, False, True], "boolean"),
        "Sold": pandas.to_datetime(["2024-01-05", None, *["2024-03-01"] * 4]),
        "Seen": pandas.date_range("2024-01-05 10:30", periods=6, tz="UTC"),
        "Built": pandas.date_range("2001-01-05", periods=6).date,
        "Nothing": [None] * 6,
        "Price": [120, 130, 150, 170, 200, 140],
    }
)


def assert_same(line):
    ours, theirs = (attempt(line.format(name)) for name in ("t.parquet", "t.csv"))
    assert ours.status == 0, ours.err
    for own, other in ((ours.out, theirs.out), (ours.err, theirs.err)):
        assert own.replace("t.parquet", "t.csv").replace("═", "") == other.replace("═", "")


@pytest.mark.parametrize(
    "line",
    [
        "run {} --json",
        "predict t.csv --rows {} --json",
        "shap t.csv --rows {} --json",
        "run t.csv --test {} --json",
    ],
)
def test_the_same_as_csv_wherever_a_table_is_taken(line):
    FRAME.to_parquet("t.parquet", row_group_size=4)
    FRAME.to_csv("t.csv", index=False)
    assert_same(line)


@pytest.mark.parametrize(
    "index",
    [
        pandas.Index([9, 4, 7, 1, 0, 3]),
        pandas.Index([*"uvwxyz"]),
        pandas.Index([*"uvwxyz"], name="Owner"),
        pandas.RangeIndex(10, 16),
        pandas.RangeIndex(1, 7, name="ID"),
        pandas.MultiIndex.from_product([["n", "s"], [5, 6, 8]], names=["Side", "Lot"]),
    ],
)
def test_an_index_comes_first_as_in_csv(index):
    frame = FRAME.set_axis(index)
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")
    assert_same("run {} --json")
    assert as_json("run t.parquet")["data"]["target"] == "Price"


def test_an_index_that_repeats_is_no_feature():
    pandas.concat([FRAME[["Size", "Price"]]] * 2).to_parquet("t.parquet")
    assert list(as_json("run t.parquet")["data"]["columns"]) == ["Size", "Price"]


def test_known_by_its_content():
    parquet.write_table(pa.table({"x": [b"a", b"b"], "y": [3, 5]}), "t.pq")
    write("p.yaml", "data: t.pq")
    for line in ("run t.pq", "run -", "run p.yaml"):
        read = as_json(line, Path("t.pq").read_bytes())["data"]["columns"]
        assert read == {"x": ["a", "b"], "y": [3, 5]}
    assert as_json("run -", b"PAR1,y\n1,3\n2,5\n")["base"] == [4]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([[1], [2]], "column 'x' must have one value in each row"),
        ([1.5, np.inf], "row 2, column x: the value is infinite"),
        (pa.array([], pa.int64()), "no rows"),
    ],
)
def test_a_message_names_the_cause(column, cause):
    parquet.write_table(pa.table({"x": column, "y": [3, 5][: len(column)]}), "t.parquet")
    assert cause in refusal("run t.parquet")


@pytest.mark.parametrize("kept", [0, 3, 200, -1])
def test_a_file_cut_short(kept):
    write("t.parquet", FRAME.to_parquet()[:kept])
    assert "cannot be read as a Parquet file" in refusal("run t.parquet")


def test_without_the_extra(monkeypatch):
    FRAME.to_parquet("t.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "pip install '.[parquet]'" in refusal("run t.parquet")


@pytest.mark.parametrize(("limit", "cause"), [("ROWS", "6 rows"), ("MODEL_FEATURES", "14 columns")])
def test_limits_are_refused_before_any_row_is_read(limit, cause, monkeypatch):
    FRAME.to_parquet("t.parquet")
    monkeypatch.setattr(limits, limit, 5)
    monkeypatch.delattr(parquet.ParquetFile, "read")
    assert f"{cause} is over the limit of 5" in refusal("run t.parquet")
