"""A run as questions to be answered one at a time. The marker judges each answer."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby

from gbexplain.exercises.questions import every_step, main_steps
from gbexplain.expression import Constant, Each, Expression, decided, leaves
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Item, Marked
from gbexplain.grading.typed_answers import readings
from gbexplain.grading.typed_columns import answers_in
from gbexplain.problem import InputError, Split
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import quoted
from gbexplain.steps.kinds import SHARED_HEADS
from gbexplain.steps.rows import Row
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Given, Key, NoSuchNumber, Step
from gbexplain.trace import Trace

LONGEST_SUM = 30  # a longer one is given, and not asked for
_ROWS_OF_A_LONG_TABLE = 3
# The outcomes of an answer. Of a column's answers, the reply speaks of the most urgent.
BY_URGENCY = ("unreadable", "wrong", "rough", "convention", "tied", "carried", "correct")


def _has_long_sum(step: Step) -> bool:
    return any(isinstance(x, Each) and len(x.rows) > LONGEST_SUM for x in leaves(step.expression))


def is_a_count(step: Step) -> bool:
    """It has no formula, so it is either counted or given."""
    return not step.definition.is_rounded and isinstance(step.expression, Constant)


def _name(step: Step) -> Hashable:
    return step.identity, step.place.row_number


def in_iteration(key: str, iteration: int) -> str:
    """A key that leaves out its iteration takes this one.

    >>> [in_iteration(key, 2) for key in ("L.weight", "iteration2.loss", "base")]
    ['iteration2.L.weight', 'iteration2.loss', 'base']
    """
    head = key.strip().partition(".")[0].lower()
    own = re.fullmatch(r"iteration[ _]?(\d{1,9})", head)
    if own and int(own[1]) != iteration:
        raise InputError(
            f"--ask {quoted(key)} is in iteration {int(own[1])}, but --iteration is {iteration}. "
            "Leave one of the two out."
        )
    if own or head in SHARED_HEADS:
        return key
    return f"iteration{iteration}.{key.strip()}"


def outcome_of(item: Item) -> str:
    """Its verdict, or else why it does not count as a try."""
    return "unreadable" if item.is_unreadable else "rough" if item.lacks_digits else item.verdict


class Exercise:
    """A question is one key, or a column's key with no row in it. Its `cells` are its answers."""

    def __init__(
        self,
        trace: Trace,
        iteration: int | None,
        asked: Sequence[str],
        in_full: bool = False,
        shown: Trace | None = None,
    ):
        """With no keys `asked`, the problem's own questions, or else the steps of an iteration.

        The marker works in decimals, so the run that is `shown` may be the same one in fractions.
        """
        if asked:
            trace.problem = replace(trace.problem, ask=dict.fromkeys(asked, 1.0))
        elif iteration is not None or in_full:
            trace.problem = replace(trace.problem, ask=None)
        self.exam = Exam(trace)
        self.steps = Steps(shown.grow()) if shown else self.exam.paper.steps
        self.is_short = self.exam.points is None and not in_full
        if self.exam.points is None:
            choose = every_step if in_full else main_steps
            keys = choose(self.exam.paper.steps, 1 if iteration is None else iteration)
            self.exam.points = dict.fromkeys(self._worth_asking(keys), 1.0)
        if not self.exam.points:
            raise InputError("This problem asks nothing, so there is nothing to practise.")
        self.cells: dict[Key, list[Key]] = {}
        for column, group in groupby(sorted(self.exam.points, key=self.steps.order), self._column):
            cells = list(group)
            self.cells[column if len(cells) > 1 else cells[0]] = cells
        self.questions = list(self.cells)

    def _column(self, key: Key) -> Key:
        return key._replace(cell=None) if self.steps.kind(key).is_column else key

    def _worth_asking(self, keys: Sequence[Key]) -> list[Key]:
        """Each number once, though it may have two keys, as the winning candidate's gain does."""
        is_long = self.steps.data.n_rows > LONGEST_SUM
        found: dict[Hashable, Key] = {}
        for key in sorted(keys, key=self.steps.order):
            if key.field == "split":
                found |= {} if self.forced_at(key) else {key: key}
                continue
            if key.candidate:  # as the marker will read it, without what the node has settled
                key = self.exam.keys.parse(self.steps.text(key))
            cells = self.exam.keys.cells(key)
            for cell in cells[:_ROWS_OF_A_LONG_TABLE] if is_long and key.iteration else cells:
                try:
                    step = self.steps.step(cell)
                except NoSuchNumber:
                    continue
                if not _has_long_sum(step):
                    split = step.place.split if isinstance(step.place, Division) else None
                    found.setdefault((_name(step), split), cell)
        return list(found.values())

    def forced_at(self, key: Key) -> Split | None:
        forced = self.exam.trace.forced.forced.get((key.iteration, key.tree, key.path or ""))
        return forced.split if forced else None

    def exam_for(self, key: Key) -> Exam:
        """It looks for no slip in the numbers that the question states."""
        if key.field in ("split", "pruned"):
            return self.exam
        stated = self.needed([self.steps.step(key)], key)
        supplied = [step for step in stated if isinstance(step, Step)]
        if self.steps is not self.exam.paper.steps:
            supplied = [self.exam.paper.steps.step(step.at) for step in supplied]
        return self.exam.for_practice(supplied)

    def judge(self, key: Key, text: str) -> Item:
        """By itself, since a wrong answer is put right before the next question."""
        submission = Submission("you", "practice", {self.steps.text(key): text})
        return self.exam_for(key).mark(submission, only=key).items[0]

    def answers_in(self, text: str, question: Key, still_open: int) -> list[str]:
        """A column may be typed whole, or only the rows of it that are still open."""
        cells = self.cells[question]
        if len(cells) == 1:
            return [text]
        place = self.steps.step(cells[0]).place

        def can_read(piece: str) -> bool:
            return bool(readings(place.as_number(question.field, piece)))

        return answers_in(text, (still_open, len(cells)), can_read)

    def marks(self, answers: dict[Key, str]) -> Marked:
        typed: dict[str, Answer] = {self.steps.text(key): text for key, text in answers.items()}
        return self.exam.mark(Submission("you", "practice", typed))

    def _asked_before(self, key: Key) -> list[Key]:
        position = self.questions.index(key if key in self.cells else self._column(key))
        earlier = [cell for question in self.questions[:position] for cell in self.cells[question]]
        return [cell for cell in earlier if cell.field != "split"]

    def known_before(self, key: Key) -> set[Hashable]:
        return {_name(self.steps.step(cell)) for cell in self._asked_before(key)}

    def is_known(self, step: Step, key: Key) -> bool:
        return _name(step) in self.known_before(key)

    def needed(self, wanted: Sequence[Step], key: Key) -> list[Step | Given]:
        """The numbers to work these out from: the nearest that have been given or asked already."""
        return [number for number, is_given in self._inputs(wanted, key) if is_given]

    def on_the_way(self, key: Key) -> list[Step]:
        """The steps between those numbers and the answer, in the order of the working."""
        inputs = self._inputs([self.steps.step(key)], key)
        return [step for step, is_given in inputs if isinstance(step, Step) and not is_given]

    def _is_told(self, count: Step, key: Key) -> bool:
        """A count is left to the learner only where the question lists the rows to count."""
        if not is_a_count(count):
            return False
        if count.at.path is None or key.path is None:
            return True
        if self.steps.node(key.iteration, key.tree, key.path).n > LONGEST_SUM:
            return True
        return count.name == "n" and self.steps.kind(key).scope == "split" and key.field != "split"

    def _inputs(self, wanted: Sequence[Step], key: Key) -> list[tuple[Step | Given, bool]]:
        known = self.known_before(key)
        # A short exercise gives the rest of any kind of step that has been practised.
        practised = {cell.field for cell in self._asked_before(key) if self.is_short}
        found: dict[str, tuple[Step | Given, bool]] = {}

        def visit(expression: Expression, step: Step) -> None:
            if step.name == "losses" and isinstance(step.place, Row):
                # In a log loss, y only chooses the term, and so is not among its numbers.
                found.update({row.y.key: (row.y, True) for row in step.place.of_each_class})
            for leaf in leaves(decided(expression, step.value_of)):
                if isinstance(leaf, Each):
                    visit(leaf.listed(LONGEST_SUM), step)
                elif isinstance(leaf, Step | Given) and leaf.key not in found:
                    is_given = (
                        not isinstance(leaf, Step)
                        or _name(leaf) in known
                        or leaf.name in practised
                        or leaf.at.iteration < step.at.iteration
                        or _has_long_sum(leaf)
                        or self._is_told(leaf, key)
                    )
                    if isinstance(leaf, Step) and not is_given:
                        visit(leaf.expression, leaf)
                    found[leaf.key] = leaf, is_given

        for step in wanted:
            visit(step.expression, step)
        return list(found.values())
