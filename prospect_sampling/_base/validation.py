"""Validation of scalar arguments and of row indices.

Each function takes the argument's name for its error message, and returns the value in its
canonical type. The data matrix and per-row labels are validated in `_inputs`.
"""

import math
import numbers
import sys
from collections.abc import Sequence, Set
from typing import Any, Literal
lazy import difflib

import numpy as np

from .array_types import Array, Int64Array
from .exceptions import InputError, InputTypeError, Option, emit_warning

#: The `pc` argument: a number of components, a fraction of the variance, or "auto".
type ComponentCount = float | Literal["auto"]

#: The `seed` argument.
type SeedLike = int | np.random.Generator | None

#: A count within this relative distance of an integer is that integer: 100 * 0.29 is 29.
INTEGER_RTOL = 1e-9

#: The seeds that R accepts, extended to the unsigned 32-bit seeds that NumPy accepts.
MIN_SEED = -(2**31) + 1
MAX_SEED = 2**32 - 1

#: A longer array of only zeros and ones is taken for a mask of the wrong length, not for indices.
MAX_ZERO_ONE_INDEX_COUNT = 10


def check_finite_number(name: str, value: Any) -> float:
    """Validate a finite real number."""
    if isinstance(value, bool) or not isinstance(value, (int, float, numbers.Real)):
        raise InputTypeError(t"{Option(name)} must be a number; got {value!r:.60}.")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise InputError(t"{Option(name)} exceeds the range of float64.")
    if not math.isfinite(value):
        raise InputError(t"{Option(name)} must be a finite number; got {value}.")
    return float(value)


def check_positive(name: str, value: Any) -> float:
    """Validate a number above zero."""
    if check_finite_number(name, value) <= 0:
        raise InputError(t"{Option(name)} must be > 0; got {value}.")
    return float(value)


def check_integer(name: str, value: Any, minimum: int) -> int:
    """Validate an integer of at least `minimum`. A float with an integer value is accepted."""
    if not check_finite_number(name, value).is_integer() or value < minimum:
        raise InputError(t"{Option(name)} must be an integer >= {minimum}; got {value}.")
    return int(value)


def check_bool(name: str, value: Any) -> bool:
    """Validate a boolean. Strings are rejected, because "FALSE" would count as true."""
    if not isinstance(value, (int, np.bool_, np.integer)) or value not in (0, 1):
        raise InputTypeError(t"{Option(name)} must be True or False; got {value!r:.60}.")
    return bool(value)


def check_choice(name: str, value: Any, choices: Sequence[object]) -> None:
    """Validate that `value` is one of `choices`. The error suggests a similar choice."""
    if np.isscalar(value) and value in choices:
        return
    valid_values = ", ".join(map(repr, choices))
    message = t"{Option(name)} must be one of {valid_values}; got {value!r:.60}."
    if isinstance(value, str) and (similar_choice := _find_similar_choice(value, choices)):
        message += t" Did you mean {Option(name, similar_choice)}?"
    raise InputError(message)


def _find_similar_choice(text: str, choices: Sequence[object]) -> str | None:
    """Find the only choice that `text` abbreviates, as R allows, or else the closest spelling."""
    choices_by_lowercase = {choice.lower(): choice for choice in choices if isinstance(choice, str)}
    text = text.strip().lower()
    matches = [choice for choice in choices_by_lowercase if choice.startswith(text)]
    if len(matches) != 1:
        matches = difflib.get_close_matches(text, choices_by_lowercase, n=1)
    return choices_by_lowercase[matches[0]] if matches else None


def check_pc(pc: Any) -> ComponentCount:
    """Validate `pc`: a fraction of the variance, an integer number of components, or "auto"."""
    if isinstance(pc, str) and pc == "auto":
        return "auto"
    if isinstance(pc, str):
        raise InputTypeError(t'{Option("pc")} must be a number or "auto"; got {pc!r:.60}.')
    value = check_finite_number("pc", pc)
    if value <= 0 or (value > 1 and not value.is_integer()):
        raise InputError(
            t"{Option('pc')} must be a fraction of the variance in (0, 1), an integer number of "
            t'components or "auto"; got {pc}.'
        )
    return value


def round_count(value: float, *, round_up: bool = False) -> int:
    """Round down or up, except that a value within `INTEGER_RTOL` of an integer is that integer."""
    nearest = round(value)
    if math.isclose(value, nearest, rel_tol=INTEGER_RTOL):
        return nearest
    return math.ceil(value) if round_up else math.floor(value)


def resolve_sample_count(
    name: str,
    value: Any,
    row_count: int,
    minimum: int,
    maximum: int | None = None,
    *,
    round_up: bool = False,
) -> int:
    """Convert a number of rows, or a fraction of `row_count`, to a count.

    A fraction is rounded down. A non-integer above 1 is rounded up if `round_up`, else down. A
    count above `maximum`, which defaults to `row_count`, is reduced to it with a warning.
    """
    if maximum is None:
        maximum = row_count
    if maximum < minimum:
        raise InputError(
            t"X has too few rows ({row_count}): {Option(name)} must be >= {minimum}, and the "
            t"maximum for this input is {max(maximum, 0)}."
        )
    number = check_finite_number(name, value)
    if 0 < number < 1:
        count = round_count(row_count * number)
        if count < minimum:
            raise InputError(
                t"{Option(name, value)} is {count} of {row_count} rows, and the minimum is "
                t"{minimum}. Pass a larger fraction or a count."
            )
    else:
        count = round_count(number, round_up=round_up)
        if count < minimum or number < 0:
            raise InputError(
                t"{Option(name)} must be a count >= {minimum} or a fraction in (0, 1); got {value}."
            )
    if count > maximum:
        emit_warning(
            t"{Option(name, value)} exceeds the maximum of {maximum} for this input; using "
            t"{Option(name, maximum)}."
        )
    return min(count, maximum)


def resolve_seed(value: Any) -> int:
    """Validate a seed, or draw one from a NumPy generator or, for None, from system entropy."""
    if value is None or isinstance(value, np.random.Generator):
        return int(np.random.default_rng(value).integers(2**31))
    if check_integer("seed", value, MIN_SEED) > MAX_SEED:
        raise InputError(t"{Option('seed')} must be below 2**32; got {value}.")
    return int(value)


def check_indices_or_mask(name: str, value: Any, row_count: int) -> Int64Array:
    """Validate one row index, several, or a mask; return distinct indices in the given order."""
    if value is None:
        return np.empty(0, np.int64)
    values = to_index_array(name, value)
    if values.size == 0:
        return np.empty(0, np.int64)
    if is_mask(values, row_count):
        if len(values) != row_count:
            raise InputError(
                t"{Option(name)} is a mask of length {len(values)}, but X has {row_count} rows."
            )
        return np.flatnonzero(values)
    is_invalid = (values < 0) | (values >= row_count) | (values != np.floor(values))
    if is_invalid.any():
        raise InputError(
            t"{Option(name)} contains {values[is_invalid][0]}; indices must be integers in "
            t"[0, {row_count - 1}] because X has {row_count} rows."
        )
    _, first_occurrences = np.unique(values, return_index=True)
    return values[np.sort(first_occurrences)].astype(np.int64)


def to_index_array(name: str, value: Any) -> Array:
    """Convert indices or a mask to a 1-D array of numbers or booleans."""
    try:
        values = np.atleast_1d(sorted(value) if isinstance(value, Set) else value)
        if values.dtype == object:  # Nullable columns of data frames convert to objects.
            values = np.array(values.tolist())
    except ValueError, TypeError:
        is_valid = False
    else:
        is_numeric = values.dtype.kind in "biuf" or values.size == 0
        is_valid = values.ndim == 1 and is_numeric and not np.ma.is_masked(values)
    if not is_valid:
        is_array = bool(getattr(value, "shape", ()))
        description = f"an array of shape {value.shape}" if is_array else f"{value!r:.60}"
        raise InputTypeError(
            t"{Option(name)} must be a row index, a flat list of row indices or a mask, without "
            t"missing values; got {description}. Pass labels of a pandas X as a pd.Index."
        )
    return np.asarray(values)


def is_mask(values: Array, row_count: int) -> bool:
    """Return whether a 1-D array is a mask: booleans, or more than two zeros and ones."""
    if values.dtype == bool:
        return True
    has_mask_length = len(values) == row_count or len(values) > MAX_ZERO_ONE_INDEX_COUNT
    return len(values) > 2 and has_mask_length and bool(((values == 0) | (values == 1)).all())
