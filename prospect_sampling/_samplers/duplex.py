"""DUPLEX sampling."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.maxmin.dispatch import create_selector, find_farthest_pair
from .._algorithms.maxmin.round_robin import select_round_robin
from .._algorithms.maxmin.selector import MaxMinSelector
from .._base.array_types import Int64Array
from .._base.exceptions import InputError, Option, emit_warning
from .._base.execution import execution_context
from .._base.results import DuplexSelection
from .._base.validation import ComponentCount, check_bool, resolve_sample_count
from .._inputs.distance_options import DistanceOptions, MetricLike


def duplex(
    X: ArrayLike,
    k: float,
    metric: MetricLike = "mahal",
    pc: ComponentCount | None = None,
    group: Any = None,
    center: bool = True,
    scale: bool = False,
    *,
    test_size: float | None = None,
    r_compat: bool = False,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> DuplexSelection:
    """Select a calibration set and a validation set that both cover the data, by DUPLEX.

    `model` starts with the farthest pair, and `test` with the farthest pair of the other rows.
    Then the sets alternate, each adding the unselected row that is farthest from its own members.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    k : int or float
        The number of rows to select for `model`, at least 2, or a fraction in (0, 1). A non-integer
        count is rounded up. Without `test_size`, it is at most half of the rows.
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
    test_size : int or float, optional
        The number of rows to select for `test`, or a fraction. A set that is full stops, and the
        other continues. By default, `test` selects as often as `model`.
    r_compat : bool, default False
        Whether to start `test` from the rows that prospectr takes because of an indexing bug, which
        reproduces its result.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    DuplexSelection
        `model` and `test`, both in order of selection, and `pc`. Rows may be in neither set.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, an argument is out of range, or the
        groups of the first pair contain every row.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If `k` or `test_size` exceeds its maximum, noise dominates the Mahalanobis distances, or
        `group` makes `model` more than twice `k`.

    See Also
    --------
    ken_stone : Selects one set.
    model_selection.train_test_split : Splits arrays by this method.

    References
    ----------
    Snee, R. D. (1977). Validation of regression models: methods and examples.
    Technometrics 19, 415-428.

    Examples
    --------
    >>> from prospect_sampling import duplex
    >>> result = duplex([[0], [1], [3], [7], [15], [31]], 3)
    >>> result.model, result.test
    (array([5, 0, 3]), array([4, 1, 2]))
    """
    with execution_context(workers, progress):
        options = DistanceOptions(metric, pc, center, scale)
        r_compat = check_bool("r_compat", r_compat)
        samples = options.validate_samples(X, exclude)
        row_count = samples.row_count
        groups = samples.check_groups(group)
        if test_size is None:
            test_count = None
            max_model_count = row_count // 2
        else:
            test_count = resolve_sample_count(
                "test_size", test_size, row_count, 1, row_count - 2, round_up=True
            )
            max_model_count = row_count - test_count
        model_count = samples.resolve_k(k, 2, max_model_count, round_up=True)
        feature_space, metric_space = options.build_metric_space(samples)

        is_selected = samples.create_selected_mask()
        model = create_selector(metric_space, is_selected, groups)
        test = create_selector(metric_space, is_selected, groups)
        _add_initial_pairs(model, test, test_count or row_count, r_compat)
        if test_count is None:
            select_round_robin([model, test], [model_count, row_count], stop_with_first=True)
        else:
            select_round_robin([model, test], [model_count, test_count])

        if groups is not None:
            samples.warn_about_large_groups(len(model), model_count)
        return samples.build_result(
            DuplexSelection,
            model.selected_indices,
            feature_space,
            function="duplex",
            arguments={
                "k": model_count,
                **options.get_arguments(),
                "test_size": test_count,
                "r_compat": r_compat,
            },
            test=test.selected_indices,
        )


def _add_initial_pairs(
    model: MaxMinSelector, test: MaxMinSelector, test_capacity: int, r_compat: bool
) -> None:
    model.add_farthest_pair()
    if model.is_selected.all():
        raise InputError(
            t"The groups of the farthest pair contain every row, leaving test empty. Pass smaller "
            t"groups as {Option('group')}."
        )
    if r_compat:
        test.add_rows(_find_prospectr_test_pair(model)[:test_capacity])
    else:
        test.add_farthest_pair(test_capacity)


def _find_prospectr_test_pair(model: MaxMinSelector) -> Int64Array:
    """Find the rows from which prospectr starts `test`.

    prospectr finds the maximum of the n x m matrix of distances from all rows to the m unselected
    rows. It then decodes the column-major position of that maximum as if the matrix had the shape
    (n - 2, n - 2).
    """
    space = model.space
    unselected_indices = np.flatnonzero(~model.is_selected)
    # The maximum is in the row of a selected sample, or of an end of the farthest unselected pair.
    # It is in row 0 if every distance is zero.
    candidate_rows = [0, *model.selected_indices]
    if len(unselected_indices) > 1:
        candidate_rows.extend(find_farthest_pair(space, model.is_selected))
    row_maxima = []
    for row in candidate_rows:
        rdist = space.compute_rdist(None, row)[unselected_indices]
        row_maxima.append((-rdist.max(), int(rdist.argmax()), int(row)))
    _, column, row = min(row_maxima)

    flat_position = column * space.row_count + row
    assumed_size = space.row_count - 2
    first = flat_position % assumed_size
    second = flat_position // assumed_size % assumed_size
    if max(first, second) >= len(unselected_indices):
        raise InputError(
            t"{Option('r_compat', True)} cannot be applied: for these data, prospectr starts test "
            t"from an index that does not exist among the unselected rows. Use "
            t"{Option('r_compat', False)}."
        )
    if first == second:
        emit_warning(
            t"With {Option('r_compat', True)}, test starts with the same row twice, as prospectr's "
            t"corrupt result does for these data. Use {Option('r_compat', False)}."
        )
    return unselected_indices[[first, second]]
