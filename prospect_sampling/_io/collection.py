"""Reading a list of files into one `Spectra`."""

import dataclasses
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.array_types import Array, Float64Array, is_memory_mapped
from .._base.exceptions import FileFormatError, InputError, Option
from .._base.parallel import THREAD_COUNT
from .._base.progress import report_progress
from .errors import prefix_errors
from .formats import read_file
from .input_files import InputFiles, open_regular_file
from .limits import FLOAT64_BYTES, check_loaded_size, is_within_size_limit
from .matrices import ID_COLUMN, format_wavelengths
from .missing_values import find_incomplete_rows
from .options import ReadOptions
from .result import Spectra, get_file_id, hash_file
lazy from .. import preprocessing

#: The column of `Spectra.other` that holds each sample's file name.
FILE_COLUMN = "file"
#: Wavelengths that were stored in single precision agree to this relative tolerance.
_WAVELENGTH_RTOL = 1e-6
_MAX_NOTE_COUNT = 8


class _FileSamples(NamedTuple):
    """What is kept of one file. Unlike a `Spectra`, it has no list per column."""

    path: Path
    X: Array
    #: Shared with other files that have the same ones.
    wavelengths: Float64Array | None
    ids: list[str] | None
    other: dict[str, Sequence[str]]


def read_single_file(path: Path, options: ReadOptions) -> Spectra:
    """Read a file or a pipe, and name it in any error."""
    with prefix_errors(str(path)), open_regular_file(path) as regular_path:
        spectra = read_file(regular_path, options)
        if regular_path != path:
            spectra._pipe_digests[path] = hash_file(regular_path)
    if not spectra.files:
        spectra.files.append(path)
    return spectra


def read_collection(
    inputs: InputFiles, options: ReadOptions, new_wavelengths: Float64Array | None
) -> Spectra:
    """Read `inputs`, check that they are compatible, and concatenate their samples."""
    paths = inputs.paths
    collector = _Collector(new_wavelengths)
    keep_aside = tuple(name for name in options.keep_aside if name != FILE_COLUMN)
    has_file_ids = options.id == (FILE_COLUMN,)
    file_options = dataclasses.replace(
        options, id=() if has_file_ids else options.id, keep_aside=keep_aside
    )
    read_paths: set[str] = set()
    for index, path in enumerate(paths):
        report_progress("reading files", index, len(paths))
        # A file may be listed twice, or be one half of an ENVI pair.
        if os.path.abspath(path) not in read_paths:
            try:
                spectra = read_single_file(path, file_options)
            except FileFormatError as error:
                if not inputs.has_directory:
                    raise
                raise FileFormatError(
                    t"{error} To skip this file, move it out of the directory."
                ) from error.__cause__
            read_paths.update(map(os.path.abspath, spectra.files))
            collector.add_file(path, spectra)
    report_progress("reading files", len(paths), len(paths))
    spectra = collector.build_spectra(keeps_repeated_ids=ID_COLUMN in options.keep_aside)
    if has_file_ids:
        return dataclasses.replace(spectra, ids=list(spectra.other[FILE_COLUMN]))
    return spectra


def resample_spectra(spectra: Spectra, path: Path, new_wavelengths: Float64Array) -> Spectra:
    """Interpolate the spectra of one file at `new_wavelengths`."""
    X = _resample_matrix(spectra.X, spectra.wavelengths, path, new_wavelengths)
    return dataclasses.replace(
        spectra,
        X=X,
        wavelengths=new_wavelengths,
        columns=format_wavelengths(new_wavelengths),
        incomplete=find_incomplete_rows(X),
        all_columns=[],
        has_header=True,
    )


def _resample_matrix(
    X: Array, wavelengths: Float64Array | None, path: Path, new_wavelengths: Float64Array
) -> Float64Array:
    if wavelengths is None:
        raise FileFormatError(t"{path}: The file has no wavelengths for {Option('resample')}.")
    distinct_wavelengths, first_columns = np.unique(wavelengths, return_index=True)
    if len(distinct_wavelengths) < len(wavelengths):  # Two detectors overlap.
        X = X[:, first_columns]
        wavelengths = distinct_wavelengths
    if new_wavelengths.min() < wavelengths.min() or new_wavelengths.max() > wavelengths.max():
        raise FileFormatError(
            t"{path}: The wavelengths span {wavelengths.min():g} to {wavelengths.max():g}, but "
            t"{Option('resample')} spans {new_wavelengths.min():g} to {new_wavelengths.max():g}. "
            t"Choose a range that every file covers."
        )
    try:
        return preprocessing.resample(
            X, wavelengths, new_wavelengths, workers=THREAD_COUNT.get(), progress=False
        )
    except InputError as error:
        raise FileFormatError(t"{path}: {error}") from None


class _Collector:
    """Accumulates the samples of compatible files."""

    def __init__(self, new_wavelengths: Float64Array | None) -> None:
        self._new_wavelengths = new_wavelengths
        self._first: Spectra | None = None
        self._samples: list[_FileSamples] = []
        self._files: list[Path] = []
        self._pipe_digests: dict[Path, str] = {}
        self._location_columns: dict[str, None] = {}
        self._notes: list[str] = []
        #: The first file that states each quantity.
        self._quantity_paths: dict[str, Path] = {}
        self._loaded_bytes = 0
        self._file_bytes = 0

    def add_file(self, path: Path, spectra: Spectra) -> None:
        """Check the `spectra` of a file against the earlier ones, and keep them."""
        if self._first is None:
            self._first = spectra
        wavelengths = spectra.wavelengths
        if _is_same_array(self._first.wavelengths, wavelengths):
            wavelengths = self._first.wavelengths
        elif self._new_wavelengths is None and not _have_same_columns(self._first, spectra):
            raise _make_mismatch_error(self._samples[0].path, self._first, path, spectra)
        self._check_quantity(path, spectra.quantity)
        self._check_total_size(path, spectra)

        # A copy closes a memory map, of which a process can keep only so many open.
        X = np.array(spectra.X) if is_memory_mapped(spectra.X) else spectra.X
        self._samples.append(_FileSamples(path, X, wavelengths, spectra.ids, spectra.other))
        self._files += spectra.files
        self._pipe_digests |= spectra._pipe_digests
        self._location_columns |= dict.fromkeys(spectra.location_columns)
        self._notes += spectra.notes

    def _check_total_size(self, path: Path, spectra: Spectra) -> None:
        output_width = 0 if self._new_wavelengths is None else len(self._new_wavelengths)
        self._loaded_bytes += FLOAT64_BYTES * len(spectra.X) * (spectra.X.shape[1] + output_width)
        if spectra._pipe_digests:
            self._file_bytes += spectra.X.nbytes
        else:
            self._file_bytes += sum(map(os.path.getsize, spectra.files))
        if not is_within_size_limit(self._loaded_bytes, self._file_bytes):
            with prefix_errors(f"The files up to {path}"):
                check_loaded_size(self._loaded_bytes, self._file_bytes)

    def _check_quantity(self, path: Path, quantity: str | None) -> None:
        if quantity is not None:
            self._quantity_paths.setdefault(quantity, path)
        if len(self._quantity_paths) > 1:
            first_quantity, first_path = next(iter(self._quantity_paths.items()))
            raise FileFormatError(
                f"{first_path} holds {first_quantity}, but {path} holds {quantity}. Export all "
                "files as the same quantity."
            )

    def build_spectra(self, keeps_repeated_ids: bool) -> Spectra:
        """Concatenate the files. Equal file ids stay equal only with `keeps_repeated_ids`."""
        first = self._first
        assert first is not None
        if self._new_wavelengths is None:
            X = np.concatenate([samples.X for samples in self._samples], dtype=np.float64)
            wavelengths = first.wavelengths
            columns = first.columns
        else:
            X = self._resample_files(self._new_wavelengths)
            wavelengths = self._new_wavelengths
            columns = format_wavelengths(wavelengths)
        id_column = first.id_column or ID_COLUMN
        other = _concatenate_metadata(self._samples)
        return Spectra(
            X=X,
            ids=list(_iter_ids(self._samples, keeps_repeated_ids)),
            wavelengths=wavelengths,
            columns=columns,
            other=other,
            incomplete=find_incomplete_rows(X),
            decimal=first.decimal,
            notes=self._summarize_notes(),
            quantity=next(iter(self._quantity_paths), None),
            id_column=id_column,
            location_columns=list(self._location_columns),
            all_columns=[*dict.fromkeys([id_column, *other]), *columns],
            has_header=first.has_header,
            files=self._files,
            _pipe_digests=self._pipe_digests,
        )

    def _resample_files(self, new_wavelengths: Float64Array) -> Float64Array:
        """Resample all files, in one call for each distinct grid."""
        indices_by_grid: dict[bytes | None, list[int]] = defaultdict(list)
        for index, samples in enumerate(self._samples):
            grid = None if samples.wavelengths is None else samples.wavelengths.tobytes()
            indices_by_grid[grid].append(index)
        offsets = np.cumsum([0, *(len(samples.X) for samples in self._samples)]).tolist()
        X = np.empty((offsets[-1], len(new_wavelengths)))
        for indices in indices_by_grid.values():
            first = self._samples[indices[0]]
            rows = [*range(offsets[index], offsets[index + 1]) for index in indices]
            values = np.concatenate([self._samples[index].X for index in indices])
            X[rows] = _resample_matrix(values, first.wavelengths, first.path, new_wavelengths)
        return X

    def _summarize_notes(self) -> list[str]:
        file_count = len(self._samples)
        return [
            note if count == file_count else f"In {count:,} of {file_count:,} files: {note}"
            for note, count in Counter(self._notes).most_common(_MAX_NOTE_COUNT)
        ]


def _is_same_array(first: Array | None, second: Array | None) -> bool:
    return first is not None and second is not None and first.tobytes() == second.tobytes()


def _have_same_columns(first: Spectra, second: Spectra) -> bool:
    """Return whether two files have the same wavelengths, or else the same column names."""
    if first.wavelengths is None or second.wavelengths is None:
        return first.columns == second.columns
    if len(first.wavelengths) != len(second.wavelengths):
        return False
    return np.allclose(first.wavelengths, second.wavelengths, rtol=_WAVELENGTH_RTOL, atol=0)


def _make_mismatch_error(
    first_path: Path, first: Spectra, path: Path, spectra: Spectra
) -> FileFormatError:
    def describe_columns(columns: list[str]) -> str:
        return f"{len(columns):,} from {columns[0]} to {columns[-1]}"

    first_description = describe_columns(first.columns)
    description = describe_columns(spectra.columns)
    if first_description == description:
        pairs = zip(first.columns, spectra.columns, strict=True)
        first_description, description = next(pair for pair in pairs if pair[0] != pair[1])
    difference = f"{first_path} has {first_description}, and {path} has {description}"
    if first.wavelengths is None or spectra.wavelengths is None:
        return FileFormatError(f"The files have different columns: {difference}.")
    return FileFormatError(
        t"The files have different wavelengths: {difference}. Pass {Option('resample')} to "
        t"interpolate all files at common wavelengths."
    )


def _iter_ids(files: list[_FileSamples], keeps_repeated_ids: bool) -> Iterator[str]:
    """Yield each file's own ids, or else ids from its name."""
    file_ids = [get_file_id(samples.path) for samples in files]
    labels = file_ids
    if not keeps_repeated_ids:
        # Scans such as s1.0 and s1.1 need their suffix, and a/s1.0 and b/s1.0 their directory.
        id_counts = Counter(file_ids)
        name_counts = Counter(samples.path.name for samples in files)
        labels = []
        for samples, file_id in zip(files, file_ids, strict=True):
            if name_counts[samples.path.name] > 1:
                labels.append(str(samples.path))
            else:
                labels.append(samples.path.name if id_counts[file_id] > 1 else file_id)

    # An id that all files share, such as "Absorbance", is a column heading.
    has_shared_id = len(files) > 1 and all(samples.ids == files[0].ids for samples in files)
    for samples, file_id, label in zip(files, file_ids, labels, strict=True):
        if len(samples.X) == 1 and (has_shared_id or samples.ids in (None, [file_id])):
            yield label
        elif samples.ids is not None:
            yield from samples.ids
        else:
            yield from (f"{label}:{number}" for number in range(1, len(samples.X) + 1))


def _concatenate_metadata(files: list[_FileSamples]) -> dict[str, Sequence[str]]:
    """Concatenate the other columns by name, with empty cells where a file lacks one."""
    names = dict.fromkeys(*samples.other for samples in files)
    metadata: dict[str, Sequence[str]] = {}
    if FILE_COLUMN not in names:
        metadata[FILE_COLUMN] = [*[samples.path.name] * len(samples.X) for samples in files]
    for name in names:
        metadata[name] = [*samples.other.get(name, [""] * len(samples.X)) for samples in files]
    return metadata
