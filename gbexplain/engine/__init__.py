"""The arithmetic of boosting. NumPy only: nothing here prints, opens a file or rounds for show.

In reading order:

    formulas.py    similarity, gain and leaf weight
    losses.py      what is minimised, and its gradient and hessian
    boosting.py    the loop: fit a tree to the gradients, add it to the model, repeat
    growth.py      one tree: split, then prune, then weigh the leaves
    search.py      one node: every candidate split, and the best
    rules.py       the conventions, and the steps that a caller may override
    fast/          the same search, tuned for large tables
"""
