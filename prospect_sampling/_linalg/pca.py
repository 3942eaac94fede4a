"""Principal components as R's ``prcomp`` defines them, computing only the requested ones."""

import math
from typing import Literal, NamedTuple

import numpy as np

from .._base import tuning
from .._base.array_types import EPSILON, Float64Array
from .._base.exceptions import InputError, Option
from .._base.slicing import make_batches
from .._blocks.block_matrix import BlockMatrix
from .conditioning import check_rank_loss
from .eigensolver import ComponentRequest
from .passes import compute_projection_residuals, project_rows
from .pca_solvers import Components, SolverName, choose_pca_solver, compute_components
from .scaling import StandardizedMatrix, standardize_columns

#: ``pc="auto"`` is at most this many components, and at most one per this many rows.
_MAX_AUTO_COMPONENTS = 10
_ROWS_PER_AUTO_COMPONENT = 4
#: Wide data may be copied whole by a solver. Out of core, they may have this many elements.
_MAX_WIDE_ELEMENTS = 2**25


class FittedPCA(NamedTuple):
    """The principal components of ``(X - offset) * scale``, for a matrix X of `row_count` rows."""

    offset: Float64Array
    scale: Float64Array
    #: Orthonormal rows, each with a positive largest element.
    loadings: Float64Array
    singular_values: Float64Array
    #: Each component's fraction of the total variance.
    explained_variance_ratio: Float64Array
    row_count: int
    #: The power of two that `scale` and `singular_values` include; scores and residuals do not.
    scale_factor: float
    solver: SolverName

    def compute_scores(self, data: BlockMatrix, *, whiten: bool) -> Float64Array:
        """Project the rows of `data`; with `whiten`, divide by the fitted standard deviations."""
        if whiten:
            weights = math.sqrt(max(self.row_count - 1, 1)) / self.singular_values
        else:
            weights = np.full(len(self.loadings), 1 / self.scale_factor)
        return project_rows(data.with_transform(self.offset, self.scale), self.loadings, weights)

    def compute_residuals(self, data: BlockMatrix) -> Float64Array:
        """Compute the sum of squares of each standardized row that the components leave (Q)."""
        standardized = data.with_transform(self.offset, self.scale)
        residuals = compute_projection_residuals(standardized, self.loadings)
        return residuals / self.scale_factor / self.scale_factor


def fit_pca(
    data: BlockMatrix, pc: float | Literal["auto"], *, center: bool, scale: bool
) -> FittedPCA:
    """Fit `pc` components, or below 1 the fewest that explain this fraction of the variance.

    Raises `InputError` if `pc` exceeds the numerical rank, unless it is "auto".
    """
    row_count = data.row_count
    column_count = data.column_count
    if row_count < column_count and row_count * column_count > _MAX_WIDE_ELEMENTS:
        data.check_in_memory("A PCA of more columns than rows", "use fewer columns")
    if pc == "auto":
        row_limit = max(row_count // _ROWS_PER_AUTO_COMPONENT, 1)
        requested: float = min(_MAX_AUTO_COMPONENTS, row_limit, column_count)
    else:
        requested = pc

    standardized = standardize_columns(data, center=center, scale=scale)
    first_solver = choose_pca_solver(row_count, column_count, requested)
    (singular_values, loadings), solver = decompose_matrix(standardized, requested, first_solver)
    rank = len(singular_values)
    if rank < requested:
        check_rank_loss(data, standardized.matrix.scale, rank)
        if rank == 0:
            raise InputError(
                t"{Option('pc', pc)} is more than the numerical rank of X, which is 0: its rows "
                t"do not vary."
            )
        if pc != "auto":
            raise InputError(
                t"{Option('pc', int(pc))} is more than the numerical rank of X, which is {rank}: "
                t"use {Option('pc', rank)} or fewer."
            )
    return FittedPCA(
        offset=standardized.matrix.offset,
        scale=standardized.matrix.scale,
        loadings=loadings,
        singular_values=singular_values,
        explained_variance_ratio=np.minimum(singular_values**2 / standardized.sum_of_squares, 1),
        row_count=row_count,
        scale_factor=standardized.scale_factor,
        solver=solver,
    )


def decompose_matrix(
    standardized: StandardizedMatrix, pc: float, first_solver: SolverName
) -> tuple[Components, SolverName]:
    """Compute those of the requested components that exceed rounding error; name the solver."""
    matrix = standardized.matrix
    request = ComponentRequest(pc, standardized.sum_of_squares)
    (singular_values, loadings), solver = compute_components(matrix, request, first_solver)

    solver_noise, column_noise = estimate_noise_levels(standardized, singular_values[0])
    if singular_values[-1] <= max(solver_noise, column_noise.max()):
        input_noise = np.linalg.norm(loadings * column_noise, axis=1)
        is_significant = singular_values > np.maximum(solver_noise, input_noise)
        singular_values = singular_values[is_significant]
        loadings = loadings[is_significant]
    _normalize_signs(loadings)
    return Components(singular_values, loadings), solver


def _normalize_signs(loadings: Float64Array) -> None:
    """Make the largest element of each row positive, in place."""
    for batch in make_batches(len(loadings), tuning.COPY_BATCH_ELEMENTS // loadings.shape[1]):
        rows = loadings[batch]
        largest_elements = rows[np.arange(len(rows)), abs(rows).argmax(axis=1)]
        rows *= np.sign(largest_elements)[:, None]


def estimate_noise_levels(
    standardized: StandardizedMatrix, largest_singular_value: float
) -> tuple[float, Float64Array]:
    """Return the singular values that a solver's rounding, and each input column's, can produce."""
    matrix = standardized.matrix
    solver_noise = EPSILON * max(matrix.row_count, matrix.column_count) * largest_singular_value
    return solver_noise, 2 * EPSILON * math.sqrt(matrix.row_count) * standardized.magnitudes
