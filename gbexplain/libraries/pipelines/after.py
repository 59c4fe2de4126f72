"""The steps after the trees. Each has a kernel for many rows, and lines of arithmetic for one."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.expression import Expression, Symbol, Words, exp, total
from gbexplain.losses.links import Link
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.last_steps import Arithmetic, Written

_LEAST = 1e-12  # that scikit-learn adds to a probability before it takes the logarithm
_HOW = {
    "sigmoid": "puts {} through a fitted sigmoid",
    "isotonic": "looks {} up on a fitted rising curve, which is straight between its points",
    "temperature": "sharpens or flattens {} by one fitted number",
}


def _link_lines(
    link: Link, margins: Array, names: Sequence[str], letter: str, written: Written
) -> list[Arithmetic]:
    scores = [written(x) for x in margins[:, 0].tolist()]
    results = link.predict(margins)[:, 0].tolist()
    return [
        Arithmetic(name, Symbol(letter), link.of(scores, k), results[k])
        for k, name in enumerate(names)
    ]


@dataclass(frozen=True)
class Calibration:
    method: str
    calibrators: Sequence[Any]  # one for each raw score; for a temperature, one in all
    link: Link
    scale: float | None  # of the raw score that is calibrated. None if it is the probability
    names: Sequence[str]  # of the raw scores

    @property
    def words(self) -> str:
        what = "the raw score F" if self.scale else "the trees' own probability q"
        shared = len(self.names) > 1 and self.method != "temperature"
        ending = ", and divides each class's result c by their sum" if shared else ""
        return f"CalibratedClassifierCV {_HOW[self.method].format(what)}{ending}."

    def _inputs(self, margins: Array, predictions: Array) -> Array:
        return self.scale * margins.astype(float) if self.scale else predictions

    def _singly(self, inputs: Array) -> Array:
        pairs = zip(self.calibrators, inputs, strict=True)
        if self.method == "isotonic":
            return np.array([np.interp(x, c.X_thresholds_, c.y_thresholds_) for c, x in pairs])
        with np.errstate(over="ignore"):
            return np.array([1 / (1 + np.exp(c.a_ * x + c.b_)) for c, x in pairs])

    def apply(self, margins: Array, predictions: Array) -> Array:
        inputs = self._inputs(margins, predictions)
        if self.method == "temperature":
            if len(inputs) == 1:
                inputs = np.r_[-inputs if self.scale else 1 - inputs, inputs]
            logits = inputs if self.scale else np.log(inputs + _LEAST)
            shares = np.exp(float(self.calibrators[0].beta_) * (logits - logits.max(axis=0)))
        elif len(shares := self._singly(inputs)) == 1:
            return shares
        shares = np.where(shares.any(axis=0), shares, 1)
        return np.asarray(shares / shares.sum(axis=0))[-len(margins) :]

    def lines(self, margins: Array, predictions: Array, written: Written) -> list[Arithmetic]:
        lines = [] if self.scale else _link_lines(self.link, margins, self.names, "q", written)
        inputs = self._inputs(margins, predictions)
        scores = [written(x) for x in inputs[:, 0].tolist()]
        if self.scale not in (None, 1):
            scores = [written(self.scale or 1) * written(x) for x in margins[:, 0].tolist()]
        if self.method == "temperature":
            beta = written(float(self.calibrators[0].beta_))
            if len(scores) == 1 and self.scale:  # the two classes have the scores −F and F
                result = float(self.apply(margins, predictions)[0, 0])
                return [Arithmetic("", Symbol("p"), 1 / (1 + exp(-2 * beta * scores[0])), result)]
            if len(scores) == 1:
                scores.insert(0, 1 - scores[0])
            shares: list[Expression] = [exp(beta * x) if self.scale else x**beta for x in scores]
        else:
            singly = self._singly(inputs)[:, 0].tolist()
            for k, name in enumerate(self.names):
                formula = self._formula(self.calibrators[k], inputs[k, 0], scores[k], written)
                letter = "c" if len(singly) > 1 else "p"
                lines.append(Arithmetic(name, Symbol(letter), formula, singly[k]))
            if len(singly) == 1:
                return lines
            shares = [written(x if any(singly) else 1) for x in singly]
        results = self.apply(margins, predictions)[:, 0].tolist()
        each = zip(self.names, shares[-len(results) :], results, strict=True)
        return lines + [Arithmetic(name, Symbol("p"), x / total(shares), p) for name, x, p in each]

    def _formula(
        self, fitted: Any, value: float, score: Expression, written: Written
    ) -> Expression:
        if self.method == "sigmoid":
            return 1 / (1 + exp(written(float(fitted.a_)) * score + written(float(fitted.b_))))
        x = fitted.X_thresholds_.tolist()
        y = fitted.y_thresholds_.tolist()
        after = int(np.searchsorted(x, value))
        if after in (0, len(x)) or y[after - 1] == y[after]:  # a flat part of the curve
            return written(y[min(after, len(y) - 1)])
        low = written(y[after - 1])
        start = written(x[after - 1])
        return low + (written(y[after]) - low) * (score - start) / (written(x[after]) - start)


@dataclass(frozen=True)
class Averaged:
    """The mean of several calibrated models, whose raw scores come one model after another."""

    folds: Sequence[Calibration]

    @property
    def words(self) -> str:
        return (
            f"There are {len(self.folds)} models, each with trees of its own. For each, "
            f"{self.folds[0].words} It then takes their mean."
        )

    def _each(self, margins: Array) -> list[tuple[Calibration, Array, Array]]:
        pairs = zip(self.folds, np.split(margins, len(self.folds)), strict=True)
        return [(fold, own, fold.link.predict(own)) for fold, own in pairs]

    def apply(self, margins: Array, predictions: Array) -> Array:
        return np.mean([fold.apply(*own) for fold, *own in self._each(margins)], axis=0)

    def lines(self, margins: Array, predictions: Array, written: Written) -> list[Arithmetic]:
        lines = []
        results = []
        for number, (fold, own, shares) in enumerate(self._each(margins), start=1):
            results.append(fold.apply(own, shares)[:, 0].tolist())
            lines += [
                line._replace(label=f"model {number}, {line.label}".removesuffix(", "))
                for line in fold.lines(own, shares, written)
            ]
        for name, terms in zip(self.folds[0].names, zip(*results, strict=True), strict=True):
            mean = total(list(map(written, terms))) / len(terms)
            label = f"mean, {name}".removesuffix(", ")
            lines.append(Arithmetic(label, Symbol("p"), mean, float(np.mean(terms))))
        return lines


@dataclass(frozen=True)
class TargetRestored:
    """The trees learned a transformed target. This undoes the transformation."""

    transformer: Any
    link: Link  # that is still to be shown before this step

    @property
    def words(self) -> str:
        function = getattr(self.transformer, "inverse_func", None)
        name = getattr(function, "__name__", f"its {type(self.transformer).__name__}")
        return (
            "The trees predict the transformed target z. TransformedTargetRegressor takes that "
            f"back to the target's own units with {name}."
        )

    def apply(self, margins: Array, predictions: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):
            restored = self.transformer.inverse_transform(predictions.T.astype(float))
        if np.isnan(restored := np.asarray(restored, dtype=float)).any():
            raise InputError("TransformedTargetRegressor's transformer gives no number for a row.")
        return restored.reshape(predictions.shape[::-1]).T

    def lines(self, margins: Array, predictions: Array, written: Written) -> list[Arithmetic]:
        names = [f"output {k + 1}" for k in range(len(margins))] if len(margins) > 1 else [""]
        lines = (
            [] if self.link.is_identity else _link_lines(self.link, margins, names, "z", written)
        )
        results = self.apply(margins, predictions)[:, 0].tolist()
        for k, name in enumerate(names):
            z = float(predictions[k, 0])
            formula = _inverse(self.transformer, z, k, written)
            if formula is None and self.link.is_identity:
                lines.append(Arithmetic(name, Symbol("z"), written(z), z))
            lines.append(
                Arithmetic(name, Words("prediction"), formula or written(results[k]), results[k])
            )
        return lines


def _inverse(fitted: Any, value: float, k: int, written: Written) -> Expression | None:
    """None for a transformer whose formula is not known, such as a function of the user's own."""
    z = written(value)
    kind = type(fitted).__name__
    if kind == "FunctionTransformer" and not fitted.inv_kw_args:
        formulas = {np.exp: exp(z), np.expm1: exp(z) - 1, np.square: z**2, np.exp2: written(2) ** z}
        return formulas.get(fitted.inverse_func)
    if kind == "MinMaxScaler":
        return (z - written(fitted.min_[k])) / written(fitted.scale_[k])
    if kind in ("StandardScaler", "RobustScaler", "MaxAbsScaler"):
        centres = fitted.mean_ if getattr(fitted, "with_mean", False) else None
        centres = getattr(fitted, "center_", centres)
        scaled = z if fitted.scale_ is None else z * written(fitted.scale_[k])
        return scaled if centres is None else scaled + written(centres[k])
    if kind == "PowerTransformer" and (power := float(fitted.lambdas_[k])) not in (0, 2):
        if fitted.standardize:
            z = _inverse(fitted._scaler, value, k, written) or z
            value = value * fitted._scaler.scale_[k] + fitted._scaler.mean_[k]
        if fitted.method == "yeo-johnson" and value < 0:
            return 1 - (1 - written(2 - power) * z) ** (1 / written(2 - power))
        root = (written(power) * z + 1) ** (1 / written(power))
        return root - 1 if fitted.method == "yeo-johnson" else root
    return None
