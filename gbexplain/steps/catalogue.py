"""Every number of a run, as far as a page would go, with the likeliest to be asked about first."""

from collections.abc import Iterator
from typing import NamedTuple

from gbexplain.problem.dataset import distinct
from gbexplain.problem.splits import ROOT
from gbexplain.steps.givens import BY_HAND_ROWS
from gbexplain.steps.nodes import Group
from gbexplain.steps.run import Steps, key_of
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Bins, Given, Key, Place, Step
from gbexplain.steps.votes import VoteGroup, round_at
from gbexplain.trace.nodes import Node

_DETAILED_ITERATIONS, _DETAILED_NODES = 10, 300  # beyond either, only what the trace stores
_CONTESTED_NODES, _CANDIDATES, _FEW_CANDIDATES, _MEMBERS = 60, 24, 6, 20
_ONLY_IF_NAMED = (
    "pruned",
    "half_gain",
    "paper_gain",
    "lost_gain",
)  # the paper's forms are conventions
_HEADLINES = (
    *("base", "gain", "split_sse", "weight", "threshold", "loss", "predict"),
    *("error", "alpha", "Z", "weights"),
)
_SHAP_ROWS = 20


class Entry(NamedTuple):
    quantity: Step | Given  # a whole column's value is an array
    obscurity: float  # 0 for a page's headline figures


def _of(place: Place, obscurity: float, names: tuple[str, ...] = ()) -> Iterator[Entry]:
    for name in names or place.definitions():
        if place.has(name) and (names or name not in _ONLY_IF_NAMED):
            later = 0.1 * min(place.at.iteration, 5)
            minor = 0.0 if name in _HEADLINES else 1.0 if name in ("n", "rank") else 0.3
            yield Entry(getattr(place, name), obscurity + later + minor)


def catalogue(
    steps: Steps, iterations: int | None = None, with_candidates: bool = True
) -> Iterator[Entry]:
    last = steps.settings.iterations
    is_long = steps.data.n_rows > BY_HAND_ROWS
    for k in range(steps.n_margins):
        yield from _of(steps.base(k), 0)
    detailed = contested = 0
    for iteration in range(min(iterations or last, last) + 1):
        is_detailed = iteration <= _DETAILED_ITERATIONS and detailed < _DETAILED_NODES
        has_rows = is_detailed or iteration == last or not is_long
        yield from _of(
            steps.totals(iteration),
            0.2,
            () if has_rows else ("loss", "mean_loss", "held_out_mean_loss"),
        )
        if iteration and has_rows and steps.loss.clips_errors:
            yield from _of(steps.clipping(iteration), 0.3)
        if iteration and has_rows and steps.algorithm.of_rounds:
            yield from _of(round_at(steps, iteration), 0)
        for k in range(steps.n_margins if has_rows else 0):
            yield from _of(steps.row(iteration, k, None), 0.3)
        for k in range(steps.n_trees):
            if iteration and is_detailed:
                for node in steps.tree(iteration, k).nodes:
                    detailed += 1
                    has_contest = with_candidates and node.was_searched and node.n > 1
                    if is_long:
                        has_contest &= node.path == ROOT and iteration <= 3
                    contested += has_contest
                    yield from _of_node(steps, node, has_contest and contested <= _CONTESTED_NODES)
            elif iteration:
                for path, grown in steps.trace.grown(iteration)[k].items():
                    at = Key("", iteration, k, path)
                    if grown.split:
                        yield from _of(steps.division(at), 0.3, ("threshold", "gain"))
                    if grown.stop:
                        yield from _of(steps.group(at), 0.3, ("weight", "output"))
    if iterations is None:
        yield from _at_the_end(steps)


def _of_node(steps: Steps, node: Node, with_candidates: bool) -> Iterator[Entry]:
    group = steps.group(node)
    if node.stored:
        figures = ("cover", "gain") if node.stored.split else ("cover", "leaf")
        yield from (Entry(steps.stored(group.at._replace(field=name)), 0.8) for name in figures)
    if not node.n:
        return
    if node.grown.split and all(map(len, node.sides(node.grown.split))):
        split = steps.division(node)
        names = ["threshold", "gain", split.compared_with_gamma.name]
        names += ["split_sse", "split_impurity"] if steps.data.n_rows <= BY_HAND_ROWS else []
        names += ["lost_gain"] if with_candidates else []
        yield from _of(split, 0, tuple(dict.fromkeys(names)))
    yield from _of(group, 0.1 if node.stop else 0.2)
    yield from _of_classes(group, 0.6)
    if with_candidates and node.grown.split:
        yield from _of_bins(steps, node, node.grown.split.feature)
    if node.n <= _MEMBERS and group.has("sse"):
        for row in node.rows.tolist():
            yield from _of(group.member(row), 0.5)
    if with_candidates:
        table = node.table
        count = _CANDIDATES if len(table) <= _CANDIDATES else _FEW_CANDIDATES
        shown = table.records(table.top(count)) + table.records(table.best_of_each_feature()[:12])
        runner_up = node.contest(node.split).runner_up if node.split else None
        for record in {x.text: x for x in [*shown, node.split, runner_up] if x}.values():
            yield from _of_candidate(steps.division(node, record))


def _of_candidate(split: Division) -> Iterator[Entry]:
    yield from _of(split, 0.5)
    if split.at.candidate:
        for side in (side for side in (split.left, split.right) if len(side.rows)):
            yield from _of(
                side,
                1,
                (
                    "n",
                    "G",
                    "H",
                    "mean",
                    "similarity",
                    "sse",
                    "weight",
                    "output",
                    "missed",
                    "impurity",
                ),
            )
            yield from _of_classes(side, 1)


def _of_classes(group: Group, obscurity: float) -> Iterator[Entry]:
    if isinstance(group, VoteGroup):
        yield from (Entry(weight, obscurity) for weight in group.by_class)


def _of_bins(steps: Steps, node: Node, index: int) -> Iterator[Entry]:
    feature = steps.setup.features[index]
    if feature.edges is not None or (feature.is_text and steps.settings.cat_smooth is not None):
        for number in distinct(feature.bins_of(feature.values[node.rows]))[:_CANDIDATES].tolist():
            at = key_of(node)._replace(bins=Bins(index, int(number), int(number)))
            yield from _of(steps.group(at), 0.9, ("G", "H", "ratio"))


def _at_the_end(steps: Steps) -> Iterator[Entry]:
    for name in steps.trace.problem.new_rows:
        for k in range(steps.n_margins):
            yield from _of(steps.new_row(name, k), 0)
    for name in steps.data.feature_names:
        yield from _of(steps.feature_totals(name), 0.5, ("splits", "total_gain", "share"))
        others = "mean_gain", "mean_gain_share", "splits_share", "total_cover", "mean_cover"
        yield from _of(steps.feature_totals(name), 1.1, others)
    for k in range(steps.n_margins):
        yield from _of(steps.explained(0).whole(k), 0.9, ("shap_base",))
        for row in range(steps.data.n_rows if steps.data.n_rows <= _SHAP_ROWS else 0):
            for feature in range(len(steps.data.features)):
                yield from _of(steps.explained(row).whole(k, feature), 1.5, ("shap",))
    for name in ("eta", "lambda", "gamma", "alpha"):
        if steps.settings.has(name):
            yield Entry(steps.setting(name), 1.2)
