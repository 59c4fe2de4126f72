"""A tree in HTML: drawn where its text would be large enough to read, and otherwise indented."""

import html
import textwrap

from rich.cells import cell_len

from gbexplain.document import Branch, Text, spans
from gbexplain.expression import Numeral
from gbexplain.render.formula import key_attribute
from gbexplain.render.html_text import inline, layouts
from gbexplain.render.text import as_plain

_CHARACTER, _LINE, _GAP, _RISE = 7.2, 16, 12, 34
_STUB = 14  # the lines that trail from a node whose children are not drawn
# The widest drawings whose text, shrunk to fit, is 10 px on a screen, 7 pt on A4, 10 px on a phone.
_WIDEST = 1080, 930, 430


def tree_html(root: Branch) -> str:
    drawing, width = _drawing(root)
    outline = f'<ul class="outline">{_item(root)}</ul>'
    return layouts(*(drawing if width <= widest else outline for widest in _WIDEST))


def _kind(branch: Branch) -> str:
    if branch.muted:
        return "muted"
    if branch.is_cut_off:
        return "fork cut-off"
    return "leaf" if all(below.muted for below in branch.children) else "fork"


def _item(branch: Branch) -> str:
    edge = f"<i>{inline(branch.edge)}:</i> " if branch.edge else ""
    details = ", ".join(f"<span>{inline(detail)}</span>" for detail in branch.details)
    below = f"<ul>{''.join(map(_item, branch.children))}</ul>" if branch.children else ""
    return (
        f'<li><p class="node {_kind(branch)}">{edge}<b>{inline(branch.label)}</b> '
        f"<small>{details}</small></p>{below}</li>"
    )


def _wrapped(text: Text) -> list[Text]:
    plain = as_plain(text)
    lines = textwrap.wrap(plain, 26, break_long_words=False, break_on_hyphens=False)
    return [text] if len(lines) == 1 else list(lines)


def _svg_text(text: Text) -> str:
    return "".join(
        f"<tspan{key_attribute(span)}>{span.text}</tspan>"
        if isinstance(span, Numeral)
        else html.escape(as_plain(span))
        for span in spans(text)
    )


def _drawing(root: Branch) -> tuple[str, float]:
    """An SVG, and its width. Each subtree has a strip of its own, with its root centred over it."""
    shapes: list[str] = []

    def lines(branch: Branch) -> tuple[list[Text], list[Text]]:
        return _wrapped(branch.label), [line for part in branch.details for line in _wrapped(part)]

    def size(branch: Branch) -> tuple[float, float]:
        label, detail = lines(branch)
        longest = max(cell_len(as_plain(line)) for line in label + detail)
        return longest * _CHARACTER + 16, len(label + detail) * _LINE + 10

    def aside(branch: Branch) -> float:
        """How far from its line the middle of an edge's label stands."""
        return (
            0 if branch is root else max(16, cell_len(as_plain(branch.edge)) * _CHARACTER / 2 + 5)
        )

    def strip(branch: Branch) -> float:
        return max(size(branch)[0] + _GAP, 4 * aside(branch), sum(map(strip, branch.children)))

    def draw(branch: Branch, left: float, top: float) -> float:
        (width, height), middle = size(branch), left + strip(branch) / 2
        shapes.append(
            f'<g class="{_kind(branch)}"><rect x="{middle - width / 2:.0f}" y="{top:.0f}" '
            f'width="{width:.0f}" height="{height:.0f}" rx="6"/>'
        )
        label, detail = lines(branch)
        for i, line in enumerate(label + detail):
            bold = ' font-weight="600"' if i < len(label) else ""
            shapes.append(
                f'<text x="{middle:.0f}" '
                f'y="{top + 17 + i * _LINE:.0f}"{bold}>{_svg_text(line)}</text>'
            )
        bottom = lowest = top + height
        if branch.is_cut_off:
            shapes.append(
                f'<path d="M{middle - _STUB:.0f} {bottom + _STUB:.0f}'
                f'l{_STUB} -{_STUB}l{_STUB} {_STUB}"/>'
            )
            lowest += _STUB
        shapes.append("</g>")
        left = middle - sum(map(strip, branch.children)) / 2
        for below in branch.children:
            x = left + strip(below) / 2
            beside = x + aside(below) * (1 if x > middle else -1)
            shapes.append(
                f'<g class="{"muted" if below.muted else "edge"}">'
                f'<path d="M{middle:.0f} {bottom:.0f}v12H{x:.0f}v{_RISE - 12}"/>'
                f'<text x="{beside:.0f}" y="{bottom + 28:.0f}">'
                f"{_svg_text(below.edge)}</text></g>"
            )
            lowest = max(lowest, draw(below, left, bottom + _RISE))
            left += strip(below)
        return lowest

    width = strip(root)
    top = 2
    if root.edge:
        shapes.append(
            f'<text class="name" x="{width / 2:.0f}" y="15">{_svg_text(root.edge)}</text>'
        )
        top = 24
    height = draw(root, 0, top) + 2
    return (
        f'<svg class="tree" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'style="--width:{width / 16:.1f}rem">{"".join(shapes)}</svg>'
    ), width
