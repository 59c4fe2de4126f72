"""`--model`: a saved model's splits and leaves as overrides. The engine supplies the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Choice, Overrides
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import GrownTree, TreePlace
from gbexplain.engine.tree_inputs import Leaf, TreeInputs
from gbexplain.libraries import alignment
from gbexplain.libraries.class_order import likeliest_order, renumbered
from gbexplain.libraries.float32 import single
from gbexplain.libraries.histograms import Histograms
from gbexplain.libraries.presets import conventions_for
from gbexplain.libraries.recovery import recover
from gbexplain.libraries.stored import store
from gbexplain.libraries.xgboost.model_file import followed_version
from gbexplain.losses import loss_named
from gbexplain.problem import Column, Dataset, InputError, Problem, Settings, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import Options
from gbexplain.problem.splits import ROOT, UNSEEN, child
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Stored, StoredTree
from gbexplain.trees.fit import AGREES, Mismatch, sentinel_that_fits, with_categories_named
from gbexplain.trees.model import Model
from gbexplain.trees.rows import encode
from gbexplain.trees.sums import stored_sums

PENALTIES = ("eta", "lambda", "alpha")


class CannotReplay(InputError):
    """The model can be explained from what it stores, but its trees cannot be grown again."""

    def __init__(self, model: Model, reason: str):
        self.model = model
        self.reason = reason
        super().__init__(
            f"This model's candidate splits cannot be worked out: {reason}. run, predict, shap "
            "and importance show what it stores."
        )


def check_replayable(model: Model) -> None:
    reason = model.training.obstacle
    if not reason and model.training.loss is None:
        reason = f"the gradients of {quoted(model.identity.objective)} are not among ours"
    if not reason and model.training.loss and (takes := loss_named(model.training.loss).takes):
        low, high = takes.between
        if not low < model.training.known.get(takes.name, low) < high:
            reason = f"its {takes.name} is not known to be between {low} and {high}"
    if not reason and model.forest.depth > limits.DEPTH:
        reason = f"its trees have more than {limits.DEPTH} levels"
    if reason:
        raise CannotReplay(model, reason)


class Follow(Overrides):
    def __init__(self, saved: Model, features: Sequence[Column], settings: Settings):
        self.saved = saved
        self.features = features
        self.settings = settings

    def number(self, place: TreePlace) -> int:
        return (place.iteration - 1) * len(self.saved.base) + place.tree

    def node(self, place: TreePlace, path: str) -> int:
        """Its place in the forest's arrays."""
        forest = self.saved.forest
        node = forest.roots[self.number(place)]
        for side in path.removeprefix(ROOT):
            node = forest.left[node] if side == "L" else forest.right[node]
        return int(node)

    def figures(self, place: TreePlace, path: str) -> Stored:
        forest = self.saved.forest
        i = self.node(place, path)
        cover = float((forest.count if forest.H is None else forest.H)[i])
        if forest.is_leaf[i]:
            return Stored(cover, leaf=self._leaf(i).output)
        return Stored(cover, gain=float(forest.gain[i]))

    def _leaf(self, node: int) -> Leaf:
        return self.settings.method.kernel.stored_leaf(self.saved, node, self.settings.eta)

    def base(self, margins: list[Number]) -> list[Number]:
        return list(self.saved.base.tolist())

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        forest = self.saved.forest
        node = self.node(inputs.place, path)
        return Choice(None if forest.is_leaf[node] else forest.split(node, self.features), "model")

    def leaf(self, place: TreePlace, path: str, leaf: Leaf) -> Leaf:
        return self._leaf(self.node(place, path))


class SavedHistograms(Histograms):
    """With LightGBM's cat_l2 on each feature whose stored gains show it."""

    tidy = True

    def __init__(self, saved: Model, settings: Settings):
        super().__init__(saved.training.hessian_scale)
        forest = saved.forest
        self.penalties: dict[int, float] = {}
        for node in forest.categories if "cat_l2" in saved.training.known else ():
            if (feature := int(forest.feature[node])) not in self.penalties:
                tree = forest.tree_of[node]
                sums = stored_sums(
                    model=saved,
                    tree=tree,
                    eta=settings.eta,
                    lam=settings.reg_lambda,
                    alpha=settings.alpha,
                )
                self.penalties |= {feature: sums[forest.left[node]].cat_l2} if sums else {}

    def smoothing(self, feature: SortedFeature) -> float:
        return self.penalties.get(feature.index, 0)


class Replay(Trace):
    def __init__(self, problem: Problem, saved: Model, recovered: Options | None = None):
        self.saved = saved
        self.recovered = recovered
        settings = problem.settings
        self.follow = Follow(saved, problem.data.features, settings)
        conventions = (
            conventions_for(settings, problem.data, saved.forest)
            if settings.like
            else SavedHistograms(saved, settings)
        )
        super().__init__(problem, conventions, self.follow)
        # Neither of these leaves a trace in the trees. Of the two, only γ has no flag.
        known = saved.training.known.keys() | (problem.chosen - {"gamma"})
        self.unknown = frozenset(filter(settings.has, {"gamma", "min_child_weight"} - known))

    def stored(self, place: TreePlace) -> StoredTree | None:
        return partial(self.follow.figures, place)

    def stored_settings(self) -> dict[str, Any]:
        unknown = dict.fromkeys(self.unknown - self.problem.chosen)
        return super().stored_settings() | unknown | {"model": store(self.saved)}

    @cached_property
    def model(self) -> Model:
        data = self.data
        model = replace(
            self.saved,
            features=data.features,
            classes=data.classes,
            used=self.settings.iterations,
            has_names=True,
            offset=data.offset.name if data.offset else None,
        )
        if model.leaves_hold == "votes":  # which have no one η, and a link of the library's own
            return model
        link = replace(model.link, kernel=self.setup.loss.predict)
        return replace(model, link=link, eta=self.settings.eta)

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        """Every stored cover, gain and leaf that this table and these settings do not give."""
        return [
            mismatch
            for iteration in range(1, self.settings.iterations + 1)
            for k, tree in enumerate(self.grown(iteration))
            for mismatch in self._check(TreePlace(iteration, k), tree)
        ]

    @cached_property
    def sentinel(self) -> float | None:
        """A number in the table that the model took for a gap."""
        X = self.data.matrix().T
        return sentinel_that_fits(self.model, X, self.setup.starts(self.data), self.setup.weights)

    @property
    def first_stray(self) -> tuple[TreePlace, int] | None:
        """A tree that splits on a feature which the seed does not draw for it, and that feature."""
        for m, k in np.ndindex(self.settings.iterations, self.setup.n_trees):
            place = TreePlace(m + 1, k)
            drawn = self.setup.draw(place).features
            for node in self.grown(m + 1)[k].values() if drawn else ():
                if node.split and node.split.feature not in (drawn or ()):
                    return place, node.split.feature
        return None

    def _check(self, place: TreePlace, tree: GrownTree) -> Iterator[Mismatch]:
        for path, i in self.saved.forest.nodes(self.follow.number(place)):
            stored = self.follow.figures(place, path)
            for what, theirs, ours, slack in self._figures(tree, path, stored, i):
                if abs(theirs - ours) > AGREES * abs(theirs) + slack + 1e-9:
                    yield Mismatch(place, path, what, stored=float(theirs), computed=float(ours))

    def _figures(
        self, tree: GrownTree, path: str, stored: Stored, i: int
    ) -> Iterator[tuple[str, Number, Number, Number]]:
        """For node i: what is stored, its value, ours, and how far rounding may part them."""
        setup = self.setup
        forest = self.saved.forest
        node = tree[path]
        inputs = self._scorer.within(node.inherited)
        # A gradient is good to float32's last digit of the prediction, however small it is itself.
        blur = 4e-7 * setup.gradient_size * self._mean_weight
        if forest.count is not None:
            yield "cover", forest.count[i], node.n_rows, 0
        if forest.H is not None:
            slack = blur * node.n_rows if setup.loss.has_link else 0
            yield "cover" if forest.count is None else "H", stored.cover, node.cover, slack
        if forest.odd[i]:
            return
        if stored.gain is not None:
            sides = [tree[child(path, side)] for side in "LR"]
            # The gain is a difference of terms this large. An impurity is about its side's cover.
            size = sum(
                x.cover if x.G is None else abs(inputs.similarity(x.G, x.cover)) for x in sides
            )
            yield "gain", stored.gain, node.gain, AGREES * size / 10 + blur**2 * node.n_rows
        # A root that makes no split may be given no weight at all.
        elif self.settings.has("lambda") and (stored.leaf or len(tree) > 1):
            slack = blur * node.n_rows / (node.cover + setup.lam + 1e-30)
            yield "leaf", stored.leaf, setup.eta * inputs.newton_step(node.G, node.cover), slack

    @cached_property
    def _mean_weight(self) -> float:
        return float(self.setup.weights.mean())

    @cached_property
    def _scorer(self) -> SecondOrder:
        """Scores sums of G and H, and so needs no rows."""
        none = np.zeros(0)
        return self.setup.conventions.criterion(SecondOrder)(
            setup=self.setup,
            place=TreePlace(1),
            loss=self.setup.loss,
            predictions=none,
            residuals=none,
            row_hessians=none,
        )


def model_options(saved: Model) -> Options:
    """The settings that a saved model implies, short of the ones to be recovered."""
    forest = saved.forest
    key = saved.identity.library.key
    options: Options = {
        "loss": saved.training.loss,
        "iterations": saved.n_iterations,
        "depth": max(forest.depth, 1),
    }
    if saved.has_class_names and saved.classes and len(saved.base) == 1:
        options["positive"] = saved.classes[1]
    if key == "xgboost" and forest.has_covers:
        below_roots = forest.H[np.concatenate([*forest.levels[1:], np.zeros(0, int)])]
        options["min_child_weight"] = float(below_roots.min(initial=1) >= 1)
        options["xgboost_version"] = followed_version(saved.identity.version)
    preset = {"like": key} if key in ("xgboost", "sklearn") else {"algo": "xgb"}
    known = {name: value for name, value in saved.training.known.items() if name != "cat_l2"}
    return options | preset | known


def _cuts_at_values(saved: Model, data: Dataset) -> bool:
    """The default method's thresholds are data values, and the exact method's lie between them."""
    forest = saved.forest
    splits = forest.splits[:40][~forest.by_category[forest.splits[:40]]]
    values = {i: single(data.features[i].values) for i in set(forest.feature[splits].tolist())}
    hits = sum(
        bool((values[forest.feature[i]] == single(forest.threshold[i])).any()) for i in splits
    )
    return hits >= 0.75 * len(splits)


def replay(problem: Problem, saved: Model, given: Options, is_from_trace: bool) -> Replay:
    """`given` has the settings that the user or a trace chose, which are not to be recovered."""
    alignment.check_shape(saved, problem.data)
    settings = problem.settings
    data = problem.data
    if saved.unnamed:
        weights = data.weights.values if data.weights else np.ones(data.n_rows)
        weights = weights * np.where(data.y == 1, settings.scale_pos_weight or 1, 1)
        named = [
            replace(f, name=c.name) for f, c in zip(saved.features, data.features, strict=True)
        ]
        trial = replace(saved, features=named, offset=data.offset.name if data.offset else None)
        saved = with_categories_named(
            trial, alignment.as_rows(data).by_name(), weights, insist=not is_from_trace
        )
    held = problem.held_out  # only in a trace from a release that allowed it
    held = held and alignment.with_model_codes(saved, held)
    problem = replace(problem, data=alignment.with_model_codes(saved, data), held_out=held)
    if (
        settings.like == "xgboost"
        and "like" not in given
        and not _cuts_at_values(saved, problem.data)
    ):
        problem = replace(problem, settings=replace(settings, like="xgboost-exact", max_bin=None))
    if saved.classes and saved.has_class_names and len(saved.base) > 1:
        problem = replace(problem, data=_in_class_order(saved, problem.data))
    elif data.target.levels and not saved.has_class_names and "positive" not in given:
        problem = _with_classes_numbered(problem, saved, given)
    if settings.is_sampled and not given.keys() & {"subsample", "colsample"}:
        problem = _without_wrong_draws(problem, saved)
    if cat_l2 := saved.training.known.get("cat_l2"):
        problem = replace(problem, settings=replace(problem.settings, cat_l2=cat_l2))
    if saved.training.start_in_first_trees:
        saved = _with_start_found(problem, saved, given)
    found = _with_settings_recovered(problem, saved, given)
    if found.recovered is None:
        raise CannotReplay(
            saved,
            "its η and λ are unknown. Give them with --eta and --lambda, and any --alpha, "
            "--max-delta-step or --monotone",
        )
    return found


def _in_class_order(saved: Model, data: Dataset) -> Dataset:
    codes = encode(Column("", np.zeros(0), data.classes), list(saved.classes or ()), nearly=True)
    if len(set(codes.tolist()) - {UNSEEN}) != len(codes):
        raise InputError(
            f"The model's classes are {listing(saved.classes or ())}, but {data.target.name} has "
            f"{listing(data.classes or ())}."
        )
    return renumbered(data, codes.astype(int).tolist())


def _first_iteration(problem: Problem) -> Problem:
    return replace(problem, settings=replace(problem.settings, iterations=1))


def _without_wrong_draws(problem: Problem, saved: Model) -> Problem:
    """An estimator knows its seed, but on another platform that may have drawn other rows."""
    first = Replay(_first_iteration(problem), saved)
    if first.first_stray or any(mismatch.what == "cover" for mismatch in first.mismatches):
        return replace(problem, settings=replace(problem.settings, subsample=None, colsample=None))
    return problem


def _with_start_found(problem: Problem, saved: Model, given: Options) -> Model:
    """First leaves that include the start give it only roughly. The table gives it exactly."""
    data = problem.data
    unscaled = replace(problem.settings, scale_pos_weight=None)
    usual = Trace(replace(problem, settings=unscaled), Histograms(1)).setup
    start = np.log(usual.start) if len(saved.base) > 1 else np.array(usual.base)
    for base in (np.zeros(len(start)),) if data.offset else (start, np.zeros(len(start))):
        trial = saved.starting_from(base, problem.settings.eta)
        if (
            data.offset
            or not _with_settings_recovered(_first_iteration(problem), trial, given).mismatches
        ):
            return trial
    return saved


def _with_classes_numbered(problem: Problem, saved: Model, given: Options) -> Problem:
    """Classes keep their usual order if that gives the model's first trees."""
    data = problem.data
    held = problem.held_out
    if _with_settings_recovered(_first_iteration(problem), saved, given).mismatches and (
        order := likeliest_order(saved, data)
    ):
        data = renumbered(data, order)
        held = held and renumbered(held, order)
    numbered = listing(f"{k} as {name}" for k, name in enumerate(data.classes or ()))
    notice = (
        f"The model only numbers its classes. This run takes {numbered}. "
        f"If that is wrong, write the numbers in the column {data.target.name}."
    )
    return replace(problem, data=data, held_out=held, notices=(*problem.notices, notice))


def _with_settings_recovered(problem: Problem, saved: Model, given: Options) -> Replay:
    """Its `recovered` has what was not known before, and is None if that stays unknown."""
    settings = problem.settings
    known = saved.training.known | given
    if not settings.has("lambda") or known.keys() >= set(PENALTIES):
        return Replay(problem, saved, {})
    first = Replay(_first_iteration(problem), saved).grown(1)[0]
    clipped = replace(saved, training=replace(saved.training, known=known))
    found = recover(clipped, {i: first[path].G for path, i in saved.forest.nodes(0)})
    if found is None:
        return Replay(problem, saved, {} if known.keys() >= {"eta", "lambda"} else None)
    values = found | known
    settings = replace(
        settings, eta=values["eta"], reg_lambda=values["lambda"], alpha=values["alpha"]
    )
    return Replay(
        replace(problem, settings=settings),
        saved,
        {name: found[name] for name in PENALTIES if name not in known},
    )
