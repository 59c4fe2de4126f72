"""How LightGBM puts a column's values into bins."""

import numpy as np

from gbexplain.engine.conventions import midpoints
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem.dataset import Array

BESIDE_ZERO = 1e-35  # 0 has a bin of its own, from minus this to this


def number_edges(feature: SortedFeature, max_bin: int, least_rows: int) -> Array:
    """Missing values take one bin and 0 another. The two signs share the rest by their rows."""
    values, counts = feature.distinct, feature.counts
    n_bins = max_bin - bool(len(feature.missing_rows))
    negative, positive = values <= -BESIDE_ZERO, values > BESIDE_ZERO
    edges: list[float] = []
    if negative.any() and n_bins > 1:
        share = counts[negative].sum() / counts[negative | positive].sum()
        budget = max(1, int(share * (n_bins - 1)))
        edges += [*_one_sign(values[negative], counts[negative], budget, least_rows), -BESIDE_ZERO]
    if positive.any() and (budget := n_bins - 1 - len(edges)) > 0:
        edges += [BESIDE_ZERO, *_one_sign(values[positive], counts[positive], budget, least_rows)]
    return np.array(edges)


def _one_sign(values: Array, counts: Array, n_bins: int, least_rows: int) -> list[float]:
    if len(values) <= n_bins:
        ends = _whenever_enough(counts.tolist(), least_rows)
    else:
        ends = _equally(counts, max(1, min(n_bins, counts.sum() // least_rows)))
    last = np.array(ends, dtype=int)
    return list(midpoints(values[last], values[last + 1]).tolist())


def _whenever_enough(counts: list[int], least_rows: int) -> list[int]:
    """The last value of each bin but the final one."""
    ends, rows = list[int](), 0
    for i, count in enumerate(counts[:-1]):
        rows += count
        if rows >= least_rows:
            ends.append(i)
            rows = 0
    return ends


def _equally(counts: Array, n_bins: int) -> list[int]:
    """A value that would fill a bin gets one to itself. The others share what remains."""
    big = counts >= counts.sum() / n_bins
    other_rows, other_bins = int(counts[~big].sum()), n_bins - int(big.sum())
    is_big, ends, rows = big.tolist(), list[int](), 0
    target = other_rows / other_bins if other_bins else np.inf
    for i, count in enumerate(counts[:-1].tolist()):
        rows += count
        other_rows -= 0 if is_big[i] else count
        if is_big[i] or rows >= target or (is_big[i + 1] and rows >= max(1, target / 2)):
            ends.append(i)
            rows = 0
            if len(ends) >= n_bins - 1:
                break
            if not is_big[i]:
                other_bins -= 1
                target = other_rows / other_bins if other_bins else np.inf
    return ends


def binned_categories(feature: SortedFeature, max_bin: int, least_rows: int) -> list[int]:
    """The categories that have a bin, commonest first. The rare ones go with the missing values."""
    order = np.argsort(-feature.counts, kind="stable")
    counts, kept = feature.counts[order].tolist(), list[int]()
    n_bins = min(max_bin, len(counts) + bool(len(feature.missing_rows)))
    rows, wanted = 0, int(sum(counts) * float(np.float32(0.99)) + 0.5)
    for code, count in zip(feature.distinct[order].tolist(), counts, strict=True):
        if (rows >= wanted and len(kept) + 1 >= n_bins) or (count < least_rows and len(kept) > 1):
            break
        kept.append(int(code))
        rows += count
    return kept
