"""What `grade`, `why` and `practice` claim in words, each held to a reference."""

import random
import re
from fractions import Fraction
from pathlib import Path

import pytest

import gbexplain
from tests import students
from tests.grading.test_slipped_lines import graded
from tests.shell import as_json, attempt, output, prose, write

CASES = Path(__file__).parent / "cases"
AMOUNTS = f"'{CASES}/amounts.csv' --model '{CASES}/amounts.json'"
HOUSE = "data: {Size: [800, 900, 1000, 1100, 1200], Price: [120, 130, 150, 170, 200]}\n"


def explanations(line):
    return [match["explanation"] for match in as_json(f"why {line}")["matches"]]


@pytest.mark.parametrize(
    ("cells", "slips"),
    [
        # The residuals are −34, −24, −4, 16 and 46.
        ("1, 2, 4, 7, 9", [None] * 5),
        ("34, 24, 4, -16, 9", ["sign"] * 4 + [None]),
        ("-34, -24, 4, 16, 46", [None, None, "sign", None, None]),
    ],
)
def test_a_slip_must_give_half_of_a_lists_wrong_numbers(cells, slips):
    items = graded("house", f"residuals: [{cells}]")["items"]
    assert [item["slip"] for item in items] == slips
    assert not any("none of the usual" in x["feedback"] for x in items if x["given"] == "4")


@pytest.mark.parametrize(
    ("others", "is_followed"),
    [
        ("", False),
        ("iteration1.L.weight: -15.5", False),
        ("iteration2.root.G: -5", True),  # minus the sum of the list
        # These are carried from the base, and not from the list.
        ("base: 150\niteration1.L.weight: -12.5", False),
        ("iteration1.L.weight: -10\niteration2.root.H: 5", False),
    ],
)
def test_later_answers_are_said_to_follow_only_if_they_do(others, is_followed, caplog):
    paper = graded("house", f"iteration2.residuals: [1.1, 1.2, 1.3, 1.7, -0.3]\n{others}")
    assert bool(paper["status"]) == is_followed
    assert ("later answers follow" in caplog.text) == is_followed


@pytest.mark.parametrize(
    ("unasked", "score", "said"),
    [
        ("L.G: 40", 0, "follows from your iteration1.L.G, '40', which is wrong"),
        ("root.H: 9\nL.G: 40", 0, "follows from your iteration1.L.G, '40', which is wrong"),
    ],
)
def test_the_unasked_answer_that_is_blamed_is_one_that_leads_there(unasked, score, said):
    write("p.yaml", f"{HOUSE}ask: [L.weight]")
    paper = graded("p.yaml", f"{unasked}\nL.weight: -10")  # −40 / (3 + 1)
    assert paper["score"] == score
    assert said in paper["items"][0]["feedback"]


def test_an_unasked_error_that_leads_nowhere_costs_nothing():
    write("p.yaml", f"{HOUSE}ask: [L.G, L.weight]")
    items = graded("p.yaml", "root.H: 9\nL.G: 40\nL.weight: -10")["items"]
    assert [item["verdict"] for item in items] == ["wrong", "carried"]


def test_a_slip_first_made_in_an_unasked_answer_is_not_said_to_follow_from_it():
    write("p.yaml", f"{HOUSE}ask: [R.weight]")
    (item,) = graded("p.yaml", "L.weight: -20.67\nR.weight: 31")["items"]
    assert (item["verdict"], item["slip"]) == ("wrong", "forgot-lambda")
    assert item["feedback"].startswith("31 is −G/H: you left out λ. That gives −(−62) / 2")


def exact_gains(columns, settings):
    """Of every split of the first root, in fractions."""
    y = columns["y"]
    residuals = [value - Fraction(sum(y), len(y)) for value in y]

    def score(rows):
        return sum(residuals[i] for i in rows) ** 2 / (len(rows) + settings.get("lambda", 0))

    for name in "AB":
        for limit in sorted(set(columns[name]))[1:]:
            left = [i for i, x in enumerate(columns[name]) if x < limit]
            right = [i for i in range(len(y)) if i not in left]
            yield f"{name} < {limit}", score(left) + score(right)


@pytest.mark.parametrize("seed", range(15))
def test_what_is_said_of_a_split(seed):
    columns, settings = students.exercise(seed, loss="squared")
    columns["y"] = [value % 3 for value in columns["y"][1:]] + [3]  # so that some gains tie
    gains = dict(exact_gains(columns, settings))
    for split, gain in gains.items():
        (item,) = students.items_as_json(
            gbexplain.grade(columns, {"root.split": split}, **settings)
        )
        said = item["feedback"]
        is_best = gain == max(gains.values())
        assert (item["verdict"] == "correct" or "is as good as" in said) == is_best
        if "up to rounding" in said:
            assert 0 < max(gains.values()) - gain < 0.1
        if scores := re.search(r"Its gain is (\S+), and that of .* is (\S+)\.$", said):
            expected = [float(gain), float(max(gains.values()))]
            assert list(map(float, scores.groups())) == pytest.approx(expected, abs=0.0051)


def test_the_only_candidate_is_not_told_that_another_is_better():
    # Each side has one row above the mean and one as far below it.
    write("t.csv", "x,y\n1,10\n1,20\n2,10\n2,20\n")
    (item,) = graded("t.csv", "root.split: x < 1.5")["items"]
    assert (item["verdict"], item["slip"]) == ("wrong", None)
    assert "gains nothing" in item["feedback"]


@pytest.mark.parametrize("seed", range(10))
def test_what_is_said_of_a_number(seed):
    """The simulated students, who share no code with the marker, are the reference."""
    problem, dice = students.exercise(seed, loss="squared"), random.Random(seed)
    right = students.Student(*problem).answers
    slipped = [students.Student(*problem, slip).answers for slip in students.SLIPS[1:]]
    keys = [key for key in right if re.fullmatch(r"iteration1\.[LR]\.(G|H|weight|sse)", key)]
    for key in keys:
        sibling = key.translate(str.maketrans("LR", "RL"))
        tried = [right.get(sibling, "1.23"), f"{float(right[key]):.0f}", f"{dice.random():.2f}"]
        for given in tried:
            (item,) = students.items_as_json(
                gbexplain.grade(problem[0], {key: given}, **problem[1])
            )
            said = item["feedback"]
            if "none of the usual slips" in said:
                assert given not in [answers.get(key) for answers in slipped]
            if "other side" in said and sibling in right:
                assert float(given) == pytest.approx(float(right[sibling]), abs=0.05)
            if "too rough" in said:
                assert 0 < abs(float(given) - float(right[key])) < 1
            if item["verdict"] == "wrong" and not item["slip"]:
                should_be = re.search(r"(\S+?)\.?$", said)[1].replace("−", "-")
                assert float(should_be) == pytest.approx(float(right[key]), rel=1e-3, abs=0.05)


def test_from_your_earlier_answers_is_said_only_where_they_matter():
    # From a base of 150, G_L = 50 and H_L is still 3.
    weight, H = (
        graded("house", f"base: 150\n{answer}")["items"][1]["feedback"]
        for answer in ("L.weight: 77.7", "L.H: 77.7")
    )
    assert weight.endswith("From your earlier answers, −50 / (3 + 1) = −12.50")
    assert "earlier" not in H


def test_a_slip_made_since_the_first_iteration_is_not_called_this_steps_alone():
    # With the first weights turned, the same three rows have G = 108.5, so w is turned to 27.125.
    answers = "iteration2.root.candidate[Size<1050].L.weight: 27.125"
    (item,) = graded("house", answers)["items"]
    assert item["feedback"].startswith("27.125 follows from the weight with its sign turned")


def test_the_likeliest_reading_comes_first():
    assert explanations("house --got 15.5")[0].startswith("For the weight of node L in iteration 1")
    assert "you left out λ" in explanations("house --got -20.67")[0]
    assert "is right" in explanations("house --got -20.67 --algo gb")[0]


def test_a_features_part_in_a_prediction():
    xgboost = pytest.importorskip("xgboost")
    booster = xgboost.Booster(model_file=CASES / "amounts.json")
    # The table's first row, and its sixth.
    rows = xgboost.DMatrix([[60, 52], [60, 27]], feature_names=["age", "hours"])
    shap = booster.predict(rows, pred_contribs=True)
    totals = booster.predict(rows, pred_contribs=True, approx_contribs=True)
    for row, name in enumerate(("row 1", "row 6")):
        assert explanations(f"{AMOUNTS} --got {shap[row, 1]:.4f}")[0].endswith(
            f"is right: it is the SHAP value of hours for {name}."
        )
        assert explanations(f"{AMOUNTS} --got {totals[row, 1]:.4f}")[0].endswith(
            f"is right: it is the total that hours adds along the paths of {name}."
        )
    command = re.search(r"gbexplain (predict .* --id 1)", prose(f"why {AMOUNTS} --got 6.7876"))
    assert "6.7876" in output(f"{command[1]} --digits 4")


def test_a_threshold_that_float32_has_moved():
    days = 20180125, 20180127, 20180129, 20180130, 20180131, 20180131
    rows = [f"{day},{y}" for day, y in zip(days, (1, 1, 2, 1, 9, 10), strict=True)]
    write("dates.csv", "\n".join(["day,y", *rows]))
    # Above 2²⁴ a float32 is even.
    (said,) = explanations("dates.csv --got 20180132")
    assert "float32, which rounds 20180131 up to that. Here it is day < 20180130.5." in said
    assert "float32" not in explanations("house --got 1100")[0]


@pytest.mark.parametrize(
    ("got", "how"),
    [
        # The similarity of the second right leaf is (193/6)² / 4 = 258.673611.
        ("258.67", "is right:"),
        ("258.6", "is right, cut off:"),
        ("258.673584", "is right, as far as float32 holds it:"),
        ("258.73", "is right, but for rounding on the way:"),  # 32.17² / 4
    ],
)
def test_right_says_what_it_allows_for(got, how):
    assert how in explanations(f"house --key iteration2.R.similarity --got {got}")[0]


@pytest.mark.parametrize("seed", range(5))
def test_each_match_of_why_has_the_value_that_it_names(seed):
    """The reference is the number under that key, in a run with the settings named."""
    columns, settings = students.exercise(seed, loss="squared")
    other = students.Student(columns, settings | {"eta": 1.0}).answers
    asking = students.Asking(columns, settings)
    for key in ("iteration1.predictions.1", "iteration1.root.H", "base"):
        for got in filter(None, [other.get(key)]):
            for match in asking.matches("iteration1.predictions.2", got):
                if match["slip"] in (None, "another-place", "other-settings", "nearly"):
                    run = gbexplain.run(columns, **settings | match["settings"])
                    step = students.Exam(run.trace).keys
                    value = step.step(step.parse(match["key"])).value
                    assert value == pytest.approx(float(got), abs=0.051)
                    is_asked = match["key"] == "iteration1.predictions.2"
                    assert is_asked != (match["slip"] == "another-place")


@pytest.mark.slow
def test_a_slip_that_chance_could_give_is_not_stated_as_a_fact():
    said = [as_json(f"why dosage-class -n 3 --got 0.{n}")["matches"] for n in range(311, 399, 17)]
    assert {match["slip"] for matches in said for match in matches} <= {None, "by-chance"}


def test_the_tutor_calls_a_tied_split_as_good():
    # In iteration 2, Size < 950 and Beds < 2.5 divide the rows alike.
    said = attempt("practice house --iteration 2 --ask root.split", b"Beds < 2.5").out
    assert "Right. It is as good as Size < 950" in said
