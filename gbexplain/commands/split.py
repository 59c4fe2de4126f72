"""`split`: one split, at any node."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gbexplain.commands.report import Report
from gbexplain.commands.start import Run
from gbexplain.engine.forced_splits import settle
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.split import explain_split
from gbexplain.problem import InputError, Split
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.splits import NO_SPLIT, parse_split
from gbexplain.steps.run import Steps
from gbexplain.trace.candidates import Candidate, Side
from gbexplain.trace.inquiry import Inquiry
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.nodes import Node
from gbexplain.trace.run import Progress


@dataclass
class SplitJson(Shape):
    iteration: int
    class_name: str | None
    node: str
    parent: Side
    candidate: Candidate | None
    best: Candidate | None
    other_reading: Candidate | None
    n_candidates: int


def split(
    run: Run,
    threshold: str | None,
    feature: str | None,
    category: str | None,
    iteration: int,
    class_name: str | None,
    node: str,
    progress: Progress | None = None,
) -> Report:
    trace = run.trace
    trace.grow(min(max(iteration, 0), trace.settings.iterations), progress)
    steps = Steps(trace)
    tree = steps.tree(iteration, trace.class_index(class_name))
    inquiry = inquire(tree.node(node), threshold, feature, category)

    def fields() -> SplitJson:
        at = inquiry.node
        found = inquiry.candidate, inquiry.best, inquiry.other_reading
        return SplitJson(iteration, tree.class_name, at.path, at.sums, *found, len(at.table))

    return Report(
        lambda view, _: explain_split(Page(trace, view, steps=steps), inquiry),
        {"json": lambda _: envelope("split", fields())},
        run.options,
        run.inputs,
    )


def inquire(
    node: Node, threshold: str | None, feature: str | None, category: str | None
) -> Inquiry:
    data = node.inputs.setup.data
    settings = node.inputs.setup.settings
    index = (
        None if feature is None else require(feature, data.feature_names, "feature", "--feature")
    )
    if threshold is not None and category is not None:
        raise InputError("Give --threshold or --category, not both.")
    if category is not None:
        fitting = [
            i for i, f in enumerate(data.features) if find(category, f.levels or ()) is not None
        ]
        index = (
            _only(fitting, node, f"has the value {quoted(category)}") if index is None else index
        )
        text = data.features[index].name
        if (
            not settings.splits_by_value
            or find(category, data.features[index].levels or ()) is None
        ):
            text = f"{text} = {category}"
        split = parse_split(text, data.features, "--category", settings.splits_by_value)
    elif threshold is not None:
        split = _typed(node, threshold, index)
    else:
        return Inquiry(node, _best(node, index))
    inputs, other = node.inputs, None
    if (
        split.threshold is not None
        and split.threshold in data.features[split.feature].values[node.rows]
    ):
        with suppress(InputError):  # at the end of the range, one reading leaves a side empty
            reread = split._replace(operator="<=" if split.operator == "<" else "<")
            other = node.evaluate(settle(inputs, node.rows, reread, ""))
    try:
        split = settle(
            inputs, node.rows, split, "--threshold" if category is None else "--category"
        )
    except InputError as error:
        raise InputError(
            f"{error} {other.text} would divide it." if other else str(error)
        ) from None
    return Inquiry(node, node.evaluate(split), other)


def _best(node: Node, feature: int | None) -> Candidate | None:
    table = node.table
    if feature is None:
        return node.split or next(iter(table.records(table.top(1))), None)
    for index in table.best_of_each_feature():
        if table.scored.locate(index)[0].feature.index == feature:
            return table.records(np.array([index]))[0]
    name = node.inputs.setup.data.features[feature].name
    raise InputError(f"--feature {name}: it has no candidate that is allowed in node {node.path}.")


def _typed(node: Node, threshold: str, index: int | None) -> Split:
    """`950`, `<=950`, `Size<950` or `none`."""
    setup = node.inputs.setup
    features, digits = setup.data.features, threshold.strip().lstrip("<=≤ ")
    number = typed_number(digits)
    if number is None:
        is_in_words = digits.lower().endswith(("present", "none", "no split"))
        if not is_in_words and not any(sign in digits for sign in "<>=≤≥"):
            raise InputError(f"--threshold must be a number such as 950, not {quoted(threshold)}.")
        typed = parse_split(threshold, features, "--threshold", setup.settings.splits_by_value)
        return typed._replace(mirrored=False)
    if index is None:
        present = {
            i: f.values[node.rows][~np.isnan(f.values[node.rows])]
            for i, f in enumerate(features)
            if f.levels is None
        }
        ranges = {i: (values.min(), values.max()) for i, values in present.items() if len(values)}
        fitting = [i for i, (low, high) in ranges.items() if low <= number <= high and low < high]
        if not fitting and node.inputs.offers_no_split:
            return NO_SPLIT
        if not fitting:
            spans = [
                f"{features[i].name} runs from {written(low)} to {written(high)}"
                for i, (low, high) in ranges.items()
            ]
            raise InputError(
                f"--threshold {digits} leaves one side empty for every feature. "
                f"In this node, {listing(spans) or 'none holds numbers'}."
            )
        index = _only(fitting, node, f"can be split at {digits}")
    sign = threshold.strip().removesuffix(digits).replace(" ", "")
    sign = sign if sign.strip("=") else setup.conventions.operator
    return parse_split(f"{features[index].name} {sign} {digits}", features, "--threshold")


def _only(fitting: list[int], node: Node, what: str) -> int:
    if len(fitting) == 1:
        return fitting[0]
    names = [node.inputs.setup.data.features[i].name for i in fitting]
    if not names:
        raise InputError(f"No feature {what}.")
    raise InputError(f"More than one feature {what}: {listing(names)}. Choose with --feature.")
