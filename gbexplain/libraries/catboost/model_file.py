"""CatBoost's JSON model format, read without CatBoost."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gbexplain.libraries.catboost.statistics import hashing, read_statistics, signed
from gbexplain.libraries.labels import label
from gbexplain.models import links
from gbexplain.models.forest import LEAF, Comparing, Damaged, Forest, Tree
from gbexplain.models.model import (
    Identity,
    Library,
    Model,
    Training,
    features_named,
    numbered_classes,
)
from gbexplain.problem import InputError
from gbexplain.problem.dataset import ANY_TEXT
from gbexplain.problem.errors import quoted

LIBRARY = Library(
    "catboost", "CatBoost", "row weights", "other", "change", 100, has_penalties=False
)
COMPARING = Comparing(inclusive=True, float32="both")

_CLASSIFYING: dict[str, links.Formula] = {
    **dict.fromkeys(["Logloss", "CrossEntropy", "Focal", "MultiClassOneVsAll"], links.sigmoid),
    "MultiClass": links.softmax,
}
_PLAIN = """RMSE MAE Quantile MultiQuantile MAPE Huber Expectile Lq LogCosh LogLinQuantile MultiRMSE
    MultiRMSEWithMissingValues Cox SurvivalAft YetiRank YetiRankPairwise PairLogit PairLogitPairwise
    QueryRMSE QuerySoftMax QueryCrossEntropy LambdaMart StochasticRank StochasticFilter"""
_LINKS: dict[str, links.Formula] = {
    **_CLASSIFYING,
    **dict.fromkeys(_PLAIN.split(), links.identity),
    **dict.fromkeys(["Poisson", "Tweedie"], links.exponential),
    **dict.fromkeys(["MultiLogloss", "MultiCrossEntropy"], links.sigmoid),
}


class _Test(NamedTuple):
    """A split, with the rows that are at most the border, or that are the category, on the left."""

    column: int
    border: float = 0
    missing_left: bool = True
    category: int | None = None

    def sides(self, if_false: int, if_true: int) -> tuple[int, int]:
        return (if_false, if_true) if self.category is None else (if_true, if_false)


def read_model(document: dict[str, Any], where: str) -> Model:
    info, about = document["features_info"], document["model_info"]
    if info.get("text_features") or info.get("embedding_features"):
        raise InputError(f"{where} has text or embedding features, which are not explained.")
    parameters = about.get("params", {})
    objective = parameters.get("loss_function", {}).get("type", "unknown")
    if objective not in _LINKS:
        raise InputError(f"{where} has the objective {quoted(objective)}, whose link is not known.")
    numbers, texts = info.get("float_features", []), info.get("categorical_features", [])
    given = sorted([*numbers, *texts], key=lambda feature: feature["flat_feature_index"])
    if [feature["flat_feature_index"] for feature in given] != list(range(len(given))):
        raise Damaged("its features are misnumbered")
    has_names = any(f.get("feature_id", "") not in ("", str(i)) for i, f in enumerate(given))
    for i, feature in enumerate(given):
        feature["name"] = feature["feature_id"] if has_names else f"f{i}"
    known = {signed(each["hash"]): each["value"] for each in info.get("cat_features_hash") or ()}
    hashes = {f["flat_feature_index"]: tuple(map(signed, f.get("values", ()))) for f in texts}
    levels = {i: [known.get(h, f"#{h}") for h in each] for i, each in hashes.items()}
    # A split is named by its place among all borders, one-hot values and statistics' borders.
    tests = [
        *(
            _Test(f["flat_feature_index"], border, f["nan_value_treatment"] != "AsTrue")
            for f in numbers
            for border in f.get("borders") or ()
        ),
        *(_Test(i, category=code) for i, each in hashes.items() for code in range(len(each))),
        *(
            _Test(len(given) + i, border)
            for i, ctr in enumerate(info.get("ctrs", ()))
            for border in ctr["borders"]
        ),
    ]
    scale, bias = document["scale_and_bias"]
    base = np.array(bias, dtype=float).ravel()
    saved = document.get("oblivious_trees") or document.get("trees")
    if not saved:
        raise InputError(f"{where} has no trees.")
    read = _symmetric if "oblivious_trees" in document else _nested
    trees = [
        tree
        for i, each in enumerate(saved, start=1)
        for tree in _trees(i, *read(each, tests), scale)
    ]
    n_outputs = len(trees) // len(saved)
    forest = Forest(trees, COMPARING)
    forest.count = forest.sum_upwards(forest.count)
    classes = tuple(map(label, about.get("class_params", {}).get("class_names", ())))
    version = re.search(r"tags/v(\S+)", about.get("catboost_version_info", ""))
    if "binclass_probability_threshold" in about:
        raise InputError(f"{where} has a probability threshold of its own, which is not explained.")
    rate = parameters.get("boosting_options", {}).get("learning_rate")
    is_ranker = objective.startswith(
        ("Yeti", "Pair", "Query", "Lambda", "Stochastic")
    )  # its default needs data
    library = replace(
        LIBRARY,
        importance=None
        if is_ranker
        else "change"
        if "oblivious_trees" in document
        else "change_of_means",
    )
    hash_of = hashing(document, {hashed for each in hashes.values() for hashed in each})
    features = features_named([feature["name"] for feature in given], len(given), levels)
    return Model(
        Identity(library, version[1] if version else "", objective),
        [replace(f, remark=ANY_TEXT) if i in hashes else f for i, f in enumerate(features)],
        np.repeat(base, n_outputs) if len(base) == 1 else base,
        forest,
        links.Link(_LINKS[objective]),
        classes or numbered_classes(n_outputs) if objective in _CLASSIFYING else None,
        Training(
            known={"eta": float(f"{rate:.7g}")} if rate and scale == 1 else {},
            obstacle="CatBoost scores splits by a method of its own, with random noise",
        ),
        has_names=has_names,
        statistics=read_statistics(document, hash_of, numbers, texts, where),
        hashes=hashes,
        hash_of=hash_of if hashes else None,
    )


_Nodes = tuple[
    list[_Test | None], list[tuple[int, int]], Any, Any
]  # tests, children, values, weights


def _symmetric(tree: dict[str, Any], tests: list[_Test]) -> _Nodes:
    """A split for each level. Split i sets bit i of a leaf's number, so the last is the root."""
    levels = [tests[split["split_index"]] for split in reversed(tree["splits"] or ())]
    weights = np.array(tree["leaf_weights"], dtype=float)
    if len(weights) != 2 ** len(levels):
        raise Damaged("a tree miscounts its leaves")
    values = np.array(tree["leaf_values"], dtype=float).reshape(len(weights), -1)
    own = [test for depth, test in enumerate(levels) for _ in range(2**depth)]
    children = [test.sides(2 * i + 1, 2 * i + 2) for i, test in enumerate(own)]
    return (
        [*own, *[None] * len(weights)],
        children + [(LEAF, LEAF)] * len(weights),
        np.vstack([np.zeros((len(own), values.shape[1])), values]),
        np.r_[np.zeros(len(own)), weights],
    )


def _nested(tree: dict[str, Any], tests: list[_Test]) -> _Nodes:
    nodes, own, children = [tree], list[_Test | None](), []
    for node in nodes:
        test = tests[node["split"]["split_index"]] if "split" in node else None
        own.append(test)
        children.append(test.sides(len(nodes), len(nodes) + 1) if test else (LEAF, LEAF))
        nodes += [node["left"], node["right"]] if test else []
    width = np.size(nodes[-1]["value"])
    values = [np.zeros(width) if "split" in node else np.ravel(node["value"]) for node in nodes]
    return (
        own,
        children,
        np.array(values, dtype=float),
        np.array([n.get("weight", 0) for n in nodes], dtype=float),
    )


def _trees(
    iteration: int,
    tests: list[_Test | None],
    children: list[tuple[int, int]],
    values: Any,
    weights: Any,
    scale: float,
) -> list[Tree]:
    """One for each output."""
    columns, borders, missing_left, codes = zip(*(test or _Test(0) for test in tests), strict=True)
    left, right = zip(*children, strict=True)
    listed: dict[int, tuple[int, ...]] = {
        i: (code,) for i, code in enumerate(codes) if code is not None
    }
    return [
        Tree(
            iteration,
            k,
            left,
            right,
            columns,
            borders,
            missing_left,
            scale * value,
            count=weights,
            categories=listed,
        )
        for k, value in enumerate(values.T)
    ]


def read_estimator(estimator: Any, where: str) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json")
        return read_model(json.loads(path.read_bytes()), where)
