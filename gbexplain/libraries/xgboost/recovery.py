"""η, λ and α of an XGBoost model, which its file does not hold.

A node's weight w satisfies −G = w(H + λ) + α·sign(w), and its similarity is w²(H + λ). A leaf is
saved as η·w. So each split gives two equations that need no data: the parent's G is the sum of its
children's, and the saved gain is their similarities less its own. Given λ, the first is linear
in α and the second in 1/η², which leaves a search over λ alone.
"""

from collections.abc import Callable, Iterable

import numpy as np

from gbexplain.models.saved import SavedModel, SavedTree
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import child

_MOST_SPLITS = 2000
_FITS = 1e-4  # a misfit above this is not float32 rounding
_SIGNS = np.array([-1.0, 1.0, 1.0])  # parent, left, right


class _Equations:
    def __init__(self, trees: list[SavedTree], sums: dict[str, float]):
        """`sums` has G for nodes of the first tree. They settle λ for a very small model."""
        families = [
            (tree is trees[0], [(p, tree[p]) for p in (path, child(path, "L"), child(path, "R"))])
            for tree in trees
            for path, node in tree.items()
            if node.feature is not None
        ][:_MOST_SPLITS]
        self.gain = np.array([family[0][1].gain for _, family in families])
        table = [
            [
                (n.value, n.cover, n.feature is None, sums.get(p, np.nan) if first else np.nan)
                for p, n in family
            ]
            for first, family in families
        ]
        self.value, self.H, leaf, self.G = np.array(table).transpose(2, 0, 1)
        self.is_leaf = leaf > 0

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
        if least > _FITS:
            return None
        enough = max(2 * least, 5e-7)
        lam, eta, alpha = rest(
            _simplest(lam, lambda x: self.misfit(*rest(x)) <= enough, (1.0, 0.0))
        )
        eta = _simplest(eta, lambda x: self.misfit(lam, x, alpha) <= 2 * enough)
        alpha = _simplest(alpha, lambda x: self.misfit(lam, eta, x) <= 4 * enough, (0.0,))
        return {"eta": eta, "lambda": lam, "alpha": alpha}


def _simplest(value: float, fits: Callable[[float], bool], usual: Iterable[float] = ()) -> float:
    """The shortest decimal that fits as well: 0.3, not 0.30000001."""
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 8))
    return next((x for x in (*usual, *roundings) if fits(x)), value)


def recover(model: SavedModel, first_tree_sums: dict[str, float]) -> dict[str, float] | None:
    """None if the model has no splits, or no one set of values explains it."""
    if not model.splits():
        return None
    trees = [tree for trees in model.trees for tree in trees]
    with np.errstate(all="ignore"):
        for sums in [first_tree_sums, {}] if first_tree_sums else [{}]:
            equations = _Equations(trees, sums)
            if found := equations.solve(with_alpha=False) or equations.solve(with_alpha=True):
                return found
    return None
