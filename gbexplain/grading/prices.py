"""What a slip costs: part of the question in which it was first made, and nothing after that."""

from collections.abc import Mapping, Sequence

from gbexplain.grading.marks import Item
from gbexplain.grading.slips import Slip


def worth(slip: Slip, cost: Mapping[str, float]) -> float:
    """The share that an answer keeps in a quiz, which marks each by itself."""
    if slip.is_convention:
        return 1.0
    return 1 - cost["first"] if slip.charged_once else 0.0


def price(asked: Sequence[Item], cost: Mapping[str, float]) -> None:
    """The answer that is charged loses the share `first`, and its fellows the share `repeats`.

    Five predictions share 2 points, and all leave out η. By default the first loses its 0.4, and
    each of the other four loses half of that, so the slip costs 1.2.
    """
    charged: set[tuple[str, str]] = set()  # a question, and a slip's code
    for item in asked:
        errors = [slip for slip in item.slips if not slip.is_convention]
        # A weaker split, or a prediction left as it was, is no slip in a sum that was worked.
        if item.at.field == "split" or not errors or not all(x.charged_once for x in errors):
            continue
        made = {(item.question, slip.code) for slip in errors}
        if item.verdict == "wrong":
            item.share_lost = cost["first"]
            charged |= made
        elif item.verdict == "carried" and made & charged:
            item.share_lost = cost["repeats"]
