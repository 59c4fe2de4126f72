"""Numbers that open their working, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.render.samples import OUT_OF_VIEW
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


# Opens the number of the last panel that has the longest chain behind it, until there is none.
OPEN_THE_LONGEST_CHAIN = """async (key) => {
    const parsed = document.createElement("div");
    parsed.innerHTML = document.getElementById("derivations").textContent;
    const keysIn = (root) => [...root.querySelectorAll("[data-key]")].map((x) => x.dataset.key);
    const inputs = new Map([...parsed.children].map((x) => [x.dataset.for, keysIn(x.content)]));
    const chains = new Map();
    const chain = (key) => {
        if (!chains.has(key)) {
            const below = inputs.get(key).filter((other) => other !== key).map(chain);
            chains.set(key, [key, ...below.reduce((a, b) => (b.length > a.length ? b : a), [])]);
        }
        return chains.get(key);
    };
    let within = document;
    for (const next of chain(key)) {
        const numbers = [...within.querySelectorAll(`[data-key="${next}"][role=button]`)];
        const number = numbers.find((each) => each.checkVisibility());
        number.dispatchEvent(new MouseEvent("click", { bubbles: true }));
        await new Promise((resolve) => setTimeout(resolve));
        within = document.activeElement;
    }
    return chain(key).length;
}"""


@pytest.mark.parametrize("width", [360, 800])
def test_a_deep_chain_of_opened_numbers_is_not_clipped(visit, width):
    page = visit("run house", width=width)
    page.get_by_role("button", name="Show all").click()
    depth = page.evaluate(OPEN_THE_LONGEST_CHAIN, "iteration3.L.weight")
    assert page.locator(".derivation").count() == depth >= 15
    assert page.evaluate(OUT_OF_VIEW) == []
    assert page.locator(".derivation").last.bounding_box()["width"] > 0.85 * width


def test_a_tree_has_its_name_whether_it_is_drawn_or_indented(visit):
    page = visit("run iris -n 2 --depth 4 --min-child-weight 0")
    page.get_by_role("button", name="Show all").click()
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 720})
        names = page.locator(":is(.tree .name, .outline > li > p > i):visible").all_text_contents()
        digits = [name.translate(str.maketrans("₁₂", "12")).rstrip(":") for name in names]
        assert digits == ["f1(x)"] * 3 + ["f2(x)"] * 3
