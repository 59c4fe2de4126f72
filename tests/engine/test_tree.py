"""One decision tree: the textbook's figures, odd values, limits, and the commands built on it."""

import json
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pytest

import gbexplain
from gbexplain.methods.tree import search
from tests import calculator
from tests.shell import as_json, output, prose, refusal, text_of, write
from tests.steps import tree_by_hand


def nodes_of(line):
    return {x["path"]: x for x in as_json(f"run {line}")["iterations"][0]["trees"][0]["nodes"]}


def value_of(line):
    derived = as_json(f"derive {line}")
    return derived["steps"][derived["key"]]["value"]


def test_quinlans_figures():
    nodes = nodes_of("weather --criterion gain-ratio")
    root = nodes["root"]
    assert (round(root["impurity"], 4), root["counts"]) == (0.9403, [5, 9])
    scores = {
        x["text"]: [round(x[name], 4) for name in ("gain", "gain_ratio")]
        for x in root["candidates"]
    }
    assert scores == {
        "Outlook": [0.2467, 0.1564],
        "Temperature": [0.0292, 0.0188],
        "Humidity": [0.1518, 0.1518],
        "Wind": [0.0481, 0.0488],
    }
    counts = {name: side["counts"] for name, side in root["split"]["branches"].items()}
    assert counts == {"Overcast": [0, 4], "Rain": [2, 3], "Sunny": [3, 2]}
    leaves = [path for path, node in nodes.items() if node["stop"] == "pure"]
    assert leaves == ["Overcast", "Rain.Strong", "Rain.Weak", "Sunny.High", "Sunny.Normal"]


def test_the_houses_weakest_links():
    run = "house.csv --algo tree --features Size --ccp-alpha"
    alphas = [value_of(f"{run} 0 {path}.effective_alpha") for path in ("LL", "L", "R", "root")]
    assert alphas == pytest.approx([10, 250 / 3, 90, 1922 / 3])
    assert as_json(f"run {run} 89.9")["predictions"] == pytest.approx([400 / 3] * 3 + [170, 200])
    assert as_json(f"run {run} 90")["predictions"] == pytest.approx([400 / 3] * 3 + [185] * 2)
    assert "is pruned: its effective α, 90.00, is at most 90." in prose(f"derive {run} 90 R.pruned")
    assert nodes_of(f"{run} 1000 --force Size<950")["root"]["kind"] == "split"


def test_counts_stand_for_repeated_rows():
    write("counts.csv", "a,b,n,y\nx,p,3,no\nx,q,1,yes\nz,p,2,yes\nz,q,4,yes\nz,q,1,no\n")
    rows = "x,p,no\n" * 3 + "x,q,yes\n" + "z,p,yes\n" * 2 + "z,q,yes\n" * 4 + "z,q,no\n"
    write("rows.csv", "a,b,y\n" + rows)
    counted = nodes_of("counts.csv --algo tree --weight n")
    listed = nodes_of("rows.csv --algo tree")
    assert counted["root"]["counts"] == [4, 7]
    assert {x: node["counts"] for x, node in counted.items()} == {
        x: node["counts"] for x, node in listed.items()
    }


def test_exclusive_or_is_learnt_though_its_first_split_gains_nothing():
    write("xor.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert as_json("run xor.csv --algo tree")["predictions"] == [0, 1, 1, 0]


def test_fractions():
    # 45/98 − (5/14 × 12/25 + 5/14 × 12/25)
    assert "Gain = 45/98 − 12/35 = 57/490" in prose("run weather --criterion gini --fractions")
    assert "--criterion gini" in refusal("run weather --fractions")


def test_a_value_that_a_node_never_saw_takes_the_largest_branch():
    row = "--row Outlook=Rain,Temperature=Hot,Humidity=High,Wind=Gale"
    (ledger,) = as_json(f"predict weather {row}")["rows"]
    (step,) = ledger["steps"]
    taken = [(x["split"], x["went"], x["reason"]) for x in step["comparisons"]]
    assert taken == [("Outlook", "Rain", "compared"), ("Wind", "Weak", "unseen")]
    assert step["leaf"] == "Rain.Weak"
    page = prose(f"predict weather {row}")
    assert "Outlook? Rain; Wind? unseen" in page
    assert "At node Rain no training row has Wind = Gale, so it takes the largest branch" in page


def test_a_multiway_split_counts_once_in_importance():
    features = {x["feature"]: x for x in as_json("importance weather")["features"]}
    assert features["Outlook"]["weight"] == 1
    assert features["Outlook"]["total_gain"] == pytest.approx(14 * 0.24675, abs=1e-4)


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_shap_through_multiway_splits(seed):
    columns, options = tree_by_hand.problem(seed)
    tree = tree_by_hand.Tree(columns, options)

    def expected(node, row, known):
        if node.is_pruned or not node.split:
            return node.shares[-1] if tree.classes else node.mean
        parts = node.split.parts
        if node.split.text[0] in known:
            largest = max(parts.values(), key=lambda part: part.W)
            return expected(parts.get(node.split.branch(row), largest), row, known)
        return sum(part.W / node.W * expected(part, row, known) for part in parts.values())

    def shapley(row, name):
        others = "kxt".replace(name, "")
        return sum(
            (expected(tree.root, row, [*known, name]) - expected(tree.root, row, known))
            / (3 * comb(2, size))
            for size in range(3)
            for known in combinations(others, size)
        )

    explained = json.loads(gbexplain.run(columns, **options).shap(columns).to_json())["rows"]
    for row, found in zip(tree.rows, explained, strict=True):
        values = [np.ravel(found["values"][name])[-1] for name in "kxt"]
        assert values == pytest.approx([shapley(row, name) for name in "kxt"])


@pytest.mark.parametrize("seed", range(60))
def test_printed_lines_are_true_and_the_trace_reopens(seed, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "2000")
    columns, options = tree_by_hand.problem(seed)
    is_exact = options.get("criterion") in ("gini", "error", None) and seed % 4 == 0
    run = gbexplain.run(columns, fractions=is_exact, **options)
    format, reader = [
        ("text", calculator.lines_of_text),
        ("latex", calculator.lines_of_latex),
        ("html", calculator.lines_of_html),
    ][seed % 3]
    run.show(format, detail="full")
    page = capsys.readouterr().out
    false, count, loose = calculator.check(reader(page))
    assert (false, loose) == ([], [])
    assert count >= 1
    assert "but the value in use is" not in page
    stored = run.to_json()
    again = json.loads(gbexplain.run(write("trace.json", stored), fractions=is_exact).to_json())
    assert again["iterations"] == json.loads(stored)["iterations"]


@pytest.mark.parametrize("seed", range(15))
def test_the_search_for_long_tables_finds_the_plain_searchs_tree(seed, monkeypatch):
    random = np.random.RandomState(seed)
    columns = {
        name: random.randint(size, size=300) for name, size in zip("abc", [3, 12, 400], strict=True)
    }
    columns["v"] = random.randint(1, 4, 300)
    columns["y"] = (columns["a"] + columns["b"] // 5 + random.randint(2, size=300)) % (2 + seed % 3)
    criterion = [
        {"criterion": "gini"},
        {"criterion": "entropy"},
        {"criterion": "error"},
        {"loss": "squared"},
    ]
    options = {
        "algo": "tree",
        "weight": "v",
        "min_leaf": 1 + seed % 2,
        "depth": 9,
        **criterion[seed % 4],
    }

    def splits():
        (tree,) = gbexplain.run(columns, **options).trace.grown(1)
        return {path: (node.split, node.stop) for path, node in tree.items()}

    quick = splits()
    monkeypatch.setattr(search, "LONG_ROWS", 10**9)
    assert quick == splits()
    assert len(quick) > 10


def test_forcing_at_a_node_that_is_named_by_its_value():
    nodes = nodes_of("weather --force Wind --force Weak:Humidity")
    assert [nodes[path]["split"]["text"] for path in ("root", "Weak")] == ["Wind", "Humidity"]
    assert "is written 'Outlook'" in refusal("run weather --force Outlook=Sunny")
    assert "makes only one branch" in refusal("run weather --force Sunny:Outlook")


def test_a_paper_goes_on_from_its_own_split():
    # Under Humidity = High, 3 Yes and 4 No have entropy 0.9852, and Outlook leaves 2/7 of 1.
    answers = {"root.split": "humidity", "High.impurity": "0.985", "High.split": "Outlook"}
    answers |= {"High.gain": "0.6995", "High.Sunny.output": "0"}
    items = json.loads(gbexplain.grade("weather", answers).to_json())["students"][0]["items"]
    assert [item["verdict"] for item in items] == ["wrong"] + ["carried"] * 4
    assert items[0]["slip"] == "not-best"


def test_feedback_on_a_repeated_slip_ends_at_the_right_number():
    answers = {"root.impurity": "0.6518", "root.candidate[Wind].gain": "0.0334"}  # with ln
    page = " ".join(text_of(gbexplain.grade("weather", answers)).split())
    assert "Gain = 0.9403 − 0.8922 = 0.0481" in page


def test_a_worksheet_states_the_conventions_of_its_tree():
    output("worksheet weather -o hw --variants 1 --seed 1")
    with open("hw/students/v1/sheet.md", encoding="utf-8") as sheet:
        text = sheet.read()
    assert "Write a text feature's split as its name" in text
    assert "L and R" not in text


@pytest.mark.parametrize(
    ("table", "flags", "wanted"),
    [
        ("x,y\n" + "".join(f"{i},{i % 2}\n" for i in range(150)), "--features x", "--depth"),
        (
            "k,y\n" + "".join(f"v{i // 3},{i % 2}\n" for i in range(180)),
            "--multiway",
            "--no-multiway",
        ),
        ("x,y\n1,0.5\n2,1.5\n", "--criterion gini", "--categorical"),
        ("x,y\n1,a\n2,b\n", "--eta 0.5", "this run uses tree"),
    ],
    ids=["deep", "wide", "numbers", "eta"],
)
def test_a_refusal_names_the_flag(table, flags, wanted):
    assert wanted in refusal(f"run {write('t.csv', table)} --algo tree {flags}")


def test_a_worksheet_names_no_node_that_would_give_a_split_away():
    output("worksheet weather -o hw")
    (answers,) = Path("hw/students").rglob("answers.yaml")
    asked = answers.read_text()
    assert "root.candidate[Outlook].gain" in asked
    assert not any(value in asked for value in ("Sunny", "Rain", "Overcast"))
