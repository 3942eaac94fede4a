"""SPXY sampling."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from .._algorithms.maxmin.dispatch import compute_diameter
from .._base.exceptions import Option
from .._base.execution import execution_context
from .._base.results import MaxMinSelection
from .._base.validation import ComponentCount, check_choice
from .._blocks.block_matrix import BlockMatrix
from .._blocks.row_reader import RowReader
from .._distances.spxy import SpxySpace
from .._inputs.distance_options import DistanceOptions
from .._inputs.row_index_map import get_init_argument
from .._inputs.targets import check_y
from .._linalg.feature_space import FeatureSpace, rescale_to_safe_range
from .ken_stone import run_kennard_stone


def spxy(
    X: ArrayLike,
    y: ArrayLike,
    k: float,
    *,
    metric: Literal["euclid", "mahal"] = "euclid",
    pc: ComponentCount | None = None,
    group: Any = None,
    center: bool = True,
    scale: bool = False,
    init: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> MaxMinSelection:
    """Select rows that cover both the variables and the response, by SPXY.

    This is Kennard-Stone on the distance ``dX / max(dX) + dy / max(dy)``.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    y : array_like of shape (n_samples,) or (n_samples, n_responses)
        The response. `dy` is Euclidean, so several responses need comparable units.
    k : int or float
        The number of rows to select, at least 2, or a fraction in (0, 1). A non-integer count is
        rounded up.
    metric : {"euclid", "mahal"}, default "euclid"
        The distance `dX`.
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
        count toward `k`.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    MaxMinSelection
        `model` in order of selection, `test`, `pc` and the joint `distances`.

    Raises
    ------
    InputError
        If an included row of `X` or `y` has a missing or infinite value, `y` is constant, an
        argument is out of range, or `X` is a Dask array or a large sparse matrix and there is no
        `pc`.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    See Also
    --------
    ken_stone : Needs no response.
    stratified_sample : Uses the response alone.

    References
    ----------
    Galvao, R. K. H., Araujo, M. C. U., Jose, G. E., Pontes, M. J. C., Silva, E. C. and Saldanha,
    T. C. B. (2005). A method for calibration and validation subset partitioning.
    Talanta 67, 736-740.

    Examples
    --------
    >>> from prospect_sampling import spxy
    >>> spxy([[0], [1], [3], [7], [15]], [0, 9, 1, 1, 2], 3).model
    array([4, 1, 0])
    """
    with execution_context(workers, progress):
        check_choice("metric", metric, ["euclid", "mahal"])
        options = DistanceOptions(metric, pc, center, scale)
        samples = options.validate_samples(X, exclude)
        responses = check_y(y, samples, "ken_stone")
        count = samples.resolve_k(k, 2, round_up=True)
        groups = samples.check_groups(group)
        init_indices = samples.check_init(init, count)

        feature_space = _ensure_random_access(options.fit_feature_space(samples))
        response_space = rescale_to_safe_range(BlockMatrix.from_array(responses))
        metric_space = SpxySpace(feature_space, response_space, compute_diameter)
        model, distances = run_kennard_stone(samples, metric_space, count, groups, init_indices)
        return samples.build_result(
            MaxMinSelection,
            model,
            feature_space,
            function="spxy",
            arguments={"k": count, **options.get_arguments(), **get_init_argument(init)},
            distances=distances,
            init=samples.included_indices[init_indices],
        )


def _ensure_random_access(feature_space: FeatureSpace) -> FeatureSpace:
    """Load the rows of a `RowReader`, or raise `InputError` if the matrix must be streamed.

    `SpxySpace` matches rows to `y` by their index in the source array, which the blocks of a
    `RowReader` do not keep.
    """
    matrix = feature_space.matrix
    matrix.check_random_access("spxy without a PCA", t"pass {Option('pc')}")
    if isinstance(matrix.sources[0].values, RowReader):
        return feature_space._replace(matrix=BlockMatrix.from_array(matrix.to_numpy()))
    return feature_space
