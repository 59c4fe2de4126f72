import math
import re
import warnings
from itertools import combinations, count
from xml.etree import ElementTree

import pytest

from gbexplain.document import Chart, Panel, Series
from gbexplain.render.charts import chart_svgs
from tests.render.samples import LONG_TITLE, RUNS, crowded_chart, page_of
from tests.shell import attempt, write


def drawn(*series):
    (svg,) = chart_svgs(Chart("", [Panel("x", "y", series)], same_scale=True), count())
    return ElementTree.fromstring(svg)


def texts(svg):
    return [text.text.strip() for text in svg.findall(".//{*}text")]


def paths(svg, style):
    """The x and the y coordinates of each shape that has this in its style."""
    for path in svg.findall(".//{*}path"):
        if style in path.get("style", ""):
            numbers = list(map(float, re.findall(r"-?[\d.]+", path.get("d"))))
            yield numbers[::2], numbers[1::2]


def extent(coordinates):
    return max(coordinates) - min(coordinates)


def test_twelve_labels_and_long_titles_are_whole_and_apart(visit):
    page = visit(page_of(crowded_chart()), width=390)
    labels = page.locator(".chart text")
    words = " ".join(" ".join(labels.all_text_contents()).split())
    assert all(run in words for run in RUNS)
    assert words.count(LONG_TITLE) == 2
    boxes = labels.evaluate_all("all => all.map((text) => text.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 2


def test_the_area_of_a_sized_point_is_its_share():
    svg = drawn(
        Series("_a", [1, 2], [1, 2], "sized", sizes=[1 / 8, 1 / 2]),
        Series("b", [3, 4], [1, 2], "sized", sizes=[1 / 4, 1 / 8]),
    )
    circles = [extent(x) for x, _ in paths(svg, "fill: var(--accent); fill-opacity")]
    triangles = [extent(x) for x, _ in paths(svg, "fill: var(--contrast); fill-opacity")]
    assert circles == pytest.approx([12 * math.sqrt(0.5), 12 * math.sqrt(2)])
    assert triangles == pytest.approx([12, 12 * math.sqrt(0.5)])
    assert {"_a", "b"} <= set(texts(svg))


def test_bars_rise_from_zero_and_guides_cross_the_panel():
    svg = drawn(
        Series("", [1, 2], [1, 3], "bars"),
        Series("", [2], [], "rule"),
        Series("", [], [1], "level"),
    )
    (_, low), (across, high) = paths(svg, "fill: var(--accent)")
    (rule_x, rule_y), (_, level_y) = paths(svg, "stroke-dasharray")
    assert extent(high) == pytest.approx(3 * extent(low))
    assert rule_x == pytest.approx([(min(across) + max(across)) / 2] * 2)
    assert extent(rule_y) > extent(high)
    assert level_y == pytest.approx([min(low)] * 2)


@pytest.mark.parametrize("style", ["line", "steps", "stems", "bars", "waterfall"])
def test_the_largest_numbers_are_drawn_in_a_larger_unit(style):
    ends = [-1.7e308, 1.7e308]
    series = Series("", ends, [0, 1] if style == "waterfall" else ends, style, [0, 0])
    names = ["a", "b"] if style == "waterfall" else []
    (svg,) = chart_svgs(Chart("", [Panel("x", "y", [series], names)]), count())
    assert "x (× 1e308)" in texts(ElementTree.fromstring(svg))


def test_what_is_not_finite_is_left_out():
    svg = drawn(Series("", [1, 2, 3, 4], [1, 2, math.inf, math.nan], "line"))
    ((x, _),) = paths(svg, "fill: none; stroke: var(--accent)")
    assert len(x) == 2


def test_a_huge_feature_gives_a_page_and_no_warning():
    write("huge.csv", "A,y\n1,1\n2,4\n1e308,9\n")
    with warnings.catch_warnings(action="error"):
        outcome = attempt("run huge.csv -n 1 --format html")
    assert (outcome.status, outcome.err) == (0, "")
    assert "A (× 1e308)" in outcome.out
