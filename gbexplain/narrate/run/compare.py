"""`compare`: runs side by side, and where they part."""

from itertools import pairwise

from gbexplain.document import (
    Chart,
    Document,
    Equations,
    Heading,
    Panel,
    Paragraph,
    Series,
    Text,
    joined,
)
from gbexplain.engine.formulas import Number
from gbexplain.expression import Numeral
from gbexplain.libraries.departures import method_name
from gbexplain.narrate.number_format import column_in_full
from gbexplain.narrate.page import Blocks, Column, Page, capitalised, left_out, table
from gbexplain.narrate.run import candidates, histograms, trees
from gbexplain.narrate.run.keyed import with_keys_of_each
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import outline_of
from gbexplain.narrate.run.side_by_side import by_one_measure
from gbexplain.problem.errors import listing
from gbexplain.trace.differences import Parting, are_comparable, partings
from gbexplain.trace.nodes import Node

Runs = dict[str, Page]  # by label, such as "lambda = 1"
_OTHER_ANSWER = "the same leaf predicts something else"
_FATES = {None: "kept", "pruned": "pruned", "gamma": "below γ"}  # of a root's split, by its stop


def explain_comparison(name: str, runs: Runs) -> Document:
    origin = next(iter(runs.values())).problem.origin
    first = next(iter(runs.values()))
    blocks = _blocks(runs)
    if first.view.keys:
        how = {label: page.how_to_derive() for label, page in runs.items()}
        blocks = with_keys_of_each(how, blocks)
    return Document(f"What {name} changes on {origin.title or origin.label}", blocks)


def _blocks(runs: Runs) -> Blocks:
    first = next(iter(runs.values()))
    yield Paragraph(f"The first run is {first.subject()}.", "aside")
    if not all(page.trace.algorithm.corrects_earlier_trees for page in runs.values()):
        # Such trees have no base or leaf weights, and no loss to follow down.
        yield from by_one_measure(runs)
        if len({page.settings.method for page in runs.values()}) == 1:
            yield from _where_they_part(runs)
        yield from _predictions(runs, first)
        return
    yield Heading("The first tree")
    yield from _first_trees(runs)
    yield from _where_they_part(runs)
    yield Heading("The result")
    yield from _losses(runs)
    yield from _predictions(runs, first)


def _where_they_part(runs: Runs) -> Blocks:
    yield Heading("Where they part")
    for (before_label, before), (label, page) in pairwise(runs.items()):
        yield Heading(f"{before_label} and {label}", 2)
        if not are_comparable(before.trace, page.trace):
            has_same_rows = before.data.ids == page.data.ids
            why = "score the classes in different ways" if has_same_rows else "train on other rows"
            yield Paragraph(f"They part at the start: they {why}.", "verdict")
            continue
        found = partings(before.trace, page.trace)
        for position, parting in enumerate(found):
            yield from _parting(
                parting, {before_label: before, label: page}, is_first=position == 0
            )
        if not found:
            yield Paragraph(
                "They make the same splits and leaves in every iteration that they share."
            )
        elif found[-1].what not in ("split", "stop"):
            is_as_long = before.settings.iterations == page.settings.iterations
            shared = "" if is_as_long else ", in the iterations that they share"
            yield Paragraph(f"Every split divides the rows in the same way in both{shared}.")


def _first_trees(runs: Runs) -> Blocks:
    """A line for each run, so that each column holds one kind of number."""
    roots = [page.trace.tree().root for page in runs.values()]
    first = next(iter(runs.values()))
    largest = [max(root.tree.leaves, key=lambda leaf: abs(leaf.weight)) for root in roots]
    steps = [page.steps for page in runs.values()]
    leaves = [own.group(leaf) for own, leaf in zip(steps, largest, strict=True)]
    # AdaBoost's "no split" is a candidate, and never the node's own split.
    splits = [
        own.division(root, None if root.grown.split else root.split)
        for own, root in zip(steps, roots, strict=True)
        if root.split
    ]
    gains = iter(first.figures.column([split.gain for split in splits], True))

    def sizes(name: str) -> list[Numeral]:
        """A vote has no step for its weight, and so no key."""
        cells = first.figures.column([abs(getattr(leaf, name)) for leaf in largest], True)
        return first.keyed(cells, (getattr(x, name) if x.has(name) else None for x in leaves))

    figures = [narrator_of(page).tree_figures(1) for page in runs.values()]
    if all(figures):
        yield table(
            [
                ("Run", "l", list(runs)),
                ("Root's split", "l", [root.split_text or "none" for root in roots]),
                *(first.numbers(each[0].symbol, each, True) for each in zip(*figures, strict=True)),
            ]
        )
        return
    yield table(
        [
            ("Run", "l", list(runs)),
            ("η", "r", column_in_full(page.settings.eta for page in runs.values())),
            first.numbers("Base", [own.base(0).base for own in steps]),
            ("Root's split", "l", [r.split.text if r.split else "none" for r in roots]),
            ("Its gain", "r", [next(gains) if root.split else "" for root in roots]),
            ("Verdict", "l", [_FATES.get(root.stop, "no split") for root in roots]),
            ("Leaves", "r", [str(len(root.tree.leaves)) for root in roots]),
            ("Largest |w|", "r", sizes("weight")),
            ("Largest |η × w|", "r", sizes("output")),
        ]
    )


def _bases(page: Page) -> Text:
    return joined(page.figures.of(page.steps.base(k).base) for k in range(len(page.trace.base)))


def _parting(parting: Parting, pair: Runs, is_first: bool) -> Blocks:
    if parting.nodes is None:
        bases = [(_bases(page), f" with {label}") for label, page in pair.items()]
        text = "They part at the start. The base is ", bases[0], ", and ", bases[1], "."
        yield Paragraph(text, "verdict")
        return
    node = parting.nodes[0]
    is_series = all(page.trace.algorithm.corrects_earlier_trees for page in pair.values())
    scales = [narrator_of(page).tree_scale(node.tree.iteration) for page in pair.values()]
    if parting.what in ("weight", "output") and any(scales):
        is_other_vote = parting.what == "weight" and all(scales)
        yield from (_other_vote if is_other_vote else _other_say)(parting.nodes, pair)
        return
    place = trees.place_name(node)
    what = {
        "split": "they choose different splits",
        "stop": "only one of them splits",
        "threshold": (
            "they divide the rows alike but write the split differently, so a new row may go "
            "either way"
        ),
        "weight": "the same leaf has another weight" if is_series else _OTHER_ANSWER,
        "output": "the weight is the same, but η takes another share of it"
        if is_series
        else _OTHER_ANSWER,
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
        if parting.what in ("weight", "output"):
            yield from _own_draw(label, page, own)
            name = parting.what if is_series else "output"
            lines.append((label, page.line(getattr(page.steps.group(own), name))))
        else:
            yield from _decision(label, page, own, rival, parting.what)
    if lines:
        yield Equations(lines)


def _other_vote(nodes: tuple[Node, Node], pair: Runs) -> Blocks:
    place = trees.place_name(nodes[0])
    yield Paragraph(
        f"They first part at {place}: the leaf has the same rows, but votes for another class.",
        "verdict",
    )
    for (label, page), node in zip(pair.items(), nodes, strict=True):
        details = narrator_of(page).leaf_details(page.steps.group(node))
        yield Paragraph((f"With {label}: it ", *details, "."))


def _other_say(nodes: tuple[Node, Node], pair: Runs) -> Blocks:
    """For a leaf that two runs share, if one of them is AdaBoost."""
    place = trees.place_name(nodes[0])
    yield Paragraph(
        f"They first part at {place}: the leaf has the same rows, but adds another amount.",
        "verdict",
    )
    lines = []
    for (label, page), node in zip(pair.items(), nodes, strict=True):
        say = narrator_of(page).tree_scale(node.tree.iteration)
        lines.append((label, page.line(say or page.steps.group(node).output)))
    yield Equations(lines)


def _decision(label: str, page: Page, node: Node, rival: Node, what: str) -> Blocks:
    split, narrator = node.split, narrator_of(page)
    yield from _own_draw(label, page, node)
    if split is None:
        yield Paragraph((f"With {label}: ", trees.why_no_split(page, node)))
        return
    if what == "threshold":
        rule = method_name(page.settings) if page.settings.like else "the textbook"
        how = "which is forced" if node.chosen_by == "force" else f"as {rule} writes it"
        yield Paragraph(f"With {label}: {split.text}, {how}.")
        return
    text = (
        trees.gamma_verdict(page, node)
        if page.settings.gamma and what == "stop" and node.grown.split
        else candidates.verdict(page, node).text
    )
    has_same_features = page.data.feature_names == rival.inputs.setup.data.feature_names
    theirs = rival.grown.split if what == "split" and has_same_features else None
    other = theirs and node.evaluate(theirs)
    if other:
        score = candidates.score_of(page, node, other)
        ending = (
            f" here, but {candidates.why_blocked(page, other.blocked)}."
            if other.blocked
            else " here."
        )
        text = text, f" The other run's {other.text} has {narrator.score_word} ", score, ending
    yield Paragraph((f"With {label}: ", text))
    yield from histograms.lost_gain(page, node)
    yield from narrator.scores_alone(page.steps.division(node, split))


def _own_draw(label: str, page: Page, node: Node) -> Blocks:
    for said in narrator_of(page).draw(node.tree):
        assert isinstance(said, Paragraph)
        yield Paragraph((f"With {label}: ", said.text))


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
    name, panels = first.steps.loss.mean_name, []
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
            own = [i for i in shown if i < len(curve)]
            losses = (getattr(page.steps.totals(i), f"{field}_loss") for i in own)
            cells: list[Text] = [
                *page.keyed(page.figures.column((curve[i] for i in own), True), losses)
            ]
            if best is not None:
                cells[shown.index(best)] = "best ", cells[shown.index(best)]
            columns.append((label, "r", [*cells, *("" for _ in shown[len(cells) :])]))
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
    first = next(iter(runs.values()))
    if first.steps.loss.clips_errors:  # each run has its own δ, so their losses differ in kind
        return
    start = first.trace.scores[0].mean
    fits = _least({label: score.mean for label, score in finals.items()}, start)
    if len(fits) == len(runs):
        return
    text = f"The training {name} ends lowest with {listing(fits, len(fits))}."
    held = {label: score.held_out_mean for label, score in finals.items()}
    if None not in held.values() and all(x.data.ids == first.data.ids for x in runs.values()):
        predicts = _least(held, start)
        worse = [label for label in fits if label not in predicts]
        if not worse:
            text += " So does the held-out one."
        elif len(worse) == len(fits):
            overfit = "overfits" if len(fits) == 1 else "overfit"
            text += (
                f" On the held-out rows {predicts[0]} does better, so "
                f"{listing(fits, len(fits))} {overfit}."
            )
    yield Paragraph(text, "verdict")


def _least(losses: dict[str, Number], start: Number) -> list[str]:
    """The runs with the lowest loss. What is left of rounding the loss at the start is no lead."""
    least = min(losses.values())
    return [label for label, loss in losses.items() if loss <= least * (1 + 1e-9) + start * 1e-24]


def _predictions(runs: Runs, first: Page) -> Blocks:
    alike = all(
        page.data.ids == first.data.ids
        and page.data.target.name == first.data.target.name
        and not page.trace.margin_classes
        for page in runs.values()
    )
    if alike and (first.is_small or first.max_rows > 5):
        yield Heading("Final predictions", 2)
        columns = [first.id_column()]
        written = None  # y is given again where a run writes it another way, as ±1 for 0 and 1
        for label, page in runs.items():
            targets = outline_of(page).targets
            if written != (targets, page.data.classes):
                written = targets, page.data.classes
                columns.append(targets(page))
            cells = page.figures.column(page.trace.predictions[: first.max_rows])
            last = (page.steps.row(page.settings.iterations, 0, row) for row in range(len(cells)))
            columns.append((label, "r", page.keyed(cells, (row.prediction for row in last))))
        yield table(columns)
        yield from left_out(
            min(first.max_rows, first.data.n_rows), first.data.n_rows, "row", "--max-rows"
        )
