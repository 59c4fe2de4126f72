"""What a student is told about an answer."""

from gbexplain.document import Equations, Paragraph, Text, joined
from gbexplain.expression import Operation
from gbexplain.grading.marks import Item
from gbexplain.grading.number_check import Cause
from gbexplain.grading.slips import Slip
from gbexplain.grading.typed_answers import Written
from gbexplain.narrate.marking.slipped_lines import Comparison, compare, right_arithmetic
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import AnyPage, Blocks, Page
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.steps.step import Step

_MOST_DECIMALS = 6


def figures_for(page: AnyPage, written: Written) -> Figures:
    """The page's decimals, or more if that is needed to show those that were written."""
    digits = page.figures.digits
    while digits < _MOST_DECIMALS and 0 < written.last_digit < 0.99 * 10.0**-digits:
        digits += 1
    return Figures(digits)


def side_by_side(comparison: Comparison, slip: Slip) -> Equations:
    """Each way of working is labelled on its first line."""
    labels = ("That way", "In this run") if slip.is_convention else ("That gives", "It should be")
    return Equations(
        [
            ("" if position else label, line)
            for label, lines in zip(labels, comparison, strict=True)
            for position, line in enumerate(lines)
        ]
    )


def _in_sentences(comparison: Comparison, slip: Slip) -> Text:
    opening = "Here it is " if slip.is_convention else "It should be "
    slipped = joined(comparison.slipped, "; ")
    return "That gives ", slipped, ". ", opening, joined(comparison.right, "; "), "."


def slip_sentence(number: str, slip: Slip, step: Step | None, cause: Cause | None) -> str:
    if slip.both:
        one, other = slip.both
        return (
            f"{number} follows from two things at once. One is {one.formula}: {one.message}. "
            f"The other is {other.formula}: {other.message}."
        )
    is_direct = not slip.steps or (step is not None and step.name == slip.steps[0])
    if step and cause and slip.steps and slip.spreads and step.at.iteration > max(cause.since, 1):
        is_direct = False  # it has changed the earlier iterations too
    return f"{number} {'is' if is_direct else 'follows from'} {slip.formula}: {slip.message}."


def answer_text(page: Page, value: float | str | bool | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value or "" if value is None or isinstance(value, str) else page.figures.short(value)


def _comparison(page: Page, item: Item) -> Comparison | None:
    if not (item.cause and item.step and item.working and item.written) or item.remark:
        return None
    return compare(figures_for(page, item.written), item.step, item.cause, item.working)


def feedback(page: Page, item: Item, hide_answers: bool) -> Text:
    """Nothing, for an answer that is right or blank."""
    verdict = verdict_sentence(item)
    if hide_answers or item.verdict not in ("wrong", "convention"):
        return verdict
    comparison = _comparison(page, item)
    if comparison and item.slip:
        return verdict, " ", _in_sentences(comparison, item.slip)
    correction = _correction(page, item)
    return (verdict, " ", correction) if correction else verdict


def feedback_blocks(page: Page, item: Item, hide_answers: bool, label: Text) -> Blocks:
    """As `feedback`, with a slip's lines set out one under the other."""
    comparison = None if hide_answers else _comparison(page, item)
    if comparison and item.slip:
        yield Paragraph((label, verdict_sentence(item)))
        yield side_by_side(comparison, item.slip)
    else:
        yield Paragraph((label, feedback(page, item, hide_answers)))


def as_good(item: Item) -> str:
    """A split also ties if careful rounding can make it seem the best."""
    return "as good" if item.is_top_candidate else "as good, up to rounding,"


def verdict_sentence(item: Item) -> str:
    given = (item.given or "")[:60]
    given = "−" + given[1:] if given.startswith("-") else given
    if item.verdict in ("correct", "blank"):
        return ""
    if item.verdict == "tied":
        return (
            f"{given} is {as_good(item)} as the key's split. Later answers are marked from yours."
        )
    if item.verdict == "carried" and not item.given:
        return "Your tree has no such number, and your work on its own nodes earns the mark."
    if item.verdict == "carried" and item.slip is None:
        return "Right, given your earlier answers."
    if item.remark:
        text = f"{given} {item.remark}."
    elif item.slip and item.at.field == "pruned":
        text = f"That follows from {item.slip.formula}: {item.slip.message}."
    elif item.slip:
        text = slip_sentence(given, item.slip, item.step, item.cause)
    elif item.written and item.written.digits > 1:  # with one digit, most slips are not tried
        text = f"{given} is not right, and none of the usual slips gives it."
    else:
        text = f"{given} is not right."
    if item.verdict != "carried":
        return text
    if item.share_lost:
        share = f"{100 * item.share_lost:.4g}%"
        return f"{text} Each repeat within this question loses {share} of its points."
    return f"{text} It is charged only once."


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
    follows_theirs = answer_text(page, item.own) != answer_text(page, item.expected)
    line = right_arithmetic(page.figures, item.step, item.working.exact if item.working else None)
    if isinstance(line, Operation) and len(line.operands) == 1:
        opening = "From your earlier answers, it" if follows_theirs else "It"
        return f"{opening} should be ", line.operands[0], "."
    return "From your earlier answers, " if follows_theirs else "", line
