"""The playground as a static site, in which this package runs under Pyodide.

The runtime is fetched by name with npm and pip, from wherever those are set to look.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from gbexplain.playground.page import WEB, page_files, web_file
from gbexplain.playground.state import State
from gbexplain.problem import InputError

PYODIDE = "pyodide@314.0.8"
_PYTHON = "3.14"
_PLATFORM = "pyemscripten_2026_0_wasm32"
# PyYAML has no wheel for the browser. Any of its wheels will do, less the compiled part.
_ANY_OTHER_PLATFORM = "manylinux2014_x86_64"
_WHEELS = {
    # The page waits for these.
    "packages": ("numpy==2.6.0rc1", "charset-normalizer==3.5.3", "pyyaml==6.0.5", "rich==15.0.0"),
    # These are fetched when a spreadsheet or a trace first needs them.
    "extras": (
        "python-calamine==0.11.0",
        "pydantic==2.14.4",
        "pydantic-core==2.50.5",
        "annotated-types==0.8.0",
        "typing-extensions==4.16.0",
        "typing-inspection==0.4.5",
    ),
}
# The last holds Pyodide's version, licence and the address of its source.
_OF_PYODIDE = (
    *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"),
    *("python_stdlib.zip", "pyodide-lock.json", "package.json"),
)
_UNUSED = re.compile(
    r"(/tests|/__pycache__|\.dist-info)/|(\.pyi|\.pxd|\.h|\.a|linux-gnu\.so)$"
    r"|^numpy/(f2py|fft|testing)/|^pydantic/v1/|^gbexplain/(cli|playground/web)/"
)
_LICENCE = re.compile(r"\.dist-info/(licenses/.*[^/]$|LICENSE)")
_PACKAGE = Path(__file__).parents[1]
_MARK = 'name="generator" content="gbexplain playground"'  # in index.html


def write_site(folder: Path, state: State, say: Callable[[str], None]) -> None:
    """The folder is touched only when the whole site is ready, and other files in it are left."""
    _check_folder(folder)
    npm = shutil.which("npm")
    node = shutil.which("node")
    if not npm or not node:
        raise InputError(
            "-o fetches the browser's Python with npm. Install Node.js 20 or later, which "
            "includes npm, and try again. Without -o, the playground needs nothing more."
        )
    page_files(state)  # bad input is refused before the long work
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        runtime = work / "runtime"
        say(f"Fetching {PYODIDE} with npm, and NumPy and the rest with pip.")
        _fetch_pyodide(npm, work, runtime)
        for bundle, wheels in _WHEELS.items():
            _bundle(wheels, work / bundle, runtime / f"{bundle}.zip", with_us=bundle == "packages")
        say("Compiling what the first page needs, so that it starts sooner.")
        _run("Node.js", [node, str(WEB / "precompile.mjs"), str(runtime)])
        (runtime / "worker.js").write_text(web_file("worker.js"), encoding="utf-8")
        _publish(runtime, folder, state)


def _check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the site is a folder.")
    index = folder / "index.html"
    is_ours = index.is_file() and _MARK.encode() in index.read_bytes()
    taken = [x for x in ("index.html", "playground.css", "playground.js") if (folder / x).exists()]
    if taken and not is_ours:
        raise InputError(
            f"{folder / taken[0]} is not a playground's, so it is left as it is. Give -o a new "
            "folder."
        )


def _run(name: str, command: list[str], cwd: Path | None = None) -> None:
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        last_lines = " ".join(done.stderr.strip().splitlines()[-3:])
        raise InputError(f"{name} failed, so no site was written. It said: {last_lines}")


def _fetch_pyodide(npm: str, work: Path, runtime: Path) -> None:
    """`npm pack` downloads a package without running any of it."""
    _run("npm", [npm, "pack", PYODIDE, "--pack-destination", str(work)])
    runtime.mkdir()
    with tarfile.open(next(work.glob("*.tgz"))) as archive:
        for name in _OF_PYODIDE:
            member = archive.extractfile(f"package/{name}")
            assert member is not None
            (runtime / name).write_bytes(member.read())


def _bundle(wheels: tuple[str, ...], downloads: Path, target: Path, with_us: bool) -> None:
    """One archive of all that these wheels need to run. Their licences go in a file beside it."""
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    for_the_browser = ["--python-version", _PYTHON, "--platform", _PLATFORM]
    otherwise = ["--platform", _ANY_OTHER_PLATFORM]
    _run("pip", [*pip, *for_the_browser, *otherwise, "--dest", str(downloads), *wheels])
    contents: dict[str, bytes] = {}
    for wheel in sorted(downloads.glob("*.whl")):
        with zipfile.ZipFile(wheel) as archive:
            contents |= {name: archive.read(name) for name in archive.namelist()}
    for path in sorted(_PACKAGE.rglob("*")) if with_us else ():
        if path.is_file():
            contents[path.relative_to(_PACKAGE.parent).as_posix()] = path.read_bytes()
    with (target.parent / "LICENCES.txt").open("ab") as licences:
        for name in filter(_LICENCE.search, contents):
            licences.write(f"\n===== {name}\n\n".encode() + contents[name])
    with zipfile.ZipFile(target, "w") as bundle:
        for name, content in contents.items():
            if not _UNUSED.search(name):
                bundle.writestr(zipfile.ZipInfo(name), content)


def _publish(runtime: Path, folder: Path, state: State) -> None:
    """The runtime's folder is named after its contents, so a browser never mixes two of them."""
    digest = hashlib.sha256()
    for path in sorted(runtime.iterdir()):
        digest.update(path.read_bytes())
    name = f"python-{digest.hexdigest()[:12]}"
    texts = page_files(state, worker=f"{name}/worker.js")
    try:
        earlier = [x.parent for x in folder.glob(f"python-{'?' * 12}/pyodide.asm.wasm")]
        shutil.copytree(runtime, folder / name, dirs_exist_ok=True)
        for file, text in texts.items():
            (folder / file).write_text(text, encoding="utf-8", errors="replace")
        for old in earlier:
            if old.name != name:
                shutil.rmtree(old)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror or error}.") from None
