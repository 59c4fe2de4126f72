import shutil
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

pytest.register_assert_rewrite("tests.shell")

from tests.shell import REPOSITORY  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Of a sweep over seeds, the first fifth is quick and the rest is slow."""
    sweeps = defaultdict(list)
    for item in items:
        if "seed" in getattr(getattr(item, "callspec", None), "params", {}):
            sweeps[item.function].append(item)
    for sweep in sweeps.values():
        seeds = list(dict.fromkeys(item.callspec.params["seed"] for item in sweep))
        for item in sweep:
            if item.callspec.params["seed"] not in seeds[: max(3, len(seeds) // 5)]:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts outside the checkout, and with no terminal settings."""
    monkeypatch.chdir(tmp_path)
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def not_served(monkeypatch):
    """`playground` returns as soon as it has said where it is, and opens no browser."""
    monkeypatch.setattr("gbexplain.playground.server.Server.serve_forever", lambda server: None)
    monkeypatch.setattr("webbrowser.open", lambda address: None)


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"

    @classmethod
    def dirname(cls, *, test_location):
        return str(REPOSITORY / "snapshots")

    @classmethod
    def get_snapshot_name(cls, *, test_location, index=0):
        return test_location.testname.partition("[")[2].rstrip("]")


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(TextFile)
