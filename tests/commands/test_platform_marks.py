"""Rosters as the platforms export them, and marks as they import them."""

from pathlib import Path

import pytest

from gbexplain.readers.rosters import read_roster
from tests.shell import as_json, attempt, output, refusal, write

CANVAS = """\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,HW1 (1),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10,(read only)
"Núñez, A",11,s1,a1,A,9,90
"Núñez, A",12,s2,a2,B,,
"Roe, C",13,s3,c3,B,,
"Student, Test",99,,4c96f8dbf95063694a3d07b5f26dd8587cba9abb,A,,
"""
MOODLE = """"First name","Last name","ID number",Institution,Department,"Email address"
A,Student,,,,a@example.edu
A,Student,7,,,b@example.edu
"""
GRADESCOPE = "Name,SID,Email,Role\nA,1,a@x.edu,Student\nA,,b@x.edu,Student\nT,,t@x.edu,TA\n"
PROBLEM = """
title: Homework 3
data: {Size: [800, 900, 1000, 1100, 1200], Price: [120, 130, 150, 170, 200]}
ask: {base: 1.5, root.split: 2}
"""


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (CANVAS, ["a1", "a2", "c3"]),
        (CANVAS.replace(CANVAS[:44], CANVAS[:44].lower()), ["a1", "a2", "c3"]),
        (CANVAS.replace(",a2,", ",,"), ["s1", "s2", "s3"]),
        ('Student,ID,Section\nPoints Possible\n"A, B",4,X\n"A, B",5,X\n', ["4", "5"]),
        ("LastName,FirstName,ID,SIS Login ID,Section\nPoints Possible,,,,\nA,B,4,ab,X\n", ["ab"]),
        (MOODLE, ["a@example.edu", "b@example.edu"]),
        (MOODLE.replace("Student,,", "Student,6,"), ["6", "7"]),
        ("First name,Surname,Email address,Groups\nA,B,a@x.edu,\n", ["a@x.edu"]),
        (GRADESCOPE, ["a@x.edu", "b@x.edu"]),
        ("First Name,Last Name,SID,Email\nA,B,1,a@x.edu\n", ["a@x.edu"]),
        ("student,SID,Email\ns1,1,a@x.edu\n", ["s1"]),
    ],
)
def test_who_is_on_a_roster(content, ids):
    assert list(read_roster(write("r.csv", content))) == ids


def test_two_rows_for_one_student_are_refused():
    write("r.csv", GRADESCOPE.replace("b@x", "A@x"))
    assert "line 3: 'A@x.edu' is listed twice" in refusal("worksheet house --students r.csv -o w")


def marked(roster, papers, flags="-o marks.csv"):
    for name, text in papers.items():
        write(f"in/{name}.yaml", text)
    write("r.csv", roster)
    outcome = attempt(f"grade {write('p.yaml', PROBLEM)} in --roster r.csv {flags}")
    assert outcome.status == 0, outcome.err
    return Path("marks.csv").read_text(encoding="utf-8"), outcome.err


def test_canvas_gets_final_marks_under_its_own_ids():
    papers = {"a1": "base: 154", "s2": "root.split: Size < 1050", "nobody": "base: 154"}
    papers["c3"] = "root.split: Size < 950 or 1050"
    text, notices = marked(CANVAS, papers)
    assert text == (
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 3\n"
        "Points Possible,,,,,3.5\n"
        '"Núñez, A",11,s1,a1,A,1.5\n'
        '"Núñez, A",12,s2,a2,B,2\n'
    )
    assert "No final mark yet, and so no row: c3 and nobody." in notices
    assert "named after" not in notices
    assert '"Roe, C",13,s3,c3,B,0\n' in marked(CANVAS, {"c3": "base: 1"})[0]
    table, _ = marked(CANVAS, {}, "-o marks.csv --format csv")
    assert table.startswith("student,score,max_score,status,")
    assert "HW1" not in table
    write("export.csv", CANVAS)
    assert "other than marks" in refusal("grade p.yaml in --roster r.csv -o export.csv")


def test_moodle_gets_no_row_for_an_absent_or_doubled_student():
    text, _ = marked(MOODLE, {"7": "base: 154"})
    assert text == "Email address,Homework 3 (out of 3.5)\nb@example.edu,1.5\n"
    text, notices = marked(MOODLE, {"b@example.edu": "base: 154"})
    assert text.count("\n") == 1
    assert "no row: b@example.edu" in notices


def test_a_list_with_its_own_ids_gets_the_whole_table():
    roster = "student,First name,Last name,Email address\ns1,A,B,a@x.edu\n"
    assert marked(roster, {"s1": "base: 154"})[0].startswith("student,score,")


def test_a_worksheet_remembers_its_platform_and_waits_for_points_by_hand():
    write("p.yaml", PROBLEM.replace("root.split: 2", "why: {points: 2, by_hand: true}"))
    output(f"worksheet p.yaml --students {write('r.csv', CANVAS)} -o hw")
    write("in/a1.yaml", "why: Because.")
    assert "a1" not in output("grade hw in --format canvas")
    write("hw/teacher/adjustments.csv", "student,question,points,comment\na1,why,1.5,\n")
    output("grade hw in -o marks.csv")
    assert Path("marks.csv").read_text(encoding="utf-8").endswith(",11,s1,a1,A,1.5\n")
    assert "needs Moodle's export" in refusal("grade hw in --format moodle")


def test_a_folder_that_was_made_by_student_number_keeps_its_ids():
    write("old.csv", "student,Email\n1,a@x.edu\n2,b@x.edu\n")
    write("r.csv", "Name,SID,Email\nA,1,a@x.edu\nA,2,b@x.edu\n")
    output(f"worksheet {write('p.yaml', PROBLEM)} --students old.csv -o hw")
    output("worksheet p.yaml --students r.csv -o hw --overwrite")
    assert sorted(path.name for path in Path("hw/students").iterdir()) == ["1", "2"]
    write("answers.yaml", "base: 1")
    (paper,) = as_json("grade hw answers.yaml --roster r.csv --student B@x.edu")["students"]
    assert (paper["student"], paper["status"]) == ("2", "")
