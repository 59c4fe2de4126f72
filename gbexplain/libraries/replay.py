"""`--model`: a saved model's splits and leaves as overrides. The engine supplies the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.engine import tree as engine
from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Choice, Overrides
from gbexplain.engine.tree import Place
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.libraries.float32 import single
from gbexplain.libraries.presets import conventions_for
from gbexplain.libraries.sklearn.conventions import Sklearn
from gbexplain.libraries.xgboost.class_order import likeliest_order, renumbered
from gbexplain.libraries.xgboost.conventions import XGBoostExact
from gbexplain.libraries.xgboost.recovery import recover
from gbexplain.models.model import Model
from gbexplain.models.saved import SavedModel
from gbexplain.problem import Column, Dataset, InputError, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import find, listing, quoted
from gbexplain.problem.numbers import written
from gbexplain.problem.options import Options
from gbexplain.problem.splits import child
from gbexplain.trace import Trace

AGREES = 1e-4  # as a share of the numbers compared; float32 rounding stays well inside this
SAVE_ENCODED = (
    "If the table was encoded before training, save what the model saw: "
    "X.assign(target=y).to_csv('train.csv', index=False)"
)


class Follow(Overrides):
    def __init__(self, saved: SavedModel, trees: list[list[engine.Tree]]):
        self.saved, self.trees = saved, trees

    def tree(self, place: Place) -> engine.Tree:
        return self.trees[place.iteration - 1][place.tree]

    def base(self, margins: list[Number]) -> list[Number]:
        return list(self.saved.base)

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        return Choice(self.tree(inputs.place)[path].split, "model")

    def leaf(
        self, place: Place, path: str, weight: Number, output: Number
    ) -> tuple[Number, Number]:
        node = self.tree(place)[path]
        return node.weight, node.output


def engine_trees(
    saved: SavedModel, features: Sequence[Column], eta: float
) -> list[list[engine.Tree]]:
    return [[saved.engine_tree(tree, features, eta) for tree in trees] for trees in saved.trees]


@dataclass(frozen=True)
class Mismatch:
    place: Place
    path: str
    what: str  # "cover", "gain" or "leaf"
    stored: float
    computed: float


class Replay(Trace):
    def __init__(self, problem: Problem, saved: SavedModel, recovered: Options | None):
        self.saved, self.recovered = saved, recovered
        trees = engine_trees(saved, problem.data.features, problem.settings.eta)
        self.follow = Follow(saved, trees[: problem.settings.iterations])
        super().__init__(
            problem,
            conventions_for(problem.settings, problem.data, saved.scale_pos_weight),
            self.follow,
        )

    def stored(self, place: Place) -> engine.Tree:
        return self.follow.tree(place)

    def stored_settings(self) -> dict[str, Any]:
        return {**super().stored_settings(), "model": self.saved}

    @cached_property
    def model(self) -> Model:
        base = self.setup.base_margins(1)[:, 0]
        data = self.data
        return Model(
            data.features, data.classes, self.setup.loss, self.setup.eta, base, self.follow.trees
        )

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        """Every stored cover, gain and leaf that this table and these settings do not give."""
        return [
            mismatch
            for iteration in range(1, self.settings.iterations + 1)
            for k, tree in enumerate(self.grown(iteration))
            for mismatch in self._check(Place(iteration, k), tree)
        ]

    def _check(self, place: Place, tree: engine.Tree) -> list[Mismatch]:
        setup, found = self.setup, []
        penalties = setup.lam, setup.alpha
        # A gradient is good to float32's last digit of the prediction, however small it is itself.
        blur = 4e-7 * (1 if self.data.classes else self._scale) * float(setup.weights.mean())
        for path, stored in reversed(self.stored(place).items()):
            node = tree[path]
            pairs = [("cover", stored.H, node.H, blur * node.n_rows if self.data.classes else 0)]
            if stored.split:
                sides = [tree[child(path, side)] for side in "LR"]
                scores = sum(
                    setup.conventions.similarity(side.G, side.H, *penalties) for side in sides
                )
                pairs.append(
                    ("gain", stored.gain, node.gain, AGREES * scores / 10 + blur**2 * node.n_rows)
                )
            elif self.saved.library == "xgboost":
                weight = setup.conventions.leaf_weight(node.G, node.H, *penalties, 0)
                slack = blur * node.n_rows / (node.H + setup.lam + 1e-30)
                if stored.output or len(tree) > 1:  # an old version zeroes a root that is too light
                    pairs.append(("leaf", stored.output, setup.eta * weight, slack))
            found += [
                Mismatch(place, path, what, theirs, ours)
                for what, theirs, ours, slack in reversed(pairs)
                if abs(theirs - ours) > AGREES * abs(theirs) + slack + 1e-9
            ]
        return found[::-1]

    @cached_property
    def _scale(self) -> float:
        return float(np.abs(self.data.y).max())


def model_options(saved: SavedModel) -> Options:
    """The settings that a saved model implies, short of the ones to be recovered."""
    options = {
        "loss": saved.loss,
        "iterations": len(saved.trees),
        "depth": max(saved.depth, 1),
        **saved.known,
    }
    if saved.library == "sklearn":
        positive = (
            {"positive": saved.classes[1]} if saved.classes and saved.loss == "logistic" else {}
        )
        return {**options, **positive, "like": "sklearn"}
    covers = [
        node.cover
        for trees in saved.trees
        for tree in trees
        if len(tree) > 1
        for node in tree.values()
    ]
    return {
        **options,
        "like": "xgboost",
        "xgboost_version": rounding_version(saved.version),
        "min_child_weight": float(min(covers, default=1) >= 1),
    }


def rounding_version(version: str) -> str:
    return (
        "3.4"
        if [int(part) for part in version.split(".")[:2] if part.isdecimal()] >= [3, 4]
        else "3.2"
    )


def _with_model_levels(saved: SavedModel, index: int, column: Column) -> Column:
    """A column with the model's own category codes."""
    levels = saved.categories.get(index)
    if levels is None:
        if column.levels and {level.casefold() for level in column.levels} <= {"false", "true"}:
            truth = np.array([level.casefold() == "true" for level in column.levels] + [np.nan])
            return Column(
                column.name,
                truth[np.nan_to_num(column.values, nan=-1).astype(int)],
                None,
                "true is 1",
            )
        if column.levels:
            raise InputError(
                f"{column.name} holds text, but the model was trained on numbers. {SAVE_ENCODED}"
            )
        return column
    cells = [
        cell if cell is None or isinstance(cell, str) else written(cell) for cell in column.cells()
    ]
    if not levels:  # not saved: pandas numbers text in sorted order, and whole numbers are codes
        levels = column.levels or tuple(
            map(str, range(int(np.nanmax(column.values, initial=0).clip(0, 2000)) + 1))
        )
    codes = {level: float(code) for code, level in enumerate(levels)}
    if unknown := sorted({cell for cell in cells if cell is not None} - codes.keys()):
        raise InputError(
            f"{column.name} has {listing(map(quoted, unknown), 4)}, which the model never saw."
        )
    return Column(
        column.name,
        np.array([np.nan if c is None else codes[c] for c in cells]),
        levels,
        column.remark,
    )


def _aligned(saved: SavedModel, data: Dataset) -> Dataset:
    if len(data.features) != saved.n_features:
        raise InputError(
            f"The model has {saved.n_features} unnamed features, but the table gives "
            f"{len(data.features)}: {listing(data.feature_names)}. "
            f"List its columns in order with --features. {SAVE_ENCODED}"
        )
    if saved.loss == "softmax" and len(data.classes or ()) != len(saved.base):
        raise InputError(
            f"The model has {len(saved.base)} classes, but {data.target.name} has "
            f"{len(data.classes or ())}."
        )
    return replace(
        data, features=tuple(_with_model_levels(saved, i, c) for i, c in enumerate(data.features))
    )


def feature_columns(saved: SavedModel, columns: Sequence[str], where: str) -> tuple[str, ...]:
    """The table's columns for a model's named features, in the model's order."""
    positions = [find(name, columns) for name in saved.names or ()]
    if absent := [name for name, i in zip(saved.names or (), positions, strict=True) if i is None]:
        raise InputError(
            f"{where} lacks the model's {listing(map(quoted, absent))}. {SAVE_ENCODED}"
        )
    return tuple(columns[i] for i in positions if i is not None)


def _cuts_at_values(saved: SavedModel, data: Dataset) -> bool:
    """The default method's thresholds are data values, and the exact method's lie between them."""
    splits = [node for node in saved.splits()[:40] if node.threshold is not None]
    values = {i: single(data.features[i].values) for i in {node.feature or 0 for node in splits}}
    hits = sum(bool((values[node.feature or 0] == single(node.threshold)).any()) for node in splits)
    return hits >= 0.75 * len(splits)


def replay(problem: Problem, saved: SavedModel, given: Options) -> Replay:
    """`given` has the settings that the user or a trace chose, which are not to be recovered."""
    held = _aligned(saved, problem.held_out) if problem.held_out else None
    problem = replace(problem, data=_aligned(saved, problem.data), held_out=held)
    settings = problem.settings
    if settings.iterations > len(saved.trees):
        raise InputError(f"--iterations {settings.iterations}: the model has {len(saved.trees)}.")
    if saved.library == "sklearn":
        return Replay(problem, saved, {})
    if "like" not in given and not _cuts_at_values(saved, problem.data):
        problem = replace(problem, settings=replace(settings, like="xgboost-exact"))
    if problem.data.target.levels and "positive" not in given:
        problem = _with_classes_numbered(problem, saved, given)
    return _with_settings_recovered(problem, saved, given)


def _with_classes_numbered(problem: Problem, saved: SavedModel, given: Options) -> Problem:
    """Classes keep their usual order if that gives the model's first trees."""
    first = replace(problem, settings=replace(problem.settings, iterations=1))
    data, held = problem.data, problem.held_out
    if _with_settings_recovered(first, saved, given).mismatches and (
        order := likeliest_order(Replay(problem, saved, None).model, data)
    ):
        data, held = renumbered(data, order), held and renumbered(held, order)
    numbered = listing(f"{k} as {name}" for k, name in enumerate(data.classes or ()))
    notice = (
        f"The model only numbers its classes. This run takes {numbered}. "
        f"If that is wrong, write the numbers in the column {data.target.name}."
    )
    return replace(problem, data=data, held_out=held, notices=(*problem.notices, notice))


def _with_settings_recovered(problem: Problem, saved: SavedModel, given: Options) -> Replay:
    settings = problem.settings
    shortened = replace(problem, settings=replace(settings, iterations=1))
    first = Replay(shortened, saved, None).grown(1)[0]
    found = recover(saved, {path: node.G for path, node in first.items()})
    values = {name: given.get(name, value) for name, value in (found or {}).items()}
    if values:
        settings = replace(
            settings, eta=values["eta"], reg_lambda=values["lambda"], alpha=values["alpha"]
        )
    return Replay(replace(problem, settings=settings), saved, found)


def model_alone(saved: SavedModel, given: Options) -> Model:
    """A saved model with no table: enough to predict."""
    features = []
    for i, name in enumerate(saved.names or [f"f{i}" for i in range(saved.n_features)]):
        codes = [
            code for node in saved.splits() if node.feature == i for code in node.go_right or ()
        ]
        numbered = tuple(map(str, range(max(codes, default=0) + 2)))
        features.append(
            Column(
                name,
                np.zeros(0),
                saved.categories[i] or numbered if i in saved.categories else None,
            )
        )
    is_sklearn = saved.library == "sklearn"
    conventions = Sklearn() if is_sklearn else XGBoostExact("3.2")
    eta = given.get("eta") or (saved.known if is_sklearn else recover(saved, {}) or {}).get(
        "eta", 1.0
    )
    numbers = tuple(map(str, range(max(len(saved.base), 2))))
    return Model(
        features,
        saved.classes or numbers if saved.loss in ("logistic", "softmax") else None,
        conventions.loss(Settings("xgb", saved.loss, eta), len(saved.base)),
        eta,
        conventions.hold(np.array(saved.base)),
        engine_trees(saved, features, eta)[: given.get("iterations")],
    )
