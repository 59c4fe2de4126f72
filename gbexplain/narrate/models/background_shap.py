"""`shap --background`: what differs from the page in `shap.py`."""

from collections import Counter

from gbexplain.document import Code, Paragraph
from gbexplain.expression import Symbol
from gbexplain.narrate.models.shap import ShapPage
from gbexplain.narrate.page import Blocks, Column, ModelPage, table
from gbexplain.problem.errors import listing
from gbexplain.steps.background_shap import ExplainedAgainst, MixedLeaf
from gbexplain.steps.others import largest_first
from gbexplain.steps.shap import InTree
from gbexplain.trees import shap
from gbexplain.trees.background_shap import SHAP_KEEPS, brings_in, puts_out

_NAMED_ROWS = 8  # of a background whose rows are followed one by one


class BackgroundPage(ShapPage):
    row: ExplainedAgainst

    def _what_the_base_is(self, score: str) -> str:
        name = self.row.background.name
        if offset := self.row.model.offset:
            return (
                f"The base is this row's {offset}, plus the mean of what the trees add to {name}."
            )
        return f"The base is the mean {score} of {name}."

    def _what_is_expected(self, own: InTree) -> Blocks:
        row = self.row
        background = row.background
        is_short = len(background) <= _NAMED_ROWS
        yield Paragraph(
            "Suppose that only some of the row's features are known. Give their values to every "
            "background row, which keeps its own for the rest, and send these mixed rows down the "
            "tree. Their mean output is the tree's expected output E. The table has "
            + ("the leaf that each reaches." if is_short else "how many reach each leaf.")
        )
        subsets = list(shap.subsets(own.features))
        reached = [row.in_tree(own.tree, None, known).reached for known in subsets]
        names = [listing(row.names[i] for i in known) or "nothing" for known in subsets]
        columns: list[Column] = [("Known", "l", names)]
        if is_short:
            for i, name in enumerate(background.names):
                columns.append((f"Row {name}", "l", [row.forest.path(x[i]) for x in reached]))
        else:
            counts = list(map(Counter, reached))
            for leaf in sorted(set().union(*counts), key=row.forest.path):
                columns.append((row.forest.path(leaf), "r", [str(x[leaf]) for x in counts]))
        yield table(columns)

    def _by_leaves(self, own: InTree, name: str) -> Blocks:
        if not own.leaves:
            yield Paragraph(
                f"Whether {name} is this row's or a background row's never changes the leaf that "
                f"a mix of the two reaches, so this tree gives {name} nothing."
            )
            return
        first = largest_first(each.leaf_part for each in own.leaves)[0].place
        assert isinstance(first, MixedLeaf)
        if first.is_brought_in:
            weight = brings_in
            effect = (
                f"This row passes the splits on {name}. Where the other does not, learning {name} "
                "brings the leaf in if it is the last of the a and before all of the b, which is "
                "so in (a − 1)! b! / (a + b)! of the orders."
            )
        else:
            weight = puts_out
            effect = (
                f"This row fails a split on {name}. Where the other passes, learning {name} puts "
                "the leaf out if it is the first of the b and after all of the a, which is so in "
                "a! (b − 1)! / (a + b)! of the orders."
            )
        yield Paragraph(
            f"This tree uses {len(own.features)} features, too many to list their subsets, so take "
            "it leaf by leaf. Mix this row with one background row. Of the features on the way to "
            "a leaf, say that a are passed by this row alone, and b by the other alone. If neither "
            "passes one, no mix gets there. Otherwise the leaf is reached when all the a are "
            f"known, and none of the b. Take leaf {first.path}. {effect}"
        )
        yield table(
            [
                (Symbol("a"), "r", [str(a) for a, _ in first.counts]),
                (Symbol("b"), "r", [str(b) for _, b in first.counts]),
                ("Background rows", "r", list(map(str, first.counts.values()))),
                ("Share of orders", "r", [str(weight(a, b)) for a, b in first.counts]),
            ]
        )
        yield Paragraph(
            "Each leaf gives its output × the mean of those shares over the background, with a "
            "minus sign where it is put out."
        )
        yield from self._of_each_leaf(own)


def about_sampling(page: ModelPage, row: ExplainedAgainst, k: int) -> Blocks:
    sample = row.background.as_shap_samples()
    if sample is None:
        return
    n_rows = len(row.background)
    base = ExplainedAgainst(row.followed, sample).whole(k).shap_base
    yield Paragraph(
        (
            f"All {n_rows:,} background rows count here. By default the shap package keeps only "
            f"{SHAP_KEEPS} of them, which gives other values, and a base of ",
            page.figures.of(base),
            ". To make it use them all, give it ",
            Code(f"shap.maskers.Independent(background, max_samples={n_rows})"),
            ".",
        ),
        "aside",
    )
