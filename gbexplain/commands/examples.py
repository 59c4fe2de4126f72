"""`examples`: the bundled files, listed or copied out."""

import os
from dataclasses import dataclass
from pathlib import Path

from gbexplain.commands.report import Report, write_whole
from gbexplain.narrate.lessons.topics import list_examples
from gbexplain.problem import InputError
from gbexplain.problem.errors import require
from gbexplain.problem.options import Options
from gbexplain.readers import files, read_source
from gbexplain.trace.json_text import Shape, envelope


@dataclass
class ExamplesJson(Shape):
    examples: list[dict[str, str]]


def examples(options: Options) -> Report:
    about = {}
    for name, path in files.examples().items():
        if name.endswith(".answers.yaml"):
            algo = name.split(".")[0].partition("-")[2]
            about[name] = f"Answers for grade: the house lesson's own figures under {algo}."
        else:
            origin = read_source(path, {}).origin
            about[name] = (
                " ".join(filter(None, [origin.description, origin.source]))
                or "The five houses of the worked examples."
            )
    listed = [{"name": name, "description": text} for name, text in about.items()]
    return Report(
        lambda view, _: list_examples(about),
        {"json": lambda _: envelope("examples", ExamplesJson(listed))},
        options,
    )


def copy_example(name: str, output: str | None) -> Path:
    """Never over a file that is there: it may be a copy that has been edited."""
    example = files.find_example(name)
    if example is None:
        require(name, list(files.examples()), "example", "examples")
        example = files.examples()[name.lower()]
    target = Path(output or ".")
    if output and output.endswith(("/", os.sep)):  # Path drops the slash that says it is a folder
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {target}: {error.strerror}.") from None
    if target.is_dir():
        target /= example.name
    if os.path.isfile(target):
        raise InputError(
            f"{target} already exists, and is left as it is. Give another name with -o."
        )
    write_whole(target, [example.read_text(encoding="utf-8")])
    return target
