"""η, λ and α of a model whose file does not hold them.

A node's weight w satisfies −G = w(H + λ) + α·sign(w), and its similarity is w²(H + λ). A leaf is
saved as η·w. So each split gives two equations that need no data: the parent's G is the sum of its
children's, and the saved gain is their similarities less its own. Given λ, the first is linear
in α and the second in 1/η², which leaves a search over λ alone.
"""

from collections.abc import Callable, Iterable

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model

_MOST_SPLITS = 2000
_FITS = 1e-4  # a misfit above this is not float32 rounding
_SIGNS = np.array([-1.0, 1.0, 1.0])  # parent, left, right


class _Equations:
    def __init__(self, model: Model, sums: dict[int, float]):
        """`sums` has G for nodes of the first tree. They settle λ for a very small model."""
        forest, splits = model.forest, model.splits
        families = np.array([splits, forest.left[splits], forest.right[splits]]).T
        unfit = forest.odd[families].any(axis=1)
        if largest := model.training.known.get("max_delta_step"):  # a clipped weight says nothing
            sizes, top = np.abs(forest.value[families]), np.abs(forest.value[model.leaves]).max()
            unfit |= (sizes >= np.where(forest.is_leaf[families], top, largest) * (1 - 1e-6)).any(
                axis=1
            )
        families = families[~unfit][:_MOST_SPLITS]
        self.gain, self.is_leaf = forest.gain[families[:, 0]], forest.is_leaf[families]
        self.value, self.H = forest.value[families], forest.H[families]
        self.G = np.array([sums.get(node, np.nan) for node in families.ravel().tolist()]).reshape(
            -1, 3
        )

    def eta(self, lam: float) -> float:
        scores = self.value**2 * (self.H + lam) * _SIGNS
        leaves, rest = (
            (scores * self.is_leaf).sum(axis=1),
            self.gain - (scores * ~self.is_leaf).sum(axis=1),
        )
        usable = (leaves > 0) & (rest > 0)
        return float(np.sqrt(np.median(leaves[usable] / rest[usable]))) if usable.any() else 1.0

    def _sums(self, lam: float, eta: float) -> tuple[Array, Array]:
        weights = np.where(self.is_leaf, self.value / eta, self.value)
        return weights, weights * (self.H + lam)

    def alpha(self, lam: float, eta: float) -> float:
        weights, sums = self._sums(lam, eta)
        usable = weights.all(axis=1)  # a weight of 0 only says that |G| is at most α
        signs, size = (np.sign(weights) @ _SIGNS)[usable], np.abs(sums).sum(axis=1)[usable]
        gaps = (sums @ _SIGNS)[usable]
        return (
            max(0.0, float(-(gaps * signs / size**2).sum() / ((signs / size) ** 2).sum()))
            if usable.any()
            else 0.0
        )

    def misfit(self, lam: float, eta: float, alpha: float) -> float:
        weights, shrunk = self._sums(lam, eta)
        minus_G, scores = shrunk + alpha * np.sign(weights), weights * shrunk
        size = np.abs(minus_G).sum(axis=1) + 1e-30
        usable = weights.all(axis=1) | (alpha == 0)
        errors = [
            (minus_G @ _SIGNS / size)[usable],
            (scores @ _SIGNS - self.gain) / (scores.sum(axis=1) + 1e-30),
            np.nan_to_num((minus_G + self.G) / size[:, None])[usable].ravel(),
        ]
        return float(np.sqrt(sum((part**2).sum() for part in errors) / len(self.gain)))

    def solve(self, with_alpha: bool) -> dict[str, float] | None:
        def rest(lam: float) -> tuple[float, float, float]:
            eta = self.eta(lam)
            return lam, eta, self.alpha(lam, eta) if with_alpha else 0.0

        grid = np.r_[0, np.geomspace(1e-4, 1e7, 67)]
        for _ in range(9):
            best = int(np.argmin([self.misfit(*rest(lam)) for lam in grid]))
            lam = float(grid[best])
            grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 11)
        least = self.misfit(*rest(lam))
        if not least <= _FITS or lam > 1e6:
            return None
        # With too few equations any λ fits, and none is known.
        if np.isnan(self.G).all() and self.misfit(*rest(2 * lam + 1)) <= max(4 * least, 1e-6):
            return None
        enough = max(2 * least, 5e-7)
        lam, eta, alpha = rest(
            _simplest(lam, lambda x: self.misfit(*rest(x)) <= enough, (1.0, 0.0))
        )
        eta = _simplest(eta, lambda x: self.misfit(lam, x, alpha) <= 2 * enough)
        alpha = _simplest(alpha, lambda x: self.misfit(lam, eta, x) <= 4 * enough, (0.0,))
        # One or two splits can be fitted by chance, but then not by round numbers.
        if len(self.gain) < 3 and any(float(f"{x:.3g}") != x for x in (eta, lam, alpha)):
            return None
        return {"eta": eta, "lambda": lam, "alpha": alpha}


def _simplest(value: float, fits: Callable[[float], bool], usual: Iterable[float] = ()) -> float:
    """The shortest decimal that fits as well: 0.3, not 0.30000001."""
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 8))
    return next((x for x in (*usual, *roundings) if fits(x)), value)


def recover(model: Model, first_tree_sums: dict[int, float]) -> dict[str, float] | None:
    """None if no one set of values explains the model."""
    if model.forest.H is None or model.forest.gain is None or not len(model.splits):
        return None
    with np.errstate(all="ignore"):
        for sums in [first_tree_sums, {}] if first_tree_sums else [{}]:
            equations = _Equations(model, sums)
            if len(equations.gain) and (
                found := equations.solve(with_alpha=False)
                or (len(equations.gain) > 1 and equations.solve(with_alpha=True))
            ):
                return found
    return None
