"""XGBoost and scikit-learn: their conventions, their saved models, and checking against them.

A library is imported only to be trained for `verify`, or to read its binary format.
"""
