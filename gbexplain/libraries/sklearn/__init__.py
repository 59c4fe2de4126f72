"""scikit-learn: its conventions, its fitted estimators, and training it for `verify`."""
