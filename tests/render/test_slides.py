"""Presenting."""

import pytest
from playwright.sync_api import expect

from gbexplain.document import Heading
from tests.render.samples import crowded_chart, full_tree, long_mean, page_of, wide_table

EVERY_SLIDE = """() => {
    const main = document.querySelector("main");
    const next = document.querySelector("[aria-label='Next slide']");
    const slides = [];
    for (let isLast = false; !isLast; next.click()) {
        isLast = next.ariaDisabled === "true";
        const fits = main.scrollHeight <= main.clientHeight && main.scrollWidth <= main.clientWidth;
        const pieces = [...main.querySelectorAll("section > p, td, dd, .node, svg")];
        const isShown = (piece) => piece.checkVisibility() && !piece.matches(".node:not(.shown)");
        const shown = pieces.flatMap((piece, i) => (isShown(piece) ? [i] : []));
        slides.push({ fits, shown });
    }
    return slides;
}"""
IN_THE_PAGE = """() => [...document.querySelectorAll("section > p, td, dd, .node, svg")]
    .flatMap((piece, i) => (piece.closest("[hidden]") ? [] : [i]))"""


def headings(page):
    return page.locator(":is(h1, h2, h3):visible")


def assert_all_is_presented_once(page):
    page.get_by_role("button", name="Present").click()
    slides = page.evaluate(EVERY_SLIDE)
    assert all(slide["fits"] for slide in slides)
    assert [i for slide in slides for i in slide["shown"]] == page.evaluate(IN_THE_PAGE)


def test_every_slide_of_a_report_fits_the_screen_and_nothing_is_left_out(visit):
    page = visit("run house")
    assert_all_is_presented_once(page)
    assert page.evaluate("parseFloat(getComputedStyle(document.body).fontSize)") > 24


def test_a_block_taller_than_the_screen_runs_on(visit):
    blocks = [wide_table(25), full_tree(3), full_tree(5), crowded_chart(), long_mean()]
    assert_all_is_presented_once(visit(page_of(Heading("Long"), *blocks), 1024, 768))


def test_by_keyboard_across_a_reload_and_back_to_the_same_place(visit):
    page = visit("run house")
    for key, shown in [
        ("p", ["XGBoost on house"]),
        ("ArrowLeft", ["XGBoost on house"]),
        ("Space", ["The data"]),
        ("PageDown", ["Set-up"]),
        ("PageUp", ["The data"]),
        ("Home", ["XGBoost on house"]),
    ]:
        page.keyboard.press(key)
        expect(headings(page)).to_have_text(shown)
    second = ["Iteration 2 of 3", "Step 2. Candidate splits"]
    while headings(page).all_inner_texts() != second:
        page.keyboard.press("ArrowRight")
    page.reload()
    expect(headings(page)).to_have_text(second)
    page.keyboard.press("Escape")
    expect(page.locator(".step h2:visible")).to_have_text(second[:1])
    expect(page.get_by_role("heading", name=second[1])).to_be_in_viewport()
    expect(page.get_by_role("heading", name=second[1])).to_be_focused()
    page.keyboard.press("p")
    expect(headings(page)).to_have_text(second)
    page.go_back()
    expect(page.get_by_role("button", name="Present")).to_be_visible()


def test_a_number_on_a_slide_opens_and_escape_closes_only_that(visit):
    page = visit("run house")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("p")
    number = page.locator("td [data-key]:visible").last
    number.click()
    expect(page.locator(".derivation dd")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".derivation")).to_have_count(0)
    expect(headings(page)).to_have_count(2)
    number.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".derivation")).to_have_count(0)


def test_printing_while_presenting_gives_the_whole_page(visit):
    page = visit("run house")
    page.keyboard.press("p")
    page.emulate_media(media="print")
    assert page.locator(".step:visible").count() == 3
    assert page.locator("button:visible").count() == 0


@pytest.mark.parametrize("name", ["Previous slide", "Next slide", "Full screen (F)"])
def test_space_advances_by_one_after_a_button_was_clicked(visit, name):
    page = visit(page_of(*(Heading(f"Topic {i}") for i in range(9))))
    page.get_by_role("button", name="Present").click()
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    page.get_by_role("button", name=name).click()
    at = {"Previous slide": 0, "Next slide": 2}.get(name, 1)
    expect(headings(page)).to_have_text([f"Topic {at}"])
    page.keyboard.press("Space")
    expect(headings(page)).to_have_text([f"Topic {at + 1}"])
