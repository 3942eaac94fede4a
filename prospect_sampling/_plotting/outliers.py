"""The plot of `OutlierScores`."""

from typing import Any

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.validation import check_choice
from .._diagnostics.outliers import GLOBAL_H_LIMIT, NEIGHBORHOOD_H_LIMIT, OutlierScores
from . import style

_AXIS_LABELS = frozendict(
    global_h="global H", neighborhood_h="neighborhood H", residual="residual (Q)"
)
_MAX_ID_LABELS = 20
#: The width and height of a typical label, as fractions of the axes.
_LABEL_EXTENT = (0.1, 0.04)
#: An axis is logarithmic above its limit if a score exceeds this multiple of the limit.
_MAX_LINEAR_RANGE = 10


def plot_outlier_scores(
    scores: OutlierScores, ax: Any, *, y: str, ids: Any, title: str | None
) -> Any:
    """Draw the score named `y` against the global H."""
    check_choice("y", y, ["neighborhood_h", "residual"])
    row_ids = style.resolve_ids(ids, scores.labels, len(scores.global_h))
    (ax,) = style.resolve_axes(ax, 1)
    points = np.column_stack([scores.global_h, getattr(scores, y)])
    # Every comparison with the NaN of an excluded row is false, so it is in none of the sets.
    is_outside = scores.global_h > GLOBAL_H_LIMIT
    is_unexplained = (scores.residual > scores.residual_limit) & ~is_outside
    is_isolated = (scores.neighborhood_h > NEIGHBORHOOD_H_LIMIT) & ~is_outside & ~is_unexplained
    is_flagged = is_outside | is_unexplained | is_isolated
    is_scored = scores.nearest_index >= 0
    ordinary_points = points[is_scored & ~is_flagged]
    legend_lines = [
        *style.draw_points(ax, ordinary_points, "within limits", "o", 4, color=style.GRAY),
        *style.draw_points(ax, points[is_isolated], "no neighbor", "^", 6, color=style.BLUE),
        *style.draw_points(ax, points[is_unexplained], "large residual", "s", 5, color=style.GREEN),
        *style.draw_points(ax, points[is_outside], "outlier", "x", 6, color=style.VERMILION),
    ]

    y_limit = NEIGHBORHOOD_H_LIMIT if y == "neighborhood_h" else scores.residual_limit
    _draw_limit(ax.axvline, ax.set_xscale, ax.xaxis, points[:, 0], GLOBAL_H_LIMIT)
    if 0 < y_limit < np.inf:
        _draw_limit(ax.axhline, ax.set_yscale, ax.yaxis, points[:, 1], y_limit)
    ax.margins(style.ID_MARGIN)
    ax.set_xlim(left=0)
    ax.set_ylim(bottom=0)

    if row_ids is not None:
        flagged_rows = _sort_by_severity(scores, np.flatnonzero(is_flagged))
        labeled_rows = flagged_rows[_find_separated_points(ax, points[flagged_rows])]
        style.annotate_rows(ax, row_ids, labeled_rows, points[labeled_rows])
    if title is None:
        title = f"Outlier scores: {is_scored.sum():,} samples, pc={scores.component_count}"
    style.label_axes(ax, _AXIS_LABELS["global_h"], _AXIS_LABELS[y])
    style.add_title(ax, title, legend_lines)
    return ax


def _sort_by_severity(scores: OutlierScores, rows: Int64Array) -> Int64Array:
    """Sort rows by their largest ratio of a score to its limit, descending."""
    with np.errstate(divide="ignore", invalid="ignore"):  # The residual limit can underflow.
        ratios = [
            scores.global_h[rows] / GLOBAL_H_LIMIT,
            scores.neighborhood_h[rows] / NEIGHBORHOOD_H_LIMIT,
            scores.residual[rows] / scores.residual_limit,
        ]
    return rows[np.argsort(-np.fmax.reduce(ratios), kind="stable")]


def _find_separated_points(ax: Any, points: Float64Array) -> list[int]:
    """Choose points in order, skipping each whose label would overlap that of an earlier one."""
    positions = (ax.transScale + ax.transLimits).transform(points)
    is_available = np.ones(len(points), bool)
    indices: list[int] = []
    while is_available.any() and len(indices) < _MAX_ID_LABELS:
        indices.append(int(is_available.argmax()))
        is_available &= (abs(positions - positions[indices[-1]]) > _LABEL_EXTENT).any(axis=1)
    return indices


def _draw_limit(
    draw_line: Any, set_scale: Any, axis: Any, values: Float64Array, limit: float
) -> None:
    """Draw a limit, and keep the values below it legible beside an extreme one."""
    draw_line(limit, color="black", linestyle=":", linewidth=1)
    if np.nanmax(values) > _MAX_LINEAR_RANGE * limit:
        set_scale("symlog", linthresh=limit)
        axis.set_major_formatter("{x:g}")
