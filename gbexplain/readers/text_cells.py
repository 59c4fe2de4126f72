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

LONGEST_NUMBER = 32  # in characters. The bytes of a file are followed by as many spare ones.
_EXACT_DIGITS = 15  # a float holds every whole number of so many digits
# Where the processor has a longer float, that holds every whole number of 19 digits.
_MOST_DIGITS = 19 if np.finfo(np.longdouble).nmant in (63, 112) else _EXACT_DIGITS
_POWERS_OF_TEN = np.array([10**power for power in range(20)], np.uint64)
_AT_ONCE = 16_384  # cells, so that the work stays in the processor's cache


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
            return list(self.take(rows).untidied(then=tidy))
        return self[rows : rows + 1 or None][0]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(part._texts(then=tidy) for _, part in self._parts())

    def first_bytes(self) -> Array:
        """An empty cell gives the mark that ends it."""
        return np.frombuffer(self.data, np.uint8)[self.starts]

    def untidied(self, then: Callable[[str], str] = str) -> Iterator[str]:
        """Each cell as the file has it, and then passed through a function."""
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            yield then(self.data[start:end].decode(errors="surrogatepass").replace('""', '"'))

    def _texts(self, then: Callable[[str], str]) -> Iterable[str]:
        """As `untidied`, but all at once if every cell is short, ASCII and has nothing to tidy."""
        characters, lengths = _characters(self)
        is_plain = (characters > ord(" ")) & (characters < 127) & (characters != ord('"'))
        if (_count(is_plain) != lengths).any():
            return self.untidied(then)
        return _each_followed_by(characters, "\n").translate(None, b"\0").decode().splitlines()

    def take(self, rows: Array | slice) -> "TextCells":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # which picks several times as quickly
        return TextCells(self.data, self.starts[rows], self.ends[rows])

    def _parts(self) -> Iterator[tuple[slice, "TextCells"]]:
        for first in range(0, len(self), _AT_ONCE):
            rows = slice(first, first + _AT_ONCE)
            yield rows, self.take(rows)

    def coded(self, then: Callable[[str], str] = tidy) -> tuple[list[str], Array]:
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
    """Every cell's first byte, then every cell's second, and so on; and the cells' lengths.

    The shape is (width, n_cells). A shorter cell ends in zeros, and a very long one is cut off.
    """
    lengths = np.minimum(cells.ends - cells.starts, LONGEST_NUMBER + 1).astype(np.uint8)
    width = min(max(int(lengths.max()), 1), LONGEST_NUMBER)
    from_each_byte = np.ndarray(len(cells.data) - width + 1, f"S{width}", cells.data, strides=(1,))
    characters = from_each_byte[cells.starts].view(np.uint8).reshape(-1, width).T.copy()
    characters *= np.arange(width, dtype=np.uint8)[:, None] < lengths
    return characters, lengths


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
    characters, lengths = _characters(cells)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    is_point = characters == ord(".")
    is_negative = characters[0] == ord("-")
    n_digits = _count(is_digit)
    n_points = _count(is_point)
    is_short = (n_digits + n_points + is_negative == lengths) & (n_points <= 1)
    is_short &= (n_digits > 0) & (n_digits <= _MOST_DIGITS)

    places = np.arange(len(characters), dtype=np.uint8)[:, None]
    n_decimals = (is_point * (lengths - 1 - places)).sum(axis=0, dtype=np.uint8) * is_short
    whole = _whole_numbers(digits, is_digit)
    scales = _POWERS_OF_TEN.take(n_decimals)
    # 12.34 is 1234 / 100. A float holds both exactly, so the one rounding is that of `float`.
    if (n_digits * is_short).max() <= _EXACT_DIGITS:
        values = whole / scales
    else:
        values = _long_quotients(whole, scales)
    values *= 1 - 2 * is_negative.view(np.int8)
    values[np.flatnonzero(~is_short)] = np.nan

    others = np.flatnonzero(np.isnan(values) & (n_digits > 0))
    if len(others):
        n_marks = sum(_count(characters.take(others, axis=1) == mark) for mark in b"+-eE ")
        others = others[(n_digits + n_points)[others] + n_marks == lengths[others]]
    if len(others):
        values[others] = _read_long_numbers(characters.take(others, axis=1))
    return Numbers(values, n_points > 0)


def _whole_numbers(digits: Array, is_digit: Array) -> Array:
    """Each cell's digits as one number. It is right for up to 19 of them.

    Neighbours are joined, 1 2 3 4 to 12 34 and then to 1234, as small integers are the quickest.
    """
    parts = digits * is_digit
    shifts = is_digit * np.uint8(9) + np.uint8(1)  # 10 for a digit, and 1 for any other character
    for kind in (np.uint8, np.uint16, np.uint32, np.uint64, np.uint64):
        joined: Array = parts[::2].astype(kind)
        joined_shifts: Array = shifts[::2].astype(kind)
        n_pairs = len(parts) // 2
        joined[:n_pairs] *= shifts[1::2]
        joined[:n_pairs] += parts[1::2]
        joined_shifts[:n_pairs] *= shifts[1::2]
        parts = joined
        shifts = joined_shifts
    return parts[0]


def _long_quotients(whole: Array, scales: Array) -> Array:
    """Divided as longer floats, and rounded again. NaN where that may not be what `float` gives.

    Rounding twice can err only if the first result lies just halfway between two floats. Then, as
    far again from the nearest float, there is another.
    """
    quotients = whole.astype(np.longdouble) / scales.astype(np.longdouble)
    values = quotients.astype(float)
    twice_the_gap = 2 * (quotients - values).astype(float)
    is_halfway = (twice_the_gap != 0) & ((values + twice_the_gap) - values == twice_the_gap)
    values[is_halfway] = np.nan
    return values


def _read_long_numbers(characters: Array) -> Array | float:
    """With more digits, a power of ten or spaces. A JSON parser reads these sooner than `float`."""
    from pydantic_core import from_json

    listed = _each_followed_by(np.maximum(characters, ord(" ")), ",")[:-1]
    try:
        return np.fromiter(from_json(b"[" + listed + b"]"), float)
    except ValueError:  # such as a date, or +5. These cells are then left to be read as text.
        return np.nan
