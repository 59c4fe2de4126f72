"""The terms of a long sum that a page gives as one number, such as "5 others"."""

from collections.abc import Iterable, Sequence

from gbexplain.expression import Expression, total
from gbexplain.steps.step import Definition, Key, Place, Step, step


def largest_first(terms: Iterable[Step]) -> list[Step]:
    return sorted(terms, key=lambda term: -abs(term.value))


class Others(Place):
    def __init__(self, under: str, noun: str, terms: Sequence[Expression], whole: str):
        """Its key extends `under`. The terms are those of some `noun`, in the sum `whole`."""
        self.at = Key("", name=under)
        self.noun = noun
        self.terms = terms
        self.of = whole

    @step("others", "the sum", "fixed", obscurity=0.9)
    def others(self) -> Expression:
        return total(list(self.terms))

    def has(self, name: str) -> bool:
        return bool(self.terms)

    def key(self, name: str) -> str:
        return f"{self.at.name}.{name}[{self.noun}]"

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} over the {self.noun} that a page does not list, of {self.of}"
