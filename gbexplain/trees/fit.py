"""Whether a table is the one that a model was trained on, going by the covers that it stores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from gbexplain.engine.tree import TreePlace
from gbexplain.problem import InputError, NewRow
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing
from gbexplain.problem.numbers import typed_number, written
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows, name_them

AGREES = 1e-4  # as a share of the numbers compared; float32 rounding stays well inside this
_ITERATIONS = 20
_GUESSES = 64
_SENTINELS = (-999, -9999, -99999, -99, 999, 9999, -1, 0)  # 0 is a sparse matrix's gap


@dataclass(frozen=True)
class Mismatch:
    place: TreePlace
    path: str
    what: str  # "cover", "gain" or "leaf"; or "H", where a cover counts rows
    stored: float
    computed: float


def can_check(model: Model) -> bool:
    """A target statistic was another number in training, when a row saw only those before it."""
    return (
        not model.statistics
        and model.forest.has_covers
        and (model.forest.count is not None or model.training.hessians is not None)
    )


def first_misfit(
    model: Model, X: Array, starts: Array, weights: Array | float, iterations: int = _ITERATIONS
) -> Mismatch | None:
    """The first cover that these rows do not give."""
    forest = model.forest
    hessians = model.training.hessians
    before = model.by_iteration(X, starts)
    for iteration in range(1, min(model.n_iterations, iterations) + 1):
        margins = next(before)
        sizes = hessians(model.link.predict(margins)) if hessians else np.ones(margins.shape)
        sizes = sizes * (1 if model.identity.library.cover == "rows" else weights)
        trees = np.flatnonzero(forest.iterations == iteration)
        leaves = forest.reach(X, forest.roots[trees])
        reached = np.bincount(
            leaves.ravel(), sizes[forest.outputs[trees]].ravel(), len(forest.left)
        )
        ours = forest.sum_upwards(reached)
        for tree in trees.tolist():
            place = TreePlace(iteration, int(forest.outputs[tree]))
            for path, node in forest.nodes(tree):
                stored = float(forest.cover[node])
                if abs(stored - ours[node]) > AGREES * stored + 1e-6 * X.shape[1]:
                    return Mismatch(place, path, "cover", stored=stored, computed=float(ours[node]))
    return None


def sentinel_that_fits(
    model: Model, X: Array, starts: Array, weights: Array | float
) -> float | None:
    """A number such as −999 that gives the covers once it is read as missing, and not before."""
    if not model.identity.library.takes_missing or not can_check(model):
        return None
    if not first_misfit(model, X, starts, weights):
        return None
    is_number = np.array([[column.levels is None] for column in model.columns])
    for sentinel in _SENTINELS:
        is_gap = is_number & (sentinel == X)
        if is_gap.any() and not first_misfit(model, np.where(is_gap, np.nan, X), starts, weights):
            return sentinel
    return None


def _orders(model: Model, index: int, rows: list[NewRow]) -> list[tuple[str, ...] | None]:
    """pandas numbers categories in sorted order. None stands for values that are already codes."""
    cells = {row.get(model.features[index].name) for row in rows} - {None}
    texts = sorted(written(cell) if isinstance(cell, float) else str(cell) for cell in cells)
    numbers = {text: typed_number(text) for text in texts}
    if None in numbers.values():
        return [tuple(texts)]
    by_size = tuple(sorted(texts, key=lambda text: numbers[text] or 0))
    if [numbers[text] for text in by_size] == list(range(len(texts))):
        return list(dict.fromkeys([by_size, tuple(texts)]))
    are_codes = all(number is not None and number.is_integer() for number in numbers.values())
    return list(dict.fromkeys([by_size, *([None] if are_codes else []), tuple(texts)]))


def with_categories_named(
    model: Model, table: Mapping[str, NewRow], weights: Array | float, insist: bool = True
) -> Model:
    """The names that a file lacks, taken from the table if the stored covers confirm them."""
    asked = set(model.forest.feature[model.splits].tolist())
    lacking = sorted(model.unnamed)
    rows = list(table.values())
    choices = [_orders(model, i, rows)[: None if i in asked else 1] for i in lacking]
    # Columns of one table are most often all alike, so each one's first guess is tried first.
    guesses = [
        replace(
            model.with_levels({i: names for i, names in zip(lacking, guess, strict=True) if names}),
            unnamed=frozenset(),
        )
        for guess in islice(product(*choices), _GUESSES)
    ]
    in_doubt = [i for i in lacking if i in asked]
    if not in_doubt:
        return guesses[0]
    first_use = _first_iteration(model, in_doubt)
    for guess in guesses if can_check(model) else ():
        read = Rows(guess, table)
        if not first_misfit(read.model, read.X, read.starts, weights, max(first_use, _ITERATIONS)):
            return guess
    are_codes = all(each[0] == tuple(map(str, range(len(each[0] or "")))) for each in choices)
    if are_codes or not insist:
        return guesses[0]
    names = [model.features[i].name for i in in_doubt]
    raise InputError(
        f"The model does not name the categories of {listing(names)}, and its covers confirm no "
        f"order of this table's. {name_them(names[0])}"
    )


def _first_iteration(model: Model, features: list[int]) -> int:
    """By which each of these features has been split on."""
    forest = model.forest
    splits = model.splits
    when = forest.iterations[forest.tree_of[splits]]
    return max(int(when[forest.feature[splits] == i].min()) for i in features)
