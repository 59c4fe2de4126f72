"""What `verify` and `--like` need from a library. Each library's folder has a `training.py`."""

import textwrap
from abc import ABC, abstractmethod

from gbexplain.engine.conventions import Conventions
from gbexplain.libraries.agreement import NodeChecker
from gbexplain.problem import Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.trace import Trace
from gbexplain.trees.model import Model


class Trainer(ABC):
    preset: str  # the --like that is nearest to the textbook
    name: str | None = None  # of what it trains, where that is not the preset's
    takes_missing = False  # even where the preset does not
    takes_text = False  # as categories; otherwise it is given a 0/1 column for each value

    def nearest(self, settings: Settings) -> tuple[Settings, list[str]]:
        """The settings that the library can follow, and the names of the changes to them."""
        return settings, []

    @abstractmethod
    def refusal(self, problem: Problem) -> str | None:
        """Why the library cannot repeat this run, if it cannot."""

    def textbook(self, settings: Settings) -> Conventions:
        """The textbook's conventions, but for those in which the library's losses differ."""
        return Conventions()

    def departures(self, loss: str) -> list[str]:
        """The names of those differences, under one loss."""
        return []

    def checker(self, trace: Trace, saved: Model) -> NodeChecker:
        """What compares its trees with ours."""
        return NodeChecker(trace, saved)

    @abstractmethod
    def train(self, trace: Trace) -> tuple[Model, Array]:
        """The library's model for a run's table and settings, and its predictions for the table."""

    @abstractmethod
    def script(self, trace: Trace, table: list[str]) -> list[str] | None:
        """The same training as lines of Python, given those that define X, y and w."""


def call(opening: str, arguments: list[str], closing: str) -> str:
    """A line of Python, wrapped only between its arguments."""
    joined = ", ".join(argument.replace(" ", "\0") for argument in arguments)
    return textwrap.fill(
        f"{opening.replace(' ', chr(0))}{joined}{closing}",
        74,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")
