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
from gbexplain.document import Block, Code, Document
from gbexplain.exercises.practice import Exercise, in_iteration
from gbexplain.exercises.variants import Maker
from gbexplain.narrate.marking.dialogue import Dialogue
from gbexplain.narrate.marking.practice_page import practice_page
from gbexplain.narrate.marking.tutor import Tutor
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View, limits
from gbexplain.render.safe_text import visible
from gbexplain.render.terminal import Terminal, spell
from gbexplain.render.text import as_plain
from gbexplain.trace import Trace
from gbexplain.trace.json_text import envelope

LONGEST_LINE = 10_000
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


class TerminalTutor:
    def __init__(self, teacher: Tutor, typed: IO[str], shown: IO[str]):
        self.teacher = teacher
        self.dialogue = Dialogue(teacher)
        self.typed = typed
        self.shown = shown
        self.terminal = Terminal.of(shown)
        # `input` edits a line only between the process's own two ends of a terminal.
        self.can_edit = typed is sys.stdin and all(x.isatty() for x in (typed, shown, sys.stdout))
        if self.can_edit:
            with suppress(ImportError):
                import_module("readline")  # gives `input` its arrow keys and history

    def hold(self) -> None:
        """However it ends, it ends with the score."""
        opening = Document(self.teacher.title, list(self.teacher.opening(_COMMANDS)))
        self.shown.writelines(text for _, text in self.terminal.pieces(opening))
        try:
            self._say(self.dialogue.start())
            while not self.dialogue.is_over:
                self._say(self.dialogue.reply(self._read()))
        except EOFError:
            pass
        finally:
            self._say(self.dialogue.score())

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
        text = line.removeprefix("\ufeff").strip()[:LONGEST_LINE]
        if not line or text.lower() in ("quit", "exit", "q"):
            raise EOFError
        return text

    def as_json(self) -> Iterable[str]:
        """What `grade` makes of the first tries."""
        exercise = self.teacher.exercise
        marks = exercise.marks(self.dialogue.first_tries)
        books = Gradebooks.of_one(marks, exercise.exam, self.teacher.page)
        return envelope("grade", books.fields())
