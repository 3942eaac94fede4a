"""Files of named variables: MATLAB, ``.npz``, RData and RDS.

Each reader flattens its file to arrays by name. One matrix among them becomes `X`, and vectors of
matching length beside it become its wavelengths and its other columns.
"""

import importlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
lazy import zipfile

import numpy as np
lazy import scipy.io

from .._base.array_types import Array, Float64Array, is_from_package
from .._base.exceptions import FileFormatError, Option
from .._base.optional_imports import import_optional_dependency
from .errors import convert_library_errors, join_alternatives
from .limits import check_column_count, check_loaded_size, iter_checked_chunks
from .matlab_validation import check_matlab_file
from .matrices import ID_COLUMN, LabeledMatrix, build_spectra, format_values
from .options import ReadOptions
from .result import Spectra
from .tabular.column_names import ID_NAME, find_wavelength_families, format_column_names
from .tabular.number_parsing import format_cell
from .tabular.sources import MemorySource
from .tabular.table import read_table

_AXIS_NAME = re.compile(r".*(wave|lambda|axis|shift|ppm).*|wa?v?l?|wls|wn|nm", re.IGNORECASE)
#: The standard module whose `open` reads an R file, by the file's first bytes.
_R_OPENER_MODULES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"": "io"}


class Variable(NamedTuple):
    """An array in a file."""

    #: The names of the enclosing structures, and then its own.
    path: tuple[str, ...]
    values: Array
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    #: Whether it is a column of an R data frame.
    is_frame_column: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_matrix(self) -> bool:
        return self.values.ndim == 2 and self.values.dtype.kind in "biuf" and not self.is_vector

    @property
    def is_vector(self) -> bool:
        return self.values.ndim in (1, 2) and self.values.size == max(self.values.shape)


class _DataFrame(NamedTuple):
    """An R data frame. Unlike in pandas, a column may be a matrix."""

    columns: Mapping[str, Any]
    row_names: Any


def read_npz(path: Path, options: ReadOptions) -> Spectra:
    """Read a NumPy archive. An array of objects is rejected, and never unpickled."""
    with convert_library_errors(".npz file"), zipfile.ZipFile(path) as archive:
        loaded_bytes = sum(member.file_size for member in archive.infolist())
    check_loaded_size(loaded_bytes, path.stat().st_size)
    with convert_library_errors(".npz file"), np.load(path, allow_pickle=False) as archive:
        contents = dict(archive)
    return _read_variables(contents, path, options)


def read_matlab(path: Path, options: ReadOptions) -> Spectra:
    """Read a MATLAB file up to version 7."""
    check_matlab_file(path.read_bytes())
    with path.open("rb") as file, convert_library_errors("MATLAB file"):
        contents = scipy.io.loadmat(file, simplify_cells=True)
    variables = {name: value for name, value in contents.items() if not name.startswith("__")}
    return _read_variables(variables, path, options)


def read_r_data(path: Path, options: ReadOptions) -> Spectra:
    """Read a file that R wrote with ``save`` or ``saveRDS``."""
    rdata = import_optional_dependency("rdata", "instruments")
    with path.open("rb") as file:
        prefix = file.read(max(map(len, _R_OPENER_MODULES)))
    module = next(name for magic, name in _R_OPENER_MODULES.items() if prefix.startswith(magic))
    with importlib.import_module(module).open(path, "rb") as file:
        content = b"".join(iter_checked_chunks(file, path))
    constructors = {
        "data.frame": lambda columns, attributes: _DataFrame(columns, attributes.get("row.names")),
        "factor": rdata.conversion.DEFAULT_CLASS_MAP["factor"],
        "ordered": rdata.conversion.DEFAULT_CLASS_MAP["factor"],
    }
    is_rds = not content.startswith(b"RD")
    with convert_library_errors("R data file"):
        parsed = rdata.parser.parse_data(content, extension=".rds" if is_rds else ".rda")
        contents = rdata.conversion.convert(parsed, constructors)
    return _read_variables({path.stem: contents} if is_rds else contents, path, options)


def _iter_variables(value: Any, path: tuple[str, ...]) -> Iterator[Variable]:
    """Yield the arrays in a nested structure."""
    if isinstance(value, _DataFrame):
        row_names = _format_row_names(value.row_names)
        for variable in _iter_variables(value.columns, path):
            yield variable._replace(row_names=row_names or variable.row_names, is_frame_column=True)
    elif isinstance(value, Mapping):
        for name, member in value.items():
            yield from _iter_variables(member, (*path, str(name)))
    elif is_from_package(value, "xarray"):  # A matrix with dimnames, from rdata.
        names = [value.coords.get(dimension) for dimension in value.dims]
        if value.ndim == 2:
            column_names = None if names[1] is None else format_values(names[1].values)
            yield Variable(path, value.values, _format_row_names(names[0]), column_names)
    elif is_from_package(value, "pandas"):  # A factor, from rdata.
        yield Variable(path, np.asarray(value, object))
    elif isinstance(value, np.ndarray):
        yield Variable(path, value)


def _format_row_names(row_names: Any) -> list[str] | None:
    """Format R's row names, or return None if they only count the rows."""
    # R stores the default names as (NA, -row_count).
    if row_names is None or np.ma.is_masked(row_names):
        return None
    names = format_values(np.ravel(np.asarray(row_names)))
    is_default = all(name == str(number) for number, name in enumerate(names, 1))
    return None if is_default else names


def _read_variables(contents: Any, path: Path, options: ReadOptions) -> Spectra:
    variables = list(_iter_variables(contents, ()))
    candidates = variables
    if options.variable is not None:
        candidates = _find_named_variables(variables, options.variable)
    matrices = [variable for variable in candidates if variable.is_matrix]
    frame_paths = {variable.path[:-1] for variable in candidates if variable.is_frame_column}
    if len(matrices) == 1:
        siblings = [other for other in variables if other.path[:-1] == matrices[0].path[:-1]]
        return build_spectra(_label_matrix(matrices[0], siblings, options), options)
    if not matrices and len(frame_paths) == 1:
        columns = [variable for variable in candidates if variable.path[:-1] in frame_paths]
        return read_table(_make_frame_source(columns, path), options)

    names = [matrix.name for matrix in matrices] or sorted(map(".".join, frame_paths))
    if not names:
        found_names = format_column_names([variable.name for variable in candidates]) or "none"
        raise FileFormatError(f"No variable is a numeric matrix; the arrays are: {found_names}.")
    suggestions = join_alternatives([Option("variable", name) for name in names])
    raise FileFormatError(t"The file holds {len(names)} matrices. Pass {suggestions}.")


def _find_named_variables(variables: list[Variable], name: str) -> list[Variable]:
    """Find the variable with a full or a short name, or the members of a named structure."""
    name = name.replace("$", ".")
    matches = [variable for variable in variables if f"{variable.name}.".startswith(f"{name}.")]
    exact_matches = [variable for variable in matches if variable.name == name]
    matches = exact_matches or matches or [other for other in variables if other.path[-1] == name]
    if not matches:
        raise FileFormatError(
            t"There is no variable {name!r}; {Option('variable')} must be one of "
            t"{format_column_names([variable.name for variable in variables])}."
        )
    return matches


def _label_matrix(
    matrix: Variable, siblings: list[Variable], options: ReadOptions
) -> LabeledMatrix:
    """Attach to `matrix` its names, and those `siblings` that are its wavelengths or metadata."""
    values = matrix.values
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    row_names = matrix.row_names
    column_names = matrix.column_names
    if options.transpose:
        values = values.T
        row_names, column_names = column_names, row_names
    check_column_count(values.shape[1])

    vectors = {other.path[-1]: other.values.ravel() for other in siblings if other.is_vector}
    axis_name = _find_axis_name(vectors, values.shape, options.transpose)
    if axis_name is not None:
        wavelengths: Float64Array | None = np.asarray(vectors.pop(axis_name), np.float64)
    else:
        wavelengths = _parse_column_names(column_names)

    metadata = {
        name: [cell.rstrip() for cell in format_values(vector)]  # MATLAB pads its strings.
        for name, vector in vectors.items()
        if len(vector) == len(values)
    }
    id_column = next((name for name in metadata if ID_NAME.fullmatch(name.removesuffix("s"))), None)
    if id_column is None and row_names is not None and len(row_names) == len(values):
        id_column = ID_COLUMN
        metadata = {ID_COLUMN: row_names, **metadata}
    notes = [f"Read the variable {matrix.name!r}."]
    return LabeledMatrix(values, wavelengths, column_names, metadata, id_column, notes=notes)


def _find_axis_name(
    vectors: Mapping[str, Array], shape: tuple[int, ...], transpose: bool
) -> str | None:
    """Return the name of the vector that holds the wavelengths of a matrix of `shape`."""
    lengths = {
        name: len(vector)
        for name, vector in vectors.items()
        if vector.dtype.kind in "iuf" and _AXIS_NAME.fullmatch(name)
    }
    for name, length in lengths.items():
        if length == shape[1]:
            return name
    if shape[0] in lengths.values():
        raise _make_orientation_error(transpose)
    return None


def _parse_column_names(column_names: list[str] | None) -> Float64Array | None:
    """Return the wavelengths that `column_names` state, if all of them do."""
    if not column_names:
        return None
    families = find_wavelength_families(column_names, range(len(column_names)))
    if len(families) == 1 and len(families[0]) == len(column_names):
        return np.array(list(families[0].values()))
    return None


def _make_orientation_error(transpose: bool) -> FileFormatError:
    if transpose:
        return FileFormatError(
            t"The matrix already has one sample per row. Omit {Option('transpose')}."
        )
    return FileFormatError(
        t"The matrix has one row per wavelength. Pass {Option('transpose', True)}."
    )


def _make_frame_source(columns: list[Variable], path: Path) -> MemorySource:
    """Present the plain columns of an R data frame as a table."""
    row_count = columns[0].values.size
    columns = [column for column in columns if column.values.shape == (row_count,)]
    names = [column.path[-1] for column in columns]
    cells = [list(map(format_cell, column.values.tolist())) for column in columns]
    row_names = columns[0].row_names if columns else None
    if row_names is not None and len(row_names) == row_count:
        names.insert(0, "")
        cells.insert(0, row_names)
    source = MemorySource(list(zip(*cells, strict=True)), path.stat().st_size)
    source.column_names = names
    return source
