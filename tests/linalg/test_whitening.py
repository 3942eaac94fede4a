"""Mahalanobis distances without PCA."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import prospect_sampling as ps
from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._linalg.scaling import standardize_columns
from prospect_sampling._linalg.whitening import whiten_by_cholesky, whiten_by_svd, whiten_columns

from .. import naive
from ..data_generators import make_dataset
from .helpers import make_decaying_spectrum


def autoscale_columns(X):
    return standardize_columns(BlockMatrix.from_array(X), center=True, scale=True)


def assert_same_distances(actual, expected, tolerance):
    assert actual.shape == expected.shape
    assert_allclose(pdist(actual), pdist(expected), atol=tolerance)


@pytest.mark.parametrize("column_count", [2, 13, 40])
@pytest.mark.parametrize("condition_number", [1, 1e2, 1e5, 1e8, 1e11])
def test_cholesky_whitening_is_as_accurate_as_svd(column_count, condition_number):
    decay = condition_number ** (-1 / (column_count - 1))
    standardized = autoscale_columns(make_decaying_spectrum(150, column_count, decay) - 3)
    white = whiten_by_cholesky(standardized)
    assert_allclose(white.T @ white / 149, np.eye(column_count), atol=1e-9)
    assert_same_distances(white, whiten_by_svd(standardized), max(1e-10, 1e-14 * condition_number))


def test_cholesky_whitening_drops_the_dependent_column_of_normalized_spectra():
    X = make_dataset("spectra", 200, 40)
    standardized = autoscale_columns(
        (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    )
    white = whiten_by_cholesky(standardized)
    assert white.shape == (200, 39)
    assert_same_distances(white, whiten_by_svd(standardized), 1e-9)


@given(
    seed=st.integers(0, 999),
    rank=st.integers(1, 30),
    extra_count=st.integers(0, 9),
    is_binary=st.booleans(),
)
def test_whitening_finds_the_rank_of_dependent_columns(seed, rank, extra_count, is_binary):
    """Rounding errors of indicator columns lie in the span of other indicator columns."""
    generator = np.random.default_rng(seed)
    if is_binary:
        independent = np.eye(rank + 1)[np.arange(100) % (rank + 1), 1:]
    else:
        independent = generator.normal(size=(100, rank))
    dependent = independent @ generator.integers(-1, 2, (rank, extra_count)) / 3
    X = generator.permutation(np.hstack([independent, dependent]), axis=1)
    expected = naive.compute_scores(independent, rank)
    assert_same_distances(whiten_columns(autoscale_columns(X)), expected, 1e-9)


def test_cholesky_whitening_leaves_an_uncertain_rank_to_the_svd():
    standardized = autoscale_columns(make_decaying_spectrum(100, 40, 0.3))
    assert whiten_by_cholesky(standardized) is None
    assert_array_equal(whiten_columns(standardized), whiten_by_svd(standardized))


def test_mahalanobis_ignores_units_constants_and_dependent_columns():
    X = make_decaying_spectrum(120, 5, 0.5)
    expected = naive.ken_stone(cdist(X, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T))), 25)
    for variant in [
        X,
        X * [1e-9, 1, 1e9, 1e-200, 1e100],
        np.column_stack([X, np.full(120, 0.1), 1 - X.sum(axis=1)]),
        np.column_stack([X, X[:, 0] + X[:, 1]]) + 1e6,
    ]:
        result = ps.ken_stone(variant, 25)
        assert result.model.tolist() == expected.rows
        assert_allclose(result.distances, expected.distances, rtol=1e-6)
        assert result.pc is None


@pytest.mark.large
def test_whitening_does_not_depend_on_workers_and_equal_rows_stay_equal():
    X = make_dataset("spectra", 1500, 530)
    X[1000:] = X[:500]
    with pytest.warns(ps.SamplingWarning, match="almost equally"):
        ps.ken_stone(X[:1000], 2)
    serial = ps.ken_stone(X, 1002, workers=1)
    assert_array_equal(ps.ken_stone(X, 1002, workers=3).distances, serial.distances)
    assert serial.distances[-2:].tolist() == [0, 0]
