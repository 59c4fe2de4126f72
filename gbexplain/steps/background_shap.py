"""One row's SHAP values against a background, as steps.

Only the expected output differs from `shap.py`. `trees/background_shap.py` has the short way.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gbexplain.expression import Constant, Expression, Value, total
from gbexplain.steps.finished import Followed
from gbexplain.steps.shap import Explained, InTree
from gbexplain.steps.shap_leaves import OfLeaf
from gbexplain.steps.step import Step
from gbexplain.trees import fast_shap
from gbexplain.trees.background_shap import Background, brings_in, puts_out


class ExplainedAgainst(Explained):
    def __init__(self, followed: Followed, background: Background):
        super().__init__(followed)
        self.background = background
        self.head = "shap_sampled" if background.is_sample else "shap_background"
        self.against = f", against {background.name}"

    def check(self) -> None:
        """No cover is needed."""

    @property
    def mean_of_trees(self) -> Value:
        return self.background.mean_of_trees

    @cached_property
    def by_tree(self) -> Value:
        return fast_shap.by_tree(self.model, self.x, self.background)

    def in_tree(self, tree: int, feature: int | None, known: Sequence[int] = ()) -> "Mixed":
        return Mixed(self, tree, feature, known)


def explained(row: Followed, background: Background | None) -> Explained:
    """With no background, it is by cover."""
    return ExplainedAgainst(row, background) if background else Explained(row)


class Mixed(InTree):
    """Each background row is given the explained row's values for the known features."""

    row: ExplainedAgainst

    @cached_property
    def reached(self) -> list[int]:
        """The leaf of each mixed row."""
        return list(self.row.background.reached(self.tree, self.row.x, self.known).tolist())

    @InTree.expected.redefined()
    def expected(self) -> Expression:
        counts = Counter(self.reached)
        leaves = sorted(counts, key=self.row.forest.path)
        if len(leaves) == 1:
            return self.row.steps.output(leaves[0])
        terms: list[Expression] = [
            Constant(counts[leaf]) * self.row.steps.output(leaf) for leaf in leaves
        ]
        return total(terms) / len(self.reached)

    def knowing(self, known: Sequence[int], feature: int | None = None) -> "Mixed":
        return Mixed(self.row, self.tree, feature, known)

    def of_leaf(self, leaf: int) -> "MixedLeaf | None":
        """None unless the feature ever brings it in or puts it out."""
        part = MixedLeaf(self.tree_shap, self.row, leaf, self.feature or 0)
        return part if part.counts else None


class MixedLeaf(OfLeaf):
    """What one leaf gives one feature, in the terms of `trees/background_shap.py`."""

    def __init__(self, value: Step, row: ExplainedAgainst, leaf: int, feature: int):
        super().__init__(value, row.followed, leaf, feature)
        forest = row.forest
        self.n_rows = len(row.background)
        # For each feature on the way: whether the row passes it, and then each background row.
        passes = {feature: np.ones(1 + self.n_rows, dtype=bool)}
        for node in forest.way_to(leaf)[1:]:
            above = forest.parent[node]
            column = forest.feature[above]
            values = forest.held(np.r_[row.x[column], row.background.X[column]])
            goes_left = forest.goes_left(np.full(len(values), above), values)
            player = int(row.model.player_at[above])
            passes[player] = passes.get(player, True) & (goes_left == (forest.left[above] == node))
        table = np.array(list(passes.values()))
        ours = table[:, :1]
        theirs = table[:, 1:]
        self.is_brought_in = bool(ours[0, 0])
        matters = (ours | theirs).all(axis=0) & (ours[0] != theirs[0])
        a = (ours & ~theirs).sum(axis=0)[matters].tolist()
        b = (~ours & theirs).sum(axis=0)[matters].tolist()
        self.counts = dict(sorted(Counter(zip(a, b, strict=True)).items()))  # of rows, by a and b

    def formula(self) -> Expression:
        terms: list[Expression] = []
        for (a, b), count in self.counts.items():
            share = brings_in(a, b) if self.is_brought_in else puts_out(a, b)
            # Each share is 1 over a whole number.
            terms.append(Constant(count) / share.denominator if share != 1 else Constant(count))
        output = self.output if self.is_brought_in else -self.output
        return output * total(terms) / self.n_rows
