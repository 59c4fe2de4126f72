"""What `practice` says: each question with what it needs, its hints, and the score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gbexplain.document import Block, Equations, Listing, Paragraph, Text
from gbexplain.exercises.practice import Exercise
from gbexplain.expression import Expression, Operation, equal, leaves
from gbexplain.grading.marks import Item
from gbexplain.grading.slips import EARLY, Slip
from gbexplain.narrate.marking.feedback import as_good, side_by_side, verdict_sentence
from gbexplain.narrate.marking.formula_hint import formula_hint
from gbexplain.narrate.marking.premises import Premises
from gbexplain.narrate.marking.slipped_lines import compare, without_result
from gbexplain.narrate.meanings import MEANINGS, terms_in
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run import candidates, histograms, introduction, rows, trees
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import outline_of
from gbexplain.narrate.worked_line import symbols_of, worked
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
AT_THE_START = "This is the first question."
# For a column.
WRONG_COUNT = f"That is {{typed}} numbers, not {{wanted}}, so it {NO_TRY}."
OF_A_ROW = "Row {row}: {reply}"
STILL_OPEN = "Rows still to answer: {rows}."

_RIVALS = 10
_LONGEST_WORKING = 12
_FEW_FEATURES = 4
_EXAMPLE_ROWS = 2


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
        self._first_uses: dict[str, Key] = {}  # the question that defines each term

    @property
    def title(self) -> str:
        origin = self.page.problem.origin
        return f"Practice: {narrator_of(self.page).name} on {origin.title or origin.label}"

    def opening(self, how_to_answer: Text = "") -> Blocks:
        """It has no table, since each question shows the rows that it needs."""
        page = self.page
        yield Paragraph(
            (outline_of(page).what_is_predicted(page), " ", introduction.settings_sentence(page))
        )
        yield from histograms.the_bins(page)
        decimals = f"{self.exercise.exam.paper.advised_decimals} decimals or more"
        form = f"in fractions, or to {decimals}" if page.settings.fractions else f"to {decimals}"
        yield Paragraph(
            (f"Work {form}. Arithmetic such as 7/(2+1) is an answer too.", how_to_answer)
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

    def question(self, key: Key) -> list[Block]:
        """What it states, and last what it asks. A new word is explained before it is used."""
        stated: list[Block] = []
        for block in self._stated(key):
            if isinstance(block, Paragraph) and (new := self._meanings(block.text, key, stated)):
                block = replace(block, text=(new, " ", block.text))
            stated.append(block)
        asked = self.asked(key)
        if new := self._meanings(asked, key, stated):
            last = stated[-1] if stated else None
            if isinstance(last, Paragraph):  # which keeps the first question on the first screen
                stated[-1] = replace(last, text=(last.text, " ", new))
            else:
                stated.append(Paragraph(new))
        return [*stated, Paragraph(asked, "verdict")]

    def _meanings(self, text: Text, key: Key, before: Sequence[Block]) -> str:
        """Of the words in a text that neither an earlier question nor these blocks have used."""
        said = " ".join(self.as_plain(x.text) for x in before if isinstance(x, Paragraph))
        return " ".join(
            MEANINGS[term]
            for term in terms_in(self.as_plain(text))
            if self._first_uses.setdefault(term, key) == key and term not in terms_in(said)
        )

    def asked(self, key: Key) -> str:
        if key.field == "split":
            where = self.steps.group(self._node(key)).where()
            of_text = "a feature's NAME" if self.page.settings.splits_by_value else "NAME = VALUE"
            forms = [of_text if x.levels else "NAME < NUMBER" for x in self.page.data.features]
            return f"Which split is made at {where}? Write {', '.join(sorted(set(forms)))} or none."
        step = self.steps.step(key)
        if isinstance(step.place, Division) and key.field == "pruned":
            return f"Is {step.place.where()} pruned? Answer yes or no."
        cells = self.exercise.cells[key]
        if len(cells) == 1:
            return f"What is {step.words}?"
        words = step.words
        if len(cells) < self.page.data.n_rows:
            words = words.replace("each row", f"each of rows {self.rows_of(cells)}")
        return f"What is {words}? Type all {len(cells)}, or one at a time."

    def rows_of(self, cells: Sequence[Key]) -> str:
        return ", ".join(self.page.data.row_id(cell.cell or 0) for cell in cells)

    def _stated(self, key: Key) -> Blocks:
        of_its_tree = (x for x in self.exercise.questions if x.path and x[1:3] == key[1:3])
        if key.field != "split" and key == next(of_its_tree, None):
            # Only the rows, since the features that later nodes draw would give the tree away.
            yield from islice(rows.draw(self.page, self._node(key).tree), 1)
        if key.field == "split":
            yield from self._candidates(key)
        elif key.field == "pruned":
            yield from self._given(self._weighed(key), key)
        else:
            answers = list(map(self.steps.step, self.exercise.cells[key]))
            yield from self._given(self.exercise.needed(answers, key), key)

    def _weighed(self, key: Key) -> list[Step | Given]:
        """What decides whether a split is pruned: its own figure, and the setting."""
        if self.page.settings.has("gamma"):
            return [self.steps.division(key._replace(field="")).gain, self.steps.setting("gamma")]
        return [x for x in leaves(self.steps.step(key).expression) if isinstance(x, Step | Given)]

    def _candidates(self, key: Key) -> Blocks:
        """Whoever has worked out one candidate's score is given those of the rest."""
        page = self.page
        rivals = self._rivals(key)
        is_known = any(self.exercise.is_known(rival.score, key) for rival in rivals)
        if rivals and (is_known or len(self._node(key).table) > _RIVALS):
            scores = page.numbers(narrator_of(page).score_header, [x.score for x in rivals], True)
            marks = ["blocked" if rival.record.blocked else "" for rival in rivals]
            columns = [("Candidate", "l", [x.record.text for x in rivals]), scores]
            yield table([*columns, ("", "l", marks)] if any(marks) else columns)
        else:
            yield from rows.draw(page, self._node(key).tree)
            yield from self._given(self.exercise.needed([x.score for x in rivals], key), key)
        if forced := self.exercise.forced_at(key):
            yield Paragraph(f"This problem forces {forced.text(page.data.features)} here.")

    def _given(self, numbers: Sequence[Step | Given], key: Key) -> Blocks:
        """The first question shows the features too, so that the learner has seen the table."""
        is_first = key == self.exercise.questions[0]
        working = [step for cell in self.exercise.cells[key] for step in self._working(cell)]
        premises = Premises(self.page, key, numbers, working)
        return premises.blocks(is_first and len(self.page.data.features) <= _FEW_FEATURES)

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
        if key.field == "pruned" and not page.settings.has("gamma"):
            worked_out = [("", page.line(x)) for x in self._weighed(key) if isinstance(x, Step)]
            return [idea, [Equations(worked_out)]] if worked_out else [idea]
        if key.field == "pruned":
            half = "half its gain" if page.settings.gain == "paper" else "its gain"
            rule = Paragraph(
                f"A split is pruned if {half} is below γ, and no split under it is kept."
            )
            compared = self.steps.division(key._replace(field="")).compared_with_gamma
            return [idea, [rule], [Equations([("", page.line(compared))])]]
        formulas: list[Block] = []
        numbers: list[tuple[Text, Expression]] = []
        examples = self._examples(key)
        for label, cell in examples:
            if len(examples) > 1:
                formulas.append(Paragraph(f"{label}, and those like it:"))
            step = self.steps.step(cell)
            premises = Premises(page, cell, self.exercise.needed([step], cell), self._working(cell))
            formulas += formula_hint(premises, self._inline(cell))
            line = worked(page.figures, step, inline=self._inline(cell), show_copy=True)
            while isinstance(line, Operation) and line.operator in ("Equal", "Approximately"):
                line = line.operands[0]
            numbers += [("", each) for each in self._lines_on_the_way(cell)]
            numbers.append((label, equal(step.symbol, line)))
        return [idea, formulas, [Equations(numbers)]]

    def _labelled(self, key: Key) -> list[tuple[str, Key]]:
        cells = self.exercise.cells[key]
        return [(f"Row {self.rows_of([cell])}" if len(cells) > 1 else "", cell) for cell in cells]

    def _examples(self, key: Key) -> list[tuple[str, Key]]:
        """A column's first row, and the first whose formula is another."""
        by_formula: dict[str, tuple[str, Key]] = {}
        for label, cell in self._labelled(key):
            formula = symbols_of(self.steps.step(cell), self._inline(cell))
            by_formula.setdefault(self.as_plain(formula), (label, cell))
        return list(by_formula.values())[:_EXAMPLE_ROWS]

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
        elif key.field == "pruned":
            yield Paragraph(trees.pruning_verdict(self.page, self._node(key)))
        else:
            before: dict[str, Expression] = {}  # rows may share a step on the way
            answers = []
            for label, cell in self._labelled(key):
                if in_full:
                    before |= {self.as_plain(x): x for x in self._lines_on_the_way(cell)}
                line = self.page.line(self.steps.step(cell), inline=self._inline(cell))
                answers.append((label, line))
            yield Equations([*(("", line) for line in before.values()), *answers])

    def reply(self, item: Item) -> str:
        """For the page: the verdict, and then a slip's arithmetic, a line at a time."""
        lines = [self.verdict(item)]
        for equations in self.arithmetic(item):
            for label, line in equations.lines:
                lines += [self.as_plain((label, ":"))] if label else []
                lines.append(self.as_plain(line))
        return "\n".join(lines)

    def column_verdict(self, key: Key, item: Item, still_open: Sequence[Key]) -> str:
        """`item` is the answer that there is most to say about."""
        verdict = self.verdict(item)
        if len(self.exercise.cells[key]) == 1 or (verdict == RIGHT and not still_open):
            return verdict
        return OF_A_ROW.format(row=self.rows_of([item.at]), reply=verdict)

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
        example = f"{feature.name} < 10"
        if feature.levels:
            by_value = self.page.settings.splits_by_value
            example = feature.name if by_value else f"{feature.name} = {feature.levels[0]}"
        wanted = {"split": f"a split such as {example}, or none", "pruned": "yes or no"}
        form = wanted.get(key.field, "a number such as -1.25, or arithmetic such as 7/(2+1)")
        return f"That could not be read, so it {NO_TRY}. This asks for {form}."
