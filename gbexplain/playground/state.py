"""All that is on the page, as the named fields of a link.

Most fields are options, under the names that problem files give them. `docs/playground.md` lists
the rest. Anyone may have written a link, so nothing in it is trusted.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import parse_qsl, urlencode

from gbexplain.problem import InputError
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import (
    OPTIONS,
    REPEATED,
    Options,
    as_typed,
    find_option,
    parse_options,
)

Fields = tuple[tuple[str, str], ...]

VERSION = "1"
# A file is in the field "text.NAME", or else the page holds it and "held.NAME" has its number.
TEXT = "text."
HELD = "held."
ROW = "row."  # before a feature's name, for the row to be predicted
_OF_THE_PAGE = ("v", "data", "tab", "iteration", "across", "up", "class")
_OF_A_QUESTION = ("got", "key", "goal", "typed")


def _is_option(name: str) -> bool:
    return name not in (*_OF_THE_PAGE, *_OF_A_QUESTION) and not name.startswith((TEXT, HELD, ROW))


def as_fields(options: Options) -> Fields:
    return tuple((name, x) for name, value in options.items() for x in as_typed(name, value))


def file_name(path: str) -> str:
    """Without its folder, and without a dash that would make it a flag in a command."""
    return PurePath(path).name.lstrip("-") or "table.csv"


@dataclass(frozen=True)
class State:
    fields: Fields
    held: Mapping[str, bytes]  # by number

    @classmethod
    def of(cls, link: str, held: Mapping[str, bytes]) -> "State":
        return cls(tuple(parse_qsl(link, keep_blank_values=True)), held)

    @property
    def link(self) -> str:
        """What follows the # of an address."""
        return urlencode([("v", VERSION), *self.without(["v"]).fields], safe=",:")

    def get(self, name: str) -> str | None:
        return dict(self.fields).get(name)

    def every(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field == name]

    def under(self, prefix: str) -> dict[str, str]:
        return {x.removeprefix(prefix): value for x, value in self.fields if x.startswith(prefix)}

    def without(self, names: Iterable[str]) -> "State":
        gone = set(names)
        return replace(self, fields=tuple(x for x in self.fields if x[0] not in gone))

    def only(self, names: Container[str]) -> "State":
        return replace(self, fields=tuple(x for x in self.fields if x[0] in names))

    def with_fields(self, fields: Fields) -> "State":
        kept = self.without(name for name, _ in fields)
        return replace(self, fields=(*kept.fields, *fields))

    def without_file(self, name: str) -> "State":
        return self.without([TEXT + name, HELD + name])

    @property
    def option_names(self) -> list[str]:
        return [name for name in dict(self.fields) if _is_option(name)]

    def option(self, name: str) -> Options:
        """By itself, and parsed as the command line would."""
        known = find_option(name, "In this link, ").name
        if known != name:
            raise InputError(f"In a link, {quoted(name)} is written {quoted(known)}.")
        return parse_options({name: self.every(name) if name in REPEATED else self.get(name)})

    def options(self) -> Options:
        if self.get("v") not in (None, VERSION):
            raise InputError("This link was made by a newer gbexplain than this page has.")
        given = {name: self.option(name)[name] for name in self.option_names}
        return {name: given[name] for name in OPTIONS if name in given}  # in the usual order

    def files(self) -> dict[str, bytes]:
        """By name."""
        files = {name: text.encode(errors="replace") for name, text in self.under(TEXT).items()}
        for name, number in self.under(HELD).items():
            if number not in self.held:
                raise InputError(
                    f"{name} is too large to travel in a link, so this one has only the settings. "
                    "Open that file here to go on."
                )
            files[name] = self.held[number]
        return files
