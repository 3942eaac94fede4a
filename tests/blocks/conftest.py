import pytest

from prospect_sampling._base import tuning
from prospect_sampling._linalg import pca


@pytest.fixture
def several_blocks(low_thresholds, monkeypatch):
    """Split small inputs into a few blocks."""
    monkeypatch.setattr(tuning, "MIN_ELEMENTS_PER_THREAD", 1000)


@pytest.fixture(params=["davidson", "gram", "qr"])
def pca_solver(request, monkeypatch):
    """Force each PCA solver in turn, and return its name."""
    monkeypatch.setattr(pca, "choose_pca_solver", lambda *_: request.param)
    monkeypatch.setattr(tuning, "GRAM_SOLVE_COST", 1e4)
    return request.param
