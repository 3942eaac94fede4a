"""Blocks, statistics, row readers and duplicates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base import tuning
from prospect_sampling._base.parallel import THREAD_COUNT
from prospect_sampling._blocks.block_matrix import BlockMatrix, MatrixSource
from prospect_sampling._blocks.duplicates import find_duplicate_rows
from prospect_sampling._blocks.row_reader import RowReader
from prospect_sampling._blocks.row_view import view_array
from prospect_sampling._linalg.pca import fit_pca

from ..data_generators import make_dataset


class RecordingReader(RowReader):
    """Reads from an array, and records the size of each read."""

    def __init__(self, values):
        super().__init__(values.shape)
        self.values = values
        self.read_sizes = []

    def read_rows(self, row_indices):
        self.read_sizes.append(len(row_indices))
        return self.values[row_indices]


@given(st.integers(1, 70), st.integers(1, 40), st.sampled_from(["normal", "offset", "float32"]))
def test_statistics_match_numpy(both_threshold_settings, row_count, column_count, kind):
    values = make_dataset(kind, row_count, column_count)
    statistics = BlockMatrix.from_array(values).statistics
    X = values.astype(float)
    assert_array_equal(statistics.minimum, X.min(axis=0))
    assert_array_equal(statistics.maximum, X.max(axis=0))
    assert_array_equal(statistics.max_abs, abs(X).max(axis=0))
    assert statistics.global_max_abs == abs(X).max()
    assert_allclose(statistics.mean, X.mean(axis=0), atol=1e-14)
    assert_allclose(statistics.sum_squared_deviations, (X - X[0]).var(axis=0) * row_count)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("position", [(0, 0), (0, 20), (17, 3), (48, 20)])
def test_statistics_detect_a_nonfinite_element(value, position, both_threshold_settings):
    X = make_dataset("normal", 49, 21)
    X[position] = value
    assert BlockMatrix.from_array(X).statistics.global_max_abs == np.inf


@pytest.mark.parametrize("result_row_count", [1, 700])
@pytest.mark.parametrize("row_count", [1, 825, 100_000, 3_000_000])
def test_fixed_partition_is_bounded_and_independent_of_threads(row_count, result_row_count):
    matrix = BlockMatrix.from_array(np.broadcast_to(0.0, (row_count, 700)))
    sizes = [block.size for block in matrix.with_fixed_partition(result_row_count).blocks]
    with THREAD_COUNT.set(5):
        blocks = matrix.with_fixed_partition(result_row_count).blocks
    assert [block.size for block in blocks] == sizes
    assert sum(sizes) == row_count
    assert max(sizes) * 700 <= tuning.MAX_BLOCK_ELEMENTS
    assert len(sizes) % 16 == 0 or row_count < 100_000


def test_row_reader_is_read_in_bounded_blocks(monkeypatch, pca_solver, several_blocks):
    monkeypatch.setattr(tuning, "MAX_BLOCK_ELEMENTS", 130 * 130)
    X = make_dataset("spectra", 600, 130)
    reader = RecordingReader(X)
    included = np.delete(np.arange(600), [0, 77])
    streamed, in_memory = (
        BlockMatrix([MatrixSource(values, included), MatrixSource(X[:3] + 1, np.arange(3))])
        for values in (reader, X)
    )
    actual = fit_pca(streamed, 3, center=True, scale=True)
    expected = fit_pca(in_memory, 3, center=True, scale=True)
    assert actual.solver == pca_solver
    assert_array_equal(actual.loadings, expected.loadings)
    assert_array_equal(actual.compute_residuals(streamed), expected.compute_residuals(in_memory))
    assert_array_equal(streamed.take_rows(np.array([599, 0])), [X[1] + 1, X[1]])
    assert_array_equal(np.asarray(reader), X)
    assert max(reader.read_sizes) <= 130


def test_large_row_reader_rejects_random_access(monkeypatch):
    matrix = BlockMatrix([MatrixSource(RecordingReader(np.eye(4)), np.arange(4))])
    monkeypatch.setattr(tuning, "MAX_IN_MEMORY_ELEMENTS", 15)
    with pytest.raises(ps.InputError, match=r"This cannot be streamed.*use that"):
        matrix.check_random_access("This", "use that")


@given(st.integers(1, 200), st.integers(1, 5))
def test_find_duplicate_rows_matches_unique(row_count, column_count):
    X = make_dataset("ties", row_count, column_count)
    first_indices = np.unique(X, axis=0, return_index=True)[1]
    assert_array_equal(np.flatnonzero(~find_duplicate_rows(view_array(X))), np.sort(first_indices))


def test_find_duplicate_rows_is_exact_for_extreme_values():
    X = np.array([[0.0, 1], [-3.4e38, 1], [1e-200, 1], [-0.0, 1], [1e-200, 1]])
    assert find_duplicate_rows(view_array(X)).tolist() == [False, False, False, True, True]
