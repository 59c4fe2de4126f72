import numpy as np
import pytest

import gbexplain
from gbexplain.libraries.xgboost import cuts
from tests import agreement
from tests.shell import as_json, output, prose, refusal, write


def root_split(flags):
    split = as_json(f"run house {flags}")["iterations"][0]["trees"][0]["nodes"][0]["split"]
    return split["operator"], split["threshold"], split["missing"]


def test_each_library_on_house():
    assert root_split("--like xgboost") == ("<", 1100, "right")
    assert root_split("--like xgboost-exact") == ("<", 1050, "left")
    assert root_split("--like sklearn")[:2] == ("<=", 1050)


@pytest.mark.parametrize("like", ["xgboost", "xgboost-exact"])
@pytest.mark.parametrize("seed", range(40))
def test_the_very_trees_of_xgboost(seed, like):
    assert agreement.gives_the_very_trees(seed, like)


def test_only_the_default_method_stops_at_a_weak_split():
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [10, -10, -9, 11]}
    options = {"reg_lambda": 0, "base": 0, "gamma": 5, "depth": 2}
    for like, leaves in [("xgboost", 1), ("xgboost-exact", 4)]:
        assert len(gbexplain.run(table, like=like, **options).trace.tree(1).leaves) == leaves


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("house", {"like": "xgboost"}),
        ("house", {"like": "xgboost-exact", "base": 0.5, "gamma": 100, "gain": "paper"}),
        ("dosage-class", {"like": "xgboost", "no_force": True, "min_child_weight": 0}),
        ("rent", {"like": "sklearn", "base": 1000}),
        ("rent", {"like": "sklearn", "loss": "huber", "depth": 1}),
    ],
)
def test_the_printed_python_gives_the_same_model(data, options, capsys):
    result = gbexplain.run(data, **options)
    result.show("markdown")
    names = {}
    exec(capsys.readouterr().out.split("```")[-2].partition("\n")[2], names)
    theirs = names["model"].predict(names.get("rows", names["X"]))
    np.testing.assert_allclose(result.predictions, theirs, rtol=1e-6)


def test_the_departures_are_told_once():
    assert prose("run house --like xgboost").count("is not a midpoint") == 1
    assert "2p(1 − p)" in prose("run iris --like xgboost -n 1 --depth 1")


def test_where_a_preset_cannot_follow_the_library(monkeypatch):
    monkeypatch.setattr(cuts, "find_spec", lambda name: None)  # as if XGBoost were not installed
    write("t.csv", "x,y\n" + "".join(f"{i}.5,{i % 7}\n" for i in range(300)))
    assert "With XGBoost installed (the verify extra), its own cuts are used." in prose(
        "run t.csv --like xgboost --depth 1"
    )
    assert "at most 256" not in output("run t.csv --like xgboost-exact --depth 1")
    assert "refuses missing values" in refusal("run picnic --like sklearn")
