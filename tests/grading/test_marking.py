"""What counts as right, and what one error costs."""

import pytest

import gbexplain
from tests import students
from tests.shell import as_json, output, prose, write


def verdicts(answers, data="house", **options):
    return [item.verdict for item in gbexplain.grade(data, answers, **options).students[0].items]


def by_key(line):
    return {item["key"]: item for item in as_json(line)["students"][0]["items"]}


def test_the_lesson_passes_under_gb():
    items = by_key("grade house lesson-gb.answers.yaml --algo gb")
    assert items["iteration1.L.weight"]["given"] == "-20.66"
    assert items["iteration1.root.split_sse"]["given"] == "916.5"
    assert all(item["points"] == item["max_points"] for item in items.values())


def test_the_lesson_loses_only_its_split_under_xgb():
    items = by_key("grade house lesson-xgb.answers.yaml")
    split = items.pop("iteration1.root.split")
    assert (split["verdict"], split["slip"]) == ("wrong", "not-best")
    for name in ("root.gain", "L.weight", "R.weight", "predictions.1", "predictions.5"):
        assert items[f"iteration1.{name}"]["verdict"] == "carried"
    assert all(item["points"] == item["max_points"] for item in items.values())


@pytest.mark.parametrize(
    "given", ["20.67", "20.66", "20.7", "20.6", "20.6667", "62/3", "20,67", " ≈ 20.67", "2.067e1"]
)
def test_ways_to_write_a_right_number(given):
    assert verdicts({"iteration1.R.weight": given}) == ["correct"]


@pytest.mark.parametrize("given", ["21", "20.8", "20.5", "62/4", "twenty", "62/0", "2**9", "nan"])
def test_wrong_numbers(given):
    assert verdicts({"iteration1.R.weight": given}) == ["wrong"]


@pytest.mark.parametrize("given", ["Size < 1050", "size<=1050", "Size ≤ 1000", "Size >= 1100"])
def test_splits_are_compared_by_their_rows(given):
    assert verdicts({"iteration1.root.split": given}) == ["correct"]


@pytest.mark.parametrize(
    "text",
    [
        "base:154\niteration1.root.split: Size < 1050",
        "base:154",
        "base = 154  # the mean",
        "base: 770/5 = 154",
        "iteration1.residuals: [] -34, -24, -4, 16, 46  # 5 numbers",
        "iteration1.residuals: [-34,-24, -4,16,46]",
        "iteration1.predictions: [138,5, 138,5, 138,5, 174,67, 174,67]",
        "iteration1.root.split: size<1050 sq ft",
        "iteration1.root.split: 1050",
    ],
)
def test_right_answers_as_students_type_them(text):
    assert set(verdicts(write("a.yaml", text))) == {"correct"}


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("Size < 950", ["wrong", "carried", "carried"]),
        ("Size < 950, missing right", ["wrong", "carried", "carried"]),
        ("Size < 950 or missing", ["correct", "wrong", "wrong"]),
    ],
)
def test_the_numbers_show_where_a_student_sent_missing_values(split, expected):
    # The gradients are 20, 10 and −30. The gap belongs on the left, and these sums leave it out.
    table = {"Size": [800, None, 1100], "Price": [120, 130, 170]}
    answers = {"root": {"split": split}, "L": {"G": 20, "H": 1}}
    assert verdicts({"iteration1": answers}, table) == expected


def test_sides_follow_a_mirrored_split():
    answers = {"root": {"split": "Size > 1050"}, "L": {"weight": 20.67}, "R": {"weight": -15.5}}
    assert verdicts({"iteration1": answers}) == ["correct"] * 3


def test_a_tied_split_passes():
    assert verdicts({"iteration2.root.split": "Beds < 2.5"}) == ["tied"]


def test_an_error_is_carried_into_the_next_iteration():
    # From a base of 150: G_L = 50, so w_L = −12.5, and row 1 has 137.5 and misses by −17.5.
    answers = {"base": 150, "iteration1.L.weight": -12.5, "iteration2.residuals.1": -17.5}
    assert verdicts(answers) == ["wrong", "carried", "carried"]


def test_a_repeated_slip_costs_once():
    answers = {"iteration1.L.weight": -20.67, "iteration1.R.weight": 31}
    assert verdicts(answers) == ["wrong", "carried"]


def test_nothing_is_carried_from_gradients_of_zero():
    answers = {"gradients": [0] * 5, "root": {"gain": 0}, "L": {"weight": 0}}
    assert set(verdicts({"iteration1": answers})) == {"wrong"}


def test_a_prediction_that_was_never_updated_fails_however_near():
    assert verdicts({"iteration1.predictions.1": 154}, eta=0.001) == ["wrong"]


def test_pruning_is_marked_and_followed():
    assert verdicts({"iteration1.root.pruned": "yes"}, "iq", reg_lambda=1) == ["correct"]
    answers = {"iteration1.root.pruned": "no", "iteration1.predictions.2": 31.2}
    assert verdicts(answers, "iq", reg_lambda=1) == ["wrong", "carried"]


def test_candidates_classes_and_new_rows():
    assert verdicts({"iteration1.root.candidate[Size<850].gain": 809.2}) == ["correct"]
    # Setosa splits off whole: G = 50 × (1/3 − 1) and H = 50 × 2/9, so w = 33.33 / 12.11.
    assert verdicts({"iteration1.class[setosa].L.weight": 2.7523}, "iris") == ["correct"]
    kid = "data: {Age: [8, 12, 14], IQ: [20, 34, 38]}\nnew_rows: {kid: {Age: 11}}"
    options = {"base": 30, "eta": 0.3, "reg_lambda": 0, "iterations": 1}
    assert verdicts({"predict.kid": 31.8}, write("p.yaml", kid), **options) == ["correct"]


def test_a_tolerance_replaces_the_digits():
    write("p.yaml", "data: {Age: [8, 12, 14], IQ: [20, 34, 38]}\ntolerance: {abs: 0.5}")
    assert [verdicts({"base": n}, "p.yaml") for n in (31, 31.2)] == [["correct"], ["wrong"]]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("L.weight: -29", "−29 is −G/H: you left out λ. That gives −58 / 2 = −29.00"),
        ("L.weight: -29", "It should be −58 / (2 + 1) = −19.33"),
        ("L.weight: -3.7", "none of the usual slips gives it"),
        ("L.weight: -19", "give more digits"),
        ("L.wieght: -19.33", "Did you mean 'iteration1.L.weight', "),
        ("residuals: [1, 2]", "has 2 values, and needs 5"),
    ],
)
def test_feedback(answer, said):
    assert said in prose(f"grade house {write('a.yaml', f'iteration1.{answer}')} --force Size<950")


def test_with_ask_only_those_keys_count_and_a_missing_one_is_blank():
    write("a.yaml", "base: 154\niteration3.root.gain: 215.96")
    (marked,) = as_json("grade house.yaml a.yaml")["students"]
    assert (marked["score"], marked["max_score"]) == (1, 10)
    assert {item["verdict"] for item in marked["items"][1:]} == {"blank"}


@pytest.mark.parametrize("problem", ["house", "picnic --depth 2", "iris -n 1", "dosage", "iq"])
def test_a_trace_is_a_key_and_on_request_an_answer_file(problem):
    output(f"run {problem} -o key.json")
    assert "--accept-traces" in as_json("grade key.json key.json")["students"][0]["error"]
    items = by_key("grade key.json key.json --accept-traces")
    assert {item["verdict"] for item in items.values()} == {"correct"}


def test_a_handed_in_trace_cannot_change_the_settings():
    output("run house --lambda 0 -o theirs.json")
    items = by_key("grade house theirs.json --accept-traces")
    assert items["iteration1.L.similarity"]["slip"] == "forgot-lambda"
    sums = [items[f"iteration1.{node}.residual_sum"]["given"] for node in ("root", "L", "R")]
    assert sums == ["0.0", "-62.0", "62.0"]


def test_correct_work_by_hand_gets_full_marks():
    for seed, marked in students.honest_papers(range(100)):
        assert marked.score == marked.max_score > 0, seed


@pytest.mark.parametrize("seed", [*range(12), 17, 189])
def test_a_slip_followed_through_is_named_and_charged_once(seed):
    papers = list(students.slipped_papers([seed]))
    assert len(papers) > 4
    for _, slip, marked in papers:
        assert students.is_named_and_charged_once(slip, marked), slip


def test_random_numbers_earn_next_to_nothing():
    items = [item for _, items in students.guessed_papers(range(15)) for item in items]
    assert sum(item.points > 0 for item in items) < 0.03 * len(items)


def test_too_few_digits_are_blamed_on_no_slip():
    """0.5 is 4/7 cut off, but is nearer to what a base in log₁₀ gives."""
    write("p.yaml", "data: {x: [1, 2, 3, 4, 5, 6, 7], y: [0, 1, 1, 0, 1, 0, 1]}")
    (item,) = by_key(f"grade p.yaml {write('a.yaml', 'gradients.1: 0.5')}").values()
    assert (item["verdict"], item["slip"]) == ("wrong", None)
    assert "give more digits" in item["feedback"]
    (item,) = by_key(f"grade p.yaml {write('a.yaml', 'gradients.1: 0.53')}").values()
    assert item["slip"] == "log-base-ten"
    assert verdicts({"gradients.1": "0.6"}, "p.yaml") == ["correct"]
