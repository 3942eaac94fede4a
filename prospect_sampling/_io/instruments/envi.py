"""ENVI spectral libraries and image cubes: a text header, read with spectral, and a raw file."""

import dataclasses
import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.array_types import Array, Float64Array
from ..._base.exceptions import FileFormatError
from ..._base.optional_imports import import_optional_dependency
from ..errors import convert_library_errors
from ..limits import check_column_count
from ..matrices import ID_COLUMN, LabeledMatrix, NumericTextColumn, build_spectra
from ..options import ReadOptions
from ..result import Spectra
from ..tabular.number_parsing import parse_number_any_locale
from .quantities import parse_quantity

_DATA_SUFFIXES = (".img", ".sli", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".hyspex", "")
#: The order in which each interleave stores the axes (line, sample, band).
_AXIS_ORDERS = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
#: The missing value of the USGS libraries, which their headers do not declare.
_USGS_MISSING_VALUE = -1.23e34
_SINGLE_PRECISION_RTOL = 1e-6


def find_header(data_path: Path) -> Path | None:
    """Return the header beside an ENVI data file, if there is one."""
    if data_path.suffix.lower() not in _DATA_SUFFIXES:
        return None
    return _find_file(data_path, [data_path.name, data_path.stem], (".hdr",))


def _find_file(sibling: Path, stems: list[str], suffixes: tuple[str, ...]) -> Path | None:
    names = [*(stem + suffix, stem + suffix.upper()) for stem in stems for suffix in suffixes]
    return next(filter(Path.is_file, map(sibling.with_name, names)), None)


def read_envi(path: Path, options: ReadOptions) -> Spectra:
    """Map the spectra of a library, or the pixels of a cube line by line. `path` is either file."""
    envi = import_optional_dependency("spectral.io.envi", "instruments")
    header_path, data_path = _find_file_pair(path)
    with convert_library_errors("ENVI header"):
        header = envi.read_envi_header(str(header_path))
        envi.check_compatibility(header)
        layout = envi.gen_params(header)
    cube = _map_cube(data_path, layout, str(header["interleave"]).lower())

    is_library = "library" in str(header.get("file type")).lower()
    values = cube[:, :, 0] if is_library else cube
    check_column_count(values.shape[-1])
    bad_bands = _find_bad_bands(header, values.shape[-1])
    missing_values = [_USGS_MISSING_VALUE] if is_library else []
    missing_values += _parse_numbers(header, "data ignore value").tolist()
    scale = next(iter(_parse_numbers(header, "reflectance scale factor").tolist()), 1.0)
    decode = None
    if missing_values or scale != 1:
        decode = functools.partial(_decode_values, missing_values=missing_values, scale=scale)
    metadata = _get_spectrum_names(header, len(values)) if is_library else _locate_pixels(cube)
    matrix = LabeledMatrix(
        values=values,
        wavelengths=_parse_numbers(header, "wavelength") if "wavelength" in header else None,
        metadata=metadata,
        id_column=ID_COLUMN if ID_COLUMN in metadata else None,
        quantity=parse_quantity(str(header.get("z plot titles", ""))),
        bad_columns=bad_bands,
        decode=decode,
        notes=[f"The header marks {len(bad_bands)} band(s) as bad."] if bad_bands else [],
    )
    return dataclasses.replace(
        build_spectra(matrix, options),
        location_columns=[] if is_library else list(metadata),
        files=[header_path, data_path],
    )


def _find_file_pair(path: Path) -> tuple[Path, Path]:
    """Return the header and the data file, of which `path` is one."""
    if path.suffix.lower() in _DATA_SUFFIXES:
        header_path = find_header(path)
        if header_path is None:
            raise FileFormatError(f"The ENVI header {path.stem}.hdr is missing.")
        return header_path, path
    data_path = _find_file(path, [path.stem], _DATA_SUFFIXES)
    if data_path is None:
        raise FileFormatError(f"The ENVI data file, such as {path.stem}.img, is missing.")
    return path, data_path


def _map_cube(data_path: Path, layout: Any, interleave: str) -> Array:
    """Map the data file as an array of shape (line_count, sample_count, band_count)."""
    shape = (layout.nrows, layout.ncols, layout.nbands)
    if interleave not in _AXIS_ORDERS or min(shape) < 1 or layout.offset < 0:
        raise FileFormatError("The ENVI header has an invalid interleave, size or offset.")
    expected_bytes = layout.offset + math.prod(shape) * np.dtype(layout.dtype).itemsize
    actual_bytes = data_path.stat().st_size
    line_bytes = (expected_bytes - layout.offset) // layout.nrows
    if not expected_bytes <= actual_bytes < expected_bytes + line_bytes:
        raise FileFormatError(
            f"The ENVI header describes {expected_bytes:,} bytes, but {data_path.name} has "
            f"{actual_bytes:,}. It may be truncated, or belong to another header."
        )
    axis_order = _AXIS_ORDERS[interleave]
    stored_shape = tuple(shape[axis] for axis in axis_order)
    stored = np.memmap(data_path, layout.dtype, "r", layout.offset, stored_shape)
    return np.asarray(stored).transpose(np.argsort(axis_order))


def _get_list(header: dict[str, Any], key: str) -> list[str]:
    """Return a field's items, without the empty one after a trailing comma."""
    value = header.get(key, [])
    items = [value] if isinstance(value, str) else value
    return items[:-1] if items and not items[-1] else items


def _parse_numbers(header: dict[str, Any], key: str) -> Float64Array:
    return np.array([parse_number_any_locale(item) for item in _get_list(header, key)])


def _find_bad_bands(header: dict[str, Any], band_count: int) -> frozenset[int]:
    flags = _parse_numbers(header, "bbl")
    if len(flags) not in (0, band_count):
        raise FileFormatError(
            f"The ENVI header's bad band list has {len(flags)} entries for {band_count} bands."
        )
    return frozenset(np.flatnonzero(flags == 0).tolist())


def _decode_values(stored: Array, missing_values: list[float], scale: float) -> Array:
    """Convert stored values to floats, with NaN for `missing_values`, and divide by `scale`."""
    with np.errstate(all="ignore"):
        values = stored.astype(np.result_type(stored.dtype, np.float32))
        for missing_value in missing_values:
            tolerance = _SINGLE_PRECISION_RTOL * abs(missing_value)
            values[abs(values - missing_value) <= tolerance] = np.nan
        values /= scale
    return values


def _get_spectrum_names(header: dict[str, Any], spectrum_count: int) -> dict[str, Any]:
    names = _get_list(header, "spectra names")
    if len(names) not in (0, spectrum_count):
        raise FileFormatError(
            f"The ENVI header has {len(names):,} names for {spectrum_count:,} spectra."
        )
    return {ID_COLUMN: names} if names else {}


def _locate_pixels(cube: Array) -> dict[str, Any]:
    """Return each pixel's line and sample, counted from 1 as ENVI does."""
    line_count, sample_count, _ = cube.shape
    lines, samples = np.broadcast_arrays(*np.ogrid[1 : line_count + 1, 1 : sample_count + 1])
    return {"line": NumericTextColumn(lines), "sample": NumericTextColumn(samples)}
