"""Simulated students of AdaBoost. They share no code with the marker."""

import math
import random
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from itertools import pairwise

import gbexplain


def exercise(seed):
    """Drawn again until AdaBoost runs all its rounds."""
    dice = random.Random(seed)
    while True:
        n = dice.randint(6, 10)
        y = dice.sample([-1, 1, *(dice.choice([-1, 1]) for _ in range(n - 2))], n)
        columns = {"A": dice.sample(range(1, 30), n), "B": [dice.randint(1, 4) for _ in y], "y": y}
        settings = {"features": ["A", "B"], "algo": "adaboost", "iterations": dice.randint(1, 3)}
        settings["vote"] = dice.choice(["half", "half", "full"])
        if gbexplain.run(columns, **settings).trace.ending is None:
            return columns, settings


class Student:
    """Writes every number down to four decimals, and goes on from that."""

    slips = "not-normalised", "update-sign", "unweighted-error", "log-base-ten", "other-alpha"
    digit = Decimal("0.0001")

    def __init__(self, columns, settings, slip=None, cuts_off=False):
        self.columns, self.y, self.slip, self.answers = columns, columns["y"], slip, {}
        self.habit = ROUND_DOWN if cuts_off else ROUND_HALF_UP
        self.has_half = (settings["vote"] == "half") != (slip == "other-alpha")
        weights = [self.round(1 / len(self.y))] * len(self.y)
        for m in range(1, settings["iterations"] + 1):
            weights = self.one_round(f"iteration{m}", weights)

    def round(self, value):
        return float(Decimal(f"{value:.10f}").quantize(self.digit, self.habit))

    def put(self, key, value):
        self.answers[key] = f"{self.round(value):.4f}"
        return self.round(value)

    def stumps(self, weights):
        for feature in "AB":
            x = self.columns[feature]
            for low, high in pairwise(sorted(set(x))):
                for left in (-1, 1):
                    wrong = [
                        (left if a <= low else -left) != b for a, b in zip(x, self.y, strict=True)
                    ]
                    error = sum(w for w, is_wrong in zip(weights, wrong, strict=True) if is_wrong)
                    yield round(error, 8), f"{feature} < {(low + high) / 2}", wrong
        for vote in (-1, 1):
            wrong = [vote != b for b in self.y]
            error = sum(w for w, is_wrong in zip(weights, wrong, strict=True) if is_wrong)
            yield round(error, 8), "none", wrong

    def one_round(self, name, weights):
        error, self.answers[f"{name}.root.split"], wrong = min(
            self.stumps(weights), key=lambda x: x[0]
        )
        if self.slip == "unweighted-error":
            error = sum(wrong) / len(wrong)
        error = self.put(f"{name}.error", error)
        log = math.log10 if self.slip == "log-base-ten" else math.log
        alpha = log((1 - error) / error) if 0 < error < 1 else 0
        alpha = self.put(f"{name}.alpha", alpha / 2 if self.has_half else alpha)
        alpha = -alpha if self.slip == "update-sign" else alpha
        factors = {True: math.exp(alpha), False: math.exp(-alpha) if self.has_half else 1}
        scaled = [self.round(w * factors[x]) for w, x in zip(weights, wrong, strict=True)]
        Z = self.put(f"{name}.Z", sum(scaled))
        Z = 1 if self.slip == "not-normalised" else Z
        return [self.put(f"{name}.weights.{i + 1}", u / Z) for i, u in enumerate(scaled)]
