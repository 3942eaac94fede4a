"""Sketches of binary fingerprints.

A sketch holds all bits of a fingerprint, then the constant term and the number of set bits. Its
bounds are the squared Tanimoto distances in float32, less or plus a margin for their rounding. They
are much cheaper than exact distances, because one vector operation compares a word of a row with
that word of a whole panel, and the row's zero words are skipped.
"""

from dataclasses import dataclass

import numpy as np

from .._base.array_types import Float32Array, Float64Array, Int64Array
from .._base.parallel import thread_map
from .._base.slicing import partition_work, round_up
from .._blocks.kernels import RowView
from .fingerprint_kernels import BOUND_MARGIN, WORDS_PER_GROUP, write_fingerprint_sketches
from .sketch_kernels import CONSTANT_TERM
from .sketcher import Sketcher


@dataclass(frozen=True, eq=False)
class FingerprintSketcher(Sketcher):
    """Sketches rows of `words`, given the same rows of a one-column matrix of their bit counts."""

    words: Int64Array

    @property
    def sketch_length(self) -> int:
        return round_up(2 * int(self.words.shape[1]), WORDS_PER_GROUP) + 2

    def write_sketches(self, rows: RowView, indices: Int64Array, out: Float32Array) -> None:
        def write_part(part: slice) -> None:
            write_fingerprint_sketches(self.words, rows, indices[part], out, out.view(np.int64))

        thread_map(write_part, partition_work(len(indices), self.sketch_length))

    def convert_to_upper_bounds(self, sketch: Float32Array) -> Float32Array:
        converted = sketch.copy()
        converted[:, CONSTANT_TERM] = BOUND_MARGIN
        return converted

    def compute_radii(self, sketch: Float32Array) -> Float64Array:
        return np.full(len(sketch), 0.5)  # No distance exceeds 1, and nothing more is known.
