"""Squared-loss boosting by brute force, in exact fractions. It shares no code with the engine."""

from fractions import Fraction
from itertools import pairwise


def exact(number):
    return Fraction(str(number))


def splits(values):
    """Each split of a node's values: its threshold or category, and what it sends left."""
    present = sorted({value for value in values if value is not None})
    ways = [True, False] if None in values else [True]
    if any(isinstance(value, str) for value in present):
        tests = [(v, v.__eq__) for v in (present if len(present) > 2 else present[:-1])]
    else:
        middles = [(exact(low) + exact(high)) / 2 for low, high in pairwise(present)]
        tests = [(t, lambda value, t=t: exact(value) < t) for t in middles]
    for at, test in tests:
        for missing_left in ways:
            yield at, [missing_left if value is None else test(value) for value in values]
    if present and None in values:
        yield None, [value is not None for value in values]


class Reference:
    def __init__(self, columns, options):
        self.columns, self.options = columns, options
        self.y = list(map(exact, columns["y"]))
        self.w = list(map(exact, columns.get("w", [1] * len(self.y))))
        self.eta, self.lam, self.alpha, self.gamma, self.least_H = (
            exact(options.get(name, 0))
            for name in ("eta", "reg_lambda", "alpha", "gamma", "min_child_weight")
        )
        mean = sum(w * y for w, y in zip(self.w, self.y, strict=True)) / sum(self.w)
        self.predictions, self.trees = [mean] * len(self.y), []
        for _ in range(options["iterations"]):
            self.r = [y - F for y, F in zip(self.y, self.predictions, strict=True)]
            self.trees.append({})
            self.grow("", list(range(len(self.y))))
            self.add("")

    def sums(self, rows):
        G, H = -sum(self.w[i] * self.r[i] for i in rows), sum(self.w[i] for i in rows)
        shrunk = max(abs(G) - self.alpha, 0) * (1 if G > 0 else -1)
        return {
            "n": len(rows),
            "G": G,
            "H": H,
            "similarity": shrunk**2 / (H + self.lam),
            "sse": sum(self.w[i] * (self.r[i] + G / H) ** 2 for i in rows),
            "weight": -shrunk / (H + self.lam),
        }

    def candidates(self, rows):
        parent = self.sums(rows)
        for name in self.options["features"]:
            for at, goes_left in splits([self.columns[name][i] for i in rows]):
                sides = [
                    [i for i, left in zip(rows, goes_left, strict=True) if left == side]
                    for side in (True, False)
                ]
                left, right = map(self.sums, sides)
                if self.options["algo"] == "gb":
                    gain = parent["sse"] - left["sse"] - right["sse"]
                else:
                    gain = left["similarity"] + right["similarity"] - parent["similarity"]
                blocked = None
                if min(left["n"], right["n"]) < self.options["min_leaf"]:
                    blocked = "min_leaf"
                elif min(left["H"], right["H"]) < self.least_H:
                    blocked = "min_child_weight"
                found = {"left": left, "right": right, "gain": gain, "blocked": blocked}
                yield {"feature": name, "at": at, "sides": sides, **found}

    def grow(self, path, rows):
        tree = self.trees[-1]
        candidates = list(self.candidates(rows)) if len(path) < self.options["depth"] else []
        allowed = [c for c in candidates if not c["blocked"]]
        for c in allowed:
            c["rank"] = 1 + sum(other["gain"] > c["gain"] for other in allowed)
        best = max((c for c in allowed if c["gain"] > 0), key=lambda c: c["gain"], default=None)
        node = {"rows": rows, "candidates": candidates, "split": best, "is_leaf": best is None}
        tree[path] = node | self.sums(rows)
        if best:
            for side, its_rows in zip("LR", best["sides"], strict=True):
                self.grow(path + side, its_rows)
            above_leaves = all(tree[path + side]["is_leaf"] for side in "LR")
            tree[path]["is_leaf"] = above_leaves and best["gain"] < self.gamma

    def add(self, path):
        node = self.trees[-1][path]
        if node["is_leaf"]:
            for i in node["rows"]:
                self.predictions[i] += self.eta * node["weight"]
        else:
            self.add(path + "L")
            self.add(path + "R")
