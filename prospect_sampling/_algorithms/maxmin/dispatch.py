"""Choosing the max-min algorithm for a metric space, by fixed rules on its type and shape."""

import math
from typing import Any, Literal

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Int64Array
from ..._base.groups import Groups
from ..._distances.base import MetricSpace
from ..._distances.normed import EuclideanSpace
from ..._distances.sketched import SketchedSpace
from .selector import MaxMinSelector
lazy from .batched import BatchedSelector
lazy from .brute_force import BruteForceSelector, find_farthest_pair_brute_force
lazy from .farthest_pair import find_farthest_pair_by_sketches
lazy from .farthest_pair_user_defined import find_farthest_pair_by_triangle_inequality
lazy from .kdtree import KDTreeSelector
lazy from .leaf_batched import LeafBatchedSelector
lazy from .triangle_inequality import TriangleInequalitySelector

type SelectorName = Literal[
    "brute_force", "kdtree", "leaf_batched", "batched", "triangle_inequality"
]


def choose_selector(space: MetricSpace) -> SelectorName:
    """Return the name of the fastest selector that `space` supports."""
    if space.should_use_brute_force():
        return "brute_force"
    if not isinstance(space, SketchedSpace):
        return "triangle_inequality"
    if isinstance(space, EuclideanSpace) and not space.matrix.is_out_of_core:
        if space.matrix.column_count <= tuning.MAX_KDTREE_COLUMNS:
            return "kdtree"
        if space.matrix.column_count <= tuning.MAX_LEAF_PASS_COLUMNS:
            return "leaf_batched"
    return "batched"


def create_selector(
    space: MetricSpace, is_selected: BoolArray, groups: Groups | None = None
) -> MaxMinSelector:
    """Create an empty selection. Selectors that share `is_selected` never share a row."""
    selector_type: Any
    match choose_selector(space):
        case "brute_force":
            selector_type = BruteForceSelector
        case "kdtree":
            selector_type = KDTreeSelector
        case "leaf_batched":
            selector_type = LeafBatchedSelector
        case "batched":
            selector_type = BatchedSelector
        case "triangle_inequality":
            selector_type = TriangleInequalitySelector
    return selector_type(space, is_selected, groups)


def find_farthest_pair(space: MetricSpace, is_selected: BoolArray) -> Int64Array:
    """Find the farthest pair among two or more unselected rows, as (larger, smaller) index.

    Of tied pairs, it is that with the lowest smaller index, and then the lowest larger index.
    """
    search: Any
    match choose_selector(space):
        case "brute_force":
            search = find_farthest_pair_brute_force
        case "kdtree" | "leaf_batched" | "batched":
            search = find_farthest_pair_by_sketches
        case "triangle_inequality":
            search = find_farthest_pair_by_triangle_inequality
    return search(space, is_selected)


def compute_diameter(space: MetricSpace) -> float:
    """Compute the square root of the largest rdist between two rows."""
    pair = find_farthest_pair(space, np.zeros(space.row_count, bool))
    return math.sqrt(space.compute_rdist(pair[:1], pair[1])[0])
