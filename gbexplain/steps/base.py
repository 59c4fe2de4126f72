"""The base, where every row starts. Next: `rows.py`."""

from gbexplain.expression import (
    HALF,
    Constant,
    Each,
    Expression,
    Symbol,
    Value,
    apply,
    ln,
    total,
)
from gbexplain.steps.givens import OfEachClass
from gbexplain.steps.row_sums import RowSums
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Key,
    Stage,
    step,
)


class Base(OfEachClass):
    run: RowSums

    stage = Stage.START

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Base":
        return run.base(key.cell or 0)

    def _y(self, row: int | None) -> Expression:
        return self.run.y(self.run.data, self.k, row)

    def _best_constant(self) -> Expression:
        run, loss = self.run, self.run.loss
        if run.settings.base:
            return run.setting("base", self.k)
        if not loss.by_line_search:
            mean = run.weighted_sum(self._y, run.all_rows) / run.count(run.all_rows)
            is_step = run.setup.conventions.starts_by_newton
            return loss.prediction_formula([4 * (mean - HALF)], 0) if is_step else mean
        share = loss.centre_formula(run.setting)
        if loss.like_sklearn and not run.data.weights:
            return apply("Percentile", share, Each(self._y, run.all_rows))
        return run.quantile(share, self._y, run.all_rows, loss.like_sklearn)

    @step("p", "{start}", is_rounded=False)
    def base_probability(self) -> Expression:
        return self._best_constant()

    @step("ln p", "the logarithm of the starting probability", is_rounded=False)
    def base_log(self) -> Expression:
        return ln(self.base_probability)

    @step(
        "F",
        "the base",
        obscurity=0,
        called="base|base score|base as raw score f|f0|f₀",
        is_often_asked=True,
    )
    def base(self) -> Expression:
        run = self.run
        if not run.setup.has_base:
            return Constant(0)
        if run.has_saved_model:
            return run.stored(self.base.at)
        if run.classes and not run.setup.conventions.centres_scores:
            return ln(self.base_probability)
        if run.classes:
            logs: list[Expression] = [
                self.find(run, Key("", cell=k)).base_log for k in range(run.n_margins)
            ]
            return self.base_log - total(logs) / Constant(len(logs), "K")
        if run.loss.has_link:
            return run.loss.margin_formula(self.base_probability)
        return self._best_constant()

    def has(self, name: str) -> bool:
        if name == "base" or self.run.has_saved_model or not self.run.setup.has_base:
            return name == "base"
        return bool(self.run.classes if name == "base_log" else self.run.loss.has_link)

    def recorded(self, name: str) -> Value | None:
        return self.run.trace.base[self.k] if name == "base" else None

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "base_probability":
            return Symbol(self.run.loss.letter, 0)
        return ln(Symbol("p", 0)) if definition.name == "base_log" else Symbol(definition.symbol, 0)

    def describe(self, definition: Definition) -> str:
        classes = self.run.classes
        return definition.words.format(start=self.run.loss.start_name) + (
            f" of class {classes[self.k]}" if classes else ""
        )
