"""The three PCA solvers, and the choice among them.

The choice depends on the shape and the values alone, never on threads, chunks or storage, because
the solvers round differently.
"""

import functools
from typing import Literal, NamedTuple

import numpy as np

from .._base import tuning
from .._base.array_types import Float64Array
from .._base.slicing import sample_low_discrepancy_indices
from .._blocks.block_matrix import BlockMatrix
from .._blocks.transpose import transpose_matrix
from .eigensolver import (
    ComponentRequest,
    Eigenpairs,
    GramOperator,
    IterationBudget,
    choose_start_size,
    estimate_eigenpairs,
    has_eigenvalue_ratio,
    predict_product_count,
    refine_eigenpairs,
    run_davidson,
    solve_dense,
)
from .matmul import use_serial_blas
from .passes import compute_gram, compute_r_factor, multiply_gram, project_rows

type SolverName = Literal["davidson", "gram", "qr"]


class Components(NamedTuple):
    """Singular values in descending order, and the right singular vectors as rows."""

    singular_values: Float64Array
    loadings: Float64Array


def choose_pca_solver(row_count: int, column_count: int, pc: float) -> SolverName:
    """Name the first solver to try. If the spectrum does not suit it, the next one takes over."""
    if pc > min(row_count, column_count):
        return "qr"
    budget = _compute_data_budget(row_count, column_count)
    if _is_iteration_cheaper(min(row_count, column_count), pc, budget):
        return "davidson"
    return "gram"


def compute_components(
    matrix: BlockMatrix, request: ComponentRequest, first_solver: SolverName
) -> tuple[Components, SolverName]:
    """Compute the requested components, and name the solver that did."""
    if first_solver == "davidson" and (components := _solve_by_davidson(matrix, request)):
        return components, "davidson"
    if first_solver != "qr" and (components := _solve_by_gram(matrix, request)):
        return components, "gram"
    return _solve_by_qr(matrix, request), "qr"


def _compute_data_budget(row_count: int, column_count: int) -> IterationBudget:
    """Express the cost of the "gram" solver in vectors of a pass over the data."""
    short_side, long_side = sorted((row_count, column_count))
    # The Gram matrix takes long * short**2 operations, and a vector 4 * long * short.
    total = short_side / 4 * (1 + tuning.GRAM_SOLVE_COST * short_side / long_side)
    is_large = row_count * column_count > tuning.MAX_REREAD_ELEMENTS
    reading_cost = tuning.LARGE_PASS_OVERHEAD_VECTORS if is_large else tuning.PASS_OVERHEAD_VECTORS
    return IterationBudget(total, reading_cost + tuning.DAVIDSON_STEP_ROWS / row_count)


def _guess_component_count(pc: float) -> int:
    return int(pc) if pc >= 1 else tuning.DAVIDSON_BLOCK_SIZE


def _is_iteration_cheaper(size: int, pc: float, budget: IterationBudget) -> bool:
    """Tell whether iterating is cheaper on a typical, quickly decaying spectrum."""
    count = _guess_component_count(pc)
    is_large_enough = size > tuning.MIN_SIZE_TO_START_RATIO * choose_start_size(count)
    return is_large_enough and budget.allows_products(tuning.TYPICAL_PRODUCT_COUNT, count)


def _iterate_if_cheaper(
    multiply: GramOperator,
    estimate: Eigenpairs,
    estimated_count: int,
    request: ComponentRequest,
    budget: IterationBudget,
    generator: np.random.Generator,
) -> Eigenpairs | None:
    """Run Davidson iteration from the `estimate`, if its spectrum promises fast convergence."""
    values, start_vectors = estimate.take_leading(choose_start_size(estimated_count))
    if not budget.allows_products(predict_product_count(values, estimated_count), estimated_count):
        return None
    return run_davidson(multiply, start_vectors, request, budget, generator)


def _solve_by_davidson(matrix: BlockMatrix, request: ComponentRequest) -> Components | None:
    """Iterate by passes over the data, starting from the components of a sample of rows."""
    start_size = choose_start_size(_guess_component_count(request.pc))
    sample = _sample_rows(matrix, start_size)
    # A fraction of the variance must be estimated relative to the sample's own total.
    sample_trace = float(np.einsum("ij,ij->", sample, sample)) if request.pc < 1 else request.trace
    budget = _compute_data_budget(matrix.row_count, matrix.column_count)
    generator = np.random.default_rng(0)
    with use_serial_blas(matrix.column_count):
        multiply_sample = functools.partial(multiply_gram, BlockMatrix.from_array(sample))
        estimate = estimate_eigenpairs(multiply_sample, sample[:start_size], generator)
        count = ComponentRequest(request.pc, sample_trace).count_components(estimate.values)
        multiply = functools.partial(multiply_gram, matrix)
        eigenpairs = _iterate_if_cheaper(multiply, estimate, count, request, budget, generator)
    return eigenpairs and Components(np.sqrt(eigenpairs.values), eigenpairs.vectors)


def _sample_rows(matrix: BlockMatrix, start_size: int) -> Float64Array:
    sample_size = min(matrix.row_count // tuning.PCA_SAMPLING_INTERVAL, tuning.MAX_PCA_SAMPLE_ROWS)
    sample_size = max(sample_size, tuning.MIN_SIZE_TO_START_RATIO * start_size)
    indices = sample_low_discrepancy_indices(matrix.row_count, sample_size)
    # Transforming in NumPy spares the compilation of a kernel on a first call.
    sample = type(matrix)(matrix.sources).take_rows(indices)
    sample -= matrix.offset
    sample *= matrix.scale
    return sample


def _solve_by_gram(matrix: BlockMatrix, request: ComponentRequest) -> Components | None:
    """Solve the Gram matrix of the shorter side, and refine any small components on the data."""
    is_wide = matrix.row_count < matrix.column_count
    tall = transpose_matrix(matrix) if is_wide else matrix
    # The loadings of wide data would lose refined digits again.
    eigenpairs = _compute_gram_eigenpairs(tall, request, can_refine=not is_wide)
    if eigenpairs is None:
        return None
    singular_values = np.sqrt(eigenpairs.values)
    if is_wide:
        loadings = project_rows(tall, eigenpairs.vectors)
        loadings /= singular_values
        return Components(singular_values, loadings.T)
    return Components(singular_values, eigenpairs.vectors)


def _compute_gram_eigenpairs(
    tall: BlockMatrix, request: ComponentRequest, *, can_refine: bool
) -> Eigenpairs | None:
    gram = compute_gram(tall)
    with use_serial_blas(len(gram)):
        if eigenpairs := _iterate_on_gram(gram, request):
            return eigenpairs
        dense = solve_dense(gram)
        count = request.count_components(dense.values)
        if has_eigenvalue_ratio(dense.values, count, tuning.MIN_GRAM_EIGENVALUE_RATIO):
            return dense.take_leading(count)
        if can_refine:
            return refine_eigenpairs(functools.partial(multiply_gram, tall), dense, count)
    return None


def _iterate_on_gram(lower: Float64Array, request: ComponentRequest) -> Eigenpairs | None:
    """Try Davidson iteration on an explicit Gram matrix, given by its lower triangle."""
    size = len(lower)
    budget = IterationBudget(
        tuning.DENSE_SOLVE_COST * size, tuning.DAVIDSON_STEP_ROWS / size, tuning.GRAM_POWER_STEPS
    )
    if not _is_iteration_cheaper(size, request.pc, budget):
        return None
    gram = np.where(np.tri(size, dtype=bool), lower, lower.T)

    def multiply_explicit(vectors: Float64Array) -> Float64Array:
        return vectors @ gram

    start_size = choose_start_size(_guess_component_count(request.pc))
    seed_rows = gram[sample_low_discrepancy_indices(size, start_size)]
    generator = np.random.default_rng(0)
    estimate = estimate_eigenpairs(multiply_explicit, seed_rows, generator)
    count = request.count_components(estimate.values)
    if not has_eigenvalue_ratio(estimate.values, count, tuning.MIN_GRAM_EIGENVALUE_RATIO):
        return None
    pairs = _iterate_if_cheaper(multiply_explicit, estimate, count, request, budget, generator)
    if pairs and pairs.values[-1] > tuning.MIN_GRAM_EIGENVALUE_RATIO * pairs.values[0]:
        return pairs
    return None


def _solve_by_qr(matrix: BlockMatrix, request: ComponentRequest) -> Components:
    """Factorize the data by a tall-skinny QR, and take the SVD of the small factor."""
    r_factor = compute_r_factor(matrix)
    with use_serial_blas(max(r_factor.shape)):
        _, singular_values, loadings = np.linalg.svd(r_factor, full_matrices=False)
    count = request.count_components(singular_values**2)
    return Components(singular_values[:count], loadings[:count].copy())
