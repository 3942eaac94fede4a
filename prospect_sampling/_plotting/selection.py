"""The entry point of `Selection.plot`, which documents the arguments."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from .._base.exceptions import InputError, Option
from .._base.results import DuplexSelection, HonigsSelection, PuchweinSelection, Selection
from .._base.validation import check_choice
from .._diagnostics.result_inputs import convert_result_input
from .._inputs.row_index_map import RowIndexMap
from .._samplers.registry import SAMPLERS, PlotKind
from .layers import SelectionLayers, split_classes
from .leverage import plot_leverage
from .projection import project_to_2d
from .scores import plot_scores
from .spectra import plot_spectra, resolve_x_axis
from .style import resolve_axes, resolve_ids


def plot_selection(
    result: Selection,
    X: Any,
    ax: Any = None,
    *,
    kind: PlotKind | Literal["auto"] = "auto",
    components: Sequence[int] | None = None,
    classes: Any = None,
    ids: Any = None,
    existing: Any = None,
    validation: Any = None,
    wavelengths: Any = None,
    title: str | None = None,
) -> Any:
    """Validate the arguments, draw the plot, and return its axes."""
    check_choice("kind", kind, ["auto", *get_args(PlotKind.__value__)])
    samples = convert_result_input(result, X, existing)
    if kind == "auto":
        kind = _get_default_kind(result)
    if title is None:
        title = _format_default_title(result)
    if kind == "leverage":
        if not isinstance(result, PuchweinSelection):
            raise InputError(t"{Option('kind', kind)} needs a result of puchwein.")
        return plot_leverage(resolve_axes(ax, 2), result, title)

    validation_rows = samples.to_input_indices("validation", validation)
    if isinstance(result, DuplexSelection):
        validation_rows = np.concatenate([result.test, validation_rows])
    included_rows = RowIndexMap(result.n_samples, result.excluded, samples.labels)
    layers = SelectionLayers(
        result=result,
        validation_rows=validation_rows,
        excluded_rows=np.setdiff1d(result.excluded, validation_rows),
        classes=split_classes(included_rows, classes),
        ids=resolve_ids(samples.check_row_order("ids", ids), samples.labels, result.n_samples),
    )
    if kind == "spectra":
        x_axis = resolve_x_axis(wavelengths, samples)
        (ax,) = resolve_axes(ax, 1)
        return plot_spectra(ax, layers, samples, x_axis, title)
    projection = project_to_2d(result, samples, components)
    (ax,) = resolve_axes(ax, 1)
    return plot_scores(ax, layers, projection, title)


def _get_default_kind(result: Selection) -> PlotKind:
    """Look up the sampler's plot. Results pickled by version 0.1 do not name their sampler."""
    if spec := SAMPLERS.get(result.parameters.get("function", "")):
        return spec.plot_kind
    if isinstance(result, PuchweinSelection):
        return "leverage"
    return "spectra" if isinstance(result, HonigsSelection) else "scores"


def _format_default_title(result: Selection) -> str:
    counts = f"{len(result.model):,} of {result.n_samples:,} samples"
    function_name = result.parameters.get("function")
    return f"{function_name}: {counts}" if function_name else counts
