"""The page's files. It comes with its first lesson in it, to be read while Python starts."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from gbexplain.playground.respond import respond
from gbexplain.playground.sheet import EDITED
from gbexplain.playground.state import HELD, State, as_fields, file_name
from gbexplain.problem import InputError, View, limits
from gbexplain.problem.options import READING, Options
from gbexplain.readers import files, read_source
from gbexplain.render.html import asset
from gbexplain.render.html_text import escape

WEB = Path(__file__).with_name("web")
_SCRIPTS = ("python", "address", "controls", "sheet", "lesson", "state", "draw", "main")
_PLACES = ("lesson", "picture", "loss")


def web_file(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def first_state(data: str | None, options: Options) -> State:
    """What the command line names. Each of its files is read now, and never again."""
    if data is None and "model" not in options:
        return State((("data", "house.csv"), *as_fields(options)), {})
    if data == "-":
        raise InputError("The playground opens a file, and not standard input.")
    paths = {x: str(options[x]) for x in ("model", "test") if x in options}
    names: Options = {role: file_name(path) for role, path in paths.items()}
    wanted = list(map(Path, paths.values()))
    if data is not None:
        path, is_example = files.locate(data)
        assert path is not None
        names["data"] = file_name(path.name)
        if not is_example:
            source = read_source(data, options)
            wanted += [*source.files, *map(Path, filter(None, [source.options.get("model")]))]
    held = {}
    fields: dict[str, str] = {}
    for path in wanted:
        content = files.read_bytes(path, str(path), limits.TABLE_BYTES, "a file")
        number = hashlib.sha256(content).hexdigest()[:16]
        held[number] = content
        if fields.setdefault(HELD + file_name(path.name), number) != number:
            raise InputError(f"Two of the files are named {path.name}. Rename one.")
    return State((*as_fields(options | names), *fields.items()), held)


def _examples() -> dict[str, str]:
    """Each one's title, by its name."""
    titles = {}
    for name, path in files.examples().items():
        if not name.endswith(".answers.yaml"):
            titles[name] = read_source(path, {}).origin.title or "The five houses"
    return dict(sorted(titles.items(), key=lambda item: item[0] != "house.csv"))


def page_files(state: State, worker: str | None = None) -> dict[str, str]:
    """With a `worker`, Python runs in the browser. Otherwise the page asks its server."""
    held = {number: base64.b64encode(x).decode() for number, x in state.held.items()}
    shown = json.loads(respond(json.dumps({"do": "view", "state": state.link, "held": held})))
    if shown["fault"]:
        raise InputError(shown["fault"]["message"])
    places = {name: shown["html"].pop(name, "") for name in _PLACES}
    given = {
        "state": state.link,
        "held": held,
        "shown": shown,
        "worker": worker,
        "examples": _examples(),
        "edited": EDITED,
        "reading": READING,
        "ofTheView": list(vars(View())),
        "largest": limits.PLAYGROUND_BYTES,
    }
    scripts = [asset("elements.js"), asset("derive.js"), *(web_file(f"{x}.js") for x in _SCRIPTS)]
    assets = {
        "playground.css": asset("report.css") + web_file("playground.css"),
        "playground.js": '"use strict";\n' + "\n".join(scripts),
    }
    index = Template(web_file("index.html")).substitute(
        places,
        title=escape(shown["title"]),
        given=json.dumps(given, separators=(",", ":")).replace("<", "\\u003c"),
        # So that a browser does not keep an older site's script.
        edition=hashlib.sha256("".join(assets.values()).encode()).hexdigest()[:8],
    )
    return {"index.html": index, **assets}
