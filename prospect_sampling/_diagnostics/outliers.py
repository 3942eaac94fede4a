"""Outlier scores from a principal component model."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.nearest_neighbor.search import find_nearest_neighbors
from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.optional_imports import import_optional_dependency
from .._base.validation import ComponentCount, check_bool, check_pc, check_positive
from .._blocks.row_view import compute_squared_distances, view_array
from .._inputs.row_index_map import translate_error_rows
from .._inputs.sample_set import MAX_ABS_VALUE, SampleSet
from .._linalg.pca import FittedPCA, fit_pca
lazy from .._plotting.outliers import plot_outlier_scores

#: The usual limits in near-infrared spectroscopy (Shenk and Westerhaus, 1991).
GLOBAL_H_LIMIT = 3
NEIGHBORHOOD_H_LIMIT = 0.6

#: The residual limit is this multiple of this quantile of the fitted rows' residuals.
_RESIDUAL_LIMIT_FACTOR = 3
_RESIDUAL_QUANTILE = 0.95
#: A residual below this fraction of the first component's mean square may be rounding error.
_MIN_RELATIVE_RESIDUAL = 1e-12

_SCORE_NAMES = ("global_h", "neighborhood_h", "nearest_index", "residual")


@dataclass(frozen=True, eq=False, repr=False)
class OutlierScores:
    """How unusual each row of `X` is. The scores of an excluded row are NaN.

    Attributes
    ----------
    global_h
        The squared Mahalanobis distance to the mean, divided by `component_count`. Above 3, the
        row lies outside the population.
    neighborhood_h
        The same distance to the nearest row of `reference`, or else to the nearest other row of
        `X`. Above 0.6, the row has no close neighbor.
    nearest_index
        The index of that row, the lowest on ties; -1 for an excluded row.
    residual
        The sum of squares that the components leave unexplained (Q), after any scaling. A large
        value indicates a feature that the fitted rows do not have.
    residual_limit
        A rule of thumb for `residual`: three times its 95th percentile among the fitted rows, and
        never within rounding error of zero. A PCA fits its own n rows better than new ones, so
        with `reference` and a components, the limit is multiplied by ``(n / (n - a - 1))**2``.
    component_count
        The number of principal components.
    labels
        The index of a data frame `X`, else None.
    """

    global_h: Float64Array
    neighborhood_h: Float64Array
    nearest_index: Int64Array
    residual: Float64Array
    residual_limit: float
    component_count: int
    labels: Any = None

    def to_frame(self) -> Any:
        """Build a pandas data frame with one row per row of `X`. Needs the `pandas` extra.

        Returns
        -------
        pandas.DataFrame
            The columns are `label` (the pandas label, or else the position), `global_h`,
            `neighborhood_h`, `nearest_index` and `residual`.
        """
        pandas = import_optional_dependency("pandas", "pandas")
        labels = np.arange(len(self.global_h)) if self.labels is None else list(self.labels)
        scores = {name: getattr(self, name) for name in _SCORE_NAMES}
        return pandas.DataFrame({"label": labels} | scores)

    def plot(
        self,
        ax: Any = None,
        *,
        y: Literal["neighborhood_h", "residual"] = "neighborhood_h",
        ids: ArrayLike | bool | None = None,
        title: str | None = None,
    ) -> Any:
        """Plot a score against the global H, with their limits. Needs the `plot` extra.

        Parameters
        ----------
        ax
            The matplotlib axes. Default: those of a new figure.
        y
            The score on the vertical axis: "neighborhood_h" (the default) or "residual".
        ids
            One id per row, or True for the pandas labels or row indices. Of the rows above a
            limit, up to 20 are labeled, the most extreme first, where they do not overlap.
            Default: no labels.
        title
            The title. Default: the numbers of samples and components.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        return plot_outlier_scores(self, ax, y=y, ids=ids, title=title)

    def __repr__(self) -> str:
        global_count = np.count_nonzero(self.global_h > GLOBAL_H_LIMIT)
        isolated_count = np.count_nonzero(self.neighborhood_h > NEIGHBORHOOD_H_LIMIT)
        return (
            f"OutlierScores({len(self.global_h)} rows, pc={self.component_count}: "
            f"{global_count} with global_h > {GLOBAL_H_LIMIT}, "
            f"{isolated_count} with neighborhood_h > {NEIGHBORHOOD_H_LIMIT})"
        )


def compute_outlier_scores(
    X: ArrayLike,
    pc: ComponentCount = 0.95,
    *,
    reference: ArrayLike | None = None,
    center: bool = True,
    scale: bool = False,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> OutlierScores:
    """Score how far each row lies from the other rows, or from an analyzed library.

    Parameters
    ----------
    X
        The matrix to score, with one row per sample.
    pc
        The number of principal components, the fraction of the variance that they must explain,
        or "auto". Default: 0.95.
    reference
        A matrix with the same columns, such as the analyzed library. The PCA is fitted on it, and
        the neighbors are found in it. Default: `X` itself.
    center, scale
        Whether to subtract each column's mean, and to divide by its standard deviation, both of
        the fitted rows. Defaults: True and False.
    exclude
        Rows of `X` that are neither fitted nor scored, as indices or a mask. Default: none.
    workers
        The number of threads. Default: all usable cores.
    progress
        Whether to show a progress bar. Default: only for a long call in a terminal or notebook.

    Returns
    -------
    OutlierScores
        The global H, neighborhood H, nearest row and residual of each row.

    Raises
    ------
    InputError
        If a value is not finite, the columns of `reference` differ from those of `X`, fewer than
        two rows are fitted, or `pc` exceeds their rank.

    See Also
    --------
    find_outliers : Only the rows with a large global H, without the neighbor search.

    References
    ----------
    Shenk, J. S. and Westerhaus, M. O. (1991). Population definition, sample selection, and
    calibration procedures for near infrared reflectance spectroscopy. Crop Science 31, 469-474.

    Examples
    --------
    >>> from prospect_sampling import compute_outlier_scores
    >>> scores = compute_outlier_scores([[1], [8]], pc=1, reference=[[0], [2], [4]])
    >>> scores.global_h, scores.neighborhood_h, scores.nearest_index
    (array([0.25, 9.  ]), array([0.25, 4.  ]), array([0, 2]))
    """
    with execution_context(workers, progress):
        samples = SampleSet(X, exclude)
        model = _fit_score_model(samples, reference, pc, center, scale)
        component_count = model.scores.shape[1]
        residuals = model.pca.compute_residuals(samples.matrix)
        if reference is None:
            neighbors, squared_distances = find_nearest_neighbors(model.scores)
            neighbors = samples.included_indices[neighbors]
            residual_limit = model.compute_residual_limit(residuals)
        else:
            neighbors, squared_distances = find_nearest_neighbors(model.scores, model.fitted_scores)
            library_residuals = model.pca.compute_residuals(model.fitted_samples.matrix)
            residual_limit = model.compute_residual_limit(library_residuals)
            residual_limit *= model.compute_residual_inflation()
        return OutlierScores(
            global_h=samples.expand_to_input_rows(model.compute_global_h(), np.nan),
            neighborhood_h=samples.expand_to_input_rows(
                squared_distances / component_count, np.nan
            ),
            nearest_index=samples.expand_to_input_rows(neighbors, -1),
            residual=samples.expand_to_input_rows(residuals, np.nan),
            residual_limit=residual_limit,
            component_count=component_count,
            labels=samples.labels,
        )


def find_outliers(
    X: ArrayLike,
    pc: ComponentCount = 0.95,
    limit: float = GLOBAL_H_LIMIT,
    *,
    reference: ArrayLike | None = None,
    center: bool = True,
    scale: bool = False,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Int64Array:
    """Find the rows whose global H exceeds `limit`, for use as ``exclude=``.

    The global H is the squared Mahalanobis distance to the mean of the fitted rows, divided by the
    number of components.

    Parameters
    ----------
    X
        The matrix to screen, with one row per sample.
    pc
        The number of principal components, the fraction of the variance that they must explain,
        or "auto". Default: 0.95.
    limit
        The largest global H of a row that is not an outlier. Default: 3.
    reference
        A matrix with the same columns, such as the analyzed library, on which the PCA is fitted.
        Default: `X` itself.
    center, scale
        Whether to subtract each column's mean, and to divide by its standard deviation, both of
        the fitted rows. Defaults: True and False.
    exclude
        Rows of `X` that are neither fitted nor reported, as indices or a mask. Default: none.
    workers
        The number of threads. Default: all usable cores.
    progress
        Whether to show a progress bar. Default: only for a long call in a terminal or notebook.

    Returns
    -------
    ndarray
        The indices of the outliers in `X`, ascending.

    Raises
    ------
    InputError
        If a value is not finite, the columns of `reference` differ from those of `X`, fewer than
        two rows are fitted, or `pc` exceeds their rank.

    See Also
    --------
    compute_outlier_scores : The global H itself, with the neighborhood H and the residual.

    Examples
    --------
    >>> from prospect_sampling import find_outliers
    >>> find_outliers([[0], [1], [2], [3], [4], [100]], pc=1)
    array([5])
    """
    with execution_context(workers, progress):
        limit = check_positive("limit", limit)
        samples = SampleSet(X, exclude)
        model = _fit_score_model(samples, reference, pc, center, scale)
        return samples.included_indices[model.compute_global_h() > limit]


class _ScoreModel(NamedTuple):
    """A PCA, with the whitened scores of the rows that it was fitted on and of the rows of X."""

    pca: FittedPCA
    fitted_samples: SampleSet
    fitted_scores: Float64Array
    scores: Float64Array

    def compute_global_h(self) -> Float64Array:
        mean = self.fitted_scores.mean(axis=0)
        return compute_squared_distances(view_array(self.scores), mean) / len(mean)

    def compute_residual_limit(self, fitted_residuals: Float64Array) -> float:
        first_singular_value = self.pca.singular_values[0] / self.pca.scale_factor
        first_mean_square = first_singular_value**2 / self.pca.row_count
        rounding_error = _MIN_RELATIVE_RESIDUAL * first_mean_square
        limit = _RESIDUAL_LIMIT_FACTOR * np.quantile(fitted_residuals, _RESIDUAL_QUANTILE)
        return float(max(limit, rounding_error))

    def compute_residual_inflation(self) -> float:
        """Estimate a new row's residual over a fitted row's, as in a linear regression.

        The fit removes degrees of freedom from the fitted residuals, and its error adds about the
        same factor to a new one.
        """
        row_count, component_count = self.fitted_scores.shape
        degrees_of_freedom = row_count - component_count - 1
        return (row_count / degrees_of_freedom) ** 2 if degrees_of_freedom > 0 else math.inf


def _fit_score_model(
    samples: SampleSet,
    reference: ArrayLike | None,
    pc: ComponentCount,
    center: bool,
    scale: bool,
) -> _ScoreModel:
    pc = check_pc(pc)
    center = check_bool("center", center)
    scale = check_bool("scale", scale)
    if reference is None:
        pca, scores = _fit_whitened_scores(samples, pc, center, scale)
        return _ScoreModel(pca, samples, scores, scores)

    library = SampleSet(reference, name="reference")
    samples.check_same_columns("reference", library.values.shape[1], library.column_labels)
    try:
        pca, library_scores = _fit_whitened_scores(library, pc, center, scale)
    except InputError as error:
        raise InputError(t"The PCA is fitted with {Option('reference')} as X. {error}") from None
    scores = pca.compute_scores(samples.matrix, whiten=True)
    is_representable = abs(scores).max(axis=1) < MAX_ABS_VALUE / math.sqrt(scores.shape[1])
    if not is_representable.all():
        raise InputError(
            t"The distance from {samples.get_row(int(is_representable.argmin()))} to "
            t"{Option('reference')} overflows. Check that both have the same units."
        )
    return _ScoreModel(pca, library, library_scores, scores)


def _fit_whitened_scores(
    samples: SampleSet, pc: ComponentCount, center: bool, scale: bool
) -> tuple[FittedPCA, Float64Array]:
    """Fit a PCA. Unlike the samplers' feature space, it accepts a row that dominates all others."""
    if samples.row_count < 2:
        raise InputError("Outlier scores need a PCA of at least 2 rows, but X has 1.")
    with translate_error_rows(samples.get_row):
        pca = fit_pca(samples.matrix, pc, center=center, scale=scale)
    return pca, pca.compute_scores(samples.matrix, whiten=True)
