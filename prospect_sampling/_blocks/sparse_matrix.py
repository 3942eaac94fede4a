"""SciPy sparse input, converted to dense rows one block at a time."""

from typing import Any

from .._base.array_types import Array, Int64Array
from .row_reader import RowReader


class SparseRowReader(RowReader):
    """The rows of a sparse matrix. CSR is read in place; another format is converted to CSR."""

    load_expression = "X.toarray()"

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape)
        self.csr = matrix.tocsr()

    def read_rows(self, row_indices: Int64Array) -> Array:
        return self.csr[row_indices].toarray()
