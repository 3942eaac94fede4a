"""The two-dimensional coordinates of a score plot."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.results import Selection
from .._base.slicing import make_batches, sample_low_discrepancy_indices
from .._base.validation import check_integer
from .._blocks.row_reader import RowReader
from .._inputs.sample_set import SampleSet
from .._linalg.pca import fit_pca
from .style import shorten_label

#: The number of rows from which the map from X to the scores is recovered, or applied at once.
_REGRESSION_ROW_COUNT = 2000
_REGRESSION_RELATIVE_TOLERANCE = 1e-10


class Projection(NamedTuple):
    """The coordinates of the rows of X and of the existing samples, and the axis labels."""

    points: Float64Array
    existing_points: Float64Array
    axis_labels: list[str]


def project_to_2d(
    result: Selection, samples: SampleSet, components: Sequence[int] | None
) -> Projection:
    """Use the result's scores; else the columns, if there are at most two; else a new PCA.

    Data of one dimension are plotted against the row index.
    """
    axis_indices = _check_components(components)
    values = samples.values
    existing_values = samples.existing_values
    if result.parameters.get("metric") == "bit_tanimoto":
        values = _unpack_bits(values)
        existing_values = None if existing_values is None else _unpack_bits(existing_values)

    if result.pc is None and values.shape[1] <= 2:
        projection = _use_columns(values, existing_values, samples.column_labels)
    else:
        projection = _use_scores(result, values, existing_values, max(axis_indices) + 1)

    dimension = len(projection.axis_labels)
    if dimension == 1 and components is None:
        return _add_row_index_axis(projection)
    if max(axis_indices) >= dimension:
        raise InputError(
            t"{Option('components', components)} exceeds the {dimension} available for this result."
        )
    return Projection(
        projection.points[:, axis_indices],
        projection.existing_points[:, axis_indices],
        [projection.axis_labels[index] for index in axis_indices],
    )


def take_rows(values: Any, row_indices: Int64Array) -> Float64Array:
    """Copy rows of a validated matrix, which need not be in memory."""
    if isinstance(values, RowReader):
        return values.read_rows(row_indices).astype(float)
    return np.asarray(values[row_indices], float)


def _check_components(components: Sequence[int] | None) -> list[int]:
    """Convert two component numbers, which count from 1 as on the axes, to column indices."""
    if components is None:
        return [0, 1]
    if np.shape(components) != (2,):
        raise InputError(
            t"{Option('components')} must be two component numbers, such as (1, 3); got "
            t"{components!r:.60}."
        )
    return [check_integer("components", number, 1) - 1 for number in components]


def _unpack_bits(packed_values: Any) -> Any:
    return np.unpackbits(np.asarray(packed_values, np.uint8), axis=1)


def _use_columns(values: Any, existing_values: Any, column_names: Any) -> Projection:
    points = np.asarray(values, float)
    existing_points = points[:0]
    if existing_values is not None:
        existing_points = np.asarray(existing_values, float)
    if column_names is None:
        column_names = [f"variable {index + 1}" for index in range(values.shape[1])]
    return Projection(points, existing_points, [shorten_label(name) for name in column_names])


def _use_scores(
    result: Selection, values: Any, existing_values: Any, component_count: int
) -> Projection:
    is_scaled = result.parameters.get("scale", False)
    if result.pc is None:
        scores, variance_ratios = _fit_scores(values, result.excluded, component_count, is_scaled)
    else:
        scores = result.pc.copy()
        variance_ratios = result.explained_variance_ratio

    existing_scores = scores[:0] if result.existing_pc is None else result.existing_pc
    unscored_rows = np.flatnonzero(np.isnan(scores[:, 0]))
    if len(unscored_rows) or existing_values is not None:
        score_map = _ScoreMap(values, scores, is_scaled)
        scores[unscored_rows] = score_map.compute_scores(values, unscored_rows)
        if existing_values is not None:
            existing_rows = np.arange(len(existing_values))
            existing_scores = score_map.compute_scores(existing_values, existing_rows)

    axis_labels = [f"PC{index + 1}" for index in range(scores.shape[1])]
    if variance_ratios is not None:
        axis_labels = [
            f"{label} ({100 * ratio:.3g}%)"
            for label, ratio in zip(axis_labels, variance_ratios, strict=True)
        ]
    return Projection(scores, existing_scores, axis_labels)


def _fit_scores(
    values: Any, excluded_rows: Int64Array, component_count: int, scale: bool
) -> tuple[Float64Array, Float64Array | None]:
    """Return up to `component_count` scores of each row, and their explained variance ratios."""
    with execution_context(None, False):
        samples = SampleSet(values, excluded_rows)
        for count in range(component_count, 0, -1):
            try:
                pca = fit_pca(samples.matrix, count, center=True, scale=scale)
            except InputError as error:
                if count == 1 and Option("pc", 1) not in error.options:
                    raise  # The cause is not a rank of zero.
            else:
                scores = pca.compute_scores(samples.matrix, whiten=False)
                return samples.expand_to_input_rows(scores, np.nan), pca.explained_variance_ratio
    return samples.expand_to_input_rows(np.zeros((samples.row_count, 1)), np.nan), None


class _ScoreMap:
    """The affine map from rows to scores, recovered by least squares from the scored rows.

    A result keeps its scores but not its loadings, and this also covers any whitening of them.
    """

    def __init__(self, values: Any, scores: Float64Array, is_scaled: bool) -> None:
        rows = np.flatnonzero(~np.isnan(scores[:, 0]))
        if len(rows) > _REGRESSION_ROW_COUNT:
            rows = np.sort(rows[sample_low_discrepancy_indices(len(rows), _REGRESSION_ROW_COUNT)])
        inputs = take_rows(values, rows)
        self._input_mean = inputs.mean(axis=0)
        self._score_mean = scores[rows].mean(axis=0)
        # With fewer rows than columns, the solution of least norm is the true map only in the
        # units of the PCA.
        units = inputs.std(axis=0) if is_scaled else np.ones(inputs.shape[1])
        units[units == 0] = 1
        weights, *_ = np.linalg.lstsq(
            (inputs - self._input_mean) / units,
            scores[rows] - self._score_mean,
            rcond=_REGRESSION_RELATIVE_TOLERANCE,
        )
        self._weights = weights / units[:, None]

    def compute_scores(self, values: Any, rows: Int64Array) -> Float64Array:
        """Map some rows. One that is not finite gets NaN, and is not drawn."""
        scores = np.empty((len(rows), len(self._score_mean)))
        for batch in make_batches(len(rows), _REGRESSION_ROW_COUNT):
            with np.errstate(invalid="ignore", over="ignore"):
                scores[batch] = (take_rows(values, rows[batch]) - self._input_mean) @ self._weights
        return scores + self._score_mean


def _add_row_index_axis(projection: Projection) -> Projection:
    """Number the rows of X on the second axis, and the existing samples after them."""
    row_count = len(projection.points)
    points = np.concatenate([projection.points, projection.existing_points])
    points = np.column_stack([points, np.arange(len(points))])
    return Projection(points[:row_count], points[row_count:], [*projection.axis_labels, "row"])
