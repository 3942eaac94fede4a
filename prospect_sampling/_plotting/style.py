"""The colors, axes and text that all plots share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.optional_imports import import_optional_dependency

# Okabe and Ito's palette, which color-blind readers can distinguish.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY_BLUE = "#56B4E9"
VERMILION = "#D55E00"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY_BLUE, VERMILION)
GRAY = "#B4B4B4"
#: The fraction of each axis that stays free for the ids of the outermost points.
ID_MARGIN = 0.1

_PLAIN_TEXT = frozendict(parse_math=False, usetex=False)
_SINGLE_AXES_INCHES = (6.4, 4.8)
_PANEL_WIDTH_INCHES = 4
_PANEL_HEIGHT_INCHES = 3.8
_LEGEND_COLUMN_COUNT = 3
_LEGEND_MARKER_SIZE = 6
#: The height of one row of the legend, in multiples of its font size.
_LEGEND_ROW_HEIGHT = 1.55
_TITLE_PADDING_POINTS = 12
_MAX_LABEL_LENGTH = 24
#: Markers shrink above the first count. Above the second, vector formats store them as an image.
_MAX_FULL_SIZE_MARKERS = 200
_MAX_VECTOR_MARKERS = 5000
_MIN_MARKER_SIZE = 1.5


def resolve_axes(ax: Any, count: int) -> Any:
    """Return `ax` as a flat array of `count` axes, or those of a new figure if it is None."""
    if ax is None:
        pyplot = import_optional_dependency("matplotlib.pyplot", "plot")
        panel_inches = (_PANEL_WIDTH_INCHES * count, _PANEL_HEIGHT_INCHES)
        inches = _SINGLE_AXES_INCHES if count == 1 else panel_inches
        _, ax = pyplot.subplots(1, count, figsize=inches, layout="constrained")
    if np.size(ax) != count:
        raise InputError(t"This plot needs {count} axes, but {Option('ax')} has {np.size(ax)}.")
    return np.ravel(ax)


def scale_marker_size(size: float, marker_count: int) -> float:
    """Reduce `size` for a large `marker_count`, so that dense regions stay legible."""
    factor = min(1, (_MAX_FULL_SIZE_MARKERS / max(marker_count, 1)) ** 0.25)
    return max(size * factor, _MIN_MARKER_SIZE)


def draw_points(
    ax: Any, points: Float64Array, name: str | None, marker: str, size: float, **style: Any
) -> list[Any]:
    """Draw `points`, and return their legend entries: one with their count if they have a name."""
    if not len(points):
        return []
    (line,) = ax.plot(
        *points.T,
        marker,
        markersize=scale_marker_size(size, len(points)),
        rasterized=len(points) > _MAX_VECTOR_MARKERS,
        **style,
    )
    if name is None:
        return []
    line.set_label(f"{name} ({len(points):,})")
    return [line]


def shorten_label(label: object) -> str:
    """Return a user's label as one short line. Its end is kept, because ids often differ there."""
    text = " ".join(str(label).split())
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    half_length = _MAX_LABEL_LENGTH // 2
    return f"{text[: half_length - 1]}\N{HORIZONTAL ELLIPSIS}{text[-half_length:]}"


def resolve_ids(ids: Any, labels: Any, row_count: int) -> Sequence[object] | None:
    """Return one id per row, or None. True stands for the pandas `labels`, or else the indices."""
    if ids is None or ids is False:
        return None
    if ids is True:
        return range(row_count) if labels is None else list(labels)
    row_ids = list(ids) if np.iterable(ids) and not isinstance(ids, str) else []
    if len(row_ids) != row_count:
        raise InputError(t"{Option('ids')} must be True, or one id for each of {row_count} rows.")
    return row_ids


def annotate_rows(
    ax: Any, ids: Sequence[object], row_indices: Int64Array, points: Float64Array
) -> None:
    """Write the id of each of `row_indices` beside the corresponding row of `points`."""
    if ax.get_autoscale_on():
        ax.margins(ID_MARGIN)
    for row, point in zip(row_indices.tolist(), points, strict=True):
        ax.annotate(
            shorten_label(ids[row]),
            point,
            xytext=(3, 3),
            textcoords="offset points",
            fontsize="x-small",
            **_PLAIN_TEXT,
        )


def label_axes(ax: Any, x_label: str, y_label: str) -> None:
    """Set both axis labels."""
    ax.set_xlabel(x_label, **_PLAIN_TEXT)
    ax.set_ylabel(y_label, **_PLAIN_TEXT)


def add_title(ax: Any, title: str, legend_lines: Sequence[Any] = ()) -> None:
    """Set the title. A legend of `legend_lines` goes below it, where it covers no data."""
    if not legend_lines:
        ax.set_title(title, **_PLAIN_TEXT)
        return
    legend = ax.legend(
        legend_lines,
        [line.get_label() for line in legend_lines],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=_LEGEND_COLUMN_COUNT,
        frameon=False,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
        handletextpad=0.4,
    )
    for handle in legend.legend_handles:
        handle.set(markersize=_LEGEND_MARKER_SIZE, alpha=1)
    for text in legend.get_texts():
        text.set(**_PLAIN_TEXT)
    row_count = math.ceil(len(legend_lines) / _LEGEND_COLUMN_COUNT)
    legend_height = row_count * _LEGEND_ROW_HEIGHT * legend.get_texts()[0].get_fontsize()
    ax.set_title(title, pad=_TITLE_PADDING_POINTS + legend_height, **_PLAIN_TEXT)
