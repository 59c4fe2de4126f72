"""One row's prediction as steps: what each tree adds, the raw score, and the link."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value, Words, rewrite, total
from gbexplain.losses import links
from gbexplain.steps.finished import AllVotes, Followed, InModel, mean_of
from gbexplain.steps.model_figures import dotted, tree_name
from gbexplain.steps.others import Others, largest_first
from gbexplain.steps.step import Definition, Given, Key, Step, step
from gbexplain.trees.last_steps import Arithmetic
from gbexplain.trees.model import Statistic

LISTED_TREES = 30  # in a ledger, over all its outputs
LISTED_TOTALS = 10  # of features


class _OfRow(InModel):
    def __init__(self, row: Followed, k: int, last: str | None = None):
        """`last` ends its keys."""
        model = row.steps.model
        cell = k if len(model.base) > 1 else None
        super().__init__(row.steps, Key("", model.n_iterations, name=row.label, cell=cell))
        self.row = row
        self.last = last

    @property
    def k(self) -> int:
        return self.at.cell or 0

    def key(self, name: str) -> str:
        return dotted(name, self.row.label, self.model.output_names[self.k], self.last)

    def describe(self, definition: Definition) -> str:
        name = self.model.output_names[self.k]
        of = f" of {'class ' if self.model.classes else ''}{name}" if name else ""
        return f"{definition.words} for {self.row.name}{of}"


class Predicted(_OfRow):
    """One output, after all the trees."""

    def of_class(self, k: int) -> "Predicted":
        return Predicted(self.row, k)

    def added(self, tree: int) -> Expression:
        return AfterTree(self.row, tree).added

    @step("F", "the raw score F", "fixed", hint=lambda run: run.hint(Key("margins")))
    def predict_margin(self) -> Expression:
        if self.model.is_mean:
            leaves = [self.row.leaves[tree] for tree in self.row.trees(self.k)]
            return self.steps.averaged(total(list(map(self.steps.answer, leaves))))
        start = self.steps.start(self.row, self.k)
        return total([start, *map(self.added, self.row.trees(self.k))])

    @step(
        "prediction",
        "the prediction",
        "fixed",
        obscurity=0,
        hint=lambda run: run.hint(Key("predictions")),
    )
    def predict(self) -> Expression:
        if self.model.last_steps:
            return self._last_line()
        link = self.model.link
        if self.model.is_mean or (link.is_identity and not self.model.classes):
            return self.predict_margin.expression
        margins = [self.of_class(k).predict_margin for k in range(len(self.model.base))]
        if link.is_sorted:
            return sorted(margins, key=lambda margin: margin.value)[self.k]
        if link.formula is links.stacked and self.k:
            return links.stacked([self.of_class(self.k - 1).predict, margins[self.k]], 1)
        shares_votes = self.model.leaves_hold == "votes" and link.gives_probabilities
        divisor = AllVotes(self.steps).total_alpha if shares_votes else None
        return link.of(margins, self.k, divisor)

    def _last_line(self) -> Expression:
        """Of the arithmetic that a wrapper does after the link, the line that gives this output."""
        value = self.predict.value
        lines = reversed(last_lines(self.row)[-1])
        own = (line.expression for line in lines if math.isclose(line.value, value))
        return next(own, Constant(value))

    def has(self, name: str) -> bool:
        """Several models that are averaged have more raw scores than predictions."""
        is_extra = name == "predict" and self.k >= len(self.row.rows.predictions)
        return super().has(name) and not is_extra

    @property
    def folded(self) -> list[int]:
        """The trees that a long ledger gives together: all but its first few and its last."""
        n_listed = max(LISTED_TREES // len(self.model.base) - 1, 1)
        trees = self.row.trees(self.k)[n_listed:-1]
        return trees if len(self.model.trees) > LISTED_TREES and len(trees) > 1 else []

    @property
    def other_trees(self) -> Others:
        margin = self.predict_margin
        return Others(margin.key, "trees", list(map(self.added, self.folded)), margin.words)

    @cached_property
    def totals(self) -> list[Step]:
        """Of each feature on the row's paths, with the largest first."""
        by_feature = self.row.ledger.by_feature
        players = map(self.model.player_names.index, by_feature.totals if by_feature else ())
        return largest_first(AlongPaths(self.row, self.k, i).predict_total for i in players)

    @property
    def other_features(self) -> Others:
        whole = f"the totals along the paths of {self.row.name}"
        return Others(self.key("predict_total"), "features", self.totals[LISTED_TOTALS:], whole)

    def describe(self, definition: Definition) -> str:
        if self.model.is_mean and definition.name == "predict_margin":
            definition = replace(definition, words="the mean F of the trees")
        return super().describe(definition)

    def recorded(self, name: str) -> Value | None:
        rows = self.row.rows
        return (rows.predictions if name == "predict" else rows.margins)[self.k, self.row.index]


class AfterLink(_OfRow):
    """A line of a wrapper's arithmetic, such as a calibration."""

    def __init__(self, row: Followed, line: Arithmetic, earlier: list[Step], number: int):
        super().__init__(row, 0, f"line{number}")
        self.at = self.at._replace(name=line.label)
        self.line = line
        self.earlier = earlier  # the raw scores, and the lines above this one

    @step("", "the arithmetic after the trees", "fixed")
    def predict_after(self) -> Expression:
        is_copy = isinstance(self.line.formula, Given)
        return self.line.formula if is_copy else rewrite(self.line.formula, self._source)

    def _source(self, number: Expression) -> Expression:
        """An input is known by its value, unless that is a whole number or could be two things."""
        if not isinstance(number, Given) or not number.value % 1:
            return number
        same = [each for each in self.earlier if each.value == number.value]
        return same[0] if len(same) == 1 else number

    def recorded(self, name: str) -> Value | None:
        return self.line.result

    def key(self, name: str) -> str:
        return dotted(name, self.row.label, self.last)

    def symbol(self, definition: Definition) -> Expression:
        return self.line.name

    def describe(self, definition: Definition) -> str:
        return f"a line of {definition.words} for {self.row.name}"


def last_lines(row: Followed) -> list[list[Step]]:
    """For each of a model's last steps, its lines."""
    model = row.steps.model
    margins = row.rows.margins[:, [row.index]]
    so_far = model.link.predict(margins)
    earlier = [Predicted(row, k).predict_margin for k in range(len(margins))]
    numbers = count(1)
    found: list[list[Step]] = []
    for last in model.last_steps:
        found.append([])
        for line in last.lines(margins, so_far, lambda x: Given("", "x", float(x), style="short")):
            found[-1].append(AfterLink(row, line, earlier.copy(), next(numbers)).predict_after)
            if line.result not in margins:
                earlier.append(found[-1][-1])
        so_far = last.apply(margins, so_far)
    return found


class AfterTree(_OfRow):
    def __init__(self, row: Followed, tree: int):
        super().__init__(row, int(row.steps.forest.outputs[tree]), row.steps.iteration_key(tree))
        self.tree = tree
        self.leaf = row.leaves[tree]

    @property
    def is_linear(self) -> bool:
        """Whether its leaf is a linear model, and the row has every value that it takes."""
        line = self.forest.linear.get(self.leaf)
        return bool(
            line and not np.isnan(self.row.rows.X[list(line.features), self.row.index]).any()
        )

    @property
    def added(self) -> Expression:
        return self.predict_output if self.is_linear else self.steps.output(self.leaf)

    @property
    def weight(self) -> Step | None:
        """A linear leaf has no one weight."""
        return self.steps.weight(self.leaf) if self.model.eta and not self.is_linear else None

    @property
    def margin(self) -> Step:
        return self.steps.margin_in_table(self.row, self.tree) or self.predict_margin

    @step("adds", "what the linear leaf adds", "fixed")
    def predict_output(self) -> Expression:
        line = self.forest.linear[self.leaf]
        values = self.row.rows.X[list(line.features), self.row.index].tolist()
        terms = [
            Given("", "slope", slope, style="short") * Given("", "x", value)
            for slope, value in zip(line.slopes, values, strict=True)
        ]
        return total([Given("", "constant", line.constant, style="short"), *terms])

    @step("F", "the raw score F", "fixed")
    def predict_margin(self) -> Expression:
        trees = self.row.trees(self.k)
        position = trees.index(self.tree)
        if not position:
            return self.steps.start(self.row, self.k) + self.added
        return AfterTree(self.row, trees[position - 1]).margin + self.added

    def has(self, name: str) -> bool:
        return self.is_linear if name == "predict_output" else True

    def recorded(self, name: str) -> Value | None:
        return self.row.ledger.steps[self.tree].margin if name == "predict_margin" else None

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "predict_output":
            return Words("adds")
        return Symbol("F", int(self.forest.iterations[self.tree]))

    def describe(self, definition: Definition) -> str:
        when = "in" if definition.name == "predict_output" else "after"
        return f"{definition.words} for {self.row.name} {when} {tree_name(self.model, self.tree)}"


class AlongPaths(_OfRow):
    """Each comparison moves the row to leaves with another mean. Its feature gets the change."""

    def __init__(self, row: Followed, k: int, player: int):
        super().__init__(row, k, row.steps.model.player_names[player])
        self.at = self.at._replace(name=self.last)
        self.player = player

    @step("total", "the total", "fixed")
    def predict_total(self) -> Expression:
        changes: list[Expression] = [
            mean_of(self.steps, below) - mean_of(self.steps, above)
            for tree in self.row.trees(self.k)
            for above, below in pairwise(self.forest.way_to(self.row.leaves[tree]))
            if self.model.player_at[above] == self.player
        ]
        return total(changes or [Constant(0)])

    def recorded(self, name: str) -> Value | None:
        by_feature = self.row.ledger.by_feature
        totals = by_feature.totals.get(self.last or "") if by_feature else None
        return 0 if totals is None else np.ravel(totals).tolist()[self.k]

    def describe(self, definition: Definition) -> str:
        name = self.model.output_names[self.k]
        of = f" for class {name}" if name else ""
        return f"the total that {self.last} adds{of} along the paths of {self.row.name}"


class OfCategories(_OfRow):
    """A target statistic: the number that CatBoost makes from a row's categories."""

    def __init__(self, row: Followed, statistic: Statistic):
        super().__init__(row, 0, statistic.name)
        self.statistic = statistic

    @step("", "the target statistic", "fixed")
    def predict_statistic(self) -> Expression:
        hits, rows = self.statistic.counts(self.row.rows.in_order[self.row.index])
        return self.statistic.formula(
            Given("", "hits", hits, style="short"),
            Given("", "rows", rows, style="short"),
            lambda constant: Given("", "c", constant),
        )

    def key(self, name: str) -> str:
        return dotted(name, self.row.label, self.last)

    def symbol(self, definition: Definition) -> Expression:
        return Words(self.statistic.name)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.last} for {self.row.name}"
