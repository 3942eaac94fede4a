"""`sample_selection` and `feature_selection`."""

import json
import operator
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import prospect_sampling as ps
from prospect_sampling import feature_selection, sample_selection
from prospect_sampling.sample_selection import VoronoiFPS

from .conftest import ROOT

RECORDING = json.loads((ROOT / "tests/data/skmatter.json").read_text())
X = np.array(RECORDING["inputs"]["normal"])


@pytest.mark.parametrize("case", RECORDING["cases"], ids=operator.itemgetter("selector"))
def test_selector_matches_skmatter(case):
    matrix = np.array(RECORDING["inputs"][case["input"]])
    selector = operator.attrgetter(case["selector"])(ps)()
    with warnings.catch_warnings(action="ignore", category=ps.SamplingWarning):
        for fit_index, parameters in enumerate(case["fits"]):
            selector.set_params(**parameters).fit(matrix, warm_start=fit_index > 0)

    # At a threshold, skmatter truncates `selected_idx_`, but not `X_selected_` and `n_selected_`.
    expected = case["X_selected_idx"]
    assert_array_equal(selector.selected_idx_, expected)
    assert_array_equal(selector.selected_idx_[: len(case["selected_idx"])], case["selected_idx"])
    assert selector.n_selected_ == case["n_selected"]
    axis = int(case["selector"].startswith("feature"))
    assert_array_equal(selector.X_selected_, matrix.take(expected, axis))
    assert_allclose(selector.get_select_distance(), [np.inf, *case["select_distance"]], rtol=1e-9)
    is_selected = selector.get_support()
    assert_allclose(selector.get_distance()[~is_selected], case["unselected_distance"], rtol=1e-9)
    assert not selector.get_distance()[is_selected].any()


@parametrize_with_checks([VoronoiFPS(), feature_selection.FPS()])
def test_selector_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_sample_selector_accepts_every_skmatter_parameter(capsys):
    selector = VoronoiFPS(
        n_to_select=2,
        progress_bar=True,
        score_threshold=1e-12,
        full=False,
        n_trial_calculation=4,
        full_fraction=0.45,
        initialize=0,
    )
    assert clone(selector).fit([[0, 0], [1, 0], [0, 3]]).selected_idx_.tolist() == [0, 2]
    assert capsys.readouterr().err
    assert sample_selection.FPS is VoronoiFPS


def test_get_support_returns_mask_sorted_list_or_selection_order():
    selector = VoronoiFPS(n_to_select=3).fit([[0], [1], [3], [7], [15]])
    assert selector.get_support().tolist() == [True, False, False, True, True]
    assert selector.get_support(indices=True) == [0, 3, 4]
    assert selector.get_support(indices=True, ordered=True).tolist() == [0, 4, 3]
    assert_allclose(selector.score(), [0, 1, 9, 0, 0])


def test_sample_selector_stores_only_the_targets_of_the_last_fit():
    selector = VoronoiFPS(n_to_select=5).fit(X, X[:, 0])
    assert_array_equal(selector.y_selected_, X[selector.selected_idx_, :1])
    assert not hasattr(selector.fit(X), "y_selected_")


def test_selector_repeats_no_index():
    duplicates = [[0], [0], [5], [5], [9], [9]]
    selector = VoronoiFPS(n_to_select=5, initialize=[0, 0]).fit(duplicates)
    assert selector.selected_idx_.tolist() == [0, 4, 2, 1, 3]


@pytest.mark.parametrize("squared_distance", range(1, 30))
def test_selector_keeps_a_selection_exactly_at_the_threshold(squared_distance):
    matrix = np.tri(2 * squared_distance + 1)[[0, squared_distance, 2 * squared_distance, 0]]
    for threshold, threshold_type in [(squared_distance, "absolute"), (0.5, "relative")]:
        selector = VoronoiFPS(
            n_to_select=4, score_threshold=threshold, score_threshold_type=threshold_type
        )
        with pytest.warns(ps.SamplingWarning, match="after 3 of 4"):
            selector.fit(matrix)


def test_selector_rounds_a_fraction_to_the_nearby_integer():
    assert VoronoiFPS(n_to_select=0.29).fit(np.arange(100)[:, None]).n_selected_ == 29


@pytest.mark.parametrize("selector", [VoronoiFPS(), feature_selection.FPS()], ids=repr)
@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_matrix, da.from_array])
def test_selector_gives_the_dense_result_for_other_containers(selector, convert):
    expected = clone(selector).fit(X)
    actual = clone(selector).fit(convert(X))
    assert_array_equal(actual.selected_idx_, expected.selected_idx_)
    assert_array_equal(sparse.csr_array(actual.X_selected_).toarray(), expected.X_selected_)


def test_feature_selector_works_in_a_grid_search_with_pandas_output():
    frame = pd.DataFrame(X, np.arange(40) + 100).add_prefix("descriptor_")
    y = X @ np.arange(24)
    pipeline = make_pipeline(feature_selection.FPS(), Ridge()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"fps__n_to_select": [2, 23]}, error_score="raise")
    selector = search.fit(frame, y).best_estimator_["fps"]
    expected_columns = np.sort(ps.voronoi_fps(X.T, 23).model)
    pd.testing.assert_frame_equal(selector.transform(frame), frame.iloc[:, expected_columns])


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_to_select": 0},
        {"n_to_select": 41},
        {"n_to_select": 1.01},
        {"n_to_select": 0.01},
        {"initialize": 40},
        {"initialize": "first"},
        {"initialize": []},
        {"initialize": [1, 2, 3], "n_to_select": 2},
        {"score_threshold": -1},
        {"score_threshold": 1, "full": True},
        {"score_threshold_type": "percent"},
        {"n_trial_calculation": 0},
        {"full_fraction": 1.1},
        {"full_fraction": "half"},
    ],
    ids=str,
)
def test_fit_names_the_invalid_parameter(parameters):
    with pytest.raises(ps.InputError) as caught:
        VoronoiFPS(**parameters).fit(X)
    assert set(parameters) <= {option.name for option in caught.value.options}


def test_fit_rejects_a_fractional_trial_count():
    with pytest.raises(ps.InputTypeError, match="n_trial_calculation"):
        VoronoiFPS(n_trial_calculation=0.3).fit(X)


def test_feature_selector_locates_a_missing_value_in_the_untransposed_matrix():
    incomplete = X.copy()
    incomplete[30, 2] = np.nan
    with pytest.raises(ps.InputError) as caught:
        feature_selection.FPS().fit(incomplete)
    assert (caught.value.row.index, caught.value.column.key) == (30, 2)


def test_warm_start_requires_a_compatible_previous_fit():
    with pytest.raises(NotFittedError, match="warm_start"):
        VoronoiFPS().fit(X, warm_start=True)
    selector = VoronoiFPS(n_to_select=5).fit(X)
    with pytest.raises(ps.InputError, match="40 rows; X has 30"):
        selector.fit(X[:30], warm_start=True)
    with pytest.raises(ps.InputError, match="starts with 5 selections"):
        selector.set_params(n_to_select=4).fit(X, warm_start=True)
