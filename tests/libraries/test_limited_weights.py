"""Poisson loss, base margins, class weights and limits on weights, against XGBoost itself."""

import pytest

from gbexplain.commands.start import start
from gbexplain.libraries.verify import verify
from gbexplain.problem.options import parse_options
from tests.shell import as_json, refusal, write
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
