"""The state as a link that can be sent, with its files in it if they are small."""

from contextlib import suppress

from gbexplain.playground.sheet import Sheet, as_edited
from gbexplain.playground.state import HELD, TEXT, State
from gbexplain.problem import InputError, limits
from gbexplain.readers import files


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
