"""XGBoost's JSON model format, from version 1.7 on, read without XGBoost."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Damaged, Forest, NodeLists
from gbexplain.libraries.float32 import f32, single
from gbexplain.libraries.xgboost.conventions import XGBoost
from gbexplain.losses import link_of, links, loss_named, objectives_of, settings_of
from gbexplain.losses.logistic import Logistic
from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import listing, quoted
from gbexplain.trees.model import (
    Identity,
    Library,
    Model,
    Training,
    codes_used,
    features_named,
    numbered_classes,
)

LIBRARY = Library("xgboost", "XGBoost", "hessians", "refused", "gain")
COMPARING = Comparing(inclusive=False, float32="both", listed_go="right")

LOSSES = objectives_of("xgboost")
_LINKS: dict[str, links.Formula] = {
    **{name: link_of(loss) for name, loss in LOSSES.items()},
    **dict.fromkeys(["survival:cox", "survival:aft"], links.exponential),
    **dict.fromkeys(
        ["reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror", "reg:quantileerror"],
        links.identity,
    ),
    **dict.fromkeys(["binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map"], links.identity),
    "reg:expectileerror": links.stacked,
    "reg:logistic": links.sigmoid,
    "binary:hinge": links.above_zero,
}


def release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())


def followed_version(version: str) -> str:
    """The nearest of those that `--xgboost-version` takes."""
    return "{}.{}".format(*min(max(release(version), (3, 2)), (3, 4)))


def read_model(document: dict[str, Any], where: str) -> Model:
    learner = document["learner"]
    major, minor, patch = document["version"]
    version = f"{major}.{minor}.{patch}"
    sizes = learner["learner_model_param"]
    booster = learner["gradient_booster"]
    objective = learner["objective"]["name"]
    if booster["name"] == "gblinear":
        raise InputError(f"{where} is a linear model (gblinear), with no trees to explain.")
    if objective not in _LINKS:
        raise InputError(f"{where} has the objective {quoted(objective)}, whose link is not known.")
    stored = booster.get("gbtree", booster)["model"]
    n_outputs = max(1, int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    limits.check_count(n_outputs, limits.CLASSES, "outputs", where)
    drops = (
        booster["weight_drop"]
        if "gbtree" in booster
        else booster.get("weight_drop") or stored.get("weight_drop")
    )
    parallel = int(stored["gbtree_model_param"].get("num_parallel_tree", 1))
    trees = _trees(stored, n_outputs, parallel, drops)
    if not trees:
        raise InputError(f"{where} has no trees.")
    forest = Forest(trees, COMPARING)
    link = (
        links.identity
        if n_outputs == 1 and _LINKS[objective] is links.stacked
        else _LINKS[objective]
    )
    is_sorted = objective == "reg:quantileerror" and n_outputs > 1 and release(version) >= (3, 4)
    forest.value = single(forest.value)
    obstacles = {
        "it is a dart model, whose earlier trees are dropped and rescaled": drops,
        "it grows a forest at each iteration (num_parallel_tree)": parallel > 1,
        "it predicts several targets": n_outputs > 1 and link is not links.softmax,
        "its trees have a value for each class in every leaf": forest.gain is None,
    }
    names, coded, cut_off = _categories(learner, stored, forest, version)
    is_classifier = link is links.softmax or (
        n_outputs == 1 and objective in ("binary:logistic", "binary:hinge")
    )
    attributes = learner["attributes"]
    best = int(attributes["best_iteration"]) + 1 if "best_iteration" in attributes else None
    if best is not None and not 0 < best <= forest.iterations.max():
        best = None  # left over from a longer model, of which this is a slice
    return Model(
        Identity(LIBRARY, version, objective),
        features_named(learner.get("feature_names", ()), int(sizes["num_feature"]), names),
        _base(sizes["base_score"], link, n_outputs),
        forest,
        links.Link(link, is_sorted=is_sorted),
        numbered_classes(n_outputs) if is_classifier else None,
        _training(
            learner["objective"],
            next((why for why, is_so in obstacles.items() if is_so), None),
            n_outputs,
            bool(drops),
        ),
        # An estimator's file stops at the best iteration, as that estimator does.
        used=best if "scikit_learn" in attributes else None,
        best_iteration=best,
        has_names=bool(learner.get("feature_names")),
        has_class_names=False,
        coded=coded,
        unnamed=coded | frozenset(cut_off),
        settle=partial(_with_lost_names, cut_off) if cut_off else None,
    )


def _with_lost_names(
    cut_off: dict[int, dict[str, Any]],
    model: Model,
    cells_of: Callable[[int], Iterable[Any]],
    declared: Mapping[int, Sequence[Any]] | None,
) -> Model:
    """The rows' own categories, where XGBoost would have saved just what the file has for them."""
    for i, saved in cut_off.items():
        raw = bytes(byte % 256 for byte in saved["values"])
        n_left = len(raw.decode(errors="ignore"))
        feature = model.features[i]
        kept = (feature.levels or ())[: bisect(saved["offsets"], n_left) - 1]
        if declared and i in declared:
            names = list(map(str, declared[i]))
            notes = []
        else:
            others = {cell for cell in cells_of(i) if isinstance(cell, str) and cell} - set(kept)
            by_length = {len(name): name for name in others}
            lost = np.diff(saved["offsets"])[len(kept) :].tolist()
            if sorted(lost) != sorted(map(len, others)) or len(by_length) < len(others):
                continue
            names = [*kept, *(by_length[length] for length in lost)]
            notes = [
                f"XGBoost saved little more than the length of some names in {feature.name}. By "
                f"that, they are taken to be {listing(map(quoted, names[len(kept) :]))}."
            ]
        offsets = [0, *accumulate(map(len, names))]
        if offsets == saved["offsets"] and "".join(names).encode().startswith(raw):
            model = replace(model.with_levels({i: names}), notes=(*model.notes, *notes))
    return model


def _base(written: str, link: links.Formula, n_outputs: int) -> Any:
    """One number before 3.1 and a list since. It is a prediction, except under softmax."""
    base = [single(float(number)) for number in written.strip("[]").split(",")]
    if link is links.sigmoid:
        base = XGBoost("3.2").loss(Logistic()).margins_for(base)
    elif link is links.exponential:
        base = np.log(base).tolist()
    elif link is links.stacked:
        rises = np.maximum(np.diff(base) - links.LEAST_RISE, links.LEAST_RISE)
        base[1:] = rises + np.log(-np.expm1(-rises))  # the inverse of a softplus
    return np.array(base * n_outputs if len(base) == 1 else base, dtype=f32)


def _training(
    objective: dict[str, Any], obstacle: str | None, n_outputs: int, is_dart: bool
) -> Training:
    loss = LOSSES.get(objective["name"])
    given: dict[str, str] = {}
    for group in objective.values():
        given.update(group if isinstance(group, dict) else {})
    names = {"max_delta_step": "max_delta_step"} | settings_of("xgboost", objective["name"])
    known = {
        ours: float(str(f32(given[theirs].strip("[]"))))
        for theirs, ours in names.items()
        if theirs in given and "," not in given[theirs]
    }
    scale = float(given.get("scale_pos_weight", 1))
    if scale != 1 and loss == "logistic":
        known["scale_pos_weight"] = float(str(f32(scale)))
    if not 0 < scale < 1e12 or not 0 <= known.get("max_delta_step", 0) < 80:
        raise Damaged("a setting is out of range")
    hessians = None
    if loss and not (is_dart and loss != "squared"):
        conventions = XGBoost("3.2", max_delta_step=known.get("max_delta_step", 0))
        kernel = conventions.loss(loss_named(loss)(n_outputs))
        hessians = None if kernel.hessians_need_target else partial(kernel.hessians, np.zeros(0))
    return Training(loss, known, obstacle, hessians=hessians, is_newton=not is_dart)


def _trees(
    stored: dict[str, Any], n_outputs: int, parallel: int, drops: list[float] | None
) -> list[NodeLists]:
    saved, outputs = stored["trees"], stored["tree_info"]
    if not len(saved) == len(outputs) == int(stored["gbtree_model_param"]["num_trees"]):
        raise Damaged("it miscounts its trees")
    if not saved:
        return []
    is_wide = int(saved[0]["tree_param"]["size_leaf_vector"]) > 1
    each_round = parallel * (1 if is_wide else n_outputs)
    ends = stored.get("iteration_indptr") or range(0, len(saved) + 1, each_round)
    if ends[0] != 0 or ends[-1] != len(saved):
        raise Damaged("it miscounts its iterations")
    iterations = np.searchsorted(ends, np.arange(len(saved)), side="right").tolist()
    trees = []
    for tree, iteration, output, drop in zip(
        saved, iterations, outputs, drops or [1] * len(saved), strict=True
    ):
        left = np.array(tree["left_children"], dtype=np.int64)
        conditions = np.array(tree["split_conditions"], dtype=float)
        if len(left) != int(tree["tree_param"]["num_nodes"]):
            raise Damaged("a tree miscounts its nodes")
        width = int(tree["tree_param"]["size_leaf_vector"])
        values = (
            [np.where(left == LEAF, conditions * drop, tree["base_weights"])]
            if width <= 1
            else _wide_leaves(tree, left, width) * drop
        )
        trees += [
            NodeLists(
                iteration,
                output + k,
                left,
                tree["right_children"],
                tree["split_indices"],
                conditions.clip(-3.4e38, 3.4e38),
                tree["default_left"],
                value,
                H=tree["sum_hessian"] if width <= 1 or "leaf_weights" in tree else None,
                gain=tree["loss_changes"] if width <= 1 else None,
                categories=_listed(tree),
                n_pruned=int(tree["tree_param"].get("num_deleted", 0)),
                is_copy=k > 0,
            )
            for k, value in enumerate(values)
        ]
    return trees


def _listed(tree: dict[str, Any]) -> dict[int, tuple[int, ...]]:
    """By node, the codes that go right. All of a tree's are in one list, a node after another."""
    nodes = tree.get("categories_nodes", [])
    codes = tree.get("categories", [])
    ends = [0, *accumulate(tree.get("categories_sizes", ()))]
    if (
        nodes != [i for i, kind in enumerate(tree.get("split_type", ())) if kind]
        or ends != [*tree.get("categories_segments", ()), len(codes)]
        or ends != sorted(ends)
    ):
        raise Damaged("a tree miscounts its categories")
    lists = [tuple(map(int, codes[start:end])) for start, end in pairwise(ends)]
    listed = zip(nodes, lists, strict=True)  # a split that was pruned keeps its list
    return {node: each for node, each in listed if tree["left_children"][node] != LEAF}


def _wide_leaves(tree: dict[str, Any], left: Any, width: int) -> Any:
    """A tree whose leaves hold a value for each output is read as one tree for each."""
    if (np.array(tree["right_children"])[left == LEAF] == LEAF).all():  # before 3.2
        return np.array(tree["base_weights"], dtype=float).reshape(-1, width).T
    rows = np.where(left == LEAF, tree["right_children"], 0)
    return np.array(tree["leaf_weights"], dtype=float).reshape(-1, width)[rows].T


def _categories(
    learner: dict[str, Any], stored: dict[str, Any], forest: Forest, version: str
) -> tuple[dict[int, list[str]], frozenset[int], dict[int, dict[str, Any]]]:
    """Each categorical feature's levels, those with codes for levels, and any cut-off names.

    Names are saved since 3.1. Before 3.4, their offsets count characters and their bytes are cut
    off at that count, so with any accent the last names are lost.
    """
    saved = stored["cats"] if release(version) >= (3, 1) else stored.get("cats", {"enc": []})
    encodings = saved["enc"]
    typed = {i for i, kind in enumerate(learner.get("feature_types", ())) if kind == "c"}
    n_features = int(learner["learner_model_param"]["num_feature"])
    if {len(encodings), len(learner.get("feature_types", ()))} - {0, n_features}:
        raise Damaged("it miscounts its features")
    levels = {}
    coded = set()
    cut_off = {}
    for i in typed | set(forest.feature[list(forest.categories)].tolist()):
        encoding = encodings[i] if encodings else {"offsets": [], "values": []}
        if "offsets" not in encoding:
            levels[i] = list(map(str, encoding["values"]))
            is_whole = "type" in encoding
        else:
            raw = bytes(byte % 256 for byte in encoding["values"])
            spans = list(pairwise(encoding["offsets"]))
            is_whole = not spans or spans[-1][1] == len(raw)
            if raw.isascii() or release(version) >= (3, 4):
                levels[i] = [raw[a:b].decode() for a, b in spans]
            else:
                text = raw.decode(errors="ignore")
                levels[i] = [
                    text[a:b] if b <= len(text) else f"code {code}"
                    for code, (a, b) in enumerate(spans)
                ]
                cut_off[i] = encoding
        if encodings and not (is_whole and len(levels[i]) == np.diff(saved["feature_segments"])[i]):
            raise Damaged("it miscounts a feature's categories")
        if not levels[i]:
            levels[i] = codes_used(forest, i)
            coded.add(i)
    return levels, frozenset(coded), cut_off
