"""Detection of samples with missing values."""

from collections.abc import Callable

import numpy as np

from .._base import tuning
from .._base.array_types import Array, BoolArray, Int64Array
from .._base.exceptions import Column, FileFormatError, FileRow, Option
from .._base.parallel import thread_map
from .._base.progress import report_progress
from .._base.slicing import make_batches
from .result import Spectra


def find_incomplete_rows(X: Array) -> Int64Array:
    """Return the indices of the rows that hold NaN or infinity, without loading `X` whole."""
    if X.dtype.kind != "f":
        return np.empty(0, np.int64)
    if X.size <= tuning.READ_BATCH_ELEMENTS:
        return (~np.isfinite(X).all(axis=1)).nonzero()[0]

    def mark_complete_rows(batch: slice) -> BoolArray:
        report_progress("checking values", batch.start, len(X))
        return np.asarray(np.isfinite(X[batch]).all(axis=1))

    batches = make_batches(len(X), max(1, tuning.READ_BATCH_ELEMENTS // X.shape[1]))
    return np.flatnonzero(~np.concatenate(thread_map(mark_complete_rows, batches)))


def check_complete(
    spectra: Spectra, locate_row: Callable[[int], FileRow | str] | None = None
) -> None:
    """Reject the first incomplete sample. `locate_row` gives a sample's position in the file."""
    if not len(spectra.incomplete):
        return
    row = int(spectra.incomplete[0])
    column = Column(spectra.columns[int(np.isfinite(spectra.X[row]).argmin())])
    location = locate_row(row) if locate_row else FileRow(row + 1)
    raise FileFormatError(
        t"In {location}, {spectra.describe_sample(row)} has no value in {column}. "
        t"Fill in the missing value, or pass {Option('drop_incomplete', True)} to exclude such "
        t"samples ({len(spectra.incomplete):,} in total)."
    )
