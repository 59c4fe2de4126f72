"""How much input is accepted. `docs/files.md` lists the same figures for users."""

from gbexplain.problem.errors import InputError

MB = 1_000_000

TABLE_BYTES = 500 * MB  # also a trace or a saved model
YAML_BYTES = 2 * MB
ANSWER_BYTES = 20 * MB
XLSX_UNPACKED_BYTES = 200 * MB
NESTING = 50

ROWS = 5_000_000
COLUMNS = 2_000
CLASSES = 100
TEXT_VALUES = 2_000
ITERATIONS = 10_000
DEPTH = 32
BINS = 65_536
MODEL_DEPTH = 5_000  # of a saved model; its losing candidates are shown up to DEPTH
WRITTEN_DEPTH = 200  # of a tree that is drawn, or written out as one formula
MODEL_FEATURES = 100_000
MODEL_CATEGORIES = 1_000_000
FRACTION_ROWS = 200
FRACTION_ITERATIONS = 30
FRACTION_ROUNDS = 10  # of AdaBoost, whose exact weights double in length each round
STUDENTS = 5_000
WORKSHEET_ROWS = 30

PLAYGROUND_BYTES = 10 * MB  # of a table or a saved model
PLAYGROUND_ROWS = 20_000
PLAYGROUND_CELLS = 400_000
LINK_LENGTH = 8_000  # characters, which mail and course sites pass on whole

# Targets, weights and settings get squared and summed, which must stay within a float.
LARGEST = 1e100
SMALLEST = 1e-100
LARGEST_WEIGHT = 1e15


def check_count(count: int, limit: int, what: str, where: str) -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {what} is over the limit of {limit:,}.")


def check_size(size: int, limit: int, what: str, where: str) -> None:
    if size > limit:
        raise InputError(f"{where} is over the limit of {limit // MB} MB for {what}.")
