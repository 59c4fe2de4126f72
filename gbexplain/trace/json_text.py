"""Any command's JSON, written in pieces so that it never has to fit in memory.

Each shape is a dataclass beside the code that fills it in, and `schema` is made from those.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trace.candidates import NOT_WRITTEN, Candidate, Side

VERSION = 1


_MANY_FIELDS = 5_000  # more than a table has columns, so none of them is left for later
T = TypeVar("T")

# A field that is a `T` in the JSON, and until it is written may be a function that gives one.
if TYPE_CHECKING:
    Later: TypeAlias = T | Callable[[], T | Array]
else:
    Later = Annotated[T, "later"]

Predictions = list[float] | list[list[float]]


class Shape:
    """A JSON object whose fields may be iterators or functions, to be read as it is written."""


# A trace has very many of these records, so fields that only some methods fill in are left out.
_OPTIONAL = {
    kind: [field.name for field in fields(kind) if field.default is None]
    for kind in (Candidate, Side)
}


class Encoded(str):
    """Text that is JSON already."""


def _plain(value: Any) -> Any:
    if isinstance(value, Candidate | Side):
        written = vars(value).copy()
        for name in NOT_WRITTEN:
            written.pop(name, None)
        for name in _OPTIONAL[type(value)]:
            if written[name] is None:
                del written[name]
        return written
    if is_dataclass(value):
        return vars(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else float(value)


dumps = json.JSONEncoder(allow_nan=False, default=_plain).encode


def pieces(value: Any) -> Iterator[str]:
    """JSON text. An iterator becomes a list, read as it is written, with an item on each line."""
    if isinstance(value, Shape):
        value = vars(value)
    if isinstance(value, Encoded):
        yield value
    elif isinstance(value, dict) and len(value) > _MANY_FIELDS:
        yield dumps(value)
    elif isinstance(value, dict):
        for i, (key, item) in enumerate(value.items()):
            yield f"{', ' if i else '{'}{dumps(key)}: "
            yield from pieces(item() if callable(item) else item)
        yield "}" if value else "{}"
    elif isinstance(value, Iterator):
        separator = "[\n"
        for item in value:
            yield separator
            yield from pieces(item)
            separator = ",\n"
        yield "[]" if separator == "[\n" else "]"
    else:
        yield dumps(value)


def envelope(name: str, shape: Shape) -> Iterator[str]:
    """Any command's JSON."""
    stream = pieces({"format": f"gbexplain-{name}", "version": VERSION, **vars(shape)})
    yield next(stream)
    while batch := "".join(islice(stream, 16)):
        yield batch
    yield "\n"
