import pytest
from playwright.sync_api import expect

from gbexplain.document import Heading, Paragraph
from tests.render.samples import page_of

REASON = "The others are only in the table."


@pytest.fixture
def steps():
    text = [Paragraph("Some working.")] * 30
    blocks = [Heading("The data"), *text]
    for number in (1, 2, 3):
        blocks += [Heading(f"Step {number} of 50", in_sequence=True), *text]
    ending = Paragraph(REASON, "aside", ends_sequence=True)
    return page_of(*blocks, ending, Heading("The result"), text[0], Heading("The code"), text[0])


def headings(page):
    return page.locator(".sequence h2:visible")


def button(page, name):
    return page.locator(".stepper").get_by_role("button", name=name)


def test_stepping_through_a_report_by_keyboard_and_mouse(visit):
    page = visit("run house")
    for key, number in [("Left", 1), ("Right", 2), ("Right", 3), ("Left", 2)]:
        page.keyboard.press(f"Arrow{key}")
        expect(headings(page)).to_have_text([f"Iteration {number} of 3"])
    page.get_by_role("link", name="The result").click()
    expect(headings(page).first).to_have_text("The result")
    expect(headings(page).first).to_be_in_viewport()
    button(page, "Show all").click()
    expect(page.locator(".step:visible")).to_have_count(3)


def test_all_is_shown_in_print_and_without_javascript(visit, steps):
    page = visit(steps)
    page.emulate_media(media="print")
    for each in (page, visit(steps, java_script_enabled=False)):
        assert each.locator("h2:visible").count() == 6
        assert each.locator(".ending:visible").count() == 1
        assert each.locator("button:visible").count() == 0


def test_reload_back_and_a_copied_address_keep_the_step(visit, steps):
    page = visit(steps)
    button(page, "Next").click()
    button(page, "Next").click()
    address = page.url
    for go, number in [
        (page.reload, 3),
        (page.go_back, 2),
        (page.go_back, 1),
        (page.go_forward, 2),
    ]:
        go()
        expect(headings(page)).to_have_text([f"Step {number} of 50"])
        expect(headings(page)).to_be_in_viewport()
    page.get_by_role("link", name="The data").click()
    page.reload()
    expect(headings(page)).to_have_text(["Step 2 of 50"])
    page.goto("about:blank")
    page.goto(address)
    expect(headings(page)).to_have_text(["Step 3 of 50"])
    expect(headings(page)).to_be_in_viewport()


def test_the_steps_end_with_their_reason_and_then_the_result(visit, steps):
    page = visit(steps)
    expect(page.locator(".ending:visible")).to_have_count(0)
    button(page, "Next").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".stepper")).to_contain_text("Step 3 of 50, the last one shown")
    expect(page.locator(".ending:visible")).to_have_text([REASON])
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(headings(page)).to_have_text(["The result", "The code"])
    expect(page.locator(".ending:visible")).to_be_in_viewport()
    expect(button(page, "Next")).to_be_disabled()
    expect(button(page, "Next")).to_be_focused()


def test_under_show_all_next_goes_on_from_what_is_being_read(visit, steps):
    page = visit(steps)
    button(page, "Show all").click()
    page.locator(".step").nth(1).locator("p").nth(5).evaluate("p => p.scrollIntoView()")
    for name, heading in [("Next", "Step 3"), ("Next", "The result"), ("Back", "Step 3")]:
        button(page, name).click()
        expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()
    page.reload()
    button(page, "Show one").click()
    expect(headings(page)).to_have_text(["Step 3 of 50"])


@pytest.mark.parametrize("width", [320, 1280])
def test_the_bar_never_covers_the_heading(visit, steps, width):
    page = visit(steps, width)
    link = page.get_by_role("link", name="Step 1")
    for control in [*[button(page, "Next")] * 3, button(page, "Back"), link]:
        control.click()
        bar, heading = page.locator(".stepper").bounding_box(), headings(page).first.bounding_box()
        assert 0 <= bar["y"] + bar["height"] <= heading["y"] < 360
