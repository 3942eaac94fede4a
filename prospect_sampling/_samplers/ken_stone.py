"""Kennard-Stone sampling."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.maxmin.dispatch import create_selector
from .._base.array_types import Float64Array, Int64Array
from .._base.execution import execution_context
from .._base.groups import Groups
from .._base.results import MaxMinSelection
from .._base.validation import ComponentCount
from .._distances.base import MetricSpace
from .._inputs.distance_options import DistanceOptions, MetricLike
from .._inputs.row_index_map import get_init_argument
from .._inputs.sample_set import SampleSet


def ken_stone(
    X: ArrayLike,
    k: float,
    metric: MetricLike = "mahal",
    pc: ComponentCount | None = None,
    group: Any = None,
    center: bool = True,
    scale: bool = False,
    init: ArrayLike | None = None,
    *,
    exclude: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> MaxMinSelection:
    """Select rows that cover the data evenly, by the Kennard-Stone algorithm.

    Start with the two rows that are farthest apart. Then add the row that is farthest from its
    nearest selected row, until there are `k`. Ties go to the lowest row index.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    k : int or float
        The number of rows to select, at least 2 (1 with `existing`), or a fraction in (0, 1). A
        non-integer count is rounded up.
    metric : str or callable, default "mahal"
        "mahal" (Mahalanobis), "euclid", "manhattan", "angle" or "cosine"; "tanimoto" or "dice"
        for fingerprints of zeros and ones; "bit_tanimoto" for the rows of ``np.packbits``;
        "precomputed" if `X` is a distance matrix or the result of ``pdist``; or a function
        ``(rows, row) -> distances`` that satisfies the triangle inequality.
    pc : int, float or "auto", optional
        Compute distances among this many principal components, or, below 1, among the fewest
        that explain this fraction of the variance. "auto" is ``min(10, rank, n_samples // 4)``,
        and at least 1. By default there is no PCA.
    group : array_like of shape (n_samples,), optional
        One label per row, such as the sample id of each scan. Rows with the same label are
        selected together, so `model` may have more than `k` rows.
    center : bool, default True
        Whether to subtract the column means before the PCA.
    scale : bool, default False
        Whether to scale the columns to unit variance.
    init : int, array_like or pandas.Index, optional
        Rows to start from instead of the farthest pair, in any form that `exclude` takes. They
        count toward `k`. A single row is joined by the row farthest from it.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    existing : array_like of shape (n_existing, n_variables), optional
        Samples that are already analyzed. They are part of the PCA and count as selected, and `k`
        rows of `X` are added to them.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    MaxMinSelection
        `model` in order of selection, `test`, `pc` and `distances`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, an argument is out of range, or
        ``metric="mahal"`` would make all rows equally distant, as with more variables than samples
        and no `pc`.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If `k` exceeds the number of rows, noise dominates the Mahalanobis distances, or `group`
        selects every row or more than twice `k`.

    See Also
    --------
    facility_location : Selects typical rows, which usually give a better model.
    voronoi_fps : The same rule from a given start, with each row's nearest selected row.
    duplex : Selects a validation set too.

    References
    ----------
    Kennard, R. W. and Stone, L. A. (1969). Computer aided design of experiments.
    Technometrics 11, 137-148.

    Examples
    --------
    >>> from prospect_sampling import ken_stone
    >>> ken_stone([[0], [1], [3], [7], [15]], 3, metric="euclid").model
    array([4, 0, 3])
    """
    with execution_context(workers, progress):
        options = DistanceOptions(metric, pc, center, scale)
        samples = options.validate_samples(X, exclude, existing)
        minimum_count = 1 if len(samples.existing_indices) else 2
        count = samples.resolve_k(k, minimum_count, round_up=True)
        groups = samples.check_groups(group)
        init_indices = samples.check_init(init, count)
        feature_space, metric_space = options.build_metric_space(samples)
        model, distances = run_kennard_stone(samples, metric_space, count, groups, init_indices)
        return samples.build_result(
            MaxMinSelection,
            model,
            feature_space,
            function="ken_stone",
            arguments={"k": count, **options.get_arguments(), **get_init_argument(init)},
            distances=distances,
            init=samples.included_indices[init_indices],
        )


def run_kennard_stone(
    samples: SampleSet,
    metric_space: MetricSpace,
    count: int,
    groups: Groups | None,
    init_indices: Int64Array,
) -> tuple[Int64Array, Float64Array]:
    """Select `count` rows in any metric space; return their internal indices and distances."""
    existing_count = len(samples.existing_indices)
    selector = create_selector(metric_space, samples.create_selected_mask(), groups)
    selector.add_rows(samples.existing_indices, expand_groups=False)
    if existing_count or len(init_indices) > 1:
        selector.add_rows(init_indices)
    elif len(init_indices) == 1:
        farthest_index = metric_space.find_farthest_row(init_indices[0], selector.is_selected)
        selector.add_rows(np.append(init_indices, farthest_index))
    else:
        selector.add_farthest_pair()
    selector.select_until(existing_count + count)

    model = selector.selected_indices[existing_count:]
    if groups is not None:
        samples.warn_about_large_groups(len(model), count)
    return model, selector.get_selection_distances(existing_count)
