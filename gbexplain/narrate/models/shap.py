"""`shap`: what each feature added to a prediction, and how one of those numbers is reached."""

from dataclasses import replace
from math import factorial

import numpy as np

from gbexplain.document import (
    Chart,
    Code,
    Equations,
    Heading,
    Panel,
    Paragraph,
    Series,
    Table,
)
from gbexplain.expression import Numeral, Symbol
from gbexplain.narrate.models import saved
from gbexplain.narrate.models.links import score_name, to_prediction
from gbexplain.narrate.models.predict import without_noise
from gbexplain.narrate.models.stored import picture
from gbexplain.narrate.number_format import read_back
from gbexplain.narrate.page import EVERYTHING, Blocks, ModelPage, capitalised, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.narrate.worked_line import LONGEST_LIST, Line, sum_line
from gbexplain.problem import limits
from gbexplain.problem.errors import listing
from gbexplain.steps.model_figures import the_tree, tree_name
from gbexplain.steps.others import Others, largest_first
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.shap import (
    LISTED_FEATURES,
    LISTED_TERMS,
    MOST_LISTED,
    Explained,
    InTree,
    Shared,
)
from gbexplain.steps.shap_leaves import LeafPart
from gbexplain.steps.step import Step
from gbexplain.trees import shap

_LEAVES = 8
_BAR = 10


def bars(values: list[float]) -> list[str]:
    largest = max(map(abs, values), default=0) or 1
    lengths = (round(_BAR * abs(float(value / largest))) for value in values)
    return [
        ("−" if value < 0 else "+") + "█" * length if length else ""
        for value, length in zip(values, lengths, strict=True)
    ]


class ShapPage:
    def __init__(self, page: ModelPage, row: Explained, k: int):
        self.page = page
        self.row = row
        self.k = k  # the output
        self.figures = page.figures
        self.line = page.line
        self.most = EVERYTHING if page.is_full else 0

    def answer(self) -> Blocks:
        row, figures, model = self.row, self.figures, self.row.model
        parts = row.shap_values(self.k)
        features = dict(zip(parts, row.names, strict=False))
        parts = largest_first(parts)
        is_whole = self.most or len(parts) <= LISTED_FEATURES + 1
        parts = parts if is_whole else parts[:LISTED_FEATURES]
        cells = row.rows.cells[row.row]
        names = [f"{features[x]} = {cell_text(cells.get(features[x]))}" for x in parts]
        if not is_whole:
            rest = row.others(self.k)
            names.append(f"{len(rest.terms)} others (--all)")
            parts.append(rest.others)
        base = row.whole(self.k).shap_base
        margin = Predicted(row.followed, self.k).predict_margin
        values = [part.value for part in parts]
        of = f" for {model.output_names[self.k]}" if len(model.base) > 1 else ""
        score = score_name(model)
        is_forest = model.is_mean and model.n_iterations > 1
        yield Paragraph(
            f"{self._what_the_base_is(score + of)} "
            + (f"Each tree counts for 1/{model.n_iterations} of the forest. " if is_forest else "")
            + "Each feature's SHAP value φ is its part in the gap between the base and this row's "
            f"{score} F."
        )
        yield table(
            [
                ("", "l", ["Base", *names, "Sum, F"]),
                (Symbol("φ"), "r", figures.column([base, *parts, margin], True)),
                ("", "l", ["", *bars(values), ""]),
            ]
        )
        if self.page.pictures:
            ends = np.cumsum([base.value, *values]).astype(float).tolist()
            steps_down = Series("", ends[1:], range(len(values)), "waterfall", ends[:-1])
            yield Chart(
                f"From the base, at the top, to this row's {score}. Each bar starts where the "
                "one above ends.",
                [Panel(f"{capitalised(score)} F", "", [steps_down], names)],
            )
        if model.last_steps:
            yield Paragraph("The SHAP values add up to the raw score, before what follows.")
        if (
            model.link.is_identity
            and not model.last_steps
            and not model.classes
            and not without_noise(model, margin.value)
            and len(model.base) == 1
        ):
            zero = Numeral(figures.fixed(0), Predicted(row.followed, self.k).predict)
            yield Paragraph(("The prediction is ", zero, "."), "verdict")
        else:
            yield from to_prediction(self.page, row.followed)

    def _what_the_base_is(self, score: str) -> str:
        return (
            f"Here the base is the {score} to expect when no feature is known. It takes the mean "
            "of each tree's leaves, weighted by their covers, which add up the "
            f"{self.row.model.identity.library.cover} in training."
        )

    def working(self, tree: int, feature: int) -> Blocks:
        row, name = self.row, self.row.names[feature]
        if row.forest.depth > limits.WRITTEN_DEPTH:
            why = f"With trees of {row.forest.depth:,} levels, the working is too long to write."
            yield Paragraph(why, "aside")
            return
        own = row.in_tree(tree, feature)
        yield Heading(f"{name} in {the_tree(row.model, tree)}", 2)
        levels = self.most or (4 if len(own.features) <= MOST_LISTED else 2)
        yield picture(self.page, tree, levels, row.x)
        if feature not in own.features:
            yield Paragraph(f"This tree does not split on {name}, so it gives {name} nothing.")
        elif len(own.features) <= MOST_LISTED:
            yield from self._by_subsets(own, name)
        else:
            yield from self._by_leaves(own, name)
        whole = row.whole(self.k, feature)
        shared = (
            " Features that a statistic combines are learnt as one, and share its value equally."
            if len(row.names) > len(row.model.features)
            else ""
        )
        if len(row.trees(self.k)) > 1:
            yield Paragraph(
                f"{name}'s SHAP value adds up its values in the trees that split on it.{shared}"
            )
            if len(whole.terms) <= LONGEST_LIST:
                yield Equations([("", self.line(whole.shap))])
            else:
                names = {term: self._name_of(term) for term in whole.terms}
                yield self._added_up("Tree", names, whole.shap, whole.others)
        yield Paragraph(
            (Code("--feature"), " and ", Code("--iteration"), " choose what is worked out."),
            "aside",
        )

    def _name_of(self, term: Step) -> str:
        place = term.place
        if isinstance(place, Shared):
            tree = self._name_of(place.combined.tree_shap)
            return f"{tree}, 1/{place.count} of {place.name}"
        assert isinstance(place, InTree)
        return tree_name(self.row.model, place.tree)

    def _added_up(self, header: str, parts: dict[Step, str], whole: Step, rest: Others) -> Table:
        """A sum that is too long for a line: its largest terms, the rest, and the total."""
        if not self.most and len(rest.terms) > 1:
            parts = {term: parts[term] for term in largest_first(parts)[:LISTED_TERMS]}
            parts[rest.others] = f"{len(rest.terms)} others (--all)"
        result = self.figures.of(whole)
        # The terms get as many more digits as it takes for them to add up as they are printed.
        for digits in range(self.figures.digits, self.figures.digits + 8):
            cells = replace(self.figures, digits=digits).column(parts, True)
            if self.figures.fractions:
                break
            printed = sum(read_back(cell.text) for cell in cells)
            if self.figures.fixed(printed) == result.text:
                break
        return table(
            [(header, "l", [*parts.values(), "Sum"]), (whole.symbol, "r", [*cells, result])]
        )

    def _what_is_expected(self, own: InTree) -> Blocks:
        yield Paragraph(
            "Suppose that only some of the row's features are known. At a split on a known "
            "feature, follow the row. "
            "At any other, take each side by its share of the cover, which adds up the "
            f"{self.row.model.identity.library.cover} in training. "
            "That gives the tree's expected output E."
        )

    def _by_subsets(self, own: InTree, name: str) -> Blocks:
        row = self.row
        count = len(own.features)
        yield from self._what_is_expected(own)
        yield Equations(
            [("", self.line(own.knowing(known).expected)) for known in shap.subsets(own.features)]
        )
        marginals = own.marginals()
        yield Paragraph(
            f"Learning {name} moves E by its marginal contribution Δ, which depends on what was "
            "known before."
        )
        yield Equations([("", self.line(each.marginal)) for each in marginals])
        if count > 1:
            orders = factorial(count)
            weights = [shap.shapley_weight(len(each.known), count) for each in marginals]
            yield Paragraph(
                f"The tree's {count} features can be learnt in {orders} orders. Each Δ is "
                "weighted by the share of the orders in which it happens."
            )
            yield table(
                [
                    (
                        f"Known before {name}",
                        "l",
                        [
                            listing(row.names[i] for i in each.known) or "nothing"
                            for each in marginals
                        ],
                    ),
                    ("Orders", "r", [f"{weight * orders} of {orders}" for weight in weights]),
                    ("Weight", "r", list(map(str, weights))),
                    (
                        Symbol("Δ"),
                        "r",
                        self.figures.column([each.marginal for each in marginals], True),
                    ),
                ]
            )
        else:
            yield Paragraph(
                f"{name} is this tree's only feature, so nothing can be learnt before it, and its "
                "one Δ is its SHAP value. With more, each Δ is weighted: see gbexplain learn "
                "shap."
            )
        yield Equations([("", self.line(own.tree_shap))])

    def _by_leaves(self, own: InTree, name: str) -> Blocks:
        figures = self.figures
        first = largest_first(each.leaf_part for each in own.leaves)[0].place
        assert isinstance(first, LeafPart)
        yield Paragraph(
            f"This tree uses {len(own.features)} features, too many to list their subsets, so "
            "take it leaf by leaf. "
            "An unknown feature passes its splits on the way to a leaf with chance z, their "
            "share of the cover. "
            f"Once known, it passes them (o = 1) or not (o = 0). So learning {name} changes the "
            "leaf's chance by (o − z) × R, "
            f"where R is the chance of passing the other features' splits. For leaf {first.path}:"
        )
        yield table(
            [
                ("Feature", "l", [self.row.names[i] for i in first.z]),
                (Symbol("z"), "r", figures.column(first.z.values())),
                (Symbol("o"), "r", list(map(str, first.o.values()))),
            ]
        )
        yield Paragraph(
            "For a subset of the others, multiply o for those in it and z for the rest. R adds "
            "those products up for 0, 1, 2 and more known, each sum with its Shapley weight."
        )
        R = first.reach
        line = Line(figures, R.expression, R.value, R.value_of).write(R, [R.symbol])
        yield Equations([(f"Leaf {first.path}", line)])
        yield Paragraph("Each leaf then gives its output × (o − z) × R.")
        yield from self._of_each_leaf(own)

    def _of_each_leaf(self, own: InTree) -> Blocks:
        """Each leaf's line, with the largest first, and their sum."""
        parts = largest_first(each.leaf_part for each in own.leaves)
        paths = {part: part.at.path or "" for part in parts}
        shown = parts[: self.most or _LEAVES]
        yield Equations([(f"Leaf {paths[part]}", self.line(part)) for part in shown])
        yield from left_out(len(shown), len(parts), "leaf", "--detail full")
        if len(parts) <= _LEAVES:
            yield Equations([("", sum_line(self.figures, parts, own.tree_shap))])
        else:
            yield self._added_up("Leaf", paths, own.tree_shap, own.others)


def over_all_rows(page: ModelPage, sizes: list[Step], n_rows: int) -> Blocks:
    shown = largest_first(sizes)[: EVERYTHING if page.view.all else 2 * LISTED_FEATURES]
    summed = ", added up over the outputs" if len(page.model.base) > 1 else ""
    yield Heading(f"Over all {n_rows:,} rows")
    yield Paragraph(f"The mean size of each feature's SHAP values{summed}.")
    yield table(
        [
            ("Feature", "l", [size.at.name or "" for size in shown]),
            page.numbers("Mean |SHAP|", shown, fixed=True),
            ("", "l", [bar.lstrip("+") for bar in bars([size.value for size in shown])]),
        ]
    )
    yield from left_out(len(shown), len(sizes), "feature", "--json")


def about(row: Explained) -> Blocks:
    if row.model.identity.library.key != "gbexplain":
        yield saved.identity_table(row.model)
