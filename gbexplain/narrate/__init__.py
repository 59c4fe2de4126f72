"""Records -> documents. Every sentence and every formula that a reader sees is written here, once.

`run.py` is the worked example, and shows the order in which the other modules are used.
"""
