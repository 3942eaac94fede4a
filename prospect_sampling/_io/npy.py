"""NumPy ``.npy`` files, which are memory-mapped."""

from pathlib import Path

import numpy as np

from .._base.exceptions import FileFormatError
from .errors import convert_library_errors
from .matrices import LabeledMatrix, build_spectra
from .options import ReadOptions
from .result import Spectra


def read_npy(path: Path, options: ReadOptions) -> Spectra:
    """Map a 2-D array. An array of objects is rejected, and never unpickled."""
    with convert_library_errors(".npy file of numbers"):
        values = np.asarray(np.lib.format.open_memmap(path, "r"))
    if values.ndim != 2:
        raise FileFormatError(
            f"The array must be 2-D, samples x variables; got shape {values.shape}."
        )
    values = values[options.skip_rows :]
    return build_spectra(LabeledMatrix(values.T if options.transpose else values), options)
