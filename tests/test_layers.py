"""Data moves one way, so imports do too."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import pytest

from tests.shell import REPOSITORY

LINE = ["expression", "losses", "problem", "engine", "trees", "trace", "libraries", "steps"]
LINE += ["grading", "exercises", "narrate"]
ALLOWED = {name: set(LINE[:position]) for position, name in enumerate(LINE)}
ALLOWED["narrate"] |= {"document"}
ALLOWED |= {"document": {"expression"}, "render": {"document", "expression"}}
ALLOWED["readers"] = {"problem", "losses", "expression"}
ALLOWED["libraries"] |= {"readers"}
ALLOWED["methods"] = {*LINE, "document"}
ALLOWED["assignments"] = {*LINE, "document", "readers"}
ALLOWED["commands"] = set(ALLOWED)
ALLOWED["api"] = {"commands", "problem", "trees", "trace", "libraries"}
ALLOWED["playground"] = {*ALLOWED["commands"], "commands"}
ALLOWED["cli"] = {"commands", "playground", "problem", "readers", "render"}

MODULES = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (REPOSITORY / "gbexplain").rglob("*.py")
}


def imports(module):
    """Those inside functions, and those made only for type checking, count too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


GRAPH = {module: set(imports(module)) for module in MODULES}


def part_of(module):
    return [*module.split("."), None][1]


def used_by(part):
    return {name for module in GRAPH if part_of(module) == part for name in GRAPH[module]}


@pytest.mark.parametrize("part", sorted(set(map(part_of, MODULES)) - {None, "__main__"}))
def test_imports_point_down(part):
    assert {part_of(name) for name in used_by(part) if name in MODULES} <= {part, *ALLOWED[part]}


def circle_in(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]


def test_no_modules_import_each_other_in_a_circle():
    assert circle_in(GRAPH) is None
    assert circle_in(GRAPH | {"gbexplain.engine.setup": {"gbexplain.engine.boosting"}})


def test_the_engine_needs_only_numpy_and_does_no_input_or_output():
    used = {name.partition(".")[0] for name in used_by("engine")}
    assert used - sys.stdlib_module_names == {"gbexplain", "numpy"}
    assert not used & {"io", "json", "logging", "os", "pathlib", "sys"}


def test_a_lesson_loads_no_heavy_library():
    code = (
        "import gbexplain, sys; lesson = gbexplain.run('house', like='xgboost'); lesson.show();"
        "lesson.save('house.html'); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "numpy" in loaded
    assert not loaded & {
        "matplotlib",
        "pandas",
        "pydantic",
        "python_calamine",
        "sklearn",
        "xgboost",
    }


def test_a_plain_run_loads_only_what_it_uses():
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from gbexplain.__main__ import main; main()"
    )
    words = [sys.executable, "-c", code, "run", "house.csv", "--eta", "0.5"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert not loaded & {"pydantic", "pydantic_core", "yaml", "numpy.ma", "numpy.random"}
    ours = {name.removeprefix("gbexplain.") for name in loaded if name in MODULES}
    assert {"readers.delimited", "methods.xgb"} <= ours
    assert {name for name in ours if name.startswith("libraries.")} <= {"libraries.float32"}
    unused = (
        *("narrate.models", "narrate.marking", "grading", "exercises", "methods.adaboost"),
        *("readers.arff", "readers.parquet", "readers.workbook", "readers.problem_file"),
        *("readers.saved_trace", "render.html", "render.latex", "render.markdown"),
        "playground",
    )
    assert not {name for name in ours if name.startswith(unused)}
