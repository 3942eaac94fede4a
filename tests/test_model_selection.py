import itertools
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import model_selection as sklearn_model_selection
from sklearn.linear_model import Ridge

import prospect_sampling as ps
from prospect_sampling.model_selection import DuplexKFold, SelectionSplit, train_test_split

from . import naive
from .data_generators import make_dataset

X = make_dataset("spectra", 103, 20)
y = X[:, 3] - X[:, 9]
GROUPS = np.random.default_rng(0).integers(30, size=103)
ROW_INDICES = np.arange(103)
METHODS = ["duplex", "ken_stone", "spxy", "voronoi_fps", "facility_location"]


def split_indices(row_count=103, **arguments):
    """Return the training and test indices that `train_test_split` gives for the first rows."""
    return train_test_split(X[:row_count], y[:row_count], ROW_INDICES[:row_count], **arguments)[-2:]


def count_two_sided_classes(classes, is_test):
    return len(set(classes[is_test]) & set(classes[~is_test]))


@pytest.mark.parametrize(
    ("method", "select"),
    [
        (
            "duplex",
            lambda: naive.select_round_robin(naive.compute_squared_distances(X), [77, 26])[0],
        ),
        ("ken_stone", lambda: naive.ken_stone(naive.compute_squared_distances(X), 77).rows),
        ("spxy", lambda: ps.spxy(X, y, 77).model),
        ("voronoi_fps", lambda: ps.voronoi_fps(X, 77).model),
        ("facility_location", lambda: ps.facility_location(X, 77).model),
    ],
)
def test_train_test_split_trains_on_the_selection(method, select):
    train, test = split_indices(method=method)
    assert_array_equal(train, select())
    assert_array_equal(np.sort([*train, *test]), ROW_INDICES)


def test_selection_split_defaults_to_mahalanobis_with_pc():
    train, _ = next(SelectionSplit("ken_stone", 3, pc=2).split(X))
    assert_array_equal(train, ps.ken_stone(X, 100, "mahal", pc=2).model)


@pytest.mark.parametrize(
    ("frame_type", "series_type"), [(pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series)]
)
def test_train_test_split_keeps_container_types(frame_type, series_type):
    parts = train_test_split(frame_type(X), series_type(y), test_size=20)
    assert [type(part) for part in parts] == [frame_type, frame_type, series_type, series_type]
    for part, expected in zip(parts, train_test_split(X, y, test_size=20), strict=True):
        assert_array_equal(part.to_numpy(), expected)


@pytest.mark.parametrize("stratify", [None, ROW_INDICES % 3])
def test_train_test_split_of_sparse_matrix_matches_dense(stratify):
    parts = train_test_split(sparse.coo_array(X), stratify=stratify)
    for part, expected in zip(parts, train_test_split(X, stratify=stratify), strict=True):
        assert_array_equal(part.toarray(), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("stratify", [None, ROW_INDICES % 3], ids=["unstratified", "stratified"])
@pytest.mark.parametrize(
    ("train_size", "test_size"),
    [(None, None), (0.8, None), (30, None), (None, 0.1), (0.7, 0.3), (0.5, 20), (3, 3)],
)
def test_train_test_split_has_the_sizes_of_scikit_learn(method, stratify, train_size, test_size):
    sizes = {"train_size": train_size, "test_size": test_size}
    train, test = split_indices(method=method, stratify=stratify, **sizes)
    expected_train, expected_test = sklearn_model_selection.train_test_split(ROW_INDICES, **sizes)
    assert (len(train), len(test)) == (len(expected_train), len(expected_test))
    assert len({*train, *test}) == len(train) + len(test)


def test_train_test_split_rounds_a_fraction_to_the_nearby_integer():
    assert len(split_indices(100, test_size=0.07)[1]) == 7
    assert len(split_indices(100, train_size=0.29)[0]) == 29


def test_train_test_split_tests_on_the_next_selections_if_rows_are_left_over():
    train, test = split_indices(method="ken_stone", train_size=20, test_size=10)
    assert_array_equal([*train, *test], ps.ken_stone(X, 30, "euclid").model)


@pytest.mark.parametrize("stratify", [None, ROW_INDICES % 3])
def test_train_test_split_omits_excluded_labels(stratify):
    frame = pd.DataFrame(X, ROW_INDICES + 100)
    train, test = train_test_split(frame, stratify=stratify, exclude=frame.index[:3])
    assert (len(train), len(test)) == (75, 25)
    assert sorted([*train.index, *test.index]) == list(frame.index[3:])


def test_random_state_affects_only_a_random_method():
    assert_array_equal(split_indices(random_state=1, shuffle=True)[0], split_indices()[0])
    train, _ = split_indices(method="voronoi_fps", init="random", random_state=3)
    assert_array_equal(train, ps.voronoi_fps(X, 77, "random", seed=3).model)


def test_train_test_split_gives_the_test_side_one_group_if_that_fills_it():
    assert [len(side) for side in split_indices(100, groups=np.arange(100) // 25)] == [75, 25]


def test_stratified_split_runs_the_sampler_per_class_in_one_space():
    classes = np.repeat([0, 1, 2], [80, 16, 4])
    train, test = split_indices(100, method="ken_stone", stratify=classes, pc=6)
    assert np.bincount(classes[test]).tolist() == [20, 4, 1]
    expected = ps.select_per_class(X[:100], {0: 60, 1: 12, 2: 3}, classes, pc=6).model
    assert sorted(train) == sorted(expected)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=9), st.sampled_from(METHODS))
def test_stratified_split_has_every_class_of_two_rows_on_both_sides(class_sizes, method):
    assume(max(class_sizes) > 1 and sum(class_sizes) > 7)
    classes = np.random.default_rng(0).permutation(np.repeat(range(len(class_sizes)), class_sizes))
    with warnings.catch_warnings(action="ignore", category=ps.SamplingWarning):
        train, test = split_indices(len(classes), method=method, stratify=classes)
    assert sorted([*train, *test]) == list(range(len(classes)))
    assert set(classes[train]) == set(classes)
    assert set(classes[test]) == set(np.flatnonzero(np.array(class_sizes) > 1))


@given(st.integers(0, 2**32 - 1), st.integers(2, 8), st.integers(2, 9), st.sampled_from(METHODS))
def test_stratified_split_is_two_sided_for_as_many_classes_as_groups_allow(
    seed, group_count, class_count, method
):
    rng = np.random.default_rng(seed)
    groups = rng.integers(group_count, size=18)
    classes = rng.integers(class_count, size=18)
    best_count = max(
        count_two_sided_classes(classes, np.array(is_test_group)[groups])
        for is_test_group in itertools.product([False, True], repeat=group_count)
    )
    assume(best_count > 0)
    with warnings.catch_warnings(action="ignore", category=ps.SamplingWarning):
        train, test = split_indices(18, method=method, stratify=classes, groups=groups)
    assert sorted([*train, *test]) == list(range(18))
    assert not set(groups[train]) & set(groups[test])
    assert count_two_sided_classes(classes, np.isin(np.arange(18), test)) == best_count


def test_stratified_split_solves_a_chain_of_many_classes_that_span_groups():
    # Class i has one row in group i and one in group i + 1, so the sides must alternate.
    row_indices = np.arange(160)
    groups = (row_indices + 1) // 2
    with warnings.catch_warnings(action="ignore", category=ps.SamplingWarning):
        _, test_groups = train_test_split(
            make_dataset("spectra", 160, 5), groups, stratify=row_indices // 2, groups=groups
        )[-2:]
    assert len(test_groups) == 80
    assert len(set(test_groups % 2)) == 1


def test_stratified_split_solves_many_classes_beside_an_unsolvable_cycle():
    # Classes 0 to 79 form the chain above. Classes 80 to 82 form a cycle of three groups.
    row_indices = np.arange(160)
    classes = np.append(row_indices // 2, [80, 80, 81, 81, 82, 82])
    groups = np.append((row_indices + 1) // 2, [80, 81, 81, 82, 82, 80])
    with pytest.warns(ps.SamplingWarning) as records:
        *_, train, test = train_test_split(
            make_dataset("spectra", 166, 5), np.arange(166), stratify=classes, groups=groups
        )
    assert len(set(classes[train]) & set(classes[test])) == 82
    assert not set(groups[train]) & set(groups[test])
    assert any("leaves 1 of the classes" in str(record.message) for record in records)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("train_size", [None, 60])
def test_stratified_split_keeps_the_sizes_if_groups_span_classes(method, train_size):
    # Class i has rows in groups 2i and 2i + 1, and in group 0, 2 or 4. Each stratum puts one of
    # its groups in the test set, although those three groups, of 24 rows, cover all classes.
    groups = np.arange(96) // 4
    classes = np.full(96, -1)
    classes[::4] = np.arange(24) // 2
    groups = np.append(groups, np.arange(12) % 3 * 2)
    classes = np.append(classes, np.arange(12))
    data = make_dataset("spectra", 108, 5)
    arguments = {"method": method, "train_size": train_size, "test_size": 24}
    *_, train, test = train_test_split(
        data, data[:, 0], np.arange(108), stratify=classes, groups=groups, **arguments
    )
    assert set(classes[train]) == set(classes[test]) == set(classes)
    assert not set(groups[train]) & set(groups[test])
    largest_group_size = 8
    assert abs(len(test) - 24) < largest_group_size
    assert abs(len(train) - (train_size or 84)) < largest_group_size


def test_stratified_split_warns_if_the_groups_of_small_classes_change_the_sizes():
    row_indices = np.arange(100)
    with pytest.warns(ps.SamplingWarning, match="50 training and 50 test rows instead of 75 and"):
        split_indices(100, stratify=row_indices // 10, groups=row_indices // 5)


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column_count", [1, 2])
def test_stratified_split_takes_each_distinct_row_of_a_table_as_a_class(convert, column_count):
    table = np.column_stack([ROW_INDICES % 3, ROW_INDICES % 2])[:, :column_count]
    expected = split_indices(stratify=ROW_INDICES % (3 * column_count))
    for actual_rows, expected_rows in zip(
        split_indices(stratify=convert(table)), expected, strict=True
    ):
        assert_array_equal(actual_rows, expected_rows)


@pytest.mark.parametrize("method", METHODS)
def test_stratified_split_does_not_accumulate_the_rounding_to_groups(method):
    _, test = split_indices(
        90, method=method, stratify=np.arange(90) // 15, groups=np.arange(90) // 3, test_size=0.3
    )
    assert abs(len(test) - 27) <= 3


def test_stratified_split_warns_if_the_classes_change_the_sizes():
    with pytest.warns(ps.SamplingWarning, match="93 training and 10 test rows"):
        split_indices(stratify=ROW_INDICES % 10, test_size=4)


def test_stratified_split_warns_about_a_class_within_one_group():
    classes = np.where(GROUPS == 7, "rare", "common")
    with pytest.warns(ps.SamplingWarning, match="'rare'"):
        _, test = split_indices(stratify=classes, groups=GROUPS)
    assert set(classes[test]) == {"common"}


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_duplex_kfold_selects_in_round_robin_order(groups, both_threshold_settings):
    squared_distances = naive.compute_squared_distances(X)
    expected = naive.select_round_robin(squared_distances, [26, 26, 26, 25], groups)
    folds = list(DuplexKFold(4).split(X, groups=groups))
    assert [test.tolist() for _, test in folds] == [sorted(rows) for rows in expected]
    assert all(sorted([*train, *test]) == list(range(103)) for train, test in folds)


@pytest.mark.parametrize("fold_count", [3, 13])
def test_duplex_kfold_breaks_ties_by_index(fold_count, both_threshold_settings):
    grid = np.random.default_rng(fold_count).integers(3, size=(390, 9)).astype(float)
    fold_sizes = [390 // fold_count] * fold_count
    expected = naive.select_round_robin(naive.compute_squared_distances(grid), fold_sizes, None)
    folds = [test.tolist() for _, test in DuplexKFold(fold_count).split(grid)]
    assert folds == [sorted(rows) for rows in expected]


def test_duplex_kfold_has_no_empty_fold():
    assert [len(test) for _, test in DuplexKFold(5).split(X[:7])] == [2, 2, 1, 1, 1]
    assert [len(test) for _, test in DuplexKFold(3).split(X[:6], groups=list("aabbcc"))] == [2] * 3
    with pytest.raises(ps.InputError, match="3 groups"):
        next(DuplexKFold(4).split(X[:6], groups=list("aabbcc")))


@pytest.mark.parametrize("cv", [DuplexKFold(3, pc=3), *map(SelectionSplit, METHODS)], ids=repr)
def test_splitter_keeps_groups_whole_in_scikit_learn(cv):
    for train, test in cv.split(X, y, GROUPS):
        assert len(test)
        assert not set(GROUPS[train]) & set(GROUPS[test])
    scores = sklearn_model_selection.cross_val_score(Ridge(), X, y, groups=GROUPS, cv=cv)
    assert len(scores) == cv.get_n_splits()
    search = sklearn_model_selection.GridSearchCV(Ridge(), {"alpha": [1.0, 1e4]}, cv=cv)
    assert search.fit(X, y, groups=GROUPS).best_score_ == pytest.approx(scores.mean())
    with sklearn.config_context(enable_metadata_routing=True):
        routed_scores = sklearn_model_selection.cross_val_score(
            Ridge(), X, y, params={"groups": GROUPS}, cv=cv
        )
    assert_array_equal(routed_scores, scores)


def test_selection_split_loads_a_pickle_without_train_size():
    # pickle.dumps(SelectionSplit("ken_stone", 3, pc=2), protocol=0) in version 0.1.0.
    splitter = pickle.loads(
        b"ccopy_reg\n_reconstructor\np0\n(cprospect_sampling.model_selection\nSele"
        b"ctionSplit\np1\nc__builtin__\nobject\np2\nNtp3\nRp4\n(dp5\nVmethod\np6\nVken_s"
        b"tone\np7\nsVtest_size\np8\nI3\nsVoptions\np9\n(dp10\nVpc\np11\nI2\nssb."
    )
    assert repr(splitter) == "SelectionSplit(method='ken_stone', test_size=3, pc=2)"
    assert splitter.train_size is None
    assert len(next(splitter.split(X))[1]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "spxy"}, "needs y"),
        ({"test_size": 102}, "too few"),
        ({"test_size": 2.5}, "integer"),
        ({"train_size": 0}, "train_size"),
        ({"train_size": 1.0, "method": "voronoi_fps"}, "no rows for testing"),
        ({"stratify": np.full((103, 2), [0, np.nan])}, "no label for row"),
        ({"train_size": 103}, "none of 103 rows for testing"),
        ({"train_size": 0.8, "test_size": 0.3}, "requires 113 rows"),
        ({"shuffle": False}, "row order"),
        ({"stratify": y}, "No class"),
        ({"stratify": [0, 1]}, "stratify"),
    ],
)
def test_train_test_split_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ps.InputError, match=message):
        train_test_split(X, **arguments)


@pytest.mark.parametrize("indices", [ROW_INDICES, range(103), pd.Series(ROW_INDICES)])
def test_train_test_split_rejects_indices_as_the_first_array(indices):
    with pytest.raises(ps.InputError, match="feature matrix first"):
        train_test_split(indices, X)


def test_train_test_split_rejects_arrays_of_unequal_length():
    with pytest.raises(ValueError, match="inconsistent"):
        train_test_split(X, y[:5])


def test_train_test_split_rejects_both_group_and_groups():
    with pytest.raises(ps.InputTypeError, match="mutually exclusive"):
        train_test_split(X, group=GROUPS, groups=GROUPS + 1)


@pytest.mark.parametrize("arguments", [{"method": "naes"}, {"metric": "euc"}])
def test_selection_split_rejects_an_unknown_choice_at_construction(arguments):
    with pytest.raises(ps.InputError, match="must be one of"):
        SelectionSplit(**arguments)


@pytest.mark.parametrize(
    ("function", "arrays"), [(SelectionSplit, []), (DuplexKFold, []), (train_test_split, [X])]
)
@pytest.mark.parametrize("option_name", ["n_components", "k", "init"])
def test_unknown_option_is_rejected_under_the_callers_name(function, arrays, option_name):
    with pytest.raises(ps.InputTypeError, match=rf"^{function.__name__}\(\).* {option_name}="):
        function(*arrays, **{option_name: 3})
