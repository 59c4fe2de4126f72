"""Several problems on one sheet, questions in the teacher's words, and variants that differ."""

import html
import json
import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
import yaml

import gbexplain
from gbexplain.grading.marking import Exam
from tests.homework import HOMEWORK, right_answers
from tests.shell import as_json, attempt, output, prose, refusal, write

# The base is 154. At Size < 950, L has G = 58 and H = 2, so its weight is −58 / 3.
TWO = """\
title: Homework 3
description: Due on Friday. Show two decimals.
problems:
  q1: stumps.yaml
  q2:
    data: house.csv
    settings: {eta: 0.5, iterations: 1}
    ask:
      root.split: 2
      L.weight: {points: 1, text: "What does the left leaf add before shrinking?"}
      discuss: {points: 3, text: "Why does a larger λ shrink it?", by_hand: true}
"""
# The best stump, x < 2.5, is wrong on rows 6 and 7 of the 8.
STUMPS = """\
description: A bank screens loans.
data: {x: [1, 2, 3, 4, 5, 6, 7, 8], y: [1, 1, -1, -1, -1, 1, 1, -1]}
settings: {algo: adaboost, iterations: 1}
ask: {error: 2}
"""
ANSWERS = "q1.error: 0.25\nq2.root.split: Size < 950\nq2.L.weight: -19.33\n"


@pytest.fixture
def two():
    write("set/stumps.yaml", STUMPS)
    write("set/house.csv", "Size,Price\n800,120\n900,130\n1000,160\n1200,170\n1500,190\n")
    return write("set/two.yaml", TWO)


def text(path):
    return Path(path).read_text(encoding="utf-8")


def test_one_paper_has_one_total(two):
    write("ann.yaml", ANSWERS.replace("-19.33", "-29") + "q2.discuss: It divides.")
    (ann,) = as_json(f"grade {two} ann.yaml")["students"]
    assert (ann["score"], ann["max_score"], ann["status"]) == (4, 8, "waits for q2.discuss")
    assert [(x["name"], x["score"], x["max_score"]) for x in ann["problems"]] == [
        ("q1", 2, 2),
        ("q2", 2, 6),
    ]
    wrong = ann["items"][-1]
    assert (wrong["key"], wrong["slip"]) == ("q2.iteration1.L.weight", "forgot-lambda")
    assert (ann["by_hand"][0]["given"], ann["by_hand"][0]["points"]) == ("It divides.", None)


def test_the_teachers_words_reach_the_sheet_the_answer_file_and_the_feedback(two):
    output(f"worksheet {two} -o hw --format text")
    write("ann.yaml", ANSWERS)
    pages = (
        text("hw/students/sheet.txt"),
        text("hw/students/answers.yaml"),
        prose("grade hw ann.yaml"),
    )
    for page in pages:
        for words in (
            "Homework 3",
            "Due on Friday.",
            "A bank screens",
            "left leaf add",
            "larger λ",
        ):
            assert words in " ".join(page.split())
    assert list(yaml.safe_load(pages[1])) == [
        "student",
        "q1.iteration1.error",
        "q2.iteration1.root.split",
        "q2.iteration1.L.weight",
        "q2.discuss",
    ]
    assert "There are 8 points in all" in pages[0]
    assert "−58" in text("hw/teacher/solution.txt")


def test_one_problem_has_its_description_on_the_sheet_as_text():
    words = '"<b>Due</b> $5 *now*\\nbase: 1\\u2028student: x"'
    write("one.yaml", STUMPS.replace("A bank screens loans.", words))
    output("worksheet one.yaml -o hw --format html")
    page = text("hw/students/sheet.html")
    assert "<b>Due" not in page
    assert "<b>Due</b> $5 *now*" in html.unescape(re.sub("<[^>]*>", "", page))
    assert yaml.safe_load(text("hw/students/answers.yaml")) == dict.fromkeys(
        ["student", "iteration1.error"]
    )
    assert json.loads(text("hw/teacher/worksheet.json"))["version"] == 1


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (" Because: H + λ grows # a lot", "Because: H + λ grows # a lot"),
        (" |\n  It grows.\n  So: less.", "It grows.\nSo: less."),
        ("\nIt grows.\nNote: it's [big", "It grows.\nNote: it's [big"),
        (' "One\\ntwo"', "One\ntwo"),
        (' "Big" λ shrinks it', '"Big" λ shrinks it'),
    ],
)
def test_an_answer_in_words_need_not_be_yaml(two, typed, words):
    write("ann.yaml", f"q2.discuss:{typed}\n{ANSWERS}")
    (ann,) = gbexplain.grade(two, "ann.yaml").students
    assert (ann.score, ann.by_hand[0].given) == (5, words)


def test_answers_may_be_nested_tabled_or_lack_a_space(two):
    write("a.yaml", "Q1: {error: 0.25}\nq2:\n  root.split: Size < 950\n  L: {weight: -19.33}")
    write("b.yaml", "q1.iteration1.error:0.25\nq2.iteration1.L.weight: -19.33")
    write("c.csv", "student,q1.error,q2 Weight L,root.split\nc,0.25,-19.33,Size < 950")
    a, b, c = as_json(f"grade {two} a.yaml b.yaml c.csv")["students"]
    assert (a["score"], b["score"], c["score"]) == (5, 3, 3)
    assert "no question for 'root.split'" in c["status"]


def test_a_paper_that_breaks_the_marker_does_not_stop_the_class(two, monkeypatch):
    mark = Exam.mark
    monkeypatch.setattr(Exam, "mark", lambda e, x: 1 / 0 if "boom" in x.answers else mark(e, x))
    bad, good = gbexplain.grade(two, {"q2.boom": 1}, yaml.safe_load(ANSWERS)).students
    assert "q2: The marker failed" in bad.error
    assert (bad.is_scored, good.score) == (False, 5)


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("  q1:", "  q.1:", "line 4: 'q.1' cannot name a problem"),
        ("  q1:", "  Q2:", "two problems are named"),
        ("stumps.yaml", "gone.yaml", "q1: There is no file"),
        ("stumps.yaml", "two.yaml", "is an assignment"),
        ("root.split", "root.spilt", "q2: set/two.yaml, under ask: There is no key"),
        ("by_hand", "byhand", "Did you mean 'by_hand'"),
        (
            '"Why does a larger λ shrink it?"',
            "Say why, briefly",
            "a text with a comma needs quotes",
        ),
        ("title:", "settings:", "an assignment has no key 'settings'"),
    ],
)
def test_a_fault_in_the_file_is_named(two, old, new, error):
    write(two, TWO.replace(old, new))
    assert error in refusal(f"worksheet {two} -o hw")
    assert not Path("hw").exists()


def test_the_schema_covers_assignments():
    check = jsonschema.Draft202012Validator(json.loads(output("schema problem"))).is_valid
    assert all(check(yaml.safe_load(file)) for file in (TWO, STUMPS, HOMEWORK))
    for old, new in [("by_hand: true", "by_hand: maybe"), ("q1:", "q.1:"), ("data:", "date:")]:
        assert not check(yaml.safe_load(TWO.replace(old, new)))


def tables(folder, name):
    return [
        yaml.safe_load(text(x))["data"]
        for x in sorted(Path(folder).glob(f"teacher/*/*{name}.yaml"))
    ]


def test_each_problem_has_its_own_variants_and_the_seed_is_secret():
    write("twice.yaml", "problems: {a: house.yaml, b: house.yaml}")
    for folder in ("hw", "other"):
        output(f"worksheet twice.yaml --variants 2 -o {folder}")
    assert tables("hw", "-a") != tables("hw", "-b")
    assert tables("hw", "-a") != tables("other", "-a")
    seed = str(json.loads(text("hw/teacher/worksheet.json"))["seed"])
    assert not any(seed in text(path) for path in Path("hw").glob("*/v1/*"))


def test_making_it_again_keeps_numbers_and_marks_old_papers_on_their_edition(two):
    line = f"worksheet {two} --variants 2 --seed 4 -o hw --overwrite"
    output(line)
    paper = {"student": "v1", **right_answers("hw")["v1"]}
    first = tables("hw", "-q1")
    write(two, TWO + "  q3: house.yaml\n")
    output(line)
    assert not Path("hw/teacher/earlier").exists()
    write("set/house.csv", "Size,Price\n10,520\n20,930\n30,960\n40,170\n50,190\n")
    output(line.replace("--seed 4", ""))
    assert tables("hw", "-q1") == first
    (marked,) = gbexplain.grade("hw", paper).students
    assert [part.is_earlier for part in marked.parts] == [False, True, False]
    assert marked.score == 5
    write(two, TWO.replace("q1", "first").replace("q2", "second"))
    output(line)
    assert gbexplain.grade("hw", paper).students[0].score == 5
    assert "an input" in refusal(f"grade {two} hw/students/v1/answers.yaml -o set/stumps.yaml")


def test_a_student_who_returns_has_their_numbers_and_the_new_problem(two):
    line = f"worksheet {two} -o hw --overwrite --variants"
    output(f"{line} 2")
    first = tables("hw", "-q2")
    write(two, TWO + "  q3: house.yaml\n")
    output(f"{line} 1")
    output(f"{line} 2")
    assert (tables("hw", "-q2"), len(tables("hw", "-q3"))) == (first, 2)


def test_the_file_to_print_is_the_sheets_in_order(two):
    output(f"worksheet {two} --variants 2 -o hw --detail brief --format md,moodle")
    whole = text("hw/teacher/all-sheets.md")
    assert whole.startswith(text("hw/students/v1/sheet.md"))
    assert whole.endswith("</div>\n\n" + text("hw/students/v2/sheet.md"))
    assert "Iteration 1" in text("hw/teacher/v1/solution-q2.md")
    assert "discuss" not in text("hw/teacher/moodle.xml").split("<generalfeedback")[0]


def most_sharing(folder):
    """For each question, by the marker's own key."""
    given = Counter()
    for answers in right_answers(folder).values():
        lists = {}
        for key, value in answers.items():
            lists.setdefault(key.rstrip(".0123456789"), []).append(value)
        given.update((question, *values) for question, values in lists.items())
    return {question: count for (question, *_), count in reversed(given.most_common())}


FIVE_ROWS = """\
data: {x: [1, 2, 3, 4, 5], y: [no, no, yes, no, yes]}
settings: {eta: 0.5, iterations: 1, min_child_weight: 0}
ask: [root.split, root.gain, L.weight, predictions]
"""


@pytest.mark.parametrize("name", ["rows.yaml", pytest.param("house.yaml", marks=pytest.mark.slow)])
@pytest.mark.parametrize("number", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_at_most_a_fifth_of_a_class_shares_an_answer(number, name):
    write("five.yaml", f"problems: {{a: {name}}}")
    write("rows.yaml", FIVE_ROWS)
    done = attempt(f"worksheet five.yaml --variants 30 --seed {number} -o hw")
    assert "a fifth" not in done.err
    assert max(most_sharing("hw").values()) <= 6


def test_the_teacher_is_told_which_question_cannot_differ():
    # Five rows in two classes have only four shares to start from.
    write("rows.yaml", FIVE_ROWS.replace("[root.split", "[base, root.split"))
    write("five.yaml", "problems: {a: rows.yaml}")
    done = attempt("worksheet five.yaml --variants 15 --seed 1 -o hw")
    shared = most_sharing("hw")
    assert [question for question, count in shared.items() if count > 3] == ["a.base"]
    told = (
        f"a: More than a fifth of the class has the same answer to base ({shared['a.base']} of 15)."
    )
    assert told in done.err


@pytest.mark.slow
def test_the_benchmark_runs(capsys):
    from tests.benchmarks import assignments

    assignments.main(size=2)
    assert capsys.readouterr().out.count("for 2 students") == 2
