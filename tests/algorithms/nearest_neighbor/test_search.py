"""Nearest-neighbor queries, against the full distance matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prospect_sampling._algorithms.nearest_neighbor.search import find_nearest_neighbors
from prospect_sampling._base import tuning
from prospect_sampling._base.execution import execution_context

from ...data_generators import make_dataset

pytestmark = pytest.mark.large

KINDS = ["normal", "ties", "near ties", "duplicates", "offset", "tight clusters", "heavy tails"]


def compute_squared_distance_matrix(points, reference_points):
    """Sum the columns in order, as the kernel does, so that ties are the same."""
    squared_distances = np.zeros((len(points), len(reference_points)))
    for column, reference_column in zip(points.T, reference_points.T, strict=True):
        squared_distances += (column[:, None] - reference_column) ** 2
    return squared_distances


@given(st.sampled_from(KINDS), st.sampled_from([8, 17, 97, 700]), st.sampled_from([1, 2, 5, 20]))
def test_find_nearest_neighbors_matches_naive_among_other_rows(kind, row_count, column_count):
    points = make_dataset(kind, row_count, column_count)
    expected = compute_squared_distance_matrix(points, points)
    np.fill_diagonal(expected, np.inf)
    neighbors, squared_distances = find_nearest_neighbors(points)
    assert_array_equal(neighbors, expected.argmin(axis=1))
    assert_array_equal(squared_distances, expected.min(axis=1))


@given(st.sampled_from(KINDS), st.sampled_from([1, 16, 97, 700]), st.sampled_from([1, 2, 5, 20]))
def test_find_nearest_neighbors_matches_naive_in_reference(kind, reference_count, column_count):
    points, reference = np.split(make_dataset(kind, 50 + reference_count, column_count), [50])
    expected = compute_squared_distance_matrix(points, reference)
    neighbors, squared_distances = find_nearest_neighbors(points, reference)
    assert_array_equal(neighbors, expected.argmin(axis=1))
    assert_array_equal(squared_distances, expected.min(axis=1))


def test_find_nearest_neighbors_is_independent_of_tasks_and_threads(monkeypatch):
    points = make_dataset("ties", 900, 4)
    expected = find_nearest_neighbors(points)
    monkeypatch.setattr(tuning, "MAX_NEAREST_NEIGHBOR_TASK_ELEMENTS", 10 * points.size)
    with execution_context(2, False):
        assert_array_equal(find_nearest_neighbors(points), expected)


def test_find_nearest_neighbors_gives_lowest_other_index_among_equal_rows():
    neighbors, squared_distances = find_nearest_neighbors(np.ones((5000, 2)))
    assert neighbors.tolist() == [1] + [0] * 4999
    assert not squared_distances.any()
