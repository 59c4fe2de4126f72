"""Whole runs by brute force, in exact fractions. No code is shared with the package."""

import math
import random
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

NO_SPLIT = "no split"


def exact(number):
    return Fraction(str(number))


@dataclass(eq=False)
class Cut:
    feature: str | None
    condition: str  # such as "x < 2.5"
    missing: str | None
    left: list
    right: list
    gain: Fraction = None
    score: Fraction = None  # what the page lists: the gain, the SSE or the impurity
    blocked: str | None = None

    @property
    def text(self):
        return f"{self.condition}, missing {self.missing}" if self.missing else self.condition

    def divides_as(self, other):
        return self.feature == other.feature and self.left in (other.left, other.right)


@dataclass(eq=False)
class Node:
    path: str
    rows: list
    cuts: list = field(default_factory=list)
    typed: list = field(default_factory=list)  # other splits too, that a user might type
    is_pure: bool = False
    chosen: Cut | None = None
    is_forced: bool = False
    stop: str | None = None

    @property
    def allowed(self):
        return [cut for cut in self.cuts if not cut.blocked]

    @property
    def best(self):
        return max(self.allowed, key=lambda cut: cut.gain, default=None)

    def rank(self, cut):
        return 1 + sum(other.gain > cut.gain for other in self.allowed)

    def tied_with(self, cut):
        return [x for x in self.allowed if x.gain == cut.gain and not x.divides_as(cut)]


class Run:
    """Squared loss, the first tree of logistic loss from p = ½, or AdaBoost."""

    def __init__(self, columns, options):
        self.columns, self.options, self.y = columns, options, columns["y"]
        self.everyone = list(range(len(self.y)))
        self.w = [exact(w) for w in columns.get("w", [1] * len(self.y))]
        self.lam = exact(options.get("lambda", 0))
        self.gamma = exact(options.get("gamma", 0))
        self.is_adaboost = options["algo"] == "adaboost"
        self.is_two_way = (
            options.get("stump") == "error" and options["depth"] == 1 and len(set(self.y)) == 2
        )
        self.trees, self.queues, self.losses, self.wrong = [], [], [], []
        self.ending = None
        self.h = Fraction(1, 4) if options.get("loss") == "logistic" else 1
        mean = sum(w * y for w, y in zip(self.w, self.y, strict=True)) / sum(self.w)
        self.F = [exact(options["base"]) if "base" in options else mean] * len(self.y)
        self.losses.append(self.sse())
        if self.is_adaboost:
            self.w = [w / sum(self.w) for w in self.w]
        while len(self.trees) < options["iterations"] and not self.ending:
            self.trees.append(self.grow())
            leaves = [node for node in self.kept(self.trees[-1]) if node.stop]
            self.reweigh(leaves) if self.is_adaboost else self.add(leaves)

    def sse(self):
        return sum(self.w[i] * (self.y[i] - self.F[i]) ** 2 for i in self.everyone)

    def weight(self, rows):
        return sum(self.w[i] for i in rows)

    def pull(self, rows):
        return sum(self.w[i] * (self.y[i] - self.F[i]) for i in rows)

    def by_class(self, rows):
        return [self.weight([i for i in rows if self.y[i] == k]) for k in sorted(set(self.y))]

    def cost(self, rows):
        """What a split lowers."""
        if self.options["algo"] == "xgb":
            return -(self.pull(rows) ** 2) / (self.h * self.weight(rows) + self.lam)
        if self.options["algo"] == "gb":
            mean = self.pull(rows) / self.weight(rows)
            return sum(self.w[i] * (self.y[i] - self.F[i] - mean) ** 2 for i in rows)
        weights = self.by_class(rows)
        if self.options["stump"] == "error":
            return sum(weights) - max(weights)
        return sum(weights) - sum(w * w for w in weights) / sum(weights)

    def scored(self, cut):
        sides = cut.left, cut.right
        if self.is_two_way:
            left, right = map(self.by_class, sides)
            cost = min(left[0] + right[1], left[1] + right[0])
        else:
            cost = sum(map(self.cost, sides))
        cut.gain = self.cost(cut.left + cut.right) - cost
        cut.score = cut.gain if self.options["algo"] == "xgb" else cost
        least_H = exact(self.options.get("min_child_weight", 0))
        if cut.feature and min(map(len, sides)) < self.options["min_leaf"]:
            cut.blocked = "--min-leaf"
        elif self.h * min(map(self.weight, sides)) < least_H:
            cut.blocked = "--min-child-weight"
        return cut

    def cut(self, rows, feature, value, missing):
        """`value` is a threshold or some categories."""
        cells = self.columns[feature]
        if isinstance(value, list):
            names = f"= {value[0]}" if len(value) == 1 else f"in {{{', '.join(value)}}}"
            left = [i for i in rows if cells[i] in value]
        else:
            names = f"< {value:g}"
            left = [i for i in rows if cells[i] is not None and cells[i] < value]
        left = sorted(left + [i for i in rows if cells[i] is None and missing == "left"])
        right = [i for i in rows if i not in left]
        cut = Cut(feature, f"{feature} {names}", missing, left, right)
        return self.scored(cut) if left and right else None

    def ways(self, rows, feature):
        return ["left", "right"] if any(self.columns[feature][i] is None for i in rows) else [None]

    def cuts(self, rows):
        found = []
        for feature in self.options["features"]:
            cells = self.columns[feature]
            present = [i for i in rows if cells[i] is not None]
            values = sorted({cells[i] for i in present})
            if values and isinstance(values[0], str):
                tried = [[value] for value in (values if len(values) > 2 else values[:-1])]
            else:
                tried = [(low + high) / 2 for low, high in pairwise(values)]
            found += [
                self.cut(rows, feature, x, y) for x in tried for y in self.ways(rows, feature)
            ]
            if 0 < len(present) < len(rows):
                absent = [i for i in rows if i not in present]
                cut = Cut(feature, f"{feature} is present", None, present, absent)
                found.append(self.scored(cut))
        if found and self.is_two_way:
            found.append(self.scored(Cut(None, NO_SPLIT, None, rows, [])))
        return found

    def typed(self, rows):
        """Splits that a user might type: every threshold, category and pair of categories."""
        found = []
        for feature in self.options["features"]:
            values = sorted({self.columns[feature][i] for i in rows} - {None})
            if values and isinstance(values[0], str):
                tried = [[value] for value in values] + [list(two) for two in pairwise(values)]
            else:
                tried = [value + step for value in values for step in (0.25, 0.5)]
            found += [
                self.cut(rows, feature, x, y) for x in tried for y in self.ways(rows, feature)
            ]
        return [cut for cut in found if cut]

    def plan(self, path, rows):
        node = Node(path, rows)
        if len(path) >= self.options["depth"] or len(rows) == 1:
            node.stop = "depth" if len(path) >= self.options["depth"] else "one row"
            return node
        node.cuts, node.typed = self.cuts(rows), self.typed(rows)
        node.is_pure = len({self.y[i] - self.F[i] for i in rows}) == 1
        prefix = f"{len(self.trees) + 1}.{path or 'root'}:"
        for text in self.options.get("force", []):
            if text.startswith(prefix):
                node.chosen = next(x for x in node.typed if prefix + x.text == text)
                node.is_forced = True
                return node
        if not node.allowed:
            node.stop = "blocked" if node.cuts else "alike"
        elif node.best.gain > 0 or self.is_two_way:
            node.chosen = node.best
            node.stop = None if node.best.feature else NO_SPLIT
        else:
            node.stop = "no gain"
        return node

    def grow(self):
        tree = {"": self.plan("", self.everyone)}
        waiting = [] if tree[""].stop else [tree[""]]
        steps = []
        while waiting and len(steps) + 1 < self.options.get("max_leaves", math.inf):
            node = max(waiting, key=lambda x: (x.is_forced, x.chosen.gain))
            steps.append((node, sorted(waiting, key=lambda x: -x.chosen.gain)))
            waiting.remove(node)
            for side, rows in zip("LR", (node.chosen.left, node.chosen.right), strict=True):
                below = tree[node.path + side] = self.plan(node.path + side, rows)
                waiting += [] if below.stop else [below]
        self.queues.append((steps, sorted(waiting, key=lambda x: -x.chosen.gain)))
        for node in waiting:
            node.stop, node.chosen = "leaves", None
        for node, _ in reversed(steps):
            is_lowest = all(tree[node.path + side].stop for side in "LR")
            if is_lowest and not node.is_forced and self.gamma and node.chosen.gain < self.gamma:
                node.stop = "pruned"
        return tree

    @staticmethod
    def kept(tree):
        """Level by level."""
        nodes = [tree[""]]
        for node in nodes:
            nodes += [] if node.stop else [tree[node.path + side] for side in "LR"]
        return nodes

    def add(self, leaves):
        for leaf in leaves:
            leaf.weight = self.pull(leaf.rows) / (self.h * self.weight(leaf.rows) + self.lam)
            leaf.output = exact(self.options["eta"]) * leaf.weight
            self.F = [F + leaf.output * (i in leaf.rows) for i, F in enumerate(self.F)]
        self.losses.append(self.sse())

    def reweigh(self, leaves):
        sums = [self.by_class(leaf.rows) for leaf in leaves]
        votes = [each.index(max(each)) for each in sums]
        if self.is_two_way and len(leaves) == 2:
            votes = [0, 1] if sums[0][0] + sums[1][1] >= sums[0][1] + sums[1][0] else [1, 0]
        pairs = zip(leaves, votes, strict=True)
        wrong = sorted(i for leaf, vote in pairs for i in leaf.rows if self.y[i] != vote)
        self.wrong.append(wrong)
        error, K = self.weight(wrong), len(sums[0])
        for leaf, vote in zip(leaves, votes, strict=True):
            leaf.weight, leaf.output = vote, error  # from which α follows
        if error == 0 or error * K >= K - 1:
            self.ending = "chance" if error else "perfect"
            return
        self.w = [
            w * (K - 1) / (K * error) if i in wrong else w / (K * (1 - error))
            for i, w in enumerate(self.w)
        ]


def problem(seed, algorithms=("xgb", "gb", "adaboost")):
    """A small table with text, categories of equal size, ties and gaps, and settings for it."""
    dice = random.Random(seed)
    n = dice.choice([6, 8, 9, 12])
    levels = dice.choice([k for k in (2, 3, 4) if n % k == 0])
    columns = {
        "c": dice.sample(list("pqrs"[:levels]) * (n // levels), n),
        "x": [dice.randint(1, 5) for _ in range(n)],
        "z": [dice.randint(1, 2) for _ in range(n)],
    }
    for cells in columns.values():
        for row in dice.sample(range(n), dice.choice([0, 0, 2])):
            cells[row] = None
    algo = algorithms[seed % len(algorithms)]
    options = {
        "algo": algo,
        "target": "y",
        "features": sorted(dice.sample(list(columns), dice.randint(1, 3))),
        "depth": dice.choice([1, 1, 2] if algo == "adaboost" else [1, 2, 3]),
        "iterations": dice.randint(1, 3),
        "min_leaf": dice.choice([1, 1, 1, 2, 3, 4]),
    }
    if algo == "adaboost" or (algo == "xgb" and dice.random() < 0.3):
        K = dice.choice([2, 2, 2, 3]) if algo == "adaboost" else 2
        columns["y"] = dice.sample([*range(K), *dice.choices(range(K), k=n - K)], n)
        logistic = {"loss": "logistic", "base": 0.5, "iterations": 1, "eta": 1}
        stump = {"stump": dice.choice(["error", "error", "gini"])}
        options |= stump if algo == "adaboost" else logistic
    else:
        columns["y"] = [dice.choice([2, 4, 4, 8, 14]) for _ in range(n)]
        options |= {"loss": "squared", "eta": dice.choice([0.5, 1, 1, 2.5])}
    if algo == "xgb":
        options["lambda"] = dice.choice([0, 1, 5])
        options["gamma"] = dice.choice([0, 0.5, 2] if "base" in options else [0, 6, 24])
        options["min_child_weight"] = dice.choice([0, 0, 0.75, 3])
    if dice.random() < 0.3:
        columns["w"], options["weight"] = dice.choices([0.5, 1, 2], k=n), "w"
    if options["depth"] > 1 and dice.random() < 0.4:
        options |= {"max_leaves": dice.randint(2, 4), "depth": 4}
    if dice.random() < 0.4:
        run = Run(columns, options)
        number = dice.randint(1, len(run.trees))
        node = run.trees[number - 1][""]
        if node.chosen and node.chosen.feature and options.get("max_leaves") != 2:
            node = run.trees[number - 1][dice.choice(["", "", "L", "R"])]
        if node.cuts:
            typed = dice.choice(node.typed or [None])
            options["force"] = [f"{number}.{node.path or 'root'}:{typed.text}"] if typed else []
    return columns, options
