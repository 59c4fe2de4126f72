"""What a decision tree's page says is best, tied, pure or weakest, against a brute force."""

import re

import pytest

import gbexplain
from tests.steps.tree_by_hand import Tree, problem
from tests.verdicts.run_pages import close, number, page_of, says, section, tables


@pytest.mark.parametrize("seed", range(150))
def test_a_whole_page(seed):
    columns, options = problem(seed)
    tree = Tree(columns, options)
    page = page_of(gbexplain.run(columns, **options), detail="full")
    for node in tree.root.below():
        check_node(
            node, section(page, "The root" if not node.depth else f"Node {re.escape(node.path)}")
        )
    if tree.links:
        check_links(tree, section(page, "Pruning"))
    check_rules(tree, section(page, "The tree"))


def check_node(node, text):
    if not node.split:
        assert text is None or " wins " not in text
        assert text is None or len(node.counts) > 1  # a pure node is not searched
        return
    winner, *tied = node.best()
    word = "gain ratio" if node.tree.criterion == "gain-ratio" else "gain"
    says(text, f"{winner.text} wins with {word} #", winner.merit)
    verdict = re.search(r".* wins with .*", text)[0]
    assert ("tied with" in verdict) == bool(tied)
    assert all(each.text in verdict.partition("tied with")[2] for each in tied[:3])
    assert ("only candidate" in verdict) == (len(node.candidates()) == 1)
    assert ("It gains nothing" in text) == (winner.gain < 1e-9)
    said = re.search(r"(?m)^(.*) (?:is|are) pure, so", text)
    pure = [part.path for part in node.split.parts.values() if len(part.counts) == 1]
    assert (re.split(", | and ", said[1]) if said else []) == pure


def check_links(tree, text):
    listed = [(row[0], int(row[3]), number(row[4]), row[6]) for row in tables(text)[0]]
    assert listed == [
        (node.path, count, close(alpha), "pruned" if node.is_pruned else "kept")
        for node, alpha, _, count in tree.links
    ]
    if any(node.is_pruned for node in tree.root.below()):
        grown = sum(not node.split for node in tree.root.below())
        says(text, "goes from # leaves to #.", grown, len(tree.root.leaves()))


def holds(condition, row):
    if condition == "always":
        return True
    name, sign, *value = condition.removesuffix(" (or missing)").split()
    cell = row[name]
    if cell is None:
        return "missing" in condition
    if not value:
        return sign == "present"
    if sign in "=≠":
        return (cell == value[0]) == (sign == "=")
    return (cell < float(value[0])) == (sign == "<")


def check_rules(tree, text):
    rules = tables(text)[0]
    leaves = tree.root.leaves()
    assert [rule[0] for rule in rules] == [leaf.path for leaf in leaves]
    for (_, conditions, answer), leaf in zip(rules, leaves, strict=True):
        met = [row for row in tree.rows if all(holds(x, row) for x in conditions.split(" and "))]
        assert met == leaf.rows
        assert answer == leaf.predicted if tree.classes else number(answer) == close(leaf.mean)
    if tree.classes and tree.error(tree.rows):
        says(text, "share of #.", tree.error(tree.rows))
    elif tree.classes:
        assert f"It gets all {len(tree.rows)} training rows right." in text
