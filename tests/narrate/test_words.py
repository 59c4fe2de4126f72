"""A word of the trade is explained in the paragraph where a newcomer first meets it."""

import re

import pytest

from tests.shell import output

# Each term, and words that only its explanation has.
TERMS = {
    "loss": "L is an error's cost|mean exponential loss",
    "SSE": "sum of squared errors",
    "MSE": "mean squared error",
    "stump": "stump, with one split",
    "root": "top, or root|root is the top",
    "leaf": "an end, or leaf|not split is a leaf",
    "node": "node is a place in a tree",
    "learning rate": "η scales",
    "residual": "Residual r =|residual is what",
    "gradient": "Gradient g =|slope of its loss",
    "hessian": "Hessian h =|curvature of its loss",
    "candidate": "is a candidate",
    "threshold": "threshold halfway between|is its threshold",
    "similarity": "is high when",
    "(?<!no split )gain": "gain is how",
    "parent": "same rows undivided",
    "prun(e|ed|ing)": "To prune a split is",
    "say": "say is how much its vote counts",
    "Gini": "how far from pure|how mixed",
    "entropy": "how mixed",
    "impurity": "how far from pure|how mixed",
}
PAGES = [
    "house.csv",
    "house.csv --algo gb",
    "house.csv --depth 2 --gamma 300",
    "house.csv --algo gb --depth 2",
    "ten-points",
    "ten-points --stump gini --depth 2",
]


def paragraphs(page):
    """Without the headings, which may name what the paragraph under them explains."""
    blocks = [" ".join(block.split()) for block in page.split("\n\n")]
    return [block for block in blocks if not re.match(r"Step \d|.*[═─]{80}$|.*═$", block)]


def unexplained(blocks, terms):
    found = {}
    for term in terms:
        first = next((x for x in blocks if re.search(rf"\b{term}s?\b", x, re.IGNORECASE)), None)
        if first and not re.search(TERMS[term], first):
            found[term] = first
    return found


@pytest.mark.parametrize("problem", PAGES)
def test_a_worked_example(problem):
    assert unexplained(paragraphs(output(f"run {problem}")), TERMS) == {}


@pytest.mark.parametrize("problem", [*PAGES[:3], "ten-points", "house --all"])
def test_practice(problem):
    """The opening and a table of candidates use a few words that only the worked example has."""
    terms = TERMS.keys() - {"loss", "learning rate", "candidate"}
    said = output(f"practice {problem}", b"skip\n" * 30).partition("Score:")[0]
    assert unexplained(paragraphs(said), terms) == {}


def test_the_check_finds_a_word_that_comes_too_early():
    blocks = ["Nothing is pruned.", "To prune a split is to take it out."]
    assert list(unexplained(blocks, TERMS)) == ["prun(e|ed|ing)"]


@pytest.mark.parametrize(("flags", "lines"), [("", 291), ("--algo gb", 306)])
def test_the_house_page_stays_short(flags, lines):
    assert len(output(f"run house.csv {flags}").splitlines()) <= lines


@pytest.mark.parametrize(
    ("typed", "meaning"),
    [
        ("root", "top of a tree"),
        ("nodes", "place in a tree"),
        ("ID3", "information gain"),
        ("loss", "what a row's error costs"),
        ("amount of say", "how much a tree's vote counts"),
        ("'Amount of Say'", "how much a tree's vote counts"),
        ("“amount of say”", "how much a tree's vote counts"),
    ],
)
def test_learn_answers_to_the_word(typed, meaning):
    assert meaning in paragraphs(output(f"learn {typed}"))[0]
