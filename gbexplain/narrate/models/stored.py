"""A saved model from what its file stores: its trees, and the G and H behind them."""

from collections.abc import Callable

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
    joined,
)
from gbexplain.expression import Expression, Numeral, Symbol, apply
from gbexplain.narrate.models import means, saved
from gbexplain.narrate.models.links import link_in_symbols, unknown_link
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import (
    EVERYTHING,
    Blocks,
    Column,
    ModelPage,
    capitalised,
    left_out,
    table,
)
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.narrate.run.summary import held_out_verdict
from gbexplain.problem import InputError, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.problem.splits import depth_of
from gbexplain.steps.finished import StoredNode, the_tree
from gbexplain.trees.held_out import Losses
from gbexplain.trees.model import is_unnamed
from gbexplain.trees.thresholds import readable

_LEVELS, _TREES, _LOSS_ROWS = 3, 3, 20


def picture(page: ModelPage, tree: int, levels: int, x: Array | None = None) -> Branch:
    """With a row `x`, the nodes on its way are marked."""
    model = page.model
    forest = model.forest
    steps = page.steps
    figures = page.figures
    flag = " (--detail full)" if levels < limits.WRITTEN_DEPTH else ""
    gain_word = "n × gain" if model.is_mean else "gain"  # a decision tree's own gain is per row
    marked = []
    if x is not None:
        marked = forest.way_to(int(forest.reach(x[:, None], forest.roots[[tree]])[0, 0]))[1:]

    def figure(word: str, text: str, number: Callable[[int], Expression], node: int) -> Text:
        return f"{word} ", *page.keyed([Numeral(text)], map(number, [node]))

    def branch(node: int, edge: Text, left: int) -> Branch:
        details: list[Text] = []
        if forest.has_covers:
            details.append(figure("cover", figures.short(forest.cover[node]), steps.cover, node))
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
        if forest.is_leaf[node] and model.is_mean:
            return Branch(means.leaf_label(page, node), details, edge)
        if forest.is_leaf[node]:
            return Branch(
                figure("adds", figures.fixed(forest.value[node]), steps.output, node), details, edge
            )
        split = forest.multiway.get(node) or forest.split(node, model.columns)
        split = readable(split, None if x is None else x[[split.feature]])
        gain = (
            []
            if forest.gain is None
            else [figure(gain_word, figures.fixed(forest.gain[node]), steps.gain, node)]
        )
        gaps = (
            [f"missing {split.missing}"]
            if model.identity.file and split.operator != "present"
            else []
        )
        if not left:
            details = [*gain, *details, f"more below{flag}"]
            return Branch(split.text(model.columns), details, edge, is_cut_off=True)
        sides = zip(forest.branches(node), split.answers(model.columns), strict=True)
        return Branch(
            split.text(model.columns),
            [*gain, *details, *gaps],
            edge,
            [branch(int(side), word, left - 1) for side, word in sides],
        )

    name = apply("Call", Symbol("f", int(forest.iterations[tree])), Symbol("x"))
    return branch(int(forest.roots[tree]), name, min(levels, limits.WRITTEN_DEPTH))


class StoredPage:
    def __init__(self, page: ModelPage, recovered: Options):
        self.page = page
        self.recovered = recovered
        self.model = page.model
        self.figures = page.figures
        self.view = page.view
        self.is_full = page.is_full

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
            with_keys(self.page, self._blocks(fit, why_no_run, test)),
        )

    def _blocks(self, fit: saved.Fit | None, why_no_run: str | None, test: Losses | None) -> Blocks:
        model = self.model
        yield saved.identity_table(model)
        adds_up = model.identity.library.cover
        cover = f" A node's cover adds up the {adds_up} that reached it in training."
        about = means.how_it_predicts(model) if model.is_mean else ""
        about = about or saved.about_settings(model, self.recovered)
        yield Paragraph(about + (cover if model.forest.has_covers else ""))
        yield from map(Paragraph, filter(None, [saved.early_stopping(model)]))
        if fit:
            yield Paragraph(fit.text, "warning" if fit.differs else "plain")
        if why_no_run:
            yield Paragraph(f"No losing candidates are shown: {why_no_run}.")
        elif model.training.loss and not model.training.obstacle:
            yield Paragraph(
                "Give the training table too, to see the candidate splits that lost.", "aside"
            )
        if not model.is_mean:
            yield from self._whole()
        wanted = self.view.show or range(1, model.n_iterations + 1)
        trees = [tree for tree in model.trees.tolist() if model.forest.iterations[tree] in wanted]
        n_trees = model.n_iterations if model.is_mean else len(model.trees)
        if model.is_mean:  # a leaf's label has every output
            trees = [tree for tree in trees if not model.forest.is_copy[tree]]
        shown = trees if self.is_full or self.view.show else trees[:_TREES]
        for position, tree in enumerate(shown):
            yield Heading(capitalised(the_tree(model, tree)), in_sequence=True)
            yield picture(self.page, tree, EVERYTHING if self.is_full else _LEVELS)
            is_worked = self.is_full or self.view.show or not position
            if is_worked and self.view.detail != "brief" and not model.is_mean:
                yield from self._working(tree, is_first=not position)
        yield from left_out(len(shown), n_trees, "tree", "--show", ends_sequence=True)
        if test:
            yield from self._test(test)

    def _whole(self) -> Blocks:
        model = self.model
        first = map(self.page.steps.base, range(len(model.base))[:8])
        bases = joined(map(self.figures.of, first), ", ")
        start: Text = "the base, ", bases, ", …" if len(model.base) > 8 else ""
        if model.offset:
            start = f"its {model.offset}"
        each = " There is one for each output." if len(model.base) > 1 else ""
        yield Paragraph(
            ("A row's raw score F is ", start, f", plus what its leaf adds in each tree.{each}")
        )
        if caveat := unknown_link(model):
            yield Paragraph(caveat, "warning")
        elif model.last_steps:
            yield Paragraph(" ".join(step.words for step in model.last_steps))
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
        forest = self.model.forest
        steps = self.page.steps
        sums = steps.sums(tree)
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
        yield Equations(self._lines(nodes))
        shown = [
            StoredNode(steps, i) for path, i in nodes if self.is_full or depth_of(path) <= _LEVELS
        ]
        column = self.figures.column
        columns: list[Column] = [
            ("Node", "l", [each.at.path or "" for each in shown]),
            (Symbol("G"), "r", column(each.G for each in shown)),
            (Symbol("H"), "r", column(each.H for each in shown)),
            (Symbol("S"), "r", column(each.similarity for each in shown)),
            (Symbol("w"), "r", column(each.weight for each in shown)),
        ]
        if cat_l2:
            columns.append((Symbol("c"), "r", column(each.sums.cat_l2 for each in shown)))
            columns.append(("S as a side", "r", column(each.as_side for each in shown)))
        gains = iter(column((steps.gain(each.node) for each in shown if not each.is_leaf), True))
        columns.append(
            ("Stored gain", "r", ["" if each.is_leaf else next(gains) for each in shown])
        )
        yield table(columns)
        yield from left_out(len(shown), len(nodes), "node", "--detail full")

    def _lines(self, nodes: list[tuple[str, int]]) -> list[tuple[Text, Expression]]:
        """Back from the first leaf to its G, and on from the root's sides to its gain."""
        page = self.page
        path, node = next(each for each in nodes if self.model.forest.is_leaf[each[1]])
        leaf = StoredNode(page.steps, node, letter="")
        root = StoredNode(page.steps, nodes[0][1])
        left, right, parent = (
            page.line(each.as_side, each.letter == "L", ["shrunk"]) for each in root.family
        )
        return [
            (f"Leaf {path}", page.line(leaf.weight, True)),
            ("", page.line(leaf.G, True)),
            ("The root", left),
            ("", right),
            ("", parent),
            ("", page.line(root.gain, True)),
        ]

    def _test(self, test: Losses) -> Blocks:
        last = len(test.by_iteration) - 1
        shown = sorted(
            {*range(0, last, 1 if self.is_full else last // _LOSS_ROWS + 1), last, test.best or 0}
        )
        yield Heading("Loss on the test rows")
        if self.model.is_mean:
            yield means.losses_table(self.page, test, [count for count in shown if count])
            return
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
        if self.page.pictures:
            series = Series("held out", range(last + 1), test.by_iteration, "dashed")
            yield Chart(
                f"The {test.name} by iteration.",
                [Panel("Iteration", capitalised(test.name), [series])],
            )
