import functools
import hashlib
import http.server
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling import datasets

from .conftest import ROOT, get_external_data_path

# Made in R: NIRsoil <- data.frame(Nt = c(1, NA, 3), train = c(1, 0, 1))
#            NIRsoil$spc <- matrix(1:6 / 8, 3, dimnames = list(1:3, c(1100, 1102)))
MINIMAL_RDATA_PATH = ROOT / "tests/data/tiny.RData"


def test_make_spectra_is_seeded_smooth_and_predicts_its_response():
    data = datasets.make_spectra(300, 200, seed=3)
    assert_array_equal(data.X, datasets.make_spectra(300, 200, seed=3).X)
    assert data.wavelengths[[0, -1]].tolist() == [1100, 2498]
    assert np.corrcoef(data.X[:, 50], data.X[:, 51])[0, 1] > 0.99
    scores = np.column_stack([ps.ken_stone(data.X, 2, pc=15).pc, np.ones(300)])
    predictions = scores @ np.linalg.lstsq(scores, data.y)[0]
    assert np.corrcoef(predictions, data.y)[0, 1] > 0.95


def test_load_nirsoil_reads_a_path(nirsoil):
    path = get_external_data_path("data/NIRsoil.RData")
    assert hashlib.sha256(path.read_bytes()).hexdigest() == datasets.NIRSOIL_SHA256
    data = datasets.load_nirsoil(path)
    np.testing.assert_allclose(data.X, nirsoil, rtol=1e-12)
    assert_array_equal(data.wavelengths, range(1100, 2500, 2))
    assert list(data.properties) == ["Nt", "Ciso", "CEC", "train"]


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serve the minimal file on the loopback interface, in place of NIRsoil's URL."""
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=MINIMAL_RDATA_PATH.parent
    )
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(
            datasets, "NIRSOIL_URL", f"http://127.0.0.1:{server.server_port}/tiny.RData"
        )
        monkeypatch.setenv("PROSPECT_SAMPLING_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def stop_server(server):
    server.shutdown()
    server.server_close()


def test_load_nirsoil_downloads_once(server, monkeypatch):
    monkeypatch.setattr(
        datasets, "NIRSOIL_SHA256", hashlib.sha256(MINIMAL_RDATA_PATH.read_bytes()).hexdigest()
    )
    assert_array_equal(datasets.load_nirsoil().y, [1, np.nan, 3])
    stop_server(server)
    assert_array_equal(datasets.load_nirsoil().X * 8, [[1, 4], [2, 5], [3, 6]])


def test_load_nirsoil_discards_a_download_with_another_checksum(server, tmp_path):
    with pytest.raises(ValueError, match="SHA256"):
        datasets.load_nirsoil()
    assert not list(tmp_path.iterdir())


def test_load_nirsoil_suggests_workarounds_when_offline(server):
    stop_server(server)
    with pytest.raises(OSError, match=r"offline.*load_nirsoil\(path\).*make_spectra"):
        datasets.load_nirsoil()


def test_load_nirsoil_rejects_another_file():
    with pytest.raises(ps.FileFormatError, match="not prospectr's"):
        datasets.load_nirsoil(ROOT / "LICENSE")


def test_load_nirsoil_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ImportError, match=r"prospect_sampling\[data\]"):
        datasets.load_nirsoil(MINIMAL_RDATA_PATH)
