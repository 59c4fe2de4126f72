"""A model in the columns that its Pipeline takes."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import Forest
from gbexplain.libraries.asking import reason, with_infinities
from gbexplain.libraries.labels import label
from gbexplain.libraries.pipelines.probes import Probes
from gbexplain.libraries.pipelines.restating import Restatement, trees_of
from gbexplain.libraries.pipelines.steps import Steps, columns_named
from gbexplain.problem import Column, InputError
from gbexplain.problem.errors import find, listing
from gbexplain.problem.numbers import typed_number
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows, spelling

_RESTATED = (
    "its splits are restated in the columns that the Pipeline takes, while candidates were tried "
    "in those that it makes, which transformed=True gives"
)
FOLDS_ADVICE = "Pass one of calibrated_classifiers_[i].estimator, or calibrate with ensemble=False."


class _Unshared(InputError):
    """Each fold has columns of its own that cannot be restated."""


def with_types(levels: Sequence[str]) -> list[Any]:
    """The values that a model's categories were, as far as their texts show."""
    if set(levels) == {"False", "True"}:
        return [level == "True" for level in levels]
    is_whole = all(re.fullmatch("0|-?[1-9][0-9]*", level) for level in levels)
    return list(map(int, levels)) if is_whole else list(levels)


def side_by_side(models: Sequence[Model]) -> Model:
    """Models on the same features as one, in which each has raw scores of its own."""
    first = models[0]
    if len(models) == 1:
        return first
    trees = [
        replace(tree, output=tree.output + fold * len(first.base))
        for fold, model in enumerate(models)
        for tree in trees_of(model.forest)
        if tree.iteration <= model.n_iterations
    ]
    return replace(
        first,
        base=np.concatenate([model.base for model in models]),
        forest=Forest(sorted(trees, key=lambda tree: tree.iteration), first.forest.comparing),
        used=None,
        best_iteration=None,
        answers=None,
        n_folds=len(models),
    )


class UserColumns:
    """`parts` has the steps and the model in its own columns: one pair, or one for each fold."""

    def __init__(self, parts: Sequence[tuple[Steps, Model]]):
        self.steps, self.own = parts[0]
        known: dict[int, dict[str, Any]] = {}
        declared = set()
        keys = list(self.steps.keys)
        for steps, model in parts:
            passed = _passed_on(keys, model)
            declared |= passed.keys() - {keys.index(x) for x in steps.categories if x in keys}
            encoded = {keys.index(x): each for x, each in steps.categories.items() if x in keys}
            for j, values in (passed | encoded).items():
                known.setdefault(j, {}).update({label(x): x for x in values if x == x})
        listed = {j: list(values.values()) for j, values in known.items()}
        probes = Probes(self.steps, self.own, listed, frozenset(declared)).sparing_dates_and_text()
        self.known = probes.known
        self.usual = [
            Restatement(replace(probes, steps=steps, model=model)) for steps, model in parts
        ]
        self._latest: tuple[list[Restatement], Model] | None = None

    def model(self) -> Model:
        """Restated as far as it can be, with notes on the rest."""
        own = self.own
        why = None
        if own.statistics or own.hashes or own.forest.linear:
            why = "linear leaves and CatBoost's categories cannot be restated"
        elif own.doubt or (own.settle and own.notes) or own.unnamed - own.coded:
            why = "the model's categories are known only once rows are given"
        elif not self.steps.keys:
            why = f"{self.steps.titles} does not say which columns it takes"
        else:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._latest = self.usual, self._restated(self.usual)
                return self._latest[1]
            except _Unshared:
                raise
            except Exception as error:  # a user's own step may raise anything
                why = f"{self.steps.titles} refuses the rows that would trace them back"
                why += f" ({reason(error).rstrip('.')})"
        if len(self.usual) > 1:
            raise InputError(f"Each fold makes columns of its own, and {why}. {FOLDS_ADVICE}")
        note = f"The features are the columns that the Pipeline makes, because {why}."
        return replace(own, notes=(*own.notes, note))

    def _column(self, probes: Probes, j: int) -> Column:
        key = self.steps.keys[j]
        levels = tuple(map(label, probes.known[j])) if j in probes.known else None
        return Column(key if isinstance(key, str) else f"x{key}", np.zeros(0), levels)

    def _restated(self, folds: Sequence[Restatement]) -> Model:
        own = self.own
        probes = folds[0].probes
        kept = folds[0].kept
        origins = sorted({j for fold in folds for j in fold.origins})
        feeding = frozenset().union(*(probes.sources[made] for made in kept))
        feeding |= probes.unprobed if kept else set()
        besides = sorted(feeding - set(origins))
        users = [self._column(probes, j) for j in origins + besides]
        made = [own.features[i] for i in kept]
        for n, feature in enumerate(made if origins else ()):
            sources = [self._column(probes, j).name for j in sorted(probes.sources[kept[n]])]
            if find(spelling(feature.name), [spelling(x.name) for x in users]) is not None:
                made[n] = replace(feature, name=f"{feature.name} (as made)")
            elif feature.name == f"f{kept[n]}" and sources:  # no step names it
                made[n] = replace(feature, name=f"{feature.name} (from {listing(sources, 3)})")
        for fold in folds if len(folds) > 1 else ():
            for why in fold.reasons([fold.probes.model.features[i].name for i in fold.kept]):
                raise _Unshared(f"The folds do not share their columns: {why} {FOLDS_ADVICE}")
        notes = (*own.notes, *folds[0].reasons([feature.name for feature in made]))
        if not origins:
            return replace(own, notes=notes)
        assert own.transform is not None
        places = {old: len(origins) + n for n, old in enumerate(kept)}
        way = replace(
            own.transform,
            origins=[self.steps.keys[j] for j in origins],
            kept=kept,
            besides={self.steps.keys[j]: self._column(probes, j) for j in besides},
            tied=frozenset([*places.values(), *(n for n, j in enumerate(origins) if j in feeding)]),
            needs_value=frozenset(n for n, j in enumerate(origins) if j not in probes.of_gap),
            own=own,
            suited=self._suited,
            table_of=self._table_of,
        )
        whole = side_by_side(
            [replace(fold.probes.model, forest=fold.forest(origins)) for fold in folds]
        )
        return replace(
            whole,
            identity=replace(own.identity, library=replace(own.identity.library, unseen="other")),
            features=[*users[: len(origins)], *made],
            training=replace(own.training, obstacle=_RESTATED),
            has_names=not isinstance(self.steps.keys, range) or bool(kept),
            coded=frozenset(places[i] for i in own.coded if i in places),
            unnamed=frozenset(places[i] for i in own.unnamed if i in places),
            settle=None,
            missing_value=own.missing_value if kept else None,
            transform=way,
            notes=notes,
        )

    def _suited(self, model: Model, taken: Any) -> Model:
        """A step computes in the type of its rows, and may tidy categories that no encoder saw."""
        is_sparse = hasattr(taken, "tocoo")
        if hasattr(taken, "columns"):
            keys = columns_named(self.steps.keys, taken)
            columns = [np.zeros(0) if key is None else taken[key].to_numpy() for key in keys]
        else:
            columns = list((taken.toarray() if is_sparse else taken).T)
        singles = frozenset(j for j, column in enumerate(columns) if column.dtype == np.float32)
        with warnings.catch_warnings(action="ignore"):
            known = {}
            for j, values in self.known.items():
                more = (x for fold in self.usual for x in fold.tidied(j, columns[j]))
                known[j] = [*values, *dict.fromkeys(more)]
            is_whole = any(fold.needs_whole(columns) for fold in self.usual)
            terms: dict[str, Any] = {"known": known, "singles": singles, "is_sparse": is_sparse}
            folds = [Restatement(replace(x.probes, **terms), is_whole, x) for x in self.usual]
            if _terms(folds[0]) == _terms(self.usual[0]):
                folds = self.usual
            if self._latest is None or _terms(self._latest[0][0]) != _terms(folds[0]):
                self._latest = folds, self._restated(folds)
        other = self._latest[1]
        assert model.transform
        assert other.transform
        if (other.transform.origins, other.transform.kept) != (
            model.transform.origins,
            model.transform.kept,
        ):
            return model
        pairs = zip(model.features, other.features, strict=True)
        features = [replace(own, levels=theirs.levels) for own, theirs in pairs]
        return replace(model, features=features, forest=other.forest)

    def _table_of(self, rows: Rows) -> Any:
        """What the Pipeline takes, for rows that were made here, such as those of `whatif`."""
        way = rows.model.transform
        assert way is not None
        keys = list(self.steps.keys)
        given = dict(zip(way.origins, rows.columns, strict=False))
        given |= {key: rows.by_name[column.name] for key, column in way.besides.items()}
        cells = {}
        for key, column in given.items():
            j = keys.index(key)
            if j in self.known:
                values = [_value(text, self.known[j]) for text in column.levels or ()]
                cells[j] = column.recoded(values, object)
            else:
                cells[j] = with_infinities(column.values)
        folds = self._latest[0] if self._latest else self.usual
        return folds[0].probes.table(cells)


def _terms(fold: Restatement) -> tuple[Any, ...]:
    return fold.probes.known, fold.probes.singles, fold.probes.is_sparse, fold.is_whole


def _value(text: str, known: Sequence[Any]) -> Any:
    if hasattr(known[0], "tz_localize"):  # a date
        return type(known[0])(text)
    values = {"None": None} | {label(value): value for value in known}
    number = None if any(isinstance(value, str) for value in known) else typed_number(text)
    return values.get(text, text if number is None else number)


def _passed_on(keys: list[Any], model: Model) -> dict[int, list[Any]]:
    """The categories of each column that seems to reach the model as it is."""
    names = [spelling(str(key)) for key in keys]
    found = {}
    for i, feature in enumerate(model.features):
        name = spelling(feature.name.rpartition("__")[2])
        if feature.levels and i not in model.coded and name in names:
            found[names.index(name)] = with_types(feature.levels)
    return found
