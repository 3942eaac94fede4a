"""The values of ``--init`` and ``--exclude``: sample ids, typed or in a file."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base.exceptions import FileFormatError, InputError, Option
from .._io.tabular.delimited_text import decode_text
from .sample_table import SampleTable

_FILE_PREFIX = "@"


@dataclass(frozen=True)
class IdFile:
    """A file with one sample id per line."""

    path: Path
    ids: list[str]
    sha256: str


def read_id_files(values: Sequence[str]) -> dict[str, IdFile]:
    """Read the file of each ``@FILE`` among `values`. Without such a file, a value is an id."""
    id_files = {}
    for value in dict.fromkeys(values):
        path = Path(value.removeprefix(_FILE_PREFIX))
        if value.startswith(_FILE_PREFIX) and path.exists():
            id_files[value] = _read_id_file(path)
    return id_files


def _read_id_file(path: Path) -> IdFile:
    content = path.read_bytes()
    try:
        lines = decode_text(content).split("\n")
    except FileFormatError:
        raise FileFormatError(t"{path}: expected a text file with one id per line.") from None
    ids = [line.strip() for line in lines if line.strip()]
    return IdFile(path, ids, hashlib.sha256(content).hexdigest())


class SampleLookup:
    """Finds the rows of a table by id, or by their number from 1 if there are no ids.

    Parameters
    ----------
    table
        The samples.
    preferred_ids
        A second id per row, which takes precedence over those of `table`.
    """

    def __init__(self, table: SampleTable, preferred_ids: Sequence[str] | None = None) -> None:
        self._table = table
        self._rows_by_id = _index_ids(table.ids) | _index_ids(preferred_ids)

    def resolve_ids(
        self, option_name: str, values: Sequence[str], id_files: dict[str, IdFile]
    ) -> list[int]:
        """Return the rows that an option's values name, in order. An id may name several rows."""
        rows = []
        for value in values:
            if value in id_files:
                sample_ids = id_files[value].ids
            elif self._find_rows(value.strip()):  # An id may contain a comma.
                sample_ids = [value.strip()]
            else:
                sample_ids = [part.strip() for part in value.split(",") if part.strip()]
            for sample_id in sample_ids:
                if not (matching_rows := self._find_rows(sample_id)):
                    raise self._make_unknown_id_error(option_name, sample_id)
                rows += matching_rows
        return rows

    def _find_rows(self, sample_id: str) -> list[int]:
        if self._rows_by_id:
            return self._rows_by_id.get(sample_id, [])
        if sample_id.isdecimal() and 1 <= float(sample_id) <= len(self._table):
            return [int(sample_id) - 1]
        return []

    def _make_unknown_id_error(self, option_name: str, sample_id: str) -> InputError:
        if sample_id.startswith(_FILE_PREFIX):
            hint = f"there is also no file {sample_id.removeprefix(_FILE_PREFIX)!r}"
        elif self._rows_by_id:
            hint = f"its ids are like {next(iter(self._rows_by_id))!r}"
        else:
            hint = f"its samples are numbered 1 to {len(self._table)}"
        return InputError(
            t"{Option(option_name)} names {sample_id!r:.80}, which is not the id of a sample of "
            t"{self._table.name}; {hint}."
        )


def _index_ids(ids: Sequence[str] | None) -> dict[str, list[int]]:
    rows_by_id = defaultdict(list)
    for index, sample_id in enumerate(ids or ()):
        rows_by_id[sample_id.strip()].append(index)
    return dict(rows_by_id)
