"""A whole class's variants of one problem, so that an answer passed round helps few.

Each student first gets the table that `variants.py` makes for them. If one of its answers is that
of a fifth of the class already, bolder tables are tried until one has none such.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice

from gbexplain.exercises.variants import COMPARED, Flaw, Maker, Variant, assess, exam_on
from gbexplain.grading.marking import Exam
from gbexplain.problem import Dataset, InputError
from gbexplain.problem.errors import listing
from gbexplain.steps.step import Key

_SMALLEST_CLASS = 10  # in a smaller one, any two students are more than a fifth
_SAMPLE = 6  # students, whose variants show how few faults one can have
_TRIED = 60  # usable tables for one student, before a question is allowed more sharers
_MODELS = 200  # the latest sheets, from which an arrangement of classes may be borrowed

Answers = dict[str, Hashable]  # by question


def answers_of(exam: Exam) -> Answers:
    """As a student would write them. A list is one answer."""
    found: dict[str, list[Hashable]] = defaultdict(list)
    for key in exam.points or ():
        found[exam.keys.question(key)].append(_answer(exam, key))
    return {question: tuple(cells) for question, cells in found.items()}


def _answer(exam: Exam, key: Key) -> Hashable:
    steps = exam.paper.steps
    if key.field not in ("split", "pruned"):
        return round(float(steps.step(key).value), exam.paper.decimals)
    node = steps.node(key.iteration, key.tree, key.path or "")
    if key.field == "pruned":
        return bool(node.stop)
    return node.grown.split and node.grown.split.text(steps.data.features)


class ClassVariants:
    def __init__(self, maker: Maker, seed: int, class_size: int):
        self.maker = maker
        self.seed = seed
        self.class_size = class_size
        self.fifth = class_size // 5 if class_size >= _SMALLEST_CLASS else class_size
        self._given: dict[str, Counter[Hashable]] = defaultdict(Counter)
        self._seen: dict[str, set[Hashable]] = defaultdict(set)  # on any table that was tried
        self._allowed: dict[str, int] = defaultdict(lambda: self.fifth)
        self._tables: list[tuple[Dataset, Answers]] = []
        self._faults: list[tuple[int, int]] = []

    def keep(self, variant: Variant) -> Variant:
        """Count a sheet's answers. Those that exist come first, since they cannot change."""
        answers = answers_of(variant.exam)
        self._tables.append((variant.exam.trace.data, answers))
        for question, answer in answers.items():
            self._given[question][answer] += 1
            self._seen[question].add(answer)
        return variant

    def make(self, student: str) -> Variant:
        variant = self.maker.make(student, self.seed)
        self._faults.append(variant.faults)
        if len(self._faults) == _SAMPLE:
            self.maker.good_enough = sorted(self._faults)[_SAMPLE // 2]
        if self._crowded(answers_of(variant.exam)):
            variant = self._another(student, variant)
        return self.keep(variant)

    def _crowded(self, answers: Answers) -> list[str]:
        return [q for q, answer in answers.items() if self._given[q][answer] >= self._allowed[q]]

    def _exams(self, student: str, worst: Flaw) -> Iterator[Exam]:
        models = [
            data for data, x in self._tables[-_MODELS:] if data.classes and not self._crowded(x)
        ]
        tables = self.maker.bolder_tables(student, self.seed, models)
        for flaw, trace in filter(None, map(self.maker.tried, tables)):
            try:
                if flaw <= worst:
                    yield exam_on(trace)
            except InputError:  # a question does not fit these numbers
                continue

    def _another(self, student: str, own: Variant) -> Variant:
        worst = Flaw.CLOSE_CALL if own.has_close_call else Flaw.NONE
        tried = [(own.exam, answers_of(own.exam))]
        fitting: list[Variant] = []
        for exam in islice(self._exams(student, worst), _TRIED):
            answers = answers_of(exam)
            tried.append((exam, answers))
            for question, answer in answers.items():
                self._seen[question].add(answer)
            if not self._crowded(answers):
                fitting.append(assess(exam, self.maker.asked))
                if len(fitting) == COMPARED or len(fitting[-1].hidden) <= len(own.hidden):
                    break
        if fitting:
            return min(fitting, key=lambda variant: variant.faults)

        # A question with too few answers to go round is left alone, so that it spoils no other.
        for question, seen in self._seen.items():
            if len(seen) * self.fifth < self.class_size:
                self._allowed[question] = self.class_size
        exam, answers = min(tried, key=lambda each: len(self._crowded(each[1])))
        for question in self._crowded(answers):
            self._allowed[question] += 1 + self.fifth // 4
        return own if exam is own.exam else assess(exam, self.maker.asked)

    def warning(self, has_kept: bool) -> str | None:
        most = {question: max(given.values()) for question, given in self._given.items()}
        shared = sorted((q for q in most if most[q] > self.fifth), key=lambda q: -most[q])
        if not shared:
            return None
        why = (
            "Sheets that exist keep their numbers; a new folder may differ more."
            if has_kept
            else "No variants were found that differ more. More rows or more values allow more."
        )
        named = listing((f"{q} ({most[q]} of {self.class_size})" for q in shared), 8)
        return f"More than a fifth of the class has the same answer to {named}. {why}"
