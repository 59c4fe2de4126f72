"""`run`: the worked example, step by step."""

from itertools import count

from gbexplain.document import Code, Document, Heading, Paragraph
from gbexplain.narrate.page import EVERYTHING, Blocks, Page
from gbexplain.narrate.run import (
    candidates,
    charts,
    histograms,
    introduction,
    rows,
    stored_checks,
    summary,
    trees,
)
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.narrate.run.leaf_queue import leaf_queue
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import outline_of
from gbexplain.problem.errors import counted
from gbexplain.steps.givens import node_name
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trace.run import shown_iterations


def explain_run(page: Page) -> Document:
    origin, shown = page.problem.origin, shown_iterations(page.trace, page.view)
    algorithm = narrator_of(page).title
    return Document(
        f"{origin.title}: {algorithm}" if origin.title else f"{algorithm} on {origin.label}",
        with_keys(page, _blocks(page, shown)),
    )


def _blocks(page: Page, shown: list[int]) -> Blocks:
    yield from introduction.the_data(page)
    has_library = page.settings.like or stored_checks.as_replay(page.trace)
    if has_library:
        from gbexplain.narrate.models import libraries

        yield from libraries.about_the_model(page)
    outline = outline_of(page)
    yield from outline.lesson(page) if outline.lesson else _iterations(page, shown)
    yield from summary.new_rows(page)
    if has_library:
        yield from libraries.same_model_in_python(page)


def _iterations(page: Page, shown: list[int]) -> Blocks:
    outline = outline_of(page)
    yield Heading("Set-up")
    yield from outline.method(page)
    yield from outline.start(page)
    yield from histograms.the_bins(page)
    n_worked, n_shown = _how_many(page)
    for position, number in enumerate(shown[:n_shown]):
        yield from iteration(page, number, position < n_worked)
    if len(shown) > n_worked > 0 or len(shown) > n_shown:
        rest = (
            f", and those after {shown[n_shown - 1]} appear only in the loss table"
            if len(shown) > n_shown
            else ""
        )
        yield Paragraph(
            (
                f"From iteration {shown[n_worked]} on, only a summary is given{rest}. ",
                Code(f"--show {shown[n_worked]}"),
                " works one out, and ",
                Code("--detail full"),
                " all of them.",
            ),
            "aside",
            ends_sequence=len(shown) > n_shown,
        )
    yield Heading("The result")
    yield from outline.result(page)


def _how_many(page: Page) -> tuple[int, int]:
    """The iterations to work out, and to show at all."""
    if page.detail == "full":
        return EVERYTHING, EVERYTHING
    usual = 10 if page.is_small or page.pictures else 3
    n_shown = EVERYTHING if page.view.show else usual
    if page.detail == "brief":
        return 0, n_shown
    is_light = page.is_small and page.settings.depth <= 2 and not page.trace.tree_classes
    return 5 if is_light or page.view.show else 1, n_shown


def iteration(page: Page, number: int, in_full: bool) -> Blocks:
    grown = [page.steps.tree(number, k) for k in range(page.steps.n_trees)]
    yield trees.heading("Iteration", number, page.settings.iterations)
    everything = page.detail == "full"
    shown = grown if everything else grown[:5]
    for k, tree in enumerate(shown):
        if tree.class_name is not None:
            yield trees.class_heading(tree.class_name)
        yield from stored_checks.warn_of_mismatch(page, tree)
        if in_full and (everything or k == 0 or (page.is_small and k < 3)):
            yield from _steps(page, tree)
        else:
            yield from _summary(page, tree)
        if k == 0 or everything:
            yield from outline_of(page).picture(page, tree)
    if len(shown) < len(grown):
        yield Paragraph(
            (
                f"{counted(len(grown) - len(shown), 'more class has', 'more classes have')} "
                "a tree. ",
                Code("--detail full"),
                " shows them.",
            ),
            "aside",
        )
    yield outline_of(page).progress(page, number)


def _summary(page: Page, tree: Tree) -> Blocks:
    yield from rows.draw(page, tree)
    if tree.root.split:
        yield candidates.verdict(page, tree.root)
    if tree.root.stop:
        yield Paragraph(trees.why_no_split(page, tree.root), "verdict")
    yield trees.picture(page, tree)
    yield from outline_of(page).in_brief(page, tree)


def _steps(page: Page, tree: Tree) -> Blocks:
    numbers = count(1)

    def step(title: str) -> Heading:
        return Heading(f"Step {next(numbers)}. {title}", 2)

    yield step(narrator_of(page).first_step)
    yield from outline_of(page).before_tree(page, tree)
    yield from rows.draw(page, tree)
    searched = [
        node
        for node in tree.nodes
        if node.was_searched
        and len(node.rows) > 1
        and (node.grown.split or node.sse or node is tree.root)
    ]
    usual = 3 if page.is_small else 1
    most = EVERYTHING if page.detail == "full" else usual
    for node in searched[:most]:
        at = f" at {node_name(node.path)}" if page.settings.depth > 1 else ""
        yield step(f"Candidate splits{at}")
        yield from _candidates(page, node)
        if node.split:
            yield step(f"The {'chosen split' if node.chosen_by else 'winner'}{at}, worked out")
            yield from narrator_of(page).split_worked_out(page.steps.division(node, node.split))
            yield from stored_checks.confirm(page, node)
            yield from histograms.by_subtraction(page, node)
    if len(searched) > most:
        example = f"split --node {searched[most].path}"
        if tree.iteration > 1:
            example += f" --iteration {tree.iteration}"
        yield Paragraph(
            (
                "The other nodes are split in the same way. ",
                Code("--detail full"),
                " works them all out, and ",
                Code(example),
                " works out one.",
            ),
            "aside",
        )
    if page.settings.max_leaves and tree.root.children and not tree.stored:
        yield step("The order of the splits")
        yield from leaf_queue(page, tree)
    if page.settings.gamma and tree.root.grown.split:
        yield step("Pruning")
    yield from trees.pruning(page, tree)
    if tree.root.stop and (tree.root.grown.split or tree.root not in searched):
        yield Paragraph(trees.why_no_split(page, tree.root), "verdict")
    yield step(narrator_of(page).leaf_step)
    yield from trees.leaf_weights(page, tree)
    yield trees.picture(page, tree)
    for title, section in outline_of(page).after_tree:
        yield step(title)
        yield from section(page, tree)


def _candidates(page: Page, node: Node) -> Blocks:
    if node is not node.tree.root:
        yield Paragraph(f"This node has {page.which_rows(node.rows)}.")
    yield from histograms.histogram(page, node)
    yield from candidates.candidate_tables(page, node)
    if node is node.tree.root:
        yield from charts.gains(page, node)
    if node.split:
        yield candidates.verdict(page, node)
        if node.chosen_by:
            yield from candidates.listed_otherwise(page, node, node.split)
        yield from candidates.missing_direction(page, node, node.split)
        yield from histograms.lost_gain(page, node)
    if node.stop and not node.children and (node.stop != "gamma"):
        yield Paragraph(trees.why_no_split(page, node), "verdict")
