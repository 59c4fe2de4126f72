"""What a practice question states before it asks: where the rows go, and the numbers to use."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from gbexplain.document import Paragraph, Table, Text, joined
from gbexplain.exercises.practice import LONGEST_SUM, is_a_count
from gbexplain.expression import Expression, Symbol, decided, leaves
from gbexplain.narrate.page import Blocks, Column, Page, capitalised, table
from gbexplain.narrate.run import introduction
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.problem.errors import listing
from gbexplain.problem.splits import ROOT, branches_of, path_of
from gbexplain.steps.base import Base
from gbexplain.steps.givens import OfEachClass, node_name
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row
from gbexplain.steps.step import Given, Key, Step
from gbexplain.steps.totals import NewRow

Number = Step | Given

_OF_A_CLASS = (*Base.definitions(), "margins", "predictions")


def _row_of(number: Number) -> int | None:
    return number.row if isinstance(number, Given) else number.place.row_number


def _is_probability(number: Number) -> bool:
    is_of_a_row = isinstance(number, Step) and isinstance(number.place, Row)
    return is_of_a_row and isinstance(number.symbol, Symbol) and number.symbol.name == "p"


class Premises:
    def __init__(self, page: Page, key: Key, given: Sequence[Number], working: Sequence[Step]):
        """`working` is the steps from the given numbers to the answer, which is the last."""
        self.page = page
        self.steps = page.steps
        self.key = key
        self.given = given
        self.working = working
        # Two more than a page shows, so that rounded inputs lead to the answer.
        self.figures = replace(page.figures, digits=page.figures.digits + 2)
        self._involved = [x for x in (*given, *working) if isinstance(x, Step)]

    def blocks(self, with_features: bool = False) -> Blocks:
        yield from self._places()
        cells: dict[Hashable, dict[int, Number]] = {}
        single: list[Number] = []
        for number in self.given:
            if (row := _row_of(number)) is None:
                single.append(number)
            elif isinstance(number, Step):
                cells.setdefault(number.identity, {})[row] = number
            else:
                cells.setdefault((number.letter, self._class_of(number)), {})[row] = number
        if len({row for column in cells.values() for row in column}) == 1 and not self.key.path:
            single[:0] = [number for column in cells.values() for number in column.values()]
        elif cells or self._counts_classes:
            yield self._table(list(cells.values()), with_features)
            firsts = (next(iter(column.values())) for column in cells.values())
            for step in firsts:  # a count that no question has introduced
                if isinstance(step, Step) and is_a_count(step):
                    yield Paragraph((step.symbol, f" is {step.definition.words}."))
        if single:
            yield Paragraph(("Given ", joined(map(self._stated, single)), "."))

    @property
    def _has_classes(self) -> bool:
        """Whether the node is scored by the classes of its rows."""
        return bool(self.key.path and self.steps.group(Key("", *self.key[1:4])).by_class)

    @property
    def _counts_classes(self) -> bool:
        is_counted = any(step.at.label is not None for step in self.working)
        return self._has_classes and (is_counted or self.key.field == "split")

    def symbol(self, number: Number) -> Expression:
        """A probability says which iteration it is from, where there is more than one."""
        if isinstance(number, Step) and _is_probability(number) and self._has_old_and_new_p:
            return Symbol("p", number.at.iteration)
        if isinstance(number, Given) and number.key.startswith("settings.base"):
            return Symbol(number.letter, 0)
        return number.symbol

    @cached_property
    def _has_old_and_new_p(self) -> bool:
        return len({step.at.iteration for step in self._involved if _is_probability(step)}) > 1

    def _places(self) -> Blocks:
        """The node that is asked about, or else the leaves that the answer draws on."""
        key = self.key
        if key.field in NewRow.definitions():
            row = introduction.row_text(self.page.problem.new_rows[key.name or ""])
            yield Paragraph(f"The row {key.name} has {row}.")
        yield from narrator_of(self.page).premises(key)
        if key.path:
            counts_rows = key.field in ("H", "n") and not key.candidate
            nodes = [Key("", *key[1:4])] if key.path != ROOT or counts_rows else []
        else:
            outputs = [step for step in self._involved if step.name == "output"]
            nodes = list({step.place.at for step in outputs if isinstance(step.place, Group)})
        if nodes:
            yield Paragraph(" ".join(self._whose(self.steps.group(at)) for at in sorted(nodes)))
        if not key.path and (strays := list(self._not_drawn())):
            yield Paragraph(" ".join(strays))

    def _not_drawn(self) -> Iterator[str]:
        """Where the rows go that are in no node, because the tree was grown without them."""
        for step in dict.fromkeys(self.working):
            if (row := step.place.row_number) is None:
                continue
            for leaf in leaves(decided(step.expression, step.value_of)):
                node = leaf.place if isinstance(leaf, Step) and leaf.name == "output" else None
                if isinstance(node, Group) and row not in node.rows:
                    name = self.page.data.row_id(row)
                    yield f"Row {name} was not drawn, and goes to {node_name(node.path)}."

    def _whose(self, node: Group) -> str:
        name, rows = capitalised(node.where()), self.page.which_rows(node.rows)
        if node.path == ROOT:
            return f"{name} has {rows}."
        branches = branches_of(node.path)
        conditions = []
        for depth, branch in enumerate(branches):
            above = self.steps.division(node.at._replace(path=path_of(branches[:depth])))
            conditions.append(above.split.condition(self.page.data.features, branch))
        return f"{name} has the rows with {listing(conditions, len(conditions))}: {rows}."

    def _class_of(self, number: Number) -> str | None:
        classes = self.steps.classes
        if isinstance(number, Given):
            ends = ((x, (f".class[{x}]", f"settings.base.{x}")) for x in classes)
            return next((name for name, endings in ends if number.key.endswith(endings)), None)
        at = number.at
        if not classes or at.tree < 0:
            return None
        return classes[number.place.k if isinstance(number.place, OfEachClass) else at.tree]

    @cached_property
    def _has_several_classes(self) -> bool:
        return len(set(filter(None, map(self._class_of, self.given)))) > 1

    @cached_property
    def _has_several_iterations(self) -> bool:
        return len({x.at.iteration for x in self._involved if isinstance(x.place, Group)}) > 1

    def _which(self, number: Number) -> str:
        """What its symbol does not say."""
        notes: list[str | None] = []
        if self._has_several_classes or (isinstance(number, Step) and number.name in _OF_A_CLASS):
            notes.append(self._class_of(number))
        if isinstance(number, Step) and number.at.path and self._has_several_iterations:
            notes.append(f"iteration {number.at.iteration}")
        if isinstance(number, Step) and number.name == "base" and not any(notes):
            notes.append("where rows start")
        return f" ({', '.join(filter(None, notes))})" if any(notes) else ""

    def _stated(self, number: Number) -> Text:
        value = self.figures.of(number, "whole" if number.style == "whole" else "short")
        sign = " " if value.text.startswith("≈") else " = "  # among fractions, one that is none
        return self.symbol(number), sign, value, self._which(number)

    def _table(self, columns: list[dict[int, Number]], with_features: bool) -> Table:
        key, data = self.key, self.page.data
        rows = sorted({row for column in columns for row in column})
        shown: list[Column] = [(self.page.id_column()[0], "l", list(map(data.row_id, rows)))]
        features = data.features if key.field == "split" else ()
        if key.path and self._has_classes:
            own = self.steps.node(key.iteration, key.tree, key.path).rows[:LONGEST_SUM].tolist()
            rows = sorted({*rows, *own})  # a stump's vote depends on its other side too
            shown[0] = shown[0][0], "l", list(map(data.row_id, rows))
            names = data.classes or ()
            classes = [introduction.cell_text(names[int(data.y[row])]) for row in rows]
            shown.append((data.target.name, "l", classes))
            weights = {row: self.steps.row(key.iteration - 1, 0, row).next_weight for row in rows}
            if any(weights.values()):
                columns = [{row: weight for row, weight in weights.items() if weight}]
        is_of_a_split = self.steps.kind(key).scope == "split" and key.field != "split"
        if key.candidate or is_of_a_split:
            place = key._replace(field="", side=None, cell=None)
            features = (data.features[self.steps.division(place).split.feature],)
        if with_features:
            features = data.features
        for position, feature in enumerate(features, start=1):
            texts = [introduction.cell_text(feature.cell(row)) for row in rows]
            shown.insert(position, (feature.name, "l" if feature.levels else "r", texts))
        for column in columns:
            first, numerals = next(iter(column.values())), self.figures.column(column.values())
            by_row = dict(zip(column, numerals, strict=True))
            header = self.symbol(first), self._which(first)
            shown.append((header, "r", [by_row.get(row, "") for row in rows]))
        return table(shown)
