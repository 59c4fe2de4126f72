"""A trace as data. Only its table and settings are read; the run is computed again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gbexplain.losses import every_loss
from gbexplain.problem import InputError, Origin
from gbexplain.problem.errors import quoted
from gbexplain.readers.frames import read_frame
from gbexplain.readers.problem_file import read_problem, read_settings, with_exercise
from gbexplain.readers.table import Source
from gbexplain.readers.yaml_text import parse_json

NEWEST_VERSION = 1
ID_COLUMN = ""  # an unnamed first column labels the rows


def read_json(text: str, origin: Origin, where: str) -> Source:
    tree = parse_json(text, where)
    if isinstance(tree, dict) and "learner" in tree:
        raise InputError(
            f"{where} is a saved XGBoost model. Give its table as DATA, and --model {where}."
        )
    if not isinstance(tree, dict) or "format" not in tree:
        return read_problem(tree, origin, where, Path(origin.name).parent, {})
    check_format(tree, "gbexplain-trace", NEWEST_VERSION, where)
    try:
        return _read_trace(tree, origin, where)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError):
        raise InputError(
            f"{where} is a damaged trace: its data or settings are incomplete."
        ) from None


def check_format(tree: dict[str, Any], name: str, newest: int, where: str) -> None:
    if tree.get("format") != name:
        raise InputError(f"{where} has the format {quoted(tree.get('format'))}, not '{name}'.")
    if tree.get("version") not in range(1, newest + 1):
        raise InputError(
            f"{where} is version {quoted(tree.get('version'))} of its format, and this gbexplain "
            f"reads up to version {newest}. Upgrade gbexplain."
        )


def _read_trace(tree: dict[str, Any], origin: Origin, where: str) -> Source:
    data, settings = tree["data"], dict(tree["settings"])
    model = settings.pop("model", None)
    roles = {
        role: data.get(role) for role in ("weight", "base_margin", "gradients", "hessians")
    } | {"target": data["target"]}
    names = list(dict.fromkeys([*data["features"], *filter(None, roles.values())]))
    columns = {ID_COLUMN: data["ids"], **{name: data["columns"][name] for name in names}}
    if held := data.get("held_out"):
        # Put the rows back in their first order, in which the seed holds the same ones out.
        positions = set(held["positions"])
        for name, values in columns.items():
            parts = [
                iter(values),
                iter(held["ids"] if name == ID_COLUMN else held["columns"][name]),
            ]
            rows = range(len(values) + len(positions))
            columns[name] = [next(parts[row in positions], None) for row in rows]
    per_class = [name for name, loss in every_loss().items() if loss.has_tree_per_class()]
    has_positive = settings.get("loss") not in per_class and len(data.get("classes") or ()) == 2
    roles["positive"] = data["classes"][1] if has_positive else None
    table = read_frame(columns, where, curated=True)
    source = Source(table, origin, read_settings(settings | roles, where), model=model)
    return as_stored(with_exercise(source, tree, where))


def as_stored(source: Source) -> Source:
    """A trace or a worksheet's problem, with the settings that repeat what was written.

    Both list every setting that applies. So one that has a `stump` and no `always_split` is from
    version 0.2.0, whose stumps always split. Up to that version none had a `slip_cost`, and a
    slip's repeats were free.
    """
    source = replace(source, slip_cost=source.slip_cost or {"first": 1.0, "repeats": 0.0})
    if source.options.get("stump") != "error":
        return source
    return replace(source, options={"always_split": True} | source.options)
