"""What a page says of splits and leaves under one algorithm, and not under another."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from gbexplain.document import Paragraph, Table, Text
from gbexplain.expression import (
    Expression,
    Numeral,
    Symbol,
    apply,
    equal,
    in_symbols,
    leaves,
    phrase,
    rewrite,
)
from gbexplain.narrate.page import Blocks, Column, Page, table
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import NO_SPLIT, ROOT
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Key, Step
from gbexplain.trace.nodes import Node, Tree

Lines = list[tuple[Text, Expression]]


def tree_symbol(letter: str, iteration: int | str) -> Expression:
    return apply("Call", Symbol(letter, iteration), Symbol("x"))


class Narrator(ABC):
    title: str
    name: str  # within a sentence
    tree_letter: str
    first_step: str  # the heading over the rows that a tree is fitted to
    leaf_step = "Leaf weights, and the tree"
    nothing_to_separate = "its residuals are all the same"
    about_rows = ""
    shows_stored_cover = True  # in a saved model's drawn tree
    writes_stumps = True  # as a formula with two cases, and not as a drawing
    why_pruned = "γ leaves none standing"
    row_weights: str  # completes "Rows are weighted: "
    score_header: str
    score_word: str
    ahead: str  # a winning score is so much ___ than the next

    def __init__(self, page: Page):
        self.page, self.steps = page, page.steps

    @property
    def root(self) -> Group:
        return self.steps.group(Key("", 1, 0, "root"))

    @property
    def any_split(self) -> Division:
        """For its formulas in symbols, which are the same for every split."""
        return self.steps.division(Key("", 1, 0, "root", NO_SPLIT))

    def tree(self, iteration: int | str) -> Expression:
        return tree_symbol(self.tree_letter, iteration)

    def for_any_tree(self, formula: Expression) -> Expression:
        """A formula of the first iteration's steps, in symbols for any iteration m."""

        def general(part: Expression) -> Expression:
            if not isinstance(part, Step):
                return part
            if isinstance(part.place, Group):  # a leaf's own number is the tree's value
                return self.tree("m")
            symbol = part.symbol
            assert isinstance(symbol, Symbol)
            return Symbol(symbol.name, "m" if part.at.iteration else "m−1")

        return in_symbols(rewrite(formula, general))

    def row_formulas(self) -> Lines:
        """What follows the residual among the definitions."""
        return []

    def about_settings(self) -> Text:
        return ""

    def for_a_sheet(self) -> str:
        """Any more sentences that a student needs, to grow the same tree as the key."""
        return ""

    def on_pruning(self, node: Node) -> Text:
        """Whether a node's split is pruned and why, in a run with no γ."""
        return "Nothing is pruned in this run."

    def shows_hessians(self, node: Node) -> bool:
        """Whether a drawn node has its H beside its number of rows."""
        return False

    def tree_figures(self, iteration: int) -> list[Step]:
        """Numbers that belong to a tree as a whole."""
        return []

    def tree_scale(self, iteration: int) -> Step | None:
        """What a tree's leaves are multiplied by, where each tree has a number of its own."""
        return None

    def draw(self, tree: Tree) -> Blocks:
        """The rows and the features that a tree is grown from, unless it has them all."""
        page = self.page
        rows, features = tree.inputs.draw
        seen = []
        if rows is not None:
            ids = f" ({page.which_rows(rows)})" if len(rows) and page.ids(rows) else ""
            seen.append(f"{len(rows):,} of the {counted(page.data.n_rows, 'row')}{ids}")
        if features is not None:
            names = listing(page.data.feature_names[i] for i in features)
            seen.append(
                f"{len(features)} of the {counted(len(page.data.features), 'feature')} ({names})"
            )
        if seen:
            yield Paragraph(f"This tree draws {listing(seen)}, and is grown from those alone.")

    def about_candidates(self, node: Node) -> Blocks:
        """Before their table."""
        yield from ()

    def premises(self, key: Key) -> Blocks:
        """What a practice question has to state, beyond numbers."""
        yield from ()

    def row_columns(self, rows: list[Row]) -> list[Column]:
        """What follows the residuals in their table."""
        return []

    @abstractmethod
    def introduce_scores(self) -> Blocks: ...

    @abstractmethod
    def side_columns(self, splits: list[Division]) -> list[Column]:
        """What a table of candidates says of their two sides."""

    def candidate_table(self, splits: list[Division], marks: Sequence[str]) -> Table:
        page = self.page
        columns: list[Column] = [
            ("Split", "l", list(map(page.split_text, splits))),
            *self.side_columns(splits),
            page.numbers(self.score_header, [split.score for split in splits], fixed=True),
        ]
        if any(marks):
            columns.append(("", "l", marks))
        return table(columns, marked=self.stressed(marks), answers=2 if any(marks) else 1)

    def stressed(self, marks: Sequence[Text]) -> frozenset[int]:
        return frozenset(i for i, mark in enumerate(marks) if mark in ("best", "forced", "model"))

    @abstractmethod
    def work_out(self, split: Division) -> Blocks: ...

    def split_worked_out(self, split: Division) -> Blocks:
        page = self.page
        left, right = (
            f"{page.which_rows(rows)} {'goes' if len(rows) == 1 else 'go'}" for rows in split.sides
        )
        if len(split.sides[1]):
            yield Paragraph(("Under ", page.split_text(split), f", {left} left and {right} right."))
        yield from self.work_out(split)

    def scores_alone(self, split: Division) -> Blocks:
        """The end of that working, for a page that sets two runs side by side."""
        yield from ()

    def other_forms(self, split: Division) -> Blocks:
        yield from ()

    def about_weights(self, formula: Expression) -> Text:
        return "A leaf's weight is ", formula, "."

    def introduce_weights(self) -> Blocks:
        page = self.page
        if not page.first("weights"):
            return
        loss = page.steps.loss
        if not loss.by_line_search:
            formula = in_symbols(self.root.weight_formula())
            yield Paragraph(self.about_weights(equal(Symbol("w"), formula)))
            return
        rule = loss.line_search_words()
        yield Paragraph(
            "The residuals only choose the splits. A leaf's weight comes from a line search, for "
            f"a step that lowers its rows' loss. Of their errors y − F, it takes {rule}."
        )

    def weight_lines(self, group: Group) -> Lines:
        """A leaf's weight, after whatever it needs that working out the split did not show."""
        page = self.page
        lines: list[Expression]
        if not group.is_stored and not page.steps.loss.by_line_search and group.why_no_weight:
            lines = [equal(group.weight.symbol, phrase(Numeral("0"), group.why_no_weight))]
        else:
            inputs = [
                step
                for step in leaves(group.weight.expression)
                if isinstance(step, Step) and step.name != "n" and step.place is group
            ]
            if any(step.name == "shrunk" for step in inputs):
                inputs.insert(0, group.G)
            inputs = [
                step
                for step in inputs
                if page.settings.monotone or step.name not in ("low", "high")
            ]
            lines = [page.line(step) for step in inputs if not page.has_worked(step)]
            lines.append(page.line(group.weight))
        label = (group.letter or group.path, ", n = ", page.count(group.n))
        return [(label, lines[0]), *(("", line) for line in lines[1:])]

    def leaf_value(self, leaf: Group) -> tuple[Expression, Text]:
        """As a stump's formula gives it, and anything to be said after it."""
        return self.page.figures.of(leaf.weight), ""

    def leaf_label(self, leaf: Group) -> Text:
        """In a drawn tree."""
        return "one leaf" if leaf.path == ROOT else f"leaf {leaf.path}"

    def node_size(self, node: Group) -> Text:
        return "n = ", self.page.count(node.n)

    def leaf_details(self, leaf: Group) -> list[Text]:
        """In a drawn tree."""
        figures = self.page.figures
        details: list[Text] = [("w = ", figures.of(leaf.weight))]
        if self.page.settings.eta != 1:
            details.append(("η × w = ", figures.of(leaf.output)))
        return details

    def split_detail(self, split: Division) -> Text:
        gain = split.gain
        shown = self.steps.stored(gain.at) if split.node.stored else gain
        return "gain ", self.page.figures.of(shown)

    def sides(self, splits: list[Division]) -> dict[str, list[Group]]:
        return {"Left": [x.left for x in splits], "Right": [x.right for x in splits]}

    def column(self, header: Text, groups: list[Group], name: str) -> Column:
        return self.page.numbers(header, [getattr(group, name) for group in groups])


def narrator_of(page: Page) -> Narrator:
    return page.settings.method.narrator(page)
