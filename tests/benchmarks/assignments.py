"""Setting and marking three problems for a class: python -m tests.benchmarks.assignments [SIZE]

Times are CPU seconds of the whole command, and so do not depend on what else the machine does.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import machine, python, seconds
from tests.homework import HOMEWORK, right_answers


def cpu_seconds(*words):
    def clock():
        return os.times().children_user + os.times().children_system

    return seconds(lambda: python("-m", "gbexplain", *words), clock)


def main(size=300):
    with tempfile.TemporaryDirectory() as scratch:
        file, folder, handed_in = (Path(scratch, name) for name in ("hw.yaml", "hw", "in"))
        file.write_text(HOMEWORK, encoding="utf-8")
        setting = cpu_seconds("worksheet", file, "--variants", size, "--seed", 1, "-o", folder)
        handed_in.mkdir()
        for number, (student, answers) in enumerate(right_answers(folder).items()):
            if number % 2:  # every second student has a sign wrong in each problem
                for key in ("q1.iteration1.alpha", *(f"q{n}.iteration1.L.weight" for n in (2, 3))):
                    answers[key] = str(-float(answers[key]))
            (handed_in / f"{student}.json").write_text(json.dumps(answers))
        marking = cpu_seconds("grade", folder, handed_in, "--format", "csv")
    one_run = statistics.median(cpu_seconds("run", "house") for _ in range(5))
    print(machine(), "\n\n| What | CPU time | Times `run house` |\n| --- | --- | --- |")
    for what, taken in (("Setting", setting), ("Marking", marking)):
        whole = f"{what} three problems for {size} students"
        print(f"| {whole} | {taken:.1f} s | {taken / one_run:.0f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
