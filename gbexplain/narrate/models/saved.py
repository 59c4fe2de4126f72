"""What a page says of a saved model: what it is, which settings are known, and how a table fits."""

from dataclasses import dataclass

import numpy as np

from gbexplain.document import Table
from gbexplain.libraries.replay import Replay
from gbexplain.models.fit import Mismatch
from gbexplain.models.model import Model
from gbexplain.models.rows import Rows
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.numbers import written
from gbexplain.problem.options import Options

_SYMBOLS = {"eta": "η", "lambda": "λ", "alpha": "α"}
_SENTINELS = (-999, -9999, -99999, -99, 999, 9999, -1)


@dataclass(frozen=True)
class Fit:
    agrees: bool | None  # None if it cannot be checked
    text: str

    @property
    def differs(self) -> bool:
        return self.agrees is False


UNCHECKED = Fit(
    None,
    "The table cannot be checked against this model, whose covers do not follow from the rows "
    "alone.",
)


def identity_table(model: Model) -> Table:
    identity, forest = model.identity, model.forest
    size = (
        f"{counted(len(model.trees), 'tree')} in {counted(model.n_iterations, 'iteration')}, "
        f"{counted(len(model.leaves), 'leaf', 'leaves')}, depth {forest.depth}"
    )
    facts = {
        "Library": f"{identity.library.name} {identity.version}".strip(),
        "Objective": identity.objective,
        "Size": size,
        "Features": listing((feature.name for feature in model.features), 8),
        "Classes": listing(model.classes or (), 8),
        "File": identity.file,
        # In two halves, so that it can wrap on a narrow page.
        "SHA-256": identity.sha256 and f"{identity.sha256[:32]} {identity.sha256[32:]}",
    }
    return Table(("The model", ""), [(name, text) for name, text in facts.items() if text], "ll")


def about_settings(model: Model, recovered: Options, given: frozenset[str] = frozenset()) -> str:
    names = _SYMBOLS if model.identity.library.has_penalties else {"eta": "η"}
    known = {name: value for name, value in model.training.known.items() if name not in given}
    sentences = []
    for values, how in ((known, "known"), (recovered, "recovered from its gains and leaves")):
        if found := [
            f"{names[name]} = {in_full(values[name])}" for name in names if name in values
        ]:
            sentences.append(f"{listing(found)} {'is' if len(found) == 1 else 'are'} {how}.")
    if unknown := [name for name in names if name not in {*known, *recovered, *given}]:
        one = len(unknown) == 1
        sentences.append(
            f"{listing(names[name] for name in unknown)} {'is' if one else 'are'} unknown: "
            f"{listing(f'--{name}' for name in unknown)} {'gives it' if one else 'give them'}."
        )
    return " ".join(sentences)


def early_stopping(model: Model) -> str | None:
    best, used = model.best_iteration, model.n_iterations
    if best is None or best >= used:
        return None
    return (
        f"Training stopped early, and iteration {best} was the best. "
        f"All {used} are used here, as a Booster does. An estimator's predict stops at the best: "
        f"-n {best} does the same."
    )


def fit_of_replay(replay: Replay) -> Fit:
    found, settings = replay.mismatches, replay.settings
    if stray := replay.first_stray:
        return Fit(
            False,
            f"The seed {settings.seed} is not the model's. Iteration {stray[0].iteration} splits "
            "on "
            f"{replay.data.feature_names[stray[1]]}, which it does not draw. {_OTHER_SEED}",
        )
    if not found:
        seed = f" That confirms the seed {settings.seed}." if (settings.subsample or 1) < 1 else ""
        return Fit(
            True,
            f"Every stored cover and gain agrees with the one recomputed from this table.{seed}",
        )
    covers = [each for each in found if each.what == "cover" and each.place.iteration == 1]
    count = f"; {counted(len(found), 'figure differs', 'figures differ')} in all"
    causes = _other_rows(covers[0], replay.data.matrix()) if covers else _OTHER_SETTINGS
    if covers and settings.is_sampled:
        causes = f"The seed {settings.seed} does not draw the rows that it saw. {_OTHER_SEED}"
    ending = "The trees and predictions are the model's own; sums and candidates are this table's."
    if not covers and not replay.data.offset:
        ending = (
            "Unless it had a base margin, the predictions are the model's own. Sums and "
            "candidates are this table's."
        )
    return Fit(False, f"{_differs(found[0])}{count}. {causes} {ending}")


_OTHER_SEED = (
    "Try another --seed, and give both --subsample and --colsample if it had both. The rows must "
    "be in their training order."
)
_OTHER_SETTINGS = (
    "The first trees have the same rows, so it was probably trained with another target, other "
    "weights, or a setting that its file does not hold: --base-margin, --monotone, "
    "--max-delta-step or --scale-pos-weight."
)


def fit_of_rows(rows: Rows, misfit: Mismatch | None) -> Fit:
    if misfit is None:
        return Fit(True, "This table gives the covers that the model stores for its first trees.")
    causes = _other_rows(misfit, rows.X) if misfit.place.iteration == 1 else _OTHER_SETTINGS
    return Fit(False, f"{_differs(misfit)}. {causes}")


def _differs(first: Mismatch) -> str:
    stored, computed = (x.text for x in Figures(4).apart(first.stored, first.computed))
    return (
        f"This table does not give the model's numbers. At iteration {first.place.iteration}, "
        f"node {first.path}, the stored {first.what} is {stored} but the table gives {computed}"
    )


def _other_rows(first: Mismatch, cells: Array) -> str:
    if first.path == "root":
        return (
            f"Its root covers {first.stored / (first.computed or 1):.0%} of this table, so it saw "
            "other rows or weights. "
            "A train/test split and subsampling look alike: for the latter, give --subsample and "
            "--seed."
        )
    sentinel = next((x for x in _SENTINELS if np.mean(cells == x) > 0.001), None)
    suspect = (
        f"The table has many cells of {written(sentinel)}. If those stood for gaps, add --missing "
        f"{written(sentinel)}."
        if sentinel
        else "Zeros of a sparse matrix count as missing: --missing 0 reads them so."
    )
    return (
        "The root agrees, but rows go other ways below it. A column may be encoded differently. "
        f"{suspect}"
    )
