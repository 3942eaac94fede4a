"""The inner loop of PCA and whitening: a matrix times one panel, written in LLVM IR.

A panel is a C-ordered matrix of `PANEL_WIDTH` columns. The product is computed in tiles of
`TILE_HEIGHT` rows, whose sums stay in registers. Each sum runs in index order, so no result depends
on the register width or on the position of its row. Emitting the loop directly takes a fraction of
the time that numba needs to compile the equivalent Python.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from .._base.array_types import Float64Array
from .._base.host import REGISTER_BITS
from .._base.simd_lowering import emit_intrinsic, emit_prefetch

TILE_HEIGHT = 4
_LANE_COUNT = REGISTER_BITS // 64
#: With AVX2, 12 sums, 3 panel vectors and a broadcast value occupy all 16 registers.
_REGISTERS_PER_ROW = 3 if REGISTER_BITS == 256 else 2
PANEL_WIDTH = _REGISTERS_PER_ROW * _LANE_COUNT

_REGISTER_TYPE = ir.VectorType(ir.DoubleType(), _LANE_COUNT)


def add_panel_product(
    left: Float64Array,  # IN (>= stop, >= depth), any strides
    start: int,
    stop: int,
    panel: Float64Array,  # IN (>= depth, PANEL_WIDTH)
    depth: int,
    out: Float64Array,  # INOUT (>= stop, >= PANEL_WIDTH), with contiguous rows
    prefetch_range: tuple[int, int] | None,
) -> None:
    """Add ``left[start:stop, :depth] @ panel[:depth]`` to the first columns of those rows of `out`.

    ``stop - start`` must be a multiple of `TILE_HEIGHT`. `prefetch_range` is the address and the
    byte count of memory to prefetch at an even rate meanwhile; an invalid address is harmless.

    This body defines the operation, and runs when the JIT is disabled.
    """
    out[start:stop, :PANEL_WIDTH] += (left[start:stop, :depth, None] * panel[:depth]).sum(axis=1)


@type_callable(add_panel_product)
def _infer_type(context: Any) -> Any:
    def infer_return_type(
        left: Any, start: Any, stop: Any, panel: Any, depth: Any, out: Any, prefetch_range: Any
    ) -> Any:
        return types.none if panel.layout == "C" else None

    return infer_return_type


@lower_builtin(add_panel_product, types.VarArg(types.Any))
def _emit_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def convert_argument(value: Any, value_type: Any) -> Any:
        if isinstance(value_type, types.Array):
            return context.make_array(value_type)(context, builder, value)
        return None if value_type == types.none else value

    left, start, stop, panel, depth, out, prefetch_range = map(
        convert_argument, arguments, signature.args, strict=True
    )
    iteration_count = builder.mul(
        builder.udiv(builder.sub(stop, start), start.type(TILE_HEIGHT)), depth
    )
    prefetcher = _Prefetcher(builder, prefetch_range, iteration_count)
    left_strides = cgutils.unpack_tuple(builder, left.strides)
    sums = [
        [cgutils.alloca_once(builder, _REGISTER_TYPE) for _ in range(_REGISTERS_PER_ROW)]
        for _ in range(TILE_HEIGHT)
    ]

    with cgutils.for_range_slice(builder, start, stop, start.type(TILE_HEIGHT)) as (first_row, _):
        rows = [builder.add(first_row, first_row.type(offset)) for offset in range(TILE_HEIGHT)]
        for row, row_sums in zip(rows, sums, strict=True):
            pointers = _get_register_pointers(builder, out, row)
            for pointer, total in zip(pointers, row_sums, strict=True):
                emit_prefetch(builder, None, pointer, row.type(0))
                builder.store(_REGISTER_TYPE(None), total)
        with cgutils.for_range(builder, depth) as loop:
            prefetcher.emit_step()
            pointers = _get_register_pointers(builder, panel, loop.index)
            vectors = [builder.load(pointer, align=8) for pointer in pointers]
            for row, row_sums in zip(rows, sums, strict=True):
                factor = _load_into_all_lanes(builder, left, left_strides, row, loop.index)
                for vector, total in zip(vectors, row_sums, strict=True):
                    operands = (factor, vector, builder.load(total))
                    builder.store(emit_intrinsic("fmuladd", builder, vector.type, *operands), total)
        for row, row_sums in zip(rows, sums, strict=True):
            pointers = _get_register_pointers(builder, out, row)
            for pointer, total in zip(pointers, row_sums, strict=True):
                updated = builder.fadd(builder.load(pointer, align=8), builder.load(total))
                builder.store(updated, pointer, align=8)
    return context.get_dummy_value()


class _Prefetcher:
    """Emits one prefetch per loop iteration, advancing through `byte_range` unless it is None."""

    def __init__(self, builder: Any, byte_range: Any, iteration_count: Any) -> None:
        self._builder = builder
        self._address = None
        if byte_range is not None:
            address, byte_count = cgutils.unpack_tuple(builder, byte_range)
            self._address = cgutils.alloca_once_value(builder, address)
            # The quotient is rounded up. Setting the lowest bit prevents a division by zero.
            divisor = builder.or_(iteration_count, iteration_count.type(1))
            self._step = builder.udiv(builder.add(byte_count, iteration_count), divisor)

    def emit_step(self) -> None:
        if self._address is None:
            return
        builder = self._builder
        address = builder.load(self._address)
        emit_prefetch(builder, None, builder.inttoptr(address, cgutils.voidptr_t), address.type(0))
        builder.store(builder.add(address, self._step), self._address)


def _get_register_pointers(builder: Any, array: Any, row: Any) -> list[Any]:
    """Emit the addresses of the vectors in the first `PANEL_WIDTH` columns of one `row`."""
    byte_offset = builder.mul(row, builder.extract_value(array.strides, 0))
    first = cgutils.pointer_add(builder, array.data, byte_offset, _REGISTER_TYPE.as_pointer())
    return [builder.gep(first, [row.type(index)]) for index in range(_REGISTERS_PER_ROW)]


def _load_into_all_lanes(builder: Any, array: Any, strides: Any, row: Any, column: Any) -> Any:
    byte_offset = builder.add(builder.mul(row, strides[0]), builder.mul(column, strides[1]))
    element = builder.load(cgutils.pointer_add(builder, array.data, byte_offset))
    vector = _REGISTER_TYPE(None)
    for lane in range(_LANE_COUNT):
        vector = builder.insert_element(vector, element, row.type(lane))
    return vector
