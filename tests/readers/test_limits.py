import zipfile

import pytest

from gbexplain.problem import limits
from tests.shell import as_json, refusal, write


def rows(count):
    return write("t.csv", "x,y\n" + "".join(f"{i % 7},c{i}\n" for i in range(count)))


@pytest.mark.parametrize(("name", "megabytes"), [("t.csv", 500), ("t.json", 500), ("t.yaml", 2)])
def test_file_sizes(name, megabytes):
    with open(name, "wb") as file:
        file.truncate(megabytes * 10**6 + 1)
    assert f"limit of {megabytes} MB" in refusal(f"run {name}")


def test_a_large_answer_file_or_model():
    with open("a.json", "wb") as file:
        file.truncate(500 * 10**6 + 1)
    assert "limit of 20 MB" in as_json("grade house a.json")["students"][0]["error"]
    assert "limit of 500 MB" in refusal("run house --model a.json")


def test_an_xlsx_file_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "XLSX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * (10**6 + 1))
    assert "limit of 1 MB" in refusal("run t.xlsx")


def test_counts():
    write("long.csv", "x,y\n" + "1,2\n" * 5_001_000)
    assert "5,001,000 rows is over the limit of 5,000,000" in refusal("run long.csv")
    write("wide.csv", ",".join(f"c{i}" for i in range(2001)) + "\n" + "1," * 2000 + "1\n")
    assert "2,001 columns is over the limit of 2,000" in refusal("run wide.csv")
    assert "101 classes is over the limit of 100" in refusal(f"run {rows(101)}")
    assert "limit of 200" in refusal(f"run {rows(201)} --target x --features y --fractions")


@pytest.mark.parametrize(
    ("flags", "limit"), [("-n 10001", "10,000"), ("--depth 33", "32"), ("--fractions -n 31", "30")]
)
def test_settings(flags, limit):
    assert f"limit of {limit}" in refusal(f"run house {flags}")
