"""The settings of one run, worked out from flags, a file, a preset and the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from gbexplain.losses import every_parameter, loss_named
from gbexplain.losses.loss import Loss
from gbexplain.problem import limits
from gbexplain.problem.dataset import Column, Dataset
from gbexplain.problem.errors import InputError, counted, listing, require
from gbexplain.problem.method import Method
from gbexplain.problem.options import Options

# A file has the method's name, and the loss's parameter under its own name.
NOT_STORED = ("method", "parameter", "fractions", "jobs")


@dataclass(frozen=True)
class Settings:
    """Under gb the penalties are all 0, so that one set of formulas serves both algorithms."""

    method: Method
    loss: str
    eta: float = 1.0
    reg_lambda: float = 0.0
    gamma: float = 0.0
    alpha: float = 0.0
    min_child_weight: float = 0.0
    gain: str = "raw"
    depth: int = 1
    iterations: int = 3
    min_leaf: int = 1
    max_leaves: int | None = None
    base: tuple[float, ...] | None = None
    parameter: float = 0  # the loss's own, if it takes one
    force: tuple[str, ...] = ()
    like: str | None = None
    xgboost_version: str | None = None
    holdout: float | None = None
    seed: int = 0
    max_delta_step: float | None = None
    monotone: tuple[str, ...] | None = None  # each as NAME=+1 or NAME=-1
    scale_pos_weight: float | None = None
    stump: str | None = None
    vote: str | None = None
    always_split: bool = False
    criterion: str | None = None
    multiway: bool = False
    ccp_alpha: float | None = None
    max_features: int | None = None
    samples: tuple[tuple[str, ...], ...] | None = None  # for each tree, the ids of its rows
    subsample: float | None = None
    colsample: float | None = None
    max_bin: int | None = None
    min_data_in_bin: int | None = None
    min_data_per_group: int | None = None
    cat_smooth: float | None = None
    cat_l2: float | None = None
    fractions: bool = False
    jobs: int = 1

    @property
    def directions(self) -> dict[str, int]:
        """Each constrained feature: +1 if the prediction may only rise along it, or else −1."""
        return {text[:-3]: int(text[-2:]) for text in self.monotone or ()}

    @property
    def bounds_weights(self) -> bool:
        return bool(self.max_delta_step or self.monotone)

    @property
    def loss_kind(self) -> type[Loss]:
        return loss_named(self.loss)

    @property
    def splits_by_value(self) -> bool:
        return self.method.splits_by_value(self)

    @property
    def is_sampled(self) -> bool:
        return self.method.is_sampled(self)

    def has(self, name: str, value: Any = None) -> bool:
        """Whether a setting has a place in this run."""
        return self.method.has(name) and not self.method.refuses(name, value, self.like, self.loss)

    def stored(self) -> Options:
        """What a file needs to repeat this run. A setting that does not apply is None."""
        values: Options = {"algo": self.method.name}
        values |= {_option_name(field.name): getattr(self, field.name) for field in fields(self)}
        values |= dict.fromkeys(every_parameter(), self.parameter)
        for name in NOT_STORED:
            del values[name]
        if self.base and len(self.base) == 1:
            values["base"] = self.base[0]
        return {name: value if self.has(name, value) else None for name, value in values.items()}


@dataclass(frozen=True)
class View:
    """How much of a result to show."""

    detail: str | None = None
    digits: int | None = None
    max_rows: int | None = None
    max_candidates: int | None = None
    all: bool = False
    show: tuple[int, ...] | None = None
    fragment: bool = False
    keys: bool = False

    @classmethod
    def of(cls, options: Options) -> "View":
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})


def _option_name(field: str) -> str:
    return "lambda" if field == "reg_lambda" else field


def make_settings(method: Method, options: Options, loss: str, data: Dataset) -> Settings:
    """Fill in the defaults, and check the settings against the data."""
    kind = loss_named(loss)
    values = method.defaults_for(options["like"], loss, data) | method.implied(options)
    if "max_leaves" in options and not options["like"]:
        values["depth"] = max(values.get("depth", 1), limits.DEPTH)
    if not kind.has_target():
        values["iterations"] = 1
    values |= options | {"method": method, "loss": loss}
    if kind.takes:
        values["parameter"] = options.get(kind.takes.name, kind.takes.default)
    if "monotone" in options:
        values["monotone"] = _by_name(options["monotone"], data.features) or None
    # The loss may only now have been chosen, from the target.
    reason = method.refuses("scale_pos_weight", None, None, loss)
    if reason and "scale_pos_weight" in values:
        raise InputError(f"--scale-pos-weight {reason}.")
    names = {field.name: _option_name(field.name) for field in fields(Settings)}
    settings = Settings(**{field: values[name] for field, name in names.items() if name in values})
    _check_start(settings, data)
    method.check(settings, data)
    if not kind.has_target() and settings.iterations > 1:
        raise InputError(
            "--gradients gives one tree, since the next one's gradients would need the loss. To go "
            "on from current predictions, use --base-margin with a target."
        )
    if settings.fractions:
        _check_fractions(settings, data)
    return settings


def _check_fractions(settings: Settings, data: Dataset) -> None:
    if not settings.loss_kind.has_fractions or settings.like:
        raise InputError(
            "--fractions needs squared loss, a decision tree, AdaBoost or --gradients, and neither "
            "--like nor --model."
        )
    limits.check_count(data.n_rows, limits.FRACTION_ROWS, "rows", "--fractions")
    limits.check_count(settings.iterations, limits.FRACTION_ITERATIONS, "iterations", "--fractions")


def _by_name(directions: tuple[str, ...], features: Sequence[Column]) -> tuple[str, ...]:
    names, found = [feature.name for feature in features], {}
    if any("=" not in text for text in directions):
        if len(directions) != len(names):
            raise InputError(
                f"--monotone needs a direction for each of {listing(names)}, or names, as in "
                f"{names[0]}=+1."
            )
        directions = tuple(f"{name}={way}" for name, way in zip(names, directions, strict=True))
    for text in directions:
        feature = features[require(text[:-3], names, "feature", "--monotone")]
        if feature.levels and int(text[-2:]):
            raise InputError(f"--monotone: {feature.name} holds text, which has no order.")
        found[feature.name] = int(text[-2:])
    return tuple(f"{name}={way:+}" for name, way in found.items() if way)


def _check_start(settings: Settings, data: Dataset) -> None:
    base = settings.base
    per_class = settings.loss_kind.has_tree_per_class()
    if data.offset and (base or per_class):
        raise InputError(
            "--base-margin is one raw score for each row, so it goes with neither --base nor "
            "softmax loss."
        )
    wanted = len(data.classes or ()) if per_class else 1
    if base and len(base) != wanted:
        raise InputError(f"--base takes {counted(wanted, 'number')} here, not {len(base)}.")
    if base and (reason := settings.loss_kind.refuses_base(base)):
        raise InputError(f"--base {reason}.")
