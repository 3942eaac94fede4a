"""Scatter and baseline corrections: standard normal variate, MSC and detrending."""

from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
lazy import dask.array as da

from .._base.array_types import Float64Array, is_from_package
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.validation import check_integer
from .._inputs.alignment import check_column_order, get_column_labels
from ._spectra import SpectraInput
from ._wavelengths import check_vector

#: Below this standard deviation, the squares that it is computed from may have underflowed.
_MIN_ACCURATE_DEVIATION = 1e-150


def standard_normal_variate(
    X: Any, *, workers: int | None = None, progress: bool | None = None
) -> Any:
    """Center each spectrum on its mean, and divide it by its sample standard deviation (SNV).

    A constant spectrum gives zeros. Missing values stay missing, and are left out of the mean and
    the standard deviation, as in prospectr.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The standardized spectra, with the shape of `X`.

    Raises
    ------
    InputError
        If `X` has only one column.

    See Also
    --------
    detrend : SNV, followed by the removal of a polynomial baseline.
    msc : Scatter correction against a reference spectrum.

    References
    ----------
    Barnes, R. J., Dhanoa, M. S. and Lister, S. J. (1989). Standard normal variate transformation
    and de-trending of near-infrared diffuse reflectance spectra. Applied Spectroscopy 43, 772-777.

    Examples
    --------
    >>> standard_normal_variate([[1, 2, 3], [5, 5, 5]])
    array([[-1.,  0.,  1.],
           [ 0.,  0.,  0.]])
    """
    spectra = SpectraInput(X)
    spectra.check_column_count(2, "standard_normal_variate")
    return spectra.transform_rows(_standardize_rows, workers=workers, progress=progress)


def detrend(
    X: Any,
    wav: ArrayLike,
    p: int = 2,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Apply SNV, then subtract each spectrum's least-squares polynomial in the wavelength.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    wav : array-like of shape (n_wavelengths,)
        The wavelength of each column, in any order and unit.
    p : int, default 2
        The degree of the polynomial, at least 1.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The residuals, with the shape of `X`. A row with a missing value is all NaN.

    Raises
    ------
    InputError
        If `wav` does not have one finite value per column, or has at most `p` distinct values.

    See Also
    --------
    standard_normal_variate : The first step alone.

    Examples
    --------
    >>> detrend([0, 3, 2, 5, 4], wav=[10, 20, 30, 40, 50], p=1).round(2)
    array([-0.42,  0.62, -0.42,  0.62, -0.42])
    """
    p = check_integer("p", p, 1)
    spectra = SpectraInput(X)
    wavelengths = check_vector("wav", wav, spectra.column_count)
    distinct_count = len(np.unique(wavelengths))
    if p >= distinct_count:
        raise InputError(
            t"{Option('p', p)} must be below the number of distinct wavelengths, {distinct_count}."
        )
    positions = 2 * (wavelengths - wavelengths.min()) / np.ptp(wavelengths) - 1
    basis = np.linalg.qr(legendre.legvander(positions, p)).Q.T
    nonconstant_basis = np.ascontiguousarray(basis[1:])  # SNV already removes the constant.
    return spectra.transform_rows(
        _detrend_rows, nonconstant_basis, workers=workers, progress=progress
    )


def msc(
    X: Any,
    ref_spectrum: ArrayLike | None = None,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Apply multiplicative scatter correction (MSC).

    Each spectrum x is regressed on the reference, ``x = offset + slope * ref_spectrum``, and
    replaced by ``(x - offset) / slope``. A constant spectrum gives the mean of the reference.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    ref_spectrum : array-like of shape (n_wavelengths,), optional
        The reference. The default is ``compute_msc_reference(X)``. Spectra that will be compared
        with each other must be corrected with the same reference.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The corrected spectra, with the shape of `X`. A row with a missing value is all NaN.

    Raises
    ------
    InputError
        If the reference is constant, does not have one finite value per column, or has the column
        labels of `X` in another order.

    See Also
    --------
    compute_msc_reference : The default reference, for reuse with later scans.
    standard_normal_variate : Scatter correction without a reference.

    References
    ----------
    Geladi, P., MacDougall, D. and Martens, H. (1985). Linearization and scatter-correction for
    near-infrared reflectance spectra of meat. Applied Spectroscopy 39, 491-500.

    Examples
    --------
    >>> msc([[3, 5, 9], [0.5, 1, 2]], ref_spectrum=[1, 2, 4])
    array([[1., 2., 4.],
           [1., 2., 4.]])
    """
    spectra = SpectraInput(X)
    spectra.check_column_count(2, "msc")
    if ref_spectrum is None:
        spectra.check_memory(spectra.row_count * spectra.column_count)
        reference = _average_finite_rows(spectra, workers, progress)
    else:
        reference = check_vector("ref_spectrum", ref_spectrum, spectra.column_count)
        _check_reference(reference)
        if is_from_package(ref_spectrum, "pandas") and hasattr(ref_spectrum, "to_frame"):
            check_column_order("ref_spectrum", ref_spectrum.to_frame().T, get_column_labels(X))
    return spectra.transform_rows(_correct_scatter, reference, workers=workers, progress=progress)


def compute_msc_reference(
    X: Any, *, workers: int | None = None, progress: bool | None = None
) -> Any:
    """Compute the default reference of `msc`: the mean of the rows whose values are all finite.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    ndarray or Dask array of shape (n_wavelengths,)
        The mean spectrum.

    Raises
    ------
    InputError
        If no row is finite, or the mean spectrum is constant.

    See Also
    --------
    msc : The correction.

    Examples
    --------
    >>> compute_msc_reference([[1, 2], [3, 6], [float("nan"), 9]])
    array([2., 4.])
    """
    return _average_finite_rows(SpectraInput(X), workers, progress)


def _center_rows(batch: Float64Array) -> Float64Array:
    """Subtract each row's mean. A constant row gives exact zeros, although its mean is rounded."""
    centered = batch - batch[:, :1]
    centered -= centered.mean(axis=1, keepdims=True)
    return centered


def _standardize_rows(batch: Float64Array) -> Float64Array:
    centered = _center_rows(batch)
    deviations = np.sqrt(np.square(centered).sum(axis=1) / (batch.shape[1] - 1))
    centered /= deviations[:, None]
    is_degenerate = ~np.isfinite(deviations) | (deviations < _MIN_ACCURATE_DEVIATION)
    if is_degenerate.any():
        centered[is_degenerate] = _standardize_degenerate_rows(batch[is_degenerate])
    return centered


def _standardize_degenerate_rows(rows: Float64Array) -> Float64Array:
    """Standardize rows that are constant, incomplete, or whose squares are out of range."""
    minima = np.fmin.reduce(rows, axis=1, keepdims=True)
    ranges = np.fmax.reduce(rows, axis=1, keepdims=True) - minima
    value_counts = np.count_nonzero(~np.isnan(rows), axis=1, keepdims=True)
    centered = (rows - minima) / ranges
    centered -= np.nansum(centered, axis=1, keepdims=True) / value_counts
    variances = np.nansum(np.square(centered), axis=1, keepdims=True) / (value_counts - 1)
    return np.where(ranges == 0, rows - minima, centered / np.sqrt(variances))


def _detrend_rows(batch: Float64Array, orthonormal_basis: Float64Array) -> Float64Array:
    residuals = _standardize_rows(batch)
    for polynomial in orthonormal_basis:
        residuals -= (residuals * polynomial).sum(axis=1, keepdims=True) * polynomial
    return residuals


def _correct_scatter(batch: Float64Array, reference: Float64Array) -> Float64Array:
    centered_reference = reference - reference.mean()
    slope_weights = centered_reference / np.square(centered_reference).sum()
    corrected = _center_rows(batch)
    slopes = (corrected * slope_weights).sum(axis=1, keepdims=True)
    if not slopes.all():
        slopes[~corrected.any(axis=1)] = 1  # Constant rows stay constant.
    corrected /= slopes
    corrected += reference.mean()
    return corrected


def _average_finite_rows(spectra: SpectraInput, workers: int | None, progress: bool | None) -> Any:
    if spectra.is_lazy:
        is_finite = da.isfinite(spectra.values).all(axis=1, keepdims=True)
        lazy_total = da.where(is_finite, spectra.values, 0).sum(axis=0, dtype=np.float64)
        return lazy_total.map_blocks(_finalize_reference, is_finite.sum(), meta=np.empty(0))

    total = np.zeros(spectra.column_count)
    row_count = 0
    with execution_context(workers, progress), np.errstate(all="ignore"):
        for _, batch in spectra.iter_batches("Averaging"):
            batch_total = batch.sum(axis=0)
            if not np.isfinite(batch_total).all():
                batch = batch[np.isfinite(batch).all(axis=1)]
                batch_total = batch.sum(axis=0)
            total += batch_total
            row_count += len(batch)
    return _finalize_reference(total, row_count)


def _finalize_reference(total: Float64Array, row_count: int) -> Float64Array:
    if row_count == 0:
        raise InputError(
            "Every row of X has a missing or infinite value, so there is no mean spectrum for "
            "msc. Drop the incomplete columns."
        )
    reference = total / row_count
    _check_reference(reference)
    return reference


def _check_reference(reference: Float64Array) -> None:
    if np.ptp(reference) == 0:
        raise InputError(
            t"The reference spectrum of msc is constant ({reference[0]:g}), so slopes are "
            t"undefined. Pass a {Option('ref_spectrum')} that varies."
        )
