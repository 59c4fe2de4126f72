"""The settings of one run, worked out from flags, a file, a preset and the defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from gbexplain.problem import limits
from gbexplain.problem.dataset import Column, Dataset
from gbexplain.problem.errors import InputError, counted, listing, require
from gbexplain.problem.methods import ALGORITHMS, PRESETS, choose_algorithm, lacks
from gbexplain.problem.options import Options, flag


@dataclass(frozen=True)
class Settings:
    """Under gb the penalties are all 0, so that one set of formulas serves both algorithms."""

    algo: str
    loss: str
    eta: float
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
    quantile: float = 0.9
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
    def presets(self) -> list[str]:
        """The values of --like that have this algorithm."""
        return [name for name, preset in PRESETS.items() if self.algo in preset.defaults]

    @property
    def is_sampled(self) -> bool:
        return min(self.subsample or 1, self.colsample or 1) < 1

    def has(self, name: str) -> bool:
        """Whether a setting has a place in this run."""
        return not lacks(name, None, self.algo, self.like, self.loss)

    def stored(self) -> Options:
        """What a file needs to repeat this run. A setting that does not apply is None."""
        values = {_option_name(field.name): getattr(self, field.name) for field in fields(self)}
        del values["fractions"], values["jobs"]
        if self.base and len(self.base) == 1:
            values["base"] = self.base[0]
        return {
            name: None if lacks(name, value, self.algo, self.like, self.loss) else value
            for name, value in values.items()
        }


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


def merge_options(flags: Options, from_file: Options, notices: list[str]) -> Options:
    """Flags over the file's settings, less the file's settings that do not apply."""
    algo, like = choose_algorithm(flags, from_file)
    merged = {**from_file, **flags, "algo": algo, "like": like}
    if from_file.get("like") and not like:
        notices.append(f"The file's like: {from_file['like']} is dropped, as this run uses {algo}.")
    if flags.get("no_force"):
        merged["force"] = flags.get("force", ())
    if "gradients" in merged and not lacks("gradients", None, algo, like, None):
        if flags.get("loss", "given") != "given":
            raise InputError("--gradients takes the place of --loss, so give only one of them.")
        merged["loss"] = "given"
    elif merged.get("loss") == "given":
        raise InputError("--loss given needs --gradients COLUMN, with gb or xgb.")
    for name in sorted(merged, key=lambda name: name != "loss"):
        if reason := lacks(name, merged[name], algo, like, merged.get("loss")):
            if name in flags:
                raise InputError(f"{flag(name)} {reason}.")
            notices.append(f"The file's {name} is dropped: it {reason}.")
            del merged[name]
    return {"like": None, **merged}


def make_settings(options: Mapping[str, Any], loss: str, data: Dataset) -> Settings:
    """Fill in the defaults, and check the settings against the data."""
    algo, like = options["algo"], options["like"]
    values = ALGORITHMS[algo].defaults | (PRESETS[like].defaults[algo] if like else {})
    if "max_leaves" in options and not like:
        values["depth"] = limits.DEPTH
    if loss == "poisson" and "xgboost_version" in values:
        values["max_delta_step"] = 0.7
    if "vote" in values and len(data.classes or ()) > 2:
        values["vote"] = "full"
    if loss == "given":
        values["iterations"] = 1
    values |= {**options, "loss": loss}
    if "monotone" in options:
        values["monotone"] = _by_name(options["monotone"], data.features) or None
    for name in ("loss", "scale_pos_weight"):  # the loss may have been chosen from the target
        if name in values and (reason := lacks(name, values[name], values["algo"], None, loss)):
            raise InputError(f"{flag(name)} {reason}.")
    if data.offset and (loss == "softmax" or "base" in options):
        raise InputError(
            "--base-margin is one raw score for each row, so it goes with neither --base nor "
            "softmax loss."
        )
    names = {field.name: _option_name(field.name) for field in fields(Settings)}
    settings = Settings(**{field: values[name] for field, name in names.items() if name in values})
    if settings.base:
        _check_base(settings.base, loss, data)
    if settings.vote == "half" and len(data.classes or ()) > 2:
        raise InputError("--vote half is for two classes. Three or more use SAMME, which has no ½.")
    if loss == "given" and settings.iterations > 1:
        raise InputError(
            "--gradients gives one tree, since the next one's gradients would need the loss. To go "
            "on from current predictions, use --base-margin with a target."
        )
    if settings.fractions:
        _check_fractions(settings, data)
    return settings


def _check_fractions(settings: Settings, data: Dataset) -> None:
    if settings.loss not in ("squared", "exponential", "given") or settings.like:
        raise InputError(
            "--fractions needs squared loss, AdaBoost or --gradients, and neither --like nor "
            "--model."
        )
    if settings.stump and (settings.eta != 1 or settings.stump == "entropy"):
        raise InputError(
            "AdaBoost's numbers are fractions only with --eta 1, and --stump error or gini."
        )
    limits.check_count(data.n_rows, limits.FRACTION_ROWS, "rows", "--fractions")
    most = limits.FRACTION_ROUNDS if settings.stump else limits.FRACTION_ITERATIONS
    limits.check_count(settings.iterations, most, "iterations", "--fractions")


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


def _check_base(base: tuple[float, ...], loss: str, data: Dataset) -> None:
    wanted = len(data.classes or ()) if loss == "softmax" else 1
    if len(base) != wanted:
        raise InputError(f"--base takes {counted(wanted, 'number')} here, not {len(base)}.")
    if data.classes and not all(0 < share < 1 for share in base):
        raise InputError(
            f"--base is a probability under {loss} loss, so it must be between 0 and 1. "
            "For log-odds of 0, use --base 0.5."
        )
    if loss == "poisson" and base[0] <= 0:
        raise InputError("--base is an expected count under poisson loss, so it must be above 0.")
    if loss == "softmax" and abs(sum(base) - 1) > 0.011:
        raise InputError("--base gives each class a probability, and they must add up to 1.")
