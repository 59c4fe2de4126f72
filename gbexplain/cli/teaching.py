"""Commands for exercises, and for looking things up."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from gbexplain.cli.plumbing import OUTPUT, Call, command, say
from gbexplain.cli.root import DATA_HELP, TRAINS, Data, with_example
from gbexplain.commands.start import start
from gbexplain.problem import InputError, limits
from gbexplain.problem.options import choice, parse_value, whole


@with_example("practice house")
@command("Model", "Data", "digits", "fractions", formats="json for the marks, or html for a page")
def practice(
    call: Call,
    data: Data,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Draw new numbers. With --seed, the same ones again.")
    ] = False,
    iteration: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Practise this iteration. Default: the problem's ask, or 1."
        ),
    ] = None,
    asked: Annotated[
        list[str] | None, typer.Option("--ask", metavar="KEY", help="Only this. Repeatable.")
    ] = None,
    in_full: Annotated[
        bool, typer.Option("--all", help="Ask every step, and not only the main ten or so.")
    ] = False,
) -> None:
    """Work a problem yourself, one question at a time, with hints."""
    from gbexplain.commands.practice import TerminalTutor, as_page, tutor_for

    format = parse_value(choice("text", "json", "html"), call.format or "text", "--format")
    is_page = format == "html" or (call.output is not None and call.format is None)
    if call.output and not (
        format == "html" or (is_page and call.output.lower().endswith((".html", ".htm")))
    ):
        raise InputError("practice writes only a page to a file, as in -o practice.html.")
    if data == "-" and not is_page:
        raise InputError("practice reads your answers from standard input, so DATA must be a file.")
    run = start(data, call.options)
    teacher = tutor_for(run, fresh, iteration, asked or [], in_full)
    if is_page:
        call.deliver(as_page(run, teacher))
        return
    call.progress.close()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    dialogue = TerminalTutor(teacher, sys.stdin, sys.stderr if format == "json" else sys.stdout)
    try:
        dialogue.hold()
    finally:
        if format == "json":
            sys.stdout.writelines(dialogue.as_json())


@with_example("grade house.csv lesson-xgb.answers.yaml")
@command(
    *TRAINS,
    formats="text, json, markdown, latex, html, csv, canvas, moodle, gradescope or prairielearn",
)
def grade(
    call: Call,
    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA", help=f"{DATA_HELP} Or a worksheet folder.", show_default=False
        ),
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
    from gbexplain.commands.grade import PLATFORMS, Marksheet

    for_platform = (call.format or "").lower() in PLATFORMS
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
        bool, typer.Option("--overwrite", help="Make it again. Each sheet keeps its numbers.")
    ] = False,
) -> None:
    """Write exercises, with templates, keys and solutions."""
    from gbexplain.commands.worksheet import write_worksheets

    if roster and variants:
        raise InputError("Give --students or --variants, not both.")
    students: dict[str, dict[str, str]] | None = None
    if variants:
        count = parse_value(whole(1, limits.STUDENTS), variants, "--variants")
        students = {f"v{i + 1}": {} for i in range(count)}
    kinds = choice("markdown", "text", "latex", "html", "moodle", md="markdown", tex="latex")
    names = [
        parse_value(kinds, name, "--format")
        for name in ",".join(formats or ["markdown"]).split(",")
    ]
    done = write_worksheets(
        data,
        call.options,
        folder,
        students=students,
        roster=roster,
        formats=names,
        overwrite=overwrite,
        progress=call.progress,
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
        say(f"Wrote {copy_example(name, call.output)}.")


@with_example("schema trace")
@command(formats=None)
def schema(
    call: Call,
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help=(
                "trace, model, split, predict, shap, importance, whatif, influence, compare, why, "
                "derive, verify, grade or problem."
            ),
        ),
    ] = "trace",
) -> None:
    """Print a JSON Schema."""
    from gbexplain.commands.schema import schema

    print(json.dumps(schema(name), indent=2), flush=True)
