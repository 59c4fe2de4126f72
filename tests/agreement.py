"""Seeded random tables, held against the real libraries."""

import json
from collections import Counter
from itertools import count

import numpy as np
import xgboost

import gbexplain
from gbexplain.commands.verify import verify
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
ROUNDING = "3.4" if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4) else "3.2"


def library_problem(seed, algo, text):
    """Only XGBoost gets missing values, since scikit-learn takes none."""
    losses = tuple(OBJECTIVES) if algo == "xgb" else SHARED_LOSSES
    drawn = (random_problem(n, losses, 40, algo == "xgb", text) for n in count(seed * 100))
    columns, options = next(problem for problem in drawn if problem[1]["algo"] == algo)
    return columns, options | ({"min_leaf": 1} if algo == "xgb" else {})


def verify_findings(seed, algo, like):
    """How many ties, rounding effects and differences `verify` reports."""
    columns, options = library_problem(seed, algo, text=True)
    fields = json.loads(verify(columns, parse_options(options | {"like": like}))[0].to_json())
    return Counter(finding["kind"] for finding in fields["differences"] + fields["explained"])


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
