"""Files on their way into the page, and out of it in a link."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath

from gbexplain.playground.controls import OF_A_TABLE
from gbexplain.playground.opening import check_file_size
from gbexplain.playground.sheet import Sheet, as_edited
from gbexplain.playground.state import HELD, TEXT, State, file_name
from gbexplain.problem import InputError, limits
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
    """After files are opened on the page, which holds each under a number."""
    for name, size in sizes.items():
        check_file_size(name, size, is_model=_suffix(name) in (".json", ".ubj"))
    held = {file_name(name): number for name, number in numbers.items()}
    awaited = [name for name, number in state.under(HELD).items() if number not in state.held]
    given = tuple((HELD + name, number) for name, number in held.items())
    if held.keys() <= set(awaited) or _is_named_by_the_problem(state, held):
        return state.with_fields(given)
    models = [name for name, number in held.items() if _is_model(name, state.held[number])]
    others = [name for name in held if name not in models]
    tables = [name for name in others if _suffix(name) in _PROBLEMS] or others
    if len(models) > 1 or len(tables) > 1:
        raise InputError(f"Open one table and one model at a time, not {listing(held)}.")
    data = state.get("data") or ""
    own_files = {*state.under(TEXT), *state.under(HELD)}
    # A model may be of the user's own table, but hardly of an example.
    table = tables[0] if tables else data if data in own_files else None
    model = models[0] if models else state.get("model")
    kept = State((), state.held)
    if not tables and table:
        of_the_table = [x for x in state.option_names if OPTIONS[x].group == "Data"]
        wanted = [*of_the_table, TEXT + table, HELD + table]
        kept = State(tuple(x for x in state.fields if x[0] in wanted), state.held)
        kept = kept.without(["holdout", "categories", "test"])
    elif not models and model:
        wanted = [TEXT + model, HELD + model, "categories"]
        kept = State(tuple(x for x in state.fields if x[0] in wanted), state.held)
    elif not models and _suffix(table or "") not in (*_PROBLEMS, ".json"):
        wanted = [x for x in state.option_names if x not in OF_A_TABLE]  # the method stays
        kept = State(tuple(x for x in state.fields if x[0] in wanted), state.held)
    roles = {"data": table, "model": model, "tab": "row" if models else None}
    return kept.with_fields((*((x, name) for x, name in roles.items() if name), *given))


def _is_named_by_the_problem(state: State, held: Mapping[str, str]) -> bool:
    """A problem file may keep its table or its model in another file, which is opened after it."""
    name = state.get("data") or ""
    with suppress(InputError):
        own = state.files()
        problem = own.get(name, b"") if _suffix(name) in _PROBLEMS else b""
        return all(x not in own and x.encode(errors="replace") in problem for x in held)
    return False


def link_to(state: State, sheet: Sheet | None) -> tuple[str, bool]:
    """The link, and whether it holds every file. A spreadsheet travels as its cells alone."""
    whole = state
    for name, number in state.under(HELD).items():
        content = state.held.get(number)
        is_table = name == state.get("data")
        if content is not None and files.is_workbook(content) and is_table and sheet:
            whole = as_edited(whole, sheet)
        elif content is not None and len(content) <= 2 * limits.LINK_LENGTH:
            with suppress(InputError):
                text = files.decode(content, name, state.get("encoding") if is_table else None)
                whole = whole.without_file(name).with_fields(((TEXT + name, text),))
                whole = whole.without(["encoding"] if is_table else [])
    if len(whole.link) > limits.LINK_LENGTH or whole.under(HELD):
        return state.link, not state.under(HELD)
    return whole.link, True
