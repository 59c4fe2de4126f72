"""Saved models against their libraries: python -m tests.benchmarks.models [MODELS]"""

import logging
import sys
import tempfile
from collections import Counter

from tests import trained_models
from tests.benchmarks.harness import machine


def main(count=200):
    print(machine(), end="\n\n")
    print("| Library | Models | Match | Refused | Wrong | SHAP compared | SHAP differs |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for library in trained_models.LIBRARIES:
        found = Counter()
        for seed in range(count):
            with tempfile.TemporaryDirectory() as folder:
                case = trained_models.trained(library, seed, folder)
                outcome = trained_models.outcome(case)
                shap = trained_models.shap_agrees(case) if outcome == "matches" else None
            if outcome != "matches" or shap is False:
                print(library, seed, case.name, outcome, shap, file=sys.stderr)
            found.update([outcome if outcome in ("matches", "wrong") else "refused", shap])
        cells = (
            found["matches"],
            found["refused"],
            found["wrong"],
            found[True] + found[False],
            found[False],
        )
        print(f"| {library} | {count} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    logging.disable()
    main(*map(int, sys.argv[1:]))
