"""A command's document as sections of the page, with a button on each candidate that lost."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gbexplain.document import (
    Block,
    Button,
    Chart,
    Heading,
    Paragraph,
    Table,
    Text,
    numerals,
)
from gbexplain.narrate.page import Page
from gbexplain.problem.splits import NO_SPLIT, ROOT, parse_force
from gbexplain.render.html import blocks_html
from gbexplain.render.html_text import escape
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step
from gbexplain.trace.nodes import Node


def section(blocks: Iterable[Block]) -> str:
    return f"<section>{blocks_html(blocks)}</section>"


def sections(blocks: Iterable[Block], folds_data: bool) -> str:
    """What leads up to the iterations is folded away, so that their numbers are in view."""
    groups: list[list[Block]] = [[]]
    for block in blocks:
        if isinstance(block, Heading) and block.level == 1:
            groups.append([])
        if not (isinstance(block, Chart) and block.is_overview):  # that stands beside the lesson
            groups[-1].append(block)
    opening, *headed = groups
    is_iteration = [isinstance(x[0], Heading) and x[0].in_sequence for x in headed]
    n_folded = is_iteration.index(True) if any(is_iteration) else int(folds_data)
    parts = [section(opening)]
    for position, (heading, *rest) in enumerate(headed):
        assert isinstance(heading, Heading)
        if position >= n_folded:
            parts.append(section([heading, *rest]))
            continue
        is_open = " open" if position == 0 and not folds_data else ""
        summary = f"<summary>{escape(heading.text)}</summary>"
        parts.append(f"<details{is_open}>{summary}{section(rest)}</details>")
    return "".join(parts)


def with_force_buttons(page: Page, block: Block) -> Block:
    """A saved model's splits are made already, so its candidates get none."""
    if not isinstance(block, Table) or page.steps.has_saved_model:
        return block
    buttons = [_button(page, row) for row in block.rows]
    if not any(buttons):
        return block
    # The button goes in the column that marks the winner, if there is one.
    if block.headers[-1] == "":
        rows = [
            (*row[:-1], (row[-1], " ", button) if row[-1] and button else row[-1] or button)
            for row, button in zip(block.rows, buttons, strict=True)
        ]
        return replace(block, rows=rows)
    return replace(
        block,
        headers=[*block.headers, ""],
        rows=[(*row, button) for row, button in zip(block.rows, buttons, strict=True)],
        align=block.align + "l",
        answers=block.answers and block.answers + 1,
    )


def _button(page: Page, row: Sequence[Text]) -> Text:
    steps = (numeral.source for numeral in numerals([Paragraph(tuple(row))]))
    places = (step.place for step in steps if isinstance(step, Step))
    split = next((place for place in places if isinstance(place, Division)), None)
    if split is None or (split.node.split and split.node.split.rule == split.split):
        return ""
    text = "none" if split.split == NO_SPLIT else split.record.text
    forced = [*_still_forced(page, split.node), _at(split.node) + text]
    spoken = f"Force {split.record.text}"
    return Button.of("force", action="force", value=json.dumps(forced), spoken=spoken)


def _at(node: Node) -> str:
    """What `--force` takes before a split, to say where it is."""
    tree = node.tree
    if (tree.iteration, tree.class_name, node.path) == (1, None, ROOT):
        return ""
    return ".".join(filter(None, [str(tree.iteration), tree.class_name, node.path])) + ":"


def _still_forced(page: Page, node: Node) -> list[str]:
    """A new split at a node replaces any that was forced there or below."""
    classes = page.trace.tree_classes
    kept = []
    for text in page.settings.force:
        forced = parse_force(text, page.data.features, classes, page.settings.splits_by_value)
        other = node.tree.by_path.get(forced.path)
        is_same_tree = forced.iteration == node.tree.iteration
        is_same_tree &= forced.tree in (None, node.tree.index)
        if not (is_same_tree and other and other.is_under(node.path)):
            kept.append(text)
    return kept
