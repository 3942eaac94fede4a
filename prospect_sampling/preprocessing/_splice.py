"""Correction of the steps between the detectors of a spectrometer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import BoolArray, Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.validation import check_integer
from ._spectra import SpectraInput
from ._wavelengths import WAVELENGTH_TOLERANCE, check_vector, sort_wavelengths


@dataclass(frozen=True)
class _SegmentShift:
    """The shift that joins an outer detector's segment to the second detector's.

    ``row[fit_columns] @ fit_weights`` extrapolates the second detector to the splice. The shift
    moves ``row[edge_column]`` to that value, and is added to ``row[is_shifted]``.
    """

    fit_columns: Int64Array
    fit_weights: Float64Array
    edge_column: int
    is_shifted: BoolArray


def splice_correction(
    X: Any,
    wav: ArrayLike,
    splice: ArrayLike = (1000, 1830),
    interpol_bands: int = 10,
    *,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Remove the steps at which a spectrometer changes detector.

    The second detector, which begins after the lowest splice, is the reference. Each neighboring
    segment is shifted to meet a line that is fitted to the second detector's nearest bands.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_samples, n_wavelengths)
        One spectrum per row, or a single spectrum of shape (n_wavelengths,).
    wav : array-like of shape (n_wavelengths,)
        The distinct wavelengths of the columns, in any order.
    splice : float or pair of floats, default (1000, 1830)
        The highest wavelength of the first detector and, optionally, of the second. Each must be
        in `wav`. The default is that of an ASD FieldSpec Pro, in nm.
    interpol_bands : int, default 10
        The number of bands that each line is fitted to, at least 2.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    array, data frame or Dask array
        The corrected spectra, with the shape of `X`.

    Raises
    ------
    InputError
        If a splice is not in `wav` or is its highest value, or the second detector has fewer than
        `interpol_bands` bands.

    See Also
    --------
    resample : Interpolation, which should follow this correction.

    Examples
    --------
    >>> splice_correction([6, 7, 3, 4, 5], wav=[1, 2, 3, 4, 5], splice=2, interpol_bands=3)
    array([1., 2., 3., 4., 5.])
    """
    interpol_bands = check_integer("interpol_bands", interpol_bands, 2)
    spectra = SpectraInput(X)
    wavelengths = check_vector("wav", wav, spectra.column_count)
    ascending, column_order = sort_wavelengths(wavelengths)
    segment_ends = _find_segment_ends(ascending, splice)

    # The second detector's bands are `ascending[start:stop]`.
    start, stop = segment_ends[:2]
    if stop - start < interpol_bands:
        raise InputError(
            t"{Option('interpol_bands', interpol_bands)} exceeds the {stop - start} bands of the "
            t"second detector for {Option('splice', splice)}."
        )
    fit_columns = column_order[start : start + interpol_bands]
    weights = _compute_line_weights(wavelengths[fit_columns], ascending[start - 1])
    is_shifted = wavelengths < ascending[start]
    shifts = [_SegmentShift(fit_columns, weights, column_order[start - 1], is_shifted)]
    if stop < spectra.column_count:
        fit_columns = column_order[stop - interpol_bands : stop]
        weights = _compute_line_weights(wavelengths[fit_columns], ascending[stop - 1])
        is_shifted = wavelengths >= ascending[stop]
        shifts.append(_SegmentShift(fit_columns, weights, column_order[stop], is_shifted))
    return spectra.transform_rows(_shift_segments, *shifts, workers=workers, progress=progress)


def _find_segment_ends(ascending: Float64Array, splice: ArrayLike) -> list[int]:
    """Return the exclusive end of each detector's segment, as an index into `ascending`."""
    splices = np.sort(check_vector("splice", splice))
    if len(splices) > 2:
        raise InputError(t"{Option('splice')} takes one or two wavelengths; got {len(splices)}.")
    segment_ends = []
    for wavelength in splices:
        index = int(np.abs(ascending - wavelength).argmin())
        if abs(ascending[index] - wavelength) > WAVELENGTH_TOLERANCE * np.ptp(ascending):
            raise InputError(
                t"{Option('splice')} contains {wavelength:.10g}, which is not a wavelength of X; "
                t"the nearest is {ascending[index]:.10g}. Give the highest wavelength of the "
                t"detector below each step."
            )
        if index == len(ascending) - 1:
            raise InputError(
                t"{Option('splice')} contains {wavelength:.10g}, the highest wavelength of X, so "
                t"no detector follows it."
            )
        segment_ends.append(index + 1)
    return [*segment_ends, len(ascending)]


def _compute_line_weights(wavelengths: Float64Array, position: float) -> Float64Array:
    """Return the weights of the values that give their least-squares line at `position`."""
    centered = wavelengths - wavelengths.mean()
    slope_weights = centered / np.square(centered).sum()
    return 1 / len(wavelengths) + (position - wavelengths.mean()) * slope_weights


def _shift_segments(batch: Float64Array, *shifts: _SegmentShift) -> Float64Array:
    corrected = batch.copy()
    for shift in shifts:
        extrapolated = (batch.take(shift.fit_columns, axis=1) * shift.fit_weights).sum(axis=1)
        offsets = extrapolated - batch[:, shift.edge_column]
        np.add(corrected, offsets[:, None], out=corrected, where=shift.is_shifted)
    return corrected
