"""How the coverage changes with the size of a selection."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, InputTypeError, Option, emit_warning
from .._base.execution import execution_context
from .._base.results import Selection
from .._base.validation import (
    ComponentCount,
    SeedLike,
    check_bool,
    check_choice,
    check_integer,
    resolve_sample_count,
    resolve_seed,
)
from .._inputs.distance_options import DistanceOptions, MetricLike, get_default_metric
from .._inputs.sample_set import SampleSet
from .._samplers.registry import SAMPLERS, SamplerSpec, get_count_sampler_names
from .evaluator import CoverageEvaluator, CoverageStatistics
from .outliers import NEIGHBORHOOD_H_LIMIT
lazy from .._plotting.size_curve import plot_size_curve

#: The fraction of the rows that have a selected neighbor at the suggested size.
COVERED_FRACTION = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class SizeCurve:
    """The statistics of `Coverage`, as arrays with one element for each of `sizes`.

    Attributes
    ----------
    sizes
        The sizes of the selections, ascending.
    radius, mean_distance, msd
        The statistics of the selections.
    random_radius, random_mean_distance, random_msd
        Their means over random selections of the same sizes.
    suggested
        The smallest size at which 95% of the rows have a selected neighbor, or the largest of
        `sizes` if that is too small. See the notes of `size_curve`.
    """

    sizes: Int64Array
    radius: Float64Array
    mean_distance: Float64Array
    msd: Float64Array
    random_radius: Float64Array
    random_mean_distance: Float64Array
    random_msd: Float64Array
    suggested: int

    def plot(self, ax: Any = None, *, title: str | None = None) -> Any:
        """Plot each statistic against the size. Needs the `plot` extra.

        Parameters
        ----------
        ax
            Three matplotlib axes. Default: those of a new figure.
        title
            The title of the middle axes. Default: the suggested size.

        Returns
        -------
        ndarray
            The three axes.
        """
        return plot_size_curve(self, ax, title)

    def __repr__(self) -> str:
        return (
            f"SizeCurve({len(self.sizes)} sizes up to {self.sizes[-1]}, suggested={self.suggested})"
        )


def size_curve(
    X: ArrayLike,
    sizes: ArrayLike,
    method: str | Callable[..., Selection] = "ken_stone",
    *,
    metric: MetricLike | None = None,
    pc: ComponentCount | None = None,
    center: bool = True,
    scale: bool = False,
    group: ArrayLike | None = None,
    msd: bool = True,
    repeats: int = 10,
    seed: SeedLike = 0,
    exclude: ArrayLike | None = None,
    existing: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> SizeCurve:
    """Measure the `coverage` of selections of several sizes, and suggest a size.

    The sampler is given each of the arguments below that it accepts.

    Parameters
    ----------
    X
        The matrix to select from, with one row per sample.
    sizes
        The sizes to measure, as numbers of rows or as fractions between 0 and 1.
    method
        A sampler whose `k` is a number of rows, or its name. Default: "ken_stone".
    metric
        The distance: any metric that `ken_stone` accepts. Default: "mahal" with `pc`, and
        "euclid" without.
    pc
        Use this number of principal components, those that explain this fraction of the variance,
        or a number chosen by "auto". Default: no PCA.
    center, scale
        Whether to subtract each column's mean, and to divide by its standard deviation. Defaults:
        True and False.
    group
        One label per row. The sampler and the random selections then take whole groups, so a
        selection may exceed the requested size. Default: no groups.
    msd
        Whether to compute the msd, which is NaN otherwise. Default: True.
    repeats
        The number of random selections to average at each size. Default: 10.
    seed
        The seed of the random selections and of the sampler: an integer, a NumPy generator, or
        None for fresh entropy. Default: 0.
    exclude
        Rows to ignore, as indices or a mask. Default: none.
    existing
        A matrix of samples that are already analyzed, which count as part of every selection.
        Default: none.
    workers
        The number of threads. Default: all usable cores.
    progress
        Whether to show a progress bar. Default: only for a long call in a terminal or notebook.
    **options
        Further arguments of the sampler, such as `y` or `iter_max`.

    Returns
    -------
    SizeCurve
        The statistics at each size, and the suggested size.

    Raises
    ------
    InputError
        If `sizes` is empty, `method` is not a sampler that takes a number of rows, or the sampler
        selects no row.
    InputTypeError
        If the sampler does not accept `group` or one of `options`.

    Warns
    -----
    SamplingWarning
        If the largest size is too small to suggest one.

    See Also
    --------
    coverage : The statistics of one selection.

    Notes
    -----
    A row has a selected neighbor if its squared distance to the selection is at most 0.6 times the
    total variance. With `pc` and "mahal", that is the usual limit of the neighborhood H. With a
    non-Euclidean metric, half the mean squared distance from 32 rows to all others replaces the
    total variance. The suggested size is the smallest at which 95% of the rows have such a
    neighbor, so it does not depend on how far `sizes` extends. It measures coverage only: where
    one or two directions dominate, as in raw spectra without `pc`, it is small, and a model needs
    more samples.

    If the sampler's selections are prefixes of each other, it runs once, and the suggested size is
    exact: it need not be one of `sizes`. `naes`, `stratified_sample` and any sampler with `group`
    run once per size, and the suggested size is the first of `sizes` that is sufficient.

    Examples
    --------
    >>> from prospect_sampling import size_curve
    >>> curve = size_curve([[0], [1], [3], [7], [15]], [2, 3, 4])
    >>> curve.radius, curve.suggested
    (array([7., 3., 1.]), 3)
    """
    with execution_context(workers, progress):
        if group is not None:
            options["group"] = group
        spec = _get_sampler_spec(method, options)
        metric = get_default_metric(pc) if metric is None else metric
        distance_options = DistanceOptions(metric, pc, center, scale)
        samples = distance_options.validate_samples(X, exclude, existing)
        groups = None if group is None else samples.encode_labels("group", group)
        requested_sizes = _resolve_sizes(sizes, samples.row_count)
        repeats = check_integer("repeats", repeats, 1)
        seed = resolve_seed(seed)
        options |= spec.filter_arguments(
            X=X,
            metric=metric,
            pc=pc,
            center=center,
            scale=scale,
            seed=seed,
            exclude=exclude,
            existing=existing,
            workers=workers,
            progress=progress,
        )

        evaluator = CoverageEvaluator(samples, distance_options, msd=check_bool("msd", msd))
        builder = _CurveBuilder(evaluator)
        for order, prefix_sizes in _iter_selections(spec, options, samples, requested_sizes):
            builder.add_prefixes(order, prefix_sizes, is_nested=_is_nested(spec, options))
        if not builder.sizes:
            raise InputError(f"{spec.name} selects no row with these options.")

        baseline = evaluator.evaluate_random_baseline(builder.sizes, groups, repeats, seed)
        radius, mean_distance, selection_msd = np.transpose(builder.statistics)
        random_radius, random_mean_distance, random_msd = baseline.T
        return SizeCurve(
            sizes=np.array(builder.sizes),
            radius=radius,
            mean_distance=mean_distance,
            msd=selection_msd,
            random_radius=random_radius,
            random_mean_distance=random_mean_distance,
            random_msd=random_msd,
            suggested=max(builder.resolve_suggested_size(), spec.min_count or 1),
        )


class _CurveBuilder:
    """Accumulates the statistics of growing selections, and finds the first sufficient size."""

    def __init__(self, evaluator: CoverageEvaluator) -> None:
        self.sizes: list[int] = []
        self.statistics: list[CoverageStatistics] = []
        self._evaluator = evaluator
        self._neighbor_distance = np.sqrt(NEIGHBORHOOD_H_LIMIT) * evaluator.compute_spread()
        self._covered_fraction = 0.0
        self._sufficient_size: int | None = None

    def add_prefixes(self, order: Int64Array, sizes: list[int], *, is_nested: bool) -> None:
        """Evaluate ``order[:size]`` for each of the ascending `sizes` that extends the curve."""
        new_sizes = [size for size in sizes if size > max(self.sizes, default=0)]
        all_distances = self._evaluator.iter_nearest_distances(order, new_sizes)
        for size, distances in zip(new_sizes, all_distances, strict=True):
            self._covered_fraction = self._compute_covered_fraction(distances)
            if self._sufficient_size is None and self._covered_fraction >= COVERED_FRACTION:
                self._sufficient_size = self._bisect_prefixes(order, size) if is_nested else size
            self.sizes.append(size)
            self.statistics.append(self._evaluator.compute_statistics(order[:size], distances))

    def resolve_suggested_size(self) -> int:
        """Return the first sufficient size, or else warn and return the largest size."""
        if self._sufficient_size is not None:
            return self._sufficient_size
        percentage = int(100 * self._covered_fraction)
        emit_warning(
            t"At the largest size, {self.sizes[-1]}, only {percentage}% of the rows have a "
            t"selected neighbor, and a sufficient size needs {COVERED_FRACTION:.0%}. The suggested "
            t"size is therefore a lower bound; extend {Option('sizes')}."
        )
        return self.sizes[-1]

    def _compute_covered_fraction(self, nearest_distances: Float64Array) -> float:
        return float(np.mean(nearest_distances <= self._neighbor_distance))

    def _bisect_prefixes(self, order: Int64Array, sufficient_size: int) -> int:
        """Find the shortest sufficient prefix. No row's distance increases as a prefix grows."""

        def is_sufficient(size: int) -> bool:
            (distances,) = self._evaluator.iter_nearest_distances(order, [size])
            return self._compute_covered_fraction(distances) >= COVERED_FRACTION

        lower_bound = max(self.sizes, default=0) + 1
        return bisect.bisect_left(range(sufficient_size), True, lower_bound, key=is_sufficient)


def _get_sampler_spec(method: object, options: dict[str, Any]) -> SamplerSpec:
    """Look up `method`, and check that it accepts `options`."""
    name = getattr(method, "__name__", method)
    check_choice("method", name, get_count_sampler_names())
    spec = SAMPLERS[str(name)]
    for option in options:
        if option == "k" or option not in spec.parameters:
            raise InputTypeError(
                t"A size curve with {Option('method', name)} does not accept {Option(option)}."
            )
    return spec


def _resolve_sizes(sizes: ArrayLike, row_count: int) -> list[int]:
    counts = {resolve_sample_count("sizes", size, row_count, 1) for size in np.ravel(sizes)}
    if not counts:
        raise InputError(t"{Option('sizes')} is empty; pass at least one number of rows.")
    return sorted(counts)


def _is_nested(spec: SamplerSpec, arguments: dict[str, Any]) -> bool:
    """Tell whether one run gives every size. A prefix of a grouped selection may split a group."""
    return spec.has_prefix_property and "group" not in arguments


def _iter_selections(
    spec: SamplerSpec, arguments: dict[str, Any], samples: SampleSet, sizes: list[int]
) -> Iterator[tuple[Int64Array, list[int]]]:
    """Run the sampler, and yield each selection with the sizes of its prefixes to evaluate."""
    sampler = spec.load_function()

    def select_rows(size: int) -> Int64Array:
        return samples.to_internal_indices("model", sampler(k=size, **arguments).model)

    if _is_nested(spec, arguments):
        order = select_rows(sizes[-1])
        shorter_sizes = [size for size in sizes[:-1] if size < len(order)]
        yield order, [*shorter_sizes, len(order)]
    else:
        for size in sizes:
            order = select_rows(size)
            yield order, [len(order)]
