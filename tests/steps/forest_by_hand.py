"""A forest's own numbers, from its table and the splits in its trace."""

import json
from functools import partial

import numpy as np

import gbexplain
from gbexplain.commands.derive import derive
from gbexplain.commands.start import start
from gbexplain.problem.options import parse_options
from tests.agreement import tree_problem
from tests.steps.by_hand import child, goes_left

EVERY_KIND = (0, 1, 2)


class Forest:
    def __init__(self, columns, trace):
        self.rows = [
            dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
        ]
        self.classes = trace["data"]["classes"]
        self.y = np.array(columns["y"], dtype=float)
        self.weights = np.array(columns.get("w", [1] * len(self.y)), dtype=float)
        self.draws = np.array([each["draws"] for each in trace["iterations"]])
        self.trees = [
            {node["path"]: node for node in each["trees"][0]["nodes"]}
            for each in trace["iterations"]
        ]
        # A column for each class, or one for a number. Then by tree, row and column:
        self.targets = np.eye(len(self.classes))[columns["y"]] if self.classes else self.y[:, None]
        self.answers = np.array([self.answers_of(m) for m in range(len(self.trees))])

    def way(self, m, row):
        paths = ["root"]
        while (node := self.trees[m][paths[-1]])["kind"] == "split":
            paths.append(child(paths[-1], "L" if goes_left(node["split"], row) else "R"))
        return paths

    def answers_of(self, m):
        leaves = np.array([self.way(m, row)[-1] for row in self.rows])
        weights = self.draws[m] * self.weights
        return [np.average(self.targets, 0, weights * (leaves == leaf)) for leaf in leaves]

    def out_of_bag(self, n_trees):
        """The rows that can be tested, their predictions, and the error."""
        is_out = self.draws[:n_trees] == 0
        rows = np.flatnonzero(is_out.any(axis=0))
        if not len(rows):
            return rows, [], None
        means = np.array([self.answers[:n_trees][is_out[:, i], i].mean(axis=0) for i in rows])
        y = self.y[rows]
        misses = means.round(9).argmax(axis=1) != y if self.classes else (means[:, 0] - y) ** 2
        return rows, means, np.average(misses, weights=self.weights[rows])

    def numbers(self):
        found = {}
        n_columns = self.targets.shape[1]
        heads = {k: f"class[{k}]." for k in range(n_columns)} if n_columns > 2 else {-1: ""}
        for m in range(len(self.trees)):
            own = {}
            rows, means, error = self.out_of_bag(m + 1)
            own |= {"out_of_bag_error": error} if len(rows) else {}
            own |= {f"draws.{i + 1}": count for i, count in enumerate(self.draws[m])}
            own["root.W"] = self.draws[m] @ self.weights
            so_far = self.answers[: m + 1]
            for k, head in heads.items():
                for i in range(len(self.rows)):
                    own[f"{head}answers.{i + 1}"] = self.answers[m, i, k]
                    own[f"{head}predictions.{i + 1}"] = so_far[:, i, k].mean()
                    if self.classes:
                        votes = so_far[:, i].round(9).argmax(axis=1)
                        own[f"{head}votes.{i + 1}"] = (votes == k % n_columns).sum()
                for i, mean in zip(rows, means, strict=True):
                    own[f"{head}out_of_bag_predictions.{i + 1}"] = mean[k]
            found |= {f"iteration{m + 1}.{key}": float(value) for key, value in own.items()}
        return found


def worked(seed):
    columns, options = tree_problem(seed, "forest")
    trace = json.loads(gbexplain.run(columns, **options).to_json())
    return columns, options, trace, Forest(columns, trace)


def problem(seed):
    columns, options, _, forest = worked(seed)
    return partial(derive, start(columns, parse_options(options))), forest.numbers()
