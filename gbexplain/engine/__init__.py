"""The arithmetic of boosting. NumPy only: nothing here prints, opens a file or rounds for show.

In reading order:

    formulas.py    similarity, gain and leaf weight
    losses.py      what is minimised, and its gradient and hessian
    boosting.py    the loop: fit a tree to the gradients, add it to the model, repeat
    growth.py      one tree: split, then prune, then weigh the leaves
    search.py      one node: every candidate split, and the best; `lines.py` lists them
    algorithms.py  what each algorithm fits a tree to; `voting.py` is AdaBoost
    sampling.py    the rows and features that each tree draws
    conventions.py how numbers are held and ties break; `overrides.py` replaces a step's result
    fast/          the same search, tuned for large tables
"""
