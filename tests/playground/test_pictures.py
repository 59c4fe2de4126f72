"""The regions are the model's own predictions."""

import re

import numpy as np
import pytest

import gbexplain
from gbexplain.document import Chart
from gbexplain.playground import pictures
from gbexplain.playground.opening import open_state
from gbexplain.playground.state import State
from tests.playgrounds import shown, words_in


def chart_of(link, iteration):
    state = State.of(link, {})
    page = open_state(state).page
    (chart,) = pictures.the_model(page, pictures.axes_for(page, state), iteration)
    assert isinstance(chart, Chart)
    return chart


def label_at(panel, x, y):
    (region,) = [r for r in panel.regions if r.left < x < r.right and r.bottom < y < r.top]
    return region.label


@pytest.mark.parametrize("method", ["xgb", "gb", "adaboost", "tree", "forest"])
def test_each_region_has_the_class_that_a_run_of_that_length_predicts(method):
    link = f"data=iris.yaml&algo={method}&depth=3&across=petal_length&up=sepal_width"
    chart = chart_of(link, iteration=1 if method == "tree" else 2)
    held = {name: float(x) for name, x in re.findall(r"(\w+) = ([\d.]*\d)", chart.caption)}
    random = np.random.RandomState(0)
    rows = [
        {"sepal_length": 0, "petal_width": 0, **held, "petal_length": x, "sepal_width": y}
        for x, y in zip(random.uniform(1, 6.9, 200), random.uniform(2, 4.4, 200), strict=True)
    ]
    run = gbexplain.run("iris", algo=method, depth=3, iterations=None if method == "tree" else 2)
    expected = run.predict(rows).to_frame()["predicted_class"].tolist()
    assert [
        label_at(chart.panels[0], x["petal_length"], x["sepal_width"]) for x in rows
    ] == expected


@pytest.mark.parametrize(
    "method", ["xgb", "gb", "adaboost", "adaboost&like=sklearn", "tree", "forest"]
)
@pytest.mark.parametrize(("table", "shown_class"), [("weather", "Yes"), ("iris", "virginica")])
def test_the_fit_of_a_class_is_on_the_scale_of_its_data(method, table, shown_class):
    state = State.of(f"data={table}&algo={method}&up=&class={shown_class}", {})
    run = open_state(state).run
    fitted, left_over = chart_of(state.link, iteration=run.trace.settings.iterations).panels
    data = np.array(fitted.series[0].y)
    predicted = data - left_over.series[0].y
    assert all(0 <= y <= 1 for series in fitted.series for y in series.y)
    frame = gbexplain.run(table, **run.options).predict(id=run.trace.data.ids).to_frame()
    if fitted.y_label.startswith("p("):
        expected = frame.get("prediction", frame.get(f"prediction_{shown_class}"))
    else:
        expected = frame["predicted_class"].astype(str) == shown_class
    assert predicted == pytest.approx(expected.astype(float).tolist())


def test_the_regions_of_a_number_are_labelled_with_it():
    (panel,) = chart_of("data=house.csv&across=Size&up=Beds", iteration=1).panels
    assert [(x.left, x.right, x.label) for x in panel.regions] == [
        (-np.inf, 1050, "138.5"),
        (1050, np.inf, "174.67"),
    ]


def test_text_features_are_axes_too():
    chart = chart_of("data=weather.yaml&across=Outlook&up=Humidity", iteration=1)
    (panel,) = chart.panels
    assert (panel.column_labels, panel.row_labels) == (
        ("Overcast", "Rain", "Sunny"),
        ("High", "Normal"),
    )
    assert [label_at(panel, 2, 0), label_at(panel, 2, 1), label_at(panel, 0, 0)] == [
        "No",
        "Yes",
        "Yes",
    ]
    assert "It is for a row with Wind = Weak" in chart.caption


def test_too_many_thresholds_are_said_to_be_sampled():
    text = "a,b,y\n" + "".join(f"{i},{i * 7 % 31},{i * i % 17}\n" for i in range(300))
    picture = shown({"data": "t.csv", "text.t.csv": text, "algo": "tree", "up": "b", "across": "a"})
    assert "a thin region may be missed" in words_in(picture["html"]["picture"])


def test_the_loss_is_that_of_the_iteration_shown():
    scores = gbexplain.run("noisy").trace.scores
    said = words_in(shown("data=noisy.yaml&iteration=7")["html"]["loss"])
    assert said.startswith(
        f"The training MSE is now {scores[7].mean:.2f} , and the held-out MSE "
        f"{scores[7].held_out_mean:.2f} ."
    )
