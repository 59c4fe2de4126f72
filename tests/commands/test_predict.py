import numpy as np
import pytest

from tests.shell import as_json, attempt, prose, refusal, write


def predictions(line):
    return [row["prediction"] for row in as_json(f"predict {line}")["rows"]]


def test_the_ledger():
    (row,) = as_json("predict house --row size=1000,Beds=3")["rows"]
    assert row["base"] == 154
    assert [step["leaf"] for step in row["steps"]] == ["L", "R", "L"]
    assert [round(step["margin"], 2) for step in row["steps"]] == [138.5, 146.54, 142.89]


def test_ways_to_name_rows():
    write("rows.csv", "Beds;Size\n3;1000,0\n2;800\n3;1000\n")
    assert np.round(predictions("house --rows rows.csv"), 2).tolist() == [142.89, 125.85, 142.89]
    assert np.round(predictions("house --id 5 --id 1"), 2).tolist() == [191.35, 125.85]
    assert np.round(predictions("house.yaml"), 2).tolist() == [142.89]


@pytest.mark.parametrize("problem", ["picnic --depth 2", "iris", "rent --loss huber"])
def test_a_training_row_gets_its_training_prediction(problem):
    trained = as_json(f"run {problem}")["predictions"][:5]
    np.testing.assert_allclose(
        predictions(problem + "".join(f" --id {i}" for i in "12345")), trained
    )


def test_missing_and_unseen_values_are_explained():
    assert "Temp is missing, so at Temp < 20 it goes right" in prose("predict picnic --row Temp=NA")
    assert "snow" in prose("predict picnic --features Sky --row Sky=snow").partition("base")[2]
    assert "No value is given for Size" in attempt("predict house --row Beds=3").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--row"),
        ("--row Sise=1", "Did you mean 'Size'?"),
        ("--row Size=big", "'big'"),
        ("--id 9", "'9'"),
    ],
)
def test_bad_rows(flags, cause):
    assert cause in refusal(f"predict house {flags}")
