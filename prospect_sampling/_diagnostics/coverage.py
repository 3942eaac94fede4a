"""How well one selection represents the data."""

from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.results import Selection
from .._base.validation import ComponentCount, SeedLike, check_bool, check_integer, resolve_seed
from .._inputs.distance_options import DistanceOptions, MetricLike
from .evaluator import CoverageEvaluator
from .result_inputs import convert_result_input, get_result_options


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """How well a selection represents the data. Smaller is better for every statistic.

    Attributes
    ----------
    size
        The number of selected rows.
    radius
        The largest distance from a row to its nearest selected row.
    mean_distance
        The mean of those distances over all rows.
    msd
        The mean squared difference between the densities of the selection and of all rows.
    random_radius, random_mean_distance, random_msd
        The same statistics, averaged over random selections of this size.
    """

    size: int
    radius: float
    mean_distance: float
    msd: float
    random_radius: float
    random_mean_distance: float
    random_msd: float

    def __repr__(self) -> str:
        return (
            f"Coverage({self.size} rows: "
            f"radius {self.radius:.3g} (random {self.random_radius:.3g}), "
            f"mean distance {self.mean_distance:.3g} (random {self.random_mean_distance:.3g}), "
            f"msd {self.msd:.3g} (random {self.random_msd:.3g}))"
        )


def coverage(
    X: ArrayLike,
    model: ArrayLike | Selection,
    metric: MetricLike | None = None,
    pc: ComponentCount | None = None,
    *,
    center: bool | None = None,
    scale: bool | None = None,
    group: ArrayLike | None = None,
    msd: bool = True,
    repeats: int = 10,
    seed: SeedLike = 0,
    exclude: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Coverage:
    """Measure how well a selection represents the data, compared with random selections.

    The radius rewards reaching every extreme, and the msd rewards following the distribution of
    the data. Kennard-Stone wins on the first and random sampling on the second, so read both.

    Parameters
    ----------
    X
        The matrix that the selection was made from, with one row per sample.
    model
        The indices of the selected rows, or a sampler's result. Unless `metric` or `pc` is given,
        a result is measured in its own space: with its metric, and its scores if it has any.
    metric
        The distance: any metric that `ken_stone` accepts. The default is the result's metric, or
        "euclid" if `model` holds indices or `pc` is given.
    pc
        Measure on this number of principal components, on those that explain this fraction of the
        variance, or on a number chosen by "auto". The default is the result's components, or no
        PCA if `model` holds indices or `metric` is given.
    center, scale
        Whether to subtract each column's mean, and to divide by its standard deviation. The
        defaults are the result's values in its own space, and otherwise True and False.
    group
        One label per row. Each random selection then takes whole groups until it has at least as
        many rows as `model`. Pass the `group` that the sampler was given. Default: no groups.
    msd
        Whether to compute the msd, which is NaN otherwise. Default: True.
    repeats
        The number of random selections to average. Default: 10.
    seed
        The seed of the random selections: an integer, a NumPy generator, or None for fresh
        entropy. Default: 0.
    exclude
        Rows to ignore, as indices or a mask. Default: a result's `excluded` rows, or none.
    existing
        A matrix of samples that are already analyzed, which count as part of every selection.
        Default: none, even if the sampler was given some.
    workers
        The number of threads. Default: all usable cores.
    progress
        Whether to show a progress bar. Default: only for a long call in a terminal or notebook.

    Returns
    -------
    Coverage
        The statistics of the selection, and their means over the random selections.

    Raises
    ------
    InputError
        If `model` is empty, or is a result from a matrix with another number of rows; if the
        result's metric was a function and `metric` is not given; or if the msd would have to load
        a memory map or Dask array whole.

    See Also
    --------
    size_curve : The same statistics for several sizes.

    Notes
    -----
    The msd is the mean, over components and 500 points across each one's range, of the squared
    difference between the Gaussian kernel densities of the selection and of all rows, both with
    the ``nrd0`` bandwidth of all rows. Without `pc`, each column is a component. With the metrics
    "precomputed" and "bit_tanimoto" there are no components, and the msd is NaN.

    References
    ----------
    Ramirez-Lopez, L., Schmidt, K., Behrens, T., van Wesemael, B., Dematte, J. A. M. and Scholten,
    T. (2014). Sampling optimal calibration sets in soil infrared spectroscopy.
    Geoderma 226-227, 140-150.

    Examples
    --------
    >>> from prospect_sampling import coverage
    >>> coverage([[0], [1], [3], [7], [15]], [4, 0, 3]).radius
    3.0
    """
    with execution_context(workers, progress):
        msd = check_bool("msd", msd)
        repeats = check_integer("repeats", repeats, 1)
        seed = resolve_seed(seed)
        options = DistanceOptions("euclid" if metric is None else metric, pc)
        scores = None
        if isinstance(model, Selection):
            labels = convert_result_input(model, X).labels
            if metric is None and pc is None:
                options = get_result_options(model)
                if all(value is None for value in (center, scale, exclude, existing)):
                    scores = model.pc
            if exclude is None:
                exclude = model.excluded
            model = model.model
        if center is not None:
            options = replace(options, center=center)
        if scale is not None:
            options = replace(options, scale=scale)

        if scores is None:
            samples = options.validate_samples(X, exclude, existing)
        else:
            # The scores of a Mahalanobis selection are already whitened.
            options = DistanceOptions("euclid" if options.metric == "mahal" else options.metric)
            samples = options.validate_samples(scores, exclude)
            samples.labels = labels

        selected_indices = samples.to_internal_indices("model", model)
        size = len(selected_indices)
        if size == 0:
            raise InputError(t"{Option('model')} is empty; pass the indices of the selected rows.")
        groups = None if group is None else samples.encode_labels("group", group)

        evaluator = CoverageEvaluator(samples, options, msd=msd)
        (statistics,) = evaluator.evaluate_prefixes(selected_indices, [size])
        (baseline,) = evaluator.evaluate_random_baseline([size], groups, repeats, seed)
        return Coverage(size, *statistics, *baseline.tolist())
