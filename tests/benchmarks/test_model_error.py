"""The benchmark's own PLS, and the table that the manual shows."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("asv", reason="the benchmark dependencies are not installed")

from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from asv_bench.benchmarks import model_error
from asv_bench.scripts.model_error import format_table
from asv_bench.scripts.results import load_results
from prospect_sampling._samplers.registry import get_count_sampler_names


def test_compute_log_rmse_matches_scikit_learn():
    problem = model_error.make_synthetic_problems()[0]
    split = model_error.HoldoutSplit(problem, seed=0)
    X = split.X[:40]
    y = split.y[:40]
    folds = PredefinedSplit(np.arange(40) % model_error.FOLD_COUNT)
    models = [
        PLSRegression(count, scale=False) for count in range(1, model_error.MAX_COMPONENT_COUNT + 1)
    ]
    errors = [np.square(cross_val_predict(model, X, y, cv=folds) - y).sum() for model in models]
    best_model = models[np.argmin(errors)].fit(X, y)

    is_holdout = ~np.isin(problem.y, split.y)
    residuals = best_model.predict(problem.X[is_holdout]) - problem.y[is_holdout]
    assert is_holdout.mean() == model_error.HOLDOUT_FRACTION
    assert_allclose(np.exp(split.compute_log_rmse(np.arange(40))), np.sqrt(np.mean(residuals**2)))


def test_choosing_page_shows_the_recorded_errors_of_all_samplers():
    records = load_results("model_error")["cases"]
    page = (Path(__file__).parents[2] / "docs" / "choosing.md").read_text(encoding="utf-8")
    assert set(records) == set(get_count_sampler_names())
    assert format_table(records) in page
