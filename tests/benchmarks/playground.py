"""python -m tests.benchmarks.playground: the figures of docs/speed.md. Needs npm and Chromium."""

import gzip
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from gbexplain.playground import site
from tests.playgrounds import hosted, served, settled

STARTS = 5

# From the slider's event to the frame after the one that shows its step.
MOVE = """async ([id, stop]) => {
  const slider = document.getElementById(id);
  const start = performance.now();
  const drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (document.body.dataset.busy === "false") { observer.disconnect(); resolve(); }
  }).observe(document.body, { attributes: true }));
  slider.value = stop;
  slider.dispatchEvent(new Event("input"));
  await drawn;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""

NOTE_WHEN_READY = """new MutationObserver(() => {
  if (document.body?.dataset.busy === "false") window.readyAt ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-busy"] });"""

# Pyodide as npm has it, and NumPy's wheel as pip has it, in a worker as ours is.
BARE_PAGE = """<!DOCTYPE html><body data-busy="true"><script>
const worker = new Worker("worker.js", { type: "module" });
worker.onmessage = () => { document.body.dataset.busy = "false"; };
</script>"""
BARE_WORKER = """import { loadPyodide } from "./pyodide.mjs";
const wheel = fetch("%s").then((response) => response.arrayBuffer());
const pyodide = await loadPyodide();
pyodide.unpackArchive(await wheel, "zip", { extractDir: pyodide.FS.cwd() });
pyodide.pyimport("numpy");
postMessage("ready");"""


def write_bare_site(folder, work):
    site._fetch_pyodide(shutil.which("npm"), work, folder)
    numpy = [pin for pin in site._WHEELS["packages"] if pin.startswith("numpy")]
    site._bundle(numpy, work / "wheels", work / "unused.zip", with_us=False)
    wheel = next((work / "wheels").glob("numpy*.whl"))
    shutil.copy(wheel, folder)
    (folder / "index.html").write_text(BARE_PAGE)
    (folder / "worker.js").write_text(BARE_WORKER % wheel.name)


def seconds_to_start(playwright, address):
    """In a new browser, with nothing cached."""
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page()
    page.add_init_script(NOTE_WHEN_READY)
    page.goto(address)
    seconds = settled(page).evaluate("readyAt") / 1000
    browser.close()
    return seconds


def slider_times(playwright, address):
    """Each move is to a value that is new, so that no run is remembered."""
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(address)
    settled(page).wait_for_timeout(1000)  # the browser itself is still starting
    moves = [("lambda", stop) for stop in range(5, 20)] + [("eta", stop) for stop in range(3, 12)]
    moves += [("gamma", stop) for stop in range(1, 12)] + [("depth", stop) for stop in (1, 2, 3)]
    times = [page.evaluate(MOVE, [f"slide-{name}", stop]) for name, stop in moves]
    browser.close()
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        root = Path(name)
        command = [sys.executable, "-m", "gbexplain", "playground", "-o", str(root / "ours")]
        subprocess.run(command, check=True)
        (root / "work").mkdir()
        write_bare_site(root / "bare", root / "work")
        files = [path for path in (root / "ours").rglob("*") if path.is_file()]
        sizes = {path.name: len(gzip.compress(path.read_bytes(), 6)) / 1e6 for path in files}
        whole = sum(sizes.values())
        print(f"The site with gzip: {whole:.2f} MB, of which {sizes['extras.zip']:.2f} on demand")
        with served() as address:
            print("A slider, served:", slider_times(playwright, address))
        with hosted(root) as host:
            print("A slider, static:", slider_times(playwright, f"{host}ours/"))
            pairs = [
                [seconds_to_start(playwright, f"{host}{each}/") for each in ("ours", "bare")]
                for _ in range(STARTS)
            ]
        ours, bare = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(one / other for one, other in pairs)
        print(f"Ready in {ours:.2f} s, against {bare:.2f} s for Pyodide and NumPy: {ratio:.2f}")


if __name__ == "__main__":
    main()
