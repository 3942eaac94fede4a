"""Honigs's sampling by spectral subtraction."""

import itertools
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._algorithms.pivoting.complete_pivoting import iter_pivots
from .._base.array_types import Float64Array, is_from_package
from .._base.exceptions import InputError, Option, emit_warning
from .._base.execution import execution_context
from .._base.progress import report_progress
from .._base.results import HonigsSelection
from .._base.validation import check_choice
from .._inputs.sample_set import SampleSet

#: For each `type`, the function that converts values to absorbances in place.
_ABSORBANCE_CONVERSIONS: dict[str, Callable[[Float64Array], object]] = {
    "A": lambda values: None,
    "R": lambda values: np.negative(np.log10(values, out=values), out=values),
    "CR": lambda values: np.subtract(1, values, out=values),
}


def honigs(
    X: ArrayLike,
    k: float,
    type: Literal["A", "R", "CR"] = "A",
    *,
    exclude: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> HonigsSelection:
    """Select the spectra with the strongest absorptions that earlier selections do not explain.

    Select the row that contains the largest absolute value. From every row, subtract the multiple
    of it that makes that band zero, and repeat. Ties go to the lowest column, then the lowest row.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        The spectra. They must fit in memory, together with one working copy.
    k : int or float
        The number of rows to select, at most ``min(n_samples, n_variables)``, or a fraction of the
        rows in (0, 1). A non-integer count is rounded down.
    type : {"A", "R", "CR"}, default "A"
        What `X` contains: absorbance ("A"), reflectance ("R", converted by ``-log10(X)``) or
        continuum-removed reflectance ("CR", converted by ``1 - X``).
    exclude : int, array_like or pandas.Index, optional
        Rows to treat as absent: indices, a mask, or an Index of the labels of a pandas `X`. They
        may contain NaN.
    workers : int, optional
        The number of threads. The default is one per available core.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls show one in a terminal or notebook.

    Returns
    -------
    HonigsSelection
        `model` in order of selection, `test`, `bands` and `band_labels`.

    Raises
    ------
    InputError
        If an included row has a missing or infinite value, or with ``type="R"`` a value <= 0; if an
        argument is out of range; or if `X` is not in memory.
    InputTypeError
        If an argument has an invalid type, such as a text column in `X`.

    Warns
    -----
    SamplingWarning
        If `k` exceeds its maximum, or only rounding noise is left before `k` rows are selected.

    See Also
    --------
    ken_stone : Selects by distance instead of by absorption bands.

    References
    ----------
    Honigs, D. E., Hieftje, G. M., Mark, H. L. and Hirschfeld, T. B. (1985). Unique-sample
    selection via near-infrared spectral subtraction. Analytical Chemistry 57, 2299-2303.

    Examples
    --------
    >>> from prospect_sampling import honigs
    >>> result = honigs([[1, 2, 9], [2, 1, 9], [5, 1, 1]], 2)
    >>> result.model, result.bands
    (array([0, 2]), array([2, 0]))
    """
    with execution_context(workers, progress):
        check_choice("type", type, list(_ABSORBANCE_CONVERSIONS))
        samples = SampleSet(X, exclude)
        matrix = samples.matrix
        matrix.check_in_memory("honigs", "select among the rows that voronoi_fps selects")
        count = samples.resolve_k(k, 1, min(matrix.row_count, matrix.column_count))
        if type == "R":
            _check_positive_reflectances(samples)

        pivots = []
        for pivot in itertools.islice(iter_pivots(matrix, _ABSORBANCE_CONVERSIONS[type]), count):
            pivots.append(pivot)
            report_progress("selecting", len(pivots), count)
        if len(pivots) < count:
            emit_warning(
                t"Only rounding noise is left after {len(pivots)} of {Option('k', count)} rows, so "
                t"the selection ends there."
            )
        model, bands = np.array(pivots, np.int64).reshape(-1, 2).T.copy()
        return samples.build_result(
            HonigsSelection,
            model,
            function="honigs",
            arguments={"k": count, "type": type},
            bands=bands,
            band_labels=samples.column_labels[bands] if is_from_package(X, "pandas") else None,
        )


def _check_positive_reflectances(samples: SampleSet) -> None:
    if samples.matrix.statistics.minimum.min() <= 0:
        row, column, value = samples.find_first_value(lambda values: values <= 0)
        raise InputError(
            t"{Option('type', 'R')} requires reflectances > 0; got {value:g} at {row}, {column}. "
            t"For absorbances, use {Option('type', 'A')}."
        )
