"""Leaf-wise growth: which leaves were waiting at each step, and which was split."""

from gbexplain.document import Paragraph, Text, joined
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out, table
from gbexplain.problem.splits import ROOT
from gbexplain.steps.splits import Division
from gbexplain.trace.nodes import Node, Tree

_STEPS, _WAITING = 10, 4


def _offer(page: Page, node: Node) -> Division | None:
    """The split that a leaf would make, if it has one."""
    if node.grown.stop == "max_leaves":
        return page.steps.division(node, node.table.records(node.table.top(1))[0])
    return page.steps.division(node) if node.children else None


def _its_split(node: Node) -> str:
    return f"{node.split_text}{' (forced)' if node.chosen_by == 'force' else ''}"


def leaf_queue(page: Page, tree: Tree) -> Blocks:
    root = page.steps.division(tree.root)
    children = "children" if page.settings.splits_by_value else "two children"
    merit = "gain" if root.worth is root.gain else "n × gain"
    if page.first("queue"):
        yield Paragraph(
            "Every leaf offers its best split, and waits in a queue. At each step the leaf with "
            f"the highest {merit} is split, however deep it lies, and its {children} join the "
            "queue. Of tied leaves, the oldest goes first."
            + (
                " A split that would make too many leaves is passed over."
                if page.settings.splits_by_value
                else ""
            )
            + (" A forced split goes before any other." if page.settings.force else "")
        )
    made, is_whole = tree.splits_in_order, page.detail == "full"
    shown = made[: EVERYTHING if is_whole else _STEPS]
    waiting, queues = {ROOT: root}, list[Text]()

    def queue() -> Text:
        # Gains that differ only by rounding are tied, and so stay in the order of their ages.
        ranked = sorted(waiting.items(), key=lambda x: -float(f"{float(x[1].worth.value):.10g}"))
        first = ranked[: EVERYTHING if is_whole else _WAITING]
        entries: list[Text] = [(f"{path}: ", page.figures.of(x.worth)) for path, x in first]
        return joined(
            [*entries, f"{len(ranked) - len(first)} more"] if len(first) < len(ranked) else entries
        )

    for node in shown:
        queues.append(queue())
        del waiting[node.path]
        waiting |= {x.path: offer for x in node.children if (offer := _offer(page, x))}
    yield table(
        [
            ("Step", "r", [str(i + 1) for i in range(len(shown))]),
            (f"The queue, by {merit}", "l", queues),
            ("Leaf", "l", [node.path for node in shown]),
            ("Its split", "l", [_its_split(node) for node in shown]),
        ]
    )
    yield from left_out(len(shown), len(made), "step", "--detail full")
    if len(shown) == len(made) and waiting:
        n_leaves = sum(not node.children for node in tree.nodes)
        full = f"The tree has its {n_leaves} leaves. Still waiting: "
        yield Paragraph((full, queue(), "."))
    elif len(shown) == len(made):
        yield Paragraph("No leaf has a split left to offer, so the queue is empty.")
