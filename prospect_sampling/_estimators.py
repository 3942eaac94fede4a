"""The mixin of the scikit-learn estimators that wrap `voronoi_fps` with skmatter's interface.

skmatter's scores and thresholds are squared distances; those of `voronoi_fps` are not.
"""

import math
import numbers
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from sklearn.utils import check_array, check_consistent_length, check_random_state
lazy from sklearn.utils.validation import check_is_fitted, validate_data

from ._base.array_types import EPSILON, BoolArray, Float64Array, Int64Array, is_from_package
from ._base.exceptions import Column, InputError, InputTypeError, Option, Row, emit_warning
from ._base.optional_imports import import_optional_dependency
from ._base.results import VoronoiSelection
from ._base.validation import (
    check_bool,
    check_choice,
    check_finite_number,
    check_indices_or_mask,
    check_positive,
    round_count,
)
from ._inputs.conversion import check_matrix
from ._samplers.voronoi_fps import voronoi_fps

# This precedes the first use of the lazy imports above, so that the error names the extra.
import_optional_dependency("sklearn", "sklearn")

type Initialization = int | ArrayLike | Literal["random"]
type ThresholdType = Literal["absolute", "relative"]
type RandomState = int | np.random.RandomState | None

#: A distance equal to the threshold is selected. Lowering the threshold by this factor keeps that
#: true after the rounding of square roots, as in ``sqrt(2) ** 2 > 2``.
_THRESHOLD_MARGIN = 1 - 4 * EPSILON


class FarthestPointMixin:
    """Select the rows or the columns of a matrix by farthest-point sampling."""

    #: 0 to select rows, 1 to select columns.
    _axis: ClassVar[int]

    def __init__(
        self,
        initialize: Initialization = 0,
        n_to_select: float | None = None,
        score_threshold: float | None = None,
        score_threshold_type: ThresholdType = "absolute",
        progress_bar: bool = False,
        full: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.initialize = initialize
        self.n_to_select = n_to_select
        self.score_threshold = score_threshold
        self.score_threshold_type = score_threshold_type
        self.progress_bar = progress_bar
        self.full = full
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, warm_start: bool = False) -> Self:
        """Make the selection.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,) or (n_samples, n_targets), optional
            Targets. They do not affect the selection.
        warm_start : bool, default False
            Whether to extend the previous selection, which must have been made on the same `X`.

        Returns
        -------
        self
            The fitted selector.

        Raises
        ------
        InputError
            If a parameter is invalid, or `X` has a missing or infinite value.
        NotFittedError
            If `warm_start` is true and there is no previous selection.
        """
        self._check_parameters()
        if warm_start:
            check_is_fitted(self, msg="warm_start=True requires a previous call of fit.")
        matrix = _to_matrix(X)
        validate_data(self, X, skip_check_array=True, reset=not warm_start)
        if y is not None:
            check_consistent_length(matrix, y)

        candidates = matrix.T if self._axis else matrix
        candidate_count = candidates.shape[0]
        requested_count = self._resolve_count(candidate_count)
        init = self._resolve_init(candidate_count, requested_count, warm_start)
        first_score = self.first_score_ if warm_start else None
        result = self._run_voronoi_fps(candidates, requested_count, init, first_score)

        assert result.nearest is not None  # It is None only with cells=False.
        self.selected_idx_: Int64Array = np.array(result.model)
        self.n_selected_ = len(result.model)
        self.n_samples_in_: int = matrix.shape[0]
        self.support_: BoolArray = np.zeros(candidate_count, bool)
        self.support_[result.model] = True
        self.hausdorff_: Float64Array = np.square(result.nearest)
        self._selection_scores: Float64Array = np.square(result.distances)
        self.X_selected_ = _take_selection(matrix, result.model, self._axis)
        self._store_targets(y)
        if first_score is None and self.score_threshold is not None:
            first_score = self._get_score_at(len(init))
        self.first_score_: float | None = first_score

        if self.n_selected_ < requested_count:
            emit_warning(
                t"{Option('score_threshold', self.score_threshold)} was reached after "
                t"{self.n_selected_} of {requested_count} selections."
            )
        return self

    def get_support(self, indices: bool = False, ordered: bool = False) -> Any:
        """Return the selection as a mask or as indices.

        Parameters
        ----------
        indices : bool, default False
            Whether to return indices. By default the result is a boolean mask.
        ordered : bool, default False
            Whether the indices are an array in order of selection. By default they are an
            ascending list.
        """
        check_is_fitted(self)
        if not indices:
            return self.support_
        if ordered:
            return self.selected_idx_
        return np.flatnonzero(self.support_).tolist()

    def get_distance(self) -> Float64Array:
        """Return each candidate's squared distance to the nearest selection: 0 if it is one."""
        check_is_fitted(self)
        return self.hausdorff_

    def get_select_distance(self) -> Float64Array:
        """Return each selection's squared distance to the nearest earlier one, or inf."""
        check_is_fitted(self)
        return self._selection_scores

    def score(self, X: Any = None, y: Any = None) -> Float64Array:
        """Return `get_distance()`, the scores of the fitted data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), optional
            Only its number of features is checked.
        y : array-like, optional
            Ignored.
        """
        scores = self.get_distance()
        if X is not None:
            _to_matrix(X)
            validate_data(self, X, skip_check_array=True, reset=False)
        return scores

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selected_idx_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]  # From BaseEstimator.
        tags.input_tags.sparse = True
        return tags

    def _store_targets(self, y: Any) -> None:
        """Store the targets of the selection. Only a selection of rows has any."""

    def _check_parameters(self) -> None:
        check_choice("score_threshold_type", self.score_threshold_type, ("absolute", "relative"))
        check_bool("progress_bar", self.progress_bar)
        check_bool("full", self.full)
        if self.score_threshold is None:
            return
        threshold = Option("score_threshold", self.score_threshold)
        if check_finite_number("score_threshold", self.score_threshold) < 0:
            raise InputError(t"{threshold} must be >= 0, because it is a squared distance.")
        if self.full:
            raise InputError(t"{threshold} and {Option('full', True)} are mutually exclusive.")

    def _resolve_count(self, candidate_count: int) -> int:
        """Convert `n_to_select` to a count. An integer is a count, and a float is a fraction."""
        if self.n_to_select is None:
            return max(1, candidate_count // 2)
        value = check_positive("n_to_select", self.n_to_select)
        if isinstance(self.n_to_select, numbers.Integral):
            count = int(value)
            is_valid = count <= candidate_count
        else:
            count = round_count(value * candidate_count)
            is_valid = count >= 1 and value <= 1
        if not is_valid:
            unit = "feature(s)" if self._axis else "sample(s)"
            raise InputError(
                t"{Option('n_to_select', self.n_to_select)} is invalid for {candidate_count} "
                t"{unit}. It must be an integer in [1, {candidate_count}], or a float in (0, 1] "
                t"that selects at least one."
            )
        return count

    def _resolve_init(
        self, candidate_count: int, requested_count: int, warm_start: bool
    ) -> Int64Array:
        """Return the indices that the selection starts with."""
        if warm_start:
            if candidate_count != len(self.support_):
                raise InputError(
                    t"{Option('warm_start', True)} requires the data of the previous fit, which "
                    t"had {len(self.support_)} rows; X has {candidate_count}."
                )
            init = self.selected_idx_
        elif isinstance(self.initialize, str):
            check_choice("initialize", self.initialize, ("random",))
            init = check_random_state(self.random_state).randint(candidate_count, size=1)
        else:
            init = check_indices_or_mask("initialize", self.initialize, candidate_count)
        if len(init) == 0:
            raise InputError(t'{Option("initialize")} is empty; pass an index or "random".')
        if len(init) > requested_count:
            source = Option("warm_start", True) if warm_start else Option("initialize")
            raise InputError(
                t"{source} starts with {len(init)} selections, but "
                t"{Option('n_to_select', self.n_to_select)} allows {requested_count}."
            )
        return init

    def _run_voronoi_fps(
        self, candidates: Any, count: int, init: Int64Array, first_score: float | None
    ) -> VoronoiSelection:
        """Call `voronoi_fps`, and report an invalid element by its position in `X`."""
        threshold_arguments = self._get_threshold_arguments(first_score)
        try:
            return voronoi_fps(
                candidates, count, init, progress=self.progress_bar, **threshold_arguments
            )
        except InputError as error:
            if not isinstance(error.row, Row) or error.column is None:
                raise
            position = (error.row.index, int(error.column.key))
            value = float(candidates[position])
            row_index, column_index = position[::-1] if self._axis else position
            raise InputError(
                t"The value at {Row(row_index)}, {Column(column_index)} is {value}. "
                t"{type(self).__name__} does not accept NaN, inf, or values too large for float64 "
                t"distances; impute, rescale or drop them."
            ) from None

    def _get_threshold_arguments(self, first_score: float | None) -> dict[str, Any]:
        """Translate `score_threshold` for `voronoi_fps`.

        After a warm start, a relative threshold refers to `first_score`, from the earlier fit.
        """
        if self.score_threshold is None:
            return {}
        min_distance = math.sqrt(self.score_threshold) * _THRESHOLD_MARGIN
        if self.score_threshold_type == "absolute":
            return {"min_distance": min_distance}
        if first_score:
            return {"min_distance": min_distance * math.sqrt(first_score)}
        return {"min_distance": min_distance, "relative": True}

    def _get_score_at(self, selection_index: int) -> float:
        """Return the score of a selection, or of the best candidate if the search ended there."""
        if selection_index < self.n_selected_:
            return float(self._selection_scores[selection_index])
        return float(self.hausdorff_.max())


def _to_matrix(X: Any) -> Any:
    """Return a NumPy, Dask or CSR matrix without scanning it: `voronoi_fps` checks the values."""
    if is_from_package(X, "scipy") and X.ndim == 2:
        return X.tocsr()
    try:
        return check_matrix("X", X)
    except InputError, InputTypeError:
        # scikit-learn's users expect its conversions, and its errors for whatever remains invalid.
        return check_array(X, input_name="X")


def _take_selection(matrix: Any, indices: Int64Array, axis: int) -> Any:
    """Return rows or columns as float64, in memory. A sparse matrix stays sparse."""
    if isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous:
        # Twice as fast as indexing for columns, but it would copy a matrix of another layout whole.
        return np.asarray(matrix.take(indices, axis), np.float64)
    selected = matrix[:, indices] if axis else matrix[indices]
    if is_from_package(matrix, "scipy"):
        return selected.astype(np.float64)
    return np.asarray(selected, np.float64)
