"""Simulated students, who work a problem with a pencil. They share no code with the marker."""

import json
import math
import random
from collections import Counter
from contextlib import suppress
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from itertools import pairwise
from pathlib import Path

import yaml

import gbexplain
from gbexplain.exercises.practice import Exercise
from gbexplain.grading.marking import Exam
from gbexplain.problem.answers import Submission

CONVENTIONS = ("half-gain", "eta-in-weight", "other-alpha")
SLIPS = (
    "not-best",
    "forgot-lambda",
    "lambda-outside",
    "sum-of-squares",
    "sign",
    "forgot-parent",
    "forgot-eta",
    "forgot-base",
    "stale-residuals",
    "mse-for-sse",
    "count-as-hessian",
    "margin-as-probability",
    "half-gain",
    "eta-in-weight",
)


def exercise(seed, loss=None):
    """A table small enough to work by hand, and its settings. Nothing is done to avoid ties."""
    dice = random.Random(seed)
    n = dice.randint(5, 8)
    loss = loss or dice.choice(["squared", "squared", "logistic"])
    if loss == "squared":
        y = [dice.randint(10, 99) for _ in range(n)]
    else:
        y = dice.sample([0, 1, *(dice.randint(0, 1) for _ in range(n - 2))], n)
    columns = {
        "A": dice.sample(range(1, 30), n),
        "B": [dice.randint(1, 4) for _ in y],
        "y": y,
    }
    settings = {
        "features": ["A", "B"],
        "loss": loss,
        "algo": dice.choice(["xgb", "xgb", "gb"]),
        "eta": dice.choice([0.1, 0.3, 0.5]),
        "depth": dice.choice([1, 1, 2]),
        "iterations": dice.randint(1, 3),
    }
    if settings["algo"] == "xgb":
        settings["lambda"] = dice.choice([1, 2])
    return columns, settings


class Student:
    """Writes every number down to two decimals, or four for logistic, and goes on from that."""

    slips = SLIPS

    def __init__(self, columns, settings, slip=None, cuts_off=False):
        self.columns, self.settings, self.slip = columns, settings, slip
        self.is_logistic, self.is_xgb = settings["loss"] == "logistic", settings["algo"] == "xgb"
        self.lam, self.y = settings.get("lambda", 0), [*columns.values()][-1]
        self.digit = Decimal("0.0001" if self.is_logistic else "0.01")
        self.habit = ROUND_DOWN if cuts_off else ROUND_HALF_UP
        self.answers = {}
        self.work()

    def round(self, value):
        return float(Decimal(f"{value:.10f}").quantize(self.digit, self.habit))

    def put(self, key, value):
        self.answers[key] = f"{self.round(value):.{-self.digit.adjusted()}f}"
        return self.round(value)

    def put_all(self, key, values):
        return [self.put(f"{key}.{row + 1}", value) for row, value in enumerate(values)]

    def predict(self, margin):
        """A slip can make a margin of thousands, where exp overflows and tanh does not."""
        return (1 + math.tanh(margin / 2)) / 2 if self.is_logistic else margin

    def work(self):
        mean = sum(self.y) / len(self.y)
        base = self.put("base", math.log(mean / (1 - mean)) if self.is_logistic else mean)
        margins = [base] * len(self.y)
        predictions = [self.round(self.predict(base))] * len(self.y)
        for m in range(1, self.settings["iterations"] + 1):
            self.name = f"iteration{m}"
            if m == 1 or self.slip != "stale-residuals":
                self.r = [self.round(y - p) for y, p in zip(self.y, predictions, strict=True)]
            self.put_all(f"{self.name}.residuals", self.r)
            self.h = [self.round(p * (1 - p)) if self.is_logistic else 1 for p in predictions]
            if self.is_logistic:
                self.put_all(f"{self.name}.hessians", self.h)
            if m == 1 and self.slip == "forgot-base":
                margins = [0] * len(margins)
            for row, output in self.grow("", range(len(self.y))).items():
                margins[row] = self.round(margins[row] + output)
            predictions = [self.round(self.predict(margin)) for margin in margins]
            if self.is_logistic:
                self.put_all(f"{self.name}.margins", margins)
            confused = self.slip == "margin-as-probability"
            self.put_all(f"{self.name}.predictions", margins if confused else predictions)

    def H(self, rows):
        return len(rows) if self.slip == "count-as-hessian" else sum(self.h[i] for i in rows)

    def over_H(self, top, rows, slips):
        if self.slip not in slips:
            return top / (self.H(rows) + self.lam)
        return top / self.H(rows) + self.lam * (self.slip == "lambda-outside")

    def similarity(self, rows):
        square = sum(self.r[i] for i in rows) ** 2
        if self.slip == "sum-of-squares":
            square = sum(self.round(self.r[i] ** 2) for i in rows)
        return self.round(self.over_H(self.round(square), rows, ["forgot-lambda"]))

    def sse(self, rows):
        mean = self.round(sum(self.r[i] for i in rows) / len(rows))
        total = sum(self.round((self.r[i] - mean) ** 2) for i in rows)
        return self.round(total / len(rows) if self.slip == "mse-for-sse" else total)

    def gain(self, rows, left, right):
        if not self.is_xgb:
            return self.sse(rows) - self.sse(left) - self.sse(right)
        parent = 0 if self.slip == "forgot-parent" else self.similarity(rows)
        return self.similarity(left) + self.similarity(right) - parent

    def candidates(self, rows):
        for feature in self.settings["features"]:
            x = self.columns[feature]
            for low, high in pairwise(sorted({x[i] for i in rows})):
                sides = [i for i in rows if x[i] <= low], [i for i in rows if x[i] > low]
                yield self.round(self.gain(rows, *sides)), f"{feature} < {(low + high) / 2}", sides

    def grow(self, path, rows):
        """Each row's η × weight."""
        node = f"{self.name}.{path or 'root'}"
        if self.is_xgb:
            self.put(f"{node}.G", -sum(self.r[i] for i in rows))
            self.put(f"{node}.H", self.H(rows))
            self.put(f"{node}.similarity", self.similarity(rows))
        else:
            self.put(f"{node}.sse", self.sse(rows))
        ranked = sorted(self.candidates(rows), key=lambda candidate: -candidate[0])
        if self.slip == "not-best" and node == "iteration1.root":
            ranked = [c for c in ranked if 0 < c[0] < 0.9 * ranked[0][0]] or ranked
        if len(path) < self.settings["depth"] and ranked and ranked[0][0] > 0:
            gain, self.answers[f"{node}.split"], (left, right) = ranked[0]
            if self.is_xgb:
                self.put(f"{node}.gain", gain / 2 if self.slip == "half-gain" else gain)
            else:
                self.put(f"{node}.split_sse", self.sse(left) + self.sse(right))
            return self.grow(path + "L", left) | self.grow(path + "R", right)
        if len(path) < self.settings["depth"]:
            self.answers[f"{node}.split"] = "none"
        eta = self.settings["eta"]
        weight = self.over_H(
            sum(self.r[i] for i in rows), rows, ["forgot-lambda", "lambda-outside"]
        )
        weight = self.round(-weight if self.slip == "sign" else weight)
        self.put(f"{node}.weight", eta * weight if self.slip == "eta-in-weight" else weight)
        output = self.put(f"{node}.output", weight if self.slip == "forgot-eta" else eta * weight)
        return dict.fromkeys(rows, output)


def mark(columns, settings, answers):
    return gbexplain.grade(columns, answers, **settings).students[0]


def items_as_json(marks):
    return json.loads(marks.to_json())["students"][0]["items"]


def honest_papers(seeds, exercise=exercise, Student=Student):
    for seed in seeds:
        problem = exercise(seed)
        yield seed, mark(*problem, Student(*problem, cuts_off=seed % 3 == 0).answers)


def with_each_slip(problem, Student):
    """A student whose slip leads to a division by zero hands nothing in."""
    for slip in Student.slips:
        with suppress(ZeroDivisionError):
            yield slip, Student(*problem, slip).answers


def slipped_papers(seeds, exercise=exercise, Student=Student):
    """Each slip that shows: one that moves a number by over 1% and ten of its last digit."""
    for seed in seeds:
        problem = exercise(seed)
        right = Student(*problem)
        for slip, answers in with_each_slip(problem, Student):
            if any(
                _differs(answers[key], right.answers[key], 10 * float(right.digit))
                for key in answers.keys() & right.answers.keys()
                if _kind(key) != "split"
            ):
                yield seed, slip, mark(*problem, answers)


def _differs(one, other, least):
    return abs(float(one) - float(other)) > max(least, 0.01 * abs(float(other)))


def guessed_papers(seeds, exercise=exercise, Student=Student):
    """The right splits, with every number drawn from the range of the right numbers of its kind."""
    for seed in seeds:
        problem, dice = exercise(seed), random.Random(seed)
        student, sizes = Student(*problem), Counter()
        numbers = {key: text for key, text in student.answers.items() if _kind(key) != "split"}
        for key, text in numbers.items():
            sizes[_kind(key)] = max(sizes[_kind(key)], abs(float(text)))
        for key in numbers:
            student.put(key, dice.uniform(-1, 1) * (sizes[_kind(key)] or 1))
        items = mark(*problem, student.answers).items
        yield seed, [item for item in items if item.key in numbers]


def near_misses(problem, Student, dice, count, form=".4g"):
    """Some keys, each with a number of four digits that is 3 to 20% from the right one."""
    answers = Student(*problem).answers
    by_kind = {}
    for key, text in answers.items():
        if _kind(key) != "split" and abs(float(text)) >= 0.05:
            by_kind.setdefault(_kind(key), []).append(key)
    for kind in dice.choices(list(by_kind), k=count):
        key = dice.choice(by_kind[kind])
        off = dice.choice([-1, 1]) * dice.uniform(0.03, 0.2)
        yield key, format(float(answers[key]) * (1 + off), "#" + form).rstrip(".")


def first_slipped_answers(problem, Student):
    """Each slip that shows, with the first number that it moves."""
    right = Student(*problem)
    for slip, answers in with_each_slip(problem, Student):
        for key, text in answers.items():
            if text != right.answers.get(key):
                is_number = key in right.answers and _kind(key) != "split"
                if is_number and _differs(text, right.answers[key], 10 * float(right.digit)):
                    yield slip, key, text
                break


class Asking:
    """One answer, put to each command. Each returns whether it is right, and the slips named."""

    def __init__(self, columns, settings):
        self.result = gbexplain.run(columns, **settings)
        self.exam = Exam(self.result.trace)
        self._problem = columns, settings

    def grade(self, key, number):
        return self._of(self.exam.mark(Submission("you", "", {key: number})).items[0])

    def practice(self, key, number):
        exercise = Exercise(gbexplain.run(self._problem[0], **self._problem[1]).trace, None, [key])
        return self._of(exercise.judge(exercise.questions[0], number))

    def _of(self, item):
        return item.verdict == "correct", [slip.code for slip in item.slips]

    def matches(self, key, number):
        return json.loads(self.result.why(number, key=key).to_json())["matches"]

    def why(self, key, number):
        """Another place and other settings count as slips. What is called chance does not."""
        matches = self.matches(key, number)
        slips = [x for match in matches for x in match["slips"] if x not in ("by-chance", "nearly")]
        return any(match["slip"] is None for match in matches), slips

    def why_anywhere(self, key, number):
        return self.why(None, number)


def _kind(key):
    return key.rstrip("0123456789.").rpartition(".")[2]


def charged(marked):
    """The slip, or None, of each answer that lost points."""
    return [item.slip and item.slip.code for item in marked.items if item.verdict == "wrong"]


def is_named_and_charged_once(slip, marked):
    if slip in CONVENTIONS:
        remarked = {item.slip.code for item in marked.items if item.verdict == "convention"}
        return slip in remarked and not charged(marked)
    return charged(marked) == [slip]


def handed_in(homework, size, slip_of=lambda i: None):
    """Each variant's own answers, from the problem that the worksheet folder holds."""
    for i in range(size):
        problem = yaml.safe_load(Path(homework, f"teacher/v{i + 1}/problem.yaml").read_text())
        settings = {"loss": "squared", **problem["settings"]}
        yield {"student": f"v{i + 1}", **Student(problem["data"], settings, slip_of(i)).answers}


def with_blunders(paper, dice):
    """Up to three numbers miscopied, as no slip would give them."""
    numbers = [key for key in paper if _kind(key) not in ("split", "student")]
    blunders = dice.sample(numbers, dice.randint(1, 3))
    return paper | {
        key: f"{float(paper[key]) + dice.choice([-10, -5, -1, 1, 5, 10]):.2f}" for key in blunders
    }


def copying(homework, size, seed):
    """Honest papers, some with slips or blunders; and each student with another's paper."""
    dice = random.Random(seed)
    honest = list(handed_in(homework, size, lambda i: dice.choice([None, dice.choice(SLIPS)])))
    honest = [with_blunders(paper, dice) if dice.random() < 0.3 else paper for paper in honest]
    sources = [(i + dice.randrange(1, size)) % size for i in range(size)]
    copies = [honest[source] | {"student": f"v{i + 1}"} for i, source in enumerate(sources)]
    marked = (gbexplain.grade(homework, *papers).students for papers in (honest, copies))
    return *marked, [f"v{source + 1}" for source in sources]


def is_right_on_its_own_sheet(item):
    """Within what rounding by hand can do. A split or a convention is the marker's to judge."""
    if isinstance(item.expected, str) or item.verdict in ("tied", "convention"):
        return item.verdict != "carried"
    return abs(float(item.given) - item.expected) <= 0.02 + 0.01 * abs(item.expected)
