"""Detection of a table that has one sample per column."""

import itertools

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import Column, FileFormatError, Option
from .column_names import (
    AXIS_WORD,
    ID_WORD,
    UNIT,
    WavelengthFamily,
    find_wavelength_families,
)
from .header_detection import TableHead
from .sequences import is_consecutive, is_nearly_monotonic, is_wavelength_grid

#: The leading columns that are searched for wavelengths.
_AXIS_COLUMN_COUNT = 3
_MIN_AXIS_LENGTH = 4
_MIN_WAVELENGTH_FRACTION = 0.7
#: A spectrum changes at least this many times less between wavelengths than between samples.
_MIN_SMOOTHNESS_RATIO = 3


def check_orientation(
    head: TableHead, numeric_columns: list[int], families: list[WavelengthFamily], transpose: bool
) -> None:
    """Reject a table whose wavelengths run down one of its first columns.

    `families` are the wavelengths in the header, and `transpose` is the caller's option.
    """
    if transpose and families:
        return
    filled_columns = (column for column in range(head.column_count) if any(head.get_cells(column)))
    for column in itertools.islice(filled_columns, _AXIS_COLUMN_COUNT):
        later_columns = [other for other in numeric_columns if other > column]
        if not is_axis_column(head, column, later_columns, families):
            continue
        if transpose:
            raise FileFormatError(
                t"The file already has one sample per row. Omit {Option('transpose')}."
            )
        raise FileFormatError(
            t"The values in {Column(head.labels[column])} look like wavelengths, with one sample "
            t"per column. Pass {Option('transpose', True)}. If they are not, name the ids with "
            t"{Option('id')} or the variables with {Option('columns')}."
        )


def is_axis_column(
    head: TableHead, column: int, later_columns: list[int], header_families: list[WavelengthFamily]
) -> bool:
    """Return whether `column` holds the wavelengths of spectra in `later_columns`."""
    cells = head.get_cells(column)
    if len(cells) < _MIN_AXIS_LENGTH or not later_columns:
        return False
    families = find_wavelength_families(cells, range(len(cells)), head.decimal)
    if len(families) != 1 or len(families[0]) < _MIN_WAVELENGTH_FRACTION * len(cells):
        return False
    rows = list(families[0])
    axis = np.array(list(families[0].values()))
    if not is_nearly_monotonic(axis):
        return False
    if has_unit(cells[rows[-1]]):
        return True
    if len(later_columns) == 1:
        return has_axis_name(head.labels[column]) or is_wavelength_grid(axis)

    values = np.nan_to_num(head.values[rows][:, later_columns])
    vertical_step = _compute_median_step(values, axis=0)
    horizontal_step = _compute_median_step(values, axis=1)
    if has_axis_name(head.labels[column]):
        # "Wavelength" may also be the corner cell above serial ids.
        has_serial_ids = bool(header_families) and is_consecutive(axis)
        if not has_serial_ids or vertical_step <= horizontal_step:
            return True
    if is_wavelength_grid(axis):
        if not header_families:
            return True
        if vertical_step < horizontal_step and any(map(_is_serial_family, header_families)):
            return True
    is_smooth_down = _MIN_SMOOTHNESS_RATIO * vertical_step < horizontal_step
    have_common_scale = horizontal_step < np.median(abs(values)) / 2
    return bool(is_smooth_down and have_common_scale)


def has_axis_name(name: str) -> bool:
    """Return whether a column's name mentions wavelengths, and not ids."""
    return bool(AXIS_WORD.search(name) and not ID_WORD.search(name))


def has_unit(cell: str) -> bool:
    """Return whether a cell is a number followed by a unit, such as "400 nm"."""
    return bool(UNIT.search(cell) and not cell[:1].isalpha())


def _is_serial_family(family: WavelengthFamily) -> bool:
    """Return whether a header's numbers are consecutive, as sample numbers are."""
    return is_consecutive(np.array(list(family.values())))


def _compute_median_step(values: Float64Array, axis: int) -> float:
    return float(np.median(abs(np.diff(values, axis=axis))))
