"""Documents with blanks, as cloze questions in Moodle's XML format."""

import html
import re
from collections.abc import Iterable, Iterator

from gbexplain import document as doc
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import Terminal
from gbexplain.render.text import as_plain


def render(
    category: str, questions: Iterable[tuple[str, doc.Document, doc.Document]]
) -> Iterator[str]:
    """Each question has a name, a sheet and a solution."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n'
    path = html.escape(visible(category).replace("/", "//"))
    yield (
        f'<question type="category"><category><text>$course$/{path}</text></category></question>\n'
    )
    for name, sheet, solution in questions:
        yield '<question type="cloze">\n'
        yield f"<name><text>{html.escape(visible(name))}</text></name>\n"
        for tag, document in (("questiontext", sheet), ("generalfeedback", solution)):
            text = html.escape(_page(document), quote=False)
            yield f'<{tag} format="html"><text>{text}</text></{tag}>\n'
        yield "</question>\n"
    yield "</quiz>\n"


def _escape(text: str) -> str:
    """As HTML. Braces would start or end a blank, # and ~ divide one, and $ and \\ start maths."""
    escaped = html.escape(text, quote=False)
    return re.sub(r"[{}#~$\\]", lambda found: f"&#{ord(found[0])};", escaped)


def _blank(blank: doc.Blank) -> str:
    def inside(text: str) -> str:
        """The importer decodes entities once, and what that leaves is then shown as HTML."""
        return _escape(visible(text)).replace("&", "&amp;")

    answers = [
        f"%{credit * 100:g}%{inside(text) if blank.is_choice else f'{text}:{1.01 * tolerance:.3g}'}"
        + (f"#{inside(remark)}" if remark else "")
        for text, tolerance, credit, remark in blank.answers
    ]
    # Moodle's weights are whole numbers, so points are counted in tenths.
    weight = max(1, round(10 * blank.points))
    return f"{{{weight}:{'MULTICHOICE' if blank.is_choice else 'NUMERICAL'}:{'~'.join(answers)}}}"


def _inline(text: doc.Text) -> str:
    return "".join(
        _blank(part) if isinstance(part, doc.Blank) else _escape(as_plain(part))
        for part in doc.spans(text)
    )


def _page(document: doc.Document) -> str:
    """Plain HTML: Moodle strips styles and may strip MathML."""
    parts = [f"<h3>{_inline(document.title)}</h3>"]
    for block in document.blocks:
        match block:
            case doc.Heading(text, level):
                parts.append(f"<h{level + 3}>{_inline(text)}</h{level + 3}>")
            case doc.Paragraph(text):
                parts.append(f"<p>{_inline(text)}</p>")
            case doc.Equations(lines):
                written = [_inline((label, ": ", f) if label else f) for label, f in lines]
                parts.append(f"<p>{'<br>'.join(written)}</p>")
            case doc.Table(headers, rows):
                cells = [
                    [f"<th>{_inline(c)}</th>" for c in headers],
                    *([f"<td>{_inline(c)}</td>" for c in row] for row in rows),
                ]
                parts.append(
                    '<table border="1" cellpadding="4">'
                    + "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
                    + "</table>"
                )
            case _:
                parts.append(f"<pre>{_escape(Terminal().block(block))}</pre>")
    return "\n".join(parts)
