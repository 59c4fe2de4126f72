"""Exercises that start from given gradients, or from current predictions."""

import pytest

import gbexplain
from tests.shell import as_json, attempt, output, refusal, write

TABLE = "x,g,h,now\n1,-0.5,0.25,0.1\n2,0.4,0.24,0.2\n3,0.3,0.21,0.3\n4,-0.8,0.16,0.4\n"
GIVEN = "t.csv --gradients g --hessians h --features x"


@pytest.fixture(autouse=True)
def table(empty_folder):
    write("t.csv", TABLE)


def test_one_tree_from_g_and_h():
    (iteration,) = as_json(f"run {GIVEN}")["iterations"]
    root, left, right = iteration["trees"][0]["nodes"]
    assert root["split"]["text"] == "x < 3.5"
    assert root["split"]["gain"] == pytest.approx(0.2**2 / 1.7 + 0.8**2 / 1.16 - 0.6**2 / 1.86)
    assert (left["weight"], right["weight"]) == pytest.approx((-0.2 / 1.7, 0.8 / 1.16))


def test_the_tree_is_added_to_a_base_margin():
    trace = as_json(f"run {GIVEN} --base-margin now --eta 0.5")
    assert trace["predictions"][3] == pytest.approx(0.4 + 0.5 * 0.8 / 1.16)


def test_without_hessians_gb_takes_the_mean_residual():
    trace = as_json("run t.csv --gradients g --features x --algo gb --eta 1 --fractions")
    assert trace["predictions"] == pytest.approx([-0.2 / 3] * 3 + [0.8])


def test_the_chain_ends_at_the_given_columns():
    assert as_json(f"derive {GIVEN} R.weight")["steps"]["data.h.4"]["value"] == 0.16


def test_a_column_that_may_be_a_target_is_not_a_feature_in_silence():
    assert "the features are x and now" in attempt("run t.csv --gradients g --hessians h").err
    named = as_json("run t.csv --gradients g --hessians h --target now")
    assert named["data"]["features"] == ["x"]


@pytest.mark.parametrize(
    "problem",
    [
        GIVEN,
        f"{GIVEN} --base-margin now",
        "t.csv --target g --base-margin now --features x -n 1",
        "house --subsample 0.8 --seed 3 -n 2",
        "ten-points -n 2",
    ],
)
def test_a_worksheet_keeps_its_problem(problem):
    assert attempt(f"worksheet {problem} -o one").status == 0
    stored = as_json("run one/teacher/problem.yaml")
    assert stored["iterations"] == as_json(f"run {problem}")["iterations"]
    output(f"worksheet {problem} -o many --variants 2 --seed 0")
    output("run many/teacher/v2/problem.yaml -o v2.json")
    marks = gbexplain.grade("many/teacher/v2/problem.yaml", "v2.json", accept_traces=True)
    assert {item.verdict for item in marks.students[0].items} == {"correct"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--hessians h", "--hessians needs --gradients"),
        ("--gradients g -n 2", "--gradients gives one tree"),
        ("--gradients g --loss logistic", "takes the place of --loss"),
        ("--gradients g --hessians h --algo gb", "--hessians belongs to xgb, and this run uses gb"),
        ("--gradients h --hessians g", "line 2, column g: a hessian must be a number of 0 or more"),
        ("--gradients g --holdout 0.5", "--holdout has no part"),
    ],
)
def test_what_does_not_go_with_them_is_named(flags, message):
    assert message in refusal(f"run t.csv {flags}")


def test_a_missing_gradient_is_refused():
    write("t.csv", TABLE.replace("0.4,0.24", ",0.24"))
    assert "line 3, column g: a gradient must be a number" in refusal(f"run {GIVEN}")
