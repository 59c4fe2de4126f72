import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import gbexplain
from tests.shell import output, refusal

HOUSE = {"Size": [800, 900, 1000, 1100, 1200], "Price": [120, 130, 150, 170, 200]}


def test_the_public_names():
    assert sorted(gbexplain.__all__) == [
        "InputError",
        "Model",
        "Result",
        "compare",
        "grade",
        "load",
        "run",
    ]


@pytest.mark.parametrize(
    "data",
    ["house", Path("house.csv"), HOUSE, pd.DataFrame(HOUSE), pd.DataFrame(HOUSE, dtype="Int64")],
)
def test_kinds_of_data(data):
    predictions = gbexplain.run(data, n_estimators=1).predictions
    np.testing.assert_allclose(predictions, [138.5] * 3 + [154 + 62 / 3] * 2)


def test_a_frame_with_text_truth_and_gaps():
    frame = pd.DataFrame(
        {
            "town": pd.Categorical(["b", None, "a"]),
            "new": [True, False, True],
            "age": pd.array([1, None, 3], dtype="Int64"),
            "y": [1.0, 2.0, 4.0],
        }
    )
    columns = json.loads(gbexplain.run(frame).to_json())["data"]["columns"]
    assert (columns["town"], columns["age"]) == (["b", None, "a"], [1, None, 3])
    assert columns["new"][0] == columns["new"][2] != columns["new"][1]


def test_it_gives_what_the_command_gives(capsys):
    result = gbexplain.run("house.csv", algo="xgb", reg_lambda=2)
    assert result.to_json() == output("run house.csv --lambda 2 --json")
    result.show(detail="brief")
    assert capsys.readouterr().out == output("run house.csv --lambda 2 --detail brief")
    result.save("house.md")
    assert Path("house.md").read_text() == output("run house.csv --lambda 2 --format markdown")


def test_bad_input_raises_what_the_command_prints():
    with pytest.raises(gbexplain.InputError) as raised:
        gbexplain.run("house", reg_lambda=-1)
    assert f"Error: {raised.value}" == refusal("run house --lambda -1")
    with pytest.raises(gbexplain.InputError, match="Did you mean 'depth'"):
        gbexplain.run("house", dept=2)


def test_tables_as_frames():
    result = gbexplain.run("house")
    candidates = result.candidates()
    assert candidates.gain.round(2).tolist() == [809.2, 1962.33, 2242.33, 1481.2, 1962.33, 1481.2]
    assert candidates["rank"].tolist() == [6, 2, 1, 4, 2, 4]
    assert result.rows().gradients.to_dict() == {"1": 34, "2": 24, "3": 4, "4": -16, "5": -46}


def test_a_notebook_cell_shows_the_report():
    code = f"import gbexplain, pandas\ngbexplain.run(pandas.DataFrame({HOUSE}), target='Price')"
    notebook = NotebookClient(new_notebook(cells=[new_code_cell(code)])).execute()
    html = notebook.cells[0].outputs[-1].data["text/html"]
    assert all(part in html for part in ("2242.33", "<math", "<svg"))
    assert "<script" not in html


def test_without_the_extras(monkeypatch):
    for module in ("matplotlib", "xgboost"):
        monkeypatch.setitem(sys.modules, module, None)
    assert 'class="chart"' in gbexplain.run("house")._repr_mimebundle_()["text/html"]
    assert 'class="chart"' in output("run house --format html")
    assert "[verify]" in refusal("verify house")
