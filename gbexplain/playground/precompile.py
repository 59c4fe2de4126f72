"""Run once under Pyodide as a site is built: compile the modules that every visitor needs.

Compiling them would be most of the time that the page takes to start. The others stay as source,
which is smaller.
"""

import importlib.util
import json
import marshal
import sys
import zipfile
from pathlib import Path

from gbexplain.playground.respond import respond

_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # a .pyc's header, where there is no source
_ZSTANDARD = 93  # smaller than a zip file's usual method, and as quick to unpack


def precompile() -> None:
    """Rewrites the archives in the current folder, where packages.zip has been unpacked."""
    request = {"do": "view", "state": "data=house.csv", "before": "data=iq", "open": ["base"]}
    reply = respond(json.dumps(request))
    if not json.loads(reply)["lines"]:
        raise RuntimeError(reply)
    loaded = {getattr(module, "__file__", "") or "" for module in list(sys.modules.values())}

    def under(folder: Path) -> set[str]:
        return {file.removeprefix(f"{folder}/") for file in loaded if file.startswith(f"{folder}/")}

    _rewrite("packages.zip", under(Path.cwd()), _ZSTANDARD, level=19)
    _rewrite("extras.zip", set(), _ZSTANDARD, level=19)
    # Python reads this one as it starts, before it can unpack anything else.
    _rewrite("python_stdlib.zip", under(Path(json.__file__).parents[1]), zipfile.ZIP_DEFLATED, 9)


def _rewrite(path: str, to_compile: set[str], method: int, level: int) -> None:
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            if name.endswith(".py") and name in to_compile:
                content = _compiled(content, name)
                name += "c"
            archive.writestr(zipfile.ZipInfo(name), content, method, level)


def _compiled(source: bytes, name: str) -> bytes:
    """Without docstrings, which are most of NumPy's size."""
    code = compile(source, name, "exec", dont_inherit=True, optimize=2)
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code)
