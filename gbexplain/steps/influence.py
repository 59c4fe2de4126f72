"""A training row's part in another row's prediction. `trace/influence/` has the kernels."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from gbexplain.engine.tree import TreePlace, rows_by_leaf
from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Operation,
    Symbol,
    Value,
    Words,
    apply,
    leaves,
    rewrite,
    total,
)
from gbexplain.problem.errors import require
from gbexplain.steps.givens import InRun
from gbexplain.steps.nodes import Group
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Entry,
    Given,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Step,
    one_of,
    starts_with,
    step,
)
from gbexplain.trace.influence.credits import Credits, NoCredit, Terms, rate_of, terms_of
from gbexplain.trace.influence.target_weights import TargetWeights, why_no_target_weights

_IN_ONE_TREE = ("term", "partial_weight")
_LISTED_ROWS, _LISTED_ITERATIONS = 10, 20


def _without_double_minus(formula: Expression) -> Expression:
    match formula:
        case Operation(operator="Negate", operands=(Operation(operator="Negate") as inner,)):
            return inner.operands[0]
        case Operation():
            return apply(formula.operator, *map(_without_double_minus, formula.operands))
    return formula


class Influence(InRun):
    """The key's name is the asked row's ID, and its cell is the training row."""

    run: AnyRun
    head = "influence"

    def __init__(self, run: AnyRun, at: Key, weights: TargetWeights):
        super().__init__(run, at)
        self.weights = weights
        self.credits = weights.credits
        self.place = TreePlace(at.iteration, at.tree)

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        return [
            cls.head,
            key.name,
            f"iteration{key.iteration}" if key.iteration else None,
            f"class[{run.classes[key.tree]}]" if run.classes else None,
            key.field,
            None if key.cell is None else run.data.row_id(key.cell),
        ]

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        asked, rest = starts_with(rest, run.data.ids)
        parts = re.fullmatch(
            r"(?is)(?:iteration(\d{1,9})\.)?(?:(class\[.*?\])\.)?(\w+)\.(.+)", rest
        )
        if not parts or bool(parts[2]) != bool(run.classes):
            raise NoSuchKey
        field, iteration = one_of(parts[3], tuple(cls.definitions())), int(parts[1] or 0)
        if (field in _IN_ONE_TREE) != bool(iteration) or iteration > run.settings.iterations:
            raise NoSuchKey
        return Key(
            field,
            iteration,
            tree=run.class_named(parts[2], text) if parts[2] else 0,
            name=run.data.ids[asked],
            cell=require(parts[4], run.data.ids, "row", text),
        )

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Influence":
        def make() -> TargetWeights:
            return TargetWeights(Credits(run.trace, run.setup.X[:, run.data.ids.index(key.name)]))

        return cls(run, key._replace(field=""), run.once((cls, key.name), make))

    @classmethod
    def listed(cls, run: AnyRun) -> Iterator[Entry]:
        if run.data.n_rows > _LISTED_ROWS or run.settings.iterations > _LISTED_ITERATIONS:
            return
        with suppress(NoSuchNumber):
            for asked in run.data.ids:
                for k in range(run.n_margins):
                    whole = cls.find(run, Key("", tree=k, name=asked))
                    whole.check()
                    for row in range(run.data.n_rows):
                        yield from whole.of(row).entries(1.5, ("credit", "target_weight"))

    def of(self, row: int | None, iteration: int = 0) -> "Influence":
        return Influence(self.run, self.at._replace(cell=row, iteration=iteration), self.weights)

    def check(self) -> None:
        try:
            self.credits.totals  # noqa: B018
        except NoCredit as refusal:
            raise NoSuchNumber(refusal.reason) from None

    def has(self, name: str) -> bool:
        if name in ("target_weight", "partial_weight"):
            return not why_no_target_weights(self.run.trace)
        return name == "credit" or (name == "term" and self.at.cell in self._terms.rows)

    def step_named(self, name: str) -> Step:
        if name == "term" and not self.has(name):
            raise NoSuchNumber(f"that row had no part in the leaf that row {self.at.name} reaches")
        if name.endswith("weight") and (reason := why_no_target_weights(self.run.trace)):
            raise NoSuchNumber(reason.replace("they need", "target weights need"))
        return super().step_named(name)

    @property
    def _row(self) -> int:
        assert self.at.cell is not None
        return self.at.cell

    @cached_property
    def _terms(self) -> Terms:
        return terms_of(self.run.tree(*self.place), self.credits.leaves[self.place])

    def _group(self, path: str) -> Group:
        group: Group = self.run.group(Key("", *self.place, path))
        return group

    def _output_with(self, leaf: Group, G: Expression, residual_sum: Expression) -> Expression:
        """The method's own formula for a leaf, with something else in place of its sum."""

        def replaced(part: Any) -> Expression:
            name = part.name if isinstance(part, Step) and part.place is leaf else ""
            return {"G": G, "shrunk": G, "residual_sum": residual_sum}.get(name, part)

        weight = _without_double_minus(rewrite(leaf.weight_formula(), replaced))
        output: Expression = self.run.setting("eta") * weight
        return output

    @step("term", "the term", "fixed", obscurity=None)
    def term(self) -> Expression:
        path, form = self.credits.leaves[self.place], self._terms.form
        leaf = self._group(path)
        if not leaf.has("weight"):  # a lone tree's leaf is the mean of its rows' targets
            targets = next(x for x in leaves(leaf.output.expression) if isinstance(x, Each))
            return targets.term(self._row) / leaf.size
        row, sums = leaf.row(self._row), leaf.sums
        if not rate_of(leaf.node.tree.inputs, leaf.node.tree.grown, path, sums.H):
            return Constant(0) if not leaf.grown.output else leaf.output / leaf.n
        plain = self._output_with(leaf, row.gradients, self.run.weighted(row.residuals, self._row))
        free = self._output_with(leaf, leaf.G, leaf.residual_sum)
        share = row.hessians / leaf.H if sums.H else 1 / leaf.n
        return {
            "plain": plain,
            "scaled": leaf.output * row.gradients / leaf.G,
            "replaced": leaf.output * share,
            "extended": plain + (leaf.output - free) * share,
        }[form]

    def terms(self) -> list["Influence"]:
        shared = self.credits.shared_with(self._row, self.at.tree)
        return [self.of(self._row, place.iteration) for place in shared]

    @step(
        "credit",
        "the credit",
        "fixed",
        hint=("Add up the row's terms in the leaves that the two rows share.", "influence"),
    )
    def credit(self) -> Expression:
        return total([each.term for each in self.terms()] or [Constant(0)])

    def _partial_weights(self, iteration: int, rows: Value) -> Expression:
        return total(Each(lambda row: self.of(row, iteration).partial_weight, rows))

    @step("k", "the weight, through the trees from here on, of the target", "fixed", obscurity=None)
    def partial_weight(self) -> Expression:
        run, iteration = self.run, self.at.iteration
        if self.at.cell is None:
            return Given("", "k", self.weights.from_tree(iteration))
        is_last = iteration == run.settings.iterations
        later = Constant(0) if is_last else self.of(self._row, iteration + 1).partial_weight
        path = self.credits.leaves_of(self._row).get(self.place)
        tree = run.tree(iteration)
        if path is None or not rate_of(tree.inputs, tree.grown, path, tree.grown[path].cover):
            return later
        weight = run.row_weight(run.data, self._row) or Constant(1)
        leaf = self._group(path)
        part = (
            self._output_with(leaf, -weight, weight) if leaf.has("weight") else weight / leaf.size
        )
        is_reached = Constant(int(path == self.credits.leaves[self.place]))
        if is_last:
            return part * is_reached
        rows = rows_by_leaf(tree.grown, run.setup.X)[path]
        return later + part * (is_reached - self._partial_weights(iteration + 1, rows))

    @step("k", "the weight of the target", "fixed")
    def target_weight(self) -> Expression:
        run, in_trees = self.run, self.of(self._row, 1).partial_weight
        if not self.weights.base_is_mean:
            return in_trees
        in_base = run.weighted(1 - self._partial_weights(1, run.all_rows), self._row)
        formula: Expression = in_trees + in_base / run.count(run.all_rows)
        return formula

    def recorded(self, name: str) -> Value | None:
        if name == "term":
            return self._terms.values[self._terms.rows.searchsorted(self._row)]
        if name == "credit":
            return self.credits.totals.credits[self.at.tree, self._row]
        if name == "target_weight":
            return self.weights.values[self._row]
        column = self.weights.from_tree(self.at.iteration)
        return column if self.at.cell is None else column[self.at.cell]

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "credit":
            return Words("credit")
        return Symbol(definition.symbol, self.at.iteration or "")

    def describe(self, definition: Definition) -> str:
        row = "each row" if self.at.cell is None else f"row {self.run.data.row_id(self.at.cell)}"
        when = f", in iteration {self.at.iteration}" if self.at.iteration else ""
        of_class = f", class {self.run.classes[self.at.tree]}" if self.run.classes else ""
        return f"{definition.words} of {row} in the raw score of row {self.at.name}{when}{of_class}"
