"""Whatever a file holds, it gives a result or an InputError."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import gbexplain
from gbexplain.readers import files
from tests.shell import write

PIECES = [
    *',;\t\n\n"#:-[]{}&*! .0123456789',
    "NA",
    "Total",
    "1e999",
    "−",
    "x",
    "ID",
    "\0",
    "é",
    "%",
]
NOISE = st.one_of(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.text(max_size=8))


def damaged(original):
    """The text, with a few stretches replaced."""

    def apply(edits):
        text = original
        for start, length, noise in edits:
            text = text[:start] + noise + text[start + length :]
        return text

    edit = st.tuples(st.integers(0, len(original)), st.integers(0, 8), NOISE)
    return st.lists(edit, min_size=1, max_size=3).map(apply)


def example(name):
    return files.find_example(name).read_text(encoding="utf-8")


def assert_read_or_refused(name, content):
    with suppress(gbexplain.InputError):
        assert json.loads(gbexplain.run(write(name, content), n=1).to_json())["data"]["n_rows"] > 0


@settings(max_examples=300)
@given(st.one_of(st.text(), st.binary(), damaged(example("house.csv"))))
def test_csv(content):
    assert_read_or_refused("t.csv", content)


@settings(max_examples=300)
@given(st.one_of(st.text(), damaged(example("house.yaml")), damaged(example("picnic"))))
def test_yaml(content):
    assert_read_or_refused("t.yaml", content)


@settings(max_examples=200)
@given(
    damaged(
        gbexplain.run("house.yaml", holdout=0.2).to_json().partition('"base": [')[0] + '"x": 0}'
    )
)
def test_trace(content):
    assert_read_or_refused("t.json", content)


@settings(max_examples=200)
@given(st.one_of(st.text(), damaged(example("lesson-xgb.answers.yaml"))))
def test_answers_are_marked_or_reported(content):
    marks = json.loads(gbexplain.grade("house.yaml", write("a.yaml", content)).to_json())
    assert 0 <= marks["students"][0]["score"] <= 10
