"""What `gb` and `xgb` share: each tree is fitted to the derivatives of a loss."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from gbexplain.narrate.run.outlines import Outline
from gbexplain.problem import Settings
from gbexplain.problem.method import Method
from gbexplain.problem.options import Options

SHARED_SETTINGS = (
    *("iterations", "eta", "base", "base_margin", "gradients"),
    *("subsample", "colsample", "max_bin"),
)


class GradientMethod(Method):
    outline = Outline()

    def slips(self, settings: Settings) -> tuple[Any, ...]:
        from gbexplain.methods.gradient_slips import SLIPS, slips_for

        return slips_for(settings, SLIPS)

    def misreadings(self, settings: Settings) -> tuple[Any, ...]:
        from gbexplain.methods.gradient_slips import MISREADINGS, slips_for

        return slips_for(settings, MISREADINGS)

    def usual_changes(self, settings: Settings) -> Iterator[Options]:
        bases = {"logistic": [(0.5,)], "softmax": []}.get(settings.loss, [(0.0,), (0.5,)])

        lambdas = (0.0, 1.0) if settings.has("lambda") else ()
        choices: dict[str, list[Any]] = {
            "base": [base for base in bases if base != settings.base],
            "eta": [eta for eta in (0.1, 0.3, 1.0) if eta != settings.eta],
            "lambda": [lam for lam in lambdas if lam != settings.reg_lambda],
        }
        combined = [
            {name: value for name, value in zip(choices, values, strict=True) if value is not None}
            for values in product(*([None, *values] for values in choices.values()))
        ]
        yield from sorted(combined, key=len)[1:]
