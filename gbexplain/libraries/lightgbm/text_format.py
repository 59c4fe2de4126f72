"""LightGBM's two files, the text of `save_model` and the JSON of `dump_model`, in one form."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.models.forest import LEAF, Damaged, Linear, Tree
from gbexplain.problem.splits import NEARLY_ZERO

_NONE, _ZERO, _NAN = range(3)  # what a split takes for missing


@dataclass
class Contents:
    version: str
    objective: list[str]  # its name, and then settings such as sigmoid:1
    n_outputs: int
    names: list[str]
    ranges: list[tuple[float, float] | list[int] | None]  # a number's ends, or the codes seen
    trees: list[Tree]
    shrinkages: list[float]
    is_average: bool
    category_names: list[list[Any]]
    parameters: dict[str, str]


def _tree(number: int, n_outputs: int, nodes: dict[str, Any]) -> Tree:
    """`nodes` has LightGBM's arrays, for the splits and then the leaves."""
    threshold, kind = np.array(nodes["threshold"], dtype=float), np.array(nodes["missing"])
    # Where nothing is taken for missing, a gap counts as 0. In a list of categories it goes right.
    missing_left = np.where(kind == _NONE, threshold >= 0, nodes["default_left"])
    missing_left[list(nodes["categories"])] = False
    # So does a value within NEARLY_ZERO of 0, which is then above the threshold just below 0.
    threshold[threshold == -NEARLY_ZERO] = np.nextafter(-NEARLY_ZERO, -1)
    return Tree(
        number // n_outputs + 1,
        number % n_outputs,
        nodes["left"],
        nodes["right"],
        nodes["feature"],
        threshold.clip(-1e300, 1e300),
        missing_left,
        np.array(nodes["value"], dtype=float),
        nodes["H"],
        nodes["count"],
        nodes["gain"],
        nodes["categories"],
        nodes["linear"],
        [i for i in np.flatnonzero(kind == _ZERO).tolist() if i not in nodes["categories"]],
    )


def _fields(block: str) -> dict[str, str]:
    return {
        key: value for key, _, value in (line.strip().partition("=") for line in block.split("\n"))
    }


def read_text(text: str) -> Contents:
    body, found_end, foot = text.replace("\r\n", "\n").partition("\nend of trees")
    head, *blocks = map(_fields, body.split("\nTree="))
    if not found_end or len(blocks) != len(head.get("tree_sizes", "").split() or blocks):
        raise Damaged("it is cut short, or miscounts its trees")
    n_outputs, lines = int(head["num_tree_per_iteration"]), list(map(str.strip, foot.split("\n")))
    names = [line.partition(":")[2] for line in lines if line.startswith("pandas_categorical:")]
    if "parameters:" in lines and "end of parameters" not in lines:
        raise Damaged("it is cut short")
    settings = (line.strip("[]").partition(": ") for line in lines if line.startswith("["))
    return Contents(
        head["version"],
        head.get("objective", "custom").split(),
        n_outputs,
        head["feature_names"].split(" "),
        list(map(_range, head["feature_infos"].split())),
        [_tree(i, n_outputs, _text_nodes(block)) for i, block in enumerate(blocks)],
        [float(block["shrinkage"]) for block in blocks],
        "average_output" in head,
        (json.loads(names[0]) if names else None) or [],
        {key: value for key, _, value in settings},
    )


def _range(info: str) -> tuple[float, float] | list[int] | None:
    if info.startswith("["):
        low, high = map(float, info.strip("[]").split(":"))
        return low, high
    return None if info == "none" else list(map(int, info.split(":")))


def _text_nodes(block: dict[str, str]) -> dict[str, Any]:
    n_leaves = int(block["num_leaves"])
    n_splits = n_leaves - 1

    def numbers(key: str, kind: Any = float) -> Any:
        return np.array(block.get(key, "").split(), dtype=kind)

    def both(of_splits: str, of_leaves: str | None, kind: Any = float, usual: int = 0) -> Any:
        first, rest = numbers(of_splits, kind), numbers(of_leaves or "", kind)
        if len(first) != n_splits:
            raise Damaged("a tree miscounts its leaves")
        is_absent = of_leaves is None or (n_leaves == 1 and not len(rest))
        return np.r_[first, np.full(n_leaves, usual, dtype=kind) if is_absent else rest]

    def children(key: str) -> Any:
        """Leaf i is written as −i − 1."""
        given = both(key, None, np.int64, LEAF)
        given[:n_splits] = np.where(given < 0, n_splits - given - 1, given)[:n_splits]
        return given

    kinds, threshold = both("decision_type", None, np.int64), both("threshold", None)
    bounds, words = numbers("cat_boundaries", np.int64), numbers("cat_threshold", "<u4")
    categories = {}
    for i in np.flatnonzero(kinds & 1).tolist():
        own = words[bounds[int(threshold[i])] : bounds[int(threshold[i]) + 1]]
        categories[i] = tuple(
            np.flatnonzero(np.unpackbits(own.view(np.uint8), bitorder="little")).tolist()
        )
    linear = {}
    if block.get("is_linear") == "1":
        ends = np.cumsum(numbers("num_features", np.int64))[:-1]
        features, slopes = (
            np.split(numbers("leaf_features", np.int64), ends),
            np.split(numbers("leaf_coeff"), ends),
        )
        for i, constant in enumerate(numbers("leaf_const").tolist()):
            terms = dict(zip(features[i].tolist(), slopes[i].tolist(), strict=True))
            linear[n_splits + i] = Linear(constant, list(terms), list(terms.values()))
    return {
        "left": children("left_child"),
        "right": children("right_child"),
        "feature": both("split_feature", None, np.int64),
        "threshold": threshold,
        "missing": kinds >> 2 & 3,
        "default_left": kinds & 2 > 0,
        "value": both("internal_value", "leaf_value"),
        "H": both("internal_weight", "leaf_weight"),
        "count": both("internal_count", "leaf_count"),
        "gain": both("split_gain", None),
        "categories": categories,
        "linear": linear,
    }


def read_json(document: dict[str, Any]) -> Contents:
    n_outputs, saved = int(document["num_tree_per_iteration"]), document["tree_info"]
    infos = [document.get("feature_infos", {}).get(name) for name in document["feature_names"]]
    return Contents(
        document["version"],
        document.get("objective", "custom").split(),
        n_outputs,
        document["feature_names"],
        [info and (info["values"] or (info["min_value"], info["max_value"])) for info in infos],
        [_tree(i, n_outputs, _json_nodes(tree)) for i, tree in enumerate(saved)],
        [float(tree["shrinkage"]) for tree in saved],
        bool(document.get("average_output")),
        document.get("pandas_categorical") or [],
        {},
    )


def _json_nodes(tree: dict[str, Any]) -> dict[str, Any]:
    nodes, left = [tree["tree_structure"]], []
    for node in nodes:
        left.append(len(nodes) if "left_child" in node else LEAF)
        nodes += [node["left_child"], node["right_child"]] if "left_child" in node else []
    if len(nodes) != 2 * int(tree["num_leaves"]) - 1:
        raise Damaged("a tree miscounts its leaves")
    listed = {
        i: tuple(map(int, str(n["threshold"]).split("||")))
        for i, n in enumerate(nodes)
        if n.get("decision_type") == "=="
    }

    def either(name: str) -> list[float]:
        return [float(n.get(f"internal_{name}", n.get(f"leaf_{name}", 0))) for n in nodes]

    return {
        "left": left,
        "right": [i + 1 for i in left],
        "feature": [node.get("split_feature", 0) for node in nodes],
        "threshold": [
            0 if i in listed else node.get("threshold", 0) for i, node in enumerate(nodes)
        ],
        "missing": [("None", "Zero", "NaN").index(n.get("missing_type", "NaN")) for n in nodes],
        "default_left": [node.get("default_left", False) for node in nodes],
        "value": [float(n["internal_value" if "left_child" in n else "leaf_value"]) for n in nodes],
        "H": either("weight"),
        "count": either("count"),
        "gain": [float(node.get("split_gain", 0)) for node in nodes],
        "categories": listed,
        "linear": {
            i: Linear(n["leaf_const"], n["leaf_features"], n["leaf_coeff"])
            for i, n in enumerate(nodes)
            if "leaf_const" in n
        },
    }
