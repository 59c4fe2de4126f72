"""A node's histogram: its rows, bin by bin."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gbexplain.expression import Value
from gbexplain.steps.givens import node_name
from gbexplain.steps.node_sums import OfNode
from gbexplain.steps.step import NoSuchNumber
from gbexplain.trace.candidates import Side


class Binned(OfNode):
    """The rows of a node that fall in the bins which its key names."""

    smoothing = 0.0
    names = ("n", "W", "G", "H", "residual_sum", "ratio")  # of the steps that such rows have

    @cached_property
    def rows(self) -> Value:
        assert self.at.bins is not None
        index, first, last = self.at.bins
        feature, rows = self.run.setup.features[index], self.node.rows
        if feature.edges is None and not feature.is_text:
            raise NoSuchNumber(f"{self.run.data.features[index].name} has no bins")
        bins = feature.bins_of(feature.values[rows])
        return rows[np.isnan(bins) if first is None else (bins >= first) & (bins <= last)]

    def side_rows(self, letter: str) -> Value:
        return self.rows

    def side_sums(self, letter: str) -> Side:
        return replace(self.node, rows=self.rows).sums

    def where(self) -> str:
        assert self.at.bins is not None
        name = self.run.data.features[self.at.bins.feature].name
        bins = self.run.bins_text(self.at.bins)
        return f"{name}'s bin {bins} at {node_name(self.path)} {self.when()}"
