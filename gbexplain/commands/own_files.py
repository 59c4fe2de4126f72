"""Writing many files into a folder that also holds other people's work.

A record of digests says what was written there last time. Only a file that still matches it is
replaced or removed, and either every change is made or none is.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath

from gbexplain.problem import InputError
from gbexplain.problem.errors import listing

Record = dict[str, str]  # a file's name within the folder -> the digest of what was written


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def digest(content: bytes) -> str:
    """Line ends do not count, since version control may change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def digest_on_disk(path: Path) -> str | None:
    if not os.path.lexists(path):
        return None
    return digest(path.read_bytes()) if path.is_file() and not path.is_symlink() else "no file"


def is_inside(name: str) -> bool:
    """Whether a name from a record stays within its folder."""
    return not PurePath(name).anchor and ".." not in PurePath(name).parts


def copies(folder: Path, names: list[str], shelf: str) -> tuple[str, dict[str, bytes]]:
    """The first free place among shelf/1, shelf/2 and so on, and these files as they go there."""
    place = next(f"{shelf}/{n}" for n in count(1) if not (folder / shelf / str(n)).exists())
    present = [name for name in names if (folder / name).is_file()]
    return place, {f"{place}/{name}": (folder / name).read_bytes() for name in present}


def replace_files(folder: Path, record: Record, wanted: Mapping[str, bytes]) -> None:
    """Write the wanted files in their order, and remove the other recorded ones."""
    changes: dict[str, bytes | None] = {}
    in_the_way = []
    for name in dict.fromkeys([*wanted, *record]):
        content = wanted.get(name)
        new = None if content is None else digest(content)
        found = digest_on_disk(folder / name)
        if found == new:
            continue
        if found in (None, record.get(name)):
            changes[name] = content
        elif new != record.get(name):  # with nothing new to write, an edited file just stays
            in_the_way.append(folder / name)
    if in_the_way:
        raise InputError(
            f"{listing(in_the_way, 5)} would be replaced or removed, and someone else's work "
            "with it. Nothing was written. Move away what you changed or added, or choose "
            "another folder."
        )
    try:
        _all_or_nothing(folder, changes)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None


def _all_or_nothing(folder: Path, changes: Mapping[str, bytes | None]) -> None:
    """All is written to a scratch folder first, so that only renaming is left to go wrong."""
    was_there = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".gbexplain-", dir=folder))
    moves = [
        (folder / name, scratch / f"new-{i}", scratch / f"old-{i}")
        for i, name in enumerate(changes)
    ]
    begun = []
    try:
        for (path, new, old), content in zip(moves, changes.values(), strict=True):
            if path.exists():
                shutil.copy2(path, old)
            if content is not None:
                new.write_bytes(content)
                with suppress(OSError):  # the old file may be private, or there may be none
                    shutil.copymode(path, new)
        for path, new, old in moves:
            begun.append((path, old))
            _put(new, path)
    except BaseException:
        for path, old in reversed(begun):  # if this fails too, the scratch folder is not removed
            _put(old, path)
        shutil.rmtree(scratch)
        raise
    else:
        shutil.rmtree(scratch)
    finally:
        emptied = {folder / parent for name in changes for parent in PurePath(name).parents}
        for path in sorted(emptied - {folder} if was_there else emptied, reverse=True):
            with suppress(OSError):  # it is not empty
                path.rmdir()


def _put(source: Path, path: Path) -> None:
    """With no source, there is to be no file."""
    if source.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        source.replace(path)
    elif path.exists():
        path.unlink()
