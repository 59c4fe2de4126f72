"""`influence`: the training rows behind one prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbexplain.document import Code, Equations, Heading, Paragraph, Text
from gbexplain.engine.formulas import Number
from gbexplain.expression import Expression, total
from gbexplain.narrate.number_format import Figures, column_in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, Page, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem import dataset
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.influence import Influence
from gbexplain.steps.step import Given
from gbexplain.trace.influence.target_weights import why_no_target_weights
from gbexplain.trees.rows import Rows

_EACH_WAY = 5
_LEAVES = 6
_FEW_FEATURES = 3
NOT_A_REFIT = (
    "Credit is a row's direct part in these leaves. It is not what would happen without the row, "
    "which would change the base, the other rows' gradients and perhaps the splits."
)


def _cells(column: dataset.Column, rows: Sequence[int]) -> Column:
    cells = [column.cell(row) for row in rows]
    numbers = iter(column_in_full(cell for cell in cells if isinstance(cell, float)))
    texts = [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]
    return column.name, "l" if column.levels else "r", texts


def credit_lines(page: Page, own: Influence, most: int) -> Equations:
    """One training row's credit, leaf by leaf."""
    terms = own.terms()
    shown = terms if len(terms) <= most + 1 else terms[:most]
    lines: list[tuple[Text, Expression]] = []
    for each in shown:
        label = f"Tree {each.at.iteration}, leaf {each.credits.leaves[each.place]}"
        lines.append((label, page.line(each.term, symbols=not lines)))
    if len(shown) == len(terms):
        return Equations([*lines, ("", page.line(own.credit))])
    parts = [each.term for each in shown]
    rest = Given("", "", own.credit.value - sum(part.value for part in parts), style="fixed")
    label = f"With {len(terms) - len(shown):,} more leaves"
    whole = calculated(page.figures, own.credit.symbol, total([*parts, rest]))
    return Equations([*lines, (label, whole)])


@dataclass
class OwnNames:
    """What the user's DataFrame calls the training rows."""

    title: str
    names: Sequence[str]


@dataclass
class InfluencePage:
    page: Page
    asked: Rows
    whole: Influence  # for one margin, and no training row in particular
    own_names: OwnNames | None = None

    @property
    def _k(self) -> int:
        return self.whole.at.tree

    @property
    def _credits(self) -> Array:
        return np.asarray(self.whole.credits.totals.credits[self._k])

    @property
    def _shows_all(self) -> bool:
        return self.page.view.all or self.page.view.detail == "full"

    @property
    def _weight_of_start(self) -> Number:
        weights = self.whole.weights
        return 0 if weights.base_is_mean or abs(weights.of_start) < 1e-12 else weights.of_start

    def _name(self, row: int) -> str:
        name = f"{self.page.data.label_name or 'ID'} {self.page.data.row_id(row)}"
        own = self.own_names
        return f"{name} ({own.title} {own.names[row]})" if own else name

    def blocks(self, chosen: int | None) -> Blocks:
        """`chosen` is the training row whose credit is worked out."""
        credits = self._credits.astype(float)
        order = np.argsort(-credits, kind="stable")
        yield Paragraph(f"{self._score()} {self._hardest(credits)}", "verdict")
        yield from self._table(order)
        yield Paragraph(NOT_A_REFIT)
        yield from self._about_weights()
        if self.page.view.detail != "brief" or chosen is not None:
            yield from self._working(int(np.abs(credits).argmax()) if chosen is None else chosen)

    def _score(self) -> str:
        model, figures, k = self.asked.model, self.page.figures, self._k
        margin = figures.fixed(self.asked.margins[k, 0])
        start = "the base" if self.page.trace.setup.has_base else "its start"
        parts = f"{start} plus a credit from each training row."
        if not self.page.trace.setup.loss.has_link and model.link.divisor == 1:
            return f"The prediction is {margin}: {parts}"
        value = figures.fixed(self.asked.predictions[k, 0])
        if model.classes is None:
            return f"The prediction is {value}, from a raw score of {margin}: {parts}"
        name = model.classes[k if len(model.base) > 1 else 1]
        return (
            f"The prediction is {(self.asked.classes or [])[0]}, and p({name}) is {value}. The raw "
            f"score for {name} is {margin}: {parts}"
        )

    def _hardest(self, credits: Array) -> str:
        said, noise = [], 1e-9 * np.abs(credits).max()
        for sign, way in ((1, "up"), (-1, "down")):
            most = (sign * credits).max()
            tied = np.flatnonzero(sign * credits >= most - noise).tolist()
            if most <= noise:
                said.append(f"No row pushes it {way}.")
            elif len(tied) == 1:
                said.append(f"{self._name(tied[0])} pushes it {way} hardest.")
            else:
                names = [*map(self._name, tied[:3]), *[""] * (len(tied) - 3)]
                said.append(f"{listing(names, 2)} push it {way} hardest, equally.")
        return " ".join(said)

    def _table(self, order: Array) -> Blocks:
        page, data, credits = self.page, self.page.data, self._credits
        most = page.view.max_rows or (EVERYTHING if page.view.all else 2 * _EACH_WAY)
        top, bottom = order.tolist(), []
        if len(order) > most:
            top = [row for row in order[: (most + 1) // 2].tolist() if credits[row] > 0]
            bottom = [row for row in order[len(order) - most // 2 :].tolist() if credits[row] < 0]
        rows = [*top, *bottom]
        places = [self.whole.of(row) for row in rows]
        is_other = np.ones(len(order), dtype=bool)
        is_other[rows] = False
        others = [counted(int(is_other.sum()), "other")] if is_other.any() else []
        labels = [*map(data.row_id, rows), *others]
        n_leaves = self.whole.credits.totals.n_leaves[self._k]
        room = _FEW_FEATURES - bool(self.own_names)
        shows_features = len(data.features) <= room and not self.asked.model.transform
        shown = (*(data.features if shows_features else ()), data.target)
        columns: list[Column] = [
            (data.label_name or "ID", "l", [*labels, "Base", "Total"]),
            *(_cells(column, rows) for column in shown),
            ("Leaves shared", "r", [f"{n_leaves[row]:,}" for row in rows]),
        ]
        if own := self.own_names:
            columns.insert(1, (own.title, "l", [own.names[row] for row in rows]))
        rest = [credits[is_other].sum()] if others else []
        ends = self.asked.starts[self._k, 0], self.asked.margins[self._k, 0]
        columns.append(page.numbers("Credit", [*(x.credit for x in places), *rest, *ends], True))
        if self.whole.has("target_weight"):
            weights = self.whole.weights
            rest = [weights.values[is_other].sum()] if others else []
            figures = Figures(max(page.figures.digits, 4), page.figures.fractions)
            start = self._weight_of_start
            *cells, of_start, whole = figures.column(
                [*(x.target_weight for x in places), *rest, start, 1], True
            )
            columns.append(("Target weight", "r", [*cells, of_start if start else "", whole]))
        height = len(labels) + 2
        padded = [(name, side, [*x, *[""] * (height - len(x))]) for name, side, x in columns]
        yield table(padded, answers=1 + self.whole.has("target_weight"))
        yield from left_out(len(rows), len(order), "training row", "--max-rows")

    def _about_weights(self) -> Blocks:
        trace, target = self.page.trace, self.page.data.target.name
        if reason := why_no_target_weights(trace):
            if trace.setup.loss.is_linear:
                yield Paragraph(f"There are no target weights: {reason}.", "aside")
            return
        start = ", plus a part that comes from the start" if self._weight_of_start else ""
        yield Paragraph(
            f"With the splits held fixed, the prediction is also the sum of each {target} times "
            f"its target weight{start}."
        )

    def _working(self, row: int) -> Blocks:
        own, name = self.whole.of(row), self._name(row)
        yield Heading(f"The credit of {name}", 2)
        count = int(self.whole.credits.totals.n_leaves[self._k, row])
        if not count:
            yield Paragraph(
                f"{name} had no part in any leaf that this row reaches, so it has none."
            )
            return
        leaves = counted(self.page.settings.iterations, "leaf", "leaves")
        said = (
            "A leaf's output is a sum, with a term for each row that made it. "
            f"{name} helped to make {count:,} of the {leaves} that this row reaches."
        )
        if self.whole.credits.totals.forms != {"plain"}:
            said += (
                " Where α or a limit shrinks a leaf, every term shrinks with it. Whatever else a "
                "limit adds is divided among the leaf's rows by their h."
            )
        yield Paragraph(said)
        yield credit_lines(self.page, own, EVERYTHING if self._shows_all else _LEAVES)
        if not self.page.is_small:
            more = Code("--credit ID"), " works out another row's, and ", Code("--detail full")
            yield Paragraph((*more, " shows every leaf."), "aside")
