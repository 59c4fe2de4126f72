"""What `why` says about a number."""

import numpy as np

from gbexplain.document import (
    Code,
    Document,
    Equations,
    Listing,
    Paragraph,
    Text,
)
from gbexplain.expression import Operation
from gbexplain.grading import why
from gbexplain.narrate.marking.feedback import right_arithmetic, slip_sentence
from gbexplain.narrate.models.libraries import PRESETS
from gbexplain.narrate.page import (
    Blocks,
    Page,
    command,
)
from gbexplain.problem.errors import counted
from gbexplain.problem.options import as_flags
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step


def explain_matches(page: Page, got: str, search: why.Search, matches: list[why.Match]) -> Document:
    got = got.strip().replace("-", "−")
    return Document(f"What gives {got}?", _matches(page, got, search, matches))


def _matches(page: Page, got: str, search: why.Search, matches: list[why.Match]) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    for position, match in enumerate(matches):
        sentence = match_sentence(page, got, search, match)
        yield Paragraph(f"Or: {sentence}") if position else Paragraph(sentence, "verdict")
        yield from _arithmetic(page, match)
        if match.slip is why.ELSEWHERE and len(search.wanted) == 1:
            yield from _line(page, search.wanted[0], Code(search.wanted[0].key))
        if match.changes:
            yield Listing(command("run", page.problem, match.changes))
    if not matches:
        yield from _nothing(page, search)


def _arithmetic(page: Page, match: why.Match) -> Blocks:
    if match.step is None or match.slip is why.THRESHOLD:
        return
    label: Text = Code(match.key)
    if match.slip not in (None, why.NEARLY, why.ELSEWHERE, why.CHANCE):
        label = "In this run" if match.slip and match.slip.is_convention else "It should be"
    yield from _line(page, match.step, label)


def _line(page: Page, step: Step, label: Text) -> Blocks:
    if not step.place.is_column or step.place.row_number is not None:
        line = right_arithmetic(page, step)
        is_bare = isinstance(line, Operation) and len(line.operands) == 1
        yield Equations([(label, page.line(step) if is_bare else line)])


def _nothing(page: Page, search: why.Search) -> Blocks:
    expected: Text = ""
    if len(search.wanted) == 1 and not np.ndim(search.wanted[0].value):
        expected = (
            f" In this run, {search.wanted[0].words} is ",
            page.figures.of(search.wanted[0]),
            ".",
        )
    yield Paragraph(("Nothing here gives that number.", expected), "verdict")
    reach = "that answer" if search.key else f"the first {counted(search.deep, 'iteration')}"
    others = ""
    if search.rerun and search.is_short:
        others = ", the libraries' conventions and the settings that lessons often assume"
    elif search.rerun:
        others = ", and the libraries' first trees"
    more = "" if search.key else " With --key, rounding by hand is allowed for too."
    yield Paragraph(
        f"The run was searched, and for {reach} so were the usual slips{others}.{more}", "aside"
    )


def _threshold(page: Page, got: str, match: why.Match) -> str:
    library = PRESETS[match.changes["like"]]
    place = match.words.partition(f"{match.split} at ")[2]
    text = f"{got} is the threshold that {library} reports for {place}: {match.split}."
    name = match.split.rpartition(" <")[0]
    values = page.data.features[page.data.feature_names.index(name)].values
    if not np.nanmin(values) < match.value <= np.nanmax(values):
        text += f" It lies beyond every value of {name}, so it parts missing from present."
    if match.step and isinstance(match.step.place, Division):
        text += f" Here it is {match.step.place.split.text(page.data.features)}."
    return text


def match_sentence(page: Page, got: str, search: why.Search, match: why.Match) -> str:
    if match.slip is None:
        return f"{got} is right: it is {match.words}."
    if match.slip is why.THRESHOLD:
        return _threshold(page, got, match)
    if match.slip is why.SETTINGS:
        return f"{got} is {match.words}, with {' '.join(as_flags(match.changes))}."
    if match.slip is why.NEARLY:
        value = page.figures.apart(match.value, search.got[0].value)[0].text
        return f"{got} is nearly {match.words}, which is {value}."
    if match.slip is why.ELSEWHERE:
        return f"{got} belongs elsewhere: it is {match.words}."
    doubt = (
        f" The run has {counted(match.rivals, 'number')} of about that size, so with so few digits "
        f"this may be chance. Give more digits{'' if search.key else ', or --key'}."
    )
    if match.slip is why.CHANCE:
        return f"{got} agrees with {match.words}.{doubt}"
    sentence = f"For {match.words}, {slip_sentence(got, match.slip, match.step)}"
    return sentence + doubt if match.rivals else sentence
