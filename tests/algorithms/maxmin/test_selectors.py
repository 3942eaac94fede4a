"""Every selector gives the result of the naive implementation, bit for bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._algorithms.maxmin import dispatch
from prospect_sampling._algorithms.maxmin.leaf_pass import LeafPass
from prospect_sampling._algorithms.maxmin.round_robin import select_round_robin
from prospect_sampling._base.execution import execution_context
from prospect_sampling._base.groups import Groups
from prospect_sampling._distances.base import DistanceCache
from prospect_sampling._distances.normed import EuclideanSpace

from ... import naive
from ...data_generators import DISTANCE_DATA_GENERATORS, make_dataset
from ...distances.spaces import SPACE_NAMES, make_feature_space, make_space

metrics = pytest.mark.parametrize("metric", ["euclid", "manhattan"])
kinds = pytest.mark.parametrize("kind", DISTANCE_DATA_GENERATORS)


def assert_same_selection(result, expected):
    assert result.model.tolist() == expected.rows
    assert_array_equal(result.distances, np.sqrt(expected.distances))


def check_samplers(X, metric):
    row_count = len(X)
    rdist = naive.compute_squared_distances(X, metric=metric)
    for workers, k in [(1, 6), (1, 60), (3, row_count)]:
        assert_same_selection(
            ps.ken_stone(X, k, metric, workers=workers), naive.ken_stone(rdist, k)
        )

        result = ps.voronoi_fps(X, k, init=7, metric=metric, workers=workers)
        expected = naive.select_farthest_points(rdist, k, [7])
        assert_same_selection(result, expected)
        assert_array_equal(result.cell, rdist[expected.rows].argmin(axis=0))
        assert_array_equal(result.nearest, np.sqrt(expected.nearest))

        result = ps.duplex(X, k // 2, metric, workers=workers)
        assert (result.model.tolist(), result.test.tolist()) == naive.duplex(rdist, k // 2)

    group = np.random.default_rng(X.size).integers(90, size=row_count)
    for init in [[], [5], range(299, 250, -1)]:
        for labels in [None, group]:
            result = ps.ken_stone(X, 170, metric, group=labels, init=init)
            assert_same_selection(result, naive.ken_stone(rdist, 170, init, labels))
    result = ps.duplex(X, 150, metric, group=group)
    assert (result.model.tolist(), result.test.tolist()) == naive.duplex(rdist, 150, group)
    for sizes in [(200, 30), (20, row_count - 20)]:
        result = ps.duplex(X, sizes[0], metric, test_size=sizes[1])
        expected_sets = naive.select_round_robin(rdist, sizes)
        assert [result.model.tolist(), result.test.tolist()] == expected_sets


@kinds
@pytest.mark.parametrize("column_count", [1, 3, 9, 100])  # Trees, a leaf pass, and a basis.
@metrics
def test_samplers_match_naive_with_bounds(kind, column_count, metric, low_thresholds):
    X = make_dataset(kind, 300, column_count)
    # Each dtype and each rescaled view is another compilation, and is read alike by all metrics.
    if metric == "manhattan":
        X = make_feature_space(X).matrix.to_numpy()
    check_samplers(X, metric)


@kinds
@pytest.mark.parametrize("column_count", [3, 32, 100])  # A remainder, whole vectors, and both.
@metrics
def test_samplers_match_naive_by_brute_force(kind, column_count, metric, monkeypatch):
    monkeypatch.setattr(dispatch, "choose_selector", lambda space: "brute_force")
    check_samplers(make_dataset(kind, 301, column_count), metric)


@pytest.mark.large
@pytest.mark.parametrize("kind", ["spectra", "ties", "tight clusters", "sphere"])
@pytest.mark.parametrize("shape", [(3000, 4), (2600, 110), (451, 700)])
@metrics
def test_samplers_match_naive_at_default_thresholds(kind, shape, metric):
    X = make_dataset(kind, *shape)
    rdist = naive.compute_squared_distances(X, metric=metric)
    assert_same_selection(
        ps.ken_stone(X, len(X), metric, workers=2), naive.ken_stone(rdist, len(X))
    )
    result = ps.voronoi_fps(X, len(X) // 3, metric=metric, workers=1)
    expected = naive.select_farthest_points(rdist, len(X) // 3)
    assert_same_selection(result, expected)
    assert_array_equal(result.cell, rdist[expected.rows].argmin(axis=0))


@pytest.mark.parametrize("space_name", SPACE_NAMES)
@given(
    kind=st.sampled_from(list(DISTANCE_DATA_GENERATORS)),
    row_count=st.integers(16, 330),
    seed=st.integers(0, 99),
    group_size=st.sampled_from([None, 2, 5]),
    steps=st.lists(st.tuples(st.booleans(), st.integers(1, 130)), min_size=1, max_size=4),
)
def test_selector_resumes_after_any_sequence_of_calls(
    space_name, kind, row_count, seed, group_size, steps, low_thresholds
):
    """Forced rows, greedy selection and assignments alternate, across every batch limit."""
    space, rdist = make_space(space_name, kind, row_count, seed)
    rng = np.random.default_rng(seed)
    codes = None
    if group_size:
        codes = np.unique(
            rng.integers(row_count // group_size, size=row_count), return_inverse=True
        )[1]
    groups = None if codes is None else Groups.from_codes(codes)
    selector = dispatch.create_selector(space, np.zeros(row_count, bool), groups)
    expected = naive.NaiveSelector(rdist, np.ones(row_count, bool), codes)
    with execution_context(1 + seed % 3, False):
        for is_forced, count in [(True, 1), *steps]:
            if is_forced:
                rows = rng.permutation(np.flatnonzero(~selector.is_selected))[:count]
                selector.add_rows(rows)
                expected.add_rows(rows)
            else:
                selector.select_until(len(selector) + count)
                expected.select_until(len(expected.rows) + count)
            assert selector.selected_indices.tolist() == expected.rows
            if count % 2:
                center_indices, nearest_rdist = selector.get_assignments()
                assert_array_equal(center_indices, rdist[expected.rows].argmin(axis=0))
                assert_array_equal(nearest_rdist, expected.nearest)
        expected_distances = space.rdist_to_dist(np.array(expected.distances))
        assert_array_equal(selector.get_selection_distances(), expected_distances)


@pytest.mark.parametrize("space_name", SPACE_NAMES)
@pytest.mark.parametrize(
    "selector_count", [2, *(pytest.param(count, marks=pytest.mark.slow) for count in (5, 13))]
)
@pytest.mark.parametrize("codes", [None, np.arange(260) % 70, np.arange(260) // 5])
def test_round_robin_matches_naive(space_name, selector_count, codes, both_threshold_settings):
    space, rdist = make_space(space_name, "ties", 260)
    sizes = [260 // selector_count - 3 * (index % 3) for index in range(selector_count)]
    is_selected = np.zeros(260, bool)
    groups = None if codes is None else Groups.from_codes(codes)
    selectors = [dispatch.create_selector(space, is_selected, groups) for _ in sizes]
    for selector in selectors:
        selector.add_farthest_pair()
    select_round_robin(selectors, sizes)
    actual = [selector.selected_indices.tolist() for selector in selectors]
    assert actual == naive.select_round_robin(rdist, sizes, codes)


@pytest.mark.parametrize("space_name", SPACE_NAMES)
def test_selector_continues_below_an_earlier_threshold(space_name, both_threshold_settings):
    space, rdist = make_space(space_name, "spectra", 250)
    expected = naive.select_farthest_points(rdist, 250)
    selector = dispatch.create_selector(space, np.zeros(250, bool))
    selector.add_rows(np.array([0]))
    for size in (10, 90, 91, 200):
        min_rdist = expected.distances[size] or 5e-324
        selector.select_until(250, min_rdist)
        expected_size = np.count_nonzero(np.array(expected.distances) >= min_rdist)
        assert selector.selected_indices.tolist() == expected.rows[:expected_size]


@pytest.mark.large
def test_voronoi_fps_cells_survive_a_long_resume():
    X = np.random.default_rng(0).normal(size=(10_000, 10))
    uninterrupted = ps.voronoi_fps(X, 3100)
    resumed = ps.voronoi_fps(X, 3100, init=uninterrupted.model[:3000])
    for name in ("model", "distances", "cell", "nearest"):
        assert_array_equal(getattr(resumed, name), getattr(uninterrupted, name))
    extended = ps.voronoi_fps(X[3000:], 50, init=[5, 6], existing=X[:3000])
    assert_array_equal(extended.cell[extended.model], range(50))


@pytest.mark.parametrize(
    ("space_name", "row_count", "expected"),
    [
        ("euclid", 200, "brute_force"),
        ("tanimoto", 200, "brute_force"),
        ("euclid in 3 columns", 1000, "kdtree"),
        ("euclid in 3 columns", 800, "kdtree"),
        ("euclid in 9 columns", 800, "brute_force"),
        ("euclid in 9 columns", 1000, "leaf_batched"),
        ("euclid", 1000, "batched"),
        ("manhattan", 1000, "batched"),
        ("tanimoto", 1000, "batched"),
        ("spxy", 1000, "batched"),
        ("callable", 200, "triangle_inequality"),
    ],
)
def test_choose_selector_follows_type_and_shape(space_name, row_count, expected):
    assert dispatch.choose_selector(make_space(space_name, "normal", row_count)[0]) == expected


@pytest.mark.large
def test_leaf_pass_matches_lazy_updates_at_default_thresholds(monkeypatch):
    X = make_dataset("spectra", 14_000, 10)
    batch_sizes = []
    update_assignments = LeafPass.update_assignments

    def count_centers(self, centers):
        batch_sizes.append(len(centers.points))
        update_assignments(self, centers)

    monkeypatch.setattr(LeafPass, "update_assignments", count_centers)
    actual = ps.voronoi_fps(X, 9000)
    assert sum(batch_sizes) > 5000
    monkeypatch.setattr(dispatch, "choose_selector", lambda space: "batched")
    expected = ps.voronoi_fps(X, 9000)
    for name in ("model", "distances", "cell", "nearest"):
        assert_array_equal(getattr(actual, name), getattr(expected, name))


@pytest.mark.large
def test_lazy_updates_skip_most_centers():
    X = make_dataset("normal", 20_000, 40)
    space = EuclideanSpace(make_feature_space(X))
    selector = dispatch.create_selector(space, np.zeros(len(X), bool))
    selector.add_rows(np.array([0]))
    selector.select_until(400)
    update_counts = np.concatenate([state.update_counts for state in selector._block_assignments])
    assert update_counts.mean() < 0.3 * 400


def test_brute_force_fills_only_the_rows_that_a_small_selection_needs(monkeypatch):
    X = make_dataset("normal", 250, 30)
    monkeypatch.delattr(DistanceCache, "fill_matrix")
    expected = naive.select_farthest_points(naive.compute_squared_distances(X), 6)
    assert ps.voronoi_fps(X, 6).model.tolist() == expected.rows
