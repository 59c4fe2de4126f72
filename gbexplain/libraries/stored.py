"""A saved model as a trace stores it, so that the trace opens without the model's file."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import numpy as np

from gbexplain.engine.forest import LEAF, Damaged, Forest, NodeLists
from gbexplain.libraries.lightgbm import model_file as lightgbm
from gbexplain.libraries.loading import checked
from gbexplain.libraries.sklearn import estimators as sklearn
from gbexplain.libraries.xgboost import model_file as xgboost
from gbexplain.losses import every_loss, link_of, links, loss_named
from gbexplain.problem import InputError
from gbexplain.problem.options import parse_options
from gbexplain.problem.splits import ROOT, Direction, child
from gbexplain.trees.model import (
    Identity,
    Model,
    Training,
    codes_used,
    features_named,
    numbered_classes,
)
from gbexplain.trees.voting import probabilities

_LIBRARIES = {
    "xgboost": (xgboost.LIBRARY, xgboost.COMPARING),
    "lightgbm": (lightgbm.LIBRARY, lightgbm.COMPARING),
    "sklearn": (sklearn.LIBRARY, sklearn.COMPARING),
    "sklearn-hist": (sklearn.HISTOGRAM_LIBRARY, sklearn.HISTOGRAM_COMPARING),
}


@dataclass(frozen=True)
class SavedNode:
    cover: float  # H, or the rows where the library keeps no H
    value: float  # a leaf's output, which includes η; otherwise the node's weight, which does not
    feature: int | None = None  # None in a leaf
    threshold: float | None = None
    go_right: tuple[int, ...] | None = None  # category codes
    missing: Direction = "left"
    gain: float = 0.0
    go_left: tuple[int, ...] | None = None
    count: float | None = None
    zero_is_missing: bool = False
    is_odd: bool = False  # its gain or leaf is by a formula of the library's own


SavedTree = dict[str, SavedNode]


@dataclass(frozen=True)
class SavedModel:
    library: Literal["xgboost", "sklearn", "lightgbm", "sklearn-hist"]
    version: str
    loss: str
    n_features: int
    names: tuple[str, ...] | None
    base: tuple[float, ...]  # margins
    trees: list[list[SavedTree]]  # by iteration, then class
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # empty if not named
    classes: tuple[str, ...] | None = None
    known: dict[str, Any] = field(default_factory=dict)  # settings that the library kept
    scale_pos_weight: float = 1.0
    best_iteration: int | None = None  # counted from 1
    objective: str = ""
    sha256: str | None = None
    hessian_scale: float = 1.0
    remarks: tuple[str, ...] = ()
    missing_value: float | None = None
    alphas: tuple[float, ...] = ()  # AdaBoost's
    notes: tuple[str, ...] = ()  # on how it was matched to the table


def store(model: Model) -> SavedModel:
    """Only for a model whose trees can be grown again."""
    forest = model.forest
    training = model.training
    identity = model.identity
    trees = [
        {path: _store_node(model, i) for path, i in forest.nodes(tree)}
        for tree in range(len(forest.roots))
    ]
    per_iteration = len(model.base)
    return SavedModel(
        library=cast(Any, identity.library.key),
        version=identity.version,
        loss=cast(Any, training.loss),
        n_features=len(model.features),
        names=tuple(feature.name for feature in model.features) if model.has_names else None,
        base=tuple(model.base.tolist()),
        trees=[trees[i : i + per_iteration] for i in range(0, len(trees), per_iteration)],
        categories={
            i: () if i in model.coded else f.levels
            for i, f in enumerate(model.features)
            if f.levels is not None
        },
        classes=model.classes if model.has_class_names else None,
        known={name: value for name, value in training.known.items() if name != "scale_pos_weight"},
        scale_pos_weight=training.known.get("scale_pos_weight", 1.0),
        best_iteration=model.best_iteration,
        objective=identity.objective,
        sha256=identity.sha256,
        hessian_scale=float(training.hessian_scale),
        remarks=training.remarks,
        missing_value=model.missing_value,
        alphas=tuple(model.scales) if model.leaves_hold == "votes" else (),
        notes=model.notes,
    )


def _store_node(model: Model, i: int) -> SavedNode:
    forest = model.forest
    node = SavedNode(
        float((forest.count if forest.H is None else forest.H)[i]),
        float(forest.value[i]),
        count=None if forest.count is None else float(forest.count[i]),
        is_odd=bool(forest.odd[i]),
    )
    if forest.is_leaf[i]:
        return node
    split = forest.split(i, model.columns)
    listed = forest.categories.get(i)
    return replace(
        node,
        feature=split.feature,
        threshold=float(forest.threshold[i]) if split.operator == "present" else split.threshold,
        go_right=listed if forest.comparing.listed_go == "right" else None,
        go_left=listed if forest.comparing.listed_go == "left" else None,
        missing=split.missing or "left",
        gain=float(forest.gain[i]),
        zero_is_missing=split.zero_is_missing,
    )


def from_trace(stored: Any, where: str) -> Model:
    from pydantic import TypeAdapter, ValidationError

    try:
        saved = TypeAdapter(SavedModel).validate_python(stored)
    except ValidationError:
        raise InputError(f"{where} is a damaged trace: its saved model is incomplete.") from None
    return checked(lambda: _restore(saved), where)


def _restore(saved: SavedModel) -> Model:
    library, comparing = _LIBRARIES[saved.library]
    if saved.loss not in every_loss():
        raise Damaged("its loss is none of ours")
    if (
        not saved.trees
        or any(len(trees) != len(saved.base) for trees in saved.trees)
        or len(saved.alphas) != (len(saved.trees) if saved.loss == "exponential" else 0)
        or (not saved.alphas and (len(saved.base) > 1) != (saved.loss == "softmax"))
    ):
        raise Damaged("its trees do not fit together")
    # LightGBM stores H from its file format v3 on.
    has_H = library is not sklearn.HISTOGRAM_LIBRARY and saved.version != "file format v2"
    trees = [
        _restore_tree(tree, m, k, has_H)
        for m, each in enumerate(saved.trees, start=1)
        for k, tree in enumerate(each)
    ]
    for tree in trees if saved.alphas else ():
        tree.scale = saved.alphas[tree.iteration - 1]
        tree.is_copy = tree.output > 0
    forest = Forest(trees, comparing)
    levels = {i: names or codes_used(forest, i) for i, names in saved.categories.items()}
    coded = frozenset(i for i, names in saved.categories.items() if not names)
    scale = {"scale_pos_weight": saved.scale_pos_weight} if saved.scale_pos_weight != 1 else {}
    link = links.Link(link_of(saved.loss))
    if saved.alphas:
        library = sklearn.ADABOOST_LIBRARY
        link = probabilities(max(len(saved.base), 2), saved.alphas)
    is_xgboost = library is xgboost.LIBRARY
    training = Training(
        saved.loss,
        parse_options(saved.known | scale),
        hessian_scale=saved.hessian_scale,
        remarks=saved.remarks,
    )
    return Model(
        identity=Identity(library, saved.version, saved.objective, sha256=saved.sha256),
        features=features_named(saved.names or (), saved.n_features, levels),
        base=np.array(saved.base, dtype=np.float32 if is_xgboost else float),
        forest=forest,
        link=link,
        classes=saved.classes or numbered_classes(len(saved.base))
        if loss_named(saved.loss).for_classes()
        else None,
        training=training,
        leaves_hold="votes" if saved.alphas else "amounts",
        best_iteration=saved.best_iteration,
        has_names=bool(saved.names),
        has_class_names=bool(saved.classes),
        coded=coded,
        unnamed=coded if is_xgboost and not saved.objective else frozenset(),
        missing_value=saved.missing_value,
        notes=saved.notes,
    )


def _restore_tree(tree: SavedTree, iteration: int, output: int, has_H: bool) -> NodeLists:
    paths = [ROOT]
    for path in paths:
        paths += [] if tree[path].feature is None else [child(path, "L"), child(path, "R")]
    nodes = [tree[path] for path in paths]
    index = {path: i for i, path in enumerate(paths)}
    listed = [node.go_left if node.go_right is None else node.go_right for node in nodes]
    return NodeLists(
        iteration=iteration,
        output=output,
        left=[index.get(child(path, "L"), LEAF) for path in paths],
        right=[index.get(child(path, "R"), LEAF) for path in paths],
        feature=[node.feature or 0 for node in nodes],
        threshold=[np.nan if node.threshold is None else node.threshold for node in nodes],
        missing_left=[node.missing == "left" for node in nodes],
        value=[node.value for node in nodes],
        H=[node.cover for node in nodes] if has_H else None,
        count=None if nodes[0].count is None else [node.count or 0.0 for node in nodes],
        gain=[node.gain for node in nodes],
        categories={i: codes for i, codes in enumerate(listed) if codes is not None},
        zero_missing=[i for i, node in enumerate(nodes) if node.zero_is_missing],
        odd=[i for i, node in enumerate(nodes) if node.is_odd],
    )
