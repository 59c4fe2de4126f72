"""Each step's value and expression give what the kernels or `by_hand.py` give.

A new kind of step fails here until `by_hand.py` has its key, and one of `EVERY_KIND` reaches it.
One that only a finished model has goes in `by_library.py`.
"""

import importlib
import json
import pkgutil
import random
import re
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

import pytest

import gbexplain
from gbexplain.commands.derive import derive
from gbexplain.commands.start import start
from gbexplain.problem.options import parse_options
from tests.shell import write
from tests.steps import (
    background_by_hand,
    by_hand,
    by_library,
    forest_by_hand,
    influence_by_hand,
    sums_by_hand,
    tree_by_hand,
)
from tests.steps.math_json import calculate
from tests.tables import any_problem

EVERY_KIND = (
    2,
    6,
    8,
    14,
    19,
    26,
    31,
    32,
    37,
)  # seeds whose problems between them have every kind of step
EVERY_TREE = (0, 1, 2, 4)


@cache
def definitions():
    """Every method that `@step` makes into a step, wherever in the package it is written."""
    found = {}
    for module in pkgutil.walk_packages(gbexplain.__path__, "gbexplain."):
        for owner in vars(importlib.import_module(module.name)).values():
            for name, member in vars(owner).items() if isinstance(owner, type) else ():
                if type(member).__name__ == "Definition":
                    found[f"{owner.__name__}.{name}"] = member
    return found


def kind_of(key):
    """The name of a key's step, such as weight for iteration1.L.weight."""
    parts = re.sub(r"\[.*?\]", "", key).split(".")
    if parts[-1] in ("others", "aligned", "shared", "reach", "chance", "subsets"):
        return parts[-1]
    if parts[-1] == "leaf":
        return "leaf_part"
    if parts[0].startswith(("predict", "mean_", "gap", "change")):
        return parts[0]
    if "sum_of_parts" in parts:
        return "sum_of_parts"
    if parts[0].startswith("shap"):
        if parts[-1] in ("expected", "marginal"):
            return parts[-1]
        if parts[2].startswith("iteration"):
            return "tree_shap"
        return "shap_base" if parts[-1] == "base" else "shap"
    return next(part for part in reversed(parts) if not part[-1].isdigit())


def problem(seed):
    """A run with held-out and new rows, and what each of its keys should come to."""
    columns, options = any_problem(seed)
    n_rows = len(columns["y"])
    rows = {str(i + 1): {name: columns[name][i] for name in columns} for i in range(n_rows)}
    unseen = {}
    if "gradients" not in options:
        mixed = {name: cells[n % n_rows] for n, (name, cells) in enumerate(columns.items())}
        unseen = {"test-1": mixed, "test-2": rows["1"]}
        held_out = {name: [row[name] for row in unseen.values()] for name in columns}
        options["test"] = held_out
    path = write("problem.yaml", json.dumps({"data": columns, "new_rows": unseen}))
    trace = json.loads(gbexplain.run(path, **options).to_json(all=True))
    worked = by_hand.Run(trace, rows, unseen)
    run = start(path, parse_options(options))
    return partial(derive, run), worked.numbers() | influence_by_hand.numbers(worked)


def tree_problem(seed):
    """The held-out rows are the table's own with their features shuffled."""
    columns, options = tree_by_hand.problem(seed)
    held_out = columns | {"k": columns["k"][::-1], "x": columns["x"][1:] + columns["x"][:1]}
    expected = tree_by_hand.Tree(columns, options).numbers(tree_by_hand.rows_of(held_out))
    return partial(derive, start(columns, parse_options(options | {"test": held_out}))), expected


def saved(make):
    model, rows, expected = make()
    return partial(model.derive, rows=rows), expected


class Check(NamedTuple):
    key: str
    expected: float
    value: float
    calculated: float  # from its expression

    @property
    def holds(self):
        return [self.value, self.calculated] == pytest.approx([self.expected] * 2, 1e-6, 1e-6)


def checks(derive_key, expected, keys):
    """Of these keys, and of all that they are derived from."""
    found = {}
    for key in keys:
        if key in found:
            continue
        derived = json.loads(derive_key(key).to_json())
        steps = derived["steps"] | {key: derived["steps"][derived["key"]]}
        for name in steps.keys() & expected.keys() - found.keys():
            calculated = calculate(steps[name]["expression"], steps)
            found[name] = Check(name, expected[name], steps[name]["value"], calculated)
    return list(found.values())


def keys_by_kind(expected):
    found = defaultdict(list)
    for key in sorted(expected):
        found[kind_of(key)].append(key)
    return found


def assert_right(derive_key, expected, seed=0):
    """Two keys of each kind are derived. Returns the kinds."""
    kinds = keys_by_kind(expected)
    keys = [key for own in kinds.values() for key in random.Random(seed).choices(own, k=2)]
    assert [check for check in checks(derive_key, expected, keys) if not check.holds] == []
    return set(kinds)


def every_kind():
    return [
        *map(problem, EVERY_KIND),
        *map(tree_problem, EVERY_TREE),
        *map(forest_by_hand.problem, forest_by_hand.EVERY_KIND),
        *map(saved, by_library.SAVED),
        background_by_hand.saved(),
        *(make() for make in sums_by_hand.SAVED),
    ]


def test_every_kind_of_step_has_an_independent_check():
    checked = set().union(*(assert_right(*each) for each in every_kind()))
    assert checked == {definition.name for definition in definitions().values()}


@pytest.mark.parametrize("seed", range(40, 120))
def test_random_runs(seed):
    assert len(assert_right(*problem(seed), seed)) > 20


@pytest.mark.parametrize("seed", range(30))
def test_random_trees(seed):
    assert len(assert_right(*tree_problem(seed), seed)) > 6


@pytest.mark.slow
def test_a_broken_formula_is_noticed_at_its_own_step(monkeypatch):
    problems = [(*each, keys_by_kind(each[1])) for each in every_kind()]

    def is_noticed(definition):
        with monkeypatch.context() as patch:
            right = definition.formula
            patch.setitem(vars(definition), "formula", lambda place: right(place) * 1.001)
            return any(
                not check.holds and kind_of(check.key) == definition.name
                for derive_key, expected, kinds in problems
                for key in kinds[definition.name][-20:]
                for check in checks(derive_key, expected, [key])
            )

    assert [name for name, each in definitions().items() if not is_noticed(each)] == []
