"""Each bound must hold for every row. Duplicates and collinear rows leave no slack at all."""

import numpy as np
import pytest

from prospect_sampling._algorithms.facility_location.gain_bounds import GainBounder
from prospect_sampling._algorithms.facility_location.medoid import (
    MedoidSearch,
    compute_tangent_bounds,
    find_medoid,
)
from prospect_sampling._algorithms.facility_location.selector import FacilityLocationSelector
from prospect_sampling._base import tuning
from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._distances.normed import AngularSpace, EuclideanSpace, ManhattanSpace
from prospect_sampling._linalg.feature_space import rescale_to_safe_range

from ...data_generators import DATA_GENERATORS, make_dataset
from . import naive


def build_space(space_type, X):
    return space_type(rescale_to_safe_range(BlockMatrix.from_array(X.astype(float))))


def compute_rdist_matrix(space):
    return np.array([space.compute_rdist(None, row) for row in range(space.row_count)])


def assert_gain_bounds_hold(space, reference_rows):
    rdist = compute_rdist_matrix(space)
    reference_rdist = rdist[reference_rows].min(axis=0)
    differences = space.rdist_to_dist(reference_rdist) - space.rdist_to_dist(rdist)
    bounder = GainBounder(space, space.row_count)
    candidates = np.arange(space.row_count)

    bounder.set_reference(reference_rdist)
    assert (bounder.compute_bounds(candidates) >= np.maximum(differences, 0).sum(axis=1)).all()
    bounder.set_reference(reference_rdist, count_losses=True)
    assert (bounder.compute_bounds(candidates) >= differences.sum(axis=1)).all()


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize("column_count", [3, 100])
@pytest.mark.parametrize("space_type", [EuclideanSpace, ManhattanSpace, AngularSpace])
def test_gain_bounds_hold(kind, column_count, space_type, low_thresholds):
    X = make_dataset(kind, 150, column_count)
    space = build_space(space_type, X[X.any(axis=1)])
    assert_gain_bounds_hold(space, [5])
    assert_gain_bounds_hold(space, np.arange(0, 140, 9))


@pytest.mark.parametrize("distance", np.linspace(1, 2, 12))
def test_gain_bounds_cover_float32_summation(distance):
    """Most rows are at the sketch's center, so its own margin is 0, and all terms round alike."""
    X = np.zeros((400, 1))
    X[1] = distance
    assert_gain_bounds_hold(build_space(EuclideanSpace, X), [1])


@pytest.mark.parametrize("outlier", [1e-200, 1e12, -3.4e38, 1e150])
def test_gain_bounds_hold_beyond_the_range_of_float32(outlier):
    X = make_dataset("normal", 100, 4)
    X[[11, 12]] *= outlier
    space = build_space(EuclideanSpace, X)
    assert_gain_bounds_hold(space, [5])
    assert_gain_bounds_hold(space, [11])


def test_gain_bounds_hold_for_opposite_directions():
    angles = np.linspace(0, 2 * np.pi, 65)
    space = build_space(AngularSpace, np.column_stack([np.cos(angles), np.sin(angles)]))
    assert_gain_bounds_hold(space, [0])


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize("column_count", [1, 3, 40])
def test_tangent_bounds_hold(kind, column_count):
    space = build_space(EuclideanSpace, make_dataset(kind, 150, column_count))
    rdist = compute_rdist_matrix(space)
    sums = space.rdist_to_dist(rdist).sum(axis=1)
    for row in range(0, 150, 15):
        assert (compute_tangent_bounds(space, row, rdist[row]) <= sums).all()


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize("column_count", [1, 2, 20])
def test_find_medoid_with_tangent_planes_matches_naive(kind, column_count, monkeypatch):
    monkeypatch.setattr(tuning, "TANGENT_PLANE_COST", 2)
    monkeypatch.setattr(tuning, "TANGENT_BATCH_ELEMENTS", 64)
    space = build_space(EuclideanSpace, make_dataset(kind, 160, column_count))
    distances = space.rdist_to_dist(compute_rdist_matrix(space))
    assert find_medoid(space, 160) == naive.find_medoid(distances)
    assert find_medoid(space, 100) == naive.find_medoid(distances[:100, :100])


@pytest.mark.parametrize("outlier", [1e4, 1e9, 1e12, -3.4e38])
@pytest.mark.parametrize("space_type", [EuclideanSpace, ManhattanSpace])
def test_find_medoid_matches_naive_beside_outliers(outlier, space_type):
    X = make_dataset("normal", 200, 4)
    X[[20, 90], [0, 3]] = outlier
    space = build_space(space_type, X)
    distances = space.rdist_to_dist(compute_rdist_matrix(space))
    assert find_medoid(space, 200) == naive.find_medoid(distances)


@pytest.mark.large
@pytest.mark.parametrize("outlier", [0, 1e9, -3.4e38])
def test_medoid_search_evaluates_few_rows(outlier):
    X = make_dataset("normal", 5000, 3)
    X[7, 1] = outlier
    space = build_space(EuclideanSpace, X)
    search = MedoidSearch(space, 5000, GainBounder(space, 5000))
    search.find_medoid()
    assert search.evaluation_count < 50


@pytest.mark.large
@pytest.mark.parametrize("outlier", [1e9, 1e25, -3.4e38])
def test_selector_evaluates_few_rows_beside_an_outlier(outlier):
    X = make_dataset("normal", 2000, 5)
    X[700, 1] = outlier
    selector = FacilityLocationSelector(build_space(EuclideanSpace, X), 2000, 4)
    for _ in range(4):
        selector.add_rows(np.array([selector.find_next_row()]))
    assert selector.selected_indices[1] == 700
    assert selector.evaluation_count < 100


@pytest.mark.large
@pytest.mark.parametrize("kind", ["normal", "duplicates", "ties"])
def test_selector_evaluates_few_rows_per_selection(kind):
    space = build_space(EuclideanSpace, make_dataset(kind, 1000, 5))
    selector = FacilityLocationSelector(space, 1000, 1000)
    for _ in range(1000):
        selector.add_rows(np.array([selector.find_next_row()]))
    assert selector.evaluation_count < 10 * 1000
