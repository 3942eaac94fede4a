"""From a numeric matrix to a `Spectra`, for the formats that have no layout to detect."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import overload
lazy import tempfile

import numpy as np

from .._base import tuning
from .._base.array_types import Array, Float64Array, has_numba_dtype
from .._base.exceptions import Column, FileFormatError, Option
from .._base.progress import report_progress
from .._base.slicing import make_batches
from .missing_values import check_complete, find_incomplete_rows
from .options import ReadOptions
from .result import Spectra
from .tabular.column_names import make_unique_names, resolve_column_options
from .tabular.number_parsing import format_cell

#: The name of the id column of a format that has ids but no columns.
ID_COLUMN = "id"
#: Enough for any instrument, and too few to show the rounding error of a computed grid.
_WAVELENGTH_DIGITS = 10


@dataclass(frozen=True)
class LabeledMatrix:
    """What a reader found in a file, before the options are applied."""

    #: Shape (n_samples, n_columns), or (n_lines, n_samples_per_line, n_columns) for a cube.
    values: Array
    wavelengths: Float64Array | None = None
    #: The names of the columns of `values`. The default is their wavelengths, or their numbers.
    names: Sequence[str] | None = None
    #: Text columns by name.
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The key of `metadata` that holds the ids.
    id_column: str | None = None
    quantity: str | None = None
    #: The columns of `values` that are not variables unless ``columns=`` names them.
    bad_columns: frozenset[int] = frozenset()
    #: Converts a block of stored values to measurements, as floats.
    decode: Callable[[Array], Array] | None = None
    notes: Sequence[str] = ()


def label_single_spectrum(
    wavelengths: Array, values: Array, sample_id: str, quantity: str | None
) -> LabeledMatrix:
    """Describe the only spectrum of a file."""
    return LabeledMatrix(
        values=np.array(values, np.float64, ndmin=2),
        wavelengths=np.array(wavelengths, np.float64),
        metadata={ID_COLUMN: [sample_id]},
        id_column=ID_COLUMN,
        quantity=quantity,
    )


def build_spectra(matrix: LabeledMatrix, options: ReadOptions) -> Spectra:
    """Apply the column options to `matrix`, and check it for missing values."""
    _check_matrix(matrix)
    names = _get_column_names(matrix)
    if options.names_columns or matrix.bad_columns or matrix.decode:
        spectra = _select_columns(matrix, names, options)
    else:
        spectra = _assemble_spectra(matrix, _select_values(matrix, range(len(names))), names)
    if not options.drop_incomplete:
        check_complete(spectra)
    return spectra


def _check_matrix(matrix: LabeledMatrix) -> None:
    if matrix.values.dtype.kind not in "biuf":
        raise FileFormatError(f"The values must be real numbers; got dtype {matrix.values.dtype}.")
    if matrix.values.size == 0:
        raise FileFormatError(f"The matrix is empty; its shape is {matrix.values.shape}.")
    if matrix.wavelengths is None:
        return
    if len(matrix.wavelengths) != matrix.values.shape[-1]:
        raise FileFormatError(
            f"The file has {len(matrix.wavelengths):,} wavelengths, but "
            f"{matrix.values.shape[-1]:,} values per spectrum. It may be truncated."
        )
    if not np.isfinite(matrix.wavelengths).all():
        raise FileFormatError("A wavelength is missing or infinite.")


def _get_column_names(matrix: LabeledMatrix) -> list[str]:
    if matrix.names is not None:
        return list(matrix.names)
    if matrix.wavelengths is not None:
        return format_wavelengths(matrix.wavelengths)
    return [str(number) for number in range(1, matrix.values.shape[-1] + 1)]


def format_wavelengths(wavelengths: Float64Array) -> list[str]:
    """Return a column name for each wavelength."""
    return list(_format_wavelength_bytes(wavelengths.tobytes()))


@functools.lru_cache(maxsize=1)
def _format_wavelength_bytes(buffer: bytes) -> tuple[str, ...]:
    """Cache the names, because formatting them costs more than reading a file of a directory."""
    return tuple(f"{value:.{_WAVELENGTH_DIGITS}g}" for value in np.frombuffer(buffer).tolist())


def _assemble_spectra(matrix: LabeledMatrix, X: Array, columns: list[str]) -> Spectra:
    other = dict(matrix.metadata)
    ids = None if matrix.id_column is None else list(other.pop(matrix.id_column))
    return Spectra(
        X=X,
        ids=ids,
        wavelengths=matrix.wavelengths,
        columns=columns,
        other=other,
        incomplete=find_incomplete_rows(X),
        decimal=".",
        notes=list(matrix.notes),
        quantity=matrix.quantity,
        id_column=matrix.id_column,
        has_header=matrix.names is not None or matrix.wavelengths is not None,
    )


def _select_columns(matrix: LabeledMatrix, names: list[str], options: ReadOptions) -> Spectra:
    """Build the `Spectra` of the columns that the options select. The rest become metadata."""
    offset = len(matrix.metadata)
    labels = [*matrix.metadata, *names]
    requests = resolve_column_options(options, labels)
    candidates = requests.columns or [
        offset + column for column in range(len(names)) if column not in matrix.bad_columns
    ]
    excluded = requests.excluded
    features = [column - offset for column in candidates if column not in excluded]
    if not features:
        raise FileFormatError(t"No column is left as a variable. Check {Option('drop')}.")
    if min(features) < 0:
        raise FileFormatError(
            t"{Option('columns')} names {Column(labels[offset + min(features)])}, which is not "
            t"part of the matrix."
        )

    other_names = make_unique_names(labels, range(offset))
    metadata = dict(zip(other_names.values(), matrix.metadata.values(), strict=True))
    other_columns = sorted(set(range(len(names))) - set(features))
    other_names |= make_unique_names(labels, [offset + column for column in other_columns])
    is_small = _count_rows(matrix) * len(other_columns) <= tuning.MAX_FORMATTED_METADATA_ELEMENTS
    for column in other_columns:
        cells = NumericTextColumn(matrix.values[..., column], matrix.decode)
        metadata[other_names[offset + column]] = list(cells) if is_small else cells

    id_column = None
    if requests.id:
        id_column = other_names[requests.id[0]]
    elif matrix.id_column is not None:
        id_column = other_names[labels.index(matrix.id_column)]
    wavelengths = None if matrix.wavelengths is None else matrix.wavelengths[features]
    selected = dataclasses.replace(
        matrix, wavelengths=wavelengths, metadata=metadata, id_column=id_column
    )
    X = _select_values(matrix, features)
    spectra = _assemble_spectra(selected, X, [names[column] for column in features])
    kept_names = [other_names[column] for column in requests.keep_aside]
    spectra.other.update({name: metadata[name] for name in kept_names})
    all_columns = [other_names.get(column, label) for column, label in enumerate(labels)]
    return dataclasses.replace(spectra, all_columns=all_columns)


def _count_rows(matrix: LabeledMatrix) -> int:
    return math.prod(matrix.values.shape[:-1])


def _select_values(matrix: LabeledMatrix, columns: Sequence[int]) -> Array:
    """Return `columns` as a 2-D array: a view if possible, and otherwise a bounded-memory copy."""
    values = matrix.values
    run = range(columns[0], columns[-1] + 1)
    is_slice = columns == run or columns == list(run)
    has_uniform_row_stride = (
        values.ndim == 2 or values.strides[0] == values.shape[1] * values.strides[1]
    )
    if is_slice and has_uniform_row_stride and has_numba_dtype(values) and not matrix.decode:
        return values.reshape(-1, values.shape[-1])[:, run.start : run.stop]

    blocks = _iter_blocks(matrix, columns)
    if _count_rows(matrix) * len(columns) * values.itemsize <= tuning.MAX_MATRIX_COPY_BYTES:
        return np.concatenate(list(blocks))
    # The map keeps the unlinked file alive. Unlike writing to a map, write() reports a full disk.
    with tempfile.TemporaryFile() as file:
        for block in blocks:
            file.write(block.data)
        file.flush()
        return np.memmap(file, block.dtype, "r", shape=(_count_rows(matrix), len(columns)))


def _iter_blocks(matrix: LabeledMatrix, columns: Sequence[int]) -> Iterator[Array]:
    """Yield `columns` of consecutive rows, decoded, in a dtype that the kernels can read."""
    values = np.asarray(matrix.values)
    column_indices = np.array(columns)
    for batch in make_batches(len(values), tuning.READ_BATCH_ELEMENTS // values[0].size):
        report_progress("copying columns", batch.start, len(values))
        block = values[batch][..., column_indices].reshape(-1, len(columns))
        block = block.astype(block.dtype.newbyteorder("="), copy=False)
        if matrix.decode:
            block = matrix.decode(block)
        yield np.ascontiguousarray(block, None if has_numba_dtype(block) else np.float64)


class NumericTextColumn(Sequence[str]):
    """The elements of an array in C order, as text that is formatted on access."""

    def __init__(self, values: Array, decode: Callable[[Array], Array] | None = None) -> None:
        self._values = values
        self._decode = decode

    def __len__(self) -> int:
        return self._values.size

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        values = np.atleast_1d(self._values.flat[index])
        cells = format_values(self._decode(values) if self._decode else values)
        return cells if isinstance(index, slice) else cells[0]

    def __iter__(self) -> Iterator[str]:
        for batch in make_batches(len(self), tuning.MAX_FORMATTED_METADATA_ELEMENTS):
            yield from self[batch]


def format_values(values: Array) -> list[str]:
    """Format a 1-D array as cells, with "" for NaN and masked values."""
    return ["" if value != value else str(format_cell(value)) for value in values.tolist()]
