"""A run's numbers, step by step.

Trees are stored; rows and candidates are asked of the engine again when they are wanted. Keeping
every candidate would take gigabytes on a large table, and recomputing a node's takes moments.

    run.py         a `Trace`: the iterations, the loss after each, and feature importance
    nodes.py       one tree's rows and nodes
    candidates.py  one node's candidate splits
    differences.py where two runs part
    as_json.py     all of it as JSON
"""

from gbexplain.trace.run import Trace

__all__ = ["Trace"]
