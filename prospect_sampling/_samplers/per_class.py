"""Selection within each class, by any sampler that takes a count."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Int64Array
from .._base.exceptions import InputError, InputTypeError, Option
from .._base.execution import execution_context
from .._base.progress import report_progress
from .._base.results import PerClassSelection, Selection
from .._base.validation import (
    MAX_SEED,
    check_choice,
    check_integer,
    resolve_sample_count,
    resolve_seed,
)
from .._inputs.row_labels import EncodedLabels
from .allocation import allocate_counts
from .registry import SAMPLERS, SamplerSpec, get_count_sampler_names
from .subset_sampler import SubsetSampler, SubsetSelection

#: A sampler's parameters that `**options` cannot set: `select_per_class` has or sets its own.
_RESERVED_PARAMETERS = ("X", "k", "method", "test_size")


def select_per_class(
    X: ArrayLike,
    k: float | Mapping[Any, float],
    classes: Any,
    method: str | Callable[..., Selection] = "ken_stone",
    *,
    allocation: Literal["proportional", "equal"] = "proportional",
    min_per_class: int = 1,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> PerClassSelection:
    """Select rows within each class, so that every class is represented.

    The space (PCA, scaling and whitening) is fitted once, on all rows, so a class may have fewer
    rows than `pc`. Then `method` runs on each class. If it needs two rows and the class's count is
    1, the class's medoid is selected.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The samples: an array, a data frame, a memory map, a SciPy sparse matrix or a Dask array.
    k : int, float or mapping
        The total number of rows to select, a fraction of the rows in (0, 1), or a mapping from
        every class to its count or fraction.
    classes : array_like of shape (n_samples,)
        One class label per row.
    method : str or callable, default "ken_stone"
        A sampler whose `k` is a number of rows, or its name.
    allocation : {"proportional", "equal"}, default "proportional"
        How the part of a total `k` that exceeds `min_per_class` is divided: in proportion to the
        class sizes or equally, by largest remainder. What a small class cannot take goes to the
        other classes.
    min_per_class : int, default 1
        The count that each class gets from a total `k` before the rest is divided.
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.
    **options
        Arguments of `method`, such as `metric`, `pc` or `y`. The rows of `init` start their own
        classes, `existing` samples count as selected in every class, and each `group` must lie
        within one class. Class i, in order of first appearance, uses ``seed + i``.

    Returns
    -------
    PerClassSelection
        `model` by class in order of first appearance, `test`, `pc`, `counts` and `distances`. With
        ``method="duplex"``, `test` holds the validation rows of each class.

    Raises
    ------
    InputError
        If an included row has no class, `k` is too small for `min_per_class`, a mapping `k` does
        not match the classes, or `method` rejects a class.
    InputTypeError
        If `method` does not accept one of `options`, or an argument has an invalid type.

    Warns
    -----
    SamplingWarning
        If `k`, or a count in it, exceeds the number of rows.

    See Also
    --------
    stratified_sample : Draws at random from each class, without `X`.
    model_selection.train_test_split : Splits all rows by class, with ``stratify=``.

    Examples
    --------
    >>> from prospect_sampling import select_per_class
    >>> X = [[0], [1], [3], [7], [15], [20], [21], [23]]
    >>> result = select_per_class(X, 4, list("aaaaabbb"), allocation="equal")
    >>> result.model, result.counts
    (array([4, 0, 7, 5]), {'a': 2, 'b': 2})
    """
    with execution_context(workers, progress):
        spec = _get_sampler_spec(method, options)
        check_choice("allocation", allocation, ["proportional", "equal"])
        min_per_class = check_integer("min_per_class", min_per_class, 0)
        if "seed" in spec.parameters:
            options["seed"] = resolve_seed(options.get("seed"))
        sampler = SubsetSampler(spec, X, exclude, workers, options)
        labels = sampler.rows.encode_labels("classes", classes)
        _check_groups_within_classes(sampler, labels)

        resolved_k: int | dict[Any, int]
        if hasattr(k, "items"):
            counts = _check_class_counts(dict(k.items()), labels)
            resolved_k = dict(zip(labels.classes, counts, strict=True))
        else:
            resolved_k = sampler.rows.resolve_k(k, 1)
            counts = _divide_total(
                resolved_k, labels, sampler.init_indices, allocation, min_per_class
            )
        selections = _select_in_classes(sampler, labels, counts, options.get("seed"))

        test = None
        if "test_size" in spec.parameters:
            test = np.concatenate([selection.validation for selection in selections])
        selected_counts = [len(selection.model) for selection in selections]
        return sampler.rows.build_result(
            PerClassSelection,
            np.concatenate([selection.model for selection in selections]),
            sampler.feature_space,
            function="select_per_class",
            arguments={
                "k": resolved_k,
                "method": spec.name,
                "allocation": allocation,
                "min_per_class": min_per_class,
                **sampler.scalar_arguments,
            },
            test=test,
            counts=dict(zip(labels.classes, selected_counts, strict=True)),
            distances=np.concatenate([selection.distances for selection in selections]),
        )


def _get_sampler_spec(method: Any, options: dict[str, Any]) -> SamplerSpec:
    """Look up `method`, and check that it accepts `options`."""
    name = getattr(method, "__name__", method)
    check_choice("method", name, get_count_sampler_names())
    spec = SAMPLERS[name]
    accepted = [key for key in spec.specific_parameters if key not in _RESERVED_PARAMETERS]
    for key in options:
        if key not in accepted:
            raise InputTypeError(
                t"select_per_class with {Option('method', name)} does not accept {Option(key)}; "
                t"its options are {', '.join(accepted)}."
            )
    if spec.requires_y and options.get("y") is None:
        raise InputError(t"{Option('method', name)} requires {Option('y')}.")
    return spec


def _check_groups_within_classes(sampler: SubsetSampler, labels: EncodedLabels) -> None:
    """Reject a group with rows in two classes, which could not be selected as a whole."""
    if sampler.group_codes is None:
        return
    _, first_rows = np.unique(sampler.group_codes, return_index=True)
    is_in_other_class = labels.codes != labels.codes[first_rows][sampler.group_codes]
    if is_in_other_class.any():
        row = sampler.rows.get_row(int(is_in_other_class.argmax()))
        raise InputError(
            t"The {Option('group')} of {row} has rows in several {Option('classes')}, so it cannot "
            t"be selected as a whole. Give the rows of each group the same class."
        )


def _check_class_counts(k: dict[Any, Any], labels: EncodedLabels) -> list[int]:
    """Convert a mapping from class to count or fraction to one count per class."""
    known_classes = set(labels.classes)
    for label, count in k.items():
        if label not in known_classes and count != 0:
            raise InputError(
                t"{Option('k')} has a count for {label!r}, which is not the class of any included "
                t"row."
            )
    counts = []
    for label, class_size in zip(labels.classes, np.bincount(labels.codes).tolist(), strict=True):
        if label not in k:
            raise InputError(
                t"{Option('k')} has no count for the class {label!r}. Pass 0 to skip that class."
            )
        counts.append(resolve_sample_count(f"k[{label!r}]", k[label], class_size, 0))
    if not any(counts):
        raise InputError(t"Every count in {Option('k')} is 0, so there is nothing to select.")
    return counts


def _divide_total(
    total: int, labels: EncodedLabels, init_indices: Int64Array, allocation: str, min_per_class: int
) -> list[int]:
    """Divide `total` among the classes. A class gets at least as many rows as `init` has in it."""
    class_sizes = np.bincount(labels.codes)
    init_counts = np.bincount(labels.codes[init_indices], minlength=len(class_sizes))
    minimum_counts = np.maximum(class_sizes.clip(max=min_per_class), init_counts)
    if minimum_counts.sum() > total:
        requirement = t"{Option('min_per_class', min_per_class)}"
        if len(init_indices):
            requirement += t" and {Option('init')}"
        raise InputError(
            t"{Option('k', total)} is too small for {len(class_sizes)} classes: with "
            t"{requirement}, it must be at least {minimum_counts.sum()}."
        )
    weights = class_sizes if allocation == "proportional" else np.ones_like(class_sizes)
    return allocate_counts(total, weights, minimum_counts, class_sizes).tolist()


def _select_in_classes(
    sampler: SubsetSampler, labels: EncodedLabels, counts: list[int], seed: int | None
) -> list[SubsetSelection]:
    selections = []
    for class_index, class_rows in enumerate(labels.split_rows()):
        report_progress("classes", class_index, len(counts))
        # One seed for all would draw the same positions in classes of equal size.
        arguments = {} if seed is None else {"seed": (seed + class_index) % (MAX_SEED + 1)}
        try:
            selections.append(sampler.select_rows(class_rows, counts[class_index], **arguments))
        except InputError as error:
            raise InputError(t"In class {labels.classes[class_index]!r}: {error}") from None
    return selections
