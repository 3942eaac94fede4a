import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import prospect_sampling as ps
from prospect_sampling._algorithms.neighbors.count_bounds import NeighborCountBounds
from prospect_sampling._algorithms.neighbors.radius_search import (
    RadiusNeighborIndex,
    select_by_neighbor_count,
)
from prospect_sampling._base import tuning
from prospect_sampling._base.execution import execution_context
from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._linalg.feature_space import rescale_to_safe_range

from ...data_generators import DATA_GENERATORS, make_dataset
from . import naive

parametrize_kinds = pytest.mark.parametrize("kind", DATA_GENERATORS)


def make_points(kind, row_count, column_count, seed=0):
    X = make_dataset(kind, row_count, column_count, seed).astype(float)
    return rescale_to_safe_range(BlockMatrix.from_array(X)).matrix.to_numpy()


def choose_squared_radii(rdist):
    """Return radii that are distances themselves, which tests the boundary of a neighborhood."""
    return np.quantile(rdist, [0.001, 0.02, 0.3, 1], method="nearest")


def compute_count_bounds(points, squared_radius):
    """Return the bound of each row before any leaf is ranked, and after all are."""
    index = RadiusNeighborIndex(points)
    bounds = NeighborCountBounds(index._tree, index._activate_all_rows(), squared_radius)
    with execution_context(workers=3, progress=False):
        while bounds.max_unranked_count > 1:
            bounds.rank_next_leaves()
    leaf_bounds = bounds._leaf_bounds[index._tree.row_to_leaf - len(bounds._leaf_bounds)]
    return leaf_bounds, np.maximum(bounds.argmax_tree.slot_values[index._tree.row_to_slot], 1)


@parametrize_kinds
@pytest.mark.parametrize("column_count", [1, 2, 7, 10, 17, 40])
def test_neighbor_selections_match_naive(kind, column_count, low_thresholds):
    points = make_points(kind, 400, column_count)
    rdist = naive.compute_rdist_matrix(points)
    rows = np.arange(len(points))
    index = RadiusNeighborIndex(points)
    for squared_radius in choose_squared_radii(rdist):
        is_neighbor = rdist <= squared_radius
        actual = select_by_neighbor_count(points, rows, squared_radius, points[:0])
        assert tuple(part.tolist() for part in actual) == naive.select_by_neighbor_count(
            is_neighbor
        )
        expected = naive.select_separated_rows(is_neighbor, rows)
        assert index.select_separated_rows(squared_radius).tolist() == expected


@given(
    row_count=st.integers(1, 300),
    column_count=st.integers(1, 12),
    existing_count=st.integers(0, 20),
    quantile=st.floats(0, 0.2),
)
def test_select_by_neighbor_count_resumes_across_kernel_calls(
    row_count, column_count, existing_count, quantile, low_thresholds, monkeypatch
):
    monkeypatch.setattr(tuning, "MAX_ELEMENTS_PER_KERNEL_CALL", 500)
    monkeypatch.setattr(tuning, "MAX_QUERIES_PER_COUNT_TASK", 8)
    points = make_points("normal", row_count + existing_count, column_count)
    rdist = naive.compute_rdist_matrix(points)
    squared_radius = np.quantile(rdist, quantile, method="nearest")
    is_neighbor = rdist <= squared_radius
    rows = np.arange(row_count)
    actual = select_by_neighbor_count(points, rows, squared_radius, points[row_count:])
    expected = naive.select_by_neighbor_count(is_neighbor, ~is_neighbor[row_count:].any(axis=0))
    assert tuple(part.tolist() for part in actual) == expected
    separated_rows = RadiusNeighborIndex(points).select_separated_rows(squared_radius)
    assert separated_rows.tolist() == naive.select_separated_rows(is_neighbor, range(len(points)))


@parametrize_kinds
@pytest.mark.parametrize("column_count", [1, 2, 3, 11, 40])
def test_count_bounds_hold(kind, column_count, low_thresholds):
    """On a lattice, many pairs are exactly one radius apart, so any missing margin loses some."""
    points = make_points(kind, 500, column_count)
    rdist = naive.compute_rdist_matrix(points)
    for squared_radius in choose_squared_radii(rdist):
        counts = (rdist <= squared_radius).sum(axis=1)
        leaf_bounds, row_bounds = compute_count_bounds(points, squared_radius)
        assert (leaf_bounds >= counts).all()
        assert (row_bounds >= counts).all()


@pytest.mark.parametrize("column_count", [1, 4, 9, 36])
def test_count_bounds_cover_the_worst_rounding(column_count, low_thresholds):
    """Along the diagonal, the rounding errors of all columns add up."""
    points = np.arange(300.0)[:, None].repeat(column_count, axis=1)
    for step_count in [1, 2, 5]:
        squared_radius = float(step_count**2 * column_count)
        counts = (naive.compute_rdist_matrix(points) <= squared_radius).sum(axis=1)
        assert (compute_count_bounds(points, squared_radius)[1] == counts).all()


@pytest.mark.parametrize("outlier", [0, 1e12, -3.4e38])
def test_count_bounds_stay_tight_beside_an_outlier(outlier, low_thresholds):
    points = make_dataset("normal", 800, 10)
    points[0, 3] = outlier
    counts = (naive.compute_rdist_matrix(points) <= 12).sum(axis=1)
    _, row_bounds = compute_count_bounds(points, 12.0)
    assert (row_bounds >= counts).all()
    assert row_bounds.sum() < 1.02 * counts.sum()


def test_select_by_neighbor_count_handles_tiny_remaining_rows(low_thresholds):
    points = np.vstack([np.ones((90, 2)), make_dataset("normal", 60, 2) * 1e-200])
    selected_rows, _ = select_by_neighbor_count(points, np.arange(150), 0.5, points[:0])
    assert selected_rows.tolist() == [0, 90]


@pytest.mark.parametrize(("d_min", "expected_count"), [(5e-324, 100), (1e307, 1)])
def test_shenk_west_handles_extreme_radii(d_min, expected_count, low_thresholds):
    assert len(ps.shenk_west(make_dataset("normal", 100, 4), d_min, pc=3).model) == expected_count


@pytest.mark.large
@parametrize_kinds
@pytest.mark.parametrize(("column_count", "d_min"), [(1, 0.01), (2, 0.05), (2, 0.6), (3, 0.3)])
def test_select_by_neighbor_count_ranks_leaves_lazily(kind, column_count, d_min, low_thresholds):
    points = make_points(kind, 1600, column_count)
    squared_radius = d_min * points.var(axis=0).sum()
    is_neighbor = naive.compute_rdist_matrix(points) <= squared_radius
    actual = select_by_neighbor_count(points, np.arange(1600), squared_radius, points[:0])
    assert tuple(part.tolist() for part in actual) == naive.select_by_neighbor_count(is_neighbor)


@pytest.mark.large
@pytest.mark.parametrize("pc", [10, 20])
def test_shenk_west_matches_naive_at_default_thresholds(pc):
    result = ps.shenk_west(make_dataset("normal", 1900, 24), 1.2, pc=pc, workers=2)
    assert result.model.tolist() == naive.run_shenk_west(result.pc, 1.2)


@parametrize_kinds
@pytest.mark.parametrize("workers", [1, 3])
def test_shenk_west_matches_naive(kind, workers, low_thresholds):
    result = ps.shenk_west(make_dataset(kind, 250, 12), 0.3, pc=3, workers=workers)
    assert result.model.tolist() == naive.run_shenk_west(result.pc, 0.3)
    assert sorted([*result.model, *result.test]) == list(range(250))


@pytest.mark.parametrize(
    ("kind", "pc"), [*((kind, 3) for kind in DATA_GENERATORS), ("normal", 12), ("sphere", 10)]
)
@pytest.mark.parametrize("workers", [1, 3])
def test_puchwein_matches_naive(kind, pc, workers, low_thresholds):
    X = make_dataset(kind, 250, 12)
    result = ps.puchwein(X, pc=pc, min_sel=3, details=True, workers=workers)
    loops = naive.run_puchwein(result.pc, 0.2, 3)
    assert [rows.tolist() for rows in result.details] == loops
    leverages = np.diag(result.pc @ np.linalg.pinv(result.pc))
    assert_allclose(result.leverage.obs, [leverages[rows].sum() for rows in loops], rtol=1e-6)
    assert result.model.tolist() == loops[result.leverage.diff.argmax()]
