"""Charts as inline SVG. Their colours are CSS variables, so they follow dark mode."""

import html
import io
import re
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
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
_CYCLE: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes}
    for colour, dashes in zip([_FIRST, _SECOND, _INK] * 4, ["-", "--", ":", "-."] * 3, strict=True)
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
        for i, series in enumerate(panel.series):
            if series.style == "stems":
                axes.vlines(series.x, series.start, series.y, _SECOND, "dotted", label=series.label)
                continue
            if series.style == "waterfall":
                rises = [end - start for start, end in zip(series.start, series.x, strict=True)]
                first = _STYLES["line"]["color"]
                colours = [_SECOND if rise < 0 else first for rise in rises]
                axes.barh(series.y, rises, 0.7, series.start, color=colours)
                axes.set_yticks(
                    series.y, [x if len(x) <= 24 else f"{x[:23]}…" for x in panel.row_labels]
                )
                axes.set_position((0.45, 0.17, 0.52, 0.8))
                axes.invert_yaxis()
                continue
            style = _CYCLE[i % len(_CYCLE)] if series.style == "cycle" else _STYLES[series.style]
            if len(series.x) <= 30 and series.style in ("line", "dashed"):
                style = {**style, "marker": "o", "markersize": 3}
            axes.plot(series.x, series.y, label=series.label, **style)
        axes.update_datalim([(panel.series[0].x[0], y) for y in reach])
        whole = all(float(x).is_integer() for series in panel.series for x in series.x)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10]))
        axes.set(xlabel=_short(panel.x_label), ylabel=_short(panel.y_label))
        if not panel.row_labels:
            axes.legend(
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


def _short(label: str) -> str:
    return visible(label if len(label) <= 40 else label[:39] + "…")
