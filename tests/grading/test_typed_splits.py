"""A split is read where it has one meaning, and is otherwise left for a person."""

import pytest

from gbexplain.commands.start import start
from gbexplain.grading.typed_splits import read_split
from gbexplain.problem import InputError
from gbexplain.problem.splits import parse_split
from tests.shell import as_json, write

TABLE = """Size,Cut,x,Color,Garden,Price
800,10,1,Red,yes,1
900,20,2,Blue,no,2
1000,,3,Green,no,4
1100,1040,4,Red,yes,8.5
"""
READ = {
    "Size < 950": [
        "Size < 950 (lowest SSE)",
        "Size<950, gain = 2242.33",
        "Size < 950 (SSE 516.7)",
        "size < 950 because it has the highest gain",
        "Size < 950 m2",
        "Size < 950.",
        "(Size < 950)",
        "`Size < 950`",
        "Is Size < 950?",
        "The best split is Size < 950",
        "split on Size at 950",
        "Split: Size = 950",
        "Size: 950",
        "threshold 950 on Size",
        "Size is less than 950",
        "Size below $950",
        "950 > Size",
        "Size < (900+1000)/2",
        "Size < 950 (between 900 and 1000)",
        "Size between 900 and 1000",
    ],
    "Size <= 900": ["Size less than or equal to 900", "Size at most 900", "Size < = 900"],
    "Size >= 1000": ["Size is at least 1000", "1000 <= Size"],
    "Size < 1050": ["split at 1050", "threshold = 1050", "1050", "< 1050"],
    "x < 2.5": [
        "if x < 2.5 then +1 else -1",
        "x < 2,5 -> +1, otherwise -1",
        "x<2.5 ? 1 : -1",
        "split at x = 2.5",
        "x < 2.5 (error 3/10)",
    ],
    "Cut < 15": ["split on Cut at 15", "cut below 15", "15"],
    "Cut < 15, missing right": [
        "Cut < 15 (best), missing right",
        "Cut < 15 (missing values go right)",
        "Cut < 15, missing right (gain 3)",
    ],
    "Color = Red": ["Color = Red (best)", "Red", "Color: red", "if Color is Red then 3 else 4"],
    "Color != Red": ["Color is not Red"],
    "Color in {Red, Blue}": ["Color in {Red, Blue} (lowest SSE)"],
    "Garden = no": ["split on Garden", "if Garden = no then yes else no"],
}
FOR_A_PERSON = [
    "Size < 950 or 1050",
    "Size < 950 (or maybe 1050)",
    "Size < 950 (1050)",
    "Size < 950, 1050",
    "Size < 950 - 100",
    "Size < 1 thousand",
    "Size < 950 and x < 2",
    "Size < 950 then x < 2",
    "Size < 950, then Color",
    "Size < 950 is wrong",
    "not Size < 950",
    "900 < Size < 1000",
    "Size between 800 and 1100",
    "Size < 950 (between 1000 and 1100)",
    "split at 950",  # Size or Cut
    "split at 1100",  # that row could go either way
    "split on Size at 1000",
    "x = 3",
    "Size",
    "Color",
    "Color = Red or Blue",
    "Color = Red vs Blue",
    "Red and Blue",
    "Sise < 1050",
    "Cut < 15, missing left (missing right)",
    "Cut < 15 (missing with the larger side)",
    "yes",
    "<",
]


def test_splits_as_students_write_them():
    features = start(write("t.csv", TABLE), {"target": "Price"}).trace.data.features

    def meaning(text):
        try:
            return read_split(text, features)
        except InputError:
            return None

    wanted = {text: parse_split(x, features, "") for x, texts in READ.items() for text in texts}
    wanted |= dict.fromkeys(FOR_A_PERSON)
    assert {text: meaning(text) for text in wanted if meaning(text) != wanted[text]} == {}


@pytest.mark.parametrize(
    ("problem", "typed", "verdict", "status"),
    [
        ("house", "Size < 1050 (lowest SSE)", "correct", ""),
        ("house", "split at 1050", "correct", ""),
        ("house", "split at 950", "wrong", ""),
        ("house", "No split (nothing gains)", "wrong", ""),
        ("house", "Size < 1050 or 950", "wrong", "cannot read iteration1.root.split"),
        ("picnic --algo tree --multiway", "split on Sky (highest gain)", "wrong", ""),
        ("ten-points", "if x < 2.5 then +1 else -1", "correct", ""),
    ],
)
def test_their_marks(problem, typed, verdict, status):
    (paper,) = as_json(f"grade {problem} {write('a.yaml', f'root.split: {typed}')}")["students"]
    (item,) = [item for item in paper["items"] if item["given"]]
    assert (item["verdict"], paper["status"]) == (verdict, status)
