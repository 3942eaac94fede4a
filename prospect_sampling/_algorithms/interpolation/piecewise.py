"""Interpolate rows at new positions, or through the vertices of their upper convex hulls."""

import numpy as np

from ..._base.array_types import Float64Array, as_read_only
from . import kernels


def interpolate_rows(
    rows: Float64Array, knots: Float64Array, positions: Float64Array, is_spline: bool
) -> Float64Array:
    """Evaluate each row's interpolant at `positions`.

    `knots` (at least two) is strictly ascending, and `positions` is ascending within its range.
    """
    output = np.empty((len(rows), len(positions)))
    kernels.interpolate_rows(
        _prepare_input(rows),
        _prepare_input(knots),
        _prepare_input(positions),
        is_spline,
        np.zeros(len(knots)),
        np.empty(len(knots)),
        output,
    )
    return output


def compute_upper_envelopes(
    rows: Float64Array, positions: Float64Array, is_spline: bool
) -> Float64Array:
    """Interpolate the vertices of each row's upper convex hull, at all of its `positions`.

    `positions` (at least two) is strictly ascending. A row with a non-finite value gives NaN.
    """
    output = np.empty(rows.shape)
    kernels.compute_upper_envelopes(
        _prepare_input(rows),
        _prepare_input(positions),
        is_spline,
        np.empty(len(positions)),
        np.empty(len(positions)),
        np.zeros(len(positions)),
        np.empty(len(positions)),
        output,
    )
    output[~np.isfinite(rows).all(axis=1)] = np.nan
    return output


def _prepare_input(array: Float64Array) -> Float64Array:
    """Return a read-only, C-contiguous array, so that each kernel has one compiled signature."""
    return as_read_only(np.ascontiguousarray(array))
