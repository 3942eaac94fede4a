"""Rows that must be selected together."""

from typing import NamedTuple, Self

import numpy as np

from .array_types import Int64Array


class Groups(NamedTuple):
    """A partition of the rows, in a form that kernels can read.

    Row i is in group ``codes[i]``. Group g is ``members[offsets[g]:offsets[g + 1]]``, ascending.
    """

    codes: Int64Array
    offsets: Int64Array
    members: Int64Array

    @classmethod
    def from_codes(cls, codes: Int64Array) -> Self:
        """Build the partition from each row's group number, counted from 0 without gaps."""
        offsets = np.concatenate([[0], np.bincount(codes).cumsum()])
        return cls(codes.astype(np.int64), offsets, np.argsort(codes, kind="stable"))

    @property
    def group_count(self) -> int:
        return len(self.offsets) - 1

    def get_group_sizes(self, row_indices: Int64Array) -> Int64Array:
        """Return the size of the group of each of `row_indices`."""
        codes = self.codes[row_indices]
        return self.offsets[codes + 1] - self.offsets[codes]

    def expand_to_groups(self, row_indices: Int64Array) -> Int64Array:
        """List every row in the groups of `row_indices`, ascending."""
        codes = np.unique(self.codes[row_indices])
        starts = self.offsets[codes]
        sizes = self.offsets[codes + 1] - starts
        output_starts = sizes.cumsum() - sizes
        member_indices = np.arange(sizes.sum()) + np.repeat(starts - output_starts, sizes)
        return np.sort(self.members[member_indices])
