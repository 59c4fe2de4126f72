"""Which settings would let a node split, where it stays a leaf."""

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.engine.formulas import Number
from gbexplain.trace.nodes import Node


def remedies(node: Node) -> dict[str, Number]:
    """For a node that makes no split: settings under which it would make one."""
    inputs = node.inputs
    scored = node.candidates.scored
    setup = inputs.setup
    if node.stop in ("pruned", "gamma"):
        if not setup.needed_gain:  # the method pruned it, by a rule of its own
            return {}
        below = [n.grown.gain for n in node.tree.nodes if n.grown.split and n.is_under(node.path)]
        return {"gamma": max(below) * setup.gamma / setup.needed_gain}
    if not len(scored) or not isinstance(inputs, SecondOrder):
        return _finer_bins(node)
    if setup.settings.monotone:  # which may block the candidate whatever else is lifted
        return {}
    # The candidate to clear the way for: the best, or else the best with no penalties.
    columns = node.candidates.columns()
    wanted = {}
    key = "H" if inputs.scores_by_hessians else "W"
    sums = [(columns[f"{side}_G"], columns[f"{side}_{key}"]) for side in ("left", "right")]
    gains = columns["gain"]
    if gains.max() <= setup.conventions.least_gain and not setup.settings.bounds_weights:
        parent = formulas.similarity(node.G, getattr(node.sums, key))
        left, right = (formulas.similarity(*side) for side in sums)
        gains = formulas.gain(left, right, parent)
        wanted = {
            name: 0 for name, value in (("lambda", setup.lam), ("alpha", setup.alpha)) if value
        }
    best = int(np.argmax(gains))
    if gains[best] <= max(scored.tolerance, setup.conventions.least_gain):
        return {}
    line, cut = scored.locate(int(node.candidates.order[best]))
    counts = inputs.counts(line._replace(cuts=np.array([cut])))
    if (fewest := max(1, int(min(counts)[0]))) < setup.settings.min_leaf:
        wanted["min_leaf"] = fewest
    if line.is_small_group:
        wanted["min_data_per_group"] = 1
    if (lightest := min(H[best] for _, H in sums)) < setup.min_child_weight:
        wanted["min_child_weight"] = lightest
    if wanted and gains[best] < setup.needed_gain:  # or else γ would undo it
        wanted["gamma"] = gains[best] * setup.gamma / setup.needed_gain
    return wanted


def _finer_bins(node: Node) -> dict[str, Number]:
    """What LightGBM's defaults keep a small table from: any candidate at all."""
    settings = node.inputs.setup.settings
    if settings.like != "lightgbm" or node.n < 2:
        return {}
    lowest = {"min_leaf": 1, "min_data_in_bin": 1}
    if any(feature.is_text for feature in node.inputs.features):
        lowest |= {"min_data_per_group": 1, "cat_smooth": 0}
    wanted = {name: x for name, x in lowest.items() if getattr(settings, name) > x}
    return wanted if wanted.keys() - {"min_leaf"} else {}
