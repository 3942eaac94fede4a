"""``prospect-sampling compile``: fill numba's cache by calling every method on generated data.

The shape of an input decides which kernels run, so each method is called on each of `_SHAPES`.
Input of up to `MAX_COPY_ELEMENTS` is copied to row-major float64. Larger input is read in place,
by kernels that are compiled for its type and layout, so calls on it are repeated for `_LAYOUTS`.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import preprocessing
from .._base import jit_cache, tuning
from .._base.array_types import Array, Float64Array
from .._base.exceptions import SamplingWarning
from .._diagnostics.coverage import coverage
from .._diagnostics.outliers import compute_outlier_scores
from .._distances.registry import METRICS
from .._samplers.duplex_folds import duplex_folds
from .._samplers.registry import SAMPLERS, SamplerSpec
from ..datasets import make_spectra
from .console import Console

type _Call = Callable[[], object]

#: Rows and columns: few rows, a point cloud, many spectra, and more columns than rows.
_SHAPES = [(60, 8), (3000, 3), (2400, 120), (200, 1500)]
#: Rows for the metrics that are evaluated in Python: enough to avoid the distance matrix.
_USER_METRIC_ROW_COUNT = 600
_LARGE_COLUMN_COUNT = 512

#: The common forms of large input. A data frame is column-major.
_LAYOUTS: dict[str, Callable[[Float64Array], Array]] = {
    "float32": lambda X: X.astype(np.float32),
    "column-major float64": np.asfortranarray,
}

_SELECTION_SIZE = 48
_GROUP_SIZE = 3
_FOLD_COUNT = 5
#: A number of components for which k-d trees are used, and one for which sketches are.
_COMPONENT_COUNTS = (3, 10)
#: On large input, a number that the PCA finds by iteration, and one that needs the Gram matrix.
_LARGE_COMPONENT_COUNTS = (10, 100)
#: Points on a circle are all endpoints of nearly farthest pairs, which has a search of its own.
_CIRCLE_POINT_COUNT = 20_000


def fill_kernel_cache(console: Console) -> None:
    """Compile the kernels of all methods, and raise `OSError` if they cannot be cached."""
    matrices = [make_spectra(*shape).X for shape in _SHAPES]
    stages = {
        "the samplers": (*_iter_sampler_calls(X) for X in matrices),
        "the other metrics": (*_iter_metric_calls(X) for X in matrices),
        "diagnostics and preprocessing": _iter_other_calls(matrices),
        **{f"large {name} input": _iter_large_calls(convert) for name, convert in _LAYOUTS.items()},
    }
    for number, (name, calls) in enumerate(stages.items(), 1):
        console.print_line(f"Compiling for {name} ({number} of {len(stages)}).")
        for call in calls:
            with warnings.catch_warnings(action="ignore", category=SamplingWarning):
                call()
            if jit_cache.UNCACHED_KERNELS:
                raise OSError(
                    "Cannot write the kernel cache. Set NUMBA_CACHE_DIR to a writable directory "
                    "with free space."
                )
    console.print_line("The kernel cache is filled.")


def _make_call(spec: SamplerSpec, X: Array, **arguments: Any) -> _Call:
    """Bind a sampler to `X`, and to those of `arguments` that it accepts."""
    arguments |= {"X": X, "y": X[:, 0], "seed": 0, "progress": False}
    if spec.accepts_count:
        arguments["k"] = _SELECTION_SIZE
    return partial(spec.load_function(), **spec.filter_arguments(**arguments))


def _iter_group_calls(spec: SamplerSpec, X: Array, **arguments: Any) -> Iterator[_Call]:
    """Call a sampler without groups and, if it accepts them, with groups."""
    yield _make_call(spec, X, **arguments)
    if "group" in spec.parameters:
        yield _make_call(spec, X, **arguments, group=np.arange(len(X)) // _GROUP_SIZE)


def _iter_sampler_calls(X: Array) -> Iterator[_Call]:
    """Call each sampler without a PCA, with scaling, with whitening, and on scores."""
    row_count, column_count = X.shape
    variants: list[dict[str, Any]] = [{"metric": "euclid"}, {"metric": "euclid", "scale": True}]
    if column_count < row_count:
        variants.append({"metric": "mahal"})
    variants += [{"pc": count} for count in _COMPONENT_COUNTS if count <= column_count]
    variants.append({"pc": _COMPONENT_COUNTS[0], "center": False, "existing": X[:_GROUP_SIZE]})
    for spec in SAMPLERS.values():
        defaults = {"pc": None} if spec.default_pc == "auto" else {}
        for arguments in variants:
            yield from _iter_group_calls(spec, X, **defaults | arguments)


def _iter_metric_calls(X: Array) -> Iterator[_Call]:
    """Call each sampler with each metric that has kernels of its own."""
    bits = np.median(X, axis=0) < X
    inputs_by_kind = {"features": X, "bits": bits, "packed_bits": np.packbits(bits, axis=1)}
    metrics: list[tuple[Any, Array]] = [
        (name, inputs_by_kind[metric.input_kind])
        for name, metric in METRICS.items()
        if metric.input_kind in inputs_by_kind and name not in ("euclid", "mahal")
    ]
    column = X[:_USER_METRIC_ROW_COUNT, :1]
    metrics.append(("precomputed", np.abs(column - column.T)))
    metrics.append((lambda rows, row: np.abs(rows - row).max(axis=1), column))
    for spec in SAMPLERS.values():
        if "metric" in spec.parameters and spec.metric_names is None:
            for metric, values in metrics:
                yield from _iter_group_calls(spec, values, metric=metric, pc=None)


def _iter_other_calls(matrices: list[Float64Array]) -> Iterator[_Call]:
    for X in matrices:
        axis = np.arange(X.shape[1])
        yield partial(duplex_folds, X, _FOLD_COUNT, None, metric="euclid", progress=False)
        yield partial(coverage, X, range(_SELECTION_SIZE), progress=False)
        yield partial(compute_outlier_scores, X, progress=False)
        yield partial(compute_outlier_scores, X, reference=X[::2], scale=True, progress=False)
        yield partial(preprocessing.movav, X, 3)
        yield partial(preprocessing.resample, X, axis, axis[1:] - 0.5)
        yield partial(preprocessing.continuum_removal, X)
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_POINT_COUNT)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    yield _make_call(SAMPLERS["ken_stone"], circle, metric="euclid")
    line = np.arange(tuning.MIN_ROWS_FOR_LARGE_LEAVES)[:, None]  # Its k-d tree is updated lazily.
    yield _make_call(SAMPLERS["voronoi_fps"], line)


def _iter_large_calls(convert: Callable[[Float64Array], Array]) -> Iterator[_Call]:
    row_count = tuning.MAX_COPY_ELEMENTS // _LARGE_COLUMN_COUNT + 1
    X = convert(make_spectra(row_count, _LARGE_COLUMN_COUNT).X)
    for spec in SAMPLERS.values():
        if spec.default_pc is None:
            yield _make_call(spec, X, metric="euclid")
    yield _make_call(SAMPLERS["ken_stone"], X, metric="manhattan")
    yield _make_call(SAMPLERS["ken_stone"], X, metric="mahal")
    for component_count in _LARGE_COMPONENT_COUNTS:
        yield _make_call(SAMPLERS["ken_stone"], X, pc=component_count)
    yield partial(compute_outlier_scores, X, progress=False)
