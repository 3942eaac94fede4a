"""Random and stratified random sampling: the baselines for the other samplers."""

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Float64Array, Int64Array
from .._base.execution import execution_context
from .._base.results import Selection
from .._base.validation import SeedLike, resolve_seed
from .._inputs.alignment import get_axis_labels
from .._inputs.conversion import convert_matrix
from .._inputs.row_index_map import RowIndexMap
from .._inputs.row_labels import EncodedLabels
from .._inputs.targets import check_single_response, check_y, has_class_labels
from .._random.r_generator import RRandomState
from .allocation import allocate_counts


def random_sample(
    X: ArrayLike,
    k: float,
    *,
    seed: SeedLike = None,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Select rows at random, without replacement.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples. Only their number and their labels are used.
    k : int or float
        The number of rows to select, or a fraction in (0, 1). A non-integer count is rounded down.
    seed : int or numpy.random.Generator, optional
        An integer gives R's ``set.seed(seed); sample(nrow(X), k)``. By default a seed is drawn, and
        recorded in the result's `parameters`.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    Selection
        `model` in the order drawn, and `test`.

    Raises
    ------
    InputError
        If `X` is not a matrix, or an argument is out of range.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    See Also
    --------
    stratified_sample : Draws across the range or the classes of a response.

    Examples
    --------
    >>> from prospect_sampling import random_sample
    >>> random_sample([[0]] * 10, 3, seed=1).model
    array([8, 3, 6])
    """
    with execution_context(workers, progress):
        seed = resolve_seed(seed)
        matrix = convert_matrix("X", X)
        rows = RowIndexMap(len(matrix.values), exclude, matrix.row_labels)
        count = rows.resolve_k(k, 1)
        model = RRandomState(seed).sample_indices(rows.row_count, count)
        return rows.build_result(
            Selection, model, function="random_sample", arguments={"k": count, "seed": seed}
        )


def stratified_sample(
    y: ArrayLike,
    k: float,
    *,
    seed: SeedLike = None,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Select rows at random across the range or the classes of a response.

    A numeric `y` is cut into `k` strata at evenly spaced percentiles, and one row is drawn from
    each. Rows with equal responses are assigned to strata at random.

    With class labels, each class gets a count in proportion to its size, by largest remainder. If
    that leaves a class without a row although `k` suffices, every class first gets one row.

    Parameters
    ----------
    y : array_like of shape (n_samples,)
        One number per row, or one class label per row: strings or a pandas categorical.
    k : int or float
        The number of rows to select, or a fraction in (0, 1). A non-integer count is rounded down.
    seed : int or numpy.random.Generator, optional
        The seed of the draws. By default one is drawn, and recorded in the result's `parameters`.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `y`. Their
        response may be missing.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    Selection
        `model` from the lowest stratum to the highest, or by class in order of first appearance,
        and `test`.

    Raises
    ------
    InputError
        If an included row has no response, a numeric `y` is constant, or an argument is out of
        range.
    InputTypeError
        If an argument has an invalid type, such as a `y` that mixes numbers and strings.

    See Also
    --------
    select_per_class : Runs any sampler within each class.
    spxy : Covers the response and the variables together.

    Examples
    --------
    >>> from prospect_sampling import stratified_sample
    >>> stratified_sample(range(100), 4, seed=1).model // 25
    array([0, 1, 2, 3])
    >>> stratified_sample(["clay"] * 6 + ["sand"] * 3, 3, seed=1).model >= 6
    array([False, False,  True])
    """
    with execution_context(workers, progress):
        seed = resolve_seed(seed)
        response = check_single_response(y)
        rows = RowIndexMap(len(response), exclude, get_axis_labels(response, 0))
        count = rows.resolve_k(k, 1)
        if has_class_labels(response):
            model = _draw_from_classes(rows.encode_labels("y", response), count, RRandomState(seed))
        else:
            values = check_y(response, rows, "random_sample")[:, 0]
            model = _draw_from_percentiles(values, count, RRandomState(seed))
        return rows.build_result(
            Selection, model, function="stratified_sample", arguments={"k": count, "seed": seed}
        )


def _draw_from_percentiles(
    responses: Float64Array, count: int, random_state: RRandomState
) -> Int64Array:
    row_count = len(responses)
    shuffled_indices = random_state.sample_indices(row_count, row_count)
    sorted_indices = shuffled_indices[np.argsort(responses[shuffled_indices], kind="stable")]
    stratum_edges = np.arange(count + 1) * row_count // count
    return sorted_indices[stratum_edges[:-1] + random_state.draw_integers(np.diff(stratum_edges))]


def _draw_from_classes(labels: EncodedLabels, count: int, random_state: RRandomState) -> Int64Array:
    class_sizes = np.bincount(labels.codes)
    counts = allocate_counts(count, class_sizes, np.zeros_like(class_sizes), class_sizes)
    if counts.min() == 0 and count >= len(class_sizes):
        counts = allocate_counts(count, class_sizes, np.ones_like(class_sizes), class_sizes)
    return np.concatenate(
        [
            class_rows[random_state.sample_indices(len(class_rows), class_count)]
            for class_rows, class_count in zip(labels.split_rows(), counts.tolist(), strict=True)
        ]
    )
