"""A random forest (Breiman 2001): the mean of decision trees, each grown on a bootstrap sample.

drawing.py     each tree's rows, and each node's features
kernel.py      what the engine is given
out_of_bag.py  the votes, and the error on the rows that a tree left out
steps.py       the same as numbers with keys; `outline.py` has the lesson
"""

from typing import Any, ClassVar

from gbexplain.methods.forest.drawing import given_sample
from gbexplain.methods.forest.kernel import Bagging
from gbexplain.methods.forest.narrator import ForestNarrator
from gbexplain.methods.forest.outline import OUTLINE
from gbexplain.methods.forest.steps import STEPS
from gbexplain.methods.tree import DecisionTree
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.errors import counted
from gbexplain.problem.options import Options


class RandomForest(DecisionTree):
    name = "forest"
    settings = (*DecisionTree.settings, "iterations", "max_features", "samples")
    defaults: ClassVar = DecisionTree.defaults | {"iterations": 3}

    kernel = Bagging()
    steps = STEPS
    narrator = ForestNarrator
    outline = OUTLINE

    def trainer(self, settings: Settings) -> Any:
        from gbexplain.methods.forest.trainer import ForestTrainer

        return ForestTrainer()

    def implied(self, options: Options) -> Options:
        return {"iterations": len(options["samples"])} if "samples" in options else {}

    def is_sampled(self, settings: Settings) -> bool:
        return not settings.samples or settings.max_features is not None

    def check(self, settings: Settings, data: Dataset) -> None:
        super().check(settings, data)
        if (settings.max_features or 0) > len(data.features):
            raise InputError(
                f"--max-features {settings.max_features}: the table has only "
                f"{counted(len(data.features), 'feature')}."
            )
        if settings.samples and settings.iterations > len(settings.samples):
            raise InputError(
                f"{settings.iterations} trees need a sample each, and samples gives "
                f"{len(settings.samples)}."
            )
        for tree, ids in enumerate(settings.samples or (), start=1):
            given_sample(data, ids, tree)


METHOD = RandomForest()
