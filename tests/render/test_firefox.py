"""Firefox has its own MathML and SVG engines. Playwright cannot drive it, so the page reports."""

import json
import queue
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.render.samples import OUT_OF_VIEW, SMALLEST_TYPE, straining_page
from tests.shell import write

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed.")]

MEASURE = """() => {
    const box = (element) => element.getBoundingClientRect();
    const all = (selector) => [...document.querySelectorAll(selector)].filter((x) => box(x).width);
    const isStacked = ({ children: [top, bottom] }) => box(top).bottom <= box(bottom).top + 1;
    const isRaised = ({ children: [base, power] }) => box(power).bottom < box(base).bottom;
    const isInItsBox = (text) => box(text).width <= box(text.parentNode.firstChild).width;
    const measured = {
        outOfView: (OUT_OF_VIEW)(),
        smallestType: (SMALLEST_TYPE)(),
        fractions: all("mfrac").map(isStacked),
        powers: all("msup").map(isRaised),
        nodes: all(".tree :is(.fork, .leaf) text").map(isInItsBox),
        markers: [...document.querySelectorAll("section:not(.away) .series > *")].map(
            (mark) => box(mark).width + box(mark).height > 0
        ),
        lineColour: getComputedStyle(all(".series polyline")[0]).stroke,
    };
    document.querySelector(".present").click();
    const main = document.querySelector("main");
    const next = document.querySelector("[aria-label='Next slide']");
    for (measured.slides = []; next.ariaDisabled !== "true"; next.click()) {
        measured.slides.push(main.scrollHeight <= main.clientHeight || main.innerText);
    }
    return measured;
}""".replace("OUT_OF_VIEW", OUT_OF_VIEW).replace("SMALLEST_TYPE", SMALLEST_TYPE)

# Each page is measured in a frame, since a window cannot be as narrow as a phone.
FRAMES = """<!DOCTYPE html><body><script type="module">
const results = [];
for (const [page, width] of CASES) {
    const frame = document.createElement("iframe");
    Object.assign(frame, { src: page, width, height: 720 });
    await new Promise((resolve) => { frame.onload = resolve; document.body.append(frame); });
    try { results.push(frame.contentWindow.eval(MEASURE)()); }
    catch (error) { results.push(String(error)); }
    frame.remove();
}
fetch("/", { method: "POST", body: JSON.stringify(results) });
</script>"""


def measured_in_firefox(pages, cases):
    frames = FRAMES.replace("CASES", json.dumps(cases))
    served = {**pages, "/": frames.replace("MEASURE", json.dumps(f"({MEASURE})")).encode()}
    reports = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in served else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def do_POST(self):
            if self.path == "/":
                reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # With this server as its proxy, what Firefox asks for by itself never leaves the machine.
        proxy = {"type": 1, "failover_direct": False, "allow_bypass": False}
        for scheme in ("http", "ssl"):
            proxy |= {scheme: "127.0.0.1", f"{scheme}_port": server.server_port}
        settings = {f"network.proxy.{name}": value for name, value in proxy.items()}
        settings |= {"network.connectivity-service.enabled": False, "network.dns.disabled": True}
        lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
        write("profile/user.js", "".join(lines))
        address = f"http://127.0.0.1:{server.server_port}/"
        command = [FIREFOX, "--headless", "--no-remote", "--profile", "profile", address]
        with subprocess.Popen(command) as firefox:
            try:
                return reports.get(timeout=120)
            finally:
                firefox.terminate()
                server.shutdown()


def test_formulas_pictures_and_slides_are_laid_out(written, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    pages = {"/house": written("run house").read_bytes(), "/wide": straining_page().read_bytes()}
    cases = [(page, width) for page in pages for width in (390, 1280)]
    for (page, width), found in zip(cases, measured_in_firefox(pages, cases), strict=True):
        assert isinstance(found, dict), found
        assert found["outOfView"] == [], (page, width)
        assert found["smallestType"] >= 9.9
        assert found["lineColour"] == "rgb(42, 120, 197)"
        for kind in ("fractions", "nodes", "markers", "slides"):
            assert set(found[kind]) == {True}, (page, width, kind)
        assert set(found["powers"]) == ({True} if page == "/house" else set())
