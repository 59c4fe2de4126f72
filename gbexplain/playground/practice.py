"""The dialogue of `practice`, on the page. Its state is the lines that were typed."""

from dataclasses import dataclass, field

from gbexplain.commands.practice import LONGEST_LINE, tutor_for
from gbexplain.narrate.marking.dialogue import Dialogue
from gbexplain.playground.lesson import section
from gbexplain.playground.opening import Opened
from gbexplain.problem import InputError
from gbexplain.render.html_text import escape
from gbexplain.trace.run import Progress


@dataclass
class Practice:
    opened: Opened
    iteration: int | None  # None leaves the questions to the problem
    dialogue: Dialogue
    html: list[str]  # the opening, and then each line that was typed with its reply
    typed: list[str] = field(default_factory=list)

    def type(self, line: str) -> None:
        reply = list(self.dialogue.reply(line.strip()[:LONGEST_LINE]))
        if self.dialogue.is_over:
            reply += self.dialogue.score()
        self.typed.append(line)
        self.html.append(f'<p class="typed">{escape(line)}</p>{section(reply)}')


_latest: list[Practice] = []  # so that a new line does not mean marking all the others again


def practice(
    opened: Opened, iteration: int | None, typed: list[str], progress: Progress
) -> Practice:
    if opened.run is None:
        raise InputError("Practice needs a table that the trees can be grown from.")
    so_far = _latest.pop() if _latest else None
    if not (
        so_far
        and so_far.opened is opened
        and so_far.iteration == iteration
        and so_far.typed == typed[: len(so_far.typed)]
    ):
        teacher = tutor_for(opened.run, fresh=False, iteration=iteration, asked=[])
        dialogue = Dialogue(teacher)
        opening = section([*teacher.opening(), *dialogue.start()])
        so_far = Practice(opened, iteration, dialogue, [opening])
    for line in typed[len(so_far.typed) :]:
        if not so_far.dialogue.is_over:
            so_far.type(line)
            progress(len(so_far.typed), len(typed))
    _latest.append(so_far)
    return so_far
