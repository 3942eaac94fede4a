"""A split that has every class on both sides, and keeps groups whole.

1. Each group joins the stratum of its rarest class. Without `groups`, each row is a group, and the
   strata are the classes.
2. The test rows are allocated to the strata in proportion to their sizes, and the sampler splits
   each stratum, in a space that is fitted once.
3. If groups span classes, a class may still be missing from one side, and many small strata may
   have enlarged a side. `repair_split` then moves the fewest rows that correct both.
"""

from typing import Any

import numpy as np

from .._base.array_types import BoolArray, Int64Array
from .._base.exceptions import InputError, Option, emit_warning
from .._base.execution import execution_context
from .._base.progress import report_progress
from .._inputs.row_index_map import RowIndexMap
from .._inputs.row_labels import EncodedLabels
from .allocation import allocate_counts
from .registry import SamplerSpec
from .split_repair import build_incidence, has_requested_sizes, repair_split
from .splits import Split, resolve_split_sizes, select_split
from .subset_sampler import SubsetSampler


def split_rows_by_class(
    spec: SamplerSpec,
    X: Any,
    stratify: Any,
    train_size: float | None,
    test_size: float | None,
    options: dict[str, Any],
) -> Split:
    """Split the included rows of `X` within the classes `stratify`, by the sampler `spec`."""
    options = dict(options)
    workers = options.pop("workers", None)
    with execution_context(workers, options.pop("progress", None)):
        sampler = SubsetSampler(spec, X, options.pop("exclude", None), workers, options)
        rows = sampler.rows
        classes = _encode_classes(rows, stratify)
        groups = np.arange(rows.row_count) if sampler.group_codes is None else sampler.group_codes
        train_count, test_count = resolve_split_sizes(train_size, test_size, rows.row_count, 1)

        strata, train_only_rows = _make_strata(classes.codes, groups)
        counts = _allocate_rows(strata, len(train_only_rows), train_count, test_count)
        splits = _split_strata(sampler, strata, groups, counts)
        split = Split(
            np.concatenate([*(stratum.train for stratum in splits), train_only_rows]),
            np.concatenate([stratum.test for stratum in splits]),
        )
        sizes = (train_count, test_count)
        has_all_classes = not _find_one_sided_classes(split, classes.codes).any()
        is_complete = has_all_classes and has_requested_sizes(split, groups, sizes)
        if not is_complete and _has_mixed_groups(classes.codes, groups):
            split = repair_split(split, classes.codes, groups, sizes)
        _warn_about_one_sided_classes(split, classes)
        _warn_about_sizes(split, groups, sizes)
        return Split(rows.included_indices[split.train], rows.included_indices[split.test])


def _encode_classes(rows: RowIndexMap, stratify: Any) -> EncodedLabels:
    """Encode one label per row, or each row of a 2-D `stratify` as a tuple of labels."""
    if len(getattr(stratify, "shape", ())) != 2:
        return rows.encode_labels("stratify", stratify)
    table = np.asanyarray(rows.check_row_order("stratify", stratify))
    for column in table.T:
        rows.encode_labels("stratify", column)  # Rejects missing labels, which a tuple would hide.
    return rows.encode_labels("stratify", [tuple(labels) for labels in table.tolist()])


def _has_mixed_groups(classes: Int64Array, groups: Int64Array) -> bool:
    """Tell whether any group has rows of more than one class."""
    return bool(build_incidence(classes, groups).sum(axis=0).max() > 1)


def _make_strata(classes: Int64Array, groups: Int64Array) -> tuple[list[Int64Array], Int64Array]:
    """Return the rows of each stratum, and those whose classes all lie within a single group."""
    group_counts = np.diff(build_incidence(classes, groups).indptr)
    if group_counts.max() < 2:
        raise InputError(
            t"No class of {Option('stratify')} can be on both sides, because each is a single row "
            t"or lies within one group. Pass class labels; bin a continuous response first."
        )
    class_count = len(group_counts)
    train_only_stratum = class_count
    class_ranks = np.argsort(np.argsort(group_counts, kind="stable"))
    class_ranks[group_counts < 2] = train_only_stratum
    group_strata = np.full(groups.max() + 1, train_only_stratum)
    np.minimum.at(group_strata, groups, class_ranks[classes])

    # Rarer classes may have taken all but one group of a class. It joins the first stratum.
    is_single_group = np.bincount(group_strata)[group_strata] == 1
    is_single_group &= group_strata != train_only_stratum
    if is_single_group.any():
        group_strata[is_single_group] = group_strata[~is_single_group].min()

    row_strata = group_strata[groups]
    rows_by_stratum = EncodedLabels(row_strata, []).split_rows()[:train_only_stratum]
    strata = [stratum_rows for stratum_rows in rows_by_stratum if len(stratum_rows)]
    return strata, np.flatnonzero(row_strata == train_only_stratum)


def _allocate_rows(
    strata: list[Int64Array], train_only_count: int, train_count: int, test_count: int
) -> list[tuple[int, int]]:
    """Return each stratum's numbers of training and test rows, both at least 1."""
    sizes = np.array([len(stratum_rows) for stratum_rows in strata])
    unused_count = sizes.sum() + train_only_count - train_count - test_count
    test_counts = _allocate_proportionally(test_count, sizes, sizes - 1)
    train_counts = sizes - test_counts
    if unused_count:
        train_counts = _allocate_proportionally(train_count - train_only_count, sizes, train_counts)
    return list(zip(train_counts.tolist(), test_counts.tolist(), strict=True))


def _allocate_proportionally(total: int, sizes: Int64Array, capacities: Int64Array) -> Int64Array:
    """Divide `total` in proportion to `sizes`, with each count between 1 and its capacity."""
    total = int(np.clip(total, len(sizes), capacities.sum()))
    # Each stratum gets one row first. Its weight is the rest of its quota, times the total size.
    weights = np.maximum(total * sizes - sizes.sum(), 1)
    return allocate_counts(total, weights, np.ones_like(sizes), capacities)


def _split_strata(
    sampler: SubsetSampler,
    strata: list[Int64Array],
    groups: Int64Array,
    counts: list[tuple[int, int]],
) -> list[Split]:
    """Split each stratum. Later strata compensate for the rounding to groups in earlier ones."""
    group_sizes = np.bincount(groups)
    train_deficit = 0
    test_deficit = 0
    splits: list[Split] = []
    for rows, (train_count, test_count) in zip(strata, counts, strict=True):
        report_progress("classes", len(splits), len(strata))
        max_adjustment = group_sizes[groups[rows]].max() - 1
        train_target = train_count + np.clip(train_deficit, -max_adjustment, max_adjustment)
        train_target = int(np.clip(train_target, 1, len(rows) - 1))
        test_target = test_count + np.clip(test_deficit, -max_adjustment, max_adjustment)
        test_target = int(np.clip(test_target, 1, len(rows) - train_target))
        split = _split_stratum(sampler, rows, groups, train_target, test_target)
        train_deficit += train_count - len(split.train)
        test_deficit += test_count - len(split.test)
        splits.append(split)
    return splits


def _split_stratum(
    sampler: SubsetSampler, rows: Int64Array, groups: Int64Array, train_count: int, test_count: int
) -> Split:
    """Split `rows`, which hold at least two groups, into two non-empty sets."""

    def run_sampler(count: int) -> Split:
        selection = sampler.select_rows(rows, count, test_size=min(test_count, len(rows) - count))
        return Split(selection.model, selection.validation)

    if len(np.unique(groups[rows])) == 2:
        # A starting pair could take both groups. The medoid's group is the training set.
        train = run_sampler(1).train
        return Split(train, np.setdiff1d(rows, train))
    train, test = select_split(run_sampler, rows, train_count, test_count)
    if len(test) == 0:
        is_last_group = groups[train] == groups[train[-1]]
        return Split(train[~is_last_group], train[is_last_group])
    if sampler.group_codes is None:
        test = test[:test_count]
    return Split(train, test)


def _find_one_sided_classes(split: Split, classes: Int64Array) -> BoolArray:
    """Return the mask of the classes of two or more rows that are missing from a side."""
    is_on_both_sides = np.ones(classes.max() + 1, bool)
    for rows in split:
        is_on_both_sides &= np.bincount(classes[rows], minlength=len(is_on_both_sides)) > 0
    return ~is_on_both_sides & (np.bincount(classes) > 1)


def _warn_about_one_sided_classes(split: Split, classes: EncodedLabels) -> None:
    class_indices = np.flatnonzero(_find_one_sided_classes(split, classes.codes))
    if len(class_indices):
        emit_warning(
            t"Keeping {Option('groups')} whole leaves {len(class_indices)} of the classes of "
            t"{Option('stratify')} on one side only, such as {classes.classes[class_indices[0]]!r}."
        )


def _warn_about_sizes(split: Split, groups: Int64Array, sizes: tuple[int, int]) -> None:
    if not has_requested_sizes(split, groups, sizes):
        emit_warning(
            t"{Option('stratify')} requires every class on both sides, so the split has "
            t"{len(split.train)} training and {len(split.test)} test rows instead of "
            t"{sizes[0]} and {sizes[1]}."
        )
