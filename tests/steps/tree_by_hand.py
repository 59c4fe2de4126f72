"""A decision tree grown and pruned by brute force in plain Python, and what its keys come to.

It shares no code with the product.
"""

import math
import random
from collections import Counter
from itertools import pairwise

CRITERIA = ["gini", "entropy", "gain-ratio", "error", None]  # the last is for a number
# Values that could be taken for something else in a node's name, and how they are written there.
NAMES = {"L": "[L]", "root": "[root]", "a.b": "[a.b]", "gain": "gain", "n": "n", None: "missing"}
TIE = 1e-9


def problem(seed):
    """A small table with ties, repeated rows and gaps, and settings for a tree."""
    chance = random.Random(seed)
    n_rows = chance.randint(6, 14)
    criterion = CRITERIA[seed % 5]
    gaps = [None] * (seed % 3 == 0)

    def column(values):
        cells = [*values, *chance.choices(values, k=n_rows - len(values))]
        chance.shuffle(cells)
        return cells

    columns = {
        "k": column(["L", "root", "a.b", *gaps]),
        "x": column([1, 2, 4, 7, *gaps]),
        "t": column(["gain", "n"]),
        "y": column(["c0", "c1", "c2"][: chance.randint(2, 3)] if criterion else [3, 5, 10, 12]),
    }
    options = {"algo": "tree", "target": "y", "multiway": seed % 2 == 0}
    options |= {"criterion": criterion} if criterion else {}
    if chance.random() < 0.4:
        columns["v"] = column([1, 2, 3, 0.5])
        options["weight"] = "v"
    for name, values in (("depth", [1, 2]), ("min_leaf", [2]), ("max_leaves", [3, 4])):
        if chance.random() < 0.2:
            options[name] = chance.choice(values)
    if chance.random() < 0.5:
        options["ccp_alpha"] = chance.choice([0, 0.031, 0.071, 0.15]) * (1 if criterion else 10)
    return columns, options


def entropy(sizes):
    return -sum(x / sum(sizes) * math.log2(x / sum(sizes)) for x in sizes if x)


class Node:
    def __init__(self, tree, path, rows, depth):
        self.tree = tree
        self.path = path
        self.rows = rows
        self.depth = depth
        self.W = sum(row["v"] for row in rows)
        self.counts = Counter()
        for row in rows:
            self.counts[row["y"]] += row["v"]
        self.split = None
        self.is_pruned = False

    @property
    def mean(self):
        return sum(y * v for y, v in self.counts.items()) / self.W

    @property
    def impurity(self):
        shares = [v / self.W for v in self.counts.values()]
        match self.tree.criterion:
            case None:
                return sum(v * (y - self.mean) ** 2 for y, v in self.counts.items()) / self.W
            case "gini":
                return sum(share * (1 - share) for share in shares)
            case "error":
                return 1 - max(shares)
        return entropy(shares)

    @property
    def cost(self):
        return self.W / self.tree.root.W * self.impurity

    @property
    def shares(self):
        return [self.counts[name] / self.W for name in self.tree.classes]

    @property
    def predicted(self):
        return self.tree.classes[self.shares.index(max(self.shares))]

    def child(self, branch, rows):
        runs_on = branch in "LR" and set(self.path.split(".")[-1]) <= set("LR")
        path = branch if self.path == "root" else self.path + ("" if runs_on else ".") + branch
        return Node(self.tree, path, rows, self.depth + 1)

    def candidates(self):
        """Those that are allowed, in the order that breaks ties."""
        found = [Split(self, *each) for name in "kxt" for each in self._splits_on(name)]
        least = self.tree.options.get("min_leaf", 1)
        return [x for x in found if all(len(part.rows) >= least for part in x.parts.values())]

    def _splits_on(self, name):
        """Each as its text, and a function that gives a row's branch."""
        values = sorted({row[name] for row in self.rows} - {None})
        has_gaps = any(row[name] is None for row in self.rows)
        if name != "x" and self.tree.options["multiway"]:
            if len(values) + has_gaps > 1:
                yield name, lambda row: NAMES[row[name]], [*values, *[None] * has_gaps]
            return
        if name == "x":
            cuts = [(low + high) / 2 for low, high in pairwise(values)]
            tests = {f"x < {cut:g}": cut.__gt__ for cut in cuts}
        else:
            tests = {
                f"{name} = {x}": x.__eq__ for x in (values if len(values) > 2 else values[:-1])
            }
        for text, test in tests.items():
            for side, word in {"L": "left", "R": "right"}.items() if has_gaps else [("L", "")]:

                def branch(row, test=test, side=side):
                    return side if row[name] is None else "RL"[test(row[name])]

                yield text + (word and f", missing {word}"), branch
        if has_gaps and values:
            yield f"{name} is present", lambda row: "LR"[row[name] is None]

    def best(self):
        """All that tie, the winner first. None if it is pure, or at the depth limit."""
        if len(self.counts) == 1 or self.depth == self.tree.options.get("depth"):
            return []
        candidates = self.candidates()
        top = max((x.merit for x in candidates), default=0)
        return [x for x in candidates if x.merit > top - TIE]

    def below(self, with_pruned=True):
        yield self
        if self.split and (with_pruned or not self.is_pruned):
            for part in self.split.parts.values():
                yield from part.below(with_pruned)

    def leaves(self):
        return [x for x in self.below(with_pruned=False) if x.is_pruned or not x.split]

    def leaf_of(self, row):
        if self.is_pruned or not self.split:
            return self
        parts = self.split.parts
        largest = max(parts.values(), key=lambda part: part.W)
        return parts.get(self.split.branch(row), largest).leaf_of(row)

    def numbers(self):
        found = {"n": len(self.rows), "impurity": self.impurity}
        found |= {"W": self.W} if "weight" in self.tree.options else {}
        found |= {"cost": self.cost} if "ccp_alpha" in self.tree.options else {}
        if not self.tree.criterion:
            return found | {"mean": self.mean, "output": self.mean, "sse": self.W * self.impurity}
        for name, share in zip(self.tree.classes, self.shares, strict=True):
            found |= {f"count.{name}": self.counts[name], f"probability.{name}": share}
        return found | {"output": self.shares[1] if len(self.shares) == 2 else max(self.shares)}


class Split:
    def __init__(self, node, text, branch, values=None):
        self.node = node
        self.text = text
        self.branch = branch
        names = [NAMES[value] for value in values] if values else "LR"
        self.parts = {
            name: node.child(name, [row for row in node.rows if branch(row) == name])
            for name in names
        }
        self.after = sum(part.W / node.W * part.impurity for part in self.parts.values())
        self.gain = node.impurity - self.after
        self.information = entropy([part.W for part in self.parts.values()])
        by_ratio = node.tree.criterion == "gain-ratio"
        self.merit = self.gain / self.information if by_ratio else self.gain

    def numbers(self):
        found = {"gain": self.gain, "split_impurity": self.after}
        found["weighted_gain"] = self.node.W * self.gain
        if self.node.tree.criterion in ("entropy", "gain-ratio"):
            found["split_information"] = self.information
            found["gain_ratio"] = self.gain / self.information
        return found


def under(prefix, numbers):
    return {f"{prefix}.{key}": value for key, value in numbers.items()}


def rows_of(columns):
    cells = zip(*columns.values(), strict=True)
    return [{"v": 1, **dict(zip(columns, each, strict=True))} for each in cells]


class Tree:
    def __init__(self, columns, options):
        self.options = options
        self.criterion = options.get("criterion")
        self.classes = sorted(set(columns["y"])) if self.criterion else []
        self.rows = rows_of(columns)
        self.root = Node(self, "root", self.rows, 0)
        self._grow()
        self.links = self._prune() if "ccp_alpha" in options else []

    def _grow(self):
        """Best first, and never to more leaves than are allowed."""
        waiting = [self.root]
        n_leaves = 1
        while offers := [
            best[0]
            for node in waiting
            if (best := node.best())
            and n_leaves + len(best[0].parts) - 1 <= self.options.get("max_leaves", 99)
        ]:
            top = max(x.node.W * x.gain for x in offers)
            split = next(x for x in offers if x.node.W * x.gain > top - TIE)
            split.node.split = split
            n_leaves += len(split.parts) - 1
            waiting.remove(split.node)
            waiting += split.parts.values()

    def _prune(self):
        """Returns each weakest link's node, its α, and the cost and number of its leaves."""
        links = []
        while self.root.split and not self.root.is_pruned:
            offers = []
            for node in sorted(self.root.below(with_pruned=False), key=lambda node: node.depth):
                if node.split and not node.is_pruned:
                    cost = sum(leaf.cost for leaf in node.leaves())
                    count = len(node.leaves())
                    offers.append((node, (node.cost - cost) / (count - 1), cost, count))
            least = min(offer[1] for offer in offers)
            links.append(next(offer for offer in offers if offer[1] < least + TIE))
            links[-1][0].is_pruned = True
        for node in self.root.below():
            node.is_pruned = False
        for node, alpha, *_ in links:
            if 0 < self.options["ccp_alpha"] > alpha - TIE:
                for each in node.below():
                    each.is_pruned = bool(each.split)
        return links

    def error(self, rows):
        wrong = [row for row in rows if self.root.leaf_of(row).predicted != row["y"]]
        return sum(row["v"] for row in wrong) / sum(row["v"] for row in rows)

    def numbers(self, held_out):
        found = {}
        for node in self.root.below():
            found |= under(node.path, node.numbers())
            if node.split:
                found |= under(node.path, node.split.numbers() | {"pruned": int(node.is_pruned)})
            for each in node.candidates() if node.split else ():
                if each.text != node.split.text and "missing" not in each.text:
                    own = each.numbers()
                    for name, part in each.parts.items():
                        own |= under(name, part.numbers())
                    found |= under(f"{node.path}.candidate[{each.text}]", own)
        for node, alpha, cost, _ in self.links:
            found |= under(node.path, {"effective_alpha": alpha, "leaves_cost": cost})
        return under("iteration1", found | self._of_rows(held_out))

    def _of_rows(self, held_out):
        found = {"loss": 0}
        for i, row in enumerate(self.rows, start=1):
            leaf = self.root.leaf_of(row)
            if not self.classes:
                pairs = {"": (row["y"], leaf.mean)}
            else:
                shares = zip(self.classes, leaf.shares, strict=True)
                pairs = {f"class[{name}].": (row["y"] == name, share) for name, share in shares}
                pairs = {"": pairs["class[c1]."]} if len(pairs) == 2 else pairs
            found |= {f"{prefix}predictions.{i}": p for prefix, (_, p) in pairs.items()}
            found[f"losses.{i}"] = sum((y - p) ** 2 for y, p in pairs.values())
            found["loss"] += row["v"] * found[f"losses.{i}"]
        if not self.classes:
            return found | {"training_error": found["loss"] / self.root.W}
        error = self.error(self.rows)
        found["held_out_error"] = self.error(held_out)
        return found | {"training_error": error, "accuracy": 1 - error}
