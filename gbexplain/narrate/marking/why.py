"""What `why` says about a number."""

import math
import shlex

import numpy as np

from gbexplain.document import Code, Document, Equations, Listing, Paragraph, Text
from gbexplain.expression import Operation
from gbexplain.grading.finder import Finder
from gbexplain.grading.matches import CHANCE, ELSEWHERE, NEARLY, SETTINGS, THRESHOLD, Match
from gbexplain.grading.number_check import to_the_digit
from gbexplain.grading.why import Search
from gbexplain.libraries.departures import PRESETS
from gbexplain.narrate.marking.feedback import figures_for, side_by_side, slip_sentence
from gbexplain.narrate.marking.slipped_lines import compare, right_arithmetic
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import Blocks, ModelPage, Page, command
from gbexplain.problem.errors import counted
from gbexplain.problem.options import as_flags
from gbexplain.steps.model_keys import FOLLOWED_ROWS, SEARCHED_NODES, SEARCHED_ROWS
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step


def explain_matches(page: ModelPage, got: str, search: Finder, matches: list[Match]) -> Document:
    got = got.strip().replace("-", "−")
    return Document(f"What gives {got}?", _matches(page, got, search, matches))


def _matches(page: ModelPage, got: str, search: Finder, matches: list[Match]) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    for position, match in enumerate(matches):
        sentence = match_sentence(page, got, search, match)
        yield Paragraph(f"Or: {sentence}") if position else Paragraph(sentence, "verdict")
        yield from _arithmetic(page, search, match)
        is_another_number = match.slip in (ELSEWHERE, CHANCE) and not match.changes
        if is_another_number and len(search.wanted) == 1:
            yield from _line(page, search, search.wanted[0], Code(search.wanted[0].key))
        if page.run and match.changes:
            yield Listing(command("run", page.run.problem, match.changes))
        if page.run and match.predicted_row is not None:
            row = shlex.quote(page.run.data.row_id(match.predicted_row))
            yield Paragraph(
                "That is no SHAP value: each comparison's feature is given the change in the mean "
                "of the leaves still in reach. XGBoost's approx_contribs does the same."
            )
            yield Listing(command("predict", page.run.problem, None, "--id", row))
    if not matches:
        yield from _nothing(page, search)


def _arithmetic(page: ModelPage, search: Finder, match: Match) -> Blocks:
    if match.step is None or match.slip is THRESHOLD:
        return
    label: Text = "In this run" if match.changes or match.cause else Code(match.key)
    if match.cause and isinstance(search, Search):
        figures = figures_for(page, search.got[0])
        if comparison := compare(figures, match.step, match.cause, search.paper.working()):
            yield side_by_side(comparison, match.cause.slip)
            return
    yield from _line(page, search, match.step, label)


def _line(page: ModelPage, search: Finder, step: Step, label: Text) -> Blocks:
    if not step.place.is_column or step.place.row_number is not None:
        line = right_arithmetic(figures_for(page, search.got[0]), step)
        is_bare = isinstance(line, Operation) and len(line.operands) == 1
        yield Equations([(label, page.line(step) if is_bare else line)])


def _nothing(page: ModelPage, search: Finder) -> Blocks:
    expected: Text = ""
    if len(search.wanted) == 1 and not np.ndim(search.wanted[0].value):
        expected = (
            f" In this run, {search.wanted[0].words} is ",
            page.figures.of(search.wanted[0]),
            ".",
        )
    yield Paragraph(("Nothing here gives that number.", expected), "verdict")
    if not isinstance(search, Search):
        yield Paragraph(
            f"The model's first {SEARCHED_NODES:,} nodes were searched, and each feature's "
            "importance. Of rows given by --row, --id or --rows, so were the "
            f"first {SEARCHED_ROWS:,} predictions, and the paths and SHAP values of the first "
            f"{FOLLOWED_ROWS}. A match that chance would often give is left out.",
            "aside",
        )
        return
    searched = "The numbers on the run's page were searched"
    if search.explained_rows:
        searched += f", with each feature's part in {counted(search.explained_rows, 'row')}"
    reach = "the first iteration" if search.deep == 1 else f"the first {search.deep} iterations"
    reach = "that answer" if search.has_key else reach
    others = ""
    if search.rerun and search.is_short:
        others = ", the libraries' conventions and the settings that lessons often assume"
    elif search.rerun:
        others = ", and the libraries' first trees"
    more = "" if search.has_key else " With --key, rounding by hand is allowed for too."
    yield Paragraph(
        f"{searched}. For {reach}, so were the usual slips{others}. A match that chance would "
        f"often give is left out.{more}",
        "aside",
    )


def _threshold(page: Page, got: str, match: Match) -> str:
    library = PRESETS[match.changes["like"]]
    place = match.words.partition(f"{match.split} at ")[2]
    text = f"{got} is the threshold that {library} reports for {place}: {match.split}."
    name = match.split.rpartition(" <")[0]
    values = page.data.features[page.data.feature_names.index(name)].values
    rounded_to_it = values[values.astype(np.float32) == np.float32(match.value)]
    if len(rounded_to_it) and match.split.rpartition(" ")[2] not in map(in_full, rounded_to_it):
        value = rounded_to_it[0]
        way = "up" if value < match.value else "down"
        text += f" It holds the table in float32, which rounds {in_full(value)} {way} to that."
    elif not np.nanmin(values) <= match.value <= np.nanmax(values):
        text += f" It lies beyond every value of {name}, so it parts missing from present."
    if match.step and isinstance(match.step.place, Division):
        text += f" Here it is {match.step.place.split.text(page.data.features)}."
    return text


def _how_right(search: Finder, value: float) -> str:
    """What has to be allowed for, if the value does not round to the number."""
    if any(
        to_the_digit(written, [value], cut_off=False) or math.isclose(written.value, value)
        for written in search.got
    ):
        return ""
    if any(to_the_digit(written, [value]) for written in search.got):
        return ", cut off"
    if math.isclose(search.got[0].value, value, rel_tol=2e-6):
        return ", as far as float32 holds it"
    return ", within the tolerance" if search.has_tolerance else ", but for rounding on the way"


def match_sentence(page: ModelPage, got: str, search: Finder, match: Match) -> str:
    flags = f", with {' '.join(as_flags(match.changes))}" if match.changes else ""
    if match.slip is None:
        return f"{got} is right{_how_right(search, match.value)}: it is {match.words}."
    if page.run and match.slip is THRESHOLD:
        return _threshold(page.run, got, match)
    if match.slip is SETTINGS:
        return f"{got} is {match.words}{flags}."
    if match.slip is NEARLY:
        value = page.figures.apart(match.value, search.got[0].value)[0].text
        return f"{got} is nearly {match.words}, which is {value}."
    if match.slip is ELSEWHERE:
        return f"{got} belongs elsewhere: it is {match.words}."
    if match.slip is CHANCE:
        how = f", worked from {match.cause.slip.formula}" if match.cause else flags
        return (
            f"{got} agrees with {match.words}{how}. The search met at least "
            f"{counted(match.rivals, 'number')} of about that size, so with so few digits this "
            f"may be chance. Give more digits{'' if search.has_key else ', or --key'}."
        )
    return f"For {match.words}, {slip_sentence(got, match.slip, match.step, match.cause)}"
