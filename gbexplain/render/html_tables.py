"""A table in HTML: whole where it fits, and otherwise in parts that repeat its key columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from gbexplain.document import Table, Text
from gbexplain.render.columns import SHORT_CELL, Column, column_groups, column_widths, column_words
from gbexplain.render.html_text import inline, layouts
from gbexplain.render.text import as_plain, glued

# Widths are counted in digits of a wide font, so that a table fits whichever font the reader has.
_DIGIT = 0.66  # ems
_PAGE, _PHONE = 90, 45  # a page is A4, or the column of text on a large screen
_TO_WRITE_IN = {_PAGE: 8, _PHONE: 14}  # a phone's fields have larger type than its tables
_LONG_WORD = re.compile(r"(?![\d.,/e−-]+(?!\S))\S{25,}")  # not a number, so it may break anywhere


def table_html(table: Table) -> str:
    columns = column_words(table, _words)
    widths = _widths(table, columns, _PHONE, gap=1)
    groups = _answers_first(table, widths)
    phone = page = "".join(_part(table, group, widths) for group in groups)
    if len(groups) > 1:
        widths = _widths(table, columns, _PAGE, gap=2)
        groups = column_groups(widths, table, _PAGE, gap=0)
        page = "".join(_part(table, group, widths) for group in groups)
    return layouts(screen=page, paper=page, phone=phone)


def _words(cell: Text) -> list[str]:
    """The words as the browser will have them, where a bar's blocks are half as wide as digits."""
    text = glued(cell).replace("██", "█")
    return _LONG_WORD.sub("x" * SHORT_CELL, text).split(" ")


def _widths(table: Table, columns: list[Column], limit: int, gap: int) -> list[int]:
    """Each with its gap."""
    least = _TO_WRITE_IN[limit] if table.for_writing else 0
    return [max(width, least) + gap for width in column_widths(columns, limit - gap * len(columns))]


def _answers_first(table: Table, widths: list[int]) -> list[list[int]]:
    """The parts on a phone. The first has the answers, beside what fits of the text before them.

    >>> _answers_first(Table("abcde", [], "llrrr", answers=1), [5, 15, 15, 15, 15])
    [[0, 1, 4], [0, 2, 3]]
    """
    if not table.answers or sum(widths) <= _PHONE:
        return column_groups(widths, table, _PHONE, gap=0)
    start, end = table.keys, len(widths) - table.answers
    room = _PHONE - sum(widths[end:])
    while start < end and table.align[start] == "l" and sum(widths[: start + 1]) <= room:
        start += 1
    first, keys = [*range(start), *range(end, len(widths))], list(range(table.keys))
    working = [*keys, *range(start, end)]
    rest = replace(table, headers=[table.headers[i] for i in working])
    groups = column_groups([widths[i] for i in working], rest, _PHONE, gap=0)
    return [first, *([working[i] for i in group] for group in groups if group != keys)]


def _part(table: Table, group: list[int], widths: list[int]) -> str:
    def row(cells: Sequence[Text], tag: str, marked: bool = False) -> str:
        inner = "".join(_cell(cells[i], tag, table.align[i]) for i in group)
        stress = "marked alarm" if table.is_alarm else "marked"
        return f'<tr class="{stress}">{inner}</tr>' if marked else f"<tr>{inner}</tr>"

    body = "\n".join(row(cells, "td", i in table.marked) for i, cells in enumerate(table.rows))
    kind = ' class="writing"' if table.for_writing else ""
    return (
        f'<table{kind} style="--ems:{sum(widths[i] for i in group) * _DIGIT:.0f}">'
        f"<thead>{row(table.headers, 'th')}</thead>\n<tbody>{body}</tbody></table>"
    )


def _cell(content: Text, tag: str, align: str) -> str:
    text = as_plain(content)
    kind = align
    if _LONG_WORD.search(text):
        kind += " long"
    elif align == "l" and cell_len(text) <= SHORT_CELL:
        kind += " short"
    return f'<{tag} class="{kind}">{inline(content)}</{tag}>'
