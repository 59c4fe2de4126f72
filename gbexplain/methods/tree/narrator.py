"""What a page says of a decision tree's splits and leaves."""

from collections.abc import Sequence
from dataclasses import replace

from gbexplain.document import Equations, Paragraph, Table, Text, joined
from gbexplain.expression import Expression, Name, Symbol, apply, equal, log2
from gbexplain.methods.tree.kernel import DEEPEST
from gbexplain.methods.tree.node_steps import TreeGroup, measure, measure_word, of_tree
from gbexplain.methods.tree.steps import TreeDivision
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import Blocks, Column, Page, capitalised, table
from gbexplain.narrate.run.narrator import Lines, Narrator
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import ROOT
from gbexplain.steps.givens import node_name
from gbexplain.steps.nodes import Group
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step
from gbexplain.trace.nodes import Node

_P = Symbol("p")
_FEW_CLASSES = 4  # more are not given a column each
_FEW_BRANCHES = 6
_SHORT_HEADER = 12
_MEANINGS = {
    "Entropy": "Entropy measures how mixed a node is, in bits: 0 if it is pure, and 1 for two "
    "classes in equal shares.",
    "Gini": "Gini measures how mixed a node is: it is the chance that two of its rows, drawn with "
    "replacement, differ in class.",
    "Error": "The error measures how mixed a node is: it is the share of its rows that are not of "
    "its commonest class.",
    "MSE": "The SSE is the sum of the squared errors of a node's rows about their mean. Divided "
    "by the n rows it is the MSE, the mean squared error.",
}


def of_split(split: Division) -> TreeDivision:
    assert isinstance(split, TreeDivision)
    return split


def _of(name: str, whose: str) -> Expression:
    return apply("Call", Symbol(name), Name(whose))


class TreeNarrator(Narrator):
    title = "Decision tree"
    name = "a decision tree"
    which_tree = "This tree"
    tree_letter = "h"
    first_step = "The rows"
    row_weights = "a row of weight 2 counts as two rows in every count, share and mean"
    ahead = "more"
    writes_stumps = False

    def __init__(self, page: Page):
        super().__init__(page)
        self.classes = page.data.classes or ()
        self.measure = measure(page.settings)
        self.by_ratio = page.settings.criterion == "gain-ratio"
        self.score_word = "gain ratio" if self.by_ratio else "gain"
        self.score_header = "Ratio" if self.by_ratio else "Gain"
        self.nothing_to_separate = f"its rows all have the same {page.data.target.name}"
        self.why_pruned = f"its split is pruned at α = {in_full(page.settings.ccp_alpha or 0)}"

    def tree(self, iteration: int | str) -> Expression:
        return Name("root")

    def about_settings(self) -> Text:
        settings = self.page.settings
        limits = []
        if settings.depth < DEEPEST:
            limits.append(f"at most {counted(settings.depth, 'level')} of splits")
        if settings.max_leaves:
            limits.append(f"at most {settings.max_leaves} leaves")
        if settings.min_leaf > 1:
            limits.append(f"at least {counted(settings.min_leaf, 'row')} of the table in a leaf")
        if limits:
            return f"{self.which_tree} may have {listing(limits)}."
        return "A node is split until it is pure, or no feature divides it."

    def for_a_sheet(self) -> str:
        page = self.page
        text = " Split a node that is not pure even if that gains nothing."
        if page.settings.multiway:
            text += (
                " Write a text feature's split as its name. Its branches are named by their "
                "values, with dots between levels."
            )
        if page.settings.multiway and any(x.levels and x.n_missing for x in page.data.features):
            text += " Rows that lack the value have a branch called missing."
        if page.settings.max_leaves:
            text += " Always split next the leaf whose gain times its size is highest."
            text += " Pass over one that would make too many leaves." * page.settings.multiway
        if page.settings.ccp_alpha:
            text += (
                " Then prune weakest links while their effective α is at most "
                f"{in_full(page.settings.ccp_alpha)}, where a node's cost is its impurity times "
                "its share of all the rows."
            )
        return text

    def introduce_scores(self) -> Blocks:
        word = measure_word(self.page.settings)
        shares = " p is a class's share of the node's n rows." if self.classes else ""
        gain = "information gain" if self.measure == "Entropy" else "gain"
        winner = "The highest gain wins."
        if self.by_ratio:
            winner = (
                "Many small branches gain too easily, so the gain is divided by the split "
                "information, the entropy of the branches' shares s of the rows. The highest "
                "gain ratio wins."
            )
        yield Paragraph(
            f"{_MEANINGS[self.measure]}{shares} A split's {gain} is the {word} that it takes away: "
            "the node's own, less what is left after it. That is the mean of its branches', "
            f"weighted by their sizes. {winner}"
        )
        yield Equations([("", line) for line in self._definitions()])
        if self.brief_header == "counts":
            yield Paragraph(f"A table gives counts in the order {':'.join(self.classes)}.", "aside")

    def _definitions(self) -> list[Expression]:
        name = self.measure
        one_node = {
            "Entropy": -apply("Sum", _P * log2(_P)),
            "Gini": 1 - apply("Sum", _P**2),
            "Error": 1 - apply("Max", _P),
            "MSE": apply("Sum", (Symbol("y") - Symbol("mean")) ** 2) / Symbol("n"),
        }
        share = _of("n", "branch") / _of("n", "node")
        lines: list[Expression] = [
            equal(Symbol(name), one_node[name]),
            equal(Symbol("After"), apply("Sum", share * _of(name, "branch"))),
            equal(Symbol("Gain"), _of(name, "node") - Symbol("After")),
        ]
        if self.by_ratio:
            s = Symbol("s")
            lines.append(equal(Symbol("SplitInfo"), -apply("Sum", s * log2(s))))
            lines.append(equal(Symbol("Ratio"), Symbol("Gain") / Symbol("SplitInfo")))
        return lines

    def rows_of(self, node: Node) -> str:
        return "all the rows" if node.path == ROOT else self.page.which_rows(node.rows)

    # The table of candidates.

    def counts(self, group: Group) -> Text:
        """As in "5 No, 9 Yes". Of many classes, those that it lacks are left out."""
        shown = [x for x in of_tree(group).classes if len(self.classes) == 2 or x.count.value]
        # A class that is a number would run into its count.
        between = " of " if any(not name[:1].isalpha() for name in self.classes) else " "
        parts = [(self.page.figures.of(each.count), between, each.name) for each in shown]
        return joined(parts)

    def _contents(self, groups: Sequence[TreeGroup]) -> list[Column]:
        """What each of some branches holds, and its impurity."""
        page = self.page
        if 0 < len(self.classes) <= _FEW_CLASSES:
            columns = [
                page.numbers(name, [group.by_class[k] for group in groups])
                for k, name in enumerate(self.classes)
            ]
        else:
            columns = [page.numbers(Symbol("n"), [group.size for group in groups])]
        if not self.classes:
            columns.append(page.numbers("Mean", [group.mean for group in groups]))
        return [
            *columns,
            page.numbers(self.measure, [x.impurity for x in groups], bool(self.classes)),
        ]

    @property
    def brief_header(self) -> str:
        """Over cells such as 5:9. Where it is just "counts", the page must give their order."""
        if not 0 < len(self.classes) <= _FEW_CLASSES:
            return "n"
        names = ":".join(self.classes)
        return names if len(names) <= _SHORT_HEADER else "counts"

    def _in_brief(self, group: Group) -> Text:
        figures = self.page.figures
        if not 0 < len(self.classes) <= _FEW_CLASSES:
            return figures.of(of_tree(group).size)
        return joined(map(figures.of, group.by_class), ":")

    def _scores(self, splits: list[Division]) -> list[Column]:
        """Those on the way to the one that decides."""
        own = list(map(of_split, splits))
        columns = [self.page.numbers("After", [x.split_impurity for x in own], True)]
        if self.by_ratio:
            columns.append(self.page.numbers("Gain", [x.gain for x in own], True))
            columns.append(self.page.numbers("SplitInfo", [x.split_information for x in own], True))
        return columns

    def side_columns(self, splits: list[Division]) -> list[Column]:
        what = self.brief_header
        if any(split.split.is_multiway for split in splits):
            cells = [self._branches_in_brief(split) for split in splits]
            return [(f"Branches, with {what}", "l", cells), *self._scores(splits)]
        columns: list[Column] = []
        for name, groups in self.sides(splits).items():
            columns.append((f"{name} {what}", "r", list(map(self._in_brief, groups))))
            columns.append(self._contents(list(map(of_tree, groups)))[-1])
        return [*columns, *self._scores(splits)]

    def _branches_in_brief(self, split: Division) -> Text:
        answers = split.split.answers(self.page.data.features)
        if len(answers) > _FEW_BRANCHES:
            return f"{len(answers)} branches"
        pairs = zip(answers, split.branches, strict=True)
        return joined((answer, " ", self._in_brief(group)) for answer, group in pairs)

    def candidate_table(self, splits: list[Division], marks: Sequence[str]) -> Table:
        """The first table of multiway splits has a line for each branch, and so does a full one."""
        page = self.page
        is_multiway = any(split.split.is_multiway for split in splits)
        if not is_multiway or not (page.first("branches") or page.detail == "full"):
            return super().candidate_table(splits, marks)
        parts = [of_split(split).parts for split in splits]

        def spread(column: Column) -> Column:
            """A split's cell stands beside its first branch."""
            header, align, cells = column
            pairs = zip(cells, parts, strict=True)
            return header, align, [x for cell, own in pairs for x in [cell, *[""] * (len(own) - 1)]]

        answers = [x for split in splits for x in split.split.answers(page.data.features)]
        scores = page.numbers(self.score_header, [split.score for split in splits], fixed=True)
        of_branches = [mark for mark, own in zip(marks, parts, strict=True) for _ in own]
        columns = [
            spread(("Split", "l", list(map(page.split_text, splits)))),
            ("Branch", "l", answers),
            *self._contents([group for own in parts for group in own]),
            *map(spread, [*self._scores(splits), scores]),
            spread(("", "l", marks)),
        ]
        return table(columns, marked=self.stressed(of_branches), keys=2, answers=2)

    # One split, worked out.

    def impurity_lines(self, group: Group) -> Lines:
        """Its impurity and what that needs, unless the page has worked it out already."""
        own = of_tree(group)
        if self.page.has_worked(own.impurity):
            return []
        steps: list[Step] = [own.impurity] if self.classes else [own.mean, own.sse, own.impurity]
        return [("", self.page.line(step, inline=["squares", "distances"])) for step in steps]

    def split_worked_out(self, split: Division) -> Blocks:
        page = self.page
        answers = split.split.answers(page.data.features)
        names = answers if split.split.is_multiway else ["the left", "the right"]
        parts: list[Text] = []
        for name, group in zip(names, split.branches, strict=True):
            holds = (" (", self.counts(group), ")") if self.classes else ""
            parts.append((f"{name} gets {page.which_rows(group.rows)}", holds))
        yield Paragraph(("Under ", page.split_text(split), ", ", joined(parts, "; "), "."))
        yield from self.work_out(split)

    def work_out(self, split: Division) -> Blocks:
        own = of_split(split)
        lines = [line for group in [own.parent, *own.parts] for line in self.impurity_lines(group)]
        steps = [own.split_impurity, own.gain]
        steps += [own.split_information, own.gain_ratio] if self.by_ratio else []
        yield Equations([*lines, *(("", self.page.line(step)) for step in steps)])

    # Leaves.

    def introduce_weights(self) -> Blocks:
        if self.page.first("weights"):
            yield Paragraph(self.about_leaves())

    def about_leaves(self) -> str:
        if not self.classes:
            return "A leaf predicts the mean of its rows."
        return (
            "A leaf predicts its commonest class, or the first of any that tie. Each class's share "
            "of the leaf is its probability."
        )

    def weight_lines(self, group: Group) -> Lines:
        own = of_tree(group)
        label = f"{capitalised(own.name) if own.split else own.name} predicts"
        if not own.classes:
            return [(label, self.page.line(own.mean))]
        first = own.heaviest[0]
        return [(f"{label} {first.name}", self.page.line(first.probability))]

    def on_pruning(self, node: Node) -> Text:
        split = of_split(self.steps.division(node))
        ccp_alpha = self.page.settings.ccp_alpha
        subject = self.page.split_text(split), f" at {node_name(node.path)}"
        if not ccp_alpha:
            return super().on_pruning(node)
        if split.link is None:
            return subject, " is kept, because a forced split is never pruned."
        weakest = of_split(self.steps.division(node.tree.by_path[split.link.path])).effective_alpha
        whose = "its effective α"
        if split.link.path != node.path:
            whose = f"it goes only with {node_name(split.link.path)}, whose effective α"
        is_pruned = node.stop == "pruned"
        figures = self.page.figures
        digits = figures.digits_beside(-weakest.value, -ccp_alpha, is_below=not is_pruned)
        alpha = replace(figures, digits=digits).of(weakest)
        verdict, side = ("pruned", "at most") if is_pruned else ("kept", "above")
        return subject, f" is {verdict}: {whose}, ", alpha, f", is {side} {in_full(ccp_alpha)}."

    def prediction(self, leaf: Group) -> Text:
        own = of_tree(leaf)
        return own.heaviest[0].name if self.classes else self.page.figures.of(own.output, "short")

    def leaf_label(self, leaf: Group) -> Text:
        return f"{self.page.data.target.name} = ", self.prediction(leaf)

    def leaf_details(self, leaf: Group) -> list[Text]:
        return []

    def node_size(self, node: Group) -> Text:
        if self.classes:
            return self.counts(node)
        return "n = ", self.page.figures.of(of_tree(node).size)

    def split_detail(self, split: Division) -> Text:
        return f"{self.score_word} ", self.page.figures.of(split.score)
