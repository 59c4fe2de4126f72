"""Each loss's formulas. `engine/losses.py` has the same as NumPy kernels.

They take steps, for a run, or plain symbols, for a definition. A *margin* F is the model's raw
output, a *prediction* is F on the target's scale, and an *error* is y less the prediction.
"""

import math
from collections.abc import Callable, Sequence

from gbexplain.expression import (
    HALF,
    Constant,
    Expression,
    Symbol,
    apply,
    clip,
    exp,
    ln,
    phrase,
    sign,
    total,
)
from gbexplain.models import links

Y, F, P = Symbol("y"), Symbol("F"), Symbol("p")
Named = Callable[[str], Expression]  # gives "quantile" or "delta", for the losses that have them
ByClass = Sequence[Expression]  # one number, or one for each class


class Squared:
    """The other losses replace what differs."""

    total_name, mean_name = "SSE", "MSE"
    has_link, letter = False, "F"  # the letter is the prediction's
    by_line_search = False

    def definition(self, named: Named) -> Expression:
        return HALF * self.value(Y - F, named)

    def value(self, error: Expression, named: Named) -> Expression:
        """One row's loss as it is reported, which leaves out the ½."""
        return error**2

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        """A row's loss, from its targets, margins and predictions."""
        return self.value(y[0] - p[0], named)

    def prediction(self, margins: Sequence[Expression], k: int) -> Expression:
        return margins[k]

    def residual(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return y - prediction

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return Constant(1)


class Linked(Squared):
    """The prediction is a function of the margin."""

    has_link, letter = True, "p"

    def margin(self, p: Expression) -> Expression:
        raise NotImplementedError

    def link(self) -> Expression:
        """In symbols."""
        return self.prediction([F], 0)


class Logistic(Linked):
    total_name, mean_name = "log loss", "mean log loss"

    def definition(self, named: Named) -> Expression:
        return -Y * ln(P) - (1 - Y) * ln(1 - P)

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        """−ln of the probability that the row's own class is given."""
        return apply("If", y[0], -ln(p[0]), -ln(1 - p[0]))

    def margin(self, p: Expression) -> Expression:
        return ln(p / (1 - p))

    def prediction(self, margins: Sequence[Expression], k: int) -> Expression:
        return links.sigmoid(margins, k)

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return prediction * (1 - prediction)


class Softmax(Logistic):
    def __init__(self, hessian_scale: float = 1):
        self.hessian_scale = hessian_scale

    def definition(self, named: Named) -> Expression:
        return -ln(phrase(P, "of the true class"))

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return (
            -ln(p[0])
            if len(p) == 1
            else apply("If", y[0], -ln(p[0]), self.of_row(y[1:], F[1:], p[1:], named))
        )

    def margin(self, p: Expression) -> Expression:
        return ln(p)

    def prediction(self, margins: Sequence[Expression], k: int) -> Expression:
        return links.softmax(margins, k)

    def link(self) -> Expression:
        return exp(Symbol("F", "k")) / apply("Sum", exp(Symbol("F", "j")))

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        if self.hessian_scale == 1:
            return super().hessian(y, prediction, named)
        return self.hessian_scale * prediction * (1 - prediction)


class Poisson(Linked):
    total_name, mean_name = "loss", "mean loss"
    letter = "μ"

    def __init__(self, hessian_scale: float = 1):
        self.hessian_scale = hessian_scale

    def definition(self, named: Named) -> Expression:
        mu = Symbol(self.letter)
        return mu - Y + Y * ln(Y / mu)

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return apply("If", y[0], p[0] - y[0] + y[0] * ln(y[0] / p[0]), p[0])

    def margin(self, p: Expression) -> Expression:
        return ln(p)

    def prediction(self, margins: Sequence[Expression], k: int) -> Expression:
        return exp(margins[k])

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        if self.hessian_scale == 1:
            return prediction
        return prediction * exp(round(math.log(self.hessian_scale), 7))


class Exponential(Linked):
    """AdaBoost's. Without the ½ in α every margin is twice as large, so it is halved here."""

    total_name, mean_name = "exponential loss", "mean exponential loss"
    letter = "ŷ"

    def __init__(self, has_half: bool):
        self.has_half = has_half

    def of_lead(self, behind: Expression) -> Expression:
        return exp(behind if self.has_half else behind / 2)

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        if len(F) == 1:
            return apply("If", y[0], self.of_lead(-F[0]), self.of_lead(F[0]))
        each = [self.of_lead(total([x for x in F if x is not own]) - own) for own in F]
        found = each[-1]
        for is_own, loss in zip(y[:-1], each, strict=False):
            found = apply("If", is_own, loss, found)
        return found

    def prediction(self, margins: Sequence[Expression], k: int) -> Expression:
        return sign(margins[k]) if len(margins) == 1 else margins[k]


class Expansion(Squared):
    """Given gradients say only how a step would change the loss, to second order."""

    total_name, mean_name = "change in loss", "mean change in loss"


class Absolute(Squared):
    total_name, mean_name = "loss", "mean loss"
    by_line_search = True

    def __init__(self, like_sklearn: bool):
        self.like_sklearn = like_sklearn

    def definition(self, named: Named) -> Expression:
        return self.value(Y - F, named)

    def value(self, error: Expression, named: Named) -> Expression:
        return abs(error)

    def residual(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        direction = sign(y - prediction)
        return sign(direction + HALF) if self.like_sklearn else direction  # there, 0 counts as +1

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return Constant(0)

    def share(self, named: Named) -> Expression:
        """Which quantile of its errors a leaf takes."""
        return HALF


class Quantile(Absolute):
    def value(self, error: Expression, named: Named) -> Expression:
        q = named("quantile")
        return apply("Max", q * error, (q - 1) * error)

    def residual(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        q = named("quantile")
        return clip(super().residual(y, prediction, named), q - 1, q)

    def share(self, named: Named) -> Expression:
        return named("quantile")


class Huber(Absolute):
    def value(self, error: Expression, named: Named) -> Expression:
        """½ error² within δ, and a straight line beyond."""
        within = apply("Min", abs(error), named("delta"))
        return within * (abs(error) - within / 2)

    def definition(self, named: Named) -> Expression:
        delta = named("delta")
        beyond = delta * (abs(Y - F) - delta / 2)
        return phrase(HALF * (Y - F) ** 2, "within", delta, "of y, and otherwise", beyond)

    def residual(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return clip(y - prediction, -named("delta"), named("delta"))

    def hessian(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return 1 - apply("Less", named("delta"), abs(y - prediction))


def formulas_for(name: str, kernel: object) -> Squared:
    """The kernel says where a library departs from the textbook."""
    like_sklearn = getattr(kernel, "like_sklearn", False)
    return {
        "squared": Squared(),
        "logistic": Logistic(),
        "softmax": Softmax(getattr(kernel, "hessian_scale", 1)),
        "poisson": Poisson(getattr(kernel, "hessian_scale", 1)),
        "exponential": Exponential(getattr(kernel, "scale", 1) == 1),
        "given": Expansion(),
        "absolute": Absolute(like_sklearn),
        "quantile": Quantile(like_sklearn),
        "huber": Huber(like_sklearn),
    }[name]
