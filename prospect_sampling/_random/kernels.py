"""R's rejection sampling, applied to a buffer of raw MT19937 outputs."""

from .._base.array_types import Int64Array
from .._base.jit import jit_kernel

#: R uses only the upper half of each 32-bit output.
BITS_PER_OUTPUT = 16


@jit_kernel
def draw_below_limits(
    outputs: Int64Array,  # IN (output_count,) raw 32-bit outputs
    limits: Int64Array,  # IN (draw_count,) exclusive upper limits, each >= 1
    items: Int64Array,  # INOUT (limits[0],) the remaining items, or empty to draw with replacement
    draws: Int64Array,  # OUT (draw_count,)
) -> tuple[int, int]:
    """Draw an integer below each limit, or the item at that index, until `outputs` is exhausted.

    Returns the number of completed draws and the number of consumed outputs.
    """
    consumed_count = 0
    bit_count = 0
    for index in range(len(limits)):
        limit = limits[index]
        while 1 << bit_count < limit:
            bit_count += 1
        while 1 << bit_count >= 2 * limit:
            bit_count -= 1
        outputs_per_trial = bit_count // BITS_PER_OUTPUT + 1

        value = limit
        while value >= limit:
            if consumed_count + outputs_per_trial > len(outputs):
                return index, consumed_count
            value = 0
            for _ in range(outputs_per_trial):
                value = (value << BITS_PER_OUTPUT) | (outputs[consumed_count] >> BITS_PER_OUTPUT)
                consumed_count += 1
            value &= (1 << bit_count) - 1

        if len(items):
            draws[index] = items[value]
            items[value] = items[limit - 1]
        else:
            draws[index] = value
    return len(limits), consumed_count
