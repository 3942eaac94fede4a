"""The validated options that every reader receives."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.exceptions import InputTypeError, Option

type ColumnNames = str | int | Sequence[str | int]


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_spectra` that apply to each file. See there for their meaning."""

    id: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep_aside: tuple[str, ...] = ()
    skip_rows: int = 0
    header: bool | None = None
    transpose: bool = False
    sheet: str | int | None = None
    variable: str | None = None
    decimal: str | None = None
    drop_incomplete: bool = False
    #: Whether the file is one of several, or comes from a directory.
    is_collection: bool = False

    @property
    def names_columns(self) -> bool:
        """Whether any option refers to a column."""
        return bool(self.id or self.columns or self.drop or self.keep_aside)


def check_column_names(option: str, value: ColumnNames | None) -> tuple[str, ...]:
    """Convert one column name or an iterable of them to a tuple of strings."""
    if value is None or (isinstance(value, str) and not value):
        return ()
    if isinstance(value, str | int):
        return (str(value),)
    try:
        return tuple(map(str, value))
    except TypeError:
        raise InputTypeError(
            t"{Option(option)} must be a column name or a list of names; got {value!r:.60}."
        ) from None
