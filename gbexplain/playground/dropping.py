"""Files that are opened on the page: which is the table, which the model, and what stays."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath

from gbexplain.playground.controls import OF_A_TABLE
from gbexplain.playground.opening import check_file_size
from gbexplain.playground.state import HELD, TEXT, State, file_name
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.problem.options import OPTIONS
from gbexplain.readers import files

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".arff", ".parquet", ".numbers")
_PROBLEMS = (".yaml", ".yml")


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _is_model(name: str, content: bytes) -> bool:
    """A model that cannot be read is one too, so that it gets a model's message."""
    from gbexplain.libraries.loading import NotAModel, load_model

    if _suffix(name) in (*_TABLES, *_PROBLEMS):
        return False
    with files.only({name: content}):
        try:
            load_model(name)
        except NotAModel:
            return False
        except InputError:
            return True
    return True


def with_dropped(state: State, numbers: Mapping[str, str], sizes: Mapping[str, int]) -> State:
    """The page holds each file under a number, unless its size is over the limit."""
    for name, size in sizes.items():
        check_file_size(name, size, is_model=_suffix(name) in (".json", ".ubj"))
    held = {file_name(name): number for name, number in numbers.items()}
    given = tuple((HELD + name, number) for name, number in held.items())
    if all(_is_awaited(state, name) for name in held):
        return state.with_fields(given)
    models = [name for name, number in held.items() if _is_model(name, state.held[number])]
    others = [name for name in held if name not in models]
    tables = [name for name in others if _suffix(name) in _PROBLEMS] or others
    if len(models) > 1 or len(tables) > 1:
        raise InputError(f"Open one table and one model at a time, not {listing(held)}.")
    roles = [("data", name) for name in tables]
    for name in models:
        roles += [("model", name), ("tab", "row")]
    kept = _still_wanted(state, table=next(iter(tables), None), is_new_model=bool(models))
    return state.only(kept).with_fields((*roles, *given))


def _is_awaited(state: State, name: str) -> bool:
    """Whether a link had to leave this file out, or the problem file on the page names it."""
    if number := state.get(HELD + name):
        return number not in state.held
    data = state.get("data") or ""
    if _suffix(data) not in _PROBLEMS or state.get(TEXT + name) is not None:
        return False
    with suppress(InputError):
        problem = files.decode(state.files().get(data, b""), data)
        return bool(re.search(rf"(?<![\w.-]){re.escape(name)}", problem))
    return False


def _still_wanted(state: State, table: str | None, is_new_model: bool) -> list[str]:
    """The fields that outlast a new table, a new model or both."""
    data = state.get("data") or ""
    model = state.get("model")
    if table is None:
        # A model may have been trained on the user's own table, but hardly on an example.
        if data not in state.under(TEXT) | state.under(HELD):
            return []
        of_the_table = {name for name, option in OPTIONS.items() if option.group == "Data"}
        return ["data", TEXT + data, HELD + data, *of_the_table - {"holdout", "categories", "test"}]
    if is_new_model:
        return []
    if model:
        return ["model", TEXT + model, HELD + model, "categories"]
    has_own_settings = _suffix(table) in (*_PROBLEMS, ".json")
    return [] if has_own_settings else [name for name in OPTIONS if name not in OF_A_TABLE]
