"""Arrays out, against each library's own: python -m tests.benchmarks.numbers_out [SHRINK]

One thread, by CPU time. The models have 300 trees on 30 features. Ours is given the fitted
estimator, so its time includes asking that for its own predictions.
"""

import os
import sys
import time
import warnings

import numpy as np

import gbexplain
from tests.benchmarks.harness import machine, make_table, seconds, side_by_side


def main(shrink=1, repeats=3):
    import lightgbm
    import xgboost

    X, y = make_table(10_000 + 100_000 // shrink, 30)
    rows = X[10_000:]
    X = X[:10_000]
    y = y[:10_000]
    n_trees = max(2, 300 // shrink)
    settings = {"n_estimators": n_trees, "learning_rate": 0.1, "n_jobs": 1}
    regressor = xgboost.XGBRegressor(max_depth=6, **settings).fit(X, y)
    classifier = xgboost.XGBClassifier(max_depth=6, **settings).fit(X, y > np.median(y))
    leaf_wise = lightgbm.LGBMRegressor(verbose=-1, **settings).fit(X, y)
    models = {each: gbexplain.load(each) for each in (regressor, classifier, leaf_wise)}
    explained = rows[: len(rows) // 10]

    def line(name, peer, ours, theirs, target, repeats=repeats):
        figures = side_by_side(ours, theirs, repeats, time.process_time)
        cells = " | ".join(f"{figure:.2f}" for figure in figures)
        print(f"| {name} | {peer} | {cells} | {target} |", flush=True)

    print(machine(), end="\n\n")
    print("| Work | Against | Ours, s | Theirs, s | Ratio | Target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for fitted in (regressor, classifier):
        line(
            f"`.values` of {len(rows):,} rows",
            f"{type(fitted).__name__}.predict",
            lambda fitted=fitted: models[fitted].predict(rows).values,
            lambda fitted=fitted: fitted.predict(rows),
            target=4,
        )
    line(
        f"SHAP of {len(explained):,} rows",
        "XGBoost's pred_contribs",
        lambda: models[regressor].shap(explained).values,
        lambda: regressor.get_booster().predict(xgboost.DMatrix(explained), pred_contribs=True),
        target=0.5,
        repeats=1,
    )
    line(
        f"SHAP of {len(explained):,} rows",
        "LightGBM's pred_contrib",
        lambda: models[leaf_wise].shap(explained).values,
        lambda: leaf_wise.predict(explained, pred_contrib=True),
        target=1,
        repeats=1,
    )
    streamed = rows[: len(rows) // 50]
    report = models[regressor].predict(streamed)
    taken = seconds(lambda: report.save(os.devnull, "json"), time.process_time)
    print(f"| JSON of {len(streamed):,} rows' paths | | {taken:.2f} | | | |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*map(int, sys.argv[1:]))
