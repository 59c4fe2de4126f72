"""The public names. Each joins a notebook to a module of `gbexplain.commands`.

For the arithmetic, go to `gbexplain.engine`. `docs/development.md` shows how the parts fit.
"""

import os
from typing import TYPE_CHECKING, Any

from gbexplain.commands.run import RunReport
from gbexplain.commands.start import start
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import parse_options
from gbexplain.trace.run import Progress

if TYPE_CHECKING:
    from gbexplain.commands.grade import Marksheet


class Result(RunReport):
    """A run. Besides what is here, it has `show()`, `save(path)` and `to_json()`."""

    def __repr__(self) -> str:
        return f"<gbexplain.Result: {Page(self.trace, View()).subject()}>"

    @property
    def predictions(self) -> Array:
        """For the training rows, on the target's scale. Under softmax, a column for each class."""
        return self.trace.predictions

    def candidates(
        self, iteration: int = 1, node: str = "root", class_name: str | None = None
    ) -> Any:
        """Every candidate split of a node, as a pandas DataFrame."""
        return _frame(self.trace.tree(iteration, class_name).node(node).candidates.columns())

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
        return _frame({name: getattr(rows, name) for name in names}, self.trace.data.ids)


def _frame(columns: dict[str, Array], index: list[str] | None = None) -> Any:
    try:
        import pandas
    except ImportError:
        raise InputError("A DataFrame needs pandas: pip install pandas") from None
    return pandas.DataFrame(columns, index=index, copy=False)


def run(data: Any, **options: Any) -> Result:
    """Train on a table, and keep every step.

    `data` is a path, the name of a bundled example, a DataFrame or a dict of columns. The options
    are the command line's flags, with `reg_lambda` for `--lambda`. Bad input raises `InputError`.

    >>> run("house.csv", algo="xgb", reg_lambda=1).predictions.round(2).tolist()
    [125.85, 125.85, 142.89, 179.06, 191.35]
    """
    result = Result(start(data, parse_options(options)))
    result.trace.grow()
    return result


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
