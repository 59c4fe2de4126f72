"""Agreement with the installed libraries: python -m tests.benchmarks.agreement [TABLES]"""

import logging
import sys

from tests import agreement
from tests.benchmarks.harness import machine


def main(tables=1000):
    print(machine(), end="\n\n")
    print("| Run | Tables | With a difference | With a tie | With rounding | The very trees |")
    print("| --- | --- | --- | --- | --- | --- |")
    for algo, like in agreement.RUNS:
        found = [agreement.verify_findings(seed, algo, like) for seed in range(tables)]
        cells = [sum(kind in each for each in found) for kind in ("difference", "tie", "rounding")]
        same = ""
        if algo == "xgb" and like:
            count = sum(agreement.gives_the_very_trees(seed, like) for seed in range(tables))
            same = f"{count / tables:.1%}"
        flags = f"--like {like}" if like else f"--algo {algo}"
        print(f"| `{flags}` | {' | '.join(map(str, [tables, *cells, same]))} |", flush=True)
    for flags, problem in agreement.MORE_RUNS.items():
        found = [agreement.findings(*problem(seed)) for seed in range(tables)]
        cells = [sum(kind in each for each in found) for kind in ("difference", "tie", "rounding")]
        compared = sum("refused" not in each for each in found)
        print(f"| `{flags}` | {' | '.join(map(str, [compared, *cells]))} |  |", flush=True)


if __name__ == "__main__":
    logging.disable()
    main(*map(int, sys.argv[1:]))
