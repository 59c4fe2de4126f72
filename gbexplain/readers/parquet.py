"""A Parquet file, as the dict of columns that Python could have handed over."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import quoted
from gbexplain.readers.cells import tidy
from gbexplain.readers.frames import Pairs, Values, read_columns
from gbexplain.readers.table import Table


def read_parquet(content: bytes, where: str) -> Table:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        n_rows, n_columns = file.metadata.num_rows, len(file.schema_arrow)
        limits.check_count(n_rows, limits.ROWS, "rows", where)
        limits.check_count(n_columns, limits.MODEL_FEATURES, "columns", where)
        limits.check_count(n_rows * n_columns, limits.TABLE_BYTES // 2, "cells", where)
        table = file.read(use_threads=False)
        table.validate(full=True)
        index, others = _index_and_columns(table)
        is_from_pandas = bool(table.schema.pandas_metadata)
        pairs = [
            (name, _values(column, f"{where}, column {quoted(name)}", is_from_pandas))
            for name, column in index + others
        ]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        raise InputError(
            f"{where} cannot be read as a Parquet file: it is damaged, cut short or encrypted. "
            "Save it again, or as CSV."
        ) from None
    found = read_columns(pairs, where)
    found.index = index[0][1].to_pylist() if len(index) == 1 else None
    for i, (_, column) in enumerate(index + others):
        if pa.types.is_float32(column.type):
            found.columns[i] = _by_digits(column)
        elif pa.types.is_dictionary(column.type) and not isinstance(found.exact[i], np.ndarray):
            found.categories[i] = {tidy(x) for x in found.exact[i][0] if isinstance(x, str)}
    return found


def _index_and_columns(table: Any) -> tuple[Pairs, Pairs]:
    """pandas keeps an index last, or as a range. One with no name can only label the rows."""
    columns = list(zip(table.column_names, table.columns, strict=True))
    entries = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [(name, column) for name, column in columns if name in entries]
    for entry in entries:
        if isinstance(entry, dict):
            rows = range(entry["start"], entry["stop"], entry["step"])
            if len(rows) == len(table) and (entry["name"] or rows != range(len(rows))):
                index.append((str(entry["name"] or "__index_level_0__"), pa.chunked_array([rows])))
    unnamed = [column for name, column in index if name.startswith("__index_level_")]
    labels = [("", column) for column in unnamed[:1] if len(column.unique()) == len(column)]
    named = [pair for pair in index if not pair[0].startswith("__index_level_")]
    return labels + named, [pair for pair in columns if pair[0] not in entries]


def _values(column: Any, where: str, is_from_pandas: bool) -> Any:
    if pa.types.is_dictionary(column.type):
        if is_from_pandas:
            coded = column.combine_chunks()
            codes = np.asarray(coded.indices.cast(pa.int64()).fill_null(-1))
            return Values.declared(coded.dictionary.to_pylist(), codes)
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type):
        raise InputError(f"{where} must have one value in each row.")
    if pa.types.is_decimal(column.type):
        return _by_digits(column)
    if pa.types.is_floating(column.type) or (
        pa.types.is_integer(column.type) and not column.null_count
    ):
        return column.to_numpy()
    if pa.types.is_temporal(column.type) and not pa.types.is_duration(column.type):
        column = column.cast(pa.string())
    if isinstance(column.type, pa.BaseExtensionType) or pa.types.is_null(column.type):
        return column.to_pylist()
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return Values(coded.dictionary.to_pylist(), np.asarray(coded.indices))


def _by_digits(column: Any) -> Any:
    """As a CSV file has it: 0.1, and not 0.10000000149."""
    return column.cast(pa.string()).cast(pa.float64()).to_numpy()
