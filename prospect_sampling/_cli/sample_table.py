"""The samples of one input, as the library functions receive them."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Array, BoolArray, Float64Array, Int64Array
from .._base.exceptions import Column, InputError, Option
from .._io.spectra import Spectra
from .._io.tabular.column_names import collapse_whitespace
from .._io.tabular.number_parsing import MISSING_VALUES, parse_number, parse_number_any_locale


class ExclusionReason(StrEnum):
    """Why a sample is excluded. The values appear in the report."""

    REQUESTED = "on request"
    INCOMPLETE = "missing values"
    OUTLIER = "outlier"


@dataclass(frozen=True, eq=False, kw_only=True)
class SampleTable:
    """A matrix with one row per sample, and what identifies its rows and columns.

    Each stage of the preparation returns a new table. `spectra` remains as it was read.
    """

    #: The input's name in messages.
    name: str
    spectra: Spectra
    X: Array
    #: One id per row of `X`, or None if the samples are known only by number.
    ids: Sequence[str] | None
    #: The name and the wavelength of each column of `X`.
    columns: Sequence[str]
    wavelengths: Float64Array | None
    #: The wavelengths that ``--range`` removed, ascending.
    removed_wavelengths: Float64Array = field(default_factory=lambda: np.empty(0))
    #: The excluded rows of `X`. A row has only its first reason.
    exclusions: Mapping[ExclusionReason, Int64Array] = frozendict()
    #: For each row of `X`, the rows of `spectra` that it averages. None without ``--replicates``.
    scan_indices: Sequence[list[int]] | None = None

    @classmethod
    def from_spectra(cls, name: str, spectra: Spectra) -> Self:
        """Make the table of unprocessed scans."""
        return cls(
            name=name,
            spectra=spectra,
            X=spectra.X,
            ids=spectra.ids,
            columns=spectra.columns,
            wavelengths=spectra.wavelengths,
        )

    def __len__(self) -> int:
        return len(self.X)

    @functools.cached_property
    def is_included(self) -> BoolArray:
        """The mask of the rows that are not excluded."""
        mask = np.ones(len(self), bool)
        for indices in self.exclusions.values():
            mask[indices] = False
        return mask

    @property
    def excluded_indices(self) -> Int64Array:
        """The excluded rows, ascending."""
        return np.flatnonzero(~self.is_included)

    @property
    def included_count(self) -> int:
        """The number of rows that are not excluded."""
        return int(self.is_included.sum())

    def exclude_rows(self, indices: ArrayLike, reason: ExclusionReason) -> Self:
        """Return a table in which the rows at `indices` are excluded too."""
        new_indices = np.unique(np.asarray(indices, np.int64))
        new_indices = new_indices[self.is_included[new_indices]]
        if not len(new_indices):
            return self
        all_indices = np.union1d(self.exclusions.get(reason, new_indices), new_indices)
        return replace(self, exclusions={**self.exclusions, reason: all_indices})

    def get_id(self, index: int) -> str:
        """Return a sample's id, or else its number from 1."""
        return self.ids[index] if self.ids else str(index + 1)

    def describe_row(self, index: int) -> str:
        """Name a sample for a message."""
        id_text = f" (id {self.ids[index]!r})" if self.ids else ""
        return f"sample {index + 1}{id_text} of {self.name}"

    def get_scan_indices(self, indices: Iterable[int]) -> list[int]:
        """Return the rows of `spectra` that the samples at `indices` consist of."""
        if self.scan_indices is None:
            return list(indices)
        return [*self.scan_indices[index] for index in indices]

    def resolve_column_name(self, name: str) -> str:
        """Return the input's spelling of a column name, which may contain line breaks."""
        name = name.strip()
        names = self.spectra.all_columns
        if name in names:
            return name
        return next((each for each in names if collapse_whitespace(each) == name), name)

    def get_scan_column(self, name: str) -> Sequence[str]:
        """Return the cells of a column that is not a variable, one per row of `spectra`."""
        name = self.resolve_column_name(name)
        if name in self.spectra.other:
            return self.spectra.other[name]
        if name == self.spectra.id_column and self.spectra.ids:
            return self.spectra.ids
        raise InputError(t"{self.name}: {name!r} is not the name of exactly one column.")

    def get_display_column(self, name: str) -> Sequence[str]:
        """Return a column with one cell per sample. Scans that differ are listed with commas."""
        cells = self.get_scan_column(name)
        if self.scan_indices is None:
            return cells
        return [", ".join(_get_distinct_cells(cells, scans)) for scans in self.scan_indices]

    def get_labels(self, name: str) -> list[str]:
        """Return a column of group or class labels, on which a sample's scans must agree."""
        cells = self.get_scan_column(name)
        if self.scan_indices is None:
            return [cell.strip() for cell in cells]
        labels = []
        for index, scans in enumerate(self.scan_indices):
            first_label, *other_labels = _get_distinct_cells(cells, scans) or [""]
            if other_labels and self.is_included[index]:
                raise InputError(
                    t"The scans of {self.describe_row(index)} have different labels in "
                    t"{Column(name)}: {first_label!r} and {other_labels[0]!r}."
                )
            labels.append(first_label)
        return labels

    def find_unlabeled_rows(self, name: str) -> Int64Array:
        """Return the included samples of which no scan has a value in a column."""
        is_missing = [cell.strip() in MISSING_VALUES for cell in self.get_display_column(name)]
        return np.flatnonzero(self.is_included & is_missing)

    def has_numbers(self, name: str) -> bool:
        """Return whether any cell of a column is a number."""
        return any(np.isfinite(self._parse_cell(cell)) for cell in set(self.get_scan_column(name)))

    def parse_response(self, name: str) -> Float64Array:
        """Return a column as numbers: the mean over each sample's scans, or NaN if excluded."""
        cells = self.get_scan_column(name)
        response = np.full(len(self), np.nan)
        for index in np.flatnonzero(self.is_included).tolist():
            values = []
            for scan in self.get_scan_indices([index]):
                if cells[scan].strip() in MISSING_VALUES:
                    continue
                value = self._parse_cell(cells[scan])
                if not math.isfinite(value):
                    raise InputError(
                        t"The value {cells[scan]!r:.40} in {Column(name)} for "
                        t"{self.describe_row(index)} is not a number. Correct it, or exclude the "
                        t"sample with {Option('exclude')}."
                    )
                values.append(value)
            response[index] = sum(values) / len(values)
        return response

    def _parse_cell(self, cell: str) -> float:
        value = parse_number(cell, self.spectra.decimal)
        return parse_number_any_locale(cell) if value is None else value


def _get_distinct_cells(cells: Sequence[str], indices: Iterable[int]) -> list[str]:
    """Return the cells at `indices` that are not missing, without repeats."""
    distinct_cells = dict.fromkeys(cells[index].strip() for index in indices)
    return [cell for cell in distinct_cells if cell not in MISSING_VALUES]
