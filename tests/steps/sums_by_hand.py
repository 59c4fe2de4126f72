"""Sums over leaves, trees, features, rows and models, by brute force or from the libraries."""

from functools import partial
from itertools import combinations, permutations
from math import prod

import numpy as np
import pandas as pd

import gbexplain

RANDOM = np.random.RandomState(1)
WIDE = pd.DataFrame(RANDOM.rand(120, 15), columns=list("abcdefghijklmno"))
Y = WIDE @ np.linspace(1, 2, 15)
ROWS = WIDE[:3]


def all_but_the_largest(values, count):
    return sum(sorted(values, key=abs, reverse=True)[count:])


def contributions(fitted, **options):
    """(n_rows, n_features + 1), with the base last."""
    import xgboost

    booster = fitted.get_booster()
    return booster.predict(xgboost.DMatrix(ROWS), pred_contribs=True, **options).astype(float)


def boosted(n_trees, **options):
    from xgboost import XGBRegressor

    return XGBRegressor(n_estimators=n_trees, max_depth=3, n_jobs=1, **options).fit(WIDE, Y / 10)


def what_pages_leave_out():
    fitted = boosted(35)
    values = contributions(fitted)[:, :-1]
    along_paths = contributions(fitted, approx_contribs=True)[0, :-1]
    after = [fitted.predict(ROWS, iteration_range=(0, n))[0] for n in (29, 34)]
    found = {
        "shap.row1.others[features]": all_but_the_largest(values[0], 12),
        "predict_total.row1.others[features]": all_but_the_largest(along_paths, 10),
        "predict_margin.row1.others[trees]": after[1] - after[0],
        "mean_shap.o": np.abs(values[:, -1]).mean(),
    }
    return partial(gbexplain.load(fitted).derive, rows=ROWS), found


def leaves_of(tree, node=0, path="", z=None, o=None):
    """Each leaf's path and value, and by feature the share and the first row that pass to it."""
    z, o = z or {}, o or {}
    if tree.children_left[node] < 0:
        yield path, tree.value[node].item(), z, o
        return
    name = WIDE.columns[tree.feature[node]]
    own_side = "L" if WIDE[name][0] <= tree.threshold[node] else "R"
    for side, below in (("L", tree.children_left[node]), ("R", tree.children_right[node])):
        share = z.get(name, 1) * tree.n_node_samples[below] / tree.n_node_samples[node]
        passes = o.get(name, 1) * (side == own_side)
        yield from leaves_of(tree, below, path + side, z | {name: share}, o | {name: passes})


def leaf_by_leaf():
    """The root's feature is on the way to every leaf. R is a mean over every order of features."""
    from sklearn.tree import DecisionTreeRegressor

    fitted = DecisionTreeRegressor(max_depth=4, random_state=0).fit(WIDE, Y)
    name = WIDE.columns[fitted.tree_.feature[0]]
    head = f"shap.row1.iteration1.{name}"
    found = {}
    parts = []
    for path, value, z, o in leaves_of(fitted.tree_):
        others = [each for each in z if each != name]

        def chance(known, z=z, o=o, others=others):
            return prod(o[each] if each in known else z[each] for each in others)

        reach = np.mean([chance(order[: order.index(name)]) for order in permutations(z)])
        parts.append(value * (o[name] - z[name]) * reach)
        at = f"{head}.leaf[{path}]"
        found |= {at: parts[-1], f"{at}.reach": reach, f"{at}.chance[{name}]": z[name]}
        for size in range(len(z)):
            summed = sum(map(chance, combinations(others, size)))
            found[f"{at}.subsets[{size},{len(others)}]"] = summed
    found[f"{head}.others[leaves]"] = all_but_the_largest(parts, 8)
    return partial(gbexplain.load(fitted).derive, rows=ROWS), found


def combined_categories():
    """Only the two features together say anything, so the one tree's last split combines them."""
    import catboost

    codes = RANDOM.randint(4, size=(400, 2))
    table = pd.DataFrame(codes.astype(str), columns=["u", "v"])
    y = (codes.sum(axis=1) % 2 + (codes[:, 0] > 1) * (RANDOM.rand(400) < 0.4)) > 0
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    fitted = catboost.CatBoostClassifier(1, depth=2, max_ctr_complexity=2, **quiet)
    model = gbexplain.load(fitted.fit(table, y.astype(int), cat_features=["u", "v"]))
    players = model._subject.model
    assert set(players.player_at[players.splits]) == {0, 2}  # v is never alone
    row = catboost.Pool(table[:1], cat_features=["u", "v"])
    theirs = fitted.get_feature_importance(row, type="ShapValues")[0, 1]
    key = f"shap.row1.v.iteration1.shared[{players.player_names[2]}]"
    return partial(model.derive, rows=table[:1]), {key: theirs}


def losses_on_test_rows():
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.metrics import log_loss

    y = (Y.rank() // 41).astype(int)
    fitted = GradientBoostingClassifier(n_estimators=3, max_depth=2, random_state=0).fit(WIDE, y)
    test = WIDE[:20].assign(y=y[:20])
    shares = list(fitted.staged_predict_proba(WIDE[:20]))[1]
    scores = list(fitted.staged_decision_function(WIDE[:20]))[1]
    found = {
        "iteration2.held_out_mean_loss": log_loss(test.y, shares, labels=[0, 1, 2]),
        "iteration2.held_out_losses.test-0": -np.log(shares[0, y[0]]),
        "iteration2.class[1].held_out_margins.test-0": scores[0, 1],
    }
    return gbexplain.load(fitted, test=test).derive, found


def calibration():
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import GradientBoostingClassifier

    trees = GradientBoostingClassifier(n_estimators=2, max_depth=1, random_state=0)
    fitted = CalibratedClassifierCV(trees, cv=2).fit(WIDE, Y.median() < Y)
    each = [fold.predict_proba(ROWS)[0, 1] for fold in fitted.calibrated_classifiers_]
    found = {f"predict_after.row1.line{i + 1}": x for i, x in enumerate([*each, np.mean(each)])}
    return partial(gbexplain.load(fitted).derive, rows=ROWS), found


def two_models():
    models = boosted(5), boosted(8, learning_rate=0.1)
    a, b = map(contributions, models)
    gaps = np.abs(b.sum(axis=1) - a.sum(axis=1))
    found = {
        "mean_gap": gaps.mean(),
        "gap.row2": gaps[1],
        "change.row2": b[1].sum() - a[1].sum(),
        "change.row2.o": b[1, -2] - a[1, -2],
        "change.row2.base": b[1, -1] - a[1, -1],
        "change.row2.others[features]": all_but_the_largest((b - a)[1, :-1], 8),
        "b.sum_of_parts.row2": b[1].sum(),
    }
    return gbexplain.compare(*models, ROWS).derive, found


def classes_in_the_other_order():
    """From log-odds of 0, the left rows have G = ∓1 and H = 0.5, so their leaf adds ±2/3."""
    table = {"x": [1, 2, 3, 4], "y": list("aabb")}
    options = {"iterations": 1, "eta": 1, "reg_lambda": 1, "min_child_weight": 0}
    a, b = (gbexplain.run(table, positive=name, **options) for name in "ab")
    found = {"b.predict.1.aligned": 1 / (1 + np.exp(-2 / 3)), "b.shap.1.x.aligned": 2 / 3}
    return gbexplain.compare(a, b).derive, found


SAVED = (
    what_pages_leave_out,
    leaf_by_leaf,
    combined_categories,
    losses_on_test_rows,
    calibration,
    two_models,
    classes_in_the_other_order,
)
