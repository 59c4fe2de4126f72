"""Seeded random problems, with the ties, gaps and scales that break a search."""

import numpy as np

SHARED_LOSSES = ("squared", "logistic", "softmax", "absolute", "huber", "quantile")  # all of gb's
LOSSES = (*SHARED_LOSSES, "poisson")


def random_feature(random, n_rows, missing=True, text=True):
    kind = random.choice(["few", "many", "spiked", "decimal", "constant", "text"][: 5 + text])
    values = {
        "few": random.randint(0, 4, n_rows) * 1.0,
        "many": random.randn(n_rows),
        "spiked": random.rand(n_rows).round(2) * (random.rand(n_rows) < 0.5),
        "decimal": (random.rand(n_rows) * 5).round(1),
        "constant": np.ones(n_rows),
        "text": random.choice(list("abcd")[: random.randint(1, 5)], n_rows),
    }[kind].tolist()
    if missing and random.rand() < 0.35:
        values[1:] = [None if random.rand() < 0.25 else value for value in values[1:]]
    return values


def random_problem(seed, losses=("squared",), most_rows=12, missing=True, text=True, limits=False):
    """Columns and options for `gbexplain.run`. `limits` adds constraints and base margins."""
    random = np.random.RandomState(seed)
    n_rows, loss = random.randint(4, most_rows + 1), str(random.choice(losses))
    columns = {
        f"x{i}": random_feature(random, n_rows, missing, text) for i in range(random.randint(1, 5))
    }
    if random.rand() < 0.2:
        columns["twin"] = columns["x0"]
    options = {"loss": loss, "features": list(columns), "target": "y"}
    if loss in ("logistic", "softmax"):
        n_classes = 2 if loss == "logistic" else 3
        y = random.permutation(
            [*range(n_classes), *random.randint(0, n_classes, n_rows - n_classes)]
        )
    else:
        y = (
            random.randint(-5, 6, n_rows)
            if random.rand() < 0.5
            else (random.randn(n_rows) * 20).round(1)
        )
    columns["y"] = (np.abs(y) // 2 + (np.arange(n_rows) == 0) if loss == "poisson" else y).tolist()
    if random.rand() < 0.25:
        columns["w"], options["weight"] = random.choice([0.5, 1, 2, 3], n_rows).tolist(), "w"
    is_xgb = loss in ("squared", "logistic", "softmax") and random.rand() < 0.6
    is_xgb = is_xgb or loss == "poisson"
    options |= {
        "algo": "xgb" if is_xgb else "gb",
        "depth": random.randint(1, 5),
        "iterations": random.randint(1, 4),
        "eta": random.choice([0.1, 0.3, 0.5, 1]),
        "min_leaf": random.choice([1, 1, 1, 2, 3]),
    }
    if is_xgb:
        options |= {
            "reg_lambda": random.choice([0, 1, 2.5]),
            "gamma": random.choice([0, 0, 0.5, 20]),
            "alpha": random.choice([0, 0, 0, 0.5]),
            "min_child_weight": random.choice([0, 0, 0.3, 2]),
        }
    if loss == "poisson":
        options["eta"] = 0.3
    if is_xgb and limits:
        numbers = [name for name in options["features"] if not isinstance(columns[name][0], str)]
        extra = {
            "max_delta_step": random.choice([0.2, 3]),
            "monotone": {name: random.choice([1, -1]) for name in numbers[:2]} or None,
            "scale_pos_weight": 2.5 if loss == "logistic" else None,
            "base_margin": "start" if loss != "softmax" else None,
        }
        options |= {name: value for name, value in extra.items() if random.rand() < 0.5}
        columns["start"] = random.rand(n_rows).round(1).tolist()
    return columns, options


KINDS = ("adaboost", "sampled", "binned", "lightgbm", "given")


def syllabus_problem(seed, most_rows=14):
    """A problem of each of the `KINDS` in turn."""
    kind, random = KINDS[seed % len(KINDS)], np.random.RandomState(seed)
    losses = {
        "adaboost": ("logistic", "logistic", "softmax"),
        "lightgbm": ("squared", "logistic", "softmax", "poisson"),
        "given": ("squared",),
    }.get(kind, (*SHARED_LOSSES, "squared", "poisson"))
    columns, options = random_problem(seed, losses, most_rows * (3 if kind == "lightgbm" else 1))
    n_rows = len(columns["y"])
    if kind == "adaboost":
        kept = ("features", "target", "weight", "min_leaf", "iterations")
        options = {name: options[name] for name in kept if name in options}
        options |= {"algo": kind, "loss": "exponential", "depth": random.choice([1, 1, 2])}
        options["stump"] = str(random.choice(["error", "error", "gini", "entropy"]))
        options |= [{}, {"vote": "full"}, {"eta": 0.5}][random.randint(3)]
    elif kind == "sampled":
        options |= {"subsample": 0.7, "colsample": random.choice([0.5, 1]), "seed": seed}
    elif kind == "binned":
        options["max_bin"] = random.randint(2, 6)
    elif kind == "lightgbm":
        columns["k"] = random.choice(list("abcdef"), n_rows).tolist()
        options["features"].append("k")
        options |= {"algo": "xgb", "like": kind, "max_leaves": 4, "max_bin": 6}
        options |= {"min_data_per_group": 2, "cat_smooth": 1, "cat_l2": 0.5}
    else:
        columns["h"] = random.choice([0.2, 0.25, 1], n_rows).tolist()
        columns["start"] = random.rand(n_rows).round(1).tolist()
        for name in ("loss", "target", "weight", "iterations"):
            options.pop(name, None)
        options |= {"gradients": "y"} | ({"hessians": "h"} if options["algo"] == "xgb" else {})
        options |= {"base_margin": "start"} if random.rand() < 0.5 else {}
    return columns, options


def any_problem(seed):
    if seed % 3 == 2:
        return syllabus_problem(seed // 3)
    return random_problem(seed, (*SHARED_LOSSES, "poisson"), limits=seed % 2)
