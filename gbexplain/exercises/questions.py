"""What to ask of a run, where its problem does not say."""

from gbexplain.problem.splits import ROOT, branches_of
from gbexplain.steps.givens import ALL_TREES
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Key, Stage
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node

_ASKED_CANDIDATES = 10
_PRACTISED_LEAVES = 2
_PRACTISED_SIDES = 2
_ENOUGH_QUESTIONS = 8  # with fewer, practice goes on to another node


def of_iteration(steps: Steps, number: int, with_candidates: bool) -> dict[Key, float]:
    """The steps of the worked example, and the points for each."""
    algorithm, points = steps.algorithm, dict[Key, float]()
    of_rows = list(algorithm.of_rows)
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
            score = steps.division(Key("", number, k, ROOT, rules[0])).score.name
            points |= {Key(score, number, k, ROOT, rule): 3 / len(rules) for rule in rules}
        for node in tree.nodes:
            may_be_none = node is tree.root and node.inputs.offers_no_split
            fields = of_splits if node.children or may_be_none else []
            if node.kind == "leaf":
                fields = [*fields, *algorithm.of_leaves]
            for name in fields:
                points[Key(name, number, k, node.path)] = 0.5 if name in ("G", "H") else 1
    return points


def _at_the_end(steps: Steps, number: int) -> list[str]:
    return list(filter(steps.totals(number).has, steps.algorithm.of_the_end))


def for_a_worksheet(trace: Trace) -> dict[str, float]:
    """Every iteration. The candidates are asked at the first root only."""
    steps, last = Steps(trace), trace.settings.iterations
    points = {Key("base"): 1.0} if trace.setup.has_base else {}
    for number in range(1, trace.settings.iterations + 1):
        points |= of_iteration(steps, number, with_candidates=number == 1)
    points |= {Key(field, last, ALL_TREES): 1 for field in _at_the_end(steps, last)}
    for field in steps.algorithm.of_new_rows:
        points |= {Key(field, name=name): 1 for name in trace.problem.new_rows}
    asked = [key for key in points if not _name_tells_a_split(key)]
    return {steps.text(key): points[key] for key in sorted(asked, key=steps.order)}


def _name_tells_a_split(key: Key) -> bool:
    """A node that is named by its values, such as Sunny, shows which feature was split on."""
    return any(branch not in ("L", "R") for branch in branches_of(key.path or ROOT))


def every_step(steps: Steps, number: int) -> list[Key]:
    """One iteration, with the steps between a worksheet's questions too."""
    keys = [Key("base")] if number == 1 and steps.setup.has_base else []
    algorithm = steps.algorithm
    keys += of_iteration(steps, number, algorithm.practises_candidates)
    keys += [Key(field, number, ALL_TREES) for field in _at_the_end(steps, number) or ["loss"]]
    of_rows = [name for name in _practised(steps) if steps.kinds[name].scope == "tree"]
    for k in range(steps.n_trees):
        keys += [Key(name, number, k) for name in of_rows if steps.row(number, k, None).has(name)]
        for node in steps.tree(number, k).nodes:
            keys += [Key(name, number, k, node.path) for name in algorithm.of_nodes]
            if node.kind == "leaf" and "weight" in algorithm.of_leaves and steps.settings.eta != 1:
                keys.append(Key("output", number, k, node.path))
    return list(dict.fromkeys(keys))


def _practised(steps: Steps) -> list[str]:
    """The method's choice of steps, less those that leave nothing to work out."""
    left_out = [] if steps.data.classes else ["hessians"]
    if not steps.loss.has_target():  # the table has them already
        left_out += ["residuals", "gradients"]
    names = dict.fromkeys(steps.algorithm.to_practise(steps.settings))
    return [name for name in names if name not in left_out]


def main_steps(steps: Steps, number: int) -> list[Key]:
    """About ten questions on an iteration's first tree, with each kind of step once or twice.

    They may name a number that this run does not have.
    """
    nodes = steps.tree(number, 0).nodes
    leaves = [node for node in nodes if node.kind == "leaf"][:_PRACTISED_LEAVES]
    keys: list[Key] = []
    of_a_split: list[str] = []
    for name in _practised(steps):
        scope = steps.kinds[name].scope
        if scope == "tree":
            keys += [Key(name, number)] if steps.row(number, 0, None).has(name) else []
        elif scope == "iteration":
            keys.append(Key(name, number, ALL_TREES))
        elif steps.stages[name] == Stage.LEAVES:
            keys += [Key(name, number, 0, leaf.path) for leaf in leaves]
        else:
            of_a_split.append(name)
    split_nodes = [node for node in nodes if node.children] or nodes[:1]
    # First those where there is a choice to make.
    split_nodes.sort(key=lambda node: (node.grown.by == "force", node.n < 3))
    for node in split_nodes:
        keys += _choosing_a_split(steps, node, of_a_split, with_sides=node is split_nodes[0])
        if len(keys) >= _ENOUGH_QUESTIONS:
            break
    return keys


def _choosing_a_split(steps: Steps, node: Node, names: list[str], with_sides: bool) -> list[Key]:
    """The working of one candidate. It is one that loses, so that the winner is still to find."""
    at = Key("", node.tree.iteration, node.tree.index, node.path)
    keys = [at._replace(field="split")]
    if "pruned" in names and node.children:
        keys.append(at._replace(field="pruned"))
    if not node.was_searched or not len(node.table):
        return keys
    rivals = [
        steps.division(node, x) for x in node.table.records(node.table.top(_ASKED_CANDIDATES))
    ]
    # A side of one row leaves too little to do.
    rival = min(rivals, key=lambda x: (x.record.rank == 1, min(map(len, x.sides)) < 2))
    of_rival = at._replace(candidate=rival.split)
    for name in names:
        if steps.kinds[name].scope == "node":
            if name in steps.algorithm.of_splits(steps.settings):
                keys.append(at._replace(field=name))
            sides = rival.split.branches[:_PRACTISED_SIDES] if with_sides else ()
            keys += [of_rival._replace(field=name, side=side) for side in sides]
        elif name not in ("split", "pruned"):
            keys.append(of_rival._replace(field=name))
    return keys
