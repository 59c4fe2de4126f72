"""Every number of a run, as far as a page would go, with the likeliest to be asked about first."""

from collections.abc import Iterator
from contextlib import suppress

from gbexplain.problem.dataset import distinct
from gbexplain.problem.splits import ROOT
from gbexplain.steps.givens import ALL_TREES, BY_HAND_ROWS
from gbexplain.steps.nodes import Group
from gbexplain.steps.run import Steps, key_of
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Bins, Entry, Key, NoSuchNumber
from gbexplain.trace.nodes import Node

_DETAILED_ITERATIONS, _DETAILED_NODES = 10, 300  # beyond either, only what the trace stores
_CONTESTED_NODES, _CANDIDATES, _FEW_CANDIDATES, _MEMBERS = 60, 24, 6, 20


def catalogue(
    steps: Steps, iterations: int | None = None, with_candidates: bool = True
) -> Iterator[Entry]:
    last = steps.settings.iterations
    is_long = steps.data.n_rows > BY_HAND_ROWS
    for k in range(steps.n_margins):
        yield from steps.base(k).entries(0)
    detailed = contested = 0
    for iteration in range(min(iterations or last, last) + 1):
        is_detailed = iteration <= _DETAILED_ITERATIONS and detailed < _DETAILED_NODES
        has_rows = is_detailed or iteration == last or not is_long
        yield from steps.totals(iteration).entries(
            0.2,
            () if has_rows else ("loss", "mean_loss", "held_out_mean_loss"),
        )
        for kind in steps.algorithm.all if iteration and has_rows else ():
            if kind.scope == "iteration" and kind is not steps.algorithm.totals:
                with suppress(NoSuchNumber):
                    yield from kind.find(steps, Key("", iteration, ALL_TREES)).entries(0)
        for k in range(steps.n_margins if has_rows else 0):
            yield from steps.row(iteration, k, None).entries(0.3)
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
                        yield from steps.division(at).entries(0.3, ("threshold", "gain"))
                    if grown.stop:
                        yield from steps.group(at).entries(0.3, ("weight", "output"))
    if iterations is None:
        yield from _at_the_end(steps)


def _of_node(steps: Steps, node: Node, with_candidates: bool) -> Iterator[Entry]:
    group = steps.group(node)
    if node.stored:
        figures = ("cover", "leaf") if node.stored.gain is None else ("cover", "gain")
        yield from (Entry(steps.stored(group.at._replace(field=name)), 0.8) for name in figures)
    if not node.n:
        return
    if node.grown.split and all(map(len, node.sides(node.grown.split))):
        split = steps.division(node)
        names = ["threshold", "gain", split.compared_with_gamma.name]
        names += ["split_sse", split.score_name] if steps.data.n_rows <= BY_HAND_ROWS else []
        names += ["lost_gain"] if with_candidates else []
        yield from split.entries(0, tuple(dict.fromkeys(names)))
    yield from group.entries(0.1 if node.stop else 0.2)
    yield from _of_classes(group, 0.6)
    if with_candidates and node.grown.split:
        yield from _of_bins(steps, node, node.grown.split.feature)
    if node.n <= _MEMBERS and group.has("sse"):
        for row in node.rows.tolist():
            yield from group.member(row).entries(0.5)
    if with_candidates:
        table = node.table
        count = _CANDIDATES if len(table) <= _CANDIDATES else _FEW_CANDIDATES
        shown = table.records(table.top(count)) + table.records(table.best_of_each_feature()[:12])
        runner_up = node.contest(node.split).runner_up if node.split else None
        for record in {x.text: x for x in [*shown, node.split, runner_up] if x}.values():
            yield from _of_candidate(steps.division(node, record))


def _of_candidate(split: Division) -> Iterator[Entry]:
    yield from split.entries(0.5)
    if split.at.candidate:
        for side in (side for side in split.branches if len(side.rows)):
            yield from side.entries(1, side.of_a_side)
            yield from _of_classes(side, 1)


def _of_classes(group: Group, obscurity: float) -> Iterator[Entry]:
    return (Entry(weight, obscurity) for weight in group.by_class)


def _of_bins(steps: Steps, node: Node, index: int) -> Iterator[Entry]:
    feature = steps.setup.features[index]
    if feature.edges is not None or (feature.is_text and steps.settings.cat_smooth is not None):
        for number in distinct(feature.bins_of(feature.values[node.rows]))[:_CANDIDATES].tolist():
            at = key_of(node)._replace(bins=Bins(index, int(number), int(number)))
            yield from steps.group(at).entries(0.9, ("G", "H", "ratio"))


def _at_the_end(steps: Steps) -> Iterator[Entry]:
    for kind in steps.algorithm.all:
        yield from kind.listed(steps)
    for name in ("eta", "lambda", "gamma", "alpha"):
        if steps.settings.has(name):
            yield Entry(steps.setting(name), 1.2)
