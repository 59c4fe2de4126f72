"""Made-up rows, sent through the fitted steps to learn what those do.

Probes can miss what a step of the user's own does to some rare value. That is why the estimator
is still asked about every row that is shown.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.libraries.asking import as_matrix
from gbexplain.libraries.labels import label
from gbexplain.libraries.pipelines.steps import Named, Steps, branches, step_title, working
from gbexplain.problem import Column
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.readers.frames import Values, is_gap
from gbexplain.trees.model import Model
from gbexplain.trees.rows import column_for

Cells = Mapping[int, Array]  # some of the user's columns, by position, each of any length

_SIZES = np.r_[1e-12, 1e-9, 1e-6, 1e-4, 10 ** (np.arange(-16, 57) / 8), 1e9, 1e12, 1e15, 9e18]
_SENTINELS = (-99999, -9999, -999, -99, -9, -2, -1, 0, 99, 999, 9999, 99999)
_GRID = np.r_[_SIZES, -_SIZES[::4], _SENTINELS]
_BASES = (1.0, 0.3, 3000.0)  # the sizes of the other columns, while one is varied
_CELLS = 2_000_000  # made at once
_TURNS = 2  # of direction that a column may take and be followed: a bin or a sentinel has two


def objects(values: Sequence[Any]) -> Array:
    return np.array([*values, None], dtype=object)[:-1]


def categorical(cells: Sequence[Any] | Array, known: Sequence[Any]) -> Any:
    """As pandas' own categories: the known ones in their order, and then any others."""
    pandas = import_extra("pandas", "verify", "A Pipeline")
    listed = dict.fromkeys(x for x in [*known, *cells] if not is_gap(x))
    codes = {value: code for code, value in enumerate(listed)}
    return pandas.Categorical.from_codes([codes.get(cell, -1) for cell in cells], list(listed))


@dataclass
class Probes:
    steps: Steps
    model: Model  # in its own columns
    known: dict[int, list[Any]]  # the categories of the columns that have them
    declared: frozenset[int]  # those that the model needs as pandas' own categories
    singles: frozenset[int] = frozenset()  # columns of float32, in which a step then computes
    is_sparse: bool = False
    unprobed: frozenset[int] = frozenset()  # dates and free text, which have one value in `known`

    @property
    def columns(self) -> range:
        return range(len(self.steps.keys))

    def sparing_dates_and_text(self) -> "Probes":
        """For a ColumnTransformer with a branch that takes no numbers."""
        first = self.steps.named[0][1]
        if not hasattr(first, "transformers_") or self.tried({}) is not None:
            return self
        pandas = import_extra("pandas", "verify", "A Pipeline")
        pick = import_extra("sklearn.utils", "verify", "A Pipeline")._safe_indexing
        chosen = {name: columns for name, _, columns in first.transformers_}
        found = self
        for name, step, positions in branches(first):
            choices = [found]
            for value in ("2020-01-15", pandas.Timestamp("2020-01-15")):
                known = found.known | {j: [value] for j in positions or ()}
                choices.append(
                    replace(found, known=known, unprobed=found.unprobed | {*(positions or ())})
                )
            for choice in choices:
                with suppress(Exception):  # a user's own step may raise anything
                    step.transform(pick(choice.table({}), chosen[name], axis=1))
                    found = choice
                    break
        return found

    def base(self, column: int, number: int = 0) -> Any:
        if values := self.known.get(column):
            return values[number % len(values)]
        return _BASES[number] * (1 + (0.618 * (column + 1) * (number + 1)) % 1)

    def table(self, cells: Cells) -> Any:
        """What the steps take. Each column is filled up to the longest with its base."""
        n_rows = max(map(len, cells.values()), default=1)
        columns = []
        for j in self.columns:
            kind = object if j in self.known else np.float32 if j in self.singles else float
            column = np.full(n_rows, self.base(j), dtype=kind)
            column[: len(cells.get(j, ()))] = cells.get(j, ())
            columns.append(column)
        if isinstance(self.steps.keys, range):
            has_text = any(isinstance(x, str) for each in self.known.values() for x in each)
            matrix = np.column_stack(columns)
            matrix = matrix if has_text or not self.known else matrix.astype(float)
            sparse = import_extra("scipy.sparse", "verify", "A Pipeline")
            return sparse.csr_matrix(matrix) if self.is_sparse else matrix
        pandas = import_extra("pandas", "verify", "A Pipeline")
        frame = {}
        for j, (key, column) in enumerate(zip(self.steps.keys, columns, strict=True)):
            frame[key] = pandas.Series(column, dtype=column.dtype)
            if j in self.declared:
                frame[key] = categorical(column, self.known[j])
            elif not isinstance(self.base(j), str):
                frame[key] = frame[key].infer_objects()
        return pandas.DataFrame(frame)

    def made(self, cells: Cells, is_strict: bool = False) -> Array:
        """(n_made, n_rows), as the trees are given them. Unless `is_strict`, overflow passes."""
        sklearn = import_extra("sklearn", "verify", "A Pipeline")
        with sklearn.config_context(assume_finite=not is_strict), np.errstate(all="ignore"):
            made = self.steps.transform(self.table(cells))
        numbers = []
        pairs = zip(self.model.features, _columns(made, self.model), strict=True)
        for i, (feature, values) in enumerate(pairs):
            if feature.levels is None:
                column = Column(feature.name, np.asarray(values, dtype=float))
            else:
                distinct, codes, _ = Values.of(np.asarray(values))
                texts = [None if is_gap(x) else label(x) for x in distinct]
                column = Column.of_texts(feature.name, texts, codes)
            numbers.append(column_for(self.model, i, column, refuses_gaps=is_strict))
        return np.array(numbers)

    def tried(self, cells: Cells, is_strict: bool = True) -> Array | None:
        """None if the steps or the model refuse these cells."""
        try:
            return self.made(cells, is_strict)
        except Exception:  # a user's own step may raise anything
            return None

    def _each(self, cells: Mapping[int, Any]) -> dict[int, Array]:
        """For each column that takes its one cell, what is made of that."""
        found = {j: self.tried({j: objects([cell])}) for j, cell in cells.items()}
        return {j: made[:, 0] for j, made in found.items() if made is not None}

    @cached_property
    def of_gap(self) -> dict[int, Array]:
        # Row j has its gap in column j.
        gaps = {j: objects([*[self.base(j)] * j, np.nan]) for j in self.columns}
        if (made := self.tried(gaps)) is not None:
            return dict(enumerate(made.T))
        return self._each(dict.fromkeys(self.columns, np.nan))

    @cached_property
    def of_unseen(self) -> dict[int, Array]:
        strangers = {}
        for j, values in self.known.items():
            numbers = [x for x in values if isinstance(x, int | float)]
            strangers[j] = max(numbers) + 1 if numbers else "?" * 9
        return self._each(strangers)

    @cached_property
    def grids(self) -> dict[int, Array]:
        """For each column of numbers, values of every size that the steps take."""
        hints = {key: [_GRID] for key in self.steps.keys}
        for step, keys in self.steps.with_columns():
            for key, values in zip(keys, _hints(step, len(keys)), strict=False):
                hints.get(key, []).append(values)
        grids = {
            j: np.unique(np.nan_to_num(np.concatenate(hints[key])).clip(-9e18, 9e18))
            for j, key in enumerate(self.steps.keys)
            if j not in self.known
        }
        if self.tried(grids, is_strict=False) is None:
            for j, grid in grids.items():
                choices = [grid, grid[grid >= 0], grid[grid > 0], grid[(grid >= 1) & (grid < 1e9)]]
                is_taken = (self.tried({j: x}, is_strict=False) is not None for x in choices)
                grids[j] = next((x for x, so in zip(choices, is_taken, strict=True) if so), grid)
        return grids

    def _varied(self, column: int) -> list[tuple[dict[int, Any], Array]]:
        """Settings of the other columns, each with the values that this one takes beside it."""
        if column in self.unprobed:
            return [({j: self.base(j) for j in self.columns}, objects(self.known[column]))]
        values = objects(self.known[column]) if column in self.known else self.grids[column]
        some = values[:: max(1, len(values) // 8)]
        gap = [np.nan] if column in self.of_gap else []
        settings = [{j: self.base(j, n) for j in self.columns} for n in range(len(_BASES))]
        settings.append(settings[0] | dict.fromkeys(self.of_gap, np.nan))  # for KNNImputer's like
        return [
            (setting, objects([*(some if n else values), *gap]))
            for n, setting in enumerate(settings)
        ]

    def _blocks(self, columns: Sequence[int]) -> tuple[Cells, list[tuple[int, slice]]]:
        """One table, and its blocks of rows. In each block just one column varies."""
        blocks = [(column, *each) for column in columns for each in self._varied(column)]
        sizes = [len(values) for _, _, values in blocks]
        cells = {
            j: objects([setting[j] for _, setting, _ in blocks]).repeat(sizes) for j in self.columns
        }
        places = []
        for (column, _, values), end in zip(blocks, np.cumsum(sizes), strict=True):
            places.append((column, slice(end - len(values), end)))
            cells[column][places[-1][1]] = values
        return cells, places

    @cached_property
    def sources(self) -> list[frozenset[int]]:
        """For each made column, the user's columns that it changes with."""
        width = max(self.steps.n_made, len(self.columns))
        size = max(1, _CELLS // (2 * len(_GRID) * width))
        found = [frozenset[int]()] * self.steps.n_made
        for start in range(0, len(self.columns), size):
            cells, places = self._blocks(self.columns[start : start + size])
            more = _sources(self.made(cells), places)
            found = [one | other for one, other in zip(found, more, strict=True)]
        return found

    def mixers(self, columns: frozenset[int]) -> list[str]:
        """The steps that make one column from several of these."""
        cells, places = self._blocks(sorted(columns)[:10])
        return self._first_to(cells, lambda made: max(map(len, _sources(made, places))) > 1)

    def benders(self, column: int) -> list[str]:
        """The steps that make something of this column which both rises and falls."""
        cells = {column: self.grids[column]}
        return self._first_to(cells, lambda made: not all(map(keeps_direction, made)))

    def _first_to(self, cells: Cells, is_so: Callable[[Array], bool]) -> list[str]:
        def holds(table: Any) -> bool:
            return is_so(np.array([_numbered(x) for x in _columns(table, self.model)]))

        sklearn = import_extra("sklearn", "verify", "A Pipeline")
        with sklearn.config_context(assume_finite=True), np.errstate(all="ignore"):
            each = _one_by_one(self.steps.named, self.table(cells))
            return [title for title, taken, made in each if holds(made) and not holds(taken)]


def keeps_direction(values: Array) -> bool:
    with np.errstate(all="ignore"):
        changes = np.diff(values[~np.isnan(values)].astype(np.float32))
    return bool(min((changes > 0).sum(), (changes < 0).sum()) <= _TURNS)


def _columns(table: Any, model: Model) -> Sequence[Any]:
    if hasattr(table, "iloc"):
        return [column for _, column in table.items()]
    if hasattr(table, "get_columns"):  # polars
        return list(table.get_columns())
    return list(as_matrix(table, model).T)


def _numbered(values: Any) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return Values.of(list(map(str, values))).codes.astype(float)


def _sources(made: Array, places: list[tuple[int, slice]]) -> list[frozenset[int]]:
    found: list[set[int]] = [set() for _ in made]
    for column, rows in places:
        block = made[:, rows]
        is_same = (block == block[:, :1]) | (np.isnan(block) & np.isnan(block[:, :1]))
        for i in np.flatnonzero(~is_same.all(axis=1)):
            found[i].add(column)
    return list(map(frozenset, found))


def _hints(step: Any, count: int) -> Iterator[Array]:
    """For each column, values around what the step learned of it, so that no bin is missed."""
    centres = getattr(step, "mean_", getattr(step, "center_", None))
    for i in range(count):
        if hasattr(step, "bin_edges_"):
            yield np.convolve(step.bin_edges_[i], [0.5, 0.5], "valid")
        elif hasattr(step, "data_min_"):
            yield np.linspace(step.data_min_[i], step.data_max_[i], 61)
        elif centres is not None and getattr(step, "scale_", None) is not None:
            yield centres[i] + step.scale_[i] * np.linspace(-3, 3, 61)
        elif isinstance(getattr(step, "missing_values", None), int | float):
            yield np.array([step.missing_values], dtype=float)


def _one_by_one(steps: Named, table: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each step that holds no others: its title, what it takes, and what it makes."""
    for name, step in working(steps):
        made = step.transform(table.copy())
        inner = list(branches(step))
        for inner_name, each, positions in inner:
            part = table if positions is None else getattr(table, "iloc", table)[:, list(positions)]
            yield from _one_by_one([(inner_name, each)], part)
        yield from _one_by_one(getattr(step, "steps", []), table)
        if not inner and not hasattr(step, "steps"):
            yield step_title(name, step), table, made
        table = made
