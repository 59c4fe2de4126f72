"""LightGBM: its model files."""
