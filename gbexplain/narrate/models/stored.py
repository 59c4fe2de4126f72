"""A saved model from what its file stores: its trees, and the G and H behind them."""

from collections.abc import Callable

from gbexplain.document import (
    Branch,
    Code,
    Document,
    Equations,
    Heading,
    Paragraph,
    Text,
    joined,
)
from gbexplain.expression import Expression, Numeral, Symbol
from gbexplain.narrate.models import means, saved
from gbexplain.narrate.models.links import link_in_symbols, unknown_link
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import (
    EVERYTHING,
    Blocks,
    Column,
    ModelPage,
    left_out,
    table,
)
from gbexplain.narrate.run import similarities, summary, trees
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.narrate.run.narrator import tree_symbol
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.problem.splits import depth_of
from gbexplain.steps.held_out import HeldOut
from gbexplain.steps.stored_nodes import StoredNode
from gbexplain.trees.model import is_unnamed
from gbexplain.trees.thresholds import readable

_LEVELS = 3
_TREES = 3


def picture(page: ModelPage, tree: int, levels: int, x: Array | None = None) -> Branch:
    """With a row `x`, the nodes on its way are marked."""
    model = page.model
    forest = model.forest
    steps = page.steps
    figures = page.figures
    gain_word = "n × gain" if model.is_mean else "gain"  # a decision tree's own gain is per row
    marked = []
    if x is not None:
        marked = forest.way_to(int(forest.reach(x[:, None], forest.roots[[tree]])[0, 0]))[1:]

    def figure(word: str, text: str, number: Callable[[int], Expression], node: int) -> Text:
        return f"{word} ", *page.keyed([Numeral(text)], map(number, [node]))

    def sketch(node: int) -> trees.Sketch:
        details: list[Text] = []
        if forest.has_covers:
            details.append(figure("cover", figures.short(forest.cover[node]), steps.cover, node))
        details += ["this row"] if node in marked else []
        if forest.is_leaf[node]:
            return trees.Sketch(leaf_label(node), details)
        split = forest.multiway.get(node) or forest.split(node, model.columns)
        split = readable(split, None if x is None else x[[split.feature]])
        if forest.gain is not None:
            details.insert(0, figure(gain_word, figures.fixed(forest.gain[node]), steps.gain, node))
        if model.identity.file and split.operator != "present":
            details.append(f"missing {split.missing}")
        return trees.Sketch(split.text(model.columns), details, split.answers(model.columns))

    def leaf_label(node: int) -> Text:
        if line := forest.linear.get(node):
            terms = (
                f" + {figures.fixed(slope)} × {model.columns[i].name}"
                for i, slope in zip(line.features, line.slopes, strict=True)
            )
            return f"adds {figures.fixed(line.constant)}{''.join(terms)}".replace("+ −", "− ")
        if model.is_mean:
            return means.leaf_label(page, node)
        return figure("adds", figures.fixed(forest.value[node]), steps.output, node)

    def children(node: int) -> list[int]:
        return [] if forest.is_leaf[node] else forest.branches(node)

    name = tree_symbol("f", int(forest.iterations[tree]))
    return trees.drawn(page, int(forest.roots[tree]), name, levels, children, sketch)


class StoredPage:
    def __init__(self, page: ModelPage, recovered: Options):
        self.page = page
        self.recovered = recovered
        self.model = page.model
        self.figures = page.figures
        self.view = page.view
        self.is_full = page.is_full

    def document(
        self, fit: saved.Fit | None, why_no_run: str | None, test: HeldOut | None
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

    def _blocks(
        self, fit: saved.Fit | None, why_no_run: str | None, test: HeldOut | None
    ) -> Blocks:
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
        listed = [tree for tree in model.trees.tolist() if model.forest.iterations[tree] in wanted]
        n_trees = model.n_iterations if model.is_mean else len(model.trees)
        if model.is_mean:  # a leaf's label has every output
            listed = [tree for tree in listed if not model.forest.is_copy[tree]]
        shown = listed if self.is_full or self.view.show else listed[:_TREES]
        word = "Tree" if model.is_mean else "Iteration"
        for position, tree in enumerate(shown):
            iteration = model.forest.iterations[tree]
            if self.page.first(f"iteration {iteration}"):
                yield trees.heading(word, iteration, model.n_iterations)
            if not model.is_mean and (name := model.output_names[model.forest.outputs[tree]]):
                yield trees.class_heading(name)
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
        page = self.page
        forest = self.model.forest
        steps = page.steps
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
        nodes = list(forest.nodes(tree))
        root = StoredNode(steps, nodes[0][1])
        if is_first:
            yield from similarities.introduce(root, root.gain)
            yield Paragraph(
                "The file does not store G, but a leaf's weight w gives it away. The gains that "
                "follow from it are the ones that the file stores."
            )
        if cat_l2 := max(each.cat_l2 for each in sums.values()):
            yield Paragraph(
                "For the two sides of a split among many categories, LightGBM adds its cat_l2, "
                f"c = {in_full(cat_l2)}, to λ. That goes into their w, and into the S that they "
                "bring to its gain."
            )
        path, first = next(each for each in nodes if forest.is_leaf[each[1]])
        leaf = StoredNode(steps, first, letter="")
        yield Equations(
            [(f"Leaf {path}", page.line(leaf.weight, True)), ("", page.line(leaf.G, True))]
        )
        yield Equations(similarities.parent_sums(page, root.family))
        yield Equations(similarities.to_gain(page, root.family, root.gain, page.line))
        shown = [
            StoredNode(steps, i) for path, i in nodes if self.is_full or depth_of(path) <= _LEVELS
        ]
        columns: list[Column] = [
            ("Node", "l", [each.at.path or "" for each in shown]),
            page.numbers(Symbol("G"), (each.G for each in shown)),
            page.numbers(Symbol("H"), (each.H for each in shown)),
            page.numbers(Symbol("S"), (each.similarity for each in shown)),
            page.numbers(Symbol("w"), (each.weight for each in shown)),
        ]
        if cat_l2:
            c = steps.setting("cat_l2")
            columns.append(
                page.numbers(Symbol("c"), (c if each.sums.cat_l2 else 0 for each in shown))
            )
            columns.append(page.numbers("S as a side", (each.as_side for each in shown)))
        stored = (steps.gain(each.node) for each in shown if not each.is_leaf)
        gains = iter(self.figures.column(stored, True))
        columns.append(
            ("Stored gain", "r", ["" if each.is_leaf else next(gains) for each in shown])
        )
        yield table(columns)
        yield from left_out(len(shown), len(nodes), "node", "--detail full")

    def _test(self, test: HeldOut) -> Blocks:
        losses = test.losses
        model = self.model
        best = None if model.is_mean else losses.best  # a forest's later trees do not overfit
        column = {f"held-out {losses.name}": test.mean_loss}
        yield Heading("Loss on the test rows")
        yield from summary.loss_table(
            self.page, column, model.n_iterations, best, has_base=not model.is_mean
        )
        if model.is_mean:
            return
        if best is None:
            yield Paragraph(
                f"The model's own loss, for {model.identity.objective}, is not known here. "
                f"The {losses.name} may be lowest somewhere else, so no iteration is called the "
                "best."
            )
        else:
            yield summary.held_out_verdict(losses.by_iteration)
        if self.page.pictures:
            yield summary.loss_chart(losses.name, losses.by_iteration, best)
