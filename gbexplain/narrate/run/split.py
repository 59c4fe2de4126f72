"""`split`: one split's arithmetic, and how it fared."""

import numpy as np

from gbexplain.document import Document, Equations, Heading, Listing, Paragraph, Text
from gbexplain.narrate.page import Blocks, Page, command
from gbexplain.narrate.run import candidates, histograms, rows, stored_checks, trees
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.problem.splits import NO_SPLIT, ROOT
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.inquiry import Inquiry
from gbexplain.trace.nodes import Node


def explain_split(page: Page, inquiry: Inquiry) -> Document:
    candidate = inquiry.candidate
    split = candidate.text if candidate and candidate.rule != NO_SPLIT else "No split"
    return Document(
        f"{split} at {trees.place_name(inquiry.node)}", with_keys(page, _blocks(page, inquiry))
    )


def _blocks(page: Page, inquiry: Inquiry) -> Blocks:
    node, candidate = inquiry.node, inquiry.candidate
    yield Paragraph(f"From {page.subject()}.", "aside")
    yield from stored_checks.warn_of_mismatch(page, node.tree)
    yield from rows.draw(page, node.tree)
    if candidate is None:
        yield Paragraph(trees.why_no_split(page, node), "verdict")
        return
    yield from candidates.introduce_scores(page)
    yield Heading("The split, worked out", 2)
    yield from _one_reading(page, node, candidate)
    split = page.steps.division(node, candidate)
    yield from narrator_of(page).other_forms(split)
    yield from narrator_of(page).introduce_weights()
    sides = [side for side in split.branches if len(side.rows)]
    if lines := [line for side in sides for line in narrator_of(page).weight_lines(side)]:
        yield Equations(lines)
    yield Heading("Did it win?", 2)
    yield from _standing(page, node, candidate)
    if candidate is node.split:
        yield from histograms.lost_gain(page, node)
    if inquiry.other_reading:
        other = inquiry.other_reading
        yield Heading(f"The other reading: {other.text}", 2)
        feature = other.feature or candidate.feature
        yield Paragraph(
            f"The threshold is itself a value of {feature}, so < and <= send different rows left."
        )
        yield from _one_reading(page, node, other)
        yield from _standing(page, node, other)


def _one_reading(page: Page, node: Node, candidate: Candidate) -> Blocks:
    yield from narrator_of(page).split_worked_out(page.steps.division(node, candidate))
    yield from candidates.missing_direction(page, node, candidate)


def _standing(page: Page, node: Node, candidate: Candidate) -> Blocks:
    contest = node.contest(candidate)
    best, scored = contest.best, node.table.scored
    yield from candidates.listed_otherwise(page, node, candidate)
    is_made = _is_chosen(node, candidate)
    text: tuple[Text, ...]
    if candidate.blocked:
        text = (f"It is blocked: {candidates.why_blocked(page, candidate.blocked)}.",)
    else:
        tie = f", tied with {candidates.tied_with(contest)}" if contest.tied else ""
        rank = page.count(page.steps.division(node, candidate).rank)
        text = "It ranks ", rank, f" of {len(scored.allowed_gains):,}{tie}."
    if best and (candidate.rank != 1 or candidate.blocked) and not node.chosen_by:
        lead = (
            candidates.lead_over(page, node, best, candidate)
            if best.merit > candidate.merit
            else ""
        )
        score = candidates.score_of(page, node, best)
        text += f" The best is {candidates.name_of(best)} with ", score, lead, "."
    yield Paragraph(text, "verdict")
    if node.split and (node.chosen_by or candidate.rank == 1):
        yield Paragraph(candidates.verdict(page, node).text)
        yield from stored_checks.confirm(page, node)
    if node.grown.split and is_made and (page.settings.gamma or node.stop == "pruned"):
        yield Paragraph(trees.pruning_verdict(page, node))
    elif node.stop and not node.grown.split:
        yield Paragraph(trees.why_no_split(page, node))
    is_undone = node.stop in ("pruned", "gamma")
    if (
        (not is_made or is_undone)
        and not node.tree.stored
        and node.stop not in ("max_depth", "pure")
    ):
        yield Paragraph("To go on from this split:")
        yield Listing(_forcing(page, node, candidate))


def _is_chosen(node: Node, candidate: Candidate) -> bool:
    """Whether the node's own split parts the same rows, on the same feature."""
    if node.split is None or node.split.feature != candidate.feature:
        return False
    left = node.sides(candidate.rule)[0]
    return any(np.array_equal(left, side) for side in node.sides(node.split.rule))


def _forcing(page: Page, node: Node, candidate: Candidate) -> str:
    iteration, name = node.tree.iteration, node.tree.class_name
    place = ".".join(filter(None, [str(iteration), name, None if node.path == ROOT else node.path]))
    typed = candidate.text.replace(" < ", "<").replace(" <= ", "<=")
    typed = typed if place == "1" else f"{place}:{typed}"
    forced = page.trace.forced.forced
    # Forced splits from here on may no longer fit, so only the earlier ones are kept.
    kept = [
        f.text
        for (i, _, path), f in forced.items()
        if i < iteration or (i == iteration and path != node.path and node.is_under(path))
    ]
    changes = {"force": (*dict.fromkeys(kept), typed)}
    return command("run", page.problem, changes)
