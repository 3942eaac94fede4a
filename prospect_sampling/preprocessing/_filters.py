"""Smoothing and derivative filters, which trim the edges of a spectrum, and binning."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from .._base.array_types import Array, Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.validation import check_finite_number, check_integer
from ._spectra import SpectraInput
lazy from .._algorithms.correlation.valid_mode import correlate_rows


def savitzky_golay(
    X: Any,
    m: int,
    p: int,
    w: int,
    delta_wav: float | None = None,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Smooth or differentiate spectra by fitting a polynomial to each window.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    m : int
        The order of the derivative. 0 smooths.
    p : int
        The degree of the polynomial, with ``m <= p < w``.
    w : int
        The number of columns in the window. It must be odd.
    delta_wav : float, optional
        The wavelength step, which is negative if the wavelengths descend. The output is divided
        by ``delta_wav ** m``. By default, derivatives are per column.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The filtered spectra, without ``(w - 1) / 2`` columns at each edge.

    Raises
    ------
    InputError
        If `w` is even or exceeds the number of columns, or ``m <= p < w`` does not hold.

    See Also
    --------
    gap_der, movav : Other filters.
    trim_wavelengths : The wavelengths of the output.

    References
    ----------
    Savitzky, A. and Golay, M. J. E. (1964). Smoothing and differentiation of data by simplified
    least squares procedures. Analytical Chemistry 36, 1627-1639.

    Examples
    --------
    >>> savitzky_golay([0, 1, 4, 9, 16, 25], m=1, p=2, w=3)
    array([2., 4., 6., 8.])
    """
    m = check_integer("m", m, 0)
    p = check_integer("p", p, 0)
    w = _check_odd_size("w", w)
    if not m <= p < w:
        raise InputError(
            t"The derivative order {Option('m', m)}, polynomial degree {Option('p', p)} and "
            t"window {Option('w', w)} must satisfy m <= p < w."
        )
    spectra = SpectraInput(X)
    _check_window_fits(w, spectra.column_count)
    weights = _compute_savitzky_golay_weights(m, p, w) / _check_delta_wav(delta_wav) ** m
    return _apply_filter(spectra, weights, workers, progress)


def gap_der(
    X: Any,
    m: int = 1,
    w: int = 1,
    s: int = 1,
    delta_wav: float | None = None,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Differentiate spectra by finite differences between the means of segments.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    m : int, default 1
        The order of the derivative, at least 1.
    w : int, default 1
        The number of columns in the gap between two segments. It must be odd.
    s : int, default 1
        The number of columns in a segment. It must be odd.
    delta_wav : float, optional
        The wavelength step, which is negative if the wavelengths descend. The output is divided
        by ``delta_wav ** m``. By default, derivatives are per column.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The derivatives, without ``(m * (w + s) + s - 1) / 2`` columns at each edge.

    Raises
    ------
    InputError
        If `w` or `s` is even, or the ``m + 1`` segments and `m` gaps exceed the number of columns.

    See Also
    --------
    savitzky_golay : Derivatives of local polynomials.
    trim_wavelengths : The wavelengths of the output.

    Examples
    --------
    >>> gap_der([0, 1, 4, 9, 16, 25])
    array([2., 4., 6., 8.])
    """
    m = check_integer("m", m, 1)
    w = _check_odd_size("w", w)
    s = _check_odd_size("s", s)
    spectra = SpectraInput(X)
    stride = w + s
    window_size = m * stride + s
    if window_size > spectra.column_count:
        raise InputError(
            t"{Option('m', m)}, {Option('w', w)} and {Option('s', s)} span {window_size} columns, "
            t"but X has {spectra.column_count}. Use a smaller gap or segment."
        )
    weights = np.zeros(window_size)
    for segment in range(m + 1):
        start = segment * stride
        weights[start : start + s] = (-1) ** (m - segment) * math.comb(m, segment)
    weights /= s * (stride * _check_delta_wav(delta_wav)) ** m
    return _apply_filter(spectra, weights, workers, progress)


def movav(X: Any, w: int, *, workers: int | None = None, progress: bool | None = None) -> Any:
    """Smooth spectra with a moving average.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    w : int
        The number of columns in the window. An even window takes the wavelength of the first of
        its two middle columns.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The smoothed spectra, with ``w - 1`` fewer columns.

    Raises
    ------
    InputError
        If `w` is below 1 or exceeds the number of columns.

    See Also
    --------
    binning : Means of windows that do not overlap.
    trim_wavelengths : The wavelengths of the output.

    Examples
    --------
    >>> movav([0, 1, 4, 9, 16], w=2)
    array([ 0.5,  2.5,  6.5, 12.5])
    """
    w = check_integer("w", w, 1)
    spectra = SpectraInput(X)
    _check_window_fits(w, spectra.column_count)
    return _apply_filter(spectra, np.full(w, 1 / w), workers, progress)


def trim_wavelengths(wav: ArrayLike, column_count: int) -> Array:
    """Return the wavelengths that remain after `savitzky_golay`, `gap_der` or `movav`.

    Parameters
    ----------
    wav : array-like of shape (n_wavelengths,)
        The wavelengths of the filter's input.
    column_count : int
        The number of columns of the filter's output.

    Raises
    ------
    InputError
        If `column_count` exceeds the number of wavelengths.

    Examples
    --------
    >>> trim_wavelengths([1100, 1102, 1104, 1106, 1108], 3)
    array([1102, 1104, 1106])
    """
    wavelengths = np.array(wav, ndmin=1)
    column_count = check_integer("column_count", column_count, 1)
    if column_count > len(wavelengths):
        raise InputError(
            t"{Option('column_count', column_count)} exceeds the {len(wavelengths)} values of "
            t"{Option('wav')}."
        )
    return wavelengths[_get_central_columns(len(wavelengths), column_count)]


def binning(
    X: Any,
    bins: int | None = None,
    bin_size: int | None = None,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Average adjacent columns. With neither `bins` nor `bin_size`, each column is one bin.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    bins : int, optional
        The number of bins, which are of nearly equal size.
    bin_size : int, optional
        The number of columns in a bin. The last bin holds the remainder.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        One column per bin. A bin takes the wavelength of its middle column, or of the second of
        two middle columns.

    Raises
    ------
    InputError
        If both `bins` and `bin_size` are given, or `bins` exceeds the number of columns.

    See Also
    --------
    bin_wavelengths : The wavelengths of the output.
    resample : Interpolation at given wavelengths.

    Examples
    --------
    >>> binning([0, 1, 4, 9, 16], bin_size=2)
    array([ 0.5,  6.5, 16. ])
    """
    spectra = SpectraInput(X)
    bin_edges = _compute_bin_edges(spectra.column_count, bins, bin_size)
    return spectra.transform_rows(
        _average_bins,
        bin_edges,
        column_labels=spectra.get_column_labels()[_get_bin_centers(bin_edges)],
        workers=workers,
        progress=progress,
    )


def bin_wavelengths(wav: ArrayLike, bins: int | None = None, bin_size: int | None = None) -> Array:
    """Return the wavelengths of the output of `binning`.

    Parameters
    ----------
    wav : array-like of shape (n_wavelengths,)
        The wavelengths of the input.
    bins : int, optional
        The number of bins.
    bin_size : int, optional
        The number of columns in a bin.

    Raises
    ------
    InputError
        If both `bins` and `bin_size` are given, or `bins` exceeds the number of wavelengths.

    Examples
    --------
    >>> bin_wavelengths([1100, 1102, 1104, 1106, 1108], bin_size=3)
    array([1102, 1108])
    """
    wavelengths = np.array(wav, ndmin=1)
    return wavelengths[_get_bin_centers(_compute_bin_edges(len(wavelengths), bins, bin_size))]


def _check_odd_size(name: str, value: int) -> int:
    size = check_integer(name, value, 1)
    if size % 2 == 0:
        raise InputError(
            t"{Option(name, size)} must be odd, such as {size - 1} or {size + 1}, so that the "
            t"filter is centered on a column."
        )
    return size


def _check_window_fits(window_size: int, column_count: int) -> None:
    if window_size > column_count:
        raise InputError(
            t"{Option('w', window_size)} exceeds the number of columns of X, {column_count}."
        )


def _check_delta_wav(delta_wav: float | None) -> float:
    if delta_wav is None:
        return 1.0
    if check_finite_number("delta_wav", delta_wav) == 0:
        raise InputError(t"{Option('delta_wav', 0)} is invalid: the wavelength step is not zero.")
    return float(delta_wav)


def _compute_savitzky_golay_weights(order: int, degree: int, window_size: int) -> Float64Array:
    """Return the weights that give a derivative of the least-squares polynomial at the center.

    The Legendre basis is well conditioned at any practical degree, and importing
    `scipy.signal.savgol_coeffs` would take longer than filtering 100,000 spectra.
    """
    half_width = max(1, window_size // 2)
    offsets = (np.arange(window_size) - window_size // 2) / half_width
    coefficients = np.linalg.pinv(legendre.legvander(offsets, degree))
    derivative_coefficients = legendre.legder(coefficients, order, scl=1 / half_width)
    weights = np.asarray(legendre.legval(0.0, derivative_coefficients))
    # Exact symmetry makes the odd derivatives of a constant exactly zero.
    return (weights + (-1) ** order * weights[::-1]) / 2


def _apply_filter(
    spectra: SpectraInput, weights: Float64Array, workers: int | None, progress: bool | None
) -> Any:
    output_width = spectra.column_count - len(weights) + 1
    output_columns = _get_central_columns(spectra.column_count, output_width)
    return spectra.transform_rows(
        correlate_rows,
        weights,
        column_labels=spectra.get_column_labels()[output_columns],
        workers=workers,
        progress=progress,
    )


def _get_central_columns(input_width: int, output_width: int) -> slice:
    start = (input_width - output_width) // 2
    return slice(start, start + output_width)


def _compute_bin_edges(column_count: int, bins: int | None, bin_size: int | None) -> Int64Array:
    """Return the first column of each bin, followed by `column_count`."""
    if bins is not None and bin_size is not None:
        raise InputError(
            t"{Option('bins', bins)} and {Option('bin_size', bin_size)} are mutually exclusive."
        )
    if bins is not None:
        bins = check_integer("bins", bins, 1)
        if bins > column_count:
            raise InputError(
                t"{Option('bins', bins)} exceeds the number of columns of X, {column_count}."
            )
        # The range from the first to the last column is divided into equal half-open intervals.
        starts = np.ceil(np.arange(bins) * (column_count - 1) / bins).astype(np.int64)
    elif bin_size is not None:
        starts = np.arange(0, column_count, check_integer("bin_size", bin_size, 1))
    else:
        starts = np.arange(column_count)
    return np.append(starts, column_count)


def _get_bin_centers(bin_edges: Int64Array) -> Int64Array:
    return (bin_edges[:-1] + bin_edges[1:]) // 2


def _average_bins(batch: Float64Array, bin_edges: Int64Array) -> Float64Array:
    return np.add.reduceat(batch, bin_edges[:-1], axis=1) / np.diff(bin_edges)
