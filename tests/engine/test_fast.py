"""The tuned search against the plain one."""

import numpy as np
import pytest

import gbexplain
from gbexplain.engine import fast
from gbexplain.engine.conventions import Conventions
from gbexplain.engine.fast import bins, bounds, shortlist
from tests.benchmarks.harness import as_columns, make_table
from tests.tables import LOSSES, random_problem


def decisions(columns, **options):
    trace = gbexplain.run(columns, **options).trace
    trees = [trace.grown(i + 1) for i in range(trace.settings.iterations)]
    nodes = [(path, node) for each in trees for tree in each for path, node in tree.items()]
    return [(path, n.split, n.stop, n.output) for path, n in nodes], [n.gain or 0 for _, n in nodes]


def assert_same_as_plain(monkeypatch, columns, **options):
    tuned, tuned_gains = decisions(columns, **options)
    with monkeypatch.context() as patch:
        patch.setattr(Conventions, "fast", False)
        plain, gains = decisions(columns, **options)
    assert tuned == plain
    assert tuned_gains == pytest.approx(gains, rel=1e-7, abs=1e-9 * max(gains))


@pytest.fixture(params=["scans", "bounds"])
def way(request, monkeypatch):
    if request.param == "bounds":
        monkeypatch.setattr(fast, "BINNED_ROWS", 0)
        monkeypatch.setattr(fast, "ROWS_PER_BIN", 0)
        monkeypatch.setattr(bounds, "_OPENED_AT_ONCE", 200)


@pytest.mark.parametrize("seed", range(120))
def test_same_splits_and_ties(way, monkeypatch, seed):
    columns, options = random_problem(seed, LOSSES, most_rows=[12, 60, 300][seed % 3])
    if seed % 7 == 0:
        options["max_leaves"] = 5
    assert_same_as_plain(monkeypatch, columns, **options)


@pytest.mark.parametrize("seed", range(60))
def test_with_bins_and_samples(way, monkeypatch, seed):
    columns, options = random_problem(seed, LOSSES, most_rows=[12, 60, 300][seed % 3])
    options |= [
        {"max_bin": 2 + seed // 4},
        {"subsample": 0.6},
        {"colsample": 0.5},
        {"max_bin": 7, "subsample": 0.8},
    ][seed % 4]
    assert_same_as_plain(monkeypatch, columns, **options)


@pytest.mark.parametrize("scale", [1e-80, 1, 1e80])
@pytest.mark.parametrize("reg_lambda", [0, 1])
def test_an_outlier_in_one_node_does_not_blur_another(way, monkeypatch, scale, reg_lambda):
    X, y = make_table(300, 5)
    y[:3] += 1e9
    assert_same_as_plain(monkeypatch, as_columns(X, y * scale), depth=5, reg_lambda=reg_lambda)


@pytest.mark.parametrize("reg_lambda", [0, 1])
def test_saturated_probabilities(way, monkeypatch, reg_lambda):
    table = as_columns(*make_table(200, 5, "logistic"))
    assert_same_as_plain(monkeypatch, table, depth=2, n=6, eta=3, reg_lambda=reg_lambda)


@pytest.mark.parametrize("kind", ["continuous", "few values", "missing"])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_tree_that_starts_with_bins_and_ends_with_scans(monkeypatch, kind, loss):
    assert_same_as_plain(monkeypatch, as_columns(*make_table(6000, 5, loss, kind)), depth=7, n=1)


def test_pure_noise_where_bounds_rule_out_little(monkeypatch):
    X, _ = make_table(5000, 5)
    noise = np.random.RandomState(1).standard_cauchy(5000)
    assert_same_as_plain(monkeypatch, as_columns(X, noise), depth=4, algo="gb")


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(shortlist, "THREAD_ROWS", 0)
    table = as_columns(*make_table(9000, 6, "logistic", "missing"))
    assert decisions(table, depth=8, jobs=3) == decisions(table, depth=8)


@pytest.mark.parametrize("reg_lambda", [0, 1])
@pytest.mark.parametrize("outlier", [0, 1e9])
def test_histograms_by_subtraction(way, monkeypatch, reg_lambda, outlier):
    X, y = make_table(3000, 5, kind="missing")
    y[:3] += outlier
    assert_same_as_plain(monkeypatch, as_columns(X, y), depth=6, max_bin=64, reg_lambda=reg_lambda)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e305])
def test_the_grid_gives_what_a_binary_search_gives(scale):
    values = np.random.RandomState(0).standard_cauchy(5000).clip(-999, 999).round(2) * scale
    edges = np.unique(values)[3::7]
    assert (bins.positions(values, edges) == edges.searchsorted(values, side="right")).all()
