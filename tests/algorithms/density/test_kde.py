"""The msd, against the direct sum of Gaussians."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import prospect_sampling as ps
from prospect_sampling._base import tuning

from ... import naive
from ...data_generators import make_dataset


@pytest.mark.parametrize("shape", [(2, 1), (3, 300), (5, 2), (38, 5), (3001, 2)])
@pytest.mark.parametrize("outlier_factor", [1, 30, 1e4])
def test_msd_matches_naive_for_any_bandwidth(shape, outlier_factor):
    X = np.random.default_rng(shape[0]).normal(size=shape)
    X[-1] *= outlier_factor
    assert_allclose(ps.coverage(X, [0], repeats=1).msd, naive.compute_msd(X, [0]), rtol=1e-10)


def test_msd_handles_columns_of_very_different_magnitude():
    X = make_dataset("spectra", 200, 12)[:, :2]
    expected = naive.compute_msd(X[:, 1:], [0, 1]) / 2 * 1e200
    assert_allclose(ps.coverage(X * [1, 1e-100], [0, 1]).msd, expected)
    assert ps.coverage(X * [1, 1e-200], [0, 1]).msd == np.inf


def test_msd_of_constant_column_is_zero():
    X = make_dataset("normal", 40, 1)
    with_constant = np.column_stack([X, np.full(40, 7.0)])
    assert_allclose(ps.coverage(with_constant, [0, 1]).msd, naive.compute_msd(X, [0, 1]) / 2)


def test_msd_is_independent_of_batch_sizes(monkeypatch):
    X = make_dataset("spectra", 60, 37)
    expected = ps.coverage(X, [0, 5, 9], repeats=1).msd
    monkeypatch.setattr(tuning, "MIN_DENSITY_BATCH_ELEMENTS", 0)
    monkeypatch.setattr(tuning, "DENSITY_READ_ELEMENTS", 7 * 37)
    monkeypatch.setattr(tuning, "MAX_DENSITY_TASK_COST", 8000)
    assert ps.coverage(X, [0, 5, 9], repeats=1, workers=2).msd == expected
