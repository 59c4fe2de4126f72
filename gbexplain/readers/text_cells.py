"""Cells of a text file, kept as places in its bytes until they are wanted.

Ten million Python strings take seconds to make. Most cells of a long file are plain numbers, which
can be read without any.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gbexplain.problem.dataset import Array

EXACT_BELOW = 2**53  # from here on, a float cannot hold every whole number
_LONGEST_NUMBER = 32  # in characters
_MOST_DECIMALS = 21  # for which `_rounded_right` holds
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MOST_DECIMALS + 1)])
_POWERS_OF_FIVE = np.array([5**power for power in range(_MOST_DECIMALS + 1)], np.int64)
_AT_ONCE = 32_000  # cells, so that the work stays in the processor's cache


def tidy(text: str) -> str:
    """A cell or a name without the spaces and invisible marks around it."""
    text = text.strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text).strip("\u200b\ufeff ")


class Numbers(NamedTuple):
    values: Array  # what `float` makes of a cell that is only a number; NaN for any other
    has_point: Array


@dataclass(eq=False)
class TextCells(Sequence[str]):
    data: bytes  # UTF-8, in which a quote that is part of a cell is doubled
    starts: Array
    ends: Array

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice):
            return list(self.take(rows)._one_by_one(then=tidy))
        return self[rows : rows + 1 or None][0]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(part._texts(then=tidy) for _, part in self._parts())

    def first_bytes(self) -> Array:
        """An empty cell gives the mark that ends it."""
        return np.frombuffer(self.data, np.uint8).take(self.starts, mode="clip")

    def _one_by_one(self, then: Callable[[str], str]) -> Iterator[str]:
        """Each cell as the file has it, and then passed through a function."""
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            yield then(self.data[start:end].decode(errors="surrogatepass").replace('""', '"'))

    def _texts(self, then: Callable[[str], str]) -> Iterable[str]:
        """The same, but all at once if every cell is short, ASCII and has nothing to tidy."""
        characters, lengths = _characters(self)
        is_plain = (characters > ord(" ")) & (characters < 127) & (characters != ord('"'))
        if (_count(is_plain) != lengths).any():
            return self._one_by_one(then)
        return _each_followed_by(characters, "\n").translate(None, b"\0").decode().splitlines()

    def take(self, rows: Array | slice) -> "TextCells":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # which picks several times as quickly
        return TextCells(self.data, self.starts[rows], self.ends[rows])

    def _parts(self) -> Iterator[tuple[slice, "TextCells"]]:
        for first in range(0, len(self), _AT_ONCE):
            rows = slice(first, first + _AT_ONCE)
            yield rows, self.take(rows)

    def coded(self, then: Callable[[str], str]) -> tuple[list[str], Array]:
        """The different cells in the order that they first come, and each row's place in those."""
        known: dict[str, int] = {}
        codes = np.empty(len(self), np.int32)
        for rows, part in self._parts():
            twins = _earlier_twins(part)
            is_first = twins == np.arange(len(part))
            own = np.empty(len(part), np.int32)
            cells = part.take(is_first)._texts(then)
            own[is_first] = [known.setdefault(cell, len(known)) for cell in cells]
            codes[rows] = own[twins]
        return list(known), codes

    @cached_property
    def numbers(self) -> Numbers:
        found = Numbers(np.empty(len(self)), np.empty(len(self), bool))
        for rows, part in self._parts():
            found.values[rows], found.has_point[rows] = _read_numbers(part)
        return found


def _characters(cells: TextCells) -> tuple[Array, Array]:
    """The cells' bytes as (width, n_cells), lined up at their ends; and the cells' lengths.

    A shorter cell starts with zeros, and a very long one loses its start.
    """
    lengths = np.minimum(cells.ends - cells.starts, _LONGEST_NUMBER + 1).astype(np.uint8)
    width = min(max(int(lengths.max()), 1), _LONGEST_NUMBER)
    data = cells.data
    firsts = cells.ends - width
    if firsts.min() < 0:  # the file's first cells have too few bytes before them
        data = bytes(width) + data[: cells.ends.max()]
        firsts = cells.ends
    from_each_byte = np.ndarray(len(data) - width + 1, f"S{width}", data, strides=(1,))
    characters = from_each_byte[firsts].view(np.uint8).reshape(-1, width).T.copy()
    characters *= _places(characters) < lengths
    return characters, lengths


def _places(characters: Array) -> Array:
    """How many characters follow each."""
    return np.arange(len(characters), dtype=np.uint8)[::-1, None]


def _each_followed_by(characters: Array, mark: str) -> bytes:
    marks = np.full(characters.shape[1], ord(mark), np.uint8)
    return np.vstack([characters, marks]).T.tobytes()


def _earlier_twins(cells: TextCells) -> Array:
    """For each cell, an earlier one with the same bytes if one is quickly found, else itself."""
    characters, lengths = _characters(cells)
    hashes = np.zeros(len(cells), np.uint16)
    for row in characters:
        hashes = hashes * np.uint16(263) + row
    positions = np.arange(len(cells))
    first_with_hash = np.full(2**16, len(cells))
    np.minimum.at(first_with_hash, hashes, positions)
    guesses = first_with_hash[hashes]
    is_same = (characters == characters.take(guesses, axis=1)).all(axis=0)
    is_same &= (lengths == lengths[guesses]) & (lengths <= len(characters))
    return np.where(is_same, guesses, positions)


def _count(is_so: Array) -> Array:
    """For each cell, of its characters."""
    return is_so.view(np.uint8).sum(axis=0, dtype=np.uint8)


def _read_numbers(cells: TextCells) -> Numbers:
    is_negative = cells.first_bytes() == ord("-")  # first, as it quickly fills the cache
    characters, lengths = _characters(cells)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    is_point = characters == ord(".")
    n_digits = _count(is_digit)
    n_points = _count(is_point)
    n_decimals = _count(is_point * _places(characters))
    is_read = (n_digits + n_points + is_negative == lengths) & (n_points <= 1) & (n_digits > 0)
    is_read &= (n_decimals <= _MOST_DECIMALS) & (lengths <= len(characters))

    # 12.34 is 1234 / 100. The digits before the point move up by one place, to close the gap.
    digits *= is_digit
    before_point = digits * ((_places(characters) > n_decimals) & (n_points > 0))
    digits -= before_point
    digits[1:] += before_point[:-1]
    is_read &= ~digits[:-18].any(axis=0)  # 64 bits hold any 18 digits
    whole = _whole_numbers(digits[-18:]) * is_read
    n_decimals = (n_decimals * is_read).astype(np.intp)
    # If a float holds both numbers exactly, the one rounding is that of `float`.
    values = whole / _POWERS_OF_TEN.take(n_decimals)
    if whole.max() >= EXACT_BELOW:
        values = _rounded_right(values, whole, n_decimals)
    values *= 1 - 2 * is_negative.view(np.int8)
    values[np.flatnonzero(~is_read)] = np.nan

    others = np.flatnonzero(np.isnan(values) & (n_digits > 0))
    if len(others):
        n_marks = sum(_count(characters.take(others, axis=1) == mark) for mark in b"+-eE ")
        others = others[(n_digits + n_points)[others] + n_marks == lengths[others]]
    if len(others):
        values[others] = _read_long_numbers(characters.take(others, axis=1))
    return Numbers(values, n_points > 0)


def _whole_numbers(digits: Array) -> Array:
    """Each cell's digits as one number.

    Neighbours are joined, 1 2 3 4 to 12 34 and then to 1234, as small integers are the quickest.
    """
    parts = digits[::-1]  # the units first
    for step, kind in enumerate((np.uint8, np.uint16, np.uint32, np.int64, np.int64)):
        joined: Array = parts[::2].astype(kind)
        joined[: len(parts) // 2] += parts[1::2] * kind(10**2**step)
        parts = joined
    return parts[0]


def _rounded_right(near: Array, whole: Array, n_decimals: Array) -> Array:
    """The floats nearest to whole / 10^n_decimals, from floats that are up to two steps away.

    Each of those is m × 2^e with a whole m, and so falls short by exactly
    (whole × 2^shift − m × 5^n_decimals) / 5^n_decimals steps, where shift = −e − n_decimals.
    The products overflow, but their difference is small and comes out right. Its divisor is odd and
    below 2^49, so the steps are never so near a half that their own rounding could matter.
    NaN where the shift would be negative.
    """
    bits = near.view(np.int64)
    m = (bits & (2**52 - 1)) | 2**52
    e = (bits >> 52) - 1075
    shift = -e - n_decimals
    fives = _POWERS_OF_FIVE.take(n_decimals)
    steps_short = ((whole << shift) - m * fives) / fives
    return np.where(shift < 0, np.nan, near + near / m * steps_short)


def _read_long_numbers(characters: Array) -> Array | float:
    """With more digits, a power of ten or spaces. A JSON parser reads these sooner than `float`."""
    from pydantic_core import from_json

    listed = _each_followed_by(np.maximum(characters, ord(" ")), ",")[:-1]
    try:
        return np.fromiter(from_json(b"[" + listed + b"]"), float)
    except ValueError:  # such as a date, or +5. These cells are then left to be read as text.
        return np.nan
