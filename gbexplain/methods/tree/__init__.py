"""One decision tree (CART, Breiman and others 1984; ID3, Quinlan 1986), fitted to the target.

criteria.py  how a split is scored, and what a leaf predicts
pruning.py   cost-complexity pruning
kernel.py    what the engine is given; `search.py` speeds it up on long tables
steps.py     the same arithmetic as numbers with keys; `slips.py` has the usual mistakes
narrator.py  the words on splits and leaves, and `outline.py` the lesson
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from gbexplain.losses.brier import Brier
from gbexplain.losses.loss import Loss
from gbexplain.losses.squared import Squared
from gbexplain.methods.tree.kernel import DEEPEST, MOST_BRANCHES, OneTree, SquaredFromZero
from gbexplain.methods.tree.narrator import TreeNarrator
from gbexplain.methods.tree.outline import OUTLINE
from gbexplain.methods.tree.steps import STEPS
from gbexplain.problem import Column, Dataset, InputError, Settings
from gbexplain.problem.dataset import distinct
from gbexplain.problem.errors import quoted
from gbexplain.problem.method import Method
from gbexplain.problem.options import CRITERIA, Options

_MOST_NUMBERED_CLASSES = 20  # of a target of numbers that only --criterion calls classes


class DecisionTree(Method):
    name = "tree"
    settings: ClassVar[tuple[str, ...]] = ("criterion", "multiway", "ccp_alpha")
    defaults: ClassVar = {"iterations": 1, "depth": DEEPEST}
    presets: ClassVar = {}

    kernel = OneTree()
    steps = STEPS
    narrator = TreeNarrator
    outline = OUTLINE

    def slips(self, settings: Settings) -> tuple[Any, ...]:
        from gbexplain.methods.tree.slips import SLIPS

        return tuple(slip for slip in SLIPS if slip.applies(settings))

    def usual_changes(self, settings: Settings) -> Iterator[Options]:
        others = CRITERIA if settings.criterion else ()
        return ({"criterion": other} for other in others if other != settings.criterion)

    def trainer(self, settings: Settings) -> Any:
        from gbexplain.methods.tree.trainer import TreeTrainer

        return TreeTrainer()

    def takes(self, loss: type[Loss]) -> bool:
        return loss in (Brier, Squared)

    def choose_loss(self, target: Column, options: Options, where: str, notices: list[str]) -> str:
        """Numbers are classes if they are 0 and 1, or −1 and 1, or if a setting says so."""
        if "loss" in options:
            return str(options["loss"])
        if target.levels or "positive" in options:
            return Brier.name
        values = distinct(target.values)
        name = quoted(target.name)
        may_be_classes = len(values) <= _MOST_NUMBERED_CLASSES and not (values % 1).any()
        if "criterion" in options and not may_be_classes:
            raise InputError(
                f"{where}: --criterion is for classes, and the target {name} holds numbers, which "
                f"are fitted by SSE. If they are classes, add --categorical {name}."
            )
        if "criterion" in options or values.tolist() in ([0, 1], [-1, 1]):
            return Brier.name
        if may_be_classes and 1 < len(values) <= len(target.values) / 3:
            notices.append(
                f"{target.name} is fitted as a number. If its {len(values)} values are classes, "
                "add --criterion gini."
            )
        return Squared.name

    def make_loss(self, settings: Settings, n_classes: int) -> Loss:
        return Brier(n_classes) if n_classes else SquaredFromZero()

    def defaults_for(self, like: str | None, loss: str, data: Dataset) -> Options:
        of_classes = {"criterion": "gini"} if data.classes else {}
        return super().defaults_for(like, loss, data) | of_classes

    def splits_by_value(self, settings: Settings) -> bool:
        return settings.multiway

    def check(self, settings: Settings, data: Dataset) -> None:
        if settings.fractions and settings.criterion in ("entropy", "gain-ratio"):
            raise InputError(
                "Entropy has logarithms, which are not fractions. --fractions needs --criterion "
                "gini or error."
            )
        for feature in data.features if settings.multiway else ():
            if (count := len(feature.levels or ())) > MOST_BRANCHES:
                raise InputError(
                    f"--multiway would give {feature.name} {count:,} branches, which is over the "
                    f"limit of {MOST_BRANCHES}. Leave it out with --ignore {quoted(feature.name)}, "
                    "or split two ways with --no-multiway."
                )

    def refuses(self, name: str, value: Any, like: str | None, loss: str | None) -> str | None:
        if name == "criterion" and loss == Squared.name:
            return "is for classes, and a number is fitted by SSE"
        if name == "depth" and value == DEEPEST:
            return "is not limited"  # and so a trace does not store one
        return super().refuses(name, value, like, loss)


METHOD = DecisionTree()
