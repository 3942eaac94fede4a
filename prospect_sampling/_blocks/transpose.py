"""The transpose of a `BlockMatrix`, for passes over the columns of wide data."""

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .block_matrix import BlockMatrix, MatrixSource
from .row_reader import RowReader


class _ColumnReader(RowReader):
    """Reads the transformed columns of a matrix of arrays as rows."""

    def __init__(self, matrix: BlockMatrix) -> None:
        super().__init__((matrix.column_count, matrix.row_count))
        self._matrix = matrix

    def read_rows(self, row_indices: Int64Array) -> Float64Array:
        # Blocks are ranges, and a slice is far faster to copy than a list of columns.
        columns = slice(row_indices.min(), row_indices.max() + 1)
        parts = [values[included, columns].T for values, included in self._matrix.sources]
        out = np.concatenate(parts, axis=1, dtype=np.float64)[row_indices - columns.start]
        out -= self._matrix.offset[row_indices, None]
        out *= self._matrix.scale[row_indices, None]
        return np.ascontiguousarray(out)


def transpose_matrix(matrix: BlockMatrix) -> BlockMatrix:
    """Transpose `matrix`, whose transform must not normalize rows.

    Arrays and memory maps are copied one block at a time. Other sources are loaded whole.
    """
    if not all(isinstance(values, np.ndarray) for values, _ in matrix.sources):
        matrix = BlockMatrix.from_array(matrix.to_numpy())
    return BlockMatrix([MatrixSource(_ColumnReader(matrix), np.arange(matrix.column_count))])
