"""Marking one student's answers, so that one error costs once.

Each answer is held against the key, and then against what follows from the student's own earlier
answers. One that is not right is adopted, so that later answers can follow from it.
"""

import math
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import Literal

from gbexplain.grading.marks import Item, Marked
from gbexplain.grading.number_check import Closeness, Judge, Written, readings
from gbexplain.grading.slips import EARLY, Slip
from gbexplain.grading.split_answers import Choices
from gbexplain.grading.student_run import Paper
from gbexplain.problem import InputError
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import counted, quoted
from gbexplain.steps.keys import Keys, order
from gbexplain.steps.step import Key, NoSuchNumber, Step
from gbexplain.trace import Trace

_WRONG_LENGTH = "a list of the wrong length"
_OPEN_SPLITS = 8  # each costs two more markings of the paper


class Exam:
    """A problem's key and questions, shared by all who sit it."""

    def __init__(self, trace: Trace):
        self.trace, self.paper = trace.grow(), Paper(trace)
        self.keys = Keys(self.paper.steps)
        self.points: dict[Key, float] | None = None
        if trace.problem.ask is not None:
            self.points = {}
            for text, points in trace.problem.ask.items():
                cells = self.keys.cells(self._asked(text))
                self.points |= dict.fromkeys(cells, points / len(cells))

    def _asked(self, text: str) -> Key:
        where = f"{self.trace.problem.origin.name}, under ask"
        try:
            key = self.keys.parse(text)
            self.paper.steps.step(key._replace(field="n") if key.field == "split" else key)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except NoSuchNumber as error:
            raise InputError(f"{where}: {text} has no answer, because {error}.") from None
        return key

    def mark(self, submission: Submission) -> Marked:
        """Where a split leaves missing values unplaced, the student's numbers show their way."""
        marker, stated = _Marker(self, submission), dict[Key, str]()
        best = marker.mark()
        for key, way in product(marker.choices.open_directions()[:_OPEN_SPLITS], ("left", "right")):
            if any(item.verdict == "wrong" for item in best.items):
                trial = stated | {key: f"{marker.given[key]}, missing {way}"}
                if (marked := _Marker(self, submission, trial).mark()).score > best.score:
                    best, stated = marked, trial
        return best


@dataclass
class _Marker:
    exam: Exam
    submission: Submission
    restated: dict[Key, str] = field(default_factory=dict)
    given: dict[Key, str] = field(default_factory=dict)
    shares: dict[Key, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    made: set[str] = field(default_factory=set)  # slips and conventions, by code
    charged: set[str] = field(default_factory=set)
    debts: list[Item] = field(default_factory=list)  # errors in answers that were not asked for
    bare_probabilities: int = 0  # an iteration whose own were adopted, with no margins beside them

    def mark(self) -> Marked:
        for text, answer in self.submission.answers.items():
            self._read(text, answer)
        self.given |= self.restated
        self.remarks += [
            f"From your numbers, {self.exam.keys.text(key)} is read as {quoted(text)}."
            for key, text in self.restated.items()
        ]
        points = self.shares if self.exam.points is None else self.exam.points
        self.choices = Choices(self.exam.paper, self.given)
        self.paper = self.choices.paper
        self.key_judge, self.judge = Judge(self.exam.paper), Judge(self.paper)
        items = []
        in_order = sorted({**self.given, **points}, key=order)
        for whole, cells in groupby(in_order, key=lambda key: key._replace(cell=None)):
            if self.bare_probabilities and (whole.iteration, whole.field) != (
                self.bare_probabilities,
                "predictions",
            ):
                self.paper.infer_margins(self.bare_probabilities)
                self.bare_probabilities = 0
            marked = [self._item(key, points.get(key, 0)) for key in cells]
            self._adopt(marked)
            items += [self._charge(item, item.at in points) for item in marked]
        self.choices.excuse(items, self.charged)
        self._credit_other_nodes(items, points)
        submission = self.submission
        asked = [item for item in items if item.at in points]
        return Marked(submission.student, submission.source, asked, self.remarks, submission.error)

    def _credit_other_nodes(self, items: list[Item], asked: dict[Key, float]) -> None:
        """A question on a node that the student's tree lacks is met by work on the nodes it has."""
        for _, group in groupby(items, key=lambda item: (item.at.iteration, item.at.tree)):
            nodes = [item for item in group if item.at.path]
            instead = [item for item in nodes if item.at not in asked]
            if self.choices.differs and instead and all(i.verdict != "wrong" for i in instead):
                moot = [item for item in nodes if item.at in asked and self.choices.is_moot(item)]
                for item in moot[: 2 * len(instead)]:  # a weight shows its G and H too
                    item.verdict, item.remark = "carried", ""

    def _read(self, text: str, answer: Answer) -> None:
        try:
            key = self.exam.keys.parse(text)
        except InputError as error:
            if len(self.remarks) < 20 and not self.submission.is_trace:
                self.remarks.append(str(error))
            return
        cells = self.exam.keys.cells(self._as_asked(key))
        values = answer if isinstance(answer, list) else [answer]
        if len(cells) > 1 and len(values) == 1:
            values = _listed(values[0], len(cells))
        if len(values) != len(cells) and any(values):
            self.remarks.append(
                f"{text} has {counted(len(values), 'value')}, and needs {len(cells)}."
            )
            values = [_WRONG_LENGTH] * len(cells)
        for cell, value in zip(cells, values, strict=False):
            if value and self.given.setdefault(cell, value) != value:
                self.remarks.append(
                    f"{self.exam.keys.text(cell)} is given twice. The first is marked."
                )
            self.shares |= {cell: 1 / len(cells)} if value else {}

    def _as_asked(self, key: Key) -> Key:
        """A candidate may have any threshold that divides the table as the asked one does."""
        if key.candidate is None or key in (self.exam.points or [key]):
            return key
        values = self.exam.trace.data.features[key.candidate.feature].values
        for asked in self.exam.points or ():
            if (
                asked.candidate
                and asked._replace(candidate=key.candidate) == key
                and asked.candidate.feature == key.candidate.feature
                and (asked.candidate.goes_left(values) == key.candidate.goes_left(values)).all()
            ):
                return asked
        return key

    def _item(self, key: Key, points: float) -> Item:
        item = Item(
            key, self.exam.keys.text(key), self.exam.keys.question(key), self.given.get(key), points
        )
        if key.field in ("split", "pruned"):
            self.choices.mark(item)
            return item
        expected = _step(self.exam.paper, key)
        own = expected if self._following() is self.exam.paper else _step(self.paper, key)
        item.expected = _value(self.exam.paper, expected)
        if item.given is None:
            return item
        options = readings(item.given)
        item.verdict, item.remark = "wrong", "" if options else "is not a number"
        if item.given == _WRONG_LENGTH:
            item.remark = "cannot be matched to the rows"
            return item
        if isinstance(own, str):
            item.remark = f"has no place in your tree: {own}"
        else:
            item.own, item.step = _value(self._following(), own), own
        for written in options:
            verdict = self._right(written, expected, own)
            if verdict:
                item.verdict, item.written, item.remark = verdict, written, ""
                return item
        if options and not isinstance(own, str):
            self._diagnose(item, options, own)
        item.working = self._following().working().as_it_stands()
        return item

    def _following(self) -> Paper:
        """The student's paper, or the key's while the two cannot differ."""
        return self.paper if self.paper.adopted or self.choices.departs else self.exam.paper

    def _judge(self) -> Judge:
        return self.judge if self._following() is self.paper else self.key_judge

    def _right(
        self, written: Written, expected: Step | str, own: Step | str
    ) -> Literal["correct", "carried"] | None:
        for judge, step in ((self.key_judge, expected), (self._judge(), own)):
            if not isinstance(step, str):
                values = judge.paper.working().answers(step)
                fit = judge.fit(written, values)
                if fit == Closeness.EXACT or (
                    fit and not judge.nearer_slip(written, step, float(values[0]))
                ):
                    on_key = judge is self.key_judge or not (
                        self.paper.adopted or self.choices.differs
                    )
                    return "correct" if on_key else "carried"
                if self._judge() is self.key_judge:
                    break
        return None

    def _diagnose(self, item: Item, options: list[Written], step: Step) -> None:
        judge = self._judge()
        own = judge.paper.working().answers(step)
        item.written = min(options, key=lambda written: abs(written.value - own[0]))
        for written in options:
            slips: list[Slip | None] = [*judge.diagnoses(written, step)]
            if judge.fit(written, own):
                slips = [s for s in slips if s is not EARLY] or [
                    judge.nearer_slip(written, step, float(own[0]))
                ]
            if slips:
                # Of slips that give the same number, one the student has made already is likeliest.
                item.slip = next((s for s in slips if s and s.code in self.made), slips[0])
                item.written = written
                item.verdict = "convention" if item.slip and item.slip.is_convention else "wrong"
                return
        if judge.is_near_miss(item.written, own):
            item.remark = "is near, but has too few digits: give at least one decimal"

    def _adopt(self, items: list[Item]) -> None:
        """Go on from the cells of one key, where they are not what the working so far gives."""
        key = items[0].at
        answered = [(item, item.step, item.written) for item in items if item.written and item.step]
        if not answered or self._makes_it_trivial(items):
            return
        judge, working = self._judge(), self._following().working()
        taken = [
            (step, written)
            for item, step, written in answered
            if (item.verdict != "convention" or item.slip is EARLY)
            and judge.fit(written, working.answers(step)) != Closeness.EXACT
        ]
        for step, written in taken:
            self.paper.adopt(
                step, written.value, written.last_digit if written.last_digit < 1 else 0
            )
        if taken and key.field == "predictions" and self.exam.trace.data.classes:
            confused = any(i.slip and i.slip.code == "margin-as-probability" for i in items)
            if not confused and key._replace(field="margins") not in self.given:
                self.bare_probabilities = key.iteration

    def _makes_it_trivial(self, items: list[Item]) -> bool:
        """Wrong values that leave no work to do, such as gradients that are all zero."""
        key, values = items[0].at, [item.written.value for item in items if item.written]
        if all(item.verdict != "wrong" for item in items) or key.field == "base":
            return False
        if key.field == "predictions":
            return values == self.exam.trace.setup.y[key.tree].tolist()
        flat = key.field in ("residuals", "gradients") and len(values) > 1 and len(set(values)) == 1
        return not any(values) or (flat and len(values) == self.exam.trace.data.n_rows)

    def _charge(self, item: Item, is_asked: bool) -> Item:
        self.made |= {slip.code for slip in item.slips}
        errors = [slip for slip in item.slips if not slip.is_convention]
        codes = {slip.code for slip in errors if slip.charged_once and item.at.field != "split"}
        if item.verdict == "wrong" and errors and len(codes & self.charged) == len(errors):
            item.verdict = "carried"
        elif item.verdict == "wrong":
            self.charged |= codes
        if not is_asked and item.verdict == "wrong":
            self.debts.append(item)
        elif is_asked and item.verdict == "carried" and self.debts:
            # Otherwise a made-up value outside the questions would excuse every answer after it.
            cause = self.debts.pop(0)
            item.verdict, item.slip = "wrong", cause.slip
            item.remark = f"follows from your {cause.key}, {quoted(cause.given)}, which is wrong"
        return item


def _step(paper: Paper, key: Key) -> Step | str:
    """A key's step, or why it has none."""
    try:
        return paper.steps.step(key)
    except NoSuchNumber as reason:
        return str(reason)


def _value(paper: Paper, step: Step | str) -> float | None:
    value = math.nan if isinstance(step, str) else float(paper.working().answers(step)[0])
    return value + 0.0 if math.isfinite(value) else None


def _listed(text: str, wanted: int) -> list[str]:
    """A list typed as one piece of text, with whichever separator gives the right count."""
    splits = [
        [part.strip() for part in text.strip("[]() ").split(mark)]
        for mark in (";", ", ", ",", None)
    ]
    return next((parts for parts in splits if len(parts) == wanted), max(splits, key=len))
