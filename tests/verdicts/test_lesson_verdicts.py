"""A lesson's numbers are those of its "Try next" commands, and its verdicts are true."""

import re
from decimal import Decimal

import pytest

from gbexplain.narrate.lessons.topics import TOPICS
from tests.shell import as_json, output, prose
from tests.verdicts.brute_runs import Run

HOUSES = {"Size": [800, 900, 1000, 1100, 1200], "y": [120, 130, 150, 170, 200]}
CENT = Decimal("0.01")
CONSTANTS = {"0.69", "0.25"}  # ln 2 and the largest p(1 − p), which come from no run


def figures(text):
    """Each decimal, fraction or long whole number, with its sign."""
    return re.findall(r"−?(?:\d+\.\d+|\d+/\d+|\d{3,})", text.replace("/ ", "").replace(",", " "))


def last_digit(number):
    return Decimal(1).scaleb(number.as_tuple().exponent)


def is_among(figure, shown):
    """Either may be the other, rounded. The command must give it to two decimals at least."""
    if "/" in figure:
        return figure in shown
    own = Decimal(figure.replace("−", "-"))
    others = (Decimal(x.replace("−", "-")) for x in shown if "/" not in x)
    return any(2 * abs(own - x) <= max(last_digit(own), min(last_digit(x), CENT)) for x in others)


@pytest.mark.parametrize("topic", TOPICS)
def test_try_next_gives_the_lessons_numbers(topic):
    lesson, _, rest = prose(f"learn {topic}").partition("Try next: gbexplain ")
    commands = rest.partition(" Practise:")[0].split(", gbexplain ")
    pages = " ".join(map(output, commands))
    shown = {*figures(pages), *re.findall(r"−?\d+(?![\d.])", pages)}
    stated = set(figures(lesson)) - CONSTANTS
    assert stated
    assert [figure for figure in stated if not is_among(figure, shown)] == []


def test_the_lessons_on_splits_name_the_best():
    options = {"algo": "gb", "features": ["Size"], "depth": 1, "iterations": 1}
    root = Run(HOUSES, options | {"min_leaf": 1, "eta": 1}).trees[0][""]
    for cut in root.cuts:
        assert f"{cut.text} {float(cut.score):.2f} {root.rank(cut)}" in prose("learn splits")
    assert f"the best stump asks whether {root.best.text}." in prose("learn stumps")


@pytest.mark.parametrize("topic", ["overfitting", "early-stopping"])
def test_the_iteration_marked_best_has_the_lowest_held_out_loss(topic):
    held = [each["held_out_mean_loss"] for each in as_json("run noisy")["iterations"]]
    best = str(held.index(min(held)) + 1), f"{min(held):.2f}"
    assert re.findall(r"(\d+) [\d.]+ ([\d.]+) best", prose(f"learn {topic}")) == [best]
