import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._algorithms.kmeans import hartigan_wong
from prospect_sampling._base import tuning

from ...data_generators import DATA_GENERATORS, make_dataset
from . import naive

R_CLUSTERS_PATH = Path(__file__).parents[2] / "data" / "naes_integer_clusters.json"


def assert_naes_matches_naive(X, points, cluster_count, workers=1):
    initial_rows = np.sort(np.unique(X, axis=0, return_index=True)[1])[:cluster_count]
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = ps.naes(X, X[initial_rows], iter_max=3, workers=workers)
    labels, has_converged = naive.run_kmeans(points, points[initial_rows], 3)
    assert_array_equal(result.cluster, labels)
    assert has_converged == (not caught)
    assert_array_equal(result.cluster[result.model], range(cluster_count))


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize(
    ("column_count", "cluster_count", "workers"), [(2, 2, 1), (5, 14, 3), (7, 32, 1), (100, 6, 3)]
)
def test_kmeans_matches_naive(kind, column_count, cluster_count, workers, both_threshold_settings):
    X = make_dataset(kind, 260, column_count)
    offset = X.min(axis=0) if kind == "offset" else 0
    assert_naes_matches_naive(X, X.astype(float) - offset, cluster_count, workers)


@pytest.mark.parametrize("column_count", [16, 49, 130])
@pytest.mark.parametrize("cluster_count", [5, 70])
@pytest.mark.parametrize("unit", [1, 0.1])
def test_kmeans_breaks_ties_by_sequential_sums(
    column_count, cluster_count, unit, both_threshold_settings
):
    X = make_dataset("ties", 200, column_count) * unit
    assert_naes_matches_naive(X, X, cluster_count)


def test_kmeans_does_not_depend_on_batch_sizes(monkeypatch, low_thresholds):
    monkeypatch.setattr(tuning, "MIN_KMEANS_BATCH_SIZE", 7)
    monkeypatch.setattr(tuning, "MAX_KMEANS_BATCH_SIZE", 7)
    monkeypatch.setattr(tuning, "MAX_ELEMENTS_PER_KERNEL_CALL", 1000)
    X = make_dataset("normal", 260, 3)
    assert_naes_matches_naive(X, X, 20)


@pytest.mark.parametrize("outlier", [1e12, 9.97e36])
def test_kmeans_matches_naive_beside_an_outlier(outlier, low_thresholds):
    X = make_dataset("spectra", 200, 60)
    X[150, 3] = outlier
    assert_naes_matches_naive(X, X, 9)


@pytest.mark.parametrize("seed", [1, 2])
def test_naes_gives_the_clusters_of_r_on_integers(seed, both_threshold_settings):
    X = np.random.default_rng(seed).integers(0, 3, (300, 49))
    expected = json.loads(R_CLUSTERS_PATH.read_text())[str(seed)]
    assert ps.naes(X, 100, iter_max=100, seed=seed).cluster.tolist() == expected


def test_quick_transfer_warns_at_its_step_limit(monkeypatch):
    monkeypatch.setattr(hartigan_wong, "MAX_QUICK_TRANSFER_STEPS_PER_ROW", 1)
    with pytest.warns(ps.SamplingWarning, match="quick-transfer"):
        ps.naes(make_dataset("normal", 200, 2), 8, seed=1)


def test_kmeans_rejects_a_center_without_rows():
    with pytest.raises(ps.InputError, match="row 1 of k"):
        ps.naes([[0], [1], [2], [3]], [[1], [50]])
