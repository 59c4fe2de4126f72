"""From DATA and options to a trace: the file's settings, the flags, and any saved model."""

from dataclasses import dataclass
from typing import Any

from gbexplain.commands.posing import problem_of, with_test_rows
from gbexplain.commands.report import notify
from gbexplain.narrate.run.stored_checks import misfit_of
from gbexplain.problem import InputError, Problem
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.readers.table import Source
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress
from gbexplain.trees.model import Model


def _has_model(source: Source, flags: Options) -> bool:
    has_model = source.model is not None or "model" in source.options | flags
    if "categories" in flags and not has_model:
        raise InputError("--categories names a saved model's categories, so it needs --model.")
    return has_model


def read_data(data: Any, options: Options) -> tuple[Source, Model | None]:
    source = None if "model" in options else read_source(data, options)
    if source and not _has_model(source, options):
        return source, None
    from gbexplain.commands.replaying import read_with_model

    return read_with_model(data, options, source)


def inputs_of(source: Source | None, options: Options) -> list[Any]:
    """The files that no output may overwrite."""
    read = [*source.files, source.options.get("model")] if source else []
    return [*read, options.get("model"), options.get("test")]


def trace_of(problem: Problem, progress: Progress | None = None) -> Trace:
    conventions = None
    if problem.settings.like:
        from gbexplain.libraries.presets import conventions_for

        conventions = conventions_for(problem.settings, problem.data)
    return Trace(problem, conventions).until_it_stops(progress)


def prepare(
    source: Source, flags: Options, model: Model | None = None, progress: Progress | None = None
) -> Trace:
    """A trace whose trees are not grown yet. `model` saves loading one that the options name."""
    if model or _has_model(source, flags):
        from gbexplain.commands.replaying import replay_on

        return replay_on(source, flags, model)
    problem = problem_of(source, flags)
    return trace_of(with_test_rows(problem, flags) if "test" in flags else problem, progress)


@dataclass(frozen=True)
class Run:
    """What a command starts from."""

    source: Source
    options: Options
    trace: Trace

    @property
    def inputs(self) -> list[Any]:
        """The files that no output may overwrite."""
        return inputs_of(self.source, self.options)


def start(data: Any, options: Options, progress: Progress | None = None) -> Run:
    """A run whose trees are grown only as they are needed."""
    source, model = read_data(data, options)
    run = start_from(source, options, model, progress)
    notify_of_misfit(run.trace)
    return run


def notify_of_misfit(trace: Trace) -> None:
    if misfit := misfit_of(trace):
        notify([misfit])


def start_from(
    source: Source, options: Options, model: Model | None, progress: Progress | None = None
) -> Run:
    trace = prepare(source, options, model, progress)
    notify(trace.problem.notices)
    return Run(source, options, trace)
