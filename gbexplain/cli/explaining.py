"""Commands that explain a run or a saved model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from gbexplain.cli.plumbing import Call, command
from gbexplain.cli.root import (
    TRAINS,
    Data,
    Feature,
    Ids,
    MaybeData,
    RowsFile,
    TypedRows,
    with_example,
)
from gbexplain.commands.run import RunReport, report_on
from gbexplain.commands.start import Run, start
from gbexplain.problem import InputError
from gbexplain.problem.options import parse_value, whole

if TYPE_CHECKING:
    from gbexplain.commands.subject import Asked, Subject

WITH_CSV = "text, json, markdown, latex, html or csv"
BackgroundFile = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Rows to take SHAP values against, in place of the covers."),
]
Cutoff = Annotated[
    str | None,
    typer.Option(metavar="P", help="Where the class changes. Default: the model's own, or 0.5."),
]


@with_example("run house.csv --algo xgb --lambda 1")
@command(*TRAINS)
def run(call: Call, data: MaybeData = None) -> None:
    """Build a model, or open a saved one, and show every step of every iteration."""
    result = report_on(data, call.options, call.progress)
    if not isinstance(result, RunReport):
        call.deliver(result)
        return
    # A whole trace is written as it is grown. Otherwise any error comes before any output.
    if not (call.format == "json" and call.options.get("all") and not result.trace.settings.force):
        result.trace.grow(progress=call.progress)
    call.deliver(result)


@with_example("split --threshold 950")
@command(*TRAINS)
def split(
    call: Call,
    data: Data = "house",
    threshold: Annotated[
        str | None,
        typer.Option(metavar="T", help="Any number, or '<=T'. Default: the winning split."),
    ] = None,
    feature: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The feature, where the threshold fits several."),
    ] = None,
    category: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="A text feature's value, in place of a threshold."),
    ] = None,
    iteration: Annotated[int, typer.Option(metavar="N", help="Which iteration.")] = 1,
    class_name: Annotated[
        str | None,
        typer.Option(
            "--class", metavar="NAME", help="Under softmax, whose tree. Default: the first class's."
        ),
    ] = None,
    node: Annotated[
        str, typer.Option(metavar="PATH", help="root, L, R, LL, LR and so on.")
    ] = "root",
) -> None:
    """Work out one split, and say whether it won. With no DATA, it uses house."""
    from gbexplain.commands.split import split

    call.deliver(
        split(
            start(data, call.options, call.progress),
            threshold,
            feature,
            category,
            iteration,
            class_name,
            node,
            call.progress,
        )
    )


@with_example("predict house.csv --row Size=1000,Beds=3")
@command(*TRAINS, formats=WITH_CSV)
def predict(
    call: Call,
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    cutoff: Cutoff = None,
) -> None:
    """Follow a row through the trees to its prediction."""
    from gbexplain.commands.cutoff import with_cutoff
    from gbexplain.commands.predict import predict
    from gbexplain.commands.subject import Asked, open_subject

    subject = open_subject(data, call.options, call.progress)
    subject = replace(subject, model=with_cutoff(subject.model, cutoff))
    call.deliver(predict(subject, Asked(row or [], ids or [], rows), call.progress))


@with_example("shap house --id 3 --depth 2 -n 1 --fractions")
@command(*TRAINS, formats=WITH_CSV)
def shap(
    call: Call,
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    feature: Feature = None,
    iteration: Annotated[
        int | None, typer.Option(metavar="N", help="The tree to work out. Default: the weightiest.")
    ] = None,
    class_name: Annotated[
        str | None,
        typer.Option("--class", metavar="NAME", help="Whose raw score. Default: the likeliest's."),
    ] = None,
    cutoff: Cutoff = None,
    background: BackgroundFile = None,
) -> None:
    """Work out what each feature added to a row's prediction."""
    from gbexplain.commands.cutoff import with_cutoff
    from gbexplain.commands.shap import shap
    from gbexplain.commands.subject import Asked, open_subject

    subject = open_subject(data, call.options, call.progress)
    report = shap(
        replace(subject, model=with_cutoff(subject.model, cutoff)),
        Asked(row or [], ids or [], rows, background),
        iteration=iteration,
        feature=feature,
        class_name=class_name,
        progress=call.progress,
    )
    if rows:  # the long work is done now, while the progress bar can be shown
        _ = report.values
    call.deliver(report)


@with_example("importance house --depth 2")
@command(*TRAINS, formats=WITH_CSV)
def importance(call: Call, data: MaybeData = None, feature: Feature = None) -> None:
    """Rank the features under each definition of importance."""
    from gbexplain.commands.importance import importance
    from gbexplain.commands.subject import open_subject

    call.deliver(importance(open_subject(data, call.options, call.progress), feature))


@with_example("whatif house --id 3 --goal 170")
@command(*TRAINS, formats=WITH_CSV)
def whatif(
    call: Call,
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    feature: Feature = None,
    goal: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="A class, N, '<=N' or '>=N'. Default: another class."),
    ] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Never change these.")
    ] = None,
    direction: Annotated[
        list[str] | None,
        typer.Option(metavar="A=+1,B=-1", help="These may only rise, or only fall."),
    ] = None,
    changes: Annotated[
        str | None, typer.Option(metavar="N", help="2 tries every pair of features too.")
    ] = None,
    cutoff: Cutoff = None,
) -> None:
    """Find the smallest change to a row that changes its prediction."""
    from gbexplain.commands.subject import Asked, open_subject
    from gbexplain.commands.whatif import whatif

    subject = open_subject(data, call.options, call.progress)
    report = whatif(
        subject,
        Asked(row or [], ids or [], rows),
        goal=goal,
        feature=feature,
        fixed=fixed,
        direction=direction,
        changes=changes,
        cutoff=cutoff,
        progress=call.progress,
    )
    call.deliver(report)


@with_example("influence house --id 3")
@command(*TRAINS, formats=WITH_CSV)
def influence(
    call: Call,
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="The training table, even with --model.")
    ] = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    credit: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Whose credit to work out. Default: the largest."),
    ] = None,
    class_name: Annotated[
        str | None,
        typer.Option("--class", metavar="NAME", help="Whose raw score. Default: the likeliest's."),
    ] = None,
) -> None:
    """Find the training rows that made a prediction."""
    from gbexplain.commands.influence import influence
    from gbexplain.commands.subject import Asked, open_subject

    report = influence(
        open_subject(data, call.options, call.progress),
        Asked(row or [], ids or [], rows),
        credit=credit,
        class_name=class_name,
        progress=call.progress,
    )
    call.deliver(report)


@with_example("compare iq.yaml --vary lambda=0,1,10")
@command(*TRAINS, formats=WITH_CSV)
def compare(
    call: Call,
    vary: Annotated[
        str,
        typer.Option(
            metavar="NAME=A,B,C",
            help="A setting and its values. 'none' leaves it unset.",
            show_default=False,
        ),
    ],
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
) -> None:
    """Set runs side by side, and find where they part."""
    from gbexplain.commands.compare import compare
    from gbexplain.commands.subject import Asked

    asked = Asked(row or [], ids or [], rows)
    call.deliver(compare(data, call.options, vary, call.progress, asked))


VaryModel = Annotated[
    str | None, typer.Option(metavar="model=A,B", help="For a number of compare's page.")
]


def _opened(call: Call, data: str | None, vary: str | None, asked: "Asked") -> "Run | Subject":
    """What `derive` and `why` are asked about."""
    if vary:
        from gbexplain.commands.compare import several_models

        return several_models(data, call.options, vary, asked, call.progress)
    from gbexplain.commands.derive import run_or_model

    return run_or_model(data, call.options, call.progress)


@with_example("derive house.csv L.weight")
@command(*TRAINS)
def derive(
    call: Call,
    data: MaybeData = None,
    key: Annotated[
        str | None,
        typer.Argument(metavar="KEY", help="Such as iteration2.root.gain. --keys prints them."),
    ] = None,
    levels: Annotated[
        str | None, typer.Option(metavar="N", help="How many levels of inputs. Default: 2.")
    ] = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    background: BackgroundFile = None,
    vary: VaryModel = None,
) -> None:
    """Show where a number comes from, input by input."""
    from gbexplain.commands.derive import derive
    from gbexplain.commands.subject import Asked

    if key is None and (vary or "model" in call.options):  # the one word is the key
        data, key = None, data
    if key is None:
        raise InputError("Give the KEY to derive, after DATA or with --model: root.gain, say.")
    depth = None if levels is None else parse_value(whole(0), levels, "--levels")
    asked = Asked(row or [], ids or [], rows, background)
    opened = _opened(call, data, vary, asked)
    call.deliver(derive(opened, key, depth, call.progress, asked))


@with_example("why house.csv --got 981.17")
@command(*TRAINS)
def why(
    call: Call,
    data: MaybeData = None,
    got: Annotated[
        str | None,
        typer.Option(metavar="N", help="The number you got. Without it, --key is derived."),
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(
            "--key", metavar="KEY", help="What it should be, such as iteration1.L.weight."
        ),
    ] = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    background: BackgroundFile = None,
    vary: VaryModel = None,
) -> None:
    """Find the step, convention or slip that gives your number."""
    from gbexplain.commands.subject import Asked
    from gbexplain.commands.why import why

    asked = Asked(row or [], ids or [], rows, background)
    opened = _opened(call, data, vary, asked)
    call.deliver(why(opened, got, key, call.progress, asked))
