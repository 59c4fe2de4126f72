"""Text and formulas as HTML, and the choice of a layout for each medium."""

import html
import json
import re

from gbexplain import document as doc
from gbexplain.expression import Expression, Numeral
from gbexplain.render.formula import MATHML, key_attribute
from gbexplain.render.safe_text import visible


def escape(text: str) -> str:
    # A notebook looks for mathematics between dollar signs, but not across elements.
    escaped = html.escape(visible(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def math(mathml: str, large: bool = False) -> str:
    return f'<math displaystyle="true">{mathml}</math>' if large else f"<math>{mathml}</math>"


def inline(text: doc.Text, in_prose: bool = False) -> str:
    def span(part: doc.Span) -> str:
        if isinstance(part, Numeral):
            number = escape(part.text)
            return f"<span{key_attribute(part)}>{number}</span>" if part.source else number
        if isinstance(part, Expression):
            return math(MATHML.write(part), in_prose)
        if isinstance(part, doc.Blank):
            return _blank(part)
        if isinstance(part, doc.Link):
            return f'<a href="#{part.anchor}">{escape(part)}</a>'
        if isinstance(part, doc.Button):
            facts = data_attributes({part.action: part.value})
            name = html.escape(visible(part.spoken))
            return f'<button type="button"{facts} aria-label="{name}">{escape(part)}</button>'
        if isinstance(part, doc.Code):  # a flag must not break after its dashes
            words = (f"<span>{escape(word)}</span>" for word in part.split(" "))
            return f"<code>{' '.join(words)}</code>"
        return re.sub("█+", r'<span class="bar">\g<0></span>', escape(part))

    return "".join(map(span, doc.spans(text)))


def _blank(blank: doc.Blank) -> str:
    """Room to write in, where `sheet.js` puts a field. It is told nothing of the answer."""
    kind = "number"
    if blank.is_choice:
        kind = "split" if blank.is_split else "yes-no"
    facts = {
        "blank": blank.key,
        "kind": "prose" if blank.is_prose else kind,
        "list": blank.in_list,
        "words": json.dumps(blank.words) if blank.words else "",
    }
    return f"<span{data_attributes(facts)}></span>"


def data_attributes(facts: dict[str, str]) -> str:
    """For a script, which must get each text exactly as it is."""
    return "".join(f' data-{name}="{html.escape(text)}"' for name, text in facts.items() if text)


def layouts(screen: str, paper: str, phone: str) -> str:
    """One block as it is set for each medium. The style sheet shows one, so no script is needed."""
    media: dict[str, list[str]] = {}
    for medium, content in (("screen", screen), ("paper", paper), ("phone", phone)):
        media.setdefault(content, []).append(f"on-{medium}")
    return "".join(
        f'<div class="layout {" ".join(names)}"{" hidden" if i else ""}>{content}</div>'
        for i, (content, names) in enumerate(media.items())
    )
