"""Marking a whole paper: each problem's answers go to the marker, with that student's numbers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

from gbexplain.assignments.assignment import UNNAMED, Cover, Part, of_problem
from gbexplain.assignments.results import HandItem, MarkedPart, Result, joined, prefixed
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked, Verdict
from gbexplain.grading.other_sheets import Sheets
from gbexplain.problem import InputError
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import listing, quoted

EVERYONE = ""  # whose sheet it is, where all have the same one
EARLIER_SHEET = (
    "These answers were worked from the sheet as it was earlier, and are marked on that."
)
_MOST_STRAYS = 20
_CREDITED: tuple[Verdict, ...] = ("correct", "tied", "convention", "carried")


class Edition:
    """A class's sheets as they were at one time. Each problem is read when it is needed."""

    def __init__(
        self,
        problems: Mapping[str, list[str]],
        read: Callable[[str, str], Part],
        cover: Cover,
    ):
        self.problems = problems  # the names of each student's
        self.cover = cover
        self.part = cache(read)  # by student and problem
        self._students = {student.casefold(): student for student in problems}
        self._sheets = cache(lambda name: Sheets(list(problems), partial(self._exam, name)))

    def _exam(self, name: str, student: str) -> Exam:
        return self.part(student, name).exam

    def owner(self, student: str) -> str | None:
        """Under whose name this student's sheet is kept."""
        return EVERYONE if EVERYONE in self.problems else self._students.get(student.casefold())

    def mark(self, answers: Submission, owner: str, name: str, is_earlier: bool) -> MarkedPart:
        """One problem's answers, whose keys have lost their prefix."""
        part = self.part(owner, name)
        words = {key.casefold(): _in_words(answer) for key, answer in answers.answers.items()}
        by_hand = [
            HandItem(
                part.prefix + key,
                text=part.wording.texts.get(key),
                given=words.get(key.casefold()) or None,
                max_points=points,
            )
            for key, points in part.wording.by_hand.items()
        ]
        in_words = {key.casefold() for key in part.wording.by_hand}
        rest = {key: x for key, x in answers.answers.items() if key.casefold() not in in_words}
        paper = replace(answers, answers=rest)
        try:
            marked = part.exam.mark(paper) if is_earlier else self._sheets(name).mark(paper, owner)
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            if isinstance(error, InputError):  # about the teacher's files, and not this paper
                raise
            # One paper must not stop the class, even if the fault is the marker's own.
            cause = f"The marker failed on these answers ({type(error).__name__}: {error})."
            marked = part.exam.mark(replace(paper, answers={}, error=of_problem(name, cause)))
        if is_earlier:
            marked = replace(marked, remarks=[EARLIER_SHEET, *marked.remarks])
        return MarkedPart(part, prefixed(part, marked), by_hand, is_earlier)


def _in_words(answer: Answer) -> str:
    return answer if isinstance(answer, str) else ", ".join(answer)


def divided(paper: Submission, names: list[str]) -> tuple[dict[str, Submission], list[str]]:
    """Each problem's answers without their prefix, and the answered keys that name no problem."""
    if names == [UNNAMED]:
        return {UNNAMED: paper}, []
    by_case = {name.casefold(): name for name in names}
    answers: dict[str, dict[str, Answer]] = {name: {} for name in names}
    strays = []
    for key, answer in paper.answers.items():
        head, *rest = re.split(r"[.:\s]+", key.strip(), maxsplit=1)
        name = by_case.get(head.casefold())
        if name and rest and not any(answers[name].get(rest[0], "")):
            answers[name][rest[0]] = answer
        elif any(answer):
            strays.append(key)
    return {name: replace(paper, answers=answers[name]) for name in names}, strays


def mark_paper(paper: Submission, owner: str, today: Edition, earlier: list[Edition]) -> Result:
    """Each problem is marked on the edition that its answers fit best, and today's if in doubt."""
    names = today.problems[owner]
    editions = [(each, own) for each in earlier if (own := each.owner(paper.student)) is not None]
    shares, strays = divided(paper, names)
    parts = []
    for name, answers in shares.items():
        best = today.mark(answers, owner, name, is_earlier=False)
        for edition, own in editions:
            is_doubtful = best.marked.count("wrong") or best.marked.unread
            if is_doubtful and name in edition.problems[own]:
                other = edition.mark(answers, own, name, is_earlier=True)
                best = other if _fits_better(other.marked, best.marked) else best
        parts.append(best)
    result = _with_strays(joined(parts), strays, names)

    # A paper that answers none of the problems that an edition lacks may be all from that one.
    answered = {x.part.name for x in parts if any(item.given for item in x.questions)}
    for edition, own in editions if result.unread else ():
        theirs = edition.problems[own]
        if (new := {*names} - {*theirs}) and not new & answered:
            shares, strays = divided(paper, theirs)
            whole = [edition.mark(shares[name], own, name, is_earlier=True) for name in theirs]
            if whole and joined(whole).count(*_CREDITED) > result.count(*_CREDITED):
                result = _with_strays(joined(whole), strays, theirs)
    return result


def _with_strays(result: Result, strays: list[str], names: list[str]) -> Result:
    if strays := strays[:_MOST_STRAYS]:
        result.unread += strays
        result.remarks.append(
            f"Not marked: {listing(map(quoted, strays), 3)}. Each key is given once, and starts "
            f"with its problem's name: {listing(names, last='or')}."
        )
    return result


def _fits_better(one: Marked, other: Marked) -> bool:
    """More answers earn credit, and not just because this sheet has more steps."""
    return (
        one.count(*_CREDITED) > other.count(*_CREDITED)
        and one.count("correct") >= other.count("correct")
        and (one.count("wrong") < other.count("wrong") or not other.count(*_CREDITED))
    )
