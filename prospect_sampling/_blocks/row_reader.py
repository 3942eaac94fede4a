"""Matrices that kernels cannot read in place, and that are converted one block at a time."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from .._base import tuning
from .._base.array_types import Array, Int64Array
from .._base.slicing import make_batches


class RowReader(ABC):
    """A read-only matrix that copies the requested rows into a dense array.

    It can be the `values` of a `MatrixSource`. `read_rows` is called from several threads at once.
    """

    ndim: ClassVar[int] = 2
    #: The expression that an error message suggests for loading the whole matrix.
    load_expression: ClassVar[str] = "np.array(X)"

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike = np.float64) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)

    @abstractmethod
    def read_rows(self, row_indices: Int64Array) -> Array:
        """Return the rows at `row_indices`, in that order, as a dense 2-D array."""

    @property
    def size(self) -> int:
        """The number of elements of the dense matrix."""
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(f"A {type(self).__name__} cannot become an array without a copy.")
        dense = np.empty(self.shape, self.dtype if dtype is None else dtype)
        batch_size = tuning.MAX_BLOCK_ELEMENTS // max(self.shape[1], 1)
        for batch in make_batches(len(self), batch_size):
            dense[batch] = self.read_rows(np.arange(batch.start, batch.stop))
        return dense
