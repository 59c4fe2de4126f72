"""Simulated students of decision trees. They share no code with the marker."""

import math
import random
from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from itertools import pairwise


def exercise(seed):
    """Two or three classes, by entropy or Gini. Nothing is done to avoid ties."""
    dice = random.Random(seed)
    n = dice.randint(7, 12)
    classes = dice.choice(["ab", "ab", "abc"])
    y = dice.sample([*classes, *dice.choices(classes, k=n - len(classes))], n)
    columns = {"A": dice.sample(range(1, 30), n), "B": [dice.randint(1, 4) for _ in y], "y": y}
    settings = {
        "features": ["A", "B"],
        "algo": "tree",
        "criterion": dice.choice(["entropy", "entropy", "gini"]),
        "depth": dice.choice([1, 2, 2]),
    }
    return columns, settings


class Student:
    """Writes every number down to four decimals, and goes on from that."""

    slips = "natural-log", "unweighted-children", "impurity-for-gain"
    digit = Decimal("0.0001")

    def __init__(self, columns, settings, slip=None, cuts_off=False):
        self.columns = columns
        self.settings = settings
        self.slip = slip
        self.habit = ROUND_DOWN if cuts_off else ROUND_HALF_UP
        self.answers = {}
        self.grow("", range(len(columns["y"])))

    def round(self, value):
        return float(Decimal(f"{value:.10f}").quantize(self.digit, self.habit))

    def put(self, key, value):
        self.answers[key] = f"{self.round(value):.4f}"

    def impurity(self, rows):
        counts = Counter(self.columns["y"][i] for i in rows).values()
        shares = [count / len(rows) for count in counts]
        if self.settings["criterion"] == "gini":
            return self.round(1 - sum(self.round(p * p) for p in shares))
        log = math.log if self.slip == "natural-log" else math.log2
        return self.round(sum(self.round(-p * log(p)) for p in shares) + 0)

    def after(self, rows, sides):
        if self.slip == "unweighted-children":
            return self.round(sum(map(self.impurity, sides)) / 2)
        return sum(self.round(len(side) / len(rows) * self.impurity(side)) for side in sides)

    def candidates(self, rows):
        for feature in self.settings["features"]:
            x = self.columns[feature]
            for low, high in pairwise(sorted({x[i] for i in rows})):
                sides = [i for i in rows if x[i] <= low], [i for i in rows if x[i] > low]
                yield round(self.after(rows, sides), 8), f"{feature} < {(low + high) / 2}", sides

    def grow(self, path, rows):
        node = f"iteration1.{path or 'root'}"
        impurity = self.impurity(rows)
        self.put(f"{node}.impurity", impurity)
        if not impurity or len(path) == self.settings["depth"]:
            return
        after, self.answers[f"{node}.split"], sides = min(self.candidates(rows), key=lambda x: x[0])
        self.put(f"{node}.split_impurity", after)
        self.put(f"{node}.gain", after if self.slip == "impurity-for-gain" else impurity - after)
        for letter, side in zip("LR", sides, strict=True):
            self.grow(path + letter, side)
