"""The one exception for bad input, and the phrases that messages share."""

import difflib
import importlib
import sys
from collections.abc import Iterable, Sequence
from types import ModuleType


class InputError(ValueError):
    """Something the user can put right. The message names the cause and where it is."""


def quoted(text: object) -> str:
    """Users' text inside a message, kept short enough to read."""
    text = str(text)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def listing(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """
    >>> listing("abc"), listing("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence offering the known word that is most like `word`, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word[:200].casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""


def find(name: str, known: Sequence[str]) -> int | None:
    """The position of `name`, matched exactly or else without regard to case."""
    if name in known:
        return known.index(name)
    folded = name.strip().casefold()
    matches = [i for i, other in enumerate(known) if other.casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def require(name: str, known: Sequence[str], kind: str, where: str) -> int:
    """As `find`, but an unknown name is an error that lists the known ones."""
    position = find(name, known)
    if position is None:
        raise InputError(
            f"{where}: there is no {kind} {quoted(name)}.{nearest(name, known)} "
            f"Choose from {listing(known, last='or')}."
        )
    return position


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        remedy = f": in the gbexplain folder, run pip install '.[{extra}]'"
        if sys.platform == "emscripten":
            remedy = ", which does not run in a browser. The command line can do this."
        raise InputError(f"{purpose} needs {module.partition('.')[0]}{remedy}") from None
