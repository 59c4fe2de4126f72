"""The public names. Each joins a notebook to a module of `gbexplain.commands`.

For the arithmetic, go to `gbexplain.engine`. `docs/development.md` shows how the parts fit.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gbexplain.commands.cutoff import with_cutoff
from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.model import ModelReport
from gbexplain.commands.predict import Predictions, predict
from gbexplain.commands.report import Report, notify
from gbexplain.commands.run import RunReport, report_on
from gbexplain.commands.start import Run
from gbexplain.commands.subject import Asked, Subject, of_run, warnings_of
from gbexplain.libraries.replay import CannotReplay
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options, parse_options, parse_value, whole
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress
from gbexplain.trees.rows import by_row

if TYPE_CHECKING:
    from gbexplain.commands.compare import ModelsCompared
    from gbexplain.commands.grade import Marksheet
    from gbexplain.commands.shap import ShapValues


class Model(Report):
    """A trained model. Besides what is here, it has `show()`, `save(path)` and `to_json()`.

    So has whatever its methods return. Where they take `rows`, that is a DataFrame of pandas or
    polars, a path, one row as a dict or a Series, a list of dicts, an array or a sparse matrix.
    `id` names rows of the training table. `cutoff` is the probability at which the class changes.
    A Pipeline is explained in the columns that it takes, or with `transformed` in those it makes.
    """

    def __init__(self, data: Any, options: Options, transformed: bool = False):
        self._given = data, options
        if transformed:
            options = _with_own_columns(options)
        report = report_on(data, options)
        super().__init__(report._document, report._formats, report._options, report._inputs)
        self._report = report

    @cached_property
    def _in_own_columns(self) -> "Model":
        return Model(*self._given, transformed=True)

    def _asked(self, cutoff: float | None = None, transformed: bool = False) -> Subject:
        subject = (self._in_own_columns if transformed else self)._subject
        return replace(subject, model=with_cutoff(subject.model, cutoff))

    @cached_property
    def _subject(self) -> Subject:
        report = self._report
        return of_run(report.run) if isinstance(report, RunReport) else report.subject

    def __repr__(self) -> str:
        return f"<gbexplain.{type(self).__name__}: {self._subject.name}>"

    def predict(
        self,
        rows: Any = None,
        *,
        row: Any = None,
        id: Any = None,
        cutoff: float | None = None,
        transformed: bool = False,
        progress: Progress | None = None,
    ) -> Predictions:
        """Follow rows through the trees. The result has `values`, `margins` and `to_frame()`."""
        return predict(self._asked(cutoff, transformed), Asked.of(rows, row, id), progress)

    def shap(
        self,
        rows: Any = None,
        *,
        row: Any = None,
        id: Any = None,
        feature: str | None = None,
        iteration: int | None = None,
        class_name: str | None = None,
        background: Any = None,
        cutoff: float | None = None,
        transformed: bool = False,
        progress: Progress | None = None,
    ) -> "ShapValues":
        """Work out what each feature added to the rows' raw scores.

        With `background` rows, the values are interventional. The result has `values`,
        `base_values`, `to_frame()` and `to_shap()`.
        """
        from gbexplain.commands.shap import shap

        return shap(
            self._asked(cutoff, transformed),
            Asked.of(rows, row, id, background),
            iteration=iteration,
            feature=feature,
            class_name=class_name,
            progress=progress,
        )

    def importance(self, feature: str | None = None, *, transformed: bool = False) -> FrameReport:
        """Rank the features under each definition of importance."""
        from gbexplain.commands.importance import importance

        return importance(self._asked(transformed=transformed), feature)

    def whatif(
        self,
        rows: Any = None,
        *,
        row: Any = None,
        id: Any = None,
        goal: float | str | None = None,
        feature: str | None = None,
        fixed: str | Iterable[str] | None = None,
        direction: str | Mapping[str, int] | None = None,
        changes: int = 1,
        cutoff: float | None = None,
        transformed: bool = False,
        progress: Progress | None = None,
    ) -> FrameReport:
        """Find the smallest change to each row that changes its class, or reaches a goal."""
        from gbexplain.commands.whatif import whatif

        return whatif(
            self._asked(transformed=transformed),
            Asked.of(rows, row, id),
            goal=_text(goal),
            feature=feature,
            fixed=fixed,
            direction=direction,
            changes=changes,
            cutoff=cutoff,
            progress=progress,
        )

    def influence(
        self,
        rows: Any = None,
        *,
        row: Any = None,
        id: Any = None,
        credit: str | int | None = None,
        class_name: str | None = None,
    ) -> FrameReport:
        """Find the training rows that made one row's prediction. It needs the training table."""
        from gbexplain.commands.influence import influence

        # Leaves were made in the columns that a Pipeline's steps make. Credit is the same in any.
        model = self._subject.model
        is_restated = bool(model.transform and model.transform.origins and not model.last_steps)
        subject, asked = self._asked(transformed=is_restated), Asked.of(rows, row, id)
        return influence(subject, asked, credit=_text(credit), class_name=_text(class_name))

    def why(
        self,
        got: float | str | None = None,
        *,
        key: str | None = None,
        rows: Any = None,
        id: Any = None,
        background: Any = None,
    ) -> Report:
        """Find the step, convention or slip that gives a number."""
        from gbexplain.commands.why import why

        return why(self._opened, _text(got), key, asked=Asked.of(rows, None, id, background))

    def derive(
        self,
        key: str,
        *,
        levels: int | None = None,
        rows: Any = None,
        id: Any = None,
        background: Any = None,
    ) -> Report:
        """Show where a number comes from, input by input."""
        from gbexplain.commands.derive import derive

        depth = None if levels is None else parse_value(whole(0), levels, "levels")
        return derive(self._opened, key, depth, asked=Asked.of(rows, None, id, background))

    @property
    def _opened(self) -> Run | Subject:
        return self._report.run if isinstance(self._report, RunReport) else self._report.subject


class Result(Model):
    """A model with its training table."""

    @property
    def _run(self) -> Run:
        if isinstance(self._report, ModelReport):
            raise CannotReplay(self._subject.model, self._subject.why_no_run or "")
        return self._report.run

    @property
    def trace(self) -> Trace:
        return self._run.trace

    @property
    def predictions(self) -> Array:
        """For the training rows, on the target's scale. Under softmax, a column for each class."""
        if isinstance(self._report, ModelReport) and self._subject.table:
            return by_row(self._subject.table.predictions)
        return self.trace.predictions

    def split(
        self,
        threshold: float | str | None = None,
        *,
        feature: str | None = None,
        category: str | None = None,
        iteration: int = 1,
        class_name: str | None = None,
        node: str = "root",
    ) -> Report:
        """Work out one split, and say whether it won."""
        from gbexplain.commands.split import split

        return split(
            self._run, _text(threshold), feature, _text(category), iteration, class_name, node
        )

    def candidates(
        self, iteration: int = 1, node: str = "root", class_name: str | None = None
    ) -> Any:
        """Every candidate split of a node, as a pandas DataFrame."""
        return Frame(
            self.trace.tree(iteration, class_name).node(node).candidates.columns()
        ).to_pandas()

    def rows(self, iteration: int = 1, class_name: str | None = None) -> Any:
        """Each row's residual, gradient, hessian, leaf and new prediction, as a DataFrame."""
        rows = self.trace.tree(iteration, class_name).rows
        names = (
            "residuals",
            "gradients",
            "hessians",
            "leaves",
            "weights",
            "outputs",
            "margins",
            "predictions",
        )
        return Frame({name: getattr(rows, name) for name in names}, self.trace.data.ids).to_pandas()


def _with_own_columns(options: Options) -> Options:
    """Only a fitted object can be a Pipeline. Any other model is in its own columns already."""
    from gbexplain.libraries.loading import load_model

    model = options.get("model")
    if model is None or isinstance(model, str | os.PathLike):
        return options
    return options | {"model": load_model(model, transformed=True)}


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def run(data: Any, *, transformed: bool = False, **options: Any) -> Result:
    """Train on a table, and keep every step.

    `data` is a path, the name of a bundled example, a DataFrame or a dict of columns. The options
    are the command line's flags, with `reg_lambda` for `--lambda`. Bad input raises `InputError`.

    >>> run("house.csv", algo="xgb", reg_lambda=1).predictions.round(2).tolist()
    [125.85, 125.85, 142.89, 179.06, 191.35]
    """
    if data is None:
        raise InputError("run needs a table. For a model alone, use gbexplain.load(model).")
    result = Result(data, parse_options(options), transformed)
    if isinstance(result._report, RunReport):
        result._report.trace.grow()
    if "model" in options:
        notify(warnings_of(result._subject))
    return result


def load(model: Any, *, transformed: bool = False, **options: Any) -> Model:
    """A trained model with no table: a saved file, an estimator, a booster or a Pipeline.

    The options are the command line's flags, such as `iterations`, `categories` or `test`.
    """
    return Model(None, parse_options({**options, "model": model}), transformed)


def compare(
    a: Any,
    b: Any,
    rows: Any = None,
    *,
    transformed: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> "ModelsCompared":
    """Find the rows whose predictions move most from `a` to `b`, and each feature's part in that.

    Each is a `Model`, or whatever `load` takes, with these options. `rows` is as for `predict`;
    without it, two results of `run` are compared on their table. The result has `to_frame()`,
    and `derive(key)` and `why(got)` for the numbers on its page.
    """
    from gbexplain.commands.compare import compare_models

    models = [each if isinstance(each, Model) else load(each, **options) for each in (a, b)]
    subjects = {
        label: model._asked(None, transformed) for label, model in zip("ab", models, strict=True)
    }
    return compare_models(subjects, Asked.of(rows, None, None), parse_options(options), progress)


def grade(
    data: Any,
    *answers: Any,
    roster: str | os.PathLike[str] | None = None,
    student: str | None = None,
    accept_traces: bool = False,
    hide_answers: bool | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> "Marksheet":
    """Mark hand calculations.

    `data` is as for `run`, or a worksheet folder. Each of `answers` is a file, a folder of files, a
    class table or a dict. The result has `students`, `show()`, `save(path)` and `to_json()`.

    >>> marks = grade("house", {"iteration1.L.weight": "-20.67"}).students[0]
    >>> marks.items[0].verdict, marks.items[0].slip.code
    ('wrong', 'forgot-lambda')
    """
    from gbexplain.commands.grade import Marksheet

    return Marksheet(
        data,
        answers,
        parse_options(options),
        roster,
        student,
        accept_traces,
        hide_answers,
        progress,
    )
