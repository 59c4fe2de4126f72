"""A decision tree's lesson: each node in turn, any pruning, and the tree as rules."""

import shlex
from collections.abc import Iterator
from itertools import count

from gbexplain.document import Code, Equations, Heading, Paragraph, Text, joined
from gbexplain.expression import Symbol
from gbexplain.methods.tree.narrator import TreeNarrator, of_split
from gbexplain.methods.tree.node_steps import links_of, measure_word, of_tree
from gbexplain.methods.tree.pruning import is_cut
from gbexplain.methods.tree.totals import TreeTotals
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, Page, capitalised, left_out, table
from gbexplain.narrate.run import candidates, charts, summary, trees
from gbexplain.narrate.run.leaf_queue import leaf_queue
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import Outline
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import ROOT, branches_of, child
from gbexplain.steps.givens import node_name
from gbexplain.trace.nodes import Node, Tree

_NODES_OF_A_LESSON = 4
_RULES = 16
_LINKS = 12


def _narrator(page: Page) -> TreeNarrator:
    narrator = narrator_of(page)
    assert isinstance(narrator, TreeNarrator)
    return narrator


def what_is_predicted(page: Page) -> str:
    target = page.data.target.name
    if classes := page.data.classes:
        target = f"a row's class, {listing(classes, 4, 'or')},"
    return f"A decision tree predicts {target} by asking about one feature at a time."


def method(page: Page) -> Blocks:
    """The words for a tree's parts, and any limits on its growth."""
    kinds = {feature.levels is None for feature in page.data.features}
    branches = "two branches, L for yes and R for no"
    if page.settings.splits_by_value and False in kinds:
        page.first("text")
        by_value = "a branch for each value of a"
        branches = (
            f"{by_value} text feature, or else {branches}"
            if True in kinds
            else f"{by_value} feature"
        )
    answer = "class" if page.data.classes else page.data.target.name
    yield Paragraph(
        (
            f"{what_is_predicted(page)} A node is a group of rows, and the root has them all. "
            f"A split divides a node into new ones, with {branches}. A leaf is a node that is not "
            f"split. A node is pure if its rows all have the same {answer}. ",
            _narrator(page).about_settings(),
        )
    )
    if page.steps.is_weighted:
        yield Paragraph(f"Rows are weighted: {_narrator(page).row_weights}.")


def _node(page: Page, node: Node) -> Blocks:
    """What a node holds, its candidates, and which of them wins."""
    narrator = _narrator(page)
    group = of_tree(page.steps.group(node))
    rows = narrator.rows_of(node)
    holds = (": ", narrator.counts(group)) if group.classes else ""
    lines = narrator.impurity_lines(group)
    known = f", with {measure_word(page.settings)} ", page.figures.of(group.impurity)
    tries = " Each split that it could make is a candidate." if page.first("candidates") else ""
    yield Paragraph((f"It has {rows}", holds, "" if lines else known, ".", tries))
    if lines:
        yield Equations(lines)
    yield from candidates.candidate_tables(page, node)
    if node.path == ROOT:
        yield from charts.gains(page, node)
    if node.split is None:
        yield Paragraph(trees.why_no_split(page, node), "verdict")
        return
    yield candidates.verdict(page, node)
    if node.chosen_by:
        yield from candidates.listed_otherwise(page, node, node.split)
    elif not node.split.gain:
        yield Paragraph("It gains nothing, but is made all the same, since a split below it may.")
    yield from candidates.missing_direction(page, node, node.split)
    if page.first("worked split") or page.detail == "full":
        yield from narrator.work_out(page.steps.division(node, node.split))
        yield from _what_comes_next(node)


def _what_comes_next(node: Node) -> Blocks:
    pure = [below.path for below in node.children if below.stop == "pure"]
    further = [below.path for below in node.children if below.children]
    said = []
    if pure:
        are = "are pure, so they are leaves" if len(pure) > 1 else "is pure, so it is a leaf"
        said.append(f"{listing(pure)} {are}.")
    if further:
        said.append(f"{listing(further)} {'are' if len(further) > 1 else 'is'} split in turn.")
    if said:
        yield Paragraph(" ".join(said))


def growing(page: Page, tree: Tree) -> Blocks:
    """A section for each of the first nodes, and then for the order of the splits and pruning."""
    numbers = count(1)

    def step(title: str) -> Heading:
        return Heading(f"Step {next(numbers)}. {title}", 2)

    searched = [node for node in tree.nodes if node.was_searched]
    usual = 0 if page.detail == "brief" else _NODES_OF_A_LESSON if page.is_small else 1
    most = EVERYTHING if page.detail == "full" else usual
    for node in searched[:most]:
        yield step(capitalised(node_name(node.path)))
        yield from _node(page, node)
    if len(searched) > most > 0:
        path = searched[most].path
        which = f" --iteration {tree.iteration}" if tree.iteration > 1 else ""
        example = Code(f"split --node {shlex.quote(path)}{which}")
        opening = "The other nodes are split in the same way. "
        yield Paragraph(
            (
                opening,
                Code("--detail full"),
                " works them all out, and ",
                example,
                " works out one.",
            ),
            "aside",
        )
    if page.settings.max_leaves and tree.root.children and most:
        yield step("The order of the splits")
        yield from leaf_queue(page, tree)
    if page.settings.ccp_alpha is not None and tree.root.children:
        yield step("Pruning")
        yield from _pruning(page, tree)


def _pruning(page: Page, tree: Tree) -> Blocks:
    ccp_alpha = page.settings.ccp_alpha or 0
    links = [x for path, x in links_of(page.steps, tree.iteration).items() if path == x.path]
    yield Paragraph(
        "To prune is to turn a split back into a leaf. A node's cost R is its "
        f"{measure_word(page.settings)} times its share of all the rows. A split's effective α is "
        "the cost that pruning it adds, for each leaf that this saves. The split with the lowest "
        "is the weakest link. It goes first, and the splits above it are worked out again."
        + (" A forced split is never pruned." if page.settings.force else "")
    )
    if not links:
        return
    n_cut = sum(is_cut(link, ccp_alpha) for link in links)
    most = EVERYTHING if page.detail == "full" else _LINKS
    first = max(0, min(n_cut - most // 2, len(links) - most))  # those around the setting
    shown = range(len(links))[first : first + most]
    splits = [of_split(page.steps.division(tree.by_path[links[i].path])) for i in shown]
    n_leaves = [sum(not node.children for node in tree.nodes)]
    for link in links:
        n_leaves.append(n_leaves[-1] - len(link.leaves) + 1)
    one = splits[0]
    steps = one.whole_node.cost, one.leaves_cost, one.effective_alpha
    yield Equations([("", page.line(step)) for step in steps])
    columns: list[Column] = [
        ("Weakest link", "l", [split.path for split in splits]),
        page.numbers("R(node)", [split.whole_node.cost for split in splits]),
        page.numbers("R(leaves)", [split.leaves_cost for split in splits]),
        ("Leaves", "r", [str(len(links[i].leaves)) for i in shown]),
        page.numbers(Symbol("α"), [split.effective_alpha for split in splits], True),
        ("Leaves left", "r", [str(n_leaves[i + 1]) for i in shown]),
        ("", "l", ["pruned" if i < n_cut else "kept" for i in shown]),
    ]
    yield table(columns, answers=3)
    yield from left_out(len(shown), len(links), "link", "--detail full")
    verdict = "With a setting of α = 0, nothing is pruned."
    if ccp_alpha:
        outcome = f"goes from {n_leaves[0]:,} leaves to {n_leaves[n_cut]:,}"
        verdict = (
            f"A link is pruned if its α is at most {in_full(ccp_alpha)}, so the tree "
            f"{outcome if n_cut else 'stays as it is'}."
        )
    yield Paragraph(verdict, "verdict")


def conditions(page: Page, leaf: Node) -> list[str]:
    """From the root down, without a threshold that a later one makes needless."""
    features = page.data.features
    found: dict[object, str] = {}
    path = ROOT
    for branch in branches_of(leaf.path):
        split = leaf.tree.grown[path].split
        assert split is not None
        is_replaced = split.threshold is not None and not features[split.feature].n_missing
        found[(split.feature, branch) if is_replaced else path] = split.condition(features, branch)
        path = child(path, branch)
    return list(found.values())


def _rules(page: Page, tree: Tree) -> Blocks:
    narrator = _narrator(page)
    leaves = tree.leaves[: EVERYTHING if page.detail == "full" else _RULES]
    groups = [page.steps.group(leaf) for leaf in leaves]
    are_pure = all(leaf.stop == "pure" for leaf in tree.leaves)
    about = "" if are_pure else f"{narrator.about_leaves()} "
    yield Paragraph(
        f"{about}The way to each leaf is a rule, and the leaf is named by its branches:"
    )
    yield table(
        [
            ("Leaf", "l", [leaf.path for leaf in leaves]),
            ("If", "l", [" and ".join(conditions(page, leaf)) or "always" for leaf in leaves]),
            (
                page.data.target.name,
                "l" if narrator.classes else "r",
                list(map(narrator.prediction, groups)),
            ),
        ],
        answers=1,
    )
    yield from left_out(len(leaves), len(tree.leaves), "rule", "--detail full")


def finished_tree(page: Page, tree: Tree) -> Blocks:
    if not tree.root.was_searched:
        yield Paragraph(trees.why_no_split(page, tree.root), "verdict")
    yield trees.picture(page, tree)
    yield from _rules(page, tree)


def _how_it_does(page: Page) -> Iterator[Text]:
    totals = page.steps.totals(1)
    assert isinstance(totals, TreeTotals)
    figures = page.figures
    is_held = page.problem.held_out is not None
    if not page.data.classes:
        yield "On the training rows its MSE is ", figures.of(totals.mean_loss), "."
        if is_held:
            yield "On the held-out rows it is ", figures.of(totals.held_out_mean_loss), "."
        return
    if totals.is_wrong.any():
        weighted = "weighted " if page.steps.is_weighted else ""
        wrong = f"{totals.is_wrong.sum():,} of the {page.data.n_rows:,} training rows"
        yield (
            f"It gets {wrong} wrong, a {weighted}share of ",
            figures.of(totals.training_error),
            ".",
        )
    else:
        yield f"It gets all {counted(page.data.n_rows, 'training row')} right."
    if is_held:
        yield (
            "Of the held-out rows it gets a share of ",
            figures.of(totals.held_out_error),
            " wrong.",
        )


def lesson(page: Page) -> Blocks:
    tree = page.steps.tree(1)
    yield Heading("How a tree is grown")
    yield from method(page)
    yield from candidates.introduce_scores(page)
    yield from growing(page, tree)
    yield Heading("The tree")
    yield from finished_tree(page, tree)
    said = list(_how_it_does(page))
    if any(x.grown.split and x.grown.split.is_multiway and not x.stop for x in tree.nodes):
        said.append("A new row whose value has no branch at a node follows the largest branch.")
    yield Paragraph(joined(said, " "))
    if not page.data.classes:
        yield from charts.fit(page, tree)
    if not page.is_small or page.detail == "full":
        yield from summary.importance(page)
        if not tree.root.stop:
            yield Paragraph(
                "Each split's gain counts n times, for the n rows of its node.", "aside"
            )


OUTLINE = Outline(
    what_is_predicted=what_is_predicted,
    method=method,
    where_rows_start=lambda page: "There is no base: a row's prediction is that of its leaf.",
    lesson=lesson,
)
