"""A worksheet is made again, and papers are marked again. Nobody's work or marks may be lost."""

import json
import shutil
from pathlib import Path

import pytest

from tests.grading.test_worksheets import contents, problem_of
from tests.shell import REPOSITORY, as_json, attempt, output, refusal, write

STORED = REPOSITORY / "tests/formats/v1"
PROBLEM = """
title: Q2 Gradient boosting
target: Price
data:
  Size: [800, 900, 1000, 1100, 1200]
  Price: [120, 130, 150, 170, 200]
settings: {algo: gb, iterations: 1, eta: 0.5}
ask: {base: 1, residuals: 1, root.split: 2, L.weight: 1, R.weight: 1, predictions: 2}
"""
DROPPED = PROBLEM.replace("residuals: 1, ", "")
# The seed 7 gives s20 the prices 140, 130, 160, 165 and 185.
PAPER = """
student: s20
base: 156
iteration1.residuals: [-16, -26, 4, 9, 29]
iteration1.root.split: Size < 950
iteration1.L.weight: -21.00
iteration1.R.weight: 14.00
iteration1.predictions: [145.50, 145.50, 163.00, 163.00, 163.00]
"""


def line(problem=PROBLEM, students="s20 s21", flags="--seed 7"):
    write("p.yaml", problem)
    write("roster.csv", "\n".join(["student", *students.split()]))
    return f"worksheet p.yaml --students roster.csv -o hw --overwrite --detail brief {flags}"


def make(*arguments, **keywords):
    done = attempt(line(*arguments, **keywords))
    assert done.status == 0, done.err
    return done.err


def marks(paper=PAPER):
    (marked,) = as_json(f"grade hw {write('paper.yaml', paper)}")["students"]
    return marked["score"], marked["max_score"], marked["status"]


@pytest.mark.parametrize("flags", ["--seed 7", "", "--seed 8"])
@pytest.mark.parametrize(
    ("problem", "students", "expected"),
    [
        (DROPPED, "s20 s21", (7, 7, "")),
        (PROBLEM.replace("base: 1", "base: 3"), "s19 S20", (10, 10, "")),
        (PROBLEM.replace("base: 1", "base: 1, root.sse: 1"), "s20", (8, 9, "")),
    ],
)
def test_a_sheet_keeps_its_numbers(problem, students, expected, flags):
    make()
    make(problem, students, flags)
    assert problem_of("s20")["data"]["Price"] == [140, 130, 160, 165, 185]
    assert marks() == expected
    assert not Path("hw/teacher/earlier").exists()


@pytest.mark.parametrize(
    "problem", ["picnic", "ten-points", "house --weight Beds --subsample 0.8", "dosage-class"]
)
def test_making_it_again_changes_no_file(problem):
    output(f"worksheet {problem} -n 1 --variants 2 --seed 5 -o hw")
    before = contents("hw")
    output(f"worksheet {problem} -n 1 --variants 2 -o hw --overwrite")
    assert contents("hw") == before


def test_a_student_who_returns_has_the_same_numbers():
    make()
    make(DROPPED, "s21", "")
    assert [path.name for path in Path("hw/students").iterdir()] == ["s21"]
    assert "taken off" in as_json(f"grade hw {write('a.yaml', PAPER)}")["students"][0]["error"]
    make(DROPPED, "s20 s21", "")
    assert marks() == (7, 7, "")


def test_a_question_that_a_sheet_cannot_answer_is_refused():
    # The original's R can be split again. On some sheets it holds one row.
    deeper = PROBLEM.replace("gb,", "gb, depth: 3,").replace("L.weight: 1, R.weight: 1", "RL.G: 1")
    make(students=" ".join(f"s{i}" for i in range(20, 30)))
    before = contents("hw")
    assert "keeps its numbers" in refusal(line(deeper, " ".join(f"s{i}" for i in range(20, 30))))
    assert contents("hw") == before


@pytest.mark.parametrize(("was", "now"), [("eta: 0.5", "eta: 0.3"), ("170, 200", "270, 400")])
def test_a_paper_is_marked_on_the_sheet_that_it_was_worked_from(was, now):
    make()
    assert "teacher/earlier/1" in make(PROBLEM.replace(was, now))
    assert marks() == (8, 8, "marked on an earlier sheet")
    assert marks(PAPER.replace("-21.00", "-20"))[2] == "marked on an earlier sheet"
    output("run hw/teacher/s20/problem.yaml -o new.json")
    (new,) = as_json("grade hw new.json --accept-traces --student s20")["students"]
    assert (new["score"], new["status"]) == (8, "")


def test_other_settings_keep_the_table_and_a_dropped_iteration_is_not_marked():
    make(PROBLEM.replace("base: 1", "base: 1, iteration2.L.weight: 4"), flags="--seed 7 -n 2")
    table = problem_of("s20")["data"]
    output("run hw/teacher/s20/problem.yaml -o both.json")
    make()
    assert problem_of("s20")["data"] == table
    (marked,) = as_json("grade hw both.json --accept-traces --student s20")["students"]
    assert (marked["score"], marked["max_score"], marked["status"]) == (8, 8, "")


def test_answers_scans_and_notes_stay():
    make()
    theirs = {
        "students/s20/answers.yaml": PAPER,
        "students/s21/answers.yaml": "base: 1",
        "students/s21/scan.pdf": "%PDF",
        "teacher/notes.md": "Ask s20 to see me.",
    }
    for name, text in theirs.items():
        write(f"hw/{name}", text)
    for problem in (DROPPED, PROBLEM.replace("200]", "400]")):
        assert "Left as filled in" in make(problem, "s20")
        assert theirs.items() <= contents("hw").items()


@pytest.mark.parametrize("name", ["students/s20/sheet.md", "students/s20/sheet.txt"])
def test_an_edited_or_foreign_file_in_the_way_is_refused(name):
    make()
    write(f"hw/{name}", "mine")
    make(students="s20 s21 s22")  # which has nothing new for that file
    before = contents("hw")
    assert before[name] == "mine"
    assert name in refusal(line(DROPPED, flags="--format markdown,text"))
    assert contents("hw") == before


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize(("method", "nth"), [("write_bytes", 5), ("replace", 2), ("replace", 9)])
def test_a_failure_half_way_changes_nothing(method, nth, error, monkeypatch):
    make()
    before, folders = contents("hw"), set(Path("hw").rglob("*"))
    again = line(DROPPED, "s20 s22")
    real, calls = getattr(Path, method), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            raise error
        return real(*arguments)

    monkeypatch.setattr(Path, method, failing)
    assert attempt(again).status in (2, 130)
    assert (contents("hw"), set(Path("hw").rglob("*"))) == (before, folders)


@pytest.mark.parametrize(
    ("stored", "problem", "students"),
    [
        ("worksheet", "house.yaml --eta 0.5 -n 1", "v1 v2"),
        ("0.2.0/worksheet", "house.yaml --eta 0.5 -n 1", "s01 s02"),
        ("0.2.0/worksheet-adaboost", "ten-points -n 1", "v1 v2"),
    ],
)
def test_the_folders_of_earlier_releases(stored, problem, students):
    shutil.copytree(STORED / stored, "hw")
    one, two = students.split()
    write(f"hw/students/{one}/answers.yaml", "base: 156")
    write(f"hw/students/{one}/scan.png", "scan")
    write(f"hw/students/{two}/sheet.md", "edited")
    tables = [problem_of(student)["data"] for student in (one, two)]
    write("roster.csv", f"student\n{one}\n{two}\nnew")
    output(f"worksheet {problem} --students roster.csv -o hw --overwrite")
    files = contents("hw")
    assert [problem_of(student)["data"] for student in (one, two)] == tables
    assert files[f"students/{one}/answers.yaml"] == "base: 156"
    assert files[f"students/{one}/scan.png"] == "scan"
    assert files[f"teacher/replaced/1/students/{two}/sheet.md"] == "edited"
    assert not Path("hw/teacher/earlier").exists()


def test_another_table_in_the_folder_of_an_earlier_release():
    shutil.copytree(STORED / "0.2.0/worksheet", "hw")
    make(students="s01")
    assert "Beds" not in problem_of("s01")["data"]
    paper = "student: s01\nbase: 156\nroot.split: Size < 850\nroot.gain: 1481.2"
    assert marks(paper) == (5, 10, "marked on an earlier sheet")


def test_the_positive_class_of_a_worksheet_stays():
    write("signs.csv", "x,y\n2,+\n5,+\n7,-\n8,+\n11,-\n13,-")
    line = "worksheet signs.csv --algo adaboost -n 1 --variants 2 -o hw --overwrite"
    output(f"{line} --seed 1 --positive - --always-split")  # the defaults of 0.2.0
    before = contents("hw")
    output(line)
    assert contents("hw") == before


@pytest.mark.parametrize("name", ["teacher/worksheet.json", "students/s20/sheet.md"])
def test_no_other_command_writes_over_a_worksheet(name):
    make()
    for command in ("run house", "practice house --format html"):
        assert "part of a worksheet" in refusal(f"{command} -o hw/{name}")


def test_with_no_seed_each_folder_has_its_own():
    output("run house -n 1 -o trace.json")  # which holds the seed 0, though nobody chose it
    for folder in "ab":
        output(f"worksheet trace.json --variants 3 -o {folder}")
    assert contents("a/students") != contents("b/students")
    seed = json.loads(Path("a/teacher/worksheet.json").read_text())["seed"]
    output(f"worksheet trace.json --variants 3 --seed {seed} -o c")
    assert contents("a") == contents("c")


@pytest.mark.parametrize("flags", ["", "--subsample 0.8"])
def test_no_page_tells_the_seed_and_no_sheet_an_answer(flags):
    make(flags=f"--seed 987654321 --format markdown,text,latex,html,moodle --detail full {flags}")
    output(f"grade hw {write('s20.yaml', 'base: 1')} -o feedback/")
    files = contents("hw") | contents("feedback")
    telling = {Path(name).name for name, text in files.items() if "987654321" in text}
    assert telling == {"worksheet.json", *(["problem.yaml"] if flags else [])}
    sse = as_json("derive hw/teacher/s20/problem.yaml root.split_sse")["value"]
    assert f"{sse:.2f}" in files["teacher/s20/solution.html"]
    assert not any(f"{sse:.2f}" in text for text in contents("hw/students").values())


@pytest.mark.parametrize(
    "target",
    [
        "hw/teacher/worksheet.json",
        "hw/teacher/s21/problem.yaml --format csv",
        "hw/teacher/s21/solution.md",
        "hw/students/s21/sheet.md",
        "hw/teacher/notes.md",
        "roster.csv",
        "in/s20.yaml --format text",
    ],
)
def test_marks_replace_nothing_but_marks(target):
    make()
    write("in/s20.yaml", PAPER)
    write("hw/teacher/notes.md", "mine")
    before = contents(".")
    assert "will not be overwritten" in refusal(f"grade hw in -o {target}")
    assert contents(".") == before


def test_marks_replace_marks():
    make()
    write("in/s20.yaml", PAPER)
    targets = ["a.csv", "a.json", "a.md", "a.txt", "a.tex", "a.html", "b.html --fragment"]
    targets += ["b.tex --fragment", "g.json --format gradescope", "p.json --format prairielearn"]
    for target in targets * 2:
        output(f"grade hw in -o hw/teacher/{target}")


def pages():
    return sorted(path.name for path in Path("fb").iterdir())


@pytest.mark.parametrize("papers", ["in", "in/s20.yaml"])
def test_a_withdrawn_paper_leaves_no_page(papers):
    make()
    write("in/s20.yaml", "base: 1")
    write("in/s21.yaml", "base: 1")
    write("in/twice.yaml", "student: s20\nbase: 2")
    write("fb/notes.md", "# Marks for next year")
    output("grade hw in -o fb/")
    assert pages() == ["notes.md", "s20-2.md", "s20.md", "s21.md"]
    Path("in/s21.yaml").unlink()
    Path("in/twice.yaml").unlink()
    write("in/s20.yaml", PAPER)
    output(f"grade hw {papers} -o fb/ --format text")
    assert pages() == ["notes.md", "s20.md", "s20.txt"]
    assert "Score: 8 of 8" in Path("fb/s20.md").read_text()


def test_a_late_paper_joins_the_others():
    make()
    write("class.csv", "student,base\ns20,156\nx,1")
    output("grade hw class.csv -o fb/")
    output(f"grade hw {write('s21.yaml', 'base: 1')} -o fb/")
    assert pages() == ["s20.md", "s21.md", "x.md"]


def test_a_page_with_the_teachers_comment_is_never_lost():
    make()
    write("in/s20.yaml", "base: 1")
    output("grade hw in -o fb/")
    commented = Path("fb/s20.md").read_text() + "See me."
    write("fb/s20.md", commented)
    write("in/s21.yaml", "base: 1")
    output("grade hw in -o fb/")
    Path("in/s20.yaml").unlink()
    assert "fb/s20.md" in refusal("grade hw in -o fb/")
    assert Path("fb/s20.md").read_text() == commented

    Path("fb/s20.md").rename("fb/commented.md")
    unstamped = output(f"grade hw {write('s20.yaml', 'base: 1')} --format markdown")
    write("fb/s20.md", unstamped)  # as 0.2.0 wrote it
    output("grade hw in -o fb/")
    assert pages() == [".replaced", "commented.md", "s21.md"]
    assert Path("fb/.replaced/1/s20.md").read_text() == unstamped
