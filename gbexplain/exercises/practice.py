"""A run as questions to be answered one at a time. The marker judges each answer."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from gbexplain.exercises.questions import for_practice
from gbexplain.expression import Each, Expression, decided, leaves
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Item, Marked
from gbexplain.problem import InputError, Split
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import quoted
from gbexplain.steps.kinds import SHARED_HEADS
from gbexplain.steps.rows import Row
from gbexplain.steps.step import Given, Key, Step
from gbexplain.trace import Trace

LONGEST_SUM = 30  # a longer one is given, and not asked for
_ROWS_OF_A_LONG_TABLE = 3


def _has_long_sum(step: Step) -> bool:
    return any(isinstance(x, Each) and len(x.rows) > LONGEST_SUM for x in leaves(step.expression))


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
    def __init__(self, trace: Trace, iteration: int | None, asked: Sequence[str]):
        """With no keys `asked`, the problem's own questions, or else every step of an iteration."""
        if asked:
            trace.problem = replace(trace.problem, ask=dict.fromkeys(asked, 1.0))
        elif iteration is not None:
            trace.problem = replace(trace.problem, ask=None)
        self.exam = Exam(trace)
        self.steps = self.exam.paper.steps
        if self.exam.points is None:
            self.exam.points = self._usual(1 if iteration is None else iteration)
        if not self.exam.points:
            raise InputError("This problem asks nothing, so there is nothing to practise.")
        self.questions = sorted(self.exam.points, key=self.steps.order)

    def _usual(self, iteration: int) -> dict[Key, float]:
        is_long, points = self.steps.data.n_rows > LONGEST_SUM, dict[Key, float]()
        for key in for_practice(self.steps, iteration):
            if key.field == "split" and self.forced_at(key):
                continue
            cells = self.exam.keys.cells(key)
            for cell in cells[:_ROWS_OF_A_LONG_TABLE] if is_long and key.iteration else cells:
                if cell.field == "split" or not _has_long_sum(self.steps.step(cell)):
                    points[cell] = 1
        return points

    def forced_at(self, key: Key) -> Split | None:
        forced = self.exam.trace.forced.forced.get((key.iteration, key.tree, key.path or ""))
        return forced.split if forced else None

    def exam_for(self, key: Key) -> Exam:
        """It looks for no slip in the numbers that the question states."""
        if key.field in ("split", "pruned"):
            return self.exam
        stated = self.needed([self.steps.step(key)], key)
        return self.exam.for_practice([step for step in stated if isinstance(step, Step)])

    def judge(self, key: Key, text: str) -> Item:
        """By itself, since a wrong answer is put right before the next question."""
        submission = Submission("you", "practice", {self.steps.text(key): text})
        return self.exam_for(key).mark(submission, only=key).items[0]

    def marks(self, answers: dict[Key, str]) -> Marked:
        typed: dict[str, Answer] = {self.steps.text(key): text for key, text in answers.items()}
        return self.exam.mark(Submission("you", "practice", typed))

    def known_before(self, key: Key) -> set[Hashable]:
        earlier = self.questions[: self.questions.index(key)]
        return {_name(self.steps.step(each)) for each in earlier if each.field != "split"}

    def is_known(self, step: Step, key: Key) -> bool:
        return _name(step) in self.known_before(key)

    def needed(self, wanted: Sequence[Step], key: Key) -> list[Step | Given]:
        """The numbers to work these out from: the nearest that have been given or asked already."""
        return [number for number, is_given in self._inputs(wanted, key) if is_given]

    def on_the_way(self, key: Key) -> list[Step]:
        """The steps between those numbers and the answer, in the order of the working."""
        inputs = self._inputs([self.steps.step(key)], key)
        return [step for step, is_given in inputs if isinstance(step, Step) and not is_given]

    def _inputs(self, wanted: Sequence[Step], key: Key) -> list[tuple[Step | Given, bool]]:
        known, found = self.known_before(key), dict[str, tuple[Step | Given, bool]]()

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
                        or leaf.at.iteration < step.at.iteration
                        or _has_long_sum(leaf)
                    )
                    if isinstance(leaf, Step) and not is_given:
                        visit(leaf.expression, leaf)
                    found[leaf.key] = leaf, is_given

        for step in wanted:
            visit(step.expression, step)
        return list(found.values())
