"""Every number of a run, by key, with its expression.

Each formula is written here once. The pages print it, `derive` follows it to the data, and the
marker works it again from a student's own numbers. The engine has a NumPy kernel for speed, and a
property test holds the two equal.

    step.py        `@step`, which makes a method a number, and `Place`, a family of keys
    givens.py      where every chain ends: the table's cells and the settings
    rows.py        the base, and each row's residual, gradient, hessian and prediction
    nodes.py       sums over a node's rows, and its weight
    bins.py        the rows of a node that fall in some bins
    splits.py      a split's threshold, its score, and γ's verdict
    totals.py      the loss, the accuracy, new rows and feature importance
    shap.py        a row's SHAP values
    kinds.py       which kinds of place a method has, and what its worksheet asks
    run.py         `Steps`: all of a run's, found and ordered by key
    keys.py        reading a typed key
    catalogue.py   the numbers among which `why` looks
    derivation.py  a number's inputs, as far as the data

A loss has its formulas in its file of `losses/`, and a method in its `methods/*/steps.py`.
"""
