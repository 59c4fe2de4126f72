"""Marking one student's answers, so that one error costs once.

Each answer is held against the key, and then against what follows from the student's own earlier
answers. One that is not right is adopted, so that later answers can follow from it.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import groupby, product

from gbexplain.grading.answer_sheet import WRONG_LENGTH, AnswerSheet
from gbexplain.grading.marks import TOO_FEW_DIGITS, Item, Marked
from gbexplain.grading.number_check import Closeness, Judge, Target
from gbexplain.grading.prices import price
from gbexplain.grading.slips import EARLY, WEAKER, Slip
from gbexplain.grading.split_answers import Choices, other_side
from gbexplain.grading.student_run import Paper
from gbexplain.grading.typed_answers import Written, readings
from gbexplain.problem import InputError, Split
from gbexplain.problem.answers import Submission
from gbexplain.problem.errors import quoted
from gbexplain.problem.splits import ROOT, branches_of, child, parent_of, path_of
from gbexplain.steps.keys import Keys
from gbexplain.steps.step import Key, NoSuchNumber, Step
from gbexplain.trace import Trace

_OPEN_SPLITS = 8  # each costs two more markings of the paper
OTHER_SIDE = "belongs to the other side of the split"
NO_ONE_SLIP = "is not right, and no one slip explains most of this list's wrong numbers"


class Exam:
    """A problem's key and questions, shared by all who sit it."""

    def __init__(self, trace: Trace):
        self.trace, self.paper = trace.grow(), Paper(trace)
        self.keys, self.judge = Keys(self.paper.steps), Judge(self.paper)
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

    def for_practice(self, supplied: Sequence[Step]) -> "Exam":
        """For one question that states these numbers, and that can be asked again."""
        exam = copy(self)
        exam.paper = self.paper.supplying(supplied)
        exam.judge = Judge(exam.paper, can_ask_again=True)
        return exam

    def other_side(self, key: Key) -> Target | None:
        """The same number for a node's sibling."""
        branches = branches_of(key.path or ROOT)
        if key.candidate or branches[-1:] not in (["L"], ["R"]):
            return None
        sibling = path_of([*branches[:-1], other_side(branches[-1])])
        step = _step(self.paper, key._replace(path=sibling))
        return self.judge.target(step) if isinstance(step, Step) else None

    def mark(self, submission: Submission, carries: bool = True, only: Key | None = None) -> Marked:
        """Where a split leaves something open, the student's numbers show what was meant.

        That is the side of its missing values, or which of its sides is called L.
        With `only`, that is the one question.
        """
        sheet = AnswerSheet(submission, self.keys, {only: 1.0} if only else self.points)
        best = _Marker(self, sheet, carries).mark()
        for key, way in product(best.choices.open_directions()[:_OPEN_SPLITS], ("left", "right")):
            if best.has_errors:
                restated = best.restated | {key: f"{sheet.given[key]}, missing {way}"}
                best = best.or_better(_Marker(self, sheet, carries, restated, best.turned))
        tried: set[Key] = set()
        while carries and best.has_errors and len(tried) < _OPEN_SPLITS:
            doubtful = [key for key in best.doubtful_sides() if key not in tried]
            if not doubtful:
                break
            tried.add(key := doubtful[0])
            turned = best.turned | {key: best.choices.other_way_round(key)}
            best = best.or_better(_Marker(self, sheet, carries, best.restated, turned))
        return best.result


@dataclass
class _Marker:
    exam: Exam
    sheet: AnswerSheet
    carries: bool
    restated: dict[Key, str] = field(default_factory=dict)
    turned: dict[Key, Split] = field(default_factory=dict)  # splits with L and R swapped
    items: list[Item] = field(default_factory=list)
    made: set[str] = field(default_factory=set)  # slips and conventions, by code
    charged: set[str] = field(default_factory=set)
    debts: list[Item] = field(default_factory=list)  # errors in answers that were not asked for
    bare_predictions: int = 0  # an iteration whose own were adopted, with no margins beside them
    rounded_at: float = 0  # the coarsest last digit of the rounded answers so far

    def mark(self) -> "_Marker":
        self.given = self.sheet.given | self.restated
        points = self.sheet.shares if self.sheet.asked is None else self.sheet.asked
        self.choices = Choices(self.exam.paper, self.given, self.turned, self.carries)
        self.paper = self.choices.paper
        self.judge = Judge(self.paper)
        items = self.items
        in_order = sorted({**self.given, **points}, key=self.exam.paper.steps.order)
        for whole, cells in groupby(in_order, key=lambda key: key._replace(cell=None)):
            if self.bare_predictions and (whole.iteration, whole.field) != (
                self.bare_predictions,
                "predictions",
            ):
                self.paper.infer_margins(self.bare_predictions)
                self.bare_predictions = 0
            marked = [self._item(key, points.get(key, 0)) for key in cells]
            self._name_slips(marked)
            self._adopt(marked)
            items += [self._charge(item, item.at in points) for item in marked]
        self.choices.excuse(items, self.charged)
        for item in items:  # only now, since a slip may have made such a split seem to gain
            if item.slip is WEAKER and item.is_top_candidate:
                item.slip = None
                item.remark = "is as good as any candidate, but gains nothing, so no split is made"
        self._credit_other_nodes(items, points)
        submission, asked = self.sheet.submission, [item for item in items if item.at in points]
        if self.carries:
            price(asked, self.exam.trace.problem.prices)
        self.result = Marked(
            submission.student, submission.source, asked, self._remarks(), submission.error
        )
        self.result.unasked = [item for item in items if item.at not in points]
        self.result.unread = self.sheet.unread
        self.result.unfounded = self._unfounded(asked)
        return self

    def _remarks(self) -> list[str]:
        text = self.exam.keys.text
        remarks = self.sheet.remarks + [
            f"From the numbers given, {text(key)} is read as {quoted(meant)}."
            for key, meant in self.restated.items()
        ]
        for key in sorted({*self.choices.mirrored, *self.turned}, key=self.exam.paper.steps.order):
            if key in self.choices.mirrored:
                how = "the paper's L is the key's R, and the reverse"
            else:
                how = "as written, its L would be the key's R, but the numbers follow the key"
            remarks.append(
                f"The sides of {text(key)} are mirrored: {how}. Either naming is accepted, "
                "if it is kept to."
            )
        return remarks

    @property
    def has_errors(self) -> bool:
        return any(item.verdict == "wrong" for item in self.items)

    def or_better(self, other: "_Marker") -> "_Marker":
        return other if other.mark().result.score > self.result.score else self

    def doubtful_sides(self) -> list[Key]:
        """Splits written the other way round, or both of whose sides have each other's numbers."""
        crossed = {
            item.at._replace(field="", cell=None) for item in self.items if item.is_other_side
        }
        both = [
            parent
            for at in crossed
            for parent in [at._replace(field="split", path=parent_of(at.path or ROOT))]
            if all(at._replace(path=child(parent.path or "", side)) in crossed for side in "LR")
        ]
        return sorted({*self.choices.mirrored, *both}, key=self.exam.paper.steps.order)

    def _credit_other_nodes(self, items: list[Item], asked: Mapping[Key, float]) -> None:
        """A question on a node that the student's tree lacks is met by work on the nodes it has."""
        for _, group in groupby(items, key=lambda item: (item.at.iteration, item.at.tree)):
            nodes = [item for item in group if item.at.path]
            instead = [item for item in nodes if item.at not in asked]
            if self.choices.differs and instead and all(i.verdict != "wrong" for i in instead):
                moot = [item for item in nodes if item.at in asked and self.choices.is_moot(item)]
                for item in moot[: 2 * len(instead)]:  # a weight shows its G and H too
                    item.verdict, item.remark = "carried", ""

    def _item(self, key: Key, points: float) -> Item:
        item = Item(
            key, self.exam.keys.text(key), self.exam.keys.question(key), self.given.get(key), points
        )
        if key.field in ("split", "pruned"):
            self.choices.mark(item)
            return item
        expected = _step(self.exam.paper, self.choices.in_the_key(key))
        own = expected if self._following() is self.exam.paper else _step(self.paper, key)
        targets = {
            step: judge.target(step)
            for judge, step in ((self._judge(), own), (self.exam.judge, expected))
            if isinstance(step, Step) and (step is expected or item.given is not None)
        }
        item.expected = _finite(targets[expected]) if isinstance(expected, Step) else None
        if item.given is None:
            return item
        item.verdict = "wrong"
        typed = item.given
        for step in targets:
            typed = step.place.as_number(step.name, item.given)
        options = readings(typed)
        if item.given == WRONG_LENGTH or not options:
            item.is_unreadable = True
            item.remark = (
                "cannot be matched to the rows" if item.given == WRONG_LENGTH else "is not a number"
            )
        if isinstance(own, Step):
            item.own, item.step = _finite(targets[own]), own
        elif options:
            item.remark = f"has no place in your tree: {own}"
        for written, (step, target) in product(options, reversed(targets.items())):
            judge = self.exam.judge if step is expected else self.judge
            if closeness := judge.closeness(written, step, target, self.rounded_at):
                is_own = step is not expected and (self.paper.adopted or self.choices.differs)
                item.verdict, item.remark = "carried" if is_own else "correct", ""
                item.written, item.is_exact = written, step is own and closeness == Closeness.EXACT
                if step is not own and isinstance(own, Step):
                    item.is_exact = self.judge.fit(written, targets[own]) == Closeness.EXACT
                if abs(written.value - target.value) > judge.noise:
                    self.rounded_at = max(self.rounded_at, written.last_digit)
                return item
        if options and isinstance(own, Step):
            self._diagnose(item, options, own)
        item.working = self._following().working().as_it_stands()
        return item

    def _following(self) -> Paper:
        """The student's paper, or the key's while the two cannot differ."""
        return self.paper if self.paper.adopted or self.choices.departs else self.exam.paper

    def _judge(self) -> Judge:
        return self.judge if self._following() is self.paper else self.exam.judge

    def _diagnose(self, item: Item, options: list[Written], step: Step) -> None:
        item.written, causes, lacks_digits = self._judge().diagnose(options, step)
        item.causes = [cause for cause in causes if self.carries or cause.slip is not EARLY]
        if lacks_digits:
            item.remark = TOO_FEW_DIGITS

    def _name_slips(self, cells: list[Item]) -> None:
        """A slip is made in a whole list, so it must give at least half of its wrong numbers."""
        codes_of: dict[float, set[str]] = {}
        for cell in cells:
            if cell.verdict == "wrong" and cell.written and not cell.lacks_digits:
                codes = {part.code for cause in cell.causes for part in cause.slip.parts}
                codes_of.setdefault(cell.written.value, set()).update(codes)
        wrong = [codes for codes in codes_of.values() if EARLY.code not in codes]
        given = Counter(code for codes in wrong for code in codes)

        def support(slip: Slip) -> int:
            return len(wrong) if slip is EARLY else min(given[part.code] for part in slip.parts)

        def likelihood(slip: Slip) -> tuple[int, bool]:
            """Of slips that give the same numbers, one that was made already is likeliest."""
            return support(slip), {part.code for part in slip.parts} <= self.made

        for cell in cells:
            best = max((cause.slip for cause in cell.causes), key=likelihood, default=None)
            if best and 2 * support(best) >= len(wrong):
                cell.slip = best
                cell.verdict = "convention" if best.is_convention else "wrong"
            elif best:
                cell.remark = NO_ONE_SLIP
            if cell.verdict == "wrong" and cell.written:
                self._note_other_side(cell, cell.written)

    def _note_other_side(self, item: Item, written: Written) -> None:
        other = self.exam.other_side(item.at)
        if other and self.exam.judge.fit(written, other) == Closeness.EXACT:
            item.is_other_side = True
            item.remark = item.remark if item.slip else OTHER_SIDE

    def _adopt(self, items: list[Item]) -> None:
        """Go on from the cells of one key, where they are not what the working so far gives."""
        key = items[0].at
        taken = [
            (item.step, item.written)
            for item in items
            if item.step and item.written and not item.is_exact
            if item.verdict != "convention" or item.slip is EARLY
        ]
        if not taken or not self.carries or self._makes_it_trivial(items):
            return
        for step, written in taken:
            last_digit = written.last_digit if written.last_digit < 1 else 0
            self.paper.adopt(step, written.value, last_digit)
        if key.field == "predictions" and self.paper.steps.loss.has_link and self._has_residuals:
            confused = any(i.slip and i.slip.code == "margin-as-probability" for i in items)
            if not confused and key._replace(field="margins") not in self.given:
                self.bare_predictions = key.iteration

    @property
    def _has_residuals(self) -> bool:
        """Whether the next tree starts from the predictions."""
        return self.exam.paper.steps.row(1, 0, None).has("residuals")

    def _makes_it_trivial(self, items: list[Item]) -> bool:
        """Wrong values that leave no work to do, such as gradients that are all zero."""
        key, values = items[0].at, [item.written.value for item in items if item.written]
        if all(item.verdict != "wrong" for item in items) or key.field == "base":
            return False
        if key.field == "predictions" and self._has_residuals:
            return values == self.exam.trace.setup.y[key.tree].tolist()
        is_flat = len(values) > 1 and len(set(values)) == 1
        flat = is_flat and self.paper.steps.definitions[key.field].guides_tree
        return not any(values) or (flat and len(values) == self.exam.trace.data.n_rows)

    def _charge(self, item: Item, is_asked: bool) -> Item:
        if not self.carries:
            return item
        self.made |= _codes(item)
        errors = [slip for slip in item.slips if not slip.is_convention]
        codes = {slip.code for slip in errors if slip.charged_once and item.at.field != "split"}
        if item.verdict == "wrong" and errors and len(codes & self.charged) == len(errors):
            item.verdict = "carried"
        elif item.verdict == "wrong":
            self.charged |= codes
        if not is_asked and item.verdict == "wrong":
            self.debts.append(item)
        elif is_asked and item.verdict == "carried" and self.debts:
            self._collect_debt(item)
        return item

    def _collect_debt(self, item: Item) -> None:
        """Otherwise a made-up value outside the questions would excuse every answer after it."""
        wrong = [earlier for earlier in self.items if earlier.verdict == "wrong"]
        if item.slip:  # it repeats a slip, which is charged here if it has not been yet
            sources = [earlier for earlier in wrong if _codes(earlier) & _codes(item)]
        else:
            sources = [earlier for earlier in wrong if self._follows(item, [earlier])]
        # With no source, a wrong value has changed the shape of the tree.
        debt = next((debt for debt in self.debts if debt in sources or not sources), None)
        if debt is None:
            return
        self.debts.remove(debt)
        item.verdict = "wrong"
        if not item.slip:
            item.slip = debt.slip
            item.remark = f"follows from your {debt.key}, {quoted(debt.given)}, which is wrong"

    def _follows(self, item: Item, earlier: list[Item]) -> bool:
        """Whether an answer is worked out from these. A split changes all that comes after it."""
        step = item.rivals[0] if item.rivals else item.step
        numbers = [(x.step, x.written.value) for x in earlier if x.step and x.written]
        if step is None or not numbers:
            return not any(x.is_unreadable for x in earlier)
        return self.paper.moves(numbers, step)

    def _unfounded(self, asked: list[Item]) -> list[str]:
        found = []
        for question, group in groupby(asked, key=lambda item: item.question):
            cells = [x for x in group if x.at.cell is not None and x.at.iteration]
            unexplained = [x for x in cells if x.verdict == "wrong" and x.written and not x.slip]
            if len(cells) < 3 or len(unexplained) <= 2 * len(cells) / 3:
                continue
            later = asked[asked.index(cells[-1]) + 1 :]
            carried = [x for x in later if x.verdict == "carried" and x.given]
            if any(self._follows(item, unexplained) for item in carried):
                found.append(question)
        return found


def _codes(item: Item) -> set[str]:
    return {slip.code for slip in item.slips}


def _step(paper: Paper, key: Key) -> Step | str:
    """A key's step, or why it has none."""
    try:
        return paper.steps.step(key)
    except NoSuchNumber as reason:
        return str(reason)


def _finite(target: Target) -> float | None:
    return target.value + 0.0 if math.isfinite(target.value) else None
