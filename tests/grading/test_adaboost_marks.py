"""Marking AdaBoost."""

import math

import pytest

import gbexplain
from tests import adaboost_students, students
from tests.shell import as_json, attempt, prose, write

COURSE = adaboost_students.exercise, adaboost_students.Student


def verdicts(answers, data="ten-points", **options):
    items = gbexplain.grade(data, answers, **options).students[0].items
    return {item.key: (item.verdict, item.slip and item.slip.code) for item in items}


def test_honest_papers_lose_nothing():
    assert [
        seed for seed, x in students.honest_papers(range(25), *COURSE) if students.charged(x)
    ] == []


def test_each_slip_is_named_and_charged_once():
    papers = list(students.slipped_papers(range(12), *COURSE))
    assert {slip for _, slip, _ in papers} == set(adaboost_students.Student.slips)
    assert [x[:2] for x in papers if not students.is_named_and_charged_once(*x[1:])] == []


@pytest.mark.parametrize(
    ("key", "value", "slip"),
    [
        ("iteration1.weights.7", 0.1 * math.sqrt(7 / 3), "not-normalised"),
        ("iteration1.weights.7", 3 / 58, "update-sign"),
        ("iteration2.error", 0.3, "unweighted-error"),
        ("iteration1.alpha", math.log10(7 / 3) / 2, "log-base-ten"),
        ("iteration1.alpha", math.log(7 / 3), "other-alpha"),
        ("iteration1.Z", 1.4, "other-alpha"),
    ],
)
def test_a_slips_value(key, value, slip):
    verdict = "convention" if slip == "other-alpha" else "wrong"
    assert verdicts({key: f"{value:.4f}"}) == {key: (verdict, slip)}
    matches = as_json(f"why ten-points --key {key} --got {value:.4f}")["matches"]
    # 0.3 is the first round's error as well.
    assert next(match["slip"] for match in matches if match["slip"] != "another-place") == slip


def test_the_figure_that_some_copies_print_earns_the_mark():
    assert verdicts({"iteration3.alpha": "0.7514"}) == {"iteration3.alpha": ("correct", None)}


def test_the_tied_stump_is_followed():
    answers = {
        "iteration1.root.split": "x<8.5",
        "iteration1.weights.4": "1/6",
        "iteration2.root.split": "x<2.5",
    }
    found = [verdict for verdict, _ in verdicts(answers).values()]
    assert found[0] == "tied"
    assert "wrong" not in found


def test_a_vote_may_be_given_as_its_class():
    write(
        "p.yaml",
        "data: {x: [1, 5, 6, 9], y: [no, yes, no, yes]}\nsettings: {algo: adaboost}\nnew_rows: "
        "{far: {x: 20}}",
    )
    for answer, verdict in (("yes", "correct"), ("+1", "correct"), ("no", "wrong")):
        assert verdicts({"predict.far": answer}, "p.yaml")["predict.far"][0] == verdict


def test_practice():
    scaled = "0.0655 " * 6 + "0.1528 " * 3 + "0.0655"
    weights = "1/14 " * 6 + "1/6 " * 3 + "1/14"
    votes = "0.4236 " * 3 + "-0.4236 " * 7
    typed = ["0.4", "x < 2.5", "+1", "-1", "0.3", "?", "?", "0.184", "0.4236"]
    typed += [scaled, "0.9165", weights, votes]
    page = " ".join(attempt("practice ten-points", "\n".join(typed).encode()).out.split())
    assert "α = ½ × ln((1 − ε) / ε)" in page
    assert "(log-base-ten)" in page
    assert "Score: 9 of 10 right at the first try." in page


def test_the_lesson_on_splits_does_not_deny_gini():
    assert "as AdaBoost's do" in prose("learn splits")
