"""Fitting a table to a width: first by wrapping its text, and then by cutting it into parts."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len

from gbexplain.document import Table, Text
from gbexplain.render.text import GLUE

SHORT_CELL = 16  # characters; text as short as this is not wrapped
Column = list[list[str]]  # the header and then each cell, as the words that a line may break at


def column_words(table: Table, words: Callable[[Text], list[str]]) -> list[Column]:
    """A cell in a column of numbers is all one word."""
    columns = [list(map(words, cells)) for cells in zip(table.headers, *table.rows, strict=True)]
    for column, align in zip(columns, table.align, strict=True):
        if align == "r":
            column[1:] = [[GLUE.join(cell)] for cell in column[1:]]
    return columns


def column_widths(columns: Sequence[Column], room: int) -> list[int]:
    """As wide as the cells. If that is too wide, headers wrap, and then the widest text."""

    def widest(cells: Column) -> int:
        return max((cell_len(" ".join(words)) for words in cells), default=0)

    widths = [widest(column) for column in columns]
    if sum(widths) > room:
        widths = [max(widest(column[1:]), widest([[w] for w in column[0]])) for column in columns]
    floors = [
        max(widest([[w] for words in column for w in words]), min(width, SHORT_CELL))
        for column, width in zip(columns, widths, strict=True)
    ]
    while sum(widths) > room and widths != floors:
        shrinkable = [i for i, width in enumerate(widths) if width > floors[i]]
        widths[max(shrinkable, key=lambda i: widths[i])] -= 1
    return widths


def column_groups(widths: Sequence[int], table: Table, limit: int, gap: int) -> list[list[int]]:
    """The columns of each part of a table that is too wide for one.

    Parts repeat the key columns, and a last column with no header stays with the one before it.

    >>> column_groups([4, 10, 10, 10], Table("abcd", [], "lrrr"), limit=30, gap=2)
    [[0, 1, 2], [0, 3]]
    """
    keys = list(range(min(table.keys, len(widths))))
    units = [[column] for column in range(len(keys), len(widths))]
    if len(units) > 1 and not table.headers[-1]:
        units[-2:] = [units[-2] + units[-1]]
    groups = [keys]
    for unit in units:
        if groups[-1] != keys and sum(widths[i] + gap for i in groups[-1] + unit) - gap > limit:
            groups.append(keys)
        groups[-1] = groups[-1] + unit
    return groups
