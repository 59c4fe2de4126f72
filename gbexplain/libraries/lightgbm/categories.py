"""Whose categories a LightGBM file lists.

The file has the names of each pandas category column, in the columns' order, but does not say
which columns they were. An ordered one is split as a number, on its codes, so it looks like any
column of small whole numbers. The library goes by the types of the frame that it is asked about.
Without a frame, the cells of the rows have to show it.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from gbexplain.engine.forest import Forest
from gbexplain.libraries.labels import label
from gbexplain.libraries.lightgbm.text_format import Contents
from gbexplain.problem.errors import listing
from gbexplain.problem.numbers import typed_number
from gbexplain.trees.model import Model, codes_used
from gbexplain.trees.rows import name_them

Placing = tuple[int, ...]  # the feature of each list


class Lists:
    def __init__(self, file: Contents, forest: Forest, where: str):
        self.names = [list(map(label, names)) for names in file.category_names]
        self.ranges = file.ranges
        self.where = where
        self.split_on = set(forest.feature[forest.splits].tolist())
        coded = {i for i, seen in enumerate(file.ranges) if isinstance(seen, list)}
        coded |= set(forest.feature[list(forest.categories)].tolist())
        self.codes = {i: codes_used(forest, i) for i in coded}

    def settle(
        self,
        model: Model,
        cells_of: Callable[[int], Iterable[Any]],
        declared: Collection[int] | None,
    ) -> Model:
        """The model with each list as the levels of its feature, or else with a doubt."""
        placings = [tuple(sorted(declared or ()))]
        is_assumed = False
        if len(placings[0]) != len(self.names) or not all(map(self._fits, self.names, placings[0])):
            placings = self._likeliest(cells_of, prefers_coded=True)
            is_assumed = len(placings) == 1 and len(self._likeliest(cells_of, False)) > 1
        named = dict(zip(placings[0], self.names, strict=True)) if len(placings) == 1 else {}
        levels = self.codes | named
        features = [
            replace(feature, levels=tuple(levels[i]) if i in levels else None)
            for i, feature in enumerate(model.features)
        ]
        shown = listing((f"[{listing(names, 3)}]" for names in self.names), 3)
        doubt = f"{self.where} does not say which features have the categories {shown}."
        notes = tuple(note for note in model.notes if not note.startswith(doubt))
        if is_assumed:
            owners = listing(model.features[i].name for i in named)
            taken = f"They are taken to be those of {owners}; --categories names another."
            notes += (f"{doubt} {taken}",)
        return replace(
            model,
            notes=notes,
            features=features,
            coded=frozenset(self.codes.keys() - named.keys()),
            doubt=None if len(placings) == 1 else f"{doubt} {name_them('NAME')}",
        )

    def _fits(self, names: list[str], feature: int) -> bool:
        """Whether all that the feature held in training can be codes of these names."""
        seen = self.ranges[feature] or ()
        if feature in self.codes:
            return max([len(self.codes[feature]) - 1, *seen]) < len(names)
        return all(0 <= end < len(names) and end == int(end) for end in seen)

    def _evidence(self, names: list[str], feature: int, cells: Iterable[Any]) -> int:
        """How strongly a feature looks like the one with these names."""
        texts = {label(cell).strip() for cell in cells if cell is not None and cell == cell}
        numbers = {typed_number(text) for text in texts - {""}}
        if None in numbers:  # only a category can be text
            return 4 if texts & set(names) else 3
        named = set(map(typed_number, names))
        highest = max(self.ranges[feature] or [len(names) - 1])
        codes = {number for number in numbers if number is not None and 0 <= number <= highest}
        has_name_that_is_no_code = bool((numbers - codes) & named)
        has_code_that_is_no_name = bool(codes - named)
        return has_name_that_is_no_code - has_code_that_is_no_name

    def _likeliest(
        self, cells_of: Callable[[int], Iterable[Any]], prefers_coded: bool
    ) -> list[Placing]:
        """The placing with the most evidence, or two that have as much and read rows differently.

        `best[k]` has the total and the placings of the first k lists, among the features so far.
        With `prefers_coded`, that a feature is split by category counts as evidence too.
        """
        best: dict[int, tuple[int, list[Placing]]] = {0: (0, [()])}
        for feature in range(len(self.ranges)):
            for k, (total, placings) in list(best.items()):
                if k == len(self.names) or not self._fits(self.names[k], feature):
                    continue
                total += self._evidence(self.names[k], feature, cells_of(feature))
                total += prefers_coded and feature in self.codes
                longer = [(*placing, feature) for placing in placings]
                so_far, rivals = best.get(k + 1, (total, []))
                if total >= so_far:
                    tied = [*rivals, *longer] if total == so_far else longer
                    different = {self._effect(placing): placing for placing in reversed(tied)}
                    best[k + 1] = total, list(different.values())[:2]
        return best[len(self.names)][1] if len(self.names) in best else []

    def _effect(self, placing: Placing) -> tuple[tuple[int, tuple[str, ...]], ...]:
        """A list changes nothing if its feature is never split on, or its names are its codes."""
        return tuple(
            (feature, tuple(names))
            for feature, names in zip(placing, self.names, strict=False)
            if feature in self.split_on and names != list(map(str, range(len(names))))
        )
