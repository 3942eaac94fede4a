"""The correlation loop, which is vectorized over output columns and not over the filter's taps."""

from ..._base.array_types import Float64Array
from ..._base.jit import jit_kernel


@jit_kernel
def correlate_rows(
    rows: Float64Array,  # IN (row_count, column_count)
    weights: Float64Array,  # IN (tap_count,)
    output: Float64Array,  # OUT (row_count, column_count - tap_count + 1)
) -> None:
    """Add up the taps in mirrored pairs, starting with the center tap if there is one.

    Pairs halve the passes over the output, and an antisymmetric filter maps a constant to exactly
    zero.
    """
    tap_count = len(weights)
    center = tap_count // 2
    center_weight = weights[center] if tap_count % 2 else 0.0
    for i in range(len(rows)):
        sums = output[i]
        center_values = rows[i, center:]
        for j in range(len(sums)):
            sums[j] = center_weight * center_values[j]
        for left_tap in range(center):
            right_tap = tap_count - 1 - left_tap
            left_weight = weights[left_tap]
            right_weight = weights[right_tap]
            if left_weight == 0 and right_weight == 0:
                continue
            left_values = rows[i, left_tap:]
            right_values = rows[i, right_tap:]
            for j in range(len(sums)):
                sums[j] += left_weight * left_values[j] + right_weight * right_values[j]
