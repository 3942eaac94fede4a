"""The result classes: their fields, their `parameters`, and their pickles."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._samplers.registry import COMMON_PARAMETERS, SAMPLERS

from ..conftest import ROOT
from .helpers import SMALL_SPECTRA, SPECTRA, get_sampler_names, run_sampler

Y = np.sin(np.arange(len(SPECTRA)))
ARRAY_PARAMETERS = {"X", "y", "group", "existing", "init", *COMMON_PARAMETERS}


def repeat_call(result, **arrays):
    arguments = dict(result.parameters)
    function = getattr(ps, arguments.pop("function"))
    assert arguments.pop("version") == ps.__version__
    return function(**arrays, **arguments)


def test_result_is_frozen_and_pickles():
    result = ps.puchwein(SMALL_SPECTRA, pc=2, details=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.model = None
    assert len(repr(result)) < 120
    restored = pickle.loads(pickle.dumps(result))
    assert_array_equal(restored.leverage.diff, result.leverage.diff)
    assert restored.parameters == result.parameters


def test_result_without_pca_has_empty_fields():
    result = ps.ken_stone(SMALL_SPECTRA, 3, "euclid")
    assert isinstance(result, ps.Selection)
    for name in ("pc", "existing_pc", "explained_variance_ratio", "leverage", "model_labels"):
        assert getattr(result, name) is None


@pytest.mark.parametrize("name", get_sampler_names("pc"))
def test_result_has_explained_variance_ratio(name):
    variances = np.linalg.svd(SPECTRA - SPECTRA.mean(axis=0), compute_uv=False) ** 2
    result = run_sampler(name, SPECTRA, pc=3)
    assert_allclose(result.explained_variance_ratio, variances[:3] / variances.sum())


def test_result_labels_and_frame_follow_pandas_index():
    frame = pd.DataFrame([[0, 1], [1, 1], [3, 1], [7, 1], [15, 1]], list("abcde"), ["nir", "mir"])
    result = ps.ken_stone(frame, 3, "euclid", exclude=[1])
    assert list(result.model_labels) == ["e", "a", "d"]
    assert list(result.test_labels) == ["c"]
    table = result.to_frame()
    assert table.label.tolist() == list("abcde")
    assert table.set.tolist() == ["model", "excluded", "test", "model", "model"]
    assert table.order.fillna(-1).tolist() == [1, -1, -1, 2, 0]
    assert_array_equal(table.distance, [15, np.nan, np.nan, 7, np.inf])
    assert list(ps.honigs(frame, 2).band_labels) == ["nir", "mir"]
    assert ps.duplex(frame, 2, "euclid").to_frame().set.tolist().count("") == 1


def test_leverage_converts_to_data_frame():
    leverage = ps.puchwein(SPECTRA, pc=3).leverage
    table = pd.DataFrame(leverage)
    assert list(table) == ["loop", "removed", "obs", "theor", "diff"]
    for name in table:
        assert_array_equal(table[name], getattr(leverage, name), strict=True)


@pytest.mark.parametrize("name", SAMPLERS)
def test_parameters_reproduce_result(name):
    spec = SAMPLERS[name]
    arrays = spec.filter_arguments(X=SPECTRA, y=Y, exclude=[0, 5])
    arguments = spec.filter_arguments(pc=0.999, scale=np.True_, iter_max=100)
    if spec.accepts_count:
        arguments["k"] = np.float64(0.05)
    if name == "voronoi_fps":
        arguments["init"] = "random"
    result = spec.load_function()(**arrays, **arguments)

    assert json.loads(json.dumps(result.parameters)) == result.parameters
    assert result.parameters["function"] == name
    assert set(result.parameters) >= set(spec.parameters) - ARRAY_PARAMETERS
    if spec.accepts_count:
        assert result.parameters["k"] == 7
    if "pc" in spec.parameters:
        assert result.parameters["pc"] == result.pc.shape[1]
    repeated = repeat_call(result, **arrays)
    assert_array_equal(repeated.model, result.model)
    assert repeated.parameters == result.parameters


@pytest.mark.parametrize(
    ("sampler", "arguments", "arrays"),
    [
        (ps.ken_stone, {"k": 5, "init": np.int64(7)}, {}),
        (ps.ken_stone, {"k": 5}, {"init": [7, 9]}),
        (ps.duplex, {"k": 20.5, "test_size": 0.1, "r_compat": True}, {}),
        (ps.naes, {"method": 2, "iter_max": 100}, {"k": SPECTRA[:4]}),
        (ps.voronoi_fps, {"min_distance": 0.5, "relative": True}, {"exclude": [0]}),
        (ps.voronoi_fps, {"k": 5}, {"existing": SPECTRA[:3] + 1}),
        (ps.voronoi_fps, {"k": 5, "init": "medoid"}, {}),
        (ps.select_per_class, {"k": 0.1, "method": "naes", "pc": "auto"}, {"classes": Y > 0}),
        (ps.select_per_class, {"k": {True: 3, False: 0.1}, "pc": 0.99}, {"classes": Y > 0}),
    ],
)
def test_parameters_reproduce_result_with_array_arguments(sampler, arguments, arrays):
    result = sampler(SPECTRA, **arguments, **arrays)
    repeated = repeat_call(result, X=SPECTRA, **arrays)
    assert_array_equal(repeated.model, result.model)
    assert_array_equal(repeated.test, result.test)


def test_parameters_record_callable_metric_without_storing_it():
    result = ps.ken_stone(SPECTRA, 5, lambda rows, row: abs(rows - row).sum(axis=1))
    assert pickle.loads(pickle.dumps(result)).parameters["metric"] == "callable"
    with pytest.raises(ps.InputError, match="pass the function itself"):
        repeat_call(result, X=SPECTRA)


def assert_fields_equal(actual, expected_fields):
    for name, expected in expected_fields.items():
        value = getattr(actual, name)
        if expected is None:
            assert value is None
        elif name == "leverage":
            assert_fields_equal(value, expected)
        elif name == "details":
            assert [rows.tolist() for rows in value] == expected
        else:
            assert_array_equal(value, expected)


@pytest.mark.parametrize("index", range(10))
def test_result_pickled_by_version_0_1_loads_whole(index):
    # Version 0.1.0 wrote this file: one result per sampler, each with its fields as plain lists.
    result, fields = pickle.loads((ROOT / "tests/data/results_0_1_0.pickle").read_bytes())[index]
    assert_fields_equal(result, fields)
    new_fields = {field.name for field in dataclasses.fields(result)} - set(fields)
    assert {name: getattr(result, name) for name in new_fields} == {
        "existing_pc": None,
        "explained_variance_ratio": None,
        "parameters": {},
    }
    assert repr(result).startswith(type(result).__name__)
    assert (result.to_frame().set == "model").sum() == len(result.model)
    assert_fields_equal(pickle.loads(pickle.dumps(result)), fields)
