"""A chart is drawn where its numbers say. What the numbers are is in test_chart_data.py."""

import math
import random
import warnings
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

from gbexplain.document import Chart, Panel, Series
from gbexplain.render.chart_axis import Axis
from gbexplain.render.charts import chart_svgs
from tests.render.samples import LONG_TITLE, RUNS, crowded_chart, page_of
from tests.shell import attempt, output, write


def drawn(*series, rows=()):
    (svg,) = chart_svgs(Chart("", [Panel("x", "y", series, rows)]))
    return ElementTree.fromstring(svg)


def texts(svg):
    return [text.text for text in svg.iter("text")]


def number(label):
    return float(label.replace("−", "-"))


def corners(shape):
    if shape.tag == "circle":
        return [(float(shape.get("cx")), float(shape.get("cy")))]
    return [tuple(map(float, pair.split(","))) for pair in shape.get("points").split()]


def shapes(svg, style):
    """Those of the plot, which come after any in the legend."""
    return list([g for g in svg.iter("g") if style in g.get("class", "").split()][-1])


def read_off(svg, points):
    """Values, as a reader gets them from the labelled ticks and grid lines."""
    xs, ys = [], []
    for mark, label in pairwise(svg):
        if mark.tag == "polyline" and label.tag == "text" and len(corners(mark)) == 2:
            (x, y), _ = corners(mark)
            is_grid = mark.get("class") == "grid"
            (ys if is_grid else xs).append((y if is_grid else x, number(label.text)))

    def value(ticks, at):
        (start, low), *_, (end, high) = ticks
        return low + (at - start) / (end - start) * (high - low)

    return [v for x, y in points for v in (value(xs, x), value(ys, y))]


def area(shape):
    if shape.tag == "circle":
        return math.pi * float(shape.get("r")) ** 2
    points = corners(shape)
    return abs(sum(a * d - b * c for (a, b), (c, d) in pairwise([*points, points[0]]))) / 2


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("line", [1, -2, 2, 5, 4, 3]),
        ("cycle", [1, -2, 2, 5, 4, 3]),
        ("points", [1, -2, 2, 5, 4, 3]),
        ("steps", [1, -2, 2, -2, 2, 5, 4, 5, 4, 3]),
        ("stems", [1, 1, 1, -2, 2, 0, 2, 5, 4, 2, 4, 3]),
        ("bars", [0.6, 0, 0.6, -2, 1.4, -2, 1.4, 0, 1.6, 0, 1.6, 5]),
    ],
)
def test_the_axes_give_back_the_numbers(style, expected):
    svg = drawn(Series("", [1, 2, 4], [-2, 5, 3], style, [1, 0, 2] if style == "stems" else ()))
    points = [point for shape in shapes(svg, style) for point in corners(shape)]
    assert read_off(svg, points)[: len(expected)] == pytest.approx(expected, abs=0.01)


def test_a_star_and_the_guides_stand_at_their_values():
    svg = drawn(
        Series("", [0, 10], [100, 200], "points"),
        Series("", [3], [120], "star"),
        Series("", [4], [4], "rule"),
        Series("", [150], [150], "level"),
    )
    (star,), (rule,), (level,) = (shapes(svg, style) for style in ("star", "rule", "level"))
    middle = [sum(each) / 10 for each in zip(*corners(star), strict=True)]
    assert read_off(svg, [middle]) == pytest.approx([3, 120], abs=0.05)
    assert read_off(svg, corners(rule)) == pytest.approx([4, 205, 4, 95], abs=0.05)
    assert read_off(svg, corners(level)) == pytest.approx([-0.5, 150, 10.5, 150], abs=0.05)


def test_the_area_of_a_sized_point_is_its_share_whatever_its_shape():
    svg = drawn(
        Series("a", [1, 2], [1, 2], "sized", sizes=[1 / 8, 1 / 2]),
        Series("b", [3, 4], [1, 2], "sized", sizes=[1 / 4, 1 / 8]),
    )
    points = shapes(svg, "first") + shapes(svg, "second")
    assert [point.tag for point in points] == ["circle", "circle", "polygon", "polygon"]
    shares = [area(point) / sum(map(area, points)) for point in points]
    assert shares == pytest.approx([1 / 8, 1 / 2, 1 / 4, 1 / 8], rel=0.02)


def test_a_waterfall_runs_down_beside_its_names():
    svg = drawn(Series("", [5, 3], [0, 1], "waterfall", [1, 5]), rows=["up", "down"])
    (up, _, up_tip, *_), (down, _, down_tip, *_) = map(corners, shapes(svg, "waterfall"))
    at = {text.text: (float(text.get("x")), float(text.get("y"))) for text in svg.iter("text")}
    assert [up[0], up_tip[0], down[0], down_tip[0]] == pytest.approx(
        [at[label][0] for label in "1553"], abs=1
    )
    assert [up_tip[1], down_tip[1]] == pytest.approx([at["up"][1], at["down"][1]], abs=6)
    assert up_tip[1] < down_tip[1]


def test_panels_on_the_same_scale_have_the_same_ticks():
    panels = [Panel("x", "y", [Series("", [0, 1], y, "line")]) for y in ([0, 1], [50, 100])]
    low, high = (ElementTree.fromstring(x) for x in chart_svgs(Chart("", panels, True)))
    assert texts(low) == texts(high)


@pytest.mark.parametrize("seed", range(5))
def test_ticks_are_short_true_and_at_least_two_at_any_size(seed):
    dice = random.Random(seed)
    for _ in range(300):
        low = dice.choice([0, 1, -1]) * 10 ** dice.uniform(-300, 300)
        high = low + (abs(low) or 1e-5) * 10 ** dice.uniform(-6, 3)
        ticks = Axis.over([low, high], 0).ticks(length=300, gap=30, character=8)
        assert 2 <= len(ticks) <= 11
        assert max(map(len, ticks)) <= 16
        for label, share in ticks.items():
            assert 0 <= share <= 1
            assert (number(label) - low) / (high - low) == pytest.approx(share, abs=1e-6)


@pytest.mark.parametrize("style", ["line", "steps", "stems", "points"])
@pytest.mark.parametrize(
    "values", [[-1.7e308, 1.7e308], [0, 5e-324], [0, 0], [7, 7], [0.3, 0.1 + 0.2], [1e-9, 1e-9]]
)
def test_the_largest_the_smallest_and_equal_numbers_are_inside_the_picture(style, values):
    svg = drawn(Series("", values, values, style, values))
    points = [point for shape in shapes(svg, style) for point in corners(shape)]
    assert points
    assert all(0 < x < 420 and 0 < y < 220 for x, y in points)


def test_what_is_not_finite_is_left_out():
    svg = drawn(Series("", [1, 2, 3, 4], [1, 2, math.inf, math.nan], "line"))
    assert len(corners(shapes(svg, "line")[0])) == 2


def test_a_huge_feature_gives_a_page_and_no_warning():
    write("huge.csv", "A,y\n1,1\n2,4\n1e308,9\n")
    with warnings.catch_warnings(action="error"):
        outcome = attempt("run huge.csv -n 1 --format html")
    assert (outcome.status, outcome.err) == (0, "")
    assert ">1e308</text>" in outcome.out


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


def test_a_chart_has_a_name_and_its_ink_follows_dark_mode(visit):
    page = visit("run house", color_scheme="dark")
    chart = page.get_by_role("img", name="Price against Size: data, residual, model").first
    for part in ("text", ".points circle"):
        fill = chart.locator(part).first.evaluate("part => getComputedStyle(part).fill")
        assert fill == "rgb(255, 255, 255)"


def test_a_chart_in_a_notebook_takes_the_colour_of_the_text_around_it(visit, tmp_path):
    cell = output("run house -n 1 --format html --fragment")
    write("notebook.html", f'<meta charset="utf-8"><body style="color: rgb(1, 2, 3)">{cell}')
    chart = visit(tmp_path / "notebook.html").locator(".chart").first
    assert chart.locator("text").first.evaluate("x => getComputedStyle(x).fill") == "rgb(1, 2, 3)"
    assert chart.bounding_box()["width"] == 416
