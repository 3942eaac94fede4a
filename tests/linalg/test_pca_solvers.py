"""Each PCA solver against an SVD, and the choice among them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base import tuning
from prospect_sampling._base.slicing import sample_low_discrepancy_indices
from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._linalg import pca, pca_solvers
from prospect_sampling._linalg.pca_solvers import choose_pca_solver

from .. import naive
from ..data_generators import DATA_GENERATORS, make_dataset
from .helpers import fit_array, make_decaying_spectrum, make_known_svd


@pytest.fixture
def force_solver(monkeypatch):
    """Return a function that makes a solver the first one, with an unlimited budget."""

    def set_first_solver(name):
        monkeypatch.setattr(pca, "choose_pca_solver", lambda *_: name)
        monkeypatch.setattr(tuning, "GRAM_SOLVE_COST", 1e4)

    return set_first_solver


@pytest.mark.parametrize(
    ("row_count", "column_count", "pc", "expected"),
    [
        (825, 700, 10, "davidson"),
        (100_000, 700, 0.99, "davidson"),
        (10**7, 700, 10, "davidson"),
        (700, 10_000, 10, "davidson"),
        (100_000, 700, 100, "gram"),
        (100_000, 100, 10, "gram"),
        (10**7, 400, 10, "gram"),
        (50, 700, 5, "gram"),
        (50, 700, 51, "qr"),
    ],
)
def test_choose_pca_solver_by_shape(row_count, column_count, pc, expected):
    assert choose_pca_solver(row_count, column_count, pc) == expected


@pytest.mark.parametrize(
    ("row_count", "column_count", "decay", "pc", "solver"),
    [
        (200, 8, 0.7, 8, "gram"),  # A dense eigendecomposition.
        (400, 170, 0.7, 5, "gram"),  # Iteration on the Gram matrix.
        (400, 170, 0.7, 0.999, "gram"),
        (400, 170, 1.0, 4, "gram"),  # A flat spectrum.
        (400, 170, 0.98, 0.9, "gram"),
        (40, 150, 0.7, 6, "gram"),  # The Gram matrix of the rows.
        (300, 60, 0.7, 30, "gram"),  # Refinement of small components.
        (560, 550, 0.7, 5, "davidson"),
        (550, 560, 0.7, 0.999, "davidson"),
        (560, 550, 1.0, 4, "gram"),
        (200, 30, 0.3, 14, "qr"),
        (20, 60, 0.3, 14, "qr"),
    ],
)
@pytest.mark.parametrize(("center", "scale"), [(True, False), (True, True), (False, True)])
def test_scores_match_svd(row_count, column_count, decay, pc, solver, center, scale):
    X = make_decaying_spectrum(row_count, column_count, decay)
    actual = ps.ken_stone(X, 2, "euclid", pc, center=center, scale=scale).pc
    expected = naive.compute_scores(X, pc, center, scale, whiten=False)
    assert_allclose(actual / expected.std(axis=0), expected / expected.std(axis=0), atol=1e-6)
    if center and not scale:
        assert fit_array(X, pc).solver == solver


@pytest.mark.parametrize("solver", ["davidson", "gram", "qr"])
@pytest.mark.parametrize(("decay", "pc"), [(0.6, 3), (0.6, 14), (0.6, 20), (0.8, 50), (0.97, 10)])
def test_forced_solver_is_accurate(solver, decay, pc, force_solver):
    """The cases cover locking, restarts, and eigenvalue ratios on both sides of 1e-7."""
    force_solver(solver)
    singular_values = decay ** np.arange(240.0)
    X, axes = make_known_svd(500, 240, singular_values)
    fitted = fit_array(X, pc, center=False)
    assert fitted.solver == solver
    signs = np.sign(np.vecdot(fitted.loadings, axes[:pc]))[:, None]
    tolerance = 2e-9 if (decay, pc) == (0.6, 14) else 2e-10
    assert_allclose(fitted.loadings * signs, axes[:pc], rtol=0, atol=tolerance)
    assert_allclose(fitted.singular_values, singular_values[:pc], rtol=tolerance)


@pytest.mark.large
@given(
    kind=st.sampled_from(sorted(DATA_GENERATORS)),
    shape=st.sampled_from([(160, 150), (130, 200), (700, 125)]),
    pc=st.sampled_from([1, 3, 6, 0.9, 0.999]),
    solver=st.sampled_from(["davidson", "gram"]),
    seed=st.integers(0, 99),
)
def test_solvers_agree_with_qr_on_degenerate_data(kind, shape, pc, solver, seed, force_solver):
    X = make_dataset(kind, *shape, seed)
    if kind == "near ties":
        pc = min(pc, 3)
    force_solver("qr")
    expected = fit_array(X, pc)
    force_solver(solver)
    actual = fit_array(X, pc)
    assert_allclose(actual.singular_values, expected.singular_values, rtol=1e-8)
    assert_allclose(actual.loadings, expected.loadings, atol=1e-6)


@pytest.mark.parametrize("size", [0.3, 1, 3, 1000])
def test_davidson_finds_component_that_the_sample_lacks(size, force_solver):
    force_solver("davidson")
    X = make_decaying_spectrum(1000, 200, 0.5) - 3
    unsampled_row = np.setdiff1d(range(1000), sample_low_discrepancy_indices(1000, 500))[0]
    X[unsampled_row] = 0
    X[:, 17] = 0
    singular_values = np.linalg.svd(X, compute_uv=False)
    X[unsampled_row, 17] = 1.1 * size * singular_values[2]
    fitted = fit_array(X, 3, center=False)
    assert fitted.solver == "davidson"
    assert_allclose(fitted.singular_values, np.linalg.svd(X, compute_uv=False)[:3], rtol=1e-10)


@pytest.mark.large
def test_davidson_takes_few_passes_on_spectra(monkeypatch):
    X = make_dataset("spectra", 4000, 500)
    row_counts = []
    multiply_gram = pca_solvers.multiply_gram

    def record_pass(matrix, vectors):
        row_counts.append(matrix.row_count)
        return multiply_gram(matrix, vectors)

    monkeypatch.setattr(pca_solvers, "multiply_gram", record_pass)
    assert fit_array(X, 5).solver == "davidson"
    assert 1 <= row_counts.count(len(X)) <= 3


@pytest.mark.parametrize(("row_count", "column_count"), [(400, 170), (560, 550)])
def test_repeated_singular_values_are_all_found(row_count, column_count):
    singular_values = np.array([3, 3, 3, 3, 3, 3, 1, 1, 0.1])
    X, _ = make_known_svd(row_count, column_count, singular_values)
    scores = ps.ken_stone(X, 2, "euclid", 8, center=False).pc
    assert_allclose(scores.T @ scores, np.diag(singular_values[:8] ** 2), atol=1e-12)


@pytest.mark.large
@pytest.mark.parametrize(("row_count", "column_count"), [(6000, 170), (800, 700)])
def test_scores_do_not_depend_on_workers_and_equal_rows_stay_equal(row_count, column_count):
    X = make_dataset("duplicates", row_count, column_count)
    scores = ps.ken_stone(X, 2, pc=5, workers=1).pc
    assert_array_equal(ps.ken_stone(X, 2, pc=5, workers=3).pc, scores)
    assert len(np.unique(scores, axis=0)) == len(np.unique(X, axis=0))
    assert_allclose(scores, naive.compute_scores(X, 5), atol=1e-7)


@pytest.mark.parametrize("solver", ["davidson", "gram", "qr"])
def test_scores_do_not_depend_on_dtype_or_layout(solver, force_solver):
    force_solver(solver)
    X = make_dataset("float32", 300, 130)
    results = []
    for values in (X.astype(float), np.asfortranarray(X)):
        results.append(
            fit_array(values, 4).compute_scores(BlockMatrix.from_array(values), whiten=True)
        )
    assert_array_equal(*results)
