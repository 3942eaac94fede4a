"""Every bound holds for every pair. Duplicates, near ties and antipodes leave no slack at all."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from prospect_sampling._base.jit import jit_kernel
from prospect_sampling._base.simd import store
from prospect_sampling._distances.bit_packing import pack_fingerprints
from prospect_sampling._distances.fingerprints import TanimotoSpace
from prospect_sampling._distances.normed import EuclideanSpace, ManhattanSpace
from prospect_sampling._spatial.euclidean_sketch import EuclideanSketcher
from prospect_sampling._spatial.sketch_kernels import (
    MAX_FINITE_BOUND,
    MAX_UPPER_BOUND_THRESHOLD,
    PANEL_WIDTH,
)
from prospect_sampling._spatial.sketcher import pack_sketches

from .. import naive
from ..data_generators import DISTANCE_DATA_GENERATORS, make_dataset
from .spaces import SKETCHED_SPACE_NAMES, make_feature_space, make_space


def fill_bounds(metric, sketch, panels, bounds, derived_bounds):
    for row in range(len(sketch)):
        a = sketch[row]
        for panel in range(len(panels)):
            store(
                bounds[row],
                panel * PANEL_WIDTH,
                metric.compute_bounds(a, a, a, a, panels[panel])[0],
            )
        for other in range(len(sketch)):
            derived_bounds[row, other] = metric.compute_upper_bound(
                bounds[row, other] + 0.0, a, sketch[other]
            )


compiled_fill_bounds = jit_kernel(fill_bounds)
if hasattr(compiled_fill_bounds, "_cache"):  # The key of a test module omits the package.
    compiled_fill_bounds._cache.disable()


def compute_bounds(space, *, upper):
    sketch = space.all_sketches
    columns = space.sketcher.convert_to_upper_bounds(sketch) if upper else sketch
    panels = pack_sketches(columns).panels
    bounds = np.empty((len(sketch), len(panels) * PANEL_WIDTH), np.float32)
    derived_bounds = np.empty((len(sketch), len(sketch)))
    metric = space.get_kernel_metric(upper=upper)
    compiled_fill_bounds(metric, sketch, panels, bounds, derived_bounds)
    return bounds[:, : len(sketch)], derived_bounds, metric.rdist_scale


def count_violations(space, rdist):
    lower_bounds, derived_bounds, scale = compute_bounds(space, upper=False)
    thresholds = np.minimum(rdist * scale, MAX_FINITE_BOUND).astype(np.float32)
    count = np.count_nonzero(~(lower_bounds <= thresholds))
    count += np.count_nonzero(~(derived_bounds / scale >= rdist))

    upper_bounds, _, scale = compute_bounds(space, upper=True)
    thresholds = np.minimum(rdist * scale, MAX_UPPER_BOUND_THRESHOLD).astype(np.float32)
    count += np.count_nonzero(~(upper_bounds >= thresholds) & ~np.eye(len(rdist), dtype=bool))

    radii = space.sketcher.compute_radii(space.all_sketches)
    return count + np.count_nonzero(~(radii[:, None] + radii >= np.sqrt(rdist)))


@pytest.mark.parametrize("kind", DISTANCE_DATA_GENERATORS)
@pytest.mark.parametrize("space_name", SKETCHED_SPACE_NAMES)
def test_bounds_hold_for_every_pair(space_name, kind, low_thresholds):
    assert count_violations(*make_space(space_name, kind, 260)) == 0


@pytest.mark.parametrize("kind", DISTANCE_DATA_GENERATORS)
@pytest.mark.parametrize("metric", ["euclid", "manhattan"])
def test_bounds_hold_for_shortened_sketches(metric, kind, low_thresholds):
    features = make_feature_space(make_dataset(kind, 400, 200))
    space = (EuclideanSpace if metric == "euclid" else ManhattanSpace)(features)
    if kind == "spectra":
        assert space.sketcher.sketch_length < 70
    rdist = naive.compute_squared_distances(features.matrix.to_numpy(), metric=metric)
    assert count_violations(space, rdist) == 0


def make_worst_case_rows():
    """Pairs on a line whose quantization errors point away from, or toward, each other."""
    angles = np.random.default_rng(0).random(300) * 2 * np.pi
    angles = np.concatenate([angles[:100], angles[:100] + 0.2, angles[:100] + 1e-3, angles + np.pi])
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("error_factor", [1, 0.1])
def test_bounds_fail_with_a_tenth_of_the_quantization_margin(error_factor):
    """This shows that the tests above can detect a margin that is too small."""

    class ScaledSketcher(EuclideanSketcher):
        @property
        def quantization_error(self):
            return super().quantization_error * error_factor

    X = make_worst_case_rows()
    space = EuclideanSpace(make_feature_space(X))
    fields = {
        field.name: getattr(space.sketcher, field.name)
        for field in dataclasses.fields(EuclideanSketcher)
    }
    space = space.with_sketcher(ScaledSketcher(**fields))
    violation_count = count_violations(space, naive.compute_squared_distances(X))
    assert (violation_count > 0) == (error_factor < 1)


@pytest.mark.parametrize("bit_count", [1, 64, 1024, 1025, 2048, 5000])
def test_fingerprint_bounds_are_tight_at_every_density(bit_count):
    """Full rows fill the byte counters, and the words include every kind of float32 pattern."""
    densities = np.r_[0, 0, 1, 1, np.geomspace(0.001, 0.999, 66)]
    bits = np.random.default_rng(0).random((len(densities), bit_count)) < densities[:, None]
    bits[4] = np.arange(bit_count) == min(24, bit_count - 1)  # One word is the float32 -0.0.
    space = TanimotoSpace(pack_fingerprints(bits, np.arange(len(bits))))
    rdist = cdist(bits, bits, "jaccard") ** 2
    assert count_violations(space, rdist) == 0
    lower_bounds, _, _ = compute_bounds(space, upper=False)
    np.testing.assert_allclose(lower_bounds, rdist, rtol=0, atol=2e-6)


@pytest.mark.parametrize("value", [1e12, -3.4e38])
@pytest.mark.parametrize("space_type", [EuclideanSpace, ManhattanSpace])
def test_an_outlier_leaves_the_other_bounds_tight(space_type, value):
    X = make_dataset("normal", 300, 20)
    X[-1, 0] = value
    space = space_type(make_feature_space(X))
    lower_bounds, _, scale = compute_bounds(space, upper=False)
    np.testing.assert_allclose(
        lower_bounds[0, 1:-1].astype(float) / scale, space.compute_rdist(None, 0)[1:-1], rtol=0.01
    )
