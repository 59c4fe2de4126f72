"""Files -> a problem. A file is read as its author meant it, or refused with the cause.

A reader for each format, imported when a file has that format, gives a `Table` of raw cells.
`cells.py` then decides what each column holds, and `column_roles.py` which is the target and which
are features.
"""

import os
import re
from pathlib import Path
from typing import Any

from gbexplain.problem import InputError, Origin, limits
from gbexplain.problem.options import Options
from gbexplain.readers import files
from gbexplain.readers.delimited import read_table
from gbexplain.readers.find_table import IsData
from gbexplain.readers.frames import read_frame
from gbexplain.readers.table import Source

_YAML_KEY = re.compile(r"^(data|settings|target)\s*:", re.MULTILINE)


def read_source(data: Any, options: Options, is_data: IsData | None = None) -> Source:
    """Read a path, an example's name, `-` for standard input, a DataFrame or a dict of columns."""
    if not isinstance(data, str | os.PathLike):
        return Source(read_frame(data), Origin("data"))
    name = os.fspath(data)
    path, is_example = files.locate(name)
    source = _read_file(path, Origin(name, is_example), options, is_data)
    source.files += [path] if path else []
    return source


def _read_file(
    path: Path | None, origin: Origin, options: Options, is_data: IsData | None
) -> Source:
    where = origin.where
    suffix = path.suffix.lower() if path else ""
    if suffix in (".yaml", ".yml"):
        content = files.read_bytes(path, where, limits.YAML_BYTES, "a YAML file")
    else:
        content = files.read_bytes(path, where, limits.TABLE_BYTES, "a table or trace")
    is_binary = files.is_workbook(content) or files.is_parquet(content)
    if suffix not in (".csv", ".tsv", ".arff", ".parquet") and not is_binary:
        start = files.start_of(content)
        if suffix == ".json" or (start.startswith("{") and '"gbexplain-' in start):
            from gbexplain.readers.saved_trace import read_json

            return read_json(files.decode(content, where, options.get("encoding")), origin, where)
        if suffix in (".yaml", ".yml") or _YAML_KEY.search(start):
            from gbexplain.readers.problem_file import read_problem
            from gbexplain.readers.yaml_text import parse_yaml

            limits.check_size(len(content), limits.YAML_BYTES, "a YAML file", where)
            tree = parse_yaml(files.decode(content, where, options.get("encoding")), where)
            return read_problem(tree, origin, where, path.parent if path else Path(), options)
    if suffix in (".pkl", ".pickle", ".joblib", ".gz", ".zip", ".numbers"):
        raise InputError(f"{where}: {suffix} files are not read. Save the table as CSV or xlsx.")
    return Source(read_table(content, where, options, is_data), origin)
