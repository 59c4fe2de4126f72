"""XGBoost and scikit-learn: their conventions, their saved models, and checking against them.

Only `fitted.py` imports either library, and only when it is asked to.
"""
