"""What the keys of `influence` should come to, from a `by_hand.Run`.

Target weights come from matrices that are multiplied forwards, where the package goes backwards.
"""

import numpy as np

from tests.steps.by_hand import child, goes_left, under


def numbers(run):
    asked = next(iter(run.rows))
    if run.is_voted or run.loss in ("absolute", "quantile", "huber"):
        return {}
    found = {}
    for output in run.outputs:
        of = f"class[{output}]." if output else ""
        credits = dict.fromkeys(run.rows, 0)
        for tree in (tree for tree in run.trees if tree.output == output):
            for i, term in terms(tree, leaf_of(tree, run.rows[asked])).items():
                found[f"iteration{tree.number}.{of}term.{i}"] = term
                credits[i] += term
        found |= {f"{of}credit.{i}": credit for i, credit in credits.items()}
    limits = (run.settings[name] for name in ("alpha", "monotone", "max_delta_step"))
    if run.loss == "squared" and not any(limits):
        found |= target_weights(run, asked)
    return under(f"influence.{asked}", found)


def leaf_of(tree, row):
    path = "root"
    while tree.nodes[path]["kind"] == "split":
        path = child(path, "L" if goes_left(tree.nodes[path]["split"], row) else "R")
    return path


def rate(tree, path):
    """What a leaf adds for each unit of −G."""
    settings = tree.settings
    H = sum(tree.column("hessians")[i] for i in tree.members[path])
    if settings["algo"] == "gb":
        n_classes = len(tree.run.outputs)
        return settings["eta"] * (1 - 1 / n_classes if n_classes > 1 else 1) / H
    if settings["like"] == "lightgbm" and path == "root":
        return 0
    grouped = tree.nodes[path[:-1] or "root"]["split"] if settings["cat_l2"] else None
    is_smoothed = grouped and grouped["categories"] and len(categories(tree, grouped)) > 3
    return settings["eta"] / (H + settings["lambda"] + (settings["cat_l2"] if is_smoothed else 0))


def categories(tree, split):
    return {row[split["feature"]] for row in tree.run.rows.values()} - {None}


def terms(tree, path):
    g, h = tree.column("gradients"), tree.column("hessians")
    plain = {i: -rate(tree, path) * g[i] for i in tree.members[path]}
    free, output = sum(plain.values()), tree.nodes[path]["output"]
    if abs(free - output) < 1e-9 and not tree.settings["alpha"]:
        return plain
    kept = max(0, min(1, output / free)) if free else 0
    H = sum(h[i] for i in plain)
    return {i: kept * term + (output - kept * free) * h[i] / H for i, term in plain.items()}


def target_weights(run, asked):
    ids, one = list(run.rows), np.eye(len(run.rows))
    v = np.array([run.weight(row) for row in run.rows.values()], dtype=float)

    def outputs(tree):
        """Row i's output is this matrix's row i, times the residuals."""
        paths = (leaf_of(tree, row) for row in run.rows.values())
        return np.array([rate(tree, x) * v * np.isin(ids, tree.members[x]) for x in paths])

    def after(trees, start):
        for tree in trees:
            start = start + outputs(tree) @ (one - start)
        return dict(zip(ids, start[ids.index(asked)], strict=True))

    is_mean = run.settings["base"] is None and not run.trace["data"]["base_margin"]
    weights = after(run.trees, np.tile(v / v.sum() * is_mean, (len(v), 1)))
    found = {f"target_weight.{i}": k for i, k in weights.items()}
    for n, tree in enumerate(run.trees):
        weights = after(run.trees[n:], 0 * one)
        found |= {f"iteration{tree.number}.partial_weight.{i}": k for i, k in weights.items()}
    return found
