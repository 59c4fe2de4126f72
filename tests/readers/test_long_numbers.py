"""Numbers of up to 21 digits are read in bulk, to the last bit as `float` reads each."""

import random
from decimal import Decimal

import numpy as np
import pytest

from gbexplain.readers.delimited import read_delimited
from gbexplain.readers.separators import split_rows
from tests.shell import as_json, write


def check(texts):
    cells = split_rows("\n".join(texts), ",", "t.csv").column(0)
    assert cells.numbers.values.tolist() == list(map(float, texts))
    assert list(cells) == texts


def test_every_length_and_place_of_the_point():
    draw = random.Random(0)
    for n_digits in range(2, 22):
        texts = []
        for _ in range(500):
            digits = str(draw.randrange(10 ** (n_digits - 1), 10**n_digits))
            point = draw.randrange(1, n_digits)
            texts.append(f"{draw.choice(['', '-'])}{digits[:point]}.{digits[point:]}")
        check(texts)


def test_numbers_all_but_halfway_between_two_floats():
    """These are the ones that rounding twice would get wrong."""
    lows = np.r_[np.random.default_rng(0).uniform(1, 1000, 5000), np.nextafter([2.0, 8, 512], 0)]
    halfway = [(Decimal(low) + Decimal(np.nextafter(low, np.inf))) / 2 for low in lows]
    for n_digits in (17, 18, 19):
        check([f"{number:.{n_digits}g}" for number in halfway] + ["9007199254740993", "0.1", "7"])


def test_numbers_beside_a_power_of_two():
    """There the step between two floats doubles."""
    quarter_steps = [1 + Decimal(n) / 2**55 for n in range(-20, 21)]
    numbers = [Decimal(2) ** power * near for power in range(-16, 60) for near in quarter_steps]
    for n_digits in (16, 17, 18):
        check([f"{Decimal(f'{number:.{n_digits}g}'):f}" for number in numbers] + ["0", "0.0"])


def test_a_cell_that_is_too_long_is_not_read_by_its_end():
    cells = split_rows(f"1\n-7{'0' * 40}1\n7{'0' * 40}.5", ",", "t.csv").column(0)
    assert np.isnan(cells.numbers.values).tolist() == [False, True, True]


def test_a_header_with_its_accent_after_its_letter_is_found_again():
    table = read_delimited("e\u0301,y\n1,2\ne\u0301,y\n3,4\n", "t.csv", {})
    assert table.notices == ["t.csv: left out line 3 (the header again)."]


@pytest.mark.parametrize(
    ("ids", "names"),
    [("3 07 9", "3 07 9"), ("9 3 7", "9 3 7"), ("3 3 7", "1 2 3"), ("3 NA 7", "1 2 3")],
)
def test_numbers_name_the_rows_only_if_all_are_there_and_differ(ids, names):
    rows = "".join(f"{name},{x},{x * x}\n" for x, name in enumerate(ids.split()))
    path = write("t.csv", f"ID,x,y\n{rows}")
    assert list(map(str, as_json(f"run {path}")["data"]["ids"])) == names.split()
