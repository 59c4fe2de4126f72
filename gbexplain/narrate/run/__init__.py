"""Pages about a run. `worked_example.py` shows the order in which the other modules are used."""
