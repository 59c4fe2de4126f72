"""From G and H to a split's gain, whether a table gave those sums or a saved model's leaves."""

from collections.abc import Callable, Sequence

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Expression, Symbol, equal
from gbexplain.narrate.page import AnyPage, Blocks
from gbexplain.narrate.run.narrator import Lines
from gbexplain.narrate.worked_line import sum_line, symbols_of, worked
from gbexplain.steps.step import Place, Step

Family = Sequence[Place]  # a split's left side, its right side and their parent


def introduce(node: Place, gain: Step) -> Blocks:
    yield Paragraph(
        "Each side of a split adds up its gradients to G and its hessians to H. "
        "Its similarity score S is high when its residuals point the same way. "
        "The gain is how much the left and right sides add to the score of their parent P, "
        "the same rows undivided. The highest gain wins."
    )
    lines: Lines = [
        ("Similarity", equal(Symbol("S"), symbols_of(node.step_named("similarity")))),
        ("A split", equal(Symbol("Gain"), symbols_of(gain))),
    ]
    if node.has("shrunk"):
        shrunk = node.step_named("shrunk")
        lines.insert(0, ("Shrunk by α", equal(shrunk.symbol, symbols_of(shrunk))))
    yield Equations(lines)


def parent_sums(page: AnyPage, family: Family) -> Lines:
    lines: Lines = []
    for label, name in (("Parent", "G"), ("", "H")):
        *sides, parent = (each.step_named(name) for each in family)
        lines.append((label, sum_line(page.figures, sides, parent)))
    return lines


def to_gain(page: AnyPage, family: Family, gain: Step, line: Callable[[Step], Expression]) -> Lines:
    lines: Lines = []
    for label, name in (
        ("Shrunk by α", "shrunk"),
        ("Best weight", "free_weight"),
        ("Within limits", "bounded_weight"),
        ("Similarity", "similarity"),
    ):
        if family[0].has(name):
            lines += zip((label, "", ""), (line(x.step_named(name)) for x in family), strict=True)
    before = [symbols_of(gain)] if page.first("gain in symbols") else []
    return [*lines, ("Gain", worked(page.figures, gain, *before))]
