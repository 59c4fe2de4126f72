"""CatBoost's JSON model format, read without CatBoost."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Damaged, Forest, NodeLists
from gbexplain.libraries.catboost.statistics import Categories, read_statistics, signed
from gbexplain.libraries.labels import label
from gbexplain.losses import links, settings_of
from gbexplain.problem import InputError
from gbexplain.problem.dataset import ANY_TEXT
from gbexplain.problem.errors import quoted
from gbexplain.trees.model import Identity, Library, Model, Training, features_named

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
    QueryRMSE QuerySoftMax QueryCrossEntropy LambdaMart StochasticRank StochasticFilter RMSPE
    GroupQuantile"""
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
    hashed: int | None = None  # of that category

    def sides(self, if_false: int, if_true: int) -> tuple[int, int]:
        return (if_false, if_true) if self.category is None else (if_true, if_false)


def read_model(document: dict[str, Any], where: str) -> Model:
    info, about = document["features_info"], document["model_info"]
    if info.get("text_features") or info.get("embedding_features"):
        raise InputError(f"{where} has text or embedding features, which are not explained.")
    parameters = about.get("params", {})
    # A sum of models has no settings of its own, and keeps the loss apart.
    loss = parameters.get("loss_function") or json.loads(about.get("loss_function", "{}"))
    objective = loss.get("type", "unknown")
    if objective not in (*_LINKS, "unknown"):
        raise InputError(f"{where} has the objective {quoted(objective)}, whose link is not known.")
    numbers, texts = info.get("float_features", []), info.get("categorical_features", [])
    given = sorted([*numbers, *texts], key=lambda feature: feature["flat_feature_index"])
    if [feature["flat_feature_index"] for feature in given] != list(range(len(given))):
        raise Damaged("its features are misnumbered")
    has_names = any(f.get("feature_id", "") not in ("", str(i)) for i, f in enumerate(given))
    for i, feature in enumerate(given):
        feature["name"] = feature["feature_id"] if has_names else f"f{i}"
    categories = Categories(document)
    hashes = categories.one_hot
    levels = {i: list(map(categories.name_of, each)) for i, each in hashes.items()}
    # A split is named by its place among all borders, one-hot values and statistics' borders.
    tests = [
        *(
            _Test(f["flat_feature_index"], border, f["nan_value_treatment"] != "AsTrue")
            for f in numbers
            for border in f.get("borders") or ()
        ),
        *(
            _Test(i, category=code, hashed=hashed)
            for i, each in hashes.items()
            for code, hashed in enumerate(each)
        ),
        *(
            _Test(len(given) + i, border)
            for i, ctr in enumerate(info.get("ctrs", ()))
            for border in ctr["borders"]
        ),
    ]
    scale, bias = document["scale_and_bias"]
    base = np.array(bias, dtype=float).ravel()
    if not len(base):
        raise Damaged("it has no bias")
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
    version = re.search(r"tags/v(\S+)", about.get("catboost_version_info", ""))
    if "binclass_probability_threshold" in about:
        raise InputError(f"{where} has a probability threshold of its own, which is not explained.")
    rate = parameters.get("boosting_options", {}).get("learning_rate")
    known = {"eta": float(f"{rate:.7g}")} if rate and scale == 1 else {}
    for theirs, ours in settings_of("catboost", objective).items():
        # Only Quantile may leave its setting out, and it is then the median.
        known[ours] = float(loss.get("params", {}).get(theirs, 0.5))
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
    features = features_named([feature["name"] for feature in given], len(given), levels)
    return Model(
        Identity(library, version[1] if version else "", objective),
        [replace(f, remark=ANY_TEXT) if i in hashes else f for i, f in enumerate(features)],
        base if base.any() else np.zeros(n_outputs),
        forest,
        links.Link(_LINKS[objective]) if objective in _LINKS else links.Link(is_known=False),
        _classes(about) if objective in _CLASSIFYING else None,
        Training(
            known=known,
            obstacle="CatBoost scores splits by a method of its own, with random noise",
        ),
        has_names=has_names,
        statistics=read_statistics(document, categories, numbers, texts, where),
        hashes=hashes,
        hash_of=categories.hash_of if hashes else None,
        has_seen=categories.has_seen if hashes else None,
    )


def _classes(about: dict[str, Any]) -> tuple[str, ...]:
    """A class that was declared, but that no training row had, has no output."""
    stated = about["class_params"]
    names = stated["class_names"]
    return tuple(label(names[int(i)] if names else i) for i in stated["class_to_label"])


def _test_of(split: dict[str, Any], tests: list[_Test]) -> _Test:
    """A split repeats its border or its category, which shows if the numbering has slipped."""
    test = tests[split["split_index"]]
    if split["split_type"] == "OneHotFeature":
        agrees = test.hashed == signed(split["value"])
    else:
        agrees = test.hashed is None and np.float32(test.border) == np.float32(split["border"])
    if split["split_index"] < 0 or not agrees:
        raise Damaged("a split does not match its feature's borders or categories")
    return test


_Nodes = tuple[
    list[_Test | None], list[tuple[int, int]], Any, Any
]  # tests, children, values, weights


def _symmetric(tree: dict[str, Any], tests: list[_Test]) -> _Nodes:
    """A split for each level. Split i sets bit i of a leaf's number, so the last is the root."""
    levels = [_test_of(split, tests) for split in reversed(tree["splits"] or ())]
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
        test = _test_of(node["split"], tests) if "split" in node else None
        own.append(test)
        children.append(test.sides(len(nodes), len(nodes) + 1) if test else (LEAF, LEAF))
        nodes += [node["left"], node["right"]] if test else []
    width = np.size(nodes[-1]["value"])
    values = [np.zeros(width) if "split" in node else np.ravel(node["value"]) for node in nodes]
    return (
        own,
        children,
        np.array(values, dtype=float),
        np.array([0 if "split" in node else node["weight"] for node in nodes], dtype=float),
    )


def _trees(
    iteration: int,
    tests: list[_Test | None],
    children: list[tuple[int, int]],
    values: Any,
    weights: Any,
    scale: float,
) -> list[NodeLists]:
    """One for each output."""
    columns, borders, missing_left, codes, _ = zip(
        *(test or _Test(0) for test in tests), strict=True
    )
    left, right = zip(*children, strict=True)
    listed: dict[int, tuple[int, ...]] = {
        i: (code,) for i, code in enumerate(codes) if code is not None
    }
    return [
        NodeLists(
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
        model = read_model(json.loads(path.read_bytes()), where)
    is_regressor = any(kind.__name__ == "CatBoostRegressor" for kind in type(estimator).__mro__)
    if model.link.formula is links.exponential and not is_regressor:
        return replace(model, link=links.Link())  # the other classes' predict gives the raw score
    return model
