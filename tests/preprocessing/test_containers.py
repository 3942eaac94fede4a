"""What all preprocessing functions have in common: containers, independent rows and memory."""

import functools
import tracemalloc
import types

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from prospect_sampling import InputError, InputTypeError
from prospect_sampling import preprocessing as pp
from prospect_sampling._base import tuning
from prospect_sampling.datasets import make_spectra

WAVELENGTHS = np.arange(1100.0, 1470.0, 10)
X = make_spectra(41, len(WAVELENGTHS)).X
X.setflags(write=False)

TRANSFORMS = {
    "savitzky_golay": functools.partial(pp.savitzky_golay, m=1, p=2, w=7),
    "gap_der": functools.partial(pp.gap_der, m=2, w=3, s=3),
    "movav": functools.partial(pp.movav, w=4),
    "binning": functools.partial(pp.binning, bin_size=10),
    "standard_normal_variate": pp.standard_normal_variate,
    "msc": functools.partial(pp.msc, ref_spectrum=X[0]),
    "detrend": functools.partial(pp.detrend, wav=WAVELENGTHS),
    "resample": functools.partial(pp.resample, wav=WAVELENGTHS, new_wav=[1105, 1460, 1283]),
    "continuum_removal": functools.partial(pp.continuum_removal, interpol="spline"),
    "splice_correction": functools.partial(
        pp.splice_correction, wav=WAVELENGTHS, splice=(1150, 1400)
    ),
}


@pytest.fixture(params=TRANSFORMS)
def transform(request):
    return TRANSFORMS[request.param]


def average_equal_scans(scans, **options):
    return pp.average_replicates(scans, scans[:, 0], **options).X


def reject_compute(*args, **kwargs):
    raise AssertionError("A Dask array was computed.")


@pytest.mark.parametrize("rows_per_batch", [0, 3, 8])
def test_transform_is_independent_of_row_index_and_batch(transform, rows_per_batch, monkeypatch):
    expected = transform(X)
    row_indices = np.random.default_rng(0).integers(len(X), size=101)
    monkeypatch.setattr(tuning, "PREPROCESSING_BATCH_ELEMENTS", rows_per_batch * X.shape[1])
    monkeypatch.setattr(tuning, "PREPROCESSING_CHUNK_ELEMENTS", 20 * X.shape[1])
    assert_array_equal(transform(X[row_indices], workers=2), expected[row_indices])
    assert_array_equal(transform(pd.DataFrame(X[row_indices]), workers=1), expected[row_indices])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("column", [0, 18, -1])
def test_transform_keeps_nonfinite_value_within_its_row(transform, value, column):
    damaged = X.copy()
    damaged[5, column] = value
    actual = transform(damaged)
    assert not np.isfinite(actual[5]).all()
    assert_array_equal(np.delete(actual, 5, axis=0), np.delete(transform(X), 5, axis=0))


def test_transform_treats_masked_elements_as_missing(transform):
    masked = np.ma.masked_equal(X, X[5, 18])
    expected = transform(masked.filled(np.nan))
    assert_array_equal(transform(masked), expected)
    assert_array_equal(transform(da.from_array(masked, chunks=9)).compute(), expected)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        xr.DataArray,
        lambda values: values.astype(np.uint16),
        lambda values: values.astype(np.float32),
        lambda values: values.astype(">f8"),
        lambda values: np.repeat(values, 2, axis=1)[:, ::2],
    ],
)
def test_transform_computes_in_float64_for_any_layout(transform, convert):
    counts = np.round(X * 10_000)
    assert_array_equal(transform(convert(counts)), transform(counts), strict=True)


def test_transform_returns_single_spectrum_as_1d(transform):
    expected = transform(X)[3]
    assert_array_equal(transform(X[3]), expected, strict=True)
    assert_array_equal(transform(X[3].tolist()), expected, strict=True)
    assert_array_equal(transform(da.from_array(X[3], chunks=10)).compute(), expected, strict=True)


def test_transform_keeps_pandas_labels(transform):
    frame = pd.DataFrame(X, pd.Index(np.arange(len(X))[::-1], name="id"), WAVELENGTHS)
    actual = transform(frame)
    pd.testing.assert_index_equal(actual.index, frame.index)
    pd.testing.assert_series_equal(transform(frame.loc[3]), actual.loc[3])
    assert_array_equal(actual, transform(X))


def test_transform_returns_polars_frame(transform):
    labels = [f"{wavelength:g}" for wavelength in WAVELENGTHS]
    actual = transform(pl.DataFrame(X, labels))
    expected = transform(pd.DataFrame(X, columns=labels))
    assert actual.columns == [str(label) for label in expected.columns]
    assert_array_equal(actual.to_numpy(), expected)


@pytest.mark.parametrize("chunks", [(7, -1), (16, 10), ((20, 0, 21), -1)])
def test_transform_of_dask_array_is_lazy_and_exact(transform, chunks):
    with dask.config.set(scheduler=reject_compute):
        actual = transform(da.from_array(X, chunks=chunks))
    expected = transform(X)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(actual.compute(), expected)


def test_dask_results_with_different_arguments_do_not_collide():
    lazy = da.from_array(X, chunks=(7, -1))
    actual = dask.compute(pp.savitzky_golay(lazy, 0, 2, 5), pp.savitzky_golay(lazy, 1, 2, 5))
    assert_array_equal(actual, [pp.savitzky_golay(X, 0, 2, 5), pp.savitzky_golay(X, 1, 2, 5)])


def test_msc_of_dask_array_computes_its_reference_lazily():
    incomplete = X.copy()
    incomplete[5, 7] = np.nan
    with dask.config.set(scheduler=reject_compute):
        actual = pp.msc(da.from_array(incomplete, chunks=(7, 10)))
    assert_allclose(actual.compute(), pp.msc(incomplete), rtol=1e-13)


def test_transform_rejects_dask_chunk_of_undeclared_width(transform):
    lazy = da.from_delayed(dask.delayed(X[:, :5]), X.shape, X.dtype)
    with pytest.raises(InputError, match=r"\(41, 5\).*\(41, 37\)"):
        transform(lazy).compute()


@pytest.mark.parametrize(
    "function",
    [*TRANSFORMS.values(), pp.msc, average_equal_scans],
)
def test_memory_map_is_loaded_only_if_it_fits(function, tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(function(mapped), function(X))
    memory = types.SimpleNamespace(available=X.nbytes - 1)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(InputError, match="Dask"):
        function(mapped)


@pytest.mark.large
@pytest.mark.parametrize(
    "function",
    [*TRANSFORMS.values(), pp.msc, average_equal_scans],
)
def test_temporary_memory_is_less_than_the_input(function):
    scans = np.tile(X.astype(np.float32), (3000, 1))
    function(scans[:50])
    tracemalloc.start()
    try:
        output = function(scans, workers=2)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes - output.nbytes < scans.nbytes


@pytest.mark.parametrize(
    ("invalid", "error_type", "message"),
    [
        (np.ones((2, 3, 37)), InputError, "2-D"),
        (np.ones((0, 37)), InputError, "empty"),
        (pd.DataFrame(np.ones((0, 37))), InputError, "empty"),
        (X.astype(complex), InputTypeError, "complex"),
        (pd.DataFrame(X).assign(id="a"), InputTypeError, "id"),
    ],
)
def test_transform_rejects_invalid_matrix(transform, invalid, error_type, message):
    with pytest.raises(error_type, match=message):
        transform(invalid)
