"""A Parquet file, as the dict of columns that Python could have handed over."""

from typing import Any

import numpy as np

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import import_extra, quoted
from gbexplain.readers.frames import read_columns, to_cell
from gbexplain.readers.table import Coded, Table


def read_parquet(content: bytes, where: str) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", "A Parquet file")
    import pyarrow as pa

    try:
        file = parquet.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        n_rows, n_columns = file.metadata.num_rows, len(file.schema_arrow)
        limits.check_count(n_rows, limits.ROWS, "rows", where)
        limits.check_count(n_columns, limits.COLUMNS, "columns", where)
        limits.check_count(n_rows * n_columns, limits.TABLE_BYTES // 2, "cells", where)
        table = file.read(use_threads=False)
        table.validate(full=True)
        pairs = [
            (name, _values(column, f"{where}, column {quoted(name)}"))
            for name, column in _with_index_first(table)
        ]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        raise InputError(
            f"{where} cannot be read as a Parquet file: it is damaged, cut short or encrypted. "
            "Save it again, or as CSV."
        ) from None
    return read_columns(pairs, where)


def _with_index_first(table: Any) -> list[tuple[str, Any]]:
    """pandas keeps an index last, or as a range. One with no name can only label the rows."""
    import pyarrow as pa

    columns = list(zip(table.column_names, table.columns, strict=True))
    entries = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [(name, column) for name, column in columns if name in entries]
    for entry in entries:
        if isinstance(entry, dict):
            rows = range(entry["start"], entry["stop"], entry["step"])
            if len(rows) == len(table) and (entry["name"] or rows != range(len(rows))):
                index.append((str(entry["name"] or "__index_level_0__"), pa.chunked_array([rows])))
    unnamed = [column for name, column in index if name.startswith("__index_level_")]
    return [
        *(("", column) for column in unnamed[:1] if len(column.unique()) == len(column)),
        *(pair for pair in index if not pair[0].startswith("__index_level_")),
        *(pair for pair in columns if pair[0] not in entries),
    ]


def _values(column: Any, where: str) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type):
        raise InputError(f"{where} must have one value in each row.")
    if pa.types.is_float32(column.type) or pa.types.is_decimal(column.type):
        # By its digits, as a CSV file has it: 0.1, and not 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(column.type) or (
        pa.types.is_integer(column.type) and not column.null_count
    ):
        return column.to_numpy()
    if column.type in (pa.binary(), pa.large_binary()) or pa.types.is_temporal(column.type):
        column = column if pa.types.is_duration(column.type) else column.cast(pa.string())
    if isinstance(column.type, pa.BaseExtensionType) or pa.types.is_null(column.type):
        return column.to_pylist()
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    cells = Coded.of([to_cell(value) for value in coded.dictionary.to_pylist()])
    return Coded(cells.distinct, cells.codes[np.asarray(coded.indices)])
