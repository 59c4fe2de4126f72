"""Trees of any origin, with no training data, and what can be asked of them."""
