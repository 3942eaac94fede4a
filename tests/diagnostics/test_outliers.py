"""`compute_outlier_scores` and `find_outliers`."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Row

from .. import naive
from ..data_generators import make_dataset

X = make_dataset("spectra", 200, 12)
SCORE_NAMES = ["global_h", "neighborhood_h", "nearest_index", "residual"]


def compute_expected_scores(data, reference, component_count, center=True, scale=False):
    fitted = data if reference is None else reference
    offset = fitted.mean(axis=0) if center else 0
    spread = np.sqrt(((fitted - offset) ** 2).sum(axis=0) / (len(fitted) - 1)) if scale else 1
    fitted = (fitted - offset) / spread
    data = (data - offset) / spread
    _, singular_values, loadings = np.linalg.svd(fitted, full_matrices=False)
    loadings = loadings[:component_count]
    deviations = singular_values[:component_count] / np.sqrt(len(fitted) - 1)
    scores = data @ loadings.T / deviations
    fitted_scores = fitted @ loadings.T / deviations
    squared_distances = cdist(scores, fitted_scores, "sqeuclidean")
    if reference is None:
        np.fill_diagonal(squared_distances, np.inf)
    return {
        "global_h": ((scores - fitted_scores.mean(axis=0)) ** 2).mean(axis=1),
        "neighborhood_h": squared_distances.min(axis=1) / component_count,
        "nearest_index": squared_distances.argmin(axis=1),
        "residual": ((data - data @ loadings.T @ loadings) ** 2).sum(axis=1),
    }


def assert_scores_equal(actual, expected):
    for name in SCORE_NAMES:
        assert_array_equal(getattr(actual, name), getattr(expected, name))


@given(
    kind=st.sampled_from(["normal", "spectra", "huge", "tiny"]),
    shape=st.sampled_from([(20, 40), (60, 7), (300, 12)]),
    pc=st.integers(1, 5),
    center=st.booleans(),
    scale=st.booleans(),
    has_reference=st.booleans(),
)
def test_compute_outlier_scores_matches_definition(kind, shape, pc, center, scale, has_reference):
    data = make_dataset(kind, *shape)
    reference = None
    if has_reference:
        data, reference = np.split(data, [len(data) // 4])
    actual = ps.compute_outlier_scores(data, pc, reference=reference, center=center, scale=scale)
    assert actual.component_count == pc
    for name, expected in compute_expected_scores(data, reference, pc, center, scale).items():
        assert_allclose(getattr(actual, name), expected, rtol=1e-7, err_msg=name)


def test_compute_outlier_scores_keeps_95_percent_of_variance_by_default():
    expected_count = naive.compute_scores(X, 0.95).shape[1]
    assert ps.compute_outlier_scores(X).component_count == expected_count


@pytest.mark.parametrize("reference", [None, X[::2] * 1.1], ids=["self", "reference"])
def test_compute_outlier_scores_ignores_excluded_rows(reference):
    data = np.insert(X, [0, 50], np.nan, axis=0)
    included = np.flatnonzero(~np.isnan(data[:, 0]))
    actual = ps.compute_outlier_scores(data, 3, reference=reference, exclude=[0, 51])
    expected = ps.compute_outlier_scores(X, 3, reference=reference)
    for name in ("global_h", "neighborhood_h", "residual"):
        assert_array_equal(getattr(actual, name)[included], getattr(expected, name))
        assert np.isnan(getattr(actual, name)[[0, 51]]).all()
    neighbors = included[expected.nearest_index] if reference is None else expected.nearest_index
    assert_array_equal(actual.nearest_index, np.insert(neighbors, [0, 50], -1))


def test_compute_outlier_scores_finds_copy_in_reference_at_distance_zero():
    actual = ps.compute_outlier_scores(X[[7]], 3, reference=np.vstack([X, X]))
    assert actual.nearest_index.tolist() == [7]
    assert actual.neighborhood_h.tolist() == [0]


def test_compute_outlier_scores_residual_reveals_feature_that_reference_lacks():
    data = X[:5].copy()
    data[2, 6] += 0.5
    actual = ps.compute_outlier_scores(data, 6, reference=X[5:])
    assert actual.residual[2] > 1000 * np.delete(actual.residual, 2).max()
    assert np.flatnonzero(actual.residual > actual.residual_limit).tolist() == [2]


def test_compute_outlier_scores_residual_limit_follows_rule():
    expected = 3 * np.quantile(compute_expected_scores(X, None, 3)["residual"], 0.95)
    assert_allclose(ps.compute_outlier_scores(X, 3).residual_limit, expected)
    actual = ps.compute_outlier_scores(X[:5] * 9, 3, reference=X).residual_limit
    assert_allclose(actual, expected * (200 / 196) ** 2)
    assert ps.compute_outlier_scores(X, 3, reference=X[:4]).residual_limit == np.inf


def test_compute_outlier_scores_residual_limit_exceeds_rounding_error():
    data = make_dataset("normal", 200, 3) @ X[:3]
    scores = ps.compute_outlier_scores(data * 100, 3, reference=data)
    assert (scores.residual < scores.residual_limit).all()


def test_compute_outlier_scores_rejects_row_whose_scores_overflow():
    with pytest.raises(ps.InputError) as caught:
        ps.compute_outlier_scores(X[:3] * [[1], [1e120], [1]], 3, reference=X * 1e-100)
    assert caught.value.row == Row(1)


@pytest.mark.large
def test_compute_outlier_scores_is_equal_for_dask_input():
    expected = ps.compute_outlier_scores(X[:80], 3, reference=X[80:])
    actual = ps.compute_outlier_scores(
        da.from_array(X[:80], (33, -1)), 3, reference=da.from_array(X[80:], (50, 5))
    )
    assert_scores_equal(actual, expected)


def test_outlier_scores_convert_to_frame_with_labels():
    frame = pd.DataFrame(X, index=[f"s{row}" for row in range(200)])
    scores = ps.compute_outlier_scores(frame, 3)
    table = scores.to_frame()
    assert table.columns.tolist() == ["label", *SCORE_NAMES]
    assert table["label"].tolist() == frame.index.tolist()
    assert_array_equal(table["residual"], scores.residual)
    assert ps.compute_outlier_scores(X, 3).to_frame()["label"].tolist() == list(range(200))


def test_outlier_scores_pickle_and_summarize():
    scores = ps.compute_outlier_scores([[1], [8]], pc=1, reference=[[0], [2], [4]])
    assert_scores_equal(pickle.loads(pickle.dumps(scores)), scores)
    assert repr(scores) == (
        "OutlierScores(2 rows, pc=1: 1 with global_h > 3, 1 with neighborhood_h > 0.6)"
    )


def test_find_outliers_applies_limit_to_global_h():
    global_h = (naive.compute_scores(X, 4) ** 2).mean(axis=1)
    assert_array_equal(ps.find_outliers(X, pc=4, limit=2), np.flatnonzero(global_h > 2))
    assert_array_equal(ps.find_outliers(X, 4), ps.shenk_west(X, pc=4, rm_outlier=True).excluded)


def test_find_outliers_finds_row_with_fill_value():
    data = X.copy()
    data[7, :6] = 9.97e36
    assert ps.find_outliers(data).tolist() == [7]


def test_find_outliers_fits_reference_alone():
    data = X[:50] * 2
    global_h = compute_expected_scores(data, X[50:], 4)["global_h"]
    expected = np.flatnonzero(global_h > 3)
    assert len(expected) > 1
    actual = ps.find_outliers(data, 4, reference=X[50:], exclude=expected[:1])
    assert_array_equal(actual, expected[1:])


@pytest.mark.parametrize("function", [ps.compute_outlier_scores, ps.find_outliers])
class TestInvalidInput:
    def test_outlier_functions_name_missing_value_in_reference(self, function):
        with pytest.raises(ps.InputError) as caught:
            function(X, reference=np.insert(X, 3, np.nan, axis=0))
        assert caught.value.row == Row(3, "reference")

    def test_outlier_functions_reject_reference_with_other_columns(self, function):
        with pytest.raises(ps.InputError, match=r"reference.* 11 columns"):
            function(X, reference=X[:, 1:])
        frame = pd.DataFrame(X)
        with pytest.raises(ps.InputError, match="reference"):
            function(frame, reference=frame[frame.columns[::-1]])

    def test_outlier_functions_reject_single_fitted_row(self, function):
        with pytest.raises(ps.InputError, match="at least 2 rows"):
            function(X[:1], center=False)
        with pytest.raises(ps.InputError, match="at least 2 rows"):
            function(X, reference=X[:1])

    def test_outlier_functions_require_pc(self, function):
        with pytest.raises(ps.InputTypeError, match="pc"):
            function(X, None)
