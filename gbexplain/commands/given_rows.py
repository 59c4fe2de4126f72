"""From any way of giving rows to the columns that a model reads, with notes on how they were read.

`table_for` opens a file or an object, and `rows_in` reads that table by the model's own features.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.commands.pipeline_rows import through_steps
from gbexplain.libraries.asking import as_matrix, reads_codes
from gbexplain.methods.choosing import choose_method
from gbexplain.narrate.run.introduction import row_text
from gbexplain.problem import Column, InputError, NewRow, Origin
from gbexplain.problem.categories import shown
from gbexplain.problem.errors import find, listing, quoted
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.readers.cells import as_text
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.frames import TypedTable, Values, read_columns, read_frame
from gbexplain.readers.new_rows import (
    SAVE_ENCODED,
    FeatureReader,
    category_text,
    cells_in,
    parse_row,
    read_row,
)
from gbexplain.readers.table import Cell, Source, Table, Tidied
from gbexplain.trees.model import Model
from gbexplain.trees.rows import GivenRows, Rows, as_named_in, name_them


def table_for(model: Model | None, data: Any, options: Options) -> Source:
    """A table with a column for each of the model's features, so after any Pipeline's steps."""
    if model is None:
        return read_source(data, options)
    if isinstance(data, str | os.PathLike):
        source = _file_for(model, data, options)
    elif model.transform and (hasattr(data, "columns") or _is_matrix(data)):
        return Source(through_steps(model, data, options), Origin("data"))
    else:
        source = Source(_typed_table(model, data), Origin("data"))
    if model.transform:
        source.table = through_steps(model, source.table, options)
    return source


def _file_for(model: Model, path: Any, options: Options) -> Source:
    empty_rows = []

    def is_data(names: list[str], cells: list[Cell]) -> bool:
        is_kept = _is_data(model, names, cells)
        if is_kept and cells.count("") == len(cells):
            empty_rows.append(cells)
        return is_kept

    source = read_source(path, options, is_data)
    if empty_rows:
        source.table.notices.append(
            f"{source.table.where}: a line of empty cells is read as a row."
        )
    return source


def _is_matrix(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and not isinstance(data[0], Mapping)
    return isinstance(data, np.ndarray) or hasattr(data, "tocoo")


def _typed_table(model: Model, data: Any) -> TypedTable:
    if _is_matrix(data):
        matrix = as_matrix(data, model)
        if matrix.shape[1] != len(model.inputs):
            raise InputError(
                f"The model takes {len(model.inputs)} features, and the rows have "
                f"{matrix.shape[1]}."
            )
        names = [column.name for column in model.inputs]
        table = read_columns(list(zip(names, matrix.T, strict=True)), "data")
        if matrix.dtype != object:
            table.is_matrix = True
            table.original = data if hasattr(data, "tocoo") else matrix
        return table
    if hasattr(data, "items") and not hasattr(data, "columns"):  # a dict or a Series
        cells = dict(data.items())
        table = read_frame(cells if any(map(np.ndim, cells.values())) else [cells])
        table.index = None if getattr(data, "name", None) is None else [data.name]
        return table
    return read_frame(list(data) if isinstance(data, tuple) else data)


def _is_data(model: Model, names: list[str], cells: list[Cell]) -> bool:
    """Whether a file's row is one for the model, though it looks like a total, a note or a gap."""
    steps = model.transform
    model = as_named_in(model, names)
    first = next((i for i, cell in enumerate(cells) if cell != ""), None)
    if first is None:  # any other column, such as an ID, would have been filled in
        taken = (steps.columns or ()) if steps else [feature.name for feature in model.features]
        return set(names) <= set(taken)
    name, text = names[first], as_text(cells[first])
    if steps:
        return text in map(category_text, steps.categories.get(name, ()))
    feature = next((each for each in model.features if each.name == name), None)
    has_seen = model.seen_tests.get(name)
    is_known = feature is not None and text in (feature.levels or ())
    return is_known or bool(has_seen and has_seen(text) is not False)


def is_from_a_library(model: Model) -> bool:
    return model.identity.library.key != "gbexplain"


def rows_in(
    table: Table, model: Model, options: Options, by_index: bool = True
) -> tuple[Model, GivenRows]:
    """A table's rows, and the model with what that table shows of its names and categories.

    A training table is not named `by_index`: its rows keep the ids that any run gives them.
    """
    if model.transform and model.transform.suited and isinstance(table, TypedTable):
        model = model.transform.suited(model, table.before_steps)
    model = _with_columns_matched(model, table, options)
    positions = columns_for(model.inputs, table)
    model = _with_categories_settled(model, table, positions)
    table = _with_none_as_text(table, model, positions)
    takes_infinite = model.identity.library.key in ("lightgbm", "catboost", "sklearn-hist")
    reader = FeatureReader(
        table,
        options,
        is_from_a_library(model),
        takes_infinite and by_index and not model.forest.linear,
    )
    tests = model.seen_tests
    columns = {
        feature.name: reader.read(at, feature, tests.get(feature.name))
        for feature, at in zip(model.inputs, positions, strict=True)
    }
    given = GivenRows(row_names(table, by_index), columns, [*table.notices, *reader.notes])
    if isinstance(table, TypedTable):
        given.index = table.index
        if table.is_matrix and reads_codes(model):
            _name_codes(given, model)
        if "missing" not in options:  # which the library would not know of
            given.original = _original(table, positions[: len(model.features)])
    return model, given


def training_rows(source: Source, model: Model, flags: Options) -> tuple[Model, GivenRows]:
    model, given = rows_in(source.table, model, source.options | flags, by_index=False)
    notes = (*model.notes, *given.notes)
    return replace(model, settle=None, notes=notes), given  # no later rows know better


def columns_for(features: Sequence[Column], table: Table) -> list[int]:
    exact = {name: i for i, name in enumerate(table.names)}
    found = {
        feature.name: exact[feature.name]
        if feature.name in exact
        else find(feature.name, table.names)
        for feature in features
    }
    if absent := [quoted(name) for name, at in found.items() if at is None]:
        raise InputError(
            f"{table.where} lacks the model's {listing(absent)}. Its columns are "
            f"{listing(table.names)}. {SAVE_ENCODED}"
        )
    return [found[feature.name] or 0 for feature in features]


def _original(table: TypedTable, positions: list[int]) -> Any:
    if table.before_steps is not None:
        return table.before_steps
    if table.original is None or positions == list(range(len(table.names))):
        return table.original
    if hasattr(table.original, "tocoo"):
        return table.original.tocsr()[:, positions]
    return getattr(table.original, "iloc", table.original)[:, positions]


def _with_columns_matched(model: Model, table: Table, options: Options) -> Model:
    """A model with no names for its features takes the table's, in order."""
    if model.has_names or model.features[0].name in table.names:
        return as_named_in(model, table.names)
    roles, count = Roles(table, options, []), len(model.features)
    names = [roles.names[i] for i in roles.wanted or roles.spare_columns()]
    if "target" in options:
        names = [name for name in names if find(name, [options["target"]]) is None]
    elif len(names) == count + 1 and not roles.wanted:
        names.pop()  # the target
    if len(names) > count and not roles.wanted:  # as for a run, such columns as dates are none
        method, _ = choose_method({}, {})
        names = roles.dataset(method)[0].feature_names
    if len(names) != count or not set(names) <= set(table.names):
        raise InputError(
            f"The model has {count} unnamed features, but {table.where} gives {len(names)}: "
            f"{listing(names)}. List its columns in order with --features. {SAVE_ENCODED}"
        )
    note = (
        f"The model does not name its features, so they are matched by position: {listing(names)}. "
        "If it was trained in another order, list that with --features."
    )
    notes = model.notes if roles.wanted else (*model.notes, note)
    return replace(model.with_names(names), has_names=True, notes=notes)


def _with_categories_settled(model: Model, table: Table, positions: list[int]) -> Model:
    """What a file leaves open about its categories, as far as the table shows it."""

    def cells_of(feature: int) -> Iterable[Any]:
        return cells_in(table, positions[feature]).distinct

    columns = [table.exact[at] for at in positions] if isinstance(table, TypedTable) else []
    declared = {
        i: column.distinct[:-1]
        for i, column in enumerate(columns)
        if isinstance(column, Values) and column.is_declared
    }
    if model.settle:
        is_pandas = hasattr(getattr(table, "original", None), "iloc")
        model = model.settle(model, cells_of, declared if is_pandas or declared else None)
    if model.doubt:
        raise InputError(model.doubt)
    for index in sorted(model.unnamed & model.coded & declared.keys()):
        feature, names = model.features[index], list(map(category_text, declared[index]))
        if len(names) >= len(feature.levels or ()):
            note = (
                f"The model does not name the categories of {feature.name}, so they are numbered "
                f"as in the table's column, as the library does: {listing(map(shown, names))}."
            )
            model = replace(model.with_levels({index: names}), notes=(*model.notes, note))
    return model


def _with_none_as_text(table: Table, model: Model, positions: list[int]) -> Table:
    """To scikit-learn, None in a DataFrame's column of objects is a category. Only NaN is a gap."""
    is_sklearn = model.identity.library.key == "sklearn-hist"
    is_sklearn = is_sklearn and hasattr(getattr(table, "original", None), "iloc")
    is_restated = model.transform and model.transform.origins
    if not (is_sklearn or is_restated) or not isinstance(table, TypedTable):
        return table
    exact = list(table.exact)
    for feature, at in zip(model.features, positions, strict=False):
        column = exact[at]
        if (
            "None" in (feature.levels or ())
            and isinstance(column, Values)
            and not column.is_declared
        ):
            exact[at] = column._replace(
                distinct=["None" if x is None else x for x in column.distinct]
            )
    return replace(table, exact=exact)


def _name_codes(given: GivenRows, model: Model) -> None:
    """In an array of numbers, the library takes a category by its code."""
    for index, feature in enumerate(model.features):
        if feature.levels is not None and index not in model.coded:
            column = given.columns[feature.name]
            names = {str(code): level for code, level in enumerate(feature.levels)}
            texts = [names.get(code, f"code {code}") for code in column.levels or ()]
            given.columns[feature.name] = replace(column, levels=tuple(texts))
            given.notes.append(
                f"An array gives {feature.name} by its codes, from 0: "
                f"{listing(map(shown, feature.levels), 4)}."
            )


def row_names(table: Table, by_index: bool) -> list[str]:
    """The index, or a column of ids, or else 1, 2, 3. pandas' plain count yields to the ids."""
    index = getattr(table, "index", None) if by_index else None
    is_count = getattr(index, "start", None) == 0 and getattr(index, "step", None) == 1
    if index is None or is_count:
        for column in Roles(table, {}, []).identifiers[:1]:
            ids = list(map(as_text, table.columns[column]))
            if len(set(ids)) == len(ids):
                return ids
    return list(map(str, range(1, len(table.lines) + 1) if index is None else index))


def checked_rows(model: Model, given: Any) -> Rows:
    """Rows whose predictions are the fitted object's own, if there is one to ask."""
    rows = Rows(model, given)
    if model.ask:
        model.ask(rows)
    rows.notes += _unseen_notes(rows)
    return rows


def _unseen_notes(rows: Rows) -> Iterable[str]:
    model = rows.model
    split_on = set(model.forest.feature[model.splits].tolist())
    for index, (feature, column) in enumerate(zip(model.features, rows.columns, strict=True)):
        texts, levels = column.levels or (), set(feature.levels or ())
        if index in model.hashes and model.has_seen:
            seen = {text: model.has_seen(index, text) for text in texts}
            unseen = [text for text in texts if seen[text] is False]
            unlisted = [text for text in texts if seen[text] is None and index in split_on]
        elif index in model.coded:
            unseen, unlisted = [], []
        else:
            unseen, unlisted = [text for text in texts if text not in levels], []
        if unseen:
            yield f"No training row has {feature.name} = {listing(map(shown, unseen), 4, 'or')}."
        if unlisted:
            yield (
                f"No split lists {feature.name} = {listing(map(shown, unlisted), 4, 'or')}, which "
                "may be unseen: the model keeps only the categories that it splits on."
            )
        if index in model.coded & model.unnamed & split_on:
            yield (
                f"The model does not name the categories of {feature.name}, so the values are "
                f"taken as their codes, from 0. {name_them(feature.name)}"
            )


def typed_rows(
    model: Model, texts: Sequence[str], options: Options, others: Sequence[str], notes: list[str]
) -> tuple[Model, dict[str, NewRow]]:
    """Rows such as `Size=1000,Beds=3`, each of which may leave features out."""
    typed = [parse_row(text, [x.name for x in model.inputs]) for text in texts]
    spellings = [as_named_in(model, list(cells)) for cells in typed]

    def cells_of(feature: int) -> Iterable[Any]:
        names = [each.features[feature].name for each in spellings]
        return [cells[name] for cells, name in zip(typed, names, strict=True) if name in cells]

    if model.settle and typed:
        model = model.settle(model, cells_of, None)
    if model.doubt and typed:
        raise InputError(model.doubt)
    rows = {}
    for cells in typed:
        spelled = as_named_in(model, list(cells))
        row = read_row(
            cells,
            spelled.inputs,
            options,
            where="--row",
            notes=notes,
            others=others,
            has_seen=spelled.seen_tests,
        )
        pairs = zip(model.inputs, spelled.inputs, strict=True)
        row = {own.name: row[theirs.name] for own, theirs in pairs if theirs.name in row}
        rows[row_text(row)] = row
    return model, rows


def typed_for_steps(model: Model, text: str, options: Options) -> tuple[Model, GivenRows]:
    """A Pipeline's row is typed in the user's own columns, and is named by those."""
    known = list(map(str, model.transform.columns or ())) if model.transform else []
    cells = {name: Tidied.of(str(cell)) for name, cell in parse_row(text, known).items()}
    table = Table("row", list(cells), [[cell] for cell in cells.values()], [1], "row")
    model, given = rows_in(through_steps(model, table, options), model, options)
    return model, replace(
        given, names=[row_text({name: cell or None for name, cell in cells.items()})]
    )
