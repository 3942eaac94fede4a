"""Leading eigenpairs of a Gram matrix G by block Davidson iteration, from products with G alone.

Vectors are rows throughout. The package overview has the method and its error analysis. Callers
limit BLAS to one thread, so that no result depends on `workers`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base import tuning
from .._base.array_types import EPSILON, Float64Array
from .._base.slicing import round_up

#: Computes ``vectors @ G``.
type GramOperator = Callable[[Float64Array], Float64Array]

#: The residual norm that a dense solver leaves, relative to the largest eigenvalue.
_GRAM_TOLERANCE = 8 * EPSILON
#: The residual norm that an SVD of the data leaves, relative to ``sqrt(largest * smallest)``.
_SVD_TOLERANCE = 32 * EPSILON
#: The typical residual norm of start vectors, relative to the smallest requested eigenvalue.
_INITIAL_RESIDUAL = 0.1
#: The norm of the noise in each start vector, so that no eigenvector is orthogonal to them all.
_START_NOISE = 1e-3
#: The norm of the noise in each new direction, so that the directions are linearly independent.
_EXPANSION_NOISE = 1e-5
#: The largest unverified correction of a unit vector. Its square is below the rounding error.
_MAX_FINAL_CORRECTION = 3e-8
#: Times the trace, a diagonal shift with which the Cholesky factorization always succeeds.
_CHOLESKY_SHIFT = 64 * EPSILON


class Eigenpairs(NamedTuple):
    """Eigenvalues in descending order, and their eigenvectors as rows."""

    values: Float64Array
    vectors: Float64Array

    def take_leading(self, count: int) -> Eigenpairs:
        """Return the first `count` pairs."""
        return Eigenpairs(self.values[:count], self.vectors[:count])


class ComponentRequest(NamedTuple):
    """`pc`, a count or a fraction of `trace`, which is the sum of all eigenvalues."""

    pc: float
    trace: float

    def count_components(self, values: Float64Array) -> int:
        """Count the requested eigenvalues. The count exceeds ``len(values)`` if they fall short."""
        if self.pc >= 1:
            return int(self.pc)
        return int(np.count_nonzero(values.cumsum() < self.pc * self.trace)) + 1


class IterationBudget(NamedTuple):
    """The cost of the alternative to iterating, and the overhead of one product with G.

    The unit is the cost of one more vector in such a product.
    """

    total: float
    product_overhead: float
    #: Plain power steps before the iteration, for products that cost less than its dense steps.
    power_step_count: int = 0

    def allows_products(self, product_count: float, component_count: int) -> bool:
        """Tell whether this many products, the first with the start vectors, cost less."""
        block_size = round_up(component_count, tuning.DAVIDSON_BLOCK_SIZE)
        vector_count = choose_start_size(component_count) + (product_count - 1) * block_size
        return vector_count + product_count * self.product_overhead <= self.total


def choose_start_size(component_count: int) -> int:
    """Choose the number of start vectors. The spare ones widen the spectral gap."""
    spare_count = min(2 * component_count + 3, tuning.MAX_SPARE_VECTORS)
    return round_up(component_count + spare_count, tuning.DAVIDSON_BLOCK_SIZE)


def solve_dense(gram: Float64Array) -> Eigenpairs:
    """Compute all eigenpairs from the lower triangle, with errors relative to the largest."""
    values, vectors = np.linalg.eigh(gram)
    return Eigenpairs(values[::-1], np.ascontiguousarray(vectors.T[::-1]))


def solve_graded(gram: Float64Array) -> Eigenpairs:
    """Like `solve_dense`, but keep small eigenpairs accurate if their rows of `gram` are small.

    The Cholesky factorization is invariant to the scale of each row, and the SVD of its factor has
    errors relative to the square root of the largest eigenvalue.
    """
    shift = _CHOLESKY_SHIFT * gram.trace()
    lower = np.linalg.cholesky(gram + shift * np.eye(len(gram)))
    _, singular_values, vectors = np.linalg.svd(lower.T)
    return Eigenpairs(singular_values**2 - shift, vectors)


def has_eigenvalue_ratio(values: Float64Array, count: int, min_ratio: float) -> bool:
    """Tell whether `count` eigenvalues exist that exceed `min_ratio` times the largest."""
    return count <= len(values) and bool(values[count - 1] > min_ratio * values[0])


def estimate_eigenpairs(
    multiply: GramOperator, seed_rows: Float64Array, generator: np.random.Generator
) -> Eigenpairs:
    """Estimate ``len(seed_rows)`` eigenpairs by one step of subspace iteration.

    The returned vectors are only roughly orthogonal.
    """
    basis = _apply_cholesky_qr(_perturb_rows(seed_rows, _START_NOISE, generator))
    products = multiply(basis)
    values, rotation = solve_dense(products @ basis.T)
    return Eigenpairs(values, rotation @ products)


def predict_product_count(values: Float64Array, count: int) -> float:
    """Predict the products that `count` eigenpairs require, from estimates of more `values`."""
    if count >= len(values) or not has_eigenvalue_ratio(values, count, tuning.MIN_REFINABLE_RATIO):
        return math.inf
    smallest = values[count - 1]
    reduction = _INITIAL_RESIDUAL * smallest / _compute_tolerance(values, count)
    # The growth per degree of a Chebyshev polynomial that is bounded on the remaining spectrum.
    ratio = smallest / max(values[-1], EPSILON * values[0])
    log_growth = math.acosh(2 * ratio - 1)
    return math.log(reduction) / log_growth if log_growth > 0 else math.inf


def run_davidson(
    multiply: GramOperator,
    start_vectors: Float64Array,
    request: ComponentRequest,
    budget: IterationBudget,
    generator: np.random.Generator,
) -> Eigenpairs | None:
    """Find the requested eigenpairs, or return None if that exceeds `budget` or is inaccurate.

    G must have more than three times as many columns as there are `start_vectors`.
    """
    start_size, column_count = start_vectors.shape
    max_basis_size = min(2 * column_count // 3, tuning.MAX_BASIS_TO_START_RATIO * start_size)
    basis = _apply_cholesky_qr(
        _apply_cholesky_qr(_perturb_rows(start_vectors, _START_NOISE, generator))
    )
    for _ in range(budget.power_step_count):
        basis = np.linalg.qr(multiply(basis).T)[0].T
    products = multiply(basis)
    cost = start_size + budget.product_overhead
    remaining_norm = math.inf  # An estimate of the norm of G outside the span of the basis.

    while cost <= tuning.MAX_BUDGET_OVERRUN * budget.total:
        projected = products @ basis.T
        values, rotation = solve_dense(projected)
        count = request.count_components(values[:start_size])
        if count >= start_size:
            return None
        if not has_eigenvalue_ratio(values, count, tuning.MIN_REFINABLE_RATIO):
            return None
        if not has_eigenvalue_ratio(values, count, tuning.MIN_GRAM_EIGENVALUE_RATIO):
            values, rotation = solve_graded(projected)

        active_count = round_up(count, tuning.DAVIDSON_BLOCK_SIZE)
        vectors = rotation[:active_count] @ basis
        residuals = rotation[:active_count] @ products - values[:active_count, None] * vectors
        residuals = _remove_span(residuals, basis)
        residual_norms = np.linalg.norm(residuals[:count], axis=1)

        # A last power step, v + r / value, needs no product. It scales r by at most the ratio of
        # the remaining norm to the value.
        is_small = residual_norms <= _MAX_FINAL_CORRECTION * values[:count]
        contraction = np.where(is_small, np.minimum(remaining_norm / values[:count], 1), 1)
        is_converged = residual_norms * contraction <= _compute_tolerance(values, count)
        if is_converged.all():
            step_sizes = (contraction < 1) / values[:count]
            corrections = residuals[:count] * step_sizes[:, None]
            return Eigenpairs(values[:count], vectors[:count] + corrections)

        if len(basis) == start_size:  # The first product has tested the estimated spectrum.
            remaining_count = predict_product_count(values, count) - 1
            if not budget.allows_products(remaining_count, count):
                return None

        # Larger eigenpairs converge first. Whole blocks of them need no more directions.
        converged_count = int(is_converged.argmin())
        locked_count = converged_count - converged_count % tuning.DAVIDSON_BLOCK_SIZE
        residuals = residuals[locked_count:]
        if len(basis) + len(residuals) > max_basis_size:
            basis = rotation[:start_size] @ basis
            products = rotation[:start_size] @ products
        directions = _make_new_directions(residuals, basis, generator)
        new_products = multiply(directions)
        remaining_norm = float(np.linalg.norm(new_products @ directions.T))
        basis = np.concatenate([basis, directions])
        products = np.concatenate([products, new_products])
        cost += len(directions) + budget.product_overhead
    return None


def refine_eigenpairs(multiply: GramOperator, dense: Eigenpairs, count: int) -> Eigenpairs | None:
    """Correct `count` of all the eigenpairs of a rounded Gram matrix by one product with the data.

    Return None if the result would be less accurate than an SVD of the data.
    """
    if not has_eigenvalue_ratio(dense.values, count, tuning.MIN_REFINABLE_RATIO):
        return None
    # Whole blocks of large components are accurate already.
    large_count = np.count_nonzero(dense.values > tuning.MAX_REFINED_RATIO * dense.values[0])
    start = int(large_count - large_count % tuning.DAVIDSON_BLOCK_SIZE)
    stop = round_up(count + tuning.MIN_REFINEMENT_SPARE_VECTORS, tuning.DAVIDSON_BLOCK_SIZE)
    gap = (
        dense.values[count - 1] - dense.values[stop]
        if stop < len(dense.values)
        else dense.values[count - 1]
    )
    if gap <= _GRAM_TOLERANCE * dense.values[0]:
        return None

    basis = dense.vectors[start:stop]
    products = multiply(basis)
    values, rotation = solve_graded(products @ basis.T).take_leading(count - start)
    # Toward the other eigenvectors, first-order perturbation theory gives the corrections.
    couplings = (rotation @ products) @ dense.vectors.T
    differences = values[:, None] - dense.values
    differences[:, start:stop] = np.inf
    corrections = couplings / np.where(differences == 0, np.inf, differences)
    # The error that remains is the square of the correction.
    if np.square(corrections).sum(axis=1).max() > _compute_tolerance(dense.values, count) / gap:
        return None
    vectors = rotation @ basis + corrections @ dense.vectors
    return Eigenpairs(
        np.concatenate([dense.values[:start], values]),
        np.concatenate([dense.vectors[:start] - corrections[:, :start].T @ vectors, vectors]),
    )


def _compute_tolerance(values: Float64Array, count: int) -> float:
    """Return the residual norm at which the first `count` eigenpairs are accepted."""
    if has_eigenvalue_ratio(values, count, tuning.MIN_GRAM_EIGENVALUE_RATIO):
        return _GRAM_TOLERANCE * values[0]
    return _SVD_TOLERANCE * math.sqrt(values[0]) * math.sqrt(values[count - 1])


def _make_new_directions(
    residuals: Float64Array, basis: Float64Array, generator: np.random.Generator
) -> Float64Array:
    """Return orthonormal rows that span `residuals` and are orthogonal to `basis`."""
    directions = _perturb_rows(residuals, _EXPANSION_NOISE, generator)
    for _ in range(2):
        directions = _apply_cholesky_qr(_remove_span(directions, basis))
    return directions


def _perturb_rows(
    rows: Float64Array, noise_norm: float, generator: np.random.Generator
) -> Float64Array:
    """Scale each nonzero row to unit norm, and add uniform noise of about `noise_norm`."""
    norms = np.sqrt(np.vecdot(rows, rows))
    half_width = noise_norm * math.sqrt(3 / rows.shape[1])
    perturbed = generator.uniform(-half_width, half_width, rows.shape)
    perturbed += rows * (1 / np.where(norms > 0, norms, 1))[:, None]
    return perturbed


def _remove_span(rows: Float64Array, basis: Float64Array) -> Float64Array:
    return rows - (rows @ basis.T) @ basis


def _apply_cholesky_qr(rows: Float64Array) -> Float64Array:
    """Apply one round of Cholesky QR, whose error is EPSILON times the squared condition number.

    The noise of `_perturb_rows` bounds the condition number. A second round removes the error.
    """
    return np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows
