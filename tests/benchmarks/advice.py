"""`whatif` and `influence`: how long they take, and whether credits find flipped labels.

python -m tests.benchmarks.advice [--shrink N]
"""

import argparse
import io
import time
from contextlib import redirect_stdout

import numpy as np
import xgboost

import gbexplain
from tests.benchmarks.harness import as_columns, machine, make_table, side_by_side

N_FLIPPED = 30


def shown(report):
    with redirect_stdout(io.StringIO()):
        report.show()


def timed(name, work, beside, repeats=3):
    ours, theirs, ratio = side_by_side(work, beside, repeats, time.process_time)
    print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ratio:.1f} |")


def pairs(shrink):
    """The goal is out of reach, so that no pair can be passed over."""
    X, y = make_table(max(5_000 // shrink, 100), 30)
    fitted = xgboost.XGBRegressor(n_estimators=max(300 // shrink, 3), max_depth=6, n_jobs=1)
    model = gbexplain.load(fitted.set_params(learning_rate=0.1).fit(X, y))

    def search(changes):
        return model.whatif(X[:1], goal=1000, changes=changes)

    timed(
        "`whatif --changes 2` beside one change: the search", lambda: search(2), lambda: search(1)
    )
    timed("The same, with the page", lambda: shown(search(2)), lambda: shown(search(1)))


def one_row(shrink):
    table = as_columns(*make_table(100_000 // shrink, 10))
    for name, options in {
        "3 stumps": {},
        "20 trees of depth 6": {"depth": 6, "rounds": 20},
    }.items():
        timed(
            f"`influence` beside `run`: {name}",
            lambda options=options: shown(gbexplain.run(table, **options).influence(id=1)),
            lambda options=options: shown(gbexplain.run(table, **options)),
        )
        timed(
            "The same, with a frame in place of both pages",
            lambda options=options: gbexplain.run(table, **options).influence(id=1).to_frame(),
            lambda options=options: gbexplain.run(table, **options),
        )


def flipped_labels(seed, shrink):
    """A prediction is spoiled if it is right without the flips, and wrong with them."""
    n_rows = max(4_000 // shrink, 200)
    X, y = make_table(n_rows + n_rows // 2, 10, "logistic")
    flipped = np.random.default_rng(seed).choice(n_rows, N_FLIPPED, replace=False)
    labels = y[:n_rows].copy()
    labels[flipped] = 1 - labels[flipped]
    options = {"depth": 6, "rounds": max(100 // shrink, 3), "eta": 0.3, "min_child_weight": 1}
    clean, dirty = (
        gbexplain.run(as_columns(X[:n_rows], x), **options) for x in (y[:n_rows], labels)
    )

    def is_right(result):
        model = result.trace.model
        return (model.margins(X.T, np.tile(model.base, (1, len(y))))[0] > 0) == y

    spoiled = np.flatnonzero(is_right(clean) & ~is_right(dirty))
    found = []
    for rows in (spoiled[spoiled < n_rows], spoiled[spoiled >= n_rows]):
        blame = np.zeros((len(rows), n_rows))
        for i, row in enumerate(rows):
            cells = {f"x{j}": value for j, value in enumerate(X[row])}
            blame[i] = dirty.influence(cells).to_frame().credit * (1 - 2 * y[row])
        in_top = np.isin(np.argsort(-blame, axis=1)[:, :N_FLIPPED], flipped)
        together = np.isin(np.argsort(-blame.sum(axis=0))[:N_FLIPPED], flipped).sum()
        found += [len(rows), together, in_top[:, 0].sum()]
    print(f"| {seed} | " + " | ".join(map(str, found)) + " |")


def main(shrink=1, seeds=3):
    print(machine(), "\n\n| Work | CPU time | Beside | Ratio |\n| --- | --- | --- | --- |")
    pairs(shrink)
    one_row(shrink)
    columns = "spoiled", "flips in the top 30 by summed credit", "with a flip first"
    headers = [f"{rows} rows: {x}" for rows in ("Training", "New") for x in columns]
    print("\n| Seed |", " | ".join(headers), "|\n" + "| --- " * 7 + "|")
    for seed in range(seeds):
        flipped_labels(seed, shrink)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--shrink", type=int, default=1)
    main(parser.parse_args().shrink)
