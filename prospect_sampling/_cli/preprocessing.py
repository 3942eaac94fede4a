"""``--range`` and ``--preprocess``, as calls of `prospect_sampling.preprocessing`."""

import functools
import itertools
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Array, BoolArray, Float64Array, Int64Array, is_memory_mapped
from .._base.exceptions import InputError, Option
from .._base.slicing import make_batches
from .option_types import PreprocessingStep, WavelengthRange
from .sample_table import SampleTable
from .settings import Settings
lazy from .. import preprocessing

#: The relative difference up to which two wavelengths are equal.
WAVELENGTH_RELATIVE_TOLERANCE = 1e-6

#: The steps that combine neighboring columns, and so must not span two ranges.
_WINDOW_STEPS = ("savgol", "gap", "movav", "bin")
#: The steps that are meaningless on column numbers.
_WAVELENGTH_STEPS = ("resample", "splice")


def get_initial_grid(steps: Sequence[PreprocessingStep]) -> Float64Array | None:
    """Return the wavelengths of the first step if that is ``resample``."""
    if steps and steps[0].name == "resample":
        return _make_grid(*steps[0].arguments)
    return None


def _make_grid(first: float, last: float, spacing: float) -> Float64Array:
    interval_count = math.floor(round(abs((last - first) / spacing), 9))
    grid = first + math.copysign(spacing, last - first) * np.arange(interval_count + 1)
    return grid.clip(min(first, last), max(first, last))


def select_ranges(table: SampleTable, ranges: Sequence[WavelengthRange]) -> SampleTable:
    """Keep the columns whose wavelengths are in any of `ranges`, or all if there is none."""
    if not ranges:
        return table
    wavelengths = _require_wavelengths(table, Option("ranges", ranges[0]))
    is_kept = np.zeros(len(wavelengths), bool)
    for interval in ranges:
        is_inside = (interval.low <= wavelengths) & (wavelengths <= interval.high)
        if not is_inside.any():
            raise InputError(
                t"{Option('ranges', interval)} contains no wavelength of {table.name}, which has "
                t"{wavelengths.min():g} to {wavelengths.max():g}."
            )
        is_kept |= is_inside
    removed_wavelengths = np.union1d(table.removed_wavelengths, wavelengths[~is_kept])
    table = replace(table, removed_wavelengths=removed_wavelengths)
    return take_columns(table, np.flatnonzero(is_kept))


def take_columns(table: SampleTable, indices: Int64Array) -> SampleTable:
    """Return the table with these columns, as a view if they are consecutive."""
    if np.all(np.diff(indices) == 1):
        X = table.X[:, indices[0] : indices[-1] + 1]
    else:
        X = _transform_rows(table.X, lambda rows: rows.take(indices, axis=1))
    wavelengths = None if table.wavelengths is None else table.wavelengths[indices]
    columns = [table.columns[index] for index in indices]
    return replace(table, X=X, columns=columns, wavelengths=wavelengths)


def find_incomplete_rows(table: SampleTable) -> Int64Array:
    """Return the included rows that have a missing or infinite value."""
    is_complete: BoolArray = np.empty(len(table), bool)
    for rows in make_batches(len(table), tuning.MAPPED_BATCH_ELEMENTS // len(table.columns)):
        is_complete[rows] = np.isfinite(table.X[rows]).all(axis=1)
    return np.flatnonzero(table.is_included & ~is_complete)


def apply_steps(tables: Sequence[SampleTable], settings: Settings) -> list[SampleTable]:
    """Apply the same steps to each table. The first table's mean is the reference of ``msc``."""
    tables = list(tables)
    for step in settings.steps:
        arguments = dict(settings.execution_arguments)
        if step.name == "msc":
            is_included = tables[0].is_included[:, None]
            arguments["ref_spectrum"] = tables[0].X.mean(0, np.float64, where=is_included)
        tables = [_apply_step(table, step, arguments) for table in tables]
        if step.name == "resample":
            tables = [select_ranges(table, settings.ranges) for table in tables]
    return tables


def _apply_step(
    table: SampleTable, step: PreprocessingStep, arguments: dict[str, Any]
) -> SampleTable:
    option = Option("steps", step)
    if step.name in _WAVELENGTH_STEPS:
        _require_wavelengths(table, option)
    if step.name == "absorbance" and table.spectra.quantity == "absorbance":
        raise InputError(t"{option} converts reflectance, but {table.name} holds absorbance.")
    if step.name in _WINDOW_STEPS:
        table = _sort_columns(table)

    axis = table.wavelengths
    if axis is None:
        axis = np.arange(1.0, len(table.columns) + 1)
    segments = _split_at_gaps(table) if step.name in _WINDOW_STEPS else [slice(None)]
    transform = functools.partial(_transform_segments, step, axis, segments, arguments)
    try:
        _, new_axis = transform(table.X[:1])
        X = _transform_rows(table.X, lambda rows: transform(rows)[0])
    except InputError as error:
        raise InputError(t"{option} cannot be applied to {table.name}: {error}") from None

    if table.wavelengths is None:
        columns = [table.columns[int(number) - 1] for number in new_axis]
        result = replace(table, X=X, columns=columns)
    else:
        columns = [f"{wavelength:.10g}" for wavelength in new_axis]
        result = replace(table, X=X, columns=columns, wavelengths=new_axis)
    if len(undefined_rows := find_incomplete_rows(result)):
        cause = " because it has a value <= 0" if step.name == "absorbance" else ""
        raise InputError(
            t"{option} is undefined for {table.describe_row(undefined_rows[0])}{cause}. Remove "
            t"that sample, or restrict the wavelengths with {Option('ranges')}."
        )
    return result


def _transform_segments(
    step: PreprocessingStep,
    axis: Float64Array,
    segments: Sequence[slice],
    arguments: dict[str, Any],
    X: Array,
) -> tuple[Array, Float64Array]:
    """Apply a step to each segment of columns, and return the joined output and its axis."""
    outputs = [_call_step(step, X[:, segment], axis[segment], arguments) for segment in segments]
    if len(outputs) == 1:
        return outputs[0]
    matrices, axes = zip(*outputs, strict=True)
    return np.hstack(matrices), np.concatenate(axes)


def _call_step(
    step: PreprocessingStep, X: Array, axis: Float64Array, arguments: dict[str, Any]
) -> tuple[Array, Float64Array]:
    """Call the library function of a step, and return the output and its axis."""
    values: tuple[Any, ...] = step.arguments
    match step.name:
        case "absorbance":
            with np.errstate(divide="ignore", invalid="ignore"):
                return -np.log10(X, dtype=np.float64), axis
        case "snv":
            return preprocessing.standard_normal_variate(X, **arguments), axis
        case "msc":
            return preprocessing.msc(X, **arguments), axis
        case "detrend":
            return preprocessing.detrend(X, axis, **arguments), axis
        case "continuum":
            return preprocessing.continuum_removal(X, axis, **arguments), axis
        case "splice":
            return preprocessing.splice_correction(X, axis, values, **arguments), axis
        case "resample":
            grid = _make_grid(*values)
            return preprocessing.resample(X, axis, grid, **arguments), grid
        case "bin":
            binned = preprocessing.binning(X, bin_size=values[0], **arguments)
            return binned, preprocessing.bin_wavelengths(axis, bin_size=values[0])
    filters: dict[str, Callable[..., Array]] = {
        "savgol": preprocessing.savitzky_golay,
        "gap": preprocessing.gap_der,
        "movav": preprocessing.movav,
    }
    filtered = filters[step.name](X, *values, **arguments)
    return filtered, preprocessing.trim_wavelengths(axis, filtered.shape[1])


def _require_wavelengths(table: SampleTable, option: Option) -> Float64Array:
    if table.wavelengths is None:
        raise InputError(
            t"{option} requires wavelengths, but the column names of {table.name} are not "
            t"wavelengths. {Option('columns')} selects columns by name."
        )
    return table.wavelengths


def _sort_columns(table: SampleTable) -> SampleTable:
    """Sort the columns by wavelength, unless they are ascending or descending."""
    if table.wavelengths is None:
        return table
    differences = np.diff(table.wavelengths)
    if np.all(differences >= 0) or np.all(differences <= 0):
        return table
    return take_columns(table, np.argsort(table.wavelengths, kind="stable"))


def _split_at_gaps(table: SampleTable) -> list[slice]:
    """Return the runs of columns between which ``--range`` removed wavelengths."""
    if table.wavelengths is None:
        return [slice(None)]
    removed_counts = np.searchsorted(table.removed_wavelengths, table.wavelengths)
    starts = [0, *(np.flatnonzero(np.diff(removed_counts)) + 1).tolist()]
    return [slice(start, stop) for start, stop in itertools.pairwise([*starts, None])]


def _transform_rows(X: Array, transform: Callable[[Array], Array]) -> Array:
    """Apply a row-wise function. A large memory map gives a map of a temporary file."""
    if not is_memory_mapped(X) or X.size <= tuning.MAPPED_BATCH_ELEMENTS:
        return transform(X)
    with tempfile.TemporaryFile() as file:
        for rows in make_batches(len(X), tuning.MAPPED_BATCH_ELEMENTS // X.shape[1]):
            output = np.ascontiguousarray(transform(X[rows]))
            file.write(output.data)
        file.flush()
        return np.memmap(file, output.dtype, "r", shape=(len(X), output.shape[1]))
