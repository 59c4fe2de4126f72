"""How fairly answers are marked, and how quickly: python -m tests.benchmarks.marking [PROBLEMS]"""

import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

import gbexplain
from tests import students
from tests.benchmarks.harness import machine, python, seconds


def share(part, whole):
    return f"{part:,} of {whole:,} ({part / whole:.2%})"


def rates(seeds):
    honest = [marked for _, marked in students.honest_papers(seeds)]
    blamed = [students.charged(marked) for marked in honest]
    yield "Correct papers that lose a mark", share(sum(map(bool, blamed)), len(honest))
    yield (
        "Correct answers marked wrong",
        share(sum(map(len, blamed)), sum(len(marked.items) for marked in honest)),
    )
    counts = Counter()
    for _, slip, marked in students.slipped_papers(seeds):
        counts["papers"] += 1
        counts["once"] += students.is_named_and_charged_once(slip, marked)
        named = [item.slip.code for item in marked.items if item.slip]
        counts["named"] += slip in named
        if slip not in students.CONVENTIONS:
            counts["errors"] += 1
            counts["missed"] += not students.charged(marked)
    yield "Papers with a slip that get full marks", share(counts["missed"], counts["errors"])
    yield "Slips and conventions named", share(counts["named"], counts["papers"])
    yield "Named, and nothing else charged", share(counts["once"], counts["papers"])
    guesses = [item for _, items in students.guessed_papers(seeds) for item in items]
    yield "Random numbers that earn credit", share(sum(i.points > 0 for i in guesses), len(guesses))


def class_time(size):
    """Seconds for the whole command. Every second student makes a slip and follows it through."""
    with tempfile.TemporaryDirectory() as scratch:
        homework, handed_in = Path(scratch, "homework"), Path(scratch, "in")
        flags = "--variants", size, "--eta", 0.5, "-n", 2
        python("-m", "gbexplain", "worksheet", "house", "-o", homework, *flags)
        handed_in.mkdir()
        for i in range(size):
            problem = yaml.safe_load((homework / f"teacher/v{i + 1}/problem.yaml").read_text())
            slip = students.SLIPS[i // 2 % len(students.SLIPS)] if i % 2 else None
            answers = students.Student(problem["data"], problem["settings"], slip).answers
            (handed_in / f"v{i + 1}.yaml").write_text(yaml.safe_dump(answers))
        scores = [marked.score for marked in gbexplain.grade(homework, handed_in).students]
        assert len(scores) == size
        command = "-m", "gbexplain", "grade", homework, handed_in, "--format", "csv"
        return statistics.median(seconds(lambda: python(*command)) for _ in range(3))


def main(problems=500, class_size=300):
    print(machine(), "\n\n| What | Measured |\n| --- | --- |")
    for name, rate in rates(range(1000, 1000 + problems)):
        print(f"| {name} | {rate} |", flush=True)
    taken = class_time(class_size)
    print(f"| Marking {class_size} students, each on their own variant | {taken:.1f} s |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
