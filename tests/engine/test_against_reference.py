"""Every candidate of every node against brute force, and what must hold on any table."""

import numpy as np
import pytest

import gbexplain
from tests.reference import Reference
from tests.tables import SHARED_LOSSES, random_problem

SUMS = ("n", "G", "H", "similarity", "sse", "weight")


def all_nodes(result):
    return [n for each in result.trace.iterations for tree in each.trees for n in tree.nodes]


def structure(result):
    return [(node.path, node.kind, node.split and node.split.text) for node in all_nodes(result)]


@pytest.mark.parametrize("fractions", [False, True])
@pytest.mark.parametrize("seed", range(80))
def test_every_candidate_of_every_node(seed, fractions):
    columns, options = random_problem(seed)
    result, reference = (
        gbexplain.run(columns, fractions=fractions, **options),
        Reference(columns, options),
    )

    def same(values):
        return values if fractions else pytest.approx(list(map(float, values)), rel=1e-9, abs=1e-9)

    def assert_same_sums(ours, theirs):
        assert [getattr(ours, name) for name in SUMS] == same([theirs[name] for name in SUMS])

    for iteration, tree in zip(result.trace.iterations, reference.trees, strict=True):
        nodes = iteration.trees[0].by_path
        assert set(nodes) == {path or "root" for path in tree}
        for path, expected in tree.items():
            node = nodes[path or "root"]
            assert (node.rows.tolist(), bool(node.stop)) == (expected["rows"], expected["is_leaf"])
            assert_same_sums(node, expected)
            for ours, theirs in zip(node.candidates, expected["candidates"], strict=True):
                at = ours.categories[0] if ours.categories else ours.threshold
                assert at == (
                    pytest.approx(float(theirs["at"])) if ours.operator == "<" else theirs["at"]
                )
                assert (ours.feature, ours.blocked) == (theirs["feature"], theirs["blocked"])
                assert ([ours.gain], ours.rank) == (same([theirs["gain"]]), theirs.get("rank"))
                assert_same_sums(ours.left, theirs["left"])
                assert_same_sums(ours.right, theirs["right"])
                assert (ours == node.split) == (theirs is expected["split"])
    assert result.predictions.tolist() == same(reference.predictions)


@pytest.mark.parametrize("seed", range(60))
def test_children_sum_to_the_parent_and_every_leaf_has_a_reason(seed):
    columns, options = random_problem(seed, SHARED_LOSSES)
    for node in all_nodes(gbexplain.run(columns, **options)):
        assert node.stop or len(node.children) == 2
        for c in node.candidates:
            sums = [c.left.n + c.right.n, c.left.G + c.right.G, c.left.H + c.right.H]
            assert sums == pytest.approx([node.n, node.G, node.H], abs=1e-9)
            assert (c.rank is None) == (c.blocked is not None)


@pytest.mark.parametrize("seed", range(60))
def test_row_order_changes_nothing(seed):
    columns, options = random_problem(seed, SHARED_LOSSES)
    order = np.random.RandomState(seed).permutation(len(columns["y"]))
    shuffled = {name: [values[i] for i in order] for name, values in columns.items()}
    one, other = gbexplain.run(columns, **options), gbexplain.run(shuffled, **options)
    assert structure(one) == structure(other)
    assert other.predictions == pytest.approx(one.predictions[order])


@pytest.mark.parametrize("seed", range(30))
def test_gb_is_xgb_with_no_penalty(seed):
    columns, options = random_problem(seed)
    for name in ("algo", "reg_lambda", "gamma", "alpha", "min_child_weight"):
        options.pop(name, None)
    gb, xgb = (
        gbexplain.run(columns, algo="gb", **options),
        gbexplain.run(columns, reg_lambda=0, **options),
    )
    assert structure(gb) == structure(xgb)
    assert gb.predictions == pytest.approx(xgb.predictions)


@pytest.mark.parametrize("seed", range(60))
def test_adding_1e9_to_the_target_changes_no_split(seed):
    columns, options = random_problem(seed)
    raised = {**columns, "y": [y + 1e9 for y in columns["y"]]}
    assert structure(gbexplain.run(raised, **options)) == structure(
        gbexplain.run(columns, **options)
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_weight_of_two_is_the_row_twice(seed):
    columns, options = random_problem(seed, ("squared", "logistic", "softmax", "absolute"))
    columns.pop("w", None)
    options |= {"weight": None, "min_leaf": 1}
    doubled = gbexplain.run(
        {name: [*values, values[0]] for name, values in columns.items()}, **options
    )
    columns["w"], options["weight"] = [2] + [1] * (len(columns["y"]) - 1), "w"
    assert gbexplain.run(columns, **options).predictions == pytest.approx(doubled.predictions[:-1])


def test_max_leaves_grows_best_first():
    # After x < 4.5, the right half has the wider gap (100 to 140) and so splits before the left.
    table = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [0, 0, 10, 10, 100, 100, 140, 140]}
    result = gbexplain.run(table, algo="gb", eta=1, n=1, max_leaves=3)
    assert result.predictions.tolist() == [5, 5, 5, 5, 100, 100, 140, 140]
    assert result.trace.tree(1).node("L").stop == "max_leaves"
