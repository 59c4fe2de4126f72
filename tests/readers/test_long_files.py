"""A long file takes a quicker way, which must give what the careful one gives, bit for bit."""

import random
import subprocess
import sys
from unittest import mock

import pytest

from gbexplain import InputError
from gbexplain.readers import delimited, long_file
from gbexplain.readers.column_roles import Roles
from tests.shell import write

N_ROWS = 2300  # past those that the careful reader takes in any case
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


def all_that_is_read(text, options):
    try:
        table = delimited.read_delimited(text, "t.csv", options)
    except InputError as error:
        return str(error)
    found = [table.names, list(table.lines), table.notices]
    roles = Roles(table, options, found) if "b" in table.names else Roles(table, {}, found)
    try:
        data, loss = roles.dataset()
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


def both_ways(text, options):
    """What each way reads, and whether the quick one saw it through."""
    careful, tables = all_that_is_read(text, options), []

    def read_plain(*arguments, read=long_file.read_plain):
        tables.append(read(*arguments))
        return tables[-1]

    with (
        mock.patch.object(delimited, "QUICK_FROM", 0),
        mock.patch.multiple(long_file, BLOCK=20_000, read_plain=read_plain),
    ):
        return careful, all_that_is_read(text, options), any(tables)


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 300), marks=pytest.mark.slow)], ids=str
)
def test_the_quick_way_agrees_or_hands_over(seeds):
    n_quick = 0
    for seed in seeds:
        careful, quick, was_quick = both_ways(*a_file(seed))
        assert quick == careful, seed
        n_quick += was_quick
    assert len(seeds) / 3 < n_quick < len(seeds)


@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_columns_take_the_quick_way(kind):
    r = random.Random(0)
    rows = (f"{KINDS[kind](r, i)},{r.random():.2f},{i % 7}\n" for i in range(N_ROWS))
    careful, quick, was_quick = both_ways("a,b,y\n" + "".join(rows), {})
    assert (quick, was_quick) == (careful, True)


def test_a_long_file_loads_pyarrow_and_not_pandas():
    rows = (f"{i * 7},{i / 8 if i % 5 else ''},{'ab'[i % 2]},{i % 9}\n" for i in range(40_000))
    write("t.csv", "a,b,c,y\n" + "".join(rows))
    code = (
        "import gbexplain, sys\n"
        "for name in ('house', 't.csv'):\n"
        "    gbexplain.run(name, n=1); print('pyarrow' in sys.modules, 'pandas' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "False False\nTrue False\n"
