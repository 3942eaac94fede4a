"""k-means sampling."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.kmeans.hartigan_wong import HartiganWongKMeans
from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.results import NaesSelection
from .._base.validation import ComponentCount, SeedLike, check_choice, check_integer, resolve_seed
from .._blocks.block_matrix import BlockMatrix
from .._blocks.duplicates import find_duplicate_rows
from .._blocks.row_view import compute_squared_distances
from .._inputs.alignment import check_column_order
from .._inputs.conversion import check_matrix
from .._inputs.distance_options import DistanceOptions
from .._linalg.feature_space import FeatureSpace
from .._random.r_generator import RRandomState

#: The values of `method`, as in prospectr.
NEAREST_TO_CENTER = 0
FARTHEST_FROM_MEAN = 1
RANDOM_MEMBER = 2

#: A column's offset is subtracted if it exceeds the column's range by this factor.
MIN_OFFSET_TO_RANGE_RATIO = 1e4

#: A given center is rejected if it exceeds the largest absolute value of the data by this factor.
MAX_CENTER_TO_DATA_RATIO = 1e6

#: A mean is rounded, so rows at equal distances from it differ by up to this relative amount.
DISTANCE_TIE_RTOL = 1e-12


def naes(
    X: ArrayLike,
    k: float | ArrayLike,
    pc: ComponentCount | None = None,
    iter_max: int = 10,
    method: Literal[0, 1, 2] = 0,
    center: bool = True,
    scale: bool = False,
    *,
    seed: SeedLike = None,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> NaesSelection:
    """Cluster the rows by k-means, and select one row from each cluster.

    The algorithm is Hartigan and Wong's. The clustering space is the principal component scores
    divided by their standard deviations, or `X` without `pc`.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    k : int, float or array_like of shape (n_clusters, n_dimensions)
        The number of clusters, in [2, n_samples - 1]; a fraction of the rows in (0, 1); or distinct
        initial centers in the clustering space. A non-integer count is rounded down.
    pc : int, float or "auto", optional
        Compute distances among this many principal components, or, below 1, among the fewest
        that explain this fraction of the variance. "auto" is ``min(10, rank, n_samples // 4)``,
        and at least 1. By default there is no PCA.
    iter_max : int, default 10
        The maximum number of k-means iterations.
    method : {0, 1, 2}, default 0
        The member to select: 0, the nearest to its cluster's center; 1, the farthest from the mean
        of all rows; 2, a random one.
    center : bool, default True
        Whether to subtract the column means before the PCA.
    scale : bool, default False
        Whether to scale the columns to unit variance.
    seed : int or numpy.random.Generator, optional
        An integer gives R's result after ``set.seed(seed)``. By default a seed is drawn, and
        recorded in the result's `parameters`.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    NaesSelection
        `model` with one row per cluster, `test`, `pc`, `cluster` and `centers`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, an argument is out of range, there are
        fewer than `k` distinct rows, or `X` is a Dask array or a large sparse matrix and there is
        no `pc`.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If `k` exceeds its maximum, or k-means does not converge.

    See Also
    --------
    facility_location : Also selects typical rows, and is deterministic and extensible.

    References
    ----------
    Naes, T. (1987). The design of calibration in near infra-red reflectance analysis by
    clustering. Journal of Chemometrics 1, 121-134.

    Hartigan, J. A. and Wong, M. A. (1979). Algorithm AS 136: a k-means clustering algorithm.
    Applied Statistics 28, 100-108.

    Examples
    --------
    >>> from prospect_sampling import naes
    >>> naes([[0], [1], [2], [10], [11], [12]], 2, seed=1).model
    array([1, 4])
    """
    with execution_context(workers, progress):
        options = DistanceOptions("euclid", pc, center, scale)
        check_choice("method", method, [NEAREST_TO_CENTER, FARTHEST_FROM_MEAN, RANDOM_MEMBER])
        iter_max = check_integer("iter_max", iter_max, 1)
        seed = resolve_seed(seed)
        samples = options.validate_samples(X, exclude)
        arguments: dict[str, Any] = {}
        if isinstance(k, str) or not np.iterable(k):
            arguments["k"] = samples.resolve_k(k, 2, samples.row_count - 1)
        elif pc is None:
            check_column_order("k", k, samples.column_labels)
        if pc is None:
            feature_space = options.fit_feature_space(samples)
        else:
            feature_space = options.fit_whitened_space(samples)
        feature_space.matrix.check_random_access("naes without a PCA", t"pass {Option('pc')}")

        random_state = RRandomState(seed)
        matrix, offset = _subtract_large_offsets(feature_space.matrix)
        if "k" in arguments:
            initial_centers = _draw_centers(matrix, arguments["k"], random_state)
        else:
            initial_centers = _check_centers(k, feature_space) - offset
        kmeans = HartiganWongKMeans(matrix, initial_centers, iter_max)

        arguments |= options.get_pca_arguments()
        arguments |= {"iter_max": iter_max, "method": int(method), "seed": seed}
        return samples.build_result(
            NaesSelection,
            _select_representatives(kmeans, matrix, method, random_state),
            feature_space,
            function="naes",
            arguments=arguments,
            cluster=samples.expand_to_input_rows(kmeans.labels, -1),
            centers=(kmeans.centers + offset) / feature_space.scale_factor,
        )


def _subtract_large_offsets(matrix: BlockMatrix) -> tuple[BlockMatrix, Float64Array]:
    """Subtract offsets that would cost running means their precision. The subtraction is exact."""
    minimum = matrix.statistics.minimum
    column_range = matrix.statistics.maximum - minimum
    has_large_offset = abs(minimum) > MIN_OFFSET_TO_RANGE_RATIO * column_range
    has_large_offset &= matrix.offset == 0
    offset = minimum * has_large_offset
    if not np.count_nonzero(offset):
        return matrix, offset
    unscaled_offset = np.divide(offset, matrix.scale, out=matrix.offset.copy(), where=offset != 0)
    return matrix.with_transform(unscaled_offset, matrix.scale), offset


def _draw_centers(matrix: BlockMatrix, count: int, random_state: RRandomState) -> Float64Array:
    """Draw initial centers as R does: if two are equal, draw again among the distinct rows."""
    centers = matrix.take_rows(random_state.sample_indices(matrix.row_count, count))
    if _has_distinct_rows(centers):
        return centers
    distinct_indices = np.flatnonzero(~find_duplicate_rows(matrix.view_all_rows()))
    if len(distinct_indices) < count:
        raise InputError(
            t"{Option('k', count)} exceeds the {len(distinct_indices)} distinct rows of X."
        )
    drawn_positions = random_state.sample_indices(len(distinct_indices), count)
    return matrix.take_rows(distinct_indices[drawn_positions])


def _check_centers(k: Any, feature_space: FeatureSpace) -> Float64Array:
    """Validate a `k` that holds initial centers, and scale it as the feature space is."""
    matrix = feature_space.matrix
    centers = np.ascontiguousarray(check_matrix("k", k), np.float64) * feature_space.scale_factor
    if centers.shape[1] != matrix.column_count or not 2 <= len(centers) < matrix.row_count:
        raise InputError(
            t"{Option('k')} has shape {centers.shape}; pass 2 to {matrix.row_count - 1} centers "
            t"with the {matrix.column_count} columns of the clustering space."
        )
    if not np.isfinite(centers).all() or not _has_distinct_rows(centers):
        raise InputError(t"{Option('k')} must contain distinct, finite initial centers.")
    if abs(centers).max() > MAX_CENTER_TO_DATA_RATIO * matrix.statistics.global_max_abs:
        raise InputError(
            t"{Option('k')} has a center far outside the data; pass centers in the clustering "
            t"space."
        )
    return centers


def _has_distinct_rows(centers: Float64Array) -> bool:
    normalized_centers = centers + 0.0  # Turns -0.0 into 0.0.
    return len({row.tobytes() for row in normalized_centers}) == len(centers)


def _select_representatives(
    kmeans: HartiganWongKMeans, matrix: BlockMatrix, method: int, random_state: RRandomState
) -> Int64Array:
    """Select one member of each cluster."""
    labels = kmeans.labels
    cluster_sizes = np.bincount(labels)
    if method == RANDOM_MEMBER:
        rows_by_cluster = np.argsort(labels, kind="stable")
        cluster_starts = np.cumsum(cluster_sizes) - cluster_sizes
        return rows_by_cluster[cluster_starts + random_state.draw_integers(cluster_sizes)]
    if method == FARTHEST_FROM_MEAN:
        costs = -compute_squared_distances(matrix.view_all_rows(), matrix.statistics.mean)
    else:
        # The rows of a two-row cluster are equally near its center, whatever the rounding.
        costs = np.where(cluster_sizes[labels] == 2, 0, kmeans.compute_squared_distances())
    return _find_argmin_per_cluster(costs, labels, len(cluster_sizes))


def _find_argmin_per_cluster(
    costs: Float64Array, labels: Int64Array, cluster_count: int
) -> Int64Array:
    """Find each cluster's lowest row whose cost is minimal within `DISTANCE_TIE_RTOL`."""
    min_costs = np.full(cluster_count, np.inf)
    np.minimum.at(min_costs, labels, costs)
    tie_limits = min_costs + DISTANCE_TIE_RTOL * abs(min_costs)
    (tied_rows,) = (costs <= tie_limits[labels]).nonzero()
    lowest_rows = np.full(cluster_count, len(labels))
    np.minimum.at(lowest_rows, labels[tied_rows], tied_rows)
    return lowest_rows
