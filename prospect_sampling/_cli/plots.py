"""The figures of ``--plot`` and ``--report``. They use no pyplot, and so need no display."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from .._base.optional_imports import import_optional_dependency
from .._diagnostics.outliers import OutlierScores
from .._diagnostics.size_curve import SizeCurve
from .._plotting.selection import plot_selection
from .._samplers.registry import PlotKind
from .sample_table import SampleTable
from .selection import SelectionOutcome

_DOTS_PER_INCH = 150
_SINGLE_PANEL_INCHES = (7.0, 4.2)
_PANEL_WIDTH_INCHES = 4.0
_PANEL_HEIGHT_INCHES = 3.6


def _make_axes(panel_count: int) -> Any:
    size = _SINGLE_PANEL_INCHES
    if panel_count > 1:
        size = (_PANEL_WIDTH_INCHES * panel_count, _PANEL_HEIGHT_INCHES)
    figure = import_optional_dependency("matplotlib.figure", "plot").Figure(
        size, layout="constrained"
    )
    return figure.subplots(1, panel_count)


def _get_figure(axes: Any) -> Any:
    return np.ravel(axes)[0].figure


def draw_selection(
    outcome: SelectionOutcome, X: Any, kind: PlotKind, title: str | None = None
) -> Any:
    """Return the figure of a selection."""
    axes = _make_axes(2 if kind == "leverage" else 1)
    library = outcome.inputs.library
    plot_selection(
        outcome.result,
        X,
        axes,
        kind=kind,
        title=title,
        classes=outcome.classes,
        existing=None if library is None else library.X,
        validation=outcome.validation_indices,
        wavelengths=outcome.inputs.samples.wavelengths,
    )
    return _get_figure(axes)


def draw_outlier_scores(scores: OutlierScores, samples: SampleTable) -> Any:
    """Return the figure of outlier scores."""
    ids = samples.ids or np.arange(1, len(samples) + 1)
    return _get_figure(scores.plot(_make_axes(1), ids=ids))


def draw_size_curve(curve: SizeCurve) -> Any:
    """Return the figure of a size curve."""
    return _get_figure(curve.plot(_make_axes(3)))


def save_figure(figure: Any, path: Path) -> None:
    """Write a figure in the format of the suffix of `path`."""
    figure.savefig(path, dpi=_DOTS_PER_INCH)


def encode_png(figure: Any) -> bytes:
    """Return a figure as PNG."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
    return buffer.getvalue()
