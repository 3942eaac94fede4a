"""Bruker OPUS files, read with brukeropus."""

import re
import struct
from pathlib import Path

import numpy as np

from ..._base.exceptions import FileFormatError, Option
from ..._base.optional_imports import import_optional_dependency
from ..errors import capture_library_output, convert_library_errors
from ..limits import check_column_count
from ..matrices import LabeledMatrix, build_spectra, label_single_spectrum
from ..options import ReadOptions
from ..result import Spectra, get_file_id
from .quantities import ABSORBANCE, REFLECTANCE, TRANSMITTANCE

#: The result blocks by brukeropus' keys, most preferred first, with their quantities.
_RESULT_QUANTITIES = {
    "a": ABSORBANCE,
    "logr": ABSORBANCE,
    "atr": ABSORBANCE,
    "r": REFLECTANCE,
    "t": TRANSMITTANCE,
    "km": "Kubelka-Munk",
    "ra": "Raman intensity",
    "pas": "photoacoustic intensity",
    "e": "emission",
}
#: The integer parameter "number of points" of a data block.
_POINT_COUNT_PARAMETER = re.compile(rb"NPT\0\0\0\x02\0(.{4})", re.DOTALL)
_BYTES_PER_POINT = 4


def read_opus(path: Path, options: ReadOptions) -> Spectra:
    """Read the block that ``variable=`` names, or else the result spectrum."""
    brukeropus = import_optional_dependency("brukeropus", "instruments")
    content = path.read_bytes()
    # The library would allocate whatever a damaged count asks for.
    for packed_count in _POINT_COUNT_PARAMETER.findall(content):
        if _BYTES_PER_POINT * struct.unpack("<I", packed_count)[0] > len(content):
            raise FileFormatError("The OPUS file is truncated or damaged.")
    with convert_library_errors("OPUS file"), capture_library_output():
        file = brukeropus.read_opus(str(path))
        keys = list(file.all_data_keys)
        required_bytes = max(entry["start"] + entry["size"] for entry in file.directory.toc)
    if required_bytes > len(content) or not keys:
        raise FileFormatError("The OPUS file is truncated or damaged.")

    key = _choose_block(keys, options.variable)
    block = getattr(file, key)
    check_column_count(len(block.x))
    quantity = _RESULT_QUANTITIES.get(key.partition("_")[0], f"the OPUS block {key!r}")
    values = np.asarray(block.y, np.float64)
    if values.ndim == 2:  # A time series.
        matrix = LabeledMatrix(values, np.asarray(block.x, np.float64), quantity=quantity)
    else:
        matrix = label_single_spectrum(block.x, values, get_file_id(path), quantity)
    return build_spectra(matrix, options)


def _choose_block(keys: list[str], requested_key: str | None) -> str:
    if requested_key in keys:
        return str(requested_key)
    if requested_key is None:
        for key in _RESULT_QUANTITIES:
            if key in keys:
                return key
    problem = "result spectrum" if requested_key is None else f"block {requested_key!r}"
    raise FileFormatError(
        t"The OPUS file has no {problem}. Pass {Option('variable')} with one of its blocks: "
        t"{', '.join(keys)}."
    )
