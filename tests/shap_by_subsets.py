"""SHAP for one row and one tree, by its definition: over every subset of the features."""

from gbexplain.trees.shap import features_of, own_side, shapley_weight, subsets


def expected(model, node, x, known):
    forest = model.forest
    if forest.is_leaf[node]:
        return forest.value[node]
    if model.player_at[node] in known:
        return expected(model, own_side(forest, node, x), x, known)
    sides = forest.left[node], forest.right[node]
    return sum(forest.share[side] * expected(model, side, x, known) for side in sides)


def shap_value(model, tree, x, feature):
    root = model.forest.roots[tree]
    others = [other for other in features_of(model, tree) if other != feature]
    return sum(
        shapley_weight(len(known), len(others) + 1)
        * (expected(model, root, x, {*known, feature}) - expected(model, root, x, known))
        for known in subsets(others)
    )
