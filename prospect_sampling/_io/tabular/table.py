"""`read_table`: from rows of cells to a `Spectra`."""

from collections.abc import Callable, Sequence

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileRow
from ..limits import FLOAT64_BYTES, check_column_count, check_loaded_size
from ..missing_values import check_complete, find_incomplete_rows
from ..options import ReadOptions
from ..result import Spectra
from .column_names import format_column_names, make_unique_names, resolve_column_options
from .column_selection import select_columns
from .data_rows import TableBody, make_repeated_header_error, read_body
from .delimited_text import DelimitedTextSource
from .formula_escaping import unescape_formula
from .header_detection import TableHead, check_has_rows, count_title_rows, detect_head
from .id_detection import choose_id_column
from .number_parsing import NumberFormat, infer_number_format
from .sources import TableSource, TransposedSource, make_row
from .summary_rows import check_no_summary_ids, count_summary_rows

type BodyReader = Callable[[TableSource, TableHead, Sequence[int], NumberFormat], TableBody]


def read_table(
    source: TableSource, options: ReadOptions, body_reader: BodyReader = read_body
) -> Spectra:
    """Detect the layout of `source`, and read its samples."""
    has_escaped_formulas = isinstance(source, DelimitedTextSource)
    if options.transpose:
        source = _transpose_source(source, options)
    head = detect_head(source, options)
    requests = resolve_column_options(options, head.labels)
    selection = select_columns(head, requests, options, source.index_name)
    features = selection.features
    number_format = _choose_number_format(source, head, features, options)
    X, metadata, row_numbers = body_reader(source, head, features, number_format)
    if has_escaped_formulas:
        for cells in metadata.values():
            cells[:] = map(unescape_formula, cells)

    def locate_row(row: int) -> FileRow | str:
        return source.locate_row(row_numbers[row])

    if selection.wavelengths is not None:
        _check_no_repeated_header(X, selection.wavelengths, locate_row)
    id_column: int | None
    if requests.id:
        id_column = requests.id[0]
    elif source.index_name is not None and selection.id_candidates:
        id_column = selection.id_candidates[0]
    else:
        id_column = choose_id_column(selection.id_candidates, head.names, metadata)

    notes = list(head.notes)
    id_cells = None if id_column is None else metadata[id_column]
    summary_count = count_summary_rows(X, metadata, id_cells)
    if summary_count:
        X = X[:-summary_count]
        for cells in metadata.values():
            del cells[-summary_count:]
        notes.append(f"Skipped {summary_count} closing row(s) of totals.")
    if id_column is not None:
        check_no_summary_ids(metadata[id_column], locate_row)
        notes.append(f"Ids are from the column {format_column_names([head.labels[id_column]])}.")

    filled_columns = [
        column
        for column, cells in metadata.items()
        if head.names is None or head.names[column] or any(cells) or column in requests.excluded
    ]
    names = make_unique_names(head.labels, filled_columns)
    other: dict[str, Sequence[str]] = {
        name: metadata[column]
        for column, name in names.items()
        if column != id_column or column in requests.keep_aside
    }
    spectra = Spectra(
        X=X,
        ids=id_cells,
        wavelengths=selection.wavelengths,
        columns=[head.labels[column] for column in features],
        other=other,
        incomplete=find_incomplete_rows(X),
        decimal=number_format.decimal,
        notes=notes,
        id_column=None if id_column is None else names[id_column],
        all_columns=[
            names.get(column, head.labels[column]) for column in sorted([*names, *features])
        ],
        has_header=head.names is not None,
    )
    if not options.drop_incomplete:
        check_complete(spectra, locate_row)
    return spectra


def _transpose_source(source: TableSource, options: ReadOptions) -> TableSource:
    """Load the rows below any title, and turn their columns into rows."""
    rows = []
    width = 0
    for row in source.iter_rows(options.skip_rows + 1):
        rows.append(row)
        width = max(width, len(row.cells))
        check_column_count(len(rows))
        check_loaded_size(FLOAT64_BYTES * len(rows) * width, source.file_bytes)
    check_has_rows(rows, options)
    if source.column_names is not None:
        return TransposedSource(source, [make_row(0, list(source.column_names)), *rows])
    return TransposedSource(source, rows[count_title_rows(rows) :])


def _choose_number_format(
    source: TableSource, head: TableHead, features: list[int], options: ReadOptions
) -> NumberFormat:
    if options.decimal is not None:
        return NumberFormat(options.decimal, has_grouping=True)
    cells = [
        row.cells[column] for row in head.rows for column in features if column < len(row.cells)
    ]
    return infer_number_format(cells, source.default_decimal)


def _check_no_repeated_header(
    X: Float64Array, wavelengths: Float64Array, locate_row: Callable[[int], FileRow | str]
) -> None:
    """Reject a sample that equals the wavelengths, as results from concatenating files."""
    for row in np.flatnonzero(X[:, 0] == wavelengths[0]).tolist():
        if np.array_equal(X[row], wavelengths):
            raise make_repeated_header_error(locate_row(row))
