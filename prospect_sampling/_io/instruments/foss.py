"""FOSS ``.NIR`` and ``.CAL`` files, read with wai-spectralio."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError
from ..._base.optional_imports import import_optional_dependency
from ..errors import capture_library_output, convert_library_errors
from ..matrices import ID_COLUMN, LabeledMatrix, build_spectra
from ..options import ReadOptions
from ..result import Spectra

#: The spacing mode of segments that have a start and an increment.
_EQUAL_SPACING_MODE = 1


def read_foss(path: Path, options: ReadOptions) -> Spectra:
    """Read all samples that are not marked as deleted, with their reference values."""
    # The library's `Reader` would skip samples without an id.
    serializers = import_optional_dependency("wai.spectralio.foss.serialisers", "instruments")
    with path.open("rb") as stream, convert_library_errors("FOSS file"), capture_library_output():
        file = serializers.FossFileSerialiser().deserialise(stream)
    samples = [sample for sample in file.samples if not sample[0].deleted]
    if not samples:
        raise FileFormatError("The FOSS file has no samples.")
    headers, data_blocks, reference_values, _ = zip(*samples, strict=True)

    metadata = {ID_COLUMN: [header.sample_no for header in headers]}
    names = file.instrument_header.constituents[: file.general_header.num_consts]
    for index, name in enumerate(names):
        if name and name not in metadata:
            metadata[name] = [_format_constituent(values, index) for values in reference_values]
    matrix = LabeledMatrix(
        values=np.array([block.amplitudes for block in data_blocks], np.float64),
        wavelengths=_compute_wavelengths(file.instrument_header),
        metadata=metadata,
        id_column=ID_COLUMN,
    )
    return build_spectra(matrix, options)


def _format_constituent(values: Any, index: int) -> str:
    """Format a single-precision reference value. FOSS stores 0 for a missing one."""
    if index >= len(values.constituents) or values.constituents[index] == 0:
        return ""
    return str(np.float32(values.constituents[index]))


def _compute_wavelengths(header: Any) -> Float64Array | None:
    if header.spacing_mode != _EQUAL_SPACING_MODE:
        return None
    segments = zip(header.starts, header.increments, header.points_per_segment, strict=False)
    wavelengths = [
        start + index * increment
        for start, increment, point_count in list(segments)[: header.num_seg]
        for index in range(point_count)
    ]
    return np.array(wavelengths, np.float64)
