"""The arithmetic of boosting. NumPy only: nothing here prints, opens a file or rounds for show.

In reading order:

    formulas.py     similarity, gain and leaf weight
    boosting.py     the loop: fit a tree, add it to the model, repeat
    algorithm.py    what a method supplies to that loop
    tree_inputs.py  what one tree is fitted to; `criteria/` has the ways of scoring it
    growth.py       one tree: split, then prune, then weigh the leaves
    tree.py         the record of that growth, and `forest.py` the finished trees that rows walk
    search.py       one node: every candidate split, and the best; `lines.py` lists them
    sampling.py     the rows and features that each tree draws
    conventions.py  how numbers are held and ties break; `overrides.py` replaces a step's result
    fast/           the same search, tuned for large tables

The losses are in `gbexplain.losses`, and the methods in `gbexplain.methods`.
"""
