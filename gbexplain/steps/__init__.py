"""Every number of a run, by key, with its expression.

Each formula is written here once. The pages print it, `derive` follows it to the data, and the
marker works it again from a student's own numbers. The engine has a NumPy kernel for speed, and a
property test holds the two equal.

    step.py        a `Step`, and the `@step` that makes a method into one
    givens.py      where every chain ends: the table's cells and the settings
    losses.py      each loss's formulas
    rows.py        the base, and each row's residual, gradient, hessian and prediction
    nodes.py       sums over a node's rows, and its weight
    splits.py      a split's threshold, its score, and γ's verdict
    algorithms.py  similarity, gain and leaf weight, under each algorithm
    totals.py      the loss, the accuracy and feature importance
    run.py         `Steps`: all of a run's, found by key
    keys.py        reading a typed key
"""
