"""Which training rows made a prediction. Read `credits.py`, and then `target_weights.py`."""
