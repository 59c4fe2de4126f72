"""A slip is named only for a number that it gives, and its line shows that it does."""

import random
import re
from itertools import chain
from pathlib import Path

import pytest

import gbexplain
from gbexplain.commands.practice import tutor_for
from gbexplain.commands.start import start
from gbexplain.document import Quiz
from gbexplain.narrate.marking.practice_page import practice_page
from tests import calculator, students
from tests.benchmarks.marking import COURSES
from tests.grading.test_slips import CASES
from tests.shell import as_json, attempt, prose, write

HOURS = f"'{Path(__file__).parent}/cases/hours.csv' --depth 2 --eta 0.5"


def graded(problem, answers):
    return as_json(f"grade {problem} {write('a.yaml', answers)}")["students"][0]


def both_ways(feedback):
    """The slipped lines and the right ones."""
    found = re.search(r"That gives (.*)\. (?:It should be|Here it is) (.*)\.$", feedback)
    return [lines.split("; ") for lines in found.groups()]


def result_of(line):
    return float(line.rpartition(" ")[2].replace("−", "-"))


def assert_true(lines):
    false, _, approximate = calculator.check(lines)
    assert (false, approximate) == ([], [])


@pytest.mark.parametrize(
    ("given", "slip"), [("3.0431", "forgot-lambda"), ("3.1234", None), ("3.0531", None)]
)
def test_four_decimals_are_held_to_four(given, slip):
    key = "iteration3.root.gain"
    (item,) = graded(HOURS, f"{key}: {given}")["items"]
    assert (item["verdict"], item["slip"]) == ("wrong", slip)
    matches = as_json(f"why {HOURS} --key {key} --got {given}")["matches"]
    assert [match["slip"] for match in matches[:1]] == ([slip] if slip else [])


def test_a_tolerance_does_not_widen_a_slip():
    write("p.yaml", "data: {x: [1, 2, 3], y: [0, 2, 10]}\ntolerance: {rel: 0.05}")
    # The residual of the last row is 6, so its leaf has 6 / 2, or 6 / 1 without λ.
    slips = [graded("p.yaml", f"R.weight: {x}")["items"][0]["slip"] for x in ("6.00", "6.21")]
    assert slips == ["forgot-lambda", None]


def test_more_decimals_after_an_answer_that_was_rounded_to_two():
    # p = 4/7 and h = 12/49. L has G = 4/7, so w = −(4/7) / (12/49 + 20) = −0.0282.
    write("t.csv", "x,y\n1,0\n2,1\n3,1\n4,0\n5,1\n6,0\n7,1\n")
    problem = "t.csv --lambda 20 --eta 0.3 --force 'x<1.5'"
    items = graded(problem, "L.weight: -0.03\nL.output: -0.009")["items"]
    assert [item["verdict"] for item in items] == ["correct", "correct"]


@pytest.mark.parametrize(("problem", "key", "given", "slip"), [c for c in CASES if "<" not in c[2]])
def test_the_slipped_line_ends_in_the_students_number(problem, key, given, slip):
    (item,) = graded(problem, f"{key}: {given}")["items"]
    slipped, right = both_ways(item["feedback"])
    assert_true([*slipped, *right])
    digit = 10.0 ** -max(2, len(given.partition(".")[2]))
    assert result_of(slipped[-1]) == pytest.approx(float(given), abs=1.01 * digit)
    assert result_of(right[-1]) == pytest.approx(item["expected"], abs=0.0051)


def test_the_step_in_which_it_was_made_comes_first():
    lines = (
        "That gives w_L = −62 / 3 = −20.67 F₁ = 154 + (−20.67) = 133.33 "
        "It should be w_L = −62 / (3 + 1) = −15.50 F₁ = 154 + (−15.50) = 138.50"
    )
    assert lines in prose("why house --got 133.33 --key predictions.1")
    assert lines in prose(f"grade house {write('a.yaml', 'predictions.1: 133.33')}")
    assert "That gives" not in prose("grade house a.yaml --hide-answers")


def test_the_tutor_leaves_the_right_line_to_be_finished():
    said = " ".join(attempt("practice house --ask L.weight", b"-20.67").out.split())
    assert "That gives −62 / 3 = −20.67 It should be −62 / (3 + 1) >" in said


@pytest.mark.parametrize(
    "problem",
    [
        "dosage-class",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("house", "picnic", "ten-points")),
    ],
)
def test_every_slip_that_a_page_holds_has_true_lines(problem):
    *_, quiz = practice_page(tutor_for(start(problem, {}), False, 1, (), True)).blocks
    assert isinstance(quiz, Quiz)
    checked = 0
    for verdicts in chain(*(question.verdicts["cells"] for question in quiz.questions)):
        for slip in chain(*verdicts.get("slips", []), verdicts.get("pairs", [])):
            _, *lines = slip["reply"].splitlines()
            if lines:  # there are none for a slip that divides by zero
                assert_true(lines)
                label = next(i for i, line in enumerate(lines) if i and line.endswith(":"))
                assert result_of(lines[label - 1]) == pytest.approx(slip["value"], abs=0.0051), (
                    lines
                )
                checked += 1
    assert checked > 30


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("course", ["Regression", "Classifiers", "AdaBoost"])
def test_the_lines_of_simulated_students(course, seed):
    exercise, Student = COURSES[course]
    columns, settings = exercise(seed)
    checked = 0
    for _, answers in students.with_each_slip((columns, settings), Student):
        marks = gbexplain.grade(columns, answers, **settings)
        for item in students.items_as_json(marks):
            if "That gives" in item["feedback"]:
                slipped, right = both_ways(item["feedback"])
                assert_true([*slipped, *right])
                given = float(item["given"])
                assert result_of(slipped[-1]) == pytest.approx(given, rel=6e-4, abs=0.021)
                checked += 1
    assert checked


@pytest.mark.slow
@pytest.mark.parametrize("course", ["Classifiers", "AdaBoost"])
def test_a_number_that_is_a_little_off_is_seldom_given_a_slip_or_the_mark(course):
    exercise, Student = COURSES[course]
    said = []
    for seed in range(40):
        asking = students.Asking(*exercise(seed))
        near = students.near_misses(exercise(seed), Student, random.Random(seed), 25)
        said += [asking.grade(key, number) for key, number in near]
    assert sum(bool(slips) for _, slips in said) <= 0.02 * len(said)
    assert sum(is_right for is_right, _ in said) <= 0.01 * len(said)
