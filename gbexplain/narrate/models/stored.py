"""A saved model from what its file stores: its trees, and the G and H behind them."""

from dataclasses import dataclass

from gbexplain.document import (
    Branch,
    Chart,
    Code,
    Document,
    Equations,
    Heading,
    Panel,
    Paragraph,
    Series,
    Text,
)
from gbexplain.expression import Expression, Symbol, apply, sign
from gbexplain.narrate.models import saved
from gbexplain.narrate.models.links import link_in_symbols, unknown_link
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, capitalised, left_out, table
from gbexplain.narrate.run.summary import held_out_verdict
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem import InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.problem.splits import depth_of
from gbexplain.steps.step import Given
from gbexplain.trees.held_out import Losses
from gbexplain.trees.model import Model, is_unnamed
from gbexplain.trees.sums import Sums, stored_sums
from gbexplain.trees.thresholds import readable

_LEVELS, _TREES, _LOSS_ROWS = 3, 3, 20


def tree_name(model: Model, tree: int) -> str:
    name = model.output_names[model.forest.outputs[tree]]
    name = f"class {name}" if name and name.isdecimal() else name
    return f"iteration {model.forest.iterations[tree]}" + (f", {name}" if name else "")


def picture(
    model: Model, tree: int, figures: Figures, levels: int, x: Array | None = None
) -> Branch:
    """With a row `x`, the nodes on its way are marked."""
    forest, marked = model.forest, []
    if x is not None:
        marked = forest.way_to(int(forest.reach(x[:, None], forest.roots[[tree]])[0, 0]))[1:]

    def branch(node: int, edge: Text, left: int) -> Branch:
        details: list[Text] = (
            [f"cover {figures.short(forest.cover[node])}"] if forest.has_covers else []
        )
        details += ["this row"] if node in marked else []
        if line := forest.linear.get(node):
            terms = (
                f" + {figures.fixed(slope)} × {model.columns[i].name}"
                for i, slope in zip(line.features, line.slopes, strict=True)
            )
            return Branch(
                f"adds {figures.fixed(line.constant)}{''.join(terms)}".replace("+ −", "− "),
                details,
                edge,
            )
        if forest.is_leaf[node]:
            return Branch(f"adds {figures.fixed(forest.value[node])}", details, edge)
        split = forest.split(node, model.columns)
        split = readable(split, None if x is None else x[[split.feature]])
        gain = [] if forest.gain is None else [f"gain {figures.fixed(forest.gain[node])}"]
        gaps = (
            [f"missing {split.missing}"]
            if model.identity.file and split.operator != "present"
            else []
        )
        if not left:
            details = [*gain, *details, "more below (--detail full)"]
            return Branch(split.text(model.columns), details, edge, is_cut_off=True)
        sides = (forest.left[node], "yes"), (forest.right[node], "no")
        return Branch(
            split.text(model.columns),
            [*gain, *details, *gaps],
            edge,
            [branch(int(side), word, left - 1) for side, word in sides],
        )

    name = apply("Call", Symbol("f", int(forest.iterations[tree])), Symbol("x"))
    return branch(int(forest.roots[tree]), name, levels)


@dataclass
class StoredPage:
    model: Model
    recovered: Options
    figures: Figures
    view: View
    pictures: bool

    def document(
        self, fit: saved.Fit | None, why_no_run: str | None, test: Losses | None
    ) -> Document:
        model = self.model
        if self.view.show and self.view.show[0] > model.n_iterations:
            raise InputError(
                f"There is no iteration {self.view.show[0]}: the model has {model.n_iterations}."
            )
        return Document(
            f"The saved model {model.identity.file or ''}".strip(),
            self._blocks(fit, why_no_run, test),
        )

    @property
    def is_full(self) -> bool:
        return self.view.all or self.view.detail == "full"

    def _blocks(self, fit: saved.Fit | None, why_no_run: str | None, test: Losses | None) -> Blocks:
        model = self.model
        yield saved.identity_table(model)
        adds_up = model.identity.library.cover
        cover = f" A node's cover adds up the {adds_up} that reached it in training."
        yield Paragraph(
            saved.about_settings(model, self.recovered) + (cover if model.forest.has_covers else "")
        )
        yield from map(Paragraph, filter(None, [saved.early_stopping(model)]))
        if fit:
            yield Paragraph(fit.text, "warning" if fit.differs else "plain")
        if why_no_run:
            yield Paragraph(f"No losing candidates are shown: {why_no_run}.")
        elif model.training.loss and not model.training.obstacle:
            yield Paragraph(
                "Give the training table too, to see the candidate splits that lost.", "aside"
            )
        yield from self._whole()
        wanted = self.view.show or range(1, model.n_iterations + 1)
        trees = [tree for tree in model.trees.tolist() if model.forest.iterations[tree] in wanted]
        shown = trees if self.is_full or self.view.show else trees[:_TREES]
        for position, tree in enumerate(shown):
            yield Heading(f"The tree of {tree_name(model, tree)}", in_sequence=True)
            yield picture(model, tree, self.figures, EVERYTHING if self.is_full else _LEVELS)
            if self.view.detail != "brief" and (self.is_full or self.view.show or not position):
                yield from self._working(tree, is_first=not position)
        yield from left_out(len(shown), len(model.trees), "tree", "--show", ends_sequence=True)
        if test:
            yield from self._test(test)

    def _whole(self) -> Blocks:
        model = self.model
        bases = ", ".join(self.figures.fixed(base) for base in model.base[:8].tolist())
        start = (
            f"its {model.offset}"
            if model.offset
            else f"the base, {bases}{', …' if len(model.base) > 8 else ''}"
        )
        each = " There is one for each output." if len(model.base) > 1 else ""
        yield Paragraph(
            f"A row's raw score F is {start}, plus what its leaf adds in each tree.{each}"
        )
        if caveat := unknown_link(model):
            yield Paragraph(caveat, "warning")
        elif not model.link.is_identity:
            yield Equations([("Prediction", link_in_symbols(model))])
        if any(is_unnamed(level) for i in model.hashes for level in model.features[i].levels or ()):
            yield Paragraph(saved.UNNAMED_CATEGORIES, "aside")
        if model.statistics:
            yield Paragraph(
                (
                    "A name such as ",
                    Code(model.statistics[0].name),
                    " is a target statistic: a number made from the training rows with the same "
                    "category. ",
                    Code("predict"),
                    " works it out.",
                )
            )

    def _working(self, tree: int, is_first: bool) -> Blocks:
        model, forest = self.model, self.model.forest
        settings = self.recovered | model.training.known
        if not model.identity.library.has_penalties:
            settings |= {"lambda": 0}
        sums = None
        if settings.keys() >= {"eta", "lambda"}:
            sums = stored_sums(
                model, tree, settings["eta"], settings["lambda"], settings.get("alpha", 0)
            )
        if sums is None:
            if is_first and not forest.is_leaf[forest.roots[tree]]:
                why = (
                    "The file stores no gains or hessians"
                    if forest.gain is None
                    else "Its stored gains do not follow from its leaves by the settings known here"
                )
                yield Paragraph(f"{why}, so G and H are not worked out.", "aside")
            return
        if is_first:
            yield Paragraph(
                "The file does not store G, the sum of a node's gradients, but a leaf's weight w "
                "gives it away. "
                "A split's G and H are the sums of its children's. The gains that follow are the "
                "ones that the file stores."
            )
        if cat_l2 := max(each.cat_l2 for each in sums.values()):
            yield Paragraph(
                "For the two sides of a split among many categories, LightGBM adds its cat_l2, "
                f"c = {in_full(cat_l2)}, to λ. That goes into their w, and into the S that they "
                "bring to its gain."
            )
        nodes = list(forest.nodes(tree))
        path, leaf = next((path, node) for path, node in nodes if forest.is_leaf[node])
        yield Equations(
            [
                *self._leaf_lines(path, leaf, sums[leaf], settings),
                *self._gain_lines(nodes[0][1], sums, settings),
            ]
        )
        shown = [(path, node) for path, node in nodes if self.is_full or depth_of(path) <= _LEVELS]
        columns = {"G": "G", "H": "H", "S": "similarity", "w": "weight"}
        if cat_l2:
            columns |= {"c": "cat_l2", "S as a side": "as_side"}
        gains = iter(
            self.figures.column([forest.gain[i] for _, i in shown if not forest.is_leaf[i]], True)
        )
        yield table(
            [
                ("Node", "l", [path for path, _ in shown]),
                *(
                    (
                        Symbol(letter) if len(letter) == 1 else letter,
                        "r",
                        self.figures.column([getattr(sums[i], name) for _, i in shown]),
                    )
                    for letter, name in columns.items()
                ),
                ("Stored gain", "r", ["" if forest.is_leaf[i] else next(gains) for _, i in shown]),
            ]
        )
        yield from left_out(len(shown), len(nodes), "node", "--detail full")

    def _leaf_lines(
        self, path: str, leaf: int, sums: Sums, settings: Options
    ) -> list[tuple[Text, Expression]]:
        eta, lam, alpha = _penalties(settings)
        output, w, H = (
            _number("output", self.model.forest.value[leaf]),
            _number("w", sums.weight),
            _number("H", sums.H),
        )
        size = H + lam + _number("c", sums.cat_l2) if sums.cat_l2 else H + lam
        G = -w * size - alpha * sign(w) if alpha.value else -w * size
        return [
            (f"Leaf {path}", calculated(self.figures, Symbol("w"), output / eta, True)),
            ("", calculated(self.figures, Symbol("G"), G, True)),
        ]

    def _gain_lines(
        self, root: int, sums: dict[int, Sums], settings: Options
    ) -> list[tuple[Text, Expression]]:
        forest, (_, lam, alpha) = self.model.forest, _penalties(settings)
        lines: list[tuple[Text, Expression]] = []
        family = {"L": sums[forest.left[root]], "R": sums[forest.right[root]], "P": sums[root]}
        for letter, own in family.items():
            G, H = _number(f"G_{letter}", own.G), _number(f"H_{letter}", own.H)
            top = apply("Max", abs(G) - alpha, 0) if alpha.value else G
            size = H + lam + _number("c", own.cat_l2) if own.cat_l2 else H + lam
            lines.append(
                (
                    "" if lines else "The root",
                    calculated(self.figures, Symbol("S", letter), top**2 / size, not lines),
                )
            )
        left, right, parent = (_number(f"S_{x}", own.as_side) for x, own in family.items())
        return [*lines, ("", calculated(self.figures, Symbol("Gain"), left + right - parent, True))]

    def _test(self, test: Losses) -> Blocks:
        last = len(test.by_iteration) - 1
        shown = sorted(
            {*range(0, last, 1 if self.is_full else last // _LOSS_ROWS + 1), last, test.best or 0}
        )
        yield Heading("Loss on the test rows")
        yield table(
            [
                ("Iteration", "r", [str(i) if i else "base" for i in shown]),
                (
                    capitalised(test.name),
                    "r",
                    self.figures.column([test.by_iteration[i] for i in shown], True),
                ),
                ("", "l", ["best" if i == test.best else "" for i in shown]),
            ],
            marked=frozenset(place for place, i in enumerate(shown) if i == test.best),
        )
        yield from left_out(len(shown) - 1, last, "iteration", "--detail full")
        if test.is_own:
            yield held_out_verdict(test.by_iteration)
        else:
            yield Paragraph(
                f"The model's own loss, for {self.model.identity.objective}, is not known here. "
                f"The {test.name} may be lowest somewhere else, so no iteration is called the best."
            )
        if self.pictures:
            series = Series("held out", range(last + 1), test.by_iteration, "dashed")
            yield Chart(
                f"The {test.name} by iteration.",
                [Panel("Iteration", capitalised(test.name), [series])],
            )


def _number(symbol: str, value: float) -> Given:
    return Given("", symbol, float(value), style="short")


def _penalties(settings: Options) -> tuple[Given, Given, Given]:
    return (
        Given("", "η", settings["eta"]),
        Given("", "λ", settings["lambda"]),
        Given("", "α", settings.get("alpha", 0)),
    )
