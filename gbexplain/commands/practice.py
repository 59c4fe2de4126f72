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
from gbexplain.exercises.practice import Exercise, in_iteration
from gbexplain.exercises.variants import Maker
from gbexplain.grading.classroom import Classroom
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


def tutor_for(run: Run, fresh: bool, iteration: int | None, asked: Sequence[str]) -> Tutor:
    trace = run.trace
    if iteration is not None:
        trace.iteration(iteration)  # raises, saying how many there are
        asked = [in_iteration(key, iteration) for key in asked]
    if fresh:
        trace = _with_fresh_numbers(run, iteration, asked)
    exercise = Exercise(trace, iteration, asked)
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
    settings = replace(problem.settings, seed=seed, iterations=needed)
    original = trace_of(replace(problem, settings=settings, ask=ask))
    drawn = Maker(original, trace_of, keeps_force=False).make("practice")
    return trace_of(replace(drawn.exam.trace.problem, ask=ask))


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
        self.topics: list[str] = []

    def hold(self) -> None:
        """However it ends, it ends with the score."""
        keys = (
            Code("?"),
            " gives a hint, ",
            Code("skip"),
            " shows the answer, and ",
            Code("quit"),
            " ends.",
        )
        opening = Document(self.teacher.title, [*self.teacher.opening(), Paragraph(keys)])
        self.shown.writelines(text for _, text in self.terminal.pieces(opening))
        total = len(self.exercise.questions)
        try:
            for number, key in enumerate(self.exercise.questions, start=1):
                self._say(
                    [Heading(f"Question {number} of {total}", 2), *self.teacher.question(key)]
                )
                self._ask(key)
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
        self.shown.write("\n" if self.can_edit else f"\n{_PROMPT}")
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

    def _ask(self, key: Key) -> None:
        hints = iter(self.teacher.hints(key))
        while (text := self._read()).lower() != "skip":
            if text.lower() in ("?", "hint", "help"):
                self._say(next(hints, [Paragraph(tutor.NO_MORE_HINTS)]))
                continue
            item = self.exercise.judge(key, text) if text else None
            if item is None or item.is_unreadable:
                *_, question = self.teacher.question(key)
                self._say([Paragraph(self.teacher.cannot_read(key)), question])
                continue
            if item.lacks_digits:
                self._say([Paragraph(self.teacher.verdict(item))])
                continue
            self.first_tries.setdefault(key, text)
            self.results.setdefault(key, item.verdict != "wrong")
            verdict = self.teacher.verdict(item)
            self._say([Paragraph(verdict, "warning" if item.verdict == "wrong" else "plain")])
            self._say(self.teacher.arithmetic(item))
            if item.verdict != "wrong":
                self._say(self.teacher.solution(key, in_full=False))
                return
            self.topics += self.teacher.topics(key, item.slip)
        if key not in self.results:
            self.results[key] = False
            self.topics += self.teacher.topics(key, None)
        self._say(self.teacher.solution(key))

    def as_json(self) -> Iterable[str]:
        """What `grade` makes of the first tries."""
        room = Classroom([self.exercise.marks(self.first_tries)], None, False)
        return envelope("grade", Gradebooks(room, lambda _: self.teacher.page, False).fields())
