"""The recorded results of prospectr 0.2.9 and skmatter 0.4.1."""

import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps

from ..conftest import ROOT, get_external_data_path

SYNTHETIC_CASES = json.loads((ROOT / "tests/data/synthetic.json").read_text())
NIRSOIL_CASE_COUNT = 52


def assert_recorded_result(case, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = getattr(ps, case["function"])(X, **case["args"])
    expected = dict(case["expect"])
    expected_test = expected.get("test", [])
    has_repeated_test_row = len(set(expected_test)) < len(expected_test)
    should_warn = expected.pop("warns", False) or has_repeated_test_row
    assert bool(caught) == should_warn, [str(warning.message) for warning in caught]

    expected_model = np.array(expected.pop("model"))
    if case["function"] == "naes":
        # Both rows of a two-row cluster are equally near its center.
        is_tied = (np.bincount(result.cluster) == 2) & (case["args"].get("method", 0) == 0)
        assert_array_equal(result.cluster[expected_model], result.cluster[result.model])
        assert_array_equal(result.model[~is_tied], expected_model[~is_tied])
    else:
        assert_array_equal(result.model, expected_model)
    for name, value in expected.items():
        if name == "abs_pc_head":
            assert_allclose(abs(result.pc[:3]), value, rtol=1e-6)
        elif name == "distances_after_first":
            assert_allclose(result.distances[1:], value, rtol=1e-6)
        elif name == "leverage":
            for column, column_values in value.items():
                assert_allclose(getattr(result.leverage, column), column_values, rtol=1e-6)
        else:
            assert_array_equal(getattr(result, name), value)


@pytest.mark.parametrize(
    "case", SYNTHETIC_CASES, ids=lambda case: f"{case['function']}-{case['input']}"
)
def test_sampler_matches_recorded_synthetic_result(case):
    with np.load(ROOT / "tests/data/inputs.npz") as inputs:
        assert_recorded_result(case, inputs[case["input"]])


@pytest.mark.parametrize("case_index", range(NIRSOIL_CASE_COUNT))
def test_sampler_matches_recorded_nirsoil_result(case_index, nirsoil):
    cases = json.loads(get_external_data_path("reference/nirsoil.json").read_text())
    assert_recorded_result(cases[case_index], nirsoil)


def test_ken_stone_whitening_keeps_small_directions_of_nirsoil(nirsoil):
    with pytest.warns(ps.SamplingWarning, match="noise"):
        result = ps.ken_stone(nirsoil, 10)
    assert result.model.tolist() == [618, 401, 140, 613, 185, 714, 617, 709, 247, 409]
