"""Tables set out with spaces, as UCI's are, and as R's write.table writes them."""

import pytest

from tests.shell import as_json, attempt, refusal, write

BENCHES = """\
12.5   4   310.   1\t"red oak bench"
14.0   6   295.   2\t"pine stool"
9.5    4   ?      1\t"tall ash desk"
20.0   8   410.   3\t"elm table"
11.0   4   280.   2\t"small birch side table"
17.0   6   350.   3\t"teak chair"
"""
COLUMNS = {"Size": [800, 900, 1000], "Price": [120.5, 130, 150]}


def data(content, flags=""):
    return as_json(f"run {write('t.data', content)} {flags}")["data"]


def test_spaces_a_tab_and_quoted_text():
    trace = as_json(f"run {write('b.data', BENCHES)} --target x1 --features x2,x3,x4,x5")
    columns = trace["data"]["columns"]
    assert (trace["base"], len(columns)) == ([14], 5)
    assert columns["x3"] == [310, 295, None, 410, 280, 350]
    assert columns["x5"][:2] == ["red oak bench", "pine stool"]
    assert "--delimiter tab" in attempt("run b.data --target x1").err


@pytest.mark.parametrize(
    "content",
    [
        "Size Price\n800 120.5\n900 130\n1000 150\n",
        "  Size   Price \n   800   120.5 \n   900   130\n  1000   150  \n",
        "Size\tPrice\n800\t\t120.5\n900\t130\n1000\t150\n",
        "Size Price\n800\t120.5\n900  130\n1000 150\n",
        "Size Price\n800 120,5\n900 130,0\n1000 150,0\n",
        "Houses\nSize Price\n800 120.5\n900 130\n1000 150\n",
    ],
)
def test_the_same_as_a_clean_file(content):
    assert data(content)["columns"] == COLUMNS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Floor area\ty\n1 200\t3\n1 300\t4\n", [1200, 1300]),
        ("Home town\ty\nNew York\t3\nSan Jose\t4\n", ["New York", "San Jose"]),
        ("Floor area\ty\n80 sqm\t3\n90 sqm\t4\n", [80, 90]),
        ("a\tb\ty\n\t1\t3\n2\t\t4\n5\t6\t8\n", [None, 2, 5]),
    ],
)
def test_a_tab_separated_file_keeps_its_spaces_and_gaps(content, expected):
    assert next(iter(data(content)["columns"].values())) == expected


@pytest.mark.parametrize(
    ("names", "delimiter", "ids"),
    [
        ("1|2|3", " ", None),
        ("7|2|12", " ", None),
        ("oak|elm|ash", " ", None),
        ("oak|elm|ash", "\t", None),
        ('"1"|"2"|"3"', " ", ["1", "2", "3"]),
        ('"4021"|"77"|"950"', ",", ["4021", "77", "950"]),
        ('"Mazda RX4"|"a, b"|"5\\" nail"', " ", ["Mazda RX4", "a, b", '5" nail']),
    ],
)
def test_row_names(names, delimiter, ids):
    header = ['"Size"', '"Price"'] if ids else ["Size", "Price"]
    rows = [header, *zip(names.split("|"), *COLUMNS.values(), strict=True)]
    read = data("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    assert (read["columns"], read["ids"]) == (COLUMNS, ids or names.split("|"))
    has_notice = "start with its name" in attempt("run t.data").err
    assert has_notice == (read["ids"] != ["1", "2", "3"])


@pytest.mark.parametrize(
    "content",
    [
        "Size Beds\n800 2 120\n900 2 130\n1000 3 150\n",
        "Size Beds\n80.5 2 120\n90.5 2 130\n",
        "Owner Age\nAnn Lee 30\nBob Ray 41\nCy Fox 25\n",
        "Name\tAge\nAnn\t30\t5\nBob\t41\t6\n",
        "Town Age\nYork 3 30\nYork 4 41\n",
        "Owner Age Pay\nAnn 1 2 30 5\nBob 3 4 41 6\n",
        "Shop,Sales\nA,1,200\nB,2,300\n",
        '"Shop","Sales"\n"A",1,200\n"B",2,300\n',
        '"Size","Beds"\n"800","2","120"\n"900","2","130"\n',
    ],
)
def test_a_short_header_is_not_taken_for_row_names(content):
    assert "cells, but the " in refusal(f"run {write('t.data', content)}")


def test_unquoted_row_names_may_hold_spaces():
    read = data("cyl hp mpg\nMazda RX4 6 110 21\nValiant 6 105 18.1\nMerc 230 4 95 22.8\n")
    assert read["ids"] == ["Mazda RX4", "Valiant", "Merc 230"]
    assert read["columns"] == {"cyl": [6, 6, 4], "hp": [110, 105, 95], "mpg": [21, 18.1, 22.8]}


def test_one_column_of_text_is_not_split():
    write("t.csv", "Town,y\nNew York,1\nSan Jose,5\nLos Angeles,9\n")
    write("new.csv", "Town\nSan Jose\nNew York\nLos Angeles\n")
    towns = [row["values"]["Town"] for row in as_json("predict t.csv --rows new.csv")["rows"]]
    assert towns == ["San Jose", "New York", "Los Angeles"]


def test_a_backslash_may_end_a_cell():
    assert data('x,y\n"C:\\",1\n"D:\\",5\n')["columns"]["x"] == ["C:\\", "D:\\"]
