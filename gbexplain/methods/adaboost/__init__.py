"""AdaBoost (Freund and Schapire 1997): fit each tree to the classes, with the rows reweighed."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any, ClassVar

from gbexplain.losses.exponential import Exponential
from gbexplain.losses.loss import Loss
from gbexplain.methods.adaboost.kernel import Reweighing
from gbexplain.methods.adaboost.narrator import Voting
from gbexplain.methods.adaboost.outline import OUTLINE
from gbexplain.methods.adaboost.steps import STEPS
from gbexplain.problem import Column, Dataset, InputError, Settings, limits
from gbexplain.problem.dataset import distinct
from gbexplain.problem.errors import quoted
from gbexplain.problem.method import Method
from gbexplain.problem.options import Options
from gbexplain.trees.voting import REGRESSION


class AdaBoost(Method):
    name = "adaboost"
    settings = ("iterations", "eta", "stump", "vote", "always_split")
    defaults: ClassVar = {"eta": 1.0, "stump": "error", "vote": "half"}
    presets: ClassVar = {"sklearn": {"stump": "gini", "vote": "full"}}

    kernel = Reweighing()
    steps = STEPS
    narrator = Voting
    outline = OUTLINE

    def slips(self, settings: Settings) -> tuple[Any, ...]:
        from gbexplain.methods.adaboost.slips import SLIPS

        return tuple(slip for slip in SLIPS if slip.applies(settings))

    def as_before(self, settings: Settings, old: Settings, chosen: Container[str]) -> Settings:
        if old.always_split and "always_split" not in chosen:
            return replace(settings, always_split=settings.has("always_split"))
        return settings

    def usual_changes(self, settings: Settings) -> Iterator[Options]:
        return ({"stump": x} for x in ("error", "gini", "entropy") if x != settings.stump)

    def trainer(self, settings: Settings) -> Any:
        from gbexplain.methods.adaboost.trainer import AdaBoostTrainer

        return AdaBoostTrainer()

    def takes(self, loss: type[Loss]) -> bool:
        return loss is Exponential

    def why_not(self, loss: type[Loss], owner: str) -> str:
        more = f". {REGRESSION}" if loss.target == "numbers" else ""
        return f"{loss.name} is not for adaboost, whose loss is exponential{more}"

    def choose_loss(self, target: Column, options: Options, where: str, notices: list[str]) -> str:
        """Numbers are taken for classes if there are two, or a few whole ones that recur."""
        values = distinct(target.values)
        if len(values) <= 2 or target.levels or options.keys() & {"loss", "positive"}:
            return Exponential.name
        if len(values) > min(10, len(target.values) / 2) or (values % 1).any():
            name = quoted(target.name)
            raise InputError(
                f"{where}: the target {name} holds {len(values):,} different numbers, and adaboost "
                f"predicts classes. {REGRESSION}. If they are classes, add --categorical {name}."
            )
        notices.append(f"The {len(values)} numbers in {target.name} are taken as classes.")
        return Exponential.name

    def make_loss(self, settings: Settings, n_classes: int) -> Loss:
        return Exponential(n_classes, has_half=settings.vote == "half")

    def defaults_for(self, like: str | None, loss: str, data: Dataset) -> Options:
        of_samme = {"vote": "full"} if len(data.classes or ()) > 2 else {}
        return super().defaults_for(like, loss, data) | of_samme

    def check(self, settings: Settings, data: Dataset) -> None:
        if settings.vote == "half" and len(data.classes or ()) > 2:
            raise InputError(
                "--vote half is for two classes. Three or more use SAMME, which has no ½."
            )
        if not settings.fractions:
            return
        if settings.eta != 1 or settings.stump == "entropy":
            raise InputError(
                "AdaBoost's numbers are fractions only with --eta 1, and --stump error or gini."
            )
        limits.check_count(settings.iterations, limits.FRACTION_ROUNDS, "iterations", "--fractions")

    def refuses(self, name: str, value: Any, like: str | None, loss: str | None) -> str | None:
        if like and (name, value) in (("stump", "error"), ("vote", "half")):
            return f"{value} is not a setting of scikit-learn's AdaBoost"
        return super().refuses(name, value, like, loss)


METHOD = AdaBoost()
