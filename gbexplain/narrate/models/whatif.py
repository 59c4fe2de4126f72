"""`whatif`: what would have to change, and the prediction along each feature."""

from dataclasses import dataclass

import numpy as np

from gbexplain.document import Code, Heading, Paragraph
from gbexplain.models.rows import Rows
from gbexplain.models.whatif import Change, Piece
from gbexplain.narrate.models.stored import tree_name
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem import View
from gbexplain.problem.dataset import ANY_TEXT
from gbexplain.problem.errors import listing

_FEATURES, _PIECES, _TREES = 5, 12, 5


def _values(piece: Piece) -> str:
    if piece.categories is not None:
        return listing(piece.categories, 4, "or")
    low, high = piece.low, piece.high
    ends = [f"{'above' if low.inclusive else 'at least'} {in_full(low.threshold)}"] if low else []
    ends += (
        [f"{'at most' if high.inclusive else 'below'} {in_full(high.threshold)}"] if high else []
    )
    return " and ".join(ends) or "any value"


@dataclass
class WhatIfPage:
    rows: Rows
    k: int  # the output to show
    figures: Figures
    view: View

    def _outcome(self, prediction: np.ndarray) -> str:
        model, value = self.rows.model, self.figures.fixed(prediction[self.k])
        predicted = model.predicted_classes(prediction[:, None])
        if predicted is None or model.classes is None or not model.link.gives_probabilities:
            return predicted[0] if predicted else value
        return (
            f"{predicted[0]}, with p({model.classes[self.k if len(prediction) > 1 else 1]}) = "
            f"{value}"
        )

    def blocks(
        self, goal: str | None, found: list[Change] | None, pieces: dict[int, list[Piece]]
    ) -> Blocks:
        yield Paragraph(f"The prediction is now {self._outcome(self.rows.predictions[:, 0])}.")
        if found:
            yield from self._smallest(goal or "", found)
        elif goal:
            yield Paragraph(f"No change to a single feature {goal}.", "verdict")
        else:
            yield Paragraph(
                (Code("--goal VALUE"), " finds the smallest change that reaches a value."), "aside"
            )
        yield Paragraph(
            "This describes the model, not cause and effect: changing the real thing may not "
            "change the real outcome.",
            "aside",
        )
        if self.rows.model.transform:
            yield Paragraph(
                "The features here are the columns that the Pipeline's steps make, in their units. "
                "Each is changed alone, so one category is never swapped for another in one-hot "
                "columns. To try that, change the row itself and call predict.",
                "warning",
            )
        if open_ended := [f.name for f in self.rows.model.features if f.remark == ANY_TEXT]:
            yield Paragraph(
                f"The model does not list every category of {listing(open_ended)}. Only those "
                "that it names, or that the table has, are tried.",
                "aside",
            )
        first = [change.feature for change in found or ()]
        moving = [i for i, each in pieces.items() if len(each) > 1 and i not in first]
        moving.sort(key=lambda i: -np.ptp([float(piece.prediction[self.k]) for piece in pieces[i]]))
        everything = self.view.all or self.view.detail == "full"
        shown = [*first, *moving][: EVERYTHING if everything else _FEATURES]
        for feature in shown:
            yield from self._along(
                feature,
                pieces[feature],
                EVERYTHING if everything else self.view.max_rows or _PIECES,
            )
        yield from left_out(len(shown), len(first) + len(moving), "feature", "--detail full")
        names = [
            self.rows.model.features[i].name
            for i, each in pieces.items()
            if len(each) == 1 and i not in first
        ]
        if names:
            yield Paragraph(
                f"For this row, every value tried gives the same prediction for {listing(names)}."
            )

    def _smallest(self, goal: str, found: list[Change]) -> Blocks:
        model, forest, best, row = (
            self.rows.model,
            self.rows.model.forest,
            found[0],
            self.rows.cells[0],
        )
        name = model.features[best.feature].name
        yield Paragraph(
            f"The smallest change that {goal} is to {name}, from {cell_text(row.get(name))} to "
            f"{_values(best.piece)}. The prediction is then "
            f"{self._outcome(best.piece.prediction)}.",
            "verdict",
        )
        both = Rows(model, {"now": row, "then": row | {name: best.piece.example}})
        leaves = both.model.reach(both.X)
        moved = np.flatnonzero(leaves[:, 0] != leaves[:, 1])
        gaps = forest.value[leaves[:, 1]] - forest.value[leaves[:, 0]]
        shown = sorted(moved.tolist(), key=lambda t: -abs(gaps[t]))[
            : EVERYTHING if self.view.all or self.view.detail == "full" else _TREES
        ]
        yield table(
            [
                ("Tree", "l", [tree_name(model, model.trees[t]) for t in shown]),
                ("Leaf now", "l", [forest.path(int(leaves[t, 0])) for t in shown]),
                ("Leaf then", "l", [forest.path(int(leaves[t, 1])) for t in shown]),
                ("Change in F", "r", self.figures.column(gaps[shown], True)),
            ]
        )
        yield from left_out(len(shown), len(moved), "changed tree", "--detail full")
        if len(found) > 1:
            others = listing(
                (model.features[change.feature].name for change in found[1:]), last="or"
            )
            yield Paragraph(
                f"A change to {others} would do too. Changes are compared as shares of the span "
                "of each feature's thresholds, and another category counts as the whole span."
            )

    def _along(self, feature: int, pieces: list[Piece], most: int) -> Blocks:
        model = self.rows.model
        name = model.features[feature].name
        value = self.rows.cells[0].get(name)
        is_own = [
            value in piece.categories
            if piece.categories
            else isinstance(value, float)
            and not piece.distance(value)
            and bool((piece.margin == self.rows.margins[:, 0]).all())
            for piece in pieces
        ]
        start = max(
            0, min((is_own.index(True) if any(is_own) else 0) - most // 2, len(pieces) - most)
        )
        shown, marks = pieces[start : start + most], is_own[start : start + most]
        columns: list[Column] = [(name, "l", list(map(_values, shown)))]
        if not model.link.is_identity:
            columns.append(
                ("Raw score F", "r", self.figures.column([p.margin[self.k] for p in shown], True))
            )
        header = "Prediction"
        if model.classes and model.link.gives_probabilities:
            header = f"p({model.classes[self.k if len(model.base) > 1 else 1]})"
        columns.append(
            (header, "r", self.figures.column([p.prediction[self.k] for p in shown], True))
        )
        if classes := model.predicted_classes(np.array([p.prediction for p in shown]).T):
            columns.append(("Class", "l", classes))
        yield Heading(f"Along {name}, which is {cell_text(value)}", 2)
        yield table([*columns, ("", "l", ["now" if mark else "" for mark in marks])])
        yield from left_out(len(shown), len(pieces), "step", "--max-rows")
