"""The published lessons. Every figure here was worked out by hand, in exact fractions."""

from fractions import Fraction

import pytest

import gbexplain
from tests.shell import as_json, output, prose


def near(expected):
    """Right to two decimals."""
    return pytest.approx(expected, abs=0.00501)


def trees(line):
    return [iteration["trees"][0] for iteration in as_json(f"run {line}")["iterations"]]


def nodes(tree):
    return {node["path"]: node for node in tree["nodes"]}


def leaves(tree):
    return [node["weight"] for _, node in sorted(nodes(tree).items()) if node["kind"] == "leaf"]


def winners(tree):
    return [c["text"] for c in tree["nodes"][0]["candidates"] if c["rank"] == 1]


def chosen(tree):
    return tree["nodes"][0]["split"]


def test_house_gb_candidates():
    trace = as_json("run house.csv --algo gb")
    tree = trace["iterations"][0]["trees"][0]
    assert trace["base"] == [154]
    assert tree["rows"]["residuals"] == [-34, -24, -4, 16, 46]
    table = {
        c["text"]: [c[side][name] for name in ("mean", "sse") for side in ("left", "right")]
        + [c["sse"], c["left"]["n"], c["rank"]]
        for c in tree["nodes"][0]["candidates"]
    }
    assert table == {
        "Size < 850": near([-34, 8.5, 0, 2675, 2675, 1, 6]),
        "Size < 950": near([-29, 19.33, 50, 1266.67, 1316.67, 2, 2]),
        "Size < 1050": near([-20.67, 31, 466.67, 450, 916.67, 3, 1]),
        "Size < 1150": near([-11.5, 46, 1475, 0, 1475, 4, 4]),
        "Beds < 2.5": near([-29, 19.33, 50, 1266.67, 1316.67, 2, 2]),
        "Beds < 3.5": near([-11.5, 46, 1475, 0, 1475, 4, 4]),
    }
    assert leaves(tree) == near([-20.67, 31])
    assert tree["rows"]["predictions"] == near([151.93] * 3 + [157.1] * 2)


def test_house_gb_shows_the_winner_s_arithmetic():
    page = prose("run house.csv --algo gb")
    for step in ("−62 / 3", "62 / 2", "177.78", "11.11", "277.78", "225", "466.67 + 450"):
        assert step in page
    assert "154 + 0.1 × h₁(x) + 0.1 × h₂(x) + 0.1 × h₃(x)" in page


@pytest.mark.parametrize(
    ("number", "residuals", "best", "sse", "weights", "loss"),
    [
        (2, [-31.93, -21.93, -1.93, 12.9, 42.9], ["Size < 1050"], 916.67, [-18.6, 27.9], 3018.37),
        (
            3,
            [-30.07, -20.07, -0.07, 10.11, 40.11],
            ["Size < 1050"],
            916.67,
            [-16.74, 25.11],
            2619.05,
        ),
        (
            4,
            [-28.4, -18.4, 1.6, 7.6, 37.6],
            ["Size < 950", "Beds < 2.5"],
            793.95,
            [-23.4, 15.6],
            2272.28,
        ),
    ],
)
def test_house_gb_later_iterations(number, residuals, best, sse, weights, loss):
    iteration = as_json("run house.csv --algo gb -n 4")["iterations"][number - 1]
    tree = iteration["trees"][0]
    assert tree["rows"]["residuals"] == near(residuals)
    assert (winners(tree), chosen(tree)["text"]) == (best, best[0])
    assert [chosen(tree)["sse"], *leaves(tree), iteration["loss"]] == near([sse, *weights, loss])


def test_house_xgb():
    first, second, third = trees("house.csv --algo xgb --lambda 1")
    assert first["rows"]["gradients"] == [34, 24, 4, -16, -46]
    assert first["rows"]["hessians"] == [1] * 5
    table = {
        c["text"]: [c[side][name] for side in ("left", "right") for name in "GH"] + [c["gain"]]
        for c in first["nodes"][0]["candidates"]
    }
    assert table == {
        "Size < 850": near([34, 1, -34, 4, 809.2]),
        "Size < 950": near([58, 2, -58, 3, 1962.33]),
        "Size < 1050": near([62, 3, -62, 2, 2242.33]),
        "Size < 1150": near([46, 4, -46, 1, 1481.2]),
        "Beds < 2.5": near([58, 2, -58, 3, 1962.33]),
        "Beds < 3.5": near([46, 4, -46, 1, 1481.2]),
    }
    assert (chosen(first)["text"], leaves(first)) == ("Size < 1050", near([-15.5, 20.67]))
    assert first["rows"]["predictions"] == near([138.5] * 3 + [174.67] * 2)
    assert (chosen(second)["text"], winners(second)) == ("Size < 950", ["Size < 950", "Beds < 2.5"])
    assert [chosen(second)["gain"], *leaves(second)] == near([497.22, -9, 8.04])
    assert (chosen(third)["text"], winners(third)) == ("Size < 1150", ["Size < 1150", "Beds < 3.5"])
    assert [chosen(third)["gain"], *leaves(third)] == near([215.96, -3.65, 8.65])
    assert third["rows"]["predictions"] == near([125.85, 125.85, 142.89, 179.06, 191.35])


def test_one_split():
    found = as_json("split --threshold 950")
    candidate, best = found["candidate"], found["best"]
    sides = [
        candidate[side][name] for name in ("similarity", "weight") for side in ("left", "right")
    ]
    assert sides == near([1121.33, 841, -19.33, 14.5])
    assert (found["parent"]["similarity"], candidate["rank"], found["n_candidates"]) == (0, 2, 6)
    assert [candidate["gain"], best["gain"], best["threshold"]] == near([1962.33, 2242.33, 1050])
    page = prose("split --threshold 950")
    for step in ("3364 / 3", "3364 / 4", "981.17", "Beds < 2.5", "280", "--force 'Size<950'"):
        assert step in page


def test_following_the_lesson_from_950():
    first, second, _ = trees("house.csv --force 'Size<950'")
    assert (first["nodes"][0]["forced"], second["nodes"][0]["forced"]) == (True, False)
    assert first["rows"]["predictions"] == near([134.67, 134.67, 168.5, 168.5, 168.5])
    assert second["rows"]["residuals"] == near([-14.67, -4.67, -18.5, 1.5, 31.5])
    assert winners(second) == ["Size < 1150", "Beds < 3.5"]
    assert chosen(second)["gain"] == near(756.25)


def test_a_forced_split_is_never_pruned():
    first, second = trees("house.csv --force 'Size<950' --gamma 5000 -n 2")
    assert (first["nodes"][0]["kind"], second["nodes"][0]["stop"]) == ("split", "pruned")


@pytest.mark.parametrize(
    ("flags", "similarities", "gain", "stop", "weights", "row_2"),
    [
        ("", [1.33, 100, 72], 170.67, None, [-10, 6], 31.8),
        ("--lambda 1", [1, 50, 48], 97, "pruned", [0.5], 30.15),
        ("--lambda 1 --gamma 0", [1, 50, 48], 97, None, [-5, 4], 31.2),
        ("--gain paper", [1.33, 100, 72], 170.67, "pruned", [0.67], 30.2),
        ("--depth 2", [1.33, 100, 72], 170.67, None, [-10, 6], 31.8),
    ],
)
def test_iq(flags, similarities, gain, stop, weights, row_2):
    (tree,) = trees(f"iq.yaml {flags}")
    assert tree["rows"]["residuals"] == [-10, 4, 8]
    assert [node["similarity"] for node in tree["nodes"][:3]] == near(similarities)
    assert (chosen(tree)["text"], chosen(tree)["gain"]) == ("Age < 10", near(gain))
    assert (tree["nodes"][0]["stop"], leaves(tree)) == (stop, near(weights))
    assert tree["rows"]["predictions"][1] == near(row_2)


def test_iq_details():
    right = nodes(trees("iq.yaml --depth 2")[0])["R"]
    assert (right["split"]["text"], right["split"]["gain"], right["stop"]) == (
        "Age < 13",
        8,
        "pruned",
    )
    assert "85.33" in output("run iq.yaml --gain paper")
    assert trees("iq.yaml -n 2")[1]["rows"]["residuals"][1] == near(2.2)
    (row,) = as_json("predict iq.yaml --row Age=11")["rows"]
    assert (row["base"], row["steps"][0]["leaf"], row["prediction"]) == (30, "R", near(31.8))


@pytest.mark.parametrize(
    ("gamma", "predictions"),
    [(0, [-2.65, 2.6, 2.6, -1.75]), (130, [-2.65, 2.6, 2.6, -1.75]), (150, [0.2] * 4)],
)
def test_dosage_prunes_from_the_bottom_up(gamma, predictions):
    (tree,) = trees(f"dosage --gamma {gamma}")
    assert [c["gain"] for c in tree["nodes"][0]["candidates"]] == near([120.33, 4, 56.33])
    below = nodes(tree)["R"]["split"]
    assert [below["threshold"], below["gain"]] == near([30, 140.17])
    assert tree["rows"]["predictions"] == near(predictions)


def test_dosage_class():
    (tree,) = trees("dosage-class")
    assert winners(tree) == ["Dosage < 5", "Dosage < 15"]
    assert [chosen(tree)["threshold"], chosen(tree)["gain"]] == near([15, 1.33])
    assert nodes(tree)["L"]["split"]["gain"] == near(2.67)
    assert leaves(tree) == near([-2, 2, -2])
    assert tree["rows"]["predictions"] == near([0.35, 0.65, 0.65, 0.35])
    assert chosen(trees("dosage-class --no-force")[0])["threshold"] == 5


def test_rent():
    grown = trees("rent")
    assert [chosen(tree)["threshold"] for tree in grown] == [925, 825, 925]
    assert grown[-1]["rows"]["predictions"] == near([1195.42, 1195.42, 1349.58, 1349.58, 2000])


def test_rent_with_absolute_loss():
    grown = trees("rent --loss absolute")
    assert as_json("run rent --loss absolute")["base"] == [1280]
    assert [chosen(tree)["threshold"] for tree in grown] == [825, 775, 925]
    assert winners(grown[0]) == ["SqFeet < 825", "SqFeet < 875"]
    assert winners(grown[1]) == ["SqFeet < 775", "SqFeet < 925"]
    assert grown[-1]["rows"]["predictions"] == [1155, 1185, 1455, 1455, 2000]


def test_fractions_are_exact():
    root = gbexplain.run("house", algo="gb", fractions=True).trace.tree(1).root
    assert (root.split.left.weight, root.split.sse) == (Fraction(-62, 3), Fraction(2750, 3))
    assert "−62/3" in output("run house --algo gb --fractions")
