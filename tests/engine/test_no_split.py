"""AdaBoost's stump that gives every row one vote."""

import json
import math
import shutil
from pathlib import Path

import jsonschema
import pytest

from tests.shell import as_json, output, prose, refusal, write

BUMP = "bump.csv --algo adaboost"
RELEASED = Path(__file__).parents[1] / "formats/v1/0.2.0"


@pytest.fixture(autouse=True)
def bump():
    write("bump.csv", "x,y\n1,-1\n2,-1\n3,1\n4,-1\n5,-1\n")


def errors(line):
    return [iteration["error"] for iteration in as_json(f"run {line}")["iterations"]]


def marks(problem, answers):
    write("a.yaml", answers)
    (student,) = as_json(f"grade {problem} a.yaml")["students"]
    return [item["verdict"] for item in student["items"]]


@pytest.mark.parametrize("flags", ["-n 30", "--fractions"])
def test_one_vote_for_every_row_lets_stumps_fit_a_bump(flags):
    trace = as_json(f"run {BUMP} {flags}")
    jsonschema.validate(trace, json.loads(output("schema trace")))
    # All −1 misses row 3. It then weighs 1/2, and x < 2.5 misses two rows of 1/8. Next, x < 3.5
    # misses two of 1/12.
    assert errors(f"{BUMP} {flags}")[:3] == pytest.approx([1 / 5, 1 / 4, 1 / 6])
    assert trace["predictions"] == [-1, -1, 1, -1, -1]
    (root,) = trace["iterations"][0]["trees"][0]["nodes"]
    *splits, last = root["candidates"]
    assert [split["rank"] for split in splits] == [2, 2, 2, 2]
    assert (last["text"], last["feature"], last["rank"]) == ("no split", None, 1)
    assert (last["left"]["n"], last["left"]["weight"], last["right"]["n"]) == (5, -1, 0)


def test_it_loses_a_tie():
    write("t.csv", "x,y\n1,-1\n2,-1\n3,1\n4,-1\n")
    assert "x < 2.5 wins with weighted error 0.2500, tied with “no split”" in prose(
        "run t.csv --algo adaboost -n 1"
    )


@pytest.mark.parametrize("typed", ["none", "'no split'", "'x<-0.5'", "'x<99'"])
def test_it_can_be_forced(typed):
    (first,) = as_json(f"run ten-points -n 1 --force {typed}")["iterations"]
    (root,) = first["trees"][0]["nodes"]
    assert (root["stop"], root["forced"], root["weight"]) == ("forced", True, 1)
    assert (first["error"], first["alpha"]) == pytest.approx((0.4, math.log(1.5) / 2))


@pytest.mark.parametrize("line", ["house", "ten-points --stump gini", "ten-points --always-split"])
def test_no_other_run_has_it(line):
    assert "is a candidate only among AdaBoost's stumps" in refusal(f"run {line} --force none")


def test_split_and_derive_show_it():
    assert "It ranks 3 of 10, tied with x < 1.5" in prose("split ten-points --threshold none")
    assert as_json(f"split {BUMP}")["best"]["text"] == "no split"
    assert as_json(f"derive {BUMP} 'root.candidate[none].error'")["value"] == pytest.approx(0.2)


@pytest.mark.parametrize("typed", ["none", "no split", "x < 0.5", "x > 5.5"])
def test_it_can_be_answered(typed):
    assert marks(BUMP, f"root.split: {typed}\niteration1.error: 0.2") == ["correct", "correct"]


def test_later_answers_go_on_from_a_wrong_choice():
    assert marks("ten-points", "root.split: none\niteration1.error: 0.4") == ["wrong", "carried"]
    assert marks(BUMP, "root.split: x < 2.5\niteration1.error: 0.4") == ["wrong", "carried"]


def test_a_worksheet_and_practice_ask_for_it():
    output(f"worksheet {BUMP} -n 1 -o hw")
    asked = Path("hw/students/answers.yaml").read_text()
    assert "root.candidate[none].split_impurity" in asked
    write("me.yaml", "root.split: none\niteration1.error: 0.2")
    assert as_json("grade hw me.yaml")["students"][0]["score"] == 2
    assert "Right" in output(f"practice {BUMP} --ask root.split", b"none\n")


def test_a_trace_repeats_the_rule_that_it_was_written_under():
    old = f"'{RELEASED}/trace-adaboost-signs.json'"
    assert errors(old) == pytest.approx([0.4, 1 / 3])
    write("again.json", output(f"run {old} --json"))
    assert errors("again.json") == pytest.approx([0.4, 1 / 3])
    write("new.json", output(f"run {BUMP} -n 2 --json"))
    assert errors("new.json") == pytest.approx([0.2, 0.25])


def test_a_worksheet_of_0_2_0_keeps_its_marks_and_a_problem_file_is_corrected():
    shutil.copytree(RELEASED / "worksheet-adaboost", "hw")
    write(
        "hw/teacher/v1/problem.yaml",
        "data: {x: [1, 2, 3, 4, 5], y: [-1, -1, 1, -1, -1]}\n"
        "settings: {algo: adaboost, stump: error, vote: half, iterations: 1}\n"
        "ask: {iteration1.root.split: 1, iteration1.error: 1}\n",
    )
    write("v1.yaml", "root.split: x < 1.5\niteration1.error: 0.4")
    assert as_json("grade hw v1.yaml")["students"][0]["score"] == 2
    assert errors("hw/teacher/v1/problem.yaml") == pytest.approx([0.2])
