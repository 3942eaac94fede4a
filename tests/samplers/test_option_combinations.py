"""Seeded combinations of options, against the definitions and against the call on a plain array."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base import tuning

from ..algorithms.facility_location.naive import select_facilities
from ..algorithms.kmeans.naive import run_kmeans
from ..algorithms.neighbors.naive import (
    compute_rdist_matrix,
    run_puchwein,
    select_by_neighbor_count,
)
from ..algorithms.pivoting.test_complete_pivoting import eliminate_naively
from ..conftest import LOW_THRESHOLDS
from .helpers import get_sampler_names
from .naive import GuidedSelector, NaiveSpace
from .option_combinations import FLOAT64_CONTAINERS, MAX_MATRIX_ROWS, draw_combination

pytestmark = pytest.mark.filterwarnings("ignore::prospect_sampling.SamplingWarning")

#: Further thresholds, with values that divide small input into many tasks and batches.
SMALL_BATCHES = {
    "MAX_ELEMENTS_PER_TASK": 512,
    "MAX_WORDS_PER_TASK": 8192,
    "MAX_ROUND_ROBIN_SELECTORS": 1,
    "MAX_POOL_SIZE": 64,
    "MAX_CHUNK_WORDS": 256,
    "MAX_LAZY_CHUNK_WORDS": 64,
    "MAX_ELEMENTS_PER_KERNEL_CALL": 500,
    "MIN_ELEMENTS_FOR_DEFERRED_UPDATES": 0,
    "MIN_COLUMNS_FOR_DEFERRED_UPDATES": 0,
    "MIN_GAIN_BATCH_SIZE": 2,
    "MAX_GAIN_BATCH_SIZE": 8,
    "MAX_GAIN_PANEL_WORDS": 256,
    "MAX_STREAMING_CACHE_BYTES": 0,
    "MAX_PENDING_RESULT_ELEMENTS": 64,
    "MAX_BLOCK_ELEMENTS": 2048,
    "MIN_WIDE_BLOCK_ROWS": 8,
    "MIN_ROWS_FOR_LARGE_LEAVES": 50,
    "LARGE_LEAF_SIZE": 20,
    "MIN_KMEANS_BATCH_SIZE": 16,
    "MAX_KMEANS_BATCH_SIZE": 32,
    "CALLABLE_METRIC_BATCH_ELEMENTS": 1000,
    "BIT_PACKING_BATCH_ELEMENTS": 1000,
    "MAX_PAIR_BOUND_CENTERS": 4,
    "MIN_TOP_K_PER_BLOCK": 2,
    "MIN_PAIRWISE_COST_FOR_THREADS": 0,
    "PAIRWISE_BATCH_ELEMENTS": 1024,
    "MAX_REREAD_ELEMENTS": 0,
    "DAVIDSON_STEP_ROWS": 0,
    "MAX_QUERIES_PER_COUNT_TASK": 16,
    "MAX_ROWS_FOR_PUCHWEIN_LOOP_SKIPPING": 8,
    "MAX_EXACT_OUTLIER_COUNT": 2,
    "TANGENT_PLANE_COST": 2,
    "TANGENT_BATCH_ELEMENTS": 1024,
    "COPY_BATCH_ELEMENTS": 1024,
    "DIAMETER_SAMPLE_SIZE": 40,
    "SMALL_SKETCH_SAMPLE_SIZE": 20,
    "MAX_SKETCH_SAMPLE_SIZE": 40,
    "QUANTIZATION_SAMPLE_SIZE": 16,
}


class SubsetChecker:
    """Checks the part of a result in `subset`: one class, or all rows. Indices are internal."""

    def __init__(self, combination, result, space, subset, count, seed):
        included_indices = combination.included_indices
        self.arguments = combination.arguments
        self.is_per_class = combination.classes is not None
        self.result = result
        self.space = space
        self.subset = subset
        self.count = count
        self.seed = seed
        self.included_indices = included_indices
        self.has_existing = len(space.existing_indices) > 0
        self.is_available = np.isin(np.arange(space.row_count), subset)
        self.group = None
        if "group" in self.arguments:
            self.group = self.arguments["group"][included_indices]
        self.model = self.convert_indices(result.model)
        init = self.arguments.get("init", [])
        self.init = init if isinstance(init, str) else self.convert_indices(init)
        space.set_subset(subset)

    def convert_indices(self, input_indices):
        """Return the internal indices of those rows that are in the subset."""
        indices = self.included_indices.searchsorted(input_indices)
        return indices[np.isin(indices, self.subset)].tolist()

    def create_selector(self, actual_rows):
        return GuidedSelector(self.space, self.is_available, self.group, actual_rows)

    def assert_selector_matches(self, selector):
        assert self.model == selector.rows
        is_in_subset = np.isin(self.result.model, self.included_indices[self.subset])
        self.space.assert_distances_equal(self.result.distances[is_in_subset], selector.distances)

    def check_single_row(self):
        """Check a class whose count of 1 is below the sampler's minimum."""
        selector = self.create_selector(self.model)
        if self.init:
            selector.add_rows(self.init)
        else:
            self.space.diameters = None  # The medoid of SPXY is that of X alone.
            selector.add_medoid()
        assert self.model == selector.rows

    def check_ken_stone(self):
        selector = self.create_selector(self.model)
        if self.has_existing or len(self.init) > 1:
            selector.add_rows(self.init)
        elif self.init:
            selector.add_row_and_farthest_row(self.init[0])
        else:
            selector.add_farthest_pair()
        selector.select_until(self.count)
        self.assert_selector_matches(selector)

    check_spxy = check_ken_stone

    def check_voronoi_fps(self):
        selector = self.create_selector(self.model)
        if self.init == "medoid":
            selector.add_medoid()
        else:
            selector.add_rows(self.init if self.init or self.has_existing else self.subset[:1])
        min_distance = self.arguments.get("min_distance", 0)
        min_distance *= selector.nearest.max() or 1
        selector.select_until(self.count, min_distance)
        self.assert_selector_matches(selector)
        if not self.arguments.get("cells"):
            return
        self.space.assert_distances_equal(
            self.result.nearest[self.included_indices], selector.nearest
        )
        centers = np.r_[self.space.existing_indices, selector.rows].astype(int)
        cells = np.maximum(np.arange(len(centers)) - len(self.space.existing_indices), -1)
        actual_cells = self.result.cell[self.included_indices]
        for cell in np.unique(actual_cells):
            rows = np.flatnonzero(actual_cells == cell)
            distances = self.space.compute_distances(centers[cells == cell], rows).min(axis=0)
            self.space.assert_distances_equal(distances, selector.nearest[rows])

    def check_duplex(self):
        actual_test = self.convert_indices(self.result.test)
        model = self.create_selector(self.model)
        test = self.create_selector(actual_test)
        test_size = self.arguments.get("test_size")
        model.add_farthest_pair()
        test.add_farthest_pair(test_size or np.inf)
        while self.is_available.any():
            is_model_full = len(model.rows) >= self.count
            is_test_full = len(test.rows) >= test_size if test_size else is_model_full
            if is_model_full and is_test_full:
                break
            if not is_model_full:
                model.select_next()
            if not is_test_full:
                test.select_next()
        assert self.model == model.rows
        assert actual_test == test.rows

    def check_facility_location(self):
        rows = np.r_[self.subset, self.space.existing_indices]
        expected, _ = select_facilities(
            self.space.compute_base_distances(rows),
            self.count,
            self.subset.searchsorted(self.init).tolist(),
            None if self.group is None else self.group[self.subset],
            len(self.space.existing_indices),
        )
        assert self.model == self.subset[expected].tolist()

    def check_naes(self):
        points = self.space.points[self.subset]
        centers = points[ps.random_sample(points, self.count, seed=self.seed).model]
        has_equal_centers = len(np.unique(centers, axis=0)) < self.count
        is_scaled_here = self.arguments["scale"] and self.arguments["pc"] is None
        has_offset = (abs(points).min(axis=0) > 1e3 * np.ptp(points, axis=0)).any()
        if has_equal_centers or is_scaled_here or has_offset:
            # Hartigan-Wong depends on the last digit, which is not reproduced for these inputs.
            assert len(set(self.model)) == self.count
            return
        labels, _ = run_kmeans(points, centers, self.arguments["iter_max"])
        if not self.is_per_class:
            assert_array_equal(self.result.cluster[self.included_indices], labels)
        model = self.subset.searchsorted(self.model)
        assert_array_equal(labels[model], np.arange(self.count))
        method = self.arguments.get("method", 0)
        for label, row in enumerate(model):
            members = points[labels == label]
            origin = (points if method == 1 else members).mean(axis=0)
            distances = np.linalg.norm(members - origin, axis=1)
            if method != 2:
                expected = distances.max() if method == 1 else distances.min()
                tolerance = 1e-12 * abs(members).max()
                assert_allclose(np.linalg.norm(points[row] - origin), expected, atol=tolerance)

    def check_honigs(self):
        # The selection ends early where only rounding noise is left.
        rows, _ = eliminate_naively(self.space.points[self.subset], len(self.model))
        assert self.model == self.subset[rows].tolist()

    def check_random_sample(self):
        expected = ps.random_sample(self.subset[:, None], self.count, seed=self.seed).model
        assert self.model == self.subset[expected].tolist()

    def check_shenk_west(self):
        scores = self.space.points
        is_neighbor = compute_rdist_matrix(scores) / scores.shape[1] < self.arguments["d_min"]
        is_active = ~is_neighbor[self.space.existing_indices].any(axis=0)
        if self.arguments["rm_outlier"]:
            is_active &= ((scores - scores.mean(axis=0)) ** 2).mean(axis=1) <= 3
        selected_rows, isolated_rows = select_by_neighbor_count(is_neighbor, is_active)
        assert self.model == selected_rows + isolated_rows

    def check_puchwein(self):
        loops = run_puchwein(self.space.points, self.arguments["k"], self.arguments["min_sel"])
        assert len(self.result.leverage.loop) == len(loops)
        assert self.model == loops[self.result.loop_optimal - 1]


def assert_result_matches_definition(combination, result):
    space = NaiveSpace(combination, result)
    k = combination.arguments.get("k")
    seed = combination.arguments.get("seed", 0)
    check_method = getattr(SubsetChecker, f"check_{combination.sampler}")
    if combination.classes is None:
        check_method(SubsetChecker(combination, result, space, np.arange(space.row_count), k, seed))
        return
    classes = combination.classes[combination.included_indices]
    requires_pair = combination.sampler in ("ken_stone", "duplex", "spxy", "naes")
    for class_index, label in enumerate(dict.fromkeys(classes)):
        subset = np.flatnonzero(classes == label)
        checker = SubsetChecker(combination, result, space, subset, k[label], seed + class_index)
        if k[label] == 1 and requires_pair and not checker.has_existing:
            checker.check_single_row()
        else:
            check_method(checker)


def assert_results_are_identical(actual, expected):
    for field in dataclasses.fields(expected):
        value = getattr(expected, field.name)
        if isinstance(value, np.ndarray):
            assert_array_equal(getattr(actual, field.name), value, err_msg=field.name)


def check_combination(combination, directory):
    try:
        result = combination.run_sampler(combination.X, workers=1)
        assert_result_matches_definition(combination, result)
        X = combination.convert_to_container(directory)
        assert_results_are_identical(combination.run_sampler(X, combination.workers), result)
    except Exception as error:
        error.add_note(str(combination))
        raise


SAMPLER_NAMES = get_sampler_names("X")
MAX_MIN_SAMPLER_NAMES = ["ken_stone", "duplex", "voronoi_fps", "spxy"]


@pytest.mark.parametrize("sampler", SAMPLER_NAMES)
def test_option_combinations_match_naive(sampler, both_threshold_settings, tmp_path):
    for seed in range(10):
        check_combination(draw_combination(sampler, seed, containers=FLOAT64_CONTAINERS), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("sampler", SAMPLER_NAMES)
def test_option_combinations_match_naive_in_small_batches(sampler, monkeypatch, tmp_path):
    """Each seed lowers another subset of the thresholds."""
    for seed in range(100, 200):
        rng = np.random.default_rng(seed)
        with monkeypatch.context() as patch:
            for name, value in (LOW_THRESHOLDS | SMALL_BATCHES).items():
                if rng.random() < 0.7:
                    patch.setattr(tuning, name, value)
            check_combination(draw_combination(sampler, seed), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("sampler", SAMPLER_NAMES)
def test_option_combinations_match_naive_on_large_data(sampler, tmp_path):
    if sampler in MAX_MIN_SAMPLER_NAMES:
        limits = {"row_counts": (20_000, 26_000), "max_count": 1500}
    else:
        limits = {"row_counts": (1500, MAX_MATRIX_ROWS), "max_count": 20}
    check_combination(draw_combination(sampler, 0, **limits), tmp_path)
