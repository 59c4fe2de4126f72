"""The fitted object's own prediction, to which ours is held before anything is shown.

Our readers follow the versions of each library that we know. This check is for all the others.
"""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import FAR
from gbexplain.libraries.labels import label
from gbexplain.losses import links
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra, listing
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows

_AGREES = 2e-5  # as a share of a prediction, or of the largest term in it. Float32 stays inside


def with_estimator(model: Model, estimator: Any, whole: Any = None) -> Model:
    """`estimator` is the one that holds the trees. `whole` is any Pipeline or wrapper around it."""
    return replace(model, ask=_Witness(model, estimator, whole).check)


def reads_codes(model: Model) -> bool:
    """Whether the library takes categories only as pandas' own, or else as their codes."""
    return model.identity.library.key in ("xgboost", "lightgbm")


def as_matrix(data: Any, model: Model) -> Array:
    """(n_rows, n_columns). XGBoost takes what a sparse matrix does not store for missing."""
    if hasattr(data, "tocoo"):
        stored = data.tocsr().tocoo()
        matrix = np.full(stored.shape, np.nan if model.identity.library.key == "xgboost" else 0.0)
        matrix[stored.row, stored.col] = stored.data
        return matrix
    matrix = np.asarray(data) if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if matrix.ndim not in (1, 2):
        raise InputError(f"An array of rows has one or two dimensions, not {matrix.ndim}.")
    return np.atleast_2d(matrix if matrix.dtype.kind in "iuf" else matrix.astype(object))


def with_infinities(values: Array) -> Array:
    """Rows hold an infinite value as FAR. A library is given it back."""
    return np.where(np.abs(values) == FAR, np.copysign(np.inf, values), values)


def reason(error: Exception) -> str:
    """The first line of a library's error, without the place in its own source."""
    line = next(filter(None, map(str.strip, str(error).splitlines())), "")
    line = re.sub(r"^(\[[\d:]+\] )?\S+\.(cc|cpp|h):\d+: ", "", line)
    return f"{type(error).__name__}: {line}" if isinstance(error, LookupError) else line


@dataclass(frozen=True)
class _Witness:
    model: Model  # as it was loaded, before any option changed it
    estimator: Any
    whole: Any

    def check(self, rows: Rows) -> None:
        """Raises `InputError` if the fitted object refuses the rows, or predicts otherwise."""
        model = self.model
        way = model.transform
        margins = self._margins(rows)
        asked = self.estimator if self.whole is None else self.whole
        if way is None:
            data = self._as_given(rows.original)
        elif rows.original is not None:
            data = rows.original
        elif way.table_of:
            data = way.table_of(rows)
        else:  # rows in the model's own columns, which only the estimator inside takes
            asked = self.estimator
            data = None
            margins = margins[: len(margins) // model.n_folds]
            model = replace(model, last_steps=(), cutoff=0.5)
        name = type(asked).__name__
        try:
            with warnings.catch_warnings(action="ignore"):
                data = self._made_from(rows) if data is None else data
                theirs, is_margin = self._numbers(asked, data)
                classes = self._classes(asked, data)
        except Exception as error:  # each library has errors of its own
            raise InputError(f"This {name} refuses these rows: {reason(error)}") from None
        is_margin = is_margin and not model.last_steps
        ours = np.asarray(margins if is_margin else model.predict(margins), dtype=float)
        slack = _magnified_rounding(model, margins)
        theirs = self._in_our_shape(np.asarray(theirs, dtype=float), ours)
        differs = self._differs(ours, theirs, is_margin, slack)
        what = "the raw score" if is_margin else "the prediction"
        if differs.any():
            row = int(differs.argmax())
            numbers = [listing(f"{x:.8g}" for x in each[:, row]) for each in (theirs, ours)]
        elif classes is not None:
            predictions = model.predict(margins)
            own = np.array(model.predicted_classes(predictions))
            differs = (own != classes) & ~_is_tied(predictions, model.cutoff, slack)
            row, what = int(differs.argmax()), "the class"
            numbers = [classes[row], own[row]]
        if differs.any():
            advice = ""
            if way and way.table_of:
                advice = (
                    f" What {way.titles} does to this row could not be restated in its columns. "
                    "Pass transformed=True for the model's own."
                )
            raise InputError(
                f"For row {rows.names[row]}, this {name} gives {what} {numbers[0]}, but its trees "
                f"as gbexplain reads them give {numbers[1]}. They differ on {differs.sum():,} of "
                f"{len(rows):,} rows, so nothing is shown.{advice}"
            )

    def _margins(self, rows: Rows) -> Array:
        """With the estimator's own trees and base, whatever --iterations and --base-margin say."""
        if rows.model.n_iterations == self.model.n_iterations and not rows.model.offset:
            return rows.margins
        starts = np.repeat(self.model.base[:, None], len(rows), axis=1)
        is_restated = self.model.transform and self.model.transform.origins
        model = replace(self.model, forest=rows.model.forest) if is_restated else self.model
        return model.margins(rows.X, starts)

    def _as_given(self, data: Any) -> Any:
        """The user's own frame or matrix, unless its column types are ones that only we take."""
        if not hasattr(data, "columns"):
            return data
        model = self.model
        if not hasattr(data, "iloc"):  # polars, which not every library reads
            return None
        for i, (feature, dtype) in enumerate(zip(model.features, data.dtypes, strict=True)):
            takes_text = feature.levels is not None and not reads_codes(model)
            takes_numbers = feature.levels is None or i in model.coded
            if not (
                dtype.name == "category" or takes_text or (takes_numbers and dtype.kind in "biuf")
            ):
                return None
        names = [feature.name for feature in model.features]
        return data.set_axis(names if model.has_names else range(len(names)), axis=1)

    def _made_from(self, rows: Rows) -> Any:
        """For rows that came as something which the library does not take, such as text."""
        model = self.model
        if model.hashes:
            return np.array(rows.in_order, dtype=object)
        codes = with_infinities(rows.X).T
        is_adaboost = hasattr(self.estimator, "estimator_weights_")
        encoding = self.estimator.estimators_[0] if is_adaboost else self.estimator
        if getattr(encoding, "is_categorical_", None) is None:
            return codes
        # scikit-learn takes the categories themselves, in their own types.
        encoder = encoding._preprocessor.transformers_[0][1]
        values = codes.astype(object)
        positions = np.flatnonzero(encoding.is_categorical_)
        for i, categories in zip(positions, encoder.categories_, strict=True):
            # AdaBoost refuses a gap, so it is given an unseen category as one past its last.
            last = categories[-1]
            unseen = last + ("?" if isinstance(last, str) else 1) if is_adaboost else np.nan
            known = np.array([*categories, unseen], dtype=object)
            values[:, i] = known[np.nan_to_num(codes[:, i], nan=-1).astype(int)]
        if not hasattr(self.estimator, "feature_names_in_"):
            return values
        pandas = import_extra("pandas", "verify", "This model")
        return pandas.DataFrame(values, columns=self.estimator.feature_names_in_)

    def _numbers(self, asked: Any, data: Any) -> tuple[Any, bool]:
        """Its numbers, and whether they are raw scores, which is all that some objects give."""
        key = self.model.identity.library.key
        if key == "xgboost" and not hasattr(asked, "get_params"):  # a Booster
            xgboost = import_extra("xgboost", "verify", "This model")
            types = None if hasattr(data, "columns") else asked.feature_types
            matrix = xgboost.DMatrix(data, enable_categorical=True, feature_types=types)
            is_margin = self.model.identity.objective == "multi:softmax"
            return asked.predict(
                matrix, output_margin=is_margin, validate_features=False
            ), is_margin
        if hasattr(asked, "predict_proba"):
            return asked.predict_proba(data), False
        is_plain = key == "catboost" and self.model.link.formula is not links.exponential
        return asked.predict(data), is_plain

    def _classes(self, asked: Any, data: Any) -> Array | None:
        if not (self.model.classes and hasattr(asked, "predict_proba")):
            return None
        predicted = np.ravel(asked.predict(data))
        is_one_each = len(predicted) == data.shape[0]
        return np.array(list(map(label, predicted.tolist()))) if is_one_each else None

    def _in_our_shape(self, theirs: Array, ours: Array) -> Array:
        """(K, n_rows), with only the second of two classes, and no class that training lacked."""
        theirs = theirs.reshape(ours.shape[1], -1).T
        if len(theirs) > len(ours):
            theirs = theirs[1:] if len(theirs) == 2 else theirs[(theirs > 1e-300).any(axis=1)]
        return theirs

    def _differs(self, ours: Array, theirs: Array, is_margin: bool, slack: Array) -> Array:
        if theirs.shape != ours.shape:
            return np.ones(ours.shape[1], dtype=bool)
        model = self.model
        largest = 0.01  # of a probability, below which its last digits are rounding
        if is_margin or not model.link.gives_probabilities:
            largest = max(np.abs(model.base).max(), np.abs(model.forest.value[model.leaves]).max())
        is_close = np.isclose(ours, theirs, rtol=_AGREES, atol=_AGREES * largest + slack)
        return np.asarray(~is_close.all(axis=0))


def _magnified_rounding(model: Model, margins: Array) -> Array:
    """For each row, how far a steep last step can move a prediction for float32's rounding."""
    slack = np.zeros(margins.shape[1])
    if not model.last_steps:
        return slack
    step = model.last_steps[0]
    predictions = model.link.predict(margins)
    usual = step.apply(margins, predictions)
    for k in range(len(margins)):
        moves = []
        for change in (-1e-6, 1e-6):
            moved = margins.astype(float)
            moved[k] += change * np.maximum(1, np.abs(moved[k]))
            shares = model.link.predict(moved) * (1 - 1.2e-7 * (change < 0))
            moves.append(np.abs(step.apply(moved, shares) - usual).max(axis=0))
        slack += np.maximum(*moves)
    return slack


def _is_tied(predictions: Array, cutoff: float, slack: Array) -> Array:
    """Whether rounding could decide the class."""
    if len(predictions) == 1:
        return np.asarray(np.abs(predictions[0] - cutoff) < _AGREES + slack)
    shares = np.sort(predictions, axis=0)
    return np.asarray(shares[-1] - shares[-2] < 2 * (_AGREES + slack))
