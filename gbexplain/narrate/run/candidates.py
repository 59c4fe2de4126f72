"""A node's candidate splits: the table, and why one of them won."""

from collections.abc import Sequence

import numpy as np

from gbexplain.document import Code, Paragraph, Text
from gbexplain.engine.search import BLOCKED
from gbexplain.expression import Numeral
from gbexplain.narrate.number_format import in_full, read_back
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out, table
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.stored_checks import departs
from gbexplain.narrate.worked_line import worked
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.splits import NO_SPLIT
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Contest, Node

_WHOLE_TABLE, _BEST_FEW, _FEATURES = 24, 5, 12
_CHUNK = 500  # rows in one table, so that a very long one starts to appear at once

MISSING_ON_EACH_SIDE = (
    "Rows with a missing value are tried on each side, and as a side of their own."
)


def about_thresholds(page: Page) -> str:
    if any(feature.edges is not None for feature in page.trace.setup.features):
        return (
            "Each gap between two bins that hold rows is a candidate, with an edge as its "
            "threshold."
        )
    where = "at the next value up" if page.settings.like == "xgboost" else "halfway between them"
    return (
        "Each gap between neighbouring values of a feature is a candidate, with its threshold "
        f"{where}."
    )


def about_text(page: Page) -> str:
    if page.settings.splits_by_value:
        return "A text feature makes a branch for each value that the node holds."
    if page.settings.like == "lightgbm":
        return (
            "A text feature with up to three values sets one against the rest. More are sorted and "
            "grouped."
        )
    return "A text feature sets one value against the rest."


def introduce_scores(page: Page) -> Blocks:
    if page.first("scores"):
        yield from narrator_of(page).introduce_scores()


def _introduce_kinds(page: Page, shown: Sequence[Candidate]) -> Blocks:
    said = []
    if any(c.threshold is not None for c in shown) and page.first("thresholds"):
        said.append(about_thresholds(page))
    if any(c.categories and not c.branches for c in shown) and page.first("text"):
        said.append(about_text(page))
    if said and page.first("left"):
        said.append("Rows that meet the condition go left.")
    if any(c.text.endswith(("missing left", "missing right")) for c in shown) and page.first(
        "missing"
    ):
        said.append(MISSING_ON_EACH_SIDE)
    if said:
        yield Paragraph(" ".join(said))


def score_of(page: Page, node: Node, candidate: Candidate) -> Numeral:
    return page.figures.of(page.steps.division(node, candidate).score, "fixed")


def candidate_tables(page: Page, node: Node) -> Blocks:
    yield from narrator_of(page).about_candidates(node)
    candidates, scored = node.table, node.table.scored
    chosen = candidates.find(node.split) if node.split else None
    taken = {"force": "forced", "model": "model"}.get(node.chosen_by or "", "best")

    def mark(index: int, candidate: Candidate) -> str:
        if index == chosen:
            return taken
        if candidate.blocked:
            return "blocked"
        if candidate.rank != 1 or (candidate.gain <= 0 and chosen is None):
            return ""
        return "best" if index == scored.best else "tied"

    def tabulate(indices: np.ndarray) -> Blocks:
        shown = candidates.records(indices)
        marks = list(map(mark, indices.tolist(), shown))
        yield from _introduce_kinds(page, shown)
        yield from introduce_scores(page)
        splits = [page.steps.division(node, candidate) for candidate in shown]
        yield narrator_of(page).candidate_table(splits, marks)

    most = page.view.max_candidates or (EVERYTHING if page.view.all else _WHOLE_TABLE)
    if len(candidates) <= most:
        for start in range(0, len(candidates), _CHUNK):
            yield from tabulate(candidates.order[start : start + _CHUNK])
    else:
        best = candidates.top(page.view.max_candidates or _BEST_FEW)
        extra = ""
        if chosen is not None and chosen not in best:
            best = np.append(best, chosen)
            extra = ", and the chosen one"
        yield from tabulate(best)
        yield Paragraph(
            (
                f"Those are the best of {len(candidates):,} candidates{extra}. ",
                Code("--max-candidates"),
                " or ",
                Code("--all"),
                " shows more.",
            ),
            "aside",
        )
        each = candidates.best_of_each_feature()
        if len(each) > 1 and page.view.max_candidates is None:
            yield Paragraph("The best that each feature can do:")
            shown = [page.steps.division(node, c) for c in candidates.records(each[:_FEATURES])]
            yield table(
                [
                    ("Split", "l", list(map(page.split_text, shown))),
                    page.numbers(narrator_of(page).score_header, [x.score for x in shown], True),
                    page.numbers("Rank", [split.rank for split in shown]),
                ]
            )
            yield from left_out(len(shown), len(each), "feature", "--max-candidates")
    if scored.blocked.any():
        yield Paragraph(_blocked_sentence(page, scored.blocked), "aside")


def why_blocked(page: Page, rule: str) -> str:
    is_estimated = page.settings.like == "lightgbm" and (
        page.steps.loss.has_link or page.steps.is_weighted
    )
    rows = counted(page.settings.min_leaf, "row") + (
        ", going by its share of H" if is_estimated else ""
    )
    return {
        "min_leaf": f"a side has fewer than {rows} (--min-leaf)",
        "min_child_weight": (
            f"a side has an H below {in_full(page.settings.min_child_weight)} (--min-child-weight)"
        ),
        "zero_hessian": "a side has H + λ = 0, because its probabilities have reached 0 or 1",
        "monotone": "the two weights go against the feature's constraint (--monotone)",
        "min_data_per_group": (
            f"it adds fewer than {counted(page.settings.min_data_per_group or 1, 'row')} to the "
            "last group that was tried, or leaves fewer on the right (--min-data-per-group)"
        ),
        "dropped": "its feature had no split that gains in a node above, and is not tried again",
        "not_drawn": "its feature was not drawn (--colsample, or in a forest --max-features)",
        "inside_bin": "its threshold divides the rows of one bin, so it is never tried (--max-bin)",
    }[rule]


def _blocked_sentence(page: Page, codes: np.ndarray) -> str:
    counts = [(int((codes == i).sum()), rule) for i, rule in enumerate(BLOCKED) if rule]
    return " ".join(
        f"{counted(count, 'candidate is', 'candidates are')} blocked: {why_blocked(page, rule)}."
        for count, rule in counts
        if count
    )


def name_of(candidate: Candidate) -> str:
    """Within a sentence."""
    return f"“{candidate.text}”" if candidate.rule == NO_SPLIT else candidate.text


def tied_with(contest: Contest) -> str:
    others = contest.n_tied - len(contest.tied)
    names = [f"“{c.text}”" if "," in c.text else name_of(c) for c in contest.tied]
    return listing([*names, f"{others:,} more"] if others else names)


def lead_over(page: Page, node: Node, best: Candidate, behind: Candidate, than: str = "") -> Text:
    """How far the best split is ahead. If the printed scores seem to say otherwise, why it is."""
    shortfall = page.steps.division(node, behind).shortfall
    lead = page.figures.of(shortfall)
    texts = [score_of(page, node, best).text, score_of(page, node, behind).text, lead.text]
    one, other, printed = (read_back(text.lstrip("≈")) for text in texts)
    proof = "" if abs(one - other) == printed else (" (", worked(page.figures, shortfall), ")")
    return ", which is ", lead, f" {narrator_of(page).ahead}", than and f" than {than}", proof


def _tie_rule(page: Page, winner: Candidate, rival: Candidate) -> str:
    if rival.rule == NO_SPLIT:
        return "a split"
    if winner.feature != rival.feature and page.settings.like == "sklearn":
        return "the first feature here, and to a random one in scikit-learn"
    if winner.feature != rival.feature:
        return "the first feature"
    if page.settings.like not in (None, "sklearn"):
        return (
            f"the one that {'XGBoost' if page.settings.xgboost_version else 'LightGBM'} scans first"
        )
    if (winner.threshold, winner.categories, winner.operator) == (
        rival.threshold,
        rival.categories,
        rival.operator,
    ):
        return "sending missing values left"
    if rival.operator == "present":
        return "the one listed first"
    return "the first value" if winner.categories else "the lowest threshold"


def verdict(page: Page, node: Node) -> Paragraph:
    """Why the node has the split that it has."""
    chosen = node.split
    assert chosen is not None
    contest, split = node.contest(chosen), page.split_text(page.steps.division(node, chosen))
    split = "“No split”" if chosen.rule == NO_SPLIT else split
    score = f"with {narrator_of(page).score_word} ", score_of(page, node, chosen)
    if departs(page, node):
        stored = page.figures.of(page.steps.stored(page.steps.division(node).gain.at))
        ours, standing = (
            page.figures.of(page.steps.division(node).gain),
            _against_best(page, node, chosen, contest),
        )
        return Paragraph(
            (
                split,
                " is the split in the model, which stores gain ",
                stored,
                ". Worked out from this table, its gain is ",
                ours,
                ". On those figures: ",
                standing,
            ),
            "verdict",
        )
    if node.chosen_by in ("force", "model"):
        how = "forced" if node.chosen_by == "force" else "the split in the model"
        standing = _against_best(page, node, chosen, contest)
        return Paragraph((split, f" is {how}, ", score, ". ", standing), "verdict")
    ending: Text
    if contest.tied:
        # The rivals are listed in the order that breaks ties, so the last rule is applied first.
        rules = dict.fromkeys(_tie_rule(page, chosen, rival) for rival in reversed(contest.tied))
        ending = f", tied with {tied_with(contest)}. A tie goes to {', then to '.join(rules)}."
    elif contest.runner_up and contest.best:
        ending = lead_over(page, node, chosen, contest.runner_up, name_of(contest.runner_up)), "."
    else:
        ending = f". It is the only candidate{' allowed' if len(node.table) > 1 else ''}."
    return Paragraph((split, " wins ", score, ending), "verdict")


def _against_best(page: Page, node: Node, chosen: Candidate, contest: Contest) -> Text:
    best = contest.best
    if chosen.blocked:
        return f"It would not be allowed otherwise: {why_blocked(page, chosen.blocked)}."
    if best is None:
        return "None of the candidates listed is allowed."
    if chosen.rank == 1:
        if contest.listed_as == node.table.scored.best:
            tie = f", tied with {tied_with(contest)}" if contest.tied else ""
            return f"It is also the best candidate{tie}."
        if not contest.tied:  # a saved model may group categories
            return (
                f"It beats every candidate listed, of which the best is {best.text} with ",
                score_of(page, node, best),
                ".",
            )
        winner = "which" if contest.n_tied == 1 else f"and {best.text}"
        return f"It is tied with {tied_with(contest)}, {winner} would have won the tie."
    score, lead = score_of(page, node, best), lead_over(page, node, best, chosen)
    text: tuple[Text, ...] = f"{name_of(best)} would have won with ", score, lead, "."
    if node.chosen_by == "model" and best.gain - chosen.gain <= 1e-5 * (
        best.left.similarity + best.right.similarity
    ):
        return f"{best.text} gains the same, but for float32 rounding."
    if node.chosen_by == "model":
        histogram = (
            "its threshold may not have been one of the histogram's cuts, "
            if page.settings.like in ("xgboost", None)
            and node.inputs.setup.features[best.rule.feature].edges is None
            else ""
        )
        text += (
            f" The library may never have tried it: {histogram}its column may not have been "
            "sampled, or a limit on leaf size or a monotone constraint (--monotone) may have "
            "blocked it.",
        )
    return text


def listed_otherwise(page: Page, node: Node, candidate: Candidate) -> Blocks:
    """Where a typed or saved split is in the table under another threshold or category."""
    index = node.table.find(candidate)
    if index is None:
        return
    (listed,) = node.table.records(np.array([index]))
    if listed.text != candidate.text:
        is_mirrored = not np.array_equal(node.sides(listed.rule)[0], node.sides(candidate.rule)[0])
        swapped = ", with left and right swapped" if is_mirrored else ""
        yield Paragraph(f"It divides the rows just as the candidate {listed.text} does{swapped}.")


def missing_direction(page: Page, node: Node, chosen: Candidate) -> Blocks:
    """Both gains, where the node has missing values in the split's feature."""
    if not chosen.text.endswith(f"missing {chosen.missing}"):
        return
    other_way = "right" if chosen.missing == "left" else "left"
    other = node.evaluate(chosen.rule._replace(missing="right" if other_way == "right" else "left"))
    if other:
        one, two = page.figures.apart(
            *(page.steps.division(node, c).score for c in (chosen, other))
        )
        count = counted(abs(chosen.left.n - other.left.n), "row has", "rows have")
        yield Paragraph(
            (
                f"{count} no {chosen.feature}. The {narrator_of(page).score_word} is ",
                (one, f" with missing values on the {chosen.missing}, and "),
                (two, f" with them on the {other_way}."),
            )
        )
