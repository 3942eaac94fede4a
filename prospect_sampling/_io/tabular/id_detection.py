"""Choice of the column that holds the samples' ids."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from .column_names import ID_NAME, ID_WORD
from .header_detection import TableHead
from .number_parsing import parse_number_any_locale
from .sequences import are_integers, is_consecutive, is_wavelength_grid

#: A column with more scans per distinct value holds class labels, not ids.
_MAX_SCANS_PER_ID = 4
_BOOLEAN_CELLS = frozenset(["true", "false", "yes", "no", ""])


def find_id_candidates(
    head: TableHead, reserved_columns: Collection[int], index_name: str | None, transpose: bool
) -> list[int]:
    """List the columns that may hold ids, most probable first.

    `reserved_columns` are variables, and `index_name` is the file's own statement.
    """
    available = [column for column in range(head.column_count) if column not in reserved_columns]
    numeric_columns = set(head.numeric_columns)
    text_columns = [column for column in available if column not in numeric_columns]
    candidates = []
    if head.names is None:
        if 0 in available and has_numeric_ids(head):
            candidates.append(0)
    else:
        names = head.names
        candidates += [column for column in available if names[column] == index_name]
        if transpose and 0 in available and np.isnan(parse_number_any_locale(names[0])):
            candidates.append(0)  # This was the file's header.
        named_columns = [
            column
            for column in available
            if has_id_name(head, names, column, is_text=column not in numeric_columns)
        ]
        candidates += sorted(named_columns, key=lambda column: _rank_id_name(names[column]))
    unique_candidates = dict.fromkeys(candidates + text_columns)
    return [column for column in unique_candidates if any(head.get_cells(column))]


def has_id_name(head: TableHead, names: list[str], column: int, is_text: bool) -> bool:
    """Return whether the name of `column` marks it as ids, and its values do not contradict it."""
    name = names[column]
    if not name:
        return column == 0 and (is_text or is_unnamed_index(head, names))
    if name.upper() == "NO":  # Also nitric oxide.
        return are_integers(head.values[:, column])
    return bool(ID_NAME.fullmatch(name) or (is_text and ID_WORD.search(name)))


def is_unnamed_index(head: TableHead, names: list[str]) -> bool:
    """Distinguish the index that pandas and R write from the unnamed coordinates of a map."""
    has_second_coordinate = len(names) > 1 and not names[1] and 1 in head.numeric_columns
    return are_integers(head.values[:, 0]) and not has_second_coordinate


def has_numeric_ids(head: TableHead) -> bool:
    """Return whether the first column of a table without a header holds integer ids."""
    first_column = head.values[:, 0]
    if is_consecutive(first_column):
        return True
    if np.isnan(first_column).any() or not are_integers(first_column):
        return False
    is_distinct = len(set(first_column)) == len(first_column)
    return is_distinct and not are_integers(head.values) and not is_wavelength_grid(first_column)


def _rank_id_name(name: str) -> tuple[bool, bool]:
    """Sort "Sample" before "Sample type", and that before an unnamed index."""
    return not name[:1].isalpha(), not ID_NAME.fullmatch(name)


def choose_id_column(
    candidates: Sequence[int],
    names: Sequence[str] | None,
    metadata: Mapping[int, Sequence[str]],
) -> int | None:
    """Return the first candidate if it holds ids, or else a later one whose cells all differ."""
    if not candidates:
        return None
    first, *others = candidates
    if holds_ids(names[first] if names else None, metadata[first]):
        return first
    for column in others:
        cells = metadata.get(column, [""])
        if all(cells) and len(set(cells)) == len(cells):
            return column
    return None


def holds_ids(name: str | None, cells: Sequence[str]) -> bool:
    """Distinguish ids, which replicate scans may share, from flags and a few class labels."""
    if name is not None and (ID_NAME.fullmatch(name) or re.search(r"\bid\b", name, re.IGNORECASE)):
        return True
    distinct_cells = set(cells)
    if all(cell.strip().lower() in _BOOLEAN_CELLS for cell in distinct_cells):
        return False
    return _MAX_SCANS_PER_ID * len(distinct_cells) > len(cells)
