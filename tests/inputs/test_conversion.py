"""The containers that `X` may be, and the errors for invalid data."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Column, Row

from ..samplers.helpers import SMALL_SPECTRA as X
from ..samplers.helpers import get_sampler_names, replace_elements, run_sampler

FRAME = pd.DataFrame(X, index=range(100, 140))
#: The samplers that need no other array and read the values of `X`.
SAMPLER_NAMES = [name for name in get_sampler_names("X") if name not in ("spxy", "random_sample")]


def get_case_id(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype(object),
        pl.DataFrame(X),
        pa.table(FRAME),
        xr.DataArray(X),
    ],
)
def test_container_gives_result_of_array(data):
    assert_array_equal(ps.ken_stone(data, 9).model, ps.ken_stone(X, 9).model)


@pytest.mark.parametrize("name", SAMPLER_NAMES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (replace_elements(np.nan), "NaN.*row 7 of X, column 2.*exclude="),
        (replace_elements(-np.inf), "infinite.*row 7 of X, column 2"),
        (np.ma.masked_equal(replace_elements(-1), -1), "masked.*row 7 of X, column 2"),
        (pd.DataFrame(replace_elements(np.nan)).convert_dtypes(), "row 7 of X, column 2"),
        (pl.DataFrame(replace_elements(np.nan)).fill_nan(None), "row 7 of X, column 2"),
        (scipy.sparse.csr_array(replace_elements(np.nan)), "row 7 of X, column 2"),
        (replace_elements(1e200), r"1e\+200 at row 7 of X, column 2.*overflow"),
        ([[1], [10**400]], "exceeds the range of float64"),
        (X[:, 0], "2-D.*reshape"),
        (X[None], "2-D"),
        (X[:0], "empty"),
        (X[:, :0], "empty"),
        ([[1, 2], [3]], "unequal length"),
    ],
    ids=get_case_id,
)
def test_sampler_rejects_invalid_data(name, data, message):
    with pytest.raises(ps.InputError, match=message):
        run_sampler(name, data)


@pytest.mark.parametrize("name", SAMPLER_NAMES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME.assign(site="a"), "text.*'site'"),
        (pl.DataFrame(X).with_columns(site=pl.lit("1")), "text.*'site'"),
        (pa.table({"a": [1.0, 2.0], "site": [None, "1"]}), "text.*'site'"),
        (X.astype(str), "text"),
        (pl.LazyFrame(X), "collect"),
        (xr.Dataset({"spectra": xr.DataArray(X)}), "one of its variables"),
        ("spectra.csv", "read_spectra"),
        (X + 0j, "complex"),
        (scipy.sparse.csr_array(X + 1j), "complex"),
        ({"a": 1}, "real numbers"),
    ],
    ids=get_case_id,
)
def test_sampler_rejects_invalid_data_type(name, data, message):
    with pytest.raises(ps.InputTypeError, match=message):
        run_sampler(name, data)


def test_invalid_value_error_carries_input_row_and_column():
    with pytest.raises(ps.InputError) as caught:
        ps.ken_stone(replace_elements(np.nan), 3, exclude=[0, 7])
    assert caught.value.row == Row(9)
    assert caught.value.column == Column(0)


def test_lower_layer_error_names_input_row():
    data = np.random.default_rng(0).normal(size=(60, 4))
    data[7] = 9.97e36
    with pytest.raises(ps.InputError) as caught:
        ps.ken_stone(data, 3, exclude=[0, 1])
    assert caught.value.row == Row(7)


@pytest.mark.parametrize("convert", [np.asarray, da.from_array])
def test_cube_error_suggests_reshape(convert):
    with pytest.raises(ps.InputError, match=r"np.reshape\(X, \(-1, 6\)\).*model, \(5, 8\)\)"):
        ps.voronoi_fps(convert(X.reshape(5, 8, 6)), 3)


def test_xarray_cube_error_suggests_stack():
    cube = xr.DataArray(X.reshape(5, 8, 6), dims=("y", "x", "band"))
    with pytest.raises(ps.InputError, match=r"X.stack\(sample=\('y', 'x'\)\).T"):
        ps.voronoi_fps(cube, 3)
    result = ps.voronoi_fps(cube.stack(sample=("y", "x")).T, 3)
    assert_array_equal(result.model, ps.voronoi_fps(X, 3).model)
