"""Make the README's two pictures: python docs/pictures.py. Needs the test extra and Chromium."""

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
WIDTH, HEIGHT = 840, 900
FRAME = (
    '<body style="margin: 0; padding: 4px 24px; background: {background}; color: {foreground}">'
    "<pre style=\"font: 14px/18px 'DejaVu Sans Mono', monospace\">{code}</pre>"
)


def printed(line: str) -> str:
    command = [sys.executable, "-m", "gbexplain", *line.split()]
    environment = os.environ | {"FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}
    return subprocess.check_output(command, env=environment, encoding="utf-8")


def terminal(line: str) -> str:
    console = Console(record=True, width=82, file=io.StringIO())
    console.print(Text.from_ansi(f"$ gbexplain {line}\n{printed(line)}"))
    return console.export_html(theme=MONOKAI, code_format=FRAME, inline_styles=True)


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.set_content(terminal("split --threshold 950"))
    page.screenshot(path=HERE / "terminal.png")
    page.set_content(printed("run house --format html"))
    page.locator("section.step table").nth(1).evaluate("table => table.scrollIntoView()")
    page.mouse.wheel(0, -70)
    page.wait_for_timeout(500)
    page.screenshot(path=HERE / "report.png")
