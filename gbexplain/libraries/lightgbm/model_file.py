"""What a LightGBM file means: its link, its categories and how it was trained."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Damaged, Forest
from gbexplain.libraries.labels import label
from gbexplain.libraries.lightgbm.categories import Lists
from gbexplain.libraries.lightgbm.conventions import hessian_scale
from gbexplain.libraries.lightgbm.text_format import Contents, read_text
from gbexplain.losses import link_of, links, objectives_of, settings_of
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import Options
from gbexplain.trees.model import (
    Identity,
    Library,
    Model,
    Training,
    features_named,
    numbered_classes,
)

LIBRARY = Library("lightgbm", "LightGBM", "rows", "missing", "weight", None)
COMPARING = Comparing(inclusive=True)

LOSSES = objectives_of("lightgbm")
_LINKS: dict[str, links.Formula] = {
    **{name: link_of(loss) for name, loss in LOSSES.items()},
    **dict.fromkeys(["regression_l1", "huber", "fair", "quantile", "mape"], links.identity),
    **dict.fromkeys(["lambdarank", "rank_xendcg", "custom"], links.identity),
    **dict.fromkeys(["multiclassova", "cross_entropy", "xentropy"], links.sigmoid),
    **dict.fromkeys(["cross_entropy_lambda", "xentlambda"], links.softplus),
}
_SETTINGS = {
    "learning_rate": "eta",
    "lambda_l2": "lambda",
    "lambda_l1": "alpha",
    "min_sum_hessian_in_leaf": "min_child_weight",
    "min_gain_to_split": "gamma",
}
_CATEGORY_PENALTY = (
    "At a split among many categories, LightGBM adds cat_l2 to λ, so those gains and leaves are "
    "not checked."
)


def read_model(file: Contents, where: str) -> Model:
    name, *words = file.objective
    if name not in _LINKS:
        raise InputError(f"{where} has the objective {quoted(name)}, whose link is not known.")
    if not file.trees:
        raise InputError(f"{where} has no trees.")
    if len(file.ranges) != len(file.names):
        raise Damaged("it names too few or too many features")
    if len(file.trees) % file.n_outputs:
        raise Damaged("it miscounts its trees")
    scale = float(dict(word.split(":") for word in words if ":" in word).get("sigmoid", 1))
    link = links.Link(
        links.signed_square if "sqrt" in words else _LINKS[name],
        scale,
        len(file.trees) // file.n_outputs if file.is_average else 1,
        is_known=name != "custom",
    )
    training = _training(file, link)
    base = np.zeros(file.n_outputs) if training.obstacle else _take_out_start(file)
    for tree, shrinkage in zip(file.trees, file.shrinkages, strict=True):
        rate = training.known.get("eta", shrinkage) or 1
        tree.value = np.where(np.array(tree.left) == LEAF, tree.value, tree.value / rate)
        below = [side[i] for i in tree.categories for side in (tree.left, tree.right)]
        tree.odd = [*tree.categories, *(i for i in below if tree.left[i] == LEAF)]
    forest = Forest(file.trees, COMPARING)
    if forest.categories:
        training = replace(training, remarks=(*training.remarks, _CATEGORY_PENALTY))
    lists = Lists(file, forest, where)
    has_names = file.names != [f"Column_{i}" for i in range(len(file.names))]
    features = features_named(file.names, len(file.names), {})
    model = Model(
        Identity(LIBRARY, f"file format {file.version}", name if link.is_known else "unknown"),
        [replace(each, seen=seen) for each, seen in zip(features, file.ranges, strict=True)],
        base,
        forest,
        link,
        numbered_classes(file.n_outputs)
        if name in ("binary", "multiclass", "multiclassova")
        else None,
        training,
        has_names=has_names,
        has_class_names=False,
        settle=lists.settle if lists.names else None,
    )
    return lists.settle(model, lambda _: (), None)


def _take_out_start(file: Contents) -> Any:
    """The start is saved inside the first trees, which then have a shrinkage of 1."""
    base = np.zeros(file.n_outputs)
    for k, tree in enumerate(file.trees[: file.n_outputs]):
        if file.shrinkages[k] == 1:
            base[k] = tree.value[0]
            tree.value = tree.value - base[k]
    return base


def _training(file: Contents, link: links.Link) -> Training:
    given = file.parameters
    loss = LOSSES.get(file.objective[0])
    names = _SETTINGS | settings_of("lightgbm", file.objective[0])
    if any(tree.categories for tree in file.trees):
        names["cat_l2"] = "cat_l2"
    known: Options = {
        ours: float(given[theirs]) for theirs, ours in names.items() if theirs in given
    }
    rates = set(file.shrinkages[file.n_outputs :]) - {1}  # a tree with no split has 1
    if len(rates) == 1:
        known.setdefault("eta", min(rates))
    if "min_data_in_leaf" in given:
        known["min_leaf"] = max(1, int(given["min_data_in_leaf"]))
    if float(given.get("max_delta_step", 0)) > 0:
        known["max_delta_step"] = float(given["max_delta_step"])
    if float(given.get("scale_pos_weight", 1)) != 1 and loss == "logistic":
        known["scale_pos_weight"] = float(given["scale_pos_weight"])
    obstacles = {
        "it is a random forest, whose trees do not follow from each other": file.is_average,
        "it is a dart model, whose earlier trees are dropped and rescaled": given.get("boosting")
        == "dart",
        "its trees were shrunk at different rates": len(rates) > 1,
        "its leaves are linear models": any(tree.linear for tree in file.trees),
        "its margin is rescaled": link.scale != 1 or link.formula is links.signed_square,
    }
    obstacle = next((why for why, is_so in obstacles.items() if is_so), None)
    if obstacle:
        known.pop("eta", None)
    others = {
        "bagging_freq": "0",
        "data_sample_strategy": "bagging",
        "path_smooth": "0",
        "is_unbalance": "0",
        "monotone_constraints": "",
        "use_quantized_grad": "0",
    }
    used = [name for name, usual in others.items() if given.get(name, usual) != usual]
    poisson_step = float(given.get("poisson_max_delta_step", 0.7))
    return Training(
        loss,
        known,
        obstacle,
        hessian_scale(loss or "", file.n_outputs, poisson_step),
        start_in_first_trees=True,
        is_newton=not obstacle,
        remarks=(f"It was trained with {listing(used)}, which the working here leaves out.",)
        if used
        else (),
    )


def read_estimator(estimator: Any, where: str) -> Model:
    """As its `predict` does, the text stops at any best iteration."""
    booster = estimator.booster_ if hasattr(estimator, "get_params") else estimator
    model = read_model(read_text(booster.model_to_string()), where)
    if getattr(estimator, "importance_type", None) == "gain":
        model = model.with_importance("total_gain")
    if not hasattr(estimator, "classes_"):
        return model
    if not model.link.gives_probabilities:
        raise InputError(
            f"{where} has an objective that gives its classes no probabilities. Give its booster_ "
            "to explain the raw scores."
        )
    return replace(model, classes=tuple(map(label, estimator.classes_)), has_class_names=True)
