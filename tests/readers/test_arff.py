import pytest

from tests.shell import as_json, refusal, write

HEADER = """\
% potted plants
@relation plants

@attribute light {low, mid, high}
@attribute water numeric
@attribute alive {yes, no}

@data
"""
PLANTS = HEADER + "low,2,no\nmid,5,yes\nhigh,4,yes\nlow,?,no\nmid,0,no\nhigh,6,yes\n"
COLUMNS = {
    "light": ["low", "mid", "high", "low", "mid", "high"],
    "water": [2, 5, 4, None, 0, 6],
    "alive": ["no", "yes", "yes", "no", "no", "yes"],
}
SAME = {
    "clean": PLANTS,
    "capitals": PLANTS.replace("@attribute", "@ATTRIBUTE").replace("numeric", "REAL"),
    "a range": PLANTS.replace("numeric", "integer [0, 6]"),
    "quotes": PLANTS.replace("low", "'low'").replace("mid", '"mid"').replace("water", "'water'"),
    "no space before the list": PLANTS.replace(" {", "{"),
    "tabs": PLANTS.replace(",", "\t"),
    "spaces": PLANTS.replace(",", " , "),
    "comments": PLANTS.replace("5,yes", "5,yes % it's well\n% data: more") + "%\n%\n",
    "Windows": PLANTS.replace("\n", "\r\n").encode("utf-8-sig"),
    "sparse": HEADER + "{1 2, 2 no}\n{0 mid,1 5}\n{0 high, 1 4}\n{1 ?, 2 no}\n{0 mid, 2 no}\n"
    "high,6,yes\n",
}


@pytest.mark.parametrize("name", SAME)
def test_plants(name):
    assert as_json(f"run {write('t.arff', SAME[name])}")["data"]["columns"] == COLUMNS


def test_on_standard_input_and_in_a_problem_file():
    write("p.yaml", f"data: {write('t.arff', PLANTS)}")
    assert as_json("run -", PLANTS.encode())["data"]["columns"] == COLUMNS
    assert as_json("run p.yaml")["data"]["columns"] == COLUMNS


def test_declared_categories_are_categories():
    text = (
        "@relation r\n@attribute 'the kind' {NA, 'it\\'s, 5%'}\n@attribute size real\n"
        "@attribute grade {1,2,3}\n@data\nNA,1.200,1\n'it\\'s, 5%',800,2\n?,3,3\n"
    )
    trace = as_json(f"run {write('t.arff', text)} --test t.arff")
    assert trace["settings"]["loss"] == "softmax"
    assert trace["data"]["columns"] == {
        "the kind": ["NA", "it's, 5%", None],
        "size": [1.2, 800, 3],
        "grade": ["1", "2", "3"],
    }
    assert as_json("run t.arff --missing NA")["data"]["columns"]["the kind"][0] is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("mid,5", "dim,5", "line 10, column light: 'dim' is not 'low', 'mid' or 'high'"),
        ("mid,5", "mid,five", "line 10, column water: 'five' is not a number"),
        ("mid,5", "mid,", "line 10: 2 values, but the header declares 3"),
        ("mid,5", "'mid,5", "line 10: a quote is not closed"),
        ("5,yes", "5,yes,{3}", "line 10: a row's weight"),
        ("mid,5,yes", "{3 yes}", "line 10: a sparse row"),
        ("mid,5,yes", "{1 5, 1 6}", "line 10: a sparse row"),
        ("numeric", "relational", "line 5: the type of water"),
        ("@data", "", "line 9: an ARFF header"),
        (PLANTS, HEADER, "no rows"),
        (PLANTS, "", "no @data line"),
    ],
)
def test_a_message_names_the_cause(old, new, cause):
    assert cause in refusal(f"run {write('t.arff', PLANTS.replace(old, new))}")
