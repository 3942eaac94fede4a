"""Parquet files, read with pyarrow."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError
from ..._base.optional_imports import import_optional_dependency
from ..._base.parallel import THREAD_COUNT, thread_map
from ..._base.progress import report_progress
from ..._base.slicing import make_batches
from ..errors import convert_library_errors
from ..limits import FLOAT64_BYTES, check_column_count, check_loaded_size
from ..options import ReadOptions
from ..result import Spectra
from .arrow_conversion import convert_record_batch
from .data_rows import TableBody, read_body
from .header_detection import HEAD_ROW_COUNT, TableHead
from .number_parsing import NumberFormat, format_cell
from .sources import TableRow, TableSource, make_row
from .table import read_table

_FORMAT_NAME = "Parquet file"
#: pyarrow's overhead per column and batch is amortized over this many rows.
_MIN_BATCH_ROWS = 2**14
#: The rows that one thread converts at a time.
_TASK_ROWS = 2048


def read_parquet(path: Path, options: ReadOptions) -> Spectra:
    """Read a Parquet file. Its schema is the header, and every row is a sample."""
    parquet = import_optional_dependency("pyarrow.parquet", "files")
    with convert_library_errors(_FORMAT_NAME):
        file = parquet.ParquetFile(path)
    with file:
        source = ParquetSource(file, path.stat().st_size)
        return read_table(source, options, body_reader=source.read_body)


class ParquetSource(TableSource):
    """An open Parquet file, with the index that pandas may have stored only as metadata."""

    def __init__(self, file: Any, file_bytes: int) -> None:
        self._file = file
        self._arrow = import_optional_dependency("pyarrow", "files")
        self.file_bytes = file_bytes
        with convert_library_errors(_FORMAT_NAME):
            schema = file.schema_arrow
            self._types = schema.types
            self.max_row_count = file.metadata.num_rows
            stored_names: list[str] = schema.names
            row_groups = map(file.metadata.row_group, range(file.num_row_groups))
            stored_bytes = sum(row_group.total_byte_size for row_group in row_groups)
            indexes = (schema.pandas_metadata or {}).get("index_columns", [])
            self.index_name, self._range_index = _parse_pandas_index(indexes, self.max_row_count)
        check_column_count(len(stored_names))
        matrix_bytes = FLOAT64_BYTES * self.max_row_count * len(stored_names)
        check_loaded_size(max(matrix_bytes, stored_bytes), file_bytes)
        self.column_names = list(stored_names)
        if self._range_index is not None:
            self.column_names.append(self.index_name or "__index_level_0__")

    def iter_rows(self, start: int, unsplit_columns: range = range(0)) -> Iterator[TableRow]:
        for offset, batch in self._iter_batches(start, HEAD_ROW_COUNT):
            columns = [_format_column(column) for column in batch.columns]
            for number, cells in enumerate(zip(*columns, strict=True), offset + 1):
                yield make_row(number, list(cells))

    def read_body(
        self,
        source: TableSource,
        head: TableHead,
        features: Sequence[int],
        number_format: NumberFormat,
    ) -> TableBody:
        """Do what `data_rows.read_body` does, without converting numeric columns to text."""
        if source is not self or not all(map(self._is_numeric, features)):
            return read_body(source, head, features, number_format)
        start = head.rows[0].number
        metadata_columns = sorted(set(range(head.column_count)) - set(features))
        metadata: dict[int, list[str]] = {column: [] for column in metadata_columns}
        X = np.empty((max(0, self.max_row_count - start + 1), len(features)))
        batch_rows = max(_MIN_BATCH_ROWS, tuning.READ_BATCH_ELEMENTS // len(features))
        filled_count = 0
        for _, batch in self._iter_batches(start, batch_rows):
            stop = filled_count + len(batch)
            if stop > len(X):
                raise FileFormatError("The Parquet file has more rows than its metadata state.")
            _copy_batch(batch.select(features), X[filled_count:stop])
            for column, cells in metadata.items():
                cells.extend(_format_column(batch.column(column)))
            filled_count = stop
            report_progress("reading", filled_count, len(X))
        if filled_count < len(X):
            raise FileFormatError("The Parquet file has fewer rows than its metadata state.")
        return TableBody(X, metadata, range(start, start + len(X)))

    def _is_numeric(self, column: int) -> bool:
        if column >= len(self._types):
            return False
        types = self._arrow.types
        data_type = self._types[column]
        is_float = types.is_float32(data_type) or types.is_float64(data_type)
        return bool(is_float or types.is_integer(data_type))

    def _iter_batches(self, start: int, batch_rows: int) -> Iterator[tuple[int, Any]]:
        """Yield the record batches from row number `start` on, each with its 0-based offset."""
        batches = self._file.iter_batches(batch_rows, use_threads=THREAD_COUNT.get() > 1)
        offset = 0
        while True:
            with convert_library_errors(_FORMAT_NAME):
                batch = next(batches, None)
                if batch is None:
                    return
                if self._range_index is not None:
                    labels = self._range_index[offset : offset + len(batch)]
                    batch = batch.append_column("index", self._arrow.array(labels))
            skipped_count = max(0, start - 1 - offset)
            if skipped_count < len(batch):
                yield offset + skipped_count, batch.slice(skipped_count)
            offset += len(batch)


def _copy_batch(batch: Any, X: Float64Array) -> None:
    """Copy a record batch of numeric columns to `X`, which has the same shape."""

    def copy_rows(rows: slice) -> None:
        X[rows] = convert_record_batch(batch[rows])

    thread_map(copy_rows, make_batches(len(X), _TASK_ROWS))


def _parse_pandas_index(indexes: list[Any], row_count: int) -> tuple[str | None, range | None]:
    """Return the name of a named pandas index, and its labels if they are not a column."""
    if len(indexes) != 1:
        return None, None
    index = indexes[0]
    if isinstance(index, str):
        return (None if index.startswith("__index_level_") else index), None
    labels = range(index["start"], index["stop"], index["step"])
    name = None if index["name"] is None else str(index["name"])
    is_default_index = name is None and labels == range(row_count)
    # The metadata are stale if another tool has filtered the rows.
    if is_default_index or len(labels) != row_count:
        return None, None
    return name, labels


def _format_column(column: Any) -> list[str]:
    with convert_library_errors(_FORMAT_NAME):
        values = column.to_pylist()
    return [format_cell(value) for value in values]
