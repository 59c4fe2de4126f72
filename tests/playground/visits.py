"""What a visitor does on the page, and sees there."""

import base64

from tests.playgrounds import settled

_DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), (x) => x.charCodeAt(0))], name));
  const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  document.body.dispatchEvent(event);
}"""
_PASTE = """(text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
  document.activeElement.dispatchEvent(event);
}"""


def number(page, key, within="#lesson"):
    return page.locator(f"{within} [data-key='{key}']:visible").first


def type_in(page, selector, text):
    page.fill(selector, text)
    page.press(selector, "Enter")
    return settled(page)


def cell(row, column):
    return f"#grid [data-row='{row}'][data-column='{column}']"


def slide(page, name, value):
    slider = page.locator(f"#slide-{name}")
    slider.fill(str(slider.evaluate("slider => slider.stops").index(value)))
    return settled(page)


def drop(page, name, content):
    page.evaluate(_DROP, [name, base64.b64encode(content).decode()])
    return settled(page)


def paste(page, text):
    page.evaluate(_PASTE, text)
    return settled(page)


def command(page):
    assert page.locator("#fault").is_hidden(), page.inner_text("#fault")
    return page.locator("#commands code").first.inner_text().removeprefix("gbexplain ")


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path().read_text(encoding="utf-8")


def follow(page, link):
    """Without loading the page again."""
    page.evaluate(
        "x => new Promise((done) => { addEventListener('popstate', done); location.hash = x; })",
        link,
    )
    return settled(page)
