"""Rows at the end of a table that summarize the samples above them."""

import functools
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError, FileRow

#: The columns, spread over the spectrum, in which a summary is verified.
_MAX_VERIFIED_COLUMNS = 128
_MIN_SUMMARIZED_ROWS = 2
#: A summary of unrounded data may differ by this fraction of itself, but by no more than
#: `_MAX_DEVIATION_FRACTION` of the samples' standard deviation.
_SUMMARY_RTOL = 2e-3
_MAX_DEVIATION_FRACTION = 0.05
_MAX_DECIMAL_COUNT = 12


class Statistic(NamedTuple):
    """A kind of summary row."""

    label: re.Pattern[str]
    #: The functions ``f(samples, axis=0)`` of which the row may hold any one.
    functions: list[Callable[..., Any]]
    #: Whether the label is implausible as the id of a sample.
    is_reserved: bool


def _compile_label(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*({pattern})\W*", re.IGNORECASE)


_STATISTICS = [
    Statistic(_compile_label(r"(grand |sub-?)?totals?|sum"), [np.nansum], True),
    Statistic(_compile_label(r"mean|average"), [np.nanmean], True),
    Statistic(_compile_label(r"median"), [np.nanmedian], True),
    Statistic(_compile_label(r"min(imum)?"), [np.nanmin], False),
    Statistic(_compile_label(r"max(imum)?"), [np.nanmax], False),
    Statistic(
        _compile_label(r"std?\.? ?dev|sd|std"),
        [np.nanstd, functools.partial(np.nanstd, ddof=1)],
        False,
    ),
]
_SUBTOTAL_LABELS = frozenset(["subtotal", "sub-total", "Subtotal", "Sub-total", "SUBTOTAL"])


def find_statistic(cell: str) -> Statistic | None:
    """Return the statistic that `cell` names, if any."""
    return next((statistic for statistic in _STATISTICS if statistic.label.fullmatch(cell)), None)


def count_summary_rows(
    X: Float64Array, metadata: Mapping[int, Sequence[str]], ids: Sequence[str] | None
) -> int:
    """Count the last rows that are labeled as a statistic, and hold it for the rows above."""
    statistics = []
    for row in range(len(X) - 1, _MIN_SUMMARIZED_ROWS - 1, -1):
        statistic = _find_row_statistic(row, metadata, ids)
        if statistic is None:
            break
        statistics.append(statistic)

    values = X[:, :: -(-X.shape[1] // _MAX_VERIFIED_COLUMNS)]
    for count in range(len(statistics), 0, -1):
        samples = values[:-count]
        if all(
            holds_statistic(values[-1 - offset], statistics[offset], samples)
            for offset in range(count)
        ):
            return count
    return 0


def _find_row_statistic(
    row: int, metadata: Mapping[int, Sequence[str]], ids: Sequence[str] | None
) -> Statistic | None:
    """Return the statistic that labels `row`. A row with an id has no other label."""
    label_columns = [ids] if ids is not None and ids[row].strip() else metadata.values()
    for cells in label_columns:
        statistic = find_statistic(cells[row])
        # A repeated word, such as the grade "average", is a class label.
        if statistic is not None and cells.count(cells[row]) == 1:
            return statistic
    return None


def holds_statistic(values: Float64Array, statistic: Statistic, samples: Float64Array) -> bool:
    """Return whether `values` are empty, or are `statistic` of `samples` up to rounding."""
    is_filled = ~np.isnan(values)
    values = values[is_filled]
    samples = samples[:, is_filled]
    rounding_error = _compute_rounding_error(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Empty columns.
        max_deviation = _MAX_DEVIATION_FRACTION * np.nanstd(samples, axis=0)
        tolerance = rounding_error + np.minimum(_SUMMARY_RTOL * abs(values), max_deviation)
        return any(
            np.all(abs(function(samples, axis=0) - values) <= tolerance)
            for function in statistic.functions
        )


def _compute_rounding_error(values: Float64Array) -> float:
    """Return half a unit in the last decimal place that `values` use."""
    for decimal_count in range(_MAX_DECIMAL_COUNT):
        if np.array_equal(values, values.round(decimal_count)):
            return 0.5 * 10.0**-decimal_count
    return 10.0**-_MAX_DECIMAL_COUNT


def check_no_summary_ids(ids: Sequence[str], locate_row: Callable[[int], FileRow | str]) -> None:
    """Reject a subtotal, or a closing total that was not verified: it would be selected first."""
    suspect_rows = [row for row, cell in enumerate(ids) if cell in _SUBTOTAL_LABELS]
    for row in reversed(range(len(ids))):
        statistic = find_statistic(ids[row])
        if statistic is None:
            break
        if statistic.is_reserved:
            suspect_rows.append(row)
    if suspect_rows:
        row = suspect_rows[0]
        raise FileFormatError(
            t"The id in {locate_row(row)} is {ids[row]!r}, but the values are not that statistic "
            t"of all samples. Delete the row, or rename it if it is a sample."
        )
