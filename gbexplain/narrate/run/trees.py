"""A tree as a whole: γ's verdicts, why nodes stayed leaves, the leaf weights, and its picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import partial
from typing import NamedTuple, TypeVar

from gbexplain.document import Block, Branch, Cases, Code, Equations, Heading, Paragraph, Text
from gbexplain.engine.search import BLOCKED
from gbexplain.narrate.meanings import MEANINGS
from gbexplain.narrate.page import EVERYTHING, AnyPage, Blocks, Page, left_out
from gbexplain.narrate.run.candidates import why_blocked
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.stored_checks import stored_size
from gbexplain.narrate.worked_line import worked
from gbexplain.problem import limits
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.options import as_flags
from gbexplain.problem.splits import NO_SPLIT, ROOT, depth_of
from gbexplain.steps.givens import node_name
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trace.remedies import remedies

AnyNode = TypeVar("AnyNode")

_LEAVES, _LEVELS = 8, 4
_STOPS = {
    "max_leaves": "no more leaves allowed",
    "one_row": "one row",
    "pure": "pure",
    "no_candidates": "nothing to split on",
    "blocked": "every split blocked",
    "no_gain": "no split gains",
    "gamma": "gain below γ",
}


def place_name(node: Node) -> str:
    tree = node.tree
    if not node.inputs.setup.settings.has("iterations"):
        return node_name(node.path)
    of_class = f"class {tree.class_name}, " if tree.class_name else ""
    at = ROOT if node.path == ROOT else f"node {node.path}"
    return f"iteration {tree.iteration}, {of_class}{at}"


def heading(word: str, number: int, count: int) -> Heading:
    return Heading(f"{word} {number} of {count}", in_sequence=True)


def class_heading(name: str) -> Heading:
    return Heading(f"The tree for {name}", 2)


def _shown(page: Page, nodes: list[Node]) -> list[Node]:
    return nodes if page.detail == "full" else nodes[:_LEAVES]


def gamma_verdict(page: Page, node: Node) -> Text:
    split, gamma = page.steps.division(node), page.steps.setting("gamma")
    compared = split.compared_with_gamma
    digits = page.figures.digits_beside(compared.value, gamma.value, node.is_below_gamma)
    figures = replace(page.figures, digits=digits)
    gain: Text = "its gain, ", figures.of(compared)
    if compared is split.half_gain:
        gain = "half its gain, ", worked(figures, compared)
    side = "below" if node.is_below_gamma else "at least"
    comparison = gain, f", is {side} γ = ", figures.of(gamma)
    at = f" at {node_name(node.path)}" if page.settings.depth > 1 else ""
    subject = page.split_text(split, with_missing=False), at
    if node.stop in ("pruned", "gamma"):
        return (
            subject,
            " is pruned: " if node.stop == "pruned" else " is not made: ",
            comparison,
            ".",
        )
    if not node.is_below_gamma:
        return subject, " is kept: ", comparison, "."
    reason = (
        "a forced split is never pruned"
        if node.chosen_by == "force"
        else "a split under it is kept"
    )
    return subject, " is kept although ", comparison, f", because {reason}."


def pruning_verdict(page: Page, node: Node) -> Text:
    return gamma_verdict(page, node) if page.settings.gamma else narrator_of(page).on_pruning(node)


def pruning(page: Page, tree: Tree) -> Blocks:
    splits = sorted(
        (node for node in tree.nodes if node.grown.split), key=lambda node: -depth_of(node.path)
    )
    if not page.settings.gamma or not splits or tree.stored:
        return
    if page.first("pruning"):
        order = " Pruning works from the bottom up, and stops at the first split that is kept."
        has_order = len(splits) > 1 and page.trace.prunes_afterwards
        yield Paragraph(MEANINGS["pruned"] + (order if has_order else ""))
    shown = _shown(page, splits)
    yield from (
        Paragraph(gamma_verdict(page, node), "verdict" if node.stop else "plain") for node in shown
    )
    yield from left_out(len(shown), len(splits), "split", "--detail full")


def _at_most(value: float) -> float:
    """A short decimal that is no more than the value."""
    return float(Context(prec=4, rounding=ROUND_FLOOR).plus(Decimal(f"{float(value):.10g}")))


def _why_no_candidates(node: Node) -> str:
    drawn = " that was drawn" if node.inputs.draw.features else ""
    if node.inputs.setup.settings.max_bin and node.best_of_every_gap:
        return f"no edge of a bin, and no group of categories, divides the rows on a feature{drawn}"
    return f"the rows are alike in every feature{drawn}"


def why_no_split(page: Page, node: Node) -> Text:
    """Why a node is a leaf, and which setting would change that."""
    opening = "This tree makes no split" if node.path == ROOT else f"Node {node.path} stays a leaf"
    if node.split and node.split.rule == NO_SPLIT:
        return f"{opening}, so every row gets the same vote."
    best = next(iter(node.candidates.records(node.candidates.top(1))), None)
    reason: Text
    if node.stop == "max_leaves" and page.settings.splits_by_value:
        reason = f"its best split does not fit within {page.settings.max_leaves} leaves"
    elif node.stop in ("pruned", "gamma"):
        reason = narrator_of(page).why_pruned
    elif node.stop == "blocked" and best:
        rules = [BLOCKED[code] for code in sorted(set(node.candidates.scored.blocked.tolist()))]
        causes = listing((why_blocked(page, rule) for rule in rules if rule), last="or")
        reason = f"every candidate is blocked, because {causes}"
    elif node.stop == "pure" or (node.stop == "no_gain" and not node.sse):
        reason = f"{narrator_of(page).nothing_to_separate}, so there is nothing to separate"
    elif node.stop == "no_gain" and best:
        gain = page.figures.of(page.steps.division(node, best).gain)
        reason = (
            f"no candidate that is allowed gains anything. The best, {best.text}, has gain ",
            gain,
        )
    else:
        reason = {
            "one_row": "there is only one row" if node.n else "no row was drawn for it",
            "max_depth": f"it is at the depth limit of {page.settings.depth}",
            "max_leaves": f"the tree reached its {page.settings.max_leaves} leaves first",
            "model": "the model has a leaf here",
        }.get(node.stop or "", _why_no_candidates(node))
    is_open = node.stop in ("pruned", "gamma", "blocked", "no_gain", "no_candidates")
    wanted = remedies(node) if is_open else {}
    if wanted:
        flags = " ".join(as_flags({name: _at_most(value) for name, value in wanted.items()}))
        is_first = node.path == ROOT and node.tree.iteration == 1
        proviso = "" if is_first else ", if the steps before it stayed the same"
        # The candidates of finer bins have not been scored, so nothing is promised for them.
        outcome = f"would split{proviso}" if best else "may split"
        return (f"{opening}: ", reason, ". With ", Code(flags), f" it {outcome}.")
    if node.stop == "no_gain" and node.sse and node.path == ROOT and len(node.candidates) > 1:
        return (
            (f"{opening}: ", reason, ". Two splits together may still help: try "),
            Code("--force"),
            " with ",
            Code("--depth 2"),
            ".",
        )
    return f"{opening}: ", reason, "."


def leaf_weights(page: Page, tree: Tree) -> Blocks:
    leaves = [leaf for leaf in _shown(page, tree.leaves) if leaf.n]
    yield from narrator_of(page).introduce_weights()
    narrator = narrator_of(page)
    if lines := [x for leaf in leaves for x in narrator.weight_lines(page.steps.group(leaf))]:
        yield Equations(lines)
    yield from left_out(len(leaves), len(tree.leaves), "leaf", "--detail full")


class Sketch(NamedTuple):
    """What a drawing shows of one node."""

    label: Text
    details: Sequence[Text]
    edges: Sequence[Text] = ()  # the words on its branches
    muted: bool = False
    is_pruned: bool = False


def drawn(
    page: AnyPage,
    node: AnyNode,
    edge: Text,
    levels: int,
    children: Callable[[AnyNode], list[AnyNode]],
    sketch: Callable[[AnyNode], Sketch],
) -> Branch:
    """Any kind of tree, from this node down. At the root, the `edge` is the tree's name."""
    own = sketch(node)
    below = children(node)
    if below and not levels:
        for each in below:
            below += children(each)
        more = counted(len(below), "node") + " below" + ("" if page.is_full else " (--detail full)")
        details = [*own.details, more]
        return Branch(own.label, details, edge, muted=own.muted, is_cut_off=not own.is_pruned)
    if own.is_pruned and not page.pictures:
        return Branch(own.label, own.details, edge, muted=own.muted)
    left = min(levels, limits.WRITTEN_DEPTH) - 1
    sides = zip(below, own.edges, strict=True)
    branches = [drawn(page, side, word, left, children, sketch) for side, word in sides]
    if own.is_pruned:
        branches = [
            Branch(("(", b.label, ", removed)"), (), b.edge, b.children, True) for b in branches
        ]
    return Branch(own.label, own.details, edge, branches, own.muted)


def picture(page: Page, tree: Tree) -> Block:
    """A stump is a formula, and anything more is drawn."""
    root = tree.root
    narrator = narrator_of(page)
    if tree.depth == 1 and not root.stop and narrator.writes_stumps and not page.pictures:
        whens: list[Text] = [("if ", _condition(page, root)), "otherwise"]
        values = [narrator.leaf_value(page.steps.group(leaf)) for leaf in root.children]
        cases = [(x, (when, note)) for (x, note), when in zip(values, whens, strict=True)]
        return Cases(narrator.tree(tree.iteration), cases)
    levels = EVERYTHING if page.is_full else _LEVELS
    name = narrator.tree(tree.iteration)
    return drawn(page, root, name, levels, lambda node: node.children, partial(_sketch, page))


def _condition(page: Page, node: Node) -> Text:
    split = page.steps.division(node)
    return page.split_text(split, bool(page.data.features[split.split.feature].n_missing))


def _details(page: Page, node: Node) -> tuple[list[Text], list[Text]]:
    """A node's weight, and its size."""
    group, figures = page.steps.group(node), page.figures
    weight = narrator_of(page).leaf_details(group) if node.stop else []
    size: list[Text] = [narrator_of(page).node_size(group)]
    if node.stored and node.n != node.stored.cover and narrator_of(page).shows_stored_cover:
        stored = page.steps.stored(group.at._replace(field="cover"))
        size.append((stored_size(page), figures.of(stored)))
    elif not node.stored and narrator_of(page).shows_hessians(node):
        size.append(("H = ", figures.of(group.H)))
    return weight, size


def _sketch(page: Page, node: Node) -> Sketch:
    weight, size = _details(page, node)
    is_gone = node.kind == "removed"
    as_leaf = narrator_of(page).leaf_label(page.steps.group(node)) if node.stop else ""
    if not node.children:
        stop = _STOPS.get(node.stop or "") if not is_gone and node.path != ROOT else None
        details = [*weight, *size, stop] if stop else [*weight, *size]
        return Sketch(as_leaf, details, muted=is_gone)
    division = page.steps.division(node)
    label = _condition(page, node)
    score = narrator_of(page).split_detail(division)
    details = [score, *size]
    if node.stop:
        details = [*weight, *size, ("pruned: ", label, " (", score, ")")]
    elif node.chosen_by == "force":
        details.append("forced")
    elif node.chosen_by is None and node.is_tied:
        details.append("tied")
    edges = division.split.answers(page.data.features)
    return Sketch(as_leaf or label, details, edges, muted=is_gone, is_pruned=bool(node.stop))
