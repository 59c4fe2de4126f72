"""A sheet, the whole way in a real browser: fill, reload, save, mark."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gbexplain.grading.typed_answers import readings
from tests.shell import as_json, output, write

HOUSE = """
data: {Size: [800, 900, 1000, 1100, 1200], Price: [120, 130, 150, 170, 200]}
settings: {iterations: 1, eta: 0.5}
"""
ASSIGNMENT = """
title: Homework 3
problems:
  q1:
    data: {ID: [a.1, 'b "2"', c, d], x: [1, 2, 3, 4], y: [ham, ham, spam, spam]}
    settings: {algo: adaboost, iterations: 1}
    ask: [root.split, iteration1.predictions]
  q2:
    data: {"Size: m2": [80, 90, 100, 110, 120], Price: [120, 130, 150, 170, 200]}
    settings: {iterations: 1, gamma: 1}
    ask:
      root.pruned: 1
      "root.candidate[Size: m2<95].gain": 1
      L.weight: {points: 1, text: What does the left leaf add?}
      discuss: {points: 3, text: Why does a larger λ shrink it?, by_hand: true}
"""
PASTE = """(input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


def sheet(problem, flags="", student="", folder="hw"):
    output(f"worksheet {write('p.yaml', problem)} -o {folder} --format html {flags}")
    return Path(folder, "students", student, "sheet.html")


def place(page, key):
    return page.locator(f'[data-blank="{key}"]:visible')


def field(page, key):
    return place(page, key).get_by_role("textbox")


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").press("Enter")
    path = Path("in", download.value.suggested_filename)
    download.value.save_as(path)
    (paper,) = as_json(f"grade hw {path}")["students"]
    return paper


@pytest.mark.slow
def test_one_problem_by_keyboard_alone(visit):
    ask = "ask: [base, iteration1.gradients, root.split, L.weight, iteration1.predictions]"
    page = visit(sheet(HOUSE + ask))
    assert "answers.yaml" not in page.locator("main").inner_text()
    page.get_by_role("button", name="Save answers").click()
    expect(page.get_by_label("Student id")).to_be_focused()
    page.keyboard.type("s01")
    page.keyboard.press("Tab")
    page.keyboard.type("780/5\n34\n24\n4\n-16\n-46\nSize < 1050 (best)\n-15.5\n")
    page.keyboard.type("146.25, 146.25, 146.25, 164.33, 164.33\n")
    page.reload()
    expect(field(page, "iteration1.predictions.4")).to_have_value("164.33")
    expect(place(page, "base")).to_contain_text("Read as 156")
    field(page, "base").fill("770/5")
    paper = saved(page)
    assert (paper["student"], paper["score"], paper["status"]) == ("s01", 5, "")

    # Another student at the same computer does not open that draft.
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(field(page, "base")).to_have_value("")
    page.get_by_label("Student id").press_sequentially("S01\n")
    expect(field(page, "base")).to_have_value("770/5")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear the draft").click()
    page.reload()
    expect(field(page, "base")).to_have_value("")


@pytest.mark.slow
def test_an_assignment_on_a_phone(visit):
    page = visit(sheet(ASSIGNMENT), width=360, height=640, has_touch=True)
    words = 'It is "shrunk": λ # \\ 😀\nbase: 1\x85'
    page.get_by_label("Student id").fill("Zoë O'Neil")
    field(page, "q1.iteration1.root.split").fill("if x < 2.5 then -1 else +1")
    page.locator("[data-list] input:visible").first.evaluate(PASTE, "-1\r\n-1\r\n1\r\n1\r\n")
    field(page, "q1.iteration1.predictions.d").fill("Spam")
    field(page, "q2.iteration1.root.pruned").fill("no")
    page.get_by_label("candidate[").locator("visible=true").fill("58²/3 + 58²/4")
    field(page, "q2.iteration1.L.weight").fill("−15,5")
    field(page, "q2.discuss").fill(words)
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("[aria-invalid=true]").count() == 0
    paper = saved(page)
    assert (paper["student"], paper["score"], paper["max_score"]) == ("Zoë O'Neil", 5, 8)
    assert paper["status"] == "waits for q2.discuss"
    assert paper["by_hand"][0]["given"] == words.strip()

    page.emulate_media(media="print")
    assert page.locator("[data-blank] input:visible, button:visible").count() == 0
    expect(place(page, "q1.iteration1.root.split")).to_contain_text("then -1 else +1")


@pytest.mark.slow
def test_it_says_what_the_marker_can_read_and_not_what_is_right(visit):
    page = visit(sheet(HOUSE))
    for text in ["154", "155", "1 5 x", "about 154", "(", "1/0", "26 1/3", "idk", "1,5", "9^9^9"]:
        field(page, "base").fill(text)
        field(page, "base").press("Enter")
        is_unread = field(page, "base").get_attribute("aria-invalid") == "true"
        assert is_unread == (not readings(text)), text
        if text in ("154", "155"):
            assert place(page, "base").inner_text().strip() == ""
    field(page, "iteration1.root.split").fill("the big ones")
    expect(place(page, "iteration1.root.split")).to_contain_text("Clearest as NAME < NUMBER")


@pytest.mark.slow
def test_drafts_are_apart_for_each_student_and_sheet(browser):
    first = sheet(HOUSE, "--variants 2 --seed 1", "v1")
    others = [
        Path("hw/students/v2/sheet.html"),
        sheet(HOUSE, "--variants 2 --seed 1 --eta 0.3", "v1", folder="next"),
    ]
    page = browser.new_page()
    page.goto(first.resolve().as_uri())
    field(page, "base").fill("123")
    for path, draft in [(others[0], ""), (others[1], ""), (first, "123")]:
        page.goto(path.resolve().as_uri())
        expect(field(page, "base")).to_have_value(draft)
    assert saved(page)["student"] == "v1"
    page.close()


@pytest.mark.slow
def test_every_field_fits_across_a_phone(visit):
    page = visit(sheet(HOUSE), width=360, height=640)
    boxes = [each.bounding_box() for each in page.locator("[data-blank] input:visible").all()]
    assert len(boxes) > 20
    assert all(box["width"] >= 75 and box["x"] + box["width"] <= 360 for box in boxes)


@pytest.mark.slow
def test_a_browser_that_stores_nothing_says_so_and_still_saves(visit):
    page = visit(sheet(HOUSE, "--variants 1", "v1"))
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error(); }")
    page.reload()
    field(page, "base").fill("12")
    expect(page.get_by_text("keeps no draft")).to_be_visible()
    assert saved(page)["items"][0]["given"] == "12"


def test_the_source_holds_no_answer_and_no_seed():
    """Two sheets with other answers differ only in their names and their tables of data."""
    sources = []
    for seed in (987654321, 123456789):
        path = sheet(HOUSE, f"--variants 2 --seed {seed}", "v1", folder=f"hw{seed}")
        source = path.read_text(encoding="utf-8")
        assert str(seed) not in source
        sources.append(source)
    assert sources[0] != sources[1]
    given = re.compile(r'<table style.*?</table>|data-sheet="\w+"', re.S)
    assert given.sub("", sources[0]) == given.sub("", sources[1])
    assert "hand-in" not in Path("hw123456789/teacher/all-sheets.html").read_text(encoding="utf-8")
