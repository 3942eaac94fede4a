"""Greedy facility location."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.facility_location.selector import FacilityLocationSelector
from .._base.array_types import Int64Array
from .._base.execution import execution_context
from .._base.results import FacilityLocationSelection
from .._base.validation import ComponentCount
from .._inputs.distance_options import DistanceOptions, MetricLike
from .._inputs.row_index_map import get_init_argument


def facility_location(
    X: ArrayLike,
    k: float,
    metric: MetricLike = "mahal",
    pc: ComponentCount | None = "auto",
    *,
    group: Any = None,
    center: bool = True,
    scale: bool = False,
    init: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> FacilityLocationSelection:
    """Select the rows that best represent all rows, by greedy facility location.

    The first selected row has the smallest sum of distances to all rows. Each later one most
    reduces the sum of the distances from the rows of `X` to their nearest selected row. This is the
    BUILD step of k-medoids. It is deterministic, and a selection is a prefix of every larger one.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        An array, a data frame or a memory map; with `pc`, also a Dask array.
    k : int or float
        The number of rows to select, at least 1, or a fraction of the rows between 0 and 1.
    metric : str or callable, default="mahal"
        "mahal", "euclid", "manhattan", "angle", "cosine", "tanimoto", "bit_tanimoto", "dice",
        "precomputed", or a function ``(rows, row) -> distances``. Distances are summed, not
        squared, and need not satisfy the triangle inequality. "cosine" selects as "angle" does,
        and "dice" as "tanimoto" does.
    pc : int, float, "auto" or None, default="auto"
        Compute distances among this many principal components or, below 1, among the fewest that
        explain this fraction of the variance. "auto" is ``min(10, rank, n_samples // 4)`` and at
        least 1, or no PCA for the fingerprint metrics and "precomputed". None uses the columns.
    group : array-like of shape (n_samples,), optional
        One label per row. A selected row brings all rows with its label, in ascending order, so
        `model` can have more than `k` rows.
    center : bool, default=True
        Whether to subtract the column means before the PCA.
    scale : bool, default=False
        Whether to scale the columns to unit variance.
    init : int or array-like of int, optional
        Rows that count as selected from the start, and toward `k`. An earlier `model` resumes that
        selection.
    existing : array-like of shape (n_existing, n_features), optional
        Samples that are already analyzed. They count as selected from the start, but not toward
        `k`, and their own distances are not part of the sum.
    exclude : array-like of int or bool, optional
        Indices or a mask of rows to treat as absent. They may contain NaN.
    workers : int, optional
        The number of threads. The default is one per usable core.
    progress : bool, optional
        Whether to show a progress bar. By default it appears during a long interactive call.

    Returns
    -------
    FacilityLocationSelection
        `model` in order of selection, `test`, `pc`, `mean_distances`, `cell` and `nearest`.

    Raises
    ------
    InputError
        If `X` has a missing or infinite value, an argument is out of range, or `X` is a Dask array
        and `pc` is None.
    InputTypeError
        If `X` is not numeric, or an argument has an invalid type.

    See Also
    --------
    naes : Select one row per k-means cluster, which is faster for very many rows.
    ken_stone : Minimize the largest distance to a selected row, and not the sum.

    Notes
    -----
    Reductions within a relative 1e-9 of the best one tie, and the lowest row index wins. Time grows
    with the square of the number of rows and only slowly with `k`. Memory grows linearly.

    References
    ----------
    Kaufman, L. and Rousseeuw, P. J. (1990). Finding Groups in Data, chapter 2. Wiley.

    Examples
    --------
    >>> from prospect_sampling import facility_location
    >>> result = facility_location([[0], [1], [2], [10], [11]], 2, metric="euclid", pc=None)
    >>> result.model, result.mean_distances
    (array([2, 3]), array([4. , 0.8]))
    """
    with execution_context(workers, progress):
        options = DistanceOptions(metric, pc, center, scale)
        samples = options.validate_samples(X, exclude, existing)
        count = samples.resolve_k(k, 1)
        groups = samples.check_groups(group)
        init_indices = samples.check_init(init, count)
        feature_space, metric_space = options.build_metric_space(samples)

        selector = FacilityLocationSelector(metric_space, samples.row_count, count)

        def add_rows(rows: Int64Array) -> None:
            selector.add_rows(rows if groups is None else groups.expand_to_groups(rows))

        if len(init_indices):
            add_rows(init_indices)
        while len(selector.selected_indices) < count:
            add_rows(np.array([selector.find_next_row()]))

        if groups is not None:
            samples.warn_about_large_groups(len(selector.selected_indices), count)
        return samples.build_result(
            FacilityLocationSelection,
            np.array(selector.selected_indices),
            feature_space,
            function="facility_location",
            arguments={"k": count, **options.get_arguments(), **get_init_argument(init)},
            mean_distances=np.array(selector.mean_distances),
            cell=samples.expand_to_input_rows(selector.nearest_positions, -1),
            nearest=samples.expand_to_input_rows(selector.nearest_distances, np.nan),
            init=samples.included_indices[init_indices],
        )
