"""The one function behind the page, whether it is served here or runs in a visitor's browser."""

import base64
import json
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gbexplain.playground.dropping import with_dropped
from gbexplain.playground.opening import notes_kept, open_state
from gbexplain.playground.questions import questions, typed_row
from gbexplain.playground.state import State
from gbexplain.playground.view import view
from gbexplain.problem import InputError
from gbexplain.readers import files
from gbexplain.render.html import blocks_html
from gbexplain.trace.run import Progress

Request = dict[str, Any]
_REPORT_EVERY = 0.1  # seconds


def respond(request_json: str, progress: Progress = lambda done, total: None) -> str:
    """A request has what to `do`, the `state` as a link, and the files `held`, in base64.

    The reply is JSON too. Bad input gives one with a `refusal`, unless the page has a better
    place for the message.
    """
    request = json.loads(request_json)
    held = {number: base64.b64decode(x) for number, x in request.get("held", {}).items()}
    state = State.of(request["state"], held)
    contents: dict[str, bytes] = {}
    with suppress(InputError):  # opening the state says which file is lacking
        contents = state.files()
    with files.only(contents), notes_kept(), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # the page shows what came of an overflow
        try:
            reply = _ACTIONS[request["do"]](state, request, _now_and_then(progress))
        except InputError as error:
            reply = {"refusal": str(error)}
    return json.dumps(reply, default=vars)


def _now_and_then(progress: Progress) -> Progress:
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_EVERY:
            last = time.monotonic()
            progress(done, total)

    return report


def _view(state: State, request: Request, progress: Progress) -> Any:
    """With the lines of the numbers that are `open`, so that they stay open as a slider moves."""
    before = State.of(request["before"], state.held) if request.get("before") else None
    shown = view(state, before, progress)
    lines = {}
    for key in [] if shown.fault else request.get("open", []):
        with suppress(InputError):  # the tree may no longer have it
            lines[key] = _number(state, {"key": key}, progress)["html"]
    return vars(shown) | {"lines": lines}


def _number(state: State, request: Request, progress: Progress) -> Any:
    from gbexplain.playground.numbers import worked_out  # the first page does not wait for it

    opened = open_state(state, progress)
    blocks = worked_out(opened, typed_row(state, opened), request["key"], request.get("terms"))
    return {"html": blocks_html(blocks)}


def _drop(state: State, request: Request, progress: Progress) -> Any:
    return {"state": with_dropped(state, request["numbers"], request["sizes"]).link}


def _save(state: State, request: Request, progress: Progress) -> Any:
    """What the command on the page would write."""
    question = questions(state, open_state(state, progress), progress).get(request["command"])
    if question is None:
        raise InputError("That is no longer on the page, so nothing was saved.")
    return {"text": "".join(question.report()._pieces(request["format"], question.view))}


_ACTIONS: dict[str, Callable[[State, Request, Progress], Any]] = {
    "view": _view,
    "number": _number,
    "drop": _drop,
    "save": _save,
}
