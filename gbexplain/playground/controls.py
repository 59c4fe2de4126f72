"""The page's controls, made from the declared options."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Literal

from gbexplain.losses import every_loss
from gbexplain.methods import method_named
from gbexplain.methods.choosing import choose_method
from gbexplain.playground.opening import Opened, in_use, is_open_beside, why_unused
from gbexplain.playground.state import State
from gbexplain.problem import InputError, Settings
from gbexplain.problem.numbers import written
from gbexplain.problem.options import (
    NEGATABLE,
    OPTIONS,
    REPEATED,
    OneOf,
    Option,
    Options,
    as_typed,
    switch,
)
from gbexplain.readers.files import is_workbook
from gbexplain.readers.table import Source

Kind = Literal["choice", "slider", "switch", "lines", "text"]

# The page has its own way to give these, or no use for them.
_ELSEWHERE = ("model", "test", "force", "no_force", "show", "keys", "fragment", "jobs")
_FIRST = ("algo", "criterion", "lambda", "gamma", "eta", "depth")  # the order of the knobs
_BESIDE = {"target": ("table", "Predict"), "holdout": ("picture", "Share of the rows to hold out")}
_WITHOUT_A_TABLE = ("categories", "features", "missing")
_ROUND_NUMBERS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # in each power of ten
_GAIN_STOPS = 24

# Settings that mean something only for one method, one target or one table.
_OF_A_METHOD = ("force", "no_force")
_OF_A_TARGET = (*_OF_A_METHOD, "loss", "positive", "base", "criterion", "scale_pos_weight")
OF_A_TABLE = (
    *_OF_A_TARGET,
    *("monotone", "samples", "max_features", "fractions"),
    *(name for name, option in OPTIONS.items() if option.group == "Data"),
)


@dataclass
class Control:
    name: str
    label: str
    flag: str
    help: str
    place: str  # "knobs", "table", "picture", or else the option's group
    kind: Kind
    value: str  # what the run uses, or "" if that is nothing or is not known
    is_set: bool  # by the user, and not by a file or a default
    choices: list[str]  # or a slider's stops
    titles: dict[str, str]  # of those choices that have one
    clears: tuple[str, ...]  # the fields that a change of this one outdates


class Controls:
    """Where the state gives no run, they are there all the same, so that it can be mended."""

    def __init__(self, state: State, source: Source | None, opened: Opened | None):
        self.state = state
        self.source = source
        self.opened = opened
        self.trace = opened.run.trace if opened and opened.run else None
        self.from_file = source.options if source else {}
        self.flags = in_use(_readable_options(state), self.from_file)
        self.method, self.like = choose_method(self.flags, self.from_file)
        self.has_model = "model" in self.from_file | self.flags or bool(source and source.model)
        self.values = self._values()

    def listed(self) -> list[Control]:
        names = [name for name in dict.fromkeys([*_FIRST, *OPTIONS]) if name not in _ELSEWHERE]
        return [self._control(OPTIONS[name]) for name in names if self._has_a_use(OPTIONS[name])]

    def _values(self) -> Options:
        given = self.from_file | self.flags
        if self.trace:
            used = self.trace.settings.stored() | {"target": self.trace.data.target.name}
            return given | used | dict.fromkeys(self.trace.unknown)
        if self.has_model:
            return given
        plain = {x.name: x.default for x in fields(Settings) if isinstance(x.default, int | float)}
        usual = plain | self.method.defaults | self.method.presets.get(self.like or "", {})
        return usual | given | {"algo": self.method.name, "like": self.like}

    def _is_set(self, name: str) -> bool:
        is_unreadable = name in self.state.option_names and not _readable_options(self.state, name)
        return name in self.flags or is_unreadable

    def _why_unused(self, name: str, value: object = None) -> str | None:
        chosen = {x: self.values[x] for x in ("algo", "like", "loss") if self.values.get(x)}
        return why_unused(name, value, chosen, {})

    def _has_a_use(self, option: Option) -> bool:
        name = option.name
        if self._is_set(name):
            return True
        if name == "sheet":
            with suppress(InputError):
                return any(map(is_workbook, self.state.files().values()))
        if option.group == "Data" and not self.state.get("data"):
            return name in _WITHOUT_A_TABLE
        if self.has_model:
            if self.opened is None:
                return option.group == "Data"
            return is_open_beside(self.opened.subject.model, name)
        if name == "like":
            return bool(self.method.presets)
        return name != "categories" and not self._why_unused(name)

    def _control(self, option: Option) -> Control:
        name = option.name
        knob = None if self.has_model else option.knob  # a saved model's trees are made already
        place, label = ("knobs", knob.label) if knob else (option.group, option.flags[0])
        place, label = _BESIDE.get(name, (place, label))
        value = self.values.get(name)
        if name not in self.flags and self._why_unused(name, value):  # a limit that is none
            value = None
        choices = self._choices(option)
        kind: Kind = "lines" if name in REPEATED else "text"
        if option.parse is switch and not choices:
            kind = "switch"
        elif choices:
            kind = "choice"
        elif knob and (knob.stops or knob.is_a_gain):
            kind = "slider"
            choices = self._stops(name, self._up_to_the_gain() if knob.is_a_gain else knob.stops)
        return Control(
            name=name,
            label=label,
            flag=option.flags[0],
            help=option.help,
            place=place,
            kind=kind,
            value="" if value is None else "\n".join(as_typed(name, value)),
            is_set=self._is_set(name),
            choices=choices,
            titles=_titles(name, choices),
            clears={"algo": _OF_A_METHOD, "target": _OF_A_TARGET}.get(name, ()),
        )

    def _choices(self, option: Option) -> list[str]:
        if option.name == "target":
            return list(filter(None, self.source.table.names)) if self.source else []
        if option.name in NEGATABLE:
            return ["true", "false"]
        if option.name == "like" and not self.has_model:
            return list(self.method.presets)
        if option.name == "loss":
            losses = every_loss().items()
            return [name for name, loss in losses if loss.has_base and self.method.takes(loss)]
        return list(option.parse.names) if isinstance(option.parse, OneOf) else []

    def _stops(self, name: str, usual: Sequence[float]) -> list[str]:
        """With the value in use among them. Where the default is no limit, that is the last."""
        value = self.values.get(name)
        if value is not None and not self._why_unused(name, value):
            usual = [*usual, value]
        stops = list(map(written, sorted(set(usual))))
        has_no_limit = self._why_unused(name, self.method.defaults.get(name))
        return [*stops, ""] if has_no_limit else stops

    def _up_to_the_gain(self) -> list[float]:
        """0, and round numbers that end just above every gain of the first tree."""
        trees = self.trace.grown(1) if self.trace else []
        gains = [float(node.gain or 0) for tree in trees for node in tree.values()]
        largest = max((gain for gain in gains if 0 < gain < math.inf), default=10)
        power = math.floor(math.log10(largest))
        powers = range(power - 3, power + 2)
        stops = [float(f"{digits}e{each}") for each in powers for digits in _ROUND_NUMBERS]
        end = next(i for i, stop in enumerate(stops) if stop > largest)
        return [0, *stops[end - _GAIN_STOPS : end + 1]]


def _titles(name: str, choices: list[str]) -> dict[str, str]:
    if name in NEGATABLE:
        return {"true": f"--{name}", "false": f"--no-{name}"}
    return {x: method_named(x).narrator.title for x in choices if name == "algo"}


def _readable_options(state: State, *names: str) -> Options:
    options: Options = {}
    for name in names or state.option_names:
        with suppress(InputError):
            options |= state.option(name)
    return options
