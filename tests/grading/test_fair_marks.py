"""Marks that a teacher can defend: other sheets' numbers, mirrored sides, and what is flagged."""

import csv
import html
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import gbexplain
from tests import students
from tests.shell import as_json, attempt, output, prose, refusal, write

# The table of StatQuest's lesson on gradient boosting for classification.
FILM = """Popcorn,Age,Color,Troll2
Yes,12,Blue,Yes
Yes,87,Green,Yes
No,44,Blue,No
Yes,19,Red,No
No,32,Green,Yes
No,14,Blue,Yes
"""
LESSON = {
    "base": "0.7",
    "residuals": "0.3, 0.3, -0.7, -0.7, 0.3, 0.3",
    "root.split": "Color = Red",
    "R.split": "Age > 37",
    "L.weight": "-3.3",
    "margins": "1.8, -0.1, -0.1, -1.94, 1.8, 1.8",
    "predictions": "0.9, 0.5, 0.5, 0.1, 0.9, 0.9",
}
PROBLEM = """
data: {Size: [800, 900, 1000, 1100, 1200], Price: [120, 130, 150, 170, 200]}
settings: {eta: 0.5, iterations: 1}
ask: [base, iteration1.root.split, iteration1.root.gain, iteration1.L.weight]
"""
HEADER = "student,base,iteration1.root.split,iteration1.root.gain,iteration1.L.weight\n"
RIGHT = "154,Size<1050,2242.33,-15.5\n"


def gradebook(line, stdin=b""):
    outcome = attempt(f"{line} --format csv", stdin)
    assert outcome.status == 0, outcome.err
    return list(csv.DictReader(io.StringIO(outcome.out))), outcome.err


def test_one_sheets_answers_under_every_name():
    output("worksheet house --eta 0.5 -n 2 --variants 12 --seed 2026 -o hw --detail brief")
    key = json.loads(gbexplain.grade("hw", {"student": "v1"}).to_json())["students"][0]["items"]
    first = {
        x["key"]: x["expected"] if "split" in x["key"] else f"{x['expected']:.2f}" for x in key
    }
    for i in range(12):
        write(f"in/v{i + 1}.json", json.dumps(first | {"student": f"v{i + 1}"}))
    own, *others = gbexplain.grade("hw", "in").students
    assert (own.score, own.fits_sheet) == (own.max_score, None)
    assert {marked.fits_sheet for marked in others} == {"v1"}
    earning = [item for marked in others for item in marked.items if item.points]
    assert all(map(students.is_right_on_its_own_sheet, earning))
    assert [row["status"] for row in gradebook("grade hw in")[0]] == [""] + [
        "fits the sheet of v1"
    ] * 11
    assert "The numbers fit the sheet of v1 better than their own" in prose("grade hw in")
    alone = attempt("grade hw in/v2.json")
    assert "v1" in alone.err
    assert "v1" not in alone.out  # the page may go to the student


@pytest.mark.parametrize(
    "problem",
    [pytest.param("house --eta 0.5 -n 2", marks=pytest.mark.slow), "house --algo gb -n 1"],
)
def test_copies_are_flagged_and_honest_papers_are_not(problem):
    output(f"worksheet {problem} --variants 25 --seed 0 -o hw --detail brief")
    honest, copies, sources = students.copying("hw", 25, seed=1)
    assert [marked.student for marked in honest if marked.fits_sheet] == []
    assert [marked.fits_sheet for marked in copies] == sources
    assert [code for marked in copies for code in marked.slip_codes] == []


def test_made_up_residuals_that_are_followed_through_are_flagged():
    # The split at 1150 has G = −4 and H = 4 on its left.
    write("a.yaml", "residuals: [1, 1, 1, 1, -4]\nroot.split: Size < 1150\nL.weight: 0.8")
    (marked,) = as_json("grade house a.yaml")["students"]
    assert marked["status"] == "no slip explains iteration1.residuals"


@pytest.mark.parametrize("weights", [("-1", "1.4"), ("1.4", "-1")])
def test_a_lesson_to_one_decimal_loses_no_mark_under_either_naming(weights):
    answers = LESSON | dict(zip(("RL.weight", "RR.weight"), weights, strict=True))
    marked = gbexplain.grade(
        write("film.csv", FILM), answers, algo="gb", eta=0.8, max_leaves=3, n=1
    ).students[0]
    assert (marked.score, marked.slip_codes) == (marked.max_score, [])
    assert "The sides of iteration1.R.split are mirrored" in marked.remarks[0]


@pytest.mark.parametrize(
    ("answers", "score"),
    [
        ({"root.split": "Size > 1050", "L.weight": "20.67", "R.weight": "-15.5"}, 3),
        ({"root.split": "Size > 1050", "L.weight": "-15.5", "R.weight": "20.67"}, 3),
        ({"root.split": "Size < 1050", "L.weight": "20.67", "R.weight": "-15.5"}, 3),
        ({"L.weight": "20.67", "R.weight": "-15.5"}, 2),
        ({"root.split": "Size > 1050", "L.weight": "20.67", "R.weight": "20.67"}, 2),
    ],
)
def test_either_naming_of_the_sides_if_the_paper_keeps_to_it(answers, score):
    marked = gbexplain.grade("house", answers).students[0]
    assert marked.score == score
    assert "mirrored" in marked.remarks[0]


def test_one_number_from_the_other_side_is_told_so():
    write("a.yaml", "L.H: 2")
    assert "2 belongs to the other side of the split" in prose("grade house a.yaml")


def test_two_slips_in_one_step():
    # 62/3 would be R's weight by chance, so the second iteration's: −(−32.17) / 3, turned.
    write("a.yaml", "iteration2.R.weight: -10.72")
    (item,) = as_json("grade house a.yaml")["students"][0]["items"]
    assert (item["verdict"], item["slips"]) == ("wrong", ["forgot-lambda", "sign"])


def test_what_cannot_be_read_reaches_the_teacher():
    write("h.yaml", PROBLEM)
    write("c.csv", f"{HEADER}a,{RIGHT}b,one five four,Size<1050,2242.33,-15.5\n")
    rows, notices = gradebook("grade h.yaml c.csv")
    assert [row["status"] for row in rows] == ["", "cannot read base"]
    assert "b: base, 'one five four', is not a number." in notices
    assert "'one five four'" in prose("grade h.yaml c.csv")


def test_a_column_that_nobody_answered():
    write("h.yaml", PROBLEM)
    write("c.csv", f"{HEADER.replace('gain', 'gian')}a,{RIGHT}b,{RIGHT}")
    notices = gradebook("grade h.yaml c.csv")[1]
    assert "no key 'iteration1.root.gian'. Did you mean 'iteration1.root.gain'" in notices
    assert "Nobody answered iteration1.root.gain" in notices


@pytest.mark.parametrize("row", [",-,,-,-\n", "Total,308,,4484.66,-31\n", ",308,,4484.66,-31\n"])
def test_units_and_totals_are_no_students(row):
    write("h.yaml", PROBLEM)
    rows, notices = gradebook("grade h.yaml -", f"{HEADER}a,{RIGHT}b,{RIGHT}{row}".encode())
    assert [(row["student"], row["score"]) for row in rows] == [("a", "4"), ("b", "4")]
    assert "line 4 holds units or totals" in notices


def test_our_own_output_among_the_submissions():
    write("h.yaml", PROBLEM)
    write("in/a.yaml", "base: 154")
    for name in ("book.csv", "marks.json", "a.md", "a.html", "a.tex", "a.txt"):
        output(f"grade h.yaml in/a.yaml -o in/{name}")
    rows, notices = gradebook("grade h.yaml in")
    assert [row["student"] for row in rows] == ["a"]
    assert notices.count("own output") == 6


def test_a_folder_of_feedback_opens_with_the_score_and_the_slips():
    write("h.yaml", PROBLEM)
    write("c.csv", f"{HEADER}a,{RIGHT}../b,154,Size<1050,2242.33,-20.67\na,{RIGHT}")
    output("grade h.yaml c.csv -o feedback/ --format text")
    pages = sorted(Path("feedback").iterdir())
    assert [page.name[:3] for page in pages] == ["a-2", "a.t", "b-" + pages[2].name[2]]
    text = pages[2].read_text()
    assert text.index("Score: 3 of 4.") < text.index("Slip: forgot-lambda") < text.index("Verdict")
    assert [line.split()[0] for line in text.splitlines() if line.endswith("←")] == [
        "iteration1.L.weight"
    ]
    assert "names a folder" in refusal("run house -o pages/")


def test_the_rosters_other_columns_are_in_the_gradebook():
    write("roster.csv", "Name,student,Email,score\nAda L,s1,ada@x.org,9\n=cmd,s2,,\n")
    output("worksheet house -n 1 --students roster.csv --seed 0 -o hw")
    write("in/s1.yaml", "base: 1")
    rows, _ = gradebook("grade hw in")
    assert [(row["Name"], row["Email"], row["roster score"]) for row in rows] == [
        ("Ada L", "ada@x.org", "9"),
        ("'=cmd", "", ""),
    ]


@pytest.mark.parametrize(
    ("files", "score", "said"),
    [
        ({"answers.yaml": "base: 154", "scan.pdf": "%PDF-1.4\0"}, 1, ""),
        ({"mine.yaml": "base: 154", "scan.pdf": "%PDF-1.4\0"}, 1, ""),
        ({"scan.pdf": "%PDF-1.4\0"}, 0, "scan.pdf"),
        ({"a.yaml": "base: 154", "b.yaml": "base: 150"}, 0, "Hand in only one"),
        ({}, 0, "No answers were found"),
    ],
)
def test_the_platform_always_gets_its_file(files, score, said):
    write("h.yaml", PROBLEM)
    Path("submission").mkdir()
    for name, text in files.items():
        write(f"submission/{name}", text)
    output("grade h.yaml submission --student a@x.org --format gradescope -o results.json")
    results = json.loads(Path("results.json").read_text())
    assert results["score"] == score
    assert said in results["output"]


def test_all_sheets_and_all_solutions_as_one_file_each():
    output("worksheet house -n 1 --variants 3 --seed 0 -o hw --format markdown --format latex")
    for stem, name in (
        ("all-sheets", "students/v{}/sheet.md"),
        ("all-solutions", "teacher/v{}/solution.md"),
    ):
        whole = Path(f"hw/teacher/{stem}.md").read_text()
        assert all(Path("hw", name.format(i)).read_text() in whole for i in (1, 2, 3))
        assert Path(f"hw/teacher/{stem}.tex").read_text().count(r"\clearpage") == 2


def moodle_choices(line):
    """As a student sees them: the importer decodes entities, and then the browser does."""
    output(f"worksheet {line} -o hw --format moodle")
    text = ElementTree.parse("hw/teacher/moodle.xml").find(".//questiontext/text").text
    for blank in re.findall(r"MULTICHOICE:(.*?)\}", text):
        yield [html.unescape(html.unescape(re.sub(r"^%\d+%", "", x))) for x in blank.split("~")]


def test_a_moodle_choice_has_two_or_more():
    write(
        "p.yaml", "data: {x: [1, 2, 3, 4], y: [1, 2, 3, 40]}\nsettings: {depth: 2}\nask: [R.split]"
    )
    (choices,) = moodle_choices("p.yaml")
    assert len(choices) > 1
    assert "none" in choices


def test_moodle_shows_names_as_they_are():
    write("t.csv", 'km/h,Sky,y\n10,a~b,1\n20,R&D,2\n30,"5"" x",10\n40,c\\#},14\n')
    choices = next(moodle_choices("t.csv -n 1"))
    assert {"km/h < 25", "Sky = a~b", "Sky = R&D", 'Sky = 5" x', "Sky = c\\#}"} <= set(choices)
