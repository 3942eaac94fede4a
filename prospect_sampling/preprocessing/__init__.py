"""Spectral preprocessing: prospectr's functions, with their argument order and trimmed edges.

Every function computes in float64 and leaves its input unchanged. The output has the input's kind:

- An array gives an array, and a single spectrum a 1-D array.
- A pandas or polars data frame gives a data frame, with the output's wavelengths as columns.
- A Dask array gives a lazy Dask array.

Each row is transformed on its own, without BLAS, so equal rows stay exactly equal and a missing
value affects only its own row.

`_spectra` applies a function of one batch of rows to any of these inputs. The other modules
validate arguments and define those functions.
"""

from ._filters import bin_wavelengths, binning, gap_der, movav, savitzky_golay, trim_wavelengths
from ._interpolation import continuum_removal, resample
from ._replicates import AveragedReplicates, average_replicates
from ._scatter import compute_msc_reference, detrend, msc, standard_normal_variate
from ._splice import splice_correction

__all__ = [
    "AveragedReplicates",
    "average_replicates",
    "bin_wavelengths",
    "binning",
    "compute_msc_reference",
    "continuum_removal",
    "detrend",
    "gap_der",
    "movav",
    "msc",
    "resample",
    "savitzky_golay",
    "splice_correction",
    "standard_normal_variate",
    "trim_wavelengths",
]
