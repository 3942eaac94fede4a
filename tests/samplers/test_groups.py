"""The labels that `group` accepts, and its warnings."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import prospect_sampling as ps

from .helpers import FIVE_POINTS, SPECTRA, get_sampler_names, make_column, run_sampler


@pytest.mark.parametrize(
    "labels",
    [
        [1, "1", (1, 2), (1, 2), 1],
        pd.Series(["x", "y", "z", "z", "x"], dtype="category", index=range(5, 0, -1)),
        pl.Series(["x", "y", "z", "z", "x"]),
        np.array([3, 1, 2, 2, 3], "datetime64[D]"),
    ],
)
def test_group_accepts_labels_of_any_type(labels):
    assert ps.ken_stone(FIVE_POINTS, 3, group=labels).model.tolist() == [0, 4, 2, 3]


def test_group_keeps_large_integers_distinct_beside_missing_value():
    labels = pd.Series([None, *range(2**60, 2**60 + 4)], dtype="Int64")
    assert ps.ken_stone(FIVE_POINTS, 2, group=labels, exclude=0).model.tolist() == [1, 4]


def test_group_warns_if_test_is_empty():
    with pytest.warns(ps.SamplingWarning, match="no row was left") as caught:
        result = ps.ken_stone(make_column(0, 1, 3, 7, 15, 16), 5, group=list("aabbcc"))
    assert result.model.tolist() == [0, 1, 4, 5, 2, 3]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", get_sampler_names("group"))
def test_group_warns_if_model_exceeds_twice_k(name):
    with pytest.warns(ps.SamplingWarning, match="k=9 gave .* select_per_class"):
        result = run_sampler(name, SPECTRA, k=9, group=np.arange(160) // 20)
    assert len(result.model) > 18


def test_group_does_not_warn_at_twice_k():
    assert len(ps.voronoi_fps(SPECTRA, 10, group=np.arange(160) // 20).model) == 20
