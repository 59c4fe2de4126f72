from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.shell import output, prose


def opened(browser, problem, **context):
    """The report's page, and all that it complains of or asks for."""
    output(f"run {problem} -o report.html")
    page, events, address = browser.new_page(**context), [], Path("report.html").resolve().as_uri()
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url == address or events.append(request.url))
    page.goto(address)
    return page, events


def iterations(page):
    return page.locator("section.step h2:visible")


def test_stepping_through_by_keyboard_and_mouse(browser):
    page, events = opened(browser, "house")
    for key, number in [("Left", 1), ("Right", 2), ("Right", 3), ("Right", 3), ("Left", 2)]:
        page.keyboard.press(f"Arrow{key}")
        expect(iterations(page)).to_have_text([f"Iteration {number} of 3"])
    page.get_by_role("link", name="Iteration 1 of 3").click()
    expect(iterations(page)).to_have_text(["Iteration 1 of 3"])
    page.get_by_role("button", name="Show all").click()
    expect(iterations(page)).to_have_count(3)
    assert events == []


def test_all_is_shown_in_print_and_without_javascript(browser):
    page, _ = opened(browser, "house")
    page.emulate_media(media="print")
    assert iterations(page).count() == 3
    page, _ = opened(browser, "house", java_script_enabled=False)
    assert iterations(page).count() == 3


@pytest.mark.parametrize("problem", ["house", "picnic --depth 3", "iris -n 1"])
def test_a_phone_needs_no_sideways_scrolling(browser, problem):
    page, events = opened(browser, problem, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert events == []


def test_a_number_opens_its_line_and_its_inputs_open_in_turn(browser):
    page, events = opened(browser, "house")
    page.locator('main .equations [data-key="iteration1.L.weight"]').first.click()
    panel = page.locator(".derivation")
    expect(panel).to_contain_text("the weight of node L in iteration 1")
    for key in (
        "iteration1.L.G",
        "iteration1.gradients.1",
        "iteration1.residuals.1",
        "data.Price.1",
    ):
        panel.last.locator(f'[data-key="{key}"]').first.focus()
        page.keyboard.press("Enter")
    expect(panel).to_have_count(5)
    expect(panel.last).to_contain_text("the Price of row 1. It is 120.")
    page.keyboard.press("Escape")
    expect(panel).to_have_count(4)
    assert events == []


def test_the_house_page_has_a_line_for_every_number(browser):
    page, _ = opened(browser, "house")
    lacking = """() => {
        const parsed = document.createElement("div");
        parsed.innerHTML = document.getElementById("derivations").textContent;
        const lines = [...parsed.children];
        const known = new Set(lines.map((line) => line.dataset.for));
        const numbers = [document, ...lines.map((line) => line.content)]
            .flatMap((root) => [...root.querySelectorAll("[data-key]")]);
        return [numbers.length, numbers.filter((number) => !known.has(number.dataset.key)).length];
    }"""
    count, without = page.evaluate(lacking)
    assert count > 500
    assert without == 0


def test_a_large_page_gives_the_command_for_what_it_does_not_work_out(browser):
    page, _ = opened(browser, "iris -n 1")
    page.locator('td [data-key*="candidate"]').first.click()
    command = page.locator(".derivation pre").inner_text()
    assert "t = (x_low + x_high) / 2" in prose(command.removeprefix("gbexplain "))
