import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prospect_sampling as ps
from prospect_sampling._base import tuning

from ...data_generators import DATA_GENERATORS, make_dataset


@pytest.fixture(autouse=True, params=["eager", "deferred"])
def update_mode(request, monkeypatch):
    """Run each test with both elimination kernels."""
    if request.param == "deferred":
        monkeypatch.setattr(tuning, "MIN_ELEMENTS_FOR_DEFERRED_UPDATES", 0)
        monkeypatch.setattr(tuning, "MIN_COLUMNS_FOR_DEFERRED_UPDATES", 0)


def eliminate_naively(X, step_count):
    """Return the pivot rows and columns of plain elimination."""
    residual = np.array(X, float)
    rows = []
    columns = []
    for _ in range(step_count):
        column, row = np.unravel_index(abs(residual.T).argmax(), residual.T.shape)
        rows.append(row)
        columns.append(column)
        residual -= np.outer(residual[:, column] / residual[row, column], residual[row])
        residual[row] = 0
        residual[:, column] = 0
    return rows, columns


def assert_honigs_matches_naive(X, k, workers=1):
    result = ps.honigs(X, k, workers=workers)
    assert (result.model.tolist(), result.bands.tolist()) == eliminate_naively(X, k)


def make_low_rank_matrix(row_count, column_count, rank, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(row_count, rank)) @ rng.normal(size=(rank, column_count))


def count_pivots(X, **options):
    with pytest.warns(ps.SamplingWarning, match="rounding noise"):
        return len(ps.honigs(X, min(X.shape), **options).model)


@pytest.mark.parametrize("kind", DATA_GENERATORS)
@pytest.mark.parametrize("workers", [1, 3])
def test_honigs_matches_naive(kind, workers, low_thresholds):
    k = 3 if kind == "tight clusters" else 12
    assert_honigs_matches_naive(make_dataset(kind, 200, 37), k, workers)


@given(st.integers(1, 50), st.integers(1, 50), st.integers(0, 100))
def test_honigs_matches_naive_to_full_rank(row_count, column_count, seed):
    X = make_dataset("normal", row_count, column_count, seed)
    assert_honigs_matches_naive(X, min(X.shape))


@pytest.mark.parametrize("seed", range(20))
def test_honigs_matches_naive_where_the_deferral_bound_is_attained(seed, low_thresholds):
    """Among elements of equal magnitude, a row's maximum grows by exactly the bound, and ties."""
    X = np.random.default_rng(seed).integers(-1, 2, (60, 20))
    assert_honigs_matches_naive(X, 10, workers=2)


@pytest.mark.parametrize("value", [1e12, 9.97e36, -3.4e38, 1e140])
@pytest.mark.parametrize(
    "selections",
    [
        [np.s_[7, :100]],
        [np.s_[7, :]],
        [np.s_[7, 5]],
        [np.s_[7, :100], np.s_[90, 50:]],
        [np.s_[7:9, :100]],
        [np.s_[:200, :100]],
    ],
    ids=["half a row", "a row", "an element", "two rows", "two equal rows", "most rows"],
)
def test_honigs_continues_beside_huge_values(value, selections):
    X = ps.datasets.make_spectra(300, 200).X.copy()
    for selection in selections:
        X[selection] = value
    assert_honigs_matches_naive(X, 20)


def test_honigs_continues_beside_a_huge_row_and_a_huge_column():
    X = make_dataset("normal", 80, 30)
    X[3] *= 1e30
    X[:, 9] *= 1e30
    assert_honigs_matches_naive(X, 30)


@pytest.mark.parametrize("rank", [1, 4, 25])
@pytest.mark.parametrize("row_exponent_range", [0, 30])
@pytest.mark.parametrize("column_exponent_range", [0, 30])
def test_honigs_stops_at_the_rank_in_any_units(rank, row_exponent_range, column_exponent_range):
    rng = np.random.default_rng(rank)
    X = make_low_rank_matrix(150, 60, rank)
    X *= 10 ** rng.uniform(0, row_exponent_range, (150, 1))
    X *= 10 ** rng.uniform(0, column_exponent_range, 60)
    assert count_pivots(X) == rank


def test_honigs_stops_at_the_rank_despite_errors_in_the_input():
    X = make_low_rank_matrix(2000, 40, 2)
    assert count_pivots((X + 3) - (X + 3).mean(axis=0)) == 2
    assert count_pivots(10 ** -(X / 10), type="R") == 2


def test_honigs_skips_the_noise_of_a_dependent_huge_row():
    X = make_dataset("normal", 40, 20)
    X[5] *= 1e30
    expected, _ = eliminate_naively(X, 12)
    X = np.vstack([X, X[5] / 3])
    assert ps.honigs(X, 12).model.tolist() == expected
