import html
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import gbexplain
from tests.shell import as_json, attempt, output, refusal, write
from tests.students import Student, exercise

SETTINGS = "--eta 0.5 -n 2"


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def problem_of(student, folder="hw"):
    return yaml.safe_load(Path(folder, "teacher", student, "problem.yaml").read_text())


def test_what_students_get_holds_no_answers():
    output(f"worksheet house -o hw {SETTINGS}")
    files = contents("hw")
    assert sorted(files) == [
        "students/answers.yaml",
        "students/sheet.md",
        "teacher/problem.yaml",
        "teacher/solution.md",
        "teacher/worksheet.json",
    ]
    assert "2 decimal places" in files["students/sheet.md"]
    for answer in ("154", "2242.33", "15.5"):
        assert answer in files["teacher/solution.md"]
        assert answer not in files["students/sheet.md"] + files["students/answers.yaml"]


@pytest.mark.parametrize(
    "problem",
    ["house.yaml", "iq", "dosage", "dosage-class", "picnic", "rent --loss absolute"],
)
def test_the_template_has_a_place_for_each_question(problem):
    output(f"worksheet {problem} -o hw --variants 2 --seed 0")
    (blank,) = as_json("grade hw hw/students/v2/answers.yaml")["students"]
    assert (blank["student"], blank["remarks"], blank["error"]) == ("v2", [], None)
    assert {item["verdict"] for item in blank["items"]} == {"blank"}
    template = yaml.safe_load(Path("hw/students/v2/answers.yaml").read_text())
    assert template.keys() - {"student"} == problem_of("v2")["ask"].keys()
    output("run hw/teacher/v2/problem.yaml -o v2.json")
    (full,) = as_json("grade hw v2.json --accept-traces")["students"]
    assert full["score"] == full["max_score"] > 0


def test_adding_a_student_changes_nobody_else():
    for folder, roster, seed in [("a", "s1 s2", 7), ("b", "s0 s2 s1", 7), ("c", "s1 s2", 8)]:
        write("roster.csv", "\n".join(["student", *roster.split()]))
        output(f"worksheet house -o {folder} --students roster.csv --seed {seed} {SETTINGS}")
    assert contents("a/students/s2") == contents("b/students/s2") != contents("c/students/s2")
    assert problem_of("s1", "a")["data"] != problem_of("s2", "a")["data"]


def test_variants_are_pleasant_and_have_one_clear_winner():
    output(f"worksheet house -o hw --variants 20 --seed 0 {SETTINGS}")
    for i in range(1, 21):
        prices = problem_of(f"v{i}")["data"]["Price"]
        assert all(isinstance(price, int) for price in prices)
        assert sum(prices) % len(prices) == 0
        result = gbexplain.run(f"hw/teacher/v{i}/problem.yaml")
        for iteration in (1, 2):
            best, second = sorted(result.candidates(iteration).gain, reverse=True)[:2]
            assert second < 0.99 * best


def test_each_student_is_marked_against_their_own_variant():
    output(f"worksheet house -o hw --variants 3 --seed 0 {SETTINGS}")
    problem = problem_of("v1")
    answers = yaml.safe_dump(Student(problem["data"], problem["settings"]).answers)
    for student in ("v1", "v2", "v7"):
        write(f"in/{student}.yaml", answers)
    marks = as_json("grade hw in")
    own, copied, stranger = marks["students"]
    assert {item["verdict"] for item in own["items"]} <= {"correct", "blank"}
    assert copied["score"] < own["score"]
    assert "No sheet was made for 'v7'" in stranger["error"]
    assert marks["absent"] == ["v3"]


@pytest.mark.parametrize(("own_leaf", "expected"), [("-4.25", "carried"), ("9", "blank")])
def test_a_tie_that_leads_to_a_tree_of_another_shape(own_leaf, expected):
    # The key takes x < 15 and then splits R. From x < 35 it is L that splits, and LL has g = 8.5.
    write("t.csv", "x,y\n10,-10\n20,7\n30,7\n40,-10\n")
    output("worksheet t.csv --depth 2 -n 1 -o hw")
    own = {"L.split": "x < 15", "LL.weight": own_leaf, "LR.weight": "17/3", "R.weight": -4.25}
    write("a.yaml", yaml.safe_dump({"iteration1": {"root.split": "x < 35", **own}}))
    items = {i["key"]: i["verdict"] for i in as_json("grade hw a.yaml")["students"][0]["items"]}
    for key in ("RL.weight", "RR.G", "R.gain", "L.weight"):
        assert items[f"iteration1.{key}"] == expected
    assert items["iteration1.L.G"] == "blank"


@pytest.mark.parametrize(
    ("problem", "rules"),
    [
        ("rent --loss huber", ["δ is the first", "starts from the median of y"]),
        ("rent --loss quantile", ["has r = 0", "halfway to the next", "0.9-quantile of y"]),
        ("picnic", ["'missing left' or 'missing right'", "one value against the rest"]),
        ("picnic --target Sky -n 1", ["less the mean of those logarithms"]),
        ("house --loss poisson --base 4", ["base 4, as the count μ", "base, as the raw score F"]),
        ("house --weight Beds", ["weighted mean of y", "$g$ × weight"]),
    ],
)
def test_a_sheet_states_the_rules_it_needs(problem, rules):
    output(f"worksheet {problem} -o hw")
    assert all(rule in contents("hw")["students/sheet.md"] for rule in rules)


@pytest.mark.parametrize(("force", "whose"), [("1.b:x<3.5", "b"), ("x<3.5", "every class")])
def test_a_sheet_says_whose_tree_has_a_forced_split(force, whose):
    write("three.csv", "x,y\n1,a\n2,a\n3,b\n4,b\n5,c\n6,c\n")
    output(f"worksheet three.csv -o hw -n 1 --force '{force}'")
    sheet = html.unescape(contents("hw")["students/sheet.md"])
    tasks = re.findall(r"In iteration 1, split (.*?)\.\s", sheet)
    assert tasks == [f"the root at x < 3.5 in the tree for {whose}"]


def test_settings_that_hide_a_slip_get_a_warning():
    assert "forgot-eta" in attempt("worksheet house -o a").err
    assert "forgot-eta" not in attempt(f"worksheet house -o b {SETTINGS}").err


def test_the_cause_of_a_hidden_slip_is_true():
    write("gh.csv", "x,g,h\n1,0.5,0.25\n2,-0.3,0.15\n3,0.8,0.4\n4,-0.2,0.1")
    write("gh.yaml", "data: gh.csv\nsettings: {gradients: g, hessians: h}\nask: [root.similarity]")
    # The parent's similarity is 0.8² / 1.9 = 0.337.
    assert "forgot-parent (no gain is asked for)" in attempt("worksheet gh.yaml -o a").err
    # From the mean, the root's residuals add up to 0.
    warning = attempt("worksheet house -n 1 -o b").err
    assert "forgot-parent (the parent's similarity is about 0)" in warning
    write("w.csv", "x,w,y\n1,1,a\n2,2,a\n3,3,b\n4,1,a\n5,2,b")
    write("w.yaml", "data: w.csv\nsettings: {algo: adaboost, iterations: 1}\nask: [error]")
    assert "weights are equal" in attempt("worksheet w.yaml -o c --ignore w").err
    assert "weights are equal" not in attempt("worksheet w.yaml -o d --weight w").err


def cause_holds(cause, problem, answers):
    settings = problem["settings"]
    gains = [key for key in problem["ask"] if key.endswith(".gain")]
    parents = [float(answers[key.replace(".gain", ".similarity")]) for key in gains]
    return {
        "": True,
        "η is 1": settings["eta"] == 1,
        "λ is 0": settings.get("lambda") == 0,
        "the base is 0": float(answers["base"]) == 0,
        "no gain is asked for": not gains,
        "the parent's similarity is about 0": parents and max(parents) < 0.06,
    }[cause]


@pytest.mark.parametrize("seed", range(60))
def test_hidden_slips_and_their_causes_hold_for_a_student_with_a_pencil(seed):
    dice = random.Random(seed)
    columns, settings = exercise(seed)
    settings |= {"eta": dice.choice([1, 0.5]), "iterations": 1, "depth": 1}
    if settings["algo"] == "xgb":
        settings["lambda"] = dice.choice([0, 1])
    keys = [key for key in Student(columns, settings).answers if not key.endswith(".split")]
    problem = {"data": columns, "settings": settings, "ask": dice.sample(keys, 4)}
    write("p.yaml", yaml.safe_dump(problem, sort_keys=False))
    notes = attempt(f"worksheet p.yaml -o hw --variants 2 --seed {seed} --detail brief").err
    hidden = notes.partition("than rounding does: ")[2].partition("\n")[0]
    for student in ("v1", "v2"):
        problem = problem_of(student)
        right = Student(problem["data"], problem["settings"]).answers
        for code, cause in re.findall(r"\b(?!and\b)([a-z-]+)(?: \((.*?)\))?", hidden):
            assert cause_holds(cause, problem, right), (code, cause)
            slipped = Student(problem["data"], problem["settings"], code).answers
            if slipped["iteration1.root.split"] == right["iteration1.root.split"]:
                for key in problem["ask"]:
                    assert float(slipped[key]) == pytest.approx(float(right[key]), abs=0.06), code


def test_names_stay_inside_the_folder():
    names = ["../../x", "/etc/y", "..", "a/b", "a_b", "CON", "worksheet.json"]
    write("roster.csv", "\n".join(["student", *names]))
    output("worksheet house -o deep/hw --students roster.csv --seed 0")
    assert all(path.startswith(("deep/hw/", "roster")) for path in contents("."))
    assert len(list(Path("deep/hw/students").iterdir())) == len(names)
    marked = as_json("grade deep/hw deep/hw/students")["students"]
    assert sorted(m["student"] for m in marked if not m["error"]) == sorted(names)


def test_a_folder_is_not_overwritten_unasked():
    write("mine/notes.txt", "keep")
    assert "not a worksheet folder" in refusal("worksheet house -o mine --overwrite")
    output("worksheet house -o hw")
    write("hw/notes.txt", "keep")
    before = contents("hw")
    assert "--overwrite" in refusal("worksheet iq -o hw")
    assert "is an input" in refusal("worksheet hw/teacher/problem.yaml -o hw --overwrite")
    assert contents("hw") == before
    output("worksheet iq -o hw --overwrite")
    assert "IQ" in contents("hw")["students/sheet.md"]
    assert contents("hw")["notes.txt"] == "keep"


def test_every_format():
    output(f"worksheet house -o hw {SETTINGS} --format text,markdown,latex,html --format moodle")
    files = contents("hw")
    for end in ("txt", "md", "tex", "html"):
        assert "1200" in files[f"students/sheet.{end}"]
        assert "2242.33" in files[f"teacher/solution.{end}"]
    (question,) = ElementTree.parse("hw/teacher/moodle.xml").findall("question[@type='cloze']")
    text = question.findtext("questiontext/text")
    keys = [float(number) for number in re.findall(r"NUMERICAL:%100%(-?[\d.]+):", text)]
    assert keys[:7] == [154, 34, 24, 4, -16, -46, 809.2]
    assert "%100%Size < 1050" in html.unescape(html.unescape(text))
