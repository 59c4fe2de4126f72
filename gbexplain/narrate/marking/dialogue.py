"""The course of `practice`: which question is open, and the reply to each line that is typed."""

from collections.abc import Iterator

from gbexplain.document import Block, Heading, Paragraph
from gbexplain.exercises.practice import BY_URGENCY, outcome_of
from gbexplain.narrate.marking import tutor
from gbexplain.narrate.marking.tutor import Tutor
from gbexplain.narrate.page import Blocks
from gbexplain.steps.step import Key


class Dialogue:
    def __init__(self, teacher: Tutor):
        self.teacher = teacher
        self.exercise = teacher.exercise
        self.position = 0
        self.hints: Iterator[list[Block]] = iter(())
        self.still_open: list[Key] = []  # the cells of the question that are yet to be answered
        self.first_tries: dict[Key, str] = {}
        self.results: dict[Key, bool] = {}  # whether the first try was right
        self.solved: set[Key] = set()  # whose answer has been shown, so a try earns nothing
        self.topics: list[str] = []

    @property
    def is_over(self) -> bool:
        return self.position == len(self.exercise.questions)

    def start(self) -> Blocks:
        return self._go_to(0)

    def reply(self, text: str) -> Blocks:
        """If the line settles its question, the reply ends with the next one."""
        key = self.exercise.questions[self.position]
        word = text.lower()
        if word in ("?", "hint", "help"):
            yield from next(self.hints, [Paragraph(tutor.NO_MORE_HINTS)])
        elif word == "back" and self.position:
            yield from self._go_to(self.position - 1)
        elif word == "back":
            yield Paragraph(tutor.AT_THE_START)
        elif word == "skip":
            if key not in self.results:
                self.results[key] = False
                self.topics += self.teacher.topics(key, None)
            yield from self._move_on(key)
        else:
            yield from self._judge(key, text)
            if not self.still_open:
                yield from self._move_on(key)

    def score(self) -> Blocks:
        return tutor.score_lines(
            right=sum(self.results.values()),
            answered=len(self.results),
            total=len(self.exercise.questions),
            topics=list(dict.fromkeys(self.topics)),
        )

    def _go_to(self, position: int) -> Blocks:
        self.position = position
        if self.is_over:
            return
        key = self.exercise.questions[position]
        yield Heading(f"Question {position + 1} of {len(self.exercise.questions)}", 2)
        yield from self.teacher.question(key)
        self.hints = iter(self.teacher.hints(key))
        self.still_open = list(self.exercise.cells[key])

    def _move_on(self, key: Key) -> Blocks:
        self.results.setdefault(key, True)
        self.solved.add(key)
        yield from self.teacher.solution(key, in_full=bool(self.still_open))
        yield from self._go_to(self.position + 1)

    def _judge(self, key: Key, text: str) -> Blocks:
        teacher = self.teacher
        every_cell = self.exercise.cells[key]
        n_open = len(self.still_open)
        answers = self.exercise.answers_in(text, key, n_open)
        if len(answers) not in (1, n_open, len(every_cell)):
            yield Paragraph(tutor.WRONG_COUNT.format(typed=len(answers), wanted=n_open))
            return
        cells = every_cell if len(answers) == len(every_cell) else self.still_open
        items = list(map(self.exercise.judge, cells, answers)) if text else []
        lead = min(items, key=lambda item: BY_URGENCY.index(outcome_of(item)), default=None)
        if lead is None or lead.is_unreadable:
            yield Paragraph(teacher.cannot_read(key))
            yield Paragraph(teacher.asked(key), "verdict")
            return
        for item, answer in zip(items, answers, strict=True):
            if not item.lacks_digits and key not in self.solved:
                self.first_tries.setdefault(item.at, answer)
        is_wrong = outcome_of(lead) == "wrong"
        if is_wrong:
            self.results.setdefault(key, False)
            self.topics += teacher.topics(key, lead.slip)
        missed = [item.at for item in items if item.verdict == "wrong"]
        self.still_open = [*missed, *cells[len(items) :]]
        verdict = teacher.column_verdict(key, lead, self.still_open)
        yield Paragraph(verdict, "warning" if is_wrong else "plain")
        yield from teacher.arithmetic(lead)
        if self.still_open and len(every_cell) > 1:
            yield Paragraph(tutor.STILL_OPEN.format(rows=teacher.rows_of(self.still_open)))
