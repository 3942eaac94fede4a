"""Farthest-point sampling."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.maxmin.dispatch import create_selector
from .._algorithms.maxmin.selector import MaxMinSelector
from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.results import VoronoiSelection
from .._base.validation import (
    ComponentCount,
    SeedLike,
    check_bool,
    check_choice,
    check_finite_number,
    resolve_seed,
)
from .._inputs.distance_options import DistanceOptions, MetricLike
from .._inputs.row_index_map import get_init_argument
from .._inputs.sample_set import SampleSet
lazy from .._algorithms.facility_location.medoid import find_medoid


class _DefaultInit(int):
    """The default `init`: it reads as 0, but unlike a passed 0 it yields to other arguments."""


_FIRST_ROW = _DefaultInit(0)


def voronoi_fps(
    X: ArrayLike,
    k: float | None = None,
    init: ArrayLike | Literal["random", "medoid"] = _FIRST_ROW,
    *,
    min_distance: float | None = None,
    relative: bool = False,
    seed: SeedLike = None,
    metric: MetricLike = "euclid",
    pc: ComponentCount | None = None,
    group: Any = None,
    center: bool = True,
    scale: bool = False,
    cells: bool = True,
    exclude: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> VoronoiSelection:
    """Select rows by farthest-point sampling, and assign every row to its nearest selected row.

    Starting from `init`, repeatedly add the row that is farthest from its nearest selected row.
    Ties go to the lowest row index. Distances that a bound rules out are never computed.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    k : int or float, optional
        The number of rows to select, or a fraction in (0, 1). A non-integer count is rounded down.
        The default is half of the rows, or no limit with `min_distance`.
    init : int, array_like, pandas.Index, "random" or "medoid", default 0
        The rows to start from, which count toward `k`: an earlier `model` resumes that run.
        "medoid" is the row with the smallest sum of distances to all rows. The default is the first
        row that is not excluded, or no row with `existing`.
    min_distance : float, optional
        Stop before selecting a row that is nearer than this to the selection.
    relative : bool, default False
        Whether `min_distance` is a fraction of the distance of the first row selected after `init`.
    seed : int or numpy.random.Generator, optional
        The seed of ``init="random"``. An integer draws the row that skmatter's `random_state`
        draws. By default a seed is drawn, and recorded in the result's `parameters`.
    metric : str or callable, default "euclid"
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
    cells : bool, default True
        Whether to compute `cell` and `nearest`. Without them, many rows need no exact distance to
        the selection, which saves most of the time for fingerprints.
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
    VoronoiSelection
        `model` in order of selection, `test`, `pc`, `distances`, `cell` and `nearest`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, or an argument is out of range.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If `k` exceeds the number of rows, or `group` selects every row or more than twice `k`.

    See Also
    --------
    ken_stone : The same rule, starting from the farthest pair.
    sample_selection.VoronoiFPS : This function behind skmatter's class interface.

    References
    ----------
    Cersonsky, R. K., Helfrecht, B. A., Engel, E. A., Kliavinek, S. and Ceriotti, M. (2021).
    Improving sample and feature selection with principal covariates regression.
    Machine Learning: Science and Technology 2, 035038.

    Examples
    --------
    >>> from prospect_sampling import voronoi_fps
    >>> result = voronoi_fps([[0], [1], [3], [7], [15]], min_distance=2.5)
    >>> result.model, result.cell
    (array([0, 4, 3, 2]), array([0, 0, 3, 2, 1]))
    """
    with execution_context(workers, progress):
        options = DistanceOptions(metric, pc, center, scale)
        relative = check_bool("relative", relative)
        cells = check_bool("cells", cells)
        min_distance = _check_min_distance(min_distance, relative)
        samples = options.validate_samples(X, exclude, existing)
        if k is None:
            k = max(samples.row_count // 2, 1) if min_distance is None else samples.row_count
        count = samples.resolve_k(k, 1)
        groups = samples.check_groups(group)
        init_indices, init_arguments = _resolve_init(samples, init, count, seed)
        feature_space, metric_space = options.build_metric_space(samples)
        if init_indices is None:
            init_indices = np.array([find_medoid(metric_space, samples.row_count)])

        existing_count = len(samples.existing_indices)
        selector = create_selector(metric_space, samples.create_selected_mask(), groups)
        selector.add_rows(samples.existing_indices, expand_groups=False)
        selector.add_rows(init_indices)
        min_rdist = _compute_min_rdist(selector, min_distance, relative)
        selector.select_until(existing_count + count, min_rdist)

        model = selector.selected_indices[existing_count:]
        if groups is not None:
            samples.warn_about_large_groups(len(model), count)
        cell, nearest = _assign_cells(samples, selector) if cells else (None, None)
        return samples.build_result(
            VoronoiSelection,
            model,
            feature_space,
            function="voronoi_fps",
            arguments={
                "k": count,
                **init_arguments,
                "min_distance": min_distance,
                "relative": relative,
                **options.get_arguments(),
                "cells": cells,
            },
            distances=selector.get_selection_distances(existing_count),
            init=samples.included_indices[init_indices],
            cell=cell,
            nearest=nearest,
        )


def _check_min_distance(min_distance: float | None, relative: bool) -> float | None:
    if min_distance is None:
        if relative:
            raise InputError(
                t"{Option('relative', True)} requires a threshold, such as "
                t"{Option('min_distance', 0.1)}."
            )
        return None
    if check_finite_number("min_distance", min_distance) < 0:
        raise InputError(t"{Option('min_distance')} must be >= 0; got {min_distance}.")
    return float(min_distance)


def _resolve_init(
    samples: SampleSet, init: Any, count: int, seed: SeedLike
) -> tuple[Int64Array | None, dict[str, Any]]:
    """Return the internal indices of `init`, and the arguments that reproduce them.

    The indices are None for "medoid", which needs the metric space.
    """
    has_existing = len(samples.existing_indices) > 0
    if init is _FIRST_ROW:
        if has_existing:
            return np.empty(0, np.int64), {}
        return np.zeros(1, np.int64), {"init": int(samples.included_indices[0])}
    if isinstance(init, str):
        check_choice("init", init, ["random", "medoid"])
        if init == "medoid":
            return None, {"init": init}
        seed = resolve_seed(seed)
        legacy_generator = np.random.RandomState(seed % 2**32)  # As skmatter's.
        return legacy_generator.randint(samples.row_count, size=1), {"init": init, "seed": seed}
    init_indices = samples.check_init(init, count)
    if len(init_indices) == 0 and not has_existing:
        raise InputError(
            t"{Option('init')} contains no row to start from. Pass an index, "
            t"{Option('init', 'random')} or {Option('init', 'medoid')}."
        )
    return init_indices, get_init_argument(init)


def _compute_min_rdist(
    selector: MaxMinSelector, min_distance: float | None, relative: bool
) -> float:
    """Convert `min_distance` to the reduced distance at which the selection stops."""
    if not min_distance:
        return 0
    if relative:
        nearest_rdist = selector.get_nearest_rdist()
        next_distance = float(selector.space.rdist_to_dist(nearest_rdist).max())
        # If only duplicates of selected rows remain, any positive threshold stops the selection.
        if next_distance > 0:
            min_distance *= next_distance
    return selector.space.dist_to_rdist(min_distance)


def _assign_cells(samples: SampleSet, selector: MaxMinSelector) -> tuple[Int64Array, Float64Array]:
    """Return the `cell` and `nearest` fields."""
    existing_count = len(samples.existing_indices)
    cell, nearest_rdist = selector.get_assignments(existing_count)
    if existing_count:
        cell = np.maximum(cell - existing_count, -1)
    nearest = selector.space.rdist_to_dist(nearest_rdist)
    return samples.expand_to_input_rows(cell, -1), samples.expand_to_input_rows(nearest, np.nan)
