"""Explicit SIMD vectors, for loops that the compiler cannot vectorize without reordering sums.

Each function's Python body defines its meaning, and runs when the JIT is disabled. Its decorator
gives numba the type of the result and the LLVM instructions. ``+``, ``-``, ``*``, ``/`` and `abs`
work lane by lane, and a float operand beside a vector is broadcast.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from .array_types import Array
from .host import REGISTER_BITS
from .simd_lowering import (
    VectorType,
    emit_arithmetic,
    emit_byte_sums,
    emit_comparison,
    emit_extremum,
    emit_intrinsic,
    emit_load,
    emit_nonzero_mask,
    emit_pair_products,
    emit_prefetch,
    emit_reduction,
    emit_replacement,
    emit_shared_bit_counts,
    emit_store,
    emit_zeros,
    infer_first_type,
    infer_loaded_type,
    register_operation,
)

type Vector = Any

#: The vector size of exact sums: 16 float64 values on every host, so that all round identically.
FIXED_VECTOR_BYTES = 128
#: The vector size of matrix products: two registers, so that four rows fill the pipelines.
#: It depends on the host. No array that is laid out by it may be sent to another process.
NATIVE_VECTOR_BYTES = 2 * REGISTER_BITS // 8
#: The number of float32 or int32 values in `NATIVE_VECTOR_BYTES`.
FLOAT32_LANE_COUNT = NATIVE_VECTOR_BYTES // 4

_emit_add = partial(emit_arithmetic, "fadd")
_emit_minimum = partial(emit_extremum, "<")
_emit_maximum = partial(emit_extremum, ">")

_INSTRUCTIONS = {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}
for _operator, _instruction in _INSTRUCTIONS.items():
    _emit = partial(emit_arithmetic, _instruction)
    register_operation(infer_first_type, _emit, VectorType, types.Any)(_operator)
register_operation(lambda a: infer_first_type(a, a), partial(emit_intrinsic, "fabs"), VectorType)(
    abs
)


@register_operation(lambda array, byte_count: infer_loaded_type(array, byte_count), emit_zeros)
def zeros(array: Array, byte_count: int) -> Vector:
    """Create `byte_count` bytes of zeros with the dtype of `array`."""
    return np.zeros(byte_count // array.itemsize, array.dtype)


@register_operation(lambda array, start, size: infer_loaded_type(array, size), emit_load)
def load(array: Array, start: int, byte_count: int) -> Vector:
    """Read `byte_count` bytes of a contiguous 1-D array, from index `start`."""
    return array[start : start + byte_count // array.itemsize].copy()


@register_operation(
    lambda array, start, vector: types.none if array.layout == "C" else None, emit_store
)
def store(array: Array, start: int, vector: Vector) -> None:
    """Write a vector into a contiguous 1-D array, from index `start`."""
    array[start : start + len(vector)] = vector


@register_operation(lambda vector, a, b, value: vector, emit_replacement)
def replace_where_less(vector: Vector, a: Vector, b: Vector, value: int) -> Vector:
    """Replace the int64 lanes of `vector` by `value` where ``a < b``."""
    return np.where(a < b, value, vector)


@register_operation(lambda array, index: types.none, emit_prefetch)
def prefetch_element(array: Array, index: int) -> None:
    """Hint that the cache line of an element of a contiguous 1-D array will be read soon."""


@register_operation(lambda factor, vector, addend: vector, partial(emit_intrinsic, "fmuladd"))
def multiply_add(factor: float, vector: Vector, addend: Vector) -> Vector:
    """Compute ``factor * vector + addend``, with one rounding where the processor has FMA."""
    return factor * vector + addend


@register_operation(lambda vector: VectorType(types.int32, vector.count), emit_zeros)
def int32_zeros_like(vector: Vector) -> Vector:
    """Create as many int32 zeros as `vector` has lanes."""
    return np.zeros(len(vector), np.int32)


@register_operation(lambda word, words, sums: sums, emit_pair_products)
def multiply_add_pairs(word: float, words: Vector, sums: Vector) -> Vector:
    """Add to each int32 lane of `sums` the dot product of two pairs of int16 values.

    One pair is the bit pattern of the float32 `word`, and the other that of a lane of `words`.
    """
    pair = np.array([word], np.float32).view(np.int16).astype(np.int32)
    return sums + words.view(np.int16).reshape(-1, 2) @ pair


@register_operation(lambda word, words, counts: counts, emit_shared_bit_counts)
def add_shared_bit_counts(word: float, words: Vector, counts: Vector) -> Vector:
    """Add to each byte of the int32 `counts` the number of its bits in ``word & words``.

    `word` and `words` are float32 bit patterns. No byte may overflow.
    """
    shared_words = words.view(np.int32) & np.array([word], np.float32).view(np.int32)
    return (counts.view(np.uint8) + np.bitwise_count(shared_words.view(np.uint8))).view(np.int32)


@register_operation(lambda vector, sums: sums, emit_byte_sums)
def add_byte_sums(vector: Vector, sums: Vector) -> Vector:
    """Add to each int32 lane of `sums` the four unsigned bytes of that lane of `vector`."""
    return sums + vector.view(np.uint8).reshape(-1, 4).sum(axis=1, dtype=np.int32)


@register_operation(
    lambda vector: VectorType(types.float32, vector.count),
    lambda builder, result_type, vector: builder.sitofp(vector, result_type),
)
def convert_to_float32(vector: Vector) -> Vector:
    """Convert int32 lanes to float32."""
    return vector.astype(np.float32)


@register_operation(lambda vector: vector, partial(emit_intrinsic, "sqrt"))
def compute_square_root(vector: Vector) -> Vector:
    """Compute the correctly rounded square root of each lane."""
    return np.sqrt(vector)


@register_operation(infer_first_type, _emit_minimum)
def minimum(a: Vector, b: Vector) -> Vector:
    """Take the smaller value in each lane, or that of `b` where either is NaN."""
    return np.where(a < b, a, b)


@register_operation(infer_first_type, _emit_maximum)
def maximum(a: Vector, b: Vector) -> Vector:
    """Take the larger value in each lane, or that of `b` where either is NaN."""
    return np.where(a > b, a, b)


@register_operation(lambda a, b: types.int64, partial(emit_comparison, "<="))
def compare_le_mask(a: Vector, b: Vector) -> int:
    """Return an integer with one bit set for each lane where ``a <= b``."""
    return int.from_bytes(np.packbits(a <= b, bitorder="little").tobytes(), "little")


@register_operation(lambda vector: types.int64, emit_nonzero_mask)
def compute_nonzero_mask(vector: Vector) -> int:
    """Return an integer with one bit set for each float32 lane that has any bit set."""
    return compare_le_mask(1, vector.view(np.uint32))


@register_operation(lambda vector: vector.dtype, partial(emit_reduction, _emit_add))
def reduce_add(vector: Vector) -> float:
    """Sum the lanes, by adding the upper half to the lower until one lane is left."""
    while half := len(vector) // 2:
        vector = vector[:half] + vector[half:]
    return float(vector[0])


@register_operation(lambda vector: vector.dtype, partial(emit_reduction, _emit_minimum))
def reduce_min(vector: Vector) -> float:
    """Find the smallest lane."""
    return float(vector.min())


@register_operation(lambda vector: vector.dtype, partial(emit_reduction, _emit_maximum))
def reduce_max(vector: Vector) -> float:
    """Find the largest lane."""
    return float(vector.max())


@register_operation(
    lambda bits: types.int64, lambda builder, _, bits: builder.cttz(bits, cgutils.false_bit)
)
def count_trailing_zeros(bits: int) -> int:
    """Find the index of the lowest set bit of an int64, or 64 if there is none."""
    bits = int(bits)
    return (bits & -bits).bit_length() - 1 if bits else 64


@register_operation(lambda bits: types.int64, lambda builder, _, bits: builder.ctpop(bits))
def count_set_bits(bits: int) -> int:
    """Count the set bits of an int64."""
    return (int(bits) % 2**64).bit_count()
