"""`shap`, `importance` and `whatif` on runs made here."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import gbexplain
from gbexplain.trees import fast_shap, shap
from tests import trained_models
from tests.shap_by_subsets import shap_value
from tests.shell import as_json, attempt, output, prose, refusal, write
from tests.tables import LOSSES, random_problem

TWO_FEATURES = "house --depth 2 -n 1 --force 1.L:Beds<2.5"


def test_the_house_by_hand():
    """The leaves are −58/3 (2 rows), −2 (house 3) and 62/3 (2 rows), so E is 2/15 at first.

    Knowing Size alone gives −122/9, Beds alone 106/15, and both −2.
    """
    nothing, size, beds = Fraction(2, 15), Fraction(-122, 9), Fraction(106, 15)
    row = as_json(f"shap {TWO_FEATURES} --id 3 --fractions")["rows"][0]
    assert row["values"]["Size"] == pytest.approx(float((size - nothing + -2 - beds) / 2))
    assert row["values"]["Beds"] == pytest.approx(float((beds - nothing + -2 - size) / 2))
    assert (row["base"], row["margin"]) == pytest.approx((154 + 2 / 15, 152))
    assert "−512/45" in output(f"shap {TWO_FEATURES} --id 3 --fractions")


def test_its_numbers_have_keys():
    assert "whatif prints no keys" in attempt("whatif house --id 3 --goal 170 --keys").err
    assert "shap.3.iteration1.expected[Size]" in output(f"shap {TWO_FEATURES} --id 3 --keys")
    assert "shap.3.iteration1.marginal[Size|Beds]" in output(
        f"derive {TWO_FEATURES} shap.3.Size --json"
    )
    assert as_json(f"why {TWO_FEATURES} --got 154.133")["matches"][0]["key"] == "shap.1.base"
    assert as_json(f"why {TWO_FEATURES} --got -11.378")["matches"][0]["key"] == "shap.3.Size"
    write("a.yaml", "shap.3.iteration1.expected[Size]: -13.56\nshap.3.Beds: 5\n")
    items = as_json(f"grade {TWO_FEATURES} a.yaml")["students"][0]["items"]
    assert [item["verdict"] for item in items] == ["correct", "wrong"]


@pytest.mark.parametrize("seed", range(40))
def test_the_fast_way_is_the_definition(seed):
    columns, options = random_problem(seed, LOSSES, most_rows=40)
    trace = gbexplain.run(columns, **options | {"depth": 5}).trace
    model, X = trace.model, trace.data.matrix().T
    plain = np.zeros((len(model.base), len(X)))
    for tree in model.trees:
        for feature in shap.features_of(model, tree):
            plain[model.forest.outputs[tree], feature] += shap_value(model, tree, X[:, 1], feature)
    for rows in (X, X[:, :2]):
        np.testing.assert_allclose(fast_shap.shap_values(model, rows)[:, :, 1], plain, atol=1e-9)


def test_a_wide_tree_is_worked_leaf_by_leaf():
    random = np.random.RandomState(0)
    columns = {f"x{i}": random.rand(3000) for i in range(25)} | {"y": random.randn(3000)}
    report = gbexplain.run(columns, depth=20, iterations=1).shap(id=1)
    row = json.loads(report.to_json())["rows"][0]
    assert row["base"] + sum(row["values"].values()) == pytest.approx(row["margin"])
    report.save("shap.html")
    report.save("shap.txt")
    assert "leaf by leaf" in " ".join(Path("shap.txt").read_text().split())


def test_importance_by_hand():
    """One stump, on Size, with gain 2242.33 over 5 rows."""
    size, beds = as_json("importance house -n 1")["features"]
    assert (size["weight"], size["gain"], size["cover"]) == pytest.approx((1, 6727 / 3, 5))
    assert (size["library_default"], beds["library_default"]) == (1, 0)


def test_the_smallest_change():
    assert "from 1000 to 1100" in prose("whatif house --id 3 --goal 170")
    assert "No change to a single feature reaches 900" in prose("whatif house --id 3 --goal 900")
    assert "gives another class" in prose("whatif picnic --id 1")
    assert "Say what prediction to reach" in refusal("whatif house --id 1 --id 2")
    assert attempt("whatif iris --id 1 --goal virginica").status == 0


@pytest.mark.parametrize("seed", [0, 1, 2, 7, 9])
@pytest.mark.parametrize("library", trained_models.LIBRARIES)
def test_whatif_agrees_with_predict_on_the_threshold_itself(library, seed):
    case = trained_models.trained(library, seed, ".")
    model = gbexplain.load(case.model)
    if "linear_tree" in case.name:
        with pytest.raises(gbexplain.InputError, match="linear leaves"):
            model.whatif(case.rows[:1])
        return
    along = json.loads(
        model.whatif(case.rows[25:26], feature=None if "town" not in case.X else "age").to_json()
    )["features"]
    for each in along:
        name = each["feature"].replace("_", " ")
        for piece in each["pieces"]:
            ends = [piece[end] for end in ("from", "to") if piece[f"includes_{end}"]]
            for value in ends:
                row = json.loads(model.predict(case.rows[25:26].assign(**{name: value})).to_json())
                assert row["rows"][0]["margin"] == piece["margin"]
        assert each["pieces"][0]["from"] is each["pieces"][-1]["to"] is None
