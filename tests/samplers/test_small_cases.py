"""Small inputs whose results can be derived by hand. Many of them break other tools."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps

from .helpers import FIVE_POINTS, SMALL_SPECTRA, make_column

THREE_CLOSE_POINTS = make_column(0, 0.1, 0.2, 10, 20)
THREE_SPECTRA = [[1, 2, 9], [2, 1, 9], [5, 1, 1]]


@pytest.mark.parametrize(
    ("call", "expected_model", "expected_test"),
    [
        (lambda: ps.ken_stone(FIVE_POINTS, 3, pc=0.9), [4, 0, 3], [1, 2]),
        (lambda: ps.ken_stone(FIVE_POINTS + 1e9, 4, "euclid"), [4, 0, 3, 2], [1]),
        (lambda: ps.ken_stone(FIVE_POINTS, 5), [4, 0, 3, 2, 1], []),
        (lambda: ps.ken_stone(np.ones((8, 3)), 4, "euclid"), [1, 0, 2, 3], [4, 5, 6, 7]),
        (lambda: ps.ken_stone(np.ones((8, 30)), 4), [1, 0, 2, 3], [4, 5, 6, 7]),
        (lambda: ps.ken_stone(FIVE_POINTS, 3.0, init=[2, 2.0]), [2, 4, 3], [0, 1]),
        (lambda: ps.ken_stone(FIVE_POINTS, 0.79), [4, 0, 3], [1, 2]),
        (lambda: ps.duplex(make_column(0, 1, 3, 7), 2), [3, 0], [2, 1]),
        (lambda: ps.duplex(make_column(0, 1, 3, 7, 15, 31), 3), [5, 0, 3], [4, 1, 2]),
        (lambda: ps.duplex(FIVE_POINTS, 4, test_size=1), [4, 0, 2, 1], [3]),
        (
            lambda: ps.duplex(make_column(0, 100, *range(40, 46)), 4, group=list("abcccccc")),
            [0, 1],
            [2, 3, 4, 5, 6, 7],
        ),
        (lambda: ps.voronoi_fps(make_column(0, 0, 5, 5, 9, 9), 5), [0, 4, 2, 1, 3], [5]),
        (lambda: ps.voronoi_fps(make_column(0, 1e-13, 4), 3), [0, 2, 1], []),
        (lambda: ps.voronoi_fps(FIVE_POINTS, 3, init=np.array([1, 2])), [1, 2, 4], [0, 3]),
        (lambda: ps.voronoi_fps(FIVE_POINTS), [0, 4], [1, 2, 3]),
        (lambda: ps.voronoi_fps([[5]]), [0], []),
        (lambda: ps.voronoi_fps(FIVE_POINTS, min_distance=2.5), [0, 4, 3, 2], [1]),
        (lambda: ps.voronoi_fps(FIVE_POINTS, min_distance=3), [0, 4, 3, 2], [1]),
        (lambda: ps.voronoi_fps(FIVE_POINTS, min_distance=0.4, relative=True), [0, 4, 3], [1, 2]),
        (lambda: ps.voronoi_fps(np.ones((3, 1)), min_distance=0.4, relative=True), [0], [1, 2]),
        (
            lambda: ps.voronoi_fps([[1] * 5, [1] * 4 + [0]], metric="tanimoto", min_distance=0.2),
            [0, 1],
            [],
        ),
        (lambda: ps.shenk_west(THREE_CLOSE_POINTS, 0.1, pc=1), [0, 3, 4], [1, 2]),
        (lambda: ps.shenk_west(THREE_CLOSE_POINTS, 0.1, 1, r_compat=True), [0], [1, 2]),
        (lambda: ps.honigs(THREE_SPECTRA, 2), [0, 2], [1]),
        (lambda: ps.honigs([[1, 9], [9, 1]], 1), [1], [0]),
        (
            lambda: ps.naes([[0, 2], [1, 3], [0, 3], [3, 2], [0, 1], [50, 50]], 2, seed=1),
            [0, 5],
            [1, 2, 3, 4],
        ),
    ],
)
def test_sampler_returns_derived_rows(call, expected_model, expected_test):
    result = call()
    assert result.model.tolist() == expected_model
    assert result.test.tolist() == expected_test


def test_honigs_reports_bands():
    assert ps.honigs(THREE_SPECTRA, 2).bands.tolist() == [2, 0]


@pytest.mark.parametrize("seed", range(10))
def test_naes_random_member_of_single_row_cluster_is_that_row(seed):
    model = ps.naes(make_column(0, 1, 2, 3, 4, 100), 2, method=2, seed=seed).model
    assert len(set(model)) == 2
    assert 5 in model


def test_naes_redraws_equal_centers_among_distinct_rows():
    result = ps.naes(make_column(*[0] * 30, 5, 9), 3, seed=1)
    assert sorted(result.model) == [0, 30, 31]


def test_naes_accepts_generator_as_seed():
    first = ps.naes(SMALL_SPECTRA, 5, seed=np.random.default_rng(3))
    second = ps.naes(SMALL_SPECTRA, 5, seed=np.random.default_rng(3))
    assert_array_equal(first.model, second.model)


def test_shenk_west_outliers_are_in_neither_set():
    result = ps.shenk_west(make_column(*range(20), 500), 0.001, pc=1, rm_outlier=True)
    assert result.excluded.tolist() == [20]
    assert sorted([*result.model, *result.test]) == list(range(20))


def test_puchwein_returns_first_loop_that_keeps_too_few_rows():
    with pytest.warns(ps.SamplingWarning, match="Decrease k"):
        result = ps.puchwein(SMALL_SPECTRA, k=1000)
    assert len(result.model) == 1
    assert result.loop_optimal == 1
    assert result.details is None
