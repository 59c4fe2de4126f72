"""What scikit-learn puts around a model's trees.

wrappers.py     takes a fitted object apart, and puts its model together
steps.py        the steps before the trees
probes.py       made-up rows, which show which of the user's columns each made column comes from
boundaries.py   where each split falls in the user's own numbers
restating.py    the trees, with each split on one of the user's columns
user_columns.py the model that those trees make, for one fold or several
after.py        the steps after the trees: calibration, and a transformed target
"""
