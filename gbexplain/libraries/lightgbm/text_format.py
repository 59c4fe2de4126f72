"""LightGBM's two files, the text of `save_model` and the JSON of `dump_model`, in one form."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.engine.forest import FAR, LEAF, Damaged, Linear, NodeLists, codes_in
from gbexplain.problem.splits import NEARLY_ZERO

_NONE, _ZERO, _NAN = range(3)  # what a split takes for missing


@dataclass
class Contents:
    version: str
    objective: list[str]  # its name, and then settings such as sigmoid:1
    n_outputs: int
    names: list[str]
    ranges: list[tuple[float, float] | list[int] | None]  # a number's ends, or the codes seen
    trees: list[NodeLists]
    shrinkages: list[float]
    is_average: bool
    category_names: list[list[Any]]
    parameters: dict[str, str]


def _in_our_terms(tree: NodeLists, missing: Any) -> NodeLists:
    """From a tree as either file has it. `missing` is what each split takes for a gap."""
    threshold = np.array(tree.threshold, dtype=float)
    missing = np.array(missing)
    # Where nothing is taken for missing, a gap counts as 0. In a list of categories it goes right.
    tree.missing_left = np.where(missing == _NONE, threshold >= 0, tree.missing_left)
    tree.missing_left[list(tree.categories)] = False
    # So does a value within NEARLY_ZERO of 0, which is then above the threshold just below 0.
    threshold[threshold == -NEARLY_ZERO] = np.nextafter(-NEARLY_ZERO, -1)
    tree.threshold = threshold.clip(-FAR, FAR)
    zeros = np.flatnonzero(missing == _ZERO).tolist()
    tree.zero_missing = [node for node in zeros if node not in tree.categories]
    H = tree.H
    if H is not None and tree.left[0] != LEAF and not H[0]:  # older versions leave it out
        H[0] = H[tree.left[0]] + H[tree.right[0]]
    if any(len(line.features) != len(line.slopes) for line in tree.linear.values()):
        raise Damaged("a linear leaf miscounts its terms")
    return tree


def _fields(block: str) -> dict[str, str]:
    return {
        key: value for key, _, value in (line.strip().partition("=") for line in block.split("\n"))
    }


def read_text(text: str) -> Contents:
    # Before 2.2, no line marks the end of the trees.
    body, *foot = re.split(r"\n(?:end of trees|feature importances:)", text, maxsplit=1)
    head, *blocks = map(_fields, body.split("\nTree="))
    lines = [line.strip() for line in "".join(foot).split("\n")]
    if not foot or ("parameters:" in lines and "end of parameters" not in lines):
        raise Damaged("it is cut short")
    n_trees = len(head.get("tree_sizes", "").split() or blocks)
    if not n_trees == len(blocks) == body.count("\nnum_leaves="):
        raise Damaged("it miscounts its trees")
    settings = (line.strip("[]").partition(": ") for line in lines if line.startswith("["))
    parameters = {key: value for key, _, value in settings}
    if "objective" not in head and parameters.get("objective", "custom") not in ("custom", "none"):
        raise Damaged("its objective line is gone")
    if parameters.get("boosting") == "rf" and "average_output" not in head:
        raise Damaged("its average_output line is gone")
    n_outputs = int(head["num_tree_per_iteration"])
    has_weights = "\nleaf_weight=" in body  # since 2.3
    names = [line.partition(":")[2] for line in lines if line.startswith("pandas_categorical:")]
    return Contents(
        version=head["version"],
        objective=head.get("objective", "custom").split(),
        n_outputs=n_outputs,
        names=head["feature_names"].split(" "),
        ranges=list(map(_range, head["feature_infos"].split())),
        trees=[_text_tree(each, i, n_outputs, has_weights) for i, each in enumerate(blocks)],
        shrinkages=[float(block["shrinkage"]) for block in blocks],
        is_average="average_output" in head,
        category_names=(json.loads(names[0]) if names else None) or [],
        parameters=parameters,
    )


def _range(info: str) -> tuple[float, float] | list[int] | None:
    if info.startswith("["):
        low, high = map(float, info.strip("[]").split(":"))
        return low, high
    return None if info == "none" else list(map(int, info.split(":")))


def _text_tree(block: dict[str, str], number: int, n_outputs: int, has_weights: bool) -> NodeLists:
    n_leaves = int(block["num_leaves"])
    n_splits = n_leaves - 1

    def numbers(key: str, kind: Any = float) -> Any:
        return np.array(block.get(key, "").split(), dtype=kind)

    def both(of_splits: str, of_leaves: str | None, kind: Any = float, usual: int = 0) -> Any:
        first, rest = numbers(of_splits, kind), numbers(of_leaves or "", kind)
        # A tree with no split may have nothing but its value.
        is_absent = not len(rest) and (
            not of_leaves or (not n_splits and of_leaves != "leaf_value")
        )
        if len(first) != n_splits or not (is_absent or len(rest) == n_leaves):
            name = of_splits if len(first) != n_splits else of_leaves
            raise Damaged(f"a tree's {name} line is gone, or miscounts its nodes")
        return np.r_[first, np.full(n_leaves, usual, dtype=kind) if is_absent else rest]

    def children(key: str) -> Any:
        """Leaf i is written as −i − 1."""
        given = both(key, None, np.int64, LEAF)
        given[:n_splits] = np.where(given < 0, n_splits - given - 1, given)[:n_splits]
        return given

    def pieces(key: str, kind: Any, sizes: Any) -> Any:
        items = numbers(key, kind)
        if (sizes < 0).any() or sizes.sum() != len(items):
            raise Damaged(f"a tree's {key} line is gone, or has the wrong length")
        return np.split(items, np.cumsum(sizes))[:-1]

    kinds = both("decision_type", None, np.int64)
    threshold = both("threshold", None)
    # A split on categories has, in place of a threshold, the number of its list.
    lists = dict(enumerate(pieces("cat_threshold", "<u4", np.diff(numbers("cat_boundaries", int)))))
    categories = {i: codes_in(lists[threshold[i]]) for i in np.flatnonzero(kinds & 1).tolist()}
    linear = {}
    if block.get("is_linear") == "1" or "leaf_const" in block:
        sizes = numbers("num_features", int)
        features = pieces("leaf_features", int, sizes)
        slopes = pieces("leaf_coeff", float, sizes)
        for i, constant in zip(range(n_leaves), numbers("leaf_const").tolist(), strict=True):
            terms = dict(zip(features[i].tolist(), slopes[i].tolist(), strict=True))
            linear[n_splits + i] = Linear(constant, list(terms), list(terms.values()))
    read = NodeLists(
        iteration=number // n_outputs + 1,
        output=number % n_outputs,
        left=children("left_child"),
        right=children("right_child"),
        feature=both("split_feature", None, np.int64),
        threshold=threshold,
        missing_left=kinds & 2 > 0,
        value=both("internal_value", "leaf_value"),
        H=both("internal_weight", "leaf_weight") if has_weights else None,
        count=both("internal_count", "leaf_count"),
        gain=both("split_gain", None),
        categories=categories,
        linear=linear,
    )
    return _in_our_terms(read, kinds >> 2 & 3)


def read_json(document: dict[str, Any]) -> Contents:
    n_outputs = int(document["num_tree_per_iteration"])
    saved = document["tree_info"]
    if [tree["tree_index"] for tree in saved] != list(range(len(saved))):
        raise Damaged("it miscounts its trees")
    names = document["feature_names"]
    if len(names) != document["max_feature_idx"] + 1:
        raise Damaged("it names too few or too many features")
    infos = [document.get("feature_infos", {}).get(name) for name in names]
    is_old = document["version"] == "v2"  # before 2.3
    return Contents(
        version=document["version"],
        objective=document.get("objective", "custom").split(),
        n_outputs=n_outputs,
        names=names,
        ranges=[
            info and (info["values"] or (info["min_value"], info["max_value"])) for info in infos
        ],
        trees=[_json_tree(tree, i, n_outputs, not is_old) for i, tree in enumerate(saved)],
        shrinkages=[float(tree["shrinkage"]) for tree in saved],
        is_average=document.get("average_output", False) if is_old else document["average_output"],
        category_names=document.get("pandas_categorical") or [],
        parameters={},
    )


def _json_tree(tree: dict[str, Any], number: int, n_outputs: int, has_weights: bool) -> NodeLists:
    nodes, left = [tree["tree_structure"]], []
    for node in nodes:
        left.append(len(nodes) if "left_child" in node else LEAF)
        nodes += [node["left_child"], node["right_child"]] if "left_child" in node else []
    if len(nodes) != 2 * int(tree["num_leaves"]) - 1:
        raise Damaged("a tree miscounts its leaves")

    def of_splits(name: str, in_a_leaf: Any) -> list[Any]:
        return [node[name] if "left_child" in node else in_a_leaf for node in nodes]

    def of_all(name: str) -> list[float]:
        if len(nodes) == 1 and name != "value":  # a tree with no split may have only its value
            return [float(nodes[0].get(f"leaf_{name}", 0))]
        return [
            float(n[f"internal_{name}" if "left_child" in n else f"leaf_{name}"]) for n in nodes
        ]

    thresholds = of_splits("threshold", 0)
    listed = {
        i: tuple(map(int, str(thresholds[i]).split("||")))
        for i, kind in enumerate(of_splits("decision_type", "<="))
        if kind == "=="
    }
    read = NodeLists(
        iteration=number // n_outputs + 1,
        output=number % n_outputs,
        left=left,
        right=[i + 1 for i in left],
        feature=of_splits("split_feature", 0),
        threshold=[0 if i in listed else each for i, each in enumerate(thresholds)],
        missing_left=of_splits("default_left", False),
        value=np.array(of_all("value")),
        H=of_all("weight") if has_weights else None,
        count=of_all("count"),
        gain=list(map(float, of_splits("split_gain", 0))),
        categories=listed,
        linear={
            i: Linear(node["leaf_const"], node["leaf_features"], node["leaf_coeff"])
            for i, node in enumerate(nodes)
            if "leaf_const" in node or "leaf_coeff" in node
        },
    )
    missing = map(("None", "Zero", "NaN").index, of_splits("missing_type", "NaN"))
    return _in_our_terms(read, list(missing))
