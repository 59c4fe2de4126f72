import pytest

from tests.shell import output


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The HTML file of a command line. Each is written once."""
    folder, files = tmp_path_factory.mktemp("pages"), {}

    def file_of(line):
        if line not in files:
            path = folder / f"{len(files)}.html"
            output(f"{line} -o {path}")
            files[line] = path
        return files[line]

    return file_of


@pytest.fixture
def visit(browser, written):
    """Opens a command line's page, or a file. It must raise no error and ask for nothing else."""
    pages, events = [], []

    def open_page(source, width=1280, height=720, **context):
        address = (written(source) if isinstance(source, str) else source).resolve().as_uri()
        page = browser.new_page(viewport={"width": width, "height": height}, **context)
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.on("request", lambda ask: ask.url.startswith(address) or events.append(ask.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []
