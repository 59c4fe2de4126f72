"""The two things that make a forest's trees differ: their rows, and the features at each node.

Neither draw depends on an earlier one, so any tree can be grown again by itself.
"""

import random

import numpy as np

from gbexplain.engine.setup import Setup
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import nearest, quoted


def bootstrap(data: Dataset, settings: Settings, tree: int) -> Array:
    """A sample's rows, in the order in which they are drawn. A row may come more than once."""
    if settings.samples:
        return given_sample(data, settings.samples[tree - 1], tree)
    # NumPy promises never to change RandomState's stream, so a stored seed keeps its rows.
    return np.random.RandomState([settings.seed, tree]).randint(data.n_rows, size=data.n_rows)


def times_drawn(data: Dataset, settings: Settings, tree: int) -> Array:
    """For each row. One that is drawn 0 times is out of the bag."""
    return np.bincount(bootstrap(data, settings, tree), minlength=data.n_rows)


def given_sample(data: Dataset, ids: tuple[str, ...], tree: int) -> Array:
    positions = {name: row for row, name in enumerate(data.ids)}
    if stranger := next((name for name in ids if name not in positions), None):
        raise InputError(
            f"Sample {tree} has {quoted(stranger)}, which is not the id of a training row."
            f"{nearest(stranger, data.ids[:1000])}"
        )
    return np.array([positions[name] for name in ids])


def feature_order(seed: int, tree: int, path: str, n_features: int) -> list[int]:
    """The order in which one node draws the features.

    >>> sorted(feature_order(0, 1, "root", 4))
    [0, 1, 2, 3]
    """
    # Only `random()` is promised to give the same stream in every version of Python.
    draw = random.Random(f"{seed}:{tree}:{path}").random
    return sorted(range(n_features), key=lambda _: draw())


def draws_features(setup: Setup) -> bool:
    return 0 < (setup.settings.max_features or 0) < len(setup.features)


def features_at(setup: Setup, tree: int, path: str, rows: Array) -> tuple[int, ...]:
    """As in scikit-learn, the drawing goes on until some feature can tell the rows apart."""
    order = feature_order(setup.settings.seed, tree, path, len(setup.features))
    wanted = setup.settings.max_features or len(order)
    varying = (at for at, index in enumerate(order) if _varies(setup.features[index].values[rows]))
    return tuple(order[: max(wanted, next(varying, 0) + 1)])


def _varies(values: Array) -> bool:
    """A gap counts as a value."""
    return len(values) > 1 and not np.array_equal(values[1:], values[:-1], equal_nan=True)
