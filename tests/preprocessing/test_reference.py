"""Recorded outputs of prospectr 0.2.9."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prospect_sampling import preprocessing

from ..conftest import ROOT


def load_cases(file_name):
    """Return one pytest parameter set per recorded call: the input frame and the case."""
    recording = json.loads((ROOT / "tests/data" / file_name).read_text())
    frame = pd.DataFrame(recording["X"], columns=recording["wavelengths"])
    return [pytest.param(frame, case, id=case["function"]) for case in recording["cases"]]


@pytest.mark.parametrize(
    ("frame", "case"),
    [*load_cases("preprocessing.json"), *load_cases("preprocessing_descending.json")],
)
def test_preprocessing_matches_prospectr(frame, case):
    function = getattr(preprocessing, case["function"])
    expected = np.array(case["expect"]["values"])

    actual = function(frame, **case["args"])

    assert_allclose(actual, expected, rtol=0, atol=1e-9 * np.abs(expected).max())
    assert_allclose(actual.columns, case["expect"]["wavelengths"], rtol=1e-12)
    assert_array_equal(function(frame.to_numpy(), **case["args"]), actual)
