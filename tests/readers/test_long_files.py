"""One reader takes a file of any length. It is held to Python's own `csv` and `float`."""

import csv
import io
import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from gbexplain import InputError
from gbexplain.methods import method_named
from gbexplain.readers import text_cells
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.delimited import read_delimited, read_table
from gbexplain.readers.find_table import Layout
from gbexplain.readers.separators import split_rows
from gbexplain.readers.table import Coded
from tests.shell import write

N_ROWS = 2300  # past those from which the header and the decimal mark are judged
KINDS = {
    "decimals": lambda r, i: f"{r.gauss(0, 50):.6f}",
    "every digit": lambda r, i: repr(r.random() * 10.0 ** r.randint(-320, 12)),
    "too many digits": lambda r, i: f"{r.random():.30f}",
    "gaps": lambda r, i: r.choice(["", "NA", "?", "NaN", *[f"{r.random():.4f}"] * 6]),
    "three decimals": lambda r, i: f"{r.randint(1, 999)}.{r.randint(0, 999):03}",
    "thousands or not": lambda r, i: r.choice(["800", "1.200", "2.500"]),
    "decimal commas": lambda r, i: f'"{r.randint(0, 999)},{r.randint(0, 99)}"',
    "whole": lambda r, i: str(r.randint(-(10**9), 10**9)),
    "whole with gaps": lambda r, i: r.choice(["", str(r.randint(0, 999))]),
    "counting": lambda r, i: str(i + 1),
    "codes": lambda r, i: f"{r.randint(0, 999):03}",
    "few": lambda r, i: r.choice(["0", "1", "2.0"]),
    "words": lambda r, i: r.choice(["red", " blue ", "é", "None", "", '"a, b"', '"5"" nail"']),
    "dates": lambda r, i: f"2024-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
    "quoted numbers": lambda r, i: f'"{r.random():.5f}"',
}
ODD_CELLS = [
    *["", " ", "na", "Null", " NA", "-nan", "nan(1)", "inf", "-Infinity", "1e999", "1e-999", "1O"],
    *["-0", "-0.0", "+5", "007", "0x10", "1_0", "1.", ".5", "1e5", "1d5", " 2.5 ", "\t3", "−7.5"],
    *[
        "９",
        "$5",
        "5%",
        "9007199254740993",
        "-9223372036854775808",
        "1e20",
        "-999",
        "True",
        "\ufeff1",
    ],
    *['"1,200"', '"a"b', ' "a"', '"a" ', '" ,x"', 'a"b', '"', '""', '"a\nb"', '"a\\"b"', "#REF!"],
    *["Total", "mean", "# note", "// note"],
]
OPTIONS = [{"missing": ("-999,red",)}, {"decimal": ","}, {"decimal": "."}, {"categorical": ("b",)}]


def a_file(seed):
    r = random.Random(seed)
    kinds = [r.choice(list(KINDS.values())) for _ in range(2)] + [KINDS["decimals"]]
    if r.random() < 0.2:
        kinds.reverse()
    header = [r.choice(["a", "a", "ID", ""]), "b", "y"]
    rows = [[kind(r, i) for kind in kinds] for i in range(N_ROWS)]
    place = r.choice([0, 500, N_ROWS - 50, N_ROWS - 50, N_ROWS - 50, N_ROWS - 1])
    if r.random() < 0.6:
        rows[place][r.randrange(3)] = ODD_CELLS[seed % len(ODD_CELLS)]
    elif r.random() < 0.5:
        odd_rows = [[], ["", "", ""], header, ["Total", "5", "6"], ["", "Sum", "6"], ["1", "2"]]
        odd_rows += [["1", "2", "3", "4"], ["Source: us", "", ""], ["# a", "", ""], ["NA", "", ""]]
        rows.insert(place + 1, r.choice(odd_rows))
    top = r.choice([[header]] * 5 + [[], [["A title"], [], header], [header, ["", "m", "kg"]]])
    delimiter = r.choice(",,,;\t")
    text = "\n".join(map(delimiter.join, top + rows)) + r.choice(["", "\n", "\n\n"])
    return text, r.choice([{}] * 8 + OPTIONS) if top else {}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(text_cells, "_AT_ONCE", 700)


def all_that_is_read(table, options):
    found = [table.names, list(table.lines), table.notices]
    roles = Roles(table, options, found) if "b" in table.names else Roles(table, {}, found)
    try:
        data, loss = roles.dataset(method_named("xgb"))
        found += [loss, data.ids, data.left_out, data.feature_names]
    except InputError as error:
        found.append(str(error))
    for index in range(len(table.names)):
        try:
            column = roles.column(index)
            found.append({**vars(column), "values": column.values.tobytes()})
        except InputError as error:
            found.append(str(error))
    return found


@pytest.mark.parametrize("seed", range(150))
def test_cells_kept_as_bytes_are_read_as_strings_would_be(seed):
    text, options = a_file(seed)
    try:
        table = read_delimited(text, "t.csv", options)
    except InputError as error:
        assert re.match(r"t\.csv, line \d+: ", str(error))  # noqa: PT017
        return
    as_strings = replace(table, columns=[list(column) for column in table.columns])
    assert all_that_is_read(table, options) == all_that_is_read(as_strings, options)


@pytest.mark.parametrize("seed", range(10))
def test_rows_are_cut_as_the_csv_module_cuts_them(seed):
    r = random.Random(seed)
    n_read = 0
    for _ in range(500):
        pieces = ["a", "1", "é", ",", ",", "\n", '"', '""', '"a,b"', '"a\nb"', ',"x""y",', ", a"]
        text = "".join(r.choices(pieces, k=r.randint(1, 9)))
        reader = csv.reader(io.StringIO(text), strict=True, skipinitialspace=True)
        wanted = []
        line = 1
        try:
            for cells in reader:
                wanted.append((line, [cell.strip() for cell in cells]))
                line = reader.line_num + 1
        except csv.Error:
            with pytest.raises(InputError, match=f"line {line}: a quote"):
                split_rows(text, ",", "t.csv")
        else:
            assert list(split_rows(text, ",", "t.csv")) == wanted, text
            n_read += 1
    assert 100 < n_read < 500


def column_of(cells):
    return split_rows("\n".join(cells) + "\n", ",", "t.csv").column(0)


@pytest.mark.parametrize("seed", range(10))
def test_a_number_is_what_float_makes_of_it_to_the_last_bit(seed):
    r = random.Random(seed)
    cells = []
    for _ in range(5000):
        digits = "".join(r.choices("0123456789", k=r.randint(1, 20)))
        point = r.randint(1, len(digits))
        number = str(int(digits[:point])) + f".{digits[point:]}".rstrip(".")
        cells.append(r.choice(["", "-"]) + number + r.choice(["", "", "", "e-7", "E+200"]))
    cells += ["007", "5.", ".5", "-.5", "-0", " 2.5 ", "4.9e-324", "9007199254740993"]
    cells += [repr(r.random() * 10.0 ** r.randint(-320, 300)) for _ in range(5000)]
    found = column_of(cells).numbers
    assert found.values.tobytes() == np.array([float(cell) for cell in cells]).tobytes()
    assert found.has_point.tolist() == ["." in cell for cell in cells]


def test_what_only_resembles_a_number_is_none():
    cells = [
        "-",
        ".",
        "-.",
        "1.2.3",
        "1-2",
        "--1",
        "1-",
        "1_0",
        "1 2",
        "e5",
        "1e",
        "nan",
        "1:",
        "/1",
    ]
    for cell in [*cells, "1" * 40 + "x", "١"]:
        assert np.isnan(column_of([cell, "2.5"]).numbers.values).tolist() == [True, False], cell


def test_cells_that_are_alike_are_told_apart():
    r = random.Random(0)
    endings = ["".join(r.choices("abcdefgh", k=r.randint(0, 6))) for _ in range(3000)]
    cells = [r.choice(["", "x" * 30, "x" * 40]) + r.choice(endings) for _ in range(20_000)]
    coded = Coded.of(column_of(cells))
    assert list(coded) == cells
    assert coded.distinct == list(dict.fromkeys(cells))


@pytest.mark.parametrize(
    ("odd", "what"),
    [
        ("a,b,y", "the header again"),
        ("# checked by Ann", "a comment"),
        ("Total,5,6", "a total or summary"),
        (",Sum,6", "a total or summary"),
    ],
)
def test_a_row_that_is_no_data_is_found_deep_in_a_file(odd, what):
    rows = [f"{i / 8},{i % 7},{i % 3}" for i in range(N_ROWS)]
    text = "\n".join(["a,b,y", *rows[:1500], "", " ,\u00a0,", odd, *rows[1500:]])
    table = read_delimited(text, "t.csv", {})
    assert table.notices == [f"t.csv: left out line 1504 ({what})."]
    assert [",".join(cells) for cells in zip(*table.columns, strict=True)] == rows


def test_a_row_that_the_caller_knows_for_data_is_kept():
    content = b"kind,x\nTotal,3\n#1,\n,\n\n# a note\nTotal,3\n"
    table = read_table(content, "t.csv", {}, is_data=lambda names, cells: names == ["kind", "x"])
    assert list(table.columns[0]) == ["Total", "#1", "", "Total"]
    assert table.notices == ["t.csv: left out line 6 (a comment)."]
    assert list(Layout([(1, ["x"]), (2, [""]), (3, ["1"])], "t", "row", True).table().lines) == [3]


def test_cells_can_be_had_with_their_spaces():
    cells = [" Hull", "a ", "a", 'b, "c" ']
    text = io.StringIO()
    book = openpyxl.Workbook()
    for row in [["town", "y"], *([cell, 1] for cell in cells)]:
        csv.writer(text).writerow(row)
        book.active.append(row)
    saved = io.BytesIO()
    book.save(saved)
    for content in (text.getvalue().encode(), saved.getvalue()):
        table = read_table(content, "t", {})
        assert list(table.untidied(0)) == cells
        assert list(table.columns[0]) == [cell.strip() for cell in cells]


def test_a_long_file_needs_neither_pyarrow_nor_pandas():
    rows = (f"{i * 7},{i / 8 if i % 5 else ''},{'ab'[i % 2]},{i % 9}\n" for i in range(40_000))
    write("t.csv", "a,b,c,y\n" + "".join(rows))
    code = (
        "import gbexplain, sys\n"
        "gbexplain.run('t.csv', n=1); print('pyarrow' in sys.modules, 'pandas' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "False False\n"
