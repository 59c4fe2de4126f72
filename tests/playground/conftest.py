import shutil

import pytest

from tests.playgrounds import hosted, served, settled
from tests.shell import output


@pytest.fixture(scope="session")
def local():
    with served() as address:
        yield address


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of a static site, two levels below the top of its host."""
    if not shutil.which("npm"):
        pytest.skip("npm is not installed.")
    folder = tmp_path_factory.mktemp("host") / "course" / "week 3"
    output(f"playground -o '{folder}'")
    return folder


@pytest.fixture(scope="session")
def static(site):
    with hosted(site.parent.parent) as host:
        yield f"{host}course/week%203/"


@pytest.fixture
def visit(browser):
    """Opens a playground. Every address outside it is blocked, and must not even be asked for."""
    contexts = []
    events = []

    def open_page(address, link="", width=1366, height=768, waits=True, **options):
        def guard(route):
            if route.request.url.startswith(address):
                route.continue_()
            else:
                events.append(route.request.url)
                route.abort()

        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        context.route(lambda url: not url.startswith(f"{address}respond"), guard)
        contexts.append(context)
        page = context.new_page()
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.goto(f"{address}#{link}" if link else address)
        return settled(page) if waits else page

    yield open_page
    for context in contexts:
        context.close()
    assert events == []
