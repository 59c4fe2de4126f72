"""A tree as a whole: γ's verdicts, why nodes stayed leaves, the leaf weights, and its picture."""

from decimal import ROUND_FLOOR, Context, Decimal

from gbexplain.document import Block, Branch, Cases, Code, Equations, Paragraph, Text
from gbexplain.engine import tree as engine
from gbexplain.engine.search import BLOCKED
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out
from gbexplain.narrate.run.candidates import why_blocked
from gbexplain.narrate.run.split_arithmetic import introduce_weights, weight_worked_out
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.options import as_flags
from gbexplain.problem.splits import ROOT, child, depth_of
from gbexplain.trace.nodes import Node, Tree

_LEAVES, _LEVELS = 8, 4
_STOPS = {
    "max_leaves": "no more leaves allowed",
    "one_row": "one row",
    "no_candidates": "nothing to split on",
    "blocked": "every split blocked",
    "no_gain": "no split gains",
    "gamma": "gain below γ",
}


def node_name(path: str) -> str:
    return "the root" if path == ROOT else f"node {path}"


def place_name(node: Node) -> str:
    tree = node.tree
    of_class = f"class {tree.class_name}, " if tree.class_name else ""
    at = ROOT if node.path == ROOT else f"node {node.path}"
    return f"iteration {tree.iteration}, {of_class}{at}"


def _leaf_name(path: str) -> str:
    return "one leaf" if path == ROOT else f"leaf {path}"


def _shown(page: Page, nodes: list[Node]) -> list[Node]:
    return nodes if page.detail == "full" else nodes[:_LEAVES]


def against_gamma(page: Page, gain: float) -> tuple[str, str]:
    """The gain as it is compared, and γ."""
    halved = page.settings.gain == "paper"
    compared = page.figures.apart(gain / 2 if halved else gain, page.trace.setup.gamma)[0]
    text = (
        f"half its gain, ½ × {page.figures.fixed(gain)} = {compared},"
        if halved
        else f"its gain, {compared},"
    )
    return text, f"γ = {in_full(page.settings.gamma)}"


def gamma_verdict(page: Page, node: Node) -> str:
    grown = node.grown
    assert grown.split is not None
    gain, gamma = against_gamma(page, grown.gain)
    subject = grown.split.text(page.data.features) + f" at {node_name(node.path)}" * (
        page.settings.depth > 1
    )
    if node.stop in ("pruned", "gamma"):
        return (
            f"{subject} is {'pruned' if node.stop == 'pruned' else 'not made'}: "
            f"{gain} is below {gamma}."
        )
    if not node.is_below_gamma:
        return f"{subject} is kept: {gain} is at least {gamma}."
    reason = (
        "a forced split is never pruned"
        if node.chosen_by == "force"
        else "a split under it is kept"
    )
    return f"{subject} is kept although {gain} is below {gamma}, because {reason}."


def pruning(page: Page, tree: Tree) -> Blocks:
    splits = sorted(
        (node for node in tree.nodes if node.grown.split), key=lambda node: -depth_of(node.path)
    )
    if not page.is_xgb or not splits or tree.stored:
        return
    if not page.settings.gamma:
        if page.first("no gamma"):
            yield Paragraph("With γ = 0, any split that gains is kept, so nothing is pruned.")
        return
    if len(splits) > 1 and page.trace.setup.conventions.gamma_prunes and page.first("pruning"):
        yield Paragraph(
            "Pruning works from the bottom up, and stops at the first split that is kept."
        )
    shown = _shown(page, splits)
    yield from (
        Paragraph(gamma_verdict(page, node), "verdict" if node.stop else "plain") for node in shown
    )
    yield from left_out(len(shown), len(splits), "split", "--detail full")


def _at_most(value: float) -> float:
    """A short decimal that is no more than the value."""
    return float(Context(prec=4, rounding=ROUND_FLOOR).plus(Decimal(f"{float(value):.10g}")))


def why_no_split(page: Page, node: Node) -> Text:
    """Why a node is a leaf, and which setting would change that."""
    opening = "This tree makes no split" if node.path == ROOT else f"Node {node.path} stays a leaf"
    best = next(iter(node.candidates.records(node.candidates.top(1))), None)
    if node.stop in ("pruned", "gamma"):
        reason = "γ leaves none standing"
    elif node.stop == "blocked" and best:
        rules = [BLOCKED[code] for code in sorted(set(node.candidates.scored.blocked.tolist()))]
        causes = listing((why_blocked(page, rule) for rule in rules if rule), last="or")
        reason = f"every candidate is blocked, because {causes}"
    elif node.stop == "no_gain" and not node.sse:
        reason = "its residuals are all the same, so there is nothing to separate"
    elif node.stop == "no_gain" and best:
        reason = (
            f"no candidate that is allowed gains anything. The best, {best.text}, has gain "
            f"{page.figures.fixed(best.gain)}"
        )
    else:
        reason = {
            "one_row": "there is only one row",
            "max_depth": f"it is at the depth limit of {page.settings.depth}",
            "max_leaves": (
                f"the tree's {page.settings.max_leaves} leaves went to splits that gain more"
            ),
            "model": "the model has a leaf here",
        }.get(node.stop or "", "the rows are alike in every feature")
    remedies = node.remedies() if node.stop in ("pruned", "gamma", "blocked", "no_gain") else {}
    if remedies:
        flags = " ".join(as_flags({name: _at_most(value) for name, value in remedies.items()}))
        is_first = node.path == ROOT and node.tree.iteration == 1
        proviso = "" if is_first else ", if the steps before it stayed the same"
        return (f"{opening}: {reason}. With ", Code(flags), f" it would split{proviso}.")
    if node.stop == "no_gain" and node.sse and node.path == ROOT and len(node.candidates) > 1:
        return (
            f"{opening}: {reason}. Two splits together may still help: try ",
            Code("--force"),
            " with ",
            Code("--depth 2"),
            ".",
        )
    return f"{opening}: {reason}."


def leaf_weights(page: Page, tree: Tree) -> Blocks:
    leaves = [leaf for leaf in _shown(page, tree.leaves) if leaf.n]
    yield from introduce_weights(page)
    if leaves:
        yield Equations(
            [line for n in leaves for line in weight_worked_out(page, n, n.path, n.rows, n.sums)]
        )
    yield from left_out(len(leaves), len(tree.leaves), "leaf", "--detail full")


def picture(page: Page, tree: Tree) -> Block:
    """A stump is a formula, and anything more is drawn."""
    root = tree.root
    if tree.depth == 1 and root.grown.split and not root.stop and not page.pictures:
        with_missing = bool(page.data.features[root.grown.split.feature].n_missing)
        condition = root.grown.split.text(page.data.features, with_missing)
        weights = [page.figures.fixed(leaf.weight) for leaf in root.children]
        name = f"{page.tree_letter}_{tree.iteration}(x)"
        return Cases(name, [(weights[0], f"if {condition}"), (weights[1], "otherwise")])
    return _branch(page, tree, ROOT, "", EVERYTHING if page.detail == "full" else _LEVELS)


def _branch(page: Page, tree: Tree, path: str, edge: str, levels: int) -> Branch:
    node, figures = tree.by_path[path], page.figures
    shown: engine.Node = node.stored or node.grown
    size = f"n = {node.n:,}" + f", H = {figures.short(shown.H)}" * (
        page.is_xgb and node.n != shown.H
    )
    weight = f"w = {figures.fixed(node.weight)}" + f", η × w = {figures.fixed(node.output)}" * (
        page.settings.eta != 1
    )
    is_gone = node.kind == "removed"
    if not node.children or shown.split is None:
        stop = _STOPS.get(node.stop or "") if not is_gone and path != ROOT else None
        return Branch(
            _leaf_name(path), ", ".join(filter(None, [weight, size, stop])), edge, muted=is_gone
        )
    with_missing = bool(len(tree.inputs.setup.features[shown.split.feature].missing_rows))
    label = shown.split.text(page.data.features, with_missing)
    marks = ["forced"] * (node.chosen_by == "force") + ["tied"] * (
        node.chosen_by is None and node.is_tied
    )
    detail = ", ".join([f"gain {figures.fixed(shown.gain)}", size, *marks])
    if node.stop:
        label, detail = (
            _leaf_name(path),
            f"{weight}, {size}, pruned: {label} (gain {figures.fixed(shown.gain)})",
        )
    if not levels:
        below = sum(other.is_under(path) for other in tree.nodes) - 1
        return Branch(
            label, f"{detail}, {counted(below, 'node')} below (--detail full)", edge, muted=is_gone
        )
    sides = zip("LR", ("yes", "no"), strict=True)
    children = [_branch(page, tree, child(path, side), word, levels - 1) for side, word in sides]
    if node.stop:
        children = [
            Branch(f"({b.label}, removed)", "", b.edge, b.children, True) for b in children
        ] * page.pictures
    return Branch(label, detail, edge, children, is_gone)
