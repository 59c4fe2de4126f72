"""What a page says of one of a forest's trees: its sample, and the features that a node draws."""

import numpy as np

from gbexplain.document import Paragraph
from gbexplain.expression import Expression, Words
from gbexplain.methods.forest.drawing import bootstrap
from gbexplain.methods.forest.steps import counts_of
from gbexplain.methods.tree.narrator import TreeNarrator
from gbexplain.narrate.page import LESSON_ROWS, Blocks, Page
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import ROOT
from gbexplain.steps.step import Key
from gbexplain.trace.nodes import Node, Tree

_LISTED_ROWS = 2 * LESSON_ROWS
_LISTED_NODES = 8


def ids(page: Page, rows: Array) -> str:
    return ", ".join(map(page.data.row_id, rows.tolist()))


def drawn_at(page: Page, node: Node) -> str:
    names = [page.data.feature_names[i] for i in node.grown.inherited.drawn or ()]
    return listing(names, 12)


def sample(page: Page, tree: Tree) -> Blocks:
    drawn = np.sort(bootstrap(page.data, page.settings, tree.iteration))
    left_out = np.flatnonzero(counts_of(page.steps, tree.iteration) == 0)
    opening = f"Tree {tree.iteration}'s sample"
    if max(len(drawn), page.data.n_rows) > _LISTED_ROWS and not page.view.all:
        yield Paragraph(
            f"{opening} has {counted(len(drawn), 'draw')} of "
            f"{counted(len(tree.inputs.rows), 'different row')}, and leaves out {len(left_out):,}."
        )
        return
    name = page.data.label_name or "ID"
    rest = f"It leaves out {ids(page, left_out)}." if len(left_out) else "It leaves no row out."
    yield Paragraph(f"{opening}, by {name}, is {ids(page, drawn)}. {rest}")


class ForestNarrator(TreeNarrator):
    title = "Random forest"
    name = "a random forest"
    which_tree = "Each tree"

    def tree(self, iteration: int | str) -> Expression:
        return Words(f"tree {iteration}")

    def draw(self, tree: Tree) -> Blocks:
        """All that it takes to grow this tree by hand."""
        page = self.page
        yield from sample(page, tree)
        nodes = [node for node in tree.nodes if node.was_searched and node.grown.inherited.drawn]
        shown = nodes if page.is_small or page.detail == "full" else nodes[:_LISTED_NODES]
        if shown:
            each = "; ".join(f"at {node.path}, {drawn_at(page, node)}" for node in shown)
            more = (
                f"; and so on at {len(nodes) - len(shown):,} more"
                if len(shown) < len(nodes)
                else ""
            )
            yield Paragraph(f"Its nodes draw these features: {each}{more}.")

    def rows_of(self, node: Node) -> str:
        """A row is named once for each time that it is drawn."""
        if node.path == ROOT:
            return "the whole sample"
        drawn = node.rows.repeat(counts_of(self.page.steps, node.tree.iteration)[node.rows])
        return self.page.which_rows(drawn)

    def about_candidates(self, node: Node) -> Blocks:
        drawn = node.grown.inherited.drawn
        if drawn is None:
            return
        more = ""
        if len(drawn) > (self.page.settings.max_features or 0):
            more = " It drew on until it had a feature in which its rows differ."
        yield Paragraph(f"This node draws {drawn_at(self.page, node)}, and tries no other.{more}")

    def premises(self, key: Key) -> Blocks:
        page = self.page
        if key.field.startswith("out_of_bag"):
            for number in range(1, key.iteration + 1):
                yield from sample(page, page.steps.tree(number))
        yield from super().premises(key)
