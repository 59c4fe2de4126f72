"""XGBoost's JSON model format, read without XGBoost."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from gbexplain.libraries.float32 import shortest, single
from gbexplain.libraries.xgboost.conventions import XGBoost
from gbexplain.models.saved import SavedModel, SavedNode, SavedTree
from gbexplain.problem import InputError, Settings, limits
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.splits import ROOT, child, depth_of

OBJECTIVES: dict[str, Any] = {
    "reg:squarederror": "squared",
    "binary:logistic": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
}


def read_model(document: Any, where: str) -> SavedModel:
    if not isinstance(document, dict) or "learner" not in document:
        raise InputError(
            f"{where} is not a saved XGBoost model. Write one with model.save_model('model.json'); "
            "dump_model leaves out the base score."
        )
    try:
        with np.errstate(all="ignore"):
            return _read(document, where).checked(where)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, ArithmeticError):
        raise InputError(
            f"{where} is damaged: part of the model is missing or malformed."
        ) from None


def _read(document: dict[str, Any], where: str) -> SavedModel:
    learner = document["learner"]
    parameters, booster, objective = (
        learner["learner_model_param"],
        learner["gradient_booster"],
        learner["objective"],
    )
    if (
        booster["name"] != "gbtree"
        or booster.get("weight_drop")
        or booster["model"].get("weight_drop")
    ):
        kind = "dart" if booster["name"] == "gbtree" else booster["name"]
        raise InputError(f"{where} uses the booster {quoted(kind)}. Only gbtree is explained.")
    if objective["name"] not in OBJECTIVES:
        raise InputError(
            f"{where} has the objective {quoted(objective['name'])}. "
            f"Only {listing(OBJECTIVES)} are explained."
        )
    model, loss = booster["model"], OBJECTIVES[objective["name"]]
    wide_leaves = any(
        int(tree["tree_param"].get("size_leaf_vector", 1)) > 1 for tree in model["trees"]
    )
    if int(parameters.get("num_target", 1)) > 1 or wide_leaves:
        raise InputError(f"{where} predicts several targets at once, which is not explained.")
    if int(model["gbtree_model_param"].get("num_parallel_tree", 1)) > 1:
        raise InputError(
            f"{where} grows a forest at each iteration (num_parallel_tree), which is not explained."
        )

    # One number before 3.1 and a bracketed list since; a probability for logistic, else a margin.
    per_iteration = max(1, int(parameters["num_class"]))
    limits.check_count(per_iteration, limits.CLASSES, "classes", where)
    base = [single(float(number)) for number in parameters["base_score"].strip("[]").split(",")]
    if loss == "logistic":
        base = XGBoost("3.2").loss(Settings("xgb", loss, 1), 2).margins_for(base)
    trees = [_tree(tree, where) for tree in model["trees"]]
    if model["tree_info"] != [i % per_iteration for i in range(len(trees))]:
        raise ValueError("the trees are not in class order")
    best = learner.get("attributes", {}).get("best_iteration")
    return SavedModel(
        "xgboost",
        ".".join(map(str, document["version"])),
        loss,
        int(parameters["num_feature"]),
        tuple(map(str, learner.get("feature_names", ()))) or None,
        tuple(base * per_iteration if len(base) == 1 else base),
        [trees[i : i + per_iteration] for i in range(0, len(trees), per_iteration)],
        _categories(learner.get("feature_types", ()), model.get("cats", {}).get("enc", ())),
        scale_pos_weight=float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1)),
        best_iteration=None if best is None else int(best) + 1,
    )


def _categories(types: list[str], encodings: list[dict[str, Any]]) -> dict[int, tuple[str, ...]]:
    """Each categorical feature's names, in the order of their codes. Saved only since 3.1."""
    found: dict[int, tuple[str, ...]] = {i: () for i, kind in enumerate(types) if kind == "c"}
    for i, encoding in enumerate(encodings):
        if i in found and "offsets" in encoding:
            raw, ends = bytes(byte % 256 for byte in encoding["values"]), encoding["offsets"]
            found[i] = tuple(raw[a:b].decode(errors="replace") for a, b in pairwise(ends))
        elif i in found:
            found[i] = tuple(map(str, encoding["values"]))
    return found


def _tree(saved: dict[str, Any], where: str) -> SavedTree:
    """Walked from the root, because pruned nodes stay in the arrays."""
    conditions = np.array(saved["split_conditions"], dtype=float)
    thresholds, leaves = shortest(conditions).tolist(), single(conditions).tolist()
    spans = zip(
        saved.get("categories_segments", ()), saved.get("categories_sizes", ()), strict=True
    )
    lists = [tuple(map(int, saved["categories"][start : start + size])) for start, size in spans]
    categories = dict(zip(saved.get("categories_nodes", ()), lists, strict=True))
    tree: SavedTree = {}
    waiting = [(ROOT, 0)]
    for path, i in waiting:
        if i < 0 or len(waiting) > len(conditions):
            raise ValueError("the nodes form no tree")
        limits.check_count(depth_of(path), limits.DEPTH, "levels in a tree", where)
        cover = float(saved["sum_hessian"][i])
        if saved["left_children"][i] == -1:
            tree[path] = SavedNode(cover, leaves[i])
            continue
        threshold = (
            math.copysign(3.4e38, thresholds[i]) if math.isinf(thresholds[i]) else thresholds[i]
        )
        tree[path] = SavedNode(
            cover,
            float(saved["base_weights"][i]),
            int(saved["split_indices"][i]),
            None if i in categories else threshold,
            categories.get(i),
            "left" if saved["default_left"][i] else "right",
            float(saved["loss_changes"][i]),
        )
        waiting += [
            (child(path, "L"), saved["left_children"][i]),
            (child(path, "R"), saved["right_children"][i]),
        ]
    return tree
