"""A document as Markdown that renders on GitHub and in Jupyter."""

import re
from collections.abc import Iterator
from typing import assert_never

from gbexplain import document as doc
from gbexplain.render.formula import to_latex
from gbexplain.render.text import branch_title, break_formula, outline, visible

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
_SPECIAL = re.compile(r"[&<>\\|\[\]$`*_~#@]|(?<=\w):(?=//|\w+:)|(?<=www)\.")


def render(document: doc.Document) -> Iterator[str]:
    yield f"# {_escape(document.title)}\n"
    for block in document.blocks:
        if text := _block(block):
            yield f"\n{text}\n"


def _escape(text: str) -> str:
    """Jupyter reads \\[ as the start of mathematics, so brackets become entities instead."""
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), visible(text))


def _inline(text: doc.Text) -> str:
    def span(part: str) -> str:
        if isinstance(part, doc.Math):
            return f"${_math(part)}$"
        if isinstance(part, doc.Code):
            return (
                f"<code>{_escape(part)}</code>"
                if re.search(r"[`|$]", part)
                else f"`{visible(part)}`"
            )
        return _escape(part)

    return "".join(map(span, doc.spans(text)))


def _math(formula: str) -> str:
    return (
        to_latex(formula)
        .strip()
        .removesuffix("\\")
        .replace("<", r"\lt")
        .replace(">", r"\gt")
        .replace("|", r"\vert")
    )


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading(text, level):
            return f"{'#' * (level + 1)} {_escape(text)}"
        case doc.Paragraph(text, tone):
            # What would start a list is escaped.
            line = re.sub(r"^(\d*)([-+.)])(?= |-|$)", r"\1\\\2", _inline(text).strip())
            return f"> {line}" if tone in ("verdict", "warning") else line
        case doc.Equations(lines):
            return "\n".join(
                f"- {_escape(label) + ': ' if label else ''}"
                + " ".join(rf"$\displaystyle {_math(part)}$" for part in break_formula(formula, 70))
                for label, formula in lines
            )
        case doc.Cases(name, cases):
            # A condition with users' text in it cannot go inside mathematics.
            if not all(re.fullmatch(r"[A-Za-z0-9 .,=<-]*", condition) for _, condition in cases):
                return "\n".join(
                    f"- ${_math(f'{name} = {v}')}$ {_escape(when)}" for v, when in cases
                )
            arms = [
                rf"{_math(v)} & \text{{{when}}}".replace("<=", r"} \le \text{").replace(
                    "<", r"} \lt \text{"
                )
                for v, when in cases
            ]
            return (
                f"$$\n{_math(name)} = \\begin{{cases}} " + r" \cr ".join(arms) + " \\end{cases}\n$$"
            )
        case doc.Table():
            return "\n".join(_table(block))
        case doc.Branch():
            drawn = [
                f"{lead}{branch_title(b)}   {visible(b.detail)}".rstrip()
                for lead, _, b in outline(block)
            ]
            return _fenced("\n".join(drawn))
        case doc.Listing(code):
            return _fenced("\n".join(map(visible, code.splitlines())))
        case doc.Chart():
            return ""
        case _:
            assert_never(block)


def _table(table: doc.Table) -> Iterator[str]:
    yield f"| {' | '.join(map(_inline, table.headers))} |"
    yield f"| {' | '.join('---:' if align == 'r' else ':---' for align in table.align)} |"
    for number, row in enumerate(table.rows):
        cells = [_inline(cell).strip() for cell in row]
        yield f"| {' | '.join(f'**{c}**' if c and number in table.marked else c for c in cells)} |"
