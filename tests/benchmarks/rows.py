"""Untidy rows, given in every way: python -m tests.benchmarks.rows [MODELS]"""

import logging
import sys
import tempfile
from collections import Counter

from tests import dirty_models
from tests.benchmarks.harness import machine

VERDICTS = ("matches", "refused", "wrong", "crash")


def main(count=30, n_rows=2000, n_trees=None):
    """`count` models of each library. No estimator is asked, except for the last line."""
    print(machine(), end="\n\n")
    found = {way: Counter() for way in dirty_models.WAYS}
    alarms = Counter()
    for library in dirty_models.LIBRARIES:
        for seed in range(count):
            with tempfile.TemporaryDirectory() as folder:
                case = dirty_models.dirty(library, seed, folder, n_rows, n_trees)
                outcomes = dirty_models.outcomes(case)
                asked = dirty_models.outcomes(case, True) if case.model is case.estimator else {}
            for way, outcome in outcomes.items():
                found[way][outcome.partition(":")[0]] += 1
                if outcome == "matches" and way in asked:
                    alarms[asked[way] != "matches"] += 1
                    outcome = asked[way]
                if outcome != "matches":
                    print(library, seed, case.name, way, outcome, file=sys.stderr, flush=True)
    print("| Rows as | Models | Match | Refused | Wrong | Crash |")
    print("| --- | --- | --- | --- | --- | --- |")
    for way, counts in found.items():
        cells = [way, counts.total(), *(counts[verdict] for verdict in VERDICTS)]
        print("|", " | ".join(map(str, cells)), "|")
    print(f"\nAsking the estimator stopped {alarms[True]} of {alarms.total()} right answers.")


if __name__ == "__main__":
    logging.getLogger("gbexplain").setLevel(logging.ERROR)
    main(*map(int, sys.argv[1:]))
