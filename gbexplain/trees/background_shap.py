"""Interventional SHAP: an unknown feature takes its value from a background row.

Mix a row with one background row. The mix reaches a leaf only if, for each feature on the way, the
row that supplies it passes its splits. Say that a features are passed by the row alone, and b by
the background row alone. The leaf is then reached just when all the a are known, and none of the b.

Learning one of the a brings the leaf in if it is the last of them and before all of the b: in
(a − 1)! b! / (a + b)! of the orders. Learning one of the b puts it out if it is the first of them
and after all of the a: in a! (b − 1)! / (a + b)! of them. The values are the mean over the
background. This is Independent TreeSHAP, of Lundberg and others (2020).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.leaf_paths import NUMBERS, Leaves, Paths, distinct
from gbexplain.trees.model import Model
from gbexplain.trees.shap import shapley_weight

SHAP_KEEPS = 100  # background rows, unless it is told otherwise
_ROWS = 2_000  # of the background, that are taken at once


def brings_in(a: int, b: int) -> Fraction:
    return shapley_weight(a - 1, a + b) if a else Fraction(0)


def puts_out(a: int, b: int) -> Fraction:
    return shapley_weight(a, a + b) if b else Fraction(0)


@cache
def _weights(width: int) -> tuple[Array, Array]:
    """Both of those, as tables by a and b."""
    sizes = range(width + 1)
    inward = [[brings_in(a, b) for b in sizes] for a in sizes]
    outward = [[puts_out(a, b) for b in sizes] for a in sizes]
    return np.array(inward, dtype=float), np.array(outward, dtype=float)


@dataclass(frozen=True, eq=False)
class Background:
    """Every one of its rows counts, and all count alike."""

    model: Model
    X: Array  # (n_columns, n_rows)
    names: Sequence[str]  # of its rows
    name: str  # such as "the 5 rows of house.csv"
    notes: Sequence[str] = ()
    is_sample: bool = False

    def as_shap_samples(self) -> "Background | None":
        """The rows that the shap package keeps by default, if that is not all of them."""
        if len(self) <= SHAP_KEEPS:
            return None
        kept = np.random.RandomState(0).permutation(len(self))[:SHAP_KEEPS]
        name = f"the {SHAP_KEEPS} rows that shap samples from {self.name}"
        return Background(
            self.model, self.X[:, kept], [self.names[i] for i in kept], name, is_sample=True
        )

    def __len__(self) -> int:
        return int(self.X.shape[1])

    @cached_property
    def mean_of_trees(self) -> Array:
        """For each output, what all the trees add on average."""
        kind = np.result_type(self.model.forest.value, float)
        starts = np.zeros((len(self.model.base), len(self)), dtype=kind)
        return np.asarray(self.model.margins(self.X, starts).sum(axis=1) / len(self))

    def reached(self, tree: int, x: Array, known: list[int]) -> Array:
        """The leaf that each row reaches, once it has the values of x for the known players."""
        model = self.model
        mixed = self.X.copy()
        is_known = np.isin(model.player_at, known) & ~model.forest.is_leaf
        columns = np.unique(model.forest.feature[is_known])
        mixed[columns] = x[columns, None]
        return np.asarray(model.forest.reach(mixed, model.forest.roots[[tree]])[0])


class Against:
    """The `Parts` of a leaf, against a background."""

    def __init__(self, background: Background):
        self._X = background.model.forest.held(background.X)
        self._paths: Paths | None = None

    def _count(self, paths: Paths) -> None:
        """Each leaf's patterns among the background, and the share of its rows that has each."""
        self._paths = paths
        n_rows = self._X.shape[1]
        step = max(1, min(_ROWS, 40 * NUMBERS // len(paths.leaves)))
        patterns: Array = np.zeros((len(paths.leaves), 0), dtype=np.uint8)
        shares: Array = np.zeros(patterns.shape)
        for first in range(0, n_rows, step):
            failed = paths.failures(self._X[:, first : first + step])
            weights = np.hstack([shares, np.full(failed.shape, 1 / n_rows)])
            patterns, positions = distinct(np.hstack([patterns, failed]))
            positions += patterns.shape[1] * np.arange(len(patterns))[:, None]
            shares = np.bincount(positions.ravel(), weights.ravel(), patterns.size)
            shares = shares.reshape(patterns.shape)
        self._patterns = patterns
        self._shares = shares

    def __call__(self, leaves: Leaves, patterns: Array) -> Array:
        if leaves.paths is not self._paths:
            self._count(leaves.paths)
        shares = self._shares[leaves.which]
        is_used = shares.any(axis=0)
        shares = shares[:, is_used]
        theirs = self._patterns[leaves.which][:, is_used]
        ours = np.broadcast_to(patterns, (len(theirs), patterns.shape[1]))
        their_bits = leaves.bits(theirs)
        our_bits = leaves.bits(ours)
        # A slot that the background row fails must be passed by the row alone, and the reverse.
        a = their_bits.sum(axis=0, dtype=np.intp)
        b = our_bits.sum(axis=0, dtype=np.intp)
        inward, outward = _weights(leaves.width)
        parts = np.empty(our_bits.shape)
        step = max(1, 4 * NUMBERS // theirs.size)
        for first in range(0, ours.shape[1], step):
            some = slice(first, first + step)
            # These are (n_leaves, background patterns, row patterns).
            can_reach = (theirs[:, :, None] & ours[:, None, some] == 0) * shares[:, :, None]
            sizes = a[:, :, None] * len(inward) + b[:, None, some]
            gained = their_bits.swapaxes(0, 1).astype(float) @ (can_reach * inward.take(sizes))
            lost = np.einsum("lbr,lbr->lr", can_reach, outward.take(sizes))
            parts[:, :, some] = gained.swapaxes(0, 1) - our_bits[:, :, some] * lost
        return parts
