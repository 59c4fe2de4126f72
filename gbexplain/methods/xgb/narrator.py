"""What a page says of XGBoost's splits and leaves."""

from collections.abc import Iterator
from functools import partial

from gbexplain.document import Equations, Paragraph, Text
from gbexplain.expression import Expression, Symbol, equal, in_symbols, rewrite
from gbexplain.losses.loss import Y
from gbexplain.narrate.page import Blocks, Column, Page
from gbexplain.narrate.run import similarities
from gbexplain.narrate.run.narrator import Lines, Narrator
from gbexplain.narrate.worked_line import Line
from gbexplain.problem.errors import listing
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step
from gbexplain.trace.nodes import Node


class SecondOrderNarrator(Narrator):
    title = name = "XGBoost"
    tree_letter = "f"
    first_step = "Gradients and hessians"
    about_rows = " The gradient is the slope of the loss, and the hessian is its curvature."
    row_weights = "a row's g and h are multiplied by its weight v"
    score_header, score_word = "Gain", "gain"
    ahead = "more"

    def __init__(self, page: Page):
        """Other libraries share XGBoost's formulas, and keep their own names."""
        super().__init__(page)
        if page.settings.like == "lightgbm":
            self.title = self.name = "LightGBM"
        if page.steps.has_saved_model:
            self.title = self.name = page.trace.model.identity.library.name

    def row_formulas(self) -> Lines:
        loss = self.steps.loss
        gradient = loss.gradient_formula(Y, Symbol(loss.letter), loss.symbol)
        hessian = loss.hessian_formula(Y, Symbol(loss.letter), loss.symbol)
        return [
            ("Gradient", equal(Symbol("g"), gradient, -Symbol("r"))),
            ("Hessian", equal(Symbol("h"), hessian)),
        ]

    def about_settings(self) -> Text:
        lam, gamma, alpha = (
            self.page.figures.of(self.steps.setting(name)) for name in ("lambda", "gamma", "alpha")
        )
        needed = ", and a split must be worth at least γ = ", gamma
        return (
            (" The penalty on large steps is λ = ", lam),
            "." if "gamma" in self.page.trace.unknown else (needed, "."),
            (" α = ", alpha, " is the L1 penalty.") if self.page.settings.alpha else "",
            *self._limits(),
        )

    def _limits(self) -> Iterator[Text]:
        settings, figures = self.page.settings, self.page.figures
        if settings.max_delta_step:
            largest = figures.of(self.steps.setting("max_delta_step"))
            yield " A weight is clipped to ±Δ, with Δ = ", largest, "."
        if settings.monotone:
            ways = (
                f"{'rise' if way > 0 else 'fall'} with {name}"
                for name, way in settings.directions.items()
            )
            yield (
                f" The prediction may only {listing(ways)}: a split that goes the other way is "
                "blocked, and no weight below a split may cross the midpoint of its two weights."
            )
        if settings.scale_pos_weight:
            scale = figures.of(self.steps.setting("scale_pos_weight"))
            yield " A row with y = 1 counts ", scale, " times."

    def shows_hessians(self, node: Node) -> bool:
        return bool(node.n != node.grown.cover)

    def row_columns(self, rows: list[Row]) -> list[Column]:
        return [
            self.page.numbers(Symbol("g"), [row.gradients for row in rows]),
            self.page.numbers(Symbol("h"), [row.hessians for row in rows]),
        ]

    def introduce_scores(self) -> Blocks:
        page, root = self.page, self.root
        yield from similarities.introduce(root, self.any_split.gain)
        if page.settings.bounds_weights:
            yield Paragraph(
                "Weights are limited here, so S is worked out from the weight w that a side may "
                "have, and not from its best weight u.",
                "aside",
            )
        elif page.steps.loss.has_link:
            yield Paragraph("H is a sum of hessians, which is not the number of rows n.", "aside")
        elif not page.steps.is_weighted and not page.settings.alpha:
            sum_of_r = root.residual_sum.symbol
            same = {"G": root.residual_sum, "H": root.n}
            formula = rewrite(
                root.similarity_formula(),
                lambda x: same.get(x.name, x) if isinstance(x, Step) else x,
            )
            by_residuals = in_symbols(formula)
            text = "Here ", equal(Symbol("G"), -sum_of_r), " and H counts the rows, so S is also "
            yield Paragraph((text, by_residuals, "."), "aside")

    def side_columns(self, splits: list[Division]) -> list[Column]:
        sides = self.sides(splits).values()
        counts_rows = all(abs(g.H.value - g.sums.n) <= 1e-9 for groups in sides for g in groups)
        names = ["G", "H"] if counts_rows else ["n", "G", "H"]
        return [
            self.column(Symbol(name, groups[0].letter), groups, name)
            for groups in sides
            for name in names
        ]

    def work_out(self, split: Division) -> Blocks:
        page, lines = self.page, Lines()
        for name, group in (("Left", split.left), ("Right", split.right)):
            counts_rows = len(group.rows) == group.H.value
            label = name if counts_rows else (name, ", n = ", page.count(group.n))
            lines += [(label, page.line(group.G)), ("", page.line(group.H))]
        family = split.left, split.right, split.parent
        yield Equations([*lines, *similarities.parent_sums(page, family)])
        yield from self.scores_alone(split)

    def scores_alone(self, split: Division) -> Blocks:
        page = self.page
        limits = [x for x in (split.parent.low, split.parent.high) if split.parent.has(x.name)]
        lines: Lines = [("Limit", page.line(limit)) for limit in limits if page.settings.monotone]
        family = split.left, split.right, split.parent
        lines += similarities.to_gain(page, family, split.gain, partial(self._side_line, split))
        yield Equations(lines)

    def _side_line(self, split: Division, step: Step) -> Expression:
        """While a split is scored, its sides have the parent's limits. Their own come from it."""
        group = step.place
        assert isinstance(group, Group)
        if step.name != "bounded_weight" or group.why_no_weight:
            return self.page.line(step)
        formula = split.parent.bounded(group.free_weight)
        line = Line(self.page.figures, formula, step.value, step.value_of, step.style)
        return line.write(step, [step.symbol])

    def other_forms(self, split: Division) -> Blocks:
        line = self.page.line(split.paper_gain)
        yield Paragraph(("In the form of the XGBoost paper, ", line, "."), "aside")

    def about_weights(self, formula: Expression) -> Text:
        return (
            "A leaf's weight is the step that most lowers its rows' penalised loss: ",
            formula,
            ".",
        )
