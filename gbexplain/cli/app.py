"""The commands. Each imports what only it needs, so that the others start quickly."""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from gbexplain.cli.plumbing import OUTPUT, Call, GroupedHelp, command, say
from gbexplain.commands.run import RunReport, report_on
from gbexplain.commands.start import start
from gbexplain.commands.subject import Asked, open_subject
from gbexplain.problem import InputError, View, limits
from gbexplain.problem.options import choice, parse_value, whole

TRAINS = ("Model", "Data", "View")
_DATA = (
    "A CSV, TSV, YAML or xlsx file, a trace, a bundled example such as house, or - for standard "
    "input."
)
Data = Annotated[str, typer.Argument(metavar="DATA", help=_DATA, show_default=False)]

MaybeData = Annotated[
    str | None, typer.Argument(metavar="DATA", help=f"{_DATA} Not needed with --model.")
]
TypedRows = Annotated[
    list[str] | None, typer.Option("--row", metavar="A=1,B=2", help="A new row. Repeatable.")
]
Ids = Annotated[
    list[str] | None, typer.Option("--id", metavar="ID", help="A row of the table. Repeatable.")
]
RowsFile = Annotated[
    str | None, typer.Option("--rows", metavar="FILE", help="A table of new rows.")
]

Feature = Annotated[str | None, typer.Option(metavar="NAME", help="The feature to work out.")]

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def with_example(line: str) -> Callable[[Any], Any]:
    """Register a command, with an example at the foot of its help."""
    return app.command(cls=GroupedHelp, epilog=f"\b\nExample: gbexplain {line}")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gbexplain {version('gbexplain')}")
        raise typer.Exit


@app.callback(epilog="Start with: gbexplain run house.csv")
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Gradient boosting and XGBoost, one checkable step at a time."""


@with_example("run house.csv --algo xgb --lambda 1")
@command(*TRAINS)
def run(call: Call, data: MaybeData = None) -> None:
    """Build a model, or open a saved one, and show every step of every iteration."""
    result = report_on(data, call.options)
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
            start(data, call.options),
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
@command(*TRAINS)
def predict(
    call: Call,
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
) -> None:
    """Follow a row through the trees to its prediction."""
    from gbexplain.commands.predict import predict

    call.deliver(
        predict(open_subject(data, call.options, call.progress), Asked(row or [], ids or [], rows))
    )


@with_example("shap house --id 3 --depth 2 -n 1 --fractions")
@command(*TRAINS)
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
) -> None:
    """Work out what each feature added to a row's prediction."""
    from gbexplain.commands.shap import shap

    subject, asked = (
        open_subject(data, call.options, call.progress),
        Asked(row or [], ids or [], rows),
    )
    call.deliver(shap(subject, asked, iteration, feature, class_name, call.progress))


@with_example("importance house --depth 2")
@command(*TRAINS)
def importance(call: Call, data: MaybeData = None, feature: Feature = None) -> None:
    """Rank the features under each definition of importance."""
    from gbexplain.commands.importance import importance

    call.deliver(importance(open_subject(data, call.options, call.progress), feature))


@with_example("whatif house --id 3 --goal 170")
@command(*TRAINS)
def whatif(
    call: Call,
    data: MaybeData = None,
    row: TypedRows = None,
    ids: Ids = None,
    rows: RowsFile = None,
    feature: Feature = None,
    goal: Annotated[
        str | None,
        typer.Option(
            metavar="VALUE", help="A prediction or class to reach. Default: another class."
        ),
    ] = None,
) -> None:
    """Find the smallest change to a row that changes its prediction."""
    from gbexplain.commands.whatif import whatif

    subject = open_subject(data, call.options, call.progress)
    call.deliver(whatif(subject, Asked(row or [], ids or [], rows), goal, feature))


@with_example("compare iq.yaml --vary lambda=0,1,10")
@command(*TRAINS)
def compare(
    call: Call,
    data: Data,
    vary: Annotated[
        str,
        typer.Option(
            metavar="NAME=A,B,C",
            help="A setting and its values. 'none' leaves it unset.",
            show_default=False,
        ),
    ],
) -> None:
    """Set runs side by side, and find where they part."""
    from gbexplain.commands.compare import compare

    call.deliver(compare(data, call.options, vary, call.progress))


@with_example("derive house.csv L.weight")
@command(*TRAINS)
def derive(
    call: Call,
    data: Data,
    key: Annotated[
        str,
        typer.Argument(metavar="KEY", help="Such as iteration2.root.gain. run --keys prints them."),
    ],
    levels: Annotated[
        str | None, typer.Option(metavar="N", help="How many levels of inputs. Default: 2.")
    ] = None,
) -> None:
    """Show where a number comes from, input by input."""
    from gbexplain.commands.derive import derive

    depth = None if levels is None else parse_value(whole(0), levels, "--levels")
    call.deliver(derive(start(data, call.options), key, depth, call.progress))


@with_example("why house.csv --got 981.17")
@command(*TRAINS)
def why(
    call: Call,
    data: Data,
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
) -> None:
    """Find the step, convention or slip that gives your number."""
    from gbexplain.commands.why import why

    call.deliver(why(start(data, call.options), got, key, call.progress))


@with_example("practice house")
@command("Model", "Data", "digits", formats="json for the marks, or html for a page")
def practice(
    call: Call,
    data: Data,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Draw new numbers. With --seed, the same ones again.")
    ] = False,
    iteration: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Every step of this iteration. Default: the problem's ask, or 1."
        ),
    ] = None,
    asked: Annotated[
        list[str] | None, typer.Option("--ask", metavar="KEY", help="Only this. Repeatable.")
    ] = None,
) -> None:
    """Work a problem yourself, one question at a time, with hints."""
    from gbexplain.commands.practice import Dialogue, as_page, tutor_for

    format = parse_value(choice("text", "json", "html"), call.format or "text", "--format")
    is_page = format == "html" or (call.output is not None and call.format is None)
    if call.output and not (
        format == "html" or (is_page and call.output.lower().endswith((".html", ".htm")))
    ):
        raise InputError("practice writes only a page to a file, as in -o practice.html.")
    if data == "-" and not is_page:
        raise InputError("practice reads your answers from standard input, so DATA must be a file.")
    run = start(data, call.options | {"fractions": False})
    teacher = tutor_for(run, fresh, iteration, asked or [])
    if is_page:
        call.deliver(as_page(run, teacher))
        return
    call.progress.close()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    dialogue = Dialogue(teacher, sys.stdin, sys.stderr if format == "json" else sys.stdout)
    try:
        dialogue.hold()
    finally:
        if format == "json":
            sys.stdout.writelines(dialogue.as_json())


@with_example("grade house.csv lesson-xgb.answers.yaml")
@command(*TRAINS, formats="text, json, markdown, latex, html, csv, gradescope or prairielearn")
def grade(
    call: Call,
    data: Annotated[
        str,
        typer.Argument(metavar="DATA", help=f"{_DATA} Or a worksheet folder.", show_default=False),
    ],
    answers: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWERS...",
            help="YAML or JSON files, a folder of them, or one CSV or xlsx for a class.",
            show_default=False,
        ),
    ],
    roster: Annotated[
        str | None,
        typer.Option(
            "--roster", "--students", metavar="FILE", help="The class list, to find who is absent."
        ),
    ] = None,
    student: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Whose answers these are, whatever the file says."),
    ] = None,
    accept_traces: Annotated[
        bool, typer.Option("--accept-traces", help="Take a trace as an answer file.")
    ] = False,
    hide_answers: Annotated[
        bool | None,
        typer.Option(
            "--hide-answers/--show-answers",
            help="Keep expected values out of the feedback. Default: only for autograders.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Mark hand calculations, and name the mistakes."""
    from gbexplain.commands.grade import Marksheet

    for_platform = (call.format or "").lower() in ("gradescope", "prairielearn")
    call.deliver(
        Marksheet(
            data,
            answers,
            call.options,
            roster,
            student,
            accept_traces,
            hide_answers,
            call.progress,
            for_platform,
        )
    )


@with_example("worksheet house.csv -o homework --variants 3 --eta 0.5")
@command("Model", "Data", "detail", "digits", "fragment", formats=None)
def worksheet(
    call: Call,
    data: Data,
    folder: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Where to write.", show_default=False
        ),
    ],
    roster: Annotated[
        str | None,
        typer.Option(
            "--students",
            "--roster",
            metavar="FILE",
            help="A class list. Each student gets their own numbers.",
        ),
    ] = None,
    variants: Annotated[
        str | None, typer.Option(metavar="N", help="This many variants, named v1, v2 and so on.")
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="markdown (the default), text, latex, html or moodle. Repeatable.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the worksheet that is in the folder.")
    ] = False,
) -> None:
    """Write exercises, with templates, keys and solutions."""
    from gbexplain.commands.worksheet import write_worksheets
    from gbexplain.readers.class_tables import read_roster

    if roster and variants:
        raise InputError("Give --students or --variants, not both.")
    students = read_roster(roster) if roster else None
    if variants:
        count = parse_value(whole(1, limits.STUDENTS), variants, "--variants")
        students = {f"v{i + 1}": {} for i in range(count)}
    kinds = choice("markdown", "text", "latex", "html", "moodle", md="markdown", tex="latex")
    names = [
        parse_value(kinds, name, "--format")
        for name in ",".join(formats or ["markdown"]).split(",")
    ]
    result = start(data, call.options)
    view, inputs = View.of(call.options), [roster, *result.inputs]
    done = write_worksheets(
        result.trace, folder, students, names, view, overwrite, inputs, call.progress
    )
    call.progress.close()
    say(done)


@with_example("verify house.csv --like xgboost")
@command(*TRAINS)
def verify(call: Call, data: Data) -> None:
    """Train the real library, and compare node by node. Exits with 1 if they differ."""
    from gbexplain.commands.verify import verify

    report, agrees = verify(data, call.options, call.progress)
    call.deliver(report)
    if not agrees:
        raise typer.Exit(1)


@with_example("learn similarity")
@command("digits", "fragment", formats="text, markdown, latex or html")
def learn(
    call: Call,
    topic: Annotated[
        list[str] | None, typer.Argument(metavar="TOPIC", help="With none, the topics are listed.")
    ] = None,
) -> None:
    """Explain one idea on one screen."""
    from gbexplain.commands.learn import learn

    call.deliver(learn(" ".join(topic or ()), call.options))


@with_example("examples iq.yaml")
@command("fragment")
def examples(
    call: Call,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="An example to copy into this folder, or to -o."),
    ] = None,
) -> None:
    """List the bundled examples, or copy one out to edit."""
    from gbexplain.commands.examples import copy_example, examples

    if name is None:
        call.deliver(examples(call.options))
    else:
        say(f"Wrote {copy_example(name, Path(call.output) if call.output else None)}.")


@with_example("schema trace")
@command(formats=None)
def schema(
    call: Call,
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help=(
                "trace, model, split, predict, shap, importance, whatif, compare, why, derive, "
                "verify, grade or problem."
            ),
        ),
    ] = "trace",
) -> None:
    """Print a JSON Schema."""
    from gbexplain.commands.schema import schema

    print(json.dumps(schema(name), indent=2), flush=True)
