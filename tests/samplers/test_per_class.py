"""`select_per_class` and its allocation of counts."""

from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Row
from prospect_sampling._samplers.allocation import allocate_counts
from prospect_sampling._samplers.registry import SAMPLERS, get_count_sampler_names

from .. import naive
from .helpers import SPECTRA as X

CLASS_SIZES = {"loam": 100, "clay": 57, "peat": 3}
CLASSES = np.array(
    [*CLASS_SIZES, *np.random.default_rng(0).permutation(np.repeat([*CLASS_SIZES], [99, 56, 2]))]
)
Y = np.sin(np.arange(len(X)))


def get_class_rows(label):
    return np.flatnonzero(label == CLASSES)


def split_model(result):
    class_ends = np.cumsum([*result.counts.values()])
    return dict(zip(result.counts, np.split(result.model, class_ends[:-1]), strict=True))


@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.booleans(), st.data())
def test_allocate_counts_rounds_exact_quotas(sizes, is_equal, data):
    capacities = np.array(sizes)
    minimum_counts = np.minimum(capacities, data.draw(st.integers(0, 3)))
    weights = np.ones_like(capacities) if is_equal else capacities
    total = data.draw(st.integers(minimum_counts.sum(), capacities.sum()))
    counts = allocate_counts(total, weights, minimum_counts, capacities)

    # The exact quotas: fill the classes in the order in which they become full.
    free = (capacities - minimum_counts).tolist()
    remaining_count = Fraction(int(total - minimum_counts.sum()))
    remaining_weight = int(weights.sum())
    for index in sorted(range(len(sizes)), key=lambda i: Fraction(free[i], int(weights[i]))):
        quota = min(free[index], remaining_count * int(weights[index]) / remaining_weight)
        assert abs(counts[index] - minimum_counts[index] - quota) < 1
        remaining_count -= quota
        remaining_weight -= int(weights[index])
    assert counts.sum() == total


@pytest.mark.parametrize(
    ("k", "arguments", "expected"),
    [
        (23, {}, [14, 8, 1]),
        (0.1, {}, [9, 6, 1]),
        (16, {"min_per_class": 0}, [10, 6, 0]),
        (20, {"min_per_class": 5}, [9, 8, 3]),
        (160, {"min_per_class": 10**30}, [100, 57, 3]),
        (20, {"allocation": "equal"}, [9, 8, 3]),
        (7, {"allocation": "equal"}, [3, 2, 2]),
        (160, {"allocation": "equal"}, [100, 57, 3]),
        ({"peat": 2, "clay": 0, "loam": 0.05}, {}, [5, 0, 2]),
        (pd.Series({"peat": 2, "clay": 4, "loam": 3}), {}, [3, 4, 2]),
    ],
)
def test_select_per_class_allocates_counts(k, arguments, expected):
    result = ps.select_per_class(X, k, CLASSES, pc=5, **arguments)
    assert list(result.counts.items()) == list(zip(CLASS_SIZES, expected, strict=True))
    assert_array_equal(CLASSES[result.model], np.repeat([*CLASS_SIZES], expected))
    assert_array_equal(result.test, np.setdiff1d(np.arange(160), result.model))


@pytest.mark.parametrize("name", get_count_sampler_names())
def test_select_per_class_runs_sampler_on_shared_scores(name):
    spec = SAMPLERS[name]
    options = spec.filter_arguments(pc=5, y=Y, seed=3)
    counts = {"loam": 9, "clay": 6, "peat": 3}
    result = ps.select_per_class(X, counts, CLASSES, spec.load_function(), **options)

    points = X
    if "pc" in options:
        points = naive.compute_scores(X, 5, whiten=spec.default_metric != "euclid")
        assert_allclose(result.pc, points)
    models = split_model(result)
    for class_index, label in enumerate(["loam", "clay"]):
        rows = get_class_rows(label)
        arguments = spec.filter_arguments(
            X=points[rows], y=Y[rows], metric="euclid", pc=None, seed=3 + class_index
        )
        expected = spec.load_function()(k=counts[label], **arguments)
        assert_array_equal(models[label], rows[expected.model])
        assert np.isin(rows[expected.test], result.test).all()
    assert sorted(models["peat"]) == get_class_rows("peat").tolist()


@pytest.mark.parametrize("name", ["ken_stone", "duplex", "naes", "spxy", "facility_location"])
def test_select_per_class_takes_medoid_for_count_of_one(name):
    spec = SAMPLERS[name]
    result = ps.select_per_class(X, 3, CLASSES, name, **spec.filter_arguments(pc=4, y=Y))
    for label, model in split_model(result).items():
        rows = get_class_rows(label)
        distances = cdist(result.pc[rows], result.pc[rows])
        assert model.tolist() == [rows[distances.sum(axis=1).argmin()]]


def test_select_per_class_duplex_shrinks_validation_set_of_small_class():
    result = ps.select_per_class(X, {"loam": 10, "clay": 50, "peat": 2}, CLASSES, "duplex", pc=4)
    assert_array_equal(CLASSES[result.test], np.repeat([*CLASS_SIZES], [10, 7, 1]))
    assert len(np.union1d(result.model, result.test)) == 62 + 18


def test_select_per_class_scales_over_all_rows():
    scaled = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    expected = ps.select_per_class(scaled, 20, CLASSES, metric="manhattan")
    result = ps.select_per_class(X, 20, CLASSES, metric="manhattan", scale=True)
    assert_array_equal(result.model, expected.model)
    assert_allclose(result.distances, expected.distances)


@pytest.mark.parametrize(
    ("data", "metric"),
    [
        (pdist(X), "precomputed"),
        (da.from_array(X, (50, -1)), "euclid"),
        (scipy.sparse.csr_array(X), "euclid"),
    ],
)
def test_select_per_class_accepts_input_that_is_not_copied(data, metric):
    arguments = {"k": {"loam": 5, "clay": 4, "peat": 2}, "classes": CLASSES, "exclude": [7]}
    expected = ps.select_per_class(X, metric="euclid", init=[20, 30], **arguments)
    result = ps.select_per_class(data, metric=metric, init=[20, 30], **arguments)
    assert_array_equal(result.model, expected.model)


def test_select_per_class_exclude_equals_deleting_rows():
    frame = pd.DataFrame(X, index=range(1000, 1160))
    frame.iloc[3:40] = np.nan
    is_incomplete = frame[0].isna()
    classes = pd.Series(CLASSES, frame.index).mask(is_incomplete)
    result = ps.select_per_class(frame, 15, classes, pc=4, exclude=is_incomplete)
    expected = ps.select_per_class(frame.dropna(), 15, classes.dropna(), pc=4)
    assert_array_equal(result.model_labels, expected.model_labels)
    assert_array_equal(result.to_frame().distance[result.model], expected.distances)


def test_select_per_class_starts_each_class_from_its_init_rows():
    init = [*get_class_rows("peat")[[2, 1]], get_class_rows("loam")[9]]
    models = split_model(ps.select_per_class(X, 12, CLASSES, pc=4, init=init))
    assert models["peat"].tolist() == init[:2]
    assert models["loam"][0] == init[2]


def test_select_per_class_extends_existing_samples():
    result = ps.select_per_class(X[:120], 10, CLASSES[:120], pc=4, existing=X[120:])
    scores = naive.compute_scores(X, 4)
    for label, model in split_model(result).items():
        rows = np.flatnonzero(CLASSES[:120] == label)
        expected = ps.ken_stone(scores[rows], len(model), "euclid", existing=scores[120:])
        assert_array_equal(model, rows[expected.model])


def test_select_per_class_keeps_groups_whole():
    group = np.arange(160) // 2
    result = ps.select_per_class(X, 21, np.arange(160) // 60, pc=4, group=group)
    assert set(np.bincount(group[result.model])) == {0, 2}
    assert result.counts == {0: 8, 1: 8, 2: 6}


def test_select_per_class_takes_group_of_medoid_without_warning():
    result = ps.select_per_class(X, 2, np.arange(160) < 5, pc=4, group=np.arange(160) // 5)
    assert result.counts == {True: 5, False: 5}


def test_select_per_class_caps_count_of_small_class():
    with pytest.warns(ps.SamplingWarning, match=r"k\['peat'\]=9 exceeds the maximum of 3"):
        result = ps.select_per_class(X, {"loam": 2, "clay": 2, "peat": 9}, CLASSES, pc=4)
    assert result.counts["peat"] == 3


def test_select_per_class_error_names_class_and_input_row():
    row = int(get_class_rows("clay")[20])
    data = X * (np.arange(160) != row)[:, None]
    with pytest.raises(ps.InputError, match=r"In class 'clay'.*all zeros") as caught:
        ps.select_per_class(data, 20, CLASSES, metric="angle", exclude=[5])
    assert caught.value.row == Row(row)


@pytest.mark.parametrize(
    ("arguments", "error_type", "message"),
    [
        ({"k": 2}, ps.InputError, "too small for 3 classes.*at least 3"),
        ({"k": {"loam": 2, "clay": 2}}, ps.InputError, "no count for the class 'peat'"),
        ({"k": CLASS_SIZES | {"silt": 1}}, ps.InputError, "count for 'silt'"),
        ({"k": dict.fromkeys(CLASS_SIZES, 0)}, ps.InputError, "nothing to select"),
        ({"k": CLASS_SIZES | {"loam": -1}}, ps.InputError, "count >= 0"),
        ({"k": CLASS_SIZES | {"loam": 0}, "init": 0}, ps.InputError, "its count is 0"),
        ({"classes": CLASSES[1:]}, ps.InputError, "one label per row"),
        ({"method": "puchwein"}, ps.InputError, "must be one of"),
        ({"method": "spxy"}, ps.InputError, "requires y"),
        ({"method": "spxy", "y": Y[1:]}, ps.InputError, "one row per sample"),
        ({"method": "spxy", "y": Y, "metric": "angle"}, ps.InputError, "'euclid', 'mahal'"),
        ({"allocation": "even"}, ps.InputError, "'proportional', 'equal'"),
        ({"group": np.arange(160) // 2}, ps.InputError, "row 1 of X has rows in several classes"),
        ({"method": "honigs", "pc": 3}, ps.InputTypeError, "does not accept pc"),
        ({"method": "duplex", "test_size": 3}, ps.InputTypeError, "does not accept test_size"),
    ],
)
def test_select_per_class_rejects_invalid_argument(arguments, error_type, message):
    with pytest.raises(error_type, match=message):
        ps.select_per_class(X, **{"k": 9, "classes": CLASSES} | arguments)
