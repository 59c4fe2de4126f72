"""What a run's steps start from: the table, the settings, and the trees that were grown."""

import re
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gbexplain.engine.tree import TreePlace
from gbexplain.expression import Expression, Value, apply
from gbexplain.losses import every_parameter
from gbexplain.problem import Dataset
from gbexplain.problem.errors import require
from gbexplain.problem.splits import ROOT
from gbexplain.steps.step import (
    AnyRun,
    Bins,
    Definition,
    Given,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Place,
    Style,
)
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node, Tree

Made = TypeVar("Made")

BY_HAND_ROWS = 200  # nobody works a longer table with a pencil
_KEPT_CELLS = 200_000  # rows times trees, of the iterations that are kept at hand
_SYMBOLS = {
    "eta": "η",
    "lambda": "λ",
    "gamma": "γ",
    "alpha": "α",
    "ccp_alpha": "α",
    "base": "F",
    "max_delta_step": "Δ",
    "cat_l2": "λ_c",
    "cat_smooth": "s",
    **{name: parameter.symbol for name, parameter in every_parameter().items()},
}


def node_name(path: str) -> str:
    return "the root" if path == ROOT else f"node {path}"


class Givens:
    definitions: dict[
        str, Definition
    ]  # of every step that the run has, in the order of the working

    def __init__(self, trace: Trace):
        self.trace, self.data, self.settings = trace, trace.data, trace.settings
        self.setup, self.classes = trace.setup, trace.margin_classes
        self.is_weighted = trace.setup.weighted
        self.has_saved_model = bool(trace.stored(TreePlace(1)))
        self.n_margins, self.n_trees = len(self.classes) or 1, trace.setup.n_trees
        self._iterations: dict[int, list[Tree]] = {}
        self._made: dict[Hashable, Any] = {}

    def once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        """Places are kept, unless their rows would take much memory."""
        if self.data.n_rows > BY_HAND_ROWS:
            return make()
        return self.always_once(name, make)

    def always_once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        if name not in self._made:
            self._made[name] = make()
        return self._made[name]

    def tree(self, iteration: int, k: int = 0) -> Tree:
        kept = self._iterations
        if iteration not in kept:
            if len(kept) >= max(2, _KEPT_CELLS // (self.data.n_rows * self.n_trees)):
                del kept[max(kept, key=lambda other: abs(other - iteration))]
            for trees in kept.values() if self.data.n_rows > BY_HAND_ROWS else ():
                for tree in trees:
                    tree.latest.clear()
            kept[iteration] = self.trace.iteration(iteration).trees
        return kept[iteration][k if self.n_trees > 1 else 0]

    def node(self, iteration: int, k: int, path: str) -> Node:
        nodes = self.tree(iteration, k).by_path
        if path not in nodes:
            raise NoSuchNumber(f"this tree has no node {path}")
        return nodes[path]

    @cached_property
    def importance(self) -> list[str]:
        """The features, from the highest total gain down."""
        return [entry.feature for entry in self.trace.importance()]

    @cached_property
    def all_rows(self) -> Value:
        return np.arange(self.data.n_rows)

    def _exact(self, values: Value) -> Value:
        """As typed, and not as float32 holds it."""
        if not self.settings.fractions:
            return values
        return self.setup.conventions.hold(np.asarray(values))[()]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return self.settings.stored() | {"cat_l2": self.settings.cat_l2}

    def setting(self, name: str, k: int = 0) -> Given:
        value, key = self._settings.get(name), f"settings.{name}"
        if isinstance(value, tuple) and name == "base":
            value, key = value[k], f"{key}.{self.classes[k]}"
        if not isinstance(value, int | float):
            raise NoSuchNumber(f"this run has no number for {name}")
        symbol = "p" if name == "base" and self.data.classes else _SYMBOLS.get(name, "s")
        return Given(key, symbol, self._exact(value), f"the setting {name}")

    def stored(self, at: Key) -> Given:
        """A saved model's own base, or its leaf, gain or cover for a node."""
        tree = self.trace.stored(TreePlace(at.iteration or 1, at.tree))
        path = at.path or ROOT
        if tree is None or path not in self.trace.grown(at.iteration or 1)[at.tree]:
            raise NoSuchNumber("no saved model stores it")
        figures = {"base": self.trace.base[at.cell or 0], **tree(path)._asdict()}
        if figures.get(at.field) is None:
            raise NoSuchNumber("no saved model stores it")
        key, words = f"settings.model.{self.text(at)}", f"the {at.field} that the model stores"
        style: Style = "short" if at.field in ("base", "cover") else "fixed"
        return Given(key, at.field, figures[at.field], words, style)

    def cell(self, data: Dataset, name: str, values: Value, row: int | None, symbol: str) -> Given:
        if row is None:
            return Given(f"data.{name}", symbol, self._exact(values))
        label = data.row_id(row)
        value = self._exact(float(values[row]))
        return Given(f"data.{name}.{label}", symbol, value, f"the {name} of row {label}", row=row)

    def feature(self, index: int, row: int, symbol: str = "x") -> Given:
        column = self.data.features[index]
        return self.cell(self.data, column.name, column.values, row, symbol)

    def offset(self, data: Dataset, row: int | None) -> Given:
        assert data.offset is not None
        return self.cell(data, data.offset.name, data.offset.values, row, "F_0")

    def y(self, data: Dataset, k: int, row: int | None) -> Given:
        name = data.target.name
        if not data.classes or (not self.classes and data.classes == ("0", "1")):
            return self.cell(data, name, data.y, row, "y")
        k = k if self.classes else 1
        if row is None:
            return Given(f"data.{name}", "y", (data.y == k).astype(float))
        label, own = data.row_id(row), data.classes[int(data.y[row])]
        words = f"1 where {name} is {data.classes[k]}, and row {label} has {own}"
        key = f"data.{name}.{label}.class[{data.classes[k]}]"
        return Given(key, "y", float(data.y[row] == k), words, row=row)

    def row_weight(self, data: Dataset, row: int | None) -> Expression | None:
        """None where every row counts once."""
        column, weight = data.weights, None
        if column and (self.is_weighted or data is not self.data):
            weight = self.cell(data, column.name, column.values, row, "v")
        if self._settings["scale_pos_weight"] in (None, 1):
            return weight
        scale = apply("If", self.y(data, 0, row), self.setting("scale_pos_weight"), 1)
        return weight * scale if weight else scale

    def text(self, key: Key) -> str:
        """A key as it is typed."""
        raise NotImplementedError

    def names_class(self, key: Key) -> bool:
        """Each class may have a margin, and yet all share one tree."""
        has_class = key.field not in self.definitions or self.definitions[key.field].has_class
        shares_tree = self.n_trees == 1 and key.path is not None
        return bool(self.classes) and key.tree >= 0 and has_class and not shares_tree

    def class_named(self, label: str, text: str) -> int:
        """For `setosa` or `class[setosa]`, in the key that was typed as `text`."""
        if not self.classes:
            raise NoSuchKey
        return require(re.sub(r"(?i)^class\[(.*)\]$", r"\1", label), self.classes, "class", text)

    def bins_text(self, bins: Bins) -> str:
        if bins.first is None or bins.last is None:
            return "missing"
        if levels := self.data.features[bins.feature].levels:
            return levels[bins.first]
        return f"{bins.first + 1}" + (f"-{bins.last + 1}" if bins.last > bins.first else "")


ALL_TREES = -1  # in place of a key's tree, for a number that belongs to no one class


class InRun(Place):
    def __init__(self, run: Givens, at: Key):
        self.run, self.at, self.in_fractions = run, at, run.settings.fractions

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        features = run.data.features
        parts = [
            f"iteration{key.iteration}",
            f"class[{run.classes[key.tree]}]" if run.names_class(key) else None,
            key.path,
        ]
        if key.bins:
            parts.append(f"bin[{features[key.bins.feature].name},{run.bins_text(key.bins)}]")
        if key.candidate:
            with_missing = bool(key.candidate.missing and features[key.candidate.feature].n_missing)
            written = key.candidate.text(features, with_missing)
            written = written.replace(" < ", "<").replace(" <= ", "<=")
            written = "none" if key.candidate.operator == "none" else written
            parts += [f"candidate[{written}]", key.side]
        return [*parts, key.field, None if key.cell is None else cls.row_id(run, key.cell)]

    @classmethod
    def row_id(cls, run: AnyRun, row: int) -> str:
        return run.data.row_id(row)

    def key(self, name: str) -> str:
        return self.run.text(self.at._replace(field=name))

    def when(self, word: str = "in", field: str = "") -> str:
        """Which tree, as the end of a description."""
        iteration, k = self.at.iteration, self.at.tree
        start = "base" if self.run.setup.has_base or self.run.data.offset else "start"
        of_class = (
            f", class {self.run.classes[k]}"
            if self.run.names_class(self.at._replace(field=field))
            else ""
        )
        if iteration and not self.run.settings.has("iterations"):  # there is only one tree
            return "" if self.at.path else f"under the tree{of_class}"
        return (f"{word} iteration {iteration}" if iteration else f"at the {start}") + of_class


class OfEachClass(InRun):
    """A number of the whole run. Where each class has a margin, its key ends with the class."""

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        return [key.field, key.name, None if key.cell is None else run.classes[key.cell]]

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        return key._replace(cell=run.class_named(rest, text)) if rest else key

    @classmethod
    def cells(cls, run: AnyRun, key: Key) -> list[Key]:
        if key.cell is None and run.classes:
            return [key._replace(cell=k) for k in range(len(run.classes))]
        return [key]

    @property
    def k(self) -> int:
        return self.at.cell or 0
