"""A feature's importance as steps. `trees/importance.py` has the kernels."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gbexplain.expression import Constant, Expression, Value, total
from gbexplain.steps.finished import Finished, InModel, mean_of
from gbexplain.steps.model_figures import dotted
from gbexplain.steps.others import Others
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Entry,
    Given,
    Key,
    Step,
    one_of,
    starts_with,
    step,
)
from gbexplain.steps.stored_nodes import AtNode
from gbexplain.trees.importance import of_each_split, whole_of

LISTED_FEATURES = 15  # in a table of importance

# The step for each definition that all libraries share. Any other is one library's own.
_STEPS = {
    "weight": "splits",
    "total_gain": "total_gain",
    "gain": "mean_gain",
    "total_cover": "total_cover",
    "cover": "mean_cover",
}
_SHARES = {"share": "total_gain", "mean_gain_share": "gain", "splits_share": "weight"}


class FeatureTotals(InModel):
    """A feature's part in the splits that were kept."""

    head = "importance"

    def __init__(self, steps: Finished, index: int):
        self.index = index
        self.feature = steps.model.features[index].name
        self.library_definition = steps.model.identity.library.importance or ""
        super().__init__(steps, Key("", name=self.feature))

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        return [cls.head, key.name, key.field]

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        index, field = starts_with(rest, run.data.feature_names)
        return Key(one_of(field, tuple(cls.definitions())), name=run.data.feature_names[index])

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "FeatureTotals":
        return run.feature_totals(key.name or "")

    @classmethod
    def listed(cls, run: AnyRun) -> Iterator[Entry]:
        for name in run.data.feature_names:
            yield from run.feature_totals(name).entries(0.5)

    @cached_property
    def nodes(self) -> dict[int, int]:
        """Each split on the feature or on a statistic of it, and how many features share it."""
        sharers = {self.index: 1}
        for column, statistic in enumerate(self.model.statistics, len(self.model.features)):
            if self.index in statistic.features:
                sharers[column] = len(statistic.features)
        splits = self.model.own_splits
        own = splits[np.isin(self.forest.feature[splits], list(sharers))]
        return {node: sharers[self.forest.feature[node]] for node in own.tolist()}

    def under(self, definition: str) -> Step:
        return getattr(self, _STEPS.get(definition, "library_total"))

    def part(self, node: int, definition: str) -> Expression:
        """What one split counts for."""
        if definition not in _STEPS:
            return OfSplit(self.steps, node).importance
        if definition == "weight":
            return Constant(1)
        return self.steps.cover(node) if "cover" in definition else self.steps.gain(node)

    def _total(self, definition: str) -> Expression:
        """The largest part comes first."""
        each = np.asarray(of_each_split(self.model, definition))
        sizes = each[self.model.own_splits.searchsorted(list(self.nodes))]
        ranked = np.array(list(self.nodes))[np.argsort(-sizes, kind="stable")].tolist()
        parts = [(self.part(node, definition), self.nodes[node]) for node in ranked]
        return total([x / sharers if sharers > 1 else x for x, sharers in parts] or [Constant(0)])

    @step("splits", "the number of splits on", is_rounded=False)
    def splits(self) -> Expression:
        return Constant(len(self.nodes))

    @step("total gain", "the total gain of")
    def total_gain(self) -> Expression:
        return self._total("total_gain")

    @step("share", "the share of all gain that goes to", "fixed")
    def share(self) -> Expression:
        return self._share_of("total_gain")

    @step("gain", "the mean gain of the splits on", obscurity=0.9)
    def mean_gain(self) -> Expression:
        return self.total_gain / self.splits if self.splits.value else Constant(0)

    @step(
        "share",
        "XGBoost's feature_importances_, the share of all mean gains, for",
        "fixed",
        obscurity=0.9,
    )
    def mean_gain_share(self) -> Expression:
        return self._share_of("gain")

    @step("share", "the share of all splits that are on", "fixed", obscurity=0.9)
    def splits_share(self) -> Expression:
        return self._share_of("weight")

    @step("total cover", "the total cover of the splits on", obscurity=0.9)
    def total_cover(self) -> Expression:
        return self._total("total_cover")

    @step("cover", "the mean cover of the splits on", obscurity=0.9)
    def mean_cover(self) -> Expression:
        return self.total_cover / self.splits if self.splits.value else Constant(0)

    @step("I", "the library's own importance, before it is scaled, of", "fixed", obscurity=None)
    def library_total(self) -> Expression:
        return self._total(self.library_definition)

    @step("share", "the library's feature_importances_ for", "fixed", obscurity=None)
    def library(self) -> Expression:
        own = self.under(self.library_definition)
        scale = self.model.identity.library.scales_importance_to
        if not scale or not self._figures(self.library_definition).sum():
            return own
        if self.library_definition == "votes":
            whole = [self.steps.say(m + 1) for m in range(self.model.n_iterations)]
        else:
            whole = [x for x in self._of_every_feature(self.library_definition) if x.value]
        share = own / total(list(whole))
        return share if scale == 1 else scale * share

    @property
    def library_figure(self) -> Step:
        """`library`, or the more usual name for it where it has one."""
        usual = {"gain": self.mean_gain_share}.get(
            self.library_definition, self.under(self.library_definition)
        )
        is_same = usual.name != "library_total" and math.isclose(usual.value, self.library.value)
        return usual if is_same else self.library

    def _of_every_feature(self, definition: str) -> list[Step]:
        features = range(len(self.model.features))
        return [FeatureTotals(self.steps, index).under(definition) for index in features]

    def _share_of(self, definition: str) -> Expression:
        own = self.under(definition)
        positive = [x for x in self._of_every_feature(definition) if x.value > 0]
        return own / total(list(positive)) if own.value > 0 else Constant(0)

    def _definition(self, name: str) -> str:
        shared = {own: definition for definition, own in _STEPS.items()} | _SHARES
        return shared.get(name, self.library_definition)

    def _figures(self, definition: str) -> Value:
        return self.steps.by_feature(definition)

    def has(self, name: str) -> bool:
        definition = self._definition(name)
        if not definition or (name == "library_total" and definition in _STEPS):
            return False
        return self._figures(definition) is not None

    def recorded(self, name: str) -> Value | None:
        figures = self._figures(self._definition(name))
        own = figures[self.index]
        if name == "splits":
            return round(own)
        if name == "share":
            return max(own, 0.0) / (figures.clip(0).sum() or 1)
        if self.in_fractions or name in _SHARES:
            return None
        scale = self.model.identity.library.scales_importance_to
        if name == "library" and scale and figures.sum():
            return own / whole_of(self.model, figures) * scale
        return own

    def key(self, name: str) -> str:
        return dotted(self.steps.importance_head, self.feature, name)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.feature}"


def other_features(steps: Finished) -> list[Others]:
    """The splits, total gain and share of those that a run's table does not list."""
    totals = [FeatureTotals(steps, index) for index in range(len(steps.model.features))]
    rest = sorted(totals, key=lambda each: -each.total_gain.value)[LISTED_FEATURES:]
    columns = {"splits": "the splits", "total_gain": "the total gain", "share": "the share"}
    return [
        Others(f"importance.{name}", "features", [x.step_named(name) for x in rest], words)
        for name, words in columns.items()
    ]


class OfSplit(AtNode):
    steps: Finished

    @step("adds", "the part in the library's own importance", "fixed")
    def importance(self) -> Expression:
        steps = self.steps
        definition = self.model.identity.library.importance
        if definition == "tree_gain":
            return steps.gain(self.node) / steps.cover(int(self.forest.roots[self.tree]))
        if definition == "votes":
            return self._share_of_say()
        if definition == "mean_share":
            gains = self._gains_of_tree()
            has_gained = sum(gain.value for gain in gains) > 0
            return steps.gain(self.node) / total(list(gains)) if has_gained else Constant(0)
        changes = self._changes(*self.sides, pairs_leaves=definition == "change")
        return total(list(changes) or [Constant(0)])

    def _gains_of_tree(self) -> list[Step | Given]:
        splits = self.model.own_splits
        return list(map(self.steps.gain, splits[self.forest.tree_of[splits] == self.tree].tolist()))

    def _share_of_say(self) -> Expression:
        gains = self._gains_of_tree()
        say = self.steps.say(self.at.iteration)
        gained = sum(gain.value for gain in gains)
        if gained <= 0 and self.model.identity.library.key != "gbexplain":
            return Constant(0)
        if len(gains) == 1 or not gained:
            return say
        return say * self.steps.gain(self.node) / total(list(gains))

    def _changes(self, one: int, other: int, pairs_leaves: bool) -> Iterator[Expression]:
        """CatBoost's PredictionValuesChange, between two sides or each pair of their leaves."""
        forest, steps = self.forest, self.steps
        if pairs_leaves and not forest.is_leaf[one]:
            for side in (forest.left, forest.right):
                yield from self._changes(int(side[one]), int(side[other]), pairs_leaves)
        elif forest.cover[one] and forest.cover[other]:
            W1, W2 = steps.cover(one), steps.cover(other)
            yield W1 * W2 / (W1 + W2) * (mean_of(steps, one) - mean_of(steps, other)) ** 2
