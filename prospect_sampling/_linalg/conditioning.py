"""Detection of extreme values, such as fill values, that make the other rows indistinguishable.

Centering and factorizing round every row relative to the largest value. Where that value is many
orders of magnitude above the variation of the other rows, their distances are lost, so the call is
rejected with the position of the value. The checks read a sample of rows, and run only after a
cheap symptom: a rank that is too low, or scores that nearly coincide.
"""

import functools
import itertools
from typing import NamedTuple, NoReturn

import numpy as np

from .._base import tuning
from .._base.array_types import BoolArray, Float64Array
from .._base.exceptions import Column, InputError, Option, Row
from .._base.slicing import make_batches, sample_low_discrepancy_indices
from .._blocks.block_matrix import Block, BlockMatrix
from .._blocks.row_view import materialize_rows, subset_rows

#: The ratio of an extreme value to the typical spread at which about four digits are left.
_MAX_EXTREME_RATIO = 1e12
#: The ratio from which an extreme value is taken as the cause of a low numerical rank.
_MAX_EXTREME_RATIO_AT_LOW_RANK = 1e7
#: Rows from which the typical spread of each column is estimated.
_SPREAD_SAMPLE_SIZE = 256
#: The quantile of the absolute deviations that is the typical spread.
_SPREAD_QUANTILE = 0.75
#: Scores that are inspected for the symptom, and the relative gap below which two nearly coincide.
_SCORE_SAMPLE_SIZE = 32
_MIN_RELATIVE_SCORE_GAP = 1e-9


class _ColumnSpreads(NamedTuple):
    """Per column, in standardized units: the `typical` and the `extreme` absolute deviation.

    Both are 0 where no typical deviation exists, as in a column with only two distinct values.
    """

    typical: Float64Array
    extreme: Float64Array
    #: The minimum or maximum, whichever is farther from the typical values, in the input's units.
    extreme_values: Float64Array


def check_score_collapse(data: BlockMatrix, scale: Float64Array, scores: Float64Array) -> None:
    """Raise `InputError` if an extreme value of `data` has made most `scores` (n,) coincide."""
    sample = sorted(scores[:: max(1, len(scores) // _SCORE_SAMPLE_SIZE)].tolist())
    min_gap = _MIN_RELATIVE_SCORE_GAP * max(-sample[0], sample[-1])
    distinct_count = sum([high - low > min_gap for low, high in itertools.pairwise(sample)])
    if 2 * distinct_count >= len(sample):
        return
    spreads = _measure_spreads(data, scale)
    if spreads.extreme.max() > _MAX_EXTREME_RATIO * spreads.typical.max():
        _reject_extreme_value(data, spreads, int(spreads.extreme.argmax()))


def check_rank_loss(data: BlockMatrix, scale: Float64Array, rank: int) -> None:
    """Raise `InputError` if an extreme value of `data` explains a low numerical `rank`."""
    varying_count = int(np.count_nonzero(data.statistics.maximum > data.statistics.minimum))
    if rank >= min(data.row_count - 1, varying_count):
        return
    spreads = _measure_spreads(data, scale)
    if spreads.extreme.max() > _MAX_EXTREME_RATIO_AT_LOW_RANK * spreads.typical.max():
        _reject_extreme_value(data, spreads, int(spreads.extreme.argmax()))
    # Scaled to unit variance, columns with extreme values in the same row are linearly dependent.
    is_dominated = spreads.extreme > _MAX_EXTREME_RATIO_AT_LOW_RANK * spreads.typical
    columns = np.flatnonzero(is_dominated & (spreads.extreme > spreads.typical.max()))
    if len(columns) > 1:
        _reject_extreme_value(data, spreads, int(columns[0]))


def _measure_spreads(data: BlockMatrix, scale: Float64Array) -> _ColumnSpreads:
    minimum = data.statistics.minimum
    maximum = data.statistics.maximum
    indices = np.unique(sample_low_discrepancy_indices(data.row_count, _SPREAD_SAMPLE_SIZE))
    sample = data.take_rows(indices)
    # A fill value is a column's minimum or maximum, and may occur in any fraction of the rows.
    is_interior = (sample > minimum) & (sample < maximum)
    medians = _compute_masked_quantiles(sample, is_interior, 0.5)
    deviations = abs(sample - medians)
    is_deviating = is_interior & (deviations > 0)
    typical = _compute_masked_quantiles(deviations, is_deviating, _SPREAD_QUANTILE)
    extreme_values = np.where(maximum - medians > medians - minimum, maximum, minimum)
    extreme = np.where(typical > 0, abs(extreme_values - medians), 0)
    return _ColumnSpreads(typical * scale, extreme * scale, extreme_values)


def _compute_masked_quantiles(
    values: Float64Array, mask: BoolArray, quantile: float
) -> Float64Array:
    """Compute a quantile of each column's `values` where `mask` is set, or 0 where it never is."""
    counts = np.count_nonzero(mask, axis=0)
    ordered = np.sort(np.where(mask, values, np.inf), axis=0)
    ranks = ((counts - 1) * quantile).astype(np.int64)
    return np.where(counts > 0, ordered[ranks, np.arange(values.shape[1])], 0)


def _reject_extreme_value(data: BlockMatrix, spreads: _ColumnSpreads, column: int) -> NoReturn:
    value = spreads.extreme_values[column]
    ratio = spreads.extreme[column] / spreads.typical[column]
    matches = data.map_blocks(functools.partial(_find_value, column=column, value=value))
    row = Row(min(index for index in matches if index is not None))
    raise InputError(
        t"The value {value:g} at {row}, {Column(column)} is {ratio:.0e} times the typical "
        t"variation of its column, so rounding erases the differences between the other rows. "
        t"Correct the value, or omit such rows with {Option('exclude')}."
    )


def _find_value(block: Block, column: int, value: float) -> int | None:
    """Return the index of the block's first row that has `value` in `column`, if there is one."""
    for batch in make_batches(block.size, tuning.COPY_BATCH_ELEMENTS // block.rows.column_count):
        is_match = materialize_rows(subset_rows(block.rows, batch))[:, column] == value
        if is_match.any():
            return block.start + batch.start + int(is_match.argmax())
    return None
