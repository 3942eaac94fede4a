"""`Selection.plot`."""

import io
import pickle

import dask.array as da
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import prospect_sampling as ps
from prospect_sampling._samplers.registry import SAMPLERS

from .. import naive
from ..conftest import ROOT
from ..data_generators import make_dataset
from .helpers import get_annotations, get_legend_texts, get_points_by_name

X = make_dataset("spectra", 200, 12)


def test_score_plot_draws_each_set_at_its_scores():
    data = np.vstack([X, X[5], np.full(12, np.nan)])
    result = ps.ken_stone(data, 10, pc=3, init=[1, 2], exclude=[200, 201])
    points = get_points_by_name(result.plot(data))
    assert_allclose(points["calibration"], result.pc[result.model, :2])
    assert_allclose(points["initial"], result.pc[[1, 2], :2])
    assert_allclose(points["excluded"][0], result.pc[5, :2])


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("pc", [None, 3])
def test_score_plot_projects_excluded_rows_of_wide_data(pc, scale):
    data = make_dataset("spectra", 21, 60)
    fitted = data[:20]
    units = fitted.std(axis=0, ddof=1) if scale else 1
    standardized = (data - fitted.mean(axis=0)) / units
    loadings = np.linalg.svd(standardized[:20])[2][:2]
    ax = ps.ken_stone(data, 5, "euclid", pc, scale=scale, exclude=[20]).plot(data)
    assert_allclose(abs(get_points_by_name(ax)["excluded"][0]), abs(loadings @ standardized[20]))


@pytest.mark.parametrize("arguments", [{"pc": 4}, {"metric": "euclid"}], ids=["pc", "no pc"])
def test_score_plot_shows_chosen_components_with_explained_variance(arguments):
    ax = ps.ken_stone(X, 10, **arguments).plot(X, components=(3, 1))
    variances = np.linalg.svdvals(X - X.mean(axis=0)) ** 2
    percentages = 100 * variances / variances.sum()
    assert ax.get_xlabel() == f"PC3 ({percentages[2]:.3g}%)"
    assert ax.get_ylabel() == f"PC1 ({percentages[0]:.3g}%)"
    expected = naive.compute_scores(X, 3, whiten="pc" in arguments)[:, [2, 0]]
    assert_allclose(get_points_by_name(ax)["all"], expected)


@pytest.mark.parametrize("data", [X, X[:, :2], X[:, :1], X[:, :1] * [1, 2, 3]], ids=range(4))
def test_score_plot_draws_data_of_any_rank(data):
    assert len(get_points_by_name(ps.duplex(data, 9, "euclid").plot(data))["validation"]) == 9
    assert len(get_points_by_name(ps.shenk_west(data).plot(data))["all"]) == 200
    cell_results = [
        ps.naes(data, 7, seed=1),
        ps.voronoi_fps(data, 7, exclude=[3]),
        ps.facility_location(data, 7),
    ]
    for result in cell_results:
        ax = result.plot(data)
        point_count = sum(len(line.get_xdata()) for line in ax.lines)
        assert point_count == 200 + 7 + len(getattr(result, "init", []))
    ax.figure.canvas.draw()


def test_score_plot_draws_constant_data():
    data = np.ones((8, 3))
    points = get_points_by_name(ps.ken_stone(data, 2, "euclid").plot(data))
    assert points["calibration"].tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("kind", ["auto", "scores", "spectra"])
def test_plot_titles_every_sampler(name, kind):
    spec = SAMPLERS[name]
    arguments = spec.filter_arguments(X=X, y=X[:, 0], pc=3, seed=1)
    if spec.accepts_count:
        arguments["k"] = 5
    result = spec.load_function()(**arguments)
    ax = np.ravel(result.plot(X, kind=kind))[0]
    assert ax.get_title() == f"{name}: {len(result.model)} of 200 samples"


def test_score_plot_shows_existing_samples():
    result = ps.ken_stone(X[:150], 10, pc=3, existing=X[150:])
    expected = naive.compute_scores(X, 3)[150:, :2]
    assert_allclose(get_points_by_name(result.plot(X[:150]))["existing"], expected)
    result = ps.ken_stone(X, 10, "euclid")
    points = get_points_by_name(result.plot(X, existing=X[:4]))
    assert_allclose(points["existing"], points["all"][:4])


def test_score_plot_separates_validation_from_excluded_rows():
    result = ps.ken_stone(X, 10, pc=3, exclude=[0, 1, 2, 3, 4])
    texts = get_legend_texts(result.plot(X, validation=[0, 1, 2]))
    assert texts == ["all (200)", "validation (3)", "calibration (10)", "excluded (2)"]


def test_score_plot_colors_rows_by_class():
    classes = np.where(np.arange(200) % 4, "loam", "clay")
    result = ps.ken_stone(X, 10, pc=3)
    ax = result.plot(X, classes=classes)
    assert get_legend_texts(ax) == ["loam (150)", "clay (50)", "calibration (10)"]
    assert_array_equal(get_points_by_name(ax)["clay"], result.pc[::4, :2])
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_score_plot_merges_smallest_of_many_classes():
    ax = ps.ken_stone(X, 10, pc=3).plot(X, classes=np.arange(200) // 5)
    assert get_legend_texts(ax)[:2] == ["other classes (110)", "0 (5)"]
    assert len({line.get_color() for line in ax.lines[:19]}) == 19


@pytest.mark.parametrize("kind", ["scores", "spectra"])
def test_plot_labels_selected_rows_with_ids(kind):
    frame = pd.DataFrame(X, index=[f"s{row}" for row in range(200)])
    result = ps.ken_stone(frame, 5, pc=3)
    assert not result.plot(frame, kind=kind).texts
    annotations = get_annotations(result.plot(frame, kind=kind, ids=True))
    assert list(annotations) == result.model_labels.tolist()
    expected = result.pc[result.model, 1] if kind == "scores" else X[result.model, -1]
    assert_array_equal([y for _, y in annotations.values()], expected)


@pytest.mark.parametrize("kind", ["scores", "spectra"])
def test_plot_keeps_user_text_as_text(kind):
    names = ["_first", r"$\invalid$"]
    frame = pd.DataFrame(X[:, :2], columns=["$x^$", "$y_$"])
    result = ps.ken_stone(frame, 20, "euclid")
    ax = result.plot(frame, kind=kind, classes=names * 100, ids=["$a^$"] * 200, title="$5 or $6^")
    output = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(output, format="svg")
    for text in [*names, "$a^$", "$5 or $6^"]:
        assert f">{text}" in output.getvalue()


def test_leverage_plot_marks_optimal_loop():
    result = ps.puchwein(X, pc=3)
    left, right = result.plot(X)
    assert_allclose(left.lines[0].get_ydata(), result.leverage.diff)
    assert right.lines[1].get_ydata() == len(result.model)


def test_score_plot_shows_puchwein_selection():
    result = ps.puchwein(X, pc=3)
    points = get_points_by_name(result.plot(X, kind="scores"))
    assert_array_equal(points["calibration"], result.pc[result.model, :2])


def test_spectra_plot_marks_bands_at_wavelengths():
    frame = pd.DataFrame(X, columns=range(1100, 1124, 2))
    result = ps.honigs(frame, 3)
    _, ax = plt.subplots()
    assert result.plot(frame, ax=ax) is ax
    expected = np.column_stack([1100 + 2 * result.bands, X[result.model, result.bands]])
    assert_array_equal(get_points_by_name(ax)["selected bands"], expected)
    ax = result.plot(X, wavelengths=np.arange(12) * 10)
    assert_array_equal(get_points_by_name(ax)["selected bands"][:, 0], 10 * result.bands)
    assert result.plot(frame.add_prefix("V")).get_xlabel() == "column"


@pytest.mark.large
@pytest.mark.parametrize("kind", ["scores", "spectra"])
@pytest.mark.parametrize("convert", [sparse.csr_array, da.from_array], ids=["sparse", "dask"])
def test_plot_is_equal_for_streamed_input(convert, kind):
    result = ps.voronoi_fps(X, 5, exclude=[3, 9], cells=False)
    expected = result.plot(X, kind=kind).lines
    for actual_line, line in zip(result.plot(convert(X), kind=kind).lines, expected, strict=True):
        assert_allclose(actual_line.get_xydata(), line.get_xydata())


def test_score_plot_unpacks_fingerprints():
    bits = make_dataset("normal", 60, 64) > 0.5
    packed = np.packbits(bits, axis=1)
    ax = ps.ken_stone(packed, 5, "bit_tanimoto").plot(packed)
    assert_allclose(get_points_by_name(ax)["all"], naive.compute_scores(bits, 2, whiten=False))


def test_plot_chooses_kind_for_results_of_version_0_1():
    results = pickle.loads((ROOT / "tests/data/diagnostics_0_1.pickle").read_bytes())
    assert len(results["puchwein"].plot(X[:6])) == 2
    assert results["honigs"].plot(X[:3]).get_xlabel() == "column"
    ax = results["ken_stone"].plot(X[:5])
    assert (ax.get_xlabel(), ax.get_title()) == ("PC1", "3 of 5 samples")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[:5]}, "5 rows.*200"),
        ({"kind": "leverage"}, "puchwein"),
        ({"kind": "pie"}, "kind"),
        ({"components": (1, 4)}, "exceeds the 3"),
        ({"components": (0, 1)}, "components"),
        ({"components": 2}, "two component numbers"),
        ({"classes": ["a"]}, "classes"),
        ({"ids": ["a"]}, "ids"),
        ({"existing": X[:, 1:]}, "existing"),
        ({"validation": [200]}, "validation"),
        ({"kind": "spectra", "wavelengths": [1, 2]}, "wavelengths"),
        ({"ax": [None, None]}, "needs 1 axes"),
    ],
)
def test_plot_rejects_invalid_argument_before_creating_figure(arguments, message):
    with pytest.raises(ps.InputError, match=message):
        ps.ken_stone(X, 5, pc=3).plot(**{"X": X} | arguments)
    assert not plt.get_fignums()
