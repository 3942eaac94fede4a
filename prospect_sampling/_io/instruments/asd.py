"""ASD FieldSpec and LabSpec binary files.

A file has a fixed header and the target spectrum. From version 2 on, the white reference follows.
All numbers are little-endian.
"""

import struct
from pathlib import Path

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError
from ..matrices import build_spectra, label_single_spectrum
from ..options import ReadOptions
from ..result import Spectra, get_file_id
from .quantities import REFLECTANCE

#: The version, spectrum type, first wavelength, wavelength step, number type and channel count.
_HEADER = struct.Struct("<3s 183x B 4x f f B 4x H 278x")
#: Whether a reference was taken, two timestamps, and the length of a description.
_REFERENCE_HEADER = struct.Struct("<H 16x H")
_DTYPES = {0: "<f4", 1: "<i4", 2: "<f8"}
_REFLECTANCE_TYPE = 1
_FIRST_VERSION = b"ASD"
_TRUNCATED_MESSAGE = "The ASD file is truncated."


def read_asd(path: Path, options: ReadOptions) -> Spectra:
    """Read the reflectance, which is the target over the white reference, or else the target."""
    content = path.read_bytes()
    if not content.startswith((_FIRST_VERSION, b"as")):
        raise FileFormatError("The file is not an ASD file, or is damaged.")
    if len(content) < _HEADER.size:
        raise FileFormatError(_TRUNCATED_MESSAGE)
    version, spectrum_type, first_wavelength, step, number_type, count = _HEADER.unpack_from(
        content
    )
    if number_type not in _DTYPES or not step > 0:
        raise FileFormatError("The header of the ASD file is damaged.")
    dtype = np.dtype(_DTYPES[number_type])
    values = _read_spectrum(content, _HEADER.size, dtype, count)

    if version == _FIRST_VERSION:
        is_reflectance = spectrum_type == _REFLECTANCE_TYPE
    else:
        offset = _HEADER.size + count * dtype.itemsize
        if len(content) < offset + _REFERENCE_HEADER.size:
            raise FileFormatError(_TRUNCATED_MESSAGE)
        is_reflectance, description_length = _REFERENCE_HEADER.unpack_from(content, offset)
        if is_reflectance:
            offset += _REFERENCE_HEADER.size + description_length
            values /= _read_spectrum(content, offset, dtype, count)

    wavelengths = first_wavelength + step * np.arange(count)
    quantity = REFLECTANCE if is_reflectance else "raw counts"
    return build_spectra(
        label_single_spectrum(wavelengths, values, get_file_id(path), quantity), options
    )


def _read_spectrum(content: bytes, offset: int, dtype: np.dtype, count: int) -> Float64Array:
    if len(content) < offset + count * dtype.itemsize:
        raise FileFormatError(_TRUNCATED_MESSAGE)
    return np.frombuffer(content, dtype, count, offset).astype(np.float64)
