"""Numbers that open their working, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.shell import prose


@pytest.mark.slow
def test_a_number_opens_its_line_and_its_inputs_open_in_turn(visit):
    page = visit("run house")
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


def test_the_house_page_has_a_line_for_every_number(visit):
    page = visit("run house")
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


@pytest.mark.slow
def test_a_large_page_gives_the_command_for_what_it_does_not_work_out(visit):
    page = visit("run iris -n 1")
    page.locator('td [data-key*="candidate"]:visible').first.click()
    command = page.locator(".derivation pre").inner_text()
    assert "t = (x_low + x_high) / 2" in prose(command.removeprefix("gbexplain "))
