"""One axis of a chart: where a value lies along it, and which round numbers to mark.

The arithmetic is decimal, so a tick is exactly its label and the largest floats cannot overflow.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

_STEPS = ["1", "2", "2.5", "5", "10", "20", "25", "50"]
_NOISE = Decimal("1e-12")  # values that differ by less than this share are drawn as one


@dataclass(frozen=True)
class Axis:
    low: Decimal
    high: Decimal
    is_whole: bool  # it counts something, so its ticks are whole numbers too

    @classmethod
    def over(cls, values: Iterable[float], margin: float) -> "Axis":
        """It reaches a share `margin` of their range beyond the values, at each end."""
        finite = [float(value) for value in values if math.isfinite(value)] or [0.0]
        low = Decimal(min(finite))
        high = Decimal(max(finite))
        room = (high - low) * Decimal(margin)
        if high - low <= abs(high) * _NOISE:
            room = abs(high) / 10 or Decimal(1)
        return cls(low - room, high + room, all(value.is_integer() for value in finite))

    def share(self, value: float | Decimal) -> float:
        """0 at the low end, and 1 at the high end."""
        exact = value if isinstance(value, Decimal) else Decimal(float(value))
        return float((exact - self.low) / (self.high - self.low))

    def ticks(self, length: float, gap: float, character: float = 0) -> dict[str, float]:
        """Each label with its share: as many as leave `gap` between them on an axis so long.

        >>> list(Axis.over([-0.3, 0.62], 0).ticks(length=200, gap=30))
        ['−0.2', '0.0', '0.2', '0.4', '0.6']
        """
        span = self.high - self.low
        ticks: dict[str, float] = {}
        for digits in _STEPS:
            step = Decimal(digits).scaleb(span.adjusted() - 1).normalize()
            if self.is_whole and step != step.to_integral_value():
                continue
            counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            if ticks and len(counts) < 2:
                break
            if len(counts) > length / gap + 1:
                continue
            ticks = {_label(count * step): self.share(count * step) for count in counts}
            widest = character * max(map(len, ticks), default=0)
            if length * float(step / span) >= gap + widest:
                break
        middle = round((self.low + self.high) / 2)
        return ticks or {_label(Decimal(middle)): self.share(Decimal(middle))}


def _label(tick: Decimal) -> str:
    """In full, unless that is long and a power of ten makes it shorter.

    >>> [_label(Decimal(text)) for text in ("2.5e3", "20180131", "-1.5e308", "0.00000002")]
    ['2500', '20180131', '−1.5e308', '2e−8']
    """
    in_full = f"{tick:f}"
    with_power = f"{tick.normalize():e}".replace("+", "") if tick else "0"
    is_long = len(in_full.lstrip("-")) > max(8, len(with_power))
    return (with_power if is_long else in_full).replace("-", "−")
