"""A student's marks for a whole assignment: the marker's, and what the teacher made of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gbexplain.assignments.assignment import Part, of_problem
from gbexplain.grading.marks import Item, Marked
from gbexplain.problem.numbers import written

Score = tuple[float, float]  # points, and the most there were


def points_text(points: float) -> str:
    """
    >>> points_text(100 + 1 / 3), points_text(2.0)
    ('100.3333', '2')
    """
    return written(round(points, 4))


@dataclass(eq=False)
class HandItem:
    """A question that a person marks."""

    key: str
    text: str | None
    given: str | None
    max_points: float
    points: float = 0.0  # until an adjustment gives some

    @property
    def question(self) -> str:
        return self.key


@dataclass(frozen=True)
class MarkedPart:
    """Its keys start with the problem's name."""

    part: Part
    marked: Marked
    by_hand: list[HandItem] = field(default_factory=list)
    is_earlier: bool = False  # marked on the sheet as it was before the worksheet changed

    @property
    def questions(self) -> list[Item | HandItem]:
        return [*self.marked.items, *self.by_hand]


@dataclass(frozen=True)
class Change:
    """An adjustment, as it bears on one paper."""

    question: str  # empty for a comment on the whole paper
    first_key: str  # of the items that it is about
    before: float | None  # what the marker gave; None for a question that is marked by hand
    points: float | None  # None if it is dropped, or only commented on
    max_points: float
    is_dropped: bool
    comment: str


@dataclass
class Result(Marked):
    """`items` are those of all its parts, with the marker's own points. `score` is adjusted."""

    parts: list[MarkedPart] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    awarded: dict[str, float] = field(default_factory=dict)  # the teacher's points, by item's key
    dropped: set[str] = field(default_factory=set)
    rewritten: list[str] = field(default_factory=list)  # answers that changed after being marked
    has_own_points: bool = False  # the teacher gave points to this student by name

    @property
    def by_hand(self) -> list[HandItem]:
        return [item for part in self.parts for item in part.by_hand]

    @property
    def questions(self) -> list[Item | HandItem]:
        return [item for part in self.parts for item in part.questions]

    @property
    def is_scored(self) -> bool:
        """A paper that cannot be read has no score, unless the teacher has given it points."""
        return not self.error or self.has_own_points

    @property
    def waiting(self) -> list[HandItem]:
        done = {*self.awarded, *self.dropped}
        return [item for item in self.by_hand if item.key not in done and self.is_scored]

    @property
    def unreadable(self) -> list[Item]:
        """Those that the teacher has not dealt with."""
        done = {*self.awarded, *self.dropped}
        return [item for item in super().unreadable if item.key not in done]

    def worth(self, item: Item | HandItem) -> Score:
        if item.key in self.dropped:
            return 0.0, 0.0
        return self.awarded.get(item.key, item.points), item.max_points

    def total(self, items: Iterable[Item | HandItem]) -> Score:
        scores = list(map(self.worth, items))
        got = sum(points for points, _ in scores)
        most = sum(points for _, points in scores)
        return round(got, 6), round(most, 6)

    @property
    def score(self) -> float:
        return self.total(self.questions)[0]

    @property
    def max_score(self) -> float:
        return self.total(self.questions)[1]

    def by_question(self) -> dict[str, Score]:
        """The candidates of a node count as one question. A dropped one is left out."""
        groups: dict[str, list[Item | HandItem]] = {}
        for item in self.questions:
            if item.key not in self.dropped:
                groups.setdefault(item.question, []).append(item)
        return {question: self.total(items) for question, items in groups.items()}

    def by_problem(self) -> dict[str, Score]:
        """Empty for one unnamed problem."""
        return {x.part.name: self.total(x.questions) for x in self.parts if x.part.name}


def prefixed(part: Part, marked: Marked) -> Marked:
    """The marker's result, with the keys that the student's sheet has."""
    if not part.name:
        return marked

    def renamed(items: list[Item]) -> list[Item]:
        return [
            replace(item, key=part.prefix + item.key, question=part.prefix + item.question)
            for item in items
        ]

    return replace(
        marked,
        items=renamed(marked.items),
        unasked=renamed(marked.unasked),
        remarks=[of_problem(part.name, remark) for remark in marked.remarks],
        unread=[part.prefix + text for text in marked.unread],
        unfounded=[part.prefix + question for question in marked.unfounded],
    )


def joined(parts: list[MarkedPart]) -> Result:
    papers = [part.marked for part in parts]
    return Result(
        student=papers[0].student,
        source=papers[0].source,
        items=[item for paper in papers for item in paper.items],
        remarks=[remark for paper in papers for remark in paper.remarks],
        error=next((paper.error for paper in papers if paper.error), None),
        unasked=[item for paper in papers for item in paper.unasked],
        fits_sheet=next((paper.fits_sheet for paper in papers if paper.fits_sheet), None),
        unread=[text for paper in papers for text in paper.unread],
        unfounded=[question for paper in papers for question in paper.unfounded],
        parts=parts,
    )
