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


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts outside the checkout, and with no terminal settings."""
    monkeypatch.chdir(tmp_path)
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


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
