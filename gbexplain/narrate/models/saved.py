"""What a page says of a saved model: what it is, which settings are known, and how a table fits."""

from dataclasses import dataclass

from gbexplain.document import Table
from gbexplain.libraries.replay import Replay
from gbexplain.narrate.models.causes import BASE_MARGIN, Evidence
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.options import Options
from gbexplain.trees.fit import Mismatch, sentinel_that_fits
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows

_SYMBOLS = {"eta": "η", "lambda": "λ", "alpha": "α"}


@dataclass(frozen=True)
class Fit:
    agrees: bool | None  # None if it cannot be checked
    text: str

    @property
    def differs(self) -> bool:
        return self.agrees is False


UNNAMED_CATEGORIES = (
    "CatBoost's file keeps only a hash of each category, so one is unnamed until a row has it. A "
    "model saved with save_model(..., pool=pool) has all the names."
)
UNCHECKED = Fit(
    None,
    "The table cannot be checked against this model, whose covers do not follow from the rows "
    "alone.",
)


def identity_table(model: Model) -> Table:
    identity, forest = model.identity, model.forest
    trees = f"{counted(len(model.trees), 'tree')} in {counted(model.n_iterations, 'iteration')}"
    n_leaves = len(model.leaves)
    if model.is_mean:  # whose trees are only copied for each class
        trees = counted(model.n_iterations, "tree")
        n_leaves //= len(model.base)
    size = f"{trees}, {counted(n_leaves, 'leaf', 'leaves')}, depth {forest.depth}"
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
    held = int(model.forest.iterations.max())
    if best is None or best > used or best == held:
        return None
    opening = f"Training stopped early, and iteration {best} of {held} was the best."
    if best == used:
        return (
            f"{opening} The trees after it are left out, as in an estimator's predict. A Booster "
            f"uses them all: -n {held} does the same."
        )
    how_many = (
        f"All {held} are used here, as a Booster does" if used == held else f"{used} are used"
    )
    return (
        f"{opening} {how_many}. An estimator's predict stops at the best: -n {best} does the same."
    )


def fit_of_replay(replay: Replay) -> Fit:
    found, settings = replay.mismatches, replay.settings
    if stray := replay.first_stray:
        return Fit(
            False,
            f"The seed {settings.seed} does not draw the model's features: iteration "
            f"{stray[0].iteration} splits on {replay.data.feature_names[stray[1]]}. Try another "
            "--seed or --colsample, and give --subsample too if it had that.",
        )
    is_drawn = (settings.subsample or 1) < 1
    if not found:
        but = ", apart from those that are not checked" if replay.saved.forest.odd.any() else ""
        seed = f" That confirms the seed {settings.seed}." if is_drawn else ""
        return Fit(
            True,
            "Every stored cover and gain agrees with the one recomputed from this "
            f"table{but}.{seed}",
        )
    evidence = Evidence(
        replay.model,
        found,
        sentinel=replay.sentinel,
        is_drawn=is_drawn,
        given=frozenset(replay.problem.given),
    )
    count = counted(len(found), "figure differs", "figures differ")
    return Fit(
        False, f"{_differs(evidence, f'; {count} in all')} Sums and candidates are this table's."
    )


def fit_of_rows(rows: Rows, misfit: Mismatch | None, weights: Array | float) -> Fit:
    if misfit is None:
        return Fit(True, "This table gives the covers that the model stores for its first trees.")
    sentinel = sentinel_that_fits(rows.model, rows.X, rows.starts, weights)
    return Fit(False, _differs(Evidence(rows.model, [misfit], sentinel)))


def _differs(evidence: Evidence, count: str = "") -> str:
    first, causes = evidence.first, evidence.causes()
    stored, computed = (Figures(4).short(x) for x in (first.stored, first.computed))
    if stored == computed:
        stored, computed = (x.text for x in Figures(4).apart(first.stored, first.computed))
    if BASE_MARGIN in causes:
        ending = "Unless it had a base margin, the predictions are the model's own."
    elif evidence.sentinel is not None:
        ending = "Until then, those cells go another way here than they did in training."
    else:
        ending = "The predictions are the model's own."
    return (
        f"This table does not give the model's numbers. At iteration {first.place.iteration}, "
        f"node {first.path}, the stored {first.what} is {stored} but the table gives {computed}"
        f"{count}. The model may have been trained with {'; or '.join(causes)}. {ending}"
    )
