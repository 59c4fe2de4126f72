"""What shared code may ask of an algorithm. Each folder of `gbexplain.methods` answers it once.

A run's settings carry its method, so every layer has it at hand and none needs its name. The parts
that belong to a later layer are typed there, since nothing here may import them.
"""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from typing import Any, ClassVar

from gbexplain.losses import every_loss, every_parameter, loss_named
from gbexplain.losses.loss import Loss
from gbexplain.problem.dataset import Column, Dataset
from gbexplain.problem.options import OPTIONS, Options

_OF_EVERY_METHOD = {"algo", "loss", "like", "model", "jobs", "force", "no_force"}
_OF_EVERY_TREE = {"depth", "min_leaf", "max_leaves"}
_OF_SOME_METHODS = {
    *(name for name, option in OPTIONS.items() if option.group == "Model"),
    *("base_margin", "gradients", "hessians"),
} - {*_OF_EVERY_METHOD, *_OF_EVERY_TREE, *every_parameter()}

# Given gradients take the place of a target and a loss, and so of all that needs one.
_NEED_A_TARGET = ("base", "weight", "holdout", "test", "like", "positive")


class Method(ABC):
    name: ClassVar[str]  # its folder's, and its --algo
    settings: ClassVar[tuple[str, ...]]  # those that it takes, beyond what every method does
    defaults: ClassVar[Options]
    presets: ClassVar[dict[str, Options]]  # each --like that it has, and that library's defaults

    kernel: Any  # an `engine.algorithm.Algorithm`: what each tree is fitted to
    steps: Any  # a `steps.kinds.StepKinds`: its formulas
    narrator: Any  # a kind of `narrate.run.narrator.Narrator`: its words on splits and leaves
    outline: Any  # a `narrate.run.outlines.Outline`: the page around its trees

    @abstractmethod
    def slips(self, settings: Any) -> tuple[Any, ...]:
        """The `grading.slips.Slip`s that a student may make under these settings."""

    def misreadings(self, settings: Any) -> tuple[Any, ...]:
        """Slips that come of reading a library's output. Only `why` tries these."""
        return ()

    def as_before(self, settings: Any, old: Any, chosen: Container[str]) -> Any:
        """For a worksheet that is made again: keep what only a newer default would change."""
        return settings

    @abstractmethod
    def usual_changes(self, settings: Any) -> Iterator[Options]:
        """Other settings that lessons commonly assume, fewest changes first."""

    @abstractmethod
    def trainer(self, settings: Any) -> Any:
        """The `libraries.trainer.Trainer` of the library that `verify` compares it with."""

    @abstractmethod
    def takes(self, loss: type[Loss]) -> bool: ...

    def why_not(self, loss: type[Loss], owner: str) -> str:
        """For a loss that it does not take, and `owner` does."""
        return f"{loss.name} needs --algo {owner}"

    def choose_loss(
        self, target: Column, options: Options, where: str, notices: list[str]
    ) -> str | None:
        """None leaves it to the target."""
        return options.get("loss")

    def make_loss(self, settings: Any, n_classes: int) -> Loss:
        return loss_named(settings.loss)(n_classes, settings.parameter)

    def defaults_for(self, like: str | None, loss: str, data: Dataset) -> Options:
        return self.defaults | (self.presets[like] if like else {})

    def implied(self, options: Options) -> Options:
        """Defaults that follow from the other settings."""
        return {}

    def is_sampled(self, settings: Any) -> bool:
        """Whether its trees depend on the seed."""
        return bool(min(settings.subsample or 1, settings.colsample or 1) < 1)

    def check(self, settings: Any, data: Dataset) -> None:  # noqa: B027
        """Raises `InputError` if these settings do not go together, or with this table."""

    def splits_by_value(self, settings: Any) -> bool:
        """Whether a text feature makes a branch for each value, and not one against the rest."""
        return False

    def has(self, name: str) -> bool:
        return name in self.settings or name not in _OF_SOME_METHODS

    def refuses(self, name: str, value: Any, like: str | None, loss: str | None) -> str | None:
        """Why a setting that it `has` has no place under this preset and loss, if it has none."""
        kind = loss_named(loss) if loss else None
        if name in every_parameter() and not (kind and kind.takes and kind.takes.name == name):
            return f"needs {_losses_that_take(name)}"
        has_target = kind is None or kind.has_target()
        if name in _NEED_A_TARGET and value is not None and not has_target:
            return "has no part in one tree from given --gradients"
        if name == "hessians" and has_target:
            return "needs --gradients"
        has_positive_class = kind is None or kind.target in ("two classes", "any classes")
        if name in ("positive", "scale_pos_weight") and not has_positive_class:
            return f"needs logistic loss, and this run uses {loss}"
        return None


def _losses_that_take(parameter: str) -> str:
    takers = [x for x in every_loss().values() if x.takes and x.takes.name == parameter]
    return " or ".join(f"--loss {loss.name}" for loss in reversed(takers))
