"""A tree as inline SVG."""

import html
import textwrap

from gbexplain.document import Branch, Text, spans
from gbexplain.expression import Numeral
from gbexplain.render.formula import key_attribute
from gbexplain.render.safe_text import visible
from gbexplain.render.text import as_plain

_CHARACTER, _LINE, _GAP, _RISE = 7.2, 16, 12, 34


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


def tree_svg(root: Branch) -> str:
    """Boxes in rows. Each subtree has a strip of its own, with its root centred over it."""
    shapes: list[str] = []

    def lines(branch: Branch) -> tuple[list[Text], list[Text]]:
        return _wrapped(branch.label), [line for part in branch.details for line in _wrapped(part)]

    def size(branch: Branch) -> tuple[float, float]:
        label, detail = lines(branch)
        longest = max(len(as_plain(line)) for line in label + detail)
        return longest * _CHARACTER + 16, len(label + detail) * _LINE + 10

    def strip(branch: Branch) -> float:
        return max(size(branch)[0] + _GAP, sum(map(strip, branch.children)))

    def draw(branch: Branch, left: float, top: float) -> float:
        (width, height), middle = size(branch), left + strip(branch) / 2
        shape = "fork" if branch.children else "leaf"
        kind = "muted" if branch.muted else shape
        shapes.append(
            f'<g class="{kind}"><rect x="{middle - width / 2:.0f}" y="{top:.0f}" '
            f'width="{width:.0f}" height="{height:.0f}" rx="6"/>'
        )
        label, detail = lines(branch)
        for i, line in enumerate(label + detail):
            bold = ' font-weight="600"' if i < len(label) else ""
            shapes.append(
                f'<text x="{middle:.0f}" '
                f'y="{top + 17 + i * _LINE:.0f}"{bold}>{_svg_text(line)}</text>'
            )
        shapes.append("</g>")
        bottom = lowest = top + height
        left = middle - sum(map(strip, branch.children)) / 2
        for below in branch.children:
            x = left + strip(below) / 2
            shapes.append(
                f'<g class="{"muted" if below.muted else "edge"}">'
                f'<path d="M{middle:.0f} {bottom:.0f}v12H{x:.0f}v{_RISE - 12}"/>'
                f'<text x="{x + (16 if x > middle else -16):.0f}" y="{bottom + 28:.0f}">'
                f"{html.escape(visible(below.edge))}</text></g>"
            )
            lowest = max(lowest, draw(below, left, bottom + _RISE))
            left += strip(below)
        return lowest

    width, height = strip(root), draw(root, 0, 2) + 2
    # It may shrink to fit, but not so far that it cannot be read; then it scrolls.
    return (
        f'<svg class="tree" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'style="max-width:{width:.0f}px;min-width:{0.7 * width:.0f}px">{"".join(shapes)}</svg>'
    )
