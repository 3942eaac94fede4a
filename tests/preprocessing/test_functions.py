"""Each preprocessing function against an independent implementation, and its edge cases."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_interp_spline
from scipy.signal import savgol_filter

from prospect_sampling import InputError, InputTypeError, ken_stone
from prospect_sampling import preprocessing as pp
from prospect_sampling.datasets import make_spectra

DATA = make_spectra(12, 40)
X = DATA.X
WAVELENGTHS = DATA.wavelengths

seeds = st.integers(0, 2**32 - 1)


def interpolate_with_scipy(knots, values, positions):
    """Evaluate the spline whose end conditions come from polynomial fits of four knots."""
    if len(knots) <= 4:
        return Polynomial.fit(knots, values, len(knots) - 1)(positions)
    left = Polynomial.fit(knots[:4], values[:4], 3).deriv(3)(0)
    right = Polynomial.fit(knots[-4:], values[-4:], 3).deriv(3)(0)
    return make_interp_spline(knots, values, bc_type=([(3, left)], [(3, right)]))(positions)


def compute_naive_envelope(positions, values):
    """Return, at each position, the highest chord between any two points."""
    envelope = values.copy()
    for left in range(len(values)):
        for right in range(left + 1, len(values)):
            ends = [left, right]
            chord = np.interp(positions[left:right], positions[ends], values[ends])
            envelope[left:right] = np.maximum(envelope[left:right], chord)
    return envelope


@given(st.integers(0, 3), st.integers(0, 2), st.integers(3, 10))
def test_savitzky_golay_matches_the_interior_of_scipy(order, extra_degree, half_width):
    degree = order + extra_degree
    window_size = 2 * half_width + 1
    expected = savgol_filter(X, window_size, degree, order, delta=2.0)[:, half_width:-half_width]
    assert_allclose(pp.savitzky_golay(X, order, degree, window_size, 2.0), expected, atol=1e-10)


def test_savitzky_golay_is_accurate_at_high_degree():
    polynomial = Polynomial(np.random.default_rng(0).normal(size=15))
    positions = np.linspace(-1, 1, 201)
    actual = pp.savitzky_golay(polynomial(positions), 1, 14, 151, delta_wav=0.01)
    assert_allclose(actual, polynomial.deriv()(positions[75:-75]), atol=1e-10)


def test_odd_derivative_of_constant_is_exactly_zero():
    assert not pp.savitzky_golay(np.full(30, 0.1), 1, 3, 11).any()
    assert not pp.gap_der(np.full(30, 0.1), 1, 3, 5).any()


def test_filter_accepts_a_window_as_wide_as_the_spectrum():
    assert_allclose(pp.movav(X, 40), X.mean(axis=1, keepdims=True))
    assert_allclose(pp.binning(X, bins=1), X.mean(axis=1, keepdims=True))


def test_binning_without_arguments_copies_the_input():
    assert_array_equal(pp.binning(X), X)


@pytest.mark.parametrize("window_size", [1, 4, 7])
def test_trim_wavelengths_matches_the_frame_labels(window_size):
    smoothed = pp.movav(pd.DataFrame(X, columns=WAVELENGTHS), window_size)
    assert_array_equal(pp.trim_wavelengths(WAVELENGTHS, smoothed.shape[1]), smoothed.columns)


@pytest.mark.parametrize("arguments", [{"bins": 7}, {"bin_size": 6}])
def test_bin_wavelengths_matches_the_frame_labels(arguments):
    binned = pp.binning(pd.DataFrame(X, columns=WAVELENGTHS), **arguments)
    assert_array_equal(pp.bin_wavelengths(WAVELENGTHS, **arguments), binned.columns)


@pytest.mark.parametrize("value", [0.0, 0.1, -1e300])
def test_scatter_corrections_map_a_constant_row_to_a_constant(value):
    constant = np.full(40, value)
    assert not pp.standard_normal_variate(constant).any()
    assert not pp.detrend(constant, WAVELENGTHS).any()
    assert_array_equal(pp.msc(constant, X[0]), X[0].mean())


@pytest.mark.parametrize("scale", [1e-200, 1e-160, 1e200])
def test_standard_normal_variate_is_independent_of_the_scale(scale):
    assert_allclose(pp.standard_normal_variate(X * scale), pp.standard_normal_variate(X))


def test_standard_normal_variate_ignores_missing_values():
    actual = pp.standard_normal_variate([[np.nan, 1, 2, 3], [7, np.nan, 7, 7], [np.nan] * 4])
    assert_allclose(actual, [[np.nan, -1, 0, 1], [0, np.nan, 0, 0], [np.nan] * 4])


def test_msc_leaves_incomplete_rows_out_of_the_reference():
    incomplete = X.copy()
    incomplete[0, 7] = np.nan
    actual = pp.msc(incomplete)
    assert np.isnan(actual[0]).all()
    assert_array_equal(actual[1:], pp.msc(X[1:]))
    assert_array_equal(actual, pp.msc(incomplete, pp.compute_msc_reference(incomplete)))
    assert 0 not in ken_stone(actual, 4, "euclid", exclude=[0]).model


def test_msc_rejects_a_reference_with_reordered_labels():
    frame = pd.DataFrame(X, columns=WAVELENGTHS)
    assert_allclose(pp.msc(frame, frame.mean()), pp.msc(X))
    with pytest.raises(InputError, match="same order"):
        pp.msc(frame, frame.mean()[::-1])


def test_detrend_accepts_numeric_column_labels_as_wavelengths():
    frame = pd.DataFrame(X, columns=WAVELENGTHS.astype(str))
    assert_array_equal(pp.detrend(frame, frame.columns), pp.detrend(X, WAVELENGTHS))


@given(seeds, st.integers(2, 12))
def test_resample_matches_scipy_and_numpy(seed, knot_count):
    rng = np.random.default_rng(seed)
    knots = np.cumsum(rng.uniform(0.2, 3, knot_count))
    values = rng.normal(size=knot_count)
    positions = rng.uniform(knots[0], knots[-1], 20)
    order = rng.permutation(knot_count)

    spline = pp.resample(values[order], knots[order], positions)
    linear = pp.resample(values[order], knots[order], positions, "linear")

    assert_allclose(spline, interpolate_with_scipy(knots, values, positions), atol=1e-9)
    assert_allclose(linear, np.interp(positions, knots, values), atol=1e-13)


def test_resample_is_exact_at_the_knots_despite_rounded_range_ends():
    assert_array_equal(pp.resample(X, WAVELENGTHS, WAVELENGTHS), X)
    assert_array_equal(pp.resample(X, WAVELENGTHS, [WAVELENGTHS[-1] + 1e-10]), X[:, -1:])


@given(seeds, st.integers(2, 15), st.sampled_from([1e-9, 1.0, -1e4]))
def test_continuum_removal_subtracts_the_upper_hull_in_any_unit(seed, column_count, unit):
    rng = np.random.default_rng(seed)
    positions = np.cumsum(rng.integers(1, 4, column_count)).astype(float)
    values = rng.integers(-3, 4, column_count).astype(float)
    actual = pp.continuum_removal(values, positions * unit, method="subtraction")
    assert_allclose(actual, 1 + values - compute_naive_envelope(positions, values), atol=1e-12)


def test_continuum_removal_gives_one_where_spectrum_and_continuum_are_zero():
    assert_array_equal(pp.continuum_removal([[0, 2, 0, 2, 0], [0] * 5]), [[1, 1, 0, 1, 1], [1] * 5])


def test_continuum_removal_gives_nan_for_a_row_with_zero_absorbance():
    actual = pp.continuum_removal([[1, 0, 1], [1, 2, 1]], type="A")
    assert_array_equal(actual, [[np.nan] * 3, [0, 1, 0]])


def test_splice_correction_accepts_splices_in_either_order():
    splices = WAVELENGTHS[[10, 25]]
    expected = pp.splice_correction(X, WAVELENGTHS, splices)
    assert_array_equal(pp.splice_correction(X, WAVELENGTHS, splices[::-1]), expected)
    assert_array_equal(expected[:, 11:26], X[:, 11:26])


@pytest.mark.parametrize(
    ("function", "arguments", "option_name", "message"),
    [
        (pp.savitzky_golay, (1, 2, 6), "w", "odd"),
        (pp.savitzky_golay, (3, 2, 7), "m", "m <= p < w"),
        (pp.savitzky_golay, (1, 7, 7), "p", "m <= p < w"),
        (pp.savitzky_golay, (1, 2, 41), "w", "40"),
        (pp.savitzky_golay, (1, 2, 7, 0), "delta_wav", "zero"),
        (pp.gap_der, (0,), "m", ">= 1"),
        (pp.gap_der, (1, 1, 2), "s", "odd"),
        (pp.gap_der, (2, 11, 7), "s", "43 columns"),
        (pp.movav, (2.5,), "w", "integer"),
        (pp.binning, (4, 4), "bin_size", "mutually exclusive"),
        (pp.binning, (41,), "bins", "40"),
        (pp.msc, (np.ones(40),), "ref_spectrum", "constant"),
        (pp.msc, (np.arange(39),), "ref_spectrum", "39 values"),
        (pp.detrend, (None,), "wav", "1-D"),
        (pp.detrend, (np.arange(40) % 2,), "p", "distinct"),
        (pp.detrend, ([np.nan] * 40,), "wav", "finite"),
        (pp.resample, (WAVELENGTHS, [1099]), "new_wav", "1099.*1100 to 2498"),
        (pp.resample, (WAVELENGTHS, []), "new_wav", "non-empty"),
        (pp.resample, (np.arange(40) // 2, [1]), "wav", "distinct"),
        (pp.resample, (WAVELENGTHS, [1200], "cubic"), "interpol", "spline"),
        (pp.continuum_removal, (None, "R", "linear", "substraction"), "method", "subtraction"),
        (pp.splice_correction, (WAVELENGTHS,), "splice", "1000.*nearest is 1100"),
        (pp.splice_correction, (WAVELENGTHS, 2498), "splice", "highest"),
        (pp.splice_correction, (WAVELENGTHS, WAVELENGTHS[:3]), "splice", "one or two"),
        (pp.splice_correction, (WAVELENGTHS, WAVELENGTHS[[3, 9]]), "interpol_bands", "6 bands"),
    ],
)
def test_invalid_argument_is_named(function, arguments, option_name, message):
    with pytest.raises(InputError, match=message) as caught:
        function(X, *arguments)
    assert option_name in [option.name for option in caught.value.options]


def test_text_wavelengths_are_rejected():
    with pytest.raises(InputTypeError, match="sequence of numbers"):
        pp.detrend(X, ["nm1100"] * 40)


def test_trim_wavelengths_rejects_a_wider_output():
    with pytest.raises(InputError, match="exceeds the 40"):
        pp.trim_wavelengths(WAVELENGTHS, 41)


def test_standard_normal_variate_rejects_a_column_vector():
    with pytest.raises(InputError, match="at least 2 columns"):
        pp.standard_normal_variate(X[:, :1])


def test_msc_rejects_data_without_a_complete_row():
    with pytest.raises(InputError, match="Every row"):
        pp.msc([[1, 2, np.nan], [1, 3, np.nan]])
