"""How fairly answers are marked, and how quickly: python -m tests.benchmarks.marking [PROBLEMS]"""

import random
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import yaml

import gbexplain
from gbexplain.exercises.practice import Exercise
from tests import adaboost_students, students, tree_students
from tests.benchmarks.harness import machine, python, seconds, side_by_side

COURSES = {
    "Regression": (partial(students.exercise, loss="squared"), students.Student),
    "Classifiers": (partial(students.exercise, loss="logistic"), students.Student),
    "AdaBoost": (adaboost_students.exercise, adaboost_students.Student),
    "Decision trees": (tree_students.exercise, tree_students.Student),
}


def share(part, whole):
    return f"{part:,} of {whole:,} ({part / whole:.2%})"


def rates(seeds, *course):
    honest = [marked for _, marked in students.honest_papers(seeds, *course)]
    blamed = [students.charged(marked) for marked in honest]
    yield "Correct papers that lose a mark", share(sum(map(bool, blamed)), len(honest))
    yield (
        "Correct answers marked wrong",
        share(sum(map(len, blamed)), sum(len(marked.items) for marked in honest)),
    )
    counts = Counter()
    for _, slip, marked in students.slipped_papers(seeds, *course):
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
    guesses = [item for _, items in students.guessed_papers(seeds, *course) for item in items]
    yield "Random numbers that earn credit", share(sum(i.points > 0 for i in guesses), len(guesses))


def diagnoses(seeds, exercise, Student):
    """What each command says of one answer: a number that is a little off, or a slip's."""
    counts = Counter()
    for seed in seeds:
        problem, dice = exercise(seed), random.Random(seed)
        asked = students.Asking(*problem)
        near = list(students.near_misses(problem, Student, dice, 25))
        slipped = list(students.first_slipped_answers(problem, Student))
        # `why` trains the problem again under other settings, so it is given fewer.
        for command, most in (("grade", 25), ("practice", 12), ("why", 3), ("why_anywhere", 1)):
            say = getattr(asked, command)
            for key, number in near[:most]:
                is_right, slips = say(key, number)
                counts[command, "random"] += 1
                counts[command, "blamed"] += bool(slips)
                counts[command, "right"] += is_right
            for slip, key, number in dice.sample(slipped, len(slipped))[:most]:
                counts[command, "slipped"] += 1
                counts[command, "named"] += slip in say(key, number)[1]
    names = {"why": "why --key", "why_anywhere": "why"}
    for what, part, whole in (
        ("Random numbers given a slip", "blamed", "random"),
        ("Random numbers called right", "right", "random"),
        ("True slips named", "named", "slipped"),
    ):
        for command in ("grade", "practice", "why", "why_anywhere"):
            rate = share(counts[command, part], counts[command, whole])
            yield f"{what}: `{names.get(command, command)}`", rate


def diagnosis_table(seeds):
    print("\n| What |", " | ".join(COURSES), "|")
    print("| --- " * (1 + len(COURSES)) + "|")
    columns = [diagnoses(seeds, *course) for course in COURSES.values()]
    for row in zip(*columns, strict=True):
        print(f"| {row[0][0]} |", " | ".join(rate for _, rate in row), "|", flush=True)


def copiers(size):
    honest, copies, sources = [], [], []
    problems = [
        "house --eta 0.5 -n 2",
        "house --algo gb -n 1",
        "house.yaml --eta 0.3 -n 1",
        "rent -n 1",
    ]
    for seed, problem in enumerate(problems):
        with tempfile.TemporaryDirectory() as homework:
            flags = (
                "--variants",
                size,
                "--seed",
                1000 + seed,
                "--format",
                "text",
                "--detail",
                "brief",
            )
            python("-m", "gbexplain", "worksheet", *problem.split(), "-o", homework, *flags)
            for whole, part in zip(
                (honest, copies, sources), students.copying(homework, size, seed), strict=True
            ):
                whole += part
    flagged = [marked for marked in copies if marked.fits_sheet]
    named = sum(marked.fits_sheet == source for marked, source in zip(copies, sources, strict=True))
    earning = [item for marked in flagged for item in marked.items if item.points]
    yield "Papers from another sheet that are flagged", share(len(flagged), len(copies))
    yield "Flagged with the right sheet's name", share(named, len(flagged))
    undeserved = sum(not students.is_right_on_its_own_sheet(item) for item in earning)
    yield (
        "Of their answers with credit, those over 1% from their own key",
        share(undeserved, len(earning)),
    )
    yield (
        "Honest papers that are flagged",
        share(sum(bool(m.fits_sheet) for m in honest), len(honest)),
    )


def class_time(size):
    """The whole command beside `run house`. Every second student makes a slip."""
    with tempfile.TemporaryDirectory() as scratch:
        homework, handed_in = Path(scratch, "homework"), Path(scratch, "in")
        flags = "--variants", size, "--eta", 0.5, "-n", 2, "--detail", "brief"
        python("-m", "gbexplain", "worksheet", "house", "-o", homework, *flags)
        handed_in.mkdir()

        def slip_of(i):
            return students.SLIPS[i // 2 % len(students.SLIPS)] if i % 2 else None

        for paper in students.handed_in(homework, size, slip_of):
            (handed_in / f"{paper['student']}.yaml").write_text(yaml.safe_dump(paper))
        assert len(gbexplain.grade(homework, handed_in).students) == size
        marking = partial(
            python, "-m", "gbexplain", "grade", homework, handed_in, "--format", "csv"
        )
        return side_by_side(marking, partial(python, "-m", "gbexplain", "run", "house"), 5)


def slowest_verdict():
    """Of a right, a slipped and a senseless answer to each question of `practice house`."""
    exercise = Exercise(gbexplain.run("house").trace, None, ())
    times = []
    for key in exercise.exam.points:
        right = 1050 if key.field == "split" else exercise.steps.step(key).value
        times += [
            seconds(partial(exercise.judge, key, f"{x:.2f}")) for x in (right, -right, 950.12)
        ]
    return max(times)


def main(problems=500, class_size=300):
    seeds = range(1000, 1000 + problems)
    print(machine(), "\n\n| What | gb and xgb | AdaBoost | Decision trees |")
    print("| --- " * 4 + "|")
    others = [rates(seeds, *COURSES[name]) for name in ("AdaBoost", "Decision trees")]
    for row in zip(rates(seeds), *others, strict=True):
        print(f"| {row[0][0]} |", " | ".join(rate for _, rate in row), "|", flush=True)
    diagnosis_table(seeds[: max(problems // 3, 1)])
    print("\n| What | Measured |\n| --- | --- |")
    for name, rate in copiers(class_size):
        print(f"| {name} | {rate} |", flush=True)
    taken, _, ratio = class_time(class_size)
    whole = f"Marking {class_size} students, each on their own variant"
    print(f"| {whole} | {taken:.1f} s, or {ratio:.1f} times `run house` |", flush=True)
    print(f"| The slowest verdict of `practice house` | {slowest_verdict():.3f} s |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
