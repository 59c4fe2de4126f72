"""Every number of a run, by key, with its expression.

Each formula is written here once. The pages print it, `derive` follows it to the data, and the
marker works it again from a student's own numbers. The engine has a NumPy kernel for speed, and a
property test holds the two equal.

    step.py           `@step`, which makes a method a number, and `Place`, a family of keys
    givens.py         where every chain ends: the table's cells and the settings
    base.py           where every row starts
    rows.py           each row's residual, gradient, hessian and prediction
    node_sums.py      sums over a node's rows
    nodes.py          its score and its weight
    bins.py           the rows of a node that fall in some bins
    splits.py         a split's threshold, its score, and γ's verdict
    totals.py         the loss, the accuracy and new rows
    kinds.py          which kinds of place a method has, and what its worksheet asks
    run.py            `Steps`: all of a run's, found and ordered by key
    keys.py           reading a typed key
    catalogue.py      the numbers among which `why` looks
    derivation.py     a number's inputs, as far as the data

A finished model has numbers too, with or without its table.

    model_figures.py  what it stores
    stored_nodes.py   G, H and the gains, worked back from its leaves
    finished.py       what its trees add to a row
    predicted.py      a row's prediction; `shap.py` and `importance.py` explain the model
    held_out.py       its loss on test rows
    compared.py       the gaps between models
    model_keys.py     finding any of these by key

A loss has its formulas in its file of `losses/`, and a method in its `methods/*/steps.py`.
"""
