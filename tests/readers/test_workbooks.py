import datetime

import openpyxl
import pytest

from tests.shell import as_json, attempt, refusal, write

ROWS = [["Size", "Sky", "Price"], [800, "sun", 0.1 + 0.2], [900, "rain", 130], [1000, "sun", 150]]
COLUMNS = {"Size": [800, 900, 1000], "Sky": ["sun", "rain", "sun"], "Price": [0.3, 130, 150]}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["House prices"], [], *([None, *row] for row in ROWS)],
        [*ROWS[:2], ["900", " rain ", "130"], ROWS[3]],
        [*ROWS, ["Total", None, 280.3]],
        [["Sold", *ROWS[0]], *([datetime.date(2024, 1, 2), *row] for row in ROWS[1:])],
    ],
    ids=["clean", "title and margin", "numbers as text", "totals", "dates"],
)
def test_the_same_as_a_clean_sheet(rows):
    assert as_json(f"run {workbook(data=rows)}")["data"]["columns"] == COLUMNS


def test_sheets():
    name = workbook(cover=[["Read me"]], data=ROWS, other=[["x", "y"], [1, 3], [2, 5]])
    assert "reading sheet 'data'" in attempt(f"run {name}").err
    assert (
        as_json(f"run {name} --sheet OTHER")["base"]
        == as_json(f"run {name} --sheet 3")["base"]
        == [4]
    )
    assert "no sheet 'x'" in refusal(f"run {name} --sheet x")


@pytest.mark.parametrize(("cell", "cause"), [("#DIV/0!", "#DIV/0!"), ("=1+1", "no stored result")])
def test_a_broken_cell_is_not_taken_as_missing(cell, cause):
    message = refusal(f"run {workbook(data=[*ROWS, [cell, 'sun', 5]])}")
    assert "row 5, column Size" in message
    assert cause in message


def test_a_damaged_workbook():
    assert "cannot be read as an xlsx" in refusal(
        f"run {write('t.xlsx', b'PK' + bytes([3, 4, 0]))}"
    )
