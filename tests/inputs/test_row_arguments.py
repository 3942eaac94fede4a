"""Masks, labels and the order of labeled arguments."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Row

from ..samplers.helpers import SPECTRA as X

MASK = np.arange(160) >= 100
WAVELENGTHS = 1100.1 + 2 * np.arange(20)
FRAME = pd.DataFrame(X, index=range(10, 170), columns=WAVELENGTHS)


def make_data_array(values, wavelengths=WAVELENGTHS):
    return xr.DataArray(values, {"wavelength": wavelengths}, ("sample", "wavelength"))


@pytest.mark.parametrize(
    "mask",
    [
        MASK.astype(int),
        MASK.astype(np.uint8),
        MASK.astype(float),
        MASK.astype(int).tolist(),
        MASK.astype(object),
        pd.Series(MASK, FRAME.index, "boolean"),
        pd.Series(MASK, FRAME.index, "Int64"),
        pd.Index(MASK),
        pl.Series(MASK).cast(int),
    ],
)
def test_exclude_reads_zeros_and_ones_as_mask(mask):
    assert_array_equal(ps.random_sample(FRAME, 3, exclude=mask).excluded, np.arange(100, 160))


def test_exclude_reads_all_zeros_as_empty_mask():
    assert len(ps.random_sample(X, 3, exclude=np.zeros(160, int)).excluded) == 0


@pytest.mark.parametrize("indices", [[0, 1], [1, 0, 1], {0, 1}])
def test_exclude_reads_few_zeros_and_ones_as_indices(indices):
    assert ps.random_sample(X, 3, exclude=indices).excluded.tolist() == [0, 1]


def test_init_reads_two_entries_for_two_rows_as_indices():
    assert ps.voronoi_fps(X[:2], 2, init=[1, 0]).model.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [bool, int])
def test_init_and_model_accept_mask(dtype):
    mask = np.isin(np.arange(160), [30, 90]).astype(dtype)
    assert ps.ken_stone(X, 4, init=mask).init.tolist() == [30, 90]
    assert ps.coverage(X, mask).radius == ps.coverage(X, [30, 90]).radius


def test_integer_mask_of_wrong_length_is_rejected():
    with pytest.raises(ps.InputError, match="mask of length 159, but X has 160 rows"):
        ps.random_sample(X, 3, exclude=MASK[1:].astype(int))


@pytest.mark.parametrize(
    "mask", [pd.Series([None, *MASK[1:]], dtype="boolean"), np.ma.masked_equal(MASK, True)]
)
def test_mask_with_missing_value_is_rejected(mask):
    with pytest.raises(ps.InputTypeError, match="without missing values"):
        ps.random_sample(X, 3, exclude=mask)


@pytest.mark.parametrize(
    "index",
    [
        FRAME.index,
        pd.Index([f"s{row}" for row in range(160)]),
        pd.date_range("2020-01-01", periods=160),
        pd.MultiIndex.from_product([range(16), list("abcdefghij")]),
    ],
)
def test_pandas_index_holds_labels(index):
    frame = FRAME.set_axis(index)
    result = ps.ken_stone(frame, 5, exclude=index[[67, 5]], init=index[[90, 2]])
    assert result.excluded.tolist() == [5, 67]
    assert result.model[:2].tolist() == [90, 2]
    resumed = ps.ken_stone(frame, 8, exclude=result.excluded, init=result.model_labels)
    assert_array_equal(resumed.model[:5], result.model)
    assert ps.coverage(frame, result.model_labels).radius == ps.coverage(X, result.model).radius


def test_pandas_index_selects_every_row_of_repeated_label():
    frame = FRAME.set_axis(np.arange(160) % 80)
    assert ps.random_sample(frame, 3, exclude=pd.Index([3, 3])).excluded.tolist() == [3, 83]


def test_pandas_index_holds_positions_of_unlabeled_array():
    assert ps.random_sample(X, 3, exclude=pd.Index([15, 77])).excluded.tolist() == [15, 77]


def test_pandas_index_with_unknown_label_is_rejected():
    with pytest.raises(ps.InputError, match=r"holds labels, but 5 is not in X\.index"):
        ps.ken_stone(FRAME, 3, exclude=pd.Index([15, 5]))


PER_ROW_CALLS = {
    "exclude": lambda data, values: ps.ken_stone(data, 5, exclude=values > 1),
    "init": lambda data, values: ps.ken_stone(data, 60, init=(values > 1).astype(int)),
    "group": lambda data, values: ps.ken_stone(data, 20, group=values.round(2)),
    "y": lambda data, values: ps.spxy(data, values, 5),
    "classes": lambda data, values: ps.select_per_class(data, 6, values > 0),
}


@pytest.mark.parametrize("name", PER_ROW_CALLS)
@pytest.mark.parametrize("convert", [lambda value: value, xr.DataArray])
def test_per_row_argument_in_another_order_is_rejected(name, convert):
    series = pd.Series(np.random.default_rng(0).normal(size=160), FRAME.index)
    reordered = series.iloc[[0, 1, 3, 2, *range(4, 160)]]
    with pytest.raises(ps.InputError, match=f"{name} has .* in another order") as caught:
        PER_ROW_CALLS[name](convert(FRAME), convert(reordered))
    assert caught.value.row == Row(2)


@pytest.mark.parametrize("name", PER_ROW_CALLS)
@pytest.mark.parametrize("index", [FRAME.index, FRAME.index.astype(float), range(160)])
def test_per_row_argument_with_same_or_other_labels_is_positional(name, index):
    values = np.random.default_rng(0).normal(size=160)
    result = PER_ROW_CALLS[name](FRAME, pd.Series(values, index))
    assert_array_equal(result.model, PER_ROW_CALLS[name](X, values).model)


@pytest.mark.parametrize("data", [FRAME, make_data_array(X)])
@pytest.mark.parametrize(
    "existing",
    [
        FRAME.iloc[:9, ::-1],
        make_data_array(X[:9, ::-1], WAVELENGTHS[::-1]),
        pa.table(FRAME.iloc[:9, ::-1]),
        pl.from_pandas(FRAME.iloc[:9, ::-1]),
    ],
)
def test_existing_with_columns_in_another_order_is_rejected(data, existing):
    with pytest.raises(ps.InputError, match="same order"):
        ps.ken_stone(data, 3, existing=existing)


def test_existing_accepts_equal_wavelengths_of_other_type():
    existing = make_data_array(X[:9], WAVELENGTHS.astype(np.float32))
    result = ps.ken_stone(FRAME.rename(columns=str), 3, existing=existing)
    assert_array_equal(result.model, ps.ken_stone(X, 3, existing=X[:9]).model)


def test_naes_rejects_centers_with_columns_in_another_order():
    with pytest.raises(ps.InputError, match="same order"):
        ps.naes(FRAME, FRAME.iloc[:3, ::-1])
