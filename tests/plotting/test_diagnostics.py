"""`SizeCurve.plot` and `OutlierScores.plot`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps

from ..data_generators import make_dataset
from .helpers import get_annotations, get_points_by_name

X = make_dataset("spectra", 200, 12)


def test_size_curve_plot_shows_statistics_baseline_and_suggestion():
    curve = ps.size_curve(X, [5, 10, 20])
    axes = curve.plot()
    for ax, name in zip(axes, ["radius", "mean_distance", "msd"], strict=True):
        points = get_points_by_name(ax)
        assert_array_equal(points["selection"].T, [curve.sizes, getattr(curve, name)])
        assert_array_equal(points["random"][:, 1], getattr(curve, f"random_{name}"))
        assert points["suggested size"][0, 0] == curve.suggested
    assert axes[1].get_title().endswith(f"suggested size: {curve.suggested}")


def test_outlier_plot_separates_rows_by_limits():
    data = X[:4] * [[np.nan], [1], [1], [30]]
    data[2, 6] += 0.05
    scores = ps.compute_outlier_scores(data, 6, reference=X, exclude=[0])
    points = get_points_by_name(scores.plot())
    for name, row in {"within limits": 1, "large residual": 2, "outlier": 3}.items():
        assert points[name].tolist() == [[scores.global_h[row], scores.neighborhood_h[row]]]


def test_outlier_plot_marks_row_without_neighbor():
    scores = ps.compute_outlier_scores([[0], [5]], 1, reference=[[-5], [-5], [5], [5]])
    assert get_points_by_name(scores.plot())["no neighbor"].tolist() == [[0, pytest.approx(0.75)]]


def test_outlier_plot_labels_most_extreme_rows_without_overlap():
    data = X[[0, 0, 0, 0]] * [[1], [30], [1000], [30.1]]
    scores = ps.compute_outlier_scores(data, 3, reference=X)
    ax = scores.plot(y="residual", ids=[f"${row}^$" for row in range(4)])
    annotations = get_annotations(ax)
    assert list(annotations) == ["$2^$", "$3^$"]
    assert_array_equal([y for _, y in annotations.values()], scores.residual[[2, 3]])
    assert ax.get_xscale() == "symlog"
    ax.figure.canvas.draw()


def test_outlier_plot_rejects_unknown_score():
    with pytest.raises(ps.InputError, match="residual"):
        ps.compute_outlier_scores(X).plot(y="q")
