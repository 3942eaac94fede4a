"""From files to samples that are ready for a library function.

The order is: ``--range``, ``--exclude``, missing values, ``--replicates``, ``--preprocess``. If the
first step is ``resample``, ``--range`` follows that step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .._base.array_types import Int64Array
from .._base.exceptions import Column, InputError, Option
from .._io.collection import FILE_COLUMN
from .._io.tabular.column_names import format_column_names
from .console import Console, format_count
from .id_lists import IdFile, SampleLookup, read_id_files
from .preprocessing import (
    WAVELENGTH_RELATIVE_TOLERANCE,
    apply_steps,
    find_incomplete_rows,
    get_initial_grid,
    select_ranges,
    take_columns,
)
from .reading import read_input, read_library
from .replicates import DeviatingScan, average_scans, get_sample_labels, suggest_replicate_options
from .sample_table import ExclusionReason, SampleTable
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Inputs:
    """Everything that a run reads."""

    samples: SampleTable
    #: The analyzed samples of ``--existing`` or ``--reference``.
    library: SampleTable | None = None
    #: The files of ``--init`` and ``--exclude``, by the option's value.
    id_files: dict[str, IdFile] = field(default_factory=dict)
    deviating_scans: Sequence[DeviatingScan] = ()

    @property
    def paths(self) -> list[Path]:
        """The files that were read."""
        library_files = [] if self.library is None else self.library.spectra.files
        id_paths = [id_file.path for id_file in self.id_files.values()]
        return [*self.samples.spectra.files, *library_files, *id_paths]


def read_inputs(settings: Settings) -> Inputs:
    """Read all files of a run, and leave their contents unprocessed."""
    id_files = read_id_files([*settings.init, *settings.exclude])
    samples = read_input(settings)
    library = read_library(settings, samples.spectra) if settings.library_paths else None
    return Inputs(samples, library, id_files)


def prepare_inputs(inputs: Inputs, settings: Settings, console: Console) -> Inputs:
    """Apply the options that prepare the samples, and describe the input on `console`."""
    samples = inputs.samples
    console.print_line(describe_reading(samples))
    is_resampled = get_initial_grid(settings.steps) is not None
    if not is_resampled:
        samples = select_ranges(samples, settings.ranges)
    samples = _exclude_requested(samples, settings, inputs.id_files)
    samples = _exclude_incomplete(samples, settings)

    deviating_scans: list[DeviatingScan] = []
    if settings.replicates is not None:
        samples = _exclude_unlabeled(samples, settings.replicates, settings)
        samples, deviating_scans = average_scans(samples, settings)
        _print_replicates(samples, deviating_scans, console)
    if len(samples) == len(samples.spectra.X) and settings.group is None:
        _warn_about_replicates(samples, console)
    for column in settings.label_columns:
        samples = _exclude_unlabeled(samples, column, settings)
    if not samples.included_count:
        raise InputError(t"Every sample of {samples.name} is excluded.")

    library = inputs.library
    if library is None:
        [samples] = apply_steps([samples], settings)
    else:
        console.print_line(describe_reading(library))
        library = _prepare_library(library, samples, settings, is_resampled=is_resampled)
        if library.scan_indices is not None:
            _print_replicates(library, (), console)
        if settings.reference:  # A scan's score must not depend on the scans that come with it.
            library, samples = apply_steps([library, samples], settings)
        else:
            samples, library = apply_steps([samples, library], settings)
        console.row_describers |= dict.fromkeys(["existing", "reference"], library.describe_row)

    console.row_describers |= dict.fromkeys(["X", "y", "group"], samples.describe_row)
    console.column_names = samples.columns
    ignored_columns = format_column_names(get_ignored_columns(samples, settings)) or "none"
    console.print_line(f"Used {describe_variables(samples)}. Ignored columns: {ignored_columns}.")
    if samples.ids is None and get_ignored_columns(samples, settings):
        console.print_line("The ids are row numbers. To take them from a column, pass --id COLUMN.")
    return replace(inputs, samples=samples, library=library, deviating_scans=deviating_scans)


def describe_reading(table: SampleTable) -> str:
    """Say how many rows were read, and what the reader decided."""
    row_count = format_count(len(table.spectra.X), "sample")
    file_count = len(table.spectra.files)
    source = table.name if file_count <= 1 else f"{table.name} ({file_count:,} files)"
    return " ".join([f"Read {row_count} from {source}.", *table.spectra.notes])


def describe_variables(table: SampleTable) -> str:
    """Say which columns the table has."""
    if table.wavelengths is None:
        return f"{format_count(len(table.columns), 'column')}: {format_column_names(table.columns)}"
    count = format_count(len(table.columns), "wavelength")
    return f"{count}, {table.wavelengths[0]:g} to {table.wavelengths[-1]:g}"


def describe_deviating_scan(samples: SampleTable, scan: DeviatingScan) -> str:
    """Name a deviating scan, and say how far it deviates."""
    scan_ids = samples.spectra.ids
    sample_id = samples.get_id(scan.sample_index)
    id_text = ""
    if scan_ids and scan_ids[scan.scan_index].strip() != sample_id:
        id_text = f" (id {scan_ids[scan.scan_index]!r})"
    return (
        f"Scan {scan.scan_index + 1}{id_text} deviates from the mean of sample {sample_id!r} by "
        f"{scan.relative_deviation:,.1f} times the median deviation."
    )


def get_ignored_columns(table: SampleTable, settings: Settings) -> list[str]:
    """Return the input's columns that are neither variables nor named by an option."""
    spectra = table.spectra
    named_columns = [*settings.label_columns, settings.replicates or ""]
    used_columns = {*map(table.resolve_column_name, named_columns), *spectra.location_columns}
    if FILE_COLUMN in spectra.other and spectra.other[FILE_COLUMN][0] == spectra.files[0].name:
        used_columns.add(FILE_COLUMN)  # The reader generated it.
    return [name for name in spectra.other if name not in used_columns]


def _print_replicates(
    samples: SampleTable, deviating_scans: Sequence[DeviatingScan], console: Console
) -> None:
    scan_count = len(samples.get_scan_indices(range(len(samples))))
    console.print_line(
        f"Averaged {format_count(scan_count, 'scan')} into {format_count(len(samples), 'sample')}."
    )
    for scan in deviating_scans:
        console.print_line(describe_deviating_scan(samples, scan))


def _warn_about_replicates(scans: SampleTable, console: Console) -> None:
    if options := suggest_replicate_options(scans):
        console.print_warning(
            "The ids look like repeated scans, but each scan counts as a sample. To average each "
            f"sample's scans, pass {options}."
        )


def _exclude_requested(
    scans: SampleTable, settings: Settings, id_files: dict[str, IdFile]
) -> SampleTable:
    """Apply ``--exclude``, which with ``--replicates`` may name samples or single scans."""
    if not settings.exclude:
        return scans
    sample_ids = get_sample_labels(scans, settings) if settings.replicates else None
    rows = SampleLookup(scans, sample_ids).resolve_ids("exclude", settings.exclude, id_files)
    return scans.exclude_rows(rows, ExclusionReason.REQUESTED)


def _exclude_incomplete(scans: SampleTable, settings: Settings) -> SampleTable:
    if not len(scans.spectra.incomplete):
        return scans
    rows = find_incomplete_rows(scans)
    if len(rows) and not settings.drop_incomplete:
        raise _make_missing_value_error(scans, rows, _get_first_missing_column(scans, rows[0]))
    return scans.exclude_rows(rows, ExclusionReason.INCOMPLETE)


def _exclude_unlabeled(table: SampleTable, column: str, settings: Settings) -> SampleTable:
    rows = table.find_unlabeled_rows(column)
    if len(rows) and not settings.drop_incomplete:
        raise _make_missing_value_error(table, rows, column)
    return table.exclude_rows(rows, ExclusionReason.INCOMPLETE)


def _get_first_missing_column(table: SampleTable, index: int) -> str:
    return table.columns[int(np.isfinite(table.X[index]).argmin())]


def _make_missing_value_error(table: SampleTable, rows: Int64Array, column: str) -> InputError:
    return InputError(
        t"There is no value in {Column(column)} for {table.describe_row(rows[0])}. Fill it in, or "
        t"pass {Option('drop_incomplete', True)} to exclude such samples ({len(rows):,} in all)."
    )


def _prepare_library(
    library: SampleTable, samples: SampleTable, settings: Settings, *, is_resampled: bool
) -> SampleTable:
    """Give the library the columns of `samples`, and average its scans if it names them."""
    if not is_resampled:
        if library.wavelengths is not None:
            library = select_ranges(library, settings.ranges)
        library = _align_columns(library, samples)
    if len(library.spectra.incomplete) and len(rows := find_incomplete_rows(library)):
        column = _get_first_missing_column(library, rows[0])
        raise _make_incomplete_library_error(library, rows[0], column)

    column_name = library.resolve_column_name(settings.replicates or "")
    spectra = library.spectra
    if column_name and (column_name in spectra.other or column_name == spectra.id_column):
        if len(rows := library.find_unlabeled_rows(column_name)):
            raise _make_incomplete_library_error(library, rows[0], column_name)
        library, _ = average_scans(library, settings)
    return library


def _make_incomplete_library_error(library: SampleTable, index: int, column: str) -> InputError:
    return InputError(
        t"There is no value in {Column(column)} for {library.describe_row(index)}. Fill it in, or "
        t"delete that row."
    )


def _align_columns(library: SampleTable, samples: SampleTable) -> SampleTable:
    """Put the library's columns in the order of those of `samples`, or raise if they differ."""
    if len(library.columns) != len(samples.columns):
        difference = f"{len(library.columns):,} against {len(samples.columns):,} columns"
        raise _make_mismatch_error(library, samples, difference)
    if library.wavelengths is None or samples.wavelengths is None:
        return replace(
            library,
            wavelengths=samples.wavelengths,
            removed_wavelengths=samples.removed_wavelengths,
        )

    indices = np.empty(len(samples.columns), np.int64)
    sample_order = np.argsort(samples.wavelengths, kind="stable")
    indices[sample_order] = np.argsort(library.wavelengths, kind="stable")
    is_equal = np.isclose(
        library.wavelengths[indices], samples.wavelengths, WAVELENGTH_RELATIVE_TOLERANCE
    )
    if not is_equal.all():
        column = int(is_equal.argmin())
        difference = f"{library.columns[indices[column]]} against {samples.columns[column]}"
        raise _make_mismatch_error(library, samples, difference)
    # Filters must find the same gaps in both tables, even if the library has no columns there.
    return replace(
        take_columns(library, indices),
        wavelengths=samples.wavelengths,
        removed_wavelengths=samples.removed_wavelengths,
    )


def _make_mismatch_error(library: SampleTable, samples: SampleTable, difference: str) -> InputError:
    return InputError(
        t"The variables of {library.name} and {samples.name} differ: {difference}. Pass "
        t"{Option('resample')} as the first step, or choose common ones with {Option('ranges')} "
        t"or {Option('columns')}."
    )
