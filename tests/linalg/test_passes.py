"""The product kernels against NumPy, across every tile, panel, batch and block boundary."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_triangular

from prospect_sampling._base import tuning
from prospect_sampling._base.parallel import THREAD_COUNT
from prospect_sampling._blocks.block_matrix import BlockMatrix, MatrixSource
from prospect_sampling._linalg import passes
from prospect_sampling._linalg.matmul import multiply_packed, orthonormalize_rows, pack_panels

ROW_COUNTS = st.integers(1, 300)
COLUMN_COUNTS = st.integers(1, 50)
VECTOR_COUNTS = st.integers(1, 35)


def make_matrix(row_count, column_count):
    """Return a transformed matrix with excluded rows, and its values."""
    generator = np.random.default_rng([row_count, column_count])
    values = generator.normal(size=(row_count + 5, column_count))
    values.flags.writeable = False
    included = np.sort(generator.permutation(len(values))[:row_count])
    offset, scale = generator.normal(size=(2, column_count))
    matrix = BlockMatrix([MatrixSource(values, included)]).with_transform(offset, scale)
    return matrix, (values[included] - offset) * scale


@given(ROW_COUNTS, COLUMN_COUNTS, VECTOR_COUNTS)
def test_weighted_projection_does_not_depend_on_batches(row_count, column_count, vector_count):
    matrix, _ = make_matrix(row_count, column_count)
    generator = np.random.default_rng(1)
    vectors = generator.normal(size=(vector_count, column_count))
    weights = generator.normal(size=vector_count)
    expected = passes.project_rows(matrix, vectors * weights[:, None])
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(tuning, "PROJECTION_BATCH_ELEMENTS", 1)
        assert_array_equal(passes.project_rows(matrix, vectors, weights), expected)


@given(ROW_COUNTS, COLUMN_COUNTS, VECTOR_COUNTS)
def test_products_match_numpy(both_threshold_settings, row_count, column_count, vector_count):
    matrix, X = make_matrix(row_count, column_count)
    vectors = np.random.default_rng(1).normal(size=(vector_count, column_count))
    assert_allclose(passes.project_rows(matrix, vectors), X @ vectors.T, atol=1e-12)
    assert_allclose(passes.multiply_gram(matrix, vectors), vectors @ X.T @ X, atol=1e-10)
    assert_allclose(np.tril(passes.compute_gram(matrix)), np.tril(X.T @ X), atol=1e-11)
    r_factor = passes.compute_r_factor(matrix)
    assert_allclose(r_factor.T @ r_factor, X.T @ X, atol=1e-10)
    packed_product = multiply_packed(X, pack_panels(vectors))
    assert_allclose(packed_product[:, :vector_count], X @ vectors.T, atol=1e-12)


@given(ROW_COUNTS, COLUMN_COUNTS)
def test_solve_rows_matches_scipy(both_threshold_settings, row_count, column_count):
    _, X = make_matrix(row_count, column_count)
    lower = np.linalg.cholesky(X.T @ X + np.eye(column_count))
    solutions = X.copy()
    with THREAD_COUNT.set(2):
        passes.solve_rows_in_place(lower, solutions)
    assert_allclose(solutions, solve_triangular(lower, X.T, lower=True).T, atol=1e-11)


@pytest.mark.parametrize("thread_count", [2, 3, 16])
def test_sums_do_not_depend_on_threads(thread_count, low_thresholds, monkeypatch):
    monkeypatch.setattr(tuning, "MIN_GRAM_COLUMNS_PER_THREAD", 10)
    monkeypatch.setattr(tuning, "MAX_PENDING_RESULT_ELEMENTS", 1)
    matrix, X = make_matrix(900, 50)
    expected_gram = np.tril(passes.compute_gram(matrix))
    expected_product = passes.multiply_gram(matrix, X[:5])
    with THREAD_COUNT.set(thread_count):
        assert_array_equal(np.tril(passes.compute_gram(matrix)), expected_gram)
        assert_array_equal(passes.multiply_gram(matrix, X[:5]), expected_product)


def test_orthonormalize_rows_zeroes_dependent_rows():
    rows = np.array([[3.0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 0, 0]])
    assert_allclose(orthonormalize_rows(rows), [[1, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
