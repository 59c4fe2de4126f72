"""A search by bins: the edges, a node's histogram, its children's, and the gain that bins cost."""

import numpy as np

from gbexplain.document import Chart, Equations, Heading, Panel, Paragraph, Series, Text
from gbexplain.engine.sorting import SortedFeature
from gbexplain.expression import Symbol, in_symbols
from gbexplain.libraries.float32 import shortest
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, Page, left_out, table
from gbexplain.narrate.worked_line import Line, worked
from gbexplain.problem.errors import listing
from gbexplain.steps.nodes import Group
from gbexplain.steps.run import key_of
from gbexplain.steps.step import Bins, Step
from gbexplain.trace.nodes import Node

_BINS, _NEAR, _FEATURES = 12, 3, 12


def _edges(page: Page, feature: SortedFeature) -> list[str]:
    edges = np.zeros(0) if feature.edges is None else feature.edges
    return list(map(in_full, shortest(edges) if page.settings.xgboost_version else edges))


def the_bins(page: Page) -> Blocks:
    binned = [feature for feature in page.trace.setup.features if feature.edges is not None]
    if not binned:
        return
    how = "with about as many rows in each"
    if page.settings.like:
        how = "as the library cuts them"
    yield Heading("The bins", 2)
    yield Paragraph(
        f"Before any tree, the values of a feature are put into bins, {how}. Only the edges "
        "between bins are then tried as thresholds."
    )
    shown = binned[: EVERYTHING if page.view.all else _FEATURES]
    edges = [_edges(page, feature) for feature in shown]
    yield table(
        [
            ("Feature", "l", [page.data.features[feature.index].name for feature in shown]),
            ("Values", "r", [f"{len(feature.distinct):,}" for feature in shown]),
            ("Bins", "r", [f"{len(each) + 1:,}" for each in edges]),
            (
                "Edges",
                "l",
                [listing(x, EVERYTHING if page.view.all else 5) or "none" for x in edges],
            ),
        ]
    )
    yield from left_out(len(shown), len(binned), "feature", "--json")
    if any("e−35" in edge for each in edges for edge in each):
        yield Paragraph("LightGBM always keeps a bin for 0, with its edges at ±1e−35.", "aside")


def _group(page: Page, node: Node, bins: Bins) -> Group:
    return page.steps.group(key_of(node)._replace(bins=bins))


def _sums(page: Page, group: Group) -> list[Step]:
    """What a histogram holds for a bin."""
    return (
        [group.G, group.H]
        if page.settings.has("lambda")
        else [group.residual_sum, group.W if group.has("W") else group.n]
    )


def _spans(page: Page, node: Node, feature: SortedFeature) -> list[Bins]:
    """Every bin, or else those beside the split and one run of the rest on each side."""
    split, n_bins = node.grown.split, len(_edges(page, feature)) + 1
    low, high = 0, n_bins
    if n_bins > (EVERYTHING if page.view.all else page.view.max_candidates or _BINS):
        threshold = split.threshold if split and split.threshold is not None else np.inf
        at = int(feature.bins_of(np.array(threshold)))
        low, high = max(at - _NEAR, 0), min(at + _NEAR, n_bins)
    runs = [(0, low - 1), *((i, i) for i in range(low, high)), (high, n_bins - 1)]
    spans = [Bins(feature.index, first, last) for first, last in runs if first <= last]
    has_missing = np.isnan(feature.values[node.rows]).any()
    return [*spans, Bins(feature.index, None, None)] if has_missing else spans


def _labels(page: Page, feature: SortedFeature, spans: list[Bins]) -> list[Column]:
    edges, sign = _edges(page, feature), page.trace.setup.conventions.operator
    name = page.data.features[feature.index].name
    ends = [
        "" if x.last is None else edges[x.last] if x.last < len(edges) else "no limit"
        for x in spans
    ]
    names = [page.steps.bins_text(span).replace("-", "–") for span in spans]
    return [("Bin", "l", names), (f"{name} {sign}", "r", ends)]


def _split_feature(page: Page, node: Node) -> SortedFeature | None:
    return page.trace.setup.features[node.grown.split.feature] if node.grown.split else None


def histogram(page: Page, node: Node) -> Blocks:
    """That of the feature which the node splits on."""
    feature = _split_feature(page, node)
    if feature is not None and feature.is_text:
        yield from _categories(page, node, feature)
    if feature is None or feature.edges is None:
        return
    spans, name = _spans(page, node, feature), page.data.features[feature.index].name
    groups = [_group(page, node, span) for span in spans]
    sums = [_sums(page, group) for group in groups]
    so_far = [
        _sums(page, _group(page, node, span._replace(first=0)))
        for span in spans
        if span.first is not None
    ]
    scan = (
        " The scan adds the bins up from the top of the table. The totals so far are the left "
        "side of the candidate at each edge, and the right side has the rest."
    )
    yield Paragraph(
        f"One pass over the rows sums each bin. This is the histogram of {name}."
        + (scan if page.first("scan") else "")
    )
    columns = _labels(page, feature, spans)
    if sums[0][1].name != "n":
        columns.append(page.numbers("Rows", [group.n for group in groups]))
    headers = [in_symbols(step.symbol, subscripts=False) for step in sums[0]]
    columns += [page.numbers(header, [x[i] for x in sums]) for i, header in enumerate(headers)]
    for i, header in enumerate(headers):
        cells: list[Text] = [*page.figures.column(x[i] for x in so_far)]
        columns.append(((header, " so far"), "r", cells + [""] * (len(spans) - len(cells))))
    yield table(columns, keys=2)
    if page.pictures:
        bins = feature.bins_of(feature.values[node.rows])
        present = ~np.isnan(bins)
        G = np.bincount(
            bins[present].astype(int), node.tree.rows.gradients[node.rows][present].astype(float)
        )
        bars = Series("G", list(range(1, len(G) + 1)), G.tolist(), "bars")
        yield Chart(f"The sum of the gradients in each bin of {name}.", [Panel("Bin", "G", [bars])])


def _categories(page: Page, node: Node, feature: SortedFeature) -> Blocks:
    from gbexplain.libraries.lightgbm import criterion as lightgbm

    inputs = node.inputs
    if not isinstance(inputs, lightgbm.LightGBMInputs):
        return
    if len(lightgbm.categories(feature, page.settings)) <= lightgbm.MOST_ONE_BY_ONE:
        return
    codes = list(inputs.in_order(feature, node.rows))
    shown = codes if page.view.all or len(codes) <= 2 * _BINS else codes[:_BINS] + codes[-_BINS:]
    groups = [_group(page, node, Bins(feature.index, code, code)) for code in shown]
    smooth, l2 = (page.figures.of(page.steps.setting(x)) for x in ("cat_smooth", "cat_l2"))
    column = page.data.features[feature.index]
    yield Paragraph(
        (
            (
                f"The categories of {column.name} are sorted by G / (H + ",
                smooth,
                "). One with fewer than ",
            ),
            (
                smooth,
                " rows is left out, and goes right. The candidates take the first one, two and so "
                "on, from each end to the middle. ",
            ),
            ("On both sides of such a split, ", Symbol("λ", "c"), " = ", l2, " is added to λ."),
        )
    )
    if groups:
        yield table(
            [
                (column.name, "l", [(column.levels or ())[code] for code in shown]),
                page.numbers("Rows", [group.n for group in groups]),
                page.numbers(Symbol("G"), [group.G for group in groups]),
                page.numbers(Symbol("H"), [group.H for group in groups]),
                page.numbers("Ratio", [group.ratio for group in groups], True),
            ]
        )
    yield from left_out(len(shown), len(codes), "value", "--json")


def lost_gain(page: Page, node: Node) -> Blocks:
    split = page.steps.division(node)
    if not split.has("lost_gain") or node.chosen_by == "force" or not node.best_of_every_gap:
        return
    best = page.steps.division(node, node.best_of_every_gap)
    if best.gain.value - split.gain.value <= 1e-6 * abs(split.gain.value):
        yield Paragraph(
            "Trying every gap would find nothing better, so the bins cost no gain here."
        )
        return
    if node.table.find(best.record) is not None:  # a saved model passed it over for another reason
        return
    yield Paragraph(
        ("Trying every gap would find ", page.split_text(best), ", which the bins do not offer:")
    )
    yield Equations([("Gain lost", worked(page.figures, split.lost_gain))])


def by_subtraction(page: Page, node: Node) -> Blocks:
    """Shown once."""
    feature = _split_feature(page, node)
    if (
        feature is None
        or feature.edges is None
        or not node.children
        or not page.first("subtraction")
    ):
        return
    small, large = sorted(node.children, key=lambda child: child.n)
    spans = _spans(page, node, feature)
    other = next(
        (
            x
            for x in node.inputs.features
            if x is not feature and x.edges is not None and 0 < len(x.edges) < _BINS
        ),
        None,
    )
    if other:  # the split's own feature has no bin that both children share
        feature, spans = other, _spans(page, node, other)
    name = page.data.features[feature.index].name
    sums = {x: [_sums(page, _group(page, x, span)) for span in spans] for x in (node, small, large)}
    yield Paragraph(
        f"To go on, each child needs its histograms. Only the smaller one, {small.path}, is summed "
        f"from its rows. Bin by bin, {large.path} is the parent less {small.path}. For {name}:"
    )
    columns = _labels(page, feature, spans)
    for i in range(2):
        for x, each in sums.items():
            symbol = in_symbols(each[0][i].symbol, subscripts=False)
            columns.append(
                page.numbers(
                    (symbol, " parent" if x is node else f" {x.path}"), [row[i] for row in each]
                )
            )
    yield table(columns, keys=2)
    row = max(range(len(spans)), key=lambda j: [sums[x][j][1].value > 0 for x in (large, small)])
    whole, part, rest = (each[row][0] for each in sums.values())
    line = Line(page.figures, whole - part, rest.value, rest.value_of, rest.style)
    yield Equations([(f"Bin {page.steps.bins_text(spans[row])}", line.write(rest, [rest.symbol]))])
