"""What the formats share: text without its markup, and fitting things to a width."""

from collections.abc import Iterator, Sequence
from typing import TypeGuard

from gbexplain.document import Branch, Span, Table, Text, spans
from gbexplain.expression import Expression, Numeral
from gbexplain.render.formula import TEXT
from gbexplain.render.safe_text import visible


def as_plain(text: Text) -> str:
    return "".join(visible(s) if isinstance(s, str) else TEXT.write(s) for s in spans(text))


def is_formula(span: Span) -> TypeGuard[Expression]:
    """A number by itself is set as text."""
    return not isinstance(span, str | Numeral)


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


def outline(branch: Branch, lead: str = "", under: str = "") -> Iterator[tuple[str, str, Branch]]:
    """Each node of a tree with the lines that lead to it, and those that run on beside it."""
    yield lead, under + ("│ " if branch.children else "  "), branch
    for i, below in enumerate(branch.children):
        last = i == len(branch.children) - 1
        yield from outline(
            below, under + ("└─ " if last else "├─ "), under + ("   " if last else "│  ")
        )


def branch_title(branch: Branch) -> str:
    return as_plain((branch.edge, ": ", branch.label) if branch.edge else branch.label)


def branch_details(branch: Branch) -> str:
    return ", ".join(map(as_plain, branch.details))
