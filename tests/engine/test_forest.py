"""--algo forest, and `verify` for it and for one tree."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn import ensemble

import gbexplain
from gbexplain.methods.forest.drawing import feature_order
from gbexplain.methods.tree import trainer
from tests import agreement, calculator, students, tree_students
from tests.shell import as_json, attempt, output, prose, refusal, text_of, write
from tests.steps import forest_by_hand
from tests.steps.test_every_step import assert_right
from tests.trace.test_json import errors

HOUSES = """
data: {Size: [800, 900, 1000, 1200, 1500], Price: [100, 130, 150, 180, 210]}
settings: {algo: forest, depth: 1, samples: [[1, 1, 2, 4, 5], [2, 3, 3, 5, 5]]}
"""


def long_table(n_classes, n_rows=260):
    random = np.random.RandomState(0)
    X = random.rand(n_rows, 4).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.randn(n_rows) / 10
    y = (y.argsort().argsort() * n_classes // n_rows) if n_classes else y
    return X, y, {**{f"x{i}": column for i, column in enumerate(X.T)}, "y": y}


def test_two_given_samples_by_hand():
    """The stumps predict 110 or 195 at Size 1050, and 430/3 or 210 at 1250."""
    trace = as_json(f"run {write('houses.yaml', HOUSES)}")
    first, second = trace["iterations"]
    assert (first["draws"], second["draws"]) == ([2, 1, 0, 1, 1], [0, 1, 2, 0, 2])
    low = 430 / 3
    assert trace["predictions"] == pytest.approx([*[(110 + low) / 2] * 3, (195 + low) / 2, 202.5])
    assert first["out_of_bag_error"] == (150 - 110) ** 2
    expected = ((100 - low) ** 2 + (150 - 110) ** 2 + (180 - low) ** 2) / 3
    assert second["out_of_bag_error"] == pytest.approx(expected)
    page = prose("run houses.yaml --fractions")
    assert "is not counted at all. That leaves out 2 rows (2, 5)." in page
    assert "+ (180 − 430/3)²) / 3 = 43400/27" in page


def test_samples_that_leave_no_row_out():
    flags = "house --algo forest --samples 1,2,3,4,5"
    assert as_json(f"run {flags}")["iterations"][0]["out_of_bag_error"] is None
    assert "no row is left to test a tree on" in prose(f"run {flags}")
    assert as_json(f"run {flags}")["predictions"] == as_json("run house --algo tree")["predictions"]


def test_the_vote_and_the_mean_may_differ():
    """In every tree the first four rows are one leaf, with shares of b of 1/3, 1/3 and 1."""
    columns = {"x": [1, 1, 1, 1, 2], "y": list("aabba")}
    run = gbexplain.run(columns, algo="forest", samples=[[1, 2, 3, 5], [1, 1, 4, 5], [3, 4, 5]])
    assert run.predictions[0] == pytest.approx(5 / 9)
    page = " ".join(text_of(run).split())
    assert "1 0.3333 0.3333 1 2:1 a 0.5556 b a" in page
    assert "The majority and p disagree on IDs 1, 2, 3, 4," in page


def test_a_mean_of_one_half_is_a_tie_whatever_rounding_leaves():
    columns = {"x": [1, 1], "y": ["a", "b"]}
    samples = [[1] * (10 - n) + [2] * n for n in (4, 8, 3)]
    assert (0.4 + 0.8 + 0.3) / 3 > 0.5
    run = gbexplain.run(columns, algo="forest", samples=samples)
    assert run.predictions.tolist() == [0.5, 0.5]
    assert json.loads(run.predict(id=1).to_json())["rows"][0]["predicted_class"] == "a"


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_scikit_learns_own_forest_given_its_samples(n_classes):
    X, y, columns = long_table(n_classes)
    kind = ensemble.RandomForestClassifier if n_classes else ensemble.RandomForestRegressor
    theirs = kind(16, max_depth=1, max_features=None, oob_score=True, random_state=0).fit(X, y)
    samples = [(rows + 1).tolist() for rows in theirs.estimators_samples_]
    criterion = "gini" if n_classes else None
    ours = gbexplain.run(columns, algo="forest", depth=1, samples=samples, criterion=criterion)
    error = ours.trace.algorithm.iteration_fields(ours.trace, ours.trace.tree(16))
    if n_classes:
        assert error["out_of_bag_error"] == pytest.approx(1 - theirs.oob_score_)
        shares = theirs.predict_proba(X)
        np.testing.assert_allclose(ours.predictions, shares if n_classes > 2 else shares[:, 1])
    else:
        assert error["out_of_bag_error"] == pytest.approx(
            np.mean((theirs.oob_prediction_ - y) ** 2)
        )
        np.testing.assert_allclose(ours.predictions, theirs.predict(X))
    found = json.loads(ours.importance().to_json())["features"]
    np.testing.assert_allclose([x["library_default"] for x in found], theirs.feature_importances_)


def test_draws_depend_only_on_the_seed_and_the_place():
    def trees(flags):
        found = as_json(f"run iris --algo forest --max-features 2 --depth 2 {flags}")["iterations"]
        return [(x["draws"], [n["drawn_features"] for n in x["trees"][0]["nodes"]]) for x in found]

    three = trees("-n 3 --max-candidates 1")
    assert (
        trees("-n 2 --max-candidates 1") == three[:2] != trees("-n 2 --seed 1 --max-candidates 1")
    )
    assert [sum(draws) for draws, _ in three] == [150] * 3
    assert (
        three[0][0][:6]
        == np.bincount(np.random.RandomState([0, 1]).randint(150, size=150))[:6].tolist()
    )
    firsts = Counter(feature_order(0, m, path, 4)[0] for m in range(500) for path in ("L", "R"))
    assert all(200 < count < 300 for count in firsts.values())


@pytest.mark.parametrize("seed", range(30))
def test_seeded_forests(seed, monkeypatch):
    columns, options, trace, forest = forest_by_hand.worked(seed)
    assert errors("trace", trace) == []
    assert (
        json.loads(output(f"run {write('t.json', json.dumps(trace))} --json"))["iterations"]
        == trace["iterations"]
    )
    for m, iteration in enumerate(trace["iterations"]):
        assert iteration["out_of_bag_error"] == pytest.approx(forest.out_of_bag(m + 1)[2])
        for node in iteration["trees"][0]["nodes"]:
            tried = {candidate["feature"] for candidate in node["candidates"]}
            assert tried <= set(node["drawn_features"] or options["features"])
    assert_right(*forest_by_hand.problem(seed), seed)
    monkeypatch.setenv("COLUMNS", "2000")
    run = gbexplain.run(columns, **options)
    for report in (run, run.predict(id=1), run.shap(id=2), run.importance()):
        page = text_of(report, detail="full" if seed % 2 else "normal")
        assert calculator.check(calculator.lines_of_text(page))[0] == []
        assert not re.search(r"(?i)boosting|η|raw score|residual", page)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_features_are_drawn_on_a_long_table_too(n_classes):
    options = {"algo": "forest", "max_features": 2, "iterations": 2, "depth": 5}
    options["criterion"] = "gini" if n_classes else None
    assert "difference" not in agreement.findings(long_table(n_classes)[2], options)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("algo", ["tree", "forest"])
def test_verify_agrees(algo, seed):
    assert "difference" not in agreement.findings(*agreement.tree_problem(seed, algo))


@pytest.mark.parametrize(
    ("flags", "changes", "what"),
    [
        ("--algo tree", {"max_depth": 2}, "split"),
        ("--algo tree --depth 3", {"max_features": 1}, "split"),
        ("--algo tree --max-leaves 4", {"max_leaf_nodes": 3}, "split"),
        ("--algo tree --ccp-alpha 0.01", {"ccp_alpha": 0.1}, "pruning"),
        ("--algo forest --depth 2", {"class_weight": {0: 2}}, "cover"),
    ],
)
def test_verify_notices_another_tree(flags, changes, what, monkeypatch):
    real = trainer.fitted

    def other(inputs, X, weights, **own):
        is_whole = "ccp_alpha" in changes and not own  # the tree before pruning is left as it is
        return real(inputs, X, weights, **({} if is_whole else changes))

    monkeypatch.setattr(trainer, "fitted", other)
    outcome = attempt(f"verify iris {flags} --json")
    assert (outcome.status, json.loads(outcome.out)["differences"][0]["what"]) == (1, what)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("verify iris --algo tree --criterion gain-ratio", "has no --criterion gain-ratio"),
        ("verify picnic --algo forest --multiway", "only split two ways"),
        ("verify picnic --algo forest --max-features 1", "0/1 column"),
        ("run house --algo forest --max-features 3", "only 2 features"),
        ("run house --algo forest --samples 1,9", "Sample 1 has '9'"),
        ("run house --algo forest --samples 1,,2", "a list of ids for each tree"),
        ("run house --algo forest --samples 1,2 -n 2", "2 trees need a sample each"),
        ("run house --algo tree --max-features 1", "belongs to forest"),
        ("influence house --algo forest --id 3", "not for a forest"),
    ],
)
def test_what_is_refused(line, words):
    assert words in refusal(line)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_compare_has_one_measure_for_every_method(n_classes):
    tables = {}
    _, y, columns = long_table(n_classes, 60)
    for name, rows in (("train.json", slice(40)), ("test.json", slice(40, None))):
        tables[name] = {key: column[rows].tolist() for key, column in columns.items()}
        lines = [",".join(map(str, row)) for row in zip(*tables[name].values(), strict=True)]
        write(name.replace("json", "csv"), "\n".join([",".join(columns), *lines]))
    flags = f"train.csv --test test.csv --depth 2{' --categorical y' * bool(n_classes)}"
    found = as_json(f"compare {flags} --vary algo=tree,forest,gb")
    assert errors("compare", found) == []
    for run in found["runs"]:
        rows = as_json(f"predict {flags} --algo {run['value']} --rows test.csv")["rows"]
        if n_classes:
            misses = np.array([int(row["predicted_class"]) for row in rows]) != y[40:]
        else:
            misses = (np.array([row["prediction"] for row in rows]) - y[40:]) ** 2
        assert run["held_out_error"] == pytest.approx(misses.mean())
    held = {run["value"]: round(run["held_out_error"], 12) for run in found["runs"]}
    best = " and ".join(f"algo = {name}" for name in held if held[name] == min(held.values()))
    verdict = (
        "every run has the same" if len(set(held.values())) == 1 else f"is lowest with {best}."
    )
    assert verdict in prose(f"compare {flags} --vary algo=tree,forest,gb")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("house --algo tree --vary depth=1,2", "only one of them splits"),
        ("weather --vary criterion=gini,entropy", "They make the same splits and leaves"),
        ("house --algo forest --depth 1 -n 1 --vary seed=0,3", "With seed = 3: Tree 1's sample"),
    ],
)
def test_compare_says_where_trees_of_one_method_part(line, words):
    page = prose(f"compare {line}")
    assert words in page
    assert not re.search("η|Base", page)


def test_a_worksheet_keeps_its_seed():
    output(
        "worksheet house --algo forest --max-features 1 -n 2 --depth 1 --seed 7 --format text -o hw"
    )
    problem = next(iter(Path("hw/teacher").rglob("problem.yaml")))
    assert yaml.safe_load(problem.read_text())["settings"]["seed"] == 7


def test_a_paper_follows_the_students_own_tree():
    """With Size < 850 in tree 1, row 3 is out of the bag with (130 + 180 + 210) / 3."""
    answers = {"iteration1.root.split": "Size < 850", "iteration1.out_of_bag_error": "544.44"}
    marked = gbexplain.grade(write("houses.yaml", HOUSES), answers).students[0]
    assert [item.verdict for item in marked.items] == ["wrong", "carried"]


@pytest.mark.parametrize("seed", [1056, 1021, 1065, 1070, *range(11)])
def test_simulated_students_of_one_tree(seed):
    course = [seed], tree_students.exercise, tree_students.Student
    assert [students.charged(marked) for _, marked in students.honest_papers(*course)] == [[]]
    for _, slip, marked in students.slipped_papers(*course):
        assert students.charged(marked)[0] == slip
