"""Several answers on one line, as people type a column. `render/answers.js` does the same."""

import re
from collections.abc import Callable, Container

_LABEL = re.compile(r"[^-+\d=][^=,;]{0,12}=(?!.*=)")  # as in "r = 1, 2, 3"
_BRACKETED = re.compile(r"(?:[a-z.]*[(\[{])+((?:[^()\[\]{}]|\([^()]*\))*)[)\]}]+")
# The surest come first, since a comma may be a decimal mark, and a space part of some arithmetic.
_SEPARATORS = (r"[;|\t]", r",\s", r"[,;]?\s+", r"[,;]", r"[,;\s]+")
_ONE_NUMBER = re.compile(r"[^\s,;]*,\d+|[-−]?\d+ +\d+/\d+")  # 19,33 or 26 1/3


def answers_in(text: str, counts: Container[int], can_read: Callable[[str], bool]) -> list[str]:
    """One of these `counts` of answers, if the text can be read so. Or else as many as it has.

    >>> from gbexplain.grading.typed_answers import readings
    >>> for typed in ("r = [-34, -24,-4]", "1,5 2,5 3", "9 - 2, 8 - 2 and 1", "1 2", "26 1/3"):
    ...     print(answers_in(typed, [3], lambda text: bool(readings(text))))
    ['-34', '-24', '-4']
    ['1,5', '2,5', '3']
    ['9 - 2', '8 - 2', '1']
    ['1', '2']
    ['26 1/3']
    """
    inner = text.strip()
    if label := _LABEL.match(inner):
        inner = inner[label.end() :].strip()
    if bracketed := _BRACKETED.fullmatch(inner):
        inner = bracketed[1]
    inner = re.sub(r",? and ", ", ", inner)
    lists = []
    for separator in _SEPARATORS:
        pieces = [piece.strip() for piece in re.split(separator, inner) if piece.strip()]
        if len(pieces) > 1 and all(map(can_read, pieces)):
            if len(pieces) in counts:
                return pieces
            lists.append(pieces)
    if lists and not _ONE_NUMBER.fullmatch(inner):
        return max(lists, key=len)
    # By itself, (5) would be read as a spreadsheet's −5. Here it is a list of one.
    return [inner if text.startswith(("(", "[", "{")) else text]
