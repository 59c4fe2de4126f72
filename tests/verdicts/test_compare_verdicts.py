"""What `compare` concludes, held to two runs by brute force."""

import random
import re

import pytest

from tests.shell import as_json, prose, write
from tests.verdicts.brute_runs import Run, problem
from tests.verdicts.run_pages import command_page, says, section, tables

VARIED = {
    "xgb": {"lambda": [0, 1, 5], "gamma": [0, 6, 24], "eta": [0.5, 1], "min_leaf": [1, 2, 3]},
    "gb": {"eta": [0.5, 1, 2], "depth": [1, 2, 3], "iterations": [1, 2], "min_leaf": [1, 2]},
    "adaboost": {"stump": ["error", "gini"], "depth": [1, 2], "min_leaf": [1, 2, 3]},
}


def partings(one, other):
    """The first difference of any kind, and the first in shape."""
    first = None
    for m, trees in enumerate(zip(one.trees, other.trees, strict=False), start=1):
        pairs = [(x, trees[1][x.path]) for x in one.kept(trees[0]) if x.path in trees[1]]
        for a, b in pairs:
            place = f"iteration {m}, {f'node {a.path}' if a.path else 'root'}"
            if bool(a.stop) != bool(b.stop):
                return first, f"{place}: only one of them splits"
            if not a.stop and a.chosen.left != b.chosen.left:
                return first, f"{place}: they choose different splits"
            if not a.stop and a.chosen.condition != b.chosen.condition:
                first = first or f"{place}: they divide the rows alike"
        for a, b in (pair for pair in pairs if pair[0].stop):
            place = f"iteration {m}, {f'node {a.path}' if a.path else 'root'}"
            if one.is_adaboost and (a.weight, a.output) != (b.weight, b.output):
                how = "votes for another class" if a.weight != b.weight else "adds another amount"
                first = first or f"{place}: the leaf has the same rows, but {how}"
            elif a.weight != b.weight:
                first = first or f"{place}: the same leaf has another weight"
            elif a.output != b.output:
                first = first or f"{place}: the weight is the same, but η takes another share"
    return first, None


@pytest.mark.parametrize("seed", range(150))
def test_where_two_runs_part_and_which_ends_lowest(seed):
    columns, options = problem(seed)
    options.pop("force", None)
    dice = random.Random(seed)
    name, values = dice.choice(list(VARIED[options["algo"]].items()))
    values = dice.sample(values, 2)
    one, other = runs = [Run(columns, options | {name: value}) for value in values]
    page = command_page("compare", columns, options, f"--vary {name}={values[0]},{values[1]}")
    first, shape = partings(one, other)
    expected = [f"They first part at {first or shape}"] if first or shape else []
    expected += [f"Their trees first differ in shape at {shape}"] if first and shape else []
    stated = re.findall(r"The(?:y first part|ir trees first differ).*", page)
    assert [x[: len(y)] for x, y in zip(stated, expected, strict=True)] == expected
    assert ("They make the same splits and leaves" in page) == (not expected)
    assert ("Every split divides the rows in the same way" in page) == bool(first and not shape)
    if one.is_adaboost:
        return
    for run, row in zip(runs, tables(section(page, "The first tree"))[0], strict=True):
        root = run.trees[0][""]
        fate = {None: "kept", "pruned": "pruned"}.get(root.stop, "no split")
        assert (row[3], row[5]) == (root.chosen.text if root.chosen else "none", fate)
    if options["loss"] == "squared":
        lower = values[other.losses[-1] < one.losses[-1]]
        expected = [] if one.losses[-1] == other.losses[-1] else [f"{name} = {lower}"]
        assert re.findall(r"ends lowest with (.*)\.", page) == expected


def test_runs_that_end_equally_low_are_all_named():
    assert "ends lowest" not in prose("compare ten-points --vary vote=half,full -n 9")
    page = prose("compare house --lambda 0 -n 1 --vary depth=1,4,5")
    assert "ends lowest with depth = 4 and depth = 5." in page


@pytest.mark.parametrize("vary", ["depth=1,6", "eta=0.01,0.05", "lambda=0,20"])
def test_a_run_overfits_only_if_another_does_better_on_held_out_rows(vary):
    runs = as_json(f"compare noisy --vary {vary}")["runs"]
    fits = min(runs, key=lambda run: run["losses"][-1])
    predicts = min(runs, key=lambda run: run["held_out_mean_losses"][-1])
    name = vary.partition("=")[0]
    verdict = f"On the held-out rows {name} = {predicts['value']} does better, so {name} = "
    says(
        prose(f"compare noisy --vary {vary}"),
        "So does the held-out one." if fits is predicts else f"{verdict}{fits['value']} overfits.",
    )


@pytest.mark.parametrize("line", ["iris --vary algo=xgb,adaboost", "noisy -n 2 --vary seed=1,2"])
def test_runs_that_cannot_be_set_side_by_side_are_not_called_alike(line):
    page = prose(f"compare {line}")
    assert "They part at the start: they" in page
    assert "Every split divides" not in page
    assert "overfits" not in page


def test_y_is_written_as_each_run_predicts_it():
    assert "4 −1 −1 −1 5" in prose("compare ten-points --vary vote=half,full")
    write("t.csv", "x,y\n1,no\n5,no\n7,yes\n")
    assert re.search(r" 1 −1 −1 0 0\.\d+ 2 ", prose("compare t.csv --vary algo=adaboost,xgb"))
