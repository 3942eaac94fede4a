"""Validation of the shape of `X` for ``metric="precomputed"``."""

import math
from typing import Any

import numpy as np
lazy from scipy.spatial.distance import squareform

from .._base.array_types import Array, Int64Array, is_from_package
from .._base.exceptions import InputError, Option
from .conversion import InputMatrix, convert_matrix, to_numeric_array

_PRECOMPUTED = Option("metric", "precomputed")


def convert_distance_matrix(X: Any) -> InputMatrix:
    """Convert a square matrix of distances, or the vector that SciPy's ``pdist`` returns."""
    if is_from_package(X, "dask", "scipy"):
        raise InputError(
            t"With {_PRECOMPUTED}, X must be a dense square array in memory or a memory map; got "
            t"a {type(X).__module__.partition('.')[0]} {type(X).__name__}."
        )
    if len(getattr(X, "shape", ())) != 2:
        X = to_numeric_array("X", X)
        if X.ndim == 1 and X.size:
            return InputMatrix(_expand_condensed_distances(X))
    matrix = convert_matrix("X", X)
    if matrix.values.shape[0] != matrix.values.shape[1]:
        raise InputError(
            t"With {_PRECOMPUTED}, X must be a square matrix of distances or the result of pdist; "
            t"got shape {matrix.values.shape}."
        )
    return matrix._replace(values=np.asarray(matrix.values))


def select_distance_submatrix(distances: Array, indices: Int64Array) -> Array:
    """Keep the rows and the columns `indices`, and reject a matrix with only one triangle."""
    if len(indices) < len(distances):
        distances = distances[np.ix_(indices, indices)]
    is_upper_empty = _is_upper_triangle_empty(distances)
    is_lower_empty = _is_upper_triangle_empty(distances.T)
    if is_upper_empty != is_lower_empty:
        triangle = "upper" if is_upper_empty else "lower"
        raise InputError(
            t"With {_PRECOMPUTED}, X is not symmetric: its {triangle} triangle is empty (zero or "
            t"NaN). Pass np.nan_to_num(X) + np.nan_to_num(X).T."
        )
    return distances


def _expand_condensed_distances(condensed: Array) -> Array:
    row_count = math.isqrt(2 * len(condensed)) + 1
    if math.comb(row_count, 2) != len(condensed):
        raise InputError(
            t"With {_PRECOMPUTED}, a 1-D X must hold the n * (n - 1) / 2 distances that pdist "
            t"returns; no n gives its length of {len(condensed)}."
        )
    return squareform(condensed, checks=False)


def _is_upper_triangle_empty(distances: Array) -> bool:
    """Return whether every element above the diagonal is zero or NaN. Valid input ends at row 0."""
    return not any((np.abs(row[index + 1 :]) > 0).any() for index, row in enumerate(distances))
