"""The rows that SHAP values are taken against."""

import os

import numpy as np

from gbexplain.commands.report import notify
from gbexplain.commands.subject import Asked, Subject, read_rows, table_rows, warnings_of
from gbexplain.problem import InputError
from gbexplain.problem.errors import counted
from gbexplain.trees.background_shap import Background
from gbexplain.trees.model import Model


def background_for(subject: Subject, asked: Asked, model: Model) -> Background | None:
    """The one that was given, or else the training table. `model` is that of the rows explained."""
    if model.forest.linear:
        return None
    if asked.background is None:
        if not (subject.run or subject.table):
            return None
        rows = table_rows(subject)
        return Background(model, rows.X, rows.names, "the training table's rows")
    try:
        rows = read_rows(subject, Asked.of(asked.background, None, None), "take as the background")
    except InputError as error:
        raise InputError(f"In the background: {error}") from None
    # A model may settle the codes of its categories by the rows that it is given.
    if rows.model.forest is not model.forest or rows.model.features is not model.features:
        as_explained = model.margins(rows.X, rows.starts).astype(float)
        levels = zip(rows.model.features, model.features, strict=True)
        are_alike = model.hashes or all(
            a == b for x, y in levels for a, b in zip(x.levels or (), y.levels or (), strict=False)
        )
        if not are_alike or not np.allclose(as_explained, rows.margins.astype(float)):
            raise InputError(
                "The model reads the background's columns differently from those of the rows. "
                "Give both in the same form, with the same types and categories."
            )
    said = warnings_of(subject)
    notes = [f"In the background: {note}" for note in rows.notes if note not in said]
    notify(notes)
    name = f"the {counted(len(rows), 'background row')}"
    if isinstance(asked.background, str | os.PathLike):
        name = f"the {counted(len(rows), 'row')} of {os.path.basename(asked.background)}"
    return Background(model, rows.X, rows.names, name, notes=notes)
