"""What the words of the trade mean, for a page that is the first to use one."""

import re

# Each comes after the words that it uses.
MEANINGS = {
    "root": "The root is the top of a tree, where all its rows start.",
    "node": "A node is a place in a tree, named by the turns to it: L for left, R for right. "
    "One that is not split is a leaf.",
    "residual": "A residual is what a prediction still misses.",
    "gradient": "A row's gradient g is the slope of its loss.",
    "hessian": "A row's hessian h is the curvature of its loss.",
    "raw score": "A row's raw score is the base plus all that the trees have added to it.",
    "similarity": "A side's similarity S is high when its residuals point the same way.",
    "impurity": "Impurity is how mixed some rows are. It is 0 where they are all alike.",
    "gain": "A split's gain is how much better its sides, L and R, score than their parent P, "
    "which is the same rows undivided.",
    "weight of (node|the root)": "A leaf's weight w is the step that it proposes for its rows.",
    "SSE": "The SSE is the sum of squared errors.",
    "pruned": "A split is pruned when it is taken out again, as not worth its price.",
    "say": "A tree's say is how much its vote counts.",
}


def terms_in(text: str) -> list[str]:
    """
    >>> terms_in("Node L has 3 rows again. What is the SSE of the root?")
    ['root', 'node', 'SSE']
    """
    return [term for term in MEANINGS if re.search(rf"\b{term}s?\b", text, re.IGNORECASE)]
