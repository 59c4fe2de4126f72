"""Every chart shows what the text beside it says."""

import random
from itertools import accumulate
from unittest import mock

import pandas as pd
import pytest
from xgboost import XGBRegressor

from gbexplain.document import Chart, Table
from gbexplain.render.text import as_plain
from tests.shell import as_json, output, write


def blocks_of(line):
    blocks = []

    def keep(document, fragment):
        blocks.extend(document.blocks)
        return []

    with mock.patch("gbexplain.render.html.render", keep):
        output(f"{line} --format html --fragment --digits 6")
    return blocks


def charts(blocks, caption):
    found = [block for block in blocks if isinstance(block, Chart) and caption in block.caption]
    assert found
    return found


def tables(blocks, header):
    """Each table that has this header, as its columns of text."""
    for block in blocks:
        if isinstance(block, Table) and header in map(as_plain, block.headers):
            columns = zip(block.headers, *block.rows, strict=True)
            yield {as_plain(name): list(map(as_plain, cells)) for name, *cells in columns}


def numbers(cells):
    values = [float(cell.removeprefix("best ").replace("−", "-")) for cell in cells]
    return pytest.approx(values, abs=2e-6, rel=1e-6)


def by_label(panel):
    return {series.label: series for series in panel.series}


def test_the_star_is_on_the_lowest_error_of_the_ten_points():
    chart = charts(blocks_of("run ten-points"), "each threshold")[0]
    curves = by_label(chart.panels[0])
    assert "The lowest is the best" in chart.caption
    assert curves["candidates"].y == pytest.approx([0.5, 0.4, 0.3, 0.4, 0.5, 0.4, 0.5, 0.4, 0.3])
    assert (*curves["best"].x, *curves["best"].y) == pytest.approx((2.5, 0.3))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("flags", "score", "wins"),
    [
        ("--algo gb --min-leaf 3", "SSE", min),
        ("--algo xgb --min-child-weight 0.5", "Gain", max),
        ("--like xgboost --min-child-weight 0", "Gain", max),
        ("--algo adaboost", "Error", min),
        ("--algo adaboost --stump gini", "Gini", min),
    ],
)
def test_the_candidates_are_those_of_the_table(flags, score, wins, seed):
    dice = random.Random(seed)
    gaps = [""] * 2 * (seed % 2) * ("adaboost" not in flags)
    rows = [
        f"{dice.randint(1, 9)},{dice.choice([*range(6), *gaps])},{dice.choice(['no', 'yes'])}\n"
        for _ in range(14)
    ]
    write("t.csv", "a,b,y\n" + "".join(rows))
    blocks = blocks_of(f"run t.csv -n 1 --max-candidates 99 {flags}")
    table, (chart,) = next(tables(blocks, score)), charts(blocks, "each threshold")
    assert f"The {'lowest' if wins is min else 'highest'} " in chart.caption
    listed, allowed, starred = [], [], []
    for split, value, mark in zip(table["Split"], table[score], table[""], strict=True):
        if " < " in split:
            name, _, threshold = split.partition(",")[0].split()
            point = name, float(threshold), numbers([value]).expected[0]
            listed.append((*point, mark == "blocked"))
            allowed += [point[2]] * (mark != "blocked")
            starred += [point] * (mark == "best")
    drawn, stars = [], []
    for panel in chart.panels:
        assert panel.y_label == score
        for series in panel.series:
            for x, y in zip(series.x, series.y, strict=True):
                point = panel.x_label, x, pytest.approx(y, abs=2e-6)
                if series.style == "star":
                    stars.append(point)
                else:
                    drawn.append((*point, series.label == "blocked"))
    assert len(drawn) == len(listed)
    assert all(point in drawn for point in listed)
    assert stars == starred
    assert all(y == wins(allowed) for *_, y in stars)


def test_a_forced_split_is_not_called_best():
    chart = charts(blocks_of("run house -n 1 --force 'Size < 950'"), "each threshold")[0]
    curves = by_label(chart.panels[0])
    assert set(curves) == {"candidates", "forced"}
    assert (*curves["forced"].x, *curves["forced"].y) == pytest.approx((950, 58**2 / 3 + 58**2 / 4))


def test_a_thinned_curve_still_passes_through_its_star():
    dice = random.Random(0)
    write("t.csv", "a,y\n" + "".join(f"{dice.random()},{dice.random()}\n" for _ in range(2000)))
    (chart,) = charts(blocks_of("run t.csv -n 1"), "each threshold")
    curve, star = chart.panels[0].series
    assert len(curve.x) <= 251
    assert max(zip(curve.y, curve.x, strict=True)) == (*star.y, *star.x)


def test_the_new_weights_are_the_new_ones():
    """Li Hang's example has 1/14 and 1/6 after the first stump, and 1/22, 1/6 and 7/66 next."""
    first = [1 / 14] * 6 + [1 / 6] * 3 + [1 / 14]
    second = [1 / 22] * 3 + [1 / 6] * 3 + [7 / 66] * 3 + [1 / 22]
    found = charts(blocks_of("run ten-points -n 2"), "area")
    for chart, weights, threshold in zip(found, (first, second), (2.5, 8.5), strict=True):
        minus, plus, rule = chart.panels[0].series
        assert (minus.label, minus.x, rule.x) == ("−1", [3, 4, 5, 9], [threshold])
        by_x = sorted(zip([*minus.x, *plus.x], [*minus.sizes, *plus.sizes], strict=True))
        assert [size for _, size in by_x] == pytest.approx(weights)


def test_the_error_and_its_bound():
    blocks = blocks_of("run ten-points")
    table = next(tables(blocks, "Training error"))
    curves = by_label(charts(blocks, "bound")[0].panels[0])
    assert list(curves["bound"].x) == [1, 2, 3]
    assert curves["training error"].y == numbers(table["Training error"]) == [0.3, 0.3, 0]
    assert curves["bound"].y == numbers(table["Bound ΠZ"])


def test_the_model_after_a_tree_and_what_is_left_to_fit():
    (chart,) = charts(blocks_of("run house -n 1"), "The data and the model")
    fit, left = map(by_label, chart.panels)
    low, high = 154 - 62 / 4, 154 + 62 / 3
    assert (fit["data"].x, fit["data"].y) == (
        [800, 900, 1000, 1100, 1200],
        [120, 130, 150, 170, 200],
    )
    assert fit["model"].x == [800, 1050, 1200]
    assert fit["model"].y == pytest.approx([low, high, high])
    assert fit["residual"].start == pytest.approx([low] * 3 + [high] * 2)
    assert left["residual"].y == pytest.approx([-18.5, -8.5, 11.5, 170 - high, 200 - high])


@pytest.mark.parametrize("line", ["run noisy", "run dosage-class", "run rent --loss huber"])
def test_the_model_passes_through_each_rows_prediction_and_leaves_the_rest(line):
    found = charts(blocks_of(f"{line} -n 3"), "The data and the model")
    for iteration, chart in zip(as_json(f"{line} -n 3")["iterations"], found, strict=True):
        fit, left = map(by_label, chart.panels)
        if steps := fit.get("model"):
            corners = list(zip(steps.x, steps.y, strict=True))
            drawn = [[y for edge, y in corners if edge <= x][-1] for x in fit["data"].x]
        else:
            drawn = fit["prediction"].y
        assert drawn == pytest.approx(iteration["trees"][0]["rows"]["predictions"])
        gaps = [y - p for y, p in zip(fit["data"].y, drawn, strict=True)]
        assert left["residual"].y == pytest.approx(gaps)


def test_the_losses_and_the_star_on_the_lowest_held_out_one():
    blocks = blocks_of("run noisy -n 12 --holdout 0.3 --depth 3 --detail full")
    table = next(tables(blocks, "Held-out MSE"))
    curves = by_label(charts(blocks, "The loss")[0].panels[0])
    assert curves["training"].y == numbers(table["MSE"])
    assert curves["held out"].y == numbers(table["Held-out MSE"])
    assert curves["best"].x == [table[""].index("best")]
    assert curves["best"].y == [min(curves["held out"].y)]


def test_the_losses_of_compared_runs():
    blocks = blocks_of("compare house --vary lambda=0,5")
    table = next(tables(blocks, "Iteration"))
    (panel,) = charts(blocks, "The loss")[0].panels
    assert len(panel.series) == 2
    for series in panel.series:
        assert series.y == numbers(table[series.label])


@pytest.mark.parametrize("flags", ["", "--like lightgbm --min-leaf 1", "--subsample 0.6"])
def test_the_bars_are_the_histogram(flags):
    blocks = blocks_of(f"run noisy -n 1 --max-bin 6 {flags}")
    table = next(tables(blocks, "Bin"))
    (bars,) = charts(blocks, "each bin")[0].panels[0].series
    sums = [bars.y[bars.x.index(int(name))] for name in table["Bin"]]
    assert sums == numbers(table["G"])
    assert sum(map(abs, bars.y)) == pytest.approx(sum(map(abs, sums)))


def test_the_waterfall_adds_up_the_shap_values():
    blocks = blocks_of("shap iris --id 60 --depth 2")
    table = next(block for block in blocks if isinstance(block, Table))
    names, values, _ = ([as_plain(cell) for cell in x] for x in zip(*table.rows, strict=True))
    (panel,) = charts(blocks, "From the base")[0].panels
    (bars,) = panel.series
    *parts, whole = numbers(values).expected
    assert list(panel.row_labels) == names[1:-1]
    assert [*bars.start, bars.x[-1]] == pytest.approx(list(accumulate(parts)), abs=1e-5)
    assert bars.x == pytest.approx([*bars.start[1:], whole], abs=1e-5)


def test_a_saved_models_loss_on_test_rows():
    frame = pd.DataFrame({"x": range(12), "y": [i * i % 7 + i for i in range(12)]})
    model = XGBRegressor(n_estimators=4).fit(frame[["x"]], frame.y)
    model.save_model("m.json")
    frame.to_csv("test.csv", index=False)
    blocks = blocks_of("run --model m.json --test test.csv --target y")
    series = charts(blocks, "after each iteration")[0].panels[0].series[0]
    predictions = [model.predict(frame[["x"]], iteration_range=(0, n)) for n in range(1, 5)]
    assert list(series.x) == [0, 1, 2, 3, 4]
    assert list(series.y[1:]) == pytest.approx(
        [((frame.y - each) ** 2).mean() for each in predictions], rel=1e-4
    )
