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


def test_new_rows_are_not_read_on_another_scale_than_the_table():
    write("t.csv", "Weight;Off;mpg\n1.200,5;0,1;31\n950;0,2;38\n1.650;0,1;20\n1.800;0,3;17\n")
    write("rows.csv", "Weight,Off\n1.700,0\n")
    for flags in ("--rows rows.csv", "--row Weight=1.700"):
        assert "--decimal" in refusal(f"predict t.csv {flags}")
        (row,) = as_json(f"predict t.csv {flags} --decimal comma")["rows"]
        assert row["values"]["Weight"] == 1700
    write("rows.csv", "Weight,Off\n900,10%\n")
    for flags in ("--rows rows.csv", "--row Off=10%"):
        assert "Off is given in %" in refusal(f"predict t.csv {flags}")
    write("t.csv", "Off,y\n5%,1\n20%,3\n30%,4\n")
    assert as_json("predict t.csv --row Off=10%")["rows"][0]["values"] == {"Off": 10}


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


def test_a_typed_comma_that_could_be_either_mark_is_named():
    assert "may be 1050 or 1.050" in refusal("predict house --row Size=1,050")
    assert as_json("predict house --row Size=1,050 --decimal point")["rows"][0]["prediction"] > 170
