"""Marking a class, and the gradebook formats."""

import csv
import io
import json
import os
import random

import openpyxl
import pytest

import gbexplain
from tests.shell import as_json, attempt, output, prose, refusal, write

CLASS = [
    ["student", "base", "iteration1.root.split", "iteration1.L.weight", "iteration1.residuals.1"],
    ["s1", "154", "Size < 1050", "-15.5", "-34"],
    ["s2", "154", "Size < 1050", "-20.67", ""],
    ["s2", "150", "", "", ""],
    ["s9", "154", "", "", ""],
]
# house.yaml gives 1 for the base, 2 for the split, 1 for the weight and 2/5 for a residual.
SCORES = [("s1", 4.4), ("s2", 3), ("s2", 0), ("s9", 1)]


def scores(line):
    return [(marked["student"], marked["score"]) for marked in as_json(line)["students"]]


def class_csv():
    return write("class.csv", "".join(",".join(row) + "\n" for row in CLASS))


def test_a_class_as_csv_or_xlsx():
    assert scores(f"grade house.yaml {class_csv()}") == SCORES
    write("class.csv", "".join(";".join(row) + "\n" for row in CLASS).replace("5.5", "5,5"))
    assert scores("grade house.yaml class.csv") == SCORES
    book = openpyxl.Workbook()
    for row in CLASS:
        book.active.append([float(c) if c.startswith(("-", "1")) else c for c in row])
    book.save("class.xlsx")
    assert scores("grade house.yaml class.xlsx") == SCORES


def test_the_export_of_a_form():
    write("f.csv", "ID,Start time,Email,base,a,b,gian\n1,9,s1@x.org,154,,,\n2,9,s2@x.org,1,,,")
    assert scores("grade house.yaml f.csv") == [("s1@x.org", 1), ("s2@x.org", 0)]
    assert "s1@x.org and s2@x.org: There is no key 'gian'" in prose("grade house.yaml f.csv")


def test_the_summary():
    write("roster.csv", "```\nName,Student\nA,S1\nB,s2\nC,s3\n```")
    line = f"grade house.yaml {class_csv()} --roster roster.csv"
    marks = as_json(line)
    assert (marks["absent"], marks["doubled"], marks["not_on_roster"]) == (["s3"], ["s2"], ["s9"])
    assert marks["slips"] == [{"slip": "forgot-lambda", "students": 1}]
    for phrase in ("base 0.75 / 1 3 of 4", "Absent: s3.", "forgot-lambda 1"):
        assert phrase in prose(line)
    assert "Absent: s3." in attempt(f"{line} -o book.csv").err
    book = list(csv.DictReader(io.StringIO(output(f"{line} --format csv"))))
    assert [(row["student"], row["score"], row["status"]) for row in book] == [
        ("S1", "4.4", ""),  # as the roster spells it
        ("s2", "3", "doubled"),
        ("s2", "0", "doubled"),
        ("s9", "1", "not on roster"),
        ("s3", "", "absent"),
    ]


def test_an_unreadable_file_costs_only_its_own_student():
    write("secret.yaml", "base: 154")
    write("in/a.yaml", "base: 154")
    write("in/b/answers.json", '{"base": 154.0}')
    write("in/c.yaml", "iteration1: {L: [154")
    write("in/d.yaml", "base: !!python/object/apply:os.mkdir [made]")
    write("in/e.yaml", "data: ../secret.yaml\nsettings: {base: 1}\nbase: 1")
    write("in/f.pdf", b"%PDF\0\x81")
    write("in/.DS_Store", b"\0")
    os.symlink("../secret.yaml", "in/g.yaml")
    marked = as_json("grade house.yaml in")["students"]
    assert {m["student"]: m["score"] for m in marked} == {"a": 1, "b": 1} | dict.fromkeys(
        "cdefg", 0
    )
    assert {"c", "f", "g"} <= {m["student"] for m in marked if m["error"]}
    assert not os.path.exists("made")
    assert "\nc,,10,unreadable," in output("grade house.yaml in --format csv")


def test_standard_input():
    assert as_json("grade house -", b"base: 154")["students"][0]["score"] == 1


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1"])
def test_a_name_cannot_become_a_formula(name):
    write("a.json", json.dumps({"student": name, "base": 154}))
    cell = list(csv.reader(io.StringIO(output("grade house.yaml a.json --format csv"))))[1][0]
    assert cell.replace("'", "") == name.strip()
    assert not any(part.startswith(tuple("=+-@")) for part in cell.split(";"))


@pytest.mark.parametrize("name", ["csv", "gradescope", "prairielearn"])
def test_a_gradebook_needs_questions(name):
    assert "'ask'" in refusal(f"grade house lesson-xgb.answers.yaml --format {name}")


def test_gradescope_and_prairielearn():
    line = f"grade house.yaml {write('a.yaml', 'base: 154')} --format"
    results = json.loads(output(f"{line} gradescope"))
    assert (results["score"], results["output_format"]) == (1, "text")
    assert results["tests"][0] == {
        "name": "base",
        "number": "1",
        "score": 1,
        "max_score": 1,
        "status": "passed",
        "output": "",
    }
    assert sum(test["max_score"] for test in results["tests"]) == 10
    results = json.loads(output(f"{line} prairielearn"))
    assert (results["gradable"], results["score"]) == (True, 0.1)
    assert sum(test["max_points"] for test in results["tests"]) == 10
    write("a.yaml", "iteration1: [")
    assert json.loads(output(f"{line} prairielearn"))["gradable"] is False


@pytest.mark.parametrize(
    ("flags", "is_shown"),
    [
        ("", True),
        ("--hide-answers", False),
        ("--json --hide-answers", False),
        ("--format gradescope", False),
        ("--format prairielearn", False),
        ("--format gradescope --show-answers", True),
    ],
)
def test_hiding_the_answers(flags, is_shown):
    write("a.yaml", "iteration1: {root: {split: Size < 950}, L: {weight: -29}}")
    said = output(f"grade house.yaml a.yaml {flags}")
    assert [number in said for number in ("1050", "2242.33", "19.33")] == [is_shown] * 3


def test_a_mark_depends_on_the_paper_alone():
    """Answers at the edge of what rounding can give show any state that one paper leaves behind."""
    dice = random.Random(0)
    exact = {
        "iteration1.root.gain": 2242.33,
        "iteration2.root.gain": 497.22,
        "iteration3.root.gain": 215.96,
    }
    papers = [
        {"student": f"s{i}", key: f"{exact[key] + dice.uniform(-0.25, 0.25):.2f}"}
        for i, key in enumerate(dice.choices(list(exact), k=60))
    ]

    def verdicts(*papers):
        return {m.student: m.items[0].verdict for m in gbexplain.grade("house", *papers).students}

    together = verdicts(*papers)
    assert {"correct", "wrong"} <= set(together.values())
    assert verdicts(*dice.sample(papers, len(papers))) == together
    assert {
        name: verdict for paper in papers for name, verdict in verdicts(paper).items()
    } == together


def test_a_file_named_after_another_student():
    write("roster.csv", "student\ns01\ns02")
    write("in/s01.yaml", "student: s01\nbase: 154")
    write("in/s02.yaml", "student: s01\nbase: 150")
    write("in/mine.yaml", "student: s03\nbase: 150")
    line = "grade house.yaml in --roster roster.csv"
    statuses = [marked["status"] for marked in as_json(line)["students"]]
    assert statuses == ["not on roster", "doubled", "doubled, filed as s02"]
    conflict = "in/s02.yaml is named after s02, but the student in it is s01"
    for said in (prose(line), attempt(f"{line} --format csv").err):
        assert conflict in said
        assert "Handed in more than once: s01 (in/s01.yaml; in/s02.yaml)." in said
    assert conflict in attempt("grade house.yaml in/s02.yaml --roster roster.csv --json").err


def test_doubled_rows_of_a_table_are_named():
    said = prose(f"grade house.yaml {class_csv()}")
    assert "s2 (class.csv, line 3; class.csv, line 4)" in said


def test_headings_in_words():
    write(
        "c.csv",
        "Student,The base,Residual r,Split,Gain,Weight L,Weight w of the right leaf,New F\n"
        "s1,154,-34 -24 -4 16 46,Size < 1050,2242.33,-15.5,20.67,138.5 138.5 138.5 174.67 174.67",
    )
    assert scores("grade house.yaml c.csv") == [("s1", 10)]


@pytest.mark.parametrize("heading", ["Weight", "Weight LL", "Gain in iteration 2", "Gain L"])
def test_a_heading_that_fits_no_one_question_is_reported(heading):
    write("c.csv", f"student,base,{heading}\ns1,154,-15.5\ns2,154,")
    marked = as_json("grade house.yaml c.csv")["students"]
    assert [each["status"] for each in marked] == [f"no question for '{heading}'", ""]
    assert f"Not read, for naming no one question: '{heading}'." in prose("grade house.yaml c.csv")


def test_the_summary_does_not_address_the_student():
    write("c.csv", "student,root.split,L.weight,R.weight\ns1,Size > 1050,20.67,-15.5\ns2,,,")
    said = prose("grade house.yaml c.csv")
    assert "mirrored" in said
    assert "you" not in said
