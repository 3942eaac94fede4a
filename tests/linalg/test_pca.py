"""The fitted PCA: the number of components, the rank, and the projection of other rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._blocks.block_matrix import BlockMatrix

from .. import naive
from ..data_generators import make_dataset
from .helpers import fit_array, make_decaying_spectrum, make_known_svd


@pytest.mark.parametrize(
    ("row_count", "column_count", "rank", "expected"),
    [
        (100, 30, 30, 10),
        (100, 4, 4, 4),
        (100, 30, 3, 3),
        (23, 30, 23, 5),
        (3, 5, 3, 1),
        (2, 5, 2, 1),
    ],
)
def test_auto_keeps_the_documented_component_count(row_count, column_count, rank, expected):
    X, _ = make_known_svd(row_count, column_count, 0.9 ** np.arange(rank))
    scores = ps.ken_stone(X, 2, pc="auto").pc
    assert_allclose(scores, naive.compute_scores(X, expected), atol=1e-9)


@pytest.mark.parametrize(
    ("row_count", "column_count", "offset"),
    [(60, 10, 0), (60, 10, 1e7), (12, 40, 0), (400, 170, 0), (560, 550, 0)],
)
def test_pc_above_the_rank_is_rejected(row_count, column_count, offset):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(row_count, 3)) @ generator.normal(size=(3, column_count)) + offset
    assert ps.ken_stone(X, 2, pc=3).pc.shape == (row_count, 3)
    for pc in (4, 500):
        with pytest.raises(ps.InputError, match="rank of X, which is 3: use pc=3"):
            ps.ken_stone(X, 2, pc=pc)


@pytest.mark.parametrize("shape", [(9, 3), (600, 500)])
@pytest.mark.parametrize("pc", [1, 0.9, "auto"])
def test_pca_of_equal_rows_is_rejected(shape, pc):
    with pytest.raises(ps.InputError, match="its rows do not vary"):
        ps.ken_stone(np.full(shape, 0.1), 2, pc=pc)


def test_scores_ignore_a_large_offset():
    X = np.round(make_dataset("spectra", 100, 9) * 1024)
    assert_allclose(ps.ken_stone(X + 1e9, 2, pc=3).pc, ps.ken_stone(X, 2, pc=3).pc, atol=1e-8)


@pytest.mark.parametrize("magnitude", [1, 1e-120, 1e120])
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [True, False])
def test_fitted_pca_projects_other_rows(magnitude, center, scale):
    X = make_decaying_spectrum(90, 12, 0.7)
    fitted = fit_array(X[:60] * magnitude, 4, center, scale)

    standardized = X - X[:60].mean(axis=0) * center
    unit = 1 if scale else magnitude
    if scale:
        standardized /= np.sqrt(np.square(standardized[:60]).sum(axis=0) / 59)
    _, singular_values, axes = np.linalg.svd(standardized[:60])
    axes = axes[:4] * np.sign([axis[abs(axis).argmax()] for axis in axes[:4]])[:, None]
    scores = standardized[60:] @ axes.T
    residuals = np.square(standardized[60:] - scores @ axes).sum(axis=1)

    other = BlockMatrix.from_array(X[60:] * magnitude)
    assert_allclose(fitted.compute_scores(other, whiten=False), scores * unit)
    assert_allclose(
        fitted.compute_scores(other, whiten=True), scores * 59**0.5 / singular_values[:4]
    )
    assert_allclose(fitted.compute_residuals(other), residuals * unit**2)
    variances = singular_values**2
    assert_allclose(fitted.explained_variance_ratio, variances[:4] / variances.sum())


def test_residuals_of_equal_rows_are_equal():
    X = np.tile(make_dataset("spectra", 7, 33), (9, 1))
    residuals = fit_array(X, 2).compute_residuals(BlockMatrix.from_array(X))
    assert_array_equal(residuals, np.tile(residuals[:7], 9))
