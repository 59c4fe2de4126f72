"""Charts as inline SVG. Their colours are CSS variables, so they follow dark mode."""

import html
import io
import re
import warnings
from itertools import pairwise
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gbexplain.document import Chart, Panel
from gbexplain.render.safe_text import visible

_INK, _FIRST, _SECOND = "#010101", "#020202", "#030303"
_VARIABLES = {_INK: "currentColor", _FIRST: "var(--accent)", _SECOND: "var(--contrast)"}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gbexplain",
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


def chart_svgs(chart: Chart) -> list[str]:
    heights = [y for panel in chart.panels for series in panel.series for y in series.y]
    reach = [0, min(heights), max(heights)] if chart.same_scale else []
    return [_panel_svg(panel, reach) for panel in chart.panels]


def _panel_svg(panel: Panel, reach: list[float]) -> str:
    """`reach` has heights that the y axis must cover."""
    # The browser draws the text, so a glyph that matplotlib's font lacks does not matter.
    with (
        matplotlib.rc_context(_SETTINGS),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure = Figure(figsize=(4.4, 3))
        axes = figure.add_axes((0.18, 0.17, 0.78, 0.7))
        handles = [_draw(axes, panel, i) for i in range(len(panel.series))]
        axes.update_datalim([(0, y) for y in reach], updatex=False)
        whole = all(float(x).is_integer() for series in panel.series for x in series.x)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10]))
        axes.set(xlabel=_short(panel.x_label), ylabel=_short(panel.y_label))
        if named := [handle for handle in handles if not str(handle.get_label()).startswith("_")]:
            axes.legend(
                handles=named,
                loc="lower center",
                bbox_to_anchor=(0.45, 1),
                ncols=3,
                frameon=False,
                columnspacing=1,
                handlelength=1.5,
            )
        drawn = io.StringIO()
        figure.savefig(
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
            areas = [_EVEN_SHARE_SIZE**2 * n_points * share for share in series.sizes]
            axes.scatter(series.x, series.y, areas, colour, marker=marker, alpha=0.7, linewidths=0)
            axes.margins(0.1)
            drawn = Line2D([], [], color=colour, marker=marker, linestyle="")
        case "waterfall":
            rises = [end - start for start, end in zip(series.start, series.x, strict=True)]
            colours = [_SECOND if rise < 0 else _FIRST for rise in rises]
            axes.barh(series.y, rises, 0.7, series.start, color=colours)
            axes.set_yticks(
                series.y, [x if len(x) <= 24 else f"{x[:23]}…" for x in panel.row_labels]
            )
            axes.set_position((0.45, 0.17, 0.52, 0.8))
            axes.invert_yaxis()
            drawn = Patch(color=_FIRST)
        case _:
            style = _CYCLE[turn % len(_CYCLE)] if series.style == "cycle" else _STYLES[series.style]
            if len(series.x) <= 30 and series.style in ("line", "dashed"):
                style = {**style, "marker": "o", "markersize": 3}
            (drawn,) = axes.plot(series.x, series.y, **style)
    drawn.set_label(series.label or "_")
    return drawn


def _short(label: str) -> str:
    return visible(label if len(label) <= 40 else label[:39] + "…")
