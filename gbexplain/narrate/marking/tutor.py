"""What `practice` says: each question with what it needs, its hints, and the score."""

from collections.abc import Callable, Iterator, Sequence

from gbexplain.document import Block, Equations, Listing, Paragraph, Text
from gbexplain.exercises.practice import Exercise
from gbexplain.expression import Expression, Operation, equal
from gbexplain.grading.marks import Item
from gbexplain.grading.slips import EARLY, Slip
from gbexplain.narrate.marking.feedback import as_good, side_by_side, verdict_sentence
from gbexplain.narrate.marking.formula_hint import formula_hint
from gbexplain.narrate.marking.premises import Premises
from gbexplain.narrate.marking.slipped_lines import compare, without_result
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run import candidates, histograms, introduction, rows, trees
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import outline_of
from gbexplain.narrate.worked_line import worked
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Given, Key, Step
from gbexplain.trace.nodes import Node

RIGHT = "Right."
AGAIN = "Try again."
NO_TRY = "does not count as a try"
NO_MORE_HINTS = "That was the last hint. Skip to see it worked out."
READ_NEXT = "To go over what went wrong:"
SCORE = "Score: {right} of {answered} right at the first try."
UNANSWERED = "Not reached: {count}."
_RIVALS, _LONGEST_WORKING = 10, 12


def score_lines(right: int, answered: int, total: int, topics: Sequence[str]) -> Blocks:
    rest = f" {UNANSWERED.format(count=total - answered)}" if answered < total else ""
    yield Paragraph(SCORE.format(right=right, answered=answered) + rest, "verdict")
    if topics:
        yield Paragraph(READ_NEXT)
        yield Listing("\n".join(f"gbexplain learn {topic}" for topic in topics))


class Tutor:
    def __init__(self, page: Page, exercise: Exercise, as_plain: Callable[[Text], str]):
        """`as_plain` writes the formulas of a reply, which a page holds as plain text."""
        self.page = page
        self.exercise = exercise
        self.steps = page.steps
        self.as_plain = as_plain

    @property
    def title(self) -> str:
        origin = self.page.problem.origin
        return f"Practice: {narrator_of(self.page).name} on {origin.title or origin.label}"

    def opening(self) -> Blocks:
        page = self.page
        yield table([page.id_column(), *introduction.data_columns(page)])
        yield from page.rows_left_out()
        yield Paragraph(
            (outline_of(page).what_is_predicted(page), " ", introduction.settings_sentence(page))
        )
        yield from histograms.the_bins(page)
        decimals = self.exercise.exam.paper.advised_decimals
        yield Paragraph(
            f"Work to {decimals} decimals or more. Arithmetic such as 7/(2+1) is an answer too."
        )

    def _idea_and_topic(self, key: Key) -> tuple[str, str]:
        if key.field != "base":
            return self.steps.hint(key)
        loss = self.steps.loss
        scale = " The base is on the scale of F." if loss.has_link else ""
        topic = "log-odds" if loss.for_classes() else "residuals"
        return introduction.where_rows_start(self.page) + scale, topic

    def topics(self, key: Key, slip: Slip | None) -> list[str]:
        of_slips = [part.topic for part in slip.parts] if slip else []
        return list(filter(None, of_slips)) or [self._idea_and_topic(key)[1]]

    def _node(self, key: Key) -> Node:
        return self.steps.node(key.iteration, key.tree, key.path or "")

    def _rivals(self, key: Key) -> list[Division]:
        """In the table's order, so that their order gives nothing away."""
        node = self._node(key)
        best = node.table.scored.listed(node.table.top(_RIVALS))
        return [self.steps.division(node, record) for record in node.table.records(best)]

    def question(self, key: Key) -> Blocks:
        if key.path:
            yield from rows.draw(self.page, self._node(key).tree)
        if key.field == "split":
            yield from self._which_split(key)
            return
        step = self.steps.step(key)
        if isinstance(step.place, Division) and key.field == "pruned":
            yield from self._given(
                [step.place.gain, self.steps.setting("gamma")]
                if self.page.settings.has("gamma")
                else [],
                key,
            )
            yield Paragraph(f"Is {step.place.where()} pruned? Answer yes or no.", "verdict")
            return
        yield from self._given(self.exercise.needed([step], key), key)
        yield Paragraph(f"What is {step.words}?", "verdict")

    def _which_split(self, key: Key) -> Blocks:
        page, rivals, place = self.page, self._rivals(key), trees.place_name(self._node(key))
        is_known = all(self.exercise.is_known(rival.score, key) for rival in rivals)
        if rivals and (is_known or len(self._node(key).table) > _RIVALS):
            scores = page.numbers(narrator_of(page).score_header, [x.score for x in rivals], True)
            marks = ["blocked" if rival.record.blocked else "" for rival in rivals]
            columns = [("Candidate", "l", [x.record.text for x in rivals]), scores]
            yield table([*columns, ("", "l", marks)] if any(marks) else columns)
        else:
            yield from self._given(self.exercise.needed([x.score for x in rivals], key), key)
        if forced := self.exercise.forced_at(key):
            yield Paragraph(f"This problem forces {forced.text(page.data.features)} here.")
        yield Paragraph(
            f"Which split is made at {place}? Write NAME < NUMBER, NAME = VALUE or none.", "verdict"
        )

    def _given(self, numbers: Sequence[Step | Given], key: Key) -> Blocks:
        return Premises(self.page, key, numbers, self._working(key)).blocks()

    def _working(self, key: Key) -> list[Step]:
        """The steps that the learner works out, with the answer last."""
        if key.field in ("split", "pruned"):
            return []
        return [*self.exercise.on_the_way(key), self.steps.step(key)]

    def hints(self, key: Key) -> list[list[Block]]:
        """The idea, the formula, and the formula with its numbers."""
        idea: list[Block] = [Paragraph(self._idea_and_topic(key)[0])]
        page, narrator = self.page, narrator_of(self.page)
        if key.field == "split":
            rivals = self._rivals(key)
            scores = page.numbers(narrator.score_header, [x.score for x in rivals], True)
            listed = table([("Candidate", "l", [x.record.text for x in rivals]), scores])
            return [
                idea,
                list(narrator.introduce_scores()),
                [listed if rivals else Paragraph("There is no candidate.")],
            ]
        if key.field == "pruned":
            half = "half its gain" if page.settings.gain == "paper" else "its gain"
            rule = Paragraph(
                f"A split is pruned if {half} is below γ, and no split under it is kept."
            )
            compared = self.steps.division(key._replace(field="")).compared_with_gamma
            return [idea, [rule], [Equations([("", page.line(compared))])]]
        step = self.steps.step(key)
        line = worked(page.figures, step, inline=self._inline(key), show_copy=True)
        while isinstance(line, Operation) and line.operator in ("Equal", "Approximately"):
            line = line.operands[0]
        premises = Premises(page, key, self.exercise.needed([step], key), self._working(key))
        numbers = [*self._lines_on_the_way(key), equal(step.symbol, line)]
        return [
            idea,
            list(formula_hint(premises, self._inline(key))),
            [Equations([("", x) for x in numbers])],
        ]

    def _inline(self, key: Key) -> list[str]:
        return [step.name for step in self.exercise.on_the_way(key) if step.definition.is_inline]

    def _lines_on_the_way(self, key: Key) -> list[Expression]:
        steps = self.exercise.on_the_way(key)
        shown = [
            step for step in steps if not step.place.is_column and step.name not in ("n", "output")
        ]
        return [
            self.page.line(step, inline=self._inline(key)) for step in shown[-_LONGEST_WORKING:]
        ]

    def solution(self, key: Key, in_full: bool = True) -> Blocks:
        if key.field == "split":
            node = self._node(key)
            yield (
                candidates.verdict(self.page, node)
                if node.split
                else Paragraph(trees.why_no_split(self.page, node))
            )
        elif key.field == "pruned" and self.page.settings.gamma:
            yield Paragraph(trees.gamma_verdict(self.page, self._node(key)))
        elif key.field == "pruned":
            yield Paragraph("Nothing is pruned in this run.")
        else:
            before = self._lines_on_the_way(key) if in_full else []
            line = self.page.line(self.steps.step(key), inline=self._inline(key))
            yield Equations([("", each) for each in [*before, line]])

    def reply(self, item: Item) -> str:
        """For the page: the verdict, and then a slip's arithmetic, a line at a time."""
        lines = [self.verdict(item)]
        for equations in self.arithmetic(item):
            for label, line in equations.lines:
                lines += [self.as_plain((label, ":"))] if label else []
                lines.append(self.as_plain(line))
        return "\n".join(lines)

    def verdict(self, item: Item) -> str:
        if item.is_unreadable:
            return self.cannot_read(item.at)
        if item.lacks_digits:
            return f"{verdict_sentence(item)} That {NO_TRY}."
        if item.verdict == "wrong":
            codes = f" ({', '.join(slip.code for slip in item.slips)})" if item.slip else ""
            return f"{verdict_sentence(item).removesuffix('.')}{codes}. {AGAIN}"
        if item.verdict == "convention":
            return f"Accepted. {verdict_sentence(item)}"
        if item.verdict == "correct":
            return RIGHT
        return (
            f"{RIGHT} It is {as_good(item)} as {item.expected}, which the next questions go on "
            "from."
        )

    def arithmetic(self, item: Item) -> Iterator[Equations]:
        """The slipped lines beside the right ones, which leave the result to be found.

        A page holds its replies before anything is typed, so these round nothing on the way.
        """
        if not (item.cause and item.step and item.working) or item.slip is EARLY:
            return
        figures = Figures(max(self.page.figures.digits, self.exercise.exam.paper.advised_decimals))
        comparison = compare(figures, item.step, item.cause._replace(pencil=0), item.working)
        if comparison is None:
            return
        if item.verdict == "wrong":
            comparison.right[-1] = without_result(comparison.right[-1], item.step)
        yield side_by_side(comparison, item.cause.slip)

    def cannot_read(self, key: Key) -> str:
        feature = self.page.data.features[0]
        example = (
            f"{feature.name} = {feature.levels[0]}" if feature.levels else f"{feature.name} < 10"
        )
        wanted = {"split": f"a split such as {example}, or none", "pruned": "yes or no"}
        form = wanted.get(key.field, "a number such as -1.25, or arithmetic such as 7/(2+1)")
        return f"That could not be read, so it {NO_TRY}. This asks for {form}."
