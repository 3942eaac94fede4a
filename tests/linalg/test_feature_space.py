"""Scaling, degenerate ranks and extreme values, through the public calls."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps

from .. import naive
from ..data_generators import make_dataset
from .helpers import make_decaying_spectrum

FILL_VALUE = 9.97e36
ADVICE = r'use pc="auto" or metric="euclid"'


def test_scale_without_pc_autoscales_and_omits_constant_columns():
    X = make_decaying_spectrum(80, 6, 0.5) * 10.0 ** np.arange(6)
    padded = np.column_stack([X, np.full(80, 0.3)])
    scaled = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    actual = ps.ken_stone(padded, 20, "euclid", scale=True)
    expected = ps.ken_stone(scaled, 20, "euclid")
    assert_array_equal(actual.model, expected.model)
    assert_allclose(actual.distances, expected.distances)
    assert_allclose(ps.naes(X, 4, scale=True, seed=1).centers, ps.naes(scaled, 4, seed=1).centers)
    scores = ps.duplex(padded, 5, pc=3, scale=True).pc
    assert_allclose(scores, naive.compute_scores(X, 3, scale=True))


def test_mahalanobis_of_high_rank_warns_and_then_is_rejected():
    X = make_dataset("normal", 20, 25)
    ps.ken_stone(X[:, :9], 3)
    with pytest.warns(ps.SamplingWarning, match=ADVICE):
        ps.ken_stone(X[:, :10], 3)
    for column_count in (19, 25):
        with pytest.raises(ps.InputError, match=f"all equally far apart: {ADVICE}"):
            ps.ken_stone(X[:, :column_count], 3)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("sampler", [ps.ken_stone, ps.duplex])
def test_mahalanobis_of_many_components_warns_and_then_is_rejected(sampler, center):
    X = make_dataset("normal", 30, 161)
    sampler(X, 6, pc=14, center=center)
    with pytest.warns(ps.SamplingWarning, match=f"almost equally far apart.*{ADVICE}"):
        sampler(X, 6, pc=15, center=center)
    for pc in (29, 0.99):
        with pytest.raises(ps.InputError, match=f"all equally far apart: {ADVICE}"):
            sampler(X, 6, pc=pc, center=center)
    assert sampler(X, 6, pc="auto", center=center).pc.shape == (30, 7)
    assert len(sampler(X, 6, "euclid", 0.99, center=center).model) == 6


def test_whitened_scores_of_full_rank_warn():
    with pytest.warns(ps.SamplingWarning, match='29 components of 30 rows.*pc="auto"'):
        ps.shenk_west(make_dataset("normal", 30, 161), pc=0.99)


@pytest.mark.parametrize("value", [FILL_VALUE, -3.4e38, 1e17])
@pytest.mark.parametrize("columns", [slice(None), slice(5, 20)])
@pytest.mark.parametrize("rows", [[7], list(range(7, 200))])
@pytest.mark.parametrize(
    "options", [{}, {"pc": 5}, {"pc": 0.99}, {"pc": "auto"}, {"pc": 5, "metric": "euclid"}]
)
def test_fill_values_are_rejected_with_their_position(value, columns, rows, options):
    X = make_dataset("spectra", 300, 40)
    X[rows, columns] = value
    with pytest.raises(ps.InputError, match="rounding erases") as error:
        ps.ken_stone(X, 8, exclude=[0], **options)
    assert error.value.row.index == 7
    assert X[7, error.value.column.key] == value
    assert len(ps.ken_stone(X, 8, exclude=rows, **options).model) == 8


@pytest.mark.parametrize("value", [1e12, 1e13, 1e14, 1e15])
@pytest.mark.parametrize("pc", [None, 1, 3, 8])
def test_large_row_gives_the_limit_of_the_selection_or_an_error(value, pc):
    """Once a row is far away, moving it farther changes no Mahalanobis distance."""
    X = make_dataset("spectra", 100, 12)
    X[7] = 1e8
    expected = ps.ken_stone(X, 10, pc=pc).model
    X[7] = value
    try:
        outcome = ps.ken_stone(X, 10, pc=pc).model.tolist()
    except ps.InputError as error:
        outcome = str(error.row)
    assert outcome in (expected.tolist(), "row 7 of X")


def test_extreme_values_with_accurate_components_are_accepted():
    X = make_dataset("normal", 100, 4)
    X[7, 0] = 1e15
    X[9, 1] = 1e7
    scores = ps.ken_stone(X, 5, pc=2).pc
    assert_allclose(scores, naive.compute_scores(X, 2), atol=1e-9)


def test_pc_above_the_column_count_does_not_blame_an_extreme_value():
    X = make_dataset("normal", 100, 4)
    X[7, 0] = 1e9
    with pytest.raises(ps.InputError, match="rank of X, which is 4"):
        ps.ken_stone(X, 5, pc=10)


def test_fill_value_in_the_only_column_is_rejected():
    with pytest.raises(ps.InputError, match="row 2 of X, column 0"):
        ps.ken_stone([[0], [1], [FILL_VALUE], [3], [7], [15]], 3)


def test_one_fill_value_makes_its_column_an_indicator():
    X = make_dataset("normal", 100, 6)
    indicator = X.copy()
    indicator[:, 2] = np.arange(100) == 7
    X[7, 2] = FILL_VALUE
    for options in ({}, {"pc": 3, "scale": True}):
        expected = ps.ken_stone(indicator, 20, **options)
        assert_array_equal(ps.ken_stone(X, 20, **options).model, expected.model)


@pytest.mark.parametrize("options", [{}, {"pc": 3}, {"pc": 0.9}])
def test_many_equal_rows_and_a_moderate_outlier_are_accepted(options):
    X = make_dataset("spectra", 200, 8)
    X[50:] = X[0]
    X[7] *= 1e5
    assert 7 in ps.ken_stone(X, 8, **options).model


@pytest.mark.parametrize(("constant", "magnitude"), [(1e150, 1e-15), (1e150, 1e-100), (1, 1e-200)])
@pytest.mark.parametrize("metric", ["mahal", "euclid", "manhattan"])
@pytest.mark.parametrize("pc", [None, 3, 0.99])
@pytest.mark.parametrize("scale", [False, True])
def test_large_constant_column_changes_nothing(constant, magnitude, metric, pc, scale):
    X = make_dataset("spectra", 80, 6)
    padded = np.column_stack([np.full(80, constant), X * magnitude])
    expected = ps.ken_stone(X, 20, metric, pc, scale=scale)
    actual = ps.ken_stone(padded, 20, metric, pc, scale=scale)
    assert_array_equal(actual.model, expected.model)
    unit = 1 if scale or metric == "mahal" else magnitude
    assert_allclose(actual.distances, expected.distances * unit)


def test_constant_column_beyond_any_common_scale_is_rejected():
    X = np.column_stack([make_dataset("normal", 20, 2) * 1e-200, np.full(20, 1e150)])
    with pytest.raises(ps.InputError, match=r"constant 1e\+150 in column 2"):
        ps.ken_stone(X, 5, "euclid")
