"""Predicates on sequences of numbers that distinguish a wavelength axis from data."""

import numpy as np

from ..._base.array_types import Float64Array

#: Wavelengths in nm and wavenumbers are at least this large; absorbances and indices rarely are.
MIN_TYPICAL_WAVELENGTH = 100

#: The rest of the steps may reverse, as they do where two detectors overlap.
_MIN_MONOTONIC_FRACTION = 0.97
_EVEN_STEP_RTOL = 1e-3
_SMOOTH_STEP_RTOL = 0.2
_MIN_SMOOTH_FRACTION = 0.9
_MAX_STEP_RATIO = 3


def is_nearly_monotonic(values: Float64Array) -> bool:
    """Return whether `values` ascend or descend throughout, except at a few detector joins."""
    steps = values[1:] - values[:-1]
    monotonic_count = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    return bool(len(steps) and monotonic_count >= _MIN_MONOTONIC_FRACTION * len(steps))


def is_consecutive(values: Float64Array) -> bool:
    """Return whether `values` are at least three consecutive integers."""
    return bool(len(values) >= 3 and values[0].is_integer() and np.all(np.diff(values) == 1))


def is_counter(values: Float64Array) -> bool:
    """Return whether `values` count up from 0 or 1."""
    return is_consecutive(values) and values[0] in (0, 1)


def is_evenly_spaced(values: Float64Array) -> bool:
    """Return whether at least four `values` have one nonzero step."""
    if len(values) < 4:
        return False
    steps = np.diff(values)
    return bool(np.ptp(steps) < _EVEN_STEP_RTOL * abs(steps[0]))


def is_smoothly_spaced(values: Float64Array) -> bool:
    """Return whether the step of at least four `values` changes slowly, as on a spectrometer."""
    if len(values) < 4:
        return False
    steps = np.diff(values)
    is_smooth = abs(np.diff(steps)) < _SMOOTH_STEP_RTOL * abs(steps[1:])
    return bool(is_smooth.mean() >= _MIN_SMOOTH_FRACTION)


def has_similar_steps(values: Float64Array) -> bool:
    """Distinguish an axis, however it is rounded, from sorted measurements."""
    steps = abs(np.diff(values))
    median_step = np.median(steps)
    is_similar = (steps <= _MAX_STEP_RATIO * median_step) & (_MAX_STEP_RATIO * steps >= median_step)
    return bool(is_similar.mean() >= _MIN_SMOOTH_FRACTION)


def is_wavelength_grid(values: Float64Array) -> bool:
    """Return whether `values` are large and regularly spaced, and cannot be serial ids."""
    steps = np.diff(values)
    if not len(steps) or values.min() < MIN_TYPICAL_WAVELENGTH:
        return False
    if not are_integers(values):
        return is_smoothly_spaced(values)
    return bool(np.ptp(steps) == 0 and abs(steps[0]) > 1)


def are_integers(values: Float64Array) -> bool:
    """Return whether all `values` are integers, ignoring NaN."""
    return not np.any(values % 1 > 0)
