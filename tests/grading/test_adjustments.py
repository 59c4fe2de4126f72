"""The teacher's own marks last, and their file loses nothing."""

import csv
from pathlib import Path

import pytest

from tests.shell import as_json, attempt, output, prose, refusal, write

FILE = Path("hw/teacher/adjustments.csv")
HEADER = "student,question,points,comment\n"
ASSIGNMENT = """\
problems:
  q2:
    data: {Size: [800, 900, 1000, 1200, 1500], Price: [120, 130, 160, 170, 190]}
    settings: {eta: 0.5, iterations: 1}
    ask: {residuals: 5, root.split: 2, L.weight: 1, discuss: {points: 3, by_hand: true}}
"""


@pytest.fixture(autouse=True)
def handed_in():
    """Of 11 points, the marker gives Ann 3 and student 007 the split's 2."""
    write("hw.yaml", ASSIGNMENT)
    output("worksheet hw.yaml -o hw")
    write("in/ann.yaml", "q2.root.split: Size < 950\nq2.L.weight: -19.33\nq2.discuss: λ; or, =1")
    write("in/007.yaml", "q2.root.split: Size < 950\nq2.discuss: =SUM(A1)")


def marks():
    found = as_json("grade hw in")["students"]
    return {x["student"]: (x["score"], x["max_score"], x["status"]) for x in found}


def rows():
    return list(csv.DictReader(FILE.read_text(encoding="utf-8-sig").splitlines()))


def test_waiting_rows_are_written_once_with_the_students_words():
    assert marks() == {
        "007": (2, 11, "waits for q2.discuss"),
        "ann": (3, 11, "waits for q2.discuss"),
    }
    assert [(x["student"], x["points"], x["out_of"], x["answer"]) for x in rows()] == [
        ("007", "", "3", "'=SUM(A1)"),
        ("ann", "", "3", "λ; or, =1"),
    ]
    before = FILE.read_bytes()
    assert "2 answers wait" in attempt("grade hw in").err
    assert FILE.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_that_excel_saved_is_applied_and_only_added_to(encoding):
    marks()
    first, second = (row["stamp"] for row in rows())
    typed = (
        "student;question;points;comment;out_of;answer;stamp;by\r\n"
        f'ann;q2.discuss;2,5;"Très bien;\r\nalmost";3;?;{second};me\r\n;;;;;;;\r\n'
        f"7;q2.discuss;0;;3;#NAME?;{first};"
    ).encode(encoding)
    FILE.write_bytes(typed)
    write("in/late.yaml", "q2.discuss: é")
    assert marks() == {
        "007": (2, 11, ""),
        "ann": (5.5, 11, ""),
        "late": (0, 11, "waits for q2.discuss"),
    }
    assert FILE.read_bytes().startswith(typed)
    assert (
        FILE.read_bytes().decode(encoding).split("\r\n")[-2].startswith("late;q2.discuss;;;3;é;w")
    )
    assert "q2.discuss: 2.5 of 3. Très bien; almost" in prose("grade hw in/ann.yaml")


def test_points_comments_everyone_and_drop():
    typed = (
        "*,q2.residuals,drop,Not taught yet\n*,Q2.discuss,1,\nANN,q2.discuss,3,\n"
        "007,q2.L.weight,0.5,On the back\nann,q2.residuals,5,\nann,,,See me\n"
    )
    write(FILE, HEADER + typed)
    assert marks() == {"007": (3.5, 6, ""), "ann": (6, 6, "")}
    page = prose("grade hw in/007.yaml")
    assert "q2.iteration1.L.weight: 0.5 of 1, in place of 0. On the back" in page
    assert "residuals: dropped, so it is not in the total. Not taught yet" in page
    assert "See me" not in page
    assert "See me" in prose("grade hw in/ann.yaml")
    for student in as_json("grade hw in")["students"]:
        assert sum(x["points"] for x in student["items"] + student["by_hand"]) == student["score"]
    book = list(csv.DictReader(output("grade hw in --format csv").splitlines()))
    assert (book[0]["q2"], book[0]["q2.iteration1.L.weight"]) == ("3.5", "0.5")
    assert "q2.iteration1.residuals" not in book[0]
    output("worksheet hw.yaml -o hw --overwrite")
    assert "overwritten" in refusal(f"grade hw in -o {FILE}")
    assert FILE.read_text() == HEADER + typed


def test_a_mean_leaves_out_the_answers_that_wait():
    assert "q2.discuss not marked yet" in prose("grade hw in")
    write(FILE, HEADER + "ann,q2.discuss,3,")
    assert "q2.discuss 3.00 / 3 1 of 1" in prose("grade hw in")


def test_a_file_of_four_columns_gains_the_others():
    write(FILE, HEADER + "ann,q2.discuss,1,Short")
    marks()
    assert [(x["student"], x["comment"], x["answer"]) for x in rows()] == [
        ("ann", "Short", None),
        ("007", "", "'=SUM(A1)"),
    ]


def test_words_that_change_after_marking_wait_again():
    marks()
    write(FILE, FILE.read_text(encoding="utf-8").replace("ann,q2.discuss,", "ann,q2.discuss,1"))
    write("in/ann.yaml", "q2.discuss: Better words")
    assert marks()["ann"] == (1, 11, "q2.discuss changed after being marked")
    write(FILE, FILE.read_text(encoding="utf-8").replace("ann,q2.discuss,,", "ann,q2.discuss,3,"))
    assert marks()["ann"] == (3, 11, "")


def test_a_row_may_be_copied_to_make_another():
    marks()
    copied = f"ann,q2.L.weight,0,,3,,{rows()[0]['stamp']}\n"
    write(FILE, FILE.read_text(encoding="utf-8") + copied)
    assert marks()["ann"] == (2, 11, "waits for q2.discuss")


def test_an_answer_that_cannot_be_read_gets_a_row():
    write("in/ann.yaml", "q2.L.weight: see my photo")
    assert "cannot read" in marks()["ann"][2]
    write(FILE, FILE.read_text().replace("L.weight,", "L.weight,1"))
    assert marks()["ann"] == (1, 11, "waits for q2.discuss")


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ("anne,q2.discuss,1,", "there is no student 'anne'. Did you mean 'ann'?"),
        ("ann,q2.discus,1,", "there is no question 'q2.discus'. Did you mean 'q2.discuss'?"),
        ("*,q2.root.gain,drop,", "there is no question 'q2.root.gain'"),
        ("ann,q2.discuss,30,", "q2.discuss is out of 3"),
        ("ann,q2.discuss,-1,", "points must be a number"),
        ("ann,q2.discuss,2,5", "a comment or a number with ','"),
        ("ann,q2.discuss,2,Good, but short", "a comment or a number with ','"),
        ('ann,q2.discuss,2,"Good\nann,q2.L.weight,0,', "a cell that starts with a quote"),
        ("ann,q2,2,", "points are for one question"),
        ("ann,,2,", "points need a question"),
        ("ann,q2.iteration1.root.split,0,", "line 2 gives other points"),
    ],
)
def test_a_bad_row_is_an_error_that_names_its_line(row, error):
    typed = f'{HEADER}ann,q2.root.split,1,"Two\nlines"\n{row}\n'
    write(FILE, typed)
    assert f"adjustments.csv, line 4: {error}" in refusal("grade hw in")
    assert FILE.read_text() == typed
