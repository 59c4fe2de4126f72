"""`practice`: a tutor in the terminal, or the same exercise as one page."""

import secrets
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import IO

from gbexplain.commands.gradebooks import Gradebooks
from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import Run, trace_of
from gbexplain.document import Block, Code, Document, Heading, Paragraph
from gbexplain.exercises.practice import BY_URGENCY, Exercise, in_iteration, outcome_of
from gbexplain.exercises.variants import Maker
from gbexplain.narrate.marking import tutor
from gbexplain.narrate.marking.practice_page import practice_page
from gbexplain.narrate.marking.tutor import Tutor
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View, limits
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import Terminal, spell
from gbexplain.render.text import as_plain
from gbexplain.steps.step import Key
from gbexplain.trace import Trace
from gbexplain.trace.json_text import envelope

_LONGEST_LINE = 10_000
_PROMPT = "> "
_COMMANDS = (
    (" Type ", Code("?"), " for a hint, ", Code("skip"), " for the answer, "),
    (Code("back"), " for the question before, or ", Code("quit"), "."),
)


def tutor_for(
    run: Run, fresh: bool, iteration: int | None, asked: Sequence[str], in_full: bool = False
) -> Tutor:
    if in_full and asked:
        raise InputError("--all asks every step, and --ask only some. Leave one of the two out.")
    trace = run.trace
    if iteration is not None:
        trace.iteration(iteration)  # raises, saying how many there are
        asked = [in_iteration(key, iteration) for key in asked]
    if fresh:
        trace = _with_fresh_numbers(run, iteration or (1 if in_full else None), asked)
    if trace.settings.fractions:
        decimals = replace(trace.problem.settings, fractions=False)
        marked = trace_of(replace(trace.problem, settings=decimals))
        exercise = Exercise(marked, iteration, asked, in_full, shown=trace)
    else:
        exercise = Exercise(trace, iteration, asked, in_full)
    return Tutor(Page(trace, View.of(run.options), steps=exercise.steps), exercise, as_plain)


def _with_fresh_numbers(run: Run, iteration: int | None, asked: Sequence[str]) -> Trace:
    problem = run.trace.problem
    if problem.held_out or "model" in run.trace.stored_settings():
        raise InputError(
            "--fresh draws a whole new table, so it takes neither --holdout nor --model."
        )
    limits.check_count(problem.data.n_rows, limits.WORKSHEET_ROWS, "rows", "--fresh")
    seed = run.options.get("seed", secrets.randbelow(100_000))
    if "seed" not in run.options:
        notify([f"--fresh --seed {seed} gives these numbers again."])
    if problem.settings.force:
        notify(["--fresh draws new numbers, so no split is forced."])
    ask = dict.fromkeys(asked, 1.0) if asked else problem.ask if iteration is None else None
    needed = problem.settings.iterations if ask or problem.settings.force else iteration or 1
    settings = replace(problem.settings, seed=seed, iterations=needed, fractions=False)
    original = trace_of(replace(problem, settings=settings, ask=ask))
    drawn = Maker(original, trace_of, keeps_force=False).make("practice")
    fresh = drawn.exam.trace.problem
    settings = replace(fresh.settings, fractions=problem.settings.fractions)
    return trace_of(replace(fresh, settings=settings, ask=ask))


def as_page(run: Run, teacher: Tutor) -> Report:
    limits.check_count(
        teacher.page.data.n_rows, limits.WORKSHEET_ROWS, "rows", "A page to practise on"
    )
    return Report(
        lambda view, _: practice_page(teacher), {}, run.options | {"fragment": False}, run.inputs
    )


class Dialogue:
    def __init__(self, teacher: Tutor, typed: IO[str], shown: IO[str]):
        self.teacher = teacher
        self.exercise = teacher.exercise
        self.typed = typed
        self.shown = shown
        self.terminal = Terminal.of(shown)
        # `input` edits a line only between the process's own two ends of a terminal.
        self.can_edit = typed is sys.stdin and all(x.isatty() for x in (typed, shown, sys.stdout))
        if self.can_edit:
            with suppress(ImportError):
                import_module("readline")  # gives `input` its arrow keys and history
        self.first_tries: dict[Key, str] = {}
        self.results: dict[Key, bool] = {}  # whether the first try was right
        self.solved: set[Key] = set()  # whose answer has been shown, so a try earns nothing
        self.topics: list[str] = []

    def hold(self) -> None:
        """However it ends, it ends with the score."""
        opening = Document(self.teacher.title, list(self.teacher.opening(_COMMANDS)))
        self.shown.writelines(text for _, text in self.terminal.pieces(opening))
        total = len(self.exercise.questions)
        position = 0
        try:
            while position < total:
                key = self.exercise.questions[position]
                heading = Heading(f"Question {position + 1} of {total}", 2)
                self._say([heading, *self.teacher.question(key)])
                position += self._ask(key)
        except EOFError:
            pass
        finally:
            topics = list(dict.fromkeys(self.topics))
            self._say(
                tutor.score_lines(sum(self.results.values()), len(self.results), total, topics)
            )

    def _say(self, blocks: Iterable[Block]) -> None:
        self.shown.writelines("\n" + self.terminal.block(block) for block in blocks)
        self.shown.flush()

    def _read(self) -> str:
        self.shown.write("" if self.can_edit else _PROMPT)
        self.shown.flush()
        line = ""
        try:
            line = input(_PROMPT) + "\n" if self.can_edit else self.typed.readline()
        finally:
            if not (self.typed.isatty() and line.endswith("\n")):  # a terminal has echoed it
                self.shown.write(spell(visible(line.strip()[:200]), self.terminal.encoding) + "\n")
        text = line.removeprefix("\ufeff").strip()[:_LONGEST_LINE]
        if not line or text.lower() in ("quit", "exit", "q"):
            raise EOFError
        return text

    def _ask(self, key: Key) -> int:
        """How many questions to move on by: 1, or −1 to go back."""
        hints = iter(self.teacher.hints(key))
        still_open = list(self.exercise.cells[key])
        while still_open:
            text = self._read()
            if text.lower() in ("?", "hint", "help"):
                self._say(next(hints, [Paragraph(tutor.NO_MORE_HINTS)]))
            elif text.lower() == "back":
                if key != self.exercise.questions[0]:
                    return -1
                self._say([Paragraph(tutor.AT_THE_START)])
            elif text.lower() == "skip":
                if key not in self.results:
                    self.results[key] = False
                    self.topics += self.teacher.topics(key, None)
                break
            else:
                still_open = self._judge(key, text, still_open)
        self.results.setdefault(key, True)
        self.solved.add(key)
        self._say(self.teacher.solution(key, in_full=bool(still_open)))
        return 1

    def _judge(self, key: Key, text: str, still_open: list[Key]) -> list[Key]:
        """Reply to one line, and return the cells that it leaves open."""
        teacher = self.teacher
        every_cell = self.exercise.cells[key]
        answers = self.exercise.answers_in(text, key, len(still_open))
        if len(answers) not in (1, len(still_open), len(every_cell)):
            counts = {"typed": len(answers), "wanted": len(still_open)}
            self._say([Paragraph(tutor.WRONG_COUNT.format(**counts))])
            return still_open
        cells = every_cell if len(answers) == len(every_cell) else still_open
        items = list(map(self.exercise.judge, cells, answers)) if text else []
        lead = min(items, key=lambda item: BY_URGENCY.index(outcome_of(item)), default=None)
        if lead is None or lead.is_unreadable:
            asked = Paragraph(teacher.asked(key), "verdict")
            self._say([Paragraph(teacher.cannot_read(key)), asked])
            return still_open
        for item, answer in zip(items, answers, strict=True):
            if not item.lacks_digits and key not in self.solved:
                self.first_tries.setdefault(item.at, answer)
        is_wrong = outcome_of(lead) == "wrong"
        if is_wrong:
            self.results.setdefault(key, False)
            self.topics += teacher.topics(key, lead.slip)
        missed = [item.at for item in items if item.verdict == "wrong"]
        still_open = [*missed, *cells[len(items) :]]
        verdict = teacher.column_verdict(key, lead, still_open)
        self._say([Paragraph(verdict, "warning" if is_wrong else "plain")])
        self._say(teacher.arithmetic(lead))
        if still_open and len(every_cell) > 1:
            self._say([Paragraph(tutor.STILL_OPEN.format(rows=teacher.rows_of(still_open)))])
        return still_open

    def as_json(self) -> Iterable[str]:
        """What `grade` makes of the first tries."""
        marks = self.exercise.marks(self.first_tries)
        books = Gradebooks.of_one(marks, self.exercise.exam, self.teacher.page)
        return envelope("grade", books.fields())
