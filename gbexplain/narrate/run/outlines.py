"""The parts of a worked example that surround its trees, for each way of making them."""

from collections.abc import Callable
from typing import NamedTuple

from gbexplain.document import Paragraph
from gbexplain.expression import Symbol
from gbexplain.narrate.page import Blocks, Column, Page
from gbexplain.narrate.run import charts, given_gradients, introduction, rows, summary
from gbexplain.trace.nodes import Tree

OfPage = Callable[[Page], Blocks]
OfTree = Callable[[Page, Tree], Blocks]


def _nothing(page: Page, tree: Tree) -> Blocks:
    yield from ()


def _targets(page: Page) -> Column:
    return page.numbers(Symbol("y"), page.data.y[: page.max_rows])


class Outline(NamedTuple):
    """As it stands, gradient boosting from a target and a loss."""

    what_is_predicted: Callable[[Page], str] = introduction.what_is_predicted
    method: OfPage = introduction.method
    where_rows_start: Callable[[Page], str] = introduction.where_rows_start
    start: OfPage = introduction.base
    before_tree: OfTree = rows.residuals
    after_tree: tuple[tuple[str, OfTree], ...] = (("The update", rows.update),)  # with headings
    in_brief: OfTree = _nothing  # in place of those
    picture: OfTree = charts.fit
    progress: Callable[[Page, int], Paragraph] = summary.loss_change
    result: OfPage = summary.result
    lesson: OfPage | None = None  # in place of all that, where there is no series of iterations
    targets: Callable[[Page], Column] = _targets  # y, as the method writes it


_FROM_GIVEN_GRADIENTS = Outline(
    what_is_predicted=given_gradients.what_is_predicted,
    method=given_gradients.method,
    where_rows_start=given_gradients.where_rows_start,
    start=given_gradients.start,
    before_tree=given_gradients.before_tree,
    picture=_nothing,
    progress=given_gradients.progress,
    result=given_gradients.result,
)


def outline_of(page: Page) -> Outline:
    return page.settings.method.outline if page.steps.loss.has_target() else _FROM_GIVEN_GRADIENTS
