"""Resampling and continuum removal, which both interpolate each spectrum."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.validation import check_choice
from ._spectra import SpectraInput
from ._wavelengths import WAVELENGTH_TOLERANCE, check_vector, sort_wavelengths
lazy from .._algorithms.interpolation.piecewise import compute_upper_envelopes, interpolate_rows


def resample(
    X: Any,
    wav: ArrayLike,
    new_wav: ArrayLike,
    interpol: Literal["spline", "linear"] = "spline",
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Interpolate spectra at new wavelengths.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    wav : array-like of shape (n_wavelengths,)
        The distinct wavelengths of the columns, in any order.
    new_wav : array-like of shape (n_new_wavelengths,)
        The wavelengths of the output, in any order, within the range of `wav`.
    interpol : {"spline", "linear"}, default "spline"
        "spline" is the default of R's ``splinefun``: a cubic spline with the end conditions of
        Forsythe, Malcolm and Moler.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        One column per value of `new_wav`. A missing value spreads to the adjacent intervals with
        "linear", and to all intervals of its row with "spline".

    Raises
    ------
    InputError
        If `new_wav` leaves the range of `wav`, or `wav` does not have one distinct, finite value
        per column.

    See Also
    --------
    binning : Means of adjacent columns, which also reduce noise.

    Examples
    --------
    >>> resample([0, 1, 8, 27], wav=[0, 1, 2, 3], new_wav=[0.5, 2.5])
    array([ 0.125, 15.625])
    """
    check_choice("interpol", interpol, ("spline", "linear"))
    spectra = SpectraInput(X)
    spectra.check_column_count(2, "resample")
    knots, column_order = sort_wavelengths(check_vector("wav", wav, spectra.column_count))
    new_wavelengths = check_vector("new_wav", new_wav)
    positions = np.clip(new_wavelengths, knots[0], knots[-1])
    is_outside = np.abs(positions - new_wavelengths) > WAVELENGTH_TOLERANCE * np.ptp(knots)
    if is_outside.any():
        raise InputError(
            t"{Option('new_wav')} contains {new_wavelengths[is_outside][0]:.10g}, which is outside "
            t"the range of the wavelengths, {knots[0]:.10g} to {knots[-1]:.10g}. resample does "
            t"not extrapolate."
        )
    position_order = np.argsort(positions)
    return spectra.transform_rows(
        _resample_rows,
        column_order,
        knots,
        positions[position_order],
        np.argsort(position_order),
        interpol == "spline",
        column_labels=np.atleast_1d(new_wav),
        workers=workers,
        progress=progress,
    )


def continuum_removal(
    X: Any,
    wav: ArrayLike | None = None,
    type: Literal["R", "A"] = "R",
    interpol: Literal["linear", "spline"] = "linear",
    method: Literal["division", "subtraction"] = "division",
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Normalize each spectrum by its continuum, which is its upper convex hull.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    wav : array-like of shape (n_wavelengths,), optional
        The distinct wavelengths of the columns, in any order and unit. By default the columns
        are equally spaced.
    type : {"R", "A"}, default "R"
        Reflectance or absorbance. As in prospectr, "A" removes the continuum of ``1 / X`` and
        returns ``1 / result - 1``, which is meaningful for positive absorbances.
    interpol : {"linear", "spline"}, default "linear"
        How the vertices of the hull are joined. "spline" is the spline of `resample`.
    method : {"division", "subtraction"}, default "division"
        ``X / continuum``, where 0 / 0 is 1, or ``1 + X - continuum``.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The normalized spectra, with the shape of `X`. On the hull they are 1 for "R" and 0 for
        "A". A row with a missing value, or with a zero for "A", is all NaN.

    Raises
    ------
    InputError
        If an option is unknown, or `wav` does not have one distinct, finite value per column.

    See Also
    --------
    detrend : Removal of a polynomial baseline.

    References
    ----------
    Clark, R. N. and Roush, T. L. (1984). Reflectance spectroscopy: quantitative analysis
    techniques for remote sensing applications. Journal of Geophysical Research 89, 6329-6340.

    Examples
    --------
    >>> continuum_removal([0.2, 0.15, 0.4, 0.3])
    array([1. , 0.5, 1. , 1. ])
    """
    check_choice("type", type, ("R", "A"))
    check_choice("interpol", interpol, ("linear", "spline"))
    check_choice("method", method, ("division", "subtraction"))
    spectra = SpectraInput(X)
    spectra.check_column_count(2, "continuum_removal")
    if wav is None:
        wav = np.arange(spectra.column_count)
    positions, column_order = sort_wavelengths(check_vector("wav", wav, spectra.column_count))
    return spectra.transform_rows(
        _remove_continuum,
        column_order,
        positions,
        np.argsort(column_order),
        type == "A",
        interpol == "spline",
        method == "division",
        workers=workers,
        progress=progress,
    )


def _resample_rows(
    batch: Float64Array,
    column_order: Int64Array,
    knots: Float64Array,
    positions: Float64Array,
    output_order: Int64Array,
    is_spline: bool,
) -> Float64Array:
    rows = batch.take(column_order, axis=1)
    return interpolate_rows(rows, knots, positions, is_spline).take(output_order, axis=1)


def _remove_continuum(
    batch: Float64Array,
    column_order: Int64Array,
    positions: Float64Array,
    output_order: Int64Array,
    is_absorbance: bool,
    is_spline: bool,
    is_division: bool,
) -> Float64Array:
    rows = batch.take(column_order, axis=1)
    if is_absorbance:
        rows = 1 / rows
    continuum = compute_upper_envelopes(rows, positions, is_spline)
    if is_division:
        normalized = rows / continuum
        normalized[rows == continuum] = 1  # Including 0 / 0.
    else:
        normalized = 1 + (rows - continuum)
    if is_absorbance:
        normalized = 1 / normalized - 1
    return normalized.take(output_order, axis=1)
