"""`whatif`: what would have to change, and the prediction along each feature."""

import math
from dataclasses import dataclass

import numpy as np

from gbexplain.document import Code, Heading, Paragraph
from gbexplain.narrate.models.links import prediction_name
from gbexplain.narrate.models.predict import without_noise
from gbexplain.narrate.models.stored import tree_name
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem import Split, View
from gbexplain.problem.errors import listing
from gbexplain.trees.rows import Rows
from gbexplain.trees.thresholds import readable
from gbexplain.trees.whatif import Change, Piece, is_open_ended

_FEATURES = 5
_PIECES = 12
_TREES = 5
_ONE_FEATURE = "No other feature was tried."


@dataclass
class WhatIfPage:
    rows: Rows
    k: int  # the output to show
    pieces: dict[int, list[Piece]]  # of each feature that was tried
    figures: Figures
    view: View

    @property
    def _noun(self) -> str:
        return prediction_name(self.rows.model).lower()

    def _name(self, feature: int) -> str:
        return self.rows.model.features[feature].name

    def _values(self, feature: int, piece: Piece) -> str:
        if piece.categories is not None:
            return listing(map(cell_text, piece.categories), 4, "or")
        float32, ends = self.rows.model.forest.comparing.float32, []
        words = {"<=": ("above", "at most"), "<": ("at least", "below")}
        for side, edge in enumerate((piece.low, piece.high)):
            if edge:
                split = Split(
                    feature, "<=" if edge.inclusive else "<", edge.threshold, float32=float32
                )
                split = readable(split, self.rows.X[feature])
                ends.append(f"{words[split.operator][side]} {in_full(split.threshold)}")
        return (
            "exactly 0"
            if ends == ["at least 0", "at most 0"]
            else " and ".join(ends) or "any value"
        )

    def _limits(self) -> list[str]:
        """What was not tried."""
        model, said = self.rows.model, []
        if len(self.pieces) < len(model.features):
            said.append(_ONE_FEATURE)
        split_on = {model.players[player] for player in model.player_at[model.splits].tolist()}
        for feature, pieces in self.pieces.items():
            if is_open_ended(model, feature) and any(feature in each for each in split_on):
                names = [cell_text(name) for piece in pieces for name in piece.categories or ()]
                tried = f"only {listing(names, 6)} could" if names else "none could"
                said.append(
                    f"The model does not list every category of {self._name(feature)}, so {tried} "
                    "be tried."
                )
        if model.transform:
            said.append(
                "The features here are the columns that the Pipeline's steps make, in their units. "
                "Each is changed alone, so one category is never swapped for another in one-hot "
                "columns. To try that, change the row itself and call predict."
            )
        return said

    def _nothing_found(self, goal: str, gaps: list[int], limits: list[str]) -> Paragraph:
        names = listing(map(self._name, self.pieces), 4, "or")
        if gaps:
            missing = listing(map(self._name, gaps), last="or")
            headline = f"No value that was tried {goal}, but a missing {missing} does."
        elif limits == [_ONE_FEATURE]:
            headline = f"No change to {names} alone {goal}."
        elif limits:
            headline = f"No change that was tried, to {names}, {goal}."
        else:
            headline = f"No change to a single feature {goal}."
        return Paragraph(" ".join([headline, *limits]), "verdict")

    def _outcome(self, prediction: np.ndarray) -> str:
        model = self.rows.model
        value = prediction[self.k]
        value = self.figures.fixed(without_noise(model, value) if model.link.is_identity else value)
        predicted = model.predicted_classes(prediction[:, None])
        if predicted is None or model.classes is None or not model.link.gives_probabilities:
            return predicted[0] if predicted else value
        return (
            f"{predicted[0]}, with p({model.classes[self.k if len(prediction) > 1 else 1]}) = "
            f"{value}"
        )

    def blocks(self, goal: str | None, found: list[Change], gaps: list[int]) -> Blocks:
        """`gaps` are the features that reach the goal by going missing."""
        pieces, limits = self.pieces, self._limits()
        yield Paragraph(f"The {self._noun} is now {self._outcome(self.rows.predictions[:, 0])}.")
        if goal and found:
            yield from self._smallest(goal, found, limits)
        elif goal:
            yield self._nothing_found(goal, gaps, limits)
        else:
            yield from map(Paragraph, limits)
            yield Paragraph(
                (Code("--goal VALUE"), " finds the smallest change that reaches a value."), "aside"
            )
        yield Paragraph(
            "This describes the model, not cause and effect: changing the real thing may not "
            "change the real outcome.",
            "aside",
        )
        first = [change.feature for change in found]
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
                f"For this row, every value tried gives the same {self._noun} for {listing(names)}."
            )

    def _smallest(self, goal: str, found: list[Change], limits: list[str]) -> Blocks:
        model, forest = self.rows.model, self.rows.model.forest
        best, row = found[0], self.rows.cells[0]
        name = self._name(best.feature)
        tied = [x.feature for x in found[1:] if math.isclose(x.size, best.size, abs_tol=1e-12)]
        tie = (
            f" A change to {listing(map(self._name, tied), last='or')} is as small." if tied else ""
        )
        headline = (
            f"The smallest change {'tried ' if limits else ''}that {goal} is to {name}, from "
            f"{cell_text(row.get(name))} to {self._values(best.feature, best.piece)}. The "
            f"{self._noun} is then {self._outcome(best.piece.prediction)}.{tie}"
        )
        yield Paragraph(" ".join([headline, *limits]), "verdict")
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
        if larger := [x.feature for x in found[1:] if x.feature not in tied]:
            others = listing(map(self._name, larger), last="or")
            yield Paragraph(f"A larger change to {others} would do too.")
        if len(found) > 1:
            yield Paragraph(
                "A change is measured as a share of the span of its feature's thresholds and "
                "present value. Another category, or filling a gap, counts as the whole span.",
                "aside",
            )

    def _along(self, feature: int, pieces: list[Piece], most: int) -> Blocks:
        model, name = self.rows.model, self._name(feature)
        value = self.rows.cells[0].get(name)
        own = next((i for i, piece in enumerate(pieces) if piece.is_own), 0)
        start = max(0, min(own - most // 2, len(pieces) - most))
        shown = pieces[start : start + most]
        columns: list[Column] = [(name, "l", [self._values(feature, x) for x in shown])]
        if model.link.is_known and not model.link.is_identity:
            columns.append(
                ("Raw score F", "r", self.figures.column([p.margin[self.k] for p in shown], True))
            )
        header = prediction_name(model)
        if model.classes and model.link.gives_probabilities:
            header = f"p({model.classes[self.k if len(model.base) > 1 else 1]})"
        columns.append(
            (header, "r", self.figures.column([p.prediction[self.k] for p in shown], True))
        )
        if classes := model.predicted_classes(np.array([p.prediction for p in shown]).T):
            columns.append(("Class", "l", classes))
        yield Heading(f"Along {name}, which is {cell_text(value)}", 2)
        yield table([*columns, ("", "l", ["now" if x.is_own else "" for x in shown])])
        yield from left_out(len(shown), len(pieces), "step", "--max-rows")
