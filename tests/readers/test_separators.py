"""A file in which commas and another mark each split every line alike."""

import pytest

from tests.shell import as_json, refusal, write


def columns(content, flags=""):
    return as_json(f"run {write('t.csv', content)} {flags}")["data"]["columns"]


@pytest.mark.parametrize("mark", ";|")
def test_a_mark_inside_the_cells_of_a_comma_file(mark):
    content = "kind;size,y\na;s,1\nb;m,2.5\na;s,4\n".replace(";", mark)
    assert columns(content) == {
        f"kind{mark}size": [f"a{mark}s", f"b{mark}m", f"a{mark}s"],
        "y": [1, 2.5, 4],
    }


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("x;Price, EUR\n1;1,5\n2;2,5\n", "Price, EUR"),
        ("x;Price (net,EUR)\n1;1,5\n2;2,5\n", "Price (net,EUR)"),
        ("Last, first;y\nDoe, J;1.5\nRoe, K;2.5\n", "y"),
        ("1;1,5\n2;2,5\n", "x2"),
        ("Sales, 2020\nx;y\n1;1,5\n2;2,5\n", "y"),
    ],
)
def test_a_comma_inside_the_cells_of_a_semicolon_file(content, name):
    assert columns(content)[name] == [1.5, 2.5]


@pytest.mark.parametrize("content", ["a;b,y\n1;2,3\n4;5,6\n", "a;b, y\n1;2, 3\n4;5, 6\n"])
def test_a_file_that_reads_both_ways_is_refused(content):
    assert "by ',' or by ';'" in refusal(f"run {write('t.csv', content)}")
    assert columns(content, "--delimiter ,") == {"a;b": ["1;2", "4;5"], "y": [3, 6]}
    assert columns(f"sep=,\n{content}")["y"] == [3, 6]


@pytest.mark.parametrize(
    "content", ["dose|unit,cured\n5|mg,yes\n9|mg,no\n", "Town;Street, no\nA;Elm, 1\nB;Oak, 2\n"]
)
def test_numbers_alone_do_not_settle_it(content):
    assert "--delimiter" in refusal(f"run {write('t.csv', content)}")
