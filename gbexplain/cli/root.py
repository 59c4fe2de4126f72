"""The program itself, and the arguments that its commands share."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_type_hints

import typer
from typer.core import TyperGroup

from gbexplain.cli.help import GroupedHelp

TRAINS = ("Model", "Data", "View")
DATA_HELP = (
    "A CSV, TSV, xlsx, ARFF, Parquet or YAML file, a trace, a bundled example such as house, or - "
    "for standard input."
)
Data = Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP, show_default=False)]

MaybeData = Annotated[
    str | None, typer.Argument(metavar="DATA", help=f"{DATA_HELP} Not needed with --model.")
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

AUDIENCES = {
    "If you are learning": (
        "run",
        "playground",
        "split",
        "derive",
        "why",
        "practice",
        "compare",
        "learn",
        "examples",
    ),
    "If you teach": ("worksheet", "grade"),
    "If you have a trained model": ("predict", "shap", "importance", "whatif", "influence"),
    "To check the numbers, or read them from a program": ("verify", "schema"),
}


def _converted(parameter: Any, kind: Any, ctx: Any, value: Any) -> Any:
    """Typer converts every value with pydantic, which takes longer to load than a lesson to run.

    Text needs no converting, and nor does an option that was not given.
    """
    is_text = isinstance(value, str) and kind in (str, str | None)
    if is_text or (value is None and not parameter.required):
        return value
    return type(parameter).process_value(parameter, ctx, value)


class CommandsByAudience(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        commands: list[Any] = [self, *(self.commands[x] for x in args[:1] if x in self.commands)]
        for command in commands:
            kinds = get_type_hints(command.callback)
            for parameter in command.get_params(ctx):
                parameter.process_value = partial(_converted, parameter, kinds.get(parameter.name))
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for audience, names in AUDIENCES.items():
            with formatter.section(audience):
                formatter.write_dl(
                    [(f"{x:10}", self.commands[x].get_short_help_str(99)) for x in names]
                )


app = typer.Typer(
    cls=CommandsByAudience,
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


@app.callback(
    epilog="\b\nStart with one of:\n"
    "  gbexplain run house.csv\n"
    "  gbexplain playground\n"
    "  gbexplain worksheet house.csv --variants 30 -o homework\n"
    "  gbexplain run --model model.json"
)
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Gradient boosting, XGBoost and AdaBoost, one checkable step at a time."""
