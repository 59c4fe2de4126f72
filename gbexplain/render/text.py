"""What the formats share: text without its markup, and a tree as an outline."""

from collections.abc import Iterator
from typing import TypeGuard

from gbexplain.document import Branch, Code, Span, Text, spans
from gbexplain.expression import Expression, Numeral
from gbexplain.render.formula import TEXT
from gbexplain.render.safe_text import visible

GLUE = "\u00a0"  # a space at which no line breaks


def as_plain(text: Text) -> str:
    return "".join(visible(s) if isinstance(s, str) else TEXT.write(s) for s in spans(text))


def glued(text: Text) -> str:
    """Plain text in which short formulas and commands stay whole."""
    return "".join(
        as_plain(s).replace(" ", GLUE) if isinstance(s, Expression | Code) else as_plain(s)
        for s in spans(text)
    )


def is_formula(span: Span) -> TypeGuard[Expression]:
    """A number by itself is set as text."""
    return not isinstance(span, str | Numeral)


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
