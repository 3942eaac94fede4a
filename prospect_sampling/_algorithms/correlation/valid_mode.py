"""Correlation in "valid" mode: only windows that lie entirely within a row give an output."""

import numpy as np

from ..._base.array_types import Float64Array, as_read_only
from . import kernels


def correlate_rows(rows: Float64Array, weights: Float64Array) -> Float64Array:
    """Return ``np.correlate(row, weights, "valid")`` for each of the C-contiguous `rows`."""
    output = np.empty((len(rows), rows.shape[1] - len(weights) + 1))
    kernels.correlate_rows(as_read_only(rows), as_read_only(weights), output)
    return output
