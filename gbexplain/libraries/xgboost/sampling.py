"""XGBoost's own draws, as its Linux builds make them with the GNU C++ library."""

from collections.abc import Iterator

import numpy as np

from gbexplain.engine.sampling import OneStream
from gbexplain.libraries.float32 import f32
from gbexplain.problem import Settings
from gbexplain.problem.dataset import Array

Generator = np.random.RandomState  # the Mersenne Twister, seeded as C++ seeds it


def _words(generator: Generator, count: int) -> Array:
    """Its next 32-bit outputs."""
    return generator.randint(2**32, size=count, dtype=np.uint32).astype(np.uint64)


def _below(generator: Generator, limit: int) -> int:
    """A whole number under the limit, by Lemire's method."""
    while True:
        high, low = divmod(int(_words(generator, 1)[0]) * limit, 2**32)
        if low >= 2**32 % limit:
            return high


def _shuffled(generator: Generator, count: int) -> list[int]:
    """Each item swaps with one at or before it. One draw serves two items."""
    partners = [0] if count % 2 else [0, _below(generator, 2)]
    while (i := len(partners)) < count:
        partners += divmod(_below(generator, (i + 1) * (i + 2)), i + 2)
    items = list(range(count))
    for i, j in enumerate(partners):
        items[i], items[j] = items[j], items[i]
    return items


class XGBoostSampler(OneStream):
    """Each row stays or goes by itself, so the number drawn varies."""

    def __init__(self, settings: Settings, n_rows: int, n_features: int, n_trees: int):
        super().__init__(settings, n_rows, n_features, n_trees)
        self.is_hist, self.is_old = settings.like == "xgboost", settings.xgboost_version == "3.2"

    def _uniform(self, main: Generator) -> Array:
        """A number from 0 to 1 for each row."""
        if self.is_hist:
            powers = np.cumprod(np.full(self.n_rows, 16807, dtype=np.uint64))
            return _words(main, 1) * powers % np.uint64(2**63) / 2**63
        low, high = _words(main, 2 * self.n_rows).reshape(-1, 2).T.astype(float)
        return (low + high * 2**32) / 2**64

    def stream(self) -> Iterator[tuple[Array, tuple[int, ...] | None]]:
        main, columns = Generator(self.seed), Generator(0)
        keeps_generator = self.is_old and self.is_hist
        if keeps_generator:
            columns = Generator(int(_words(main, 1)[0]))
            _shuffled(columns, self.n_features)
        count = max(1, int(f32(self.colsample) * f32(self.n_features)))
        while True:
            is_drawn = np.ones(self.n_rows, dtype=bool)
            if self.subsample < 1:
                is_drawn = self._uniform(main) < f32(self.subsample)
            if not keeps_generator and (self.is_old or self.colsample < 1):
                columns = Generator(int(_words(main, 1)[0]))
            if self.colsample < 1:
                yield is_drawn, tuple(sorted(_shuffled(columns, self.n_features)[:count]))
            else:
                yield is_drawn, None
