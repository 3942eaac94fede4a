"""`exclude` removes rows from every computation, and `existing` adds selected samples."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._samplers.registry import SAMPLERS

from .. import naive
from .helpers import SPECTRA as X
from .helpers import get_sampler_names, run_sampler

EXTRA_ARGUMENTS = {
    "ken_stone": {"k": 20, "pc": 3},
    "duplex": {"k": 0.2, "metric": "euclid"},
    "naes": {"k": 5, "method": 2},
    "puchwein": {"pc": 3, "details": True},
    "shenk_west": {"pc": 3, "rm_outlier": True},
    "voronoi_fps": {"k": 20},
    "spxy": {"k": 20},
}
FILL_VALUES = {"pc": np.nan, "nearest": np.nan, "cell": -1, "cluster": -1}


@pytest.mark.parametrize("name", SAMPLERS)
def test_exclude_equals_deleting_rows(name, low_thresholds):
    def select_rows(data, **arguments):
        arguments |= SAMPLERS[name].filter_arguments(y=data[:, 3] ** 2)
        return run_sampler(name, data, **EXTRA_ARGUMENTS.get(name, {}), **arguments)

    mask = np.arange(len(X)) % 7 == 0
    included = np.flatnonzero(~mask)
    expected = select_rows(X[included])
    for exclude in (mask, np.flatnonzero(mask)[::-1].tolist()):
        result = select_rows(np.where(mask[:, None], np.nan, X), exclude=exclude)
        assert_array_equal(result.model, included[expected.model])
        assert_array_equal(result.test, included[expected.test])
        expected_excluded = np.union1d(np.flatnonzero(mask), included[expected.excluded])
        assert_array_equal(result.excluded, expected_excluded)
        for field, fill_value in FILL_VALUES.items():
            if getattr(expected, field, None) is not None:
                assert_array_equal(getattr(result, field)[included], getattr(expected, field))
                assert_array_equal(getattr(result, field)[mask], fill_value)


def test_exclude_allows_missing_group():
    assert ps.ken_stone(X[:5], 2, "euclid", group=[1, None, 2, 3, 4], exclude=1).excluded == [1]


def test_exclude_allows_missing_distances():
    distances = cdist(X, X)
    distances[3] = np.nan
    distances[:, 3] = np.nan
    expected = ps.ken_stone(X, 9, "euclid", exclude=3).model
    assert_array_equal(ps.ken_stone(distances, 9, "precomputed", exclude=3).model, expected)


@pytest.mark.parametrize("pc", [None, 3])
@pytest.mark.parametrize("sampler", [ps.ken_stone, ps.voronoi_fps])
def test_existing_samples_are_extended(sampler, pc, both_threshold_settings):
    new_samples = X[:100]
    existing = X[100:].astype(np.float32)
    points = np.vstack([new_samples, existing])
    if pc is not None:
        points = naive.compute_scores(points, pc, whiten=False)
    squared_distances = naive.compute_squared_distances(points)
    expected = naive.select_farthest_points(squared_distances, 60 + 15, range(100, 160))

    result = sampler(new_samples, 15, metric="euclid", pc=pc, existing=existing)
    assert result.model.tolist() == expected.rows[60:]
    assert_allclose(result.distances, np.sqrt(expected.distances[60:]))
    assert sorted([*result.model, *result.test]) == list(range(100))
    if pc is not None:
        assert_allclose(result.existing_pc, points[100:])
    if sampler is ps.voronoi_fps:
        nearest_centers = squared_distances[expected.rows, :100].argmin(axis=0)
        assert_array_equal(result.cell, np.maximum(nearest_centers - 60, -1))
    assert sampler(new_samples, 15, init=0, existing=existing).model[0] == 0


def test_shenk_west_skips_neighbors_of_existing_samples():
    result = ps.shenk_west(X[:130], 0.2, pc=3, existing=X[130:])
    assert result.model.tolist() == naive.shenk_west(naive.compute_scores(X, 3), 0.2, existing=30)
    assert len(ps.shenk_west(X, pc=3, existing=X).model) == 0


@pytest.mark.parametrize("name", get_sampler_names("existing"))
@pytest.mark.parametrize(
    "existing", [X[:0], [], pd.DataFrame(), pd.DataFrame(X)[:0], pa.table({"a": np.empty(0)})]
)
def test_existing_without_rows_is_ignored(name, existing):
    expected = run_sampler(name, X, pc=3)
    result = run_sampler(name, X, pc=3, existing=existing)
    assert_array_equal(result.model, expected.model)
    assert result.existing_pc is None


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, pa.table])
def test_existing_accepts_pyarrow_table(convert):
    frame = pd.DataFrame(X).rename(columns=str)
    expected = ps.ken_stone(X[:100], 9, pc=3, existing=X[100:])
    result = ps.ken_stone(convert(frame[:100]), 9, pc=3, existing=pa.table(frame[100:]))
    assert_array_equal(result.model, expected.model)
