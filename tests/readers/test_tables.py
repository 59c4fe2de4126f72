"""CSV files as people save them: the same table as a clean file, or a message naming the cause."""

import pytest

from tests.shell import as_json, attempt, prose, refusal, write

HOUSE = "ID,Size,Beds,Price\n1,800,2,120\n2,900,2,130\n3,1000,3,150\n4,1100,3,170\n5,1200,4,200\n"
COLUMNS = {
    "Size": [800, 900, 1000, 1100, 1200],
    "Beds": [2, 2, 3, 3, 4],
    "Price": [120, 130, 150, 170, 200],
}
HEADER, _, BODY = HOUSE.partition("\n")

VARIANTS = {
    "semicolons": HOUSE.replace(",", ";"),
    "tabs": HOUSE.replace(",", "\t"),
    "sep line": "sep=;\n" + HOUSE.replace(",", ";"),
    "byte-order mark": HOUSE.encode("utf-8-sig"),
    "UTF-16": HOUSE.replace(",", "\t").encode("utf-16"),
    "CRLF": HOUSE.replace("\n", "\r\n"),
    "CR": HOUSE.replace("\n", "\r"),
    "no last line end": HOUSE.rstrip(),
    "spaces": HOUSE.replace(",", " , "),
    "quotes": "".join(f'"{line}"\n'.replace(",", '","') for line in HOUSE.splitlines()),
    "title": "House prices\n\n" + HOUSE,
    "padded title": "House prices,,,\n,,,\n" + HOUSE,
    "comments": "# From a lesson, with thanks\n" + HOUSE + "# the end\n",
    "empty rows": HOUSE.replace("\n3,", "\n\n,,,\n3,"),
    "empty first column": "".join(f",{line}\n" for line in HOUSE.splitlines()),
    "trailing separator": HOUSE.replace("\n", ",\n"),
    "thousands": HOUSE.replace(",1000,", ',"1,000",').replace(",1200,", ',"1,200",'),
    "thin-space thousands": HOUSE.replace(",1100,", ",1\u202f100,"),
    "full-width digits": HOUSE.replace("800", "８００"),
    "currency": HOUSE.replace(",120\n", ",$120\n").replace(",200\n", ",$200.00\n"),
    "pandas index": HOUSE.replace("ID", ""),
    "R row names": HOUSE.replace("ID,", ""),
    "totals": HOUSE + "Total,5000,14,770\n",
    "unlabelled totals": HOUSE + ",5000,14,770\n",
    "units": f"{HEADER}\n,sq ft,rooms,k$\n{BODY}",
    "repeated header": HOUSE.replace("\n4,", f"\n{HEADER}\n4,"),
    "note below": HOUSE + "Source: a lesson,,,\n",
    "row with no target": HOUSE + "6,1300,4,\n",
}


def columns(content, flags=""):
    return as_json(f"run {write('t.csv', content)} {flags}")["data"]["columns"]


def notes(content, flags=""):
    return attempt(f"run {write('t.csv', content)} {flags}").err


@pytest.mark.parametrize("name", VARIANTS)
def test_the_same_as_a_clean_file(name):
    assert columns(VARIANTS[name]) == COLUMNS


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("title", "line 1 (above the table)"),
        ("totals", "line 7 (a total or summary)"),
        ("unlabelled totals", "the totals of the rows above (line 7)"),
        ("units", "line 2 (units"),
        ("repeated header", "line 5 (the header again)"),
        ("row with no target", "1 row with no Price (line 7)"),
    ],
)
def test_what_is_left_out_is_named(name, notice):
    assert notice in notes(VARIANTS[name])


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        ("x;y\n1,5;−2,25\n1.000,5;3\n", "", {"x": [1.5, 1000.5], "y": [-2.25, 3]}),
        ("x;y\n1,200;3\n2;4\n", "--decimal comma", {"x": [1.2, 2], "y": [3, 4]}),
        ("x;y\n1,200;3\n2;4\n", "--decimal point", {"x": [1200, 2], "y": [3, 4]}),
        ("Größe,€\n1,3\n2,4\n".encode("cp1252"), "", {"Größe": [1, 2], "€": [3, 4]}),
        ("ж,y\n1,3\n2,4\n".encode("koi8-r"), "--encoding koi8-r", {"ж": [1, 2], "y": [3, 4]}),
        ("5.1,3.5,a\n4.9,3.0,b\n", "", {"x1": [5.1, 4.9], "x2": [3.5, 3], "x3": ["a", "b"]}),
        ("x:y\n1:3\n2:4\n", "--delimiter :", {"x": [1, 2], "y": [3, 4]}),
        ('x,y\n"a, b",3\nNone,4\n', "", {"x": ["a, b", "None"], "y": [3, 4]}),
        ("x,y\nTRUE,3\nTrue,4\nfalse,5\n", "", {"x": ["TRUE", "TRUE", "false"], "y": [3, 4, 5]}),
        ("x,y\n-999,3\n2,4\n", "--missing -999", {"x": [None, 2], "y": [3, 4]}),
        ("x,y\n010,3\n2,4\n", "--categorical X", {"x": ["010", "2"], "y": [3, 4]}),
        ("x,y\n2,1\n4,-5\n6,6\n?,2\n", "", {"x": [2, 4, 6, None], "y": [1, -5, 6, 2]}),
        ("c,x,y\na,2,1\nb,4,2\na,6,3\nb,,6\n", "--ignore x", {"c": [*"abab"], "y": [1, 2, 3, 6]}),
    ],
)
def test_cells(content, flags, expected):
    assert columns(content, flags) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["€", "°C", "£", "é", "Ñandú", "µg/m³", "a–b", "Æ Ø Å"])
def test_a_tiny_file_with_one_unusual_character(word, encoding):
    assert columns(f"x;y\n{word};1,5\nb;3\n".encode(encoding))["x"] == [word, "b"]


@pytest.mark.parametrize("word", ["", "NA", "N/A", "NaN", "null", "?"])
def test_missing(word):
    assert columns(HOUSE.replace(",900,", f",{word},"))["Size"] == [800, None, 1000, 1100, 1200]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HOUSE.replace("1000", "1O00"), "t.csv, line 4, column Size: '1O00' is not a number"),
        (HOUSE.replace("800", "8OO"), "line 2, column Size: '8OO'"),
        (HOUSE.replace("170", "#DIV/0!"), "line 5, column Price: '#DIV/0!'"),
        (HOUSE.replace("900,2", "900"), "line 3: 3 cells, but the header has 4"),
        (HOUSE.replace("1000", "1,000"), "line 4: 5 cells"),
        (HOUSE.replace("Beds", "Size"), "2 columns are named 'Size'"),
        (HOUSE.replace("900", '"900'), "line 3: a quote is not closed"),
        ("x;y\n1,200;3\n2;4\n", "--decimal"),
        ("x;y\n1,5;3\n2.5;4\n", "decimal comma"),
        ("x,y\n1,2024-01-05\n2,2024-01-06\n", "holds dates"),
        ("a,1,2\n1,2,3\n4,5,6\n", "--header or --no-header"),
        ("Shop,2023,2024\nA,10,12\nB,20,21\n", "--header or --no-header"),
        ("Shop,1,2,3\nA,10,12,9\nB,20,21,8\n", "--header or --no-header"),
        (HEADER, "no rows"),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x81\x8d", "--encoding"),
    ],
)
def test_a_message_names_the_cause(content, cause):
    assert cause in refusal(f"run {write('t.csv', content)}")


PASSENGERS = "PassengerId,Lived,Name,Ticket,Day,Age\n" + "".join(
    f"{i + 1},{i % 2},Guest {i},{'PC ' * (i % 4 == 0)}{900 + i // 2 * 7 + i % 3},"
    f"2024-01-{i + 1:02},{i * i}\n"
    for i in range(28)
)


def test_identifiers_and_useless_text_are_left_out_until_asked_for():
    assert list(columns(PASSENGERS, "--target lived")) == ["Age", "Lived"]
    for name in ("PassengerId (an identifier)", "Name (an identifier)", "Ticket (", "Day (dates)"):
        assert name in notes(PASSENGERS, "--target lived")
    asked = columns(PASSENGERS, "--target lived --features PassengerId,Ticket")
    assert (asked["PassengerId"][:2], asked["Ticket"][:2]) == ([1, 2], ["PC 900", "901"])


def test_amounts_with_letters_get_a_notice():
    assert "Price is read as text" in notes("Size,Price\n800,120k\n900,130k\n950,1.2M\n")
    assert notes("Class,Price\n1st,12\n2nd,9\n1st,14\n") == ""


def test_counting_up_is_no_proof_of_an_identifier():
    table = HOUSE.replace("ID", "Floor")
    assert columns(table)["Floor"] == [1, 2, 3, 4, 5]
    assert "Floor counts the rows" in notes(table)


def test_the_page_opens_with_how_each_column_was_read():
    page = prose(f"run {write('t.csv', PASSENGERS)} --target Lived")
    for row in ("PassengerId row label", "Age feature numbers", "Day left out dates"):
        assert row in page


@pytest.mark.parametrize(
    ("target", "flags", "loss", "classes"),
    [
        ("0 1 1", "", "logistic", ["0", "1"]),
        ("Yes No No", "", "logistic", ["No", "Yes"]),
        ("true FALSE true", "", "logistic", ["FALSE", "true"]),
        ("cat dog cat", "--positive CAT", "logistic", ["dog", "cat"]),
        ("cat dog eel", "", "softmax", ["cat", "dog", "eel"]),
        ("cat dog eel", "--positive dog", "logistic", ["not dog", "dog"]),
        ("2 4 4", "", "squared", None),
        ("-1 1 1", "--loss logistic", "logistic", ["-1", "1"]),
        ("0 1 1", "--loss squared", "squared", None),
    ],
)
def test_the_loss_follows_the_target(target, flags, loss, classes):
    table = "x,y\n" + "".join(f"{i},{y}\n" for i, y in enumerate(target.split()))
    trace = as_json(f"run {write('t.csv', table)} {flags}")
    assert (trace["settings"]["loss"], trace["data"]["classes"]) == (loss, classes)
    assert ("--loss logistic" in notes(table, flags)) == (target == "2 4 4")


@pytest.mark.parametrize(
    ("last", "value"), [("7.25,1", 7.25), (",1", None), ("−7.5,1", -7.5), ("\n7,1", 7)]
)
def test_a_long_file_is_read_like_a_short_one(last, value):
    table = "A title\nx,y\n" + "".join(f"{i % 97}.5,{i % 89}\n" for i in range(80_000))
    read = columns(table + last, "-n 1 --max-rows 1")["x"]
    assert read == [i % 97 + 0.5 for i in range(80_000)] + [value]


@pytest.mark.parametrize("cell", ["1O", "inf"])
def test_a_stray_cell_at_the_end_of_a_long_file(cell):
    table = "x,y\n" + "12.5,13\n14.5,15\n" * 40_000 + f"{cell},3\n"
    assert "line 80002, column x" in refusal(f"run {write('t.csv', table)}")


def test_standard_input():
    for content in (HOUSE, f"data: {COLUMNS}"):
        assert as_json("run -", content.encode())["data"]["columns"] == COLUMNS


def test_a_file_on_disk_wins_over_the_example():
    assert "bundled example" in prose("run house.csv")
    write("house.csv", "x,y\n1,3\n2,5\n")
    assert "bundled example" not in prose("run house.csv")
    assert as_json("run house.csv")["base"] == [4]


@pytest.mark.parametrize("flags", ["", "--algo adaboost"])
@pytest.mark.parametrize(
    "pair",
    [
        "+/-",
        "+/−",
        "+/–",
        "+ve/-ve",
        "+VE/-VE",
        "(+)/(-)",
        "POS/neg",
        "positive/Negative",
        "Positive/negative",
        "Plus/minus",
        "HIV+/HIV-",
        "Rh+/Rh−",
        "+/o",
        "Yes/no",
        "b/a",
        "B/A+",
    ],
)
def test_the_positive_class(pair, flags):
    positive, negative = pair.split("/")
    table = f"x,y\n2,{positive}\n5,{positive}\n7,{negative}\n"
    trace = as_json(f"run {write('t.csv', table)} {flags}")
    assert trace["data"]["classes"] == [negative, positive]


def test_the_only_feature_may_count_the_rows():
    assert notes("x,y\n1,3\n2,3\n3,9\n4,3\n5,4\n") == ""
    assert notes("ID,x,y\n7,1,3\n8,2,3\n9,3,9\n10,4,3\n11,5,4\n") == ""


FARMS = "{}\nday,rain,crop\n1,4,good\n2,0,poor\n3,5,good\n\n{}\nday,rain,crop\n1,1,poor\n2,6,good\n"


@pytest.mark.parametrize(
    ("first", "second", "notice"),
    [
        ("North farm", "South farm", "line 7 (a title)"),
        ("North farm,,", "South farm,,", "line 7 (a title)"),
        ("", "South farm", "line 7 (a title)"),
        ("2023", "2024", "line 7 (a title)"),
        ("North farm", "Source: a diary\nSouth farm", "lines 7 and 8 (a title)"),
        ("North farm", "4,2,\nSouth farm", "1 row with no crop (line 7)"),
    ],
)
def test_a_table_in_parts_with_titles(first, second, notice):
    table = FARMS.format(first, second)
    assert columns(table)["rain"] == [4, 0, 5, 1, 6]
    assert notice in notes(table)


def test_parts_with_their_columns_in_another_order_are_refused():
    table = "sky,wind,go\nsun,low,yes\nrain,high,no\nwind,sky,go\nlow,sun,yes\n"
    assert "line 4: the header comes again" in refusal(f"run {write('t.csv', table)}")


@pytest.mark.parametrize("twin", ["GOOD", "good.", "ｇｏｏｄ"])
def test_values_that_look_alike_get_a_notice(twin):
    assert "are taken as different values" in notes(f"x,y\n1,good\n2,{twin}\n3,poor\n")
