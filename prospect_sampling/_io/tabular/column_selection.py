"""Choice of the columns that are the variables, or features."""

import re
from typing import NamedTuple

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import Column, FileFormatError, Option
from ..errors import join_alternatives
from ..options import ReadOptions
from .column_names import (
    MIN_FAMILY_SIZE,
    ColumnRequests,
    WavelengthFamily,
    find_wavelength_families,
    format_column_names,
    parse_axis,
    split_numbered_name,
)
from .header_detection import TableHead
from .id_detection import find_id_candidates
from .number_parsing import MISSING_VALUES
from .orientation import check_orientation
from .sequences import is_nearly_monotonic

#: A first or last step this many times the largest other one is not part of the axis.
_MAX_ENDPOINT_STEP_RATIO = 20
#: A name continues the axis if its number is at most this many steps beyond the end.
_MAX_CONTINUATION_STEPS = 3
#: A number in a notation that is not parsed, such as 1.1D+03.
_UNPARSED_NUMBER = re.compile(r"[-+]?\d[\d.,_]*+([deDE][-+.]?\d+)?")

#: Without a header, this many columns at either end are checked.
_MAX_EDGE_COLUMN_COUNT = 12
#: An edge column is suspect if its step is this many times that of the next few columns.
_MAX_EDGE_STEP_RATIO = 10
_EDGE_WINDOW_LENGTH = 5
#: An integer column is suspect if less than this fraction of the columns are integers.
_MAX_INTEGER_COLUMN_FRACTION = 0.3


class ColumnSelection(NamedTuple):
    """The roles of a table's columns."""

    features: list[int]
    #: One per feature, or None if their names are not wavelengths.
    wavelengths: Float64Array | None
    #: The columns that may hold ids, most probable first.
    id_candidates: list[int]


def select_columns(
    head: TableHead, requests: ColumnRequests, options: ReadOptions, index_name: str | None
) -> ColumnSelection:
    """Choose the features, or raise an error if the table and the options do not determine them."""
    excluded = requests.excluded
    candidates = requests.columns or range(head.column_count)
    candidates = [column for column in candidates if column not in excluded]
    families = find_wavelength_families(head.names, candidates, head.decimal) if head.names else []
    if requests.drop and not requests.columns and len(families) == 1:
        # With drop=, a few numbered names are descriptors among others.
        uses_family = len(families[0]) >= MIN_FAMILY_SIZE
    else:
        uses_family = bool(families)

    reserved_columns = {*requests.columns, *(column for family in families for column in family)}
    id_candidates = requests.id[:1] or find_id_candidates(
        head, reserved_columns, index_name, options.transpose
    )
    numeric_columns = [column for column in head.numeric_columns if column not in excluded]
    if not requests.id and not requests.columns:
        check_orientation(head, numeric_columns, families, options.transpose)

    if requests.columns:
        features = candidates
    elif uses_family:
        non_id_columns = {*candidates} - {*id_candidates[:1]}
        features = _select_wavelength_columns(head, families, non_id_columns, options)
    else:
        features = [column for column in numeric_columns if column not in id_candidates[:1]]
        if features and not requests.drop:
            _check_unnamed_features(head, features)
    if not features:
        raise FileFormatError("The table has no numeric columns to use as variables.")
    wavelengths = _parse_wavelengths(head, features) if families else None
    return ColumnSelection(features, wavelengths, id_candidates)


def _parse_wavelengths(head: TableHead, features: list[int]) -> Float64Array | None:
    """Return the numbers in the features' names, if they have one pattern or form one axis."""
    number_texts = []
    patterns = set()
    for column in features:
        parts = split_numbered_name(head.labels[column])
        if parts is None:
            return None
        patterns.add(parts[0])
        number_texts.append(parts[1])
    wavelengths = parse_axis(number_texts, head.decimal)
    if len(patterns) == 1:
        return wavelengths
    families = find_wavelength_families(head.labels, features, head.decimal)
    is_covered = sum(map(len, families)) == len(features)
    return wavelengths if is_covered or is_single_axis(wavelengths) else None


def is_single_axis(values: Float64Array) -> bool:
    """Return whether `values` are monotonic, without an end that is far from the others."""
    is_monotonic = is_nearly_monotonic(values)
    return is_monotonic and not is_detached_start(values) and not is_detached_start(values[::-1])


def _select_wavelength_columns(
    head: TableHead, families: list[WavelengthFamily], candidates: set[int], options: ReadOptions
) -> list[int]:
    """Return the columns of the only family, after checking that it is the whole spectrum."""
    labels = head.labels
    if len(families) > 1:
        raise _make_several_families_error(labels, families)
    columns = list(families[0])
    wavelengths = np.array(list(families[0].values()))

    inner_columns = sorted(candidates.intersection(range(columns[0], columns[-1])) - {*columns})
    if inner_columns:
        inner_labels = [labels[column] for column in inner_columns]
        raise FileFormatError(
            t"Other columns are among the wavelengths: {format_column_names(inner_labels)}. Pass "
            t"{_suggest_drop(options, inner_labels)} to exclude them, or "
            t"{_suggest_range(labels, columns[0], columns[-1])} to use all."
        )
    for direction in (1, -1):
        end_column = columns[::direction][0]
        if is_detached_start(wavelengths[::direction]):
            raise FileFormatError(
                t"The name of {Column(labels[end_column])} does not continue the wavelengths. Pass "
                t"{_suggest_drop(options, [labels[end_column]])} to exclude it, or "
                t"{_suggest_range(labels, columns[0], columns[-1])} to use it."
            )

    first = _extend_axis(head, columns[0], -1, wavelengths[::-1], candidates)
    last = _extend_axis(head, columns[-1], 1, wavelengths, candidates)
    if (first, last) != (columns[0], columns[-1]):
        neighbor = first if first != columns[0] else last
        raise FileFormatError(
            t"The name of {Column(labels[neighbor])} may be a wavelength that is missing or in "
            t"another notation. Pass "
            t"{_suggest_range(labels, first, last)} to use it, or "
            t"{_suggest_range(labels, columns[0], columns[-1])} to exclude it."
        )
    return columns


def is_detached_start(wavelengths: Float64Array) -> bool:
    """Return whether the first value is far from a monotonic rest, as a year would be."""
    steps = np.diff(wavelengths)
    if len(steps) < 3 or not is_nearly_monotonic(wavelengths[1:]):
        return False
    return bool(abs(steps[0]) > _MAX_ENDPOINT_STEP_RATIO * abs(steps[1:]).max())


def _extend_axis(
    head: TableHead, end: int, direction: int, wavelengths: Float64Array, candidates: set[int]
) -> int:
    """Return the farthest column beyond `end` up to which the columns continue the spectrum."""
    assert head.names is not None
    last_wavelength = wavelengths[-1]
    step = wavelengths[-1] - wavelengths[-2]
    while end + direction in candidates:
        name = head.names[end + direction]
        next_wavelength = parse_next_wavelength(name, last_wavelength, step)
        if next_wavelength is not None:
            last_wavelength = next_wavelength
        elif name in MISSING_VALUES:
            if not continues_values(head.values[:, end + direction :: -direction]):
                break
        elif not _UNPARSED_NUMBER.fullmatch(name):
            break
        end += direction
    return end


def parse_next_wavelength(name: str, last_wavelength: float, step: float) -> float | None:
    """Return the number in `name`, if it is at most a few steps beyond `last_wavelength`."""
    parts = split_numbered_name(name)
    if parts is None:
        return None
    for decimal in ".,":
        wavelength = float(parse_axis([parts[1]], decimal)[0])
        if 0 < (wavelength - last_wavelength) / step <= _MAX_CONTINUATION_STEPS:
            return wavelength
    return None


def continues_values(values: Float64Array) -> bool:
    """Return whether the first column is as near to the second as the next ones to each other."""
    window = values[:, : _EDGE_WINDOW_LENGTH + 2]
    steps = abs(np.diff(window[np.isfinite(window).all(axis=1)], axis=1)).sum(axis=0)
    return bool(0 < steps[0] <= _MAX_CONTINUATION_STEPS * steps[1:].max())


def _make_several_families_error(
    labels: list[str], families: list[WavelengthFamily]
) -> FileFormatError:
    ranges = [_suggest_range(labels, min(family), max(family)) for family in families]
    columns = sorted(*family for family in families)
    if len(columns) == columns[-1] - columns[0] + 1:
        all_ranges = _suggest_range(labels, columns[0], columns[-1])
    else:
        all_ranges = Option("columns", ",".join(str(option.value) for option in ranges))
    return FileFormatError(
        t"The header has {len(families)} sets of wavelengths. Pass {join_alternatives(ranges)} to "
        t"use one, or {all_ranges} to use all."
    )


def _suggest_range(labels: list[str], first: int, last: int) -> Option:
    return Option("columns", f"{labels[first]}:{labels[last]}")


def _suggest_drop(options: ReadOptions, labels: list[str]) -> Option:
    """Suggest dropping `labels` in addition to what the caller drops."""
    if len(labels) > _MAX_EDGE_COLUMN_COUNT:
        return Option("drop")
    return Option("drop", ",".join([*options.drop, *labels]))


def _check_unnamed_features(head: TableHead, features: list[int]) -> None:
    """Reject features that neither wavelengths nor options identify, unless they are a spectrum."""
    if head.names:
        names = format_column_names([head.labels[column] for column in features])
        raise FileFormatError(
            t"No column name parses as a wavelength, so a target or an id could be taken for a "
            t"variable. Pass {Option('columns')} or {Option('drop')} to choose among {names}."
        )
    suspect_indices = find_suspect_edge_columns(np.nan_to_num(head.values[:, features]))
    if suspect_indices:
        numbers = ",".join(head.labels[features[index]] for index in suspect_indices)
        raise FileFormatError(
            t"The table has no header, and column {numbers} may be an id or a reference value. "
            t"Pass {Option('drop', numbers)} to exclude it, or "
            t"{_suggest_range(head.labels, features[0], features[-1])} to use all."
        )


def find_suspect_edge_columns(values: Float64Array) -> list[int]:
    """Find the columns at either end of `values` that do not continue the spectrum."""
    column_count = values.shape[1]
    is_integer = np.all(values == np.round(values), axis=0)
    is_count = is_integer & (np.ptp(values, axis=0) > 0)
    is_flag = is_integer & (values.min(axis=0) == 0) & (values.max(axis=0) == 1)
    is_suspect = np.zeros(column_count, bool)
    if is_integer.mean() < _MAX_INTEGER_COLUMN_FRACTION:
        is_suspect |= is_count
    if np.median(values) > 1:
        is_suspect |= is_flag
    steps = np.mean(abs(np.diff(values, axis=1)), axis=0)

    suspect_indices: set[int] = set()
    for direction in (1, -1):
        indices = range(column_count)[::direction]
        for offset in range(min(_MAX_EDGE_COLUMN_COUNT, column_count // 2)):
            if is_suspect[indices[offset]] or _is_discontinuity(steps[::direction], offset):
                suspect_indices.update(indices[: offset + 1])
    return sorted(suspect_indices)


def _is_discontinuity(steps: Float64Array, offset: int) -> bool:
    """Return whether the step at `offset` is far larger than the next ones and the median."""
    if len(steps) < 3:
        return False
    next_steps = steps[offset + 1 : offset + 1 + _EDGE_WINDOW_LENGTH]
    typical_step = max(next_steps.max(initial=0), np.median(steps))
    return bool(steps[offset] > _MAX_EDGE_STEP_RATIO * typical_step > 0)
