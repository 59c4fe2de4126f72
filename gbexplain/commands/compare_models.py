"""`compare --vary model=...`: the rows on which saved models disagree most."""

from dataclasses import dataclass

import numpy as np

from gbexplain.commands.subject import Subject, warnings_of
from gbexplain.libraries.alignment import as_rows
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.rows import Rows


@dataclass
class Disagreement:
    id: str
    gap: float  # between the highest and the lowest prediction, in the class where that is widest


def table_rows(subject: Subject) -> Rows:
    if subject.run:
        return Rows(subject.model, as_rows(subject.run.trace.data))
    assert subject.table is not None
    return subject.table


def notes_on(subject: Subject) -> list[str]:
    """What bears on a model's predictions of the table."""
    unseen = subject.table.notes if subject.table else []
    return list(dict.fromkeys([*warnings_of(subject), *unseen]))


def side_by_side(runs: dict[str, Rows]) -> tuple[list[str], Array]:
    """The rows that all have, and their (n_models, K, n_rows) predictions in one class order."""
    first, *others = runs.values()
    shared = set(first.names).intersection(*(rows.names for rows in others))
    ids, each = [name for name in first.names if name in shared], []
    for label, rows in runs.items():
        ours, theirs = rows.model.classes or (), first.model.classes or ()
        if len(rows.predictions) != len(first.predictions) or len(ours) != len(theirs):
            raise InputError(
                f"{label} and {next(iter(runs))} do not predict the same kind of thing."
            )
        position = {name: i for i, name in enumerate(rows.names)}
        predictions = rows.predictions[:, [position[name] for name in ids]]
        if ours != theirs and set(ours) == set(theirs):
            predictions = (
                predictions[[ours.index(name) for name in theirs]]
                if len(predictions) > 1
                else 1 - predictions
            )
        each.append(predictions)
    return ids, np.array(each, dtype=float)
