"""A document as one HTML file that needs no network, and no JavaScript to be read."""

import html
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import assert_never

from latex2mathml.converter import convert

from gbexplain import document as doc
from gbexplain.render import drawings
from gbexplain.render.formula import to_latex
from gbexplain.render.text import as_plain, break_formula, visible


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def render(document: doc.Document, fragment: bool = False) -> Iterator[str]:
    """A fragment has no script and no contents, and its styles touch nothing around it."""
    title, blocks = _escape(document.title), list(document.blocks)
    sections = [block for block in blocks if isinstance(block, doc.Heading) and block.level == 1]
    style = f"<style>\n{_asset('report.css')}</style>\n"
    if fragment:
        yield f'{style}<div class="gbexplain">\n<h1>{title}</h1>\n'
    else:
        yield (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<meta name="color-scheme" content="light dark">\n<link rel="icon" href="data:,">\n'
            f"<title>{title}</title>\n{style}</head>\n<body>\n"
            f'<main class="gbexplain page">\n<h1>{title}</h1>\n'
        )
        links = [
            f'<li><a href="#s{i}">{_escape(h.text)}</a></li>' for i, h in enumerate(sections, 1)
        ]
        yield f'<nav aria-label="Contents"><ul>{"".join(links)}</ul></nav>\n' * (len(links) > 2)
    yield "<section>\n"
    number = 0
    for block in blocks:
        if isinstance(block, doc.Heading) and block.level == 1:
            number += 1
            marks = f' id="s{number}"' * (not fragment) + ' class="step"' * block.in_sequence
            yield f"</section>\n<section{marks}>\n"
        yield _block(block) + "\n"
    yield "</section>\n"
    yield (
        "</div>\n"
        if fragment
        else f"</main>\n<script>\n{_asset('report.js')}</script>\n</body>\n</html>\n"
    )


def _escape(text: str) -> str:
    # A notebook looks for mathematics between dollar signs, but not across elements.
    escaped = html.escape(visible(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


@lru_cache(maxsize=4096)
def _math(formula: str, large: bool = False) -> str:
    attributes = ' displaystyle="true"' if large else ""
    return convert(to_latex(formula)).replace(' display="inline"', attributes)


def _inline(text: doc.Text, in_prose: bool = False) -> str:
    def span(part: str) -> str:
        if isinstance(part, doc.Math):
            return _math(part, in_prose)
        if isinstance(part, doc.Code):  # a flag must not break after its dashes
            words = (f"<span>{_escape(word)}</span>" for word in part.split(" "))
            return f"<code>{' '.join(words)}</code>"
        return _escape(part).replace("█", '<span class="bar">█</span>')

    return "".join(map(span, doc.spans(text)))


def _scrolling(content: str) -> str:
    return f'<div class="scroll" tabindex="0">{content}</div>'


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading(text, level):
            return f"<h{level + 1}>{_escape(text)}</h{level + 1}>"
        case doc.Paragraph(text, tone):
            return f'<p class="{tone}">{_inline(text, in_prose=True)}</p>'
        case doc.Equations(lines):
            # Short pieces, so that a narrow screen can wrap between them.
            rows = [
                f"<dt>{_escape(label)}</dt>"
                f"<dd>{' '.join(_math(p, True) for p in break_formula(f, 28))}</dd>"
                for label, f in lines
            ]
            return f'<dl class="equations">{"".join(rows)}</dl>'
        case doc.Cases(name, cases):
            rows = [
                f"<span>{_math(value)}</span><span>{_escape(when)}</span>" for value, when in cases
            ]
            return f'<div class="cases">{_math(f"{name} =")}<div>{"".join(rows)}</div></div>'
        case doc.Table():
            return _scrolling(_table(block))
        case doc.Branch():
            return _scrolling(drawings.tree_svg(block))
        case doc.Chart(caption):
            pictures = "".join(drawings.chart_svgs(block))
            return (
                f"<figure><div>{pictures}</div><figcaption>{_escape(caption)}</figcaption></figure>"
            )
        case doc.Listing(code):
            return "<pre>" + "\n".join(map(_escape, code.splitlines())) + "</pre>"
        case _:
            assert_never(block)


def _table(table: doc.Table) -> str:
    def row(cells: Sequence[doc.Text], tag: str, marked: bool = False) -> str:
        inner = "".join(
            f'<{tag} class="{align}{" short" * (len(as_plain(cell)) < 30)}">{_inline(cell)}</{tag}>'
            for cell, align in zip(cells, table.align, strict=True)
        )
        return f'<tr class="marked">{inner}</tr>' if marked else f"<tr>{inner}</tr>"

    body = "\n".join(row(cells, "td", i in table.marked) for i, cells in enumerate(table.rows))
    kind = ' class="writing"' if table.for_writing else ""
    return f"<table{kind}><thead>{row(table.headers, 'th')}</thead>\n<tbody>{body}</tbody></table>"
