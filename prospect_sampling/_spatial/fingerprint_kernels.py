"""Writing fingerprint sketches, and bounding distances with them. See `fingerprint_sketch`."""

import numpy as np

from .._base.array_types import Float32Array, Int64Array
from .._base.jit import jit_inline_llvm, jit_kernel
from .._base.simd import (
    FIXED_VECTOR_BYTES,
    NATIVE_VECTOR_BYTES,
    Vector,
    add_byte_sums,
    add_shared_bit_counts,
    compute_nonzero_mask,
    convert_to_float32,
    count_set_bits,
    count_trailing_zeros,
    int32_zeros_like,
    load,
    maximum,
    multiply_add,
)
from .._blocks.kernels import RowView
from .sketch_kernels import CONSTANT_TERM, SCALE_TERM

#: A sketch's bits are padded to a multiple of this many 32-bit words.
WORDS_PER_GROUP = FIXED_VECTOR_BYTES // 4
#: Exceeds the float32 rounding of a bound, which is at most 1, also for counts above 2**24.
BOUND_MARGIN = 2.0**-20
#: Each word adds at most 8 to a byte of counts, so this many cannot overflow it.
_MAX_WORDS_PER_BYTE_SUM = 255 // 8


@jit_kernel
def write_fingerprint_sketches(
    words: Int64Array,  # IN (any, word_count)
    bit_counts: RowView,  # IN (n, 1), whose row indices are those of `words`
    indices: Int64Array,  # IN (m,)
    sketch: Float32Array,  # OUT (n, sketch_length)
    sketch_words: Int64Array,  # OUT (n, sketch_length / 2), `sketch` viewed as int64
) -> None:
    """Write the sketches of the rows at `indices`."""
    for index in indices:
        row_index = bit_counts.row_indices[index]
        source = words[row_index]
        target = sketch_words[index]
        for word in range(len(source)):
            target[word] = source[word]
        for word in range(len(source), len(target)):
            target[word] = 0
        sketch[index, CONSTANT_TERM] = -BOUND_MARGIN
        sketch[index, SCALE_TERM] = bit_counts.values[row_index, 0]


@jit_inline_llvm
def compute_tanimoto_bounds(sketch: Float32Array, panel: Float32Array) -> Vector:
    """Compute the squared distances from `sketch` to a panel, plus the panel's constant terms."""
    bit_counts = load(panel[SCALE_TERM], 0, NATIVE_VECTOR_BYTES)
    integer_counts = int32_zeros_like(bit_counts)
    for start in range(0, len(sketch) - WORDS_PER_GROUP + 1, WORDS_PER_GROUP):
        pending_words = compute_nonzero_mask(load(sketch, start, FIXED_VECTOR_BYTES))
        for pending_count in range(count_set_bits(pending_words), 0, -_MAX_WORDS_PER_BYTE_SUM):
            byte_counts = int32_zeros_like(bit_counts)
            for _ in range(min(pending_count, _MAX_WORDS_PER_BYTE_SUM)):
                # Unsigned, so that numba does not test for negative indices.
                word = np.uint64(start + count_trailing_zeros(pending_words))
                pending_words &= pending_words - 1
                panel_words = load(panel[word], 0, NATIVE_VECTOR_BYTES)
                byte_counts = add_shared_bit_counts(sketch[word], panel_words, byte_counts)
            integer_counts = add_byte_sums(byte_counts, integer_counts)

    shared_counts = convert_to_float32(integer_counts)
    union_counts = bit_counts + sketch[SCALE_TERM] - shared_counts
    distances = (union_counts - shared_counts) / maximum(union_counts, 1.0)
    return multiply_add(distances, distances, load(panel[CONSTANT_TERM], 0, NATIVE_VECTOR_BYTES))
