"""Poisson loss, base margins, class weights and limits on weights, against XGBoost itself."""

import pytest

from gbexplain.commands.start import start
from gbexplain.libraries.verify import verify
from gbexplain.problem.options import parse_options
from tests.shell import as_json, output, refusal, write
from tests.tables import random_problem


@pytest.mark.parametrize("like", [None, "xgboost", "xgboost-exact"])
@pytest.mark.parametrize("seed", range(60))
def test_xgboost_agrees(seed, like):
    losses = "poisson", "squared", "logistic"
    columns, options = random_problem(seed, losses, 30, text=False, limits=True)
    options |= {"algo": "xgb", "like": like, "min_leaf": None}
    assert verify(start(columns, parse_options(options)).trace.problem).differences == []


def test_poisson_by_hand():
    """μ = 3, so G is 3 − 1 + 3 − 1 = 4 on the left, H is 6, and w = −4 / (6 + 1)."""
    write("t.csv", "x,y\n1,1\n2,1\n3,5\n4,5\n")
    left = as_json("split t.csv --loss poisson")["candidate"]["left"]
    assert (left["G"], left["H"], left["weight"]) == pytest.approx((4, 6, -4 / 7))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--monotone Size=2", "+1 or -1"),
        ("--monotone Rooms=+1", "no feature 'Rooms'"),
        ("--scale-pos-weight 2", "needs logistic loss"),
        ("--algo gb --max-delta-step 1", "belongs to xgb"),
        ("--algo gb --loss poisson", "needs --algo xgb"),
        ("--base-margin Beds --base 3", "neither --base"),
    ],
)
def test_settings_that_do_not_fit(flags, cause):
    assert cause in refusal(f"run house {flags}")


def test_a_split_is_scored_before_it_sets_limits():
    scoring, _, leaves = output("split house --monotone Size=+1").partition("A leaf's weight")
    assert "min(" not in scoring
    assert "high_L = (−15.50 + 20.67) / 2 = 2.58" in leaves.replace("20.667", "20.67").replace(
        "15.500", "15.50"
    )
