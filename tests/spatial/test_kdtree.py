import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prospect_sampling._base.execution import execution_context
from prospect_sampling._spatial.kdtree import build_kdtree, reduce_to_ancestors

from ..data_generators import make_dataset


@pytest.mark.parametrize("kind", ["normal", "ties", "duplicates", "heavy tails", "outliers"])
@pytest.mark.parametrize(("row_count", "slot_multiple"), [(9, 16), (700, 16), (700, 32)])
def test_build_kdtree_boxes_each_row_once(kind, row_count, slot_multiple, low_thresholds):
    points = make_dataset(kind, row_count, 3)
    with execution_context(3, False):
        tree = build_kdtree(points, slot_multiple)
    assert_array_equal(tree.slot_to_row[tree.row_to_slot], range(row_count))
    assert np.count_nonzero(tree.slot_to_row >= 0) == row_count
    assert_array_equal(tree.chunks.transpose(0, 2, 1).reshape(-1, 3)[tree.row_to_slot], points)
    assert not np.any(tree.leaf_offsets * 16 % slot_multiple)
    nodes = tree.row_to_leaf
    while nodes[0]:
        for node in np.unique(nodes):
            assert_array_equal(tree.lower_bounds[node], points[nodes == node].min(axis=0))
            assert_array_equal(tree.upper_bounds[node], points[nodes == node].max(axis=0))
        nodes = nodes // 2


def test_build_kdtree_balances_skewed_data():
    tree = build_kdtree(make_dataset("heavy tails", 20_000, 2))
    leaf_sizes = np.unique_counts(tree.row_to_leaf).counts
    assert leaf_sizes.max() < 4 * leaf_sizes.mean()


@pytest.mark.parametrize(
    ("node_values", "combine", "expected"),
    [
        ([0, 5], np.add, [0, 5]),
        ([0, 0, 0, 0, 1, 7, 4, 2], np.add, [0, 14, 8, 6, 1, 7, 4, 2]),
        ([0, 0, 0, 0, 1, 7, 4, 2], np.maximum, [0, 7, 7, 4, 1, 7, 4, 2]),
    ],
)
def test_reduce_to_ancestors_combines_the_children_of_each_node(node_values, combine, expected):
    actual = np.array(node_values)
    reduce_to_ancestors(actual, combine)
    assert_array_equal(actual, expected)
