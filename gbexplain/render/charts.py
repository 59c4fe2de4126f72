"""Charts as inline SVG. The style sheet colours them, so they follow dark mode and notebooks.

Lengths are in the picture's own units, which are pixels at its usual size, with y going down.
"""

import html
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

from gbexplain.document import Chart, Panel, Region, Series
from gbexplain.render.chart_axis import Axis
from gbexplain.render.safe_text import visible

_WIDTH = 420
_PLOT_HEIGHT = 200
_LINE = 17  # the height of a line of text
_CHARACTER = 8  # its width, in a wide font
_SAMPLE = 34  # the room for a series' sample in the legend
_FEW_POINTS = 30
_COLOURS = ["first", "second", "third", "ink"]
_DASHES = ["none", "7 4", "2 3", "8 3 2 3"]
_CORNERS = [0, 3, 4, 5, 6]  # of each class's marker, where 0 is a circle

Point = tuple[float, float]


@dataclass(frozen=True)
class _Plot:
    """The part of the picture that holds the data."""

    across: Axis
    up: Axis
    left: float
    right: float
    top: float
    bottom: float

    def x(self, value: float) -> float:
        return self.left + self.across.share(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.up.share(value) * (self.bottom - self.top)

    def points(self, xs: Iterable[float], ys: Iterable[float]) -> list[Point]:
        pairs = zip(xs, ys, strict=True)
        return [(self.x(x), self.y(y)) for x, y in pairs if math.isfinite(x) and math.isfinite(y)]


def chart_svgs(chart: Chart) -> Iterator[str]:
    for panel in chart.panels:
        sharing = chart.panels if chart.same_scale else [panel]
        heights = [y for each in sharing for series in each.series for y in _reach(series)[1]]
        yield _panel_svg(panel, heights)


def _reach(series: Series) -> tuple[Sequence[float], Sequence[float]]:
    """The values that each axis has to cover."""
    match series.style:
        case "rule":
            return series.x, []
        case "level":
            return [], series.y
        case "bars":
            return [x + side for x in series.x for side in (-0.5, 0.5)], [0, *series.y]
        case "waterfall":
            return [*series.x, *series.start], series.y
    return series.x, [*series.y, *series.start]


def _axes(panel: Panel, heights: list[float]) -> tuple[Axis, Axis]:
    styles = {series.style for series in panel.series}
    margin = 0.1 if "sized" in styles else 0.05  # a heavy row is a large point
    across = Axis.over((x for series in panel.series for x in _reach(series)[0]), margin)
    if "bars" in styles:
        across = Axis(across.low, across.high, is_whole=True)
    if panel.column_labels:
        across = Axis.over([-0.5, len(panel.column_labels) - 0.5], 0)
    if not panel.row_labels:
        return across, Axis.over(heights, margin)
    up = Axis.over([-0.5, len(panel.row_labels) - 0.5], 0)
    # A waterfall is read from the top down.
    return across, Axis(up.high, up.low, is_whole=True) if "waterfall" in styles else up


def _panel_svg(panel: Panel, heights: list[float]) -> str:
    """The plot gives way to its labels, and the picture grows to hold its legend and titles."""
    across, up = _axes(panel, heights)
    shapes, top = _legend(panel)
    bottom = top + max(_PLOT_HEIGHT, (_LINE + 3) * len(panel.row_labels))
    y_ticks = [(_shortened(name), up.share(i)) for i, name in enumerate(panel.row_labels)]
    y_ticks = y_ticks or list(up.ticks(bottom - top, gap=32).items())
    y_title = _wrapped(panel.y_label, 26) if panel.y_label else []
    left = _LINE * len(y_title) + _width(label for label, _ in y_ticks) + 16
    x_ticks = _x_ticks(panel, across, length=_WIDTH - left - 30)
    overhang = 0 if panel.column_labels else _width(label for label, _ in x_ticks) / 2
    right = _WIDTH - max(12, overhang)
    x_title = _wrapped(panel.x_label, int(right - left) // _CHARACTER)

    for label, share in y_ticks:
        y = bottom - share * (bottom - top)
        shapes.append(_path([(left, y), (right, y)], 'class="grid"'))
        shapes.append(_text(label, left - 7, y + 4.5, "end"))
    for label, share in x_ticks:
        x = left + share * (right - left)
        shapes.append(_path([(x, bottom), (x, bottom + 4)], 'class="axis"'))
        shapes.append(_text(label, x, bottom + _LINE + 1))
    shapes.append(_path([(left, top), (left, bottom), (right, bottom)], 'class="axis"'))
    for i, line in enumerate(x_title):
        shapes.append(_text(line, (left + right) / 2, bottom + _LINE * (i + 2) + 3))
    upright = (_text(line, -(top + bottom) / 2, _LINE * (i + 1)) for i, line in enumerate(y_title))
    shapes.append(f'<g transform="rotate(-90)">{"".join(upright)}</g>')
    plot = _Plot(across, up, left=left, right=right, top=top, bottom=bottom)
    if panel.regions:
        shapes.append(_regions(panel.regions, plot))
    for i, series in enumerate(panel.series):
        shapes.append(_styled(panel, i, _marks(series, plot, panel, _turn(panel, i))))

    title = f"{panel.y_label or 'Each feature'} against {panel.x_label}"
    if labels := [series.label for series in panel.series if series.label]:
        title += f": {', '.join(labels)}"
    height = bottom + _LINE * (len(x_title) + 2)
    return (
        f'<svg class="chart" role="img" viewBox="0 0 {_WIDTH} {height:.0f}">'
        f"<title>{html.escape(visible(title))}</title>{''.join(shapes)}</svg>"
    )


def _x_ticks(panel: Panel, across: Axis, length: float) -> list[tuple[str, float]]:
    if not panel.column_labels:
        return list(across.ticks(length, gap=30, character=_CHARACTER).items())
    room = max(2, int(length / len(panel.column_labels)) // _CHARACTER)
    return [(_shortened(x, room), across.share(i)) for i, x in enumerate(panel.column_labels)]


def _regions(regions: Sequence[Region], plot: _Plot) -> str:
    shades = []
    names: dict[str, tuple[float, str]] = {}  # each is written once, in its largest region
    for region in regions:
        left = round(max(plot.left, plot.x(region.left)))
        right = round(min(plot.right, plot.x(region.right)))
        top = round(max(plot.top, plot.y(region.top)))
        bottom = round(min(plot.bottom, plot.y(region.bottom)))
        if left >= right or top >= bottom:
            continue
        shades.append(
            f'<rect class="{_COLOURS[region.colour]}" opacity="{0.06 + 0.4 * region.strength:.2f}" '
            f'x="{left}" y="{top}" width="{right - left}" height="{bottom - top}"/>'
        )
        label = visible(region.label)
        if _width([label]) + 4 <= right - left and bottom - top >= 2 * _LINE:
            area = (right - left) * (bottom - top)
            written = _text(label, (left + right) / 2, top + _LINE - 2)
            names[label] = max(names.get(label, (0, "")), (area, written))
    texts = "".join(written for _, written in names.values())
    return f'<g class="regions">{"".join(shades)}</g><g class="region-names">{texts}</g>'


def _legend(panel: Panel) -> tuple[list[str], float]:
    """Set like words in a paragraph, above the plot. Also gives where it ends."""
    shapes = []
    x = y = 0.0
    bottom = 0.0
    for i, series in enumerate(panel.series):
        if not series.label:
            continue
        lines = _wrapped(series.label, (_WIDTH - _SAMPLE) // _CHARACTER - 2)
        width = _SAMPLE + _width(lines) + 10
        if not x or x + width > _WIDTH:
            x = 8
            y = bottom
        sample = _sample(series, (x + 13, y + 12), _turn(panel, i))
        shapes.append(_styled(panel, i, [sample]))
        for n, line in enumerate(lines, start=1):
            shapes.append(_text(line, x + _SAMPLE - 2, y + _LINE * n, "start"))
        x += width
        bottom = max(bottom, y + _LINE * len(lines))
    return shapes, bottom + 14


def _turn(panel: Panel, index: int) -> int:
    """How many series before this one have its style."""
    return sum(earlier.style == panel.series[index].style for earlier in panel.series[:index])


def _styled(panel: Panel, index: int, shapes: Iterable[str]) -> str:
    """Series of one style take turns at the colours, and differ in their dashes or shape too."""
    style = panel.series[index].style
    turn = _turn(panel, index)
    colour = f" {_COLOURS[turn % len(_COLOURS)]}" if style in ("cycle", "sized") else ""
    dashes = f' stroke-dasharray="{_DASHES[turn % len(_DASHES)]}"' if style == "cycle" else ""
    return f'<g class="series {style}{colour}"{dashes}>{"".join(shapes)}</g>'


def _sample(series: Series, middle: Point, turn: int) -> str:
    x, y = middle
    if series.style in ("points", "rings", "star", "sized"):
        return _marker(series.style, middle, turn)
    return _path([(x - 13, y), (x + 13, y)])


def _marks(series: Series, plot: _Plot, panel: Panel, turn: int) -> Iterator[str]:
    match series.style:
        case "rule":
            x = plot.x(series.x[0])
            yield _path([(x, plot.top), (x, plot.bottom)])
        case "level":
            y = plot.y(series.y[0])
            yield _path([(plot.left, y), (plot.right, y)])
        case "stems":
            for x, start, end in zip(series.x, series.start, series.y, strict=True):
                yield _path(plot.points([x, x], [start, end]))
        case "bars":
            for x, y in zip(series.x, series.y, strict=True):
                yield _polygon(plot.points([x - 0.4, x - 0.4, x + 0.4, x + 0.4], [0, y, y, 0]))
        case "waterfall":
            for start, end, row in zip(series.start, series.x, series.y, strict=True):
                if math.isfinite(start) and math.isfinite(end):
                    thickness = min(26, 0.7 * abs(plot.y(1) - plot.y(0)))
                    yield _arrow(plot.x(start), plot.x(end), plot.y(row), thickness)
        case "sized":
            n_points = sum(len(each.sizes) for each in panel.series)
            even = 180 if n_points <= _FEW_POINTS else 45  # the area for a share of 1/n
            for x, y, share in zip(series.x, series.y, series.sizes, strict=True):
                for point in plot.points([x], [y]):
                    yield _marker("sized", point, turn, area=even * n_points * share)
        case "points" | "rings" | "star":
            yield from (_marker(series.style, point) for point in plot.points(series.x, series.y))
        case "steps":
            points = plot.points(series.x, series.y)
            corners = [at for (x, y), (end, _) in pairwise(points) for at in ((x, y), (end, y))]
            yield _path(corners + points[-1:])
        case _:
            points = plot.points(series.x, series.y)
            yield _path(points)
            if len(points) <= (1 if series.style == "cycle" else _FEW_POINTS):
                yield from (_marker("points", point) for point in points)


def _marker(style: str, middle: Point, turn: int = 0, area: float = 50) -> str:
    """A circle, a star, or a regular polygon. Those of a sized series have this area."""
    x, y = middle
    corners = _CORNERS[turn % len(_CORNERS)] if style == "sized" else 0
    if style == "star":
        radii = [10.0, 4.2] * 5
    elif corners:
        radii = [math.sqrt(2 * area / (corners * math.sin(math.tau / corners)))] * corners
    else:
        radius = {"points": 3, "rings": 3.6}.get(style, math.sqrt(area / math.pi))
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.2f}"/>'
    spokes = ((radius, math.tau * i / len(radii)) for i, radius in enumerate(radii))
    return _polygon((x + r * math.sin(angle), y - r * math.cos(angle)) for r, angle in spokes)


def _arrow(start: float, end: float, y: float, thickness: float) -> str:
    """A bar that points the way it goes, so that its sign is not in its colour alone."""
    neck = end - math.copysign(min(6, abs(end - start)), end - start)
    top = y - thickness / 2
    bottom = y + thickness / 2
    outline = [(start, top), (neck, top), (end, y), (neck, bottom), (start, bottom)]
    return _polygon(outline, 'class="second"' if end < start else "")


def _coordinates(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _path(points: Iterable[Point], attributes: str = "") -> str:
    return f'<polyline points="{_coordinates(points)}" {attributes}/>'


def _polygon(points: Iterable[Point], attributes: str = "") -> str:
    return f'<polygon points="{_coordinates(points)}" {attributes}/>'


def _text(text: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(text)}</text>'


def _width(lines: Iterable[str]) -> float:
    return _CHARACTER * max(map(cell_len, lines))


def _wrapped(label: str, width: int) -> list[str]:
    """In at most four lines. A wide character counts as two."""
    text = visible(label)
    letters = max(2, width * len(text) // max(cell_len(text), 1))
    return textwrap.wrap(text, letters, max_lines=4, placeholder="…") or [""]


def _shortened(name: str, room: int = 24) -> str:
    text = visible(name)
    return text if cell_len(text) <= room else f"{set_cell_size(text, room - 1)}…"
