"""The columns of ``--model-output`` and ``--test-output``, which must preserve the ids."""

import re
from typing import NamedTuple

from .._io.matrices import ID_COLUMN
from .._io.spectra import Spectra
from .._io.tabular.column_names import ID_NAME
from .settings import Settings

#: The name that the reader gives a column whose header cell is empty.
_GENERATED_NAME = re.compile(r"column \d+")


class SubsetColumns(NamedTuple):
    """The column names of a subset file."""

    names: list[str]
    id_column: str | None
    #: Whether the first column is a column of ids that the input lacks.
    has_added_ids: bool = False


def choose_subset_columns(spectra: Spectra, settings: Settings) -> SubsetColumns:
    """Name the columns so that id detection finds the ids of `spectra` in any subset of its rows.

    The reader always chooses the first column with a name such as "id". Any other choice depends
    on the rows, or on ``--id``.
    """
    names = spectra.all_columns
    id_column = spectra.id_column
    id_names = (name for name in names if name[:1].isalpha() and ID_NAME.fullmatch(name))
    if not spectra.has_header or (id_column is not None and id_column == next(id_names, None)):
        return SubsetColumns(names, id_column)

    new_name = ID_COLUMN
    while new_name in names:
        new_name += "*"  # `ID_NAME` ignores trailing punctuation.
    if "id" in settings.reader_arguments:
        if spectra.wavelengths is None:
            # With the same --id and --drop, a second column of numeric ids would be a variable.
            return SubsetColumns(names, id_column)
    elif id_column == names[0] and _GENERATED_NAME.fullmatch(id_column):
        return SubsetColumns([new_name, *names[1:]], new_name)
    return SubsetColumns([new_name, *names], new_name, has_added_ids=True)
