"""Whitening without PCA, for Mahalanobis distances among all columns.

Any orthonormal basis of the centered column space gives the same distances, so no SVD is needed.
Repeated Cholesky QR finds one. The SVD decides only where the numerical rank is in doubt.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .._base import tuning
from .._base.array_types import EPSILON, BoolArray, Float64Array, Int64Array
from .._base.slicing import make_batches
from .._blocks.block_matrix import BlockMatrix
from .._blocks.row_view import materialize_rows
from .matmul import use_serial_blas
from .passes import compute_gram, project_rows, solve_rows_in_place
from .pca import decompose_matrix, estimate_noise_levels
from .scaling import StandardizedMatrix

#: Times the column count, the diagonal shift that makes a singular correlation matrix factorizable.
_CHOLESKY_SHIFT = 16 * EPSILON
#: Rounds that suffice to resolve a column down to its rounding error, by about 1e-6 each.
_MAX_ROUNDS = 5
#: Random vectors that estimate the norm of an inverse factor. The probability that they
#: underestimate it tenfold is below 1e-10.
_PROBE_COUNT = 12
#: The estimated norm of the whitened rounding error up to which the rank is certainly full.
_MAX_WHITENED_NOISE = 0.1


class _CholeskyOutcome(NamedTuple):
    """Whether the columns are now white; if not, which ones appear to be linearly dependent."""

    is_white: bool
    is_dependent: BoolArray


def whiten_columns(standardized: StandardizedMatrix) -> Float64Array:
    """Return the rows of autoscaled data in coordinates of identity covariance, one per rank."""
    white = whiten_by_cholesky(standardized)
    return whiten_by_svd(standardized) if white is None else white


def whiten_by_svd(standardized: StandardizedMatrix) -> Float64Array:
    """Whiten every direction whose singular value exceeds rounding error."""
    matrix = standardized.matrix
    (singular_values, loadings), _ = decompose_matrix(standardized, matrix.column_count, "qr")
    if len(singular_values) == 0:
        return np.zeros((matrix.row_count, 0))
    weights = math.sqrt(matrix.row_count - 1) / singular_values
    return project_rows(matrix, loadings, weights)


def whiten_by_cholesky(standardized: StandardizedMatrix) -> Float64Array | None:
    """Whiten a linearly independent subset of the columns, or return None if none is evident."""
    matrix = standardized.matrix
    columns = np.flatnonzero(matrix.scale)
    if not 0 < len(columns) < matrix.row_count:
        return None
    values = _copy_columns(matrix, columns)
    is_white, is_dependent = _whiten_in_place(values, standardized, columns)
    if is_white:
        return values
    if not is_dependent.any() or is_dependent.all():
        return None

    # The rounding error of a dependent column has contaminated the later ones, so start again.
    del values
    independent_columns = columns[~is_dependent]
    values = _copy_columns(matrix, independent_columns)
    is_white, _ = _whiten_in_place(values, standardized, independent_columns)
    if is_white and _are_in_span(values, standardized, columns[is_dependent]):
        return values
    return None


def _copy_columns(matrix: BlockMatrix, columns: Int64Array) -> Float64Array:
    if len(columns) == matrix.column_count and len(matrix.sources) == 1:
        return materialize_rows(matrix.view_all_rows())
    out = np.empty((matrix.row_count, len(columns)))
    for batch in make_batches(matrix.row_count, tuning.COPY_BATCH_ELEMENTS // matrix.column_count):
        out[batch] = matrix.take_rows(np.arange(batch.start, batch.stop))[:, columns]
    return out


def _compute_noise_levels(standardized: StandardizedMatrix, columns: Int64Array) -> Float64Array:
    """Return the standard deviation that rounding alone can give to each of `columns`."""
    root_degrees = math.sqrt(standardized.matrix.row_count - 1)
    # The largest singular value is at most the Frobenius norm.
    largest_bound = math.sqrt(standardized.sum_of_squares)
    solver_noise, column_noise = estimate_noise_levels(standardized, largest_bound)
    return np.maximum(solver_noise, column_noise[columns]) / root_degrees


def _whiten_in_place(
    values: Float64Array, standardized: StandardizedMatrix, columns: Int64Array
) -> _CholeskyOutcome:
    """Apply Cholesky QR to `values`, the given `columns`, until they are white."""
    row_count, column_count = values.shape
    noise_levels = _compute_noise_levels(standardized, columns)
    probes = _make_probes(column_count)
    whitened_noise = probes * noise_levels
    # The standard deviation of each column's residual after regression on the earlier ones.
    residual_deviations = np.ones(column_count)
    is_dependent = np.zeros(column_count, bool)

    for _ in range(_MAX_ROUNDS):
        covariance = compute_gram(BlockMatrix.from_array(values))
        covariance /= row_count - 1
        lower = _factorize_covariance(covariance)
        if lower is None:
            break
        residual_deviations *= lower.diagonal()
        is_dependent = residual_deviations <= noise_levels
        if is_dependent.any():
            break
        solved_probes = probes.copy()
        solve_rows_in_place(lower, values, solved_probes, whitened_noise)
        # The rounding error of the covariance is magnified by the squared norm of inv(lower).
        if np.square(solved_probes).sum() <= tuning.MAX_CHOLESKY_AMPLIFICATION:
            has_full_rank = np.square(whitened_noise).sum() <= _MAX_WHITENED_NOISE**2
            return _CholeskyOutcome(bool(has_full_rank), is_dependent)
    return _CholeskyOutcome(False, is_dependent)


def _make_probes(column_count: int) -> Float64Array:
    """Return rows P such that the Frobenius norm of ``P @ A`` estimates that of any matrix A."""
    if column_count <= 2 * _PROBE_COUNT:
        return np.eye(column_count)
    generator = np.random.default_rng(0)
    return generator.normal(0, _PROBE_COUNT**-0.5, (_PROBE_COUNT, column_count))


def _factorize_covariance(covariance: Float64Array) -> Float64Array | None:
    """Compute the Cholesky factor from the lower triangle, with a diagonal shift if required."""
    with use_serial_blas(len(covariance)):
        with suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(covariance)
        shift = _CHOLESKY_SHIFT * len(covariance)
        with suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(covariance + shift * np.eye(len(covariance)))
    return None


def _are_in_span(
    white: Float64Array, standardized: StandardizedMatrix, columns: Int64Array
) -> bool:
    """Tell whether the `columns` are linear combinations of those of `white`, up to rounding."""
    degrees_of_freedom = len(white) - 1
    residuals = _copy_columns(standardized.matrix, columns)
    with use_serial_blas(len(white)):
        for _ in range(2):  # The second projection removes the error of the first.
            residuals -= white @ (white.T @ residuals / degrees_of_freedom)
    deviations = np.sqrt(np.square(residuals).sum(axis=0) / degrees_of_freedom)
    return bool((deviations <= _compute_noise_levels(standardized, columns)).all())
