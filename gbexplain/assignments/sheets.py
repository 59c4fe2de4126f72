"""What a student is handed: one sheet for all the problems, and one file for the answers."""

import json
from collections.abc import Sequence
from dataclasses import replace

from gbexplain.assignments.assignment import Cover, Part
from gbexplain.assignments.results import points_text
from gbexplain.document import Blank, Code, Document, Heading, Paragraph, Text
from gbexplain.narrate.marking.sheets import Sheet, comments, paragraphs
from gbexplain.narrate.page import Blocks, Page
from gbexplain.problem import View

_HOW_TO_ANSWER = (
    "# Write each answer after its colon, with a space between. Fractions such as -58/3 are fine."
)


def _sheet(part: Part, view: View, as_quiz: bool = False) -> Sheet:
    page = Page(part.exam.trace, view, steps=part.exam.paper.steps)
    return Sheet(page, part.exam, prefix=part.prefix, texts=part.texts, as_quiz=as_quiz)


def _points(amount: float) -> str:
    return f"{points_text(amount)} {'point' if amount == 1 else 'points'}"


def _there_are(parts: Sequence[Part], as_quiz: bool) -> str:
    total = sum(part.points for part in parts)
    if as_quiz:
        total -= sum(sum(part.wording.by_hand.values()) for part in parts)
    return f"There {'is' if total == 1 else 'are'} {_points(total)}"


def handout(
    cover: Cover, parts: Sequence[Part], student: str | None, view: View, as_quiz: bool = False
) -> Document:
    """A quiz is marked blank by blank by another program, so nothing in it is marked by hand."""
    sheets = [_sheet(part, view, as_quiz) for part in parts]
    how = () if as_quiz else (" Copy your answers into ", Code("answers.yaml"), ".")
    total = _there_are(parts, as_quiz)
    if not parts[0].name:
        title = sheets[0].title
        blocks = list(_problem(parts[0], sheets[0], (f"{total}.", *how)))
    else:
        title = cover.title or "Assignment"
        blocks = [
            *paragraphs(cover.description),
            *paragraphs(cover.source),
            Paragraph((f"{total} in all.", *how)),
        ]
        for part, sheet in zip(parts, sheets, strict=True):
            blocks.append(Heading(f"{part.name}: {sheet.title}"))
            blocks += [
                replace(block, level=2) if isinstance(block, Heading) else block
                for block in _problem(part, sheet, f"{_there_are([part], as_quiz)}.")
            ]
    return Document(f"{title} ({student})" if student and not as_quiz else title, blocks)


def _problem(part: Part, sheet: Sheet, about_points: Text) -> Blocks:
    yield from paragraphs(part.origin.description)
    yield from sheet.blocks(about_points)
    if sheet.as_quiz or not part.wording.by_hand:
        return
    yield Heading("In your own words")
    for key, points in part.wording.by_hand.items():
        blank = Blank()
        blank.key = part.prefix + key
        blank.points = points
        blank.is_prose = True
        blank.is_choice = False
        blank.answers = ()
        yield from paragraphs(_asked_in_words(part, key), label=blank.key)
        yield Paragraph(blank)


def _asked_in_words(part: Part, key: str) -> str:
    return f"{part.wording.texts.get(key, '')} ({_points(part.wording.by_hand[key])})".strip()


def template(cover: Cover, parts: Sequence[Part], student: str | None) -> str:
    """The answer file, with the teacher's words as comments."""
    named = f" {json.dumps(student, ensure_ascii=False)}" if student else ""
    lines = [*comments(cover.title), *comments(cover.description)]
    by_value = [part.exam.trace.settings.splits_by_value for part in parts]
    for_text = " or ".join(dict.fromkeys("NAME" if each else "NAME = VALUE" for each in by_value))
    lines += [_HOW_TO_ANSWER, f"# Write a split as NAME < NUMBER, or as {for_text} for text."]
    lines.append(f"student:{named}")
    for part in parts:
        if part.name:
            lines += ["", *comments(part.heading)]
        lines += comments(part.origin.description)
        lines += _sheet(part, View()).template()
        for key in part.wording.by_hand:
            lines += comments(f"{_asked_in_words(part, key)} Answer in words, on one line or more.")
            lines.append(f"{part.prefix}{key}:")
    return "\n".join(lines) + "\n"
