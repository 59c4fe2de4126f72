"""Nothing is lost on A4 or on a narrow screen, even without JavaScript."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from gbexplain.document import Branch
from tests.render.samples import (
    OUT_OF_VIEW,
    SMALLEST_TYPE,
    full_tree,
    page_of,
    straining_page,
    wide_table,
)

A4_WIDTH = 703  # pixels between the margins
MEDIA = [("screen", 360), ("screen", 390), ("screen", 768), ("screen", 1280), ("print", A4_WIDTH)]
TWELVE_VALUES = "compare house --vary lambda=0,0.5,1,2,3,5,10,20,50,100,200,1000"
needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="It is not installed.")


def in_each_medium(page):
    for media, width in MEDIA:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        yield media, width


def printed(page):
    page.pdf(path="page.pdf", format="A4")
    return subprocess.check_output(["pdftotext", "-layout", "page.pdf", "-"], encoding="utf-8")


def test_wide_tables_deep_trees_and_long_fractions_are_whole_and_readable(visit):
    page = visit(straining_page(), java_script_enabled=False)
    for media, width in in_each_medium(page):
        assert page.evaluate(OUT_OF_VIEW) == [], width
        assert page.evaluate(SMALLEST_TYPE) >= (7 * 96 / 72 if media == "print" else 9.9), width
        assert page.locator(".layout:visible").count() == 7
        assert page.locator(".leaf:visible").count() == 2 + 4 + 8 + 16 + 64


@pytest.mark.parametrize(
    "line",
    [
        "run house",
        pytest.param("run picnic --depth 3", marks=pytest.mark.slow),
        pytest.param("run iris -n 1", marks=pytest.mark.slow),
        TWELVE_VALUES,
        "predict iris --id 1",
        "shap house --id 1",
        "importance iris",
        "whatif picnic --id 1",
        "split --threshold 950",
        "derive house iteration1.L.weight",
        "learn leaf-weight",
        "grade house lesson-xgb.answers.yaml",
    ],
)
def test_every_page_fits_every_medium(visit, line):
    page = visit(line, java_script_enabled=False)
    for _, width in in_each_medium(page):
        assert page.evaluate(OUT_OF_VIEW) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@needs_pdftotext
def test_a_wide_table_is_printed_in_parts_that_repeat_its_key(visit):
    table = wide_table()
    text = printed(visit(page_of(table)))
    numbers = [cell for row in table.rows for cell in row[1:]]
    assert sorted(re.findall(r"−[\d.]+", text)) == sorted(numbers)
    assert text.count("row 3") == text.count("Row") == 3


@needs_pdftotext
@pytest.mark.parametrize("line", ["run house", TWELVE_VALUES])
def test_every_number_in_a_table_reaches_the_paper(visit, line):
    page = visit(line)
    cells = " ".join(page.locator(".on-screen td").all_text_contents())
    numbers = set(re.findall(r"\d+\.\d+", cells))
    assert len(numbers) > 30
    assert numbers <= set(re.findall(r"\d+\.\d+", printed(page)))


def test_a_phone_shows_the_answers_first_and_a_page_shows_them_last(visit):
    table = wide_table(answers=1)
    page = visit(page_of(table), width=390)
    first, *rest = (th for th in page.locator("th:visible").all_inner_texts() if th != "Row")
    assert [*rest, first] == table.headers[1:]
    page.set_viewport_size({"width": 1280, "height": 720})
    assert page.locator("th:visible").last.inner_text() == "Answer"


@pytest.mark.parametrize("depth", [1, 5], ids=["drawn", "indented"])
def test_a_split_that_is_cut_off_does_not_look_like_a_leaf(visit, depth):
    cut_off = Branch("x < 2", ["6 nodes below"], "yes", is_cut_off=True)
    page = visit(page_of(replace(full_tree(1), children=[cut_off, full_tree(depth)])))
    assert page.locator(".tree:visible").count() == (depth == 1)
    look = """(node) => {
        const style = getComputedStyle(node.querySelector("rect") ?? node);
        return [style.fill, style.backgroundColor];
    }"""
    fork, cut, leaf = (
        page.locator(f"{kind}:visible").first.evaluate(look)
        for kind in (".fork", ".cut-off", ".leaf")
    )
    assert cut == fork != leaf
