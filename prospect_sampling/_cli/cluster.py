"""``--scheduler``: the matrix as a Dask array on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Array, is_memory_mapped
from .._base.optional_imports import import_optional_dependency
from .sample_table import SampleTable
from .settings import Settings

_CONNECTION_TIMEOUT_SECONDS = 10


class _LazyMemmap:
    """A ``.npy`` matrix that each worker maps itself, so that only its path is transferred."""

    ndim = 2

    def __init__(self, path: Path, table: SampleTable, *, skip_rows: int, transpose: bool) -> None:
        self.shape = table.X.shape
        self.dtype = table.X.dtype
        self._path = path.resolve()
        self._skip_rows = skip_rows
        self._transpose = transpose
        # The columns of a .npy file are named by their numbers from 1.
        self._column_indices = np.array([int(name) - 1 for name in table.columns])

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        rows, columns = key
        values = np.load(self._path, mmap_mode="r")[self._skip_rows :]
        if self._transpose:
            values = values.T
        return np.asarray(values[rows]).take(self._column_indices[columns], axis=1)


@contextmanager
def open_matrix(table: SampleTable, settings: Settings) -> Iterator[Any]:
    """Yield the matrix: as it is, or with ``--scheduler`` as a Dask array with a client."""
    if settings.scheduler is None:
        yield table.X
        return
    distributed = import_optional_dependency("distributed", "dask")
    with distributed.Client(settings.scheduler, timeout=_CONNECTION_TIMEOUT_SECONDS):
        yield _to_dask_array(table, settings)


def _to_dask_array(table: SampleTable, settings: Settings) -> Any:
    dask_array = import_optional_dependency("dask.array", "dask")
    chunk_row_count = min(
        tuning.MAX_SCHEDULER_CHUNK_ELEMENTS // len(table.columns),
        len(table) // tuning.MIN_SCHEDULER_CHUNK_COUNT,
    )
    chunks = (max(1, chunk_row_count), -1)
    if not _is_unprocessed_npy(table):
        return dask_array.from_array(table.X, chunks, name=False)
    source = _LazyMemmap(
        table.spectra.files[0],
        table,
        skip_rows=settings.reader_arguments.get("skip_rows", 0),
        transpose=settings.reader_arguments.get("transpose", False),
    )
    return dask_array.from_array(source, chunks, name=False, inline_array=True)


def _is_unprocessed_npy(table: SampleTable) -> bool:
    if table.X is not table.spectra.X or not is_memory_mapped(table.X):
        return False
    first_path, *other_paths = table.spectra.files
    return not other_paths and first_path.suffix.lower() == ".npy" and first_path.is_file()
