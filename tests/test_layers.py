"""Data moves one way, so imports do too."""

import ast
import subprocess
import sys

import pytest

from tests.shell import REPOSITORY

PACKAGE = REPOSITORY / "gbexplain"
LINE = ["problem", "engine", "trace", "libraries", "grading", "narrate"]
ALLOWED = {name: set(LINE[:position]) for position, name in enumerate(LINE)}
ALLOWED["narrate"] |= {"document"}
ALLOWED |= {"document": set(), "render": {"document"}, "readers": {"problem"}}
ALLOWED["loading"] = {"problem", "readers", "trace", "libraries"}
ALLOWED["reports"] = {"problem", "document", "render"}
ALLOWED["api"] = ALLOWED["commands"] = {*ALLOWED, "api", "commands"}
ALLOWED["cli"] = ALLOWED["api"] - set(LINE[1:])


def imports(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted(path.stem for path in PACKAGE.glob("[a-z]*") if path.suffix in ("", ".py"))
)
def test_imports_point_down(part):
    assert {name[1] for name in imports(part) if name[0] == "gbexplain"} <= {part, *ALLOWED[part]}


def test_the_engine_needs_only_numpy_and_does_no_input_or_output():
    used = {name[0] for name in imports("engine")}
    assert used - sys.stdlib_module_names == {"gbexplain", "numpy"}
    assert not used & {"io", "json", "logging", "os", "pathlib", "sys"}


def test_a_lesson_loads_no_heavy_library():
    code = (
        "import gbexplain, sys; gbexplain.run('house', like='xgboost').show(); print(*sys.modules)"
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
