"""The spectra plot: the selected rows as curves, over a sample of the others."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.results import HonigsSelection
from .._base.slicing import sample_low_discrepancy_indices
from .._inputs.conversion import to_numeric_array
from .._inputs.sample_set import SampleSet
from . import style
from .layers import MAX_ID_LABELS, SelectionLayers
from .projection import take_rows

#: The curves of one set at most. More would be slow to draw, and look the same.
_MAX_CURVE_COUNT = 300
_BACKGROUND_LINE_WIDTH = 0.4
_FOREGROUND_LINE_WIDTH = 0.9


class XAxis(NamedTuple):
    """The position of each column on the horizontal axis."""

    values: Float64Array
    label: str


def resolve_x_axis(wavelengths: Any, samples: SampleSet) -> XAxis:
    """Use `wavelengths`; else the column labels, if they are numbers; else the column indices."""
    column_count = samples.values.shape[1]
    if wavelengths is not None:
        wavelengths = to_numeric_array("wavelengths", wavelengths)
        if wavelengths.shape != (column_count,):
            raise InputError(
                t"{Option('wavelengths')} has shape {wavelengths.shape}, but X has "
                t"{column_count} columns."
            )
        return XAxis(wavelengths.astype(float), "wavelength")
    if samples.column_labels is not None:
        with suppress(TypeError, ValueError):
            return XAxis(np.array(samples.column_labels, float), "wavelength")
    return XAxis(np.arange(column_count, dtype=float), "column")


def plot_spectra(
    ax: Any, layers: SelectionLayers, samples: SampleSet, x_axis: XAxis, title: str
) -> Any:
    """Draw each set, and for `honigs` the band of each selected row."""
    result = layers.result
    values = samples.values
    existing_values = samples.existing_values
    x = x_axis.values
    legend_lines = []

    def draw_set(matrix: Any, rows: Int64Array, name: str, color: Any, width: float) -> None:
        if len(rows):
            lines = ax.plot(x, take_rows(matrix, _sample_rows(rows)).T, color=color, lw=width)
            lines[0].set_label(f"{name} ({len(rows):,})")
            legend_lines.append(lines[0])

    validation_rows = layers.validation_rows
    named_rows = np.concatenate([result.model, validation_rows, layers.excluded_rows])
    other_rows = np.setdiff1d(np.arange(result.n_samples), named_rows)
    draw_set(values, other_rows, "others", style.GRAY, _BACKGROUND_LINE_WIDTH)
    if existing_values is not None:
        existing_rows = np.arange(len(existing_values))
        draw_set(existing_values, existing_rows, "existing", "dimgray", _BACKGROUND_LINE_WIDTH)
    validation_color = "black" if layers.classes else style.ORANGE
    draw_set(values, validation_rows, "validation", validation_color, _BACKGROUND_LINE_WIDTH)
    if layers.classes:
        for layer in layers.classes:
            class_rows = np.intersect1d(layer.rows, result.model)
            draw_set(values, class_rows, layer.name, layer.color, _FOREGROUND_LINE_WIDTH)
    else:
        draw_set(values, result.model, "calibration", style.BLUE, _FOREGROUND_LINE_WIDTH)

    labeled_rows = result.model[:MAX_ID_LABELS]
    if isinstance(result, HonigsSelection):
        label_points = _get_curve_points(x, values, result.model, result.bands)
        legend_lines += style.draw_points(
            ax, label_points, "selected bands", "v", 6, color=style.VERMILION, mec="black", mew=0.4
        )
    else:
        last_columns = np.full(len(labeled_rows), x.argmax())
        label_points = _get_curve_points(x, values, labeled_rows, last_columns)
    if layers.ids is not None:
        style.annotate_rows(ax, layers.ids, labeled_rows, label_points[:MAX_ID_LABELS])
    style.label_axes(ax, x_axis.label, "value")
    style.add_title(ax, title, legend_lines)
    return ax


def _sample_rows(rows: Int64Array) -> Int64Array:
    if len(rows) <= _MAX_CURVE_COUNT:
        return rows
    return rows[np.unique(sample_low_discrepancy_indices(len(rows), _MAX_CURVE_COUNT))]


def _get_curve_points(
    x: Float64Array, values: Any, rows: Int64Array, columns: Int64Array
) -> Float64Array:
    """Return the point of each row's curve at the corresponding column."""
    return np.column_stack([x[columns], take_rows(values, rows)[np.arange(len(rows)), columns]])
