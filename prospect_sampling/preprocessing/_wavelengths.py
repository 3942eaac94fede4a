"""Validation of the arguments that hold one number per wavelength."""

from typing import Any

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, InputTypeError, Option

#: Wavelengths that differ by at most this fraction of the spectral range are the same wavelength.
#: It absorbs the rounding of grids from `np.arange` and of unit conversions.
WAVELENGTH_TOLERANCE = 1e-9


def check_vector(name: str, value: Any, column_count: int | None = None) -> Float64Array:
    """Return a copy of a non-empty, finite vector, which may be given as numeric column labels.

    If `column_count` is given, the vector must have that length.
    """
    try:
        vector = np.array(value, np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputTypeError(t"{Option(name)} must be a sequence of numbers: {error}.") from None
    if value is None or vector.ndim != 1 or vector.size == 0:
        raise InputError(
            t"{Option(name)} must be a non-empty 1-D sequence; got shape {np.shape(value)}."
        )
    if column_count is not None and len(vector) != column_count:
        raise InputError(
            t"{Option(name)} has {len(vector)} values, but X has {column_count} columns. "
            t"It needs one value per column; filters and binning reduce the number of columns."
        )
    is_finite = np.isfinite(vector)
    if not is_finite.all():
        index = is_finite.argmin()
        raise InputError(t"{Option(name)} must be finite; got {vector[index]} at index {index}.")
    return vector


def sort_wavelengths(wavelengths: Float64Array) -> tuple[Float64Array, Int64Array]:
    """Return the wavelengths in ascending order and their column indices. Reject duplicates."""
    column_order = np.argsort(wavelengths)
    ascending = wavelengths[column_order]
    duplicates = ascending[1:][ascending[1:] == ascending[:-1]]
    if duplicates.size:
        raise InputError(
            t"{Option('wav')} contains {duplicates[0]:g} more than once. Wavelengths must be "
            t"distinct: drop or average the repeated columns."
        )
    return ascending, column_order
