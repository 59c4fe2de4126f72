"""A document as one HTML file that needs no network, and no JavaScript to be read."""

import html
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import assert_never

from gbexplain import document as doc
from gbexplain.expression import Expression, Numeral
from gbexplain.render.formula import MATHML, break_formula, key_attribute
from gbexplain.render.safe_text import visible
from gbexplain.render.text import as_plain
from gbexplain.render.tree_drawing import tree_svg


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
        if len(links) > 2 and not any(isinstance(block, doc.NewPage) for block in blocks):
            yield f'<nav aria-label="Contents"><ul>{"".join(links)}</ul></nav>\n'
    yield "<section>\n"
    number = 0
    for block in blocks:
        if isinstance(block, doc.Heading) and block.level == 1:
            number += 1
            anchor = "" if fragment else f' id="s{number}"'
            kind = ' class="step"' if block.in_sequence else ""
            kind = ' class="folded"' if block.is_folded else kind
            yield f"</section>\n<section{anchor}{kind}>\n"
        yield _block(block) + "\n"
    yield "</section>\n"
    if fragment:
        yield "</div>\n"
    else:
        is_quiz = any(isinstance(block, doc.Quiz) for block in blocks)
        names = ["answers.js", "practice.js"] if is_quiz else ["report.js", "derive.js"]
        scripts = "".join(map(_asset, names))
        yield f"</main>\n<script>\n{scripts}</script>\n</body>\n</html>\n"


def _escape(text: str) -> str:
    # A notebook looks for mathematics between dollar signs, but not across elements.
    escaped = html.escape(visible(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _math(mathml: str, large: bool = False) -> str:
    return f'<math displaystyle="true">{mathml}</math>' if large else f"<math>{mathml}</math>"


def _inline(text: doc.Text, in_prose: bool = False) -> str:
    def span(part: doc.Span) -> str:
        if isinstance(part, Numeral):
            number = _escape(part.text)
            return f"<span{key_attribute(part)}>{number}</span>" if part.source else number
        if isinstance(part, Expression):
            return _math(MATHML.write(part), in_prose)
        if isinstance(part, doc.Link):
            return f'<a href="#{part.anchor}">{_escape(part)}</a>'
        if isinstance(part, doc.Code):  # a flag must not break after its dashes
            words = (f"<span>{_escape(word)}</span>" for word in part.split(" "))
            return f"<code>{' '.join(words)}</code>"
        return _escape(part).replace("█", '<span class="bar">█</span>')

    return "".join(map(span, doc.spans(text)))


def _scrolling(content: str) -> str:
    return f'<div class="scroll" tabindex="0">{content}</div>'


def _block(block: doc.Block) -> str:
    match block:
        case doc.NewPage(title):
            return f'<h1 class="new-page">{_escape(title)}</h1>'
        case doc.Heading(text, level, _, anchor):
            name = f' id="{anchor}"' if anchor else ""
            return f"<h{level + 1}{name}>{_escape(text)}</h{level + 1}>"
        case doc.Paragraph(text, tone):
            return f'<p class="{tone}">{_inline(text, in_prose=True)}</p>'
        case doc.Equations(lines):
            # Short pieces, so that a narrow screen can wrap between them.
            rows = [
                f"<dt>{_inline(label)}</dt>"
                f"<dd>{' '.join(_math(p, True) for p in break_formula(f, 28, MATHML))}</dd>"
                for label, f in lines
            ]
            return f'<dl class="equations">{"".join(rows)}</dl>'
        case doc.Cases(name, cases):
            rows = [
                f"<span>{_math(MATHML.write(value))}</span><span>{_inline(when)}</span>"
                for value, when in cases
            ]
            head = _math(MATHML.write(name) + MATHML.sign("="))
            return f'<div class="cases">{head}<div>{"".join(rows)}</div></div>'
        case doc.Table():
            return _scrolling(_table(block))
        case doc.Branch():
            return _scrolling(tree_svg(block))
        case doc.Chart(caption):
            from gbexplain.render.charts import chart_svgs  # matplotlib is slow to load

            pictures = "".join(chart_svgs(block))
            return (
                f"<figure><div>{pictures}</div><figcaption>{_escape(caption)}</figcaption></figure>"
            )
        case doc.Listing(code):
            return "<pre>" + "\n".join(map(_escape, code.splitlines())) + "</pre>"
        case doc.Derivations(lines, command):
            opened = [
                f'<template data-for="{html.escape(visible(key))}">'
                f"{''.join(map(_block, blocks))}</template>"
                for key, blocks in lines.items()
            ]
            typed = html.escape(visible(command))
            opening = f'<script type="text/html" id="derivations" data-command="{typed}">'
            return "\n".join([opening, *opened, "</script>"])
        case doc.Quiz():
            return _quiz(block)
        case _:
            assert_never(block)


def _quiz(quiz: doc.Quiz) -> str:
    def part(kind: str, blocks: Sequence[doc.Block]) -> str:
        return f'<div class="{kind}" hidden>{"".join(map(_block, blocks))}</div>'

    questions = [
        f'<div class="question" hidden>{"".join(map(_block, question.prompt))}'
        f"{''.join(part('clue', hint) for hint in question.hints)}"
        f"{part('solution', question.solution)}</div>"
        for question in quiz.questions
    ]
    verdicts = {**quiz.shared, "questions": [question.verdicts for question in quiz.questions]}
    data = json.dumps(verdicts, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<noscript><p class="warning">This exercise needs JavaScript.</p></noscript>\n'
        f'<div id="quiz">{"".join(questions)}</div>\n'
        f'<script type="application/json" id="verdicts">{data}</script>'
    )


def _table(table: doc.Table) -> str:
    def row(cells: Sequence[doc.Text], tag: str, marked: bool = False) -> str:
        inner = ""
        for cell, align in zip(cells, table.align, strict=True):
            kind = f"{align} short" if len(as_plain(cell)) < 30 else align
            inner += f'<{tag} class="{kind}">{_inline(cell)}</{tag}>'
        stress = "marked alarm" if table.is_alarm else "marked"
        return f'<tr class="{stress}">{inner}</tr>' if marked else f"<tr>{inner}</tr>"

    body = "\n".join(row(cells, "td", i in table.marked) for i, cells in enumerate(table.rows))
    kind = ' class="writing"' if table.for_writing else ""
    return f"<table{kind}><thead>{row(table.headers, 'th')}</thead>\n<tbody>{body}</tbody></table>"
