"""`--force`: the user's splits in place of the best ones."""

from gbexplain.engine.overrides import Choice, Overrides
from gbexplain.engine.search import Candidates
from gbexplain.engine.tree import GrownTree
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import Dataset, InputError, Settings, Split
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.numbers import written
from gbexplain.problem.splits import NO_SPLIT, Forced, depth_of, parse_force


def settle(inputs: TreeInputs, rows: Array, split: Split, where: str) -> Split:
    """A typed split, with its missing values sent the better way if it did not say.

    Textbooks write the stump that gives every row one vote with a threshold beyond the values.
    """
    if split.threshold is not None:  # it compares values as the run's own splits do
        split = split._replace(float32=inputs.setup.conventions.float32)
    options = Candidates.of_split(inputs, rows, split)
    if len(options):
        better = len(options) == 2 and options.gains[1] > options.gains[0] + options.tolerance
        return options.split(int(better))
    if inputs.offers_no_split and (split.threshold is not None or split.operator == "none"):
        return NO_SPLIT
    if split.operator == "none":
        raise InputError(
            f"{where}: 'no split' is a candidate only among AdaBoost's stumps for two classes, "
            "with --stump error and without --always-split."
        )
    features = inputs.setup.data.features
    column = features[split.feature]
    values = distinct(column.values[rows])
    if not len(values):
        holds = "is always missing"
    elif split.operator == "present":
        holds = "is never missing"
    elif column.levels:
        holds = f"is {listing((column.levels[int(code)] for code in values), last='or')}"
    else:
        holds = f"runs from {written(values[0])} to {written(values[-1])}"
    fault = "makes only one branch" if split.is_multiway else "leaves one side empty"
    raise InputError(
        f"{where}: {split.text(features)} {fault}. In this node, {column.name} {holds}."
    )


class ForcedSplits(Overrides):
    def __init__(self, data: Dataset, settings: Settings):
        classes = (data.classes or ()) if settings.loss_kind.has_tree_per_class() else ()
        self.forced: dict[tuple[int, int, str], Forced] = {}
        for text in settings.force:
            forced = parse_force(text, data.features, classes, settings.splits_by_value)
            where = f"--force {quoted(text)}"
            if not 1 <= forced.iteration <= settings.iterations:
                raise InputError(f"{where}: the iterations run from 1 to {settings.iterations}.")
            if depth_of(forced.path) >= settings.depth:
                needed = depth_of(forced.path) + 1
                raise InputError(f"{where}: splitting node {forced.path} needs --depth {needed}.")
            for tree in range(len(classes) or 1) if forced.tree is None else [forced.tree]:
                if (forced.iteration, tree, forced.path) in self.forced:
                    raise InputError(f"{where}: that node already has a forced split.")
                self.forced[forced.iteration, tree, forced.path] = forced

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        forced = self.forced.get((*inputs.place, path)) if self.forced else None
        if forced is None:
            return None
        return Choice(settle(inputs, rows, forced.split, f"--force {quoted(forced.text)}"), "force")

    def check_made(self, iteration: int, trees: list[GrownTree]) -> None:
        for (wanted, tree, path), forced in self.forced.items():
            node = trees[tree].get(path)
            if wanted == iteration and (node is None or node.stop not in (None, "forced")):
                raise InputError(
                    f"--force {quoted(forced.text)}: the tree stops before it can split node "
                    f"{path}. Force the splits above it too, or allow more leaves."
                )
