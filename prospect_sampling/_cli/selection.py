"""The library calls of a selection: outlier screening, the validation draw and the sampler."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.results import Selection
from .._base.validation import resolve_sample_count, resolve_seed
from .._diagnostics.coverage import Coverage, coverage
from .._diagnostics.outliers import find_outliers
from .._random.r_generator import RRandomState
from .._samplers.registry import PCA_PARAMETERS, SamplerSpec
from .id_lists import SampleLookup
from .inputs import Inputs
from .options import uses_auto_pc_for_spectra
from .sample_table import ExclusionReason, SampleTable
from .settings import Settings
lazy from .._samplers.per_class import select_per_class

#: The values of ``--init`` that name a rule of `voronoi_fps`, unless a sample has that id.
_INIT_RULES = ("random", "medoid")


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionOutcome:
    """A sampler's result, with what the command line did around it."""

    spec: SamplerSpec
    #: The inputs, with any outliers excluded.
    inputs: Inputs
    #: The sampler's result. Its `excluded` contains the validation samples.
    result: Selection
    #: The validation samples, ascending.
    validation_indices: Int64Array
    classes: list[str] | None
    #: The seed, or None if nothing was random.
    seed: int | None
    #: None if no sample was selected.
    coverage: Coverage | None

    @property
    def has_selected_test_set(self) -> bool:
        """Whether `result.test` is a second selection, and not just the remaining samples."""
        return "test_size" in self.spec.parameters

    @property
    def excluded_indices(self) -> Int64Array:
        """The samples that are in no set, ascending."""
        return np.setdiff1d(self.result.excluded, self.validation_indices)


def check_several_samples(samples: SampleTable) -> None:
    """Raise `InputError` if there is nothing to choose among."""
    if len(samples.spectra.X) == 1:
        raise InputError(
            t"{samples.name} holds one spectrum. Pass a directory of such files, or several files."
        )


def get_pca_arguments(settings: Settings) -> dict[str, Any]:
    """Return those of ``--pc``, ``--center`` and ``--scale`` that were given."""
    arguments = settings.function_arguments
    return {name: arguments[name] for name in PCA_PARAMETERS if name in arguments}


def exclude_outliers(inputs: Inputs, X: Any, settings: Settings) -> Inputs:
    """Apply ``--exclude-outliers``."""
    if not settings.exclude_outliers:
        return inputs
    outlier_indices = find_outliers(
        X,
        exclude=inputs.samples.excluded_indices,
        **get_pca_arguments(settings),
        **settings.execution_arguments,
    )
    samples = inputs.samples.exclude_rows(outlier_indices, ExclusionReason.OUTLIER)
    return replace(inputs, samples=samples)


def build_data_arguments(spec: SamplerSpec, inputs: Inputs, settings: Settings) -> dict[str, Any]:
    """Return `group`, `y` and `existing`, for those of their options that were given."""
    arguments: dict[str, Any] = {}
    if settings.group is not None:
        arguments["group"] = inputs.samples.get_labels(settings.group)
    if settings.y:
        arguments["y"] = _parse_responses(spec, inputs.samples, settings.y)
    if inputs.library is not None:
        arguments["existing"] = inputs.library.X
    return arguments


def _parse_responses(spec: SamplerSpec, samples: SampleTable, columns: Sequence[str]) -> Array:
    """Return the responses as numbers, or as class labels for a sampler that uses only `y`."""
    if "X" not in spec.parameters and len(columns) == 1 and not samples.has_numbers(columns[0]):
        return np.array(samples.get_labels(columns[0]), object)
    return np.column_stack([samples.parse_response(column) for column in columns])


def select_samples(
    spec: SamplerSpec, inputs: Inputs, X: Any, settings: Settings
) -> SelectionOutcome:
    """Screen the samples, draw the validation set, run the sampler, and measure its coverage."""
    inputs = exclude_outliers(inputs, X, settings)
    samples = inputs.samples
    seed = resolve_seed(settings.seed)
    data_arguments = build_data_arguments(spec, inputs, settings)
    arguments = settings.function_arguments | data_arguments | settings.execution_arguments
    arguments |= spec.filter_arguments(seed=seed)

    init_indices: list[int] = []
    if _is_init_rule(spec, samples, settings.init):
        arguments["init"] = settings.init[0]
    elif settings.init and (init_indices := _resolve_init(inputs, settings)):
        arguments["init"] = init_indices

    validation_indices = np.empty(0, np.int64)
    if settings.validation is not None:
        validation_indices = draw_validation_set(
            samples, settings.validation, seed, data_arguments.get("group"), init_indices
        )
    arguments["exclude"] = ~samples.is_included
    arguments["exclude"][validation_indices] = True
    if _should_use_auto_pc(spec, samples, arguments):
        arguments["pc"] = "auto"

    classes = None if settings.per_class is None else samples.get_labels(settings.per_class)
    if classes is None:
        result = spec.load_function()(**spec.filter_arguments(X=X), **arguments)
    else:
        result = select_per_class(X, classes=classes, method=spec.name, **arguments)

    is_random = len(validation_indices) > 0 or result.parameters.get("seed") is not None
    return SelectionOutcome(
        spec=spec,
        inputs=inputs,
        result=result,
        validation_indices=validation_indices,
        classes=classes,
        seed=seed if is_random else None,
        coverage=_measure_coverage(result, X, data_arguments, settings),
    )


def _is_init_rule(spec: SamplerSpec, samples: SampleTable, init: Sequence[str]) -> bool:
    if "seed" not in spec.parameters or len(init) != 1:
        return False
    return init[0] in _INIT_RULES and init[0] not in (samples.ids or ())


def _resolve_init(inputs: Inputs, settings: Settings) -> list[int]:
    samples = inputs.samples
    indices = SampleLookup(samples).resolve_ids("init", settings.init, inputs.id_files)
    for reason, excluded_indices in samples.exclusions.items():
        if len(conflicts := np.intersect1d(indices, excluded_indices)):
            raise InputError(
                t"{Option('init')} names {samples.describe_row(conflicts[0])}, which is excluded "
                t"({reason}). Remove it from {Option('init')}."
            )
    return list(dict.fromkeys(indices))


def draw_validation_set(
    samples: SampleTable,
    size: float,
    seed: int,
    groups: Sequence[str] | None,
    init_indices: Sequence[int],
) -> Int64Array:
    """Draw whole groups until there are `size` samples. No group of `init_indices` is drawn.

    Without groups, these are the rows of ``random_sample(X, size, seed=seed, exclude=...)``.
    """
    count = resolve_sample_count("validation", size, samples.included_count, 1)
    codes = np.arange(len(samples))
    if groups is not None:
        _, first_indices, sorted_codes = np.unique(groups, return_index=True, return_inverse=True)
        codes = first_indices[sorted_codes]  # Numbered in order of first appearance.
    is_candidate = samples.is_included & ~np.isin(codes, codes[list(init_indices)])
    candidate_codes, group_sizes = np.unique(codes[is_candidate], return_counts=True)

    group_count = len(candidate_codes)
    order = RRandomState(seed).sample_indices(group_count, min(count, group_count))
    drawn_count = np.searchsorted(np.cumsum(group_sizes[order]), count) + 1
    indices = np.flatnonzero(is_candidate & np.isin(codes, candidate_codes[order[:drawn_count]]))
    if not count <= len(indices) < samples.included_count:
        raise InputError(
            t"{Option('validation', size)} leaves none of the {samples.included_count:,} included "
            t"samples to select from. Pass a smaller number."
        )
    return indices


def _should_use_auto_pc(spec: SamplerSpec, samples: SampleTable, arguments: dict[str, Any]) -> bool:
    """Return whether the default Mahalanobis distance would be dominated by noise."""
    if not uses_auto_pc_for_spectra(spec) or "pc" in arguments or "metric" in arguments:
        return False
    row_count = np.count_nonzero(~arguments["exclude"])
    return bool(samples.wavelengths is not None or 2 * len(samples.columns) >= row_count)


def _measure_coverage(
    result: Selection, X: Any, data_arguments: dict[str, Any], settings: Settings
) -> Coverage | None:
    if not len(result.model):
        return None
    is_small = X.size <= tuning.MAX_FULL_COVERAGE_ELEMENTS
    return coverage(
        X,
        result,
        group=data_arguments.get("group"),
        existing=data_arguments.get("existing"),
        msd=result.pc is not None or (is_small and settings.scheduler is None),
        repeats=tuning.COVERAGE_REPEAT_COUNT if is_small else 1,
        **settings.execution_arguments,
    )
