"""Seeded random tables, held against the real libraries."""

import json
from collections import Counter
from functools import partial
from itertools import count

import numpy as np
import xgboost

import gbexplain
from gbexplain.commands.verify import verify
from gbexplain.libraries.xgboost.model_file import followed_version
from gbexplain.problem.options import parse_options
from tests.tables import SHARED_LOSSES, random_problem

OBJECTIVES = {
    "squared": "reg:squarederror",
    "logistic": "binary:logistic",
    "softmax": "multi:softprob",
}
RUNS = [
    ("xgb", None),
    ("xgb", "xgboost-exact"),
    ("xgb", "xgboost"),
    ("gb", None),
    ("gb", "sklearn"),
]
ROUNDING = followed_version(xgboost.__version__)


def library_problem(seed, algo, text):
    """Only XGBoost gets missing values, since scikit-learn takes none."""
    losses = tuple(OBJECTIVES) if algo == "xgb" else SHARED_LOSSES
    drawn = (random_problem(n, losses, 40, algo == "xgb", text) for n in count(seed * 100))
    columns, options = next(problem for problem in drawn if problem[1]["algo"] == algo)
    return columns, options | ({"min_leaf": 1} if algo == "xgb" else {})


def verify_findings(seed, algo, like):
    """How many ties, rounding effects and differences `verify` reports."""
    columns, options = library_problem(seed, algo, text=True)
    return findings(columns, options | {"like": like})


def findings(columns, options):
    try:
        fields = json.loads(verify(columns, parse_options(options))[0].to_json())
    except gbexplain.InputError as refusal:
        if "no better than chance" not in str(refusal):
            raise
        return Counter(["refused"])
    return Counter(finding["kind"] for finding in fields["differences"] + fields["explained"])


def adaboost_problem(seed, text=True, missing=False):
    columns, options = random_problem(seed, ("logistic", "softmax"), 40, missing, text)
    random = np.random.RandomState(seed)
    kept = ("features", "target", "weight", "min_leaf")
    return columns, {name: options[name] for name in kept if name in options} | {
        "algo": "adaboost",
        "loss": "exponential",
        "stump": str(random.choice(["gini", "gini", "entropy"])),
        "depth": random.choice([1, 1, 2, 3]),
        "iterations": random.randint(1, 9),
        "eta": random.choice([1, 1, 0.5]),
    }


def sampled_problem(seed, like):
    columns, options = library_problem(seed, "gb" if like == "sklearn" else "xgb", text=True)
    random = np.random.RandomState(seed)
    options |= {"like": like, "seed": seed, "subsample": random.choice([0.5, 0.7, 0.9])}
    if like != "sklearn":
        options |= {"colsample": random.choice([0.5, 0.8, 1]), "xgboost_version": ROUNDING}
    return columns, options


def binned_problem(seed):
    columns, options = library_problem(seed, "xgb", text=False)
    return columns, options | {"like": "xgboost", "max_bin": 2 + seed % 9}


def lightgbm_problem(seed):
    """Up to 120 rows. A third have a feature with up to nine categories."""
    losses = ("squared", "logistic", "softmax", "poisson")
    columns, options = random_problem(seed, losses, 120)
    random = np.random.RandomState(seed)
    if random.rand() < 1 / 3:
        columns["k"] = random.choice(list("abcdefghi"), len(columns["y"])).tolist()
        options["features"].append("k")
    return columns, options | {
        "like": "lightgbm",
        "algo": "xgb",
        "depth": random.choice([2, 32]),
        "max_leaves": random.randint(2, 9),
        "min_leaf": random.choice([1, 2, 5, 20]),
        "min_child_weight": random.choice([0.001, 0.001, 0.3, 2]),
        "max_bin": random.choice([4, 16, 255]),
        "min_data_in_bin": random.choice([1, 3]),
        "min_data_per_group": random.choice([1, 5, 100]),
        "cat_smooth": random.choice([1, 10]),
    }


def tree_problem(seed, algo="tree"):
    """A third of the forests draw features, and so have no text."""
    random = np.random.RandomState(seed)
    draws = algo == "forest" and random.rand() < 1 / 3
    losses = ("squared", "logistic", "softmax")
    columns, drawn = random_problem(seed, losses, 40, text=not draws)
    options = {name: drawn[name] for name in ("features", "target", "min_leaf")} | {"algo": algo}
    options["weight"] = drawn.get("weight")
    is_number = drawn["loss"] == "squared"
    if is_number:
        options["loss"] = "squared"
    else:
        options["criterion"] = str(random.choice(["gini", "entropy"]))
    ccp_alpha = random.choice([0.003, 0.02, 0.05]) * (np.var(columns["y"]) if is_number else 1)
    limits = {"depth": drawn["depth"], "max_leaves": random.randint(2, 9), "ccp_alpha": ccp_alpha}
    options |= {name: value for name, value in limits.items() if random.rand() < 0.3}
    if algo == "forest":
        options |= {"iterations": random.randint(1, 5), "seed": seed}
    if draws:
        options["max_features"] = random.randint(len(options["features"])) or 1
    return columns, options


MORE_RUNS = {
    "--algo tree": tree_problem,
    "--algo forest": partial(tree_problem, algo="forest"),
    "--algo adaboost": adaboost_problem,
    "--algo adaboost --like sklearn": lambda seed: _like_sklearn(*adaboost_problem(seed)),
    "--like sklearn --subsample": partial(sampled_problem, like="sklearn"),
    "--like xgboost --subsample --colsample": partial(sampled_problem, like="xgboost"),
    "--like xgboost-exact --subsample --colsample": partial(sampled_problem, like="xgboost-exact"),
    "--like xgboost --max-bin": binned_problem,
    "--like lightgbm": lightgbm_problem,
}


def _like_sklearn(columns, options):
    return columns, options | {"like": "sklearn"}


def train(columns, options, method):
    X = np.array([columns[name] for name in options["features"]], dtype=float).T
    parameters = {
        "objective": OBJECTIVES[options["loss"]],
        "tree_method": method,
        "max_depth": options["depth"],
        "nthread": 1,
        **{name: options[name] for name in ("eta", "reg_lambda", "gamma", "alpha")},
        "min_child_weight": options["min_child_weight"],
        **({"num_class": 3} if options["loss"] == "softmax" else {}),
    }
    rows = xgboost.DMatrix(X, columns["y"], weight=columns.get("w"))
    return xgboost.train(parameters, rows, options["iterations"])


def gives_the_very_trees(seed, like):
    """The same features, float32 thresholds, missing directions and leaves. No tie is excused."""
    columns, options = library_problem(seed, "xgb", text=False)
    booster = train(columns, options, "hist" if like == "xgboost" else "exact")
    result = gbexplain.run(columns, like=like, xgboost_version=ROUNDING, **options)
    trace = json.loads(result.to_json(max_candidates=1))
    ours = [tree for iteration in trace["iterations"] for tree in iteration["trees"]]
    theirs = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]

    def same(nodes, saved, path, i):
        node, condition = nodes[path or "root"], saved["split_conditions"][i]
        if saved["left_children"][i] == -1:
            return node["kind"] == "leaf" and np.isclose(node["output"], condition, 1e-5, 1e-6)
        return (
            node["kind"] == "split"
            and node["split"]["feature"] == options["features"][saved["split_indices"][i]]
            and np.float32(node["split"]["threshold"]) == np.float32(condition)
            and (node["split"]["missing"] == "left") == bool(saved["default_left"][i])
            and same(nodes, saved, path + "L", saved["left_children"][i])
            and same(nodes, saved, path + "R", saved["right_children"][i])
        )

    return all(
        same({node["path"]: node for node in tree["nodes"]}, saved, "", 0)
        for tree, saved in zip(ours, theirs, strict=True)
    )
