"""A document as Markdown that renders on GitHub and in Jupyter."""

import re
from collections.abc import Iterable, Iterator
from typing import assert_never

from gbexplain import document as doc
from gbexplain.expression import Expression, Words, leaves
from gbexplain.render.formula import Latex, break_formula
from gbexplain.render.safe_text import visible
from gbexplain.render.text import as_plain, branch_details, branch_title, is_formula, outline

_ENTITIES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "\\": "&#92;",
    "|": "&#124;",
    "[": "&#91;",
    "]": "&#93;",
    "$": r"<span>\$</span>",
}
# Markup, and what would start a link or an emoji.
_SPECIAL = re.compile(r"[&<>\\|\[\]$`*_~#@]|:(?=//|[\w+-]+:)|(?<=www)\.")
# Inside mathematics no escape works in both GitHub and Jupyter, so only these words may go there.
_NEEDS_NO_ESCAPE = re.compile(r"(?:[^\W_]|[ ,.()=+−…-])*")
_MATH = Latex(escape=str)
_PAGE_BREAK = '<div style="break-before: page"></div>'


def render(document: doc.Document) -> Iterator[str]:
    yield f"# {_escape(document.title)}\n"
    for block in document.blocks:
        if text := _block(block):
            yield f"\n{text}\n"


def bound(documents: Iterable[str]) -> str:
    """What `doc.bound_together` would give, from documents that are rendered already."""
    return f"\n{_PAGE_BREAK}\n\n".join(documents)


def _escape(text: str) -> str:
    """Jupyter reads \\[ as the start of mathematics, so brackets become entities instead."""
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), visible(text))


def _can_be_math(formula: Expression) -> bool:
    """One that cannot is set as plain text."""
    words = (leaf.text for leaf in leaves(formula) if isinstance(leaf, Words))
    return all(map(_NEEDS_NO_ESCAPE.fullmatch, words))


def _opening(line: str) -> str:
    """What would start a list is escaped."""
    return re.sub(r"^(\d*)([-+.)])(?= |-|$)", r"\1\\\2", line.strip())


def _inline(text: doc.Text) -> str:
    def span(part: doc.Span) -> str:
        if is_formula(part) and _can_be_math(part):
            return f"${_math(_MATH.write(part))}$"
        if isinstance(part, doc.Code):
            has_markup = re.search(r"[`|$]", part)
            return f"<code>{_escape(part)}</code>" if has_markup else f"`{visible(part)}`"
        return _escape(as_plain(part))

    return "".join(map(span, doc.spans(text)))


def _math(latex: str) -> str:
    """CommonMark takes an underscore after a brace for emphasis, unless it has space around it."""
    safe = latex.strip("~ ").replace("<", r"\lt").replace("|", r"\vert").replace("~", r"\space ")
    return re.sub(r"(?<![A-Za-z0-9])_", " _ ", safe)


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _block(block: doc.Block) -> str:
    match block:
        case doc.NewPage(title):
            return f"{_PAGE_BREAK}\n\n# {_escape(title)}"
        case doc.Heading(text, level):
            return f"{'#' * (level + 1)} {_escape(text)}"
        case doc.Paragraph(text, tone):
            line = _opening(_inline(text))
            return f"> {line}" if tone in ("verdict", "warning") else line
        case doc.Equations(lines):
            return "\n".join(_equation(label, formula) for label, formula in lines)
        case doc.Cases():
            return _cases(block)
        case doc.Table():
            return "\n".join(_table(block))
        case doc.Branch():
            drawn = [
                f"{lead}{branch_title(b)}   {branch_details(b)}".rstrip()
                for lead, _, b in outline(block)
            ]
            return _fenced("\n".join(drawn))
        case doc.Listing(code):
            return _fenced("\n".join(map(visible, code.splitlines())))
        case doc.Chart() | doc.Derivations() | doc.Quiz():
            return ""
        case _:
            assert_never(block)


def _equation(label: doc.Text, formula: Expression) -> str:
    parts = [_inline(formula)]
    if _can_be_math(formula):
        parts = [rf"$\displaystyle {_math(part)}$" for part in break_formula(formula, 70, _MATH)]
    return "- " + _opening(" ".join([f"{_inline(label)}:", *parts] if label else parts))


def _cases(block: doc.Cases) -> str:
    name = _math(_MATH.write(block.name))
    cases = [(_math(_MATH.write(value)), as_plain(when)) for value, when in block.cases]
    # A condition with users' text in it cannot go inside mathematics.
    if not all(re.fullmatch(r"[A-Za-z0-9 .,=<-]*", when) for _, when in cases):
        return "\n".join(f"- ${name} = {value}$ {_escape(when)}" for value, when in cases)
    arms = r" \cr ".join(rf"{value} & \text{{{when}}}" for value, when in cases)
    arms = arms.replace("<=", r"} \le \text{").replace("<", r"} \lt \text{")
    return f"$$\n{name} = \\begin{{cases}} {arms} \\end{{cases}}\n$$"


def _table(table: doc.Table) -> Iterator[str]:
    yield f"| {' | '.join(map(_inline, table.headers))} |"
    yield f"| {' | '.join('---:' if align == 'r' else ':---' for align in table.align)} |"
    for number, row in enumerate(table.rows):
        cells = [_inline(cell).strip() for cell in row]
        yield f"| {' | '.join(f'**{c}**' if c and number in table.marked else c for c in cells)} |"
