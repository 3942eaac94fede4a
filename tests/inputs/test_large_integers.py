"""Integers that float64 would round are rejected, in every container."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Column, Row

OFFSETS = np.array([0, 256, 512, 515, 1024])
INTEGERS = np.column_stack([np.arange(5), 2**60 + OFFSETS])
MIXED_FRAME = pd.DataFrame({"a": np.arange(5.0), "time": INTEGERS[:, 1]})


@pytest.mark.parametrize(
    "data",
    [
        INTEGERS,
        -INTEGERS,
        INTEGERS.astype(np.uint64),
        INTEGERS.astype(object),
        [[0.5, value] for value in INTEGERS[:, 1].tolist()],
        MIXED_FRAME,
        MIXED_FRAME.convert_dtypes(),
        pl.from_pandas(MIXED_FRAME),
        pa.table(MIXED_FRAME),
        xr.DataArray(INTEGERS),
        da.from_array(INTEGERS, 2),
        dd.from_pandas(MIXED_FRAME, npartitions=2),
        scipy.sparse.coo_array(INTEGERS),
    ],
)
def test_rounded_integer_error_names_element(data):
    with pytest.raises(ps.InputError, match=rf"{2**60 + 515} .*exceeds 2\*\*53") as caught:
        ps.ken_stone(data, 3, "euclid")
    assert caught.value.row == Row(3)
    assert caught.value.column == Column(1)


def test_rounded_integer_in_existing_is_rejected():
    with pytest.raises(ps.InputError, match="row 3 of existing"):
        ps.ken_stone(INTEGERS[:3], 2, "euclid", existing=INTEGERS)


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.Series, pl.Series])
def test_rounded_integer_in_response_is_rejected(convert):
    y = convert(INTEGERS[:, 1])
    with pytest.raises(ps.InputError, match="row 3 of y"):
        ps.spxy(INTEGERS[:, :1], y, 3)
    with pytest.raises(ps.InputError, match="row 3 of y"):
        ps.stratified_sample(y, 3)


def test_exactly_representable_integers_are_accepted():
    assert ps.ken_stone(INTEGERS, 3, "euclid", exclude=[3]).model.tolist() == [4, 0, 2]


def test_large_floats_are_accepted():
    assert ps.ken_stone(MIXED_FRAME.astype(float), 2, "euclid").model.tolist() == [4, 0]
