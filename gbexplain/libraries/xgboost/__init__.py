"""XGBoost: its conventions, its saved models, and training it for `verify`."""
