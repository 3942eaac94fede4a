"""Puchwein's sampling."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.neighbors.radius_search import RadiusNeighborIndex
from .._base import tuning
from .._base.array_types import Int64Array
from .._base.exceptions import InputError, Option, emit_warning
from .._base.execution import execution_context
from .._base.parallel import THREAD_COUNT, thread_map
from .._base.progress import report_progress
from .._base.results import Leverage, PuchweinSelection
from .._base.validation import ComponentCount, check_bool, check_integer, check_positive
from .._inputs.distance_options import DistanceOptions
from .._linalg.feature_space import compute_squared_distances_to_mean

#: A `k` that needs more loops than this is rejected.
MAX_LOOP_COUNT = 100_000


def puchwein(
    X: ArrayLike,
    pc: ComponentCount = 0.95,
    k: float = 0.2,
    min_sel: int = 5,
    details: bool = False,
    center: bool = True,
    scale: bool = False,
    *,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> PuchweinSelection:
    """Select rows from the outside inward, dropping those that are too near a selected row.

    Order the rows by descending Mahalanobis distance to the mean. Loop m keeps each row in that
    order unless its squared distance to a kept row is at most ``m * k * max(a - 2, 1)``, for a
    components. The selection is the loop whose rows have the most leverage above the average.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    pc : int, float or "auto", default 0.95
        The number of principal components, or, below 1, the fraction of the variance that they
        must explain. "auto" is ``min(10, rank, n_samples // 4)``, and at least 1.
    k : float, default 0.2
        The step by which the distance limit grows. It is not a number of rows: a smaller step
        selects more rows.
    min_sel : int, default 5
        The search ends at the first loop that keeps this many rows or fewer.
    details : bool, default False
        Whether to list the rows of every loop in the result.
    center : bool, default True
        Whether to subtract the column means before the PCA.
    scale : bool, default False
        Whether to scale the columns to unit variance.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    PuchweinSelection
        `model`, `test`, `pc`, `leverage`, `loop_optimal` and `details`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, an argument is out of range, or `k` is
        so small that the search would take more than 100,000 loops.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If the first loop already keeps `min_sel` rows or fewer.

    See Also
    --------
    shenk_west : Also determines the number of rows, from a neighborhood size.

    References
    ----------
    Puchwein, G. (1988). Selection of calibration samples for near-infrared spectrometry by
    factor analysis of spectra. Analytical Chemistry 60, 569-573.

    Examples
    --------
    >>> from prospect_sampling import puchwein
    >>> puchwein([[0], [1], [3], [7], [15]], pc=1, min_sel=2).model
    array([4, 0, 3])
    """
    with execution_context(workers, progress):
        options = DistanceOptions("euclid", pc, center, scale)
        k = check_positive("k", k)
        min_sel = check_integer("min_sel", min_sel, 1)
        details = check_bool("details", details)
        samples = options.validate_samples(X, exclude)
        row_count = samples.row_count
        if min_sel >= row_count:
            raise InputError(
                t"{Option('min_sel', min_sel)} must be below the number of rows, {row_count}."
            )
        feature_space = options.fit_whitened_space(samples)
        scores = feature_space.scores
        assert scores is not None

        order = np.argsort(-compute_squared_distances_to_mean(scores), kind="stable")
        neighbor_index = RadiusNeighborIndex(scores[order])
        step = k * max(scores.shape[1] - 2, 1)
        if len(neighbor_index.select_separated_rows(MAX_LOOP_COUNT * step)) > min_sel:
            raise InputError(
                t"{Option('k', k)} would take more than {MAX_LOOP_COUNT:,} loops. Increase it."
            )
        # The diagonal of the hat matrix: the scores are orthogonal, with sums of squares of n - 1.
        row_leverages = np.einsum("ij,ij->i", scores, scores)[order] / (row_count - 1)
        kept_counts = []
        summed_leverages = []
        rows_per_loop = []
        for kept_positions in _iter_loop_selections(neighbor_index, step, min_sel):
            kept_counts.append(len(kept_positions))
            summed_leverages.append(row_leverages[kept_positions].sum())
            if details:
                rows_per_loop.append(samples.included_indices[order[kept_positions]])

        observed = np.array(summed_leverages)
        expected = row_leverages.mean() * np.array(kept_counts)
        leverage = Leverage(
            loop=np.arange(1, len(kept_counts) + 1),
            removed=row_count - np.array(kept_counts),
            obs=observed,
            theor=expected,
            diff=observed - expected,
        )
        optimal_loop = int(leverage.diff.argmax()) + 1
        return samples.build_result(
            PuchweinSelection,
            order[neighbor_index.select_separated_rows(optimal_loop * step)],
            feature_space,
            function="puchwein",
            arguments={
                **options.get_pca_arguments(),
                "k": k,
                "min_sel": min_sel,
                "details": details,
            },
            leverage=leverage,
            loop_optimal=optimal_loop,
            details=rows_per_loop if details else None,
        )


def _iter_loop_selections(
    neighbor_index: RadiusNeighborIndex, step: float, min_sel: int
) -> Iterator[Int64Array]:
    """Yield the rows that each loop keeps. Loops are independent, so a batch runs in parallel."""
    batch_size = tuning.PUCHWEIN_LOOPS_PER_THREAD * THREAD_COUNT.get()
    loop_count = 0
    while True:
        report_progress("loops", loop_count)
        squared_radii = [(loop_count + offset) * step for offset in range(1, batch_size + 1)]
        for kept_positions in thread_map(neighbor_index.select_separated_rows, squared_radii):
            if len(kept_positions) <= min_sel:
                if loop_count == 0:
                    emit_warning(
                        t"The first loop keeps only {len(kept_positions)} rows. Decrease "
                        t"{Option('k')} to select more."
                    )
                    yield kept_positions
                return
            loop_count += 1
            yield kept_positions
        if len(kept_positions) <= tuning.MAX_ROWS_FOR_PUCHWEIN_LOOP_SKIPPING:
            # The selection stays the same until the limit reaches the distance of two kept rows.
            min_squared_distance = neighbor_index.compute_min_pairwise_rdist(kept_positions)
            while (loop_count + 1) * step < min_squared_distance:
                loop_count += 1
                yield kept_positions
