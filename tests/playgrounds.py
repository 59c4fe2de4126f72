"""Both forms of the playground, started as a user starts them, and problems to give them."""

import base64
import csv
import functools
import html
import http.server
import io
import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

from gbexplain.playground.respond import respond
from gbexplain.playground.state import as_fields
from gbexplain.problem.options import METHODS, parse_options
from tests.tables import any_problem, random_problem, syllabus_problem


def ask(do, state, files=None, **more):
    """`state` is a link or its fields. `files` are held by the page, each under its own name."""
    files = files or {}
    link = state if isinstance(state, str) else urlencode(state, doseq=True)
    link = "&".join([link, urlencode({f"held.{name}": name for name in files})])
    held = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return json.loads(respond(json.dumps({"do": do, "state": link, "held": held, **more})))


def shown(state, files=None, **more):
    reply = ask("view", state, files, **more)
    assert reply["fault"] is None
    return reply


def words_in(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def keyed_numbers(markup):
    """Each number that has a key, as it is printed."""
    page = markup.partition('<script type="text/html"')[0]
    found = re.findall(r'data-key="([^"]*)"[^>]*>(?:<m[^>]*>)*([^<]*)', page)
    return {(html.unescape(key), html.unescape(text)) for key, text in found}


def _problem_for(method, seed):
    if method == "adaboost":
        return syllabus_problem(5 * seed)
    if method in ("gb", "xgb"):
        problems = map(any_problem, range(20 * seed, 20 * seed + 200))
        return next(x for x in problems if x[1]["algo"] == method)
    columns, options = random_problem(seed, ("squared", "logistic", "softmax"))
    kept = {name: options[name] for name in ("features", "target", "weight") if name in options}
    kept |= {"algo": method, "multiway": seed % 2 == 1}
    if options["loss"] != "squared":
        kept["criterion"] = ["gini", "entropy", "gain-ratio", "error"][seed % 4]
    return columns, kept | ({"max_features": 1, "seed": seed} if method == "forest" else {})


def seeded_link(method, seed):
    """A link with a random table in it, and that table."""
    assert method in METHODS
    columns, options = _problem_for(method, seed)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    fields = [("data", "t.csv"), ("text.t.csv", text.getvalue())]
    return urlencode([*fields, *as_fields(parse_options(options))]), text.getvalue()


@contextmanager
def served(*words):
    """The address of `gbexplain playground`."""
    command = [sys.executable, "-m", "gbexplain", "playground", "--no-open", "--port", "0", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(word for word in process.stdout.readline().split() if "://" in word)
        finally:
            process.terminate()


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def hosted(folder):
    """The address of a plain web host for this folder."""
    handler = functools.partial(_Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def settled(page):
    """Waits until the page shows its latest state."""
    page.wait_for_selector("body[data-busy=false]", state="attached", timeout=120_000)
    return page
