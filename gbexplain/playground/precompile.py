"""Run once under Pyodide as a site is built: compile the modules that the first page imports.

Compiling them is most of the time that the page would take to start. The other modules stay as
source, which is smaller.
"""

import importlib.util
import json
import marshal
import sys
import zipfile
from pathlib import Path

from gbexplain.playground.respond import respond

_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # a .pyc's header, where there is no source


def precompile(archive_name: str) -> None:
    """Rewrites an archive that has been unpacked in the current folder."""
    reply = respond(
        json.dumps({"do": "view", "state": "data=house.csv&eta=2", "before": "data=house"})
    )
    if json.loads(reply)["fault"]:
        raise RuntimeError(reply)
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    loaded = {Path(file).absolute() for file in files if file}
    with zipfile.ZipFile(archive_name) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(archive_name, "w") as archive:
        for name, content in contents.items():
            if name.endswith(".py") and Path(name).absolute() in loaded:
                content = _compiled(content, name)
                name += "c"
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)


def _compiled(source: bytes, name: str) -> bytes:
    """Without docstrings, which are most of NumPy's size."""
    code = compile(source, name, "exec", dont_inherit=True, optimize=2)
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code)
