"""Each formula in symbols, and with the numbers in it. Results come from the trace."""

from dataclasses import dataclass

from gbexplain.engine.formulas import Number, shrink
from gbexplain.narrate.number_format import Figures, added, bracketed, equals, in_full
from gbexplain.problem import Settings

GAIN = "S_L + S_R − S_P"
SIGMOID = "1 / (1 + e^(−F))"
SOFTMAX = "e^(F_k) / (Σe^(F_j))"


@dataclass(frozen=True)
class Arithmetic:
    figures: Figures
    settings: Settings
    n_classes: int = 0

    @property
    def _G(self) -> str:
        return "T(G)" if self.settings.alpha else "G"

    @property
    def similarity_formula(self) -> str:
        return f"{self._G}² / (H + λ)"

    @property
    def weight_formula(self) -> str:
        if self.settings.algo == "xgb":
            return f"−{self._G} / (H + λ)"
        scale = "(K − 1) / K × " if self.settings.loss == "softmax" else ""
        return f"{scale}Σr / H" if self.n_classes else "Σr / n"

    def _curvature(self, H: Number) -> str:
        return f"({self.figures.short(H)} + {in_full(self.settings.reg_lambda)})"

    def _shrunk(self, G: Number) -> Number:
        return shrink(
            G, type(G)(str(self.settings.alpha)) if self.settings.fractions else self.settings.alpha
        )

    def shrinking(self, G: Number) -> str:
        """T(G), when α is not 0."""
        short, alpha = self.figures.short, in_full(self.settings.alpha)
        step = (
            f"{short(G)} {'−' if G > 0 else '+'} {alpha}" if abs(G) > self.settings.alpha else None
        )
        return equals(f"T({short(G)})", step, short(self._shrunk(G)))

    def similarity(self, G: Number, H: Number, result: Number) -> str:
        figures, G = self.figures, self._shrunk(G)
        # The middle step is shown only where it is exact, so that a pencil finds the same.
        middle = None
        if (
            float(G).is_integer()
            and abs(G) < 1e6
            and float(H + self.settings.reg_lambda).is_integer()
        ):
            middle = f"{int(G) ** 2} / {int(H + self.settings.reg_lambda)}"
        return equals(
            f"{figures.operand(G)}² / {self._curvature(H)}", middle, figures.fixed(result)
        )

    def gain(self, left: Number, right: Number, parent: Number, result: Number) -> str:
        a, b, c = (added(self.figures.fixed(value)) for value in (left, right, parent))
        return equals(f"{a} + {b} − {c}", self.figures.fixed(result))

    def weight(self, G: Number, H: Number, result: Number) -> str:
        """Under gb, G still sums the gradients, and H is the rows' count or their hessians."""
        figures = self.figures
        if self.settings.algo == "xgb":
            return equals(
                f"−{figures.operand(self._shrunk(G))} / {self._curvature(H)}", figures.fixed(result)
            )
        scale = (
            f"{self.n_classes - 1} / {self.n_classes} × " if self.settings.loss == "softmax" else ""
        )
        total = figures.operand(-G) if scale or figures.fractions else figures.short(-G)
        return equals(f"{scale}{total} / {figures.operand(H)}", figures.fixed(result))

    def output(self, weight: Number, result: Number) -> str:
        return equals(
            f"{in_full(self.settings.eta)} × {bracketed(self.figures.fixed(weight))}",
            self.figures.fixed(result),
        )

    def total(self, terms: list[Number], result: Number) -> str:
        return equals(self.figures.sum_of(terms), self.figures.short(result))

    def sigmoid(self, margin: Number, result: Number) -> str:
        return equals(f"1 / (1 + e^({self.figures.short(-margin)}))", self.figures.fixed(result))
