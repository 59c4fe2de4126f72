"""Reading a fitted scikit-learn estimator."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import FAR, LEAF, Comparing, Forest, NodeLists, codes_in
from gbexplain.libraries.labels import label
from gbexplain.losses import link_of, links, loss_named, objectives_of, settings_of
from gbexplain.problem import Column, InputError
from gbexplain.problem.errors import import_extra
from gbexplain.problem.options import Options
from gbexplain.trees.model import Identity, Library, Model, Training, features_named
from gbexplain.trees.voting import REGRESSION, Voter, voting_model

LIBRARY = Library(
    "sklearn",
    "scikit-learn",
    "row weights",
    importance="tree_gain",
    has_penalties=False,
    takes_missing=False,
)
ADABOOST_LIBRARY = replace(LIBRARY, importance="votes", unseen="missing")
COMPARING = Comparing(inclusive=True, float32="value")
HISTOGRAM_LIBRARY = Library("sklearn-hist", "scikit-learn", "rows", "missing")
HISTOGRAM_COMPARING = Comparing(inclusive=True)


def _our_loss(name: str, n_outputs: int) -> str | None:
    if name == "log_loss":
        return "softmax" if n_outputs > 1 else "logistic"
    return objectives_of("sklearn").get(name)


def _of_the_loss(estimator: Any, library: Library) -> dict[str, float]:
    names = settings_of(library.key, estimator.loss)
    return {ours: float(getattr(estimator, theirs)) for theirs, ours in names.items()}


def identity_of(library: Library, objective: str) -> Identity:
    return Identity(library, import_extra("sklearn", "verify", "This model").__version__, objective)


def features_of(estimator: Any, levels: dict[int, list[str]]) -> list[Column]:
    names = list(getattr(estimator, "feature_names_in_", ()))
    return features_named(names, int(estimator.n_features_in_), levels)


def classes_of(estimator: Any) -> tuple[str, ...]:
    return tuple(map(label, getattr(estimator, "classes_", ())))


def read_estimator(estimator: Any, where: str) -> Model:
    """GradientBoostingRegressor or GradientBoostingClassifier."""
    n_outputs, start = estimator.estimators_.shape[1], estimator.init_
    loss, eta = _our_loss(estimator.loss, n_outputs), float(estimator.learning_rate)
    # Exponential loss adds up half the log-odds.
    link = links.Link(link_of(loss)) if loss else links.Link(links.sigmoid, 2)
    if isinstance(start, str):
        base = [0.0] * n_outputs
    elif hasattr(start, "constant_"):
        base = [float(np.ravel(start.constant_)[0])]
    elif getattr(start, "strategy", None) == "prior":
        kernel = loss_named(loss or "logistic")(n_outputs)
        base = [
            x / link.scale for x in kernel.margins_for(start.class_prior_[-n_outputs:].tolist())
        ]
    else:
        raise InputError(
            f"{where} starts from another model's predictions, which is not explained."
        )
    known: Options = {"eta": eta}
    known |= _of_the_loss(estimator, LIBRARY)
    if isinstance(estimator.min_samples_leaf, int):
        known["min_leaf"] = estimator.min_samples_leaf
    if estimator.subsample < 1 and isinstance(estimator.random_state, int):
        known |= {"subsample": float(estimator.subsample), "seed": estimator.random_state}
    remarks = []
    if estimator.subsample < 1 and "seed" not in known:
        remarks.append("It was trained with subsample, which the working here leaves out.")
    trees = [
        _tree(tree.tree_, m + 1, k, eta) for (m, k), tree in np.ndenumerate(estimator.estimators_)
    ]
    training = Training(loss, known, hessians=np.ones_like, remarks=tuple(remarks))
    return Model(
        identity=identity_of(LIBRARY, estimator.loss),
        features=features_of(estimator, {}),
        base=np.array(base, dtype=float),
        forest=Forest(trees, COMPARING),
        link=link,
        classes=classes_of(estimator) or None,
        training=training,
        has_names=hasattr(estimator, "feature_names_in_"),
    )


def _tree(saved: Any, iteration: int, output: int, eta: float) -> NodeLists:
    left, right, values = saved.children_left, saved.children_right, saved.value[:, 0, 0]
    sse = saved.impurity * saved.weighted_n_node_samples
    return NodeLists(
        iteration,
        output,
        left,
        right,
        saved.feature,
        saved.threshold,
        np.ones(len(left)),
        np.where(left == LEAF, eta * values, values),
        H=saved.weighted_n_node_samples,
        gain=np.where(left == LEAF, 0, sse - sse[left] - sse[right]),
    )


def _levels(encoder: Any, is_categorical: Any) -> dict[int, list[str]]:
    """By feature, from the OrdinalEncoder that an estimator keeps for its categorical columns."""
    features = np.flatnonzero(is_categorical).tolist()
    return {
        index: [label(x) for x in values if x == x]  # None is a category, and NaN a gap
        for index, values in zip(features, encoder.categories_, strict=True)
    }


def levels_of(tree: Any) -> dict[int, list[str]]:
    """Since 1.10, a decision tree takes categories. Each tree of an ensemble knows them all."""
    if getattr(tree, "is_categorical_", None) is None:
        return {}
    return _levels(tree._categorical_encoder, tree.is_categorical_)


def read_tree(saved: Any, iteration: int, levels: dict[int, list[str]]) -> NodeLists:
    """The tree is asked where each category goes, as a random split keeps no list."""
    tree = _tree(saved, iteration, 0, 1)
    for node in np.flatnonzero(np.isin(saved.feature, list(levels))).tolist():
        feature = saved.feature[node]
        state = saved.__getstate__()
        stump = state["nodes"][[node, -1, -1]]  # the last node of a tree is a leaf
        stump["left_child"][0] = 1
        stump["right_child"][0] = 2
        alone = copy(saved)
        alone.__setstate__(state | {"nodes": stump, "node_count": 3, "values": state["values"][:3]})
        rows = np.zeros((len(levels[feature]), saved.n_features), dtype=np.float32)
        rows[:, feature] = np.arange(len(rows))
        tree.categories[node] = tuple(np.flatnonzero(alone.apply(rows) == 1).tolist())
        tree.missing_left[node] = saved.missing_go_to_left[node]
    return tree


def read_adaboost(estimator: Any, where: str) -> Model:
    if not hasattr(estimator, "classes_"):
        raise InputError(f"{where} predicts numbers. {REGRESSION}.")
    first = estimator.estimators_[0]
    classes = classes_of(estimator)
    if not hasattr(first, "tree_"):
        raise InputError(f"{where} boosts a {type(first).__name__}, and only trees are explained.")
    if getattr(estimator, "algorithm", None) == "SAMME.R" or len(classes) < 2:
        raise InputError(f"{where} needs two classes or more, and the algorithm SAMME.")
    levels = levels_of(first)
    voters = []
    for m, each in enumerate(estimator.estimators_):
        voted = each.tree_.value[:, 0].argmax(axis=1)
        votes = 2 * voted - 1 if len(classes) == 2 else voted
        tree = read_tree(each.tree_, m + 1, levels)
        voters.append(Voter(tree, votes, estimator.estimator_weights_[m]))
    features = features_of(estimator, levels)
    identity = identity_of(ADABOOST_LIBRARY, "AdaBoost (SAMME)")
    known: Options = {"algo": "adaboost", "eta": float(estimator.learning_rate)}
    known["stump"] = "gini" if first.criterion == "gini" else "entropy"
    if isinstance(first.min_samples_leaf, int):
        known["min_leaf"] = first.min_samples_leaf
    obstacle = "its trees weigh the classes as well as the rows" if first.class_weight else None
    return replace(
        voting_model(identity, features, classes, voters, COMPARING, gives_probabilities=True),
        training=Training("exponential", known, obstacle, is_newton=False),
        has_names=hasattr(estimator, "feature_names_in_"),
    )


def read_histogram_estimator(estimator: Any, where: str) -> Model:
    """HistGradientBoostingRegressor or HistGradientBoostingClassifier."""
    name, count = estimator.loss, int(estimator.n_features_in_)
    if not isinstance(name, str):
        raise InputError(f"{where} has a loss of its own, whose link is not known.")
    order, levels = np.arange(count), {}
    if estimator.is_categorical_ is not None:  # those columns are moved to the front, as codes
        order = np.argsort(~estimator.is_categorical_, kind="stable")
        encoder = estimator._preprocessor.named_transformers_["encoder"]
        levels = _levels(encoder, estimator.is_categorical_)
    trees = [
        _histogram_tree(tree, m, k, order)
        for m, each in enumerate(estimator._predictors, start=1)
        for k, tree in enumerate(each)
    ]
    loss = _our_loss(name, len(estimator._predictors[0]))
    known = {
        "eta": float(estimator.learning_rate),
        "lambda": float(estimator.l2_regularization),
        "alpha": 0.0,
        "gamma": 0.0,
        "min_leaf": int(estimator.min_samples_leaf),
        "min_child_weight": 1e-3,
    }
    known |= _of_the_loss(estimator, HISTOGRAM_LIBRARY)
    remarks = [
        "scikit-learn leaves the parent's similarity out of a root's gain, so that is not checked."
    ]
    if estimator.do_early_stopping_:
        remarks.append("It stopped early, for which it may have set some rows aside.")
    if estimator.monotonic_cst is not None:
        remarks.append("It was trained with monotonic_cst, which the working here leaves out.")
    training = Training(
        None if loss in ("absolute", "quantile") else loss, known, remarks=tuple(remarks)
    )
    return Model(
        identity=identity_of(HISTOGRAM_LIBRARY, name),
        features=features_of(estimator, levels),
        base=np.array(estimator._baseline_prediction, dtype=float).ravel(),
        forest=Forest(trees, HISTOGRAM_COMPARING),
        link=links.Link(link_of(loss)),
        classes=classes_of(estimator) or None,
        training=training,
        has_names=hasattr(estimator, "feature_names_in_"),
    )


def _histogram_tree(saved: Any, iteration: int, output: int, order: Any) -> NodeLists:
    nodes = saved.nodes
    listing = np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"].astype(bool)).tolist()
    categories = {i: codes_in(saved.raw_left_cat_bitsets[nodes["bitset_idx"][i]]) for i in listing}
    # Only a threshold that is itself infinite may send an infinite value left.
    threshold = nodes["num_threshold"].clip(-FAR, FAR / 2)
    threshold[nodes["num_threshold"] == np.inf] = FAR
    return NodeLists(
        iteration,
        output,
        np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(np.int64)),
        nodes["right"],
        order[nodes["feature_idx"]],
        threshold,
        nodes["missing_go_to_left"],
        nodes["value"],
        count=nodes["count"].astype(float),
        gain=np.where(nodes["is_leaf"], 0, nodes["gain"]),
        categories=categories,
        odd=[] if nodes["is_leaf"][0] else [0],
    )
