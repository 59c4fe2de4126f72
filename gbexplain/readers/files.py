"""Finding a file or a bundled example, and getting its bytes and its text."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import nearest, quoted

# In order of preference. A table has too few words to be judged by how natural they look.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

_handed_over: ContextVar[Mapping[str, bytes] | None] = ContextVar("files", default=None)


@contextmanager
def only(contents: Mapping[str, bytes]) -> Iterator[None]:
    """Within this there are no files but these, by name, and the bundled examples.

    Every reader gets its bytes here. So whatever path a stranger's input names, none is opened.
    """
    before = _handed_over.set(contents)
    try:
        yield
    finally:
        _handed_over.reset(before)


@cache
def examples() -> dict[str, Path]:
    """The bundled files by name."""
    folder = Path(__file__).parent.parent / "datasets"
    return {
        path.name: path for path in sorted(folder.iterdir()) if path.suffix in (".csv", ".yaml")
    }


def find_example(name: str) -> Path | None:
    bundled = examples()
    return next(
        (bundled[name + end] for end in ("", ".csv", ".yaml") if name + end in bundled), None
    )


def locate(name: str) -> tuple[Path | None, bool]:
    """The path (None for standard input), and whether it is an example. A file on disk wins."""
    path = Path(name)
    example = find_example(name)
    if (handed_over := _handed_over.get()) is not None:
        return (example, True) if example and name not in handed_over else (path, False)
    if name == "-":
        return None, False
    try:
        if example and (path.is_dir() or not path.exists()):
            return example, True
        if path.exists():
            return path, False
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {quoted(name)}: {getattr(error, 'strerror', error)}."
        ) from None
    hint = nearest(path.name, [*examples(), *beside[:1000]])
    raise InputError(
        f"There is no file or example {quoted(name)}.{hint} 'gbexplain examples' lists the "
        "examples."
    )


def read_bytes(path: Path | None, where: str, limit: int, kind: str) -> bytes:
    handed_over = _handed_over.get()
    try:
        if handed_over is not None and path not in examples().values():
            if path is None or path.name not in handed_over:
                raise InputError(f"{where} has not been opened here. Drop it on the page too.")
            content = handed_over[path.name]
        elif path is None:
            content = sys.stdin.buffer.read(limit + 1)
        else:
            limits.check_size(path.stat().st_size, limit, kind, where)
            with path.open("rb") as file:
                content = file.read() if path.is_file() else file.read(limit + 1)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {where}: {getattr(error, 'strerror', error)}.") from None
    limits.check_size(len(content), limit, kind, where)
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def is_parquet(content: bytes) -> bool:
    """A CSV file may begin with PAR1 too, but has no zero bytes."""
    return content.startswith(b"PAR1") and b"\0" in content[:4096]


def decode(content: bytes, where: str, encoding: str | None = None) -> str:
    """The text, with no byte-order mark and with plain line ends."""
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"Cannot read {where} with --encoding {encoding}: {error}.") from None
    else:
        from charset_normalizer import from_bytes

        fitting = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1e9)
        found = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if found is None or "\0" in str(found):
            raise InputError(
                f"{where} is not UTF-8, UTF-16 or cp1252 text. If it is text, give its --encoding."
            )
        text = str(found)
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def start_of(content: bytes) -> str:
    """Enough of a file to tell its kind by, whatever its encoding."""
    return decode(content[:4096], "", "latin-1").replace("\0", "").lstrip("ï»¿ÿþ \t\n")


def read_text(path: Path | None, where: str, limit: int, kind: str) -> str:
    return decode(read_bytes(path, where, limit, kind), where)
