"""A node's candidate splits: the table, and why one of them won."""

from collections.abc import Sequence

import numpy as np

from gbexplain.document import Code, Equations, Math, Paragraph, Table, Text
from gbexplain.engine.search import BLOCKED
from gbexplain.narrate.arithmetic import GAIN
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out, table
from gbexplain.problem.errors import counted, listing
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Contest, Node

_WHOLE_TABLE, _BEST_FEW, _FEATURES = 24, 5, 12
_CHUNK = 500  # rows in one table, so that a very long one starts to appear at once

ONE_AGAINST_THE_REST = "A text feature sets one value against the rest."
MISSING_ON_EACH_SIDE = (
    "Rows with a missing value are tried on each side, and as a side of their own."
)


def introduce_scores(page: Page) -> Blocks:
    if not page.first("scores"):
        return
    if not page.is_xgb:
        yield Paragraph(
            "Each side of a split would predict the mean of its residuals. "
            "The SSE, the sum of squared errors about those means, is what it would still miss, "
            "so the lowest SSE wins."
        )
        yield Equations([("One side", "SSE = Σ(r − mean)²"), ("The split", "SSE = SSE_L + SSE_R")])
        return
    yield Paragraph(
        "Each side of a split adds up its gradients to G and its hessians to H. "
        "Its similarity score S is high when its residuals point the same way. "
        "The gain is how much the left and right sides add to the score of their parent, and the "
        "highest gain wins."
    )
    lines = [
        ("Similarity", f"S = {page.arithmetic.similarity_formula}"),
        ("A split", f"Gain = {GAIN}"),
    ]
    yield Equations(
        [("Shrunk by α", "T(G) = sign(G) × max(|G| − α, 0)")] * bool(page.settings.alpha) + lines
    )
    plain = (
        page.settings.loss == "squared"
        and not page.trace.setup.weighted
        and not page.settings.alpha
    )
    if plain:
        yield Paragraph(
            (
                "Here ",
                Math("G = −Σr"),
                " and H counts the rows, so S is also ",
                Math("(Σr)² / (n + λ)"),
                ".",
            ),
            "aside",
        )
    elif page.data.classes:
        yield Paragraph("H is a sum of hessians, which is not the number of rows n.", "aside")


def _introduce_kinds(page: Page, shown: Sequence[Candidate]) -> Blocks:
    said = []
    if any(c.threshold is not None for c in shown) and page.first("thresholds"):
        where = (
            "at the next value up" if page.settings.like == "xgboost" else "halfway between them"
        )
        said.append(
            "Each gap between neighbouring values of a feature is a candidate, with its "
            f"threshold {where}."
        )
    if any(c.categories for c in shown) and page.first("text"):
        said.append(ONE_AGAINST_THE_REST)
    if said and page.first("left"):
        said.append("Rows that meet the condition go left.")
    if any(c.text.endswith(("missing left", "missing right")) for c in shown) and page.first(
        "missing"
    ):
        said.append(MISSING_ON_EACH_SIDE)
    if said:
        yield Paragraph(" ".join(said))


def _table(page: Page, node: Node, shown: Sequence[Candidate], marks: Sequence[str]) -> Table:
    figures = page.figures
    columns: list[tuple[Text, str, Sequence[Text]]] = [("Split", "l", [c.text for c in shown])]
    sides = {"L": [c.left for c in shown], "R": [c.right for c in shown]}
    names = {"L": "Left", "R": "Right"}
    with_ids = not page.is_xgb and node.n <= 7 and page.ids(node.rows)
    if with_ids:
        groups = [node.sides(c.rule) for c in shown]
        columns += [
            (f"{names[s]} IDs", "l", [page.ids(g[i], ",") or "" for g in groups])
            for i, s in enumerate("LR")
        ]
    for letter, side in sides.items():
        if not with_ids and (
            not page.is_xgb or any(abs(s.H - s.n) > 1e-9 for s in (*sides["L"], *sides["R"]))
        ):
            columns.append((Math(f"n_{letter}"), "r", [str(s.n) for s in side]))
        if page.is_xgb:
            columns.append((Math(f"G_{letter}"), "r", figures.column(s.G for s in side)))
            columns.append((Math(f"H_{letter}"), "r", figures.column(s.H for s in side)))
    if not page.is_xgb:
        columns += [
            (f"{names[s]} mean", "r", figures.column(x.mean for x in sides[s])) for s in "LR"
        ]
        columns += [(f"{names[s]} SSE", "r", figures.column(x.sse for x in sides[s])) for s in "LR"]
    columns.append((score_name(page), "r", [figures.fixed(score(page, c)) for c in shown]))
    if any(marks):
        columns.append(("", "l", marks))
    return table(
        columns,
        marked=frozenset(i for i, mark in enumerate(marks) if mark in ("best", "forced", "model")),
    )


def score_name(page: Page) -> str:
    return "Gain" if page.is_xgb else "SSE"


def score(page: Page, candidate: Candidate) -> float:
    return candidate.gain if page.is_xgb else candidate.sse


def candidate_tables(page: Page, node: Node) -> Blocks:
    candidates, scored = node.table, node.table.scored
    chosen = candidates.find(node.split) if node.split else None
    taken = {"force": "forced", "model": "model"}.get(node.chosen_by or "", "best")

    def mark(index: int, candidate: Candidate) -> str:
        if index == chosen:
            return taken
        if candidate.blocked:
            return "blocked"
        if candidate.rank != 1 or candidate.gain <= 0:
            return ""
        return "best" if index == scored.best else "tied"

    def tabulate(indices: np.ndarray) -> Blocks:
        shown = candidates.records(indices)
        marks = list(map(mark, indices.tolist(), shown))
        yield from _introduce_kinds(page, shown)
        yield from introduce_scores(page)
        yield _table(page, node, shown, marks)

    most = page.view.max_candidates or (EVERYTHING if page.view.all else _WHOLE_TABLE)
    if len(candidates) <= most:
        for start in range(0, len(candidates), _CHUNK):
            yield from tabulate(candidates.order[start : start + _CHUNK])
    else:
        best = candidates.top(page.view.max_candidates or _BEST_FEW)
        best = np.append(best, chosen) if chosen is not None and chosen not in best else best
        yield from tabulate(best)
        yield Paragraph(
            (
                f"Those are the best of {len(candidates):,} candidates. ",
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
            shown = candidates.records(each[:_FEATURES])
            yield table(
                [
                    ("Split", "l", [c.text for c in shown]),
                    (score_name(page), "r", [page.figures.fixed(score(page, c)) for c in shown]),
                    ("Rank", "r", [str(c.rank) for c in shown]),
                ]
            )
            yield from left_out(len(shown), len(each), "feature", "--max-candidates")
    if scored.blocked.any():
        yield Paragraph(_blocked_sentence(page, scored.blocked), "aside")


def why_blocked(page: Page, rule: str) -> str:
    return {
        "min_leaf": f"a side has fewer than {counted(page.settings.min_leaf, 'row')} (--min-leaf)",
        "min_child_weight": (
            f"a side has an H below {in_full(page.settings.min_child_weight)} (--min-child-weight)"
        ),
        "zero_hessian": "a side has H + λ = 0, because its probabilities have reached 0 or 1",
    }[rule]


def _blocked_sentence(page: Page, codes: np.ndarray) -> str:
    counts = [(int((codes == i).sum()), rule) for i, rule in enumerate(BLOCKED) if rule]
    return " ".join(
        f"{counted(count, 'candidate is', 'candidates are')} blocked: {why_blocked(page, rule)}."
        for count, rule in counts
        if count
    )


def tied_with(contest: Contest) -> str:
    others = contest.n_tied - len(contest.tied)
    names = [f"“{c.text}”" if "," in c.text else c.text for c in contest.tied]
    return listing(names + [f"{others:,} more"] * bool(others))


def margin_between(page: Page, ahead: Candidate, behind: Candidate) -> str:
    return f"{page.figures.fixed(ahead.gain - behind.gain)} {'more' if page.is_xgb else 'less'}"


def _tie_rule(page: Page, winner: Candidate, rival: Candidate) -> str:
    if winner.feature != rival.feature:
        return "the first feature" + " here, and to a random one in scikit-learn" * (
            page.settings.like == "sklearn"
        )
    if page.settings.like and page.is_xgb:
        return "the one that XGBoost scans first"
    if (winner.threshold, winner.categories, winner.operator) == (
        rival.threshold,
        rival.categories,
        rival.operator,
    ):
        return "sending missing values left"
    return "the first value" if winner.categories else "the lowest threshold"


def verdict(page: Page, node: Node) -> Paragraph:
    """Why the node has the split that it has."""
    chosen = node.split
    assert chosen is not None
    contest, name = node.contest(chosen), score_name(page).replace("Gain", "gain")
    best, value = contest.best, page.figures.fixed(score(page, chosen))
    if node.chosen_by in ("force", "model"):
        text = (
            f"{chosen.text} is "
            f"{'forced' if node.chosen_by == 'force' else 'the split in the model'}, with {name} "
            f"{value}."
        )
        return Paragraph(f"{text} {_against_best(page, node, chosen, contest)}", "verdict")
    text = f"{chosen.text} wins with {name} {value}"
    if contest.tied:
        text += (
            f", tied with {tied_with(contest)}. A tie goes to "
            f"{_tie_rule(page, chosen, contest.tied[0])}."
        )
    elif contest.runner_up and best:
        text += (
            f", which is {margin_between(page, chosen, contest.runner_up)} than "
            f"{contest.runner_up.text}."
        )
    else:
        text += f". It is the only candidate{' allowed' if len(node.table) > 1 else ''}."
    return Paragraph(text, "verdict")


def _against_best(page: Page, node: Node, chosen: Candidate, contest: Contest) -> str:
    best = contest.best
    if best is None or chosen.blocked:
        return (
            f"It would not be allowed otherwise: {why_blocked(page, chosen.blocked or 'min_leaf')}."
        )
    if chosen.rank == 1:
        if contest.listed_as == node.table.scored.best:
            tie = f", tied with {tied_with(contest)}" if contest.tied else ""
            return f"It is also the best candidate{tie}."
        winner = "which" if contest.n_tied == 1 else f"and {best.text}"
        return f"It is tied with {tied_with(contest)}, {winner} would have won the tie."
    text = (
        f"{best.text} would have won with {page.figures.fixed(score(page, best))}, which is "
        f"{margin_between(page, best, chosen)}."
    )
    if node.chosen_by == "model" and best.gain - chosen.gain <= 1e-5 * (
        best.left.similarity + best.right.similarity
    ):
        return f"{best.text} gains the same, but for float32 rounding."
    if node.chosen_by == "model":
        histogram = (
            "its threshold may not have been one of the histogram's cuts, "
            if page.settings.like == "xgboost"
            else ""
        )
        text += (
            f" The library may never have tried it: {histogram}its column may not have been "
            "sampled, or a limit on leaf size may have blocked it."
        )
    return text


def listed_otherwise(page: Page, node: Node, candidate: Candidate) -> Blocks:
    """Where a typed or saved split is in the table under another threshold or category."""
    index = node.table.find(candidate)
    listed = None if index is None else node.table.scored.split(index)
    if listed and listed[:4] != candidate.rule[:4]:
        is_mirrored = not np.array_equal(node.sides(listed)[0], node.sides(candidate.rule)[0])
        yield Paragraph(
            f"It divides the rows just as the candidate {listed.text(page.data.features)} does"
            f"{', with left and right swapped' * is_mirrored}."
        )


def missing_direction(page: Page, node: Node, chosen: Candidate) -> Blocks:
    """Both gains, where the node has missing values in the split's feature."""
    if not chosen.text.endswith(f"missing {chosen.missing}"):
        return
    other_way = "right" if chosen.missing == "left" else "left"
    other = node.evaluate(chosen.rule._replace(missing="right" if other_way == "right" else "left"))
    if other:
        one, two = page.figures.apart(score(page, chosen), score(page, other))
        count = counted(abs(chosen.left.n - other.left.n), "row has", "rows have")
        yield Paragraph(
            f"{count} no {chosen.feature}. The {score_name(page).replace('Gain', 'gain')} is "
            f"{one} with missing values on the {chosen.missing}, and {two} with them on the "
            f"{other_way}."
        )
