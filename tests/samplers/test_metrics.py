"""Each metric, through the public samplers, against selection on a full distance matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Option, Row

from .. import naive
from ..data_generators import DATA_GENERATORS, make_dataset
from .helpers import SPECTRA as X


def compute_manhattan_distances(rows, row):
    return abs(rows - row).sum(axis=1)


def compute_squared_distances(rows, row):
    return ((rows - row) ** 2).sum(axis=1)


def compute_angles(points):
    unit_vectors = points / np.linalg.norm(points, axis=1, keepdims=True)
    return 2 * np.arcsin(cdist(unit_vectors, unit_vectors) / 2)


def make_fingerprints(density):
    return np.random.default_rng(0).random((150, 200)) < density


TIED = make_dataset("ties", 150, 4)
DENSE_BITS = make_fingerprints(0.3)
SPARSE_BITS = make_fingerprints(0.02)
TANIMOTO_DISTANCES = cdist(DENSE_BITS, DENSE_BITS, "jaccard")

#: The metric, the input, and the distances that they stand for.
METRIC_CASES = {
    "manhattan": ("manhattan", X, cdist(X, X, "cityblock")),
    "manhattan ties": ("manhattan", TIED, cdist(TIED, TIED, "cityblock")),
    "callable": (compute_manhattan_distances, X, cdist(X, X, "cityblock")),
    "callable ties": (compute_manhattan_distances, TIED, cdist(TIED, TIED, "cityblock")),
    "angle": ("angle", X, compute_angles(X)),
    "angle in 3-D": ("angle", X[:, :3], compute_angles(X[:, :3])),
    "cosine": ("cosine", X, 2 * np.sin(compute_angles(X) / 2) ** 2),
    "tanimoto": ("tanimoto", DENSE_BITS, TANIMOTO_DISTANCES),
    "tanimoto, few bits": ("tanimoto", SPARSE_BITS, cdist(SPARSE_BITS, SPARSE_BITS, "jaccard")),
    "bit_tanimoto": ("bit_tanimoto", np.packbits(DENSE_BITS, axis=1), TANIMOTO_DISTANCES),
    "dice": ("dice", DENSE_BITS, cdist(DENSE_BITS, DENSE_BITS, "dice")),
    "precomputed": ("precomputed", cdist(X, X, "chebyshev"), cdist(X, X, "chebyshev")),
}


@pytest.mark.parametrize("name", METRIC_CASES)
def test_metric_matches_naive_selection(name, both_threshold_settings):
    metric, data, distances = METRIC_CASES[name]
    row_count = len(distances)
    result = ps.ken_stone(data, row_count, metric)
    expected = naive.ken_stone(distances, row_count)
    assert result.model.tolist() == expected.rows
    assert_allclose(result.distances, expected.distances)

    group = np.arange(row_count) // 3
    result = ps.ken_stone(data, 40, metric, group=group)
    expected = naive.ken_stone(distances, 40, (), group)
    assert result.model.tolist() == expected.rows
    assert_allclose(result.distances, expected.distances)

    result = ps.duplex(data, 70, metric)
    assert (result.model.tolist(), result.test.tolist()) == naive.duplex(distances, 70)

    result = ps.voronoi_fps(data, 30, metric=metric)
    expected = naive.select_farthest_points(distances, 30)
    assert result.model.tolist() == expected.rows
    assert_array_equal(result.cell, distances[expected.rows].argmin(axis=0))

    min_distance = (expected.distances[5] + expected.distances[29]) / 2 * (1 + 1e-7)
    expected_count = np.count_nonzero(np.array(expected.distances) >= min_distance)
    result = ps.voronoi_fps(data, metric=metric, min_distance=min_distance)
    assert result.model.tolist() == expected.rows[:expected_count]


def test_voronoi_fps_mahalanobis_matches_whitened_scores():
    squared_distances = naive.compute_squared_distances(naive.compute_scores(X, 4))
    expected = naive.select_farthest_points(squared_distances, 25)
    assert ps.voronoi_fps(X, 25, metric="mahal", pc=4).model.tolist() == expected.rows


@pytest.mark.parametrize("name", ["tanimoto", "bit_tanimoto", "dice"])
def test_fingerprint_metric_supports_existing_and_exclude(name):
    metric, data, distances = METRIC_CASES[name]
    included = np.arange(3, 150)
    submatrix = distances[np.ix_(included, included)]
    expected = naive.select_farthest_points(submatrix, 50 + 12, range(97, 147))
    result = ps.ken_stone(data[:100], 12, metric, existing=data[100:], exclude=[0, 1, 2])
    assert_array_equal(result.model, included[expected.rows[50:]])


@pytest.mark.parametrize("name", ["tanimoto", "bit_tanimoto", "dice", "precomputed"])
def test_pc_auto_means_no_pca_for_metrics_on_raw_input(name):
    metric, data, _ = METRIC_CASES[name]
    result = ps.ken_stone(data, 9, metric, pc="auto")
    assert result.pc is None
    assert_array_equal(result.model, ps.ken_stone(data, 9, metric).model)


@pytest.mark.parametrize(
    ("shape", "expected_count"), [((160, 20), 10), ((30, 161), 7), ((3, 5), 1)]
)
def test_pc_auto_equals_resolved_count(shape, expected_count):
    data = make_dataset("normal", *shape)
    result = ps.ken_stone(data, 3, pc="auto")
    assert result.parameters["pc"] == expected_count
    assert_array_equal(result.model, ps.ken_stone(data, 3, pc=expected_count).model)


def test_packed_bits_as_tanimoto_error_suggests_bit_tanimoto():
    with pytest.raises(ps.InputError) as caught:
        ps.voronoi_fps(np.packbits(DENSE_BITS, axis=1), 5, metric="tanimoto")
    assert Option("metric", "bit_tanimoto") in caught.value.options


def test_fingerprint_error_names_masked_element():
    bits = np.ma.masked_array(DENSE_BITS)
    bits[8, 3] = np.ma.masked
    with pytest.raises(ps.InputError, match="missing value") as caught:
        ps.voronoi_fps(bits, 5, metric="tanimoto", exclude=[2])
    assert caught.value.row == Row(8)


@pytest.mark.large
@pytest.mark.parametrize("sampler", [ps.voronoi_fps, ps.ken_stone, ps.duplex])
def test_callable_metric_computes_small_fraction_of_distances(sampler):
    row_count = 5000
    k = 300
    rng = np.random.default_rng(0)
    centers = rng.normal(0, 20, (40, 10))
    data = centers[rng.integers(40, size=row_count)] + rng.normal(size=(row_count, 10))
    batch_sizes = []

    def count_distances(rows, row):
        batch_sizes.append(len(rows))
        return compute_manhattan_distances(rows, row)

    result = sampler(data, k, metric=count_distances)
    assert_array_equal(result.model, sampler(data, k, metric="manhattan").model)
    if sampler is ps.voronoi_fps:
        assert sum(batch_sizes) < 0.15 * row_count * k
    else:  # A brute-force search for the farthest pair alone computes every pair.
        assert sum(batch_sizes) < 0.05 * row_count * row_count / 2


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (X, compute_squared_distances, "triangle inequality"),
        (X[:, :1], compute_squared_distances, "triangle inequality"),
        (naive.compute_squared_distances(X), "precomputed", "triangle inequality"),
        (X, lambda rows, row: 1.0, "one distance per row"),
        (X, lambda rows, row: rows @ row, "finite and"),
        (X, "precomputed", "square"),
        (np.exp(-cdist(X, X)), "precomputed", "not similarities"),
        (cdist(X, X) * (1 + np.tri(160)), "precomputed", "not symmetric"),
        (X, "tanimoto", "0 and 1"),
        (X * (np.arange(160) != 5)[:, None], "angle", "row 5 of X is all zeros"),
        (X * (np.arange(160) != 5)[:, None], "cosine", "row 5 of X is all zeros"),
    ],
)
@pytest.mark.parametrize("sampler", [ps.voronoi_fps, ps.ken_stone])
def test_sampler_rejects_invalid_distances(sampler, data, metric, message):
    with pytest.raises(ps.InputError, match=message):
        sampler(data, 30, metric=metric)


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize(("column_count", "response_count"), [(2, 1), (100, 2)])
def test_spxy_matches_naive_selection(kind, column_count, response_count, both_threshold_settings):
    data = make_dataset(kind, 200, column_count)
    y = np.random.default_rng(0).integers(5, size=(200, response_count))
    x_distances = np.sqrt(naive.compute_squared_distances(data))
    y_distances = np.sqrt(naive.compute_squared_distances(y))
    distances = x_distances / x_distances.max() + y_distances / y_distances.max()

    result = ps.spxy(data, y.squeeze(), 200)
    expected = naive.ken_stone(distances, 200)
    assert result.model.tolist() == expected.rows
    assert_array_equal(result.distances, expected.distances)

    group = np.arange(200) % 70
    result = ps.spxy(data, y, 50, group=group, init=[8])
    assert result.model.tolist() == naive.ken_stone(distances, 50, [8], group).rows


def test_spxy_with_pc_uses_unwhitened_scores():
    y = X[:, 0] ** 2
    expected = ps.spxy(naive.compute_scores(X, 3, whiten=False), y, 30).model
    assert_array_equal(ps.spxy(X, y, 30, pc=3).model, expected)
