"""AdaBoost's narrator: what a page says of its splits and leaves."""

from gbexplain.document import Equations, Paragraph, Text
from gbexplain.expression import Expression, Numeral, Operation, Symbol, apply, equal, in_symbols
from gbexplain.methods.adaboost.rounds import round_at
from gbexplain.methods.adaboost.steps import Term, VoteDivision, VoteGroup, measure
from gbexplain.narrate.classes import class_label
from gbexplain.narrate.page import Blocks, Column, Page, capitalised
from gbexplain.narrate.run.narrator import Lines, Narrator
from gbexplain.narrate.worked_line import symbols_of, worked
from gbexplain.problem.errors import listing
from gbexplain.problem.splits import NO_SPLIT
from gbexplain.steps.nodes import Group
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Key, Step


def _of_votes(group: Group) -> VoteGroup:
    assert isinstance(group, VoteGroup)
    return group


def _over_the_classes(term: Term) -> Expression:
    match each := term(Symbol("p")):
        case Operation(operator="Negate", operands=(positive,)):
            return -apply("Sum", positive)
    return apply("Sum", each)


def wrong_rows(page: Page, iteration: int) -> Paragraph:
    wrong = round_at(page.steps, iteration).wrong_rows
    return Paragraph(f"The tree gets {page.which_rows(wrong) if len(wrong) else 'no row'} wrong.")


class Voting(Narrator):
    title = name = "AdaBoost"
    tree_letter, first_step, leaf_step = "h", "The row weights", "The votes, and the tree"
    nothing_to_separate = "no split could get more of its rows right"
    row_weights = "they start in proportion to the table's weights v"
    ahead = "less"
    shows_stored_cover = False

    def __init__(self, page: Page):
        super().__init__(page)
        self.by_error, self.has_signs = page.settings.stump == "error", not page.steps.classes
        self.is_two_way = self.by_error and self.has_signs and page.settings.depth == 1
        self.score_header = capitalised(measure(page.steps))
        self.score_word = f"weighted {measure(page.steps)}"

    def tree_figures(self, iteration: int) -> list[Step]:
        own = round_at(self.steps, iteration)
        return [own.error, own.alpha, own.Z]

    def tree_scale(self, iteration: int) -> Step:
        return round_at(self.steps, iteration).alpha

    def premises(self, key: Key) -> Blocks:
        if key.field in ("error", "Z", "scaled", "weights") and key.iteration:
            yield wrong_rows(self.page, key.iteration)
        elif key.field in ("split_impurity", "impurity"):
            yield from self.introduce_scores()
        elif key.field == "vote":
            yield Paragraph(f"{self._how_sides_vote} A vote is +1 or −1.")

    @property
    def _how_sides_vote(self) -> str:
        if self.is_two_way:
            return "The two sides of a stump vote opposite ways, whichever way round is better."
        return "Each side votes for its heaviest class."

    def introduce_scores(self) -> Blocks:
        if self.by_error:
            rule = self._how_sides_vote
            if self.root.node.inputs.offers_no_split:
                rule += " One candidate makes no split, and gives every row the same vote."
            yield Paragraph(
                f"{rule} The error is the weight of the rows that it gets wrong. The lowest wins."
            )
            return
        yield Paragraph(
            f"A side is pure when one class has all its weight, and its {measure(self.steps)} is "
            "its impurity: how far from pure it is. W is the weight of a side's rows, "
            f"and p is one class's share of it. The lowest {self.score_word} wins."
        )
        split, name = self.any_split, Symbol(self.score_header)
        assert isinstance(split, VoteDivision)
        one = _of_votes(self.root).impurity_formula(_over_the_classes)
        both = in_symbols(split.of_both_sides)
        yield Equations([("One side", equal(name, one)), ("The split", equal(name, both))])

    def side_columns(self, splits: list[Division]) -> list[Column]:
        columns: list[Column] = []
        for name, each in self.sides(splits).items():
            groups = list(map(_of_votes, each))
            votes = [
                class_label(self.page.data.classes, group.voted, with_name=False)
                if len(group.rows)
                else ""
                for group in groups
            ]
            columns.append((f"{name} votes", "r" if self.has_signs else "l", votes))
            for step in ("missed",) if self.by_error else ("W", "impurity"):
                columns.append(self.column(getattr(groups[0], step).symbol, each, step))
        return columns

    def work_out(self, split: Division) -> Blocks:
        assert isinstance(split, VoteDivision)
        page, lines = self.page, Lines()
        sides = dict(zip(("Left", "Right"), split.groups, strict=False))
        yield from self._introduce_class_weights()
        if split.split == NO_SPLIT:
            yield Paragraph("With no split, all the rows are on the left, and get its vote.")
            del sides["Right"]
        for name, group in sides.items():
            steps = [x for x in group.by_class if self.has_signs or x.value > 0]
            steps += [] if self.by_error else [group.W, group.impurity]
            lines += [("" if i else name, page.line(step)) for i, step in enumerate(steps)]
        if self.by_error:
            for name, group in sides.items():
                label = (
                    f"{name} votes {class_label(page.data.classes, group.voted, with_name=False)}"
                )
                lines.append((label, page.line(group.missed)))
        yield Equations(
            [
                *lines,
                (
                    "Split",
                    worked(page.figures, split.score, split.score.symbol, symbols_of(split.score)),
                ),
            ]
        )

    def _introduce_class_weights(self) -> Blocks:
        if not self.page.first("class weights"):
            return
        if self.has_signs:
            example = Symbol("W", "L+"), " is that of the rows on the left with y = +1."
        else:
            numbered = (f"{k} is {name}" for k, name in enumerate(self.steps.classes, start=1))
            rest = f" is that of the rows on the left in class 1. Class {listing(numbered)}."
            example = Symbol("W", "L1"), rest
        yield Paragraph(("W is a total of row weights w: ", example), "aside")

    def introduce_weights(self) -> Blocks:
        if not self.is_two_way and self.page.first("weights"):
            yield from self._introduce_class_weights()
            yield Paragraph("A leaf votes for its heaviest class. A tie goes to the first.")

    def weight_lines(self, group: Group) -> Lines:
        """The weight of each class, where working out the split has not shown it."""
        own = _of_votes(group)
        steps = [x for x in own.by_class if x.value > 0 and not self.page.has_worked(x)]
        label = f"{own.letter or own.path} votes {class_label(self.page.data.classes, own.voted)}"
        return [("" if i else label, self.page.line(step)) for i, step in enumerate(steps)]

    def leaf_value(self, leaf: Group) -> tuple[Expression, Text]:
        own = _of_votes(leaf)
        name = (self.page.data.classes or ())[own.voted]
        if not self.has_signs:
            return Numeral(str(own.voted + 1)), f" ({name})"
        return self.page.figures.of(own.vote), class_label(self.page.data.classes, own.voted)[2:]

    def leaf_details(self, leaf: Group) -> list[Text]:
        return [f"votes {class_label(self.page.data.classes, _of_votes(leaf).voted)}"]

    def split_detail(self, split: Division) -> Text:
        return f"{self.score_word} ", self.page.figures.of(split.score)
