"""Charts as inline SVG. Their colours are CSS variables, so they follow dark mode."""

import html
import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from gbexplain.document import Chart, Panel
from gbexplain.render.safe_text import visible

_WIDTH, _HEIGHT, _LINE = 4.4, 2.7, 0.21  # inches
_LEGEND_WIDTH, _KEY_WIDTH = 54, 7  # characters: a whole row, and the sample beside a label
_LARGEST = 1e100
_INK, _FIRST, _SECOND = "#010101", "#020202", "#030303"
_VARIABLES = {_INK: "currentColor", _FIRST: "var(--accent)", _SECOND: "var(--contrast)"}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(
        ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], _INK
    ),
}
# Each style differs in shape as well as in colour.
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"color": _FIRST},
    "dashed": {"color": _SECOND, "linestyle": "--"},
    "steps": {"color": _FIRST, "drawstyle": "steps-post", "linewidth": 2},
    "points": {"color": _INK, "linestyle": "", "marker": "o", "markersize": 4},
    "rings": {
        "color": _FIRST,
        "linestyle": "",
        "marker": "o",
        "markersize": 5,
        "fillstyle": "none",
    },
    "star": {"color": _SECOND, "linestyle": "", "marker": "*", "markersize": 14},
}
_GUIDE: dict[str, Any] = {"color": _INK, "linestyle": "--", "linewidth": 1}
_COLOURS, _MARKERS = [_FIRST, _SECOND, _INK], "o^sDv"
_EVEN_SHARE_SIZE = 6  # points across, for a share of 1/n
_CYCLE: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes}
    for colour, dashes in zip(_COLOURS * 4, ["-", "--", ":", "-."] * 3, strict=True)
]


def chart_svgs(chart: Chart, numbers: Iterator[int]) -> list[str]:
    """Each panel takes the next of `numbers`, which keeps its ids apart from the others'."""
    heights = _heights(chart.panels) if chart.same_scale else []
    reach = [0, min(heights), max(heights)] if heights else []
    return [_panel_svg(panel, reach, next(numbers)) for panel in chart.panels]


def _heights(panels: Sequence[Panel]) -> list[float]:
    return [y for panel in panels for series in panel.series for y in series.y if math.isfinite(y)]


def _panel_svg(panel: Panel, reach: list[float], number: int) -> str:
    """`reach` has heights that the y axis must cover."""
    drawn = io.StringIO()
    # The browser draws the text, so a glyph that matplotlib's font lacks does not matter.
    with (
        matplotlib.rc_context(_SETTINGS | {"svg.hashsalt": str(number)}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        _figure(*_in_range(panel, reach)).savefig(
            drawn,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        )
    svg = drawn.getvalue()
    # matplotlib's own style sheet would apply to the whole page, and its group ids would repeat.
    svg = re.sub(
        r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", svg[svg.index("<svg") :], flags=re.DOTALL
    )
    svg = re.sub(
        r'style="[^"]*"',
        lambda style: re.sub("|".join(_VARIABLES), lambda c: _VARIABLES[c[0]], style[0]),
        svg,
    )
    label = html.escape(visible(f"{panel.y_label or 'Each feature'} against {panel.x_label}"))
    return re.sub(r"\s*\n\s*", " ", svg).replace(
        "<svg", f'<svg class="chart" role="img" aria-label="{label}"', 1
    )


def _unit(values: Iterable[float]) -> float:
    """What an axis counts in: 1, unless matplotlib's arithmetic on these values would overflow.

    >>> _unit([2e5, math.inf]), _unit([1, -3e307])
    (1.0, 1e+307)
    """
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return 10.0 ** math.floor(math.log10(largest)) if largest > _LARGEST else 1.0


def _in_range(panel: Panel, reach: list[float]) -> tuple[Panel, list[float]]:
    """The same panel in units that can be drawn, which its titles then name."""
    across = [x for series in panel.series for x in series.x]
    up = [*reach, *_heights([panel])]
    for series in panel.series:
        (across if series.style == "waterfall" else up).extend(series.start)
    x_unit, y_unit = _unit(across), _unit(up)

    def counted(values: Sequence[float], unit: float) -> list[float]:
        return [value / unit if math.isfinite(value) else math.nan for value in values]

    def title(label: str, unit: float) -> str:
        return label if unit == 1 else f"{label} (× {unit:.0e})".replace("e+", "e")

    scaled = [
        replace(
            series,
            x=counted(series.x, x_unit),
            y=counted(series.y, y_unit),
            start=counted(series.start, x_unit if series.style == "waterfall" else y_unit),
        )
        for series in panel.series
    ]
    titles = title(panel.x_label, x_unit), title(panel.y_label, y_unit)
    return Panel(*titles, scaled, panel.row_labels), counted(reach, y_unit)


def _figure(panel: Panel, reach: list[float]) -> Figure:
    """The plot gives way to its titles and ticks, and the figure grows to hold its legend."""
    figure = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.add_subplot()
    handles = [_draw(axes, panel, i) for i in range(len(panel.series))]
    axes.update_datalim([(0, y) for y in reach], updatex=False)
    across = [x for series in panel.series for x in series.x]
    n_gaps = 4 if panel.row_labels or any(abs(x) >= 1000 for x in across) else 5
    whole = all(x.is_integer() for x in across)
    axes.xaxis.set_major_locator(MaxNLocator(n_gaps, integer=whole, steps=[1, 2, 5, 10]))
    axes.set_xlabel(_wrapped(panel.x_label, 20 if panel.row_labels else 34))
    axes.set_ylabel(_wrapped(panel.y_label, 26))
    labels = {
        handle: _wrapped(series.label, _LEGEND_WIDTH - _KEY_WIDTH)
        for handle, series in zip(handles, panel.series, strict=True)
        if series.label
    }
    n_lines = _legend(figure, labels) if labels else 0
    figure.set_figheight(max(_HEIGHT, _LINE * (len(panel.row_labels) + 3)) + _LINE * n_lines)
    return figure


def _legend(figure: Figure, labels: dict[Artist, str]) -> int:
    """Above the plot, in as many columns as fit. Returns its height in lines."""
    lines = [line for label in labels.values() for line in label.splitlines()]
    in_one_row = sum(cell_len(line) + _KEY_WIDTH for line in lines) <= _LEGEND_WIDTH
    widest = max(map(cell_len, lines), default=0) + _KEY_WIDTH
    n_columns = len(labels) if in_one_row else max(1, _LEGEND_WIDTH // widest)
    figure.legend(
        list(labels),
        [f" {label}" for label in labels.values()],  # one that starts with _ would be left out
        loc="outside upper center",
        ncols=n_columns,
        frameon=False,
        columnspacing=1,
        handlelength=2.4,
        handletextpad=0.3,
    )
    return math.ceil(len(lines) / n_columns)


def _draw(axes: Axes, panel: Panel, index: int) -> Artist:
    """Draw one series, and return what stands for it in the legend."""
    series = panel.series[index]
    turn = sum(earlier.style == series.style for earlier in panel.series[:index])
    drawn: Artist
    match series.style:
        case "stems":
            drawn = axes.vlines(series.x, series.start, series.y, _SECOND, "dotted")
        case "rule":
            drawn = axes.axvline(series.x[0], **_GUIDE)
        case "level":
            drawn = axes.axhline(series.y[0], **_GUIDE)
        case "bars":
            spacing = min((b - a for a, b in pairwise(sorted(set(series.x)))), default=1)
            axes.bar(series.x, series.y, 0.8 * spacing, color=_FIRST)
            drawn = Patch(color=_FIRST)
        case "sized":
            colour, marker = _COLOURS[turn % len(_COLOURS)], _MARKERS[turn % len(_MARKERS)]
            n_points = sum(len(each.sizes) for each in panel.series)
            size = _EVEN_SHARE_SIZE * (2 if n_points <= 30 else 1)
            areas = [size**2 * n_points * share for share in series.sizes]
            axes.scatter(series.x, series.y, areas, colour, marker=marker, alpha=0.7, linewidths=0)
            axes.margins(0.1, 0.3 if panel.row_labels else 0.1)
            if panel.row_labels:
                axes.set_yticks(range(len(panel.row_labels)), list(map(visible, panel.row_labels)))
            drawn = Line2D([], [], color=colour, marker=marker, linestyle="")
        case "waterfall":
            rises = [end - start for start, end in zip(series.start, series.x, strict=True)]
            colours = [_SECOND if rise < 0 else _FIRST for rise in rises]
            axes.barh(series.y, rises, 0.7, series.start, color=colours)
            names = map(visible, panel.row_labels)
            axes.set_yticks(series.y, [x if len(x) <= 24 else f"{x[:23]}…" for x in names])
            axes.invert_yaxis()
            drawn = Patch(color=_FIRST)
        case _:
            style = _CYCLE[turn % len(_CYCLE)] if series.style == "cycle" else _STYLES[series.style]
            if len(series.x) <= 30 and series.style in ("line", "dashed"):
                style = {**style, "marker": "o", "markersize": 3}
            (drawn,) = axes.plot(series.x, series.y, **style)
    return drawn


def _wrapped(label: str, width: int) -> str:
    """In at most four lines. A wide character counts as two."""
    text = visible(label)
    letters = width * len(text) // max(cell_len(text), 1)
    return textwrap.fill(text, max(letters, 2), max_lines=4, placeholder="…")
