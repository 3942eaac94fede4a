"""The columns and records of each output table."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._base.array_types import Int64Array
from .._diagnostics.outliers import OutlierScores
from .outlier_flags import OutlierFlags, flag_outliers
from .sample_table import SampleTable
from .selection import SelectionOutcome
from .settings import Settings
from .subset_columns import choose_subset_columns
from .table_formats import Cell, Table
lazy from .._diagnostics.size_curve import SizeCurve

VALIDATION_SET = "validation"

_SELECTION_COLUMNS = ("set", "order", "distance")
_OUTLIER_COLUMNS = (
    "global_h",
    "neighborhood_h",
    "nearest_index",
    "residual",
    "nearest_id",
    *OutlierFlags._fields,
)
_CURVE_COLUMNS = (
    "radius",
    "mean_distance",
    "msd",
    "random_radius",
    "random_mean_distance",
    "random_msd",
)

#: A sample's index, and its cells after `row` and `id`.
type _SampleRecord = tuple[int, Sequence[Cell]]


def build_selection_table(
    outcome: SelectionOutcome, settings: Settings, *, selected_only: bool = False
) -> Table:
    """List the selected samples in order, then the validation samples, then all others."""
    records: Iterable[_SampleRecord] = _iter_selection_records(outcome)
    if selected_only:
        records = itertools.islice(records, len(outcome.result.model))
    return _build_sample_table(outcome.inputs.samples, settings, _SELECTION_COLUMNS, records)


def _iter_selection_records(outcome: SelectionOutcome) -> Iterator[_SampleRecord]:
    result = outcome.result
    set_names, order, distances = result._get_row_assignments()
    ordered_test_indices = result.test[order[result.test] >= 0]
    for index in [*result.model.tolist(), *ordered_test_indices.tolist()]:
        yield index, (set_names[index], int(order[index]) + 1, _to_cell(distances[index]))
    for index in outcome.validation_indices.tolist():
        yield index, (VALIDATION_SET, None, None)
    is_remaining = order < 0
    is_remaining[outcome.validation_indices] = False
    for index in map(int, np.flatnonzero(is_remaining)):
        yield index, (set_names[index], None, None)


def build_outlier_table(
    scores: OutlierScores, samples: SampleTable, library: SampleTable | None, settings: Settings
) -> Table:
    """List every sample's scores and flags, in the order of the input."""
    neighbors = samples if library is None else library
    flags = flag_outliers(scores)

    def make_record(index: int) -> _SampleRecord:
        if not samples.is_included[index]:
            return index, [None] * len(_OUTLIER_COLUMNS)
        nearest_index = int(scores.nearest_index[index])
        return index, (
            _to_cell(scores.global_h[index]),
            _to_cell(scores.neighborhood_h[index]),
            nearest_index,
            _to_cell(scores.residual[index]),
            neighbors.get_id(nearest_index),
            *(bool(mask[index]) for mask in flags),
        )

    records = map(make_record, range(len(samples)))
    text_columns = {"nearest_id": neighbors.ids or ()}
    return _build_sample_table(samples, settings, _OUTLIER_COLUMNS, records, text_columns)


def _build_sample_table(
    samples: SampleTable,
    settings: Settings,
    result_columns: Sequence[str],
    records: Iterable[_SampleRecord],
    result_texts: dict[str, Sequence[str]] | None = None,
) -> Table:
    """Put `row` and `id` before each record, and the kept input columns after it.

    `result_texts` has, for each of `result_columns` that holds input text, all possible values.
    """
    header = ["row", "id", *result_columns]
    texts = {"id": samples.ids or (), **(result_texts or {})}
    kept_columns = []
    for name in _get_kept_column_names(samples, settings):
        kept_columns.append(samples.get_display_column(name))
        while name in header:
            name = f"input_{name}"
        header.append(name)
        texts[name] = kept_columns[-1]
    return Table(
        header=header,
        records=(
            [index + 1, samples.get_id(index), *cells, *[column[index] for column in kept_columns]]
            for index, cells in records
        ),
        text_column_indices=[header.index(name) for name in texts],
        is_ascii=_is_ascii(header, *texts.values()),
    )


def _get_kept_column_names(samples: SampleTable, settings: Settings) -> list[str]:
    spectra = samples.spectra
    if not settings.keep_columns:
        return list(spectra.location_columns)
    id_column = spectra.id_column
    if settings.replicate_separator is not None:
        id_column = None  # The sample's id is only a prefix of that column.
    elif settings.replicates is not None:
        id_column = samples.resolve_column_name(settings.replicates)
    return [
        name
        for name in spectra.all_columns
        if name != id_column and (name in spectra.other or name == spectra.id_column)
    ]


def build_subset_table(samples: SampleTable, indices: Int64Array, settings: Settings) -> Table:
    """List the scans of the samples at `indices` with every input column, as they were read."""
    spectra = samples.spectra
    variable_names = set(spectra.columns)
    columns = choose_subset_columns(spectra, settings)
    scan_indices = samples.get_scan_indices(indices.tolist())
    records: Iterable[Sequence[Cell]] = (
        [cell if isinstance(cell, str) else _to_cell(cell) for cell in record]
        for record in spectra.iter_records(scan_indices)
    )
    if columns.has_added_ids:
        scans = SampleTable.from_spectra(samples.name, spectra)
        records = (
            [scans.get_id(index), *record]
            for index, record in zip(scan_indices, records, strict=True)
        )
    if not spectra.has_header:
        # Without a header, `--existing` cannot tell whether `--skip-rows` applies to this file.
        # With as many empty rows at the top, it reads the same either way.
        empty_row = [None] * len(spectra.all_columns)
        skipped_row_count = settings.reader_arguments.get("skip_rows", 0)
        records = itertools.chain(itertools.repeat(empty_row, skipped_row_count), records)
    return Table(
        header=columns.names if spectra.has_header else None,
        records=records,
        text_column_indices=[
            index for index, name in enumerate(columns.names) if name not in variable_names
        ],
        is_ascii=_is_ascii(spectra.all_columns, spectra.ids or (), *spectra.other.values()),
    )


def build_curve_table(curve: SizeCurve) -> Table:
    """List the coverage statistics of each size."""
    records = [
        [size, *(_to_cell(getattr(curve, name)[index]) for name in _CURVE_COLUMNS)]
        for index, size in enumerate(curve.sizes.tolist())
    ]
    return Table(header=["size", *_CURVE_COLUMNS], records=records)


def _to_cell(value: float) -> float | None:
    """Leave NaN and infinity empty, because JSON and xlsx cannot hold them."""
    return float(value) if math.isfinite(value) else None


def _is_ascii(*columns: Iterable[str]) -> bool:
    return all(map(str.isascii, itertools.chain(*columns)))
