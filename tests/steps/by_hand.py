"""What each key of a run should come to, found without any step's expression.

A number is either read from the trace's JSON, which the engine's kernels write, or worked out here
from the table in plain Python. Only the public keys and fields are used.
"""

import math
from itertools import combinations

from tests.reference import splits

NEVER = float("inf")


def under(prefix, numbers):
    return {f"{prefix}.{key}": value for key, value in numbers.items()}


def clip(value, low, high):
    return max(low, min(high, value))


def goes_left(split, row):
    if split["operator"] == "none":
        return True
    value = row[split["feature"]]
    if value is None:
        return split["missing"] == "left"
    if split["categories"]:
        return value in split["categories"]
    if split["threshold"] is None:
        return True
    return value < split["threshold"] or (split["operator"] == "<=" and value == split["threshold"])


def child(path, side):
    return path.replace("root", "") + side


class Run:
    """`rows` and `unseen` map a row's id to its cells. The latter are both held out and new."""

    def __init__(self, trace, rows, unseen):
        self.trace = trace
        self.rows = rows
        self.unseen = unseen
        self.settings = trace["settings"]
        self.features = trace["data"]["features"]
        self.classes = trace["data"]["classes"] or []
        self.loss = self.settings["loss"]
        self.is_voted = self.settings["algo"] == "adaboost"
        has_margin_each = len(self.classes) > 2
        self.outputs = self.classes if has_margin_each else [None]
        everyone = sum(map(self.weight, rows.values()))
        weights = {i: self.weight(row) / everyone for i, row in rows.items()}
        self.row_weights = [weights]  # AdaBoost's, after each iteration
        self.trees = []
        for iteration in trace["iterations"]:
            kind = VotingTree if self.is_voted else GradientTree
            self.trees += [kind(self, iteration, tree) for tree in iteration["trees"]]
            if self.is_voted:
                self.row_weights.append(dict(zip(rows, iteration["weights"], strict=True)))

    def weight(self, row):
        scale = self.settings["scale_pos_weight"] if row["y"] == 1 else None
        return row.get(self.trace["data"]["weight"], 1) * (scale or 1)

    def y(self, row, output):
        return row["y"] if output is None else int(str(row["y"]) == output)

    def start(self, row, output):
        offset = self.trace["data"]["base_margin"]
        return row[offset] if offset else self.trace["base"][self.outputs.index(output)]

    def margins(self, row, last):
        trees = [tree for tree in self.trees if tree.number <= last]
        return {
            output: self.start(row, output) + sum(tree.adds(row, output) for tree in trees)
            for output in self.outputs
        }

    def predictions(self, margins):
        if self.loss == "softmax":
            return {
                k: math.exp(F) / sum(map(math.exp, margins.values())) for k, F in margins.items()
            }
        link = {
            "logistic": lambda F: 1 / (1 + math.exp(-F)),
            "poisson": math.exp,
            "exponential": lambda F: F if len(margins) > 1 else (F > 0) - (F < 0),
        }.get(self.loss, float)
        return {output: link(F) for output, F in margins.items()}

    def loss_of(self, row, last):
        margins = self.margins(row, last)
        predictions = self.predictions(margins)
        y = row["y"]
        if self.loss == "softmax":
            return -math.log(predictions[str(y)])
        if self.loss == "exponential":
            if len(margins) > 1:
                lead = 2 * margins[str(y)] - sum(margins.values())
            else:
                lead = (2 * y - 1) * margins[None]
            return math.exp(-lead if self.settings["vote"] == "half" else -lead / 2)
        p = predictions[None]
        if self.loss == "logistic":
            return -math.log(p if y else 1 - p)
        if self.loss == "poisson":
            return p - y + (y and y * math.log(y / p))
        if self.loss == "given":
            step = p - self.start(row, None)
            return y * step + row.get(self.trace["data"]["hessians"], 1) * step**2 / 2
        size = abs(y - p)
        if self.loss == "huber":
            delta = self.trees[max(last, 1) - 1].record["delta"]
            return size**2 / 2 if size <= delta else delta * (size - delta / 2)
        if self.loss == "quantile":
            return size * (self.settings["quantile"] if y > p else 1 - self.settings["quantile"])
        return {"squared": size**2, "absolute": size}[self.loss]

    def numbers(self):
        found = self.base() | self.new_rows() | self.importance()
        for last in range(len(self.trace["iterations"]) + 1):
            found |= under(f"iteration{last}", self.after(last))
        for tree in self.trees:
            found |= under(f"iteration{tree.number}", tree.numbers())
        first = next(iter(self.rows))
        return found | under(f"shap.{first}", self.shap(self.rows[first]))

    def base(self):
        if self.is_voted or self.trace["data"]["base_margin"] or self.loss == "given":
            return {}
        margins = dict(zip(self.outputs, self.trace["base"], strict=True))
        found = {}
        for output, p in self.predictions(margins).items():
            of = f".{output}" if output else ""
            found[f"base{of}"] = margins[output]
            if self.loss in ("logistic", "softmax", "poisson"):
                found[f"base_probability{of}"] = p
            if output:
                found[f"base_log{of}"] = math.log(p)
        return found

    def after(self, last):
        """The rows and their totals, after some iterations."""
        found = {f"losses.{i}": self.loss_of(row, last) for i, row in self.rows.items()}
        if self.is_voted:
            found |= under("weights", self.row_weights[last])
        if not last:
            return found
        record = self.trace["iterations"][last - 1]
        found |= {name: record[name] for name in ("loss", "mean_loss")}
        if self.unseen:
            found["held_out_mean_loss"] = record["held_out_mean_loss"]
        wrong = []
        for i, row in self.rows.items():
            margins = self.margins(row, last)
            for output, p in self.predictions(margins).items():
                of = f"class[{output}]." if output else ""
                if self.classes or self.loss == "poisson":
                    found[f"{of}margins.{i}"] = margins[output]
                found[f"{of}predictions.{i}"] = p
                if self.loss not in ("given", "exponential"):
                    found[f"{of}errors.{i}"] = self.y(row, output) - p
            scores = list(margins.values()) if len(margins) > 1 else [0, margins[None]]
            is_right = scores.index(max(scores)) == row["y"]
            is_close = sum(abs(score - max(scores)) < 1e-9 for score in scores) > 1
            wrong.append(None if is_close else not is_right)
        if self.classes and None not in wrong:  # a tie may go either way, by rounding
            found["accuracy"] = wrong.count(False) / len(wrong)
            if self.is_voted:
                weights = zip(self.row_weights[0].values(), wrong, strict=True)
                found["training_error"] = sum(weight for weight, is_wrong in weights if is_wrong)
        for i, row in self.unseen.items():
            margins = self.margins(row, last)
            found[f"held_out_losses.{i}"] = self.loss_of(row, last)
            for output, p in self.predictions(margins).items():
                of = f"class[{output}]." if output else ""
                found[f"{of}held_out_margins.{i}"] = margins[output]
                found[f"{of}held_out_predictions.{i}"] = p
        return found

    def new_rows(self):
        found = {}
        for i, row in self.unseen.items():
            margins = self.margins(row, len(self.trace["iterations"]))
            for output, p in self.predictions(margins).items():
                of = f"{i}.{output}" if output else i
                found |= {f"predict_margin.{of}": margins[output], f"predict.{of}": p}
        return found

    def importance(self):
        each = {}
        for name in self.features:
            uses = [
                (node["split"]["gain"], tree.cover(path))
                for tree in self.trees
                for path, node in tree.nodes.items()
                if tree.is_kept_split(path) and node["split"]["feature"] == name
            ]
            total_gain = sum(gain for gain, _ in uses)
            total_cover = sum(cover for _, cover in uses)
            each[name] = {
                "splits": len(uses),
                "total_gain": total_gain,
                "mean_gain": total_gain / max(len(uses), 1),
                "total_cover": total_cover,
                "mean_cover": total_cover / max(len(uses), 1),
            }
        found = {}
        shares = {"share": "total_gain", "splits_share": "splits", "mean_gain_share": "mean_gain"}
        for name, own in each.items():
            for share, of in shares.items():
                whole = sum(max(other[of], 0) for other in each.values())
                if whole > 1e-9:
                    found[f"importance.{name}.{share}"] = max(own[of], 0) / whole
            found |= under(f"importance.{name}", own)
        return found

    def shap(self, row):
        """By Shapley's definition, over every subset of the features."""
        n = len(self.features)
        subsets = [known for size in range(n + 1) for known in combinations(self.features, size)]
        found = {}
        for output in self.outputs:
            of = f"class[{output}]." if output else ""
            whole = dict.fromkeys(self.features, 0) | {"base": self.start(row, output)}
            for tree in (tree for tree in self.trees if tree.output in (output, None)):
                expected = {frozenset(x): tree.expected(row, x, output) for x in subsets}
                own = {f"expected[{','.join(x)}]": expected[frozenset(x)] for x in subsets}
                for name in self.features:
                    own[name] = 0
                    for known in (known for known in subsets if name not in known):
                        change = expected[frozenset([*known, name])] - expected[frozenset(known)]
                        own[f"marginal[{name}|{','.join(known)}]"] = change
                        own[name] += change / (n * math.comb(n - 1, len(known)))
                    whole[name] += own[name]
                whole["base"] += expected[frozenset()]
                found |= {f"iteration{tree.number}.{of}{key}": x for key, x in own.items()}
            found |= {f"{of}{key}": value for key, value in whole.items()}
        return found


class Tree:
    def __init__(self, run, iteration, record):
        self.run = run
        self.settings = run.settings
        self.iteration = iteration
        self.number = iteration["iteration"]
        self.record = record
        self.output = record["class_name"]
        self.nodes = {node["path"]: node for node in record["nodes"]}
        drawn = record["drawn_rows"]
        self.members = {"root": [i for n, i in enumerate(run.rows) if drawn is None or n in drawn]}
        for path, node in self.nodes.items():
            if node["split"]:
                sides = self.divide(self.members[path], node["split"])
                self.members |= {child(path, side): ids for side, ids in sides.items()}

    def divide(self, ids, split):
        left = [i for i in ids if goes_left(split, self.run.rows[i])]
        return {"L": left, "R": [i for i in ids if i not in left]}

    def is_kept_split(self, path):
        above = ["root", *(path[:end] for end in range(1, len(path) + 1) if path != "root")]
        return all(self.nodes[each]["kind"] == "split" for each in above)

    def adds(self, row, output):
        return self.expected(row, self.run.features, output)

    def expected(self, row, known, output, path="root"):
        """The mean output, where a split on a feature that is not known is passed on both sides."""
        node = self.nodes[path]
        if node["kind"] != "split":
            return self.leaf(node, output)
        if node["split"]["feature"] in known:
            side = "L" if goes_left(node["split"], row) else "R"
            return self.expected(row, known, output, child(path, side))
        below = [child(path, side) for side in "LR"]
        outputs = (self.cover(x) * self.expected(row, known, output, x) for x in below)
        return sum(outputs) / self.cover(path)

    def of_nodes(self):
        found = {}
        for path, node in self.nodes.items():
            found |= under(path, self.of_group(self.members[path], node, path))
            if node["split"]:
                found |= under(path, self.of_split(node["split"]) | self.of_own_split(path))
            allowed = [each for each in node["candidates"] or () if not each["blocked"]]
            for candidate in (each for each in allowed[-2:] if each != node["split"]):
                found |= under(path, self.of_candidate(path, candidate, allowed))
        return found

    def of_candidate(self, path, candidate, allowed):
        found = self.of_split(candidate)
        found["rank"] = candidate["rank"]
        found["shortfall"] = max(each["gain"] for each in allowed) - candidate["gain"]
        for side, ids in self.divide(self.members[path], candidate).items():
            sums = candidate["left" if side == "L" else "right"]
            found |= under(side, self.of_group(ids, sums, path)) if ids else {}
        return under(f"candidate[{candidate['text']}]", found)

    def of_split(self, split):
        found = {"gain": split["gain"], self.score_name: split["sse"]}
        if split["threshold"] is not None:
            found["threshold"] = split["threshold"]
        if self.settings["gamma"] is not None and self.settings["algo"] == "xgb":
            found["half_gain"] = split["gain"] / 2
            found["paper_gain"] = split["gain"] / 2 - self.settings["gamma"]
        return found

    def of_own_split(self, path):
        return {"pruned": int(self.nodes[path]["kind"] != "split")}


class GradientTree(Tree):
    score_name = "split_sse"

    def column(self, name):
        return dict(zip(self.run.rows, self.record["rows"][name], strict=True))

    def leaf(self, node, output):
        return node["output"] if output == self.output else 0

    def size(self, ids):
        return sum(self.run.weight(self.run.rows[i]) for i in ids)

    def cover(self, path):
        is_xgb = self.settings["algo"] == "xgb"
        return self.nodes[path]["H"] if is_xgb else self.size(self.members[path])

    def numbers(self):
        found = self.of_nodes() | self.of_bins()
        for name in ("residuals", "gradients", "hessians"):
            found |= under(name, self.column(name))
        if self.record["delta"] is not None:
            found["delta"] = self.record["delta"]
        return under(f"class[{self.output}]", found) if self.output else found

    def of_group(self, ids, sums, path):
        found = {name: sums[name] for name in ("G", "H", "similarity", "sse", "weight")}
        residuals = self.column("residuals")
        v = {i: self.run.weight(self.run.rows[i]) for i in ids}
        found["n"] = len(ids)
        if any(self.run.weight(row) != 1 for row in self.run.rows.values()):
            found["W"] = self.size(ids)
        found["residual_sum"] = sum(v[i] * residuals[i] for i in ids)
        found["mean"] = found["residual_sum"] / self.size(ids)
        for i in ids:
            found[f"distances.{i}"] = residuals[i] - found["mean"]
            found[f"squares.{i}"] = v[i] * (residuals[i] - found["mean"]) ** 2
        if self.settings["alpha"]:
            found["shrunk"] = self.shrunk(sums["G"])
        if sums["weight"] is None:
            del found["weight"]
        else:
            found["output"] = self.settings["eta"] * sums["weight"]
        if self.settings["monotone"] or self.settings["max_delta_step"]:
            found |= self.of_limits(sums, path)
        if self.run.loss == "huber":
            found |= self.of_clipping(v)
        return found

    def shrunk(self, G):
        return math.copysign(max(abs(G) - (self.settings["alpha"] or 0), 0), G)

    def free_weight(self, sums):
        return -self.shrunk(sums["G"]) / (sums["H"] + self.settings["lambda"])

    def of_limits(self, sums, path):
        high = self.settings["max_delta_step"] or NEVER
        low = -high
        above = "root"
        for side in path.replace("root", ""):
            split = self.nodes[above]["split"]
            ways = dict(each.split("=") for each in self.settings["monotone"] or ())
            if way := int(ways.get(split["feature"], 0)):
                weights = [clip(self.free_weight(split[x]), low, high) for x in ("left", "right")]
                if (side == "L") == (way > 0):
                    high = sum(weights) / 2
                else:
                    low = sum(weights) / 2
            above = child(above, side)
        free = self.free_weight(sums)
        found = {"low": low, "high": high, "free_weight": free}
        found["bounded_weight"] = clip(free, low, high)
        return {name: value for name, value in found.items() if math.isfinite(value)}

    def of_clipping(self, v):
        """Huber's leaf. Weights are halves, so the median is that of a list with repeats."""
        rows = self.run.rows
        errors = {i: rows[i]["y"] - self.run.margins(rows[i], self.number - 1)[None] for i in v}
        listed = sorted(errors[i] for i in v for _ in range(int(4 * v[i])))
        median = (listed[len(listed) // 2 - 1] + listed[len(listed) // 2]) / 2
        delta = self.record["delta"]
        clipped = {i: clip(errors[i] - median, -delta, delta) for i in v}
        correction = sum(v[i] * clipped[i] for i in v) / sum(v.values())
        return {"median": median, "correction": correction} | under("clipped", clipped)

    def of_own_split(self, path):
        found = super().of_own_split(path)
        is_plain = not (self.settings["like"] or self.settings["max_delta_step"])
        if is_plain and any((self.run.trace["bins"] or {}).values()):
            best = max(self.gains_of_every_gap(self.members[path]))
            found["lost_gain"] = best - self.nodes[path]["split"]["gain"]
        return found

    def gains_of_every_gap(self, ids):
        g = self.column("gradients")
        h = self.column("hessians")

        def curvature(side):
            return sum(h[i] for i in side) if self.settings["algo"] == "xgb" else self.size(side)

        def score(side):
            G = self.shrunk(sum(g[i] for i in side))
            return G**2 / (curvature(side) + (self.settings["lambda"] or 0))

        def is_allowed(side):
            is_heavy = curvature(side) >= (self.settings["min_child_weight"] or 0)
            return is_heavy and len(side) >= self.settings["min_leaf"]

        for name in self.run.features:
            for _, are_left in splits([self.run.rows[i][name] for i in ids]):
                left = [i for i, is_left in zip(ids, are_left, strict=True) if is_left]
                right = [i for i in ids if i not in left]
                if is_allowed(left) and is_allowed(right):
                    yield score(left) + score(right) - score(ids)

    def of_bins(self):
        """LightGBM's, for the text feature k."""
        if self.settings["cat_smooth"] is None:
            return {}
        found = {}
        for value in {row["k"] for row in self.run.rows.values()}:
            ids = [i for i, row in self.run.rows.items() if row["k"] == value]
            G = sum(map(self.column("gradients").get, ids))
            H = sum(map(self.column("hessians").get, ids))
            sums = {"n": len(ids), "G": G, "H": H, "ratio": G / (H + self.settings["cat_smooth"])}
            found |= under(f"root.bin[k,{value}]", sums)
        return found


class VotingTree(Tree):
    score_name = "split_impurity"

    def voted(self, sums):
        """The class, by its number."""
        return int(sums["weight"]) if len(self.run.classes) > 2 else int(sums["weight"] > 0)

    def leaf(self, node, output):
        if output is None:
            return self.iteration["alpha"] * node["weight"]
        return self.iteration["alpha"] * (str(self.voted(node)) == output)

    def weight_of(self, ids):
        return sum(self.run.row_weights[self.number - 1][i] for i in ids)

    def cover(self, path):
        return self.weight_of(self.members[path])

    def numbers(self):
        found = {name: self.iteration[name] for name in ("error", "alpha", "Z")}
        found["bound"] = self.iteration["mean_loss"]
        for i, weight in self.run.row_weights[self.number].items():
            found[f"scaled.{i}"] = weight * self.iteration["Z"]
        return found | self.of_nodes()

    def of_group(self, ids, sums, path):
        by_class = [
            self.weight_of(i for i in ids if self.run.rows[i]["y"] == int(label))
            for label in self.run.classes
        ]
        found = under("class_weight", dict(enumerate(by_class)))
        found |= {"n": len(ids), "W": sum(by_class)}
        shares = [weight / sum(by_class) for weight in by_class if weight]
        if self.settings["stump"] == "gini":
            found["impurity"] = sum(share * (1 - share) for share in shares)
        if self.settings["stump"] == "entropy":
            found["impurity"] = -sum(share * math.log2(share) for share in shares)
        if sums["weight"] is not None:
            found["missed"] = sum(by_class) - by_class[self.voted(sums)]
            found["output"] = self.iteration["alpha"]
        if sums["weight"] is not None and len(by_class) == 2:
            found["vote"] = sums["weight"]
            found["output"] *= sums["weight"]
        return found
