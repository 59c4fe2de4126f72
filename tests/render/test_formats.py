"""Every format is the same document."""

import html
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.shell import output, write

PAGES = [
    "run house",
    "run house --algo gb --fractions",
    "run dosage --gamma 150",
    "run picnic --depth 2",
    "run iris -n 1",
    "run rent --loss huber",
    "run ten-points -n 2",
    "shap iris --id 60 --depth 2",
    "split --threshold 1000",
    "predict iris --id 1",
    "compare iq --vary lambda=0,1,10",
    "why house --got 981.17",
    "grade house lesson-xgb.answers.yaml",
    "verify rent",
    "learn leaf-weight",
]
NAMES = ["<script>x</script>", "a|b", "50%_off$", r"\input{x}", "price [usd]", "[/m2]", "*a*&amp;"]
OTHER_LAYOUTS = '<div class="layout [^>]* hidden>.*?</div>'
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed.")


def decimals(text):
    """Each decimal with its sign, however the format writes a minus."""
    text = re.sub(r"(?:[-−]|\\textminus(?:\{\})?|\\ensuremath\{-\})(?:[\s$]|\\frac\{)*", "-", text)
    return Counter(re.findall(r"-?\d+\.\d+", text))


def visible_text(page):
    page = re.sub(OTHER_LAYOUTS, " ", page, flags=re.DOTALL)
    page = re.sub(r"<(style|script|figure|title)\b.*?</\1>", " ", page, flags=re.DOTALL)
    page = re.sub(r"</(td|th|p|mn|dd|text|tspan|h\d)>|<span><math", lambda tag: " " + tag[0], page)
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.mark.parametrize("line", PAGES)
def test_all_formats_carry_the_same_numbers(line, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    expected = decimals(output(line))
    assert expected
    assert decimals(output(f"{line} --format markdown")) == expected
    # Only HTML draws a stump as a tree.
    page = output(f"{line} --format html")
    undrawn = re.sub(
        '<svg.*?</svg>|<section [^>]*"folded">.*?</section>', "", page, flags=re.DOTALL
    )
    # A table too wide for the page is set in parts, each with the first column again.
    assert decimals(visible_text(undrawn)).keys() <= expected.keys()
    assert decimals(visible_text(page)) >= expected
    latex = output(f"{line} --format latex --fragment")
    on_paper = decimals(re.sub(r"[\d.]+(em|ex|pt|\\linewidth)", "", latex))
    assert on_paper.keys() == expected.keys()
    assert on_paper >= expected


@pytest.mark.parametrize("width", [40, 60, 80, 120])
@pytest.mark.parametrize("line", PAGES[:6])
def test_no_digit_is_cut_off_or_wrapped(line, width, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    wide = set(re.findall(r"[\d.]*\d", output(line)))
    monkeypatch.setenv("COLUMNS", str(width))
    page = output(line)
    assert set(re.findall(r"[\d.]*\d", page)) == wide
    assert width < 80 or max(map(len, page.splitlines())) <= width


@pytest.mark.parametrize("line", PAGES[:6])
def test_mathematics_and_pictures_are_well_formed(line):
    page = output(f"{line} --format html")
    for tag in ("math", "svg"):
        parts = re.findall(rf"<{tag}\b.*?</{tag}>", page, re.DOTALL)
        assert all(ElementTree.fromstring(part).tag.endswith(tag) for part in parts)
        assert parts
    assert not re.search(r"<m[ioa-z]*>\\", page)


def test_no_id_is_repeated_and_every_reference_has_its_id():
    page = output("run house --format html")
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert len(ids) > 5
    assert set(re.findall(r'(?:href="|url\()#([^")]*)', page)) <= set(ids)


def test_the_house_report_is_small():
    output("run house -o house.html")
    assert Path("house.html").stat().st_size < 500_000


def odd_table(name):
    """The name is a feature, a value of a text feature, a row's label and a class."""
    rows = [["ID", name, "kind", "y"], [name, 1, name, name], [2, 2, "b", "z"], [3, 1, "b", "z"]]
    return write("t.tsv", "".join("\t".join(map(str, row)) + "\n" for row in rows))


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name):
    line = f"run {odd_table(name)} -n 1 --depth 2"
    text = output(line)
    assert f"{name} < 1.5" in text
    assert f"kind = {name}" in text or "kind = b" in text
    from_markdown = MarkdownIt().enable("table").render(output(f"{line} --format markdown"))
    page = output(f"{line} --format html")
    for markup in (from_markdown, page):
        assert f"{name} < 1.5" in visible_text(markup)
        assert "<script>x" not in markup
    assert name in html.unescape("".join(re.findall("<figure>.*?</figure>", page, re.DOTALL)))


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_escape_characters_are_shown_and_not_sent(format):
    page = output(f"run {odd_table('a' + chr(27) + '[2Jb')} -n 1 --format {format}")
    assert chr(27) not in page
    assert "x1b" in page


def compiled(source):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", source]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@needs_latex
@pytest.mark.parametrize("line", [*PAGES, "run iris -n 1 --all --features petal_width"])
def test_latex_compiles_and_nothing_runs_off_the_edge(line):
    output(f"{line} -o page.tex")
    assert "Overfull \\hbox" not in compiled("page.tex")


@needs_latex
def test_a_worksheet_compiles():
    output("worksheet house -o hw --format latex")
    assert "Overfull \\hbox" not in compiled("hw/students/sheet.tex")


@needs_latex
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed.")
@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_on_paper(name):
    output(f"run {odd_table(name)} -n 1 -o page.tex")
    compiled("page.tex")
    printed = subprocess.run(["pdftotext", "page.pdf", "-"], capture_output=True, text=True).stdout
    assert name in printed


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_each_drawn_tree_has_its_name(format):
    page = output(f"run dosage -n 2 --format {format}")
    drawn = re.findall(r'class="name"[^>]*>(.*?)<|(\S+\(x\)): Dosage', page)
    names = [re.sub(r"\\text[a-z]+|[{}]", "", "".join(found)) for found in drawn]
    assert names == (["f1(x)", "f2(x)"] if format == "latex" else ["f₁(x)", "f₂(x)"])


def test_a_fragment_is_the_body_alone():
    assert "documentclass" not in output("run house --format latex --fragment")
    assert "<html" not in output("run house --format html --fragment")
