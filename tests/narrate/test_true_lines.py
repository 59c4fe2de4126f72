"""Every printed line is true on a calculator, in every format."""

import json
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
import xgboost
from lightgbm import LGBMClassifier
from sklearn import ensemble

import gbexplain
from gbexplain.expression import Symbol
from gbexplain.narrate.lessons.topics import TOPICS
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.worked_line import calculated
from gbexplain.render.formula import break_formula
from gbexplain.steps.step import Given
from tests import calculator, students
from tests.shell import output, prose, write
from tests.tables import LOSSES, random_problem, syllabus_problem

READERS = {
    "text": calculator.lines_of_text,
    "markdown": calculator.lines_of_latex,
    "latex": calculator.lines_of_latex,
    "html": calculator.lines_of_html,
}


@pytest.fixture(autouse=True)
def wide_terminal(empty_folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "2000")


def assert_true(page, format="text", at_least=1, approximate=0):
    false, count, loose = calculator.check(READERS[format](page))
    assert false == []
    assert "but the value in use is" not in page.replace("\xa0", " ")
    assert count >= at_least
    assert len(loose) <= approximate, loose


def test_the_calculator_can_fail():
    lines = ["S = (−32.17)² / (3 + 1) = 258.67", "S = (−32.1667)² / (3 + 1) = 258.67"]
    assert calculator.check(lines)[:2] == ([("(−32.17)² / (3 + 1)", "258.67")], 2)
    assert calculator.check(calculator.lines_of_latex(r"$\frac{1}{3} = 0.34$"))[0]
    assert calculator.check(calculator.lines_of_text("half its gain, ½ × 170.67 = 85.33, is"))[0]


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("G = 12.8 + (−12.8) ≈ 8.9e−16", True),
        ("w = 1/3 × 2 = ≈0.67", True),
        ("w = 1/3 × 2 = ≈0.68", False),
        ("S = (−32.17)² / (3 + 1) ≈ 258.67", True),
        ("S = (−32.1667)² / (3 + 1) ≈ 258.73", False),
        ("w = 62 / (3 + 1) ≈ 15.51", False),
        ("w₁ = 0.540816 / 2.408163 ≈ 0.1667", False),
    ],
)
def test_the_calculator_lets_approximately_cover_only_rounding(line, holds):
    false, count, _ = calculator.check([line])
    assert (not false, count) == (holds, 1)


@pytest.mark.parametrize(
    ("result", "written"),
    [
        (0.3, "x = 100000.1 − 99999.8 = 0.30"),
        (0.3125, "x = 100000.1 − 99999.8 ≈ 0.31"),  # float32's steps are 1/128 there
        (7.5, "x = 100000.1 − 99999.8 = 0.30 but the value in use is 7.50"),
    ],
)
def test_a_line_that_does_not_hold_says_so(result, written):
    difference = Given("", "a", 100000.1) - Given("", "b", 99999.8)
    line = calculated(Figures(), Symbol("x"), difference, result=result)
    assert " ".join(break_formula(line, 200)) == written


def test_a_sum_that_only_rounding_keeps_from_zero_says_so():
    write("t.csv", "x,y\n1,200000\n2,201000\n3,204000\n")
    # float32 holds the mean as 201666.671875, which is 1/192 too high for each of three rows.
    page = prose("run t.csv --like xgboost --depth 1 -n 1 --min-child-weight 0")
    assert "= 0.02 which but for the library's rounding is 0" in page


def test_operands_get_the_fewest_digits_that_lead_to_the_result():
    page = output("run house")
    assert "S_R = (−32.1667)² / (3 + 1) = 258.67" in page  # 32.167² / 4 is 258.679
    assert "S_P = (−5.17)² / (5 + 1) = 4.45" in page
    assert "G_R = −11.5 + 4.667 + (−25.333) = −32.17" in page
    assert "last digits" not in page


def shown(capsys, report, format="text", **view):
    report.show(format, **view)
    return capsys.readouterr().out


@pytest.mark.parametrize("seed", range(120))
def test_random_runs(seed, capsys):
    columns, options = random_problem(seed, LOSSES, most_rows=16, limits=seed % 2)
    format = ["text", "markdown", "latex"][seed % 3]
    page = shown(
        capsys,
        gbexplain.run(columns, **options),
        format,
        detail="full",
        digits=[None, 1, 4, 0][seed % 4],
    )
    assert_true(page, format, approximate=1)


@pytest.mark.parametrize("seed", range(60))
def test_random_runs_under_a_preset(seed, capsys):
    columns, options = random_problem(seed, LOSSES, missing=False)
    options["like"] = (
        ["xgboost", "xgboost-exact"][seed // 2 % 2] if options["algo"] == "xgb" else "sklearn"
    )
    options["min_leaf"] = 1
    if options["loss"] == "squared" and seed % 3 == 0:
        columns["y"] = [200_000 + 1_000 * y for y in columns["y"]]
    assert_true(shown(capsys, gbexplain.run(columns, **options), detail="full"), approximate=2)


@pytest.mark.parametrize("seed", range(75))
def test_random_runs_of_the_other_methods(seed, capsys):
    columns, options = syllabus_problem(seed)
    format = ["text", "markdown", "latex"][seed % 3]
    page = shown(capsys, gbexplain.run(columns, **options), format, detail="full")
    assert_true(page, format, approximate=1)


@pytest.mark.parametrize("seed", range(20))
def test_random_runs_in_fractions(seed, capsys):
    columns, options = random_problem(seed)
    assert_true(shown(capsys, gbexplain.run(columns, fractions=True, **options), detail="full"))


@pytest.mark.parametrize(
    "problem", ["house", "house --algo gb", "dosage-class", "rent --loss huber -n 1"]
)
def test_a_report_and_the_lines_behind_its_numbers(problem):
    page, _, behind = output(f"run {problem} --format html").partition('id="derivations"')
    assert_true(page, "html", at_least=10)
    assert_true(behind, "html", at_least=30)


@pytest.mark.parametrize(
    "line",
    [
        "split --threshold 950",
        "split house --iteration 2 --threshold 850",
        "split picnic --alpha 0.1",
        "run iq --gain paper",
        "compare house --vary lambda=0,1,10",
        "compare house --vary eta=0.1,0.3",
        "predict dosage-class --id 2",
        "predict iris --id 60",
        "why house --got 258.67",
        "derive house iteration3.root.gain --all",
        "derive iris iteration2.loss --levels 4",
        "derive noisy iteration2.held_out_mean_loss --levels 3",
        "derive house --algo gb --loss quantile --weight Beds iteration2.loss --all",
    ],
)
def test_other_commands(line):
    assert_true(output(line))


def test_lessons():
    assert_true("".join(output(f"learn {topic}") for topic in TOPICS), at_least=5)


@pytest.mark.parametrize("seed", range(12))
def test_feedback(seed):
    columns, settings = students.exercise(seed)
    answers = students.Student(columns, settings).answers
    wrong = {k: v if "split" in k else f"{float(v) * 1.3 + 1:.2f}" for k, v in answers.items()}
    items = json.loads(gbexplain.grade(columns, wrong, **settings).to_json())["students"][0][
        "items"
    ]
    lines = [re.split(r"\. |answers, ", item["feedback"])[-1] for item in items]
    assert_true("\n".join(f"  {line}" for line in lines), at_least=5)


def test_a_solution():
    output("worksheet house -o hw --variants 2 --eta 0.3")
    assert_true(Path("hw/teacher/v2/solution.md").read_text(), "markdown", at_least=30)


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
@pytest.mark.parametrize("subsample", [1, 0.6])
def test_a_saved_model(objective, subsample):
    random = np.random.RandomState(0)
    X = random.rand(300, 3).round(2)
    y = 50 * X[:, 0] + random.randn(300).round(1)
    y = y if objective.startswith("reg") else y > 30
    settings = {"objective": objective, "max_depth": 2, "subsample": subsample}
    xgboost.train(settings, xgboost.DMatrix(X, y), 3).save_model("m.json")
    np.savetxt("t.csv", np.c_[X, y], "%g", ",", header="a,b,c,y", comments="")
    page = output("run t.csv --model m.json --detail full")
    assert_true(page, at_least=50)
    assert not re.search(r"= −?(0\.0000\d|\d\.\de−)", page)  # float32's noise


MODELS = {
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=2, max_depth=2, subsample=0.7),
    "lightgbm": lambda: LGBMClassifier(
        n_estimators=2, max_depth=2, min_child_samples=3, verbose=-1
    ),
    "sklearn": lambda: ensemble.GradientBoostingRegressor(n_estimators=2, max_depth=3),
    "adaboost": lambda: ensemble.AdaBoostClassifier(n_estimators=3, random_state=0),
}


@pytest.mark.parametrize("library", MODELS)
@pytest.mark.parametrize(
    "number", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 2, 3))]
)
def test_a_saved_model_with_a_table_that_it_was_not_trained_on(library, number, capsys):
    random = np.random.RandomState(number)
    table = pandas.DataFrame(random.rand(74, 3).round(2), columns=["a", "b", "c"])
    y = (50 * table["a"] + 20 * table["b"] + 5 * random.randn(74)).round(1)
    table["y"] = (
        np.digitize(y, [[35], [25, 45]][number % 2]) if library in ("lightgbm", "adaboost") else y
    )
    model = MODELS[library]().fit(table[14:].drop(columns="y"), table["y"][14:])
    run = gbexplain.run(table[:14], model=model)
    assert_true(shown(capsys, run, detail="full"), at_least=10, approximate=2)
    assert_true(shown(capsys, run, "html"), "html", at_least=30, approximate=100)


def test_a_long_sum_shows_its_first_terms_and_how_its_values_repeat():
    write("t.csv", "x,y\n" + "0,1\n" * 5 + "0,0\n" * 15 + "1,1\n" * 20)
    # p is 25/40, so g is −0.375 where y is 1, and 0.625 where it is 0.
    sum_of_g = "G_L = −0.375 + (−0.375) + … (18 more) = 5 × (−0.375) + 15 × 0.625 = 7.5"
    assert sum_of_g in prose("run t.csv -n 1")


@pytest.mark.parametrize("seed", range(20))
def test_a_column_has_one_number_of_decimals(seed, capsys):
    columns, options = random_problem(seed, LOSSES)
    page = shown(capsys, gbexplain.run(columns, **options), "markdown", detail="full")
    tables = re.findall(r"(?:^\|.*\n)+", page.replace("**", ""), re.MULTILINE)
    assert len(tables) >= 4
    for table in tables:
        for column in zip(*(row.split("|") for row in table.splitlines()[2:]), strict=True):
            numbers = [re.fullmatch(r" −?\d+(?:\.(\d+))? ", cell) for cell in column]
            assert len({len(number[1] or "") for number in numbers if number}) <= 1, table


def test_a_comparison_is_true_as_printed():
    assert "its gain, 170.667, is below γ = 170.67" in prose("run iq --gamma 170.67")
    assert "½ × 170.667 = 85.33, is below" in prose("run iq --gain paper")


def test_a_classification_ends_with_each_row_and_the_accuracy():
    ending = prose("run dosage-class").partition("Final predictions")[2]
    assert "1 −0.6 0.3543 0 0 2 0.6 0.6457 1 1" in ending  # 0.3 × ∓2, and its sigmoid
    assert "Accuracy = 4 / 4 = 1.0000" in ending


@pytest.mark.parametrize("seed", range(30))
def test_pages_that_explain_a_model(seed, capsys):
    columns, options = random_problem(seed, LOSSES, most_rows=40, limits=seed % 2)
    result = gbexplain.run(columns, **options | {"depth": 6})
    reports = result.shap(id=2), result.importance(), result.predict(id=1)
    pages = "".join(shown(capsys, report, "latex") for report in reports)
    assert_true(pages, "latex", at_least=0, approximate=len(pages))
