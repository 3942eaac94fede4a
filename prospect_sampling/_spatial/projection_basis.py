"""Choosing the directions of a Euclidean sketch. They affect speed, and never a result.

Each function fits directions to most of a sample, and uses the held-out rows to estimate the cost
of each width: its multiplications, plus the exact distances that its bounds would fail to skip. A
sketch of width w has w - 1 directions, because the norm of the residual is its last coordinate.
"""

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from .._base import tuning
from .._base.array_types import Float64Array
from .._base.blas import limit_blas_threads
from .._base.parallel import THREAD_COUNT, thread_map
from .._base.slicing import make_even_slices
from .._linalg.matmul import orthonormalize_rows

_SUBSPACE_ITERATIONS = 3
#: Smaller samples get one iteration, because the whole call is then short.
_MIN_ROWS_FOR_ITERATION = 256
_NEIGHBOR_HOLDOUT_COUNT = 64


def fit_neighbor_basis(sample: Float64Array) -> Float64Array:
    """Fit orthonormal rows that best rule out nearest neighbors; none if the columns do best."""
    holdout_count = min(len(sample) // 2, _NEIGHBOR_HOLDOUT_COUNT)
    training_rows = sample[holdout_count:]
    widths = _filter_widths(tuning.NEIGHBOR_SKETCH_WIDTHS, training_rows)
    if not widths:
        return sample[:0]
    directions = _fit_directions(training_rows, widths[-1] - 1)
    with limit_blas_threads(0):
        squared_norms = np.vecdot(sample, sample)
        coordinates = sample @ directions.T
        norm_sums = squared_norms[:holdout_count, None] + squared_norms
        rdist = norm_sums - 2 * (sample[:holdout_count] @ sample.T)
        np.fill_diagonal(rdist, np.inf)
        nearest_rdist = rdist.min(axis=1, keepdims=True)
        is_farther = (rdist > nearest_rdist) & (rdist < np.inf)

        def estimate_failure_rate(width: int) -> float:
            sketch = _append_residual_norms(coordinates[:, : width - 1], squared_norms)
            lower_bounds = norm_sums - 2 * (sketch[:holdout_count] @ sketch.T)
            return np.count_nonzero(is_farther & (lower_bounds < nearest_rdist)) / rdist.size

        return _select_cheapest(directions, widths, estimate_failure_rate)


def fit_diameter_basis(sample: Float64Array, min_rdist: float) -> Float64Array:
    """Fit orthonormal rows that best show pairs to be nearer than `min_rdist`, or return none."""
    holdout_rows = sample[: len(sample) // 4]
    training_rows = sample[len(holdout_rows) :]
    widths = _filter_widths(tuning.DIAMETER_SKETCH_WIDTHS, training_rows)
    if not widths:
        return sample[:0]
    directions = _fit_directions(training_rows, widths[-1] - 1)
    with limit_blas_threads(len(sample)):
        squared_norms = np.vecdot(holdout_rows, holdout_rows)
        coordinates = holdout_rows @ directions.T
        max_products = (squared_norms[:, None] + squared_norms - min_rdist) / 2

        def estimate_failure_rate(width: int) -> float:
            sketch = _append_residual_norms(coordinates[:, : width - 1], squared_norms)
            reflected_sketch = sketch.copy()
            reflected_sketch[:, -1] *= -1
            return float(np.mean(sketch @ reflected_sketch.T <= max_products))

        return _select_cheapest(directions, widths, estimate_failure_rate)


def _filter_widths(widths: Sequence[int], training_rows: Float64Array) -> list[int]:
    """Keep the widths that the sample can fit, and that at least halve the number of columns."""
    row_count, column_count = training_rows.shape
    return [width for width in widths if 3 * width <= 2 * row_count and 2 * width <= column_count]


def _fit_directions(rows: Float64Array, direction_count: int) -> Float64Array:
    """Approximate the leading right singular vectors of `rows` by subspace iteration."""
    directions = rows[:direction_count]
    row_cost = 2 * directions.size // tuning.MULTIPLICATIONS_PER_ELEMENT
    part_count = min(THREAD_COUNT.get(), len(rows) * row_cost // tuning.MIN_ELEMENTS_PER_THREAD)
    parts = make_even_slices(len(rows), min(part_count, len(rows) // direction_count))

    def multiply_part(part: slice) -> Float64Array:
        return (directions @ rows[part].T) @ rows[part]

    with limit_blas_threads(0):
        for _ in range(_SUBSPACE_ITERATIONS if len(rows) >= _MIN_ROWS_FOR_ITERATION else 1):
            products = thread_map(multiply_part, parts)
            directions = orthonormalize_rows(functools.reduce(operator.iadd, products))
    return directions


def _append_residual_norms(coordinates: Float64Array, squared_norms: Float64Array) -> Float64Array:
    residuals = np.maximum(squared_norms - np.vecdot(coordinates, coordinates), 0)
    return np.column_stack([coordinates, np.sqrt(residuals)])


def _select_cheapest(
    directions: Float64Array, widths: list[int], estimate_failure_rate: Callable[[int], float]
) -> Float64Array:
    """Return the leading `directions` of the cheapest width. Costs are in bound multiplications."""
    column_count = directions.shape[1]
    exact_cost = tuning.EXACT_TO_BOUND_COST_RATIO * column_count
    best_cost = float(column_count)
    direction_count = 0
    for width in widths:
        if width >= best_cost:
            break
        cost = width + exact_cost * estimate_failure_rate(width)
        if cost < best_cost:
            best_cost = cost
            direction_count = width - 1
    return np.ascontiguousarray(directions[:direction_count])
