"""`split`: one split, at any node."""

from typing import Any

from gbexplain.api import start
from gbexplain.narrate.page import Page
from gbexplain.narrate.split import explain_split
from gbexplain.problem.options import Options
from gbexplain.reports import Report
from gbexplain.trace.as_json import envelope
from gbexplain.trace.inquiry import inquire
from gbexplain.trace.run import Progress


def split(
    data: Any,
    options: Options,
    threshold: str | None,
    feature: str | None,
    category: str | None,
    iteration: int,
    class_name: str | None,
    node: str,
    progress: Progress | None = None,
) -> Report:
    run = start(data, options)
    trace = run.trace
    trace.grow(min(max(iteration, 0), trace.settings.iterations), progress)
    tree = trace.tree(iteration, class_name)
    inquiry = inquire(tree.node(node), threshold, feature, category)

    def fields() -> dict[str, Any]:
        place = {"iteration": iteration, "class_name": tree.class_name, "node": inquiry.node.path}
        found = {
            "candidate": inquiry.candidate,
            "best": inquiry.best,
            "other_reading": inquiry.other_reading,
        }
        return {
            **place,
            "parent": inquiry.node.sums,
            **found,
            "n_candidates": len(inquiry.node.table),
        }

    return Report(
        lambda view, _: explain_split(Page(trace, view), inquiry),
        {"json": lambda _: envelope("split", fields())},
        options,
        run._inputs,
    )
