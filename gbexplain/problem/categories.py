"""Categories as text: how one is shown, and when typed text may stand for one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from gbexplain.problem.numbers import plain, typed_number, written


def shown(category: str) -> str:
    """In quotes where it would otherwise be invisible, or look like another.

    >>> print(shown("New York"), shown(""), shown("a "))
    New York "" "a "
    """
    return category if category and category == category.strip() else f'"{category}"'


def _trimmed(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).strip("\u200b\ufeff ").split())


def _folded(text: str) -> str | Decimal:
    """A number keeps all its digits, since two long codes may be one float."""
    if typed_number(text) is None:
        return _trimmed(text).casefold()
    return Decimal(plain(text, ".") or plain(text, ",") or "")


class NearMatches:
    """Finds the one category that differs from a text only in how it is written.

    >>> near = NearMatches(["Bath", "2", "Y", "y"])
    >>> near.of("bath"), near.of("2.0"), near.of(" y"), near.of("Ely")
    ('Bath', '2', 'y', None)
    """

    _KEYS = (_trimmed, _folded)  # spaces and accents first, as they say least

    def __init__(self, categories: Iterable[str]):
        self._alike: dict[object, set[str]] = defaultdict(set)
        for category in categories:
            for key in self._KEYS:
                self._alike[key, key(category)].add(category)

    def of(self, text: str) -> str | None:
        for key in self._KEYS:
            if alike := self._alike.get((key, key(text))):
                return min(alike) if len(alike) == 1 else None
        return None


def spellings(text: str) -> set[str]:
    """The usual ways to write a text, for a model that can only be asked if it has seen one."""
    bare = _trimmed(text)
    forms = {bare, bare.lower(), bare.upper(), bare.title(), bare.capitalize()}
    forms |= {unicodedata.normalize("NFD", form) for form in forms}
    if (number := typed_number(bare)) is not None:
        forms |= {written(number), repr(number), f"{number:.2f}"}
    return {padded for form in forms for padded in (form, f" {form}", f"{form} ")}
