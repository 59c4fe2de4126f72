"""Looking for a written number among many, with an eye to what chance would give."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from gbexplain.grading.matches import (
    CHANCE,
    ELSEWHERE,
    NEARLY,
    SETTINGS,
    THRESHOLD,
    Match,
    Tried,
    likeliest,
)
from gbexplain.grading.slips import Slip
from gbexplain.grading.typed_answers import Written
from gbexplain.steps.background_shap import ExplainedAgainst
from gbexplain.steps.finished import Followed
from gbexplain.steps.model_keys import ModelKeys
from gbexplain.steps.step import Entry, Given, Step
from gbexplain.trees.fast_shap import shap_values

_FEW_NODES = 50
_BACKGROUND_CELLS = 500_000_000  # rows × nodes
_AGAINST_ROWS = 20  # whose values against a background are searched


class Finder:
    noise = 0.0  # what the arithmetic itself may leave in a number
    has_tolerance = False
    is_by_hand = False  # so few numbers that any one of them may well be meant

    def __init__(self, got: list[Written], has_key: bool):
        self.got = got
        self.has_key = has_key
        self.wanted: list[Step] = []
        self._own = Tried(got[0].value)
        self._guesses = Tried(got[0].value)  # slips, other places and other settings

    def _digit(self, written: Written) -> float:
        """How far a value may be from the number. A short one must be exact."""
        is_long = written.digits >= 3 or (
            written.last_digit < 1 and (written.digits > 1 or self.has_key)
        )
        return written.last_digit if is_long else 0.0

    def _is(self, values: Any, is_worked_out: bool = True) -> Any:
        """Whether each value, rounded or cut off, is the number."""
        found: Any = False
        for written in self.got:
            digit = self._digit(written)
            # Nine digits of a sum in float32 say no more than its first seven.
            share = 1.2e-7 if written.digits > 6 and is_worked_out else 1e-12
            noise = 1e-9 * digit + share * abs(written.value) + (0 if digit else self.noise)
            beyond = (values - written.value) * np.copysign(1, written.value)
            found = found | ((beyond >= -digit / 2 - noise) & (beyond < max(digit - noise, noise)))
        return found

    def _is_nearly(self, values: Any) -> Any:
        written = self.got[0]
        reach = min(
            max(5 * written.last_digit, 1e-4 * abs(written.value)), 1e-3 * abs(written.value)
        )
        return np.abs(values - written.value) <= reach

    def _hits(
        self, entries: Iterable[Entry], tried: Tried | None = None, surcharge: float = 0
    ) -> Iterator[Match]:
        """The entries that are the number, or nearly. Of a column, the first such row."""
        for quantity, obscurity in entries:
            values = np.ravel(np.asarray(quantity.value, dtype=float))
            cost = obscurity + surcharge
            if tried:
                tried.add(values, cost)
            if not any(is_of_its_size(values, x).any() for x in self.got):
                continue
            if isinstance(quantity, Step) and quantity.name == "threshold":
                # A little more or less may send a row the other way.
                hits = self._is(values, False) | self._is(values.astype("f4").astype(float), False)
            else:
                hits = self._is(values)
            slip = None if hits.any() else NEARLY
            if slip:
                hits = self._is_nearly(values)
            if hits.any():
                row = int(hits.argmax())
                yield self._match(cell_of(quantity, row), values[row], cost, slip)

    def _match(
        self, at: Step | Given, value: float, cost: float, slip: Slip | None = None
    ) -> Match:
        step = at if isinstance(at, Step) else None
        return Match(self._key_of(at), at.words, float(value) + 0.0, cost, slip, step)

    def _key_of(self, number: Step | Given) -> str:
        return number.key

    def _against_backgrounds(self, keys: ModelKeys, rows: Sequence[Followed]) -> Iterator[Match]:
        """Interventional SHAP: its base, and these rows' values unless that would take long."""
        model = keys.steps.model
        for background in keys.backgrounds if rows else ():
            explained = [ExplainedAgainst(row, background) for row in rows]
            bases = [explained[0].whole(k).shap_base for k in range(len(model.base))]
            yield from self._hits((Entry(base, 0.9) for base in bases), self._own)
            if len(background) * len(model.forest.value) > _BACKGROUND_CELLS:
                continue
            X = np.column_stack([row.x for row in explained])
            values = shap_values(model, X, background=background)
            self._own.add(values.ravel(), 1.5)
            for k, feature, row in np.argwhere(self._is(values))[:1].tolist():
                step = explained[row].whole(k, feature).shap
                yield self._match(step, values[k, feature, row], 1.5)

    def _weighed(self, found: list[Match]) -> list[Match]:
        return list(filter(None, map(self._against_chance, found)))

    def _against_chance(self, match: Match) -> Match | None:
        """Among very many numbers, some have any few digits. Such a match is not called a fact."""
        written = self.got[0]
        is_guess = match.slip not in (None, NEARLY)
        if self.has_key and match.slip not in (ELSEWHERE, SETTINGS):
            return match
        is_round = match.value == written.value and (written.digits < 4 or not is_guess)
        if match.slip is THRESHOLD or (self.is_by_hand and is_round):
            return match
        tried = self._guesses if is_guess else self._own
        chance = tried.chance(match, self._digit(written) * (10 if match.slip is NEARLY else 1.5))
        if is_guess:  # with a key, the marker's slips have had their chance too
            believed = 0.005 if self.has_key else 0.012
        else:
            believed = 0.5 if self.is_by_hand else 0.02
        if chance <= believed:
            return match
        if match.slip is NEARLY or (is_guess and chance > 0.1):
            return None
        cost = match.cost + is_guess
        return replace(match, slip=CHANCE, cost=cost, rivals=tried.rivals(match))

    def _likeliest(self, found: list[Match]) -> list[Match]:
        found = self._weighed(found)
        exact = [match for match in found if match.slip is not NEARLY]
        near = [replace(match, cost=match.cost + 2) for match in found if match.slip is NEARLY]
        return likeliest(exact if is_explained(exact) else exact + near, self.got[0].value)


class ModelSearch(Finder):
    """Among a finished model's numbers. With no table there are no slips to try."""

    def __init__(self, keys: ModelKeys, got: list[Written], key: str | None):
        super().__init__(got, has_key=bool(key))
        self.keys = keys
        self.number = keys.find(key) if key else None
        self.wanted = [self.number] if isinstance(self.number, Step) else []
        self.is_by_hand = len(keys.steps.forest.value) <= _FEW_NODES

    def matches(self) -> list[Match]:
        entries = chain(self.keys.of_rows(), self.keys.of_trees())
        if self.number is None:
            found = list(self._hits(entries, self._own))
            if not is_explained(self._weighed(found)):
                found += self._against_backgrounds(self.keys, asked_rows(self.keys))
            return self._likeliest(found)
        found = list(self._hits([Entry(self.number, 0)]))
        if not any(match.slip is None for match in found):
            hits = self._hits(entries, self._guesses, surcharge=2.5)
            found += [replace(hit, slip=ELSEWHERE) for hit in hits if hit.slip is None]
        return self._likeliest(found)


def asked_rows(keys: ModelKeys) -> list[Followed]:
    return list(map(keys.row, range(min(len(keys.labels), _AGAINST_ROWS))))


def cell_of(quantity: Step | Given, row: int) -> Step | Given:
    """One row of a whole column. Anything else is its own one cell."""
    if isinstance(quantity, Step) and quantity.place.is_column and quantity.at.cell is None:
        return getattr(quantity.place.of_row(row), quantity.name)
    return quantity


def is_of_its_size(values: Any, written: Written) -> Any:
    return np.abs(values - written.value) <= 0.1 * abs(written.value) + written.last_digit + 1e-6


def is_explained(found: list[Match]) -> bool:
    return any(match.slip not in (NEARLY, SETTINGS, ELSEWHERE, CHANCE) for match in found)
