"""R's `write.table` starts each row with a name, for which the header has no cell.

A short header may also be a slip, or the rows may be long because a value holds the separator. To
take either for row names would shift every column, so the names must look the part.
"""

import re

from gbexplain.readers.cells import as_text, is_missing, looks_numeric
from gbexplain.readers.table import Cell


def counts_from_one(names: list[str]) -> bool:
    return names == [str(i + 1) for i in range(len(names))]


def row_names(
    header: list[str], rows: list[list[Cell]], delimiter: str, are_quoted: bool
) -> list[str] | None:
    """What each row has before its values, or None if those are not clearly names."""
    width = len(header)
    if not rows or any(len(cells) <= width or cells[-1] == "" for cells in rows):
        return None
    names = [" ".join(map(as_text, cells[:-width])) for cells in rows]
    if len(set(names)) < len(names) or re.fullmatch("(?i)id|no|#", header[0]):
        return None
    if header[0].casefold().endswith("name") and all(looks_numeric(cells[1]) for cells in rows):
        return None  # the header does name the first cell, and lacks a later one
    if any(len(cells) > width + 1 for cells in rows):
        # Unquoted names may hold spaces. They end where the numbers begin.
        only_numbers = all(looks_numeric(c) or is_missing(c) for r in rows for c in r[-width:])
        are_words = not any(looks_numeric(cells[0]) for cells in rows)
        are_words = are_words and not all(looks_numeric(cells[-width - 1]) for cells in rows)
        return names if delimiter == " " and only_numbers and are_words else None
    if counts_from_one(names) or (are_quoted and not _may_be_split_number(rows, delimiter)):
        return names
    if delimiter not in (" ", "\t"):
        return None
    if all(re.fullmatch(r"[1-9][0-9]{0,8}", name) for name in names):
        # A sample of rows keeps the numbers that they had in the whole table.
        return names if max(map(int, names)) <= 10 * len(names) else None
    seconds = [cells[1] for cells in rows]
    may_be_two_words = delimiter == " " and not any(map(looks_numeric, seconds))
    may_be_two_words = may_be_two_words and 2 * len(set(seconds)) > len(rows) + 1
    return None if may_be_two_words or any(map(looks_numeric, names)) else names


def _may_be_split_number(rows: list[list[Cell]], delimiter: str) -> bool:
    """Whether each row's extra cell may come of a comma in a number, as in "Ann",1,200."""
    lines = (",".join(map(as_text, cells[1:])) for cells in rows)
    grouped = re.compile(r"(^|,)-?[1-9]\d{0,2},\d{3}(\.\d+)?(,|$)")
    return delimiter == "," and all(map(grouped.search, lines))
