"""The space in which distances are computed: the columns, their PCA scores, or either whitened."""

import math
from typing import Literal, NamedTuple

import numpy as np

from .._base.array_types import Float64Array
from .._base.exceptions import InputError, Option, emit_warning
from .._blocks.block_matrix import BlockMatrix
from .._blocks.row_view import compute_squared_distances, view_array
from .conditioning import check_rank_loss, check_score_collapse
from .matmul import use_serial_blas
from .passes import project_rows
from .pca import FittedPCA, decompose_matrix, fit_pca
from .scaling import choose_scale_factor, standardize_columns
from .whitening import whiten_columns

#: The ratio to the largest singular value at which a component still has about six digits.
_MIN_ACCURATE_SINGULAR_VALUE_RATIO = 1e-10

_MAHALANOBIS = Option("metric", "mahal")
_MAHALANOBIS_ADVICE = t"use {Option('pc', 'auto')} or {Option('metric', 'euclid')}"


class FeatureSpace(NamedTuple):
    """The rows as points, and with PCA also their `scores` and the fitted `pca`.

    `matrix` holds the points times `scale_factor`, a power of two that keeps squares normal.
    """

    matrix: BlockMatrix
    scale_factor: float = 1.0
    scores: Float64Array | None = None
    pca: FittedPCA | None = None

    @property
    def explained_variance_ratio(self) -> Float64Array | None:
        """Each principal component's fraction of the total variance, or None without PCA."""
        return None if self.pca is None else self.pca.explained_variance_ratio


def fit_space(
    data: BlockMatrix,
    pc: float | Literal["auto"] | None,
    *,
    whiten: bool,
    center: bool,
    scale: bool,
) -> FeatureSpace:
    """Fit the space that prospectr's arguments describe.

    `whiten` divides scores by their standard deviations, and without `pc` whitens all columns.
    """
    if pc is not None:
        space = _fit_pca_space(data, pc, whiten=whiten, center=center, scale=scale)
        is_simplex = data.row_count > 2 and space.matrix.column_count >= data.row_count - 1
        if whiten and is_simplex:
            emit_warning(
                t"{Option('pc', pc)} keeps {space.matrix.column_count} components of "
                t"{data.row_count} rows, which are then all equally far apart: use "
                t"{Option('pc', 'auto')}."
            )
        return space
    if whiten:
        return _fit_whitened_columns(data)
    if scale:
        return FeatureSpace(standardize_columns(data, center=center, scale=True).matrix)
    return rescale_to_safe_range(data)


def fit_mahalanobis_space(
    data: BlockMatrix, pc: float | Literal["auto"] | None, *, center: bool, scale: bool
) -> FeatureSpace:
    """Fit the space in which Euclidean distances are Mahalanobis distances.

    Raises `InputError`, or warns, if the rank is so high that all rows are equally far apart.
    """
    if pc is None:
        return _fit_whitened_columns(data)
    space = _fit_pca_space(data, pc, whiten=center, center=center, scale=scale)
    assert space.scores is not None
    if pc != "auto":
        _check_mahalanobis_rank(data.row_count, space.scores.shape[1])
    if center:
        return space
    return _apply_zca_whitening(space.scores)._replace(pca=space.pca)


def rescale_to_safe_range(data: BlockMatrix) -> FeatureSpace:
    """Use the columns as they are, apart from a common power of two for extreme magnitudes."""
    factor = choose_scale_factor(data)
    if factor == 1:
        return FeatureSpace(data)
    return FeatureSpace(data.with_transform(data.offset, data.scale * factor), factor)


def compute_squared_distances_to_mean(scores: Float64Array) -> Float64Array:
    """Compute each row's squared distance to the mean."""
    return compute_squared_distances(view_array(scores), scores.mean(axis=0))


def compute_global_h(scores: Float64Array) -> Float64Array:
    """Compute each row's squared distance to the mean, divided by the number of components."""
    return np.asarray(compute_squared_distances_to_mean(scores) / scores.shape[1])


def _fit_pca_space(
    data: BlockMatrix, pc: float | Literal["auto"], *, whiten: bool, center: bool, scale: bool
) -> FeatureSpace:
    pca = fit_pca(data, pc, center=center, scale=scale)
    scores = pca.compute_scores(data, whiten=whiten)
    # An extreme value collapses the first scores. That is harmless if the last ones are accurate,
    # and still distinguish the rows.
    singular_values = pca.singular_values
    is_last_accurate = singular_values[-1] > _MIN_ACCURATE_SINGULAR_VALUE_RATIO * singular_values[0]
    check_score_collapse(data, pca.scale, scores[:, -1 if is_last_accurate else 0])
    matrix = BlockMatrix.from_array(scores)
    space = FeatureSpace(matrix) if whiten else rescale_to_safe_range(matrix)
    return space._replace(scores=scores, pca=pca)


def _apply_zca_whitening(scores: Float64Array) -> FeatureSpace:
    """Multiply `scores` by the inverse symmetric square root of their covariance.

    Scores of centered data are uncorrelated, and need only be divided by their standard deviations.
    Those of uncentered data are correlated.
    """
    data = BlockMatrix.from_array(scores)
    standardized = standardize_columns(data, center=True, scale=True)
    (singular_values, loadings), _ = decompose_matrix(standardized, data.column_count, "gram")
    weights = math.sqrt(data.row_count - 1) / singular_values[:, None]
    whitening = loadings * standardized.matrix.scale * weights
    # If U S V' is the SVD of any whitening matrix, then V S V' is the symmetric one.
    with use_serial_blas(data.column_count):
        _, stretch_factors, axes = np.linalg.svd(whitening, full_matrices=False)
        symmetric = (axes.T * stretch_factors) @ axes
    white = project_rows(data, symmetric)
    return FeatureSpace(BlockMatrix.from_array(white), scores=white)


def _fit_whitened_columns(data: BlockMatrix) -> FeatureSpace:
    """Whiten every direction that varies. Autoscaling first makes the units irrelevant."""
    data.check_in_memory(t"{_MAHALANOBIS} without {Option('pc')}", _MAHALANOBIS_ADVICE)
    standardized = standardize_columns(data, center=True, scale=True)
    white = whiten_columns(standardized)
    rank = white.shape[1]
    if rank == 0:
        return FeatureSpace(BlockMatrix.from_array(np.zeros((data.row_count, 1))))
    check_rank_loss(data, standardized.matrix.scale, rank)
    check_score_collapse(data, standardized.matrix.scale, white[:, 0])
    _check_mahalanobis_rank(data.row_count, rank)
    return FeatureSpace(BlockMatrix.from_array(white))


def _check_mahalanobis_rank(row_count: int, rank: int) -> None:
    """Whitened rows of rank n - 1 are the vertices of a regular simplex."""
    subject = t"With {_MAHALANOBIS}, {row_count} rows of rank {rank}"
    if rank >= row_count - 1:
        raise InputError(t"{subject} are all equally far apart: {_MAHALANOBIS_ADVICE}.")
    if rank >= row_count / 2:
        emit_warning(
            t"{subject} are almost equally far apart, so noise decides the selection: "
            t"{_MAHALANOBIS_ADVICE}."
        )
