"""What the words of the trade mean, for a page that is the first to use one."""

import re

_IN_FULL = {"SSE": "sum of squared errors", "MSE": "mean squared error"}

# By a pattern for the word. Each comes after the words that it uses.
MEANINGS = {
    "root": "The root is the top of a tree, where all its rows start.",
    "node": "A node is a place in a tree, named by the branches to it: L is left, and R right.",
    "residual": "A residual is what a prediction still misses.",
    "gradient": "A row's gradient g is the slope of its loss.",
    "hessian": "A row's hessian h is the curvature of its loss.",
    "raw score": "A row's raw score is the base plus all that the trees have added to it.",
    "similarity": "A side's similarity S is high when its residuals point the same way.",
    "impurity": "Impurity is how mixed some rows are. It is 0 where they are all alike.",
    "entropy": "Entropy is how mixed some rows' classes are, in bits. It is 0 for one class.",
    "Gini": "Gini is how mixed some rows' classes are. It is 0 for one class.",
    r"\w+_P": "P is the parent of the left and right sides: the same rows undivided.",
    "gain": "A split's gain is how much it improves on leaving its rows together.",
    "weight of (node|the root)": "A node that is not split is a leaf, and its weight w is the step "
    "that it proposes for its rows.",
    "which split": "A candidate is a split that could be made. Any number in it is its threshold.",
    "SSE": f"The SSE is the {_IN_FULL['SSE']}.",
    "MSE": f"The MSE is the {_IN_FULL['MSE']}.",
    r"α\(\w+": "A node's own α is the cost that pruning its split adds, for each leaf saved.",
    "pruned": "To prune a split is to take it out, as not worth its price.",
    "say": "A tree's say is how much its vote counts.",
}


def spelled_out(name: str) -> str:
    """For the middle of a sentence.

    >>> spelled_out("SSE"), spelled_out("log loss")
    ('SSE, or sum of squared errors,', 'log loss')
    """
    return f"{name}, or {_IN_FULL[name]}," if name in _IN_FULL else name


def terms_in(text: str) -> list[str]:
    """
    >>> terms_in("Node L has 3 rows again. What is the SSE of the root?")
    ['root', 'node', 'SSE']
    """
    return [term for term in MEANINGS if re.search(rf"\b{term}s?\b", text, re.IGNORECASE)]
