import pytest

import prospect_sampling as ps
from prospect_sampling._base import tuning


@pytest.fixture
def large_file_thresholds(monkeypatch):
    """Send small files down the code paths of large ones."""
    monkeypatch.setattr(tuning, "MIN_ARROW_TEXT_BYTES", 0)
    monkeypatch.setattr(tuning, "READ_BATCH_ELEMENTS", 100)
    monkeypatch.setattr(tuning, "MAX_MATRIX_COPY_BYTES", 0)
    monkeypatch.setattr(tuning, "MAX_FORMATTED_METADATA_ELEMENTS", 3)


@pytest.fixture(params=["small file", "large file"])
def both_file_sizes(request):
    """Run a test with the default thresholds, and with `large_file_thresholds`."""
    if request.param == "large file":
        request.getfixturevalue("large_file_thresholds")


@pytest.fixture
def write_file(tmp_path):
    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture
def read_content(both_file_sizes, write_file):
    """Return a function that writes its first argument to a file, and reads that file."""

    def read_content(content, name="scans.csv", **options):
        return ps.read_spectra(write_file(name, content), **options)

    return read_content
