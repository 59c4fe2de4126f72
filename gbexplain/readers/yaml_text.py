"""YAML and JSON as plain lists, dicts and text.

YAML's own guesses would turn `no` into false and `010` into 8, so every value stays text, and
whoever uses it converts it.
"""

import json
import re
from typing import Any

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import quoted
from gbexplain.readers.cells import tidy

_GLUED = re.compile(r"\d,\d")
# Inside braces or brackets, YAML's parsers disagree on a question mark that ends a sentence or
# stands for a gap. So it passes through them as a character that no text uses.
_QUESTION_MARK = re.compile(r"(?<=[^\s\[{,])\?|\?(?= *[,\]}])")
_IN_ITS_PLACE = "\ufdd0"


class Scalar(str):
    """Text that remembers its line. A null is empty."""

    line: int
    is_glued: bool  # its digits follow a comma and digits, with no space between


def as_typed(items: list[Any]) -> list[str] | None:
    """A list whose commas may be inside its numbers, cut only at the commas that have a space.

    >>> as_typed(parse_yaml("[1,200, 144,5]", "")), as_typed(parse_yaml("[1,2,3]", ""))
    (['1,200', '144,5'], None)
    """
    if not all(isinstance(item, Scalar) for item in items):
        return None
    typed: list[str] = []
    for item in items:
        typed.append(f"{typed.pop()},{item}" if item.is_glued and typed else item)
    return typed if 1 < len(typed) < len(items) else None


def located(where: str, value: Any) -> str:
    return f"{where}, line {value.line}" if isinstance(value, Scalar) else where


def parse_yaml(text: str, where: str) -> Any:
    import yaml

    # Text copied from a web page brings its code fence, and spaces that YAML does not know.
    text = re.sub(r"(?m)^```\w*$", "", text).replace("\xa0", " ")
    text = _QUESTION_MARK.sub(_IN_ITS_PLACE, text)
    documents: list[Any] = []
    open_items: list[list[Any]] = [documents]
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if isinstance(event, yaml.ScalarEvent):
                is_null = not event.style and event.value in ("~", "null", "Null", "NULL")
                scalar = Scalar("" if is_null else tidy(event.value.replace(_IN_ITS_PLACE, "?")))
                start = event.start_mark.index if event.start_mark else 0
                scalar.line = line
                scalar.is_glued = bool(_GLUED.match(text, max(start - 2, 0)))
                open_items[-1].append(scalar)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_items.append([])
                limits.check_count(
                    len(open_items), limits.NESTING, "levels of nesting", f"{where}, line {line}"
                )
            elif isinstance(event, yaml.CollectionEndEvent):
                items = open_items.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                pairs = list(zip(items[::2], items[1::2], strict=True)) if is_mapping else []
                open_items[-1].append(_mapping(pairs, where) if is_mapping else items)
            elif isinstance(event, yaml.AliasEvent):
                raise InputError(
                    f"{where}, line {line}: aliases (*name) are not read. Write the value out."
                )
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        on_tab = mark and "\t" in "".join(text.split("\n")[mark.line : mark.line + 1])
        cause = (
            "indent with spaces, not tabs" if on_tab else f"{error.problem} {error.context or ''}"
        )
        if error.context == "while scanning a simple key" and not on_tab:
            mark, cause = error.context_mark, "a key needs a colon after it, and then a space"
        raise InputError(
            f"{where}, line {mark.line + 1 if mark else 1}: this is not valid YAML: "
            f"{cause.strip()}."
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{where} holds a control character, which YAML does not allow.") from None
    documents = [document for document in documents if document != ""]
    if len(documents) != 1:
        raise InputError(f"{where} {'holds several YAML documents' if documents else 'is empty'}.")
    return documents[0]


def _mapping(pairs: list[tuple[Any, Any]], where: str) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise InputError(
                f"{located(where, value)}: a key must be a name, not a list or mapping."
            )
        if key in mapping:
            raise InputError(f"{located(where, key)}: the key {quoted(key)} is given twice.")
        mapping[key] = value
    return mapping


def parse_json(text: str, where: str, keep_digits: bool = False) -> Any:
    """With `keep_digits`, numbers stay as they were written, and a repeated key is refused."""
    try:
        if not keep_digits:
            return json.loads(text)
        return json.loads(
            text,
            parse_float=str,
            parse_int=str,
            object_pairs_hook=lambda pairs: _mapping(pairs, where),
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}, line {error.lineno}: this is not valid JSON: {error.msg}."
        ) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(
            f"{where} is nested too deeply, or holds a number too long to read."
        ) from None
