"""Reading the input, and the library of ``--existing`` or ``--reference``."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.exceptions import FileFormatError, InputError, Option
from .._io.formats import is_workbook
from .._io.spectra import Spectra, read_spectra
from .preprocessing import get_initial_grid
from .sample_table import SampleTable
from .settings import Settings
from .subset_columns import choose_subset_columns

#: The reader's options that describe a file's layout, which the library's files may share.
_LAYOUT_KEYWORDS = ("skip_rows", "header", "transpose", "decimal", "variable")


def read_input(settings: Settings) -> SampleTable:
    """Read the FILE arguments."""
    named_columns = [*settings.label_columns, *filter(None, [settings.replicates])]
    arguments = settings.reader_arguments | {"keep_aside": named_columns}
    spectra = _read_files(settings.files, settings, arguments)
    return SampleTable.from_spectra(_format_paths(settings.files), spectra)


def read_library(settings: Settings, input_spectra: Spectra) -> SampleTable:
    """Read the analyzed samples.

    The reader's options describe FILE. A library is either another export like FILE, or a plain
    table such as ``--model-output`` writes. So each layout is tried, and the reading whose
    variables agree best with those of FILE is used: ``--skip-rows`` or ``--transpose`` would
    misread a plain table without an error.
    """
    paths = settings.library_paths
    spectra = _read_best_layout(paths, settings, input_spectra)
    library = SampleTable.from_spectra(_format_paths(paths), spectra)
    if library.wavelengths is None and len(library.columns) == len(input_spectra.columns):
        library = replace(library, wavelengths=input_spectra.wavelengths)
    quantities = {input_spectra.quantity, library.spectra.quantity}
    if len(quantities - {None}) > 1:
        raise InputError(
            t"{library.name} holds {library.spectra.quantity}, but {_format_paths(settings.files)} "
            t"holds {input_spectra.quantity}. Export both as the same quantity."
        )
    return library


def _read_best_layout(paths: Sequence[Path], settings: Settings, input_spectra: Spectra) -> Spectra:
    readings: list[Spectra] = []
    errors: list[FileFormatError] = []
    for arguments in _iter_library_arguments(settings, input_spectra):
        try:
            readings.append(_read_files(paths, settings, arguments))
        except FileFormatError as error:
            errors.append(error)
        is_found = readings and _measure_agreement(readings[-1], input_spectra) == 1
        if is_found or _has_pipe(paths):
            break
    else:
        if (subset := _read_as_subset(paths, settings, input_spectra)) is not None:
            return subset
    if not readings:
        id_option = Option("id")
        raise next((error for error in errors if id_option not in error.options), errors[-1])
    return max(readings, key=lambda reading: _measure_agreement(reading, input_spectra))


def _read_as_subset(
    paths: Sequence[Path], settings: Settings, input_spectra: Spectra
) -> Spectra | None:
    """Read a table with exactly the input's columns, without detection, which needs many rows."""
    subset_columns = choose_subset_columns(input_spectra, settings)
    arguments = {
        "columns": input_spectra.columns,
        "header": input_spectra.has_header,
        "id": subset_columns.id_column,
    }
    try:
        spectra = _read_files(paths, settings, arguments)
    except FileFormatError:
        return None
    return spectra if spectra.all_columns == subset_columns.names else None


def _iter_library_arguments(settings: Settings, input_spectra: Spectra) -> Iterator[dict[str, Any]]:
    """Yield the sets of reader arguments to try, those of FILE first."""
    given = settings.reader_arguments
    plain: dict[str, Any] = {}
    if "columns" in given or "drop" in given:
        plain["columns"] = input_spectra.columns
    layout = {name: given[name] for name in _LAYOUT_KEYWORDS if name in given}
    if "sheet" in given and all(map(is_workbook, settings.library_paths)):
        layout["sheet"] = given["sheet"]

    layouts = [plain | layout, plain] if layout else [plain]
    # The library may lack the column of --id. A pipe allows only one attempt.
    if "id" in given and not _has_pipe(settings.library_paths):
        yield from (arguments | {"id": given["id"]} for arguments in layouts)
    yield from layouts


def _measure_agreement(spectra: Spectra, input_spectra: Spectra) -> float:
    """Return how well two sets of variables agree, from 0 to 1.

    For wavelengths, this is the number within the input's range, relative to the larger count.
    """
    expected = input_spectra.wavelengths
    if expected is None:
        return float(len(spectra.columns) == len(input_spectra.columns))
    if spectra.wavelengths is None:
        return 0.0
    is_inside = (expected.min() <= spectra.wavelengths) & (spectra.wavelengths <= expected.max())
    return int(is_inside.sum()) / max(len(is_inside), len(expected))


def _read_files(paths: Sequence[Path], settings: Settings, arguments: dict[str, Any]) -> Spectra:
    """Read files, and resample them while reading only if their wavelengths differ.

    Missing values are checked later, because those outside ``--range`` do not matter.
    """
    arguments = arguments | settings.execution_arguments | {"drop_incomplete": True}
    grid = get_initial_grid(settings.steps)
    if grid is not None and len(paths) > 1 and _has_pipe(paths):
        return read_spectra(paths, resample=grid, **arguments)
    try:
        return read_spectra(paths, **arguments)
    except FileFormatError as error:
        if grid is None or Option("resample") not in error.options:
            raise
    return read_spectra(paths, resample=grid, **arguments)


def _has_pipe(paths: Sequence[Path]) -> bool:
    """Return whether one of `paths` can be read only once."""
    return not all(path.is_file() or path.is_dir() for path in paths)


def _format_paths(paths: Sequence[Path]) -> str:
    if len(paths) <= 2:
        return " and ".join(map(str, paths))
    return f"{paths[0]} and {len(paths) - 1:,} other files"
