"""Interpretation of column names: wavelengths, ids, and the names that options refer to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import Column, FileFormatError, Option
from ..options import ReadOptions
from .number_parsing import (
    GROUPING_SPACES,
    get_ambiguous_separator,
    parse_number,
    parse_number_any_locale,
)
from .sequences import MIN_TYPICAL_WAVELENGTH, are_integers, is_nearly_monotonic

#: The whole name of an id column. It also matches an empty name.
ID_NAME = re.compile(
    r"(sample|spectrum|specimen|scan|lab|file)?[\W_]*+(id|name|no|nr|number|code)?\W*+"
    r"|index|__index_level_0__|unnamed: 0",
    re.IGNORECASE,
)
#: A word in the name of a column that may hold ids.
ID_WORD = re.compile(r"sample|(\b|_)id(\b|_)", re.IGNORECASE)
#: A word in the name of a wavelength axis.
AXIS_WORD = re.compile(r"wave|\bnm\b|cm-1|lambda|\u03bb|shift|^wl$", re.IGNORECASE)
UNIT = re.compile(r"nm|cm|[\u00b5\u03bcu]m|ppm|ev", re.IGNORECASE)

#: Columns from which a family of numbered names is taken for wavelengths on its own evidence.
MIN_FAMILY_SIZE = 8

_SPECTRAL_UNIT = re.compile(r"nm|cm\W*[1\u00b9]|1/cm")
_FILE_SUFFIX = re.compile(r"\.[a-z]{2,4}$")
_NUMBERED_NAME = re.compile(
    rf"""(?P<prefix>.*?)
    (?P<number>
        (?:^[-+\u2212])?
        (?: ^\d{{1,3}}(?:[{GROUPING_SPACES}]\d{{3}})+ | \d{{1,3}}(?:[.,]\d{{3}})+ | \d+ )
        (?:[.,]\d+)?
        (?:[eE][-+]?\d+)?
    )
    (?P<suffix>\D+1/cm\W?|\D*(?:-1\W?)?)""",
    re.VERBOSE | re.ASCII,
)
_MAX_NUMBERED_NAME_LENGTH = 200
#: A name such as 899.327 has a decimal point, because no wavelength is 899,327.
_MAX_GROUPED_WAVELENGTH = 100_000
_MAX_LISTED_NAMES = 9
_MAX_LISTED_NAME_LENGTH = 40

#: The wavelength of each column of a family, by column index.
type WavelengthFamily = dict[int, float]


class NamePattern(NamedTuple):
    """The text around the number in a column name, without case and spaces."""

    prefix: str
    suffix: str


_BARE_NUMBER = NamePattern("", "")


def split_numbered_name(name: str) -> tuple[NamePattern, str] | None:
    """Split a name such as "X1100 nm" into its pattern and its number, if it has one."""
    if not np.isnan(parse_number_any_locale(name)):
        return _BARE_NUMBER, name
    if len(name) > _MAX_NUMBERED_NAME_LENGTH:
        return None
    match = _NUMBERED_NAME.fullmatch(name)
    if match is None or np.isnan(parse_number_any_locale(match["number"])):
        return None
    prefix = "".join(match["prefix"].lower().split())
    suffix = "".join(match["suffix"].lower().split())
    if _SPECTRAL_UNIT.search(suffix):
        prefix = re.sub(r"\d+", "#", prefix)  # As in "Band 12 (510 nm)".
    return NamePattern(prefix, suffix), match["number"]


def parse_axis(cells: Sequence[str], decimal: str) -> Float64Array:
    """Parse cells that may be wavelengths, with NaN for text.

    A header need not use the `decimal` separator of the data. Where a cell such as 1,041 has two
    readings, the one that makes the numbers monotonic wins, and otherwise `decimal`.
    """
    values = np.array([parse_number_any_locale(cell) for cell in cells])
    if not any(map(get_ambiguous_separator, cells)):
        return values
    is_number = np.isfinite(values)
    readings = []
    for separator in (decimal, "," if decimal == "." else "."):
        reading = np.array([parse_number(cell, separator) for cell in cells], np.float64)
        is_valid = np.isfinite(reading[is_number]).all()
        if is_valid and abs(reading[is_number]).max() < _MAX_GROUPED_WAVELENGTH:
            readings.append(reading)
    monotonic = [reading for reading in readings if is_nearly_monotonic(reading[is_number])]
    return next(iter(monotonic or readings), values)


def find_wavelength_families(
    names: Sequence[str], candidates: Sequence[int], decimal: str = "."
) -> list[WavelengthFamily]:
    """Find each set of `candidates` whose names are wavelengths with a common pattern."""
    number_texts: dict[NamePattern, dict[int, str]] = defaultdict(dict)
    for column in candidates:
        if parts := split_numbered_name(names[column]):
            pattern, number_text = parts
            number_texts[pattern][column] = number_text

    families = []
    has_dominant_family = False
    for pattern, texts in number_texts.items():
        if len(texts) < 2:
            continue
        values = parse_axis(list(texts.values()), decimal)
        if not _are_wavelengths(pattern, values, len(names)):
            continue
        is_dominant = _is_dominant_family(len(values), len(candidates))
        has_dominant_family |= is_dominant
        if is_dominant or _is_spectral_segment(pattern, values):
            families.append(dict(zip(texts, values.tolist(), strict=True)))
    return families if has_dominant_family else []


def _are_wavelengths(pattern: NamePattern, values: Float64Array, column_count: int) -> bool:
    """Distinguish wavelengths from column numbers (V1, VSA10) and file names (plot101.asd)."""
    is_integer = are_integers(values)
    if is_integer and values.min() in (0, 1) and values.max() <= column_count:
        return False
    if pattern == _BARE_NUMBER or UNIT.search(pattern.suffix):
        return True
    if _FILE_SUFFIX.search(pattern.suffix) and not _is_spectral_segment(pattern, values):
        return False
    return bool(not is_integer or values.min() >= MIN_TYPICAL_WAVELENGTH)


def _is_dominant_family(size: int, candidate_count: int) -> bool:
    """Accept a few names, such as logD5.5 and logD7.4, only if they are most of the table."""
    is_large = size >= max(MIN_FAMILY_SIZE, candidate_count / MIN_FAMILY_SIZE)
    return is_large or 2 * size > candidate_count


def _is_spectral_segment(pattern: NamePattern, values: Float64Array) -> bool:
    """Return whether a family is part of a spectrum, however small it is beside the table."""
    if _SPECTRAL_UNIT.search(pattern.suffix):
        return True
    is_large = len(values) >= MIN_FAMILY_SIZE and values.min() >= MIN_TYPICAL_WAVELENGTH
    return bool(is_large and is_nearly_monotonic(values) and not pattern.suffix.startswith("."))


class ColumnRequests(NamedTuple):
    """The indices of the columns that each option names."""

    id: list[int]
    columns: list[int]
    drop: list[int]
    keep_aside: list[int]

    @property
    def excluded(self) -> set[int]:
        """The columns that must not be variables."""
        return {*self.id, *self.drop, *self.keep_aside}


def resolve_column_options(options: ReadOptions, labels: Sequence[str]) -> ColumnRequests:
    """Resolve the four options that name columns."""
    return ColumnRequests(
        *(resolve_columns(name, getattr(options, name), labels) for name in ColumnRequests._fields)
    )


def resolve_columns(option: str, requests: Sequence[str], labels: Sequence[str]) -> list[int]:
    """Resolve names, comma-separated lists of names and ranges FIRST:LAST to column indices."""
    if not requests:
        return []
    indices: dict[str, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        indices[label].append(index)
    for label in list(indices):
        indices.setdefault(collapse_whitespace(label), indices[label])

    def resolve_request(request: str) -> Iterable[int]:
        request = request.strip()
        if len(indices.get(request, ())) > 1:
            raise FileFormatError(
                t"{Option(option)} names {Column(request)}, but several columns have that name."
            )
        if request in indices:
            return indices[request]
        first, _, last = (part.strip() for part in request.partition(":"))
        if first in indices and last in indices:
            start, stop = sorted([indices[first][0], indices[last][0]])
            return range(start, stop + 1)
        if "," in request:
            return [*resolve_request(part) for part in request.split(",")]
        raise FileFormatError(
            t"There is no {Column(request)} for {Option(option)}; the columns are "
            t"{format_column_names(labels)}."
        )

    return list(dict.fromkeys(*resolve_request(request) for request in requests))


def collapse_whitespace(name: str) -> str:
    """Spell a column name as messages do, with one space for a line break or several spaces."""
    return " ".join(name.split())


def make_unique_names(labels: Sequence[str], columns: Iterable[int]) -> dict[int, str]:
    """Name each of `columns`, appending the column number to a label that is repeated."""
    counts = Counter(labels)
    return {
        column: labels[column] + (f" (column {column + 1})" if counts[labels[column]] > 1 else "")
        for column in columns
    }


def format_column_names(labels: Sequence[str]) -> str:
    """List names on one short line."""
    if len(labels) > _MAX_LISTED_NAMES:
        labels = [*labels[:6], "...", *labels[-2:]]
    return ", ".join(collapse_whitespace(label)[:_MAX_LISTED_NAME_LENGTH] for label in labels)
