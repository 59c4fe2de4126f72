"""Floating point leaves a little over where a pencil gets 0 or a tie. This says how little."""

from collections.abc import Callable

from gbexplain.engine.formulas import FLAT, Number
from gbexplain.engine.setup import Setup


def tidy_sum(setup: Setup, G: Number, n_rows: Number) -> Number:
    """A sum of gradients, or 0 if it is nothing but rounding noise."""
    noise = setup.noise_per_row
    return G * (abs(G) > noise * n_rows) + 0.0 if noise else G


def tidy_squares(setup: Setup, sse: Number, n_rows: Number) -> Number:
    noise = setup.noise**2 * float(setup.weights.mean())
    return sse * (sse > noise * n_rows) if noise else sse


def gain_tolerance(
    setup: Setup, squares: Number, n_rows: Number, H: Number
) -> Callable[[Number], Number]:
    """How far apart rounding alone can put two gains of a node. `squares` is Σg².

    It is a function of the children's similarity under the best split.
    """
    if not setup.conventions.tie:
        return lambda score: 0
    spread = n_rows * squares / (H + setup.lam + FLAT)

    def at(score: Number) -> Number:
        size = abs(score)
        of_the_sums = setup.conventions.tie * (spread + size)
        of_the_predictions = 2 * setup.noise * (H * size) ** 0.5
        return of_the_sums + of_the_predictions

    return at
