"""What to ask of a run, where its problem does not say."""

from gbexplain.problem.splits import ROOT
from gbexplain.steps.givens import ALL_TREES
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Key
from gbexplain.trace import Trace

_ASKED_CANDIDATES = 10


def of_iteration(steps: Steps, number: int, with_candidates: bool) -> dict[Key, float]:
    """The steps of the worked example, and the points for each."""
    algorithm, points = steps.algorithm, dict[Key, float]()
    score, of_rows = algorithm.division.score_name, list(algorithm.of_rows)
    if steps.data.classes and steps.row(number, 0, None).has("hessians"):
        of_rows.append("hessians")
    if not steps.loss.has_target():  # the table has them already
        of_rows = [name for name in of_rows if name != "gradients"]
    of_splits = algorithm.of_splits(steps.settings)
    points |= {Key(name, number, ALL_TREES): 1 for name in algorithm.of_rounds}
    for k in range(steps.n_trees):
        at, tree = Key("", number, k), steps.tree(number, k)
        points |= {at._replace(field=name): 1 for name in of_rows}
        if with_candidates and k == 0 and 1 < len(tree.root.candidates) <= _ASKED_CANDIDATES:
            rules = [candidate.rule for candidate in tree.root.candidates]
            points |= {Key(score, number, k, ROOT, rule): 3 / len(rules) for rule in rules}
        for node in tree.nodes:
            may_be_none = node is tree.root and node.inputs.offers_no_split
            fields = of_splits if node.children or may_be_none else []
            if node.kind == "leaf":
                fields = [*fields, *algorithm.of_leaves]
            for name in fields:
                points[Key(name, number, k, node.path)] = 0.5 if name in ("G", "H") else 1
    return points


def for_a_worksheet(trace: Trace) -> dict[str, float]:
    """Every iteration. The candidates are asked at the first root only."""
    steps, last = Steps(trace), trace.settings.iterations
    points = {Key("base"): 1.0} if trace.setup.has_base else {}
    for number in range(1, trace.settings.iterations + 1):
        points |= of_iteration(steps, number, with_candidates=number == 1)
    points |= {Key(field, last, ALL_TREES): 1 for field in steps.algorithm.of_the_end}
    for field in steps.algorithm.of_new_rows:
        points |= {Key(field, name=name): 1 for name in trace.problem.new_rows}
    return {steps.text(key): points[key] for key in sorted(points, key=steps.order)}


def for_practice(steps: Steps, number: int) -> list[Key]:
    """One iteration, with the steps between a worksheet's questions too."""
    keys = [Key("base")] if number == 1 and steps.setup.has_base else []
    algorithm = steps.algorithm
    keys += of_iteration(steps, number, algorithm.practises_candidates)
    keys += [Key(field, number, ALL_TREES) for field in algorithm.of_the_end or ["loss"]]
    for k in range(steps.n_trees):
        if "predictions" in algorithm.of_rows and steps.loss.has_link:
            keys.append(Key("margins", number, k))
        for node in steps.tree(number, k).nodes:
            keys += [Key(name, number, k, node.path) for name in algorithm.of_nodes]
            if node.kind == "leaf" and "weight" in algorithm.of_leaves and steps.settings.eta != 1:
                keys.append(Key("output", number, k, node.path))
    return list(dict.fromkeys(keys))
