"""What a student is told about an answer."""

from gbexplain.document import (
    Text,
)
from gbexplain.expression import (
    Expression,
    Operation,
)
from gbexplain.grading.marks import Item
from gbexplain.grading.slips import Slip
from gbexplain.grading.working import Working
from gbexplain.narrate.page import (
    Page,
)
from gbexplain.narrate.run.algorithms import narrator_of
from gbexplain.narrate.worked_line import worked
from gbexplain.steps.step import Step


def right_arithmetic(page: Page, step: Step, working: Working | None = None) -> Expression:
    """A step done properly: from the run's numbers, or from those of a student's working."""
    inline = ["residuals"] if step.name == "gradients" else []
    return worked(page.figures, step, inline=inline, value_of=working.exact if working else None)


def slip_sentence(number: str, slip: Slip, step: Step | None) -> str:
    if slip.both:
        one, other = slip.both
        return (
            f"{number} follows from two things at once. One is {one.formula}: {one.message}. "
            f"The other is {other.formula}: {other.message}."
        )
    is_direct = not slip.steps or (step is not None and step.name == slip.steps[0])
    return f"{number} {'is' if is_direct else 'follows from'} {slip.formula}: {slip.message}."


def _shown(page: Page, value: float | str | bool | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value or "" if value is None or isinstance(value, str) else page.figures.short(value)


def expected_text(page: Page, item: Item) -> str:
    return _shown(page, item.expected)


def feedback(page: Page, item: Item, hide_answers: bool) -> Text:
    """Nothing, for an answer that is right or blank."""
    verdict = verdict_sentence(item)
    says_all = hide_answers or item.verdict not in ("wrong", "convention")
    correction = "" if says_all else _correction(page, item)
    return (verdict, " ", correction) if correction else verdict


def verdict_sentence(item: Item) -> str:
    given = (item.given or "")[:60]
    given = "−" + given[1:] if given.startswith("-") else given
    if item.verdict in ("correct", "blank"):
        return ""
    if item.verdict == "tied":
        return f"{given} is as good as the key's split. Later answers are marked from yours."
    if item.verdict == "carried" and item.slip is None:
        return "Right, given your earlier answers."
    if item.remark:
        text = f"{given} {item.remark}."
    elif item.slip and item.at.field == "pruned":
        text = f"That follows from {item.slip.formula}: {item.slip.message}."
    elif item.slip:
        text = slip_sentence(given, item.slip, item.step)
    else:
        unexplained = ", and none of the usual slips gives it" if item.written else ""
        text = f"{given} is not right{unexplained}."
    return f"{text} It is charged only once." if item.verdict == "carried" else text


def _correction(page: Page, item: Item) -> Text:
    if item.rivals and not item.remark:
        own, best = page.figures.apart(*(score.value for score in item.rivals))
        return (
            f"Its {narrator_of(page).score_word} is ",
            own,
            f", and that of {item.own} is ",
            best,
            ".",
        )
    if item.step is None or item.own is None:
        return ""
    follows_theirs = _shown(page, item.own) != _shown(page, item.expected)
    line = right_arithmetic(page, item.step, item.working)
    if isinstance(line, Operation) and len(line.operands) == 1:
        opening = "From your earlier answers, it" if follows_theirs else "It"
        return f"{opening} should be ", line.operands[0], "."
    return "From your earlier answers, " if follows_theirs else "", line
