"""Finished trees: the walker, and the importance and held-out loss that come from them."""

import json

import numpy as np
import pytest

import gbexplain
from gbexplain.engine import forest
from gbexplain.engine.tree import rows_by_leaf
from gbexplain.libraries.loading import load_model
from gbexplain.trace import run as trace_run

RANDOM = np.random.RandomState(0)
X = RANDOM.rand(60, 3).round(2)
AMOUNT = (1 + X[:, 0] + 2 * X[:, 1] * X[:, 2] + RANDOM.rand(60)).round(2)
CLASS = np.array(list("abc"))[AMOUNT.argsort().argsort() // 20]
KINDS = [
    {"algo": "gb"},
    {"algo": "xgb", "gamma": 0.3, "subsample": 0.6},
    {"algo": "adaboost", "y": CLASS},
]


def trained(y=AMOUNT, **options):
    table = {"u": X[:, 0], "v": X[:, 1], "w": X[:, 2], "y": y}
    return gbexplain.run(table, iterations=4, depth=2, **options)


@pytest.mark.parametrize("block", [1, 7, 130, 8192])
def test_blocks_of_any_size_give_the_librarys_margins(block, monkeypatch):
    xgboost = pytest.importorskip("xgboost")
    rows = np.where(X < 0.15, np.nan, X)
    table = xgboost.DMatrix(rows, np.unique(CLASS, return_inverse=True)[1])
    booster = xgboost.train({"objective": "multi:softprob", "num_class": 3}, table, 3)
    model = load_model(booster)
    monkeypatch.setattr(forest, "_BLOCK", block)
    margins = model.margins(rows.T, model.base[:, None].repeat(60, axis=1))
    np.testing.assert_allclose(margins.T, booster.predict(table, output_margin=True), atol=1e-6)
    leaves = model.reach(rows.T) - model.forest.roots[:, None]
    assert (booster.predict(table, pred_leaf=True) == leaves.T).all()


@pytest.mark.parametrize("options", KINDS)
def test_training_needs_no_walk(options, monkeypatch):
    monkeypatch.delattr(forest.Forest, "_walk")
    assert len(trained(**options).trace.scores) == 5


@pytest.mark.parametrize(
    "options", [*KINDS, {"subsample": 0.5, "max_leaves": 3}, {"algo": "forest", "y": CLASS}]
)
def test_the_grower_leaves_every_row_where_the_walker_would(options):
    trace = trained(**options).trace
    for tree in map(trace.tree, (1, 2, 3, 4)):
        walked = rows_by_leaf(tree.grown, trace.setup.X)
        assert tree.reached.keys() == walked.keys()
        assert all(tree.reached[path].tolist() == walked[path].tolist() for path in walked)


@pytest.mark.parametrize("options", KINDS)
def test_margins_that_are_worked_out_again_are_those_that_were_kept(options, monkeypatch):
    kept = trained(**options).trace.grow()
    monkeypatch.setattr(trace_run, "_KEPT_MARGINS", 0)
    forgotten = trained(**options).trace.grow()
    for number in (3, 1, 2, 4, 2):
        ours, theirs = (trace.tree(number) for trace in (forgotten, kept))
        assert (ours.after == theirs.after).all()
        assert (ours.inputs.cover == theirs.inputs.cover).all()


def test_a_split_that_serves_several_outputs_counts_once():
    xgboost = pytest.importorskip("xgboost")
    settings = {"multi_strategy": "multi_output_tree", "tree_method": "hist", "max_depth": 2}
    booster = xgboost.train(settings, xgboost.DMatrix(X, np.c_[AMOUNT, X[:, 2]]), 3)
    features = json.loads(gbexplain.load(booster).importance().to_json())["features"]
    assert {x["feature"]: x["weight"] for x in features if x["weight"]} == booster.get_score()


def test_no_iteration_is_best_under_a_changing_delta(capsys):
    result = trained(algo="gb", loss="huber", holdout=0.3)
    assert json.loads(result.to_json())["best_iteration"] is None
    result.show("markdown")
    page = " ".join(capsys.readouterr().out.split())
    assert "Held-out mean loss" in page
    assert "cannot say which iteration is best" in page
    assert "loss is lowest" not in page


@pytest.mark.parametrize("objective", ["reg:gamma", "reg:tweedie", "count:poisson"])
def test_a_model_has_one_held_out_loss_with_or_without_its_table(objective, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    rows = xgboost.DMatrix(X, AMOUNT, feature_names=list("uvw"))
    booster = xgboost.train({"objective": objective, "max_depth": 2}, rows, 2)
    table = {"u": X[:, 0], "v": X[:, 1], "w": X[:, 2], "y": AMOUNT}
    alone = json.loads(gbexplain.load(booster, test=table).to_json())
    replayed = gbexplain.run(table, model=booster, test=table)
    held = [score.held_out_mean for score in replayed.trace.scores]
    assert alone["held_out_mean_losses"] == pytest.approx(held, rel=1e-5)
    replayed.save(tmp_path / "trace.json")
    assert (gbexplain.run(tmp_path / "trace.json").predictions == replayed.predictions).all()
