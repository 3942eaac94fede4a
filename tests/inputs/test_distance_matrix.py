"""The forms of `X` for ``metric="precomputed"``."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist, squareform

import prospect_sampling as ps

from ..samplers.helpers import SMALL_SPECTRA, get_sampler_names, run_sampler

CONDENSED = pdist(SMALL_SPECTRA)
DISTANCES = squareform(CONDENSED)


@pytest.mark.parametrize("name", get_sampler_names("metric", "existing"))
@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.Series])
def test_precomputed_accepts_pdist_vector(name, convert):
    result = run_sampler(name, convert(CONDENSED), metric="precomputed", exclude=[2])
    expected = run_sampler(name, SMALL_SPECTRA, metric="euclid", pc=None, exclude=[2])
    assert result.n_samples == 40
    assert_array_equal(result.model, expected.model)


@pytest.mark.parametrize("fill_value", [0, np.nan])
@pytest.mark.parametrize("triangle", ["upper", "lower"])
def test_precomputed_error_names_empty_triangle(triangle, fill_value):
    X = np.where(np.tri(40, dtype=bool), DISTANCES, fill_value)
    if triangle == "lower":
        X = X.T
    with pytest.raises(ps.InputError, match=f"not symmetric: its {triangle} triangle is empty"):
        ps.ken_stone(X, 5, "precomputed")
    suggested_input = np.nan_to_num(X) + np.nan_to_num(X).T
    assert_array_equal(suggested_input, DISTANCES)


def test_precomputed_accepts_all_zero_distances():
    assert ps.ken_stone(np.zeros((4, 4)), 3, "precomputed").model.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("X", "arguments", "message"),
    [
        (CONDENSED[1:], {}, "no n gives its length of 779"),
        (DISTANCES[1:], {}, r"square.*\(39, 40\)"),
        (da.from_array(DISTANCES), {}, "dense square array"),
        (scipy.sparse.csr_array(DISTANCES), {}, "dense square array"),
        (DISTANCES, {"existing": DISTANCES[:2]}, "pass their rows as init"),
    ],
)
def test_precomputed_rejects_invalid_input(X, arguments, message):
    with pytest.raises(ps.InputError, match=message):
        ps.ken_stone(X, 5, "precomputed", **arguments)
