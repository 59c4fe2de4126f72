"""Finished models side by side on the same rows, and why a raw score moved between two of them.

Under each model the base and the SHAP values add up to the raw score. So their changes add up to
its move.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.fast_shap import shap_values
from gbexplain.trees.leaf_paths import Progress
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows
from gbexplain.trees.shap import check_defined


def class_order(model: Model, first: Model) -> list[int] | None:
    """Where the model has each of the first model's classes, if it has them in another order."""
    ours = model.classes or ()
    theirs = first.classes or ()
    return [ours.index(x) for x in theirs] if ours != theirs and set(ours) == set(theirs) else None


def _why_no_moves(models: Sequence[Model]) -> str | None:
    if len(models) != 2:
        return "That takes two models at a time."
    try:
        for model in models:
            check_defined(model)
    except InputError as error:
        return str(error)
    a, b = models
    is_same_link = a.link.formula is b.link.formula and a.link.is_known and b.link.is_known
    is_same_link |= (a.link, a.identity.objective) == (b.link, b.identity.objective)
    is_same_target = a.classes or [x.words for x in a.last_steps] == [x.words for x in b.last_steps]
    if is_same_link and is_same_target and len(a.base) == len(b.base):
        return None
    return "Their raw scores are on different scales, so their SHAP values cannot be compared."


def factor(model: Model, first: Model) -> float:
    """What puts its raw score on the scale that the link takes, and for the first model's class."""
    is_reversed = len(model.base) == 1 and class_order(model, first)
    return float(model.link.scale / model.link.divisor) * (-1 if is_reversed else 1)


@dataclass(frozen=True)
class Parts:
    """Some rows under one model, each for one output."""

    bases: Array  # (n_rows,)
    values: Array  # (n_features, n_rows), with 0 for a feature that only the other model has
    margins: Array


def _predictions(rows: Rows, first: Model) -> Array:
    """With the classes in the first model's order."""
    order = class_order(rows.model, first)
    if order is None:
        return rows.predictions
    return rows.predictions[order] if len(rows.predictions) > 1 else 1 - rows.predictions


class Comparison:
    """Rows are matched by their names, and those that every model has are compared."""

    def __init__(self, labelled: Mapping[str, Rows], progress: Progress | None = None):
        self.rows = list(labelled.values())
        self._progress = progress
        first = self.rows[0]
        for label, rows in labelled.items():
            is_alike = len(rows.model.classes or ()) == len(first.model.classes or ())
            if not is_alike or len(rows.predictions) != len(first.predictions):
                raise InputError(
                    f"{label} and {next(iter(labelled))} do not predict the same kind of thing."
                )
        self.output_names = list(first.prediction_names)
        self._match_rows()
        self._match_features()
        pairs = zip(self.rows, self.positions, strict=True)
        own = [_predictions(rows, first.model)[:, positions] for rows, positions in pairs]
        self.predictions = np.array(own, dtype=float)  # (n_models, K, n_rows)
        gaps = np.ptp(self.predictions, axis=0)
        self.widest = gaps.argmax(axis=0)  # the output with each row's widest gap
        self.gaps = gaps.max(axis=0)
        self.order = np.argsort(-self.gaps, kind="stable")
        self.why_no_moves = _why_no_moves([rows.model for rows in self.rows])

    def _match_rows(self) -> None:
        self.ids = self.rows[0].names
        self.positions = [np.arange(len(self.ids))] * len(self.rows)  # of the ids, in each model's
        if any(rows.names != self.ids for rows in self.rows):
            places = [{name: i for i, name in enumerate(rows.names)} for rows in self.rows]
            self.ids = [name for name in self.ids if all(name in each for each in places)]
            if not self.ids:
                raise InputError("The models name the rows differently. Give them as --rows FILE.")
            self.positions = [np.array([each[name] for name in self.ids]) for each in places]

    def _match_features(self) -> None:
        models = [rows.model for rows in self.rows]
        own = [[feature.name for feature in model.features] for model in models]
        if len(set(map(len, own))) == 1 and not all(model.has_names for model in models):
            named = max(range(len(models)), key=lambda i: models[i].has_names)
            own = [own[named]] * len(own)  # as in an array, by position
        self.feature_names = list(dict.fromkeys(name for names in own for name in names))
        place = {name: i for i, name in enumerate(self.feature_names)}
        self.places = [[place[name] for name in names] for names in own]  # of each one's features

    def n_other_classes(self) -> int:
        """How many rows get different classes, each model going by its own cutoff."""
        classes = []
        for rows, positions in zip(self.rows, self.positions, strict=True):
            own = rows.model.class_of(rows.predictions)[positions]
            order = class_order(rows.model, self.rows[0].model)
            classes.append(np.argsort(order)[own] if order else own)
        return int(np.count_nonzero(np.ptp(classes, axis=0)))

    def parts(self, which: Array) -> tuple[Parts, Parts]:
        """These rows under each of two models, for the output whose gap is widest."""
        return self._parts(0, which), self._parts(1, which)

    def _parts(self, side: int, which: Array) -> Parts:
        positions = self.positions[side][which]
        outputs = self.widest[which]
        rows = self.rows[side]
        model = rows.model
        first = self.rows[0].model
        order = class_order(model, first)
        if order and len(model.base) > 1:
            outputs = np.take(order, outputs)

        def chosen(numbers: Array) -> Array:
            """From (K, ..., n_rows), each row's own output."""
            own = np.moveaxis(numbers, 0, -2)[..., outputs, np.arange(len(positions))]
            return np.asarray(own, dtype=float) * factor(model, first) + 0.0

        def progress(done: int, total: int) -> None:
            if self._progress:
                self._progress(side * total + done, 2 * total)

        values = np.zeros((len(self.feature_names), len(positions)))
        values[self.places[side]] = chosen(shap_values(model, rows.X[:, positions], progress))
        bases = chosen(rows.starts[:, positions] + model.mean_of_trees[:, None])
        # Added up here, since a library's own sum is rounded to float32 after every tree.
        return Parts(bases, values, bases + values.sum(axis=0))
