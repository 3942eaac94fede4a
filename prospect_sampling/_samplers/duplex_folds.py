"""DUPLEX with any number of sets, for cross-validation."""

from typing import Any

from numpy.typing import ArrayLike

from .._algorithms.maxmin.dispatch import create_selector
from .._algorithms.maxmin.round_robin import select_round_robin
from .._base.array_types import Int64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.validation import ComponentCount
from .._inputs.distance_options import DistanceOptions, MetricLike


def duplex_folds(
    X: ArrayLike,
    fold_count: int,
    group: Any,
    /,
    *,
    metric: MetricLike,
    pc: ComponentCount | None = None,
    center: bool = True,
    scale: bool = False,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> list[Int64Array]:
    """Divide the included rows into `fold_count` folds of equal size; return their input indices.

    The other parameters are those of `duplex`.
    """
    with execution_context(workers, progress):
        options = DistanceOptions(metric, pc, center, scale)
        samples = options.validate_samples(X, exclude)
        groups = samples.check_groups(group)
        unit_count = samples.row_count if groups is None else groups.group_count
        if fold_count > unit_count:
            unit_name = "rows" if groups is None else "groups"
            raise InputError(
                t"{Option('n_splits', fold_count)} exceeds the {unit_count} {unit_name} of X."
            )
        _, metric_space = options.build_metric_space(samples)

        is_selected = samples.create_selected_mask()
        folds = [create_selector(metric_space, is_selected, groups) for _ in range(fold_count)]
        min_size, larger_fold_count = divmod(samples.row_count, fold_count)
        sizes = [min_size + (index < larger_fold_count) for index in range(fold_count)]
        for index, fold in enumerate(folds):
            # A pair takes two units, and every later fold needs at least one.
            has_units_for_pair = index < unit_count - fold_count
            fold.add_farthest_pair(sizes[index] if has_units_for_pair else 1)
        select_round_robin(folds, sizes)
        return [samples.included_indices[fold.selected_indices] for fold in folds]
