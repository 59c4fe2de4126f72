"""What a loss has to say for itself. Next: `squared.py`.

The model's raw output F is the *margin*. A *prediction* is F on the target's scale: F itself, a
probability or an expected amount. The gradient is g = ∂loss/∂F, the residual is −g, and the hessian
is h = ∂²loss/∂F².

A loss gives its arithmetic in two forms, and the tests hold them equal:

- A *kernel* works on arrays of shape (K, n_rows), for the K trees of an iteration. K is 1, unless
  each class has a tree, whose target is 1 in the rows of that class.
- A *formula* is an expression for one row, which a page can print. It is given steps, for a run, or
  plain symbols, for a definition.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from gbexplain.expression import Expression, Operation, Symbol, leaves
from gbexplain.losses import links
from gbexplain.losses.links import Array as Array

Number = Any  # a float, a Fraction, or an array of either
ByClass = Sequence[Expression]  # one number, or one for each class
Named = Callable[[str], Expression]  # gives a loss's own numbers, such as its parameter, by name
Target = Literal["numbers", "two classes", "each class", "any classes", "gradients"]

Y = Symbol("y")
F = Symbol("F")
P = Symbol("p")


class Parameter(NamedTuple):
    """A number that shapes a loss. It becomes a flag, and a setting of problem files."""

    name: str
    symbol: str
    default: float
    between: tuple[float, float]  # neither end is allowed
    help: str


@dataclass(frozen=True)
class Loss:
    """As it stands, the prediction is the margin, and the residual is y less the prediction."""

    name: ClassVar[str]
    objectives: ClassVar[dict[str, tuple[str, ...]]] = {}  # each library's names, the usual first
    # Other objectives that minimise it, but whose trees are not grown as ours are.
    other_objectives: ClassVar[tuple[str, ...]] = ()
    takes: ClassVar[Parameter | None] = None
    # For each library: its names for the numbers that shape this loss, and ours.
    library_settings: ClassVar[dict[str, dict[str, str]]] = {}
    target: ClassVar[Target] = "numbers"
    link: ClassVar[links.Link] = links.Link(links.identity)

    has_base: ClassVar[bool] = True  # all rows start from one number
    has_fractions: ClassVar[bool] = False  # its arithmetic can be done exactly
    is_linear: ClassVar[bool] = False  # its residual is y − F, and its hessian is 1
    by_line_search: ClassVar[bool] = False  # it has no curvature for a Newton step to divide by
    clips_errors: ClassVar[bool] = False  # at a size δ, which is renewed for each tree
    largest_margin: ClassVar[float] = np.inf  # beyond this, a prediction would overflow

    n_classes: int = 0
    parameter: float = 0  # the value of what it `takes`
    like_sklearn: bool = False  # a quantile is the lower of two, and an error of 0 is positive

    @classmethod
    def for_classes(cls) -> bool:
        return cls.target not in ("numbers", "gradients")

    @classmethod
    def has_target(cls) -> bool:
        """Otherwise the table gives the gradients themselves."""
        return cls.target != "gradients"

    @classmethod
    def has_tree_per_class(cls) -> bool:
        return cls.target == "each class"

    @classmethod
    def is_aim_of(cls, objective: str) -> bool:
        return any(objective in names for names in (*cls.objectives.values(), cls.other_objectives))

    @classmethod
    def as_trained(cls, known: Mapping[str, Any]) -> "Loss | None":
        """The loss that a saved model lowered, if these settings of its are enough to say."""
        if cls.takes is None:
            return cls()
        return cls(parameter=known[cls.takes.name]) if cls.takes.name in known else None

    @classmethod
    def refuses_target(cls, y: Array) -> str | None:
        """Completes "this loss needs ...", if these numbers will not do."""
        return None

    @classmethod
    def refuses_base(cls, base: Sequence[float]) -> str | None:
        """Completes "--base ...", if these starting predictions will not do."""
        return None

    @property
    def has_link(self) -> bool:
        """Whether a prediction is anything but the margin itself."""
        return self.link.formula is not links.identity

    # The kernels.

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        """The prediction that is best for all rows at once: the mean, or each class's share."""
        if not self.has_base:
            return [0.0] * len(y)
        return list((y * weights).sum(axis=-1) / weights.sum())

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return list(predictions)

    def predict(self, margins: Array) -> Array:
        return margins

    def residuals(self, y: Array, predictions: Array) -> Array:
        return y - predictions

    def hessians(self, y: Array, predictions: Array) -> Array:
        raise NotImplementedError

    def values(self, y: Array, margins: Array) -> Array:
        """Each row's loss, as it is reported."""
        raise NotImplementedError

    def line_search(self, errors: Array, weights: Array) -> float:
        """The one number that, added to these rows' predictions, lowers their loss most."""
        raise NotImplementedError

    def for_table(self, hessians: Array | None, starts: Array | None) -> "Loss":
        """For a loss that needs these columns of the table."""
        return self

    def for_iteration(self, y: Array, margins: Array, weights: Array) -> "Loss":
        """For a loss that changes as the model improves."""
        return self

    @property
    def delta(self) -> float | None:
        """The size at which it `clips_errors`."""
        return None

    @property
    def step_scale(self) -> Number:
        """What plain gradient boosting multiplies a leaf's Newton step by."""
        return 1

    @property
    def residuals_have_units(self) -> bool:
        """Whether a residual is an error in the target's own units, and rounds as one does."""
        return not self.has_link

    def gradient_size(self, y: Array) -> float:
        """About how large the terms of a gradient are, which says how much rounding it carries."""
        return float(np.abs(y).max())

    # The formulas.

    def definition(self, named: Named) -> Expression:
        """The loss, in symbols."""
        return self.of_error(Y - F, named)

    def of_error(self, error: Expression, named: Named) -> Expression:
        """A row's loss, where it has no link."""
        raise NotImplementedError

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        """A row's loss, from its targets, margins and predictions."""
        return self.of_error(y[0] - p[0], named)

    def margin_formula(self, prediction: Expression) -> Expression:
        """The link, undone."""
        return prediction

    def prediction_formula(self, margins: ByClass, k: int) -> Expression:
        return self.link.formula(margins, k)

    def link_in_symbols(self) -> tuple[Expression, Expression]:
        """The two sides of its equation."""
        return Symbol(self.letter), self.prediction_formula([F], 0)

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return y - prediction

    def gradient_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        """The residual with its sign turned: a − b becomes b − a."""
        residual = self.residual_formula(y, prediction, named)
        if isinstance(residual, Operation) and residual.operator == "Subtract":
            return residual.operands[1] - residual.operands[0]
        return -residual

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        raise NotImplementedError

    def centre_formula(self, named: Named) -> Expression:
        """Which quantile of its rows' errors a line search starts from."""
        raise NotImplementedError

    def symbol(self, name: str) -> Expression:
        """A `Named` for definitions."""
        return Symbol(self.takes.symbol if self.takes and name == self.takes.name else "δ")

    @property
    def hessians_need_target(self) -> bool:
        return Y in leaves(self.hessian_formula(Y, P, self.symbol))

    # The words.

    letter: ClassVar[str] = "F"  # the prediction's
    total_name: ClassVar[str] = "loss"
    mean_name: ClassVar[str] = "mean loss"
    long_name: ClassVar[str | None] = None  # where it is not just its name and "loss"
    prediction_name: ClassVar[str] = "Prediction"
    margin_name: ClassVar[str] = "Raw score"
    margin_heading: ClassVar[str] = ""  # before F, over a column
    start_name: ClassVar[str] = "the starting prediction"
    residual_meaning: ClassVar[str] = "what its prediction still misses"
    link_lesson: ClassVar[str | None] = None  # the topic of `learn` that explains its link

    @classmethod
    def measure_name(cls) -> str:
        """`mean_name`, for a page that does not introduce the loss."""
        return cls.mean_name.replace("mean loss", f"mean {cls.long_name or f'{cls.name} loss'}")

    def introduction(self, target: str, classes: Sequence[str]) -> str:
        return f"The loss is {self.title}: y is a row's {target}, and F is its prediction."

    @property
    def title(self) -> str:
        return self.name

    def best_constant_words(self, weighted: str) -> str:
        """Completes "Every row starts from ...". `weighted` is that word and a space, or empty."""
        return f"the constant with the lowest loss: the {weighted}mean of y"

    def summed_term(self) -> Expression:
        """What the training loss adds up for each row."""
        return Symbol("L")

    def line_search_words(self) -> str:
        """Completes "Of its rows' errors, a leaf takes ..."."""
        raise NotImplementedError

    def remarks(self, is_weighted: bool) -> str:
        """Anything else that it takes to check the page by hand."""
        return ""
