"""The question that a heading in words stands for, such as "The base" or "Weight L"."""

import re
from collections.abc import Iterable

from gbexplain.problem.splits import ROOT
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Key

_SYMBOL_AFTER_ITS_NAME = re.compile(r"\b([Rr]esidual r|[Gg]radient g|[Hh]essian h|[Ww]eight w)\b")
_ITERATION = re.compile(r"\biteration ?(\d{1,9})\b")
_PATHS = {"root": ROOT, "left": "L", "right": "R"}
_FILLERS = ("the", "of", "in", "at", "for", "after", "node", "leaf")


def question_under(heading: str, asked: Iterable[Key], steps: Steps) -> Key | None:
    """The one asked question that fits all that the heading says. None if several do."""
    text = _SYMBOL_AFTER_ITS_NAME.sub(lambda found: found[0][:-2], heading[:200]).casefold()
    text = re.sub(r"[\s_.,:?()]+", " ", text)
    iterations = set(map(int, _ITERATION.findall(text)))
    words = [word for word in _ITERATION.sub("", text).split() if word not in _FILLERS]
    asked = list(asked)
    names = {key.path.casefold(): key.path for key in asked if key.path} | _PATHS
    nodes = [word for word in words if word in names or re.fullmatch("[lr]+", word)]
    paths = {names.get(word, word.upper()) for word in nodes}
    label = " ".join(word for word in words if word not in nodes)
    forms = {name: x.called for name, x in steps.definitions.items() if x.called}
    field = next((name for name, form in forms.items() if re.fullmatch(form, label)), None)
    if field == "margins" and not steps.loss.has_link:
        field = "predictions"
    if field in ("G", "H") and not paths and field not in heading:
        return None  # a small g or h is a row's
    fitting = {
        key._replace(cell=None)
        for key in asked
        if key.field == field and not key.candidate
        if iterations <= {key.iteration} and paths <= {key.path}
    }
    return fitting.pop() if len(fitting) == 1 else None
