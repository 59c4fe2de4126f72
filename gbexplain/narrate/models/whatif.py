"""`whatif`: what would have to change, and the prediction along each feature."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gbexplain.document import Code, Document, Heading, Paragraph, Text
from gbexplain.narrate.models.links import prediction_name
from gbexplain.narrate.models.predict import without_noise
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem import Split, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.model_figures import tree_name
from gbexplain.trees.rows import Cell, Rows
from gbexplain.trees.thresholds import readable
from gbexplain.trees.whatif.axes import Categories, Numbers, varied
from gbexplain.trees.whatif.pieces import Piece, Pieces
from gbexplain.trees.whatif.search import SAME_SIZE, Answer, Proposal, Question

_FEATURES = 5
_PIECES = 12
_TREES = 5
_ROWS = 30
_NO_CAUSE = (
    "This describes the model, not cause and effect: changing the real thing may not change the "
    "real outcome."
)


@dataclass
class WhatIfPage:
    rows: Rows
    question: Question
    figures: Figures
    view: View
    is_confirmed: bool  # each proposal, by the fitted object

    @property
    def _noun(self) -> str:
        return prediction_name(self.rows.model).lower()

    @property
    def _shows_all(self) -> bool:
        return self.view.all or self.view.detail == "full"

    def _name(self, feature: int) -> str:
        return self.rows.model.features[feature].name

    def _names(self, features: Iterable[int], last: str = "or", most: int = 12) -> str:
        return listing(map(self._name, features), most, last)

    def _own(self, feature: int, row: int = 0) -> Cell:
        return self.rows.columns[feature].cell(row)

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
                ends.append((words[split.operator][side], in_full(split.threshold)))
        if len(ends) == 2 and ends[0][1] == ends[1][1]:
            return f"exactly {ends[0][1]}"
        return " and ".join(map(" ".join, ends)) or "any value"

    def _probability_name(self, k: int) -> str | None:
        model = self.rows.model
        if model.classes is None or not (model.link.gives_probabilities or model.last_steps):
            return None
        return f"p({model.classes[k if len(self.rows.predictions) > 1 else 1]})"

    def _outcome(self, prediction: Array, k: int) -> str:
        model, value = self.rows.model, prediction[k]
        predicted = model.predicted_classes(prediction[:, None])
        if predicted and (name := self._probability_name(k)):
            return (
                f"{predicted[0]}, with {name} = {self.figures.apart(value, model.cutoff)[0].text}"
            )
        if predicted:
            return predicted[0]
        return self.figures.fixed(without_noise(model, value) if model.link.is_identity else value)

    def _change(self, proposal: Proposal, row: int, comma: str = ",") -> str:
        return f"{comma} and {'to ' if comma else ''}".join(
            f"{self._name(i)}{comma} from {cell_text(self._own(i, row))} to {cell_text(value)}"
            for i, value in proposal.changes.items()
        )

    def _limits(self) -> list[str]:
        """What was not tried."""
        model, question, said = self.rows.model, self.question, []
        tied = model.transform.tied if model.transform else frozenset()
        if len(question.axes) < len(model.features) - len(question.fixed | tied):
            said.append("No other feature was tried.")
        if question.fixed:
            stay = "stays" if len(question.fixed) == 1 else "stay"
            said.append(f"{self._names(sorted(question.fixed), 'and')} {stay} fixed.")
        for way, verb in ((1, "rise"), (-1, "fall")):
            if names := [i for i in question.axes if question.directions.get(i) == way]:
                said.append(f"{self._names(names, 'and')} may only {verb}.")
        if tied:
            said.append(
                f"{self._names(sorted(tied), 'and', 6)} cannot change alone, because the "
                "Pipeline's steps mix columns."
            )
        split_on = {model.players[player] for player in model.player_at[model.splits].tolist()}
        for i, axis in question.axes.items():
            is_open = isinstance(axis, Categories) and axis.is_open_ended
            if is_open and any(i in each for each in split_on):
                assert isinstance(axis, Categories)
                names_tried = listing(map(cell_text, axis.names), 6)
                said.append(
                    f"The model does not list every category of {self._name(i)}, so "
                    f"{f'only {names_tried}' if axis.names else 'none'} could be tried."
                )
        if unknown := [
            i
            for i, axis in question.axes.items()
            if isinstance(axis, Numbers) and axis.has_no_known_value
        ]:
            said.append(f"The model shows no value of {self._names(unknown)} to try.")
        if model.transform and not model.transform.origins:
            said.append(
                "The features here are the columns that the Pipeline's steps make, in their units. "
                "Each is changed alone, so one category is never swapped for another in one-hot "
                "columns. To try that, change the row itself and call predict."
            )
        return said

    def _cutoff(self) -> str:
        model = self.rows.model
        if model.cutoff == 0.5 or len(self.rows.predictions) > 1 or not model.classes:
            return ""
        return f" The class changes at a cutoff of {in_full(model.cutoff)}."

    def _method(self, has_proposals: bool) -> Blocks:
        if any(axis.taken for axis in self.question.axes.values()):
            values = "Only values that a feature takes in the table are proposed."
            span = "its feature's values"
        else:
            values = (
                "With no table, a proposed number has as few decimals as the row and the "
                "thresholds suggest. Give the table, to keep to values that really occur."
            )
            span = "its feature, as far as the model and the row show it"
        said = [values]
        if has_proposals:
            said.append(
                f"A change is measured as a share of the span of {span}. Another category, or "
                "filling a gap, counts as the whole span."
            )
            said += ["Two changes count as their sum."] if self.question.most > 1 else []
            said += ["The fitted model itself confirms each proposal."] if self.is_confirmed else []
        yield Paragraph(" ".join(said), "aside")

    @property
    def _scope(self) -> str:
        return "a single feature" if self.question.most == 1 else "one or two features"

    def of_many(self, subject: str, found: list[Answer]) -> Document:
        title = f"What would change the predictions for {len(found):,} rows"
        return Document(title, chain([Paragraph(f"From {subject}.", "aside")], self._many(found)))

    def _many(self, found: list[Answer]) -> Blocks:
        goals = list(dict.fromkeys(answer.goal.words for answer in found if answer.goal))
        n_there = sum(answer.is_there for answer in found)
        n_found = sum(answer.best is not None for answer in found)
        said = [
            f"For {n_found:,} of {counted(len(found) - n_there, 'row')}, a change to "
            f"{self._scope} {', or '.join(goals)}.{self._cutoff()}"
        ]
        if n_there == len(found):
            said = ["Every row is at the goal already."]
        elif n_there:
            said.append(
                f"{counted(n_there, 'other')} {'is' if n_there == 1 else 'are'} there already."
            )
        yield Paragraph(" ".join([*said, *self._limits()]), "verdict")
        shown = found[: self.view.max_rows or (EVERYTHING if self.view.all else _ROWS)]
        lines = []
        for answer in shown:
            row, best, k = answer.row, answer.best, answer.output
            change = "none needed" if answer.is_there else "none found"
            lines.append(
                (
                    self.rows.names[row],
                    self._outcome(self.rows.predictions[:, row], k).replace(" with", ""),
                    self._change(best, row, comma="") if best else change,
                    self._outcome(best.prediction, k).replace(" with", "") if best else "",
                )
            )
        headers = "Row", "Now", "Smallest change", "Then"
        aligns = "llll" if self.rows.model.classes else "lrlr"
        yield table(list(zip(headers, aligns, zip(*lines, strict=True), strict=True)))
        yield from left_out(len(shown), len(found), "row", "--max-rows")
        yield from self._method(n_found > 0)
        yield Paragraph(_NO_CAUSE, "aside")

    def of_one(self, subject: str, answer: Answer, pieces: dict[int, Pieces]) -> Document:
        title = f"What would change the prediction for {self.rows.names[0]}"
        opening = Paragraph(f"From {subject}.", "aside")
        return Document(title, chain([opening], self._one(answer, pieces)))

    def _one(self, answer: Answer, pieces: dict[int, Pieces]) -> Blocks:
        k = answer.output
        now = self._outcome(self.rows.predictions[:, 0], k)
        yield Paragraph(f"The {self._noun} is now {now}.{self._cutoff()}")
        if answer.best:
            yield from self._smallest(answer, answer.best, pieces)
        elif answer.goal:
            yield from self._nothing_found(answer, pieces)
        else:
            yield from map(Paragraph, self._limits())
            yield Paragraph(
                (Code("--goal VALUE"), " finds the smallest change that reaches a value."), "aside"
            )
        if answer.goal:
            yield from self._method(answer.best is not None)
        yield Paragraph(_NO_CAUSE, "aside")
        proposed = {i: value for single in answer.singles for i, value in single.changes.items()}
        first = list(dict.fromkeys([*(answer.best.changes if answer.best else ()), *proposed]))
        first = [i for i in first if len(pieces[i].all) > 1 or i in proposed]
        moving = [i for i, each in pieces.items() if len(each.all) > 1 and i not in first]
        moving.sort(key=lambda i: -np.ptp([float(piece.prediction[k]) for piece in pieces[i].all]))
        shown = [*first, *moving][: EVERYTHING if self._shows_all else _FEATURES]
        for feature in shown:
            yield from self._along(pieces[feature], proposed.get(feature), k)
        yield from left_out(len(shown), len(first) + len(moving), "feature", "--detail full")
        if flat := [i for i, each in pieces.items() if len(each.all) == 1 and i not in first]:
            yield Paragraph(
                f"For this row{', changed alone' if self.question.most > 1 else ''}, every value "
                f"tried gives the same {self._noun} for {self._names(flat, 'and')}."
            )

    def _nothing_found(self, answer: Answer, pieces: dict[int, Pieces]) -> Blocks:
        goal, limits, search = answer.goal, self._limits(), answer.search()
        assert goal is not None
        names = self._names(pieces, most=4)
        # None of these is advice, but "no change does" would be untrue without them.
        others = []
        if gaps := search.by_gaps():
            others.append(f"a missing {self._names(gaps)}")
        if nameless := search.by_nameless_categories():
            others.append(f"a category of {self._names(nameless)} that the model does not name")
        unreal = [
            i
            for i, each in pieces.items()
            if i not in self.question.directions
            and any(goal.is_reached(piece.prediction[:, None])[0] for piece in each.all)
        ]
        if unreal:
            others.append(f"a value that {self._names(unreal)} is not known to take")
        if others:
            headline = f"No value that was tried {goal.words}, but {' or '.join(others)} does."
        elif limits == ["No other feature was tried."]:
            headline = f"No change to {names} alone {goal.words}."
        elif limits:
            headline = f"No change that was tried, to {names}, {goal.words}."
        else:
            headline = f"No change to {self._scope} {goal.words}."
        yield Paragraph(" ".join([headline, *limits]), "verdict")
        if self.question.most == 1 and len(pieces) > 1:
            yield Paragraph((Code("--changes 2"), " tries every pair of features too."), "aside")

    def _smallest(self, answer: Answer, best: Proposal, pieces: dict[int, Pieces]) -> Blocks:
        assert answer.goal is not None
        limits = self._limits()
        others = [single for single in answer.singles if single is not best]
        tied = [i for x in others if x.size - best.size <= SAME_SIZE for i in x.changes]
        said = [
            f"The smallest change {'tried ' if limits else ''}that {answer.goal.words} is to "
            f"{self._change(best, 0)}.",
            f"The {self._noun} is then {self._outcome(best.prediction, answer.output)}.",
        ]
        if tied:
            said.append(f"A change to {self._names(tied)} is as small.")
        yield Paragraph(" ".join([*said, *limits]), "verdict")
        if len(best.changes) == 1:
            [(feature, value)] = best.changes.items()
            piece = pieces[feature].holding(value)
            if piece.categories != (value,):
                values = self._values(feature, piece)
                yield Paragraph(f"It is the same wherever {self._name(feature)} is {values}.")
        yield from self._changed_trees(best)
        if larger := [i for x in others for i in x.changes if i not in tied]:
            alone = " alone" if len(best.changes) > 1 else ""
            yield Paragraph(f"A larger change to {self._names(larger)}{alone} would do too.")

    def _changed_trees(self, best: Proposal) -> Blocks:
        model, forest = self.rows.model, self.rows.model.forest
        both = varied(self.rows, [(0, {}), (0, best.changes)])
        leaves = both.model.reach(both.X)
        moved = np.flatnonzero(leaves[:, 0] != leaves[:, 1])
        gaps = forest.value[leaves[:, 1]] - forest.value[leaves[:, 0]]
        shown = sorted(moved.tolist(), key=lambda t: -abs(gaps[t]))
        shown = shown[: EVERYTHING if self._shows_all else _TREES]
        yield table(
            [
                ("Tree", "l", [tree_name(model, model.trees[t]) for t in shown]),
                ("Leaf now", "l", [forest.path(int(leaves[t, 0])) for t in shown]),
                ("Leaf then", "l", [forest.path(int(leaves[t, 1])) for t in shown]),
                ("Change in F", "r", self.figures.column(gaps[shown], True)),
            ]
        )
        yield from left_out(len(shown), len(moved), "changed tree", "--detail full")

    def _along(self, pieces: Pieces, proposed: Cell, k: int) -> Blocks:
        model, feature = self.rows.model, pieces.axis.feature
        name, value = self._name(feature), self._own(feature)
        own = None if np.isnan(self.rows.X[feature, 0]) else pieces.position(value)
        flip = pieces.position(proposed)
        most = EVERYTHING if self._shows_all else self.view.max_rows or _PIECES
        anchors = [at for at in (own, flip) if at is not None] or [0]
        nearest = sorted(range(len(pieces.all)), key=lambda i: min(abs(i - at) for at in anchors))
        positions = sorted(nearest[: max(most, len(anchors))])
        shown = [pieces.all[i] for i in positions]
        columns: list[Column] = [(name, "l", [self._values(feature, x) for x in shown])]
        if model.link.is_known and not model.link.is_identity and model.n_folds == 1:
            columns.append(
                ("Raw score F", "r", self.figures.column([p.margin[k] for p in shown], True))
            )
        header = self._probability_name(k) or prediction_name(model)
        columns.append((header, "r", self.figures.column([p.prediction[k] for p in shown], True)))
        if classes := model.predicted_classes(np.array([p.prediction for p in shown]).T):
            columns.append(("Class", "l", classes))
        marks = {flip: f"try {cell_text(proposed)}", own: "now"}
        columns.append(("", "l", [marks.get(i, "") for i in positions]))
        for skip in np.flatnonzero(np.diff(positions) > 1).tolist():  # between the two anchors
            for n, (title, align, cells) in enumerate(columns):
                gap: Text = "" if n else "..."
                columns[n] = title, align, [*cells[: skip + 1], gap, *cells[skip + 1 :]]
        yield Heading(f"Along {name}, which is {cell_text(value)}", 2)
        yield table(columns)
        yield from left_out(len(shown), len(pieces.all), "step", "--max-rows")
