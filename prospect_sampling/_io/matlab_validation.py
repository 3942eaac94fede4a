"""Validation of a MATLAB file before SciPy parses it.

SciPy trusts the type codes in a file, and crashes the process on an invalid one. Nor does a file
state the size of its compressed elements. Both are checked here, by walking the elements of a
version 5 to 7 file: each is a tag (type code, size) and data, which for an array are more elements.
"""

import math
import struct
from collections.abc import Iterator
lazy import zlib

from .._base.exceptions import FileFormatError
from .errors import convert_library_errors
from .limits import CHUNK_BYTES, check_loaded_size

_HEADER_BYTES = 128
_HDF5_SIGNATURE = b"MATLAB 7.3"
#: The `struct` prefix, by the byte order mark that ends the header.
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
_TAG_BYTES = 8
_MAX_NESTING_DEPTH = 64

_ARRAY_TYPE = 14
_COMPRESSED_TYPE = 15
#: The integer, floating-point and text types.
_PRIMITIVE_TYPES = frozenset([1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18])

#: Cells, structs and objects, whose elements include arrays.
_CONTAINER_CLASSES = frozenset([1, 2, 3])
#: Function handles and opaque objects, which have no data of their own.
_OPAQUE_CLASSES = frozenset([16, 17])
_SPARSE_CLASS = 5
_CLASS_MASK = 0xFF
_COMPLEX_FLAG = 0x800
#: An array starts with its flags, its dimensions and its name.
_ARRAY_HEADER_LENGTH = 3

_DAMAGED_MESSAGE = "The file is not a readable MATLAB file, or is damaged."


def check_matlab_file(content: bytes) -> None:
    """Reject a file that is version 7.3, is malformed, or expands beyond the size limit."""
    if content.startswith(_HDF5_SIGNATURE):
        raise FileFormatError("MATLAB 7.3 files are not supported. Save it with the flag -v7.")
    if 0 in content[:4]:  # Version 4, which SciPy parses in Python.
        return
    byte_order = _BYTE_ORDERS.get(content[_HEADER_BYTES - 2 : _HEADER_BYTES])
    if byte_order is None:
        raise FileFormatError(_DAMAGED_MESSAGE)
    loaded_bytes = 0
    for type_code, data in _iter_elements(memoryview(content)[_HEADER_BYTES:], byte_order):
        elements = [(type_code, data)]
        if type_code == _COMPRESSED_TYPE:
            data = _decompress_element(data, loaded_bytes, len(content))
            elements = list(_iter_elements(data, byte_order))
        loaded_bytes += len(data)
        _check_nested_arrays(elements, byte_order, depth=0)


def _decompress_element(data: memoryview, loaded_bytes: int, file_bytes: int) -> memoryview:
    decompressor = zlib.decompressobj()
    expanded = bytearray()
    # zlib expands a step at most about a thousandfold.
    step = CHUNK_BYTES // 16
    for start in range(0, len(data), step):
        with convert_library_errors("MATLAB file"):
            expanded += decompressor.decompress(data[start : start + step])
        check_loaded_size(loaded_bytes + len(expanded), file_bytes)
    return memoryview(expanded)


def _iter_elements(buffer: memoryview, byte_order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type code and the data of consecutive elements."""
    offset = 0
    while offset + _TAG_BYTES <= len(buffer):
        type_code, size = struct.unpack_from(byte_order + "II", buffer, offset)
        start = offset + _TAG_BYTES
        if type_code >> 16:  # A small element has its size and up to four bytes in its tag.
            size, type_code = divmod(type_code, 2**16)
            offset = start
            start -= 4
        else:
            padding = 0 if type_code == _COMPRESSED_TYPE else -size % _TAG_BYTES
            offset = start + size + padding
        if start + size > min(offset, len(buffer)):
            raise FileFormatError(_DAMAGED_MESSAGE)
        yield type_code, buffer[start : start + size]


def _check_nested_arrays(
    elements: list[tuple[int, memoryview]], byte_order: str, depth: int
) -> None:
    for type_code, data in elements:
        if type_code == _ARRAY_TYPE and depth < _MAX_NESTING_DEPTH:
            _check_array(data, byte_order, depth + 1)
        elif type_code not in _PRIMITIVE_TYPES:
            raise FileFormatError(_DAMAGED_MESSAGE)


def _check_array(data: memoryview, byte_order: str, depth: int) -> None:
    """Check that an array has the elements that its class and flags make SciPy read."""
    elements = list(_iter_elements(data, byte_order))
    if not elements:
        return
    if len(elements) < _ARRAY_HEADER_LENGTH or len(elements[0][1]) != _TAG_BYTES:
        raise FileFormatError(_DAMAGED_MESSAGE)
    (flags,) = struct.unpack_from(byte_order + "I", elements[0][1])
    array_class = flags & _CLASS_MASK
    if array_class in _OPAQUE_CLASSES:
        _check_nested_arrays(elements, byte_order, depth)
        return

    dimension_data = elements[1][1]
    shape = struct.unpack_from(f"{byte_order}{len(dimension_data) // 4}I", dimension_data)
    is_valid = len(shape) >= 2
    if array_class != _SPARSE_CLASS:
        is_valid &= math.prod(shape) <= len(data)
    if array_class in _CONTAINER_CLASSES:
        _check_nested_arrays(elements, byte_order, depth)
    else:
        index_count = 2 if array_class == _SPARSE_CLASS else 0
        part_count = 2 if flags & _COMPLEX_FLAG else 1
        is_valid &= len(elements) == _ARRAY_HEADER_LENGTH + index_count + part_count
        is_valid &= all(type_code in _PRIMITIVE_TYPES for type_code, _ in elements)
    if not is_valid:
        raise FileFormatError(_DAMAGED_MESSAGE)
