"""What the formats share: making text safe to show, and fitting things to a width."""

import re
from collections.abc import Iterator, Sequence

from gbexplain.document import Branch, Math, Table, Text, spans

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def visible(text: str) -> str:
    r"""Control characters as their escapes, so that they cannot act on a terminal or a page.

    >>> print(visible("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def math_as_text(formula: str) -> str:
    """
    >>> math_as_text('F_0 = "mean of" y')
    'F₀ = mean of y'
    """
    return re.sub(r"_(\d+)", lambda found: found[1].translate(_SUBSCRIPTS), formula).replace(
        '"', ""
    )


def as_plain(text: Text) -> str:
    return "".join(math_as_text(s) if isinstance(s, Math) else visible(s) for s in spans(text))


def terms(formula: str) -> list[str]:
    """A formula cut before each =, + or − that is outside all brackets.

    >>> terms("G = 4 + (−16 + 1) = −11")
    ['G', '= 4', '+ (−16 + 1)', '= −11']
    """
    found, depth, start = [], 0, 0
    for i, character in enumerate(formula):
        depth += (character == "(") - (character == ")")
        if not depth and formula[i : i + 3] in (" = ", " ≈ ", " + ", " − "):
            found.append(formula[start:i])
            start = i + 1
    return [*found, formula[start:]]


def break_formula(formula: str, width: int) -> list[str]:
    """Lines of about `width`, broken before an equals sign if that is enough."""
    sides: list[list[str]] = []
    for term in terms(formula):
        if len(sides) > 0 and (term[0] not in "=≈" or len(sides[0]) == 1 == len(sides)):
            sides[-1].append(term)
        else:
            sides.append([term])
    lines = [""]
    for side in sides:
        for piece in [" ".join(side)] if len(" ".join(side)) <= width else side:
            if lines[-1] and len(lines[-1]) + 1 + len(piece) > width:
                lines.append(piece)
            else:
                lines[-1] = f"{lines[-1]} {piece}".lstrip()
    return lines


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
    return visible(f"{branch.edge}: {branch.label}" if branch.edge else branch.label)
