"""A document as LaTeX for pdflatex."""

import re
import unicodedata
from collections.abc import Iterator
from typing import assert_never

from gbexplain import document as doc
from gbexplain.render.columns import column_groups
from gbexplain.render.formula import SYMBOLS, Latex, break_formula
from gbexplain.render.safe_text import visible
from gbexplain.render.text import GLUE, as_plain, branch_details, branch_title, is_formula

PACKAGES = "amsmath,array,booktabs,longtable,xcolor"
_PREAMBLE = rf"""\documentclass[10pt]{{article}}
\usepackage[T1]{{fontenc}}
\usepackage{{lmodern}}
\usepackage[a4paper,margin=22mm]{{geometry}}
\usepackage{{{PACKAGES}}}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6em}}
\raggedright
\begin{{document}}
"""
_SHORT_TABLE = 12
_TABLE_WIDTH = 96  # characters of small type across the page
_SPECIAL = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},
    **{symbol: rf"\ensuremath{{{command}}}" for symbol, command in SYMBOLS.items()},
    **{digit: rf"\textsubscript{{{i}}}" for i, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", "█": r"\rule{0.5em}{1.2ex}"},
    GLUE: "~",
}
_IN_THE_FONT = re.compile("[ -~\u00a1-\u00ff–—‘’“”€ŁłŒœĐđı]")
_ACCENTS = "\u0300\u0301\u0302\u0303\u0306\u0307\u0308\u030a\u030b\u030c"


def render(document: doc.Document, fragment: bool = False) -> Iterator[str]:
    yield (
        f"% Needs \\usepackage[T1]{{fontenc}} and \\usepackage{{{PACKAGES}}}\n"
        if fragment
        else _PREAMBLE
    )
    yield f"\\section*{{{_escape(document.title)}}}\n"
    for block in document.blocks:
        if text := _block(block):
            yield f"\n{text}\n"
    yield "" if fragment else "\n\\end{document}\n"


def _character(c: str) -> str:
    if c in _SPECIAL or _IN_THE_FONT.match(c):
        return _SPECIAL.get(c, c)
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS and c < "\u0180":
        return c
    return f"{{[}}U+{ord(c):04X}{{]}}"  # pdflatex has no glyph for it


def _escape(text: str) -> str:
    # A very long word may break anywhere, unless it is a number.
    text = re.sub(r"(?![\d.−-]+(?!\S))\S{30,}", lambda word: "\0".join(word[0]), visible(text))
    escaped = "".join(r"\allowbreak{}" if c == "\0" else _character(c) for c in text)
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # no ligature of -- or ,,


_MATH = Latex(_escape)


def _inline(text: doc.Text) -> str:
    def span(part: doc.Span) -> str:
        if is_formula(part):
            return f"${_MATH.write(part)}$"
        escaped = _escape(as_plain(part))
        return rf"\texttt{{{escaped}}}" if isinstance(part, doc.Code) else escaped

    return "".join(map(span, doc.spans(text)))


def _block(block: doc.Block) -> str:
    match block:
        case doc.NewPage(title):
            return rf"\clearpage\section*{{{_escape(title)}}}"
        case doc.Heading(text, level):
            return rf"\{'sub' * level}section*{{{_escape(text)}}}"
        case doc.Paragraph(text, tone):
            style = {
                "plain": "",
                "aside": r"\small ",
                "verdict": r"\bfseries ",
                "warning": r"\itshape ",
            }
            return f"{{{style[tone]}{_inline(text)}\\par}}"
        case doc.Equations():
            return "\n".join(_equations(block))
        case doc.Cases(name, cases):
            rows = [
                rf"{_MATH.write(value)} & "
                rf"\parbox[t]{{0.6\linewidth}}{{\raggedright {_inline(when)}}}"
                for value, when in cases
            ]
            return (
                f"\\[ {_MATH.write(name)} = \\begin{{cases}}\n"
                + " \\\\\n".join(rows)
                + "\n\\end{cases} \\]"
            )
        case doc.Table():
            return "\n".join(_tables(block))
        case doc.Branch():
            return "{\\setlength{\\parskip}{1pt}\\medskip\n" + "\n".join(_tree(block, 0)) + "}"
        case doc.Listing(code):
            lines = [
                r"\mbox{}" + "~" * (len(line) - len(line.lstrip())) + _escape(line.lstrip())
                for line in code.splitlines()
            ]
            return "{\\small\\ttfamily " + " \\\\\n".join(lines) + "\\par}"
        case doc.Chart() | doc.Derivations() | doc.Quiz():
            return ""
        case _:
            assert_never(block)


def _equations(block: doc.Equations) -> Iterator[str]:
    """Set as paragraphs, which break across lines and pages by themselves."""
    longest = max(len(as_plain(label)) for label, _ in block.lines)
    indent = min(longest * 0.55 + 1, 13) if longest else 0
    for label, formula in block.lines:
        first, *rest = break_formula(formula, 60, _MATH)
        lines = " ".join(rf"$\displaystyle {x}$" for x in [first, *("{}" + x for x in rest)])
        head = (
            rf"\parbox[t]{{{indent:.1f}em}}{{\raggedright\strut {_inline(label)}}}"
            if longest
            else ""
        )
        yield rf"{{\lineskip=4pt\hangindent={indent + 3:.1f}em \hspace*{{1em}}{head}{lines}\par}}"


def _tree(branch: doc.Branch, depth: int) -> Iterator[str]:
    colour, indent = r"\color{gray}" if branch.muted else "", min(1 + 1.5 * depth, 25)
    hook = r"$\hookrightarrow$ " if depth else ""
    yield (
        rf"{{\leftskip={indent}em\hangindent=2em {colour}{hook}"
        rf"\textbf{{{_escape(branch_title(branch))}}}"
        rf"\quad {_escape(branch_details(branch))}\par}}"
    )
    for below in branch.children:
        yield from _tree(below, depth + 1)


def _tables(table: doc.Table) -> Iterator[str]:
    columns = list(zip(table.headers, *table.rows, strict=True))
    natural = [
        max(9 if table.for_writing else 0, *(len(as_plain(cell)) for cell in column))
        for column in columns
    ]
    widths = list(natural)
    text_columns = [i for i, align in enumerate(table.align) if align == "l"]
    while sum(widths) + 2 * len(widths) > _TABLE_WIDTH and any(
        widths[i] > 26 for i in text_columns
    ):
        widths[max(text_columns, key=lambda i: widths[i])] -= 1
    for i, column in enumerate(columns):  # a long header wraps over a column of numbers
        if table.align[i] == "r":
            widths[i] = max(min(widths[i], 24), *(len(as_plain(cell)) for cell in column[1:]), 1)

    def kind(i: int) -> str:
        if widths[i] == natural[i] and not table.for_writing:
            return table.align[i]
        ragged = r"\raggedleft" if table.align[i] == "r" else r"\raggedright"
        return rf">{{{ragged}\arraybackslash}}p{{{widths[i] * 0.53:.1f}em}}"

    stretch, rule = (r"\renewcommand{\arraystretch}{1.7}", "|") if table.for_writing else ("", "")
    begin, head, finish = r"\begin{longtable}[l]", r"\endhead", r"\end{longtable}"
    if table.for_writing and len(table.rows) <= _SHORT_TABLE:  # its rules would allow a page break
        begin, head, finish = r"\begin{tabular}", "", r"\end{tabular}\par\medskip"
    for group in column_groups(widths, table, _TABLE_WIDTH, gap=2):
        yield rf"{{\small\setlength{{\tabcolsep}}{{4pt}}{stretch}"
        yield f"{begin}{{{rule.join(map(kind, group))}}}"
        yield rf"\toprule {' & '.join(_inline(table.headers[i]) for i in group)} \\ \midrule {head}"
        for number, row in enumerate(table.rows):
            bold = r"\bfseries\boldmath " if number in table.marked else ""
            # A starred line end forbids a page break, which keeps a short table whole.
            end = r" \\*" if number < 2 or len(table.rows) <= _SHORT_TABLE else r" \\"
            end += rf" \cmidrule{{1-{len(group)}}}" if table.for_writing else ""
            yield " & ".join(bold + _inline(row[i]) for i in group) + end
        yield ("" if table.for_writing else r"\bottomrule") + finish + "}"
