"""The sets of rows that a plot of a selection distinguishes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Int64Array
from .._base.optional_imports import import_optional_dependency
from .._base.results import Selection
from .._inputs.row_index_map import RowIndexMap
from .style import GRAY, PALETTE, shorten_label

#: Further ids would overlap until none is legible, and each takes a millisecond to lay out.
MAX_ID_LABELS = 100
#: Classes beyond this count, the smallest, share one color and one legend entry.
_MAX_CLASS_COLORS = 18


class ClassLayer(NamedTuple):
    """The rows of one class, with its legend text and color."""

    name: str
    color: Any
    rows: Int64Array


class SelectionLayers(NamedTuple):
    """A result and the options that label its rows. All indices are positions in X."""

    result: Selection
    #: The `test` rows of `duplex`, and any rows that were held out before the selection.
    validation_rows: Int64Array
    #: The excluded rows, other than `validation_rows`.
    excluded_rows: Int64Array
    classes: list[ClassLayer]
    ids: Sequence[object] | None


def split_classes(rows: RowIndexMap, classes: Any) -> list[ClassLayer]:
    """Return a layer for each class among the included rows, the largest first."""
    if classes is None:
        return []
    codes, labels = rows.encode_labels("classes", classes)
    codes_by_size = np.argsort(-np.bincount(codes), kind="stable")
    colors = _get_class_colors(len(labels))
    layers = [
        ClassLayer(shorten_label(labels[code]), color, rows.included_indices[codes == code])
        for code, color in zip(codes_by_size, colors, strict=False)
    ]
    other_codes = codes_by_size[len(colors) :]
    if len(other_codes):
        other_rows = rows.included_indices[np.isin(codes, other_codes)]
        layers.insert(0, ClassLayer("other classes", GRAY, other_rows))
    return layers


def _get_class_colors(class_count: int) -> Sequence[Any]:
    if class_count <= len(PALETTE):
        return PALETTE
    colors = import_optional_dependency("matplotlib", "plot").color_sequences["tab20"]
    dark_colors_first = colors[0::2] + colors[1::2]
    return [color for color in dark_colors_first if len(set(color)) > 1][:_MAX_CLASS_COLORS]
