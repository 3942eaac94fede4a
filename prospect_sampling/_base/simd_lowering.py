"""The numba type of a SIMD vector, and the LLVM instructions behind the functions of `simd`.

Each ``emit_*`` function takes an IR builder, the LLVM type of the result, and the operands. An
array operand arrives as its data pointer, and a float beside a vector is already broadcast.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .host import REGISTER_BITS, TARGET_FEATURES

_INT8 = ir.IntType(8)
_INT16 = ir.IntType(16)
_INT32 = ir.IntType(32)


class VectorType(types.Type):
    """`count` lanes of `dtype`, held in registers."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: VectorType) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.count))


def register_operation[F: Callable[..., Any]](
    infer_type: Callable[..., Any], emit: Callable[..., Any], *argument_types: Any
) -> Callable[[F], F]:
    """Make a function callable in kernels: `infer_type` types it, and `emit` compiles it."""

    def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector_types = [type_ for type_ in signature.args if isinstance(type_, VectorType)]

        def prepare_operand(value: Any, value_type: Any) -> Any:
            if isinstance(value_type, types.Array):
                return context.make_array(value_type)(context, builder, value).data
            if vector_types and isinstance(value_type, types.Float):
                scalar = context.cast(builder, value, value_type, vector_types[0].dtype)
                return _broadcast_scalar(builder, scalar, vector_types[0].count)
            return value

        operands = map(prepare_operand, values, signature.args, strict=True)
        result = emit(builder, context.get_value_type(signature.return_type), *operands)
        return context.get_dummy_value() if signature.return_type == types.none else result

    def register_function(function: F) -> F:
        type_callable(function)(lambda context: infer_type)
        lower_builtin(function, *(argument_types or [types.VarArg(types.Any)]))(lower_call)
        return function

    return register_function


def infer_loaded_type(array: Any, byte_count: Any) -> VectorType | None:
    """Type a vector of `byte_count` bytes, a compile-time constant, from a contiguous array."""
    if array.layout != "C" or not isinstance(byte_count, types.IntegerLiteral):
        return None
    return VectorType(array.dtype, byte_count.literal_value * 8 // array.dtype.bitwidth)


def infer_first_type(a: Any, b: Any) -> VectorType | None:
    """Type a lane-wise operation as its first operand."""
    return a if isinstance(a, VectorType) else None


def _broadcast_scalar(builder: Any, scalar: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, count), None)
    return _select_lanes(builder, builder.insert_element(empty, scalar, _INT32(0)), [0] * count)


def _select_lanes(builder: Any, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
    indices = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector if second is None else second, indices)


def _get_address(builder: Any, data: Any, start: Any, vector_type: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), vector_type.as_pointer())


def _call_function(builder: Any, name: str, result_type: Any, *operands: Any) -> Any:
    function_type = ir.FunctionType(result_type, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, operands)


def emit_zeros(builder: Any, result_type: Any, *operands: Any) -> Any:
    return result_type(None)


def emit_load(builder: Any, result_type: Any, data: Any, start: Any, byte_count: Any) -> Any:
    return builder.load(_get_address(builder, data, start, result_type), align=1)


def emit_store(builder: Any, result_type: Any, data: Any, start: Any, vector: Any) -> None:
    builder.store(vector, _get_address(builder, data, start, vector.type), align=1)


def emit_replacement(
    builder: Any, result_type: Any, vector: Any, a: Any, b: Any, value: Any
) -> Any:
    values = _broadcast_scalar(builder, value, result_type.count)
    return builder.select(builder.fcmp_ordered("<", a, b), values, vector)


def emit_arithmetic(instruction: str, builder: Any, result_type: Any, a: Any, b: Any) -> Any:
    return getattr(builder, instruction)(a, b)


def emit_intrinsic(operation: str, builder: Any, result_type: Any, *operands: Any) -> Any:
    name = f"llvm.{operation}.v{result_type.count}{result_type.element.intrinsic_name}"
    return _call_function(builder, name, result_type, *operands)


def emit_extremum(comparison: str, builder: Any, result_type: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def emit_comparison(comparison: str, builder: Any, result_type: Any, a: Any, b: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered(comparison, a, b), ir.IntType(a.type.count))
    return builder.zext(mask, result_type)


def emit_nonzero_mask(builder: Any, result_type: Any, vector: Any) -> Any:
    words = builder.bitcast(vector, ir.VectorType(_INT32, vector.type.count))
    is_nonzero = builder.icmp_unsigned("!=", words, words.type(None))
    return builder.zext(builder.bitcast(is_nonzero, ir.IntType(words.type.count)), result_type)


def emit_shared_bit_counts(
    builder: Any, result_type: Any, word: Any, words: Any, counts: Any
) -> Any:
    byte_type = ir.VectorType(_INT8, 4 * result_type.count)
    shared_bytes = builder.and_(builder.bitcast(word, byte_type), builder.bitcast(words, byte_type))
    byte_counts = emit_intrinsic("ctpop", builder, byte_type, shared_bytes)
    return builder.add(counts, builder.bitcast(byte_counts, result_type))


def emit_byte_sums(builder: Any, result_type: Any, vector: Any, sums: Any) -> Any:
    for shift in range(0, _INT32.width, _INT8.width):
        shifted = builder.lshr(vector, result_type([shift] * result_type.count))
        sums = builder.add(sums, builder.and_(shifted, result_type([0xFF] * result_type.count)))
    return sums


def emit_reduction(combine: Callable[..., Any], builder: Any, result_type: Any, vector: Any) -> Any:
    while half := vector.type.count // 2:
        lower_half = _select_lanes(builder, vector, range(half))
        upper_half = _select_lanes(builder, vector, range(half, 2 * half))
        vector = combine(builder, result_type, lower_half, upper_half)
    return builder.extract_element(vector, _INT32(0))


def emit_pair_products(builder: Any, result_type: Any, word: Any, words: Any, sums: Any) -> Any:
    """Emit `simd.multiply_add_pairs`, one register at a time, so that it maps to ``vpmaddwd``."""
    pair_type = ir.VectorType(_INT16, 2 * result_type.count)
    left = builder.bitcast(word, pair_type)
    right = builder.bitcast(words, pair_type)
    register_bits = REGISTER_BITS if "avx512bw" in TARGET_FEATURES else 256
    lane_count = register_bits // _INT16.width
    products = []
    for start in range(0, pair_type.count, lane_count):
        lanes = range(start, start + lane_count)
        operands = [_select_lanes(builder, vector, lanes) for vector in (left, right)]
        products.append(_multiply_pairs(builder, *operands))
    while len(products) > 1:
        lanes = range(2 * products[0].type.count)
        halves = zip(products[::2], products[1::2], strict=True)
        products = [_select_lanes(builder, first, lanes, second) for first, second in halves]
    return builder.add(sums, products[0])


def _multiply_pairs(builder: Any, left: Any, right: Any) -> Any:
    """Multiply int16 lanes, and add adjacent products into int32 lanes."""
    count = left.type.count
    if "avx2" in TARGET_FEATURES:
        name = "llvm.x86.avx2.pmadd.wd" if count == 16 else "llvm.x86.avx512.pmaddw.d.512"
        return _call_function(builder, name, ir.VectorType(_INT32, count // 2), left, right)
    wide_type = ir.VectorType(_INT32, count)
    products = builder.mul(builder.sext(left, wide_type), builder.sext(right, wide_type))
    even_products = _select_lanes(builder, products, range(0, count, 2))
    odd_products = _select_lanes(builder, products, range(1, count, 2))
    return builder.add(even_products, odd_products)


def emit_prefetch(builder: Any, result_type: Any, data: Any, index: Any) -> None:
    address = builder.bitcast(builder.gep(data, [index]), _INT8.as_pointer())
    read, keep_in_all_levels, data_cache = _INT32(0), _INT32(3), _INT32(1)
    operands = (address, read, keep_in_all_levels, data_cache)
    _call_function(builder, "llvm.prefetch.p0", ir.VoidType(), *operands)
