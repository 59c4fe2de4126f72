"""Interventional SHAP by brute force: every order, with a library predicting each mixed row."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest

import gbexplain


def values(predict, row, background):
    """`row` is a DataFrame's one row, and `predict` gives a number for each row of a DataFrame."""

    @cache
    def expected(known):
        mixed = background.copy()
        for name in known:
            mixed[name] = row[name].array.take([0] * len(mixed))
        return float(np.mean(predict(mixed), dtype=float))

    orders = list(permutations(background.columns))
    found = dict.fromkeys(background.columns, 0.0)
    for order in orders:
        for i, name in enumerate(order):
            before = frozenset(order[:i])
            found[name] += (expected(before | {name}) - expected(before)) / len(orders)
    return expected, found


def saved():
    """How to derive keys, and what they come to. One tree has too many features to list."""
    pandas = pytest.importorskip("pandas")
    ensemble = pytest.importorskip("sklearn.ensemble")
    random = np.random.RandomState(0)
    table = pandas.DataFrame(random.rand(60, 5), columns=list("abcde"))
    y = 5 * table.a * table.b + table.c + random.randn(60)
    fitted = ensemble.GradientBoostingRegressor(n_estimators=2, max_depth=2, random_state=0).fit(
        table, y
    )
    fitted.set_params(n_estimators=3, max_depth=5, warm_start=True).fit(table, y)
    row = table[:1]
    background = table[20:32]
    head = "shap_background.row1"
    expected, whole = values(fitted.predict, row, background)
    numbers = {f"{head}.{name}": value for name, value in whole.items()}
    numbers[f"{head}.base"] = expected(frozenset())
    for i, (tree,) in enumerate(fitted.estimators_):
        used = sorted({table.columns[at] for at in tree.tree_.feature if at >= 0})
        assert (len(used) > 4) == (i == 2)
        expected, own = values(
            lambda x, tree=tree: 0.1 * tree.predict(x.to_numpy()), row, background
        )
        at = f"{head}.iteration{i + 1}"
        numbers |= {f"{at}.{name}": own[name] for name in used}
        if len(used) <= 4:
            first, second = used[:2]
            numbers[f"{at}.expected[{first}]"] = expected(frozenset(first))
            change = expected(frozenset(used[:2])) - expected(frozenset(first))
            numbers[f"{at}.marginal[{second}|{first}]"] = change
    model = gbexplain.load(fitted)
    return lambda key: model.derive(key, rows=row, background=background), numbers
