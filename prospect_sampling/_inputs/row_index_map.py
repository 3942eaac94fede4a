"""Conversion between the user's rows and internal indices, and construction of results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from string.templatelib import Interpolation, Template
from typing import Any

import numpy as np
lazy import pandas as pd

from .._base.array_types import Array, Int64Array, is_from_package
from .._base.exceptions import InputError, Option, Row, emit_warning
from .._base.groups import Groups
from .._base.progress import report_progress
from .._base.results import Selection
from .._base.validation import check_indices_or_mask, is_mask, resolve_sample_count, to_index_array
from .._base.version import __version__
from .._linalg.feature_space import FeatureSpace
from .alignment import check_row_order
from .row_labels import EncodedLabels, compute_label_codes, encode_labels, to_label_array

#: `group` causes a warning if it makes `model` more than this many times `k`.
MAX_GROUP_SIZE_FACTOR = 2

#: Whether the sampler runs on one class, where one group may well exceed the count or be all rows.
IS_SUBSET_SELECTION = ContextVar("is_subset_selection", default=False)


class RowIndexMap:
    """The rows of `X` that are not excluded. Their internal indices are 0 to ``row_count - 1``.

    Attributes
    ----------
    input_row_count
        The number of rows of `X`.
    row_count
        The number of included rows.
    included_indices, excluded_indices
        Ascending input indices. ``included_indices[i]`` is the input index of internal row i.
    labels
        The pandas Index of the rows of `X`, or None.
    """

    def __init__(self, input_row_count: int, exclude: Any = None, labels: Any = None) -> None:
        self.input_row_count = input_row_count
        self.labels = labels
        self.excluded_indices = self.to_input_indices("exclude", exclude)
        self.included_indices = np.arange(input_row_count)
        if len(self.excluded_indices):
            self.excluded_indices.sort()
            self.included_indices = np.delete(self.included_indices, self.excluded_indices)
        self.row_count = len(self.included_indices)
        if self.row_count == 0:
            raise InputError(
                t"{Option('exclude')} contains all {input_row_count} rows, so none can be selected."
            )

    def resolve_k(
        self, k: Any, minimum: int, maximum: int | None = None, *, round_up: bool = False
    ) -> int:
        """Convert `k` to a count, as `resolve_sample_count` does."""
        return resolve_sample_count("k", k, self.row_count, minimum, maximum, round_up=round_up)

    def check_row_order(self, name: str, value: Any) -> Any:
        """Return an argument with one entry per row, in memory, if it is in the order of `X`."""
        if is_from_package(value, "dask"):
            value = value.compute()
        check_row_order(name, value, self.labels)
        return value

    def to_input_indices(self, name: str, value: Any) -> Int64Array:
        """Convert indices, a mask or a pandas Index of labels to distinct input indices."""
        if value is None:
            return np.empty(0, np.int64)
        if self.labels is not None:
            if is_from_package(value, "dask"):
                value = value.compute()
            if isinstance(value, pd.Index) and value.dtype != bool:
                return self._find_labeled_rows(name, value)
            if is_mask(to_index_array(name, value), self.input_row_count):
                check_row_order(name, value, self.labels)
        return check_indices_or_mask(name, value, self.input_row_count)

    def to_internal_indices(self, name: str, value: Any) -> Int64Array:
        """Convert rows that must not be excluded to internal indices, in the given order."""
        input_indices = self.to_input_indices(name, value)
        if len(self.excluded_indices) == 0:
            return input_indices
        conflicts = np.intersect1d(input_indices, self.excluded_indices)
        if len(conflicts):
            raise InputError(
                t"Both {Option(name)} and {Option('exclude')} contain {Row(int(conflicts[0]))}. "
                t"Remove it from one of them."
            )
        return self.included_indices.searchsorted(input_indices)

    def check_init(self, init: Any, k: int) -> Int64Array:
        """Convert `init` to at most `k` internal indices."""
        init_indices = self.to_internal_indices("init", init)
        if len(init_indices) > k:
            raise InputError(
                t"{Option('init')} has {len(init_indices)} rows, which count toward "
                t"{Option('k', k)}. Increase {Option('k')}."
            )
        return init_indices

    def check_groups(self, group: Any) -> Groups | None:
        """Convert `group`, one label per input row, to groups of internal indices."""
        if group is None:
            return None
        labels = to_label_array("group", self.check_row_order("group", group), self.input_row_count)
        return Groups.from_codes(compute_label_codes("group", labels, self.included_indices))

    def encode_labels(self, name: str, value: Any) -> EncodedLabels:
        """Convert one label per input row to one code per internal row."""
        labels = to_label_array(name, self.check_row_order(name, value), self.input_row_count)
        return encode_labels(name, labels, self.included_indices)

    def warn_about_large_groups(self, selected_count: int, k: int) -> None:
        """Warn if whole groups made the selection take every row, or far more than `k` rows."""
        if IS_SUBSET_SELECTION.get():
            return
        if selected_count > MAX_GROUP_SIZE_FACTOR * k:
            emit_warning(
                t"{Option('group')} selects whole groups, so {Option('k', k)} gave "
                t"{selected_count} of {self.row_count} rows. To select some rows from every class "
                t"instead, use select_per_class, which takes {Option('classes')}."
            )
        elif selected_count == self.row_count:
            emit_warning(
                t"{Option('group')} selects whole groups, so no row was left for test. Decrease "
                t"{Option('k')}."
            )

    def get_row(self, index: int) -> Row:
        """Return the reference to an internal row that an error message uses."""
        return Row(int(self.included_indices[index]))

    def expand_to_input_rows(self, values: Array, fill_value: float) -> Array:
        """Convert values per internal row to values per input row, filling the excluded rows."""
        if self.row_count == self.input_row_count:
            return values[: self.row_count]
        expanded = np.full((self.input_row_count, *values.shape[1:]), fill_value, values.dtype)
        expanded[self.included_indices] = values[: self.row_count]
        return expanded

    def build_result[ResultT: Selection](
        self,
        result_class: type[ResultT],
        model: Int64Array,
        feature_space: FeatureSpace | None = None,
        *,
        function: str,
        arguments: dict[str, Any],
        test: Int64Array | None = None,
        outliers: Int64Array | None = None,
        **fields: Any,
    ) -> ResultT:
        """Build a result from internal indices.

        Parameters
        ----------
        result_class, **fields
            The class, and the fields that it adds to `Selection`.
        model
            The selected rows.
        feature_space
            The space of the selection, which supplies the scores.
        function, arguments
            The sampler's name and its resolved scalar arguments, for `Selection.parameters`. Their
            `pc` is replaced by the number of components that were kept.
        test
            The test rows. The default is every row that is neither selected nor excluded.
        outliers
            Rows that the sampler excluded itself.
        """
        report_progress("selected", len(model), len(model))
        model = self.included_indices[model]
        excluded = self.excluded_indices
        if outliers is not None:
            excluded = np.union1d(excluded, self.included_indices[outliers])
        if test is None:
            is_test = np.ones(self.input_row_count, bool)
            is_test[model] = False
            is_test[excluded] = False
            (test,) = is_test.nonzero()
        else:
            test = self.included_indices[test]

        parameters = {"function": function, "version": __version__} | arguments
        if feature_space is not None and feature_space.scores is not None:
            scores = feature_space.scores
            parameters["pc"] = scores.shape[1]
            fields["pc"] = self.expand_to_input_rows(scores, np.nan)
            fields["explained_variance_ratio"] = feature_space.explained_variance_ratio
            if len(scores) > self.row_count:
                fields["existing_pc"] = scores[self.row_count :]
        return result_class(
            model=model,
            test=test,
            excluded=excluded,
            n_samples=self.input_row_count,
            labels=self.labels,
            parameters=parameters,
            **fields,
        )

    def _find_labeled_rows(self, name: str, labels: Any) -> Int64Array:
        """Return the input indices of all rows that have one of `labels`, in that order."""
        labels = labels.unique()
        input_indices = self.labels.get_indexer_for(labels)
        if (input_indices < 0).any():
            unknown_label = next(
                label for label in labels if self.labels.get_indexer_for([label])[0] < 0
            )
            raise InputError(
                t"{Option(name)} is a pd.Index, so it holds labels, but {unknown_label!r} is not "
                t"in X.index. To pass positions, use a list or a NumPy array."
            )
        return input_indices.astype(np.int64)


def get_init_argument(init: Any) -> dict[str, int]:
    """Return `init` for `Selection.parameters` if it is one index. Arrays are not recorded."""
    return {"init": int(init)} if isinstance(init, int | float | np.number) else {}


@contextmanager
def translate_error_rows(get_row: Callable[[int], Row]) -> Iterator[None]:
    """Replace each `Row` of `X` in an `InputError` with ``get_row(row.index)``."""
    try:
        yield
    except InputError as error:
        parts = [
            get_row(part.index) if isinstance(part, Row) and part.source == "X" else part
            for part in error.parts
        ]
        message = Template(*map(Interpolation, parts))
        raise type(error)(message).with_traceback(error.__traceback__) from None
