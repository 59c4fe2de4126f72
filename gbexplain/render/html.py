"""A document as one HTML file that needs no network, and no JavaScript to be read."""

import hashlib
import html
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import assert_never

from gbexplain import document as doc
from gbexplain.render.charts import chart_svgs
from gbexplain.render.formula import MATHML, break_formula
from gbexplain.render.html_tables import table_html
from gbexplain.render.html_text import data_attributes, escape, inline, math
from gbexplain.render.safe_text import visible
from gbexplain.render.tree_drawing import tree_html

_QUIZ_SCRIPTS = ["answers.js", "practice.js"]
_SHEET_SCRIPTS = ["answers.js", "sheet.js"]
_REPORT_SCRIPTS = ["stepper.js", "derive.js", "slides.js"]


def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def render(document: doc.Document, fragment: bool = False) -> Iterator[str]:
    """A fragment has no script and no contents, and its styles touch nothing around it."""
    title, blocks = escape(document.title), list(document.blocks)
    sections = [block for block in blocks if isinstance(block, doc.Heading) and block.level == 1]
    sheets = ["report.css"] if fragment else ["report.css", "controls.css"]
    if document.filled_in_by is not None and not fragment:
        sheets.append("sheet.css")
    style = f"<style>\n{''.join(map(asset, sheets))}</style>\n"
    if fragment:
        # A notebook would otherwise look for mathematics between the dollar signs of two names.
        yield f'{style}<div class="gbexplain tex2jax_ignore mathjax_ignore">\n<h1>{title}</h1>\n'
    else:
        yield (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<meta name="color-scheme" content="light dark">\n<link rel="icon" href="data:,">\n'
            f"<title>{title}</title>\n{style}</head>\n<body>\n"
            f'<main class="gbexplain page">\n<h1>{title}</h1>\n'
        )
        links = [
            f'<li><a href="#s{i}">{escape(h.text)}</a></li>' for i, h in enumerate(sections, 1)
        ]
        if len(links) > 2 and not any(isinstance(block, doc.NewPage) for block in blocks):
            yield f'<nav aria-label="Contents"><ul>{"".join(links)}</ul></nav>\n'
    yield "<section>\n"
    number = 0
    content = hashlib.sha256(title.encode(errors="replace"))
    for block in blocks:
        if isinstance(block, doc.Heading) and block.level == 1:
            number += 1
            anchor = "" if fragment else f' id="s{number}"'
            kind = ' class="step"' if block.in_sequence else ""
            kind = ' class="folded"' if block.is_folded else kind
            yield f"</section>\n<section{anchor}{kind}>\n"
        piece = _block(block) + "\n"
        content.update(piece.encode(errors="replace"))
        yield piece
    yield "</section>\n"
    if fragment:
        yield "</div>\n"
    else:
        is_quiz = any(isinstance(block, doc.Quiz) for block in blocks)
        names = _QUIZ_SCRIPTS if is_quiz else _REPORT_SCRIPTS
        if document.filled_in_by is not None:
            # A draft is kept under a digest of the page, so that no other sheet opens it.
            facts = {"student": document.filled_in_by, "sheet": content.hexdigest()[:16]}
            yield (
                '<noscript><p class="warning">Without JavaScript, copy your answers into '
                f'answers.yaml.</p></noscript>\n<div id="hand-in"{data_attributes(facts)}></div>\n'
            )
            names = _SHEET_SCRIPTS
        scripts = "".join(map(asset, ["elements.js", *names]))
        yield f"</main>\n<script>\n{scripts}</script>\n</body>\n</html>\n"


def blocks_html(blocks: Iterable[doc.Block]) -> str:
    return "".join(_block(block) for block in blocks)


def _block(block: doc.Block) -> str:
    match block:
        case doc.NewPage(title):
            return f'<h1 class="new-page">{escape(title)}</h1>'
        case doc.Heading(text, level, _, anchor):
            name = f' id="{anchor}"' if anchor else ""
            return f"<h{level + 1}{name}>{escape(text)}</h{level + 1}>"
        case doc.Paragraph(text, tone, ends_sequence):
            kind = f"{tone} ending" if ends_sequence else tone
            return f'<p class="{kind}">{inline(text, in_prose=True)}</p>'
        case doc.Equations(lines):
            # Short pieces, so that a narrow screen can wrap between them.
            rows = [
                f"<dt>{inline(label)}</dt>"
                f"<dd>{' '.join(math(p, True) for p in break_formula(f, 28, MATHML))}</dd>"
                for label, f in lines
            ]
            return f'<dl class="equations">{"".join(rows)}</dl>'
        case doc.Cases(name, cases):
            rows = [
                f"<span>{math(MATHML.write(value))}</span><span>{inline(when)}</span>"
                for value, when in cases
            ]
            head = math(MATHML.write(name) + MATHML.sign("="))
            return f'<div class="cases">{head}<div>{"".join(rows)}</div></div>'
        case doc.Table():
            return table_html(block)
        case doc.Branch():
            return tree_html(block)
        case doc.Chart(caption):
            pictures = "".join(chart_svgs(block))
            return (
                f"<figure><div>{pictures}</div><figcaption>{escape(caption)}</figcaption></figure>"
            )
        case doc.Listing(code):
            return "<pre>" + "\n".join(map(escape, code.splitlines())) + "</pre>"
        case doc.Derivations(lines, command):
            opened = [
                f'<template data-for="{html.escape(visible(key))}">{blocks_html(blocks)}</template>'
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
        return f'<div class="{kind}" hidden>{blocks_html(blocks)}</div>'

    questions = [
        f'<div class="question" hidden>{blocks_html(question.prompt)}'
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
