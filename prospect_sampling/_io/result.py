"""`Spectra`, the result of `read_spectra`."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
lazy import hashlib

from .._base.array_types import Array, Float64Array, Int64Array
from .tabular.column_names import format_column_names


@dataclass(frozen=True, eq=False, repr=False)
class Spectra:
    """The samples that `read_spectra` read, with their metadata.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_variables)
        The variables, with NaN for missing values. For a ``.npy`` file or an ENVI cube, a
        read-only memory map.
    ids : list of str or None
        Each sample's id as typed, or None if no column holds ids.
    wavelengths : ndarray of shape (n_variables,) or None
        None if the variables' names are not wavelengths.
    columns : list of str
        The variables' names. Without a header, their column numbers from 1.
    other : dict of str to sequence of str
        Every other column by name, as typed. An unnamed column is called ``"column 2"``, and a
        repeated name gets its column number appended.
    incomplete : ndarray of int
        The rows of `X` that have missing values, for use as ``exclude=``.
    decimal : str
        The file's decimal separator.
    notes : list of str
        Sentences that report what was detected, skipped or ignored.
    quantity : str or None
        What the values measure, such as ``"absorbance"`` or ``"reflectance"``, if the files
        state it.
    id_column : str or None
        The name of the column that `ids` comes from.
    location_columns : list of str
        The keys of `other` that locate a sample: ``["line", "sample"]`` for an ENVI cube.
    all_columns : list of str
        The names of the id column, the variables and the other columns, in the file's order.
    has_header : bool
        False if the columns have no names in the file, and are only numbered.
    files : list of Path
        The files that were read.
    ignored_files : list of Path
        The entries of a directory that were not read.
    """

    X: Array
    ids: list[str] | None
    wavelengths: Float64Array | None
    columns: list[str]
    other: dict[str, Sequence[str]]
    incomplete: Int64Array
    decimal: str
    notes: list[str]
    quantity: str | None = None
    id_column: str | None = None
    location_columns: list[str] = field(default_factory=list)
    all_columns: list[str] = field(default_factory=list)
    has_header: bool = True
    files: list[Path] = field(default_factory=list)
    ignored_files: list[Path] = field(default_factory=list)
    #: The SHA-256 of each input that is a pipe, and so cannot be read again.
    _pipe_digests: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.ids is not None and self.id_column is None:
            object.__setattr__(self, "id_column", "id")
        if not self.all_columns:
            has_separate_ids = self.id_column is not None and self.id_column not in self.other
            id_names = [self.id_column] if has_separate_ids else []
            object.__setattr__(self, "all_columns", [*id_names, *self.other, *self.columns])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Give the fields that an older pickle lacks their defaults."""
        Spectra.__init__(self, **state)

    def __repr__(self) -> str:
        shape = f"{len(self.X)} samples x {len(self.columns)} variables"
        if not self.other:
            return f"Spectra({shape})"
        return f"Spectra({shape}; other columns: {format_column_names(list(self.other))})"

    def describe_sample(self, row: int) -> str:
        """Name the sample in the 0-based `row` for a message, as in "sample 3 (id 'c')"."""
        if self.ids is None:
            return f"sample {row + 1}"
        return f"sample {row + 1} (id {self.ids[row]!r})"

    def iter_records(self, rows: Iterable[int]) -> Iterator[list[str | float]]:
        """Yield the values of each of the 0-based `rows`, in the order of `all_columns`.

        Variables are floats, and all other cells are strings as typed.
        """
        text_columns = dict(self.other)
        if self.ids is not None and self.id_column is not None:
            text_columns[self.id_column] = self.ids
        variable_indices: dict[str, deque[int]] = defaultdict(deque)
        for index, name in enumerate(self.columns):
            variable_indices[name].append(index)
        sources = [
            text_columns[name] if name in text_columns else variable_indices[name].popleft()
            for name in self.all_columns
        ]
        for row in rows:
            values = self.X[row].astype(float).tolist()
            yield [values[source] if isinstance(source, int) else source[row] for source in sources]

    def hash_files(self) -> dict[Path, str]:
        """Return the hexadecimal SHA-256 of each of `files`."""
        return {path: self._pipe_digests.get(path) or hash_file(path) for path in self.files}


def hash_file(path: Path) -> str:
    """Return the hexadecimal SHA-256 of a regular file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_file_id(path: Path) -> str:
    """Return the id that a file's name gives its sample: "s1" for s1.csv or s1.csv.gz."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
