"""AdaBoost, against the figures of a textbook and against hand arithmetic."""

import json
import math
from fractions import Fraction

import jsonschema
import numpy as np
import pytest

import gbexplain
from gbexplain.methods.adaboost.kernel import round_of
from tests.shell import as_json, output, prose, refusal, write
from tests.tables import syllabus_problem

XOR = "a,b,y\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n"


def column(trace, name):
    return [iteration[name] for iteration in trace["iterations"]]


def splits(trace):
    return [each["trees"][0]["nodes"][0]["split"]["text"] for each in trace["iterations"]]


def test_the_ten_points():
    trace = as_json("run ten-points")
    jsonschema.validate(trace, json.loads(output("schema trace")))
    assert splits(trace) == ["x < 2.5", "x < 8.5", "x < 5.5"]
    assert column(trace, "error") == pytest.approx([0.3, 3 / 14, 2 / 11])
    assert column(trace, "alpha") == pytest.approx([0.4236, 0.6496, 0.7520], abs=5e-5)
    assert column(trace, "Z") == pytest.approx([0.9165, 0.8207, 0.7714], abs=5e-5)
    last = [1 / 8] * 3 + [11 / 108] * 3 + [7 / 108] * 3 + [1 / 8]
    assert column(trace, "weights")[2] == pytest.approx(last)
    assert trace["predictions"] == [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]
    page = prose("run ten-points")
    assert "tied with x < 8.5" in page
    assert "3 0.1818 0.7520 0.7714 0.5802 0.0000" in page


def test_fractions_are_exact():
    vote = round_of(gbexplain.run("ten-points", fractions=True).trace.tree(2))
    assert vote.error == Fraction(3, 14)
    assert set(vote.weights) == {Fraction(1, 22), Fraction(1, 6), Fraction(7, 66)}
    assert "(1/14) / (2 × (3/14)) = 1/6" in prose("run ten-points --fractions")


def test_without_the_half_only_alpha_and_z_change():
    half, full = as_json("run ten-points"), as_json("run ten-points --vote full")
    assert column(full, "alpha") == pytest.approx(
        [math.log(7 / 3), math.log(11 / 3), math.log(4.5)]
    )
    assert column(full, "Z")[0] == pytest.approx(0.7 + 0.3 * 7 / 3)
    np.testing.assert_allclose(column(full, "weights"), column(half, "weights"))
    assert column(full, "mean_loss") == pytest.approx(column(half, "mean_loss"))


@pytest.mark.parametrize(
    ("stump", "score"),
    [("error", 0.3), ("gini", 0.7 * 24 / 49), ("entropy", 0.7 * 0.9852281360342515)],
)
def test_the_three_measures(stump, score):
    derived = as_json(f"derive ten-points --stump {stump} 'root.candidate[x<2.5].{stump}'")
    assert derived["value"] == pytest.approx(score)


def test_a_stumps_sides_vote_opposite_ways_even_where_one_class_leads_on_both():
    table = {"x": [1, 2, 3, 4, 5], "y": ["b", "b", "a", "b", "b"]}
    by_error = gbexplain.run(table, algo="adaboost", n=1, always_split=True).trace.tree()
    assert ([leaf.weight for leaf in by_error.leaves], round_of(by_error).error) == ([-1, 1], 0.4)
    by_gini = gbexplain.run(table, algo="adaboost", n=1, features="x", stump="gini").trace.tree()
    assert ([leaf.weight for leaf in by_gini.leaves], round_of(by_gini).error) == ([1, 1], 0.2)


def test_three_classes_use_samme():
    first = as_json("run iris --algo adaboost")["iterations"][0]
    assert (first["error"], first["alpha"]) == pytest.approx((1 / 3, math.log(2) + math.log(2)))
    assert sorted(set(np.round(first["weights"], 9))) == pytest.approx([1 / 300, 4 / 300], 1e-6)
    assert "SAMME" in refusal("run iris --algo adaboost --vote half")


def test_a_perfect_tree_stops_the_run():
    write("t.csv", "x,y\n1,no\n5,no\n7,yes\n")
    trace = as_json("run t.csv --algo adaboost -n 9")
    assert (trace["stopped"], column(trace, "error"), trace["predictions"]) == (
        "perfect",
        [0],
        [-1, -1, 1],
    )
    assert "with ε = 0 no row is left to attend to" in prose("run t.csv --algo adaboost")
    assert "It stopped there" in refusal("split t.csv --algo adaboost --iteration 2")


def test_a_tree_at_chance_stops_the_run():
    write("xor.csv", XOR)
    trace = as_json("run xor.csv --algo adaboost")
    assert (trace["stopped"], column(trace, "error"), column(trace, "alpha")) == (
        "chance",
        [0.5],
        [0],
    )
    assert "no better than chance" in prose("run xor.csv --algo adaboost --fractions")


def test_a_round_can_be_given_its_stump():
    trace = as_json("run ten-points --force 'x<8.5' --force '2:x<2.5'")
    assert splits(trace)[:2] == ["x < 8.5", "x < 2.5"]
    assert column(trace, "error")[:2] == pytest.approx([0.3, 3 / 14])


@pytest.mark.parametrize("seed", range(0, 150, 5))
def test_the_training_error_is_within_the_bound(seed):
    columns, options = syllabus_problem(seed, most_rows=30)
    result = gbexplain.run(columns, **options | {"iterations": 6})
    last = result.trace.settings.iterations
    error, bound = (
        json.loads(result.derive(f"iteration{last}.{x}").to_json())["value"]
        for x in ("training_error", "bound")
    )
    assert error <= bound + 1e-12
    assert round_of(result.trace.tree(last)).weights.sum() == pytest.approx(1)


def test_the_vote_at_a_new_point():
    (row,) = as_json("predict ten-points --row x=4.2")["rows"]
    assert row["margin"] == pytest.approx(-0.4236 + 0.6496 - 0.7520, abs=1e-4)
    assert row["predicted_class"] == "-1"


def test_the_report_draws_the_rows_for_each_round():
    page = output("run ten-points --format html")
    assert page.count("each with an area in proportion to its new weight.</figcaption>") == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("house --algo adaboost", "AdaBoost for regression (AdaBoost.R2) is not covered"),
        ("ten-points --loss squared", "AdaBoost for regression"),
        ("ten-points --lambda 1", "--lambda belongs to xgb, and this run uses adaboost"),
        (
            "ten-points --subsample 0.5",
            "--subsample belongs to gb and xgb, and this run uses adaboost",
        ),
        ("house --stump gini", "--stump belongs to adaboost, and this run uses xgb"),
        ("ten-points --like xgboost --algo adaboost", "--like xgboost is xgb"),
        ("ten-points --like sklearn --stump error", "not a setting of scikit-learn's AdaBoost"),
        ("ten-points --fractions -n 11", "over the limit of 10"),
    ],
)
def test_what_it_lacks_is_named(line, message):
    assert message in refusal(f"run {line}")
