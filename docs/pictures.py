"""Make the README's pictures: python docs/pictures.py. Needs the test extra and Chromium."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

HERE = Path(__file__).parent
WIDTH, HEIGHT = 760, 560
FRAME = (
    '<body style="margin: 0; padding: 4px 24px; background: {background}; color: {foreground}">'
    "<pre style=\"font: 14px/18px 'DejaVu Sans Mono', monospace\">{code}</pre>"
)


def printed(line: str) -> str:
    command = [sys.executable, "-m", "gbexplain", *line.split()]
    environment = os.environ | {"FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}
    return subprocess.check_output(command, env=environment, encoding="utf-8")


def terminal(line: str, start: str) -> str:
    """The output from the line that holds `start`."""
    lines = printed(line).splitlines()
    shown = lines[next(i for i, text in enumerate(lines) if start in text) :]
    console = Console(record=True, width=82, file=io.StringIO())
    console.print(Text.from_ansi("\n".join([f"$ gbexplain {line}", "...", *shown])))
    return console.export_html(theme=MONOKAI, code_format=FRAME, inline_styles=True)


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.set_content(terminal("run house.csv", "G_L"))
    page.screenshot(path=HERE / "learning.png")
    page.set_content(terminal("grade house lesson-xgb.answers.yaml", "Score"))
    page.screenshot(path=HERE / "marking.png")
    page.set_content(printed("shap iris --id 60 --depth 2 --format html"))
    page.locator("table").first.evaluate("table => table.scrollIntoView()")
    page.wait_for_timeout(500)
    page.screenshot(path=HERE / "shap.png")

    words = [sys.executable, "-m", "gbexplain", "playground", "--no-open", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        page.goto(next(word for word in server.stdout.readline().split() if "://" in word))
        page.locator("#slide-lambda").fill("8")
        page.wait_for_selector("#changes h3")
        page.locator("[data-force]:visible >> nth=0").evaluate(
            "x => x.closest('table').scrollIntoView()"
        )
        page.locator("[data-key='iteration1.root.gain']:visible >> nth=0").click()
        page.wait_for_selector(".derivation dl")
        page.mouse.move(0, 0)
        page.screenshot(path=HERE / "playground.png")
        server.terminate()
