"""Aliases for array types, and the array properties that kernels depend on."""

import ctypes
import functools
import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]
type Float64Array = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type Int64Array = NDArray[np.int64]
type BoolArray = NDArray[np.bool_]

EPSILON = 2.0**-52

CACHE_LINE_BYTES = 64
#: The float64 values in a cache line.
CACHE_LINE_LENGTH = CACHE_LINE_BYTES // 8
#: Smaller arrays are loaded too few times to amortize aligning them.
_MIN_ALIGNED_ELEMENTS = 512


def as_read_only(array: Array) -> Array:
    """View `array` as read-only, so that one compiled signature serves every caller."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


def ensure_writable(array: Array) -> Array:
    """Copy `array` if it is read-only, as Dask may deliver it, to avoid another signature."""
    return array if array.flags.writeable else array.copy()


def allocate_aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Allocate zeros that start on a cache line, so that no vector load straddles two lines."""
    element_count = math.prod(shape)
    if element_count < _MIN_ALIGNED_ELEMENTS:
        return np.zeros(shape, dtype)
    byte_count = element_count * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + CACHE_LINE_BYTES, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))  # Faster than `buffer.ctypes`.
    start = -address % CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(shape)


def is_from_package(value: Any, *packages: str) -> bool:
    """Check whether the type of `value` derives from one of `packages`, without importing them."""
    value_type: type = type(value)
    return not _get_base_packages(value_type).isdisjoint(packages)


@functools.lru_cache
def _get_base_packages(value_type: type) -> set[str]:
    return {base.__module__.partition(".")[0] for base in value_type.__mro__}


def is_memory_mapped(values: Any) -> bool:
    """Check whether an array's memory is a mapped file."""
    while isinstance(values, np.ndarray):
        values = values.base
    return isinstance(values, mmap.mmap)


def has_numba_dtype(values: Array) -> bool:
    """Check that numba has a type for `values`: not float16, long double or foreign byte order."""
    return values.dtype.isnative and values.dtype.char not in "eg"


def to_numba_dtype(values: Array) -> Array:
    """Return a read-only array that kernels can read, converting only if they require it."""
    if np.ma.isMaskedArray(values):
        values = np.where(np.ma.getmaskarray(values), np.nan, values)
    if not has_numba_dtype(values):
        values = values.astype(np.float64)
    return as_read_only(values)
