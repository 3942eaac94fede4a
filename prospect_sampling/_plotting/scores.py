"""The score plot: every row as a point, marked by its set and colored by its class or cell."""

from typing import Any

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.results import (
    FacilityLocationSelection,
    MaxMinSelection,
    NaesSelection,
    Selection,
    VoronoiSelection,
)
from . import style
from .layers import MAX_ID_LABELS, SelectionLayers
from .projection import Projection

_BACKGROUND_MARKER_SIZE = 4
#: Assigning colors takes quadratic time, so further cells take them in cyclic order.
_MAX_CONTRASTED_CELLS = 2000


def plot_scores(ax: Any, layers: SelectionLayers, projection: Projection, title: str) -> Any:
    """Draw the rows of X, then the existing samples, then each set of the selection."""
    result = layers.result
    points = projection.points
    cells = _get_cells(result)
    model_name = "calibration"
    if layers.classes:
        legend_lines = _draw_classes(ax, points, layers)
        model_style = {"markerfacecolor": "none", "markeredgecolor": "black"}
    elif cells is not None:
        legend_lines = []
        _draw_cells(ax, points, result, cells)
        model_name += ", one per cluster" if isinstance(result, NaesSelection) else ", one per cell"
        model_style = {"color": "black", "markeredgecolor": "white"}
    else:
        legend_lines = style.draw_points(
            ax, points, "all", "o", _BACKGROUND_MARKER_SIZE, color=style.GRAY, markeredgewidth=0
        )
        model_style = {"color": style.BLUE, "markeredgecolor": "white"}

    def draw_set(
        set_points: Float64Array, name: str, marker: str, size: float, **look: Any
    ) -> None:
        legend_lines.extend(style.draw_points(ax, set_points, name, marker, size, **look))

    validation_points = points[layers.validation_rows]
    # Where colors stand for classes or cells, the sets must not reuse them.
    is_colored = bool(layers.classes) or cells is not None
    outline = {"markeredgecolor": "black", "markeredgewidth": 0.5}
    existing_color = "dimgray" if is_colored else style.PURPLE
    validation_color = "none" if is_colored else style.ORANGE
    excluded_color = "black" if is_colored else style.VERMILION
    draw_set(projection.existing_points, "existing", "D", 5, color=existing_color, **outline)
    draw_set(validation_points, "validation", "^", 7, mfc=validation_color, **outline)
    draw_set(points[result.model], model_name, "o", 6.5, markeredgewidth=0.7, **model_style)
    if isinstance(result, MaxMinSelection | FacilityLocationSelection):
        init_color = "black" if is_colored else style.GREEN
        draw_set(points[result.init], "initial", "s", 10, color=init_color, markerfacecolor="none")
    draw_set(points[layers.excluded_rows], "excluded", "x", 5, color=excluded_color)

    if layers.ids is not None:
        labeled_rows = result.model[:MAX_ID_LABELS]
        style.annotate_rows(ax, layers.ids, labeled_rows, points[labeled_rows])
    style.label_axes(ax, *projection.axis_labels)
    style.add_title(ax, title, legend_lines)
    return ax


def _get_cells(result: Selection) -> Int64Array | None:
    """Return the position in `model` of each row's representative, if the result records it."""
    if isinstance(result, NaesSelection):
        return result.cluster
    if isinstance(result, VoronoiSelection | FacilityLocationSelection):
        return result.cell
    return None


def _draw_colored_rows(
    ax: Any, points: Float64Array, rows: Int64Array, name: str | None, color: Any
) -> list[Any]:
    """Draw one color, with a marker size that is the same for all colors."""
    legend_lines = style.draw_points(
        ax, points[rows], name, "o", _BACKGROUND_MARKER_SIZE, color=color, markeredgewidth=0
    )
    if len(rows):
        size = style.scale_marker_size(_BACKGROUND_MARKER_SIZE + 1, len(points))
        ax.lines[-1].set(markersize=size, alpha=0.8)
    return legend_lines


def _draw_classes(ax: Any, points: Float64Array, layers: SelectionLayers) -> list[Any]:
    return [
        *_draw_colored_rows(ax, points, layer.rows, layer.name, layer.color)
        for layer in layers.classes
    ]


def _draw_cells(ax: Any, points: Float64Array, result: Selection, cells: Int64Array) -> None:
    is_in_no_cell = cells < 0
    unassigned_rows = np.setdiff1d(np.flatnonzero(is_in_no_cell), result.excluded)
    _draw_colored_rows(ax, points, unassigned_rows, None, style.GRAY)
    cell_colors = _assign_contrasting_colors(points[result.model])
    for color_index, color in enumerate(style.PALETTE):
        rows = np.flatnonzero(np.isin(cells, np.flatnonzero(cell_colors == color_index)))
        _draw_colored_rows(ax, points, rows, None, color)


def _assign_contrasting_colors(centers: Float64Array) -> Int64Array:
    """Give each center, in order, the palette index whose nearest earlier use is farthest away."""
    color_indices = np.arange(len(centers)) % len(style.PALETTE)
    if not len(centers):
        return color_indices
    extents = np.ptp(centers, axis=0)
    scaled_centers = centers[:_MAX_CONTRASTED_CELLS] / np.where(extents > 0, extents, 1)
    distances_to_color = np.full((len(style.PALETTE), len(scaled_centers)), np.inf)
    for index, center in enumerate(scaled_centers):
        color_index = distances_to_color[:, index].argmax()
        color_indices[index] = color_index
        distances = np.hypot(*(scaled_centers - center).T)
        distances_to_color[color_index] = np.minimum(distances_to_color[color_index], distances)
    return color_indices
