"""A command's help: one screen for `--help`, and every option for `--help-all`."""

from typing import Any

import typer
from typer.core import TyperCommand

SECTIONS = {"Model": "Settings", "Data": "Reading the table", "View": "Output"}  # by option group

# The shared options that `--help` shows, in this order, where the command has them.
_TRAINING = ("--target", "--algo", "--iterations", "--depth", "--eta", "--lambda")
_DELIVERY = ("--output", "--format")
# Those that matter as much to one command as its own options do.
_ALSO_SHOWN = {
    "run": ("--gamma", "--loss", "--features", "--like", "--model", "--detail", "--keys"),
    "split": ("--gamma",),
    "predict": ("--model",),
    "shap": ("--model",),
    "importance": ("--model",),
    "whatif": ("--model",),
    "influence": ("--model",),
    "derive": ("--all",),
    "verify": ("--like",),
    "practice": ("--seed",),
    "worksheet": ("--seed",),
}

Entry = tuple[str, str]  # a flag or an argument, and what it does


def show_all(ctx: typer.Context, is_wanted: bool) -> None:
    if is_wanted and not ctx.resilient_parsing:  # as it is during tab completion
        ctx.meta["help_all"] = True
        print(ctx.get_help())
        raise typer.Exit


class GroupedHelp(TyperCommand):
    """Plain help, in sections. Typer's own panels cut off a flag that has several names."""

    def _parameters(self, ctx: Any, kind: str) -> list[Any]:
        return [each for each in self.get_params(ctx) if each.param_type_name == kind]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer would put braces round each argument, and repeat the dots after ANSWERS..."""
        arguments = self._parameters(ctx, "argument")
        return ["[OPTIONS]", *(x.metavar if x.required else f"[{x.metavar}]" for x in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = ("Arguments", "Options", "Common settings", *SECTIONS.values())
        sections: dict[str, list[Entry]] = {title: [] for title in titles}
        sections["Arguments"] = [(x.metavar, x.help) for x in self._parameters(ctx, "argument")]
        options = self._parameters(ctx, "option")
        if ctx.meta.get("help_all"):
            for option in options:
                title = getattr(option, "rich_help_panel", None) or "Options"
                sections[title].append(option.get_help_record(ctx))
        else:
            sections |= self._on_one_screen(ctx, options)
        for title, entries in sections.items():
            if entries:
                with formatter.section(title):
                    formatter.write_dl(entries, col_max=20)

    def _on_one_screen(self, ctx: Any, options: list[Any]) -> dict[str, list[Entry]]:
        own = [x for x in options if not getattr(x, "rich_help_panel", None)]
        shared = {option.opts[0]: option for option in options if option not in own}
        wanted = (*_TRAINING, *_ALSO_SHOWN.get(self.name or "", ()), *_DELIVERY)
        return {
            "Options": [x.get_help_record(ctx) for x in own if "--help" not in x.opts],
            "Common settings": [_without_aliases(shared[x]) for x in wanted if x in shared],
        }


def _without_aliases(option: Any) -> Entry:
    letters = [flag for flag in option.opts if not flag.startswith("--")]
    flags = ", ".join([*letters, option.opts[0]])
    return f"{flags} {option.metavar or ''}".strip(), option.help
