"""An integer program that moves whole groups to correct the classes and sizes of a split.

The variables, in order:

- For each side and group, whether the group is on that side. Each row costs 1 for leaving a side,
  and 1 for entering one.
- For each class, whether it is exempt from having a group on each side.
- For each side, the number of rows by which its size is outside the tolerance.

An exemption outweighs all other costs. A row of size error outweighs the move of ten groups.
"""

from typing import Any

import numpy as np
lazy from scipy import optimize, sparse

from .._base.array_types import BoolArray, Int64Array
from .splits import Split

#: The problem is NP-hard. A node limit, unlike a time limit, keeps the result deterministic.
_MAX_BRANCH_AND_BOUND_NODES = 100
#: With more classes, one that is already on both sides cannot become exempt. The search for the
#: smallest set of exemptions among all classes would take minutes.
_MAX_CLASSES_FOR_FULL_SEARCH = 50
#: The cost per row of changing sides.
_MOVE_COST = 2
#: A correction of a size may need several moves, to keep each class on both sides.
_MOVED_GROUPS_PER_SIZE_ERROR = 10


def build_incidence(classes: Int64Array, groups: Int64Array) -> Any:
    """Return a boolean classes x groups CSR matrix: whether a group has a row of a class."""
    return sparse.csr_array((np.ones(len(classes), bool), (classes, groups)))


def has_requested_sizes(split: Split, groups: Int64Array, sizes: tuple[int, int]) -> bool:
    """Tell whether each side differs from its size in `sizes` by less than the largest group."""
    errors = np.subtract([len(rows) for rows in split], sizes)
    return bool(np.abs(errors).max() <= _compute_size_tolerance(groups))


def repair_split(
    split: Split, classes: Int64Array, groups: Int64Array, sizes: tuple[int, int]
) -> Split:
    """Put as many classes as possible on both sides, and then approach `sizes`."""
    incidence = build_incidence(classes, groups)
    incidence = incidence[np.diff(incidence.indptr) > 1]
    class_count, group_count = incidence.shape
    group_sizes = np.bincount(groups)
    is_on_side = np.zeros((len(split), group_count), bool)
    for side, rows in enumerate(split):
        is_on_side[side, groups[rows]] = True

    move_costs = np.where(is_on_side, -group_sizes, group_sizes).ravel()
    size_error_cost = _MOVED_GROUPS_PER_SIZE_ERROR * _MOVE_COST * group_sizes.max()
    size_error_costs = np.full(len(split), size_error_cost)
    exemption_costs = np.full(class_count, (_MOVE_COST + size_error_costs.sum()) * len(groups) + 1)

    # A group stays in the training set if all of its classes lie within it.
    is_movable = incidence.sum(axis=0) > 0
    is_side_allowed = is_on_side | is_movable
    uses_all_rows = sum(sizes) == len(groups)
    is_required = is_on_side.any(axis=0) & (uses_all_rows | ~is_movable)
    is_exemption_allowed = np.ones(class_count, bool)
    if class_count > _MAX_CLASSES_FOR_FULL_SEARCH:
        is_exemption_allowed = ~(incidence @ is_on_side.T).all(axis=1)
    max_size_errors = np.full(len(split), len(groups))

    solution = optimize.milp(
        np.concatenate([move_costs, exemption_costs, size_error_costs]),
        integrality=1,
        bounds=(
            0,
            np.concatenate([is_side_allowed.ravel(), is_exemption_allowed, max_size_errors]),
        ),
        constraints=_build_constraints(incidence, groups, is_required, sizes),
        # Beside the cost of an exemption, the default relative gap would accept needless moves.
        options={"node_limit": _MAX_BRANCH_AND_BOUND_NODES, "mip_rel_gap": 0},
    )
    if solution.x is None:
        return split
    is_on_side = solution.x[: is_on_side.size].reshape(is_on_side.shape) > 0.5
    assigned_rows = np.concatenate(split)
    all_rows = np.append(assigned_rows, np.setdiff1d(np.arange(len(groups)), assigned_rows))
    return Split(*(all_rows[is_member[groups[all_rows]]] for is_member in is_on_side))


def _compute_size_tolerance(groups: Int64Array) -> int:
    return int(np.bincount(groups).max()) - 1


def _build_constraints(
    incidence: Any, groups: Int64Array, is_required: BoolArray, sizes: tuple[int, int]
) -> Any:
    class_count, group_count = incidence.shape
    membership = sparse.eye_array(group_count)
    exemptions = sparse.eye_array(class_count)
    side_sizes = sparse.csr_array(np.bincount(groups)[None])
    one = sparse.eye_array(1)
    train_size, test_size = sizes
    tolerance = _compute_size_tolerance(groups)
    # Each constraint is its coefficient blocks, its lower bound and its upper bound. The blocks
    # are: training groups, test groups, exemptions, training size error, test size error.
    constraints = [
        # A group is on at most one side, and a required group is on exactly one.
        ([membership, membership, None, None, None], is_required, 1),
        # A class has a group on each side, or is exempt.
        ([incidence, None, exemptions, None, None], 1, np.inf),
        ([None, incidence, exemptions, None, None], 1, np.inf),
        # A side is within the tolerance of its size, up to its size error.
        ([side_sizes, None, None, one, None], train_size - tolerance, np.inf),
        ([side_sizes, None, None, -one, None], -np.inf, train_size + tolerance),
        ([None, side_sizes, None, None, one], test_size - tolerance, np.inf),
        ([None, side_sizes, None, None, -one], -np.inf, test_size + tolerance),
    ]
    blocks, lower_bounds, upper_bounds = zip(*constraints, strict=True)
    block_heights = [group_count, class_count, class_count, 1, 1, 1, 1]
    return optimize.LinearConstraint(
        sparse.block_array(blocks, dtype=float),
        np.concatenate([*map(np.broadcast_to, lower_bounds, block_heights, strict=True)]),
        np.concatenate([*map(np.broadcast_to, upper_bounds, block_heights, strict=True)]),
    )
