"""Sampling, histograms and leaf-wise growth, by hand."""

import numpy as np
import pytest

import gbexplain
from gbexplain.engine.conventions import equal_bins
from tests.shell import as_json, output, prose, refusal, text_of

PRICES = np.array([120, 130, 150, 170, 200])


def test_a_tree_is_that_of_its_own_rows_and_every_row_is_updated():
    tree = as_json("run house --subsample 0.6 -n 1 --seed 4")["iterations"][0]["trees"][0]
    drawn, (root, *leaves) = tree["drawn_rows"], tree["nodes"]
    assert (len(drawn), root["G"]) == (3, pytest.approx((154 - PRICES[drawn]).sum()))
    table = {"Size": 800 + 100 * np.array(drawn), "Price": PRICES[drawn]}
    alone = gbexplain.run(table, base=154, n=1).trace.tree()
    assert [leaf["weight"] for leaf in leaves] == [leaf.weight for leaf in alone.leaves]
    left, right = (154 + leaf["weight"] for leaf in leaves)
    sizes = np.arange(800, 1300, 100)
    assert (
        tree["rows"]["predictions"]
        == np.where(sizes < root["split"]["threshold"], left, right).tolist()
    )
    page = prose("run house --subsample 0.6 -n 1 --seed 4")
    assert f"draws 3 of the 5 rows (IDs {', '.join(str(i + 1) for i in drawn)})" in page
    assert "was not drawn, so it had no part" in page


def test_the_same_seed_gives_the_same_bytes_and_each_tree_its_own_draw():
    line = "run iris --subsample 0.5 --colsample 0.5 --json"
    assert output(line) == output(line) != output(f"{line} --seed 1")
    trees = [tree for each in as_json(line[:-7])["iterations"] for tree in each["trees"]]
    assert len({tuple(tree["drawn_rows"]) for tree in trees}) == 9
    for tree in trees:
        assert {x["feature"] for x in tree["nodes"][0]["candidates"]} == set(tree["drawn_features"])


def test_a_draw_is_fixed_for_good():
    """A stored trace holds only its seed."""
    expected = np.sort(np.random.RandomState([7, 2, 0, 0]).permutation(5)[:3]).tolist()
    trace = as_json("run house --subsample 0.6 --seed 7")
    assert trace["iterations"][1]["trees"][0]["drawn_rows"] == expected


def test_a_split_on_a_feature_that_was_not_drawn():
    (drawn,) = as_json("run house --colsample 0.5")["iterations"][0]["trees"][0]["drawn_features"]
    other = {"Size": "Beds<2.5", "Beds": "Size<950"}[drawn]
    assert "its feature was not drawn" in prose(
        f"split house --colsample 0.5 --threshold '{other}'"
    )
    marked = gbexplain.grade("house", {"iteration1.root.split": other}, colsample=0.5)
    assert marked.students[0].items[0].verdict == "wrong"


@pytest.mark.parametrize(
    ("values", "n_bins", "edges"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], 4, [2.5, 4.5, 6.5]),
        ([1, 2, 3], 8, [1.5, 2.5]),
        ([1, 1, 1, 1, 1, 2, 3, 4], 2, [1.5]),
        ([1, 2, 3, 4, 4, 4, 4, 4], 2, [3.5]),
        ([1, 2, np.nan, np.nan, 3, 4], 2, [2.5]),
        ([np.nan, np.nan], 2, []),
    ],
)
def test_bins_hold_equal_numbers_of_rows(values, n_bins, edges):
    assert equal_bins(np.array(values, dtype=float), n_bins).tolist() == edges


def test_the_histogram_the_scan_and_the_gain_lost():
    """Two bins of Size part at 950, and so miss the best split, at 1050."""
    line = "house --max-bin 2 -n 1"
    trace = as_json(f"run {line}")
    assert trace["bins"] == {"Size": [950], "Beds": [2.5]}
    assert trace["iterations"][0]["trees"][0]["nodes"][0]["n_candidates"] == 2
    assert as_json(f"derive {line} 'root.bin[Size,2].G'")["value"] == 4 - 16 - 46
    assert as_json(f"derive {line} root.lost_gain")["value"] == pytest.approx(280)
    page = prose(f"run {line}")
    assert "1 950 2 58 2 58 2 2 no limit 3 −58 3 0 5" in page
    assert "Gain lost 2242.33 − 1962.33 = 280.00" in page
    assert "R is the parent less L" in page
    assert "divides the rows of one bin" in prose(f"split {line} --threshold 1050")


def test_a_long_histogram_adds_up():
    random = np.random.RandomState(0)
    x = random.rand(900)
    page = text_of(gbexplain.run({"x": x, "y": (x > 0.5) + random.rand(900)}, max_bin=30, n=1))
    rows = page.partition("G so far")[2].partition("Each gap")[0].splitlines()[2:-1]
    assert [int(row.replace("no limit", "-").split()[2]) for row in rows] == [360, *[30] * 6, 360]


def test_the_queue_of_leaves():
    page = prose("run dosage --max-leaves 3 --gamma 0 -n 1")
    assert "1 root: 120.33 root Dosage < 15 2 R: 140.17 R Dosage < 30" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--subsample 0", "more than 0 and at most 1"),
        ("--colsample 80", "more than 0 and at most 1"),
        ("--like sklearn --colsample 0.5", "--colsample is not a setting of scikit-learn"),
        ("--like xgboost-exact --max-bin 8", "--max-bin is ignored by XGBoost's exact method"),
        (
            "--like lightgbm --subsample 0.5",
            "--subsample is not among the settings that --like lightgbm",
        ),
        ("--cat-l2 1", "--cat-l2 needs --like lightgbm"),
        ("--eta 1e100", "below the limit of 1e+100"),
        ("--lambda 1e101", "within the limit of 1e+100"),
    ],
)
def test_a_setting_out_of_place_is_named(flags, message):
    assert message in refusal(f"run house {flags}")
