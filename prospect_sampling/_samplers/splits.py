"""One split of the rows into a training set and a test set, by a sampler."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Int64Array
from .._base.exceptions import InputError, Option
from .._base.results import DuplexSelection
from .._base.validation import check_integer, check_positive, round_count
from .._inputs.alignment import get_axis_labels
from .._inputs.row_index_map import RowIndexMap
from .registry import SamplerSpec

#: The fraction of test rows if neither size is given, as in scikit-learn.
DEFAULT_TEST_SIZE = 0.25


class Split(NamedTuple):
    """The row indices of the two sets."""

    train: Int64Array
    test: Int64Array


def check_split_size(name: str, size: Any) -> None:
    """Validate `train_size` or `test_size`: None, a fraction below 1, or a count."""
    if size is not None and check_positive(name, size) >= 1:
        check_integer(name, size, 1)


def resolve_split_sizes(
    train_size: float | None, test_size: float | None, row_count: int, min_train_count: int
) -> tuple[int, int]:
    """Return the numbers of training and test rows. A size of None is the other's complement."""
    if train_size is None and test_size is None:
        test_size = DEFAULT_TEST_SIZE
    train_count = _to_count(train_size, row_count, round_up=False)
    test_count = _to_count(test_size, row_count, round_up=True)
    if train_size is None:
        train_count = row_count - test_count
        request = t"{Option('test_size', test_size)}"
    elif test_size is None:
        test_count = row_count - train_count
        request = t"{Option('train_size', train_size)}"
    else:
        request = t"{Option('train_size', train_size)} with {Option('test_size', test_size)}"

    if train_count < min_train_count:
        raise InputError(
            t"{request} leaves too few of {row_count} rows for training; the minimum is "
            t"{min_train_count}."
        )
    if test_count < 1:
        raise InputError(t"{request} leaves none of {row_count} rows for testing.")
    if train_count + test_count > row_count:
        raise InputError(t"{request} requires {train_count + test_count} rows; X has {row_count}.")
    return train_count, test_count


def _to_count(size: float | None, row_count: int, *, round_up: bool) -> int:
    if size is None:
        return 0
    if size >= 1:
        return int(size)
    return round_count(float(size) * row_count, round_up=round_up)


def select_split(
    run_sampler: Callable[[int], Split], rows: Int64Array, train_count: int, test_count: int
) -> Split:
    """Split `rows`, given a function that selects a number of training rows from them.

    If the sampler does not select a test set itself, the test set is the remaining rows. If fewer
    are requested, it is those that the sampler would select next.
    """
    train, test = run_sampler(train_count)
    if len(test):
        return Split(train, test)
    candidates = rows
    if len(train) + test_count < len(rows):
        candidates = run_sampler(len(train) + test_count).train
    return Split(train, np.setdiff1d(candidates, train, assume_unique=True))


def split_rows(
    spec: SamplerSpec,
    X: Any,
    train_size: float | None,
    test_size: float | None,
    options: dict[str, Any],
) -> Split:
    """Split the included rows of `X` by the sampler `spec`, which receives `options`."""
    input_row_count = X.shape[0] if hasattr(X, "shape") else len(X)
    rows = RowIndexMap(input_row_count, options.get("exclude"), get_axis_labels(X, 0))
    train_count, test_count = resolve_split_sizes(
        train_size, test_size, rows.row_count, spec.min_count or 1
    )

    def run_sampler(count: int) -> Split:
        arguments = spec.filter_arguments(X=X, k=count, test_size=test_count, cells=False)
        result = spec.load_function()(**arguments | options)
        if isinstance(result, DuplexSelection):
            return Split(result.model, result.test)
        return Split(result.model, result.test[:0])

    split = select_split(run_sampler, rows.included_indices, train_count, test_count)
    if len(split.test) == 0:
        raise InputError(
            t"The {Option('groups')} are so large that no test row is left. Increase "
            t"{Option('test_size')}."
        )
    return split
