"""A class's results, summed up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gbexplain.assignments.results import Result
from gbexplain.problem.errors import listing, quoted


@dataclass(frozen=True)
class Question:
    key: str
    mean_points: float
    max_points: float
    full_marks: int  # how many students had them
    students: int


@dataclass(frozen=True)
class Classroom:
    students: list[Result]
    roster: list[str] | None
    is_self_check: bool
    details: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the roster's columns

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(marked.student.casefold() for marked in self.students)

    @cached_property
    def _listed(self) -> set[str]:
        return {student.casefold() for student in self.roster or ()}

    @property
    def absent(self) -> list[str]:
        return [student for student in self.roster or () if student.casefold() not in self._counts]

    @property
    def doubled(self) -> list[str]:
        spelled = {marked.student.casefold(): marked.student for marked in self.students}
        return [spelled[name] for name, count in self._counts.items() if count > 1]

    def sources_of(self, student: str) -> list[str]:
        return [m.source for m in self.students if m.student.casefold() == student.casefold()]

    @property
    def not_on_roster(self) -> list[str]:
        return [
            m.student
            for m in self.students
            if self.roster and m.student.casefold() not in self._listed
        ]

    def status(self, marked: Result) -> str:
        name = marked.student.casefold()
        unreadable = listing(dict.fromkeys(item.question for item in marked.unreadable), 3)
        has_blanks = any(item.verdict == "blank" for item in marked.items)
        unread = listing(map(quoted, marked.unread), 3)
        flags = {
            "not on roster": self.roster and name not in self._listed,
            "unreadable": marked.error
            and (marked.items or not self.roster or name in self._listed),
            "doubled": self._counts[name] > 1,
            f"filed as {marked.filed_as}": marked.filed_as,
            f"fits the sheet of {marked.fits_sheet}": marked.fits_sheet,
            "marked on an earlier sheet": any(part.is_earlier for part in marked.parts),
            f"cannot read {unreadable}": unreadable,
            f"no question for {unread}": unread and has_blanks,
            f"no slip explains {listing(marked.unfounded, 3)}": marked.unfounded,
            f"waits for {listing((x.key for x in marked.waiting), 3)}": marked.waiting,
            f"{listing(marked.rewritten, 3)} changed after being marked": marked.rewritten,
        }
        return ", ".join(words for words, applies in flags.items() if applies)

    def unanswered(self) -> list[str]:
        """Questions that everyone left blank, as they do when a form lacks the column."""
        papers = [marked for marked in self.students if not marked.error]
        asked = dict.fromkeys(key for marked in papers for key in marked.by_question())
        answered = {item.question for marked in papers for item in marked.questions if item.given}
        return [question for question in asked if question not in answered and len(papers) > 1]

    def questions(self) -> list[Question]:
        """An answer that waits for a person is not counted."""
        scores: dict[str, list[tuple[float, float]]] = {}
        worth: dict[str, float] = {}
        for marked in self.students:
            waiting = {item.question for item in marked.waiting}
            for key, score in marked.by_question().items() if marked.is_scored else ():
                worth[key] = max(worth.get(key, 0), score[1])
                scores.setdefault(key, []).extend([] if key in waiting else [score])
        return [
            Question(
                key,
                sum(got for got, _ in each) / (len(each) or 1),
                worth[key],
                sum(got == most for got, most in each),
                len(each),
            )
            for key, each in scores.items()
        ]

    def slips(self) -> list[tuple[str, int]]:
        """Each slip, and how many students made it. Commonest first."""
        made = Counter(
            code
            for marked in self.students
            for code in dict.fromkeys(
                slip.code for i in marked.items for slip in i.slips if not slip.is_convention
            )
        )
        return made.most_common()
