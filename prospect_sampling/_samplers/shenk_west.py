"""Shenk and Westerhaus's SELECT algorithm."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.neighbors.radius_search import select_by_neighbor_count
from .._base.execution import execution_context
from .._base.results import Selection
from .._base.validation import ComponentCount, check_bool, check_positive
from .._inputs.distance_options import DistanceOptions
from .._linalg.feature_space import compute_global_h

#: `rm_outlier` excludes the rows whose global H is above this.
MAX_GLOBAL_H = 3


def shenk_west(
    X: ArrayLike,
    d_min: float = 0.6,
    pc: ComponentCount = 0.95,
    rm_outlier: bool = False,
    center: bool = True,
    scale: bool = False,
    *,
    r_compat: bool = False,
    exclude: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Select rows until every row has a selected neighbor, the most typical rows first.

    Two rows are neighbors if their squared Mahalanobis distance per component is below `d_min`.
    Select the row with the most neighbors, remove it and them, and repeat. Rows without neighbors
    come last, ascending.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    d_min : float, default 0.6
        The size of a neighborhood. A smaller value selects more rows.
    pc : int, float or "auto", default 0.95
        The number of principal components, or, below 1, the fraction of the variance that they
        must explain. "auto" is ``min(10, rank, n_samples // 4)``, and at least 1.
    rm_outlier : bool, default False
        Whether to exclude the rows whose global H is above 3, without refitting the PCA. They are
        listed in `excluded`.
    center : bool, default True
        Whether to subtract the column means before the PCA.
    scale : bool, default False
        Whether to scale the columns to unit variance.
    r_compat : bool, default False
        Whether to stop where prospectr stops, leaving the rows without neighbors in neither set.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    existing : array_like of shape (n_existing, n_variables), optional
        Samples that are already analyzed. They are part of the PCA, and their neighbors are not
        selected.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    Selection
        `model` in order of selection, `test`, `excluded` and `pc`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, or an argument is out of range.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    See Also
    --------
    puchwein : Also determines the number of rows, by leverage.
    compute_outlier_scores : Computes each row's global H and neighborhood H.

    References
    ----------
    Shenk, J. S. and Westerhaus, M. O. (1991). Population definition, sample selection, and
    calibration procedures for near infrared reflectance spectroscopy. Crop Science 31, 469-474.

    Examples
    --------
    >>> from prospect_sampling import shenk_west
    >>> shenk_west([[0], [0.1], [0.2], [10], [20]], d_min=0.1, pc=1).model
    array([0, 3, 4])
    """
    with execution_context(workers, progress):
        options = DistanceOptions("euclid", pc, center, scale)
        d_min = check_positive("d_min", d_min)
        rm_outlier = check_bool("rm_outlier", rm_outlier)
        r_compat = check_bool("r_compat", r_compat)
        samples = options.validate_samples(X, exclude, existing)
        feature_space = options.fit_whitened_space(samples)
        scores = feature_space.scores
        assert scores is not None

        if rm_outlier:
            is_candidate = compute_global_h(scores)[: samples.row_count] <= MAX_GLOBAL_H
            outliers = np.flatnonzero(~is_candidate)
        else:
            is_candidate = np.ones(samples.row_count, bool)
            outliers = None
        squared_radius = _compute_squared_radius(d_min, scores.shape[1])
        existing_scores = scores[samples.row_count :]
        model, isolated_indices = select_by_neighbor_count(
            scores, is_candidate.nonzero()[0], squared_radius, existing_scores
        )
        is_candidate[model] = False
        is_candidate[isolated_indices] = False
        if not r_compat:
            model = np.concatenate([model, isolated_indices])
        return samples.build_result(
            Selection,
            model,
            feature_space,
            function="shenk_west",
            arguments={
                "d_min": d_min,
                **options.get_pca_arguments(),
                "rm_outlier": rm_outlier,
                "r_compat": r_compat,
            },
            test=is_candidate.nonzero()[0],
            outliers=outliers,
        )


def _compute_squared_radius(d_min: float, component_count: int) -> float:
    """Find the largest float whose rounded quotient by `component_count` is below `d_min`."""
    squared_radius = d_min * component_count
    while squared_radius / component_count < d_min:
        squared_radius = math.nextafter(squared_radius, math.inf)
    while squared_radius / component_count >= d_min:
        squared_radius = math.nextafter(squared_radius, 0)
    return squared_radius
