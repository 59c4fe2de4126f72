"""The smallest change that reaches a goal.

`boxes.py` adds leaves in its own order, so its last digits are not the library's. It therefore only
shortlists changes, and each of those is then walked through the trees as any row is.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from gbexplain.problem import InputError, NewRow
from gbexplain.problem.dataset import Array
from gbexplain.trees.rows import Cell, Rows
from gbexplain.trees.whatif.axes import Axis, Categories, Changes, Moves, Numbers, varied
from gbexplain.trees.whatif.boxes import Boxes

SAME_SIZE = 1e-9  # changes whose sizes are closer than this tie


@dataclass(frozen=True)
class Goal:
    words: str  # such as "gives another class"
    output: int  # the one that it watches
    is_reached: Callable[[Array], Array]  # from (K, n) predictions, for each


@dataclass(frozen=True)
class Proposal:
    changes: Changes
    size: float  # the sum of its features' `Moves.sizes`
    margin: Array
    prediction: Array


@dataclass(frozen=True)
class Question:
    """What may change."""

    axes: Mapping[int, Axis]  # of the features that may
    fixed: frozenset[int]  # those that the user holds still
    directions: Mapping[int, int]  # +1 where a feature may only rise, and −1 only fall
    most: int  # features at once


@dataclass(frozen=True)
class Answer:
    rows: Rows
    row: int
    question: Question
    goal: Goal | None
    is_there: bool = False  # it reaches the goal as it is
    singles: Sequence[Proposal] = ()  # for each feature that can reach it alone; smallest first
    best: Proposal | None = None

    @property
    def output(self) -> int:
        return self.goal.output if self.goal else int(self.rows.predictions[:, self.row].argmax())

    def changed(self, proposal: Proposal) -> NewRow:
        features = self.rows.model.features
        changes = {features[i].name: value for i, value in proposal.changes.items()}
        return self.rows.cells[self.row] | changes

    def search(self) -> "Search":
        assert self.goal is not None
        return Search(self.rows, self.row, self.goal, self.question.axes, self.question.directions)


def answers(
    rows: Rows,
    goals: Sequence[Goal | None],
    question: Question,
    progress: Callable[[int, int], None] | None = None,
) -> list[Answer]:
    """For each row and its goal. Where the fitted object is at hand, it confirms every proposal."""
    found: list[Answer] = []

    def tick(share: float) -> None:
        if progress:
            progress(round(1000 * (len(found) + share)), 1000 * len(rows))

    for row, goal in enumerate(goals):
        tick(0)
        is_there = bool(goal and goal.is_reached(rows.predictions[:, [row]])[0])
        answer = Answer(rows, row, question, goal, is_there)
        if goal and not is_there:
            search = answer.search()
            singles = search.singles()
            best = singles[0] if singles else None
            if question.most > 1:
                best = search.pair(best.size if best else np.inf, tick) or best
            answer = replace(answer, singles=singles if len(rows) == 1 else (), best=best)
        found.append(answer)
    proposed = [(x, each) for x in found if x.best for each in (x.best, *x.singles)]
    if rows.model.ask and proposed:
        changed = {
            f"{rows.names[answer.row]}, as changed by proposal {n + 1}": answer.changed(proposal)
            for n, (answer, proposal) in enumerate(proposed)
        }
        rows.model.ask(Rows(rows.model, changed))
    return found


Trial = tuple[float, Changes]  # a size, and the changes


@dataclass(frozen=True)
class Search:
    """For one of the rows."""

    rows: Rows
    row: int
    goal: Goal
    axes: Mapping[int, Axis]  # of the features that may change
    directions: Mapping[int, int]

    @cached_property
    def moves(self) -> dict[int, Moves]:
        x = self.rows.X[:, self.row]
        moves = {i: axis.moves(x[i], self.directions.get(i, 0)) for i, axis in self.axes.items()}
        return {i: each for i, each in moves.items() if len(each.values)}

    @cached_property
    def _in_statistics(self) -> set[int]:
        """Features that reach the trees through a statistic too. Their boxes are not plain."""
        statistics = self.rows.model.statistics
        return {i for each in statistics for i in (*each.features, *dict(each.borders))}

    def _boxes(self, x: Array, moves: Mapping[int, Moves], most: int) -> Boxes:
        return Boxes(self.rows.model, x, self.rows.starts[:, self.row], moves, most)

    @cached_property
    def _doubt(self) -> Array:
        """A (K, 1) bound on how far rounding can put the library's margins from those of boxes."""
        model, margins = self.rows.model, self.rows.margins[:, self.row]
        digit = 1e-7 if margins.dtype == np.float32 else 1e-14
        sizes = np.r_[margins, model.base, model.forest.value[model.leaves]].astype(float)
        doubt = np.full((len(margins), 1), digit * len(model.trees) * np.abs(sizes).max())
        # The goal's output moves against the others, or softmax would undo it.
        doubt[self.goal.output :: len(margins) // model.n_folds] *= -1
        return doubt

    def _shortlist(self, margins: Array, sizes: Array) -> Array:
        """The smallest that is sure to reach the goal, and any before it that may."""
        predict = self.rows.model.predict
        one = self.goal.is_reached(predict(margins + self._doubt))
        other = self.goal.is_reached(predict(margins - self._doubt))
        may = np.flatnonzero(one | other)
        is_sure = (one & other)[may]
        if not is_sure.any():
            return may
        sure = may[is_sure][sizes[may[is_sure]].argmin()]
        return np.sort(np.r_[may[~is_sure & (sizes[may] <= sizes[sure])], sure])

    def _walked(self, trials: list[Trial]) -> list[Proposal]:
        """Those that do reach the goal, the smallest first. Ties keep their order."""
        if not trials:
            return []
        tried = varied(self.rows, [(self.row, changes) for _, changes in trials])
        found = [
            Proposal(trials[i][1], trials[i][0], tried.margins[:, i], tried.predictions[:, i])
            for i in np.flatnonzero(self.goal.is_reached(tried.predictions))
        ]
        return sorted(found, key=lambda proposal: round(proposal.size / SAME_SIZE))

    def singles(self) -> list[Proposal]:
        """For each feature that can reach the goal alone, its smallest change. Smallest first."""
        boxes = self._boxes(self.rows.X[:, self.row], self.moves, 1)
        trials: list[Trial] = []
        for i, moves in self.moves.items():
            tried = np.arange(len(moves.values))
            if i not in self._in_statistics:
                tried = self._shortlist(boxes.along(i), moves.sizes)
            trials += [(moves.sizes.item(at), {i: moves.values.item(at)}) for at in tried]
        smallest: dict[tuple[int, ...], Proposal] = {}
        for proposal in self._walked(trials):
            smallest.setdefault(tuple(proposal.changes), proposal)
        return list(smallest.values())

    def pair(self, below: float, tick: Callable[[float], None]) -> Proposal | None:
        """The smallest change of two features, if its size is `below` that. `tick` gets a share."""
        limit = below - SAME_SIZE
        moves = {i: each.take(each.sizes < limit) for i, each in self.moves.items()}
        moves = {i: each for i, each in moves.items() if len(each.values)}
        plain = self._boxes(self.rows.X[:, self.row], moves, 2)
        pairs, best = list(combinations(moves, 2)), None
        for done, (i, j) in enumerate(pairs):
            tick(done / len(pairs))
            if moves[i].sizes.min() + moves[j].sizes.min() >= limit:
                continue
            if self._in_statistics & {i, j}:
                trials = list(self._trials_by_part({i: moves[i], j: moves[j]}, limit))
            else:
                trials = self._trials(plain, i, j, limit)
            if found := self._walked(trials):
                best = found[0]
                limit = best.size - SAME_SIZE
        return best

    def _trials(self, boxes: Boxes, i: int, j: int, limit: float) -> list[Trial]:
        grid = boxes.grid(i, j)
        one, other = boxes.moves[i].take(grid.first), boxes.moves[j].take(grid.second)
        sizes = np.add.outer(one.sizes, other.sizes).ravel()
        small = np.flatnonzero(sizes < limit)
        margins = grid.margins.reshape(-1, len(sizes)).take(small, axis=1)
        trials: list[Trial] = []
        for at in small[self._shortlist(margins, sizes[small])].tolist():
            row, column = divmod(at, len(other.sizes))
            trials.append((sizes.item(at), {i: one.values.item(row), j: other.values.item(column)}))
        return trials

    def _trials_by_part(self, moves: dict[int, Moves], limit: float) -> Iterator[Trial]:
        """The grid in parts, within each of which the statistics stay as they are."""
        i, j = moves
        parts = [
            {i: one, j: other}
            for one, other in product(self._parts(i, moves[i]), self._parts(j, moves[j]))
            if one.sizes.min() + other.sizes.min() < limit
        ]
        firsts = [{k: each.values.item(0) for k, each in part.items()} for part in parts]
        X = varied(self.rows, [(self.row, changes) for changes in firsts]).X
        for part, changes, x in zip(parts, firsts, X.T, strict=True):
            if len(part[i].values) == len(part[j].values) == 1:
                yield part[i].sizes.item() + part[j].sizes.item(), changes
            else:
                yield from self._trials(self._boxes(x, part, 2), i, j, limit)

    def _parts(self, feature: int, moves: Moves) -> list[Moves]:
        axis = self.axes[feature]
        if isinstance(axis, Numbers):
            part_of = axis.borders.searchsorted(moves.held, side="right")
        else:
            part_of = np.arange(len(moves.held)) * (feature in self._in_statistics)
        return [moves.take(part_of == part) for part in sorted(set(part_of.tolist()))]

    # Neither of these is advice. But where nothing else reaches the goal, the page tells of them.

    def by_gaps(self) -> list[int]:
        """The features that reach the goal by going missing, if the model allows that."""
        return [i for i in self.axes if self._any_reaches(i, [None])]

    def by_nameless_categories(self) -> list[int]:
        return [
            i
            for i, axis in self.axes.items()
            if isinstance(axis, Categories) and self._any_reaches(i, list(axis.nameless))
        ]

    def _any_reaches(self, feature: int, values: list[Cell]) -> bool:
        with suppress(InputError):
            return bool(self._walked([(1, {feature: value}) for value in values]))
        return False
