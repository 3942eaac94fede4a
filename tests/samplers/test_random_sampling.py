"""`random_sample` and `stratified_sample`."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps

SOILS = np.random.default_rng(0).permutation(["clay"] * 60 + ["sand"] * 30 + ["peat"] * 10)


def test_random_sample_matches_r():
    # R: set.seed(42); sample.int(100000, 3)
    model = ps.random_sample(np.zeros((100_000, 1)), 3, seed=42).model
    assert (model + 1).tolist() == [61413, 54425, 99556]


def test_stratified_sample_draws_one_row_per_stratum():
    y = np.random.default_rng(0).lognormal(size=120)
    draws = np.array([ps.stratified_sample(y, 12, seed=seed).model for seed in range(150)])
    ranks = y.argsort().argsort()
    assert_array_equal(ranks[draws] // 10, np.tile(range(12), (150, 1)))
    assert len(np.unique(draws)) == 120


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.Series,
        pd.Categorical,
        pd.DataFrame,
        pl.Series,
        lambda labels: labels[:, None],
        lambda labels: pd.Series(pd.factorize(labels)[0], dtype="category"),
    ],
)
def test_stratified_sample_draws_classes_in_proportion(convert):
    model = ps.stratified_sample(convert(SOILS), 20, seed=1).model
    assert Counter(SOILS[model]) == {"clay": 12, "sand": 6, "peat": 2}
    assert len(set(model)) == 20
    assert list(dict.fromkeys(SOILS[model])) == list(dict.fromkeys(SOILS))


@pytest.mark.parametrize(
    ("k", "expected"),
    [(2, {"clay": 1, "sand": 1}), (3, {"clay": 1, "sand": 1, "peat": 1}), (100, Counter(SOILS))],
)
def test_stratified_sample_includes_every_class_if_k_suffices(k, expected):
    assert Counter(SOILS[ps.stratified_sample(SOILS, k, seed=1).model]) == expected


def test_stratified_sample_can_draw_every_row_of_class():
    draws = [ps.stratified_sample(SOILS, 20, seed=seed).model for seed in range(80)]
    assert len(np.unique(draws)) == 100


def test_stratified_sample_excludes_rows_without_class():
    y = pd.Series(["a", None, "b", "a", "b"], index=list("vwxyz"))
    result = ps.stratified_sample(y, 4, seed=1, exclude=y.isna())
    assert sorted(result.model_labels) == list("vxyz")
