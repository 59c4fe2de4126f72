"""`compare`: runs side by side, and where they part."""

from collections.abc import Sequence

from gbexplain.document import (
    Chart,
    Document,
    Equations,
    Heading,
    Math,
    Panel,
    Paragraph,
    Series,
    Text,
)
from gbexplain.narrate.models.libraries import PRESETS
from gbexplain.narrate.number_format import equals
from gbexplain.narrate.page import Blocks, Page, left_out, table
from gbexplain.narrate.run import candidates, split_arithmetic, trees
from gbexplain.narrate.run.summary import capitalised, loss_names
from gbexplain.trace.differences import Parting, partings
from gbexplain.trace.nodes import Node

Runs = dict[str, Page]  # by label, such as "lambda = 1"
Column = tuple[Text, str, Sequence[Text]]


def explain_comparison(name: str, runs: Runs) -> Document:
    origin = next(iter(runs.values())).problem.origin
    return Document(f"What {name} changes on {origin.title or origin.label}", _blocks(runs))


def _blocks(runs: Runs) -> Blocks:
    (_, first), *others = runs.items()
    yield Paragraph(f"The first run is {first.subject()}.", "aside")
    yield Heading("The first tree")
    yield from _first_trees(runs)
    yield Heading("Where they part")
    for (before_label, before), (label, page) in zip(runs.items(), others, strict=False):
        yield Heading(f"{before_label} and {label}", 2)
        found = partings(before.trace, page.trace)
        for position, parting in enumerate(found):
            yield from _parting(
                parting, {before_label: before, label: page}, is_first=position == 0
            )
        if not found:
            yield Paragraph(
                "They make the same splits and leaves in every iteration that they share."
            )
        elif found[-1].what not in ("split", "stop") and first.data.n_rows == page.data.n_rows:
            yield Paragraph("Every split divides the rows in the same way in both.")
    yield Heading("The result")
    yield from _losses(runs)
    yield from _predictions(runs, first)


def _first_trees(runs: Runs) -> Blocks:
    rows = [
        "η",
        "Base",
        "Root's best split",
        "Its gain",
        "Verdict",
        "Leaves",
        "Largest |w|",
        "Largest |η × w|",
    ]
    columns: list[Column] = [("", "l", rows)]
    for label, page in runs.items():
        tree, figures = page.trace.tree(), page.figures
        split = tree.root.split
        largest = max(tree.leaves, key=lambda leaf: abs(leaf.weight))
        verdict = "pruned" if tree.root.stop else "kept"
        cells = [
            figures.short(page.settings.eta),
            figures.short(page.trace.base[0]),
            split.text if split else "none",
            figures.fixed(split.gain) if split else "",
            verdict if split else "no split",
        ]
        columns.append(
            (
                label,
                "r",
                [
                    *cells,
                    str(len(tree.leaves)),
                    figures.fixed(abs(largest.weight)),
                    figures.fixed(abs(largest.output)),
                ],
            )
        )
    yield table(columns)


def _parting(parting: Parting, pair: Runs, is_first: bool) -> Blocks:
    if parting.nodes is None:
        bases = [
            f"{', '.join(map(page.figures.short, page.trace.base))} with {label}"
            for label, page in pair.items()
        ]
        yield Paragraph(
            f"They part at the start. The base is {bases[0]}, and {bases[1]}.", "verdict"
        )
        return
    node = parting.nodes[0]
    place = trees.place_name(node)
    what = {
        "split": "they choose different splits",
        "stop": "only one of them splits",
        "threshold": (
            "they divide the rows alike but write the split differently, so a new row may go "
            "either way"
        ),
        "weight": "the leaf has the same rows but another weight",
        "output": "the weight is the same, but η takes another share of it",
    }[parting.what]
    yield Paragraph(
        f"{'They first part' if is_first else 'Their trees first differ in shape'} at {place}: "
        f"{what}.",
        "verdict",
    )
    lines = []
    for (label, page), own, rival in zip(
        pair.items(), parting.nodes, parting.nodes[::-1], strict=True
    ):
        if parting.what == "weight":
            first, *rest = split_arithmetic.weight_worked_out(
                page, own, own.path, own.rows, own.sums
            )
            lines += [(label, first[1]), *rest]
        elif parting.what == "output":
            lines.append((label, equals("η × w", page.arithmetic.output(own.weight, own.output))))
        else:
            yield from _decision(label, page, own, rival, parting.what)
    if lines:
        yield Equations(lines)


def _decision(label: str, page: Page, node: Node, rival: Node, what: str) -> Blocks:
    split, figures = node.split, page.figures
    if split is None:
        reason = trees.why_no_split(page, node)
        yield Paragraph((f"With {label}: ", *([reason] if isinstance(reason, str) else reason)))
        return
    if what == "threshold":
        rule = PRESETS[page.settings.like] if page.settings.like else "the textbook"
        yield Paragraph(f"With {label}: {split.text}, as {rule} writes it.")
        return
    text = (
        trees.gamma_verdict(page, node)
        if page.settings.gamma and what == "stop"
        else str(candidates.verdict(page, node).text)
    )
    other = node.evaluate(rival.grown.split) if what == "split" and rival.grown.split else None
    if other:
        name = candidates.score_name(page).replace("Gain", "gain")
        text += (
            f" The other run's {other.text} has {name} "
            f"{figures.fixed(candidates.score(page, other))} "
            f"here{', and is blocked' * bool(other.blocked)}."
        )
    yield Paragraph(f"With {label}: {text}")
    if page.is_xgb:
        yield split_arithmetic.similarities_and_gain(page, node, split)


def _losses(runs: Runs) -> Blocks:
    first = next(iter(runs.values()))
    last = max(page.settings.iterations for page in runs.values())
    stride = (
        1
        if first.detail == "full"
        else next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if last // step <= 10)
    )
    bests = {page.trace.best_iteration or 0 for page in runs.values()}
    shown = sorted({*range(0, last, stride), 1, last, *bests})
    name, panels = loss_names(first.settings)[1], []
    if len({page.settings.loss for page in runs.values()}) > 1:
        name = "loss, as a mean over the rows"
        yield Paragraph(
            "Each run is measured by its own loss, so the columns cannot be compared with each "
            "other.",
            "warning",
        )
    for kind, field in (("training", "mean"), ("held-out", "held_out_mean")):
        curves = {
            label: [getattr(s, field) for s in page.trace.scores]
            for label, page in runs.items()
            if getattr(page.trace.scores[0], field) is not None
        }
        if not curves:
            continue
        columns: list[Column] = [("Iteration", "r", [str(i) if i else "base" for i in shown])]
        for label, curve in curves.items():
            page = runs[label]
            best = page.trace.best_iteration if kind == "held-out" else None
            columns.append(
                (
                    label,
                    "r",
                    [
                        "best " * (i == best) + page.figures.fixed(curve[i])
                        if i < len(curve)
                        else ""
                        for i in shown
                    ],
                )
            )
        yield Heading(f"{capitalised(kind)} {name}", 2)
        yield table(columns)
        lines = [
            Series(label, list(range(len(curve))), list(map(float, curve)), "cycle")
            for label, curve in curves.items()
        ]
        panels.append(Panel("Iteration", f"{capitalised(kind)} {name}", lines))
    yield from _lowest(runs, name)
    if first.pictures:
        yield Chart("The loss after each iteration.", panels, True)


def _lowest(runs: Runs, name: str) -> Blocks:
    if len({(page.settings.loss, page.data.target.name) for page in runs.values()}) > 1:
        return
    finals = {label: page.trace.scores[-1] for label, page in runs.items()}
    if len({score.mean for score in finals.values()}) == 1:
        return
    fits = min(finals, key=lambda label: finals[label].mean)
    text = f"The training {name} ends lowest with {fits}."
    if all(score.held_out_mean is not None for score in finals.values()):
        predicts = min(finals, key=lambda label: finals[label].held_out_mean or 0)
        text += (
            " So does the held-out one."
            if predicts == fits
            else f" On the held-out rows {predicts} does better, so {fits} overfits."
        )
    yield Paragraph(text, "verdict")


def _predictions(runs: Runs, first: Page) -> Blocks:
    alike = all(
        page.data.ids == first.data.ids
        and page.data.target.name == first.data.target.name
        and not page.trace.tree_classes
        for page in runs.values()
    )
    if alike and (first.is_small or first.max_rows > 5):
        yield Heading("Final predictions", 2)
        columns = [page.numbers(label, page.trace.predictions) for label, page in runs.items()]
        yield table([first.id_column(), first.numbers(Math("y"), first.data.y), *columns])
        yield from left_out(
            min(first.max_rows, first.data.n_rows), first.data.n_rows, "row", "--max-rows"
        )
