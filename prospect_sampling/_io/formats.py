"""The registry of file formats, and the choice of a file's reader."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .._base.exceptions import FileFormatError, Option
from .containers import read_matlab, read_npz, read_r_data
from .instruments import asd, envi, foss, jcamp, opus, text
from .limits import check_loaded_size
from .npy import read_npy
from .options import ReadOptions
from .result import Spectra
from .tabular.delimited_text import DelimitedTextSource
from .tabular.parquet import read_parquet
from .tabular.table import read_table
from .tabular.workbook import read_workbook

_SIGNATURE_BYTES = 256
_LAYOUT_OPTIONS = ("skip_rows", "header", "transpose")
#: The options that only some formats accept, with their defaults.
_FORMAT_OPTIONS = {
    "skip_rows": 0,
    "header": None,
    "transpose": False,
    "sheet": None,
    "variable": None,
}


class FileFormat(NamedTuple):
    """An entry of the registry."""

    name: str
    read: Callable[[Path, ReadOptions], Spectra]
    #: In lowercase.
    suffixes: tuple[str, ...]
    #: A regular expression for the first bytes that identifies the format, whatever the suffix.
    signature: bytes | None = None
    #: The keys of `_FORMAT_OPTIONS` that the reader implements.
    options: tuple[str, ...] = ()
    #: Whether the data are memory-mapped, and so have no size limit.
    is_streamed: bool = False


def read_text(path: Path, options: ReadOptions) -> Spectra:
    """Read a text file: one spectrum in two columns, or else a table."""
    spectra = text.read_two_columns(path, options)
    return spectra or read_table(DelimitedTextSource(path), options)


TEXT = FileFormat(
    "text",
    read_text,
    (".csv", ".tsv", ".txt", ".dpt", ".tab", ".dat", ".asc", ".prn", ".xy", ".gz"),
    options=_LAYOUT_OPTIONS,
)
WORKBOOK = FileFormat(
    "workbook",
    read_workbook,
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    options=(*_LAYOUT_OPTIONS, "sheet"),
)
ENVI = FileFormat("ENVI", envi.read_envi, (".hdr", ".sli"), rb"ENVI\s*\n", is_streamed=True)

FORMATS = [
    TEXT,
    WORKBOOK,
    ENVI,
    FileFormat("Parquet", read_parquet, (".parquet", ".pq"), rb"PAR1\x15", _LAYOUT_OPTIONS),
    FileFormat(".npy", read_npy, (".npy",), rb"\x93NUMPY", _LAYOUT_OPTIONS, is_streamed=True),
    FileFormat(".npz", read_npz, (".npz",), options=("variable", "transpose")),
    FileFormat("MATLAB", read_matlab, (".mat",), rb"MATLAB \d\.\d MAT", ("variable", "transpose")),
    FileFormat("R", read_r_data, (".rdata", ".rda", ".rds"), options=("variable", "transpose")),
    FileFormat("OPUS", opus.read_opus, (), rb"\n\n\xfe\xfe", ("variable",)),
    FileFormat("ASD", asd.read_asd, (".asd",), rb"(ASD|as\d)[^\n]*\0"),
    FileFormat("JCAMP-DX", jcamp.read_jcamp, (".jdx", ".dx", ".jcm"), rb"\s*##TITLE\s*="),
    FileFormat("FOSS", foss.read_foss, (".nir", ".cal")),
    FileFormat("Spectral Evolution", text.read_spectral_evolution, (".sed",)),
    FileFormat("Spectra Vista", text.read_spectra_vista, (".sig",)),
]

_FORMATS_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_FORMATS_BY_SIGNATURE = {re.compile(entry.signature): entry for entry in FORMATS if entry.signature}

_ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst")
#: Known formats without a reader, by suffixes: their name, and what to do instead.
UNSUPPORTED_FORMATS = {
    (".spc",): ("Thermo GRAMS SPC", "Export the spectra as CSV or JCAMP-DX."),
    (".spa", ".spg", ".srs"): ("Thermo OMNIC", "Export the spectra as CSV or JCAMP-DX."),
    (".sp", ".fsm"): ("PerkinElmer", "Export the spectra as CSV, ASCII or JCAMP-DX."),
    (".wdf",): ("Renishaw WiRE", "Export the spectra as text."),
    (".l6s", ".l6m", ".ngs", ".ngc"): ("HORIBA LabSpec", "Export the spectra as text."),
    (".wip", ".wid"): ("WITec", "Export the spectra as text or MATLAB."),
    (".jws",): ("JASCO", "Export the spectra as CSV or JCAMP-DX."),
    (".ispd",): ("Shimadzu LabSolutions", "Export the spectra as text or JCAMP-DX."),
    (".dsw", ".bsw", ".a2r"): ("Agilent", "Export the spectra as CSV."),
    (".spe",): ("Princeton Instruments SPE", "Export the spectra as CSV."),
    (".procspec",): ("Ocean Optics", "Export the spectra as tab-delimited text."),
    (".unsb",): ("Unscrambler", "Export the matrix as CSV, xlsx or MATLAB."),
    (".h5", ".hdf5", ".nc"): ("HDF5 or NetCDF", "Save the matrix as .npy or Parquet."),
    (".feather", ".arrow"): ("Arrow IPC", "Save the table as Parquet."),
    (".numbers",): ("Apple Numbers", "Export the table as CSV or xlsx."),
    (".pkl", ".pickle", ".joblib"): (
        "Python pickle",
        "Loading one can execute code. Save the data as .npy, Parquet or CSV.",
    ),
    _ARCHIVE_SUFFIXES: ("Archive", "Extract it."),
}
#: OPUS and ASD number their files in the suffix.
_NUMERIC_SUFFIX = re.compile(r"\.\d+")
_ZIP_SIGNATURE = b"PK\x03\x04"


def read_file(path: Path, options: ReadOptions) -> Spectra:
    """Read a regular file with the reader of its format."""
    with path.open("rb", buffering=0) as file:
        first_bytes = file.read(_SIGNATURE_BYTES)
        file_bytes = os.fstat(file.fileno()).st_size
    file_format = detect_format(path, first_bytes)
    if not options.is_collection:
        _check_format_options(file_format, options)
    if not file_format.is_streamed and file_format is not TEXT:
        check_loaded_size(file_bytes, file_bytes)
    return file_format.read(path, options)


def detect_format(path: Path, first_bytes: bytes) -> FileFormat:
    """Choose the format by the file's signature, or else by its suffix. The default is text."""
    for signature, file_format in _FORMATS_BY_SIGNATURE.items():
        if signature.match(first_bytes):
            return file_format
    if envi.find_header(path) is not None:
        return ENVI
    suffix = path.suffix.lower()
    if suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[suffix]
    for suffixes, (name, remedy) in UNSUPPORTED_FORMATS.items():
        if suffix in suffixes:
            raise FileFormatError(f"{name} files ({suffix}) are not supported. {remedy}")
    return WORKBOOK if first_bytes.startswith(_ZIP_SIGNATURE) else TEXT


def _check_format_options(file_format: FileFormat, options: ReadOptions) -> None:
    """Reject an option that the reader would ignore."""
    for name, default in _FORMAT_OPTIONS.items():
        if name not in file_format.options and getattr(options, name) != default:
            accepting_names = ", ".join(other.name for other in FORMATS if name in other.options)
            raise FileFormatError(
                t"{Option(name)} does not apply to {file_format.name} files, only to these "
                t"formats: {accepting_names}. Omit it."
            )


def is_data_file(path: Path) -> bool:
    """Return whether a file in a directory should be read, as judged by its name.

    A known format that is not supported counts, so that it is reported and not skipped.
    """
    suffix = path.suffix.lower()
    if suffix in _FORMATS_BY_SUFFIX:
        return True
    if suffix in _ARCHIVE_SUFFIXES:
        return False
    is_unsupported = any(suffix in suffixes for suffixes in UNSUPPORTED_FORMATS)
    return is_unsupported or bool(_NUMERIC_SUFFIX.fullmatch(suffix) or envi.find_header(path))


def is_workbook(path: Path) -> bool:
    """Return whether the suffix of `path` is that of a spreadsheet workbook."""
    return path.suffix.lower() in WORKBOOK.suffixes
