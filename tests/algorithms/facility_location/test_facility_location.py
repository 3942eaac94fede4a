import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._base import tuning

from ...data_generators import DATA_GENERATORS, make_dataset
from . import naive

SCIPY_METRICS = {"euclid": "euclidean", "manhattan": "cityblock"}


def assert_matches_naive(result, distances, k, existing_count=0, **options):
    model, mean_distances = naive.select_facilities(
        distances, k, existing_count=existing_count, **options
    )
    assert result.model.tolist() == model
    assert_allclose(result.mean_distances, mean_distances, rtol=1e-9)

    row_count = len(distances) - existing_count
    to_selected = distances[[*range(row_count, len(distances)), *model], :row_count]
    assert_allclose(result.nearest, to_selected.min(axis=0), rtol=1e-9)
    is_nearest = to_selected <= to_selected.min(axis=0) * (1 + 1e-12)
    is_nearest_cell = np.vstack([is_nearest[existing_count:], is_nearest[:existing_count].any(0)])
    assert is_nearest_cell[result.cell, np.arange(row_count)].all()


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize("column_count", [1, 3, 100])
@pytest.mark.parametrize("metric", SCIPY_METRICS)
def test_facility_location_matches_naive(kind, column_count, metric, low_thresholds, monkeypatch):
    monkeypatch.setattr(tuning, "MIN_GAIN_BATCH_SIZE", 3)
    monkeypatch.setattr(tuning, "MAX_GAIN_BATCH_SIZE", 40)
    X = make_dataset(kind, 141, column_count)
    result = ps.facility_location(X, 25, metric, pc=None, workers=2)
    assert_matches_naive(result, cdist(X, X, SCIPY_METRICS[metric]), 25)


@given(
    kind=st.sampled_from(["normal", "ties", "duplicates", "near ties"]),
    row_count=st.integers(8, 70),
    existing_count=st.integers(0, 3),
    init=st.lists(st.integers(0, 7), max_size=3, unique=True),
    has_groups=st.booleans(),
)
@pytest.mark.filterwarnings("ignore::prospect_sampling.SamplingWarning")
def test_facility_location_ranks_all_rows_as_naive(
    kind, row_count, existing_count, init, has_groups
):
    points = make_dataset(kind, row_count + existing_count, 2)
    group = np.random.default_rng(0).integers(25, size=row_count) if has_groups else None
    existing = points[row_count:] if existing_count else None
    result = ps.facility_location(
        points[:row_count], row_count, "euclid", None, init=init, group=group, existing=existing
    )
    distances = cdist(points, points)
    assert_matches_naive(result, distances, row_count, existing_count, init=init, group=group)
    assert result.init.tolist() == init


@pytest.mark.large
@pytest.mark.parametrize(("row_count", "column_count"), [(1500, 3), (1100, 300)])
def test_facility_location_matches_naive_at_default_thresholds(row_count, column_count):
    X = make_dataset("spectra", row_count, column_count)
    assert_matches_naive(ps.facility_location(X, 20, "euclid", None), cdist(X, X), 20)


@pytest.mark.parametrize("kind", ["normal", "spectra"])
def test_facility_location_sums_angular_distances(kind, low_thresholds):
    X = make_dataset(kind, 150, 6)
    directions = X / np.linalg.norm(X, axis=1, keepdims=True)
    chords = cdist(directions, directions)
    assert_matches_naive(ps.facility_location(X, 20, "angle", None), 2 * np.arcsin(chords / 2), 20)


@pytest.mark.parametrize(("metric", "base_metric"), [("cosine", "angle"), ("dice", "tanimoto")])
def test_facility_location_selects_by_the_base_metric_and_reports_its_own(metric, base_metric):
    X = make_dataset("normal", 300, 16)
    if metric == "dice":
        X = X > 0
    result = ps.facility_location(X, 20, metric, None)
    assert result.model.tolist() == ps.facility_location(X, 20, base_metric, None).model.tolist()
    nearest = np.minimum.accumulate(cdist(X[result.model], X, metric))
    assert result.nearest == pytest.approx(nearest[-1])
    assert result.mean_distances == pytest.approx(nearest.mean(axis=1))


@pytest.mark.parametrize("metric", ["tanimoto", "bit_tanimoto"])
def test_facility_location_takes_fingerprints_without_pca(metric, both_threshold_settings):
    bits = np.random.default_rng(0).random((90, 72)) < 0.3
    X = np.packbits(bits, axis=1) if metric == "bit_tanimoto" else bits
    distances = cdist(bits, bits, "jaccard")
    result = ps.facility_location(X, 15, metric)
    assert_matches_naive(result, distances, 15)
    assert result.pc is None


def test_facility_location_does_not_need_the_triangle_inequality():
    X = make_dataset("normal", 80, 3)
    distances = cdist(X, X, "sqeuclidean")
    assert_matches_naive(ps.facility_location(distances, 12, "precomputed"), distances, 12)
    result = ps.facility_location(X, 12, lambda rows, row: ((rows - row) ** 2).sum(axis=1), None)
    assert_matches_naive(result, distances, 12)


def test_facility_location_defaults_to_ten_whitened_components():
    result = ps.facility_location(make_dataset("spectra", 120, 30), 15)
    assert result.pc.shape == (120, 10)
    assert_allclose(result.pc.std(axis=0, ddof=1), 1)
    assert_matches_naive(result, cdist(result.pc, result.pc), 15)


@pytest.mark.parametrize(("excess", "expected"), [(1e-10, 1), (1e-8, 2)])
def test_facility_location_ties_gains_within_the_tolerance(excess, expected):
    result = ps.facility_location([[0], [-1], [1 + excess]], 2, "euclid", None, init=0)
    assert result.model.tolist() == [0, expected]


def test_facility_location_selects_equal_rows_in_order(both_threshold_settings):
    result = ps.facility_location(np.ones((40, 2)), 4, "euclid", None)
    assert result.model.tolist() == [0, 1, 2, 3]
    assert not result.mean_distances.any()
    assert not result.cell.any()


def test_facility_location_selects_a_single_row():
    assert ps.facility_location([[1, 2]], 1, "euclid", None).model.tolist() == [0]


def test_facility_location_resumes_from_an_earlier_model():
    X = make_dataset("spectra", 100, 20)
    expected = ps.facility_location(X, 20)
    resumed = ps.facility_location(X, 20, init=ps.facility_location(X, 8).model)
    assert_array_equal(resumed.model, expected.model)
    assert_array_equal(resumed.mean_distances, expected.mean_distances)
    assert_array_equal(resumed.cell, expected.cell)


def test_facility_location_treats_excluded_rows_as_absent():
    X = make_dataset("spectra", 100, 20)
    expected = ps.facility_location(X[10:], 12)
    X[:10] = np.nan
    result = ps.facility_location(X, 12, exclude=np.arange(10))
    assert_array_equal(result.model, expected.model + 10)
    assert_array_equal(result.cell, np.append([-1] * 10, expected.cell))
    assert_array_equal(result.nearest, np.append([np.nan] * 10, expected.nearest))


def test_facility_location_warns_if_groups_leave_no_test_row():
    with pytest.warns(ps.SamplingWarning, match="no row"):
        ps.facility_location([[0], [1], [5], [6]], 3, "euclid", None, group=list("aabb"))


@pytest.mark.parametrize("power", [-1000, -600, 450])
def test_facility_location_does_not_depend_on_the_unit(power, low_thresholds):
    X = make_dataset("spectra", 100, 8)
    expected = ps.facility_location(X, 15, "euclid", None)
    result = ps.facility_location(X * 2.0**power, 15, "euclid", None)
    assert_array_equal(result.model, expected.model)
    assert_array_equal(result.nearest, expected.nearest * 2.0**power)


def test_facility_location_reads_memory_maps_and_dask_arrays(tmp_path):
    dask_array = pytest.importorskip("dask.array")
    X = make_dataset("spectra", 200, 20)
    np.save(tmp_path / "X.npy", X)
    expected = ps.facility_location(X, 10, pc=4)
    for matrix in [np.load(tmp_path / "X.npy", mmap_mode="r"), dask_array.from_array(X, (37, 20))]:
        assert_array_equal(ps.facility_location(matrix, 10, pc=4).model, expected.model)


def test_facility_location_rejects_a_dask_array_without_pc():
    dask_array = pytest.importorskip("dask.array")
    with pytest.raises(ps.InputError, match="pc="):
        ps.facility_location(dask_array.from_array(np.eye(30)), 3, "euclid", None)


def test_facility_location_shows_progress(capsys):
    ps.facility_location(make_dataset("normal", 60, 3), 5, progress=True)
    stderr = capsys.readouterr().err
    assert "finding the medoid" in stderr
    assert "selecting" in stderr


@pytest.mark.large
def test_facility_location_holds_no_distance_matrix():
    X = make_dataset("normal", 4000, 3)
    ps.facility_location(X[:1000], 3)
    tracemalloc.start()
    try:
        ps.facility_location(X, 5)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 1000 * len(X)
