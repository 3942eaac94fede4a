"""Linear and cubic spline interpolation, and the upper convex hull, one row at a time.

A piecewise cubic is stored as its values and second derivatives at the knots. The linear
interpolant is the case in which all second derivatives are zero.
"""

from ..._base.array_types import Float64Array
from ..._base.jit import jit_internal, jit_kernel


@jit_internal
def _compute_third_divided_difference(
    knots: Float64Array,  # IN (knot_count,)
    values: Float64Array,  # IN (knot_count,)
    start: int,
) -> float:
    """Return the leading coefficient of the cubic through the four knots from `start`."""
    x = knots[start:]
    y = values[start:]
    left_slope = (y[1] - y[0]) / (x[1] - x[0])
    middle_slope = (y[2] - y[1]) / (x[2] - x[1])
    right_slope = (y[3] - y[2]) / (x[3] - x[2])
    left_difference = (middle_slope - left_slope) / (x[2] - x[0])
    right_difference = (right_slope - middle_slope) / (x[3] - x[1])
    return (right_difference - left_difference) / (x[3] - x[0])


@jit_internal
def _fit_spline(
    knots: Float64Array,  # IN (knot_count,)
    values: Float64Array,  # IN (knot_count,)
    second_derivatives: Float64Array,  # OUT (>= knot_count,)
    factors: Float64Array,  # OUT (>= knot_count,), scratch
) -> None:
    """Solve the tridiagonal system for the second derivatives M, by the Thomas algorithm.

    With interval widths h and slopes s, each interior knot i contributes
    ``h[i-1] M[i-1] + 2 (h[i-1] + h[i]) M[i] + h[i] M[i+1] = 6 (s[i] - s[i-1])``. On the first and
    the last interval, the third derivative ``(M[i+1] - M[i]) / h[i]`` is prescribed. It is zero
    for three knots, which gives the parabola. Two knots give the line.
    """
    last = len(knots) - 1
    if last == 1:
        second_derivatives[0] = 0.0
        second_derivatives[1] = 0.0
        return

    left_third_derivative = 0.0
    right_third_derivative = 0.0
    if last >= 3:
        left_third_derivative = 6 * _compute_third_divided_difference(knots, values, 0)
        right_third_derivative = 6 * _compute_third_divided_difference(knots, values, last - 3)

    # Forward elimination reduces equation i to M[i] + factors[i] M[i+1] = second_derivatives[i].
    width = knots[1] - knots[0]
    slope = (values[1] - values[0]) / width
    factors[0] = -1.0
    second_derivatives[0] = -width * left_third_derivative
    for i in range(1, last):
        next_width = knots[i + 1] - knots[i]
        next_slope = (values[i + 1] - values[i]) / next_width
        pivot = 2 * (width + next_width) - width * factors[i - 1]
        right_side = 6 * (next_slope - slope) - width * second_derivatives[i - 1]
        factors[i] = next_width / pivot
        second_derivatives[i] = right_side / pivot
        width = next_width
        slope = next_slope

    right_side = width * right_third_derivative + second_derivatives[last - 1]
    second_derivatives[last] = right_side / (1 + factors[last - 1])
    for i in range(last - 1, -1, -1):
        second_derivatives[i] -= factors[i] * second_derivatives[i + 1]


@jit_internal
def _evaluate_piecewise_cubic(
    knots: Float64Array,  # IN (knot_count,)
    values: Float64Array,  # IN (knot_count,)
    second_derivatives: Float64Array,  # IN (>= knot_count,)
    positions: Float64Array,  # IN (position_count,), ascending and within the knots
    output: Float64Array,  # OUT (position_count,)
) -> None:
    """Evaluate the interpolant. At a knot, the result is exactly that knot's value."""
    left = 0
    for j in range(len(positions)):
        position = positions[j]
        while left + 1 < len(knots) and knots[left + 1] <= position:
            left += 1
        if position == knots[left]:
            output[j] = values[left]
            continue
        width = knots[left + 1] - knots[left]
        t = (position - knots[left]) / width
        chord = values[left] + t * (values[left + 1] - values[left])
        curvature = (2 - t) * second_derivatives[left] + (1 + t) * second_derivatives[left + 1]
        output[j] = chord - width * width * (1 / 6) * t * (1 - t) * curvature


@jit_internal
def _find_upper_hull(
    positions: Float64Array,  # IN (column_count,), strictly ascending
    values: Float64Array,  # IN (column_count,)
    hull_positions: Float64Array,  # OUT (column_count,)
    hull_values: Float64Array,  # OUT (column_count,)
) -> int:
    """Find the vertices by Andrew's monotone chain, and return their number.

    A point on the line between its neighbors is not a vertex.
    """
    vertex_count = 0
    for j in range(len(positions)):
        while vertex_count >= 2:
            base_position = hull_positions[vertex_count - 2]
            base_value = hull_values[vertex_count - 2]
            top_run = hull_positions[vertex_count - 1] - base_position
            top_rise = hull_values[vertex_count - 1] - base_value
            if top_rise * (positions[j] - base_position) > (values[j] - base_value) * top_run:
                break
            vertex_count -= 1
        hull_positions[vertex_count] = positions[j]
        hull_values[vertex_count] = values[j]
        vertex_count += 1
    return vertex_count


@jit_kernel
def interpolate_rows(
    rows: Float64Array,  # IN (row_count, knot_count)
    knots: Float64Array,  # IN (knot_count,), strictly ascending
    positions: Float64Array,  # IN (position_count,), ascending and within the knots
    is_spline: bool,
    second_derivatives: Float64Array,  # INOUT (knot_count,), scratch that is zero on entry
    factors: Float64Array,  # OUT (knot_count,), scratch
    output: Float64Array,  # OUT (row_count, position_count)
) -> None:
    """Evaluate each row's interpolant at `positions`."""
    for i in range(len(rows)):
        if is_spline:
            _fit_spline(knots, rows[i], second_derivatives, factors)
        _evaluate_piecewise_cubic(knots, rows[i], second_derivatives, positions, output[i])


@jit_kernel
def compute_upper_envelopes(
    rows: Float64Array,  # IN (row_count, column_count)
    positions: Float64Array,  # IN (column_count,), strictly ascending
    is_spline: bool,
    hull_positions: Float64Array,  # OUT (column_count,), scratch
    hull_values: Float64Array,  # OUT (column_count,), scratch
    second_derivatives: Float64Array,  # INOUT (column_count,), scratch that is zero on entry
    factors: Float64Array,  # OUT (column_count,), scratch
    output: Float64Array,  # OUT (row_count, column_count)
) -> None:
    """Interpolate the vertices of each row's upper convex hull at all `positions`."""
    for i in range(len(rows)):
        vertex_count = _find_upper_hull(positions, rows[i], hull_positions, hull_values)
        knots = hull_positions[:vertex_count]
        values = hull_values[:vertex_count]
        if is_spline:
            _fit_spline(knots, values, second_derivatives, factors)
        _evaluate_piecewise_cubic(knots, values, second_derivatives, positions, output[i])
