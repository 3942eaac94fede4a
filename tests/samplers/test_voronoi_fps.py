"""The options that only `voronoi_fps` has."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import prospect_sampling as ps

from .. import naive
from ..data_generators import make_dataset
from .helpers import SMALL_SPECTRA, SPECTRA


def test_voronoi_fps_resumes_from_earlier_model():
    expected = ps.voronoi_fps(SMALL_SPECTRA, 30)
    resumed = ps.voronoi_fps(SMALL_SPECTRA, 30, init=ps.voronoi_fps(SMALL_SPECTRA, 20).model)
    for name in ("model", "distances", "cell", "nearest"):
        assert_array_equal(getattr(resumed, name), getattr(expected, name))


@pytest.mark.parametrize(("seed", "expected_row"), [(0, 0), (1, 37), (5, 35), (42, 38)])
def test_voronoi_fps_random_init_matches_skmatter(seed, expected_row):
    # Recorded from skmatter 0.4.1: VoronoiFPS(initialize="random", random_state=seed), 40 rows.
    assert ps.voronoi_fps(SMALL_SPECTRA, 2, "random", seed=seed).model[0] == expected_row


@pytest.mark.parametrize(
    ("metric", "scipy_metric"), [("euclid", "euclidean"), ("manhattan", "cityblock")]
)
def test_voronoi_fps_medoid_init_minimizes_summed_distance(metric, scipy_metric):
    included = SPECTRA[10:120]
    medoid = 10 + cdist(included, included, scipy_metric).sum(axis=1).argmin()
    arguments = {"metric": metric, "exclude": range(10), "existing": SPECTRA[120:] + 5}
    result = ps.voronoi_fps(SPECTRA[:120], 8, "medoid", **arguments)
    assert result.init.tolist() == [medoid]
    assert_array_equal(result.model, ps.voronoi_fps(SPECTRA[:120], 8, medoid, **arguments).model)


@pytest.mark.parametrize("kind", ["spectra", "ties", "duplicates"])
@pytest.mark.parametrize("column_count", [3, 20])
@pytest.mark.parametrize("existing_count", [0, 7])
def test_voronoi_fps_with_groups_matches_naive_selection(
    kind, column_count, existing_count, both_threshold_settings
):
    points = make_dataset(kind, 150 + existing_count, column_count)
    squared_distances = naive.compute_squared_distances(points)
    group = np.arange(150) % 45
    existing_indices = 150 + np.arange(existing_count)
    is_unselected = np.ones(len(points), bool)
    expected = naive.NaiveSelector(squared_distances, is_unselected, np.r_[group, existing_indices])
    expected.add_rows(existing_indices).add_rows([50]).select_until(existing_count + 40)

    result = ps.voronoi_fps(points[:150], 40, 50, group=group, existing=points[150:])
    assert result.model.tolist() == expected.rows[existing_count:]
    assert_allclose(result.distances, np.sqrt(expected.distances[existing_count:]))
    to_selected = squared_distances[expected.rows, :150]
    assert_array_equal(result.cell, np.maximum(to_selected.argmin(axis=0) - existing_count, -1))
    assert_allclose(result.nearest, np.sqrt(to_selected.min(axis=0)))


@pytest.mark.parametrize("metric", ["euclid", "tanimoto"])
def test_voronoi_fps_without_cells_selects_same_rows(metric, both_threshold_settings):
    bits = np.random.default_rng(0).random((300, 90)) < 0.2
    expected = ps.voronoi_fps(bits, 40, metric=metric)
    result = ps.voronoi_fps(bits, 40, metric=metric, cells=False)
    assert_array_equal(result.model, expected.model)
    assert_array_equal(result.distances, expected.distances)
    assert result.cell is None
    assert result.nearest is None
