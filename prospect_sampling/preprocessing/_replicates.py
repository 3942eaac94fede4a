"""Averaging of the repeated scans of each sample."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import dask.array as da
lazy import pandas as pd
lazy from dask.delayed import delayed

from .._base.array_types import Array, Float64Array, Int64Array, is_from_package
from .._base.exceptions import InputError
from .._base.execution import execution_context
from .._inputs.alignment import check_row_order, get_axis_labels
from .._inputs.row_labels import encode_labels, to_label_array
from ._spectra import SpectraInput, check_chunk_width


@dataclass(frozen=True, eq=False, repr=False)
class AveragedReplicates:
    """The result of `average_replicates`.

    Attributes
    ----------
    X : array, data frame or Dask array of shape (n_samples, n_wavelengths)
        The mean spectrum of each sample, in order of first appearance. A pandas data frame is
        indexed by `ids`.
    ids : ndarray of shape (n_samples,)
        The id of each row of `X`.
    sample_index : ndarray of shape (n_scans,)
        For each scan, the row of `X` that it belongs to.
    deviation : ndarray or Dask array of shape (n_scans,)
        For each scan, the root mean square of its difference from its sample's mean.
    """

    X: Any
    ids: Array
    sample_index: Int64Array
    deviation: Any

    def __repr__(self) -> str:
        return f"AveragedReplicates({len(self.ids)} samples from {len(self.sample_index)} scans)"


def average_replicates(
    X: Any, sample_ids: Any, *, workers: int | None = None, progress: bool | None = None
) -> AveragedReplicates:
    """Average the scans of each sample, and measure how far each scan deviates.

    A missing value makes that element of its sample's mean NaN, and with it the deviations of
    that sample's scans. Other samples are unaffected.

    Parameters
    ----------
    X : array-like, data frame or Dask array of shape (n_scans, n_wavelengths)
        One scan per row. The scans of a sample need not be adjacent.
    sample_ids : array-like of shape (n_scans,)
        For each scan, a hashable label of its sample.
    workers : int, optional
        The number of threads. The default is all usable cores. Dask schedules a Dask array.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    AveragedReplicates
        The means, their ids, and each scan's sample and deviation.

    Raises
    ------
    InputError
        If `X` is not 2-D, or `sample_ids` does not have one label per row.

    See Also
    --------
    prospect_sampling.ken_stone : Its `group` keeps a sample's scans together without averaging.

    Examples
    --------
    >>> result = average_replicates([[1, 2], [7, 7], [3, 4]], ["b", "a", "b"])
    >>> result.X
    array([[2., 3.],
           [7., 7.]])
    >>> result.ids.tolist(), result.deviation.tolist()
    (['b', 'a'], [1.0, 0.0, 1.0])
    """
    spectra = SpectraInput(X)
    if spectra.is_single_spectrum:
        raise InputError(
            f"X must be 2-D, with one scan per row; got shape {(spectra.column_count,)}."
        )
    check_row_order("sample_ids", sample_ids, get_axis_labels(X, 0))
    labels = to_label_array("sample_ids", sample_ids, spectra.row_count)
    sample_index = encode_labels("sample_ids", labels, np.arange(spectra.row_count)).codes
    _, first_scans = np.unique(sample_index, return_index=True)
    ids = np.asarray(labels)[first_scans]

    with execution_context(workers, progress):
        if spectra.is_lazy:
            means, deviation = _average_lazily(spectra, sample_index)
        else:
            spectra.check_memory(len(ids) * spectra.column_count)
            means, deviation = _average_in_memory(spectra, sample_index)

    index = None
    if is_from_package(X, "pandas"):
        index = pd.Index(list(ids), name=getattr(sample_ids, "name", None), tupleize_cols=False)
    means = spectra.wrap_output(means, spectra.get_column_labels(), index)
    return AveragedReplicates(means, ids, sample_index, deviation)


def _average_in_memory(
    spectra: SpectraInput, sample_index: Int64Array
) -> tuple[Float64Array, Float64Array]:
    """Return the means and the deviations. Each sample's scans are added in their row order."""
    scan_counts = np.bincount(sample_index)
    means = np.zeros((len(scan_counts), spectra.column_count))
    deviation = np.empty(spectra.row_count)
    column_indices = np.arange(spectra.column_count)
    with np.errstate(all="ignore"):
        for rows, batch in spectra.iter_batches("Averaging"):
            # `ufunc.at` is several times faster with flat indices than with row indices.
            flat_indices = sample_index[rows, None] * spectra.column_count + column_indices
            np.add.at(means.ravel(), flat_indices.ravel(), batch.ravel())
        means /= scan_counts[:, None]
        for rows, batch in spectra.iter_batches("Deviations"):
            deviation[rows] = np.sqrt(np.square(batch - means[sample_index[rows]]).mean(axis=1))
    return means, deviation


def _average_lazily(spectra: SpectraInput, sample_index: Int64Array) -> tuple[Any, Any]:
    """Sort the scans by sample, rechunk them into whole samples, and average each chunk."""
    scan_order = np.argsort(sample_index, kind="stable")
    sorted_index = sample_index[scan_order]
    # Each chunk boundary moves back to the first scan of the sample that it falls in.
    chunk_starts = np.arange(0, spectra.row_count, spectra.values.chunksize[0])
    chunk_starts = np.unique(np.searchsorted(sorted_index, sorted_index[chunk_starts]))
    chunk_edges = [*chunk_starts.tolist(), spectra.row_count]
    sorted_scans = spectra.values[scan_order].rechunk({0: tuple(np.diff(chunk_edges).tolist())})

    average_chunk = delayed(_average_dask_chunk, nout=2, pure=True)
    mean_chunks = []
    deviation_chunks = []
    for chunk, (start, stop) in zip(
        sorted_scans.to_delayed().ravel(), itertools.pairwise(chunk_edges), strict=True
    ):
        local_index = sorted_index[start:stop] - sorted_index[start]
        means, deviation = average_chunk(chunk, local_index, spectra.column_count)
        mean_shape = (int(local_index[-1]) + 1, spectra.column_count)
        mean_chunks.append(da.from_delayed(means, mean_shape, np.float64))
        deviation_chunks.append(da.from_delayed(deviation, (stop - start,), np.float64))
    return da.concatenate(mean_chunks), da.concatenate(deviation_chunks)[np.argsort(scan_order)]


def _average_dask_chunk(
    chunk: Array, sample_index: Int64Array, column_count: int
) -> tuple[Float64Array, Float64Array]:
    check_chunk_width(chunk, column_count)
    return _average_in_memory(SpectraInput(chunk), sample_index)
