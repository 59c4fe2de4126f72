"""CatBoost: its JSON model file."""
