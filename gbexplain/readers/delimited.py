"""CSV and its relatives, and the choice between those and the other formats of a table."""

import re
from collections.abc import Callable

from gbexplain.problem.errors import import_extra
from gbexplain.problem.options import Options
from gbexplain.readers import files
from gbexplain.readers.find_table import IsData, Layout
from gbexplain.readers.separators import SPACES, find_delimiter, first_lines, split_rows
from gbexplain.readers.table import Row, Table

_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)


def read_table(
    content: bytes, where: str, options: Options, is_data: IsData | None = None
) -> Table:
    """`is_data` can keep a row that would be left out as a total, a note or the like."""
    if files.is_parquet(content) or where.lower().endswith(".parquet"):
        import_extra("pyarrow.parquet", "parquet", "A Parquet file")
        from gbexplain.readers.parquet import read_parquet

        return read_parquet(content, where)
    if files.is_workbook(content):
        from gbexplain.readers.workbook import read_workbook

        rows, notices = read_workbook(content, where, options.get("sheet"))
        table = Layout(rows, where, "row", options.get("header"), is_data=is_data).table()
        table.notices[:0] = notices
        return table
    text = files.decode(content, where, options.get("encoding"))
    if _ARFF.match(text) or where.lower().endswith(".arff"):
        from gbexplain.readers.arff import read_arff

        return read_arff(text, where)
    return read_delimited(text, where, options, is_data)


def read_rows(content: bytes, where: str, is_spaced: Callable[[list[str]], bool]) -> list[Row]:
    """Every row that is not empty. `is_spaced` says whether spaces split these lines into cells."""
    if files.is_workbook(content):
        from gbexplain.readers.workbook import read_workbook

        rows = read_workbook(content, where, None)[0]
    else:
        text, delimiter = find_delimiter(files.decode(content, where), None, where)
        if delimiter == SPACES and not is_spaced(first_lines(text)):
            delimiter = "\t"
        rows = list(split_rows(text, delimiter, where))
    return [row for row in rows if any(cell != "" for cell in row[1])]


def read_delimited(text: str, where: str, options: Options, is_data: IsData | None = None) -> Table:
    text, delimiter = find_delimiter(text, options.get("delimiter"), where)
    rows = split_rows(text, delimiter, where)
    lines = first_lines(text)
    # R puts quotes round a row's name, and none round a number.
    starts_quoted = all(line[0] == '"' for line in lines) and re.search(r"\d", "".join(lines))
    layout = Layout(
        rows,
        where,
        "line",
        header=options.get("header"),
        delimiter=delimiter,
        starts_quoted=bool(starts_quoted),
        is_data=is_data,
    )
    table = layout.table()
    if delimiter == SPACES and "delimiter" not in options and any("\t" in line for line in lines):
        table.notices.append(
            f"{where}: any run of spaces and tabs is taken to separate two cells. "
            "--delimiter tab splits at each tab alone."
        )
    return table
